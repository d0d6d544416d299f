"""Text in the plain syntax, put together with no more brackets than it needs."""

from __future__ import annotations

import re
from dataclasses import dataclass

from symrates.problem.spans import split_outside_brackets

# How tightly a piece of text holds together.
SUM, SIGNED, PRODUCT, POWER, ATOM = range(5)


@dataclass(frozen=True)
class Plain:
    text: str
    tightness: int = ATOM

    def within(self, tightness: int) -> str:
        return self.text if self.tightness >= tightness else f"({self.text})"

    def times(self, other: Plain) -> Plain:
        return Plain(f"{self.within(PRODUCT)}*{other.within(PRODUCT)}", PRODUCT)

    def over(self, other: Plain) -> Plain:
        return Plain(f"{self.within(PRODUCT)}/{other.within(POWER)}", PRODUCT)

    def to_the(self, exponent: Plain | None) -> Plain:
        if exponent is None:
            return self
        if exponent.text == "O(1)" and self.tightness == ATOM and self.text.startswith("log("):
            return Plain(f"poly{self.text}")
        return Plain(f"{self.within(ATOM)}^{exponent.within(ATOM)}", POWER)


def call(function: str, *arguments: Plain) -> Plain:
    return Plain(f"{function}({', '.join(argument.text for argument in arguments)})")


def words_in(text: str) -> list[str]:
    """The names of symbols and functions, in order."""
    return re.findall(r"(?<![\w.])[A-Za-z]\w*", text)


def symbols_in(text: str) -> set[str]:
    """The words of a formula that are no functions, numbers or indices of sums."""
    inner = re.sub(r"\b\w+\(", "(", text)
    indices = set()
    for operator in re.finditer(r"\b(?:sum|prod|integral|sup|inf)\(", text):
        indices.update(split_outside_brackets(text[operator.end() :])[1:2])
    return set(words_in(inner)) - indices - {"pi", "oo"}

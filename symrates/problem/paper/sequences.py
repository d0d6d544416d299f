r"""Names such as `\|x_{t+1} - x^*\|^2` as the terms of a sequence, r(t + 1)."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import count

from symrates.errors import InputError
from symrates.problem.latex.calls import is_expectation
from symrates.problem.latex.layout import BARS, laid_out, split, texts
from symrates.problem.latex.quantities import essence, latex_of
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.text import words_in
from symrates.problem.messages import shown

_STEP = r"(?<![a-zA-Z\\]){}(?: ([-+]) (\d))?(?![a-zA-Z])"


@dataclass(frozen=True)
class Term:
    """A quantity as a term of a sequence."""

    #: Its LaTeX with the index taken out, and with no expectation or power around it.
    pattern: str
    shift: int
    power: str
    in_expectation: bool

    @property
    def kind(self) -> tuple[str, str, bool]:
        """What the terms of one sequence share."""
        return self.pattern, self.power, self.in_expectation


def terms_in(text: str, index: str, scope: Scope) -> dict[str, Term]:
    names = (x for x in words_in(text) if x in scope.named and not scope.has_role(x))
    return {x: term for x in names if (term := term_of(scope.named[x].latex, index))}


def unused_name(stem: str, text: str, scope: Scope, taken: Collection[str] = ()) -> str:
    """A name for a sequence."""
    taken = {*taken, *words_in(text), *scope.functions}
    options = (f"{stem}{i or ''}" for i in count())
    return next(x for x in options if x not in taken and not scope.has_role(x))


def term_of(latex: str, index: str) -> Term | None:
    row = laid_out(latex)
    in_expectation = is_expectation(row[0]) or (row[0].text == "E" and texts(row[1:]) == ["["])
    if in_expectation:
        row = row[1:]
        if len(row) == 1 and row[0].is_bracket() and not row[0].scripts:
            row = split(row[0].inside or [], (r"\mid", *BARS))[0][0]
    if not row:
        return None
    power, last = "1", row[-1]
    above = texts(last.script("^"))
    if len(row) == 1 and len(above) == 1 and above[0].isdigit():
        power = above[0]
        row = [replace(last, scripts=[s for s in last.scripts if s.mark != "^"])]
    typed = index if len(index) == 1 else rf"\\{index}"
    text = re.sub(rf"([_^]){typed}(?![a-zA-Z])", rf"\1{{{typed}}}", latex_of(row))
    step = re.compile(_STEP.format(typed) if len(index) == 1 else rf"{typed}(?: ([-+]) (\d))?")
    shifts = [int(match[1] + match[2]) if match[1] else 0 for match in step.finditer(text)]
    if not shifts:
        return None
    lags = iter(max(shifts) - shift for shift in shifts)
    return Term(
        essence(step.sub(lambda _: f"@{next(lags)}", text)), max(shifts), power, in_expectation
    )


def term_at(sequence: str, index: str, shift: int) -> str:
    return f"{sequence}({index}{f' + {shift}' if shift > 0 else f' - {-shift}' if shift else ''})"


def with_sequences(text: str, index: str, scope: Scope) -> tuple[str, list[str]]:
    """Any other name that changes with the index is a sequence too."""
    names: dict[tuple[str, str, bool], str] = {}
    sentences = []
    for name in dict.fromkeys(words_in(text)):
        named = scope.named.get(name)
        if named is None or index not in named.holds or scope.has_role(name):
            continue
        if (term := term_of(named.latex, index)) is None:
            raise InputError(f"{shown(named.typed)} changes with {index} in a way that is not read")
        key = term.kind
        if key not in names:
            stem = "e" if named.is_quantity else re.sub(rf"_{index}\b", "", name)
            names[key] = unused_name(stem, text, scope, names.values())
            sentences.append(
                f"{term_at(names[key], index, term.shift)} stands for {shown(named.typed)}, "
                "which is taken to be any sequence that is not negative."
            )
        text = re.sub(rf"\b{name}\b", term_at(names[key], index, term.shift), text)
    return text, sentences

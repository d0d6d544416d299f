"""Cut text into parts without parsing it, so that a part need only have balanced brackets."""

from __future__ import annotations

import re
from collections.abc import Iterator

from symrates.problem.pasted import respelt

_RELATION = r"<<|>>|[<>=]=|[<>]~|(?<!!)=|[<>~≤≥⩽⩾≦≧≲≳⪅⪆≍∼≪≫]"
_OPENING, _CLOSING = "([{⌈⌊⟨", ")]}⌉⌋⟩"


def outside_brackets(pattern: str, text: str) -> Iterator[re.Match[str]]:
    depth, start = 0, 0
    for match in re.finditer(pattern, text):
        between = text[start : match.start()]
        depth += sum(map(between.count, _OPENING)) - sum(map(between.count, _CLOSING))
        start = match.start()
        if depth == 0:
            yield match


def _cut(pattern: str, text: str) -> tuple[list[str], list[str]]:
    cuts = list(outside_brackets(pattern, text))
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)]
    return [text[i:j].strip() for i, j in zip(starts, ends, strict=True)], [cut[0] for cut in cuts]


def split_outside_brackets(text: str) -> list[str]:
    """The items of a list: `h, D(x, y)` has two. A LaTeX formula is one item."""
    return [text] if "$" in text else _cut(",", text)[0]


def members(text: str) -> tuple[list[str], list[str]]:
    """The members of a chain such as `R ≤ a/x + x <~ 1`, and the relations between, in ASCII."""
    parts, relations = _cut(_RELATION, text)
    return parts, [respelt(relation)[0].replace("==", "=") for relation in relations]


def names_in(text: str) -> set[str]:
    return set(re.findall(r"(?<![\w.])[A-Za-z][A-Za-z0-9_]*", respelt(text)[0]))

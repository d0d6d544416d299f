"""A page of output before it meets a terminal or a pipe: headings, labelled rows and tables.

Formulas are held in the plain syntax and marked as such, so that only they turn `lambda` into λ.

    Page([Fields([("bound", [Math("lambda + 1/(ell*lambda)")])])]).text()
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from symrates.problem.messages import printable
from symrates.problem.pasted import LETTERS

#: Capitals that look like Latin ones, and omicron, stay spelt out.
_LOOKALIKES = "ΑΒΕΖΗΙΚΜΝΟΡΤΥΧο"
_GREEK = {name: letter for name, letter in LETTERS.items() if letter not in _LOOKALIKES}
_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠", "infinity": "∞"}
_WORD = re.compile(r"[A-Za-z]+|[<>!]=")
_PIPE_WIDTH = 100


class Math(str):
    """A formula in the plain syntax."""


class Strong(Math):
    """A formula that is the answer."""


class Good(str):
    """A favourable verdict."""


class Bad(str):
    """An unfavourable verdict, or something that was not proved."""


#: Pieces of prose and formulas, to be joined as they are.
Line = Sequence[str]


@dataclass(frozen=True)
class Fields:
    """Labelled lines under an optional heading."""

    rows: Sequence[tuple[str, Line]]
    heading: Line = ()


@dataclass(frozen=True)
class Grid:
    """Columns side by side where they fit, and one block of Fields each where they do not."""

    labels: Sequence[str]
    headings: Sequence[Line]
    #: For each heading, one line per label; a line may be empty.
    columns: Sequence[Sequence[Line]]

    def rows(self) -> list[list[Line]]:
        body = zip(self.labels, zip(*self.columns, strict=True), strict=True)
        return [[[""], *self.headings], *([[label], *cells] for label, cells in body if any(cells))]

    def widths(self, greek: bool) -> list[int]:
        columns = zip(*self.rows(), strict=True)
        return [max(len(spell(cell, greek)) for cell in column) for column in columns]

    def stacked(self) -> list[Fields]:
        return [
            Fields([row for row in zip(self.labels, column, strict=True) if row[1]], heading)
            for heading, column in zip(self.headings, self.columns, strict=True)
        ]


@dataclass(frozen=True)
class Page:
    blocks: Sequence[Fields | Grid]

    def fitted(self, width: int, greek: bool) -> list[Fields | Grid]:
        """The blocks, with each grid that is too wide or has one column taken apart."""
        fitted: list[Fields | Grid] = []
        for block in self.blocks:
            if isinstance(block, Grid) and (
                len(block.columns) < 2 or sum(w + 3 for w in block.widths(greek)) > width
            ):
                fitted += block.stacked()
            else:
                fitted.append(block)
        return fitted

    def text(self, *, greek: bool = True) -> str:
        """With no colour, no rules and no line breaks inside a formula."""
        return "\n\n".join(_text(block, greek) for block in self.fitted(_PIPE_WIDTH, greek))


def spell(line: Line, greek: bool) -> str:
    return "".join(
        _WORD.sub(_letter, piece) if greek and isinstance(piece, Math) else printable(piece)
        for piece in line
    )


def _letter(word: re.Match[str]) -> str:
    return _GREEK.get(word[0]) or _SIGNS.get(word[0], word[0])


def _text(block: Fields | Grid, greek: bool) -> str:
    if isinstance(block, Grid):
        widths = block.widths(greek)
        return "\n".join(
            "   ".join(spell(c, greek).ljust(w) for c, w in zip(row, widths, strict=True)).rstrip()
            for row in block.rows()
        )
    labels = [spell([label], greek) for label, _ in block.rows]
    width = max(map(len, labels), default=0)
    lines = [spell(block.heading, greek)] if block.heading else []
    indent = "  " if block.heading else ""
    for label, (_, line) in zip(labels, block.rows, strict=True):
        lines.append(f"{indent}{label:{width}}   {spell(line, greek)}".rstrip())
    return "\n".join(lines)

"""A page of output before it meets a terminal or a pipe: headings, labelled rows and tables.

Formulas are held in the plain syntax and marked as such, so that only they turn `lambda` into λ.

    Page([Fields([("bound", [Math("lambda + 1/(ell*lambda)")])])]).text()
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from symrates.problem.messages import printable
from symrates.problem.pasted import LETTERS

#: Capitals that look like Latin ones, and omicron, stay spelt out.
_LOOKALIKES = "ΑΒΕΖΗΙΚΜΝΟΡΤΥΧο"
_GREEK = {name: letter for name, letter in LETTERS.items() if letter not in _LOOKALIKES}
_SIGNS = {
    "<=": "≤",
    ">=": "≥",
    "!=": "≠",
    "~=": "≈",
    "->": "→",
    "<~": "≲",
    ">~": "≳",
    "infinity": "∞",
}
_WORD = re.compile(r"[A-Za-z]+|[<>!~]=|[<>]~|->")
_NAME = re.compile(r"[A-Za-z]\w*")
_PIPE_WIDTH = 100


class Math(str):
    """A formula in the plain syntax."""


class Strong(Math):
    """A formula that is the answer."""


class Pasteable(str):
    """A formula that a terminal shows in plain ASCII, to be copied, and a notebook typesets."""


class Good(str):
    """A favourable verdict."""


class Bad(str):
    """An unfavourable verdict, or something that was not proved."""


#: Pieces of prose and formulas, to be joined as they are.
Line = Sequence[str]


#: A label and its line. An empty label continues the row above.
Row = tuple[str, Line]


def continued(label: str, lines: Iterable[Line]) -> list[Row]:
    return [("" if i else label, line) for i, line in enumerate(lines)]


def by_label(rows: Iterable[Row]) -> dict[str, list[Line]]:
    """Each label with its own line and those that continue it."""
    lines: dict[str, list[Line]] = {}
    current = ""
    for label, line in rows:
        current = label or current
        lines.setdefault(current, []).append(line)
    return lines


def labelled(lines: Mapping[str, Iterable[Line]]) -> list[Row]:
    return [row for label, own in lines.items() for row in continued(label, own)]


def verdict_row(verdict: str, reason: str) -> Row:
    style = {"sharp": Good, "violated": Bad}.get(verdict, Strong)
    return "verdict", [style(verdict), f": {reason}"]


@dataclass(frozen=True)
class Fields:
    """Labelled lines under an optional heading."""

    rows: Sequence[Row]
    heading: Line = ()


@dataclass(frozen=True)
class Grid:
    """Blocks that stand side by side where they fit, and one below another where they do not."""

    columns: Sequence[Fields]
    #: For each column, its last rows. Where they make the table too wide, they follow it.
    notes: Sequence[Sequence[Row]] = ()
    #: The heading of the labels.
    corner: Line = ()

    def table(self) -> list[list[Line]]:
        """The headings, then one row for each label and each line that continues it."""
        columns = [by_label(column.rows) for column in self.columns]
        table: list[list[Line]] = [[self.corner, *(column.heading for column in self.columns)]]
        for label in dict.fromkeys(label for column in columns for label in column):
            cells = [column.get(label, []) for column in columns]
            for i, lines in enumerate(zip_longest(*cells, fillvalue=())):
                table.append([() if i else [label], *lines])
        return table

    def widths(self, greek: bool) -> list[int]:
        columns = zip(*self.table(), strict=True)
        return [max(len(spell(cell, greek)) for cell in column) for column in columns]

    def fitted(self, width: int, greek: bool) -> list[Fields | Grid]:
        pairs = list(zip(self.columns, self.notes or [()] * len(self.columns), strict=True))
        blocks = [Fields([*column.rows, *notes], column.heading) for column, notes in pairs]
        if len(pairs) < 2 or not self._fits(width, greek):
            return [*blocks]
        if (whole := Grid(blocks, corner=self.corner))._fits(width, greek):
            return [whole]
        return [self, *(Fields(notes, column.heading) for column, notes in pairs if notes)]

    def _fits(self, width: int, greek: bool) -> bool:
        return sum(w + 3 for w in self.widths(greek)) - 3 <= width


@dataclass(frozen=True)
class Page:
    blocks: Sequence[Fields | Grid]

    def fitted(self, width: int, greek: bool) -> list[Fields | Grid]:
        return [
            part
            for block in self.blocks
            for part in (block.fitted(width, greek) if isinstance(block, Grid) else [block])
        ]

    def respelt(self, names: Mapping[str, str]) -> Page:
        """With some names in its formulas written another way."""

        def respell(part: Any) -> Any:
            if isinstance(part, Math):
                return type(part)(_NAME.sub(lambda name: names.get(name[0], name[0]), part))
            if isinstance(part, Fields | Grid):
                return type(part)(*map(respell, vars(part).values()))
            return part if isinstance(part, str) else type(part)(map(respell, part))

        return Page(respell(self.blocks)) if names else self

    def text(self, *, greek: bool = True) -> str:
        """With no colour, no rules and no line breaks inside a formula."""
        return "\n\n".join(_text(block, greek) for block in self.fitted(_PIPE_WIDTH, greek))


def spell(line: Line, greek: bool) -> str:
    pieces = (_WORD.sub(_letter, p) if greek and isinstance(p, Math) else p for p in line)
    return printable("".join(pieces))


def _letter(word: re.Match[str]) -> str:
    return _GREEK.get(word[0]) or _SIGNS.get(word[0], word[0])


def _text(block: Fields | Grid, greek: bool) -> str:
    if isinstance(block, Grid):
        widths = block.widths(greek)
        return "\n".join(
            "   ".join(spell(c, greek).ljust(w) for c, w in zip(row, widths, strict=True)).rstrip()
            for row in block.table()
        )
    labels = [spell([label], greek) for label, _ in block.rows]
    width = max(map(len, labels), default=0)
    lines = [spell(block.heading, greek)] if block.heading else []
    indent = "  " if block.heading else ""
    for label, (_, line) in zip(labels, block.rows, strict=True):
        lines.append(f"{indent}{label:{width}}   {spell(line, greek)}".rstrip())
    return "\n".join(lines)

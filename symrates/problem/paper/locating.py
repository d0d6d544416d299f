"""From a label or a line number to the statements of a paper that it names."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from symrates.errors import InputError
from symrates.problem.latex.source import Source
from symrates.problem.latex.translate import refusals
from symrates.problem.messages import closest, printable, shown
from symrates.problem.paper.model import Display, Paper
from symrates.problem.paper.statements import Statement, statements_of
from symrates.problem.paper.tex import LABEL

_UNNUMBERED = re.compile(r"\\no(number|tag)\b")
_BLOCK = re.compile(r"\\begin\{(\w+)\}.*?\\end\{\1\}", re.DOTALL)


@dataclass(frozen=True)
class Located:
    """A statement, with all the others of its display."""

    source: Source
    statement: Statement
    siblings: tuple[Statement, ...]
    #: None for a formula that was pasted.
    display: Display | None = None
    #: Its labels, each with the offset at which its row ends.
    labels: tuple[tuple[str, int], ...] = ()
    #: Members that start after this offset belong to a later number than the one asked for.
    limit: int | None = None
    #: The 2 in `--eq LABEL#2`: its place among all the statements that the label names.
    rank: int = 0

    @property
    def number(self) -> int:
        """Its place among the statements of the display that are no remarks, from 1."""
        alone = [x for x in self.siblings if x.stands_alone]
        return next(i for i, x in enumerate(alone, 1) if x is self.statement)

    @property
    def lines(self) -> range:
        """The first statement of a display has its opening line, and the last its closing one."""
        assert self.display
        file, nodes = self.display.file, self.statement.nodes
        alone = sum(x.stands_alone for x in self.siblings)
        first = self.display.start if self.number == 1 else self.source.origin(nodes[0].start)
        last = (
            self.display.end - 1 if self.number == alone else self.source.origin(nodes[-1].end - 1)
        )
        return range(file.line(first), file.line(last) + 1)


def located_in(source: Source, display: Display | None = None) -> list[Located]:
    with refusals(source):
        statements = tuple(statements_of(source))
    alone = [x for x in statements if x.stands_alone]
    own: dict[int, list[tuple[str, int]]] = {id(x): [] for x in alone}
    if display and display.has_rows and alone:
        breaks = _row_breaks(source.text, statements)
        for label in LABEL.finditer(source.text):
            row = bisect(breaks, label.start())
            row_start, row_end = breaks[row - 1], breaks[row]
            # A label on a row with no number goes to the next row that has one.
            while row + 1 < len(breaks) and _UNNUMBERED.search(
                source.text, breaks[row - 1], row_end
            ):
                row += 1
                row_end = breaks[row]
            before = [x for x in alone if x.nodes[0].start < row_end] or alone[:1]
            on_row = [x for x in before if x.nodes[-1].end > row_start] or before[-1:]
            for statement in on_row:
                own[id(statement)].append(("".join(label[1].split()), row_end))
    elif display:
        own = {id(x): [(label, len(source.text)) for label in display.labels] for x in alone}
    return [Located(source, x, statements, display, tuple(own[id(x)])) for x in alone]


def _row_breaks(text: str, statements: Sequence[Statement]) -> list[int]:
    r"""The ends of the text, and each `\\` that is not inside a part of one row."""
    inner = [
        (x.start, x.end)
        for statement in statements
        for x in statement.nodes
        if x.closing or x.scripts
    ]
    inner += [block.span() for block in _BLOCK.finditer(text)]
    breaks = (match.start() for match in re.finditer(r"\\\\", text))
    return [-1, *(at for at in breaks if not any(a < at < b for a, b in inner)), len(text)]


def displays_named(paper: Paper, eq: str) -> list[Display]:
    """`eq` is a label, a line of the main file, or FILE:LINE; `#2` may follow."""
    name = _without_number(eq)[0]
    if labelled := [x for x in paper.displays if name in x.labels]:
        if len(labelled) > 1:
            places = " and ".join(
                f"{printable(x.file.name)}:{x.file.line(x.start)}" for x in labelled[:2]
            )
            raise InputError(f"the label {shown(name)} stands twice; name one of {places}")
        return labelled
    if name in paper.enclosed:
        return paper.enclosed[name]
    if not (place := re.fullmatch(r"(?:(.+):)?([0-9]{1,9})", name)):
        raise InputError(_no_label(paper, name))
    files = {x.file.name for x in paper.displays if _is_file(x.file.name, place[1] or "")}
    files = {place[1]} if place[1] in files else files if place[1] else {paper.main.name}
    if len(files) != 1:
        reason = f"several files are called {shown(place[1])}; give its folder too"
        raise InputError(reason if files else _no_label(paper, name))
    line = int(place[2])
    found = [x for x in paper.displays if x.file.name in files and line in x.lines]
    if not found:
        raise InputError(
            f"{printable(min(files))} has no formula on line {line}; `symrates scan` lists them"
        )
    return [x for x in found if not x.inline] or found


def _is_file(path: str, name: str) -> bool:
    parts = PurePath(name).parts
    return bool(parts) and PurePath(path).parts[-len(parts) :] == parts


def _without_number(eq: str) -> tuple[str, int | None]:
    eq = "".join(eq.split())
    numbered = re.fullmatch(r"(.+)#([0-9]{1,4})", eq)
    return (numbered[1], int(numbered[2])) if numbered else (eq, None)


def _no_label(paper: Paper, name: str) -> str:
    labels = [label for display in paper.displays for label in display.labels]
    match = next((x for x in labels if x.endswith(f":{name}")), None) or closest(name, labels)
    hint = (
        f"did you mean {shown(match)}?" if match else "`symrates scan` lists the labels and lines"
    )
    unread = f" One file was not read ({paper.unread[0]})" if paper.unread else ""
    return f"no display of {printable(paper.main.name)} has the label {shown(name)}; {hint}{unread}"


def statements_named(paper: Paper, eq: str) -> list[Located]:
    displays = displays_named(paper, eq)
    name, number = _without_number(eq)
    found: list[Located] = []
    for display in displays:
        try:
            found += located_in(display.source, display)
        except InputError as error:
            if len(displays) == 1:
                raise InputError(f"{display.file.place(display.start)}: {error}") from None
    found = [replace(x, rank=rank) for rank, x in enumerate(found, 1)]
    if number is not None:
        if not 0 < number <= len(found):
            raise InputError(f"{shown(name)} has {len(found)} formulas, so no number {number}")
        return [found[number - 1]]
    if name not in displays[0].labels:
        if name in paper.enclosed:
            return found
        line = int(name.rpartition(":")[2])
        return [x for x in found if line in x.lines] or found
    return [
        replace(x, limit=end if len(x.labels) > 1 else None)
        for x in found
        for label, end in x.labels
        if label == name
    ]

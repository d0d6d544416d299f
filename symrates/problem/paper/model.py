"""A paper as the places where it has formulas, with the macros in force at each."""

from __future__ import annotations

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property

from symrates.errors import InputError
from symrates.problem.latex.definitions import Macros
from symrates.problem.latex.macros import expanded
from symrates.problem.latex.source import Source
from symrates.problem.messages import printable

_INLINE_BOUND = re.compile(
    r"(\\(le[qs]?|lesssim|ll|asymp)\b|O\}?\s*(\\[a-zA-Z]+)?[({])[^+]+\+.", re.DOTALL
)


@dataclass(frozen=True)
class File:
    #: The path as it is reached from where the paper was named.
    name: str
    text: str = field(repr=False)

    @cached_property
    def _line_ends(self) -> list[int]:
        ends, at = [], -1
        while (at := self.text.find("\n", at + 1)) >= 0:
            ends.append(at)
        return ends

    def line(self, offset: int) -> int:
        return bisect_left(self._line_ends, offset) + 1

    def place(self, offset: int) -> str:
        return self.place_of_line(self.line(offset))

    def place_of_line(self, line: int) -> str:
        return f"{printable(self.name)}, line {line}"


@dataclass(frozen=True)
class Display:
    """One environment of displayed mathematics, or one formula in a line of text."""

    file: File
    start: int
    end: int
    macros: Macros = field(repr=False)
    #: The formula; or why it cannot be expanded; or its offsets, if it is expanded when asked for.
    content: Source | str | tuple[int, int]
    labels: tuple[str, ...] = ()
    #: Whether each row has a number of its own, as in `align`.
    has_rows: bool = False
    inline: bool = False

    @property
    def lines(self) -> range:
        return range(self.file.line(self.start), self.file.line(self.end - 1) + 1)

    @cached_property
    def may_be_a_bound(self) -> bool:
        """A formula in a line of text counts only if it looks like a bound with two terms."""
        return not self.inline or bool(_INLINE_BOUND.search(self.file.text, self.start, self.end))

    @cached_property
    def source(self) -> Source:
        if isinstance(self.content, str):
            raise InputError(self.content)
        if isinstance(self.content, Source):
            return self.content
        return expanded(self.file.text, self.macros, *self.content)


@dataclass(frozen=True)
class Comment:
    """A comment `% symrates: OPTIONS`."""

    file: File
    start: int
    options: str


@dataclass
class Paper:
    main: File
    displays: list[Display] = field(default_factory=list)
    #: The displays in a lemma, in `subequations` or the like, by the label of that environment.
    enclosed: dict[str, list[Display]] = field(default_factory=dict)
    comments: list[Comment] = field(default_factory=list)
    #: The macros in force at the end.
    macros: Macros = field(default_factory=dict, repr=False)
    #: A sentence on each file that the paper names and that was not read.
    unread: list[str] = field(default_factory=list)

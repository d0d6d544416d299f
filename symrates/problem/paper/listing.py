"""What a paper holds: each display, with how it is read or why it is not."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from symrates.display import Displayed
from symrates.errors import InputError
from symrates.problem.latex.layout import Row
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.signs import SIGNS
from symrates.problem.latex.symbols import letter_of
from symrates.problem.latex.text import symbols_in
from symrates.problem.paper.bounds import Bounds
from symrates.problem.paper.files import read_paper
from symrates.problem.paper.linking import latex_chain
from symrates.problem.paper.locating import Located, located_in
from symrates.problem.paper.members import LatexMember
from symrates.problem.paper.model import Display, Paper
from symrates.problem.paper.recursions import index_of


@dataclass(frozen=True)
class Listed:
    """One formula or chain of a paper."""

    label: str | None
    file: str
    line: int
    #: What `--eq` takes to name it.
    eq: str
    inline: bool = False
    #: The likeliest bound in it, or its recursion, in the plain syntax.
    read: str | None = None
    error: str | None = None
    symbols: tuple[str, ...] = ()
    #: What the author wrote for `read`.
    latex: str = ""
    #: What the author wrote for each symbol that stands for a norm, a call or the like.
    quantities: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Scan(Displayed, renderer="scan", brief="paper count"):
    paper: str
    displays: tuple[Listed, ...]
    #: A sentence on each file that the paper names and that was not read.
    unread: tuple[str, ...] = ()

    @property
    def count(self) -> int:
        return len(self.displays)


def scanned(path: str | os.PathLike[str]) -> Scan:
    paper = read_paper(path)
    lister = _Lister(paper)
    found = [entry for x in paper.displays if x.may_be_a_bound for entry in lister.entries(x)]
    return Scan(paper.main.name, tuple(found), tuple(paper.unread))


class _Lister:
    def __init__(self, paper: Paper) -> None:
        self.paper = paper
        self.labels = Counter(label for display in paper.displays for label in display.labels)
        self.on_line: dict[tuple[str, int], list[Display]] = defaultdict(list)
        for display in paper.displays:
            for line in display.lines:
                self.on_line[display.file.name, line].append(display)

    def entries(self, display: Display) -> Iterator[Listed]:
        try:
            statements = located_in(display.source, display)
        except InputError as error:
            label = next(iter(display.labels), None)
            yield replace(self._entry(display, label, display.lines[0]), error=str(error))
            return
        shown = [x for x in statements if x.statement.starts_row or _has_terms(x.statement.nodes)]
        for located in shown:
            line = located.lines[0]
            for label, end in located.labels or [(None, 0)]:
                rivals = [
                    x for x in shown if (label in dict(x.labels) if label else line in x.lines)
                ]
                entry = self._entry(display, label, line, located.number, len(rivals) > 1)
                limit = end if len(located.labels) > 1 else None
                yield _read(entry, replace(located, limit=limit), self.paper)

    def _entry(
        self,
        display: Display,
        label: str | None,
        line: int,
        number: int = 0,
        is_shared: bool = False,
    ) -> Listed:
        """It is named by its label if that is its own, and else by its line."""
        name, eq = display.file.name, label
        if eq is None or self.labels[eq] > 1:
            path = os.path.relpath(name, os.path.dirname(self.paper.main.name) or ".")
            eq = str(line) if name == self.paper.main.name else f"{path}:{line}"
            rivals = [x for x in self.on_line[name, line] if x.inline == display.inline]
            if number and sum(x.may_be_a_bound for x in rivals) > 1:
                earlier = [x for x in rivals if x.start < display.start]
                number, is_shared = number + sum(map(_count, earlier)), True
        return Listed(label, name, line, f"{eq}#{number}" if is_shared else eq, display.inline)


def _count(display: Display) -> int:
    try:
        return len(located_in(display.source, display))
    except InputError:
        return 0


def _read(entry: Listed, located: Located, paper: Paper) -> Listed:
    """With no tuned symbol to go by, the bound is taken to be the last member with two terms."""
    scope = Scope()
    try:
        chain = latex_chain(located, scope)
        members = [x for x in chain.members[: chain.reach] if isinstance(x, LatexMember)]
        sums = [x for x in members[1:] if _has_terms(x.row)]
        last = sums[-1] if sums and not index_of(chain) else members[-1]
        limit = last.row[-1].end if last.row and last is not members[-1] else located.limit
        bound = Bounds(scope, paper).of_statement(replace(located, limit=limit))
    except InputError as error:
        return replace(entry, error=str(error))
    text = bound.recursion.step if bound.recursion else bound.text
    symbols = sorted(symbols_in(text))
    named = ((x, scope.named[x]) for x in symbols if x in scope.named)
    return replace(
        entry,
        read=str(text),
        symbols=tuple(symbols),
        latex=getattr(text, "typed", "").strip("$"),
        quantities={name: x.typed for name, x in named if x.is_quantity},
    )


def _has_terms(row: Row) -> bool:
    """Whether it adds, in its arithmetic: not in a norm, a call or an exponent."""
    for i, node in enumerate(row):
        if node.text in SIGNS and i:
            return True
        before = letter_of(row[i - 1]) if i else None
        is_arithmetic = node.is_bracket() and (not before or before.letter in ("O", "C", "Theta"))
        rows = [node.inside or []] if is_arithmetic or node.text == "{" else []
        if any(map(_has_terms, rows)):
            return True
    return False

"""What a paper holds: each display, with how it is read or why it is not."""

from __future__ import annotations

import os
import re
from collections import Counter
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
from symrates.problem.paper.locating import Located, located_in
from symrates.problem.paper.members import LatexMember, latex_chain
from symrates.problem.paper.model import Display, Paper
from symrates.problem.paper.recursions import index_of

#: A formula in a line of text is listed if it looks like a bound with two terms.
_INLINE_BOUND = re.compile(
    r"(\\(le[qs]?|lesssim|ll|asymp)\b|O\}?\s*(\\[a-zA-Z]+)?[({]).+\+.+", re.DOTALL
)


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
    counts = Counter(label for display in paper.displays for label in display.labels)
    twice = {label for label, count in counts.items() if count > 1}
    found = [entry for display in paper.displays for entry in _listed(paper, display, twice)]
    return Scan(paper.main.name, tuple(found), tuple(paper.unread))


def _listed(paper: Paper, display: Display, twice: set[str]) -> Iterator[Listed]:
    file = display.file
    if display.inline and not _INLINE_BOUND.search(file.text[display.start : display.end]):
        return

    def named(label: str | None, line: int, number: int = 0) -> Listed:
        path = os.path.relpath(file.name, os.path.dirname(paper.main.name) or ".")
        place = str(line) if file.name == paper.main.name else f"{path}:{line}"
        eq = label if label and label not in twice else place
        return Listed(label, file.name, line, f"{eq}#{number}" if number else eq, display.inline)

    try:
        statements = located_in(display.source, display)
    except InputError as error:
        yield replace(
            named(next(iter(display.labels), None), file.line(display.start)), error=str(error)
        )
        return
    shown = [x for x in statements if x.statement.starts_row or _has_terms(x.statement.nodes)]
    for located in shown:
        for label, end in located.labels or [(None, 0)]:
            line = located.lines[0]
            shares = [x for x in shown if (label in dict(x.labels) if label else line in x.lines)]
            entry = named(label, line, located.number * (len(shares) > 1))
            limit = end if len(located.labels) > 1 else None
            yield _read(entry, replace(located, limit=limit), paper)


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

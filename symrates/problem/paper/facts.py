r"""Remarks that hold no tuned symbol. They say where the display, or a step of it, is asserted.

... \quad \text{for } s \ge 1             becomes an `assume`
... \overset{T \ge 4}{\le} ...            becomes the `when` of the members from there on
... \quad \text{as } \epsilon \to 0       names the scale
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from symrates.errors import InputError
from symrates.problem.latex.calls import is_lone_name
from symrates.problem.latex.layout import Row, split, texts
from symrates.problem.latex.quantities import names_held
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.signs import INEQUALITIES, LINKS, RELATIONS
from symrates.problem.latex.source import Refusal
from symrates.problem.latex.symbols import name_of
from symrates.problem.latex.text import symbols_in
from symrates.problem.paper import Translated
from symrates.problem.paper.locating import Located
from symrates.problem.paper.remarks import SAYS_NOTHING, condition_in, own_remarks
from symrates.problem.paper.statements import Statement

_EVENTUALLY = re.compile(r"sufficiently (large|small)|(large|small) enough|for (large|small)")
_LIMITS = {(r"\infty",): "{}", ("+", r"\infty"): "{}", ("0",): "1/{}"}


@dataclass(frozen=True)
class Fact:
    typed: str
    #: In the plain syntax. None if it cannot be read.
    text: str | None = None
    holds: frozenset[str] = frozenset()
    #: The symbols that it limits, whatever else it holds: T in `T \ge T_0`.
    subjects: frozenset[str] = frozenset()
    #: For the reason of a step, the offset from which it counts. None if it is about the display.
    start: int | None = None
    #: Whether it only says that a symbol is large or small.
    is_limit: bool = False
    #: The symbol that it asks to be large, as `n \gg d` does.
    large: str | None = None


@dataclass(frozen=True)
class Limit:
    symbol: str
    #: As the entry `scale`.
    scale: str


def limits_of(located: Located, scope: Scope) -> list[Limit]:
    found = (_limit(x.nodes) for x in own_remarks(located))
    return [x for x in dict.fromkeys(found) if x and x.symbol not in scope.tuned]


def _limit(row: Row) -> Limit | None:
    name = name_of(row[0]) if is_lone_name(row[:1]) else None
    form = _LIMITS.get(tuple(texts(row[2:]))) if texts(row[1:2]) == [r"\to"] else None
    return Limit(str(name), form.format(name)) if name and form else None


def facts_of(located: Located, scope: Scope) -> Iterator[Fact]:
    source = located.source
    if words := _EVENTUALLY.search(source.text):
        yield Fact(words[0], is_limit=True)
    for remark in own_remarks(located):
        nodes = remark.nodes
        holds = frozenset(names_held(nodes, scope))
        if not remark.has_relation or nodes[0].text in RELATIONS or scope.holds_tuned(holds):
            continue
        typed, text = source.quoted(nodes[0].start, nodes[-1].end), None
        try:
            with scope.trial():
                text = Translated(condition_in(remark, located, scope), f"${typed}$")
        except (Refusal, InputError):
            pass
        is_limit = bool(_limit(nodes)) or texts(nodes[1:]) in ([r"\gg", "1"], [r"\ll", "1"])
        start = _start(remark, source.text) if remark.is_reason and not is_limit else None
        fact = Fact(typed, text, holds, _subjects(nodes), start, is_limit, _larger_side(nodes))
        yield from _parts(fact, scope) if text else [fact]


def _parts(fact: Fact, scope: Scope) -> Iterator[Fact]:
    """One part of a list may be about the problem, and the next about something else."""
    whole = fact.text or ""
    parts = [whole] if re.search(r"\bor\b|\(.* and .*\)", whole) else whole.split(" and ")
    for part in (x for x in parts if not (SAYS_NOTHING.fullmatch(x) or "-oo" in x)):
        holds = frozenset(symbols_in(part) - {"and", "or"})
        # D >= ||x_0|| says what D is, and leaves its value open.
        is_open = any(scope.named[x].is_quantity for x in holds if x in scope.named)
        subjects = frozenset() if is_open else fact.subjects & holds
        yield replace(fact, text=part if parts[1:] else whole, holds=holds, subjects=subjects)


def _larger_side(row: Row) -> str | None:
    sides, signs = split(row, RELATIONS)
    if len(signs) != 1 or signs[0].text not in INEQUALITIES:
        return None
    side = sides[LINKS[signs[0].text][0] == "<"]
    return str(name_of(side[0])) if is_lone_name(side) else None


def _subjects(row: Row) -> frozenset[str]:
    sides, signs = split(row, RELATIONS)
    if (INEQUALITIES | {r"\in", r"\to"}).isdisjoint(texts(signs)):
        return frozenset()
    return frozenset(str(name_of(side[0])) for side in sides[:-1] if is_lone_name(side))


def _start(remark: Statement, text: str) -> int:
    if remark.host:
        return remark.host.start
    return text.rfind("\\\\", 0, remark.nodes[0].start)

"""The symbols that count terms, as T does in `sum(.., t, 1, T - 1)`. They are whole numbers."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp
from mpmath import mpf
from sympy.core.function import AppliedUndef

from symrates.problem.model import Problem
from symrates.problem.nodes import node, parts_of, symbols_in
from symrates.problem.operators import Index, Ranged
from symrates.problem.points import connected, facts_of, holds, literally, rules_out

_WHOLES = (2, 1, -2, 10**6, -(10**6), 10**90)


def counts(problem: Problem) -> list[sp.Symbol]:
    """Those in a limit that is a whole combination of symbols. A tuned symbol stays real."""
    if not problem.has(Ranged | AppliedUndef):
        return []
    parts = (part for f in problem.stated for part in parts_of(f.value))
    found = (x for part in parts for limit in _limits(part) for x in _symbols(limit))
    others = {*problem.tune, problem.index} - {problem.scale_symbol, *problem.keep}
    free = [x for x in dict.fromkeys(found) if x not in others and not isinstance(x, Index)]
    facts = [literally(fact) for fact in facts_of(problem)] if free else []
    whole = [x for x in free if _may_be_whole(x, facts)]
    return [x for x in whole if not _is_kept_small(x, problem, facts, whole)]


def facts_on_counts(problem: Problem) -> list[sp.Basic]:
    """A positive count is at least 1."""
    positive = (x for x in counts(problem) if x.is_positive and x != problem.scale_symbol)
    return [node(sp.Ge, [x, sp.S.One]) for x in positive]


def _may_be_whole(symbol: sp.Symbol, facts: list[sp.Basic]) -> bool:
    """Whether the facts on it alone let it be a whole number beyond 1, as `1 < m < 2` does not."""
    own = [fact for fact in facts if symbols_in(fact) == {symbol}]
    numbers = {x.p // x.q for fact in own for x in parts_of(fact) if x.is_Rational}
    near = {k + step for k in numbers for step in (-1, 0, 1)}
    wholes = (k for k in (*_WHOLES, *near) if abs(k) > 1 or _is_fixed(symbol, own))
    signed = (k for k in wholes if k > 0 or not symbol.is_positive)
    return any(all(holds(fact, {symbol: mpf(k)}) for fact in own) for k in signed)


def _is_kept_small(
    symbol: sp.Symbol, problem: Problem, facts: list[sp.Basic], candidates: list[sp.Symbol]
) -> bool:
    """Whether other symbols keep it from going beyond 1, as in `x <= 1/n`."""
    beyond = node(sp.Ge, [symbol**2, sp.Integer(4)])
    linked = {x for fact in connected(beyond, facts) for x in symbols_in(fact)} - {symbol}
    if not linked or symbol == problem.scale or _is_fixed(symbol, facts):
        return False
    others = [node(sp.Ge, [x, sp.S.One]) for x in candidates if x in linked and x.is_positive]
    readings = [facts, [*facts, *others]] if others else [facts]
    return any(rules_out(problem, reading, beyond) for reading in readings)


def _is_fixed(symbol: sp.Symbol, facts: list[sp.Basic]) -> bool:
    """An equation may fix a count at 1, but an upper limit of 1 marks a small real number."""
    return any(isinstance(fact, sp.Eq) and symbols_in(fact) == {symbol} for fact in facts)


def _limits(part: sp.Basic) -> Iterator[sp.Basic]:
    if isinstance(part, Ranged) and part.is_discrete:
        yield from (part.low, part.high)
    elif isinstance(part, AppliedUndef):
        yield from part.args


def _symbols(limit: sp.Basic) -> list[sp.Symbol]:
    if isinstance(limit, sp.Min | sp.Max):
        return [x for member in limit.args for x in _symbols(member)]
    terms = [member.as_coeff_Mul() for member in sp.Add.make_args(limit)]
    is_whole = all(c.is_Integer and (x.is_Symbol or x == 1) for c, x in terms)
    return [x for _, x in terms if x.is_Symbol] if is_whole else []

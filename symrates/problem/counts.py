"""The symbols that count terms, as T does in `sum(.., t, 1, T - 1)`. They are whole numbers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.errors import InputError
from symrates.problem.evaluate import value_of
from symrates.problem.model import Problem
from symrates.problem.nodes import parts_of, substituted, symbols_in
from symrates.problem.operators import Index, Ranged

_HUGE = sp.Integer(10**6)
#: A fact that links more symbols is not looked at.
_LINKED = 3


def counts(problem: Problem) -> list[sp.Symbol]:
    """Those in a limit that is a whole combination of symbols. A tuned symbol stays real."""
    parts = (part for f in problem.stated for part in parts_of(f.value))
    found = (x for part in parts for limit in _limits(part) for x in _symbols(limit))
    others = {*problem.tune, problem.index} - {problem.scale_symbol, *problem.keep}
    free = [x for x in dict.fromkeys(found) if x not in others and not isinstance(x, Index)]
    return [x for x in free if _may_count(x, problem, free)]


def _may_count(symbol: sp.Symbol, problem: Problem, candidates: list[sp.Symbol]) -> bool:
    """Whether `assume` lets it be a whole number above 1, as `1 < m < 2` and `x <= 1/n` do not."""
    parts = (f.value.args if isinstance(f.value, sp.And) else [f.value] for f in problem.assume)
    facts = [fact for members in parts for fact in members]

    @cache
    def trials(x: sp.Symbol) -> Sequence[sp.Expr]:
        if x == problem.scale_symbol:
            return [_HUGE if problem.scale == x else 1 / _HUGE]
        ends = (c for f in facts if symbols_in(f) == {x} for c in parts_of(f) if c.is_Rational)
        inside = [c * (1 + side / _HUGE) for c in ends for side in (-1, 1)]
        return [*_values(x, facts, *([] if x in candidates else [1 / _HUGE, *inside]))]

    def allows(fact: sp.Basic, whole: sp.Expr) -> bool:
        others = [*symbols_in(fact) - {symbol}]
        choices = [*product(*map(trials, others))]
        points = (dict(zip(others, at, strict=True)) for at in choices)
        return not choices or any(_may_hold(fact, {symbol: whole, **point}) for point in points)

    shared = [f for f in facts if symbol in symbols_in(f) and 1 < len(symbols_in(f)) <= _LINKED]
    limits = [f for f in shared if f.is_Relational and f.rel_op[0] in "<>"]
    # An equation may fix a count at 1, but an upper limit of 1 marks a small real number.
    is_fixed = any(isinstance(f, sp.Eq) and symbols_in(f) == {symbol} for f in facts)
    wholes = (k for k in _values(symbol, facts) if k > 1 or is_fixed or not symbol.is_positive)
    return any(all(allows(fact, k) for fact in limits) for k in wholes)


def _values(symbol: sp.Symbol, facts: list[sp.Basic], *more: sp.Expr) -> Iterator[sp.Expr]:
    """Some whole numbers, and `more`, that meet the facts on this symbol alone."""
    own = [fact for fact in facts if symbols_in(fact) == {symbol}]
    numbers = {x.p // x.q for fact in own for x in parts_of(fact) if x.is_Rational}
    near = sorted({k + step for k in numbers for step in (-1, 0, 1)})
    values = (_HUGE, *map(sp.Integer, (2, 1, *near)), _HUGE**15, *more)
    signed = (x for x in values if x > 0 or not symbol.is_positive)
    return (x for x in signed if all(_may_hold(fact, {symbol: x}) for fact in own))


def _may_hold(fact: sp.Basic, values: dict[sp.Symbol, sp.Expr]) -> bool:
    try:
        return value_of(substituted(fact, values)) is not sp.false
    except InputError:
        return len(values) > 1  # with a second symbol, the trial values may be too large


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

"""The symbols that count terms, as T does in `sum(.., t, 1, T - 1)`. They are whole numbers."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.errors import InputError
from symrates.problem.evaluate import value_of
from symrates.problem.model import Problem
from symrates.problem.nodes import parts_of, substituted, symbols_in
from symrates.problem.operators import Index, Ranged

_HUGE = sp.Integer(10**6)


def counts(problem: Problem) -> list[sp.Symbol]:
    """Those in a limit that is a whole combination of symbols. A tuned symbol stays real."""
    parts = (part for f in problem.stated for part in parts_of(f.value))
    found = (x for part in parts for limit in _limits(part) for x in _symbols(limit))
    others = {*problem.tune, problem.index} - {problem.scale_symbol, *problem.keep}
    free = [x for x in dict.fromkeys(found) if x not in others and not isinstance(x, Index)]
    return [x for x in free if _may_count(x, problem, free)]


def _may_count(symbol: sp.Symbol, problem: Problem, candidates: list[sp.Symbol]) -> bool:
    """Whether `assume` lets it be a whole number above 1, as `1 < m < 2` and `x <= 1/n` do not."""
    facts = (f.value.args if isinstance(f.value, sp.And) else [f.value] for f in problem.assume)
    trials: dict[sp.Basic, tuple[sp.Expr, ...]] = dict.fromkeys(candidates, (_HUGE, sp.S.One))
    if problem.scale is not None:
        trials[problem.scale_symbol] = (_HUGE if problem.scale.is_Symbol else 1 / _HUGE,)
    own, shared = [], []
    for fact in (fact for parts in facts for fact in parts if symbol in symbols_in(fact)):
        if not (others := [*symbols_in(fact) - {symbol}]):
            own.append(fact)
        elif len(others) == 1 and others[0] in trials and fact.is_Relational:
            shared += [(fact, *others)] * (fact.rel_op[0] in "<>")
    numbers = {x.p // x.q for fact in own for x in parts_of(fact) if x.is_Rational}
    near = {k + step for k in numbers for step in (-1, 0, 1)}
    # An equation may fix a count at 1, but an upper limit of 1 marks a small real number.
    least = 1 if any(isinstance(fact, sp.Eq) for fact in own) else 2
    for whole in map(sp.Integer, {2, _HUGE, _HUGE**15, *near}):
        if whole < least and symbol.is_positive:
            continue
        if all(_may_hold(fact, {symbol: whole}) for fact in own) and all(
            any(_may_hold(fact, {symbol: whole, x: value}) for value in trials[x])
            for fact, x in shared
        ):
            return True
    return False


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

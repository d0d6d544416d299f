"""`sum(1/t, t, 1, k)/k` is 0 below k = 1, but whoever tunes k means an average of some terms.

This finds the conditions that keep such a sum from being 0. `engine/readings.py` picks a reading.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symrates.errors import InputError
from symrates.problem.messages import shown
from symrates.problem.model import LITERAL, Caveat, Problem, formulas_of
from symrates.problem.nodes import (
    at_least,
    comparisons,
    conjuncts,
    directions,
    looks_negative,
    node,
    parts_of,
    substituted,
    subtracts,
    symbols_in,
)
from symrates.problem.operators import Index, Integral, Sum
from symrates.problem.plain import plain
from symrates.problem.points import facts_of, literally, rules_out

_SLIGHT = sp.Rational(1, 1000)


class Average(NamedTuple):
    """A sum or an integral that something divides which grows with its range."""

    total: Sum | Integral
    #: What the range grows with: k, if it ends at k - 1.
    count: sp.Expr
    #: Whether the sum is empty while the count is below 1.
    needs_one: bool
    #: If it is small for many terms but still 0 at a count of 1, the count at which it has left 0.
    start: sp.Expr | None = None

    def condition(self, *, started: bool) -> sp.Basic | None:
        if started and self.start is not None:
            return node(sp.Ge, [self.count, self.start])
        return at_least(self.count, 1) if self.needs_one else None


def averages_of(problem: Problem) -> list[Average]:
    if not (problem.tune and problem.has(Sum | Integral)):
        return []
    limits = (c for whole in _required(problem) for c in comparisons(whole) if hasattr(c, "lts"))
    small = [(c.lts, 1 / c.gts) for c in limits if c.gts != 0]
    small += [(problem.bound.value, sp.S.One)] if problem.goal == "min" else []
    totals = (found for pair in small for found in _totals(*pair))
    return [x for x in dict.fromkeys(_average(problem, *pair) for pair in totals) if x]


def conditions(problem: Problem, averages: Sequence[Average], *, started: bool) -> list[sp.Basic]:
    """That each count of terms is at least 1, or that each average has `started`.

    Those that `require` states are left out.
    """
    needed = dict.fromkeys(x.condition(started=started) for x in averages)
    return [c for c in needed if c is not None and c not in _required(problem)]


def unlimited(problem: Problem) -> list[Average]:
    """Those whose count has no limit in `require`, except one that grows with the scale."""
    limits = (c for whole in _required(problem) for c in conjuncts(whole))
    ranges = (
        c for c in limits if not (c.has(Sum, Integral) or problem.scale_symbol in symbols_in(c))
    )
    limited = {x for c in ranges for x in symbols_in(c) if x in problem.tune}
    return [x for x in averages_of(problem) if symbols_in(x.count).isdisjoint(limited)]


def emptiness(average: Average, condition: sp.Basic) -> InputError:
    total = shown(plain(average.total))
    return InputError(
        f"the best tuning leaves {total} with no terms: require {shown(plain(condition))}, "
        f"or write max(0, {total}) to allow that"
    )


def with_terms(problem: Problem, conditions: Sequence[sp.Basic]) -> Problem:
    listed = " and ".join(shown(plain(condition)) for condition in conditions)
    note = f"It is taken that {listed}, so that no average vanishes for lack of terms."
    caveat = Caveat(f"but that is with {listed} taken for granted", ("false",), LITERAL)
    return replace(
        problem,
        require=(*problem.require, *formulas_of(*conditions)),
        notes=(*problem.notes, note),
        claims=tuple(replace(c, caveats=(*c.caveats, caveat)) for c in problem.claims),
    )


def with_few_terms(problem: Problem, averages: Sequence[Average]) -> Problem:
    """With each average kept near its start."""
    few = (node(sp.Le, [x.count, 2 * x.start]) for x in averages if x.start is not None)
    return replace(problem, require=(*problem.require, *formulas_of(*few)))


def _required(problem: Problem) -> list[sp.Basic]:
    return [literally(formula.value) for formula in problem.require]


def _totals(value: sp.Expr, cofactor: sp.Expr) -> Iterator[tuple[Sum | Integral, sp.Expr]]:
    """The sums and integrals with which the value rises, each with all that multiplies it."""
    if isinstance(value, Sum | Integral):
        yield value, cofactor
    elif isinstance(value, sp.Add | sp.Max | sp.Min) and 0 not in value.args:
        for member in value.args:
            yield from _totals(member, cofactor)
    elif value.is_Pow and value.exp.is_positive:
        yield from _totals(value.base, cofactor ** (1 / value.exp))
    elif value.is_Mul and not looks_negative(value):
        for factor in value.args:
            others = (_as_its_count(x) for x in value.args if x != factor)
            yield from _totals(factor, cofactor * sp.Mul(*others))


def _as_its_count(factor: sp.Expr) -> sp.Expr:
    """A sum of weights below the line grows with its upper limit."""
    if factor.is_Pow and isinstance(factor.base, Sum | Integral) and factor.exp.is_negative:
        return factor.base.high**factor.exp
    return sp.S.One if factor.has(Sum, Integral) else factor


def _average(problem: Problem, total: Sum | Integral, cofactor: sp.Expr) -> Average | None:
    low, high, tuned = total.low, total.high, problem.tune
    if not (high - low).has(*tuned) or (high - low).has(Index, sp.oo, -sp.oo):
        return None
    factors = sp.Mul.make_args(cofactor * total.body)
    length = sp.expand_mul(high - low).as_coeff_Add()[1]
    if total.is_discrete and length.is_Add:
        # A tail may be meant to be empty, unless it is divided by its length.
        divisors = (x.base for x in factors if x.is_Pow and looks_negative(x.exp))
        if own := [x for x in divisors if sp.expand_mul(x - length).is_Rational]:
            return Average(total, own[0], needs_one=True)
    is_window = low.has(*tuned) or (high.is_Add and not length.is_Add)
    count = length if is_window else high.as_coeff_Add()[1]
    if count.is_Add or count.has(sp.log) or not _is_opposed(problem, count, sp.Mul(*factors)):
        return None
    if low.has(*tuned):
        return Average(total, count, needs_one=True) if total.is_discrete else None
    # With an `or`, the author may have named the count at which it is 0.
    is_named = any(c.has(sp.Or) and symbols_in(c) & symbols_in(count) for c in _required(problem))
    offset, falls = high - count, not is_named and _falls(problem, total, count, cofactor)
    if total.is_discrete:
        first, start = low - offset, _first_limit(problem, total) - offset
        needs_one = not (first.is_Rational and first <= 0)
        is_late = falls and not (start.is_Rational and start <= int(needs_one))
        return Average(total, count, needs_one, start if is_late else None)
    # Beside k - 1, the author of integral(1/t, t, 1, k) has its zero in mind.
    parts = (x for formula in problem.stated for x in parts_of(formula.value))
    is_marked = any(subtracts(x) and symbols_in(x) & symbols_in(count) for x in parts)
    is_plain = low.is_number and low.is_positive and not (offset or is_marked)
    return Average(total, count, needs_one=False, start=2 * low) if is_plain and falls else None


def _falls(problem: Problem, total: Sum | Integral, count: sp.Expr, cofactor: sp.Expr) -> bool:
    """Then the average is small for many terms too, and its zero is a second, false optimum.

    `sum(t, t, 1, k - 1)/k` rises from its zero, and k = 1 may well be the best.
    """
    power = sp.S.One
    for factor in sp.Mul.make_args(total.body):
        base, exponent = factor.as_base_exp()
        if not factor.has(total.index):
            cofactor *= factor
        elif exponent.has(total.index):
            first, second = (substituted(factor, {total.index: sp.S(i)}) for i in (1, 2))
            if not rules_out(problem, facts_of(problem), node(sp.Gt, [second, first])):
                return False
            power = -sp.oo
        elif base.func is not sp.log:
            if exponent.is_negative and not exponent.is_Rational:
                exponent = -_SLIGHT  # it must fall for every value of the parameter
            power += exponent
    whole = count ** sp.Max(power, 0) * cofactor
    return _is_opposed(problem, count, whole) and not _is_opposed(problem, 1 / count, whole)


def _is_opposed(problem: Problem, count: sp.Expr, factor: sp.Expr) -> bool:
    """Whether the factor may fall as a tuned symbol makes the count rise."""
    return any(-a in directions(factor, x) for x in problem.tune for a in directions(count, x))


def _first_limit(problem: Problem, total: Sum) -> sp.Expr:
    """The least upper limit at which the sum is not 0."""
    first = substituted(total.body, {total.index: total.low})
    is_plain = symbols_in(total.body).isdisjoint(problem.tune)
    return total.low + int(is_plain and problem.evaluate(first) == 0)

"""`sum(1/t, t, 1, k)/k` is 0 below k = 1, but whoever tunes k means an average of some terms.

This finds the conditions that keep such a sum from being empty. `engine/readings.py` picks a
reading.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symrates.problem.messages import shown
from symrates.problem.model import LITERAL, Caveat, Problem, formulas_of
from symrates.problem.nodes import (
    at_least,
    comparisons,
    directions,
    looks_negative,
    node,
    substituted,
    symbols_in,
)
from symrates.problem.operators import Index, Integral, Sum
from symrates.problem.plain import plain
from symrates.problem.points import literally


def open_conditions(problem: Problem) -> list[sp.Basic]:
    """Those of the conditions that `require` does not state."""
    if not (problem.tune and problem.has(Sum | Integral)):
        return []
    required = [literally(formula.value) for formula in problem.require]
    limits = (c for whole in required for c in comparisons(whole) if hasattr(c, "lts"))
    small = [(c.lts, 1 / c.gts) for c in limits if c.gts != 0]
    small += [(problem.bound.value, sp.S.One)] if problem.goal == "min" else []
    totals = (found for pair in small for found in _totals(*pair))
    needed = [c for pair in totals if (c := _condition(problem, *pair)) is not None]
    return [c for c in dict.fromkeys(needed) if c not in required]


def with_terms(problem: Problem, conditions: list[sp.Basic]) -> Problem:
    listed = " and ".join(shown(plain(condition)) for condition in conditions)
    note = f"It is taken that {listed}, so that no average vanishes for lack of terms."
    caveat = Caveat(f"but that is with {listed} taken for granted", ("false",), LITERAL)
    return replace(
        problem,
        require=(*problem.require, *formulas_of(*conditions)),
        notes=(*problem.notes, note),
        claims=tuple(replace(c, caveats=(*c.caveats, caveat)) for c in problem.claims),
    )


def _totals(value: sp.Expr, cofactor: sp.Expr) -> Iterator[tuple[Sum | Integral, sp.Expr]]:
    """The sums and integrals with which the value rises, each with all that multiplies it."""
    if isinstance(value, Sum | Integral):
        yield value, cofactor
    elif isinstance(value, sp.Add | sp.Max | sp.Min):
        for member in value.args:
            yield from _totals(member, cofactor)
    elif value.is_Pow and value.exp.is_positive:
        yield from _totals(value.base, cofactor ** (1 / value.exp))
    elif value.is_Mul and not looks_negative(value):
        for factor in value.args:
            others = (x for x in value.args if x != factor and not x.has(Sum, Integral))
            yield from _totals(factor, cofactor * sp.Mul(*others))


def _condition(problem: Problem, total: Sum | Integral, cofactor: sp.Expr) -> sp.Basic | None:
    """As `a >= b`. None unless something divides the total that grows with its range."""
    low, high, tuned = total.low, total.high, problem.tune
    if not (high - low).has(*tuned) or (high - low).has(Index, sp.oo, -sp.oo):
        return None
    factors = sp.Mul.make_args(cofactor * total.body)
    length = sp.expand_mul(high - low).as_coeff_Add()[1]
    if total.is_discrete and length.is_Add:
        # A tail may be meant to be empty, unless it is divided by its length.
        divisors = (x.base for x in factors if x.is_Pow and looks_negative(x.exp))
        if own := [x for x in divisors if sp.expand_mul(x - length).is_Rational]:
            return node(sp.Ge, [own[0], sp.S.One])
    count = length if low.has(*tuned) else high.as_coeff_Add()[1]
    if count.is_Add or count.has(sp.log) or not _is_opposed(problem, count, sp.Mul(*factors)):
        return None
    start = None if low.has(*tuned) else _start(problem, total)
    if start is not None and _falls(problem, total, count, cofactor):
        least = start - (high - count)
        if not (least.is_Rational and least <= 1):
            return node(sp.Ge, [count, least])
    return at_least(count, 1) if total.is_discrete else None


def _falls(problem: Problem, total: Sum | Integral, count: sp.Expr, cofactor: sp.Expr) -> bool:
    """Then the average is small for many terms too, and its zero is a second, false optimum.

    `sum(t, t, 1, k - 1)/k` rises from its zero, and k = 1 may well be the best.
    """
    powers = (x for x in sp.Mul.make_args(total.body) if x.as_base_exp()[0].func is not sp.log)
    if along := directions(sp.Mul(*powers), total.index):
        return along == {-1}
    whole = count * cofactor
    return _is_opposed(problem, count, whole) and not _is_opposed(problem, 1 / count, whole)


def _is_opposed(problem: Problem, count: sp.Expr, factor: sp.Expr) -> bool:
    """Whether the factor may fall as a tuned symbol makes the count rise."""
    return any(-a in directions(factor, x) for x in problem.tune for a in directions(count, x))


def _start(problem: Problem, total: Sum | Integral) -> sp.Expr | None:
    """An upper limit at which the total has left 0."""
    if not total.is_discrete:
        return 2 * total.low if total.low.is_positive else None
    is_plain = symbols_in(total.body).isdisjoint(problem.tune)
    first = substituted(total.body, {total.index: total.low})
    return total.low + int(is_plain and problem.evaluate(first) == 0)

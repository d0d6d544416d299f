"""An exact optimum against the original formula at given numbers, without the kernel."""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import suppress

import sympy as sp
from flint import arb

from symrates.engine.exact.numerics import NoValue, Values, compared, evaluate, holds
from symrates.kernel.exact.optimum import Point
from symrates.kernel.exact.premises import BITS
from symrates.precision import precision
from symrates.problem.model import Problem

_RIVALS = 24


def disagrees(
    problem: Problem, tuning: Point, value: sp.Expr, attained: bool, values: Values
) -> bool:
    """Whether the tuning misses the value here, or a rival does better."""
    sense = 1 if problem.goal == "min" else -1
    try:
        optimum = evaluate(value, values)
        centre = {x: arb(2**40) if y is sp.oo else evaluate(y, values) for x, y in tuning.items()}
    except NoValue:
        return True
    if attained:
        there = bound_at(problem, {**values, **centre})
        if there is None or compared(there, optimum):
            return True
    for rival in _rivals(centre):
        there = bound_at(problem, {**values, **rival})
        if there is not None and compared(there, optimum) == -sense:
            return True
    return False


def bound_at(problem: Problem, values: Values) -> arb | None:
    """None unless the tuning is feasible."""
    if all(values[x] > 0 for x in problem.tune) and all(
        holds(formula.value, values) for formula in problem.require
    ):
        with suppress(NoValue):
            return evaluate(problem.bound.value, values)
    return None


def _rivals(centre: dict[sp.Symbol, arb]) -> Iterator[Values]:
    """Near the tuning, and far from it."""
    rng = random.Random(0)
    for i in range(_RIVALS):
        reach = (1e-4, 0.1, 1, 6)[i % 4]
        with precision(BITS):
            rival = {
                x: (y if 0 < y < 2**40 else arb(1)) * 2 ** rng.uniform(-reach, reach)
                for x, y in centre.items()
            }
        yield rival

"""Linear equations and inequalities whose coefficients are formulas."""

from __future__ import annotations

from collections.abc import Sequence
from operator import mul
from typing import TypeAlias

import sympy as sp

from symrates.engine.exact.trial import Trial
from symrates.engine.exact.writing import expression
from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE
from symrates.kernel.exact.calculus import derivative
from symrates.kernel.exact.optimum import Point
from symrates.kernel.exact.ratios import Ratio
from symrates.obstacles import Obstacle
from symrates.problem.nodes import substituted

_MOST_ROWS = 80


def solve(trial: Trial, rows: list[list[Ratio]]) -> list[Ratio]:
    """The unknowns, for rows that each end in their right side."""
    count = len(rows[0]) - 1
    for j in range(count):
        i = next((i for i in range(j, len(rows)) if trial.sign_here(rows[i][j])), None)
        if i is None:
            raise Obstacle("the multipliers are not unique")
        pivot = [trial.reduced(entry / rows[i][j]) for entry in rows[i]]
        rows[i] = rows[j]
        rows = [
            [trial.reduced(a - b * row[j]) for a, b in zip(row, pivot, strict=True)] for row in rows
        ]
        rows[j] = pivot
    for row in rows[count:]:
        trial.require(row[-1], NULL)
    return [row[-1] for row in rows[:count]]


#: The coefficients and the constant of a sum that is at most 0, and whether it is below 0.
_Row: TypeAlias = tuple[list[Ratio], bool]
#: A formula, and the signs that it may have.
_Sides: TypeAlias = Sequence[tuple[sp.Expr, int]]


def inner_point(trial: Trial, sides: _Sides, tuned: Sequence[sp.Symbol]) -> Point:
    """A solution of affine conditions, by Fourier-Motzkin elimination. Notes what that takes."""
    values = _inner(trial, _rows(trial, sides, tuned), len(tuned))
    return {x: expression(trial, value) for x, value in zip(tuned, values, strict=True)}


def clash(trial: Trial, sides: _Sides, tuned: Sequence[sp.Symbol]) -> bool:
    """Whether affine conditions have no solution at the sample. Notes why."""
    rows = _rows(trial, sides, tuned)
    for _ in tuned:
        *_, rows = _eliminated(trial, rows)
    for (constant,), is_strict in rows:
        if trial.sign_here(constant) in ((0, 1) if is_strict else (1,)):
            trial.require(constant, POSITIVE | (NULL if is_strict else 0))
            return True
    return False


def _rows(trial: Trial, sides: _Sides, tuned: Sequence[sp.Symbol]) -> list[_Row]:
    origin = dict.fromkeys(tuned, sp.S.Zero)
    rows = []
    for formula, signs in sides:
        row = [trial.value(derivative(formula, x)) for x in tuned]
        row.append(trial.value(substituted(formula, origin)))
        rows += [(row, signs == NEGATIVE)] + [([-entry for entry in row], False)] * (signs == NULL)
    return rows


def _eliminated(trial: Trial, rows: list[_Row]) -> tuple[list[_Row], list[_Row], list[_Row]]:
    """The lower and the upper limits of the first unknown, and the rows that the others obey."""
    ends: dict[int | None, list[_Row]] = {-1: [], 0: [], 1: []}
    for (first, *rest), is_strict in rows:
        sign = trial.needed_sign(first)
        ends[sign].append(([-entry / first for entry in rest] if sign else rest, is_strict))
    left = ends[0] + [
        ([a - b for a, b in zip(low, high, strict=True)], low_is_strict or high_is_strict)
        for low, low_is_strict in ends[-1]
        for high, high_is_strict in ends[1]
    ]
    if len(left) > _MOST_ROWS:
        raise Obstacle("there are too many conditions")
    return ends[-1], ends[1], left


def _inner(trial: Trial, rows: list[_Row], count: int) -> list[Ratio]:
    if not count:
        for (constant,), is_strict in rows:
            trial.require(constant, NEGATIVE | (0 if is_strict else NULL))
        return []
    *limits, left = _eliminated(trial, rows)
    values = _inner(trial, left, count - 1)
    lows, highs = ([sum(map(mul, end, values), end[-1]) for end, _ in ends] for ends in limits)
    low = trial.applied(sp.Max, lows)
    return [(low + trial.applied(sp.Min, highs)) / Ratio(2) if highs else low + Ratio(1), *values]

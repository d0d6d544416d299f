"""One tuned symbol: the optimum lies at a stationary point, at a kink or at an end of the range."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cmp_to_key
from itertools import combinations, pairwise
from typing import NamedTuple

import sympy as sp
from flint import arb

from symrates.engine.exact.numerics import NoValue, compared, evaluate, holds
from symrates.engine.exact.roots import roots, within_domain
from symrates.engine.exact.trial import Candidate, Trial
from symrates.engine.exact.writing import expression, tidied
from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE
from symrates.kernel.exact.calculus import core, derivative, limit, pieces
from symrates.kernel.exact.optimum import Decision, Slopes, conditions
from symrates.kernel.exact.premises import BITS
from symrates.kernel.exact.ratios import Ratio
from symrates.obstacles import Obstacle
from symrates.precision import precision
from symrates.problem.model import Problem
from symrates.problem.nodes import comparisons, node, substituted
from symrates.regions.space import SIGNS


class Knot(NamedTuple):
    formula: sp.Expr
    #: Its value at the sample.
    place: arb


def _by_place(first: Knot, second: Knot) -> int:
    return compared(first.place, second.place)


class Interval(NamedTuple):
    middle: arb
    #: Whether the bound gets worse (1) or better (-1) to the right. None if it is not feasible.
    trend: int | None


class Line:
    """The range of the tuned symbol at one sample, cut at every knot that has a closed form."""

    def __init__(self, problem: Problem, trial: Trial) -> None:
        self.problem, self.trial = problem, trial
        (self.x,) = problem.tune
        self.bound, self.conditions = problem.bound.value, conditions(problem)
        self.sense = 1 if problem.goal == "min" else -1
        part, turn = core(trial.given(*self.conditions), self.bound, [self.x])
        self.pieces, self.turn = pieces(part, [self.x]), turn * self.sense
        sides = [c.lhs - c.rhs for c in self._comparisons()]
        self.ends = self._knots([p.formula for side in sides for p in pieces(side, [self.x])])
        slopes = [derivative(piece.formula, self.x) for piece in self.pieces]
        self.all_knots = [*self.ends, *self._knots([*slopes, *self._kinks(part)])]
        self.knots = [Knot(sp.S.Zero, arb(0))]
        for knot in sorted(self.all_knots, key=cmp_to_key(_by_place)):
            if knot.place > self.knots[-1].place:
                self.knots.append(knot)
        self.knots.append(Knot(sp.oo, arb.pos_inf()))
        self.intervals = [self._interval(a.place, b.place) for a, b in pairwise(self.knots)]
        self.is_feasible = any(i.trend is not None for i in self.intervals) or any(
            self._is_feasible(knot.place) for knot in self.knots
        )
        #: The knots at which the bound has a local optimum, attained or not.
        self.optima = [i for i in range(len(self.knots)) if self._is_local_optimum(i)]

    def _comparisons(self) -> list[sp.Basic]:
        return [c for whole in self.conditions for c in comparisons(whole) if c.has(self.x)]

    def _kinks(self, formula: sp.Expr) -> Iterator[sp.Expr]:
        if isinstance(formula, sp.Max | sp.Min):
            for first, second in combinations([pieces(a, [self.x]) for a in formula.args], 2):
                yield from (a.formula - b.formula for a in first for b in second)
        for member in formula.args:
            yield from self._kinks(member) if member.has(self.x) else ()

    def _knots(self, equations: list[sp.Expr]) -> list[Knot]:
        found = []
        for root in dict.fromkeys(r for e in equations for r in roots(self.trial, e, self.x)):
            with suppress(NoValue):
                found.append(Knot(root, evaluate(root, self.trial.values)))
        return found

    def _is_feasible(self, place: arb) -> bool:
        values = {**self.trial.values, self.x: place}
        return place > 0 and place.is_finite() and all(holds(c, values) for c in self.conditions)

    def _at(self, place: arb) -> arb:
        return evaluate(self.bound, {**self.trial.values, self.x: place})

    def _interval(self, low: arb, high: arb) -> Interval:
        with precision(BITS):
            middle = (low + high) / 2 if high.is_finite() else 2 * low if low > 0 else arb(1)
            if not self._is_feasible(middle):
                return Interval(middle, None)
            further = middle + (middle - low) / 64
        return Interval(middle, compared(self._at(further), self._at(middle)) * self.sense)

    def _trends(self, i: int) -> tuple[int | None, int | None]:
        """To the left and to the right of a knot."""
        left, right = (self.intervals[j : j + 1] if j >= 0 else [] for j in (i - 1, i))
        return left[0].trend if left else None, right[0].trend if right else None

    def _is_local_optimum(self, i: int) -> bool:
        left, right = self._trends(i)
        if left is None and right is None:
            return self._is_feasible(self.knots[i].place)
        return left != 1 and right != -1

    def obstruction(self) -> list[sp.Basic]:
        """If no tuning is feasible: the order of the ends, in case that is why."""
        trial = self.trial.fork()
        for first, second in combinations([Knot(sp.S.Zero, arb(0)), *self.ends], 2):
            gap = trial.value(first.formula) - trial.value(second.formula)
            trial.require(gap, {1: POSITIVE, -1: NEGATIVE}.get(trial.sign_here(gap) or 0, NULL))
        return trial.notes

    def candidates(self) -> Iterator[Candidate]:
        """The best local optimum, under more and more conditions."""
        if not self.optima:
            return
        values = {i: self._value(self.trial.fork(), i) for i in self.optima}
        sizes = {i: evaluate(value, self.trial.values) for i, value in values.items()}
        best, *others = sorted(self.optima, key=lambda i: not self._is_attained(i))
        for i in others:
            best = i if compared(sizes[i], sizes[best]) == -self.sense else best
        with suppress(Obstacle):
            trial = self.trial.fork()
            self._note_slopes(trial, best)
            yield self._candidate(trial, best, values)
        with suppress(Obstacle):
            # A concave bound is best at the better end, whatever its slope there.
            ends = {i: self._value(self.trial.fork(), i) for i in self._hull()}
            if best in ends and len(ends) == 2:
                yield self._candidate(self.trial.fork(), best, values | ends)
        with suppress(Obstacle):
            trial = self.trial.fork(is_eager=True)
            for symbol in sorted(self.bound.free_symbols - {self.x}, key=str):
                trial.needed_sign(trial.value(symbol))
            self._note_order(trial, [Knot(sp.S.Zero, arb(0)), *self.all_knots])
            self._note_slopes(trial, best)
            yield self._candidate(trial, best, values)

    def _hull(self) -> tuple[int, int]:
        """The first and the last knot of the feasible range."""
        feasible = [j for j, interval in enumerate(self.intervals) if interval.trend is not None]
        return min([*feasible, *self.optima]), max([*(j + 1 for j in feasible), *self.optima])

    def _note_order(self, trial: Trial, knots: list[Knot]) -> None:
        for first, second in pairwise(sorted(knots, key=cmp_to_key(_by_place))):
            gap = trial.value(second.formula) - trial.value(first.formula)
            is_strict = 0 in (first.formula, second.formula) and trial.sign_here(gap)
            trial.require(gap, POSITIVE | (0 if is_strict else NULL))

    def _is_attained(self, i: int) -> bool:
        return self._is_feasible(self.knots[i].place)

    def _value(self, trial: Trial, i: int) -> sp.Expr:
        point = {self.x: self.knots[i].formula}
        if point[self.x] is not sp.oo:
            with suppress(Obstacle):
                return tidied(trial, self.bound, point)
        near = within_domain(trial.given(*self.conditions), self.bound)
        there = limit(near, self.bound, point)
        if not isinstance(there, Ratio):
            raise Obstacle("the bound has no optimum")
        return expression(near, there)

    def _candidate(self, trial: Trial, i: int, values: dict[int, sp.Expr]) -> Candidate:
        x, tuning, attained = self.x, self.knots[i].formula, self._is_attained(i)
        left, right = self._trends(i)
        first, last = self._hull()
        if not attained and 0 in (left, right):
            j = i - 1 if left == 0 else i
            below = [k.formula for k in self.all_knots if not k.place > self.knots[j].place]
            tuning = _middle(trial, [sp.S.Zero, *below], [self.knots[j + 1].formula])
            attained, value = True, tidied(trial, self.bound, {x: tuning})
        else:
            value = self._value(trial, i)
        inner = {}
        if attained:
            for condition in (node(sp.Gt, [x, sp.S.Zero]), *self.conditions):
                trial.meet(substituted(condition, {x: tuning}))
        else:
            low, high = (
                self.knots[i - (right is None)].place,
                self.knots[i + (right is not None)].place,
            )
            lows = [sp.S.Zero, *(k.formula for k in self.ends if not k.place > low)]
            inner[x] = _middle(trial, lows, [k.formula for k in self.ends if not k.place < high])
            for condition in self.conditions if tuning not in (0, sp.oo) else ():
                trial.meet(substituted(condition, {x: tuning}), or_tie=True)
        for j, other in values.items():
            # A limit must beat a value that is attained, for a tie goes to that one.
            is_strict = j != i and not attained and self._is_attained(j)
            gap = (trial.value(other) - trial.value(value)) * self.sense
            trial.require(gap, POSITIVE | (0 if is_strict else NULL))
        if trial.is_eager:
            knots = [knot.formula for knot in self.knots[first : last + 1]]
            trends = [interval.trend or 1 for interval in self.intervals[first:last]]
        else:
            knots = [*dict.fromkeys([self.knots[first].formula, tuning, self.knots[last].formula])]
            trends = [-1 if high == tuning else 1 for high in knots[1:]]
            for knot in set(knots) - {sp.oo}:
                trial.value(knot)
        slopes = Slopes(tuple(knots), tuple(trend * self.sense for trend in trends))
        return Candidate(trial, {x: tuning}, value, attained, [slopes, Decision()], inner)

    def _note_slopes(self, trial: Trial, i: int) -> None:
        """The pieces beside the knot reach up to it, and slope towards it."""
        point = {self.x: self.knots[i].formula}
        if 0 in self._trends(i) and not self._is_attained(i):
            return
        for side, trend in zip((-1, 1), self._trends(i), strict=True):
            if trend is None:
                continue
            values = {**self.trial.values, self.x: self.intervals[i + min(side, 0)].middle}
            piece = next(p for p in self.pieces if all(holds(c, values) for c in p.conditions))
            slope = node(sp.Mul, [sp.S(side * self.turn), derivative(piece.formula, self.x)])
            for condition in (*piece.conditions, node(sp.Ge, [slope, sp.S.Zero])):
                near = within_domain(trial.copy(), self.bound)
                try:
                    there = limit(near, node(sp.Add, [condition.lhs, -condition.rhs]), point)
                except Obstacle:
                    continue
                if isinstance(there, Ratio):
                    written = expression(near, there)
                    trial.require(trial.value(written), SIGNS[condition.rel_op])


def _middle(trial: Trial, lows: list[sp.Expr], highs: list[sp.Expr]) -> sp.Expr:
    """A point above the lows and below the highs."""
    highs = [high for high in highs if high is not sp.oo]
    for low in lows:
        for high in highs:
            trial.require(trial.value(high) - trial.value(low), POSITIVE)
    low = trial.value(node(sp.Max, lows))
    middle = (low + trial.value(node(sp.Min, highs))) / Ratio(2) if highs else low + Ratio(1)
    return expression(trial, middle)

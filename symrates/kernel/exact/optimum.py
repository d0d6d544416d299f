"""What it takes for a formula to be the exact optimum, and the three arguments for it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import sympy as sp

from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE
from symrates.kernel.exact.calculus import (
    Limit,
    core,
    derivative,
    is_convex,
    is_strictly_convex,
    limit,
    pieces,
)
from symrates.kernel.exact.premises import Premises, domain
from symrates.kernel.exact.ratios import Ratio
from symrates.obstacles import Rejected
from symrates.problem.model import Problem
from symrates.problem.nodes import node, substituted

Point: TypeAlias = Mapping[sp.Symbol, sp.Expr]
#: Runs through (0, 1) along a path of tunings. No user's symbol has this name.
STEP = sp.Symbol("step'", positive=True)


@dataclass(frozen=True)
class Slopes:
    """One tuned symbol. The knots span its range, and the bound is monotone between neighbours."""

    knots: tuple[sp.Expr, ...]
    #: For each interval, 1 if the bound does not fall on it and -1 if it does not rise.
    directions: tuple[int, ...]


@dataclass(frozen=True)
class Weights:
    """A convex function lies below the bound's core, and touches it where it is stationary.

    It is a weighted mean of formulas that are at most the core, plus multiples of formulas that
    are at most 0 for a feasible tuning. For a linear programme the weights solve the dual.
    """

    mean: tuple[tuple[sp.Expr, sp.Expr], ...]
    sides: tuple[tuple[sp.Expr, sp.Expr], ...]
    #: Whether it is convex in the logs of the tuned symbols, as a sum of monomials is.
    in_logs: bool
    #: Whether the mean lies below -1/core, for a core that is negative, and not below the core.
    inverted: bool = False


@dataclass(frozen=True)
class Decision:
    """The inequality is handed to z3 as it stands."""


Argument: TypeAlias = Slopes | Weights | Decision


@dataclass(frozen=True)
class Proof:
    argument: Argument
    #: If the optimum is not attained: a feasible tuning, from which a path leads to it.
    inner: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()


def conditions(problem: Problem) -> list[sp.Basic]:
    """What a tuning must meet: `require`, and that the bound has a value."""
    return [*(formula.value for formula in problem.require), *domain(problem.bound.value)]


def is_feasible(premises: Premises, problem: Problem, tuning: Point) -> bool:
    needed = [*(node(sp.Gt, [x, sp.S.Zero]) for x in problem.tune), *conditions(problem)]
    return all(premises.proves(substituted(condition, tuning)) for condition in needed)


def between(premises: Premises, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> Premises:
    above = [node(sp.Lt, [x, high])] if high is not sp.oo else []
    return premises.given(node(sp.Gt, [x, low]), *above)


class Optimality:
    """The claim that `value` is the optimum wherever the premises hold.

    Each check raises Rejected if it fails, or Obstacle if a formula cannot be read.
    """

    def __init__(
        self, problem: Problem, premises: Premises, tuning: Point, value: sp.Expr, attained: bool
    ) -> None:
        self.problem, self.premises, self.tuning = problem, premises, tuning
        self.value, self.attained = value, attained
        self.bound = problem.bound.value
        #: The bound times this is to be least.
        self.sense = 1 if problem.goal == "min" else -1
        #: The signs that the excess of the bound over the optimum may have.
        self.excess = POSITIVE | NULL if attained else POSITIVE
        names = set(problem.tune)
        if tuning.keys() != names or any(f.free_symbols & names for f in (value, *tuning.values())):
            raise Rejected("the optimum depends on the tuning")
        self.feasible = premises.given(*conditions(problem))

    def check(self, proof: Proof) -> None:
        self.check_reached(dict(proof.inner))
        self.check_unbeaten(proof.argument)

    def check_reached(self, inner: Point) -> None:
        if self.attained:
            _expect(is_feasible(self.premises, self.problem, self.tuning), "it is not feasible")
            reached: Limit = self.premises.value(substituted(self.bound, self.tuning))
            _expect(self._is_value(self.premises, reached), "the bound there has another value")
            return
        _expect(inner.keys() == self.tuning.keys(), "no path leads to it")
        _expect(not any(y.has(*inner) for y in inner.values()), "no path leads to it")
        path = {x: _towards(inner[x], end) for x, end in self.tuning.items()}
        along = self.premises.given(node(sp.Lt, [STEP, sp.S.One]))
        _expect(is_feasible(along, self.problem, path), "the path to it is not feasible")
        reached = limit(self.feasible, self.bound, self.tuning)
        _expect(self._is_value(self.feasible, reached), "the bound has another limit there")

    def _is_value(self, premises: Premises, reached: Limit) -> bool:
        value = premises.value(self.value)
        return isinstance(reached, Ratio) and premises.has_sign(reached - value, NULL)

    def check_unbeaten(self, argument: Argument) -> None:
        """No feasible tuning does better; and none does as well, unless it is attained."""
        if isinstance(argument, Slopes):
            self._check_slopes(argument)
        elif isinstance(argument, Weights):
            self._check_weights(argument)
        else:
            part, sense = self._core(self.feasible)
            gap = self.feasible.value(part) - self._at_optimum(self.feasible, part)
            _expect(self.feasible.has_sign(gap * sense, self.excess), "a tuning may do better")

    def _core(self, within: Premises) -> tuple[sp.Expr, int]:
        part, direction = core(within, self.bound, self.problem.tune)
        return part, direction * self.sense

    def _at_optimum(self, within: Premises, formula: sp.Expr) -> Ratio:
        there = limit(within, formula, self.tuning)
        if not isinstance(there, Ratio):
            raise Rejected("a formula of the proof is infinite at the optimum")
        return there

    def _check_slopes(self, argument: Slopes) -> None:
        """The bound is continuous, so on each interval it is no better than at the better end."""
        knots = argument.knots
        _expect(
            len(self.tuning) == 1 and len(knots) == len(argument.directions) + 1 > 1, "no knots"
        )
        (x,) = self.tuning
        _expect(sp.oo not in knots[:-1] and not any(k.has(x) for k in knots), "the knots move")
        for knot in knots:
            self.premises.value(sp.S.One if knot is sp.oo else knot)
        hull = [node(sp.Ge, [x, knots[0]])]
        if knots[-1] is not sp.oo:
            hull.append(node(sp.Le, [x, knots[-1]]))
            is_wide = self.attained or self.premises.proves(node(sp.Lt, [knots[0], knots[-1]]))
            _expect(is_wide, "the range may be a single point")
        _expect(all(map(self.feasible.proves, hull)), "a feasible tuning may lie beyond the knots")
        for (low, high), direction in zip(pairwise(knots), argument.directions, strict=True):
            _expect(direction in (1, -1), "no direction")
            inside = between(self.premises, x, low, high)
            if inside.is_absurd():
                continue
            inside.value(self.bound)
            _expect(self._is_monotone(inside, x, direction, POSITIVE | NULL), "it is not monotone")
            end = low if direction * self.sense > 0 else high
            if self.attained and end == self.tuning[x]:
                continue
            _expect(
                end is sp.oo or inside.proves(node(sp.Ge, [end, sp.S.Zero])), "a knot is negative"
            )
            there = limit(inside, self.bound, {x: end})
            if isinstance(there, int):
                _expect(there == self.sense, "the bound has no optimum")
                continue
            gap = (there - inside.value(self.value)) * self.sense
            if inside.has_sign(gap, self.excess):
                continue
            is_open = end is sp.oo or self.feasible.proves(node(sp.Ne, [x, end]))
            _expect(inside.has_sign(gap, POSITIVE | NULL), "the bound may be better at a knot")
            _expect(is_open and self._is_monotone(inside, x, direction, POSITIVE), "it is attained")

    def _is_monotone(self, inside: Premises, x: sp.Symbol, direction: int, signs: int) -> bool:
        part, turn = core(inside, self.bound, [x])
        for piece in pieces(part, [x]):
            on = inside.given(*piece.conditions) if piece.conditions else inside
            slope = on.value(derivative(piece.formula, x)) * (direction * turn)
            if not on.has_sign(slope, signs):
                return False
        return True

    def _check_weights(self, argument: Weights) -> None:
        feasible, tuned = self.feasible, self.problem.tune
        part, sense = self._core(feasible)
        least, optimum = feasible.value(part) * sense, self._at_optimum(feasible, part) * sense
        if argument.inverted:
            _expect(
                feasible.sign(least) == feasible.sign(optimum) == -1, "the core may be positive"
            )
            least, optimum = Ratio(-1) / least, Ratio(-1) / optimum
        terms = (*argument.mean, *argument.sides)
        _expect(not any(weight.has(*tuned) for weight, _ in terms), "a weight moves")
        total = sum((feasible.value(weight) for weight, _ in argument.mean), Ratio(-1))
        _expect(feasible.has_sign(total, NULL), "the weights do not sum to 1")
        slacks = [(w, feasible.value(formula) - least) for w, formula in argument.mean]
        slacks += [(w, feasible.value(formula)) for w, formula in argument.sides]
        losses = [feasible.value(w) * slack for w, slack in slacks]
        _expect(all(feasible.has_sign(s, NEGATIVE | NULL) for s in losses), "it is no minorant")

        # From here on the tuned symbols range over all positive values, which form a convex set.
        anywhere = self.premises
        minorant = node(sp.Add, [node(sp.Mul, list(term)) for term in terms])
        anywhere.value(minorant)
        _expect(is_convex(anywhere, minorant, tuned, in_logs=argument.in_logs), "it is not convex")
        for x, end in self.tuning.items():
            signs = POSITIVE if argument.in_logs else POSITIVE | NULL
            _expect(anywhere.has_sign(anywhere.value(end), signs), "the optimum lies outside")
            slope = self._at_optimum(anywhere, derivative(minorant, x))
            _expect(anywhere.has_sign(slope, NULL), "the minorant is not stationary")
        gap = self._at_optimum(feasible, minorant) - optimum
        _expect(feasible.has_sign(gap, NULL), "the minorant does not touch the bound")
        if not (self.attained or any(feasible.has_sign(s, NEGATIVE) for s in losses)):
            elsewhere = node(sp.Or, [node(sp.Ne, pair) for pair in self.tuning.items()])
            is_unique = is_strictly_convex(anywhere, minorant, tuned, in_logs=argument.in_logs)
            _expect(is_unique and feasible.proves(elsewhere), "the optimum may be attained")


def _towards(start: sp.Expr, end: sp.Expr) -> sp.Expr:
    """A path that tends to `end` as STEP tends to 0."""
    if end is sp.oo:
        return node(sp.Mul, [start, 1 / STEP])
    return node(sp.Add, [node(sp.Mul, [STEP, start]), node(sp.Mul, [1 - STEP, end])])


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Rejected(f"the exact optimum is not proved: {otherwise}")

"""Values at which a claimed inequality fails, or at which the bound does better than it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice, product

import sympy as sp
from flint import arb

from symrates.deadline import Deadline
from symrates.engine.context import within_context
from symrates.engine.explicit.construction import seeds_of
from symrates.engine.explicit.factorials import Factorials
from symrates.engine.explicit.numerics import Evaluation, Values, put_in, samples
from symrates.errors import SymratesError
from symrates.kernel.explicit.proof import Tuning, at_every_size, no_worse, required
from symrates.problem.counts import counts
from symrates.problem.model import Problem
from symrates.problem.nodes import node
from symrates.prose import EQUAL, Reason, chain, listed
from symrates.results import Counterexample

_POINTS, _TRIES, _OPTIMISED = 150, 600, 8
# The optimiser proves a minimum to a relative 1e-9, so a counterexample must miss by more.
_MARGIN = 1e-7
# A climb multiplies or divides one symbol at a time by each of these, for so many rounds.
_FACTORS = [sp.Rational(x) for x in ("10", "2", "5/4", "21/20")]
_ROUNDS, _STARTS = 4, 3
#: How badly the claim fails at some values. It need not be exact once it is below the second.
_Score = Callable[[Values, float], float]


class Counterexamples:
    def __init__(
        self,
        problem: Problem,
        when: sp.Basic,
        claimed: sp.Expr,
        tuning: Tuning,
        tried: Sequence[Tuning],
        deadline: Deadline,
    ) -> None:
        """`tuning` is the claim's own, if it has one. `tried` are tunings that are fairly good."""
        self._problem, self._when, self._claimed, self._tuning = problem, when, claimed, tuning
        self._tried, self._deadline = tried, deadline
        self._is_tuned = bool(tuning) or not (problem.tune or problem.schedules)
        self._factorials = Factorials(problem, claimed, when)
        self._whole = {problem.scale, *counts(problem), *self._factorials.counts}
        self._wanted = no_worse(problem, problem.bound.value, claimed)

    @cached_property
    def _seeds(self) -> list[Values]:
        return within_context(at_every_size(self._problem, self._when), self._deadline, seeds_of)

    def _points(self, count: int) -> list[Values]:
        drawn = samples(self._problem, [self._when], self._seeds, _TRIES, self._factorials.counts)
        return list(islice(filter(self._factorials.are_whole, drawn), count))

    def room(self) -> str:
        """Values at which a feasible tuning surely does better than the claim, if any is found."""
        for values, tuning in product(self._points(_POINTS), (*self._tried, self._tuning)):
            at = Evaluation(self._problem, {**values, **tuning})
            if _miss(at, self._wanted) < 0 and all(map(at.holds, required(self._problem))):
                value = float(at(self._problem.bound.value).mid())
                place = listed(chain(x, EQUAL, v) for x, v in values.items())
                return Reason.of("at {} the bound reaches {}", place, self._shown(value, at))
        return ""

    def simple(self) -> Counterexample | None:
        """One among simple values."""
        points = self._points(_POINTS)
        if self._is_tuned:
            found = next(filter(None, map(self._at_the_tuning, points)), None)
            if found or self._tuning:
                return found
        gaps = [self._best_tried(values)[0] for values in points]
        suspects = [i for i, gap in enumerate(gaps) if gap > _MARGIN]
        # The simplest values make the best example, and the largest gap the likeliest one.
        likeliest = sorted(suspects, key=lambda i: -gaps[i])
        half = _OPTIMISED // 2
        chosen = dict.fromkeys([*suspects[:half], *likeliest[:half], *suspects[half::10]])
        return next(filter(None, (self._at_the_optimum(points[i]) for i in chosen)), None)

    def by_climbing(self) -> Counterexample | None:
        """A claim may fail only where one term leads, or near the edge of its `when`."""
        scores: list[_Score] = [self._least_miss]
        if self._is_tuned:
            relations = (c for c in required(self._problem) if isinstance(c, sp.Rel))
            scores = [partial(self._miss_at_the_tuning, c) for c in (self._wanted, *relations)]
        confirmed = self._at_the_tuning if self._is_tuned else self._at_the_optimum
        points = self._points(_TRIES)
        for score in scores:
            # Where the claim is just the optimum there is no slope, so simple values start too.
            worst = sorted(points, key=lambda values: -score(values, _MARGIN))
            for start in (*worst[:_STARTS], *points[:_STARTS]):
                height, values = _climbed(start, score, self._moves, _MARGIN * 10**4)
                if height > _MARGIN and (found := confirmed(values)):
                    return found
        return None

    def _moves(self, values: Values, factor: sp.Expr) -> Iterator[Values]:
        problem = self._problem
        facts = [*(formula.value for formula in problem.assume), self._when]
        for x, k in product(values, (factor, 1 / factor)):
            value = values[x] * k
            if x in self._whole:
                value = sp.ceiling(value)
            elif x == problem.scale_symbol:
                value = 1 / sp.ceiling(1 / value)
            at = Evaluation(problem, moved := {**values, x: value})
            if self._factorials.are_whole(moved) and all(map(at.holds, facts)):
                yield moved

    def _miss_at_the_tuning(self, relation: sp.Basic, values: Values, _: float = 0) -> float:
        self._deadline.remaining()
        miss = _miss(Evaluation(self._problem, {**values, **self._tuning}), relation)
        return float(miss.mid()) if miss.is_finite() else -math.inf

    def _miss_if_feasible(self, values: Values) -> float:
        at = Evaluation(self._problem, values)
        is_feasible = all(at.holds(f.value) is not False for f in self._problem.require)
        miss = _miss(at, self._wanted)
        return float(miss.mid()) if is_feasible and miss.is_finite() else math.inf

    def _best_tried(self, values: Values) -> tuple[float, Tuning]:
        self._deadline.remaining()
        misses = ((self._miss_if_feasible({**values, **t}), t) for t in self._tried)
        return min(misses, key=lambda entry: entry[0], default=(math.inf, {}))

    def _least_miss(self, values: Values, floor: float) -> float:
        """The miss of the best tuning that was tried, once it is improved by constant factors."""
        miss, tuning = self._best_tried(values)
        if not floor < miss < math.inf:
            return miss if miss < math.inf else -math.inf

        def moves(own: Values, factor: sp.Expr) -> Iterator[Values]:
            steps = product(self._problem.tune, (factor, 1 / factor))
            return ({**own, x: node(sp.Mul, [k, own[x]])} for x, k in steps)

        def gain(own: Values, _: float) -> float:
            return -self._miss_if_feasible({**values, **own})

        return -_climbed(tuning, gain, moves, -floor)[0]

    def _at_the_tuning(self, values: Values) -> Counterexample | None:
        at = Evaluation(self._problem, {**values, **self._tuning})
        broken = (f for f in self._problem.require if at.holds(f.value) is False)
        if (condition := next(broken, None)) is not None:
            return self._example(values, Reason.of("the claimed tuning breaks {}", condition), None)
        if not _miss(at, self._wanted) > 0:
            return None
        value = float(at(self._problem.bound.value).mid())
        where = "at the claimed tuning " if self._tuning else ""
        return self._example(values, f"{where}the bound is {self._shown(value, at)}", value)

    def _at_the_optimum(self, values: Values) -> Counterexample | None:
        # Only a claim that looks false needs the optimiser, and with it NumPy.
        from symrates.measure.optimum import optimize

        at = Evaluation(self._problem, values)
        problem = replace(self._problem, claims=())
        given = {x.name: value for x, value in values.items() if x.name in problem.symbols}
        try:
            best = optimize(
                problem, set=given, rule=False, timeout=min(2, self._deadline.remaining())
            )
        except SymratesError:
            return None
        if best.proved and best.outcome == "infeasible":
            return self._example(values, "no tuning meets require", None)
        if not best.proved or best.bound is None or best.whole or not at(self._claimed).is_finite():
            return None
        value, side = float(best.bound), 1 if problem.goal == "min" else -1
        if (arb(value) - at(self._claimed)) * side > arb(abs(value) * _MARGIN) and value:
            end = "least" if side > 0 else "largest"
            return self._example(
                values, f"the {end} value of the bound is {self._shown(value, at)}", value
            )
        return None

    def _shown(self, value: float, at: Evaluation) -> str:
        """The value beside the claimed one, with enough digits to tell them apart."""
        claimed = float(at(self._claimed).mid())
        digits = next((k for k in range(4, 17) if f"{value:.{k}g}" != f"{claimed:.{k}g}"), 17)
        return f"{value:.{digits}g}, where the claim gives {claimed:.{digits}g}"

    def _example(self, values: Values, reason: str, value: float | None) -> Counterexample:
        right = None if value is None else sp.Float(value, 9)
        return Counterexample(values, reason, None, put_in(self._claimed, values), right)


def _miss(at: Evaluation, relation: sp.Basic) -> arb:
    """By how much an inequality fails, relatively."""
    small, large = map(at, relation.args[:: -1 if ">" in relation.rel_op else 1])
    return (small - large) / (abs(small) + abs(large))


def _climbed(
    values: Values,
    score: _Score,
    moves: Callable[[Values, sp.Expr], Iterable[Values]],
    enough: float,
) -> tuple[float, Values]:
    """Uphill in ever smaller steps, until the score is high enough."""
    best = score(values, -math.inf)
    for factor in _FACTORS:
        for _ in range(_ROUNDS):
            if best > enough:
                return best, values
            before = best
            for moved in moves(values, factor):
                if (height := score(moved, best)) > best + _MARGIN:
                    best, values = height, moved
            if best == before:
                break
    return best, values

"""The local minima of one piece, in floats: sample it at all scales, then descend with SLSQP."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.spatial import KDTree

from symrates.measure.argmin.logspace import LOGSPACE, Signed, from_mpf, surely_positive
from symrates.measure.argmin.pieces import LOG_LIMIT, Constraint, Either, Piece, branches_of
from symrates.measure.argmin.task import OutOfTime
from symrates.measure.numeric import walk

Floats = NDArray[np.float64]

#: The samples of a piece, and those of one that is slow to evaluate.
SAMPLES, FEW_SAMPLES = 2048, 192
#: By how much, relatively, a point may miss a constraint before it is polished.
SLACK = 1e-8
#: Stands for an infinite logarithm.
HUGE = 1e300


class Sample(NamedTuple):
    """A point. In their order the feasible come first, and those by their bound."""

    #: 0 if the point is feasible.
    violation: float
    sign: float
    #: `sign * log|bound|`.
    height: float
    logs: tuple[float, ...]

    def beats(self, other: Sample, by: float = 1e-11) -> bool:
        if self.violation or other.violation or self.sign != other.sign:
            return (self.violation * (1 + 1e-3), self.sign) < (other.violation, other.sign)
        return self.height < other.height - by * max(1.0, 1e-2 * abs(other.height))


class Landscape:
    """A piece's bound and constraints at many points at once."""

    def __init__(self, piece: Piece) -> None:
        self.piece = piece
        self._samples = FEW_SAMPLES if piece.is_computed else SAMPLES
        self._constants = {node: from_mpf(value) for node, value in piece.numbers.items()}
        self._equalities = np.array([_is_equality(c) for c in piece.constraints], dtype=bool)

    @property
    def _is_late(self) -> bool:
        return self.piece.clock.left() < self.piece.clock.seconds / 10

    def local_minima(self, count: int) -> list[Sample]:
        """The ends of descents from x = 1 and from the `count` best valleys."""
        if self._equalities.any():  # No sample is feasible, so their ranks say less.
            count *= 3
        origin = np.zeros(len(self.piece.symbols))
        ends: list[Sample] = []
        before = self.piece.clock.left()
        self.ranked(origin)
        seconds = before - self.piece.clock.left()
        if self.piece.is_computed and seconds * self._samples > before / 4:
            # Samples would take the time that one descent needs.
            self._samples = 16
            return [self.descend(origin)]
        for start in (*self._valleys(count), origin):
            if ends and self._is_late:
                break
            ends.append(self.descend(start))
            if len(ends) > count / 2 and all(end.violation for end in ends):
                # Most likely the piece is empty, and such descents are the slowest.
                return [*ends, self.descend(origin)]
        return ends

    def ranked(self, logs: Sequence[float] | Floats) -> Sample:
        return self._best(np.clip(np.array([logs], dtype=float), -LOG_LIMIT, LOG_LIMIT))

    def descend(self, start: Any) -> Sample:
        """A local minimum, or else the point that is nearest to feasible."""
        best = self.ranked(start)
        with contextlib.suppress(OutOfTime):
            for _ in range(8):  # Each restart drops a stale Hessian and rescales the bound.
                point = self._slsqp(best)
                if point.violation:
                    point = self._explore(point)
                    if point.violation > best.violation / 2:
                        return min(point, best)
                if not point.beats(best):
                    point = self._explore(best)
                if not point.beats(best):
                    break
                best = point
                if self._is_late:
                    break
        return best

    def values_at(self, logs: Sequence[float], nodes: Sequence[sp.Basic]) -> list[Signed]:
        with np.errstate(all="ignore"):
            return [*map(self._evaluator(np.array(logs)), nodes)]

    def reals_at(self, logs: Sequence[float], nodes: Sequence[sp.Basic]) -> list[float]:
        return [float(a.sign * np.exp(np.fmin(a.log, 700))) for a in self.values_at(logs, nodes)]

    def choices_at(self, logs: Sequence[float]) -> tuple[int, ...]:
        """The branch that each switch takes at a point."""

        def height(switch: sp.Basic, branch: sp.Basic) -> tuple[float, float]:
            if isinstance(switch, sp.Expr):
                sign, log = self.values_at(logs, [branch])[0]
                sign = float(sign) * (1 if isinstance(switch, sp.Min) else -1)
                return sign, sign * float(log)
            alone = replace(self.piece, conditions=(branch,))
            return Landscape(alone).ranked(logs).violation, 0

        heights = [[height(s, branch) for branch in branches_of(s)] for s in self.piece.switches]
        return tuple(row.index(min(row)) for row in heights)

    def _evaluator(self, logs: Floats) -> Callable[[sp.Basic], Signed]:
        symbols = {x: Signed(1.0, logs[..., i]) for i, x in enumerate(self.piece.symbols)}
        known = self._constants | symbols
        return lambda node: walk(node, known, LOGSPACE, self.piece.aliases)

    def _evaluate(self, logs: Floats) -> tuple[Floats, Floats, Floats]:
        """For each row of `logs`: the bound's sign, its log, and each constraint's excess."""
        piece, zeros, value = self.piece, np.zeros(len(logs)), self._evaluator(logs)
        if not piece.is_computed:  # That has a clock of its own, which leaves time to finish.
            piece.clock.check()

        def worst(constraints: tuple[Constraint | Either, ...]) -> Any:
            misses = (np.abs(excess(c)) if _is_equality(c) else excess(c) for c in constraints)
            return reduce(np.maximum, misses, -1.0)

        def excess(constraint: Constraint | Either) -> Any:
            if isinstance(constraint, Either):
                return reduce(np.fmin, map(worst, constraint.branches))
            return _log_ratio([value(term) for term in constraint.terms])

        with np.errstate(all="ignore"):
            sign, log = value(piece.bound)
            excesses = np.array([excess(c) + zeros for c in piece.constraints])
        excesses = np.nan_to_num(excesses.reshape(-1, len(logs)), nan=HUGE)
        return sign + zeros, np.clip(log + zeros, -HUGE, HUGE), np.arcsinh(excesses)

    def _ranked(self, logs: Floats) -> tuple[NDArray[np.intp], Floats]:
        """The rows from best to worst, and the first three fields of each row's Sample."""
        sign, log, excesses = self._evaluate(logs)
        misses = np.where(self._equalities[:, None], np.abs(excesses), np.maximum(excesses, 0))
        violation = misses.sum(axis=0)
        violation = np.where(violation > SLACK, violation, 0.0) + np.isnan(log)
        keys = np.array([violation, sign, np.nan_to_num(sign * log, nan=HUGE)])
        # Of points that tie, take the one nearest to x = 1.
        return np.lexsort([np.abs(logs).sum(axis=1), *keys[::-1]]), keys

    def _best(self, logs: Floats) -> Sample:
        order, keys = self._ranked(logs)
        violation, sign, height = keys[:, order[0]].tolist()
        return Sample(violation, sign, height, tuple(logs[order[0]].tolist()))

    def _valleys(self, count: int) -> Floats:
        """The best of the samples that are better than all their neighbours."""
        logs, neighbours = _samples(len(self.piece.symbols), self._samples)
        order = self._ranked(logs)[0]
        rank = np.argsort(order)
        lowest = rank[neighbours].min(axis=1) == rank
        return logs[order[lowest[order]][:count]]

    def _explore(self, point: Sample) -> Sample:
        """Random steps of all lengths, which can cross regions where the bound has no value."""
        steps = _steps(len(point.logs))[: self._samples // 8]
        for _ in range(0 if self._is_late else 10):
            trial = self._best(np.clip(point.logs + steps, -LOG_LIMIT, LOG_LIMIT))
            # A gain this small may come from the slack in a constraint.
            if not trial.beats(point, by=100 * SLACK):
                break
            point = trial
        return point

    def _slsqp(self, start: Sample) -> Sample:
        size, step = len(start.logs), 1e-6
        stencil = step * np.vstack([np.zeros(size), np.eye(size), -np.eye(size)])
        visited = [start.logs]

        @lru_cache(maxsize=1)
        def linearised(logs: tuple[float, ...]) -> tuple[Floats, Floats]:
            """The objective and then the constraints, as SLSQP wants them, with gradients."""
            sign, log, excesses = self._evaluate(np.array(logs) + stencil)
            height = np.where(sign == start.sign, sign * log, sign * HUGE)
            # asinh tames a bound like exp(1/h), and leaves the usual range of logs nearly alone.
            objective = 1e3 * np.arcsinh(np.nan_to_num(height - start.height, nan=HUGE) / 1e3)
            rows = np.vstack([objective, -excesses])
            return rows[:, 0], (rows[:, 1 : size + 1] - rows[:, size + 1 :]) / (2 * step)

        def record(logs: Floats) -> None:
            # Where the constraints contradict each other, SLSQP would go on without moving.
            visited.append(tuple(logs))
            is_still = np.ptp(visited[-3:], axis=0).max() < 1e-9 and len(visited) > 2
            if is_still or self._is_late:
                raise StopIteration

        def part(rows: Any) -> dict[str, Any]:
            return {
                "fun": lambda logs: linearised(tuple(logs))[0][rows],
                "jac": lambda logs: linearised(tuple(logs))[1][rows].copy(),
            }

        kinds = {"eq": self._equalities, "ineq": ~self._equalities}
        with np.errstate(all="ignore"):
            result = minimize(
                x0=start.logs,
                **part(0),
                method="SLSQP",
                bounds=[(-LOG_LIMIT, LOG_LIMIT)] * size,
                constraints=[
                    {"type": kind, **part(1 + np.flatnonzero(rows))}
                    for kind, rows in kinds.items()
                    if rows.any()
                ],
                callback=record,
                options={"ftol": 1e-13, "maxiter": 60},
            )
        end, best = self._best(np.nan_to_num([result.x])), self._best(np.nan_to_num(visited))
        return best if best.beats(end, by=100 * SLACK) else end


def _is_equality(constraint: Constraint | Either) -> bool:
    return isinstance(constraint, Constraint) and constraint.equality


def _log_ratio(terms: list[Signed]) -> Any:
    """log(positive terms / negative terms): the sum's sign, and convex for a sum of powers."""
    if len(terms) == 1:
        return terms[0].real()
    sides = [-np.inf, -np.inf]
    for term in terms:
        if isinstance(term.sign, float):
            side = 0 if surely_positive(term) else 1
            sides[side] = np.logaddexp(sides[side], term.log)
        else:
            sides[0] = np.logaddexp(sides[0], term.log + np.log(term.sign > 0))
            sides[1] = np.logaddexp(sides[1], term.log + np.log(term.sign < 0))
    return np.clip(np.where(sides[0] == sides[1], 0.0, sides[0] - sides[1]), -1e9, 1e9)


@cache
def _samples(size: int, count: int) -> tuple[Floats, NDArray[np.intp]]:
    """Points whose logs spread over all orders of magnitude, and the neighbours of each."""
    rng = np.random.default_rng(0)
    reach = np.arcsinh(rng.choice([10, 100, 1000, 1000, LOG_LIMIT / 10], (count, 1)))
    warped = reach * rng.uniform(-1, 1, (count, size))
    return np.sinh(warped), KDTree(warped).query(warped, k=8 + 4 * size)[1]


@cache
def _steps(size: int) -> Floats:
    rng = np.random.default_rng(1)
    moved = rng.random((256, size)) < 0.7
    return rng.normal(size=(256, size)) * moved * 10 ** rng.uniform(-7, 3, (256, 1))

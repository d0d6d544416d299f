"""Calls of the user's experiment: one run, and a search for the best tuning at one size."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import sympy as sp

from symrates.errors import InputError
from symrates.measure import runs
from symrates.measure.numeric import holds
from symrates.problem import Problem
from symrates.problem.messages import shown
from symrates.problem.operators import Ranged, UpToConstant

Tuning = Mapping[str, float]
Experiment = Callable[[Any, Tuning, np.random.Generator], float]

#: The search gives up this many doublings away from the derived tuning.
_REACH = 12
MEASUREMENT, _PILOT = 0, 1


def at_size(scale: sp.Expr, size: float) -> dict[sp.Basic, Any]:
    return {symbol: size if symbol == scale else 1 / size for symbol in scale.free_symbols}


def one_error(
    experiment: Experiment, seed: int, size: float, tuning: Tuning, purpose: int, repeat: int
) -> float:
    place = f"at size {size:g} with " + ", ".join(f"{x} = {v:.6g}" for x, v in tuning.items())
    try:
        result = experiment(size, dict(tuning), runs.generator(seed, size, purpose, repeat))
    except Exception as error:
        error.add_note(f"The experiment failed {place}.")
        if purpose == _PILOT:
            error.add_note("To keep the search away from it, add a require, or pass search=False.")
        raise
    array = np.asarray(result)
    if array.size != 1 or array.dtype.kind not in "biuf":
        raise InputError(f"the experiment must return one number, not {shown(repr(result))}")
    if purpose == MEASUREMENT and not np.isfinite(array).all():
        raise InputError(f"the experiment returned {array.item()} {place}")
    return float(array.item())


@dataclass(frozen=True)
class Limits:
    """The conditions of `require` that have a value once the size and the tuning have."""

    scale: sp.Expr
    tune: tuple[sp.Symbol, ...]
    conditions: tuple[sp.Basic, ...]

    def met(self, size: float, tuning: Tuning) -> set[sp.Basic]:
        values = at_size(self.scale, size) | {x: tuning[x.name] for x in self.tune}
        return {condition for condition in self.conditions if holds(condition, values)}


def limits_of(problem: Problem) -> Limits:
    known = {*problem.tune, problem.scale_symbol}
    parts = [part for side in problem.require for part in sp.And.make_args(side.value)]
    testable = (c for c in parts if c.free_symbols <= known and not c.has(UpToConstant, Ranged))
    return Limits(problem.scale, problem.tune, tuple(testable))


def best_tuning(
    experiment: Experiment, seed: int, repeats: int, limits: Limits, size: float, start: Tuning
) -> Tuning | None:
    """Halve or double one symbol at a time while that helps, then refine by parabolas.

    Every tuning sees the same pilot samples, so that their differences are not noise.
    """
    required = limits.met(size, start)

    def tuning(doublings: Sequence[float]) -> Tuning:
        return {x: v * 2.0**step for (x, v), step in zip(start.items(), doublings, strict=True)}

    @cache
    def mean_error(doublings: tuple[int, ...]) -> float:
        trial = tuning(doublings)
        if not required <= limits.met(size, trial):
            return math.inf
        errors = [one_error(experiment, seed, size, trial, _PILOT, i) for i in range(repeats)]
        return sum(errors) / repeats if all(map(math.isfinite, errors)) else math.inf

    def neighbours(point: tuple[int, ...], axis: int) -> list[tuple[int, ...]]:
        return [(*point[:axis], point[axis] + step, *point[axis + 1 :]) for step in (-1, 1)]

    point, axes = (0,) * len(start), range(len(start))
    while True:
        nearby = min((other for axis in axes for other in neighbours(point, axis)), key=mean_error)
        if mean_error(nearby) >= mean_error(point):
            break
        point = nearby
        if max(map(abs, point)) > _REACH:
            return None
    refined = []
    for axis in axes:
        below, above = (mean_error(other) - mean_error(point) for other in neighbours(point, axis))
        bowl = 0 < below + above < math.inf
        refined.append(point[axis] + ((below - above) / (2 * (below + above)) if bowl else 0))
    return tuning(refined) if required <= limits.met(size, tuning(refined)) else tuning(point)

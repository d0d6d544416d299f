"""The sizes of a simulation, and the lambdas to solve at each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from symrates.errors import InputError
from symrates.measure.curve import Floats, log_factor
from symrates.results import Tuning
from symrates.rls.equivalent import Equivalent
from symrates.rls.model import Model
from symrates.rls.risk import MAX_MODES, smallest_lambda

R_RANGE, P_RANGE = (0.01, 4), (1.01, 16)
#: The path round the best lambda is at these multiples of `STEP`, in log(lambda).
OFFSETS, STEP = np.array([-1, 0, 1]), np.log(1.5)

#: Default sizes stop short of needing more frequencies than this, to keep the run short.
_QUICK_MODES = 10_000
_LARGEST_LAMBDA = 1e12


@dataclass(frozen=True)
class Plan:
    sizes: list[int]
    #: For each size: the derived lambda, then the path round the equivalent's best one.
    lams: Floats
    #: The constant before the derived order: 1, unless so small a lambda could not be solved.
    lambda_factor: float


def solvable(size: int, p: float) -> tuple[float, float]:
    """The range of lambdas. Below it, RLS nearly interpolates or needs too many frequencies."""
    return smallest_lambda(min(4 * size, MAX_MODES - 1), p), _LARGEST_LAMBDA


def make_plan(model: Model, tuning: Tuning, sizes: Sequence[int] | None) -> Plan:
    sizes = list(sizes or _default_sizes(model, tuning))
    derived = _order(tuning, np.array(sizes, float))
    floors = np.array([solvable(size, model.p)[0] for size in sizes])
    # Nearer to interpolation than this, the risk strays from its equivalent.
    factor = max(1.0, float(np.max(floors * 4**model.p / derived)))
    derived *= factor
    if not derived.max() <= _LARGEST_LAMBDA:
        raise InputError("the derived lambda changes too fast to be simulated over these sizes")
    best = np.array([_best_lambda(model, size) for size in sizes])
    for size, lam in zip(sizes, best, strict=True):
        if size > MAX_MODES and lam < solvable(size, model.p)[0]:
            raise InputError(
                f"at size {size:,} the best lambda needs more than the limit of {MAX_MODES:,} "
                "frequencies: take smaller sizes"
            )
    path = np.outer(np.maximum(best, floors * np.exp(STEP)), np.exp(STEP * OFFSETS))
    return Plan(sizes, np.column_stack([derived, path]), factor)


def _order(tuning: Tuning, sizes: Floats) -> Floats:
    logs = log_factor(sizes, float(tuning.log_power or 0), float(tuning.loglog_power or 0))
    return np.exp(np.clip(-float(tuning.alpha or 0) * np.log(sizes), -600, 600)) * logs


def _best_lambda(model: Model, size: int) -> float:
    return float(np.exp(Equivalent(model, np.log(size)).best_log_lambda()))


def _default_sizes(model: Model, tuning: Tuning) -> list[int]:
    least = smallest_lambda(_QUICK_MODES, model.p)
    for top in range(20, 14, -1):
        if min(_best_lambda(model, 2**top), _order(tuning, np.array([2.0**top]))[0]) >= least:
            break
    return [2**power for power in range(min(10, top - 6), top + 1)]

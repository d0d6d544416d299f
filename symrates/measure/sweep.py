"""`sweep`: hold the user's own estimator against a derived rate.

The experiment is repeated at the derived tuning over a range of sizes, and the slope of its mean
error is judged. A loose bound often looks sharp at its own tuning, where one term dominates. So
pilot runs also search for the best tuning at each size, and fresh runs measure the error there.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from symrates.display import Displayed
from symrates.errors import InputError
from symrates.measure import runs
from symrates.measure.curve import Floats, log_factor
from symrates.measure.experiment import (
    MEASUREMENT,
    Experiment,
    Tuning,
    at_size,
    best_tuning,
    limits_of,
    one_error,
)
from symrates.measure.numeric import evaluate
from symrates.measure.prediction import (
    exact_number,
    predict,
    with_values,
)
from symrates.measure.rate import (
    Floor,
    Group,
    Hypothesis,
    checked_floor,
    lost_in_floor,
    measure_rate,
    number,
)
from symrates.measure.run_limits import (
    FEWEST_SIZES,
    MAX_REPEATS,
    checked_seed,
    checked_sizes,
    whole_number,
)
from symrates.measure.setting import by_name
from symrates.measure.slope import TOLERANCE, Slope
from symrates.measure.source import Source, problem_of
from symrates.measure.verdict import Finding, Verdict
from symrates.problem import Problem
from symrates.problem.messages import shown, suggestion
from symrates.render.figures.inline import Picture, plotted
from symrates.results import Case

DEFAULT_SIZES = tuple(2**power for power in range(7, 15))
_CONFIDENCE = 0.95


@dataclass(frozen=True)
class Series:
    """The errors at one tuning for each size."""

    tunings: tuple[Tuning, ...]
    #: For each size, the error of each repeat.
    errors: tuple[tuple[float, ...], ...] = field(repr=False)
    rate: Group

    @property
    def slope(self) -> Slope:
        assert self.rate.slope is not None
        return self.rate.slope


@dataclass(frozen=True)
class Sweep(Displayed, renderer="sweep", brief="verdict beta measured_beta interval"):
    problem: Problem
    case: Case
    sizes: tuple[float, ...]
    seed: int
    #: The exponent under test: the derived one, unless another was given.
    beta: float
    derived: Series
    #: None without a search, or if the error kept falling as far as the search goes.
    best: Series | None
    verdict: Verdict
    reason: str

    @property
    def measured_beta(self) -> float:
        return self.derived.slope.beta

    @property
    def interval(self) -> tuple[float, float]:
        return self.derived.slope.interval

    def plot(self, path: str | os.PathLike[str] | None = None) -> Picture | None:
        """Draw the errors at the derived and the best tuning to a file, or in the notebook."""
        from symrates.render.figures.fit import draw

        groups = [replace(self.derived.rate, verdict=self.verdict)]
        groups += [replace(self.best.rate, verdict=None)] if self.best else []
        is_derived = self.beta == float(self.case.beta or 0)
        claim = Hypothesis(self.beta, case=self.case if is_derived else None)
        return plotted(partial(draw, groups, claim, str(self.problem.scale), "mean error"), path)


def sweep(
    experiment: Experiment,
    problem: Source,
    *,
    set: Mapping[Any, Any] | None = None,
    sizes: Iterable[float] = DEFAULT_SIZES,
    repeats: int = 32,
    factors: Mapping[str, float] | None = None,
    search: bool = True,
    beta: Any = None,
    floor: Any = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: runs.Progress | None = None,
    timeout: float = 30,
) -> Sweep:
    """Measure the rate of `experiment(size, tuning, rng) -> error`, and judge the derived one.

    `set` gives the problem's parameters their values. `tuning` maps the name of each tuned symbol
    to a float: its derived order at that size, times its entry in `factors`. With `search`, the
    experiment is also called at other tunings that meet the problem's `require`. `floor` is an
    irreducible error to subtract, such as the noise in a test error, or "auto" to estimate it.
    """
    if not callable(experiment):
        raise InputError("the first argument must be a function experiment(size, tuning, rng)")
    grid, seed = checked_sizes(sizes), checked_seed(seed)
    repeats = whole_number(repeats, "repeats", 1, MAX_REPEATS)
    workers = runs.Workers(jobs, scheduler)
    claimed = None if beta is None else number(beta, "beta")
    floor = checked_floor(floor)
    if floor == "auto":
        from symrates.measure.floor import check_sizes

        check_sizes(len(grid))
    problem = with_values(problem_of(problem), set)
    multiples = _checked_factors(problem, factors or {})
    if problem.schedules:
        raise InputError("sweep passes one number for each tuned symbol, so it takes no schedule")
    search = search and bool(problem.tune)
    prediction = predict(problem, timeout, has_floor=bool(floor))
    claimed = prediction.beta if claimed is None else claimed
    claim = replace(prediction.hypothesis, beta=claimed)
    # This refuses sizes that are too small for the log factor, before any run.
    log_factor(np.array(grid, float), claim.log_power, claim.loglog_power)
    tunings = [_derived_tuning(problem, prediction.case, multiples, size) for size in grid]
    stages = 3 if search else 1

    def run(stage: int, task: Callable[..., Any], rows: list[tuple[Any, ...]]) -> list[Any]:
        report = progress and (lambda done: progress((stage + done) / stages))
        return workers.map(task, rows, [row[0] for row in rows], report)

    def series(name: str, stage: int, chosen: Sequence[Tuning]) -> Series:
        pairs = zip(grid, chosen, strict=True)
        rows = [(size, tuning, MEASUREMENT, i) for size, tuning in pairs for i in range(repeats)]
        errors = np.array(run(stage, partial(one_error, experiment, seed), rows))
        rate = _rate(name, np.repeat(np.array(grid, float), repeats), errors, claim, floor)
        return Series(tuple(chosen), tuple(map(tuple, errors.reshape(-1, repeats).tolist())), rate)

    derived, best = series("derived tuning", 0, tunings), None
    if search:
        finder = partial(best_tuning, experiment, seed, max(1, repeats // 4), limits_of(problem))
        found = run(1, finder, list(zip(grid, tunings, strict=True)))
        if None not in found:
            best = series("best tuning", 2, found)
        elif progress:
            progress(1.0)
    finding = _finding(derived, best, claimed)
    return Sweep(problem, prediction.case, tuple(grid), seed, claimed, derived, best, *finding)


def _rate(name: str, sizes: Floats, errors: Floats, claim: Hypothesis, floor: Floor) -> Group:
    kept = ~lost_in_floor(sizes, errors, floor if isinstance(floor, float) else 0.0)
    if len(np.unique(sizes[kept])) < FEWEST_SIZES:
        if not floor or floor == "auto":
            raise InputError(f"the mean error is positive at fewer than {FEWEST_SIZES} sizes")
        # The runs may have been long, so they are returned rather than lost to an exception.
        reason = f"the error stands clear of the floor {floor:g} at fewer than {FEWEST_SIZES} sizes"
        raw = measure_rate(name, sizes, errors, claim, None, _CONFIDENCE)
        return replace(raw, verdict="inconclusive", reason=reason)
    return measure_rate(name, sizes[kept], errors[kept], claim, floor, _CONFIDENCE)


def _finding(derived: Series, best: Series | None, claimed: float) -> Finding:
    if derived.rate.verdict == "sharp" and best is not None:
        if best.rate.verdict == "slack":
            return Finding("slack", "the claim holds, but the best tuning has a better rate")
        if best.rate.verdict == "inconclusive" and best.slope.interval[0] > claimed + TOLERANCE:
            return Finding("inconclusive", f"at the best tuning, {best.rate.reason}")
    assert derived.rate.verdict is not None
    return Finding(derived.rate.verdict, f"at the derived tuning, {derived.rate.reason}")


def _checked_factors(problem: Problem, factors: Mapping[Any, float]) -> dict[str, float]:
    multiples = {symbol.name: 1.0 for symbol in problem.tune}
    for key, factor in factors.items():
        if (name := str(key)) not in multiples:
            hint = suggestion(name, multiples, "tuned symbols")
            raise InputError(f"factors: {shown(name)} is not tuned{hint}")
        multiples[name] = float(exact_number(factor, "factors", name))
        if multiples[name] <= 0:
            raise InputError(f"factors: the factor of {name} must be positive")
    return multiples


def _derived_tuning(problem: Problem, case: Case, multiples: Tuning, size: float) -> Tuning:
    values, tuning = at_size(problem.scale, size), {}
    for symbol, choice in case.tuning.items():
        known = by_name(choice.order, values)
        if unset := sorted(x.name for x in choice.order.free_symbols - known.keys()):
            raise InputError(f"the tuning of {symbol} depends on {', '.join(unset)}: use set=")
        tuning[symbol.name] = multiples[symbol.name] * float(evaluate(choice.order, known))
        if not 0 < tuning[symbol.name] < math.inf:
            raise InputError(f"at size {size:g}, {symbol} has no positive value: use other sizes")
    return tuning

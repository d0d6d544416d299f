"""From measured risks to exponents and a verdict.

Over sizes that can be simulated, the slope of the risk is still some way from its limit. The
deterministic equivalent drifts in the same way and can be followed to any size. So the corrected
exponent is the measured slope, less the equivalent's on the same sizes, plus the equivalent's far
out. No claimed rate enters. The correction leans on the equivalent, so there is no verdict unless
the measured risks follow it.

A log factor in lambda tilts the slope too, but it is no drift: it never fades. The equivalent
gives its power, which is judged apart.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from symrates.measure.curve import Floats, LogPoints, log_factor, mean_curve
from symrates.measure.prediction import Prediction, lambda_tuning
from symrates.measure.simulation.plan import STEP, Plan
from symrates.measure.simulation.result import Exponent
from symrates.measure.verdict import MIN_SPAN, Finding
from symrates.results import Tuning
from symrates.rls.equivalent import Equivalent
from symrates.rls.model import Model

#: Exponents closer than this are not told apart.
TOLERANCE = 0.01
#: Nor are powers of log that are closer than this.
_LOG_TOLERANCE = 0.15
#: The logs of the sizes between which the limit of a slope is taken.
_FAR = (200.0, 400.0)
#: A mean may miss its formula by this fraction, plus so many standard errors.
_MISFIT, _STANDARD_ERRORS = 0.02, 4.5


class Limits(NamedTuple):
    """The equivalent's exponents, far beyond any size that can be simulated."""

    #: Its risk at the derived lambda is of the order size^-beta * log(size)^log_power.
    beta: float
    log_power: float
    #: Those of its least risk and its best lambda, which have no log.
    best_beta: float
    best_alpha: float


@dataclass(frozen=True)
class Exponents:
    raw: Exponent
    #: The same with the rate's log factor divided out; None if it has none.
    log_free: Exponent | None
    corrected: Exponent
    best: Exponent
    best_alpha: Exponent | None
    best_lams: Floats
    best_risks: Floats
    limits: Limits
    #: Why the correction cannot be trusted; empty if it can.
    doubt: str


def controlled(risks: Floats) -> Floats:
    """The risks less their control variate: the same mean, with far less noise."""
    exact, linearised, linearised_mean = np.moveaxis(risks, -1, 0)
    return exact - linearised + linearised_mean


def measure(model: Model, plan: Plan, prediction: Prediction, risks: Floats) -> Exponents:
    """`risks` is indexed by size, repeat, lambda of the plan, and field of `Risks`."""
    measured = controlled(risks)
    equivalents = [Equivalent(model, np.log(size)) for size in plan.sizes]
    logs = [[*map(e.log_risk, row)] for e, row in zip(equivalents, np.log(plan.lams), strict=True)]
    expected = np.exp(logs)[:, None, :]
    limits = _limits(model, lambda_tuning(prediction.case))
    powers = prediction.log_power, prediction.loglog_power
    without_logs = measured[..., 0] / log_factor(np.array(plan.sizes, float), *powers)[:, None]
    steps, least, bracketed = _minimum(measured[..., 1:])
    expected_steps, expected_least, _ = _minimum(expected[..., 1:])
    lam_ratios = np.exp(STEP * (steps - expected_steps))
    return Exponents(
        raw=_slope(plan.sizes, measured[..., 0]),
        log_free=_slope(plan.sizes, without_logs) if any(powers) else None,
        corrected=_slope(plan.sizes, measured[..., 0] / expected[..., 0], limits.beta),
        best=_slope(plan.sizes, least / expected_least, limits.best_beta),
        best_alpha=_slope(plan.sizes, lam_ratios, limits.best_alpha) if bracketed else None,
        best_lams=plan.lams[:, 2] * np.exp(STEP * steps.mean(axis=1)),
        best_risks=least.mean(axis=1),
        limits=limits,
        doubt=_doubt(plan.sizes, risks, measured / expected),
    )


def judge(found: Exponents, claimed: float, logs: tuple[float, float] | None) -> Finding:
    """The claim is size^-claimed, times `logs` as the powers of log and of log log.

    With `logs` None, only the power of the size is claimed.
    """
    (low, high), (best_low, best_high) = found.corrected.interval, found.best.interval
    if found.doubt:
        return Finding("inconclusive", found.doubt)
    if high < claimed - TOLERANCE:
        return Finding("violated", "at the derived lambda, the risk falls more slowly than claimed")
    if low > claimed + TOLERANCE:
        return Finding("slack", "even at the derived lambda, the risk falls faster than claimed")
    if low >= claimed - 2 * TOLERANCE:
        if best_low > claimed + TOLERANCE:
            return Finding("slack", "the claim holds, but the best lambda has a better rate")
        if max(high, best_high) <= claimed + 2 * TOLERANCE:
            if logs is None:
                return Finding("sharp", "the power holds, and no lambda has a better one")
            return _judge_logs(found.limits, claimed, logs)
    return Finding("inconclusive", "the intervals are too wide: add repeats or larger sizes")


def _judge_logs(limits: Limits, claimed: float, logs: tuple[float, float]) -> Finding:
    """The verdict on a claim whose power of the size is right."""
    # Any power of the size, however small, would outweigh the logs.
    is_tied = abs(limits.beta - claimed) < TOLERANCE / 10
    # Near the far sizes, log log grows like this power of log.
    log_power = logs[0] + logs[1] / np.log(np.sqrt(_FAR[0] * _FAR[1]))
    if is_tied and log_power < limits.log_power - _LOG_TOLERANCE:
        return Finding(
            "violated",
            "the power is right, but at the derived lambda the risk is larger than claimed by a "
            "power of log",
        )
    if logs > (0, 0):
        return Finding(
            "slack",
            "the claim holds and its power is the best, but at the best lambda the mean risk has "
            "no log factor",
        )
    if logs < (0, 0):
        return Finding("inconclusive", "the power is right, but the log factor is too weak to test")
    return Finding("sharp", "the claim holds, and no lambda has a better rate")


def _slope(sizes: list[int], values: Floats, offset: float = 0.0) -> Exponent:
    """The exponent of the mean of `values`, which has one row of repeats for each size."""
    points = LogPoints.of(mean_curve(np.repeat(sizes, values.shape[1]), values.ravel()))
    slope, margin = points.regress(points.x, [], 0.95)
    return Exponent(offset - slope, (offset - slope - margin, offset - slope + margin))


def _limits(model: Model, tuning: Tuning) -> Limits:
    ends = []
    for log_size in _FAR:
        equivalent = Equivalent(model, log_size, cut=False)
        best = equivalent.best_log_lambda()
        power = -float(tuning.alpha or 0) * log_size
        logs = float(tuning.log_power or 0) * np.log(log_size)
        logs += float(tuning.loglog_power or 0) * np.log(np.log(log_size))
        ends.append([*map(equivalent.log_risk, (power, power + logs, best)), best])
    fall, fall_with_logs, best_fall, lambda_fall = np.subtract(ends[0], ends[1]).tolist()
    span = _FAR[1] - _FAR[0]
    log_power = (fall - fall_with_logs) / float(np.log(_FAR[1] / _FAR[0]))
    return Limits(fall / span, log_power, best_fall / span, lambda_fall / span)


def _minimum(path: Floats) -> tuple[Floats, Floats, bool]:
    """The place and the value of the minimum of a parabola through each size's three mean risks.

    Each repeat gets a value of both, linear in its own risks, so that their scatter gives an
    interval. The flag says whether every minimum lies between the outer two lambdas.
    """
    below, centre, above = np.moveaxis(path, -1, 0)
    tilt, bowl = (above - below) / 2, above + below - 2 * centre
    mean_tilt = tilt.mean(axis=1, keepdims=True)
    mean_bowl = np.maximum(bowl.mean(axis=1, keepdims=True), np.abs(mean_tilt) + 1e-300)
    step = -mean_tilt / mean_bowl
    bracketed = bool((np.abs(step) < 0.999).all())
    steps = step - (tilt + bowl * step) / mean_bowl if bracketed else step + 0 * tilt
    return steps, centre + tilt * step + bowl * step**2 / 2, bracketed


def _doubt(sizes: list[int], risks: Floats, ratios: Floats) -> str:
    if sizes[-1] < MIN_SPAN * sizes[0]:
        return f"the sizes span less than a factor of {MIN_SPAN}"
    # The control variate would hide a fault in the sampler, so it is tested too.
    if _misses((risks[..., 1] / risks[..., 2]).reshape(1, -1, risks.shape[2])).any():
        return (
            "the linearised estimator's risk is not at its known mean, so the samples are suspect"
        )
    if (missed := _misses(ratios)).any():
        place = np.unravel_index(np.argmax(missed), missed.shape)
        gap = abs(ratios.mean(axis=1)[place] - 1)
        return (
            f"at size {sizes[place[0]]:,} the risk is {gap:.0%} from its deterministic equivalent, "
            "so its drift cannot be corrected: try larger sizes"
        )
    return ""


def _misses(ratios: Floats) -> Floats:
    """Where the mean along the second axis is not 1."""
    errors = ratios.std(axis=1, ddof=1) / np.sqrt(ratios.shape[1])
    return np.abs(ratios.mean(axis=1) - 1) > _MISFIT + _STANDARD_ERRORS * errors

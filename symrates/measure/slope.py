"""The exponent beta in `mean error ~ size^-beta * log(size)^log_power`, measured from data.

Repeats are averaged, and a line is fitted to log(mean error) against log(size), every size
counting once. The interval comes from the scatter of the rows about that line, size by size, so
the noise may differ between sizes. A slope says little about the limit while the curve bends,
so the curvature is tested too, and `judge` gives no verdict on a curve that is not straight.
A lower-order term tilts the line long before its bend can be seen. So a slope that misses the claim
counts against it only if such a term is an unlikely cause.

    slope = measure_slope([10, 100, 1000, 10000], [0.1, 0.01, 0.001, 0.0001])
    slope.beta, slope.shape, judge(slope, 1.0).verdict      # 1.0, "straight", "sharp"
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from symrates.measure.curve import Curve, Estimate, Floats, LogPoints, mean_curve

Shape = Literal["straight", "bending", "floor"]
Verdict = Literal["sharp", "slack", "violated", "inconclusive"]

#: Exponents closer than this (relatively, above 1) are not told apart at finite sizes.
TOLERANCE = 0.02
#: How often each of the two tests for a bend may take noise for one, as a rule.
FALSE_BENDS = 0.005
#: A verdict needs the largest size to be this many times the smallest.
MIN_SPAN = 4
#: Lower-order terms are taken to fade at least as fast as size^-FADING, relative to the error.
FADING = 0.2
#: They often move the error by up to the first factor across the sizes, and hardly by the second.
COMMON_SHIFT, UTMOST_SHIFT = 1.35, 3.0
#: Only one end of the limit's interval is ever used, so this is a test at the 5% level.
LIMIT_CONFIDENCE = 0.9


@dataclass(frozen=True)
class Slope:
    beta: float
    interval: tuple[float, float]
    confidence: float
    shape: Shape
    #: beta over the smallest and over the largest sizes of the window.
    early: float
    late: float
    #: beta with a lower-order term fitted too. It is far less precise.
    limit: Estimate
    #: The first and last size fitted. Small sizes are left out if the curve bends only there.
    window: tuple[float, float]
    #: The fitted line is `exp(intercept) * size^-beta`, times the given log factor.
    intercept: float
    log_power: float
    loglog_power: float
    curve: Curve


class Finding(NamedTuple):
    verdict: Verdict
    #: One sentence for the user.
    reason: str


def measure_slope(
    sizes: ArrayLike,
    errors: ArrayLike,
    *,
    log_power: float = 0.0,
    loglog_power: float = 0.0,
    confidence: float = 0.95,
) -> Slope:
    """Measure beta from one error per row; a size may stand in many rows."""
    curve = mean_curve(sizes, errors)
    whole = LogPoints.of(curve, log_power, loglog_power)
    points, bends = whole, _bends(whole)
    upper = whole[len(whole) // 2 :]
    if bends and _has_settled(upper):
        points, bends = upper, False
    line = points.regress(points.x, [], confidence)
    beta = -line.value
    part = max(2, (len(points) + 1) // 2 if not bends else round(len(points) / 3))
    early, late = points[:part].beta(), points[-part:].beta()
    shape: Shape = "bending" if bends else "straight"
    start = whole[:part].beta()
    if (bends or points is upper) and start > 0 and late < start / 4:
        shape, early = "floor", start
    return Slope(
        beta=beta,
        interval=(beta - line.margin, beta + line.margin),
        confidence=confidence,
        shape=shape,
        early=early,
        late=late,
        limit=points.regress(-points.x, [lower_order(points.x)], LIMIT_CONFIDENCE),
        window=(float(curve.sizes[-len(points)]), float(curve.sizes[-1])),
        intercept=float(points.y.mean() + beta * points.x.mean()),
        log_power=log_power,
        loglog_power=loglog_power,
        curve=curve,
    )


def judge(slope: Slope, claimed: float) -> Finding:
    """Compare a measured slope with a claimed beta. In doubt the verdict is "inconclusive"."""
    low, high = slope.interval
    change = f"beta moves from {slope.early:.3f} at small sizes to {slope.late:.3f} at large ones"
    if slope.shape == "floor":
        return Finding("inconclusive", f"the error levels off at a floor: {change}")
    if slope.shape == "bending":
        return Finding("inconclusive", f"the curve still bends: {change}")
    if slope.window[1] < MIN_SPAN * slope.window[0]:
        return Finding("inconclusive", f"the sizes span less than a factor of {MIN_SPAN}")
    tolerance = _tolerance(claimed)
    slower = max(high, slope.late) < claimed - tolerance
    if slower or min(low, slope.late) > claimed + tolerance:
        if _may_be_lower_order(slope, claimed):
            return Finding(
                "inconclusive",
                "the slope misses the claim, but a lower-order term could account for that: add "
                "larger sizes or repeats",
            )
        if slower:
            return Finding("violated", "the error is of larger order than claimed")
        return Finding("slack", "the error is of smaller order than claimed")
    if not low - tolerance <= claimed <= high + tolerance:
        return Finding("inconclusive", f"only the largest sizes agree with the claim: {change}")
    if (high - low) / 2 > max(0.05, 0.15 * abs(claimed)):
        return Finding("inconclusive", "the interval is too wide: add repeats or larger sizes")
    if not low <= claimed <= high:
        return Finding("sharp", f"the claim is within {tolerance:.2g} of the interval")
    return Finding("sharp", "the claim lies in the interval")


def lower_order(x: Floats) -> Floats:
    """The shape of the slowest lower-order term, against x = log(size)."""
    return np.exp(-FADING * (x - x[0]))


def _may_be_lower_order(slope: Slope, claimed: float) -> bool:
    """The further the interval is from the claim, the less straight the curve need be shown."""
    miss = min(abs(end - claimed) for end in slope.interval)
    log_shift = miss * math.log(slope.window[1] / slope.window[0])
    if log_shift > math.log(UTMOST_SHIFT):
        return False
    # The limit takes the term to first order. The second order raises it, whatever the term's sign.
    limit = slope.limit.value
    lasting = limit - claimed - TOLERANCE if slope.beta > claimed else claimed - limit
    return lasting <= (0 if log_shift > math.log(COMMON_SHIFT) else slope.limit.margin)


def _tolerance(beta: float) -> float:
    return TOLERANCE * max(1.0, abs(beta))


def _drift(points: LogPoints, confidence: float) -> Estimate:
    """By how much the slope of a fitted parabola changes from the first size to the last."""
    x = points.x - points.x.mean()
    return points.regress(x**2 / (2 * (x[-1] - x[0])), [x], confidence)


def _bends(points: LogPoints) -> bool:
    """Whether the slope changes, smoothly or at a knee, by more than noise and the tolerance."""
    x, tolerance = points.x, _tolerance(points.beta())
    # To overlook a bend is the worse mistake. So less evidence will do where there are too few
    # rows to give more, or where the repeats already show that a line does not fit.
    spare = int(points.counts.sum()) - 3
    risk = max(0.05 if points.off_the_line() else FALSE_BENDS, 0.1 / max(spare, 1) ** 2)
    drift = _drift(points, 1 - risk)
    if abs(drift.value) <= tolerance:
        return False
    turns = np.diff(np.diff(points.y) / np.diff(x))
    # Noise almost never turns the same way four times running, whatever its size.
    steady = len(turns) >= 4 and (turns * np.sign(drift.value) > -1e-9).all()
    if steady or not spare or abs(drift.value) > drift.margin:
        return True
    knees = x[1 : -1 : 1 + len(x) // 10]
    confidence = 1 - min(risk, 0.05) / len(knees)
    kinks = (points.regress(np.maximum(x - knee, 0), [x], confidence) for knee in knees)
    return any(abs(kink.value) > kink.margin for kink in kinks)


def _has_settled(points: LogPoints) -> bool:
    """Whether the points are shown to be straight, which is more than not seen to bend."""
    if len(points) < 4:
        return False
    drift = _drift(points, 0.9)
    return abs(drift.value) + drift.margin < _tolerance(points.beta())

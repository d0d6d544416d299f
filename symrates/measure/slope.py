"""The exponent beta in `mean error ~ size^-beta * log(size)^log_power`, measured from data.

Repeats are averaged, and a line is fitted to log(mean error) against log(size), every size
counting once. The interval comes from the scatter of the rows about that line, size by size, so
the noise may differ between sizes. A slope says little about the limit while the curve bends,
so the curvature is tested too. A table with no noise is read by its orders instead: see
`convergence`.

>>> slope = measure_slope([10, 100, 1000, 10000], [0.1, 0.01, 0.001, 0.0001])
>>> round(slope.beta, 6), slope.shape
(1.0, 'straight')
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from symrates.measure.convergence import limit_of_orders, orders_of, sizes_above_round_off
from symrates.measure.curve import (
    FADING,
    Curve,
    Estimate,
    Floats,
    LogPoints,
    mean_curve,
    rounding_of,
)

#: "settling": a table with no noise, whose orders still change but tend to a limit.
Shape = Literal["straight", "settling", "bending", "floor"]

#: Exponents closer than this (relatively, above 1) are not told apart at finite sizes.
TOLERANCE = 0.02
#: The usual chance that each of the two tests for a bend takes noise for one.
FALSE_BENDS = 0.005
#: Only one end of the limit's interval is ever used, so this is a test at the 5% level.
LIMIT_CONFIDENCE = 0.9


@dataclass(frozen=True)
class Slope:
    beta: float
    #: For a settling curve, a cautious range for the limit of the orders, at no set confidence.
    interval: tuple[float, float]
    confidence: float
    shape: Shape
    #: beta over the smallest and over the largest sizes.
    early: float
    late: float
    #: beta with a lower-order term fitted too. It is far less precise.
    limit: Estimate
    #: The first and last size fitted. Small sizes are left out if the curve bends only there, and
    #: large ones if the error has met round-off.
    window: tuple[float, float]
    #: The fitted line is `exp(intercept) * size^-beta`, times the given log factor.
    intercept: float
    log_power: float
    loglog_power: float
    curve: Curve

    @property
    def points(self) -> LogPoints:
        return LogPoints.of(self.curve, self.log_power, self.loglog_power)

    @property
    def orders(self) -> tuple[float, ...]:
        """The slope from each size to the next, with the log factor divided out."""
        logs = self.curve.logs(self.log_power, self.loglog_power)
        return tuple((orders_of(*logs) + 0.0).tolist())

    @property
    def meets_round_off(self) -> bool:
        return bool(self.window[1] < self.curve.sizes[-1])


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
    if not curve.scatters:
        whole = whole[: sizes_above_round_off(whole.x, curve.means)]
    points, bends = whole, _bends(whole)
    upper = whole[len(whole) // 2 :]
    if bends and _is_straight(upper):
        points, bends = upper, False
    line = points.regress(points.x, [], confidence)
    beta = -line.value
    part = max(2, (len(points) + 1) // 2 if not bends else round(len(points) / 3))
    early, late = points[:part].beta(), points[-part:].beta()
    shape: Shape = "bending" if bends else "straight"
    start = whole[:part].beta()
    if (bends or points is upper) and start > 0 and late < start / 4:
        shape, early = "floor", start
    fitted = curve.sizes[len(whole) - len(points) : len(whole)]
    slope = Slope(
        beta=beta,
        interval=(beta - line.margin, beta + line.margin),
        confidence=confidence,
        shape=shape,
        early=early,
        late=late,
        limit=points.regress(-points.x, [lower_order(points.x)], LIMIT_CONFIDENCE),
        window=(float(fitted[0]), float(fitted[-1])),
        intercept=float(points.y.mean() + beta * points.x.mean()),
        log_power=log_power,
        loglog_power=loglog_power,
        curve=curve,
    )
    return slope if curve.scatters else _by_orders(slope, whole)


def _by_orders(line: Slope, points: LogPoints) -> Slope:
    """The limit of the orders in place of the fitted line, if they change and have one."""
    orders = orders_of(points.x, points.y)
    if np.ptp(orders) <= tolerance(line.beta):
        return line
    limit = limit_of_orders(points.x, points.y, rounding_of(line.curve.means[: len(points)]))
    # Orders that may be falling to 0 show a floor, not a rate.
    if limit is None or (limit.interval[0] < TOLERANCE < orders.max()):
        return line
    low, high = limit.interval
    # Now and then noise looks like settling. So if a line with noise fits too, and the last orders
    # do not agree closely, the range takes in the line's interval.
    if line.shape == "straight" and np.ptp(orders[-3:]) > tolerance(limit.value):
        low, high = min(low, line.interval[0]), max(high, line.interval[1])
    return replace(
        line,
        beta=limit.value,
        interval=(low, high),
        shape="settling",
        early=float(orders[0]),
        late=float(orders[-1]),
        intercept=float(points.y[-1] + limit.value * points.x[-1]),
    )


def lower_order(x: Floats) -> Floats:
    """The shape of the slowest lower-order term, against x = log(size)."""
    return np.exp(-FADING * (x - x[0]))


def tolerance(beta: float) -> float:
    return TOLERANCE * max(1.0, abs(beta))


def _drift(points: LogPoints, confidence: float) -> Estimate:
    """By how much the slope of a fitted parabola changes from the first size to the last."""
    x = points.x - points.x.mean()
    return points.regress(x**2 / (2 * (x[-1] - x[0])), [x], confidence)


def _bends(points: LogPoints) -> bool:
    """Whether the slope changes, smoothly or at a knee, by more than noise and the tolerance."""
    x = points.x
    # To overlook a bend is the worse mistake. So less evidence will do where there are too few
    # rows to give more, or where the repeats already show that a line does not fit.
    spare = int(points.counts.sum()) - 3
    risk = max(0.05 if points.off_the_line() else FALSE_BENDS, 0.1 / max(spare, 1) ** 2)
    drift = _drift(points, 1 - risk)
    orders = orders_of(x, points.y)
    if min(abs(drift.value), np.ptp(orders)) <= tolerance(points.beta()):
        return False
    turns = -np.diff(orders)
    # Noise almost never turns the same way four times running, whatever its size.
    steady = len(turns) >= 4 and (turns * np.sign(drift.value) > -1e-9).all()
    if steady or not spare or abs(drift.value) > drift.margin:
        return True
    knees = x[1 : -1 : 1 + len(x) // 10]
    confidence = 1 - min(risk, 0.05) / len(knees)
    kinks = (points.regress(np.maximum(x - knee, 0), [x], confidence) for knee in knees)
    return any(abs(kink.value) > kink.margin for kink in kinks)


def _is_straight(points: LogPoints) -> bool:
    """Whether even the largest bend that the noise could hide is within the tolerance."""
    if len(points) < 4:
        return False
    drift = _drift(points, 0.9)
    return abs(drift.value) + drift.margin < tolerance(points.beta())

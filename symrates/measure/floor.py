"""Fit `mean error = floor + a * size^-beta * (log factor)`, with the floor unknown.

The floor and beta trade off against each other, so the interval for beta is that of the whole
model, linearised at its least-squares fit, and not that of a line with the floor taken as known.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import least_squares

from symrates.errors import InputError
from symrates.measure.curve import Estimate, Floats, LogPoints, log_factor
from symrates.measure.slope import FALSE_BENDS, LIMIT_CONFIDENCE, TOLERANCE, Slope, lower_order

#: Three to fit the model, and two to see whether it fits.
MIN_SIZES = 5


def check_sizes(count: int) -> None:
    if count < MIN_SIZES:
        raise InputError(f"to estimate a floor takes {MIN_SIZES} different sizes, not {count}")


def slope_above_floor(raw: Slope) -> tuple[Slope, Estimate]:
    """The slope of the error less its floor, and that floor. `raw` is the slope with it left in."""
    curve, confidence = raw.curve, raw.confidence
    check_sizes(len(curve.sizes))
    # Orders that settle above 0, or rise, show no floor; nor does an error that grows.
    unseen = Estimate(0.0, float(curve.means.min()))
    steepens = raw.shape == "bending" and raw.late > raw.early
    if raw.shape == "settling" or raw.meets_round_off or steepens or raw.interval[1] < 0:
        falls = (np.diff(curve.means) < 0).all() and raw.beta > 0
        low, high = raw.interval
        return replace(raw, interval=(max(low, 0.0) if falls else low, high)), unseen
    points = LogPoints.of(curve)
    centre, unit = points.x.mean(), points.y.min()
    x, y = points.x - centre, points.y - unit
    offset = np.log(log_factor(curve.sizes, raw.log_power, raw.loglog_power))

    def model(theta: Floats) -> Floats:
        slope, level, floor = theta
        return np.logaddexp(level + slope * x + offset, np.log(floor))

    def line_above(floor: float) -> Floats:
        excess = -np.expm1(np.log(floor) - y)
        return np.append(np.polyfit(x, y + np.log(excess) - offset, 1, w=excess), floor)

    starts = map(line_above, 1 - np.geomspace(1e-6, 0.999, 30))
    start = min(starts, key=lambda theta: np.sum((model(theta) - y) ** 2))
    # The part above the floor must fall. Left free, it could rise to fit a last noisy point.
    limits = [-np.inf, -np.inf, 1e-12], [0, np.inf, np.inf]
    start[0] = min(start[0], -1e-3)
    theta = least_squares(lambda t: model(t) - y, start, bounds=limits, x_scale="jac", gtol=1e-14).x
    slope, level, floor = theta.tolist()

    # The model's derivatives in slope, level and floor are share * x, share and by_floor.
    by_floor = np.exp(-model(theta))
    share = 1 - floor * by_floor
    regress = partial(replace(points, y=y - model(theta)).regress, constant=False)
    margin = regress(share * x, [share, by_floor], confidence).margin + 1e-7
    floor_margin = regress(by_floor, [share * x, share], confidence).margin
    drift = regress(share * x**2 / (2 * np.ptp(x)), [share * x, share, by_floor], 1 - FALSE_BENDS)
    bends = abs(drift.value) > max(drift.margin, TOLERANCE * max(1, abs(slope)))
    change = drift.value if bends else 0.0
    tilt = regress(share * x, [share, by_floor, share * lower_order(x)], LIMIT_CONFIDENCE)
    measured = replace(
        raw,
        beta=-slope,
        interval=(max(-slope - margin, 0.0), -slope + margin),
        shape="bending" if bends else "straight",
        early=max(-slope + change / 2, 0.0),
        late=max(-slope - change / 2, 0.0),
        limit=Estimate(-slope - tilt.value, tilt.margin),
        window=(float(curve.sizes[0]), float(curve.sizes[-1])),
        intercept=float(level + unit - slope * centre),
    )
    scale = float(np.exp(unit))
    return measured, Estimate(floor * scale, floor_margin * scale)

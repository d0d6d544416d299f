"""A measured slope against a claimed beta. In doubt the verdict is "inconclusive".

A lower-order term or a floor tilts the line long before its bend can be seen. So a slope that
misses the claim counts against it only if both are unlikely causes.
"""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

import numpy as np

from symrates.measure.curve import Floats, log_factor
from symrates.measure.slope import TOLERANCE, Slope, tolerance

Verdict = Literal["sharp", "slack", "violated", "inconclusive"]

#: A verdict needs the largest size to be this many times the smallest.
MIN_SPAN = 4
#: Lower-order terms often move the error by up to the first factor across the sizes, and hardly
#: ever by the second.
COMMON_SHIFT, UTMOST_SHIFT = 1.35, 3.0
#: A floor is ruled out if it fits worse than the line by this many variances of one point. A true
#: floor does so in at most 1% of tables.
_FLOOR_EVIDENCE = 5.4


class Finding(NamedTuple):
    verdict: Verdict
    #: One sentence for the user.
    reason: str


_VIOLATED = Finding("violated", "the error is of larger order than claimed")
_SLACK = Finding("slack", "the error is of smaller order than claimed")
MAY_BE_FLOOR = Finding(
    "inconclusive", "the error falls more slowly than claimed, but a floor could account for that"
)
MAY_BE_LOGS = Finding(
    "inconclusive", "the error falls more slowly than claimed, but the bound hides log factors"
)


def judge(slope: Slope, claimed: float, floor: float | None = None) -> Finding:
    """Once a `floor` is given or estimated, none can excuse a slow fall."""
    if slope.shape == "floor":
        if (
            floor == 0
            and max(slope.late, slope.interval[1]) < claimed - _widest_margin(claimed) / 2
        ):
            return Finding("violated", f"the error stops falling: {_change(slope)}")
        return Finding("inconclusive", f"the error levels off at a floor: {_change(slope)}")
    if slope.shape != "settling" and _outruns(slope, claimed):
        return Finding("slack", "the orders are far above the claim, and still rise")
    if slope.shape == "bending":
        return Finding("inconclusive", f"the curve still bends: {_change(slope)}")
    if slope.window[1] < MIN_SPAN * slope.curve.sizes[0]:
        return Finding("inconclusive", f"the sizes span less than a factor of {MIN_SPAN}")
    if slope.shape == "settling":
        return _judge_orders(slope, claimed)
    finding = _judge_line(slope, claimed)
    if finding is _VIOLATED and floor is None and _may_be_floor(slope, claimed):
        return MAY_BE_FLOOR
    return finding


def _judge_line(slope: Slope, claimed: float) -> Finding:
    (low, high), leeway = slope.interval, tolerance(claimed)
    advice = "add larger sizes" + " or repeats" * slope.curve.scatters
    slower = max(high, slope.late) < claimed - leeway
    if slower or min(low, slope.late) > claimed + leeway:
        if _may_be_lower_order(slope, claimed):
            cause = "the slope misses the claim, but a lower-order term could account for that"
            return Finding("inconclusive", f"{cause}: {advice}")
        return _VIOLATED if slower else _SLACK
    if not low - leeway <= claimed <= high + leeway:
        cause = "only the largest sizes agree with the claim"
        return Finding("inconclusive", f"{cause}: {_change(slope)}")
    if (high - low) / 2 > _widest_margin(claimed):
        return Finding("inconclusive", f"the interval is too wide: {advice}")
    if not low <= claimed <= high:
        return Finding("sharp", f"the claim is within {leeway:.2g} of the interval")
    return Finding("sharp", "the claim lies in the interval")


def _judge_orders(slope: Slope, claimed: float) -> Finding:
    (low, high), leeway = slope.interval, tolerance(claimed)
    course = f"the orders go from {slope.early:.2f} to {slope.late:.2f}"
    if high < claimed - leeway:
        orders = _orders_before_round_off(slope)
        # A floor, too, pulls the orders down through the claim, and then they keep falling.
        if orders.max() > claimed and orders[-2] - orders[-1] > (claimed - orders[-1]) / 5:
            return MAY_BE_FLOOR
        return Finding("violated", f"{course}, and settle below the claim")
    if low > claimed + leeway:
        return Finding("slack", f"{course}, and settle above the claim")
    # The further the limit is from the last order, the less exactly it is known. But orders that
    # creep, as under a log factor, may pass the claim on their way, and get no allowance.
    left, miss = abs(slope.beta - slope.late), abs(slope.beta - claimed)
    creeps = left > max(leeway, 4 * abs(np.diff(_orders_before_round_off(slope))[-1]))
    allowance = 0 if creeps else max(left / 2, min((high - low) / 2, 1.5 * leeway))
    if miss <= leeway + allowance and abs(slope.late - claimed) <= _widest_margin(claimed):
        return Finding("sharp", f"{course}, and tend to the claim")
    return Finding("inconclusive", f"{course}, and have not settled: add larger sizes")


def _widest_margin(claimed: float) -> float:
    """An exponent that is known no better than this does not make the claim sharp."""
    return max(0.05, 0.15 * abs(claimed))


def _change(slope: Slope) -> str:
    return f"beta moves from {slope.early:.3f} at small sizes to {slope.late:.3f} at large ones"


def _orders_before_round_off(slope: Slope) -> Floats:
    return np.array(slope.orders)[slope.curve.sizes[1:] <= slope.window[1]]


def _outruns(slope: Slope, claimed: float) -> bool:
    """Whether a table with no noise converges faster than any power, as a spectral method does."""
    last = _orders_before_round_off(slope)[-4:]
    if slope.curve.scatters or len(last) < 3 or (np.diff(last) <= 0).any():
        return False
    is_above = last[0] > 0 and last[-3] > claimed > 0 and last[-2] > 1.5 * claimed
    return bool(is_above and (last[-1] > 1.2 * last[-2] or last[0] > 1.5 * claimed))


def _may_be_lower_order(slope: Slope, claimed: float) -> bool:
    """A small miss counts only if `slope.limit` misses too; a large one always counts."""
    miss = min(abs(end - claimed) for end in slope.interval)
    log_shift = miss * math.log(slope.window[1] / slope.window[0])
    if log_shift > math.log(UTMOST_SHIFT):
        return False
    # The limit is fitted to first order in the term. That leaves it a little too high, whatever the
    # term's sign, so a limit above the claim gets an allowance.
    limit = slope.limit.value
    lasting = limit - claimed - TOLERANCE if slope.beta > claimed else claimed - limit
    return lasting <= (0 if log_shift > math.log(COMMON_SHIFT) else slope.limit.margin)


def _may_be_floor(slope: Slope, claimed: float) -> bool:
    """Whether a floor plus the claimed rate fits the curve about as well as the line."""
    if claimed <= 0 or slope.meets_round_off:
        return False
    points = slope.points
    logs = np.log(log_factor(slope.curve.sizes, slope.log_power, slope.loglog_power))
    rate = logs - claimed * points.x
    # Each row tries one value of log(claimed term / floor) at the largest size.
    ratios = np.linspace(rate[-1] - rate[0] - 12, 2, 4000)
    misses = points.y + logs - np.logaddexp(0, ratios[:, None] + rate - rate[-1])
    squares = misses.var(axis=1) * len(points)
    line = (points.y + points.beta() * points.x).var() * len(points)
    variance = max(points.variances.mean(), min(squares.min(), line) / (len(points) - 2), 1e-12)
    # A floor that is still the smaller part at the largest size must fit better than the line.
    allowance = np.where(ratios < 0, _FLOOR_EVIDENCE * variance, 0)
    return bool((squares <= line + allowance).any())

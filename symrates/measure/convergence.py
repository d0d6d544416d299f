"""Where the observed orders of a convergence table tend.

An order is the slope of -log(error) against log(size) from one size to the next. Without noise,
the orders of `c*size^-beta * (1 + d*size^-fading)` close in on beta geometrically, so their last
changes show how far they have left to go (Aitken's extrapolation). Noise makes successive changes
alternate in sign instead, and then no limit is given.

>>> sizes = 2.0 ** np.arange(2, 9)
>>> errors = 1 / sizes + 3 / sizes**2
>>> round(limit_of_orders(np.log(sizes), np.log(errors), np.zeros(7)).value, 2)
1.0
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from symrates.measure.curve import FADING, Counts, Floats

#: Orders whose changes shrink more slowly than size^-this are not seen to settle.
_SLOWEST_FADING = 0.05
#: The interval reaches this many times the extrapolated distance. A log factor needs 2.
_SAFETY = 2.5
#: Noise that blurs the orders by more than this, relatively, is no convergence table's.
_MOST_BLUR = 0.02
#: An error that stalls below this, after falling by the factor below, has met round-off.
_ROUND_OFF, _LEAST_FALL = 1e-7, 1e4
#: Errors within this factor of round-off are disturbed by it.
_CLEARANCE = 100


class Limit(NamedTuple):
    value: float
    interval: tuple[float, float]


def orders_of(x: Floats, y: Floats) -> Floats:
    """From x = log(size) and y = log(error)."""
    return -np.diff(y) / np.diff(x)


def limit_of_orders(x: Floats, y: Floats, rounding: Floats) -> Limit | None:
    """None if the orders scatter as noise would, or show no sign of settling."""
    kept = np.arange(len(x)) if _is_precise(x, y, rounding) else _well_spaced(x)
    noise = np.maximum(rounding[kept], _roughness(x[kept[-4:][0] :], y[kept[-4:][0] :]))
    x, y = x[kept], y[kept]
    orders, middles = orders_of(x, y), (x[1:] + x[:-1]) / 2
    blur = float((np.hypot(noise[1:], noise[:-1]) / np.diff(x))[-3:].max())
    if len(orders) < 3:
        limit = _of_two(orders, middles)
    elif noise[-1] > rounding[-1] and blur > _MOST_BLUR * max(1, abs(orders[-1])):
        return None
    else:
        # The last change may be lost in the rounding, and then the ones before it must do.
        is_blurred = len(orders) > 4 and abs(orders[-1] - orders[-2]) < 2 * blur
        limit = (
            _extrapolated(orders[-4:], middles[-4:])
            or _plateau(orders, middles)
            or (_extrapolated(orders[-5:-1], middles[-5:-1]) if is_blurred else None)
            or _approach(orders, middles)
        )
    return limit and Limit(limit.value, (limit.interval[0] - blur, limit.interval[1] + blur))


def _is_precise(x: Floats, y: Floats, rounding: Floats) -> bool:
    """Whether the last orders move one way, by far more than their rounding."""
    changes, blur = np.diff(orders_of(x, y))[-5:], 30 * rounding[-5:].max() / np.diff(x)[-5:].min()
    return bool((changes > blur).all() or (changes < -blur).all())


def _well_spaced(x: Floats) -> Counts:
    """One size for each doubling, or five in all. Over close sizes, any orders look at rest."""
    step = min(np.log(2), np.ptp(x) / 4)
    wanted = np.arange(x[-1], x[0] - step / 2, -step)
    return np.unique(abs(x - wanted[:, None]).argmin(axis=1))


def _roughness(x: Floats, y: Floats) -> float:
    """The noise that the sizes between four well-spaced ones show."""
    if len(x) <= 4:
        return 0.0
    misses = y - np.polynomial.Polynomial.fit(x, y, 3)(x)
    return float(np.sqrt(misses @ misses / (len(x) - 4)))


def _of_two(orders: Floats, middles: Floats) -> Limit | None:
    """For three sizes whose orders nearly agree. The factor 4 covers Student's interval."""
    (change,), last = abs(np.diff(orders)), float(orders[-1])
    if change > 0.075:
        return None
    reach = float(change * max(4, 1 / np.expm1(FADING * np.ptp(middles))))
    return Limit(last, (last - reach, last + reach))


def _extrapolated(orders: Floats, middles: Floats) -> Limit | None:
    """For orders that move one way, by less and less."""
    changes, steps = np.diff(orders), np.diff(middles)
    if not ((changes > 0).all() or (changes < 0).all()):
        return None
    last, scale = orders[-1], max(1, abs(orders[-1]))
    fadings = -np.diff(np.log(abs(changes) / steps)) / ((steps[1:] + steps[:-1]) / 2)
    cautious = min(fadings[-1], np.maximum(fadings, 0).mean())
    # Noise gives two changes the same sign in one table of four, so then the last must be small.
    few = len(changes) < 3
    if cautious < _SLOWEST_FADING or (few and abs(changes[-1]) > 0.15 * scale):
        return None
    likely, most = changes[-1] / np.expm1(np.minimum([fadings[-1], cautious], 5) * steps[-1])
    margin = abs(changes.sum()) if few else abs(changes[-1]) / 2
    low, high = sorted([last, last + _SAFETY * most])
    return Limit(float(last + likely), (float(low - margin), float(high + margin)))


def _plateau(orders: Floats, middles: Floats) -> Limit | None:
    """For orders whose last three agree far better than the earlier ones, as in a rounded table."""
    spread, value = np.ptp(orders[-3:]), orders[-2:].mean()
    if spread > 0.05 * max(1, abs(value)) or spread > 0.15 * np.ptp(orders):
        return None
    # Rounding may hide a slow drift from the last three, but not from the later half.
    half = max(3, len(orders) // 2)
    drift = np.polyfit(middles[-half:], orders[-half:], 1)[0] / FADING
    low, high = sorted([value, value + drift])
    return Limit(float(value), (float(low - spread), float(high + spread)))


def _approach(orders: Floats, middles: Floats) -> Limit | None:
    """For orders that come to rest from one side, but unevenly, as on unstructured meshes."""
    distances, scale = orders - orders[-1], max(1, abs(orders[-1]))
    distances *= np.sign(distances[0])
    rests = abs(distances[-2]) <= min(0.03 * scale, 0.1 * distances[0])
    if len(orders) < 4 or not rests or distances.min() < -0.03 * scale:
        return None
    margin = _SAFETY * abs(distances[-3:]).max() * max(1, np.log(4) / np.ptp(middles[-3:]))
    return Limit(float(orders[-1]), (float(orders[-1] - margin), float(orders[-1] + margin)))


def sizes_above_round_off(x: Floats, errors: Floats) -> int:
    """How many of the first sizes are clear of round-off: all, if the error never stalls there."""
    orders = orders_of(x, np.log(errors))
    for i in range(2, len(orders)):
        level, usual = errors[i], np.median(orders[:i])
        stalls = orders[i] < usual / 4 and usual > 0 and errors[-1] > level / _LEAST_FALL
        if stalls and level < min(_ROUND_OFF, errors[0] / _LEAST_FALL):
            noise = min(errors[i : i + 2].max(), 10 * level)
            clear = int(np.argmax(errors < _CLEARANCE * noise))
            return max(clear, 3) if i >= 3 else len(errors)
    return len(errors)

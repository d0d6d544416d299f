"""Intervals whose ends are exact Arb numbers, rounded outwards.

Arb's own balls cannot hold [1e-100, 1] without 0, nor [1, oo), so each end is worked out as a ball
of its own. An end at 0 or at infinity may be a limit that no point reaches.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from flint import arb

#: Ends are Arb numbers, which python-flint does not annotate.
Interval: TypeAlias = tuple[Any, Any]

INF = arb.pos_inf()
ZERO, ONE = arb(0), arb(1)
NOUGHT: Interval = ZERO, ZERO
UNIT: Interval = ONE, ONE
EVERYTHING: Interval = -INF, INF
POSITIVE: Interval = ZERO, INF

#: Arb gives up on the exponential of a number that is much larger.
_LARGEST_EXPONENT = arb(2**120)


def ends(ball: Any) -> Interval:
    low, high = ball.lower(), ball.upper()
    return (low, high) if low <= high else EVERYTHING


def sign(a: Interval) -> int:
    """0 if the interval holds 0."""
    return 1 if a[0] > ZERO else -1 if a[1] < ZERO else 0


def hull(a: Interval, b: Interval) -> Interval:
    return min(a[0], b[0]), max(a[1], b[1])


def meet(a: Interval, b: Interval) -> Interval:
    return max(a[0], b[0]), min(a[1], b[1])


def middle(a: Interval) -> Any:
    return ((a[0] + a[1]) / 2).mid()


def negate(a: Interval) -> Interval:
    return a[1].neg(exact=True), a[0].neg(exact=True)


def signed(a: Interval, direction: int) -> Interval:
    return negate(a) if direction < 0 else a


def add(a: Interval, b: Interval) -> Interval:
    low, high = (a[0] + b[0]).lower(), (a[1] + b[1]).upper()
    return (low, high) if low <= high else EVERYTHING


def subtract(a: Interval, b: Interval) -> Interval:
    low, high = (a[0] - b[1]).lower(), (a[1] - b[0]).upper()
    return (low, high) if low <= high else EVERYTHING


def multiply(a: Interval, b: Interval) -> Interval:
    if a is NOUGHT or b is NOUGHT:
        return NOUGHT
    if not a[0] > ZERO:
        a, b = b, a
    if a[0] > ZERO:
        if b[0] > ZERO:
            return (a[0] * b[0]).lower(), (a[1] * b[1]).upper()
        if b[1] < ZERO:
            return (a[1] * b[0]).lower(), (a[0] * b[1]).upper()
    # An infinite end is never reached, so 0 times it is 0.
    products = [ZERO if x.is_zero() or y.is_zero() else x * y for x in a for y in b]
    return min([p.lower() for p in products]), max([p.upper() for p in products])


def reciprocal(a: Interval) -> Interval:
    """Of the points other than 0."""
    if a[0] < ZERO < a[1]:
        return EVERYTHING
    return (
        -INF if a[1].is_zero() else (ONE / a[1]).lower(),
        INF if a[0].is_zero() else (ONE / a[0]).upper(),
    )


def divide(a: Interval, b: Interval) -> Interval:
    return multiply(a, reciprocal(b))


def exp(a: Interval) -> Interval:
    low, high = a
    return (
        ZERO if low < -_LARGEST_EXPONENT else min(low, _LARGEST_EXPONENT).exp().lower(),
        INF if high > _LARGEST_EXPONENT else max(high, -_LARGEST_EXPONENT).exp().upper(),
    )


def expm1(a: Interval) -> Interval:
    return monotone(lambda x: ends(x.expm1()) if abs(x) < 1 else subtract(exp((x, x)), UNIT), a)


def log(a: Interval) -> Interval:
    """Of the positive points."""
    return (
        a[0].log().lower() if a[0] > ZERO else -INF,
        a[1].log().upper() if a[1] > ZERO else -INF,
    )


def power(a: Interval, exponent: Interval) -> Interval:
    """Of the points that are not negative."""
    if exponent[0] == exponent[1]:
        if exponent[0] == -1:
            return reciprocal((max(a[0], ZERO), a[1]))
        if a[0] > ZERO and a[1] < INF and abs(exponent[0]) < 1024:  # keeps 4^(1/2) exact
            return hull(ends(a[0] ** exponent[0]), ends(a[1] ** exponent[0]))
    return exp(multiply(exponent, log(a)))


def monotone(function: Callable[[Any], Interval], a: Interval) -> Interval:
    """The range of a function that rises or falls throughout."""
    return function(a[0]) if a[0] == a[1] else hull(function(a[0]), function(a[1]))


def floor(x: Any) -> Any:
    """Of an exact number. One that is too long to have a fraction is its own floor."""
    return x if not x.is_finite() or x.is_integer() else x.floor()


def ceil(x: Any) -> Any:
    return x if not x.is_finite() or x.is_integer() else x.ceil()

"""Boxes with one real symbol left free: cut them exactly where the problem changes its nature.

Halving would only approach the edge of a condition, a kink, a jump or a stationary point. Here each
is found as a root, and tried as a point of its own.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from symrates.measure.argmin import intervals as iv
from symrates.measure.argmin.intervals import Interval
from symrates.measure.argmin.survey import Box, Survey, Switch

#: From x to the range of a function there; None if it has no value.
Function = Callable[[Any], Interval | None]

_MOST_STEPS = 200


def along(box: Box, axis: int, span: Interval) -> Box:
    return box._replace(ranges=(*box.ranges[:axis], span, *box.ranges[axis + 1 :]))


def gap_function(switch: Switch, survey_at: Callable[[Any], Survey]) -> Function:
    def gap(x: Any) -> Interval | None:
        form = survey_at(x).gap(*switch.sides)
        return form.range if form and form.total else None

    return gap


def slope_function(axis: int, survey_at: Callable[[Any], Survey], has_sign: bool) -> Function:
    """A function with the sign of the bound's slope. `has_sign`: the bound stays away from 0."""

    def slope(x: Any) -> Interval | None:
        bound = survey_at(x).bound
        if bound is None:
            return None
        if not has_sign:
            return bound.gradient()[axis]
        # Kept within limits, so that a pole at one end does not hold the secant method there.
        value = iv.signed(bound.slopes[axis], bound.sign)
        damping = (1 / (4 + iv.middle(value) ** 2).sqrt()).mid()
        return iv.multiply(value, (damping, damping)) if damping > 0 else value

    return slope


def side(function: Function, x: Any) -> int | None:
    value = function(x)
    return None if value is None else iv.sign(value)


def root(function: Function, span: Interval, resolution: Any) -> Any:
    """Where a function changes sign between two ends, by a bracketed secant method on log(x)."""
    low, high = (x.log().mid() for x in span)
    trail = [
        (u, iv.middle(function(x) or iv.NOUGHT)) for u, x in zip((low, high), span, strict=True)
    ]
    rises = trail[1][1] > 0
    steps = [2 * (high - low)] * 2
    for _ in range(_MOST_STEPS):
        (u, f), (v, g) = trail[-2:]
        guess = (v - g * (v - u) / (g - f)).mid()
        if abs(guess - v) < resolution / 64:
            return guess.exp().mid()
        if not (low < guess < high and abs(guess - v) < steps[-2] / 2):
            guess = iv.middle((low, high))
        x = guess.exp().mid()
        value = function(x)
        if value is None or not iv.sign(value):
            break
        low, high = (low, guess) if (value[0] > 0) == rises else (guess, high)
        trail.append((guess, iv.middle(value)))
        steps.append(abs(guess - v))
    return x


def around(x: Any, width: Any) -> Interval:
    """x, give or take a relative width."""
    return (x - x * width).lower(), (x + x * width).upper()

"""What is known of a formula on a box: its range, its value at the centre, and its slopes.

Slopes are taken against u = log(x), and for a formula of one sign they are those of log|f|. A power
of x then has a constant slope, and a sum has one between those of its terms. So the mean value
theorem stays useful on boxes that span many orders of magnitude, or have no end:

    log|f(u)|  lies in  log|f(centre)| + slopes * (u - centre).

A part that jumps, or may lack a value, is treated as a free parameter within its range.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from flint import arb

from symrates.measure.argmin import intervals as iv
from symrates.measure.argmin.intervals import INF, NOUGHT, ONE, POSITIVE, UNIT, ZERO, Interval

#: u - centre, for each symbol that the box leaves free.
Offsets = Sequence[Interval]


class Form(NamedTuple):
    range: Interval
    centre: Interval
    #: Of log|f| if `sign` is not 0, and of f itself otherwise.
    slopes: Sequence[Interval]
    #: 1 or -1 if the formula has this sign wherever it has a value.
    sign: int
    #: It holds no free parameter, so its slopes say where it rises and falls.
    continuous: bool = True
    #: It has a value on all of the box.
    total: bool = True

    def gradient(self) -> Sequence[Interval]:
        """The slopes of f itself."""
        return [iv.multiply(self.range, s) for s in self.slopes] if self.sign else self.slopes

    def direction(self, axis: int) -> int:
        """1 if it surely rises along an axis, -1 if it surely falls, and else 0."""
        return iv.sign(self.slopes[axis]) * (self.sign or 1) * (self.continuous and self.total)


def constant(value: Interval, size: int) -> Form:
    return Form(value, value, [NOUGHT] * size, iv.sign(value))


def parameter(value: Interval, size: int, sign: int = 0, total: bool = True) -> Form:
    return Form(value, value, [NOUGHT] * size, sign or iv.sign(value), False, total)


def change(slopes: Sequence[Interval], offsets: Offsets) -> Interval:
    total = NOUGHT
    for slope, offset in zip(slopes, offsets, strict=False):  # a point has no offsets
        if slope is not NOUGHT:
            total = iv.add(total, iv.multiply(slope, offset))
    return total


def _form(
    value: Interval, centre: Interval, gradient: Sequence[Interval], a: Form, b: Form
) -> Form:
    """A function of `a` and `b`, from the slopes of the function itself."""
    sign = iv.sign(value)
    slopes = [iv.divide(d, value) for d in gradient] if sign else gradient
    return Form(value, centre, slopes, sign, a.continuous and b.continuous, a.total and b.total)


def _both(operation: Callable[..., Interval], *forms: Form) -> tuple[Interval, Interval]:
    """Applied to the ranges and to the centres, which at a point are the same."""
    value = operation(*[form.range for form in forms])
    if forms[0].centre is forms[0].range and forms[-1].centre is forms[-1].range:
        return value, value
    return value, operation(*[form.centre for form in forms])


def _sum(a: Interval, b: Interval) -> Interval:
    return b if a is NOUGHT else a if b is NOUGHT else iv.add(a, b)


def _difference(a: Interval, b: Interval) -> Interval:
    return a if b is NOUGHT else iv.subtract(a, b)


def negate(a: Form) -> Form:
    slopes = a.slopes if a.sign else [_difference(NOUGHT, s) for s in a.slopes]
    return Form(*_both(iv.negate, a), slopes, -a.sign, a.continuous, a.total)


def multiply(a: Form, b: Form, offsets: Offsets) -> Form:
    value, centre = _both(iv.multiply, a, b)
    if not (a.sign and b.sign):
        gradient = [
            _sum(iv.multiply(da, b.range), iv.multiply(db, a.range))
            for da, db in zip(a.gradient(), b.gradient(), strict=True)
        ]
        return _form(value, centre, gradient, a, b)
    slopes = [*map(_sum, a.slopes, b.slopes)]
    if offsets and any(s is not NOUGHT and t is not NOUGHT for s, t in zip(a.slopes, b.slopes)):  # noqa: B905
        value = iv.meet(value, iv.multiply(centre, iv.exp(change(slopes, offsets))))
    continuous, total = a.continuous and b.continuous, a.total and b.total
    return Form(value, centre, slopes, a.sign * b.sign, continuous, total)


def gap(a: Form, b: Form, offsets: Offsets) -> Form:
    """A form with the sign of a - b, which is log(a/b) if both are positive. Its `sign` is 0."""
    if a.sign and a.sign == b.sign:
        a, b = (a, b) if a.sign > 0 else (negate(b), negate(a))
        value, centre = _both(lambda x, y: iv.log(iv.divide(x, y)), a, b)
        if a.range[0] >= b.range[1]:  # the division would round a ratio of 1 both ways
            value = iv.meet(value, POSITIVE)
        if a.range[1] <= b.range[0]:
            value = iv.meet(value, (-INF, ZERO))
        slopes = [*map(_difference, a.slopes, b.slopes)]
    else:
        value, centre = _both(iv.subtract, a, b)
        slopes = [*map(_difference, a.gradient(), b.gradient())]
    if offsets:
        value = iv.meet(value, iv.add(centre, change(slopes, offsets)))
    return Form(value, centre, slopes, 0, a.continuous and b.continuous, a.total and b.total)


def add(a: Form, b: Form, offsets: Offsets) -> Form:
    value, centre = _both(iv.add, a, b)
    if a.sign and b.sign:
        ratio = iv.signed(iv.divide(b.range, a.range), a.sign * b.sign)
        if offsets:
            slopes = [*map(_difference, b.slopes, a.slopes)]
            middle = iv.signed(iv.divide(b.centre, a.centre), a.sign * b.sign)
            ratio = iv.meet(ratio, iv.multiply(middle, iv.exp(change(slopes, offsets))))
        if ratio[0] > ONE:
            a, b, ratio = b, a, iv.reciprocal(ratio)
        if a.sign == b.sign or ratio[1] < ONE:
            return _add_with_sign(a, b, iv.signed(ratio, a.sign * b.sign), value, centre, offsets)
    gradient = [*map(_sum, a.gradient(), b.gradient())]
    if offsets:
        value = iv.meet(value, iv.add(centre, change(gradient, offsets)))
    return _form(value, centre, gradient, a, b)


def _add_with_sign(
    a: Form, b: Form, ratio: Interval, value: Interval, centre: Interval, offsets: Offsets
) -> Form:
    """a*(1 + ratio), where ratio > -1. Its slope is a's and b's, weighted by their shares."""
    share = iv.reciprocal(iv.add(UNIT, iv.reciprocal(ratio)))
    slopes = []
    for s, t in zip(a.slopes, b.slopes, strict=True):
        if s is NOUGHT:
            slopes.append(iv.multiply(share, t))
        elif t is NOUGHT:
            slopes.append(iv.divide(s, iv.add(UNIT, ratio)))
        elif not offsets:
            slopes.append(iv.add(s, iv.multiply(share, iv.subtract(t, s))))
        else:
            # Linear in the share, so its two ends are the extremes.
            mixed = [
                iv.add(iv.multiply(iv.subtract(UNIT, (w, w)), s), iv.multiply((w, w), t))
                for w in share
            ]
            slopes.append(iv.hull(*mixed))
    if a.sign != b.sign and offsets:
        value = iv.meet(value, iv.multiply(a.range, iv.add(UNIT, ratio)))
        centre = iv.meet(centre, value)
    if offsets:
        value = iv.meet(value, iv.multiply(centre, iv.exp(change(slopes, offsets))))
    return Form(value, centre, slopes, a.sign, a.continuous and b.continuous, a.total and b.total)


def with_sign(a: Form, sign: int) -> Form:
    """A form whose sign has been shown by other means."""
    if a.sign:
        return a
    half = iv.signed(POSITIVE, sign)
    value = iv.meet(a.range, half)
    slopes = [iv.divide(d, value) for d in a.slopes]
    return a._replace(range=value, centre=iv.meet(a.centre, half), slopes=slopes, sign=sign)


def positive_part(a: Form) -> Form | None:
    """At those points of the box where it is positive."""
    value = iv.meet(a.range, POSITIVE)
    return parameter(value, len(a.slopes), 1, a.total) if value[1] > ZERO else None


def exp(a: Form) -> Form:
    return Form(*_both(iv.exp, a), a.gradient(), 1, a.continuous, a.total)


def log(a: Form) -> Form | None:
    """None if it has no value anywhere on the box."""
    if a.sign > 0:
        return _form(*_both(iv.log, a), a.slopes, a, a)
    if a.sign < 0 or a.range[1] <= ZERO:
        return None
    return parameter(iv.log(a.range), len(a.slopes), total=False)


def log1p(a: Form) -> Form:
    """log(1 + a) for an a > -1 of one sign, which it keeps however small a is."""

    def elasticity(x: Any) -> Interval:
        return UNIT if x.is_zero() else NOUGHT if x == INF else iv.ends(x / ((1 + x) * x.log1p()))

    return _keeping_sign(a, partial(iv.monotone, lambda x: iv.ends(x.log1p())), elasticity)


def expm1(a: Form) -> Form:
    """exp(a) - 1, likewise."""
    return _keeping_sign(a, iv.expm1, expm1_elasticity)


def expm1_elasticity(x: Any) -> Interval:
    """x / (1 - exp(-x)), which rises from 0 through 1."""
    if abs(x) > 1e30:
        return (x, (x + 1).upper()) if x > 0 else (ZERO, arb(-1e29).exp().upper())
    return UNIT if x.is_zero() else iv.ends(-x / (-x).expm1())


def _keeping_sign(
    a: Form, function: Callable[[Interval], Interval], elasticity: Callable[[Any], Interval]
) -> Form:
    """A rising function through 0. Its `elasticity`, d log|f| / d log|a|, must be monotone."""
    factor = iv.meet(iv.monotone(elasticity, a.range), POSITIVE)
    value, centre = _both(function, a)
    return a._replace(range=value, centre=centre, slopes=[iv.multiply(factor, s) for s in a.slopes])


def power(a: Form, exponent: Interval) -> Form | None:
    """With a constant exponent other than 0."""
    p = exponent[0]
    is_whole = p == exponent[1] and p.is_integer()
    flip = -1 if is_whole and not (p / 2).is_integer() else 1

    def raised(base: Interval) -> Interval:
        parts = [iv.power(base, exponent)] if base[1] > ZERO or base[0] >= ZERO else []
        if is_whole and base[0] < ZERO:
            parts.append(iv.signed(iv.power(iv.negate(base), exponent), flip))
        return iv.hull(parts[0], parts[-1]) if parts else NOUGHT

    if not is_whole and (a.sign < 0 or a.range[1] < ZERO):
        return None
    if a.range == NOUGHT and not a.sign:
        return None if p < 0 else parameter(NOUGHT, len(a.slopes), total=a.total)
    if a.sign:
        slopes = [iv.multiply(exponent, s) for s in a.slopes]
        sign = flip if a.sign < 0 else 1
        return Form(*_both(raised, a), slopes, sign, a.continuous, a.total)
    if is_whole and p > 1:
        reach = iv.power((ZERO, max(-a.range[0], a.range[1])), iv.subtract(exponent, UNIT))[1]
        factor = iv.multiply(exponent, a.range if p == 2 else (-reach, reach))
        return _form(
            raised(a.range), raised(a.centre), [iv.multiply(factor, d) for d in a.slopes], a, a
        )
    total = a.total and p > 0 and (is_whole or a.range[0] >= ZERO)
    return parameter(raised(a.range), len(a.slopes), total=total)


def larger(a: Form, b: Form) -> Form:
    """max(a, b), where either may be the larger."""
    value = max(a.range[0], b.range[0]), max(a.range[1], b.range[1])
    centre = max(a.centre[0], b.centre[0]), max(a.centre[1], b.centre[1])
    if a.sign and a.sign == b.sign:
        slopes = [*map(iv.hull, a.slopes, b.slopes)]
        return Form(
            value, centre, slopes, a.sign, a.continuous and b.continuous, a.total and b.total
        )
    return _form(value, centre, [*map(iv.hull, a.gradient(), b.gradient())], a, b)


def composed(a: Form, value: Interval, centre: Interval, derivative: Interval) -> Form:
    """g(a), from g's range, its value at a's centre, and the range of g'."""
    return _form(value, centre, [iv.multiply(derivative, d) for d in a.gradient()], a, a)

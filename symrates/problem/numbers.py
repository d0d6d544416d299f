"""The size and the sign of a number such as `log(1 + 10^-25) - 10^-26`, by ball arithmetic.

SymPy's `evalf` takes the log of a number near 1 for exactly 0, even when asked to be strict.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import reduce
from typing import Any, TypeAlias

import sympy as sp
from flint import arb, fmpq

from symrates.precision import precision

Interval: TypeAlias = tuple[fmpq, fmpq]
LARGEST = fmpq(10**300)
# The last is ample for the longest number that may be typed.
_BITS = (128, 1024, 32768)
_ACCURATE_BITS = 80
_OPERATORS: dict[type, Any] = {
    sp.Add: lambda *terms: sum(terms, arb(0)),
    sp.Mul: lambda *factors: math.prod(factors, start=arb(1)),
    sp.Pow: lambda base, exponent: base**exponent,
    sp.log: arb.log,
    sp.exp: arb.exp,
    sp.Abs: abs,
    sp.Min: lambda *members: reduce(arb.min, members),
    sp.Max: lambda *members: reduce(arb.max, members),
    sp.floor: arb.floor,
    sp.ceiling: arb.ceil,
    sp.factorial: lambda z: (z + 1).gamma(),
    sp.binomial: lambda n, k: (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma(),
    type(sp.pi): arb.pi,
    type(sp.E): arb.const_e,
}


def _ball(number: sp.Basic) -> arb:
    if number.is_Rational:
        return arb(fmpq(number.p, number.q))
    if number.func not in _OPERATORS:
        return arb.nan()
    return _OPERATORS[number.func](*map(_ball, number.args))


def _balls(number: sp.Basic) -> Iterator[arb]:
    """Ever narrower enclosures."""
    for bits in _BITS:
        with precision(bits):
            ball = _ball(number)
        yield ball


def enclosure(number: sp.Basic) -> arb | None:
    """A narrow ball around it. None if it has no value, or cannot be told from 0."""
    narrow = (b for b in _balls(number) if b.rel_accuracy_bits() >= _ACCURATE_BITS and b != 0)
    return next(narrow, None)


def between(number: sp.Basic, digits: int) -> Interval | None:
    """Two decimals of that many digits, strictly around it. None if they would be very long."""
    if (ball := enclosure(number)) is None or not 1 / LARGEST < abs(ball) < LARGEST:
        return None
    unit = fmpq(10) ** (math.floor(math.log10(abs(float(ball)))) + 1 - digits)
    middle = _nearest(exactly(ball.mid()) / unit)
    return (middle - 1) * unit, (middle + 1) * unit


def sign_of(number: sp.Expr) -> int | None:
    """1, 0 or -1; None if that is not certain."""
    if number.is_Rational:
        return int(sp.sign(number))
    for ball in _balls(number):
        if ball > 0 or ball < 0 or ball.is_zero():
            return (ball > 0) - (ball < 0)
    # No ball shows that log(4) - 2*log(2) is 0.
    is_zero = ball.is_finite() and (sp.expand(number, factor=True) == 0 or number.is_zero)
    return 0 if is_zero else None


def rounded(head: type[sp.Basic], value: sp.Expr) -> sp.Expr:
    """Its floor or its ceiling, worked out if it is a number and that is certain."""
    if value.is_Rational:
        return head(value)
    near = _nearest_whole(value) if value.is_number else None
    if near is not None and (side := sign_of(value - near)) is not None:
        return near + head(sp.Rational(side, 2))
    return head(value, evaluate=False)


def _nearest_whole(number: sp.Expr) -> sp.Integer | None:
    """A whole number that is less than 1 away from it."""
    for ball in _balls(number):
        if ball.is_finite() and 4 * ball.rad() < 1:
            middle = ball.mid() if abs(ball.mid()) * 8 > 1 else arb(0)
            return sp.Integer(_nearest(exactly(middle)))
    return None


def _nearest(fraction: fmpq) -> int:
    return int((fraction + fmpq(1, 2)).floor())


def exactly(end: arb) -> fmpq:
    """The end of a ball, as a fraction."""
    mantissa, exponent = end.man_exp()
    return fmpq(mantissa) * fmpq(2) ** int(exponent)

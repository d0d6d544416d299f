"""Arithmetic on real numbers, each held as its sign and the log of its absolute value.

Two logs that agree to half the working digits count as equal. What lies below that, as the -n^-4
in the log of n - n^-3, is kept apart as a tail, and decides when the leading terms cancel.
Tails are carried through products and functions to first order.
"""

import math
from fractions import Fraction
from functools import cache, lru_cache

from mpmath import mp, mpf

ZERO = (0, mpf("-inf"))


class Undefined(ArithmeticError):
    """The formula has no real value here."""


class _Tailed(mpf):
    """A log with its tail, itself a sign and a log. Arithmetic on it drops the tail."""

    tail: tuple


def _tail(log):
    return log.tail if type(log) is _Tailed else None


def _depth():
    """Minus the log of `rounding`."""
    return mp.prec // 2 * math.log(2)


def rounding():
    return mp.ldexp(1, -(mp.prec // 2))


def _is_rounding(x):
    return mp.mag(x) <= -(mp.prec // 2)


def _with_tail(log, tail):
    if not tail[0]:
        return +log
    if tail[1] > -_depth():
        return log + to_real(tail)
    log = _Tailed(log)
    log.tail = tail
    return log


def _remembered(function):
    """Searches come back to the same numbers, and these have hundreds of digits."""
    known = lru_cache(4096)(lambda digits, _bits: function(mp.make_mpf(digits)))
    return lambda x: known(mpf(x)._mpf_, mp.prec)


_ln, _exp = _remembered(mp.ln), _remembered(mp.exp)


def from_real(x):
    return ZERO if x == 0 else (1 if x > 0 else -1, _ln(abs(x)))


def to_real(value):
    sign, log = value
    if sign and mp.mag(log) > mp.prec:
        if log > 0:
            raise Undefined("a tower of exponentials")
        return mpf(0)
    return sign * _exp(log)


def number(fraction):
    return _number(*fraction.as_integer_ratio(), mp.prec)


@cache
def _number(top, bottom, _bits):
    if 0 < abs(top - bottom) << mp.prec // 4 < bottom:
        return total([from_real(mp.one), from_real(mpf(top - bottom) / bottom)])
    return from_real(mpf(top) / bottom)


def negated(value):
    return -value[0], value[1]


def _leftovers(values):
    """What the tails add to `values`."""
    return [product([(sign, +log), tail]) for sign, log in values if (tail := _tail(log))]


def total(values, exact=True):
    """Unless `exact`, a sum of terms of one sign is good to 15 digits only."""
    values = [value for value in values if value[0]]
    if len(values) < 2:
        return values[0] if values else ZERO
    if not exact and len({sign for sign, _ in values}) == 1:
        top = max(log for _, log in values)
        return values[0][0], top + math.log(sum(math.exp(log - top) for _, log in values))
    first, *rest = sorted(values, key=lambda value: value[1], reverse=True)
    sign, top = first
    for i, other in enumerate(rest):
        if other[0] != sign and _is_rounding(top - other[1]):
            return total(rest[:i] + rest[i + 1 :] + _leftovers([first, other]), exact)
    lowest = top - _depth()
    large = [value for value in rest if value[1] >= lowest]
    small = rest[len(large) :] + _leftovers([first, *large])
    share = mpf(1) + sum(s * sign * _exp(log - top) for s, log in large)
    if _is_rounding(share):
        return total(small, exact)
    sign, log = sign if share > 0 else -sign, top + _ln(abs(share)) if large else top
    return sign, _with_tail(log, product([total(small, exact), (sign, -log)]))


def product(values):
    sign = math.prod(sign for sign, _ in values)
    if not sign:
        return ZERO
    log = sum((log for _, log in values[1:]), values[0][1])
    tails = [log.tail for _, log in values if type(log) is _Tailed]
    return sign, _with_tail(log, total(tails)) if tails else log


def power(base, exponent):
    """`exponent` is a Fraction, or a sign and a log."""
    sign, log = base
    is_number = type(exponent) is Fraction
    if sign == 0:
        if is_number and not exponent:
            return 1, mpf(0)
        if (exponent if is_number else exponent[0]) > 0:
            return ZERO
        raise Undefined("division by zero")
    if sign < 0 and not (is_number and exponent.denominator == 1):
        raise Undefined("a root of a negative number")
    if not is_number:
        return exponential(product([exponent, logarithm(base)]))
    top, bottom = exponent.as_integer_ratio()
    scaled = log * top if bottom == 1 else log * top / bottom
    tail = _tail(log)
    return sign ** (top % 2), _with_tail(
        scaled, product([tail, number(exponent)])
    ) if tail else scaled


def exponential(value):
    if value[1] < -_depth():
        return 1, _with_tail(mpf(0), value)
    return 1, _with_tail(to_real(value), total(_leftovers([value])))


def logarithm(value):
    sign, log = value
    if sign <= 0:
        raise Undefined("the log of a number that is not positive")
    return total([ZERO if _is_rounding(log) else from_real(log), _tail(log) or ZERO])


def larger(a, b):
    if a[0] != b[0] or not a[0]:
        return a if a[0] > b[0] else b
    gap = a[1] - b[1]
    return a if (total([a, negated(b)])[0] if _is_rounding(gap) else a[0] * gap) > 0 else b


def rounded(value, way):
    """The ceiling if `way` is 1, and the floor if it is -1."""
    sign, log = value
    if log > 50:
        return value
    nearest = int(mp.nint(to_real((sign, max(log, -50)))))
    beyond = total([value, number(Fraction(-nearest))])[0] == way
    return number(Fraction(nearest + way * beyond))

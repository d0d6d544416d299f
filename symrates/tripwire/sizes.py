"""Interval arithmetic on numbers as large as exp(2^4000).

A number is an exact rational for as long as it can be, and then a `Size`: a sign, and an interval
for the log of its absolute value. The ends are integers in units of 1/UNIT, so powers of the scale
cancel exactly, and no precision has to be set anywhere. Every result encloses the true value.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from flint import fmpq

UNIT = 1 << 60
#: exp(y) is worked out for |y| up to exp(_TALLEST). Beyond that, one end of its interval is open.
_TALLEST = 30_000
#: Stands for an open end. Whatever arithmetic makes of it stays far above `_FINITE`.
OPEN = 1 << 60_000
_FINITE = 1 << 50_000
#: Exact numbers with more bits than this become sizes.
_EXACT_BITS = 2000
#: More than the rounding error of a few operations on floats.
_ROUNDING = 1e-14
#: A term whose log is less by this is lost in that error.
_NEGLIGIBLE = 700 * UNIT


class NoValue(ArithmeticError):
    """The formula certainly has no real value."""


class Unsure(ArithmeticError):
    """The intervals are too wide to go on, or the operator is not one that is evaluated here."""


class Size(NamedTuple):
    """exp(low/UNIT) <= |x| <= exp(high/UNIT). The sign 0 means that it is not known."""

    sign: int
    low: int
    high: int


Number: TypeAlias = fmpq | Size
ZERO, ONE = fmpq(0), fmpq(1)


def _below(log: float) -> int:
    return int((log - _ROUNDING * (1 + abs(log))) * UNIT)


def _above(log: float) -> int:
    return int((log + _ROUNDING * (1 + abs(log))) * UNIT)


def _unsigned(high: int) -> Size:
    return Size(0, -OPEN, high)


def is_zero(x: Number) -> bool:
    return type(x) is fmpq and not x


def size(x: Number) -> Size:
    """A number other than 0, as a size."""
    if isinstance(x, Size):
        return x
    return _size_of(int(x.p), int(x.q))


@lru_cache(maxsize=1024)
def _size_of(top: int, bottom: int) -> Size:
    sign = 1 if top > 0 else -1
    if abs(top) == bottom:
        return Size(sign, 0, 0)
    up, down = math.log(abs(top)), math.log(bottom)
    return Size(sign, _below(up) - _above(down), _above(up) - _below(down))


def sign_of(x: Number) -> int | None:
    """1, 0 or -1; None if it is not known."""
    return (x.sign or None) if isinstance(x, Size) else 1 if x > ZERO else -1 if x else 0


def is_tower(x: Number) -> bool:
    """Whether x is so large or so small that an end of its interval is open."""
    return isinstance(x, Size) and x.high - x.low > _FINITE


def negative(x: Number) -> Number:
    return Size(-x.sign, x.low, x.high) if isinstance(x, Size) else -x


def product(factors: Iterable[Number]) -> Number:
    exact, whole = ONE, None
    for x in factors:
        if not isinstance(x, Size):
            exact *= x
        else:
            whole = x if whole is None else _times(whole, x)
    if whole is None or not exact:
        return exact
    return whole if exact == ONE else _times(whole, size(exact))


def _times(a: Size, b: Size) -> Size:
    return Size(a.sign * b.sign, a.low + b.low, a.high + b.high)


def _share(log: int) -> float:
    """exp(log/UNIT) for a log that is not positive."""
    return math.exp(log / UNIT) if log > -_NEGLIGIBLE else 0.0


def total(terms: Sequence[Size]) -> Size:
    """The sum of the absolute values."""
    if len(terms) == 1:
        return Size(1, terms[0].low, terms[0].high)
    _, lows, highs = zip(*terms, strict=True)
    low, high = max(lows), max(highs)
    return Size(1, low + max(0, _below(_gain(lows, low))), high + _above(_gain(highs, high)))


def _gain(logs: Sequence[int], largest: int) -> float:
    """The log of a sum, less that of its largest term."""
    least = largest - _NEGLIGIBLE
    return math.log(math.fsum([math.exp((x - largest) / UNIT) for x in logs if x > least]))


def gathered(terms: Sequence[Number]) -> list[Number]:
    """The terms with the exact ones added up, and without zeros."""
    exact, rest = ZERO, []
    for x in terms:
        if isinstance(x, Size):
            rest.append(x)
        else:
            exact += x
    return [*rest, exact] if exact else [*rest]


def add(terms: Sequence[Number]) -> Number:
    terms = gathered(terms)
    if len(terms) < 2:
        return terms[0] if terms else ZERO
    sizes = [*map(size, terms)]
    if {x.sign for x in sizes} == {1}:
        return total(sizes)
    sign = max(sizes, key=lambda x: x.low).sign
    if not sign:
        return _unsigned(total(sizes).high)
    lead = total([x for x in sizes if x.sign == sign])
    others = [x for x in sizes if x.sign != sign]
    if not others:
        return Size(sign, lead.low, lead.high)
    rest = total(others)
    if rest.high + UNIT // 10**9 > lead.low:
        if all(x.sign for x in others) and lead.high + UNIT // 10**9 < rest.low:
            return add([Size(sign, lead.low, lead.high), Size(-sign, rest.low, rest.high)])
        return _unsigned(total(sizes).high)
    low = lead.low + _below(math.log1p(-_share(rest.high - lead.low) * (1 + _ROUNDING)))
    if not all(x.sign for x in others):
        return Size(sign, low, total(sizes).high)
    high = lead.high + _above(math.log1p(-_share(rest.low - lead.high) * (1 - _ROUNDING)))
    return Size(sign, low, high)


def power(base: Number, exponent: fmpq) -> Number:
    top, bottom = int(exponent.p), int(exponent.q)
    if isinstance(base, Size) and base.sign > 0 and top:
        return _raised(base, top, bottom)
    sign = sign_of(base)
    if sign == 0 and top > 0:
        return ZERO
    if (sign == 0 and top < 0) or (sign == -1 and bottom > 1):
        raise NoValue
    if not sign and (top <= 0 or bottom > 1):
        raise Unsure
    if top == 0 or (type(base) is fmpq and base == 1):
        return ONE
    if type(base) is fmpq and bottom == 1 and base.height_bits() * abs(top) < _EXACT_BITS:
        return base**top
    return _raised(size(base), top, bottom)


def _raised(base: Size, top: int, bottom: int) -> Size:
    sign, low, high = base
    if top < 0:
        low, high = high, low
    low, high = low * top, high * top
    if bottom > 1:
        low, high = low // bottom, -(-high // bottom)
    return Size(sign if top % 2 else abs(sign), low, high)


def _unlog(log: int, upwards: bool) -> int:
    """exp(log/UNIT) in units, rounded outwards."""
    if log > _TALLEST * UNIT:
        return OPEN if upwards else _unlog(_TALLEST * UNIT, False)
    if log < -50 * UNIT:
        return int(upwards)
    bits = log / UNIT / math.log(2)
    bits += (1 if upwards else -1) * _ROUNDING * (1 + abs(bits))
    whole = math.floor(bits)
    leading = int(2 ** (bits - whole) * UNIT)
    return (leading << whole if whole >= 0 else leading >> -whole) + upwards


def exp(x: Number) -> Number:
    if not isinstance(x, Size):
        log = int((x * UNIT).floor())
        return Size(1, log, log + 1) if x else ONE
    near, far = _unlog(x.low, False), _unlog(x.high, True)
    return Size(1, *{1: (near, far), -1: (-far, -near), 0: (-far, far)}[x.sign])


def log(x: Number) -> Number:
    sign = sign_of(x)
    if sign != 1:
        raise Unsure if sign is None else NoValue
    _, low, high = size(x)
    if low == high == 0:
        return ZERO
    near, far = sorted((abs(low), abs(high)))
    most = OPEN if far > _FINITE else _above(math.log(far)) - _below(math.log(UNIT))
    if low <= 0 <= high:
        return _unsigned(most)
    return Size(1 if low > 0 else -1, _below(math.log(near)) - _above(math.log(UNIT)), most)


def log_of_sum(terms: Sequence[Number]) -> Number:
    """log(sum(terms)), without losing a tiny term that stands beside 1."""
    terms = gathered(terms)
    if len(terms) > 1 and type(terms[-1]) is fmpq and terms[-1] == 1:
        rest = size(add(terms[:-1]))
        if rest.high < -25 * UNIT:
            return Size(rest.sign, rest.low - UNIT // 10**10, rest.high + UNIT // 10**10)
    return log(add(terms))


def maximum(a: Number, b: Number) -> Number:
    sign = sign_of(add([a, negative(b)]))
    if sign is not None:
        return a if sign > 0 else b
    if is_zero(a) or is_zero(b):
        raise Unsure
    a, b = size(a), size(b)
    if a.sign != b.sign or not a.sign:
        return _unsigned(max(a.high, b.high))
    pick = max if a.sign > 0 else min
    return Size(a.sign, pick(a.low, b.low), pick(a.high, b.high))


def ceiling(x: Number) -> Number:
    if not isinstance(x, Size):
        return fmpq(x.ceil())
    if x.sign and x.high < 0:
        return ONE if x.sign > 0 else ZERO
    if x.sign > 0:
        return Size(1, max(x.low, 0), total([x, Size(1, 0, 0)]).high)
    if x.sign < 0 and x.low > 0:
        return Size(-1, max(0, size(add([x, ONE])).low), x.high)
    raise Unsure


def factorial(x: Number) -> Number:
    """From 1 on, x! lies between 2.5 and 2.73 times sqrt(x)*(x/e)^x, by Stirling's formula."""
    if is_zero(x):
        return ONE
    if sign_of(x) == 1 and size(x).high <= 0:
        return Size(1, size(fmpq(88, 100)).low, 0)
    if sign_of(x) != 1 or size(x).low < 0:
        raise Unsure
    factor = Size(1, size(fmpq(5, 2)).low, size(fmpq(273, 100)).high)
    return product([factor, power(x, ONE / 2), exp(product([x, add([log(x), -ONE])]))])

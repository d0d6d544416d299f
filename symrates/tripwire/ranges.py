"""Enclosures of a sum, an integral, a supremum or an infimum, by cutting its range into pieces.

The body is evaluated on each piece as a whole. A few dozen pieces fix a power of the scale, but
not a log. With an end at 0 or at infinity, the enclosure may be open above.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

from flint import fmpq

from symrates.tripwire import sizes
from symrates.tripwire.sizes import ONE, OPEN, UNIT, ZERO, Number, Size, Unsure

#: The body, where the index has some value.
Body = Callable[[Number], Number]
#: The logs of the ends of a stretch of the index, in the units of `sizes`.
_Piece = tuple[int, int]
_FIRST_PIECES, _HALVINGS, _FEW_TERMS = 8, 16, 24


def enclosure(kind: str, body: Body, low: Number, high: Number | None, reach: int) -> Number:
    """`high` is None for infinity. An endless range is cut up to `reach` beyond its other end."""
    if kind == "Sum" and isinstance(low, fmpq):
        if isinstance(high, fmpq) and high - low < _FEW_TERMS:
            return sizes.add([body(fmpq(k)) for k in range(int(low.ceil()), int(high.floor()) + 1)])
        if not low:
            return sizes.add([body(ZERO), enclosure(kind, body, ONE, high, reach)])
    if sizes.sign_of(low) not in (0, 1) or (high is not None and sizes.sign_of(high) != 1):
        raise Unsure
    start = Size(1, -OPEN, -OPEN) if sizes.is_zero(low) else sizes.size(low)
    end = Size(1, OPEN, OPEN) if high is None else sizes.size(high)
    if end.low <= start.high or sizes.is_tower(start) or sizes.is_tower(end):
        raise Unsure
    first = start.low if start.low > -OPEN else min(0, end.low) - reach
    last = end.high if end.high < OPEN else max(0, start.high) + reach
    cuts = (first + (last - first) * k // _FIRST_PIECES for k in range(_FIRST_PIECES + 1))

    def on(piece: _Piece) -> Size:
        value = body(Size(1, *piece))
        if sizes.is_zero(value):
            raise Unsure
        value = sizes.size(value)
        # An open end is no number, so the length up to it must not count towards a lower limit.
        surely = max(piece[0], start.high), min(piece[1], end.low, last)
        if kind in ("Sum", "Integral"):
            length = extent(surely, piece, is_counted=kind == "Sum")
            return Size(value.sign, value.low + length.low, value.high + length.high)
        if value.sign != 1 or surely[0] > surely[1]:
            raise Unsure
        return value if kind == "Sup" else sizes.size(sizes.power(value, -ONE))

    parts = {piece: on(piece) for piece in pairwise(sorted({start.low, *cuts, end.high}))}
    for _ in range(_HALVINGS):
        finite = (piece for piece in parts if first <= piece[0] < piece[1] - 1 < last)
        if (largest := max(finite, key=lambda piece: parts[piece].high, default=None)) is None:
            break
        del parts[largest]
        halves = pairwise((largest[0], sum(largest) // 2, largest[1]))
        parts |= {half: on(half) for half in halves}
    if kind in ("Sum", "Integral"):
        return sizes.add([*parts.values()])
    top = Size(1, max(x.low for x in parts.values()), max(x.high for x in parts.values()))
    return top if kind == "Sup" else sizes.power(top, -ONE)


def extent(surely: _Piece, at_most: _Piece, *, is_counted: bool) -> Size:
    """The length of a piece, or its number of whole numbers, which is within 1 of that."""

    def length(piece: _Piece, slack: int) -> Size:
        ends = Size(1, piece[1], piece[1]), Size(-1, piece[0], piece[0])
        return sizes.size(sizes.add([*ends, fmpq(slack * is_counted)]))

    least = length(surely, -1)
    is_known = least.sign == 1 and surely[1] - surely[0] > UNIT // 10**6
    return Size(1, least.low if is_known else -OPEN, length(at_most, 1).high)

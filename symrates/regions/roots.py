"""The real roots of a polynomial in one variable, each held in an interval that shrinks on demand.

By Descartes' rule a polynomial has no positive root if its coefficients never change sign, and one
if they change sign once. Otherwise the half-line is cut in two, and each part is mapped back onto
the whole of it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from flint import fmpq, fmpz_poly

from symrates.obstacles import Obstacle

_STRETCH = fmpz_poly([1, 2])
# Roots that this many halvings do not part are taken to coincide.
_MOST_HALVINGS = 1000


class Coincidence(Obstacle):
    """A sample fell on a root, or two roots could not be told apart. Nothing is concluded."""

    def __init__(self) -> None:
        super().__init__("two borders between cases are too close to tell apart; set a parameter")


class RootOf(NamedTuple):
    """One real root of a polynomial, as plain data."""

    #: The lowest power comes first.
    coefficients: tuple[int, ...]
    #: How many real roots lie before it.
    position: int


class Root:
    """The one root of `polynomial` strictly between `low` and `high`, or their common value."""

    __slots__ = ("high", "low", "owner", "polynomial", "rises")

    def __init__(self, polynomial: fmpz_poly, low: fmpq, high: fmpq, owner: Any) -> None:
        self.polynomial, self.low, self.high, self.owner = polynomial, low, high, owner
        self.rises = low is not high and polynomial(high) > 0

    def cut(self, at: fmpq) -> None:
        if not (value := self.polynomial(at)):
            self.low = self.high = at
        elif (value > 0) == self.rises:
            self.high = at
        else:
            self.low = at

    def halve(self) -> None:
        if self.low is not self.high:
            self.cut((self.low + self.high) / 2)

    def narrow(self, bits: int) -> None:
        """To a width of at most 2^-bits. Newton's method proposes the cuts."""
        slope = self.polynomial.derivative()
        while (width := self.high - self.low) * (1 << bits) > 1:
            middle = (self.low + self.high) / 2
            grain = 1 << min(bits + 2, 3 * int(1 / width).bit_length() // 2 + 4)
            steepness = slope(middle)
            guess = middle - self.polynomial(middle) / steepness if steepness else middle
            for step in (-1, 2):
                if self.low < (at := fmpq((guess * grain).floor() + step, grain)) < self.high:
                    self.cut(at)
            self.halve()

    def is_below(self, position: fmpq) -> bool:
        if self.low < position < self.high:
            self.cut(position)
        if self.low is self.high and self.low == position:
            raise Coincidence
        return self.high <= position

    def precedes(self, other: Root) -> bool:
        """Whether this is the other root, or lies before it."""
        if self is other:
            return True
        for _ in range(_MOST_HALVINGS):
            if self.high < other.low:
                return True
            if other.high < self.low:
                return False
            if self.low is self.high and other.low is other.high:
                break
            self.halve()
            other.halve()
        raise Coincidence


def real_roots(
    polynomial: fmpz_poly, owner: Any, *, positive: bool, tick: Callable[[], object]
) -> list[Root]:
    """In increasing order. `tick` is called now and then, and may raise to end the search."""
    coefficients = polynomial.coeffs()
    if len(coefficients) == 2:
        root = fmpq(-coefficients[0], coefficients[1])
        if positive and not root:
            raise Coincidence
        return [] if positive and root < 0 else [Root(polynomial, root, root, owner)]
    if not (coefficients and coefficients[0]):
        raise Coincidence
    intervals = list(_isolated(polynomial, tick))
    if not positive:
        mirrored = _isolated(polynomial(fmpz_poly([0, -1])), tick)
        intervals = [(-high, -low) for low, high in mirrored][::-1] + intervals
    return [Root(polynomial, low, high, owner) for low, high in intervals]


def sign_changes(coefficients: list[Any]) -> int:
    signs = [c > 0 for c in coefficients if c]
    return sum(map(bool.__ne__, signs, signs[1:]))


def _isolated(polynomial: fmpz_poly, tick: Callable[[], object]) -> Iterator[tuple[fmpq, fmpq]]:
    """Intervals with one positive root each, from left to right."""
    # The positive roots of `part` stand for those between start/(2^depth - start) and the same
    # with start + 1. Only the last interval of each depth is infinite.
    pending = [(polynomial, 0, 0)]
    while pending:
        part, start, depth = pending.pop()
        coefficients = part.coeffs()
        changes, rest = sign_changes(coefficients), (1 << depth) - start
        if changes == 1 and rest > 1:
            yield fmpq(start, rest), fmpq(start + 1, rest - 1)
        elif changes == 1:
            high = fmpq(2 * start + 1)
            while polynomial(high) * polynomial.leading_coefficient() <= 0:
                high *= 16
            yield fmpq(start), high
        elif changes:
            if depth > 5:
                tick()
            right = part(_STRETCH)
            if depth > _MOST_HALVINGS or not right[0]:
                raise Coincidence
            left = fmpz_poly(fmpz_poly(coefficients[::-1])(_STRETCH).coeffs()[::-1])
            pending += [(right, 2 * start + 1, depth + 1), (left, 2 * start, depth + 1)]

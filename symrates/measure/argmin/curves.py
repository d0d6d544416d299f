"""Straight lines below and above the two convex curves that link the logs of a formula's parts.

Each line is a formula of SMT-LIB in exact fractions, rounded to its safe side.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from flint import arb, fmpq

from symrates.precision import precision

#: No line is laid further out than this, since its slope would be a huge fraction.
_LARGEST_LOG = 700
#: A tangent may have any slope, and z3 is quicker with short fractions.
_SLOPE_BITS = 20


class Curve(ABC):
    """`y = f(x)`, for a convex and rising f. Both x and y are linear terms."""

    def __init__(self, x: str, y: str, needs_chords: bool) -> None:
        self._x, self._y, self.needs_chords = x, y, needs_chords
        self._knots: set[float] = set()
        self._chords: set[tuple[float, float]] = set()

    @abstractmethod
    def _height(self, x: Any) -> Any: ...

    @abstractmethod
    def _tangent(self, x: Any) -> tuple[Any, Any]:
        """An exact slope, and a ball around the intercept of the tangent that has it."""

    def lines(self, places: list[float]) -> Iterator[str]:
        """The new tangents at these places, and the new chords between all places so far."""
        new = {max(-_LARGEST_LOG, min(x, _LARGEST_LOG)) for x in places} - self._knots
        self._knots |= new
        for x in sorted(new):
            slope, intercept = self._tangent(arb(x))
            yield f"(>= {self._y} (+ (* {literal(slope)} {self._x}) {down(intercept.lower())}))"
        if self.needs_chords:
            chords = set(pairwise([-float("inf"), *sorted(self._knots)])) - self._chords
            self._chords |= chords
            yield from (self._chord(*chord) for chord in sorted(chords))

    def _chord(self, start: float, end: float) -> str:
        x, y, right = self._x, self._y, literal(arb(end).fmpq())
        last = _short_above(self._height(arb(end)))
        if start == -float("inf"):
            return f"(or (> {x} {right}) (<= {y} {literal(last)}))"
        left, first = arb(start).fmpq(), _short_above(self._height(arb(start)))
        slope = _short_above(arb((last - first) / (arb(end).fmpq() - left)))
        line = f"(+ {literal(first)} (* {literal(slope)} (- {x} {literal(left)})))"
        return f"(or (< {x} {literal(left)}) (> {x} {right}) (<= {y} {line}))"


class Exponential(Curve):
    def _height(self, x: Any) -> Any:
        return x.exp()

    def _tangent(self, x: Any) -> tuple[Any, Any]:
        slope = _short_above(x.exp(), _SLOPE_BITS)
        return slope, arb(slope) * (1 - arb(slope).log())


class LogOfSum(Curve):
    """log(1 + exp(x)). Its tangents are the AM-GM inequality, with the slope as one weight."""

    def _height(self, x: Any) -> Any:
        return x.exp().log1p()

    def _tangent(self, x: Any) -> tuple[Any, Any]:
        weight = _short_above(1 / (1 + abs(x).exp()), _SLOPE_BITS)
        w = arb(weight)
        return weight if x < 0 else 1 - weight, -w * w.log() - (1 - w) * (-w).log1p()


def _short_above(ball: Any, bits: int = 48) -> Any:
    """A fraction of few digits that is not less."""
    with precision(bits):
        return ball.upper().fmpq()


def down(number: Any) -> str:
    """A short fraction that is not greater than an exact number."""
    if abs(number) < 1e-300:
        return "0.0" if number >= 0 else literal(fmpq(-1, 2**990))
    with precision(60):
        return literal(number.lower().fmpq())


def up(number: Any) -> str:
    return f"(- {down(number.neg(exact=True))})"


def literal(fraction: Any) -> str:
    text = f"(/ {abs(fraction.p)}.0 {fraction.q}.0)"
    return f"(- {text})" if fraction < 0 else text

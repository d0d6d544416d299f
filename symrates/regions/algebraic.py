"""Exact arithmetic at a point with irrational coordinates, as on a curved boundary."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import total_ordering
from itertools import pairwise
from typing import Any

import sympy as sp
from flint import fmpq, fmpq_poly

from symrates.obstacles import Obstacle

# The largest degree of a field that joins several irrational coordinates.
_LARGEST_DEGREE = 16


@dataclass(frozen=True)
class NumberField:
    """The rationals with the one root of `modulus` between `low` and `high`."""

    modulus: fmpq_poly
    low: fmpq
    high: fmpq

    def sign(self, element: fmpq_poly) -> int:
        """By the Sturm-Tarski theorem, which needs no rounding."""
        if element.degree() <= 0:
            return (element[0] > 0) - (element[0] < 0)
        chain = [self.modulus, self.modulus.derivative() * element % self.modulus]
        while remainder := -(chain[-2] % chain[-1]):
            chain.append(remainder)

        def changes(x: fmpq) -> int:
            values = (value for polynomial in chain if (value := polynomial(x)))
            return sum((a > 0) != (b > 0) for a, b in pairwise(values))

        return changes(self.low) - changes(self.high)


@total_ordering
class Algebraic:
    """A polynomial in the field's root. It mixes with integers and flint's rationals."""

    __hash__ = None  # type: ignore[assignment]
    #: For a coordinate, the same number in SymPy.
    exact: sp.Expr

    def __init__(self, field: NumberField, element: Any) -> None:
        self.field, self.element = field, fmpq_poly(element) % field.modulus

    def __add__(self, other: Any) -> Algebraic:
        return Algebraic(self.field, self.element + getattr(other, "element", other))

    def __mul__(self, other: Any) -> Algebraic:
        return Algebraic(self.field, self.element * getattr(other, "element", other))

    def __rtruediv__(self, other: Any) -> Algebraic:
        return Algebraic(self.field, self.element.xgcd(self.field.modulus)[1]) * other

    def __truediv__(self, other: Any) -> Algebraic:
        return self * (fmpq(1) / other)

    def __neg__(self) -> Algebraic:
        return self * -1

    def __sub__(self, other: Any) -> Algebraic:
        return self + -other

    __radd__, __rmul__ = __add__, __mul__

    def __bool__(self) -> bool:
        return bool(self.element)

    def __eq__(self, other: object) -> bool:
        return not self - other

    def __lt__(self, other: Any) -> bool:
        return self.field.sign((self - other).element) < 0


def exact_value(value: Any) -> sp.Expr:
    """A coordinate, or a value of a z3 model, in SymPy."""
    if isinstance(value, Algebraic):
        return value.exact
    if isinstance(value, fmpq):
        return sp.Rational(int(value.p), int(value.q))
    return sp.Poly(value.coefficients, sp.Dummy()).real_roots()[value.position]


def in_one_field(numbers: Sequence[sp.Expr]) -> list[Any]:
    """The numbers as `fmpq` if they all are rational, and otherwise as `Algebraic`."""
    irrational = [number for number in numbers if not number.is_Rational]
    if not irrational:
        return [_rational(number) for number in numbers]
    degrees = [sp.minimal_polynomial(number, polys=True).degree() for number in irrational]
    if len(degrees) > 1 and math.prod(degrees) > _LARGEST_DEGREE:
        raise Obstacle("several boundaries meet at a point of too high an algebraic degree")
    modulus, weights, elements = sp.primitive_element(irrational, ex=True, polys=True)
    root = sp.Add(*(weight * number for weight, number in zip(weights, irrational, strict=True)))
    centre, radius = _rational(sp.Rational(root.evalf(60))), fmpq(1, 10**40)
    field = NumberField(_polynomial(modulus.all_coeffs()), centre - radius, centre + radius)
    found = dict(zip(irrational, map(_polynomial, elements), strict=True))
    coordinates = [Algebraic(field, found[n] if n in found else _rational(n)) for n in numbers]
    for coordinate, number in zip(coordinates, numbers, strict=True):
        coordinate.exact = number
    return coordinates


def _rational(number: Any) -> fmpq:
    return fmpq(int(number.numerator), int(number.denominator))


def _polynomial(highest_first: Sequence[Any]) -> fmpq_poly:
    return fmpq_poly([_rational(c) for c in reversed(highest_first)])

"""Exact arithmetic at a point with irrational coordinates, as on a curved boundary."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import total_ordering
from itertools import count
from typing import Any, NamedTuple

import sympy as sp
from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_poly, fmpz_poly

from symrates.obstacles import Obstacle
from symrates.regions.roots import Root, RootOf, real_roots

# The largest product of degrees for which one field is joined with another irrational number.
_LARGEST_DEGREE = 150
_X = fmpq_poly([0, 1])


def _enclosure(element: fmpq_poly, root: Root) -> tuple[fmpq, fmpq]:
    """Bounds on the value of a polynomial at a root."""
    majorant, size = fmpq_poly([abs(c) for c in element.coeffs()]), abs(root.low)
    value, error = element(root.low), majorant(size + root.high - root.low) - majorant(size)
    return value - error, value + error


@total_ordering
class Algebraic:
    """A polynomial in a root of an irreducible polynomial. It mixes with flint's rationals."""

    __hash__ = None  # type: ignore[assignment]

    def __init__(self, root: Root, element: Any) -> None:
        self.root, self.element = root, fmpq_poly(element) % root.polynomial

    def __add__(self, other: Any) -> Algebraic:
        return Algebraic(self.root, self.element + getattr(other, "element", other))

    def __mul__(self, other: Any) -> Algebraic:
        return Algebraic(self.root, self.element * getattr(other, "element", other))

    def __rtruediv__(self, other: Any) -> Algebraic:
        return Algebraic(self.root, self.element.xgcd(fmpq_poly(self.root.polynomial))[1]) * other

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
        """A nonzero element has a nonzero value, so narrowing the root comes to an end."""
        gap, bits = (self - other).element, 32
        while True:
            low, high = _enclosure(gap, self.root)
            if high < 0 or low >= 0:
                return high < 0
            self.root.narrow(bits := 2 * bits)

    def as_root(self) -> fmpq | RootOf:
        if self.element.degree() <= 0:
            return self.element[0]
        polynomial = _multiplication(self.element, self.root.polynomial).minpoly().numer()
        position = sum(not self < root.high for root in _all_roots(polynomial))
        return RootOf(tuple(map(int, polynomial.coeffs())), position)


class Quotient(NamedTuple):
    """A coordinate that is a rational function of the other coordinates."""

    above: fmpq_mpoly
    below: fmpq_mpoly


def resolved(point: Sequence[Any], coordinate: Any) -> Any:
    """A coordinate in a form that needs no other."""
    if not isinstance(coordinate, Quotient):
        return coordinate
    degrees = zip(*(polynomial.degrees() for polynomial in coordinate), strict=True)
    used = zip(point, (max(both) > 0 for both in degrees), strict=True)
    numbers = in_one_field([resolved(point, c) if is_used else fmpq(1) for c, is_used in used])
    quotient = evaluated(coordinate.above, numbers) / evaluated(coordinate.below, numbers)
    return quotient if isinstance(quotient, fmpq) else quotient.as_root()


def evaluated(polynomial: fmpq_mpoly, values: Sequence[Any]) -> Any:
    """The first value, at least, is `Algebraic` if any is."""
    if isinstance(values[0], fmpq):
        return polynomial(*values)
    terms = (
        math.prod((v for v, k in zip(values, powers, strict=True) for _ in range(k)), start=c)
        for powers, c in polynomial.terms()
    )
    return sum(terms, values[0] * 0)


def approximately(value: Algebraic | RootOf | fmpq) -> fmpq:
    """A rational as it is, and any other number to 60 binary places."""
    number = in_one_field([value])[0] if isinstance(value, RootOf) else value
    if isinstance(number, fmpq):
        return number
    number.root.narrow(100)
    return fmpq(2 * (number.element(number.root.low) * 2**60).floor() + 1, 2**61)


def exact_value(value: Algebraic | RootOf | fmpq) -> sp.Expr:
    """A coordinate of a `Point`, or one that `Reals` found, in SymPy."""
    if isinstance(value, Algebraic):
        value = value.as_root()
    if isinstance(value, fmpq):
        return sp.Rational(int(value.p), int(value.q))
    return sp.rootof(sp.Poly(value.coefficients[::-1], sp.Symbol("x")), value.position)


def in_one_field(numbers: Sequence[sp.Expr | RootOf | fmpq]) -> list[Any]:
    """The numbers as `fmpq` if they all are rational, and otherwise as `Algebraic`."""
    field: Root | None = None
    elements: list[fmpq_poly] = []
    for number in map(_rational_or_root, numbers):
        if isinstance(number, fmpq):
            elements.append(fmpq_poly([number]))
        elif field is None:
            field = number
            elements.append(_X)
        else:
            field, old, new = _joined(field, number)
            elements = [*(element(old) % field.polynomial for element in elements), new]
    return [Algebraic(field, element) if field else element[0] for element in elements]


def _rational_or_root(number: sp.Expr | RootOf | fmpq) -> fmpq | Root:
    if isinstance(number, fmpq):
        return number
    if isinstance(number, RootOf):
        return _rational_if_exact(_all_roots(fmpz_poly(list(number.coefficients)))[number.position])
    if number.is_Rational:
        return fmpq(number.p, number.q)
    scale, rest = number.as_coeff_Mul()
    if isinstance(rest, sp.CRootOf):
        unscaled = fmpq_poly([int(c) for c in rest.poly.all_coeffs()[::-1]])
        roots = _all_roots(unscaled(_X * fmpq(scale.q, scale.p)).numer())
        return roots[rest.index if scale > 0 else -1 - rest.index]
    coefficients = sp.minimal_polynomial(number, polys=True).all_coeffs()
    roots = _all_roots(fmpz_poly([int(c) for c in coefficients[::-1]]))
    return _rational_if_exact(next(root for root in roots if number < exact_value(root.high)))


def _all_roots(polynomial: fmpz_poly) -> list[Root]:
    """In increasing order, each as a root of its irreducible factor."""
    roots: list[Root] = []
    for factor, _ in polynomial.factor()[1]:
        for root in real_roots(factor, None, positive=False, tick=int):
            roots.insert(sum(other.precedes(root) for other in roots), root)
    return roots


def _rational_if_exact(root: Root) -> fmpq | Root:
    return root.low if root.polynomial.degree() == 1 else root


def _multiplication(element: fmpq_poly, modulus: fmpz_poly) -> fmpq_mat:
    """The matrix whose column k is the element times the k-th power of the root."""
    size = modulus.degree()
    columns = [element.left_shift(k) % modulus for k in range(size)]
    return fmpq_mat([[column[k] for column in columns] for k in range(size)])


def _joined(first: Root, second: Root) -> tuple[Root, fmpq_poly, fmpq_poly]:
    """A root `first + k*second` that generates both, and the two as polynomials in it."""
    m, n = first.polynomial.degree(), second.polynomial.degree()
    if m * n > _LARGEST_DEGREE:
        raise Obstacle("several boundaries meet at a point of too high an algebraic degree")
    a, b = (_multiplication(_X, root.polynomial) for root in (first, second))
    basis = [(i, j) for i in range(m) for j in range(n)]
    by_first = fmpq_mat([[a[i, p] * int(j == q) for p, q in basis] for i, j in basis])
    by_second = fmpq_mat([[b[j, q] * int(i == p) for p, q in basis] for i, j in basis])
    # All but a few k give the sums of all pairs of conjugates different values.
    for k in count(1):
        sums = (by_both := by_first + by_second * k).charpoly()
        if sums.gcd(sums.derivative()).is_constant():
            break
    powers = [fmpq_mat(m * n, 1, [1] + [0] * (m * n - 1))]
    while len(powers) < m * n:
        powers.append(by_both * powers[-1])
    spanning = fmpq_mat([power.entries() for power in powers]).transpose()
    written = fmpq_poly(spanning.solve(by_second * powers[0]).entries())
    roots, bits = _all_roots(sums.numer()), 8
    while len(roots) > 1:
        bits *= 2
        for root in (first, second, *roots):
            root.narrow(bits)
        low, high = first.low + k * second.low, first.high + k * second.high
        roots = [root for root in roots if low <= root.high and root.low <= high]
    return roots[0], _X - k * written, written % roots[0].polynomial

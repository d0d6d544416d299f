"""Exact exponents: rational numbers, and rational functions of the parameters.

The last generator of every polynomial ring is epsilon, a positive number that is as small as the
argument needs. Only the facts about logs and exponentials use it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly

from symrates.obstacles import Obstacle

# flint cannot be interrupted, so its operands are kept small.
_MOST_TERMS = 5000


class RationalFunction:
    """A quotient of polynomials in lowest terms that is not constant. Build it with `ratio`."""

    __slots__ = ("_hash", "den", "num")

    def __init__(self, num: fmpq_mpoly, den: fmpq_mpoly) -> None:
        self.num, self.den = num, den
        self._hash = 0

    def __add__(self, other: Exponent | int) -> Exponent:
        if not isinstance(other, RationalFunction):
            shift = other if self.den.is_one() else self.den * other
            return RationalFunction(self.num + shift, self.den)
        if self.den == other.den:
            return ratio(self.num + other.num, self.den)
        if self.den.is_one() or other.den.is_one():
            # The sum with a polynomial is in lowest terms as it stands.
            whole, part = (self, other) if self.den.is_one() else (other, self)
            _check_size(num := whole.num * part.den + part.num, part.den)
            return RationalFunction(num, part.den)
        return ratio(self.num * other.den + other.num * self.den, self.den * other.den)

    def __mul__(self, other: Exponent | int) -> Exponent:
        if isinstance(other, RationalFunction):
            den = self.den if other.den.is_one() else self.den * other.den
            return ratio(self.num * other.num, den)
        if other == ONE:
            return self
        return RationalFunction(self.num * other, self.den) if other else ZERO

    def __truediv__(self, other: Exponent | int) -> Exponent:
        return self * (ONE / other)

    def __rtruediv__(self, other: fmpq | int) -> Exponent:
        return ratio(self.den * other, self.num)

    def __pow__(self, power: int) -> Exponent:
        if power < 0:
            return (ONE / self) ** -power
        return ratio(self.num**power, self.den**power)

    def __neg__(self) -> Exponent:
        return RationalFunction(-self.num, self.den)

    def __sub__(self, other: Exponent | int) -> Exponent:
        return self + -other

    def __rsub__(self, other: fmpq | int) -> Exponent:
        return -self + other

    __radd__ = __add__
    __rmul__ = __mul__

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, RationalFunction) and self.num == other.num and self.den == other.den
        )

    def __hash__(self) -> int:
        self._hash = self._hash or hash((str(self.num), len(self.den)))
        return self._hash

    def __repr__(self) -> str:
        return f"({self.num})/({self.den})"


#: An `fmpq` or a `RationalFunction`. The two mix freely, which flint's stubs cannot express.
Exponent: TypeAlias = Any

ZERO, ONE = fmpq(0), fmpq(1)


def ratio(num: fmpq_mpoly, den: fmpq_mpoly) -> Exponent:
    if num.is_zero():
        return ZERO
    _check_size(num, den)
    if not den.is_one():
        if not (common := num.gcd(den)).is_one():
            num, den = num / common, den / common
        if (leading := den.leading_coefficient()) != ONE:
            num, den = num * (ONE / leading), den * (ONE / leading)
    if den.is_one() and num.is_constant():
        return num.leading_coefficient()
    return RationalFunction(num, den)


def _check_size(num: fmpq_mpoly, den: fmpq_mpoly) -> None:
    if len(num) + len(den) > _MOST_TERMS:
        raise Obstacle("an exponent is too large a polynomial in the parameters; set a parameter")


def has_epsilon(exponent: Exponent) -> bool:
    return isinstance(exponent, RationalFunction) and (
        exponent.num.degrees()[-1] > 0
        or (not exponent.den.is_one() and exponent.den.degrees()[-1] > 0)
    )


def by_powers_of_epsilon(polynomial: fmpq_mpoly) -> list[fmpq_mpoly]:
    """The coefficients of the powers of epsilon, the lowest power first."""
    coefficients: dict[int, dict[tuple[int, ...], fmpq]] = {}
    for powers, coefficient in polynomial.terms():
        coefficients.setdefault(int(powers[-1]), {})[(*powers[:-1], 0)] = coefficient
    return [polynomial.context().from_dict(coefficients[k]) for k in sorted(coefficients)]


# A set of signs is a sum of these bits.
NEGATIVE, NULL, POSITIVE = 1, 2, 4
ANY_SIGN = NEGATIVE | NULL | POSITIVE
SINGLE_SIGNS = {NEGATIVE: -1, NULL: 0, POSITIVE: 1}


@dataclass(frozen=True, eq=False)
class Factor:
    """A polynomial in the parameters. Those of a cell are irreducible, and each exists once."""

    polynomial: fmpq_mpoly


#: The parameters at which each factor has one of the given signs.
Cube: TypeAlias = dict[Factor, int]


@dataclass(frozen=True)
class Junction:
    """All, or any, of some conditions on the parameters."""

    every: bool
    members: tuple[Junction | Cube, ...]

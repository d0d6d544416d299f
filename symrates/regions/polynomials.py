"""The polynomials of one parameter space: their factors, their resultants and where they vanish.

flint cannot be interrupted, so the cost of each long operation is estimated before it starts.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache, reduce

import sympy as sp
from flint import fmpq, fmpq_mpoly

from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE, ZERO, Factor
from symrates.obstacles import Obstacle
from symrates.regions.trees import ALL, NOTHING, Tree, joined, literal

Factorisation = tuple[int, list[tuple[Factor, int]]]

# Each limit keeps one call to flint well under a second.
_MOST_TERMS, _MOST_DEGREE, _MOST_BITS = 5000, 300, 10_000
_MOST_WORK = 10**9


class TooLarge(Obstacle):
    def __init__(self) -> None:
        super().__init__("an exponent is too large a polynomial in the parameters; set a parameter")


def bit(sign: int) -> int:
    return 1 << (sign + 1)


def mirror(signs: int) -> int:
    return signs & NULL | (signs & NEGATIVE) << 2 | (signs & POSITIVE) >> 2


def complexity(factor: Factor) -> tuple[int, int]:
    return int(factor.polynomial.total_degree()), len(factor.polynomial)


class Polynomials:
    def __init__(self, is_positive: Sequence[bool]) -> None:
        """`is_positive` says which generators are positive throughout."""
        self.is_positive = is_positive
        self._factorisations: dict[str, Factorisation] = {}
        self.literal = cache(self._literal)
        self.degrees = cache(lambda factor: tuple(map(int, factor.polynomial.degrees())))
        self.has_fixed_sign = cache(lambda factor: self.is_plainly_positive(factor.polynomial))
        self._resultants: dict[tuple[Factor, Factor, int], Factorisation] = {}
        self.discriminant = cache(self._discriminant)
        self.linear_remainder = cache(_linear_remainder)

    @classmethod
    def of(cls, generators: Sequence[sp.Expr]) -> Polynomials:
        return cls([bool(g.is_Symbol and g.is_positive) for g in generators])

    def is_plainly_positive(self, polynomial: fmpq_mpoly) -> bool:
        if min(polynomial.coeffs()) <= ZERO:
            return False
        used = zip(self.is_positive, polynomial.degrees(), strict=True)
        return all(known for known, degree in used if degree)

    def factorise(self, polynomial: fmpq_mpoly) -> Factorisation:
        """A sign, and irreducible factors with their powers. Equal factors are one object."""
        key = str(polynomial)
        if key not in self._factorisations:
            check_size(polynomial)
            content, factors = _factored(polynomial)
            interned = [(self._interned(f), int(k)) for f, k in factors]
            self._factorisations[key] = (content > 0) - (content < 0), interned
        return self._factorisations[key]

    def _interned(self, irreducible: fmpq_mpoly) -> Factor:
        """Each factor comes in one normal form, so it is its own factorisation."""
        own = 1, [(Factor(irreducible), 1)]
        _, ((factor, _),) = self._factorisations.setdefault(str(irreducible), own)
        return factor

    def _literal(self, factor: Factor, signs: int) -> Tree:
        return self.signed(factor.polynomial, signs)

    def signed(self, polynomial: fmpq_mpoly, signs: int) -> Tree:
        """Where the polynomial has one of the signs."""
        return self.where(self.factorise(polynomial), signs)

    def where(self, factorisation: Factorisation, signs: int) -> Tree:
        """Where a product is defined and has one of the signs. A power may be negative."""
        unit, factors = factorisation
        factors = [(f, power) for f, power in factors if not self.has_fixed_sign(f)]
        if not (unit and factors):
            return ALL if bit(unit) & signs else NOTHING
        signs = signs if unit > 0 else mirror(signs)
        if len(factors) == 1 and factors[0][1] == 1:
            return literal(factors[0][0], signs)
        odd = [f for f, power in factors if power % 2]
        sides = [_parity(odd, side) for side in (NEGATIVE, POSITIVE) if side & signs]
        alternatives = [ALL] if len(sides) == 2 else sides
        if signs & NULL:
            alternatives += [literal(f, NULL) for f, power in factors if power > 0]
        nonzero = [f for f, power in factors if power < 0 or not signs & NULL]
        return joined(
            True,
            [joined(False, alternatives), Tree(True, dict.fromkeys(nonzero, NEGATIVE | POSITIVE))],
        )

    def resultant(self, first: Factor, second: Factor, index: int) -> Factorisation:
        if (found := self._resultants.get((first, second, index))) is None:
            found = self._zeros(resultant(first.polynomial, second.polynomial, index))
            self._resultants[first, second, index] = self._resultants[second, first, index] = found
        return found

    def _discriminant(self, factor: Factor, index: int) -> Factorisation:
        """Times the leading coefficient: it vanishes where roots meet or run off to infinity."""
        polynomial = factor.polynomial
        return self._zeros(resultant(polynomial, polynomial.derivative(index), index))

    def _zeros(self, polynomial: fmpq_mpoly) -> Factorisation:
        """As `factorise`, but with no factors if it plainly never vanishes."""
        sign = 1 if polynomial.leading_coefficient() > 0 else -1
        is_plain = polynomial and self.is_plainly_positive(polynomial * sign)
        return (sign, []) if is_plain else self.factorise(polynomial)


def _factored(polynomial: fmpq_mpoly) -> tuple[fmpq, list[tuple[fmpq_mpoly, int]]]:
    """Each factor has coprime whole coefficients, the first positive. flint is slow on a line."""
    if polynomial.total_degree() != 1:
        return polynomial.factor()
    first, *others = polynomial.coeffs()
    content = reduce(fmpq.gcd, others, abs(first)) * (1 if first > ZERO else -1)
    return content, [(polynomial * (1 / content), 1)]


def _linear_remainder(first: Factor, second: Factor, index: int) -> Factor | None:
    """A sum of multiples of the two that is linear in a generator, if Euclid's method meets one."""
    generator = first.polynomial.context().gen(index)
    pair = first.polynomial, second.polynomial
    while True:
        low, high = sorted(pair, key=lambda polynomial: polynomial.degrees()[index])
        *lower, leading = by_powers(low, index) or [low]
        if len(lower) <= 1:
            return Factor(low) if lower else None
        *others, top = by_powers(high, index)
        common = leading.gcd(top)
        shift = generator ** (len(others) - len(lower))
        pair = low, high * (leading / common) - low * shift * (top / common)
        check_size(pair[1])


def _parity(factors: Sequence[Factor], side: int) -> Tree:
    """Where the product of the factors has one strict sign."""
    if len(factors) <= 1:
        return literal(factors[0], side) if factors else ALL if side == POSITIVE else NOTHING
    first, second = factors[: len(factors) // 2], factors[len(factors) // 2 :]
    pairs = (POSITIVE, side), (NEGATIVE, mirror(side))
    return joined(False, (joined(True, [_parity(first, a), _parity(second, b)]) for a, b in pairs))


def resultant(first: fmpq_mpoly, second: fmpq_mpoly, index: int) -> fmpq_mpoly:
    own, other = first.degrees(), second.degrees()
    m, n = int(own[index]), int(other[index])
    if (m + n) * (len(first) + len(second)) > 100:
        spans = [int(a * n + b * m) for a, b in zip(own, other, strict=True)]
        spans = [span for i, span in enumerate(spans) if span and i != index]
        degree = int(first.total_degree() * n + second.total_degree() * m) - m * n
        terms = min(math.prod(span + 1 for span in spans), math.comb(degree + len(spans), degree))
        words = 1 + (_bits(first) * n + _bits(second) * m) / 64
        if m * n * terms**2 * words * max(1, math.sqrt(words / 20)) > _MOST_WORK:
            raise TooLarge
    return first.resultant(second, index)


def check_size(
    polynomial: fmpq_mpoly, terms: int = _MOST_TERMS, degree: int = _MOST_DEGREE
) -> None:
    if len(polynomial) > terms or polynomial.total_degree() > degree:
        raise TooLarge
    if polynomial and _bits(polynomial) > _MOST_BITS:
        raise TooLarge


def _bits(polynomial: fmpq_mpoly) -> int:
    return max(map(fmpq.height_bits, polynomial.coeffs()))


def by_powers(polynomial: fmpq_mpoly, index: int) -> list[fmpq_mpoly]:
    """The coefficients of the powers of one generator, the lowest first."""
    generator, coefficients = polynomial.context().gen(index), []
    while polynomial:
        polynomial, rest = divmod(polynomial, generator)
        coefficients.append(rest)
    return coefficients

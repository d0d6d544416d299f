"""Proofs that a cube is empty by an identity between polynomials, as in Handelman's theorem.

On the cube, each condition is a polynomial that is not negative. So is a product of two, and its
multiple by a monomial in positive generators. If such products, with weights that are not negative,
add up to a polynomial with no positive coefficient, then the sum and each product in it vanish
there. That is false if the sum has a term, or if one product is strictly positive.

The borders of cells are minors of one matrix, and Plücker's relations between those are such
identities. `rays` proposes the products, and the sum is checked here in exact arithmetic.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import combinations
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mat

from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE, Cube, Factor
from symrates.regions.numerical import loaded
from symrates.regions.polynomials import Polynomials

# The largest linear programme.
_MOST_MONOMIALS, _MOST_PRODUCTS = 500, 700
# A monomial is the number whose digits are its powers, in a base above every degree.
_BASE = _MOST_MONOMIALS
_MOST_BLOCKS = 512


class _Condition(NamedTuple):
    """The sign times the product of the factors is positive, or if not strict may be 0."""

    factors: tuple[Factor, ...]
    sign: int
    is_strict: bool
    degree: int


class _Block(NamedTuple):
    """A polynomial times each monomial that keeps it within a degree."""

    terms: dict[int, fmpq]
    shifts: list[int]
    columns: Any


class Products:
    def __init__(self, polynomials: Polynomials) -> None:
        self._polynomials = polynomials
        self._generators = cache(self._positive_generators)
        self._block = lru_cache(_MOST_BLOCKS)(self._multiples)

    def core(self, cube: Cube, excess: int, tick: Callable[[], object]) -> Cube | None:
        """Conditions of the cube that are proved to contradict each other, if some are found.

        The degree of a product may exceed that of every factor by `excess`.
        """
        conditions = [
            _Condition((factor,), sign, not signs & NULL, int(factor.polynomial.total_degree()))
            for factor, signs in cube.items()
            for sign, opposite in ((1, NEGATIVE), (-1, POSITIVE))
            if not signs & opposite and self._generators(factor)
        ]
        used = tuple(sorted({i for c in conditions for i in self._generators(*c.factors)}))
        if len(used) < 2:
            return None  # on a line, ordering the roots is quicker
        degree = excess + max(condition.degree for condition in conditions)
        conditions += [
            _Condition(
                a.factors + b.factors,
                a.sign * b.sign,
                a.is_strict and b.is_strict,
                a.degree + b.degree,
            )
            for a, b in combinations(conditions, 2)
            if excess > 1 and a.degree + b.degree <= degree
        ]
        height, *widths = (
            math.comb(degree - own + len(used), len(used))
            for own in (0, *(condition.degree for condition in conditions))
        )
        if height > _MOST_MONOMIALS or sum(widths) > _MOST_PRODUCTS:
            return None
        blocks = [self._block(condition.factors, used, degree) for condition in conditions]
        signs, strict = [c.sign for c in conditions], [c.is_strict for c in conditions]
        found = loaded("rays").ray([block.columns for block in blocks], signs, strict, tick)
        if found is None:
            return None
        columns = [
            (c, b, shift) for c, b in zip(conditions, blocks, strict=True) for shift in b.shifts
        ]
        monomials = list(_monomials(used, degree))
        chosen = [columns[j] for j in found[0]]
        if not _is_absurd(chosen, [monomials[i] for i in found[1]]):
            return None
        return {f: cube[f] for condition, _, _ in chosen for f in condition.factors}

    def _positive_generators(self, factor: Factor) -> list[int]:
        """Those in the factor; none, unless they are all positive."""
        used = [i for i, degree in enumerate(self._polynomials.degrees(factor)) if degree > 0]
        return used if all(self._polynomials.is_positive[i] for i in used) else []

    def _multiples(self, factors: tuple[Factor, ...], used: tuple[int, ...], degree: int) -> _Block:
        polynomial = math.prod((f.polynomial for f in factors[1:]), start=factors[0].polynomial)
        terms = {_code(powers): c for powers, c in polynomial.terms()}
        shifts = list(_monomials(used, degree - int(polynomial.total_degree())))
        places, largest = _monomials(used, degree), max(map(abs, terms.values()))
        rows = [[places[term + shift] for term in terms] for shift in shifts]
        values = [float(c / largest) for c in terms.values()]
        return _Block(terms, shifts, loaded("rays").block(len(places), rows, values))


def _is_absurd(products: Sequence[tuple[_Condition, _Block, int]], cancelled: list[int]) -> bool:
    """Whether the weights under which some monomials cancel give a contradiction."""
    entries = [b.terms.get(m - shift, 0) for m in cancelled for _, b, shift in products]
    matrix = fmpq_mat(len(cancelled), len(products), entries).numer_denom()[0]
    kernel, nullity = matrix.nullspace()
    weights = [abs(kernel[j, 0]) for j in range(len(products))] if nullity else []
    total: dict[int, fmpq] = {}
    is_strict = False
    for weight, (condition, block, shift) in zip(weights, products, strict=False):
        is_strict |= condition.is_strict and weight > 0
        weight *= condition.sign
        for term, c in block.terms.items():
            total[term + shift] = total.get(term + shift, 0) + c * weight
    left = [c for c in total.values() if c]
    return all(c < 0 for c in left) and (is_strict or bool(left))


def _code(powers: Sequence[int]) -> int:
    return sum(int(power) * _BASE**i for i, power in enumerate(powers) if power)


@cache
def _monomials(used: tuple[int, ...], degree: int) -> dict[int, int]:
    """Those of at most this degree in the generators, each with its position."""
    if not used:
        return {0: 0}
    codes = (
        power * _BASE ** used[0] + rest
        for power in range(degree + 1)
        for rest in _monomials(used[1:], degree - power)
    )
    return {code: position for position, code in enumerate(codes)}

"""Regions with few monomials, as unions of polyhedra in which each monomial is an unknown.

A point of the region gives a point of the polyhedra, so if they are empty, it is. The converse
holds where the borders are linear. Each polyhedron is decided by Fourier-Motzkin elimination.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import count
from operator import add, mul, sub

from flint import fmpq

from symrates.growth.exponents import ANY_SIGN, NEGATIVE, NULL, ONE, POSITIVE, ZERO, Cube, Factor
from symrates.regions.polynomials import Polynomials
from symrates.regions.trees import NOTHING, Tree, factors_of, holds, joined, literal, sign_bit

_MOST_MONOMIALS, _MOST_PAIRS, _MOST_POLYHEDRA = 7, 150, 150
#: The constant and the coefficients of a function that is not negative, and whether strictly so.
_Inequality = tuple[list[int], bool]
_Monomial = tuple[int, ...]


class TooMany(Exception):
    """The region has too many monomials or polyhedra for this method. Nothing is concluded."""


class Polyhedra:
    def __init__(self, polynomials: Polynomials) -> None:
        self._generators = polynomials.is_positive
        self._terms, self._rows = cache(_terms), cache(self._multiples)

    def candidate(self, region: Tree, tick: Callable[[], object]) -> list[fmpq] | None:
        """A point that may lie in the region. None proves it empty. Its factors are irreducible."""
        factors, size = factors_of(region), len(self._generators)
        if any(len(factor.polynomial) > 1 + _MOST_MONOMIALS for factor in factors):
            raise TooMany
        monomials = tuple(sorted({(0,) * size}.union(*map(self._terms, factors))))
        if len(monomials) > 1 + _MOST_MONOMIALS:
            raise TooMany
        rows = {factor: self._rows(factor, monomials) for factor in factors}
        positive = [
            ([int(other == m) for other in monomials], True)
            for m in monomials[1:]
            if self._is_positive(m)
        ]
        if (values := _Search(rows, positive, len(monomials), tick).solution(region)) is None:
            return None
        linear = {m.index(1): v for m, v in zip(monomials, values, strict=True) if sum(m) == 1}
        return [linear.get(i, ONE) for i in range(size)]

    def _is_positive(self, monomial: _Monomial) -> bool:
        return all(known for known, power in zip(self._generators, monomial, strict=True) if power)

    def _multiples(self, factor: Factor, monomials: Sequence[_Monomial]) -> list[list[int]]:
        """The factor, and its products with positive monomials that need no further unknown."""
        terms = self._terms(factor)
        rows, first = [[terms.get(m, 0) for m in monomials]], next(iter(terms))
        for shift in (tuple(map(sub, m, first)) for m in monomials if m != first):
            if self._is_positive(shift):
                shifted = {tuple(map(add, m, shift)): c for m, c in terms.items()}
                if all(m in monomials for m in shifted):
                    rows.append([shifted.get(m, 0) for m in monomials])
        return rows


def _terms(factor: Factor) -> dict[_Monomial, int]:
    """An irreducible factor has whole coefficients."""
    return {tuple(map(int, powers)): int(c) for powers, c in factor.polynomial.terms()}


class _Search:
    """A union is split only when the solution of what has been chosen so far lies outside it."""

    def __init__(
        self,
        rows: dict[Factor, list[list[int]]],
        given: list[_Inequality],
        size: int,
        tick: Callable[[], object],
    ) -> None:
        self._rows, self._given, self._size, self._tick = rows, given, size, tick
        self._visited = count()

    def solution(self, region: Tree) -> list[fmpq] | None:
        if region is NOTHING:
            return None
        if next(self._visited) > _MOST_POLYHEDRA:
            raise TooMany
        self._tick()
        signs, unions = (region.signs, region.subtrees) if region.every else ({}, (region,))
        if (values := _solution([*self._given, *self._inequalities(signs)], self._size)) is None:
            return None

        def sign(factor: Factor) -> int:
            return sign_bit(_value(self._rows[factor][0], values))

        for factor in (f for f, own in signs.items() if own == ANY_SIGN - NULL and sign(f) == NULL):
            sides = (joined(True, [region, literal(factor, s)]) for s in (NEGATIVE, POSITIVE))
            return next(filter(None, map(self.solution, sides)), None)
        if not (broken := [union for union in unions if not holds(union, sign)]):
            return values
        union = min(broken, key=lambda u: len(u.subtrees) + len(_open(u, signs)))
        rest = Tree(True, signs, tuple(other for other in unions if other is not union))
        for factor, own in _open(union, signs).items():
            if found := self.solution(joined(True, [rest, literal(factor, own)])):
                return found
            rest = joined(True, [rest, literal(factor, ANY_SIGN - own)])
        parts = (joined(True, [rest, subtree]) for subtree in union.subtrees)
        return next(filter(None, map(self.solution, parts)), None)

    def _inequalities(self, cube: Cube) -> Iterator[_Inequality]:
        for factor, signs in cube.items():
            for row in self._rows[factor]:
                if not signs & NEGATIVE:
                    yield row, not signs & NULL
                if not signs & POSITIVE:
                    yield [-c for c in row], not signs & NULL


def _open(union: Tree, known: Cube) -> Cube:
    """The signs in a union that are still possible."""
    return {f: signs for f, signs in union.signs.items() if signs & known.get(f, ANY_SIGN)}


def _value(row: list[int], values: list[fmpq]) -> fmpq:
    return sum(map(mul, values, row), ZERO)


def _solution(inequalities: list[_Inequality], size: int) -> list[fmpq] | None:
    """The first `size` values, of which the first is 1. Further coefficients must be 0."""
    if size == 1:
        is_met = all(row[0] > 0 if is_strict else row[0] >= 0 for row, is_strict in inequalities)
        return [ONE] if is_met else None
    last = size - 1
    lower = [entry for entry in inequalities if entry[0][last] > 0]
    upper = [entry for entry in inequalities if entry[0][last] < 0]
    rest = [entry for entry in inequalities if not entry[0][last]]
    # The limits of the only unknown are compared below, with no need to pair them.
    if size > 2:
        if len(lower) * len(upper) > _MOST_PAIRS:
            raise TooMany
        rest += [
            ([a[i] * -b[last] + b[i] * a[last] for i in range(last)], one or other)
            for a, one in lower
            for b, other in upper
        ]
    if (values := _solution(rest, last)) is None:
        return None
    lows, highs = (
        [(_value(row, values) / -row[last], is_strict) for row, is_strict in limits]
        for limits in (lower, upper)
    )
    if not (lows and highs):
        return [*values, max(lows)[0] + 1 if lows else min(highs)[0] - 1 if highs else ONE]
    low, high = max(lows)[0], min(highs)[0]
    if low > high or (low == high and (low, True) in lows + highs):
        return None
    return [*values, (low + high) / 2]

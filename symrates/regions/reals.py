"""Questions about regions of the parameter space, always within `assume`.

z3 answers them in a millisecond, until several curves of high degree meet. It can then take
minutes over the algebraic numbers of their corners. For such a *hard* region the interior goes to
`Covering`, flat borders are eliminated by substitution, and z3 sees only curved borders that
belong to the region. To prove a hard region empty it is first widened, so that there are none.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import sympy as sp
from flint import fmpq, fmpq_mpoly

from symrates.growth.exponents import (
    ANY_SIGN,
    NEGATIVE,
    NULL,
    POSITIVE,
    Cube,
    Factor,
    Junction,
)
from symrates.regions import smt
from symrates.regions.covering import Coincidence, Covering

_SMT = {
    0: "false",
    NEGATIVE: "(< {} 0)",
    NULL: "(= {} 0)",
    POSITIVE: "(> {} 0)",
    NEGATIVE | NULL: "(<= {} 0)",
    POSITIVE | NULL: "(>= {} 0)",
    NEGATIVE | POSITIVE: "(not (= {} 0))",
    ANY_SIGN: "true",
}
# Each coefficient of a widened polynomial moves by one part in this many.
_WIDENING = 4096
# The most that z3 may spend on an optional question.
_OPTIONAL_SECONDS = 1.0
# Beyond this many generators the covering is no faster than z3.
_MOST_COVERED = 4

_Region = Cube | Junction


def outside_of(cube: Cube) -> Junction:
    return Junction(False, tuple({factor: ANY_SIGN - signs} for factor, signs in cube.items()))


class Reals:
    def __init__(
        self,
        generators: Sequence[sp.Expr],
        assume: Junction,
        remaining: Callable[[], float],
    ) -> None:
        """The last generator is epsilon. `remaining` gives the seconds left, or raises."""
        self._names = [f"g{i}" for i in range(len(generators))]
        self._is_positive = [bool(g.is_Symbol and g.is_positive) for g in generators]
        self._assume, self._remaining = assume, remaining
        self._afresh = False
        self._covering = Covering(len(generators) - 1, remaining)
        self._polynomial = cache(self._polynomial_text)
        self._widened = cache(self._widened_literal)
        self._restricted = cache(self._restricted_factor)

    def is_plainly_positive(self, polynomial: fmpq_mpoly) -> bool:
        used = zip(self._is_positive, polynomial.degrees(), strict=True)
        return min(polynomial.coeffs()) > 0 and all(known for known, degree in used if degree)

    def is_hard(self, *regions: _Region) -> bool:
        factors = {factor for region in regions for factor, _ in _literals(region)}
        curved = sorted(
            (d for f in factors if (d := f.polynomial.total_degree()) > 1), reverse=True
        )
        return len(curved) > 5 or (len(curved) > 2 and curved[0] * curved[1] > 6)

    def find(self, inside: _Region, outside: Iterable[Cube] = ()) -> list[Any] | None:
        """The coordinates of a point in `inside` and in no cube of `outside`, if there is one."""
        region = _rest(inside, outside)
        point = self._find(region, math.inf)
        if point is None or all(isinstance(coordinate, fmpq) for coordinate in point):
            return point
        self._afresh = True
        try:
            return self._find(region, math.inf)
        finally:
            self._afresh = False

    def is_empty(
        self, inside: _Region, outside: Iterable[Cube] = (), *, insist: bool = False
    ) -> bool:
        """Whether `inside` lies within the cubes `outside`. True is always a proof.

        Unless the caller insists, a hard question may be answered False.
        """
        region = _rest(inside, outside)
        is_hard = self.is_hard(region)
        try:
            attempt = _mapped(region, self._widened) if is_hard else region
            if self._find(attempt, math.inf if insist else _OPTIONAL_SECONDS) is None:
                return True
        except TimeoutError:
            self._remaining()
            if insist:
                raise
        return insist and is_hard and self._find(region, math.inf) is None

    def _find(self, region: Junction, seconds: float) -> list[Any] | None:
        if any(isinstance(m, Junction) and not (m.every or m.members) for m in region.members):
            return None
        if self.is_hard(region) and len(self._names) <= _MOST_COVERED + 1:
            with suppress(Coincidence):
                return self._stratified(Junction(True, (self._assume, region)), seconds)
        return self._ask_z3(region, seconds)

    def _stratified(
        self, region: Junction, seconds: float, flats: Cube | None = None
    ) -> list[Any] | None:
        """A point of the region is interior to it, or lies on a border that the region includes.

        `flats` are the hyperplanes that have been substituted into the region so far.
        """
        flats = flats or {}
        if (point := self._covering.interior_point(region)) is not None:
            for flat in reversed(flats):
                index, value = _solved(flat)
                point[index] = value(*point, fmpq(0))
            return point
        for border in dict.fromkeys(f for f, signs in _literals(region) if signs & NULL):
            if border.polynomial.total_degree() == 1:
                on_it = _mapped(region, partial(self._on_flat, border))
                found = self._stratified(on_it, seconds, {**flats, border: NULL})
            else:
                found = self._ask_z3(Junction(True, (region, {**flats, border: NULL})), seconds)
            if found is not None:
                return found
            region = _mapped(region, partial(_off_border, border))
        return None

    def _on_flat(self, flat: Factor, factor: Factor, signs: int) -> _Region:
        polynomial = (restricted := self._restricted(flat, factor)).polynomial
        if not polynomial.is_constant():
            return {restricted: signs}
        value = polynomial.leading_coefficient() if polynomial else 0
        return Junction(bool(signs & (POSITIVE if value > 0 else NEGATIVE if value else NULL)), ())

    def _restricted_factor(self, flat: Factor, factor: Factor) -> Factor:
        index, value = _solved(flat)
        if not factor.polynomial.degrees()[index]:
            return factor
        generators = list(flat.polynomial.context().gens())
        generators[index] = value
        return Factor(factor.polynomial.compose(*generators))

    def _widened_literal(self, factor: Factor, signs: int) -> _Region:
        polynomial = factor.polynomial
        if not signs & NULL or polynomial.total_degree() == 1:
            return {factor: signs}
        ring = polynomial.context()
        margin = ring.from_dict({powers: abs(c) for powers, c in polynomial.terms()})
        margin = (margin if self.is_plainly_positive(margin) else ring.constant(1)) / _WIDENING
        sides = (
            (polynomial + margin, POSITIVE, NEGATIVE),
            (polynomial - margin, NEGATIVE, POSITIVE),
        )
        return {Factor(moved): sign for moved, sign, opposite in sides if not signs & opposite}

    def _ask_z3(self, region: Junction, seconds: float) -> list[Any] | None:
        question = f"(assert {self._text(self._assume)})(assert {self._text(region)})"
        left = min(seconds, self._remaining())
        try:
            found = smt.solution(self._names, question, left, afresh=self._afresh)
        except smt.Unknown:
            raise TimeoutError from None
        return found and found[:-1]

    def _text(self, region: _Region) -> str:
        if isinstance(region, Junction):
            members = " ".join(map(self._text, region.members))
            return f"(and true {members})" if region.every else f"(or false {members})"
        literals = (_SMT[signs].format(self._polynomial(f)) for f, signs in region.items())
        return f"(and true {' '.join(literals)})"

    def _polynomial_text(self, factor: Factor) -> str:
        common = math.lcm(*(int(c.q) for c in factor.polynomial.coeffs()))
        terms = []
        for powers, c in (factor.polynomial * common).terms():
            symbols = "".join(f" {x}" * int(k) for x, k in zip(self._names, powers, strict=True))
            terms.append(f"(* 1 {c if c > 0 else f'(- {-c})'}{symbols})")
        return f"(+ 0 {' '.join(terms)})"


def _rest(inside: _Region, outside: Iterable[Cube]) -> Junction:
    """`inside` less the cubes. A border that they share with it is no border of what is left."""
    if isinstance(inside, dict):
        outside = (
            {f: signs for f, signs in cube.items() if inside.get(f, ANY_SIGN) & ~signs}
            for cube in outside
            if all(inside.get(f, ANY_SIGN) & signs for f, signs in cube.items())
        )
    return Junction(True, (inside, *map(outside_of, outside)))


def _off_border(border: Factor, factor: Factor, signs: int) -> Cube:
    return {factor: signs & ~NULL if factor is border else signs}


def _solved(flat: Factor) -> tuple[int, fmpq_mpoly]:
    """A generator, and its value on the hyperplane."""
    polynomial = flat.polynomial
    index = max(i for i, degree in enumerate(polynomial.degrees()) if degree)
    return index, -polynomial.subs({index: 0}) / polynomial.derivative(index)


def _literals(region: _Region) -> Iterator[tuple[Factor, int]]:
    if isinstance(region, Junction):
        for member in region.members:
            yield from _literals(member)
    else:
        yield from region.items()


def _mapped(region: _Region, change: Callable[[Factor, int], _Region]) -> Junction:
    if isinstance(region, Junction):
        return Junction(region.every, tuple(_mapped(member, change) for member in region.members))
    return Junction(True, tuple(change(factor, signs) for factor, signs in region.items()))

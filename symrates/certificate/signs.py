"""The checker's arithmetic of signs.

An exponent is factored. Each factor has the signs that the cell states for it and that z3 finds
possible under `assume`. A statement is accepted only if it holds for every choice of those signs.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Sequence
from functools import cache

import sympy as sp
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from symrates.certificate import Certificate
from symrates.growth.exponents import (
    ANY_SIGN,
    NEGATIVE,
    NULL,
    POSITIVE,
    Cube,
    Exponent,
    Factor,
    Junction,
    RationalFunction,
    by_powers_of_epsilon,
)
from symrates.growth.forms import ESCAPE, Form
from symrates.regions.reals import Reals

_BITS = {-1: NEGATIVE, 0: NULL, 1: POSITIVE}
_MEANS = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}


class Rejected(Exception):
    """The certificate does not prove what the case says."""


class Parameters:
    """Reads exponents and conditions, and factors polynomials."""

    def __init__(self, certificates: Sequence[Certificate], seconds: float) -> None:
        generators = certificates[0].generators
        ring = fmpq_mpoly_ctx.get(("g", len(generators)), "deglex")
        self.generators = {
            atom: RationalFunction(generator, ring.constant(1))
            for atom, generator in zip(generators, ring.gens(), strict=True)
        }
        self._end = time.monotonic() + seconds
        self.reals = Reals(generators, certificates[0].assume, self._remaining)
        stated = (
            f for c in certificates for cell in c.cells for f in (*cell.region, *cell.implied)
        )
        self._factors = {str(factor.polynomial): factor for factor in stated}
        self.assumed = cache(self._assumed)

    def _remaining(self) -> float:
        if (left := self._end - time.monotonic()) <= 0:
            raise TimeoutError
        return left

    def factored(self, polynomial: fmpq_mpoly) -> tuple[int, list[tuple[Factor, int]]]:
        content, factors = polynomial.factor()
        interned = [(self._factors.setdefault(str(f), Factor(f)), int(k)) for f, k in factors]
        return (content > 0) - (content < 0), interned

    def _assumed(self, factor: Factor) -> set[int]:
        """The signs that the factor takes under `assume`."""
        if self.reals.is_plainly_positive(factor.polynomial):
            return {1}
        for sign, bit in ((1, POSITIVE), (-1, NEGATIVE)):
            if self.reals.is_empty({factor: ANY_SIGN - bit}, insist=True):
                return {sign}
        return {
            s for s, bit in _BITS.items() if not self.reals.is_empty({factor: bit}, insist=True)
        }

    def exponent(self, node: sp.Expr) -> Exponent:
        if node in self.generators:
            return self.generators[node]
        if node.is_Rational:
            return fmpq(node.p, node.q)
        if node.is_Add:
            return sum(map(self.exponent, node.args))
        if node.is_Mul:
            return math.prod(map(self.exponent, node.args))
        if node.is_Pow and node.exp.is_Integer:
            return self.exponent(node.base) ** int(node.exp)
        raise Rejected(f"{node} is not an exponent")

    def cubes(self, condition: sp.Basic) -> list[Cube]:
        """A condition as it is printed: alternatives, each of which compares single factors."""
        alternatives = condition.args if isinstance(condition, sp.Or) else [condition]
        cubes = []
        for alternative in alternatives:
            cube: Cube = {}
            for literal in [alternative] if alternative.is_Relational else alternative.args:
                factor, signs = self._literal(literal)
                cube[factor] = cube.get(factor, ANY_SIGN) & signs
            cubes += [] if alternative is sp.false else [cube]
        return cubes

    def _literal(self, literal: sp.Basic) -> tuple[Factor, int]:
        gap = self.exponent(literal.lhs) - self.exponent(literal.rhs)
        if not isinstance(gap, RationalFunction):
            raise Rejected(f"{literal} has no parameter")
        unit, factors = self.factored(gap.num)
        below = Signs(self, {}).of(RationalFunction(gap.den, gap.den**0))
        if [power for _, power in factors] != [1] or below not in ({1}, {-1}):
            raise Rejected(f"{literal} is not a simple condition")
        return factors[0][0], sum(_BITS[s * unit * min(below)] for s in _MEANS[literal.rel_op])

    def confirm(self, inside: Cube | Junction, within: Sequence[Cube], otherwise: str) -> None:
        if not self.reals.is_empty(inside, within, insist=True):
            raise Rejected(otherwise)


class Signs:
    """What holds on the whole of one cube."""

    def __init__(self, parameters: Parameters, cube: Cube) -> None:
        self._parameters, self._cube = parameters, cube
        self.of = cache(self._signs)

    def _signs(self, exponent: Exponent, closely: bool = False) -> set[int]:
        """The signs that it may have for small epsilon. `closely` asks z3 about stated factors."""
        if not isinstance(exponent, RationalFunction):
            return {(exponent > 0) - (exponent < 0)}
        above, below = (self._first(p, closely) for p in (exponent.num, exponent.den))
        if 0 in below:
            if not closely:
                return self.of(exponent, True)
            raise Rejected("an exponent divides by zero somewhere in a cell")
        return {a * b for a in above for b in below}

    def _first(self, polynomial: fmpq_mpoly, closely: bool) -> set[int]:
        signs = {0}
        has_epsilon = polynomial.degrees()[-1] > 0
        for coefficient in by_powers_of_epsilon(polynomial) if has_epsilon else [polynomial]:
            unit, factors = self._parameters.factored(coefficient)
            own = {unit}
            for factor, power in factors:
                stated = {s for s, bit in _BITS.items() if bit & self._cube.get(factor, ANY_SIGN)}
                if closely or factor not in self._cube:
                    stated &= self._parameters.assumed(factor)
                own = {a * b**power for a in own for b in stated}
            signs = signs - {0} | own
            if 0 not in signs:
                break
        return signs

    def confirm_defined(self, forms: Iterable[Form]) -> None:
        """A pole may cancel in a sum, so each value is tested on its own."""
        for exponent in (exponent for form in forms for exponent in form.values()):
            if isinstance(exponent, RationalFunction):
                self.of(RationalFunction(exponent.den**0, exponent.den))

    def vanishes(self, exponent: Exponent) -> bool:
        return self.of(exponent) <= {0} or self.of(exponent, True) <= {0}

    def first_positive(self, exponents: Sequence[Exponent], strictly: bool) -> bool:
        """The first nonzero exponent is positive. If there is none, `not strictly`."""
        if not exponents:
            return not strictly
        first, *rest = exponents
        return any(
            signs <= {1} or (signs <= {0, 1} and self.first_positive(rest, strictly))
            for closely in (False, True)
            for signs in [self.of(first, closely)]
        )

    def below_zero(self, form: Form, *, strictly: bool) -> bool:
        if not form.is_known:
            return False
        levels = sorted(form, key=lambda level: level.height or 0, reverse=True)
        escapes = (-form[level] for level in levels if (level.height or 0) >= ESCAPE)
        return all(self.first_positive([e], False) for e in escapes) and self.first_positive(
            [-form[level] for level in levels], strictly
        )

    def is_zero(self, form: Form) -> bool:
        return all(map(self.vanishes, form.values()))

"""A coefficient as its index t grows: a few exact terms `c * t^p * log(t)^k`, and an error.

The other symbols are held fixed, so the constant in the error may depend on all of them.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

import sympy as sp
from flint import fmpq

from symrates.growth.exponents import ONE, ZERO, Exponent
from symrates.growth.terms import UNIT, Term, Terms, collected, number, scaled
from symrates.obstacles import Obstacle
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra

_LONGEST_PRODUCT = 4


class CancelsTooFar(Obstacle):
    """A germ has too few exact terms for the question."""


class Growth(NamedTuple):
    """`t^power * log(t)^logs`"""

    power: Exponent
    logs: Exponent = ZERO

    def times(self, other: Growth) -> Growth:
        return Growth(self.power + other.power, self.logs + other.logs)

    def raised(self, exponent: Exponent) -> Growth:
        return Growth(self.power * exponent, self.logs * exponent)


FLAT, HARMONIC = Growth(ZERO), Growth(-ONE)


@dataclass(frozen=True)
class Germ:
    terms: dict[Growth, Terms]
    #: What is left out is O of the sum of these.
    errors: frozenset[Growth] = frozenset()

    @classmethod
    def of(cls, coefficient: Term, growth: Growth = FLAT) -> Germ:
        return cls({growth: (coefficient,)} if coefficient else {})

    def __add__(self, other: Germ) -> Germ:
        keys = dict.fromkeys([*self.terms, *other.terms])
        sums = {g: collected([*self.terms.get(g, ()), *other.terms.get(g, ())]) for g in keys}
        return Germ({g: terms for g, terms in sums.items() if terms}, self.errors | other.errors)

    def __neg__(self) -> Germ:
        return self * Germ.of(-UNIT)

    def __mul__(self, other: Germ) -> Germ:
        total = Germ({}, _products(self.errors, other.sizes) | _products(self.sizes, other.errors))
        for g, ours in self.terms.items():
            for h, theirs in other.terms.items():
                total += Germ({g.times(h): collected(a * b for a in ours for b in theirs)})
        return total

    @property
    def sizes(self) -> frozenset[Growth]:
        return self.errors | frozenset(self.terms)

    def error(self, power: int) -> Germ:
        """O of a power of it."""
        return Germ({}, frozenset(g.raised(power) for g in self.sizes))


def _products(first: Iterable[Growth], second: Iterable[Growth]) -> frozenset[Growth]:
    return frozenset(g.times(h) for g in first for h in second)


class Lead(NamedTuple):
    """A germ is `coefficient * growth + rest`, where the rest is of lower order."""

    coefficient: Term
    growth: Growth
    rest: Germ


class Germs:
    def __init__(self, algebra: Algebra, t: sp.Symbol) -> None:
        self._algebra, self._point, self._t = algebra, algebra.point, t

    def compare(self, first: Growth, second: Growth) -> int:
        sign = self._point.sign
        return sign(first.power - second.power) or sign(first.logs - second.logs)

    def is_summable(self, growth: Growth) -> bool:
        return self.compare(growth, Growth(-ONE, -ONE)) < 0

    def lead(self, germ: Germ) -> Lead:
        """The coefficient is 0 only if the germ is."""
        value, terms = self._point.value, dict(germ.terms)
        while terms:
            top = max(terms, key=lambda g: (value(g.power), value(g.logs)))
            tied = [g for g in terms if not self.compare(g, top)]
            coefficient = self._algebra.summed([c for g in tied for c in terms.pop(g)])
            if coefficient and all(self.compare(error, top) < 0 for error in germ.errors):
                return Lead(coefficient, top, Germ(terms, germ.errors))
            if coefficient:
                break
        if germ.errors:
            raise CancelsTooFar(f"the leading terms in {self._t} of a coefficient cancel too far")
        return Lead(number(0), FLAT, germ)

    def of(self, formula: sp.Expr) -> Germ:
        algebra = self._algebra
        if not formula.has(self._t):
            return Germ({FLAT: terms} if (terms := algebra.terms(formula)) else {})
        if formula == self._t:
            return Germ.of(UNIT, Growth(ONE))
        if formula.is_Add or formula.is_Mul:
            return reduce(
                Germ.__add__ if formula.is_Add else Germ.__mul__, map(self.of, formula.args)
            )
        if formula.is_Pow and not (
            formula.exp.has(self._t) or algebra.setting.varying(formula.exp)
        ):
            return self._power(formula)
        if isinstance(formula, sp.log):
            return self.log(self.of(formula.args[0]))
        if isinstance(formula, sp.floor | sp.ceiling):
            return self.of(formula.args[0]) + Germ.of(UNIT).error(1)
        if isinstance(formula, sp.Min | sp.Max):
            side = 1 if isinstance(formula, sp.Max) else -1
            return reduce(
                lambda a, b: a if self.lead(a + -b).coefficient.sign == side else b,
                map(self.of, formula.args),
            )
        if isinstance(formula, sp.exp):
            x = self.of(formula.args[0])
            if all(self.compare(g, FLAT) < 0 for g in x.sizes):
                return Germ.of(UNIT) + x + x * x * Germ.of(number(fmpq(1, 2))) + x.error(3)
        raise Obstacle(f"{plain(formula)} does not grow like a power of {self._t} and of its log")

    def _relative(self, germ: Germ) -> tuple[Term, Growth, Germ]:
        """c, g and x such that the germ is `c*g*(1 + x)`, with c > 0 and x tending to 0."""
        coefficient, growth, rest = self.lead(germ)
        if coefficient.sign <= 0:
            raise Obstacle(
                f"a base, a divisor or a log's argument is not positive for large {self._t}"
            )
        return coefficient, growth, rest * Germ.of(UNIT / coefficient, growth.raised(-ONE))

    def _power(self, formula: sp.Pow) -> Germ:
        base = self.of(formula.base)
        if formula.exp in range(1, _LONGEST_PRODUCT):
            return reduce(Germ.__mul__, [base] * int(formula.exp))
        exponent = self._point.exponent(formula.exp)
        coefficient, growth, x = self._relative(base)
        slope = Germ({FLAT: scaled(self._algebra.terms(formula.exp), 1)})
        bracket = Germ.of(UNIT) + slope * x + x.error(2)
        return Germ.of(coefficient**exponent, growth.raised(exponent)) * bracket

    def log(self, germ: Germ) -> Germ:
        coefficient, growth, x = self._relative(germ)
        if self._point.sign(growth.logs):
            raise Obstacle(f"no rule takes log(log({self._t})) in a coefficient")
        whole = Germ.of(self._algebra.log(coefficient))
        whole += Germ.of(self._algebra.constant(growth.power), Growth(ZERO, ONE))
        return whole + x + x * x * Germ.of(number(fmpq(-1, 2))) + x.error(3)

"""Exact monomials: a rational number times powers of positive quantities. Nothing is dropped."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, lru_cache, reduce
from operator import mul
from typing import TypeAlias

import sympy as sp
from flint import fmpq, fmpz

from symrates.growth.exponents import ONE, ZERO, Exponent
from symrates.growth.forms import Form, Variable
from symrates.obstacles import Obstacle

# Factoring a longer number would take longer than it is worth, so it is left whole.
_LARGEST_FACTORED = 10**18
_LARGEST_POWER = 10**4


class Term:
    """`coefficient * exp(form)`, never changed once made.

    Whole powers of primes stand in the coefficient. Terms are made, hashed and compared so often
    that a dataclass would cost a tenth of the engine's time.
    """

    __slots__ = ("coefficient", "form", "sign")

    def __init__(self, coefficient: fmpq, form: Form) -> None:
        self.coefficient, self.form = coefficient, form
        # flint is slow to order rationals, and most coefficients are 1.
        is_positive = coefficient == ONE or coefficient > ZERO
        self.sign: int = 1 if is_positive else -1 if coefficient else 0

    def __eq__(self, other: object) -> bool:
        is_like = isinstance(other, Term) and self.form == other.form
        return is_like and self.coefficient == other.coefficient  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash(self.form) + self.sign

    def __repr__(self) -> str:
        return f"Term({self.coefficient}, {self.form})"

    @classmethod
    def of(cls, variable: Variable) -> Term:
        return cls(ONE, Form.of(variable))

    def __bool__(self) -> bool:
        return bool(self.sign)

    def __neg__(self) -> Term:
        return Term(-self.coefficient, self.form)

    def __abs__(self) -> Term:
        return -self if self.sign < 0 else self

    def __mul__(self, other: Term | fmpq | int) -> Term:
        if not isinstance(other, Term):
            if other == 1:
                return self
            return Term(self.coefficient * other, self.form) if other else NOUGHT
        return term(self.form + other.form, self.coefficient * other.coefficient)

    def __truediv__(self, other: Term) -> Term:
        return term(self.form - other.form, self.coefficient / other.coefficient)

    def __pow__(self, exponent: Exponent | int) -> Term:
        """The absolute value to a power. The term must not be zero."""
        return term(self.logarithm * (ONE * exponent))

    @property
    def logarithm(self) -> Form:
        """The log of its absolute value, with the coefficient taken apart into primes."""
        size = abs(self.coefficient)
        return self.form if size == ONE else self.form + _log(int(size.p), int(size.q))

    @property
    def constant(self) -> Term:
        """Its constant factor."""
        return Term(self.coefficient, self.form.only(lambda variable: not variable.symbols))


#: A sum of terms.
Terms: TypeAlias = tuple[Term, ...]


def number(value: fmpq | int) -> Term:
    return Term(fmpq(value), Form())


NOUGHT, UNIT = number(0), number(1)


def term(form: Form, coefficient: fmpq = ONE) -> Term:
    if not coefficient:
        return NOUGHT
    for variable, exponent in form.items():
        if variable.kind == "prime" and isinstance(exponent, fmpq) and (whole := exponent.floor()):
            if abs(whole) > _LARGEST_POWER:
                raise Obstacle("a number is too large to be worked out")
            coefficient *= fmpq(int(variable.quantity)) ** int(whole)
            form -= Form.of(variable, fmpq(whole))
    return Term(coefficient, form)


@cache
def _prime(value: int) -> Variable:
    return Variable(sp.Integer(value), "prime")


@lru_cache
def _log(numerator: int, denominator: int) -> Form:
    return _primes(numerator) - _primes(denominator)


def _primes(whole: int) -> Form:
    factors = fmpz(whole).factor() if whole < _LARGEST_FACTORED else [(whole, 1)]
    return Form({_prime(int(prime)): fmpq(power) for prime, power in factors})


def product(factors: Iterable[Term]) -> Term:
    first, *rest = [*factors] or [UNIT]
    return reduce(mul, rest, first)


def collected(terms: Iterable[Term]) -> Terms:
    """The same sum, with like terms added up."""
    totals: dict[Form, Term] = {}
    for member in terms:
        like = totals.get(form := member.form)
        totals[form] = member if like is None else Term(like.coefficient + member.coefficient, form)
    return tuple([total for total in totals.values() if total.sign])


def scaled(terms: Iterable[Term], factor: Term | fmpq | int) -> Terms:
    return tuple([member * factor for member in terms])


def sides(terms: Terms) -> tuple[Terms, Terms]:
    """P and N, sums of positive terms, such that the sum is P - N."""
    return tuple([t for t in terms if t.sign > 0]), tuple([-t for t in terms if t.sign < 0])


def is_difference(terms: Iterable[Term]) -> bool:
    return len({member.sign for member in terms}) > 1


def symbols_of(terms: Iterable[Term]) -> frozenset[sp.Symbol]:
    return frozenset().union(*[v.symbols for member in terms for v in member.form])


def primitive(terms: Terms) -> tuple[Term, Terms]:
    """A positive factor and the sum divided by it, so that `2/x - 2` and `1 - x` look alike."""
    common = {}
    for variable in {v: None for member in terms for v in member.form if v.kind != "prime"}:
        first, *others = [member.form.get(variable, ZERO) for member in terms]
        gaps = [power - first for power in others]
        if {*map(type, gaps)} <= {fmpq} and (least := first + min([ZERO, *gaps])):
            common[variable] = least
    content = Term(abs(reduce(fmpq.gcd, [t.coefficient for t in terms], ZERO)), Form(common))
    return content, terms if content == UNIT else tuple([member / content for member in terms])

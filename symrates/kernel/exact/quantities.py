"""A formula as a quotient of polynomials in symbols, logs, exponentials, roots and maxima.

Logs are split over irreducible factors, and an exponential is written in those before it whenever
its exponent is a rational combination of theirs. So most identities come out as 0 = 0. Each step
needs a sign, which the subclass proves; a formula that may lack a value is refused.
"""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass
from functools import reduce
from operator import add, mul
from typing import Literal, Self

import sympy as sp
from flint import fmpq, fmpq_mpoly, fmpz

from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE
from symrates.kernel.exact.ratios import ONE, Ratio, combination, degrees, unknown
from symrates.obstacles import Obstacle

#: "root": of a positive quantity. "radical": of one that may be 0. "opaque": positive, and no more.
Kind = Literal["symbol", "log", "exp", "root", "radical", "max", "opaque"]
_LARGEST_FACTORED = 10**18


@dataclass(frozen=True)
class Atom:
    kind: Kind
    arguments: tuple[Ratio, ...] = ()
    #: Which root it is.
    degree: int = 1
    #: For a symbol or an opaque quantity.
    source: sp.Expr | None = None

    @property
    def is_positive(self) -> bool:
        if self.source is not None and self.kind == "symbol":
            return bool(self.source.is_positive)
        return self.kind in ("exp", "root", "opaque")


class Quantities:
    def __init__(self) -> None:
        #: What each unknown stands for. Its arguments hold earlier unknowns only.
        self.atoms: list[Atom] = []
        self._values: dict[sp.Basic, Ratio] = {}

    def copy(self) -> Self:
        other = copy.copy(self)
        other.atoms, other._values = list(self.atoms), dict(self._values)
        return other

    def has_sign(self, ratio: Ratio, signs: int) -> bool:
        """True is a proof that its sign is one of these."""
        raise NotImplementedError

    def sign(self, ratio: Ratio) -> int | None:
        """1, -1 or 0, if that is proved."""
        raise NotImplementedError

    def needed_sign(self, ratio: Ratio) -> int | None:
        """A sign without which the caller cannot go on."""
        return self.sign(ratio)

    def value(self, formula: sp.Basic) -> Ratio:
        """Raises Obstacle unless the formula is proved to have a real value."""
        if formula not in self._values:
            self._values[formula] = self._read(formula)
        return self.reduced(self._values[formula])

    def _read(self, formula: sp.Basic) -> Ratio:
        if formula.is_Rational:
            return Ratio(fmpq(formula.p, formula.q))
        if formula is sp.E:
            return self.exp(Ratio(1))
        if formula.is_Symbol or formula is sp.pi:
            return self._atom(Atom("symbol", source=formula))
        if isinstance(formula, sp.Add | sp.Mul | sp.Pow | sp.exp | sp.log | sp.Max | sp.Min):
            return self.applied(formula.func, [self.value(member) for member in formula.args])
        if self._is_positive(formula):
            return self._atom(Atom("opaque", source=formula))
        raise Obstacle(f"{formula.func.__name__} has no closed form here")

    def _is_positive(self, formula: sp.Basic) -> bool:
        """For the operators of which nothing else is used."""
        if isinstance(formula, sp.binomial):
            top, bottom = map(self.value, formula.args)
            return all(self.has_sign(part, POSITIVE | NULL) for part in (bottom, top - bottom))
        if isinstance(formula, sp.floor):
            return self.has_sign(self.value(formula.args[0]) - Ratio(1), POSITIVE | NULL)
        is_known = isinstance(formula, sp.ceiling | sp.factorial)
        return is_known and self.has_sign(self.value(formula.args[0]), POSITIVE)

    def applied(self, head: type, members: list[Ratio]) -> Ratio:
        if head in (sp.Add, sp.Mul):
            return self.reduced(reduce(add if head is sp.Add else mul, members))
        if head is sp.Pow:
            return self.reduced(self.power(*members))
        if head is sp.Max:
            return reduce(self._larger, members)
        if head is sp.Min:
            return -reduce(self._larger, [-member for member in members])
        return self.exp(*members) if head is sp.exp else self.log(*members)

    def reduced(self, ratio: Ratio) -> Ratio:
        """With each power of a root below the root's degree."""
        num, den = self._reduced(ratio.num), self._reduced(ratio.den)
        return ratio if num is ratio.num and den is ratio.den else Ratio(num, den)

    def _reduced(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        for index in reversed(range(len(self.atoms))):
            atom = self.atoms[index]
            if atom.degree > 1 and degrees(polynomial).get(index, 0) >= atom.degree:
                polynomial %= unknown(index) ** atom.degree - atom.arguments[0].num
        return polynomial

    def symbols(self, ratio: Ratio) -> set[sp.Symbol]:
        found: set[sp.Symbol] = set()
        for atom in (self.atoms[index] for index in ratio.unknowns):
            found |= atom.source.free_symbols if atom.source is not None else set()
            found.update(*map(self.symbols, atom.arguments))
        return found

    def _atom(self, atom: Atom) -> Ratio:
        if atom not in self.atoms:
            unknown(len(self.atoms))
            self.atoms.append(atom)
        return Ratio(unknown(self.atoms.index(atom)))

    def _larger(self, first: Ratio, second: Ratio) -> Ratio:
        if self.has_sign(first - second, POSITIVE | NULL):
            return first
        if self.has_sign(first - second, NEGATIVE | NULL):
            return second
        return self._atom(Atom("max", tuple(sorted((first, second), key=repr))))

    def power(self, base: Ratio, exponent: Ratio) -> Ratio:
        number = exponent.number
        if number is not None and number.q == 1:
            if number < 0 and not (
                self.has_sign(base, POSITIVE | NEGATIVE) or self.needed_sign(base)
            ):
                raise Obstacle("a divisor may be 0")
            return base ** int(number.p)
        sign = self.needed_sign(base)
        if sign == 1:
            return self.exp(exponent * self.log(base))
        if sign == 0 and self.needed_sign(exponent) == 1:
            return Ratio(0)
        below = self.sign(Ratio(base.den))
        if number is None or number < 0 or not below or not self.has_sign(base, POSITIVE | NULL):
            raise Obstacle("the base of a power may not be positive")
        root = self._atom(Atom("radical", (Ratio(base.num * below),), int(number.q)))
        return root ** int(number.p) / self.power(Ratio(base.den * below), exponent)

    def log(self, argument: Ratio) -> Ratio:
        if self.needed_sign(argument) != 1:
            raise Obstacle("the argument of a log may not be positive")
        unit, factors = argument.factors()
        total = self._log_of_whole(abs(unit.p)) - self._log_of_whole(unit.q)
        # The factors of unknown sign stay together. Their product is positive.
        rest = Ratio(1 if unit > 0 else -1)
        for factor, power in factors:
            if sign := self.sign(Ratio(factor)):
                total += self.log_of_factor(factor * sign) * power
                rest *= sign ** abs(power)
            else:
                rest *= Ratio(factor) ** power
        if rest.number is not None:
            return total
        return total + self.log_of_factor(rest.num * rest.den) - self.log_of_factor(rest.den**2)

    def _log_of_whole(self, whole: fmpz) -> Ratio:
        primes = whole.factor() if whole < _LARGEST_FACTORED else [(whole, 1)]
        return sum((self.log_of_factor(ONE * p) * int(k) for p, k in primes), Ratio(0))

    def log_of_factor(self, positive: fmpq_mpoly) -> Ratio:
        if positive.is_one():
            return Ratio(0)
        for index in degrees(positive):
            atom = self.atoms[index]
            if positive == unknown(index) and atom.kind == "exp":
                return atom.arguments[0]
            if positive == unknown(index) and atom.kind == "root":
                return self.log_of_factor(atom.arguments[0].num) * fmpq(1, atom.degree)
        return self._atom(Atom("log", (Ratio(positive),)))

    def exp(self, exponent: Ratio) -> Ratio:
        # Each pair is a number and its exponential.
        pairs = [pair for index in range(len(self.atoms)) if (pair := self.on_exp(index))]
        ratios = [exponent, *(log for log, _ in pairs)]
        common = reduce(lambda a, b: a * b / a.gcd(b), (ratio.den for ratio in ratios))
        target, *basis = (self._reduced(r.num * (common / r.den)) for r in ratios)
        if (weights := combination(target, basis)) is None:
            return self._atom(Atom("exp", (exponent,)))
        powers = (self._rational_power(p, w) for (_, p), w in zip(pairs, weights, strict=True) if w)
        return self.reduced(reduce(mul, powers, Ratio(1)))

    def on_exp(self, index: int) -> tuple[Ratio, Ratio] | None:
        """For a log or an exponential, the point on the graph of exp that it gives."""
        atom, itself = self.atoms[index], Ratio(unknown(index))
        if atom.kind == "log":
            return itself, atom.arguments[0]
        return (atom.arguments[0], itself) if atom.kind == "exp" else None

    def _rational_power(self, base: Ratio, exponent: fmpq) -> Ratio:
        """The roots of one base form a tower: a sixth root is a cube root of the square root."""
        whole = int(exponent.floor())
        root, degree, needed = base, 1, int(exponent.q)
        for index, atom in enumerate(self.atoms):
            if degree % needed and atom.kind == "root" and atom.arguments == (root,):
                root, degree = Ratio(unknown(index)), degree * atom.degree
        if degree % needed:
            step = math.lcm(degree, needed) // degree
            root, degree = self._atom(Atom("root", (root,), step)), degree * step
        rest = int(((exponent - whole) * degree).p)
        return base**whole * root**rest

"""The functions by which a body is bounded."""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp

from symrates.obstacles import Obstacle


class Line(NamedTuple):
    """`factor * t^power * exp(-rate * t^degree)`, with factor > 0 and degree != 0."""

    factor: sp.Expr
    power: sp.Expr = sp.S.Zero
    rate: sp.Expr = sp.S.Zero
    degree: sp.Expr = sp.S.One
    #: False for the two bounds on a log, of which one serves on the whole range.
    may_cross: bool = True

    def times(self, other: Line) -> Line:
        if self.rate and other.rate and self.degree != other.degree:
            raise Obstacle("it has two kinds of exponential")
        degree = self.degree if self.rate else other.degree
        rate = sp.expand_mul(self.rate + other.rate)
        may_cross = self.may_cross and other.may_cross
        return Line(self.factor * other.factor, self.power + other.power, rate, degree, may_cross)

    def to(self, exponent: sp.Expr) -> Line:
        power, rate = self.power * exponent, self.rate * exponent
        return self._replace(factor=self.factor**exponent, power=power, rate=rate)

    def at(self, t: sp.Expr) -> sp.Expr:
        value = self.factor * t**self.power
        return times_exp(value, -self.rate * t**self.degree) if self.rate else value


def times_exp(factor: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """`factor*exp(exponent)`, with 2^x for exp(x*log(2)), and one power for each base."""
    factors = [factor]
    for part in sp.Add.make_args(sp.expand_mul(exponent)):
        logs = [factor for factor in sp.Mul.make_args(part) if isinstance(factor, sp.log)]
        factors.append(logs[0].args[0] ** (part / logs[0]) if len(logs) == 1 else sp.exp(part))
    return sp.powsimp(sp.Mul(*factors), combine="exp")

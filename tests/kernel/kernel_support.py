"""Formulas, terms and rows as Arb balls, for testing the kernel's rules at sample values.

A formula is evaluated from its SymPy tree and a term from its structure, so the two share nothing.
"""

import math
from functools import cache, reduce

import sympy as sp
from flint import arb, fmpq

from symrates.deadline import Deadline
from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE
from symrates.growth.forms import Form
from symrates.growth.rows import Row
from symrates.kernel.algebra import Algebra
from symrates.kernel.literal import Comparison
from symrates.kernel.setting import Setting
from symrates.problem import as_problem
from symrates.problem.evaluate import value_of
from symrates.problem.syntax import parse
from symrates.regions.point import Point

BITS = 1500
#: A row holds up to a constant factor. Here that is exp(SLACK).
SLACK = 8
TINY, HUGE = sp.Rational(1, 10**30), sp.Integer(10**30)
#: Whole numbers, 1 from both sides, and extremes.
SIZES = [*map(sp.Rational, ("1/2", 1, "3/2", 2, 3, 16)), TINY, 1 - TINY, 1 + TINY, 2 - TINY, HUGE]
a, n, x, y = sp.symbols("a n x y", positive=True)
_LOGS = {sp.log(k): fmpq(round(math.log(k) * 10**12), 10**12) for k in (2, 3)}


class NoValue(Exception):
    pass


@cache
def formula(text):
    return value_of(parse(text, condition=text == "true" or bool({*text} & {*"<=>"})))


@cache
def setting():
    """x and y are kept, n is the scale, and a is a parameter."""
    problem = as_problem("x + y + n^a", scale="n", keep="x, y")
    return Setting(problem, _LOGS, Deadline(math.inf))


def sign(ball):
    """At this precision a ball around 0 is an exact tie."""
    return 1 if ball > 0 else -1 if ball < 0 else 0


def _floor(ball):
    nearest = (ball.mid() + 0.5).floor()
    return nearest if sign(ball - nearest) >= 0 else nearest - 1


def _log(ball):
    if sign(ball) <= 0:
        raise NoValue
    return ball.log()


def _power(base, exponent, is_whole):
    if sign(base) > 0 or (sign(base) < 0 and is_whole):
        return base**exponent
    if sign(base) < 0 or sign(exponent) < 0:
        raise NoValue
    return arb(sign(exponent) == 0)


_OPERATORS = {
    "sum": lambda *balls: sum(balls, arb(0)),
    "min": lambda *balls: reduce(arb.min, balls),
    "max": lambda *balls: reduce(arb.max, balls),
    "floor": _floor,
    "ceil": lambda ball: -_floor(-ball),
    "log": _log,
    "exp": arb.exp,
}
_HEADS = {
    sp.Add: _OPERATORS["sum"],
    sp.Mul: lambda *balls: math.prod(balls),
    sp.Min: _OPERATORS["min"],
    sp.Max: _OPERATORS["max"],
    sp.floor: _floor,
    sp.ceiling: _OPERATORS["ceil"],
    sp.log: _log,
    sp.exp: arb.exp,
    sp.Abs: abs,
    sp.factorial: lambda z: (z + 1).gamma(),
    sp.binomial: lambda m, k: (m + 1).gamma() / (k + 1).gamma() / (m - k + 1).gamma(),
}


class Sample:
    """Exact values of the symbols."""

    def __init__(self, x_value, y_value=1, a_value=1, n_value=HUGE):
        self.values = dict(
            zip((x, y, a, n), map(sp.S, (x_value, y_value, a_value, n_value)), strict=True)
        )
        exponent = fmpq(self.values[a].p, self.values[a].q)
        self.point = Point(setting().space, [exponent, *_LOGS.values()])
        #: The rules, with each sign read off at these values.
        self.algebra = Algebra(setting(), self.point, {}, self.signs)

    def __repr__(self):
        return repr(self.values)

    def formula(self, node):
        if node.is_Rational:
            return arb(fmpq(node.p, node.q))
        if node.is_Symbol:
            return self.formula(self.values[node])
        if node is sp.E:
            return arb.const_e()
        arguments = [self.formula(argument) for argument in node.args]
        if node.is_Pow:
            return _power(*arguments, node.exp.is_Integer)
        return _HEADS[node.func](*arguments)

    def quantity(self, variable):
        if variable.kind not in _OPERATORS:
            return self.formula(variable.quantity)
        value = _OPERATORS[variable.kind](*map(self.sum, variable.arguments))
        assert value > 0, f"{variable} is not positive at {self}"
        return value

    def exponent(self, exponent):
        return self.formula(setting().notation.exponent(exponent))

    def sum(self, *terms):
        powers = ((self.quantity(v) ** self.exponent(c) for v, c in t.form.items()) for t in terms)
        return sum(
            (
                t.coefficient * math.prod(p, start=arb(1))
                for t, p in zip(terms, powers, strict=True)
            ),
            arb(0),
        )

    def signs(self, terms, *, quickly=False):
        """A quick question is left open, so that mins, maxes and ceilings stay as they are."""
        if quickly and len(terms) > 1:
            return NEGATIVE | NULL | POSITIVE
        return (NEGATIVE, NULL, POSITIVE)[sign(self.sum(*terms)) + 1]

    def meets(self, fact):
        if isinstance(fact, Comparison):
            return bool(self.signs(fact.terms) & fact.signs)
        return any(all(map(self.meets, alternative)) for alternative in fact.alternatives)

    def log_of(self, orders, order):
        """The log of an order, in which the unknowns of `orders` may stand."""
        if not isinstance(order, Form):
            logs = [self.log_of(orders, member) for member in order.members]
            return reduce(
                arb.max if order.largest else arb.min, logs, arb("-inf" if order.largest else "inf")
            )
        parts = {variable: meaning for meaning, variable in orders.unknowns.items()}

        def log(variable):
            if variable.kind == "slow":
                return (1 + self.log_of(orders, parts[variable]).max(0)).log()
            if variable.kind == "part":
                return self.log_of(orders, parts[variable])
            return self.quantity(variable).log()

        return sum((log(v) * self.exponent(c) for v, c in order.items()), arb(0))

    def obeys(self, orders, constraint):
        """Epsilon is as small as a sequence needs, so a single sample may choose between two."""
        epsilon = setting().space.generators[-1]

        def holds(constraint):
            if isinstance(constraint, Row):
                return self.log_of(orders, constraint.form) < (1e-9 if constraint.strict else SLACK)
            return any(all(map(holds, alternative)) for alternative in constraint.alternatives)

        for self.values[epsilon] in (sp.Rational(1, 10), sp.Rational(1, 10**4)):
            if holds(constraint):
                return True
        return False

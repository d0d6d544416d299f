"""Bounds with all their constants. The method is that of shapes.py and windows.py.

The body is bounded by a sum of minima of *lines* K * t^p * exp(-r*t^q). Each line of a minimum, and
each pair that crosses, gives a bound on the integral, and the least of those has the true order.
A sum is then compared with its integral.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import product
from typing import TypeAlias

import sympy as sp

from symrates.kernel.ranged.explicit.lines import Line
from symrates.kernel.ranged.explicit.totals import Range
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node
from symrates.problem.operators import Integral, Ranged, Sum, Sup
from symrates.problem.plain import plain

_MOST_GROUPS = 16
_REASONS = {
    Sum: "comparing the sum with its integral",
    Integral: "integrating each power",
    Sup: "taking the largest value of each power",
}
#: From above, the sum over its groups of the least line. From below, the largest group.
Envelope: TypeAlias = list[list[Line]]


class NoClosedForm(Obstacle):
    """No line of a minimum has a finite integral in closed form."""


@dataclass
class Estimate:
    #: The sign of a formula without the index. It may raise Obstacle.
    sign: Callable[[sp.Expr], int]
    above: bool
    #: The symbols that are whole numbers.
    counts: Collection[sp.Basic] = ()
    #: Whether a minimum gets the bounds of its crossings alone, if it has any.
    is_brief: bool = False
    #: What the bounds need, besides the signs.
    conditions: list[sp.Basic] = field(default_factory=list)
    #: Whether a formula is a constant, so that a bound need not be good for all its values.
    is_fixed: Callable[[sp.Expr], bool] = lambda _: False
    _limits: tuple[sp.Expr, sp.Expr] = field(init=False)

    def reason(self, whole: Ranged) -> str:
        is_counted = not self.above and whole.is_discrete and whole.high in self.counts
        return _REASONS[type(whole)] + f", as {whole.high} is whole" * is_counted

    def of(self, whole: Ranged) -> sp.Expr:
        try:
            return self._of(whole)
        except Obstacle as obstacle:
            if type(obstacle) is not Obstacle:
                raise
            raise Obstacle(f"no rule bounds {plain(whole)} with constants: {obstacle}") from None

    def _of(self, whole: Ranged) -> sp.Expr:
        if type(whole) not in _REASONS or whole.low is -sp.oo:
            raise Obstacle("only sums, integrals and suprema over positive numbers have one")
        t, (body, index, low, high) = sp.Dummy("t", positive=True), whole.args
        if whole.is_discrete:
            shift = _shift(body, index, low)
            body, low, high = body.xreplace({index: t - shift}), low + shift, high + shift
        self.require(low, sp.S.One if whole.is_discrete else sp.S.Zero)
        self.require(high, sp.S.Zero if whole.is_discrete and self.above else low)
        totals = []
        self._limits = low, high
        for group in self.envelope(body.xreplace({index: t}), t, self.above):
            options = list(Range(self, type(whole), low, high).bounds(group))
            if not options:
                raise NoClosedForm(f"no rule bounds {plain(whole)} with constants")
            totals.append(node(sp.Min if self.above else sp.Max, list(dict.fromkeys(options))))
        return sp.Add(*totals) if self.above else node(sp.Max, totals)

    def require(self, large: sp.Expr, small: sp.Expr) -> None:
        if large is not sp.oo and not (large - small).is_nonnegative:
            self.conditions.append(node(sp.Ge, [large, small]))

    def envelope(self, body: sp.Expr, t: sp.Symbol, above: bool) -> Envelope:
        if not body.has(t):
            if body.has(Ranged) or not self._is_positive(body):
                raise Obstacle(f"{plain(body)} is not a positive formula")
            return [[Line(body)]]
        base, exponent = body.as_base_exp()
        if body == t:
            found = [[Line(sp.S.One, sp.S.One)]]
        elif exponent.has(t) and not base.has(t):
            found = [[self._exponential(base, exponent, t)]]
        elif body.is_Pow and not exponent.has(t):
            found = self._power(base, exponent, t, above)
        elif isinstance(body, sp.Add | sp.Max):
            found = [group for part in body.args for group in self.envelope(part, t, above)]
        elif isinstance(body, sp.Mul | sp.Min):
            found = self.envelope(body.args[0], t, above)
            for part in body.args[1:]:
                pairs = product(found, self.envelope(part, t, above))
                found = [
                    [x.times(y) for x in a for y in b] if body.is_Mul else a + b for a, b in pairs
                ]
        elif isinstance(body, sp.log) and above:
            found = self._log(body.args[0], t)
        else:
            raise Obstacle(f"{body.func.__name__} of the index has no rule")
        if len(found) > _MOST_GROUPS:
            raise Obstacle("its body has too many pieces")
        return [list(dict.fromkeys(group)) for group in found]

    def _is_positive(self, formula: sp.Expr) -> bool:
        """A log whose sign is open is positive by a condition."""
        try:
            return self.sign(formula) > 0
        except Obstacle:
            logs = {log: sp.Dummy(positive=True) for log in formula.atoms(sp.log)}
            if not formula.xreplace(logs).is_positive:
                raise
        self.conditions += [node(sp.Gt, [log.args[0], sp.S.One]) for log in sp.ordered(logs)]
        return True

    def _log(self, y: sp.Expr, t: sp.Symbol) -> Envelope:
        """For y = c + K*t^p, at most its largest value. It is also at most its least value plus
        |p|*log(x), where t is a factor x away from that end, and `log(x) <= 2*x^(1/4)`."""
        shift, moving = y.as_independent(t, as_Add=True)
        (line, *others), *more = self.envelope(moving, t, True)
        side = self.sign(line.power)
        if (
            others
            or more
            or line.rate
            or not side
            or self.sign(shift) < 0
            or moving.has(sp.Add, sp.log)
        ):
            raise Obstacle("its log is not one of a power of the index")
        least, largest = self._limits[::side]
        if least in (0, sp.oo):
            raise Obstacle("its log vanishes at an open end")
        self.require(shift + line.at(least), sp.S.One)
        self.require(*self._limits[::-1])
        top = [] if largest in (0, sp.oo) else [Line(sp.log(shift + line.at(largest)))]
        root = sp.Rational(side, 4)
        rise = Line(2 * side * line.power / least**root, root, may_cross=False)
        bottom = sp.log(shift + line.at(least))
        return [[*top, rise]] + [[Line(bottom)]] * (bottom != 0)

    def _exponential(self, base: sp.Expr, exponent: sp.Expr, t: sp.Symbol) -> Line:
        fixed, moving = sp.expand_mul(exponent).as_independent(t, as_Add=True)
        multiple, rest = sp.factor_terms(moving).as_independent(t, as_Add=False)
        root, degree = rest.as_base_exp()
        if root != t or degree.has(t) or self.sign(degree) <= 0 or self.sign(base) <= 0:
            raise Obstacle("its exponent is no positive power of the index")
        return Line(base**fixed, sp.S.Zero, -multiple * sp.log(base), degree)

    def _power(self, base: sp.Expr, exponent: sp.Expr, t: sp.Symbol, above: bool) -> Envelope:
        """A sum of k groups lies between the largest and k times the largest."""
        if not (sign := self.sign(exponent)):
            return [[Line(sp.S.One)]]
        is_sum = above == (sign > 0)
        inner = self.envelope(base, t, is_sum)
        share = sp.Integer(len(inner)) ** exponent if is_sum else sp.S.One
        if is_sum and above and exponent.is_Rational:
            share = sp.Max(1, share / len(inner))  # by convexity, or else subadditivity
        groups = [[line.to(exponent).times(Line(share)) for line in group] for group in inner]
        return groups if sign > 0 else [list(choice) for choice in product(*groups)]


def _shift(body: sp.Expr, index: sp.Symbol, low: sp.Expr) -> sp.Expr:
    """What to add to the index of a sum: c if the body is one of index + c, and to start from 1."""
    for part in sp.ordered(body.atoms(sp.Add)):
        if (c := part - index).is_Integer and not body.xreplace({part: sp.Dummy()}).has(index):
            return c if not low.is_Integer or low + c >= 1 else 1 - low
    return 1 - low if low.is_Integer and low <= 0 else sp.S.Zero

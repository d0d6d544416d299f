"""A body between sums of minima of lines: one rule for each operator."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, TypeAlias

import sympy as sp

from symrates.kernel.ranged.explicit.lines import Line
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node
from symrates.problem.operators import Ranged
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.ranged.explicit import Estimate

_MOST_GROUPS = 16
#: From above, the sum over its groups of the least line. From below, the largest group.
Envelope: TypeAlias = list[list[Line]]


@dataclass(frozen=True)
class Envelopes:
    """Of formulas that are not negative, for `low <= t <= high`."""

    estimate: Estimate
    t: sp.Symbol
    low: sp.Expr
    high: sp.Expr

    def sign(self, formula: sp.Expr) -> int:
        return self.estimate.sign(formula)

    def of(self, body: sp.Expr, above: bool) -> Envelope:
        if not body.has(self.t):
            if body.has(Ranged) or not self._is_positive(body):
                raise Obstacle(f"{plain(body)} is not a positive formula")
            return [[Line(body)]]
        found = self._by_operator(body, above)
        if len(found) > _MOST_GROUPS:
            raise Obstacle("its body has too many pieces")
        return [list(dict.fromkeys(group)) for group in found]

    def _by_operator(self, body: sp.Expr, above: bool) -> Envelope:
        t, (base, exponent) = self.t, body.as_base_exp()
        if body == t:
            return [[Line(sp.S.One, sp.S.One)]]
        if above and base is sp.E and (members := self._least_members(-exponent)):
            return [[self._exponential(base, -member)] for member in members]
        if exponent.has(t) and not base.has(t):
            return [[self._exponential(base, exponent)]]
        if above and (cutoff := self._filter(body)):
            return [[Line(sp.S.One, sp.S.Zero, cutoff.factor, cutoff.power)]]
        if body.is_Pow and not exponent.has(t):
            return self._power(base, exponent, above)
        if body.is_Add and (found := self._difference(body, above)):
            return found
        if isinstance(body, sp.Add | sp.Max):
            return [group for part in body.args for group in self.of(part, above)]
        if isinstance(body, sp.Mul | sp.Min):
            found = self.of(body.args[0], above)
            for part in body.args[1:]:
                pairs = product(found, self.of(part, above))
                found = [
                    [x.times(y) for x in a for y in b] if body.is_Mul else a + b for a, b in pairs
                ]
            return found
        if isinstance(body, sp.log):
            inner, k = body.args[0].as_base_exp()
            if k.is_positive and not k.has(t) and inner.is_Add and inner.is_positive and k != 1:
                return self.of(k * sp.log(inner), above)
            return (self._log_from_above if above else self._log_from_below)(body.args[0])
        if isinstance(body, sp.ceiling) or (above and isinstance(body, sp.floor)):
            is_raised = above and isinstance(body, sp.ceiling)
            return self.of(body.args[0], above) + [[Line(sp.S.One)]] * is_raised
        raise Obstacle(f"{body.func.__name__} of the index has no rule")

    def _is_positive(self, formula: sp.Expr) -> bool:
        """A log whose sign is open is positive by a condition."""
        try:
            return self.sign(formula) > 0
        except Obstacle:
            logs = {log: sp.Dummy(positive=True) for log in formula.atoms(sp.log)}
            if not formula.xreplace(logs).is_positive:
                raise
        conditions = (node(sp.Gt, [log.args[0], sp.S.One]) for log in sp.ordered(logs))
        self.estimate.conditions += conditions
        return True

    def _monomial(self, formula: sp.Expr) -> Line | None:
        """The formula itself, if it is K*t^p with K > 0 and p != 0."""
        multiple, rest = sp.expand_power_base(formula).as_independent(self.t, as_Add=False)
        base, power = rest.as_base_exp()
        if base != self.t or power.has(base) or not self.sign(power) or self.sign(multiple) <= 0:
            return None
        return Line(multiple, power)

    def _power(self, base: sp.Expr, exponent: sp.Expr, above: bool) -> Envelope:
        """A sum of k groups lies between the largest and k times the largest."""
        if not (sign := self.sign(exponent)):
            return [[Line(sp.S.One)]]
        is_sum = above == (sign > 0)
        inner = self.of(base, is_sum)
        share = sp.Integer(len(inner)) ** exponent if is_sum else sp.S.One
        if is_sum and above and exponent.is_Rational:
            share = sp.Max(1, share / len(inner))  # by convexity, or else subadditivity
        groups = [[line.to(exponent).times(Line(share)) for line in group] for group in inner]
        return groups if sign > 0 else [list(choice) for choice in product(*groups)]

    # Exponentials and differences.

    def _exponential(self, base: sp.Expr, exponent: sp.Expr) -> Line:
        t = self.t
        fixed, moving = sp.expand_mul(exponent).as_independent(t, as_Add=True)
        multiple, rest = sp.factor_terms(moving).as_independent(t, as_Add=False)
        root, degree = rest.as_base_exp()
        if root != t or degree.has(t) or not self.sign(degree) or self.sign(base) <= 0:
            raise Obstacle("its exponent is no power of the index")
        return Line(base**fixed, sp.S.Zero, -multiple * sp.log(base), degree)

    def _least_members(self, w: sp.Expr) -> list[sp.Expr]:
        """Formulas of which one is at most w, if w holds a min or is like t^2/(v + b*t)."""
        for factor in sp.Mul.make_args(w):
            if not factor.has(self.t) or not (w / factor).is_positive:
                continue
            if isinstance(factor, sp.Min):
                return [w / factor * member for member in factor.args]
            if (parts := 1 / factor).is_Add and all(part.is_positive for part in parts.args):
                return [w / factor / (len(parts.args) * part) for part in parts.args]
        return []

    def _filter(self, body: sp.Expr) -> Line | None:
        """k*m, if the body is `(1 - m)^k` for a varying k. It is then at most exp(-k*m)."""
        base, k = body.as_base_exp()
        is_steep = base.is_Add and not (k == 1 or k.has(self.t) or self.estimate.is_fixed(k))
        if not (is_steep and (m := self._monomial(1 - base))):
            return None
        steep = self.high if self.sign(m.power) > 0 else self.low
        if steep in (0, sp.oo) or self.sign(k) <= 0:
            return None
        self.estimate.require(sp.S.One, m.at(steep))
        return m.times(Line(k))

    def _difference(self, body: sp.Expr, above: bool) -> Envelope:
        """A falling linear function, short of its zero; or 1 less a filter."""
        zero = zero_of(body, self.t)
        if zero is not None and self.high is not sp.oo and self.sign(zero - self.high) > 0:
            return self.of(body.xreplace({self.t: sp.S.Zero if above else self.high}), above)
        base, k = (1 - body).as_base_exp()
        if above and base is sp.E and (m := self._monomial(-k)):
            return [[Line(sp.S.One), m]]
        if above and (m := self._filter(1 - body)):
            self.estimate.require(k, sp.S.One)  # for Bernoulli's inequality
            return [[Line(sp.S.One), m]]
        return []

    # Logs of y = c + K*t^p.

    def _inside_log(self, y: sp.Expr) -> tuple[sp.Expr, Line, int]:
        """c, the rest, and the sign of p."""
        shift, moving = y.as_independent(self.t, as_Add=True)
        if self.sign(shift) < 0 or not (line := self._monomial(moving)):
            raise Obstacle("its log is not one of a power of the index")
        return shift, line, self.sign(line.power)

    def _log_from_above(self, y: sp.Expr) -> Envelope:
        """At most its largest value. It is also at most its least value plus |p|*log(x), where t is
        a factor x away from that end, and `log(x) <= 2*x^(1/4)`."""
        shift, line, side = self._inside_log(y)
        least, largest = (self.low, self.high)[::side]
        if least in (0, sp.oo):
            if shift != 1:
                raise Obstacle("its log has no value at an open end")
            # log(1 + x) <= x^theta/theta, for theta <= 1.
            theta = 1 / (2 * side * line.power)
            is_root = self.sign(1 - theta) > 0
            return [[line, *[line.to(theta).times(Line(1 / theta))] * is_root]]
        self.estimate.require(shift + line.at(least), sp.S.One)
        self.estimate.require(self.high, self.low)
        top = [] if largest in (0, sp.oo) else [Line(sp.log(shift + line.at(largest)))]
        root = sp.Rational(side, 4)
        rise = Line(2 * side * line.power / least**root, root, may_cross=False)
        bottom = sp.log(shift + line.at(least))
        return [[*top, rise]] + [[Line(bottom)]] * (bottom != 0)

    def _log_from_below(self, y: sp.Expr) -> Envelope:
        """For c = 0, log(y) over a power of t is least at an end, since its log is concave."""
        shift, line, side = self._inside_log(y)
        least, largest = (self.low, self.high)[::side]
        if shift != 0 or least in (0, sp.oo):
            raise Obstacle("no rule bounds its log from below")
        ends, root = [least, *[largest] * (largest not in (0, sp.oo))], sp.Rational(side, 4)
        lines = [Line(sp.log(line.at(end)) / end**root, root, may_cross=False) for end in ends]
        ((bottom,),) = self.of(sp.log(line.at(least)), False)
        self.estimate.require(self.high, self.low)
        return [lines if len(lines) > 1 else [bottom]]


def zero_of(formula: sp.Expr, t: sp.Symbol) -> sp.Expr | None:
    """Where it is 0, if it is a linear function of t that plainly falls."""
    slope = formula.diff(t)
    if slope.has(t) or not slope.is_negative:
        return None
    return sp.expand_mul(formula.xreplace({t: sp.S.Zero}) / -slope)

"""Bounds with all their constants. The method is that of shapes.py and windows.py.

The body is bounded by a sum of minima of *lines* K * t^p * exp(-r*t^q). Each line of a minimum, and
each pair that crosses, gives a bound on the integral, and the least of those has the true order.
A sum is then compared with its integral.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import permutations, product
from typing import NamedTuple, TypeAlias

import sympy as sp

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


class NoClosedForm(Obstacle):
    """No line of a minimum has a finite integral in closed form."""


class Line(NamedTuple):
    """`factor * t^power * exp(-rate * t^degree)`, with a positive factor and degree."""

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
        return _times_exp(value, -self.rate * t**self.degree) if self.rate else value


#: From above, the sum over its groups of the least line. From below, the largest group.
Envelope: TypeAlias = list[list[Line]]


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
            options = list(_Range(self, type(whole), low, high).bounds(group))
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


@dataclass(frozen=True)
class _Range:
    estimate: Estimate
    head: type[Ranged]
    low: sp.Expr
    high: sp.Expr

    def bounds(self, group: list[Line]) -> Iterator[sp.Expr]:
        if not self.estimate.above:
            yield from self._below(*group) if len(group) == 1 else ()
            return
        pairs = permutations((line for line in group if line.may_cross), 2)
        crossings = [bound for pair in pairs for bound in self._pair(*pair)]
        yield from crossings
        for line in () if crossings and self.estimate.is_brief else group:
            yield from self._line(line)

    def _decay(self, line: Line) -> int:
        """The sign of its rate. Each question is put so that "negative" is the convergent side."""
        return -self.estimate.sign(-line.rate)

    def _trend(self, line: Line) -> int | None:
        """1 if it rises, 0 if it is constant, -1 if it falls, None if it does both."""
        signs = {self.estimate.sign(line.power), -self._decay(line)} - {0}
        return None if len(signs) > 1 else sum(signs)

    # From above.

    def _line(self, line: Line) -> Iterator[sp.Expr]:
        """The sum of a body with one peak is at most its integral plus that peak."""
        is_geometric = self.head is Sum and line.rate and not line.power and line.degree == 1
        if is_geometric and self.estimate.is_fixed(line.rate) and (decay := self._decay(line)):
            end = self.low if decay > 0 else self.high
            ratio = _times_exp(sp.S.One, -decay * line.rate)
            yield from [line.at(end) / (1 - ratio)] if end is not sp.oo else ()
            return
        peaks = [*self._peak(line)] if self.head is not Integral else [sp.S.Zero]
        if self.head is Sup:
            yield from peaks
            return
        if self.head is Sum and self._trend(line) in (0, -1) and self.low == 1:
            # Each term is at most the integral over the step before it.
            whole = [*replace(self, low=sp.S.Zero)._integral(line)]
            yield from whole
            if whole and not line.rate:
                return
        yield from (peak + area for peak in peaks for area in self._integral(line))

    def _peak(self, line: Line) -> Iterator[sp.Expr]:
        trend, sign = self._trend(line), self.estimate.sign
        if trend == 0:
            yield line.factor
        elif trend is None and self._decay(line) > 0:
            k = line.power / line.degree
            yield line.factor * (k / line.rate) ** k * sp.exp(-k)
        elif trend == 1 and self.high is not sp.oo:
            yield line.at(self.high)
        elif trend == -1 and (self.low or not sign(line.power)):
            yield line.at(self.low) if self.low else line.factor

    def _integral(self, line: Line) -> Iterator[sp.Expr]:
        sign, low, high = self.estimate.sign, self.low, self.high
        factor, power, rate, degree, _ = line
        rise, decay = power + 1, self._decay(line)
        if decay < 0:
            if high is not sp.oo and sign(power) >= 0:
                yield line.at(high) * high
                yield from [line.at(high) / -rate] if degree == 1 else ()
            return
        growth = sign(rise)
        top = sp.exp(-rate * low**degree)
        if growth > 0 and high is not sp.oo:
            yield factor * top * high**rise / rise
        elif growth < 0 and low:
            yield factor * top * low**rise / -rise
        elif growth == 0 and low and high is not sp.oo:
            self.estimate.require(high, low)
            yield factor * top * sp.log(high / low)
        if decay:
            # In u = rate*t^degree this is an incomplete Gamma function.
            k, start = rise / degree - 1, rate * low**degree
            scale = factor * top / (degree * rate ** (k + 1))
            if low and sign(k) <= 0:
                yield scale * start**k
            if growth > 0:
                yield scale * (_moment(start, k, sign) if low and sign(k) > 0 else _gamma(k))

    def _pair(self, first: Line, second: Line) -> Iterator[sp.Expr]:
        """Over all t > 0, where the first is the less before they cross, and the second after."""
        sign = self.estimate.sign
        if first.rate or second.rate:
            # In a sum, a falling power is at most 1.
            is_pure = not second.power or (self.head is Sum and sign(second.power) < 0)
            if is_pure and not first.power and self._decay(second) > 0:
                yield from self._exponentials(first, second)
            return
        if sign(first.power - second.power) <= 0:
            return
        crossing = (second.factor / first.factor) ** (1 / (first.power - second.power))
        peak, is_hill = first.at(crossing), sign(first.power) >= 0 >= sign(second.power)
        if self.head is Sup:
            yield from [peak] if is_hill else ()
            return
        up, down = sign(first.power + 1), sign(second.power + 1)
        if up < 0 or down > 0 or (not up and not self.low) or (not down and self.high is sp.oo):
            return
        left = 1 / (first.power + 1) if up else sp.log(1 + crossing / self.low)
        right = 1 / (-second.power - 1) if down else sp.log(1 + self.high / crossing)
        area = peak * crossing * sp.together(left + right)
        if self.head is Integral or (sign(first.power) <= 0 and up):
            yield area
        else:
            yield area + (peak if is_hill else first.at(self.low))

    def _exponentials(self, first: Line, second: Line) -> Iterator[sp.Expr]:
        sign, q = self.estimate.sign, second.degree
        if not first.rate and self.head is not Sup:
            # Slice the area by height. The body falls, so a sum from 1 is below its integral.
            height = sp.Max(0, sp.log(second.factor / first.factor), evaluate=False)
            yield first.factor * _moment(height, 1 / q, sign) / second.rate ** (1 / q)
        elif first.rate and first.degree == q == 1 and self._decay(first) < 0:
            share = second.rate / (second.rate - first.rate)
            share = sp.cancel(share)
            peak = first.factor**share * second.factor ** (1 - share)
            widths = {Sup: 1, Integral: 1 / second.rate - 1 / first.rate}
            yield peak * widths.get(self.head, 1 + widths[Integral])

    # From below.

    def _below(self, line: Line) -> Iterator[sp.Expr]:
        sign, low, high = self.estimate.sign, self.low, self.high
        trend = self._trend(line)
        if self.head is Sup:
            end = high if trend == 1 else low
            yield from [line.at(end)] if end not in (0, sp.oo) else ()
            return
        if self.head is Sum:
            if not low.is_Integer:
                # The first whole number lies before low + 1.
                self.estimate.require(high, low := low + 1)
            yield from [line.at(low)] if trend in (0, -1) or self.low.is_Integer else ()
            if trend not in (0, -1):
                # There is a term in each step, which is at least the integral over the step before.
                low, high = (low - 1, high - 1) if trend == 1 else (sp.oo, sp.oo)
        if line.rate or low is sp.oo:
            return
        rise = line.power + 1
        growth = sign(rise)
        if self.head is Sum and self.low == 1 and growth > 0 and high is not sp.oo:
            count = self.high if self.high in self.estimate.counts else self.high / 2
            least = count**rise / rise if trend == 1 else count * self.high**line.power
            yield line.factor * least
        elif high is sp.oo:
            yield from [line.factor * low**rise / -rise] if growth < 0 and low else ()
        elif growth and (low or growth > 0):
            yield line.factor * (high**rise - low**rise) / rise
        elif low:
            yield line.factor * sp.log(high / low)


def _shift(body: sp.Expr, index: sp.Symbol, low: sp.Expr) -> sp.Expr:
    """What to add to the index of a sum: c if the body is one of index + c, and to start from 1."""
    for part in sp.ordered(body.atoms(sp.Add)):
        if (c := part - index).is_Integer and not body.xreplace({part: sp.Dummy()}).has(index):
            return c if not low.is_Integer or low + c >= 1 else 1 - low
    return 1 - low if low.is_Integer and low <= 0 else sp.S.Zero


def _times_exp(factor: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """`factor*exp(exponent)`, with 2^x for exp(x*log(2)), and one power for each base."""
    factors = [factor]
    for part in sp.Add.make_args(sp.expand_mul(exponent)):
        logs = [factor for factor in sp.Mul.make_args(part) if isinstance(factor, sp.log)]
        factors.append(logs[0].args[0] ** (part / logs[0]) if len(logs) == 1 else sp.exp(part))
    return sp.powsimp(sp.Mul(*factors), combine="exp")


def _gamma(k: sp.Expr) -> sp.Expr:
    """The integral of v^k * exp(-v) over v > 0."""
    return sp.gamma(k + 1) if k.is_Rational and k.q <= 2 else sp.factorial(k, evaluate=False)


def _moment(start: sp.Expr, k: sp.Expr, sign: Callable[[sp.Expr], int]) -> sp.Expr:
    """At least the integral of (start + v)^k * exp(-v) over v > 0, for k > 0."""
    if k.is_Integer:
        return sp.Add(*(sp.ff(k, i) * start ** (k - i) for i in range(k + 1)))
    return (2 ** (k - 1) if sign(k - 1) > 0 else 1) * (start**k + _gamma(k))

"""The sum, the integral or the supremum of the least of some lines, between closed forms."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations
from typing import TYPE_CHECKING

import sympy as sp

from symrates.kernel.ranged.explicit.lines import Line, times_exp
from symrates.problem.operators import Integral, Ranged, Sum, Sup

if TYPE_CHECKING:
    from symrates.kernel.ranged.explicit import Estimate


@dataclass(frozen=True)
class Range:
    estimate: Estimate
    head: type[Ranged]
    low: sp.Expr
    high: sp.Expr

    def bounds(self, group: list[Line]) -> Iterator[sp.Expr]:
        if exact := self._polynomial(group):
            yield exact
            return
        inverse = [line for line in group if line.rate and self.estimate.sign(line.degree) < 0]
        if not self.estimate.above:
            yield from self._below(*group) if len(group) == 1 and not inverse else ()
            return
        for line in inverse:
            yield from self._cut_off_early(line)
        group = [line for line in group if line not in inverse]
        pairs = permutations((line for line in group if line.may_cross), 2)
        crossings = [bound for pair in pairs for bound in self._pair(*pair)]
        yield from crossings
        for line in () if crossings and self.estimate.is_brief else group:
            yield from self._line(line)

    def _polynomial(self, group: list[Line]) -> sp.Expr | None:
        """The sum of t, t^2 or t^3 from 1, which weights a mean, is exact."""
        (line, *others), n = group, self.high
        is_counted = self.head is Sum and self.low == 1 and self.estimate.is_whole(n)
        if others or line.rate or line.power not in (1, 2, 3) or not is_counted:
            return None
        k = line.power + 1
        return line.factor * sp.factor(sp.bernoulli(k, n + 1) - sp.bernoulli(k, 1)) / k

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
        sign = self.estimate.sign
        if line.rate and self.low and self._decay(line) < 0 and sign(line.power) < 0:
            line = line._replace(factor=line.factor * self.low**line.power, power=sp.S.Zero)
        is_geometric = self.head is Sum and line.rate and line.degree == 1
        if is_geometric and self._has_plain_ratio(line) and self._decay(line):
            yield from self._geometric(line)
            if sign(line.power) >= 0:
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

    def _has_plain_ratio(self, line: Line) -> bool:
        """Whether 1/(1 - ratio) is the simpler form. For exp(-a*t) with a varying a, 1/a is."""
        return self.estimate.is_fixed(line.rate) or not times_exp(sp.S.One, line.rate).has(sp.exp)

    def _geometric(self, line: Line) -> Iterator[sp.Expr]:
        """A geometric variable is below an exponential one, which bounds its moments."""
        sign, decay, low, high = self.estimate.sign, self._decay(line), self.low, self.high
        gap = 1 - times_exp(sp.S.One, -decay * line.rate)
        if decay < 0:
            yield from [line.at(high) / gap] if high is not sp.oo else ()
        elif sign(line.power) <= 0:
            yield line.at(low) / gap
        else:
            first = low if self.estimate.is_whole(low) else low + 1
            top = line._replace(power=sp.S.Zero).at(low)
            mean = sp.expand_mul(first * gap + 1 - gap)  # exact
            moment = mean if line.power == 1 else self._moment(first * gap, line.power)
            yield top * moment / gap ** (line.power + 1)
        if high is not sp.oo and not self.estimate.is_fixed(gap) and sign(line.power) >= 0:
            top = line._replace(power=sp.S.Zero).at(low if decay > 0 else high)
            yield top * high ** (line.power + 1)

    def _cut_off_early(self, line: Line) -> Iterator[sp.Expr]:
        """With a negative degree, over all t > 0: in 1/t it is a Gamma integral."""
        sign, (factor, power, rate, degree, _) = self.estimate.sign, line
        if self._decay(line) <= 0 or sign(power + int(self.head is not Sup)) >= 0:
            return
        k, z = power / degree, (power + 1) / degree
        peak = factor * (k / rate) ** k * sp.exp(-k) if self.head is not Integral else 0
        if self.head is Sup:
            yield peak
        else:
            yield peak + factor * self._gamma(z - 1) / (-degree * rate**z)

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
                yield scale * (self._moment(start, k) if low and sign(k) > 0 else self._gamma(k))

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
        q = second.degree
        if not first.rate and self.head is not Sup:
            # Slice the area by height. The body falls, so a sum from 1 is below its integral.
            height = sp.Max(0, sp.log(second.factor / first.factor), evaluate=False)
            yield first.factor * self._moment(height, 1 / q) / second.rate ** (1 / q)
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
            if not self.estimate.is_whole(low):
                # The first whole number lies before low + 1.
                self.estimate.require(high, low := low + 1)
            if trend == -1 and high is sp.oo and not line.power and line.degree == 1:
                yield line.at(low) / (1 - times_exp(sp.S.One, -line.rate))
                return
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

    def _gamma(self, k: sp.Expr) -> sp.Expr:
        """At least the integral of v^k * exp(-v) over v > 0, which is at most 1 for 0 <= k <= 1."""
        if k.is_Rational and k.q <= 2:
            return sp.gamma(k + 1)
        if self.estimate.is_brief:
            return sp.factorial(k, evaluate=False)
        if k.is_Rational:
            return sp.ff(k, sp.floor(k))
        return (k + 1) ** k if k.is_positive else (k + 2) ** (k + 1) / (k + 1)

    def _moment(self, start: sp.Expr, k: sp.Expr) -> sp.Expr:
        """At least the integral of (start + v)^k * exp(-v) over v > 0, for k > 0."""
        if k.is_Integer:
            return sp.Add(*(sp.ff(k, i) * start ** (k - i) for i in range(k + 1)))
        return (2 ** (k - 1) if self.estimate.sign(k - 1) > 0 else 1) * (start**k + self._gamma(k))

"""Products. An error in the log of a product must be bounded, and not just small beside it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp
from flint import fmpq

from symrates.growth.terms import NOUGHT, UNIT, Term, product, scaled
from symrates.kernel.algebra import Algebra
from symrates.kernel.ranged.expansions import closed_form, linear, with_tuning
from symrates.kernel.ranged.pieces import Piece, is_empty
from symrates.kernel.ranged.sizes import (
    HUGE,
    TINY,
    bare,
    greatest,
    is_below,
    is_bounded,
    magnitude,
    raised,
)
from symrates.kernel.ranged.span import HIGH, LOW, is_infinite, rounded
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.nodes import node
from symrates.problem.operators import Inf, Ranged, Sum, Sup

_LONGEST_SERIES = 4


def size_of_product(algebra: Algebra, whole: Ranged) -> Term:
    if is_empty(algebra, whole.low, whole.high):
        return UNIT
    try:
        size = Product(algebra, *whole.args).size()
    except Undefined:
        raise Obstacle("a factor may be negative, or have no value") from None
    return NOUGHT if size == TINY else bare(size)


@dataclass(frozen=True)
class Product:
    """Its size is TINY if it is 0, and HUGE if it diverges."""

    algebra: Algebra
    body: sp.Expr
    index: sp.Symbol
    low: sp.Expr
    high: sp.Expr

    def size(self) -> Term:
        if not self.body.has(self.index):
            return self._power(self.body)
        if (size := self._rational(balanced=True)) is not None:
            return size
        if self.body.is_Mul:
            return _times([replace(self, body=factor).size() for factor in self.body.args])
        base, exponent = self.body.as_base_exp()
        if not base.has(self.index):
            return self._exp(exponent * sp.log(base))
        if exponent != 1 and not (
            self.algebra.setting.varying(exponent) or exponent.has(self.index)
        ):
            power = self.algebra.point.exponent(exponent)
            return raised(self.algebra, replace(self, body=base).size(), power)
        if (size := self._of_few_factors()) is not None:
            return size
        if 1 in sp.Add.make_args(self.body) and self.body - 1 != self.index:
            return self._near_one(self.body - 1)
        return self._rational(balanced=False) or self._exp(node(sp.log, [self.body]))

    def _sum(self, body: sp.Expr) -> Ranged:
        return Sum(body, self.index, self.low, self.high)

    def _sum_size(self, body: sp.Expr) -> Term:
        sizes = [size for size in Piece(self.algebra, Sum, *self._sum(body).args).sizes() if size]
        if len({size.sign for size in sizes}) > 1:
            raise Obstacle("its factors lie on both sides of 1")
        return greatest(self.algebra, *map(abs, sizes)) * sizes[0].sign if sizes else NOUGHT

    def _power(self, factor: sp.Expr) -> Term:
        """The product of equal factors."""
        algebra = self.algebra
        if (base := algebra.term(factor)).sign < 0:
            raise Obstacle("its factors are negative")
        if base and (is_infinite(self.low) or is_infinite(self.high)):
            return (TINY, UNIT, HUGE)[algebra.sign([base, -UNIT]) + 1]
        count = algebra.terms(self._count())
        return algebra.exp(scaled(count, algebra.log(base))) if base else TINY

    def _of_few_factors(self) -> Term | None:
        """A fixed number of factors of one order have the order of a power of the largest."""
        algebra = self.algebra
        if is_infinite(self.low) or is_infinite(self.high):
            return None
        if algebra.setting.varying(self.high - self.low):
            return None
        extremes = (kind(self.body, self.index, self.low, self.high) for kind in (Sup, Inf))
        with suppress(Obstacle):
            top, bottom = map(algebra.term, extremes)
            is_fixed = not algebra.setting.varying(count := self._count())
            if is_fixed and bottom.sign > 0 and is_bounded(algebra, top / bottom):
                return UNIT if bare(top) == UNIT else bare(top) ** algebra.point.exponent(count)
        return None

    def _count(self) -> sp.Expr:
        return rounded(self.algebra, self.high, HIGH) - rounded(self.algebra, self.low, LOW) + 1

    def _exp(self, body: sp.Expr) -> Term:
        """exp of the sum of the body."""
        if magnitude(size := self._sum_size(body)):
            return HUGE if size.sign > 0 else TINY
        if not size or is_bounded(self.algebra, abs(size)):
            return UNIT
        whole = self._sum(body)
        terms = closed_form(self.algebra, whole) or [self.algebra.term(whole)]
        return self.algebra.exp(t for t in terms if not is_below(self.algebra, abs(t), UNIT))

    def _near_one(self, x: sp.Expr) -> Term:
        """Factors 1 + x, by the series of log(1 + x).

        What is left after k >= 1 terms has the sign of (-1)^k * x^(k + 1). Its order is that of
        |x|^(k + 1)/(1 + |x|), times log(2 + 1/(1 + x)) for x near -1. For k = 0 the divisor must
        go, since log(1 + x) has no upper limit.
        """
        algebra, sign = self.algebra, self._sum_size(x).sign
        # The root does not change that order, and has a value only if every factor is positive.
        guard = node(sp.log, [2 + node(sp.Pow, [self.body, -sp.S.Half])])
        damped = guard / (1 + sign * x)
        exponents = (power.exp for power in x.atoms(sp.Pow) if power.has(self.index))
        longest = _LONGEST_SERIES if all(e.is_Rational for e in exponents) else 1
        for k in range(longest + 1):
            error = self._sum_size((sign * x) ** (k + 1) * (damped if k else guard))
            if not error or is_bounded(algebra, error):
                return _times([self._exp(-((-x) ** i) / i) for i in range(1, k + 1)])
        if magnitude(error := self._sum_size(x**2 * damped)):
            return self._exp(node(sp.log, [self.body]))
        rest = with_tuning(algebra, self._sum(x - node(sp.log, [self.body])))
        return _times(
            [self._exp(x), algebra.exp([-algebra.setting.atom(rest, "comparable", (error,))])]
        )

    def _rational(self, *, balanced: bool) -> Term | None:
        """Powers of linear factors t + c, whose product is Gamma(last + c + 1)/Gamma(first + c).

        If `balanced`, the Gamma functions must cancel: Gamma(z + d) has the order of Gamma(z)*z^d,
        for z >= 1 and a bounded d.
        """
        algebra, t = self.algebra, self.index
        if is_infinite(self.low) or not self.body.is_rational_function(t):
            return None
        constant, shifts = sp.S.One, []
        for factor in sp.Mul.make_args(sp.factor(self.body)):
            base, power = factor.as_base_exp()
            if factor.has(t):
                slope = shift = None
                with suppress(Obstacle):
                    slope, shift = linear(base, t)
                if slope is None or not algebra.term(slope):
                    return None
                shifts.append((sp.expand(shift / slope), int(power)))
                base = slope
            constant *= base**power
        first, last = rounded(algebra, self.low, LOW), rounded(algebra, self.high, HIGH)
        drift = sp.expand(sum(c * power for c, power in shifts))
        starts = [(algebra.term(first + c), power) for c, power in shifts]
        if not shifts or any(start.sign < 0 or (not start and k < 0) for start, k in starts):
            return None
        if not all(start for start, _ in starts):
            return TINY
        gaps = (term for c, _ in shifts for term in algebra.terms(sp.expand(c - shifts[0][0])))
        is_balanced = not sum(k for _, k in shifts) and all(
            is_bounded(algebra, abs(g)) for g in gaps
        )
        if not is_balanced and (balanced or is_infinite(last)):
            return None
        sizes = [self._power(constant), *(start ** fmpq(power) for start, power in starts)]
        if is_balanced:
            c = shifts[0][0] + 1
            if is_infinite(last):
                growth = (TINY, UNIT, HUGE)[algebra.sign(algebra.terms(drift)) + 1]
            else:
                growth = algebra.term(node(sp.Pow, [(self.high + 1 + c) / (first + c), drift]))
            return _times([*sizes, growth])
        for c, power in shifts:
            top, bottom = (node(sp.factorial, [end + c]) for end in (last, first))
            sizes.append((_stirling(algebra, top) / _stirling(algebra, bottom)) ** fmpq(power))
        return _times(sizes)


def _stirling(algebra: Algebra, factorial: sp.Expr) -> Term:
    """The closed form behind a factorial."""
    (variable,) = algebra.term(factorial).form
    return variable.arguments[0]


def _times(sizes: list[Term]) -> Term:
    if HUGE in sizes and TINY in sizes:
        raise Obstacle("one of its factors diverges and another vanishes")
    return bare(product(sizes))

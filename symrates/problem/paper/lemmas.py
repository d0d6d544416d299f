"""An inequality on exp or log that is given as a reason. Some hold only for small arguments.

They are tried at sample points. That finds where a lemma fails, and proves nothing.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from random import Random

import sympy as sp
from flint import arb
from mpmath import mpf
from sympy.core.function import AppliedUndef

from symrates.problem.nodes import is_plainly_positive, node, substituted, symbols_in
from symrates.problem.numbers import enclosure
from symrates.problem.operators import Lesssim
from symrates.problem.points import holds

#: The arguments at which a lemma is tried, in hundredths, from 0.01 to about 1,000.
_HUNDREDTHS = sorted({round(1.25**k) for k in range(53)})
# Near 0 the sides of a Taylor bound differ by less than an error of rounding.
_MARGIN = sp.Rational(1, 10**9)
#: Two sizes, far enough apart for a log to grow between them. No power is whole at these.
_FAR, _FURTHER = (10**k + sp.Rational(1, 3) for k in (60, 600))
_SIZES = [sp.Rational(k, 7000) for k in (1, 99, 2300, 6100, 9700, 21100, 99900, 10**10)]
_POINTS = 60


@dataclass(frozen=True)
class Lemma:
    """`small <= large`, or `small <~ large`, for positive values of the symbols."""

    small: sp.Expr
    large: sp.Expr
    is_literal: bool

    @cached_property
    def product(self) -> sp.Expr | None:
        """`h*L` for `exp(h*L) <= 1 + 2*h*L`. None unless that is all that it is about."""
        sides = sp.Tuple(self.small, self.large)
        if first := min(sides.atoms(sp.exp, sp.log), key=str, default=None):
            factor, argument = (first.args[0] - int(first.args[0].is_Add)).as_coeff_Mul()
            argument *= abs(factor)
        else:
            argument = sp.Mul(*symbols_in(sides))
        if not (symbols_in(argument) and is_plainly_positive(argument)) or argument.has(sp.Add):
            return None
        z = sp.Dummy(positive=True)
        return argument if symbols_in(_in_terms_of(sides, argument, z)) == {z} else None

    def range(self) -> sp.Basic | None:
        """`h*L <= 1.79` for `exp(h*L) <= 1 + h*L + (h*L)^2`, with the end rounded down.

        None unless it is about one product, and holds for its small values alone.
        """
        if self.product is None:
            return None
        if not self.is_literal:
            is_limited = self._holds_towards(-1) and not self._holds_towards(1)
            return node(Lesssim, [self.product, sp.S.One]) if is_limited else None
        z = sp.Dummy(positive=True)
        excess = _in_terms_of(self.small - self.large, self.product, z)
        divisors = [x.base for x in excess.atoms(sp.Pow) if x.exp.is_negative and x.base.is_Add]
        start = sp.Rational(_HUNDREDTHS[0], 100)
        before_poles = [node(sp.Gt, [x * x.xreplace({z: start}), sp.S.Zero]) for x in divisors]

        def is_met(relation: type, hundredths: int) -> bool:
            """Where the lemma has no value, or beyond a pole, no relation is."""
            condition = node(sp.And, [node(relation, [excess, _MARGIN]), *before_poles])
            return holds(condition, {z: mpf(hundredths) / 100})

        valid = [k for k in _HUNDREDTHS if is_met(sp.Le, k)]
        is_a_start = valid and valid == _HUNDREDTHS[: len(valid)]
        if not (is_a_start and any(is_met(sp.Gt, k) for k in _HUNDREDTHS)):
            return None
        if not divisors and self._holds_towards(1):  # as log(h) <= h^(1/10) does
            return None
        end = next(k for k in count(valid[-1]) if not is_met(sp.Le, k + 1))
        return node(sp.Le, [self.product, sp.Rational(end, 100)])

    def safe_if_bounded(self) -> tuple[sp.Expr, ...]:
        """The product if it holds for its small values, and the reciprocal if for large ones."""
        product = self.product
        return tuple(product**-x for x in (-1, 1) if product and self._holds_towards(x))

    def may_fail(self, scale: str | None, tuned: Collection[str]) -> bool:
        """Whether values were found, with a large `scale`, at which the tuning makes it fail."""
        terms = sp.Tuple(self.small, self.large).atoms(AppliedUndef)
        names = {term: sp.Dummy(positive=True) for term in terms}
        own = Lemma(self.small.xreplace(names), self.large.xreplace(names), self.is_literal)
        symbols = sorted(symbols_in(own.small) | symbols_in(own.large), key=str)
        random = Random(0)
        choices = _SIZES if self.is_literal else (-1, 0, 1)
        draws = {
            tuple(choices[-1] if x.name == scale else random.choice(choices) for x in symbols)
            for _ in range(_POINTS)
        }
        points = (dict(zip(symbols, draw, strict=True)) for draw in draws)
        if not self.is_literal:
            return any(map(own._fails_along, points))
        moving = [x for x in symbols if x.name in tuned]
        # With one such symbol, a few tunings show whether another symbol is to blame instead.
        is_shared = len(moving) == 1 and any(x.name != scale for x in {*symbols} - {*moving})
        return any(
            own._fails_at(point) and not (is_shared and own._never_holds(point, moving[0]))
            for point in points
        )

    def _never_holds(self, point: Mapping[sp.Symbol, sp.Expr], tuned: sp.Symbol) -> bool:
        """As `(1 - h)^(t - s) <= exp(-h*(t - s))` does for t < s, which was not meant."""
        sizes = (1 / _FAR, *_SIZES, _FAR)
        balls = (_ball(self.small - self.large, {**point, tuned: size}) for size in sizes)
        return not any(excess is not None and excess < 0 for excess in balls)

    def _holds_towards(self, direction: int) -> bool:
        """Whether it has a value and holds as the product tends to 0, or for 1 to infinity."""
        z = sp.Dummy(positive=True)
        small, large = (_in_terms_of(x, self.product, z) for x in (self.small, self.large))
        own, far = Lemma(small, large, self.is_literal), {z: _FAR**direction}
        if _ball(small, far) is None or _ball(large, far) is None:
            return False
        return not (own._fails_at(far) if self.is_literal else own._fails_along({z: direction}))

    def _fails_at(self, point: Mapping[sp.Symbol, sp.Expr]) -> bool:
        excess = _ball(self.small - self.large, point)
        return excess is not None and excess > 0

    def _fails_along(self, powers: Mapping[sp.Symbol, int]) -> bool:
        """Whether no constant will do, as the symbols move as these powers of a large number."""
        ratios = []
        for size in (_FAR, _FURTHER):
            point = {x: size**power * sp.Rational(5, 7) for x, power in powers.items()}
            small, large = _ball(self.small, point), _ball(self.large, point)
            if small is None or large is None or small < 0:
                return False
            ratios.append(small / large)
        return bool(ratios[1] < 0 or ratios[1] > 1.2 * ratios[0])


def _in_terms_of(tree: sp.Basic, product: sp.Expr, z: sp.Symbol) -> sp.Basic:
    """With z for the product."""
    symbol = min(symbols_in(product), key=str)
    factor, power = product.as_coeff_exponent(symbol)
    return tree.subs(symbol, (z / factor) ** (1 / power)) if power else tree


def _ball(value: sp.Expr, point: Mapping[sp.Symbol, sp.Expr]) -> arb | None:
    return enclosure(substituted(value, point))

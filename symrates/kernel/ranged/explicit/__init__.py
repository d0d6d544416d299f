"""Bounds with all their constants. The method is that of shapes.py and windows.py.

The body is bounded by a sum of minima of *lines* K * t^p * exp(-r*t^q). Each line of a minimum, and
each pair that crosses, gives a bound on the integral, and the least of those has the true order.
A sum is then compared with its integral.

    envelopes.py  the lines of a body
    lines.py      one line
    totals.py     the sum, the integral or the supremum of a minimum
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import sympy as sp

from symrates.kernel.ranged.explicit.envelopes import Envelopes, zero_of
from symrates.kernel.ranged.explicit.totals import Range
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node
from symrates.problem.operators import Integral, Ranged, Sum, Sup
from symrates.problem.plain import plain

_REASONS = {
    Sum: "comparing the sum with its integral",
    Integral: "integrating each power",
    Sup: "taking the largest value of each power",
}


class NoClosedForm(Obstacle):
    """No line of a minimum has a finite integral in closed form."""


@dataclass
class Estimate:
    #: The sign of a formula without the index. It may raise Obstacle.
    sign: Callable[[sp.Expr], int]
    above: bool
    #: The symbols that are whole numbers.
    counts: Collection[sp.Basic] = ()
    #: Whether a minimum gets the bounds of its crossings alone, if it has any, and the Gamma
    #: function may stand in a bound.
    is_brief: bool = False
    #: What the bounds need, besides the signs.
    conditions: list[sp.Basic] = field(default_factory=list)
    #: Whether a formula is a constant, so that a bound need not be good for all its values.
    is_fixed: Callable[[sp.Expr], bool] = lambda _: False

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
        body, index, low, high = whole.args
        is_across = low.is_extended_negative and not (whole.is_discrete and low.is_Integer)
        if type(whole) not in _REASONS or (is_across and not self.above):
            raise Obstacle("only sums, integrals and suprema have one, and from below only past 0")
        if is_across:
            left = body.xreplace({index: -index}), index, int(whole.is_discrete), -low
            return _joined(
                whole, [self._of(whole.func(*x)) for x in (left, (body, index, 0, high))]
            )
        if (zero := self._zero_near_the_end(whole)) is None:
            return self._from(whole)
        mirrored = whole.func(_mirrored(body, index, zero), index, zero - high, zero - low)
        if self._zero_near_the_end(mirrored) is None:
            return self._from(mirrored)
        if not self.above:
            return self._from(whole)
        # On each half of the range, the index is the distance from the nearer end.
        halves = [(body, low), (mirrored.body, mirrored.low)]
        parts = [self._from(whole.func(f, index, start, zero / 2)) for f, start in halves]
        return _joined(whole, parts)

    def _zero_near_the_end(self, whole: Ranged) -> sp.Expr | None:
        """That of a part such as T - t, if it lies a fixed way beyond the upper limit."""
        filters = {x.base for x in whole.body.atoms(sp.Pow) if not self.is_fixed(x.exp)}
        for part in sp.ordered(whole.body.atoms(sp.Add) - filters):
            zero = zero_of(part, whole.index) or zero_of(-part, whole.index)
            is_near = zero is not None and (gap := zero - whole.high).is_Rational and gap >= 0
            if is_near and (self.is_whole(zero) or not whole.is_discrete):
                return zero
        return None

    def _from(self, whole: Ranged) -> sp.Expr:
        t, (body, index, low, high) = sp.Dummy("t", positive=True), whole.args
        if whole.is_discrete:
            shift = _shift(body, index, low)
            shifted = body.xreplace({index: t - shift})
            if self.above and low == 0 and _has_negative_shift(shifted, t):
                first = body.xreplace({index: low})
                if first.has(sp.zoo, sp.nan):
                    raise Obstacle("its first term has no value")
                if first != 0:
                    Envelopes(self, t, low, high).of(first, True)  # which proves it positive
                return first + self._from(whole.func(body, index, sp.S.One, high))
            body, low, high = shifted, low + shift, high + shift
        self.require(low, sp.S.One if whole.is_discrete else sp.S.Zero)
        self.require(high, sp.S.Zero if whole.is_discrete and self.above else low)
        totals = []
        for group in Envelopes(self, t, low, high).of(body.xreplace({index: t}), self.above):
            options = list(Range(self, type(whole), low, high).bounds(group))
            if not options:
                raise NoClosedForm(f"no rule bounds {plain(whole)} with constants")
            totals.append(node(sp.Min if self.above else sp.Max, list(dict.fromkeys(options))))
        return sp.Add(*totals) if self.above else node(sp.Max, totals)

    def is_whole(self, limit: sp.Expr) -> bool:
        counts = {x: sp.Dummy(integer=True) for x in self.counts}
        return bool(limit.xreplace(counts).is_integer)

    def require(self, large: sp.Expr, small: sp.Expr) -> None:
        if large is not sp.oo and not (large - small).is_nonnegative:
            self.conditions.append(node(sp.Ge, [large, small]))


def _joined(whole: Ranged, parts: list[sp.Expr]) -> sp.Expr:
    """The bounds for pieces that cover its range, as one."""
    return node(sp.Max, list(dict.fromkeys(parts))) if isinstance(whole, Sup) else sp.Add(*parts)


def _mirrored(body: sp.Expr, index: sp.Symbol, zero: sp.Expr) -> sp.Expr:
    return body.xreplace({index: zero - index}).replace(
        lambda x: x.is_Add and x.has(index) and not x.diff(index).has(index), sp.expand_mul
    )


def _has_negative_shift(body: sp.Expr, t: sp.Symbol) -> bool:
    """Whether it holds a part such as t - 1, which is no sum of lines, outside an exponent."""
    if isinstance(body, sp.exp) or not body.has(t):
        return False
    if body.is_Add and body.as_coeff_Add()[0] < 0 and zero_of(body, t) is None:
        return True
    return any(_has_negative_shift(x, t) for x in ([body.base] if body.is_Pow else body.args))


def _shift(body: sp.Expr, index: sp.Symbol, low: sp.Expr) -> sp.Expr:
    """What to add to the index of a sum: c if the body is one of index + c, and to start from 1."""
    for part in sp.ordered(body.atoms(sp.Add)):
        if (c := part - index).is_Integer and not body.xreplace({part: sp.Dummy()}).has(index):
            return c if not low.is_Integer or low + c >= 1 else 1 - low
    return 1 - low if low.is_Integer and low <= 0 else sp.S.Zero

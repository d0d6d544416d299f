"""A range cut into pieces that are positive, not empty, and on which the body has one sign."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import sympy as sp

from symrates.growth.exponents import NEGATIVE, ONE
from symrates.growth.terms import NOUGHT, UNIT, Term, collected
from symrates.kernel.algebra import Algebra, UnknownSign
from symrates.kernel.ranged.body import Body
from symrates.kernel.ranged.inside import Divide, Inside
from symrates.kernel.ranged.ratios import dominant_end, has_factorial
from symrates.kernel.ranged.shapes import Shape
from symrates.kernel.ranged.sizes import HUGE, bare, is_below, is_never_negative
from symrates.kernel.ranged.span import HIGH, LOW, Span, is_infinite, is_whole, rounded
from symrates.kernel.ranged.totals import total
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.nodes import node, rebuilt, substituted
from symrates.problem.operators import Index, Inf, Ranged, Sup

_MOST_DIVISIONS = 6


def order_of_limits(algebra: Algebra, low: sp.Expr, high: sp.Expr) -> int:
    """The sign of high - low."""
    if is_infinite(low) or is_infinite(high):
        return 0 if low == high else 1 if high is sp.oo or low is -sp.oo else -1
    return algebra.sign(algebra.terms(high - low))


def shifted(limit: sp.Expr, shift: sp.Expr) -> sp.Expr:
    return limit if is_infinite(limit) else limit + shift


def is_empty(algebra: Algebra, low: sp.Expr, high: sp.Expr) -> bool:
    """Whether no whole number lies between the limits."""
    if is_infinite(low) or is_infinite(high):
        return order_of_limits(algebra, low, high) <= 0
    gap = algebra.terms(high - low)
    if is_whole(algebra, low) or is_whole(algebra, high):
        return not is_never_negative(algebra, gap) and algebra.sign(gap) < 0
    beyond = collected([*gap, -UNIT])
    if not algebra.signs(beyond) & NEGATIVE or algebra.sign(beyond) >= 0:
        return False
    if algebra.sign(gap) < 0:
        return True
    return is_empty(algebra, rounded(algebra, low, LOW), rounded(algebra, high, HIGH))


class Reading(NamedTuple):
    """The sign and the shape that the body has on one piece."""

    piece: Piece
    body: Body
    sign: int
    shape: Shape


@dataclass(frozen=True)
class Piece:
    algebra: Algebra
    head: type[Ranged]
    body: sp.Expr
    index: sp.Symbol
    low: sp.Expr
    high: sp.Expr
    divisions: int = 0
    is_centred: bool = False
    #: What `sizes` found on the pieces, for a printed proof.
    readings: list[Reading] = field(default_factory=list)

    def at(self, index: sp.Expr) -> Term:
        return self.algebra.term(substituted(self.body, {self.index: index}))

    def sizes(self) -> Iterator[Term]:
        """The signed order of the total on each piece. It is HUGE where that diverges."""
        algebra, low, high = self.algebra, self.low, self.high
        if self.head.is_discrete:
            if is_empty(algebra, low, high):
                return
            if isinstance(high, sp.floor) and high.has(sp.log) and self.body.has(sp.log):
                # A body such as log(n/2^j) has its zero at the limit before it is rounded.
                yield from replace(self, high=high.args[0]).sizes()
                return
            if low.is_Rational:
                low = sp.ceiling(low)
            if low == high and is_whole(algebra, low):
                yield self.at(low)
                return
            if low.is_Integer and low <= 0:
                yield from self._moved(self.index + low - 1, sp.S.One, high - low + 1).sizes()
                return
        side = order_of_limits(algebra, sp.S.Zero, low)
        if side > 0 or (side == 0 and not self.head.is_discrete):
            yield from replace(self, low=low)._positive()
        elif side == 0:
            yield from replace(self, low=sp.S.Zero).sizes()
        elif self.head.is_discrete:
            is_across = order_of_limits(algebra, sp.S.Zero, high) >= 0
            yield from self._moved(-self.index, sp.S.One if is_across else -high, -low).sizes()
            yield from replace(self, low=sp.S.Zero).sizes() if is_across else ()
        else:
            is_across = order_of_limits(algebra, sp.S.Zero, high) > 0
            yield from self._moved(-self.index, sp.S.Zero if is_across else -high, -low).sizes()
            yield from replace(self, low=sp.S.Zero).sizes() if is_across else ()

    def _moved(self, value: sp.Expr, low: sp.Expr, high: sp.Expr) -> Piece:
        """After the change of index that puts `value` in its place."""
        body = _with_open_exponents(substituted(self.body, {self.index: value}))
        return replace(self, body=body, low=low, high=high)

    def _positive(self) -> Iterator[Term]:
        span = Span(self.algebra, self.low, self.high, self.head.is_discrete)
        inside = Inside(span, self.index.name)
        try:
            size = self._total(inside)
        except Divide as division:
            if division.inside is not inside:
                raise
            if self.divisions == _MOST_DIVISIONS:
                raise Obstacle("its body has too many zeros") from None
            yield from replace(self, divisions=self.divisions + 1)._divided(division)
        except Obstacle as obstacle:
            if isinstance(obstacle, UnknownSign | Undefined) or self.is_centred:
                raise
            yield from self._centred(obstacle)
        else:
            yield size

    def _centred(self, obstacle: Obstacle) -> list[Term]:
        """Try again with t - m or m - t for the index, as exp(-(t - m)^2) and t^n*(1 - t) need."""
        t, s = self.index, Index(self.index.name, real=True)
        for part in sorted(self.body.atoms(sp.Add), key=sp.default_sort_key):
            shift, rest = part.as_independent(t, as_Add=True)
            # The index of an inner sum is no shift, for it has no value out here.
            if rest not in (t, -t) or shift.has(*(x.index for x in self.body.atoms(Ranged))):
                continue
            if self.head.is_discrete and not is_whole(self.algebra, shift):
                continue
            side = 1 if rest == t else -1
            low, high = (shifted(side * end, shift) for end in (self.low, self.high)[::side])
            body = self.body.xreplace({t: side * (s - shift)})
            try:
                return list(
                    replace(self, body=body, index=s, low=low, high=high, is_centred=True).sizes()
                )
            except UnknownSign:
                raise
            except Obstacle:
                continue
        raise obstacle

    def _total(self, inside: Inside) -> Term:
        formula = substituted(self.body, {self.index: inside.symbol})
        is_tested = self.head.is_discrete and has_factorial(formula, inside.symbol)
        if is_tested and (end := dominant_end(inside, formula)):
            return self.at(inside.span.last(end))
        if not (term := inside.term(formula)):
            return NOUGHT
        body = Body(inside)
        shape = body.whole(term)
        self.readings.append(Reading(self, body, term.sign, shape))
        if self.head is not (Inf if term.sign > 0 else Sup):
            return total(body, shape, integrates=self.head not in (Sup, Inf)) * term.sign
        # The infimum is the reciprocal of a supremum.
        top = total(body, body.shapes.power(shape, -ONE), integrates=False)
        return NOUGHT if top == HUGE else bare(UNIT / top) * term.sign

    def _without_the_last_step(self) -> list[Term]:
        """The sizes up to high - 1, if they outweigh all that a rounded limit could add."""
        if is_whole(self.algebra, self.high):
            return []
        before = self.high - 1
        with suppress(Obstacle):
            if sizes := list(replace(self, high=before).sizes()):
                tops = replace(self, head=Sup, low=before, readings=[]).sizes()
                is_small = (x.sign > 0 and is_below(self.algebra, x, sizes[-1]) for x in tops)
                return sizes if sizes[-1].sign > 0 and all(is_small) else []
        return []

    def _divided(self, division: Divide) -> Iterator[Term]:
        if division.root is None:
            end = division.end
            if end == HIGH and (sizes := self._without_the_last_step()):
                yield from sizes
                return
            last = division.inside.span.last(end)
            yield self.at(last)
            yield from replace(self, **{"low" if end == LOW else "high": last - end}).sizes()
            return
        before = after = division.root
        if self.head.is_discrete:
            before = rounded(self.algebra, before, HIGH)
            after = before + 1
        yield from replace(self, high=before).sizes()
        yield from replace(self, low=after).sizes()


def _with_open_exponents(tree: sp.Basic) -> sp.Basic:
    """exp(-c*(t - 1)) as exp(c - c*t), which is read without asking for the sign of t - 1."""
    tree = rebuilt(tree, _with_open_exponents)
    if isinstance(tree, sp.exp):
        return node(sp.exp, [sp.expand_mul(tree.args[0])])
    if tree.is_Pow and tree.exp.has(sp.Add) and not tree.exp.is_Add:
        return node(sp.Pow, [tree.base, sp.expand_mul(tree.exp)])
    return tree

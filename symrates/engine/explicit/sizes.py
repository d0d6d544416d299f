"""How an exact term grows with the scale, while every other symbol stays fixed."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import sympy as sp

from symrates.growth.exponents import ONE, ZERO, Exponent
from symrates.growth.forms import Variable
from symrates.growth.terms import Term
from symrates.obstacles import Obstacle
from symrates.regions.point import Point

#: The powers of the scale, of its log and of the log of that.
Growth: TypeAlias = tuple[Exponent, Exponent, Exponent]
_FLAT: Growth = (ZERO, ZERO, ZERO)


class Sizes:
    def __init__(
        self, scale: sp.Expr | None, point: Point, order_of: Callable[[sp.Symbol], Term | None]
    ) -> None:
        """`order_of` gives the order of a tuned symbol, and None for any other."""
        self._scale, self._point, self._order_of = scale, point, order_of

    def vanishes(self, whole: Term) -> bool:
        """Whether it tends to 0 at all the parameters of the case."""
        return self._falls(whole, 3, strictly=True)

    def vanishes_as_a_power(self, whole: Term) -> bool:
        return self._falls(whole, 1, strictly=True)

    def is_bounded(self, whole: Term) -> bool:
        return self._falls(whole, 3, strictly=False)

    def _falls(self, whole: Term, depth: int, *, strictly: bool) -> bool:
        point = self._point.fork()
        try:
            growth = self._growth(point, whole)[:depth]
        except Obstacle:
            return False
        return point.is_positive([-c for c in growth], strictly=strictly) and not point.cube

    def growth(self, whole: Term) -> Growth:
        """At this point of the parameters. Raises Obstacle if it is no such product of powers."""
        return self._growth(self._point.fork(), whole)

    def rank(self, terms: Iterable[Term]) -> tuple[Any, ...]:
        """A key that is larger for the sum that grows faster at this point."""
        return max(tuple(map(self._point.value, self.growth(member))) for member in terms)

    def _growth(self, point: Point, whole: Term) -> Growth:
        total = _FLAT
        for variable, c in whole.form.items():
            if variable.symbols:
                own = self._of(point, variable)
                total = tuple(a + b * c for a, b in zip(total, own, strict=True))
        return total

    def _of(self, point: Point, variable: Variable) -> Growth:
        if self._scale is None:
            raise Obstacle("there is no scale")
        if not variable.arguments:
            (symbol,) = variable.symbols
            if self._scale.has(symbol):
                return (ONE if self._scale.is_Symbol else -ONE, ZERO, ZERO)
            order = self._order_of(symbol)
            return _FLAT if order is None else self._growth(point, order)
        members = [(self._growth(point, a), a.sign) for a in variable.arguments]
        members += [(_FLAT, 1)] if variable.kind == "ceil" else []
        side = -1 if variable.kind == "min" else 1
        top, _ = max(members, key=lambda m: (*(point.value(c) * side for c in m[0]), m[1]))
        for other, sign in members:
            gap = [(a - b) * side for a, b in zip(top, other, strict=True)]
            is_fixed = top == other == _FLAT
            if not (is_fixed or point.is_positive(gap, strictly=sign < 0)):
                raise Obstacle("the terms of a difference may cancel")
        if variable.kind not in ("log", "exp") or top == _FLAT:
            return top
        if variable.kind == "log" and point.sign(top[0]) > 0:
            return ZERO, ONE, ZERO
        if variable.kind == "log" and not point.sign(top[0]) and point.sign(top[1]) > 0:
            return ZERO, ZERO, ONE
        if variable.kind == "exp" and point.is_positive([-c for c in top], strictly=False):
            return _FLAT
        raise Obstacle("it does not grow like a power")

"""The body of a sum or an integral as an exact term, with one sign all over the range.

A difference that holds the index is written P - N. If P/N is monotone, then its values at the two
ends decide the sign, and those are questions without the index.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import sympy as sp

from symrates.growth.exponents import ANY_SIGN, NEGATIVE, NULL, ONE, POSITIVE
from symrates.growth.forms import Form, Variable
from symrates.growth.terms import (
    NOUGHT,
    UNIT,
    Term,
    Terms,
    collected,
    is_difference,
    sides,
    symbols_of,
)
from symrates.kernel.algebra import Algebra, UnknownSign
from symrates.kernel.ranged.span import HIGH, LOW, Span, is_infinite
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.nodes import substituted
from symrates.problem.plain import plain
from symrates.regions.space import bit, mirror

_STRICTLY_MONOTONE = ("kept", "sum", "log", "exp")


class Divide(Exception):
    """The range must be divided before its body can be read."""

    def __init__(self, inside: Inside, end: int = 0, root: sp.Expr | None = None) -> None:
        """Either the term at an `end` is to be taken out, or the range is to be cut at a `root`."""
        self.inside, self.end, self.root = inside, end, root


class Difference(NamedTuple):
    """The sum is `large * (1 - 1/ratio)`. The ratio rises with the index if `trend` is 1."""

    large: Term
    ratio: Term
    trend: int | None


@cache
def _stand_in(name: str, depth: int, is_whole: bool) -> sp.Dummy:
    return sp.Dummy(name, positive=True, integer=is_whole or None)


class Inside(Algebra):
    """The algebra of formulas that hold the index. All others go to the algebra outside."""

    def __init__(self, span: Span, name: str) -> None:
        self.span, self.outside = span, (outside := span.algebra)
        super().__init__(outside.setting, outside.point, outside.values, self._signs)
        self.depth: int = outside.depth + 1 if isinstance(outside, Inside) else 0
        self.symbol = _stand_in(name, self.depth, span.is_discrete)
        own = Variable(self.symbol, "kept", None, frozenset([self.symbol]))
        (self.index,) = self.setting.logs.setdefault(self.symbol, Form.of(own))

    def term(self, node: sp.Expr) -> Term:
        is_ours = self.symbol in self.setting.varying(node)
        return super().term(node) if is_ours else self.outside.term(node)

    def _read(self, node: sp.Expr) -> Term:
        """log(max(1, y)) is 0 on a whole stretch. As max(0, log(y)), it has the range cut there."""
        inner = node.args[0] if isinstance(node, sp.log) else node
        if inner is not node and isinstance(inner, sp.Max) and 1 in inner.args:
            members = [self.term(member) for member in inner.args]
            return self.extreme([self.log(x) for x in members if x.sign > 0], True)
        return super()._read(node)

    def exp(self, terms: Iterable[Term]) -> Term:
        parts = self.expanded(terms, logs=True)
        fixed = [part for part in parts if not self.moving(part)]
        return self.outside.exp(fixed) * super().exp(filter(self.moving, parts))

    def log(self, argument: Term) -> Term:
        """log(1 - 2^-t) stays whole. As log(2^t - 1) - t*log(2) it would have no known sign."""
        if not {"exp", "sum"} <= {variable.kind for variable in self.moving(argument)}:
            return super().log(argument)
        sign = self.sign([argument, -UNIT])
        return self.setting.applied("log", argument**sign) * sign if sign else NOUGHT

    def moving(self, term: Term) -> Form:
        """The factors that hold the index."""
        return term.form.only(lambda variable: self.symbol in variable.symbols)

    def fixed(self, term: Term) -> Term:
        """The factors that do not."""
        return Term(term.coefficient, term.form - self.moving(term))

    def at(self, term: Term, index: sp.Expr) -> Term | None:
        """Its value at that index; None if there is none."""
        if is_infinite(index):
            return None
        try:
            formula = self.setting.expression(Term(ONE, self.moving(term)))
            return self.fixed(term) * self.outside.term(substituted(formula, {self.symbol: index}))
        except Undefined:
            return None

    def trend(self, term: Term) -> int | None:
        """1 if each factor rises with the index, -1 if each falls, 0 if none moves, else None."""
        trends = set()
        for variable, exponent in self.moving(term).items():
            if variable.kind == "comparable":
                return None
            inner = _common(map(self.trend, variable.arguments)) if variable.arguments else 1
            if inner is None and variable.kind == "log":
                inner = self.trend(self.positive([UNIT, -UNIT / variable.arguments[0]]))
            trends.add(inner and inner * self.point.sign(exponent) * term.sign)
        return _common(trends)

    def by_index(self, terms: Iterable[Term]) -> Terms:
        """The same sum, with one term for each way of depending on the index."""
        groups: dict[Form, list[Term]] = {}
        for member in terms:
            groups.setdefault(self.moving(member), []).append(self.fixed(member))
        return collected(Term(ONE, key) * self.outside.summed(g) for key, g in groups.items())

    def simplest(self, terms: Terms) -> Terms:
        """The same sum, multiplied out and collected by the index."""
        factor, rest = self.cancelled(terms)
        return tuple(factor * member for member in self.by_index(rest))

    def difference(self, terms: Terms) -> Difference:
        """A monotone ratio of its two sides, if one of two arrangements has one."""
        found = []
        factor, rest = self.cancelled(terms)
        for outer, inner in ((UNIT, self.by_index(terms)), (factor, self.by_index(rest))):
            if is_difference(inner):
                plus, minus = (self.positive(side) for side in sides(inner))
                found.append(Difference(outer * plus, plus / minus, self.trend(plus / minus)))
        return next((d for d in found if d.trend is not None), found[0])

    def base_of(self, ratio: Term) -> Term | None:
        """R, if the ratio is a power R^c with c > 0, as ((t + 1)/t)^a is."""
        first = next(iter(self.moving(ratio).values()))
        if first in (1, -1) or any(c not in (first, -first) for c in self.moving(ratio).values()):
            return None
        sign = self.point.sign(first)
        return ratio ** (ONE / (first * sign)) if sign else None

    def _signs(self, terms: Terms, /, *, quickly: bool = False) -> int:
        if self.symbol not in symbols_of(terms):
            return self.outside.signs(terms, quickly=quickly)
        rest = self.cancelled(terms)[1] if is_difference(terms) else terms
        if is_difference(rest) and not quickly:
            rest = self.simplest(terms)
        if not is_difference(rest):
            return bit(rest[0].sign if rest else 0)
        if quickly:
            return ANY_SIGN
        _, ratio, trend = self.difference(terms)
        if trend == 0:
            # A factor such as exp(c*t^0) does not move, but it is not 1.
            if (value := self.at(ratio, sp.S.One)) is None:
                raise Obstacle(f"{plain(self.setting.expression(ratio))} has no value")
            return self.outside.signs(collected([value, -UNIT]))
        if all(variable.kind == "exp" for variable in ratio.logarithm):
            return bit(self.log(ratio).sign)
        if trend is not None:
            return self._from_the_ends(ratio, trend)
        if base := self.base_of(ratio):
            return self.signs(collected([base, -UNIT]))
        raise Obstacle(f"the sign of {plain(self.setting.expression(*terms))} is not known")

    def _from_the_ends(self, ratio: Term, trend: int) -> int:
        """The sign of ratio - 1. An integral may ignore a zero at an end, and a sum may not."""
        undecided = []
        for sign in (POSITIVE, NEGATIVE):
            # The ratio exceeds 1 everywhere if it does so at the end where it is least.
            end = LOW if (sign == POSITIVE) == (trend > 0) else HIGH
            if (value := self.at(ratio, self.span.limit(end))) is None:
                continue
            signs = self.outside.signs(excess := collected([value, -UNIT]))
            if not signs & mirror(sign):
                if signs & NULL and self.span.is_discrete:
                    raise Divide(self, end)
                if not signs & NULL or all(
                    v.kind in _STRICTLY_MONOTONE for v in self.within(ratio)
                ):
                    return sign
            elif signs != mirror(sign):
                undecided.append(excess)
        if undecided:
            raise UnknownSign(undecided[0])
        if list(moving := self.moving(ratio)) == [self.index]:
            root = self.fixed(ratio) ** (-ONE / moving[self.index])
            raise Divide(self, root=self.setting.expression(root))
        difference = plain(self.setting.expression(ratio, -UNIT))
        raise Obstacle(f"{difference} may change its sign within the range")

    def within(self, term: Term) -> Iterator[Variable]:
        """The quantities in it that hold the index, at any depth."""
        for variable in self.moving(term):
            yield variable
            for argument in variable.arguments:
                yield from self.within(argument)


def _common(trends: Iterable[int | None]) -> int | None:
    moving = set(trends) - {0}
    return None if len(moving) > 1 else next(iter(moving), 0)

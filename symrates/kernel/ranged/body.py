"""The shape of a body: one rule for each operator, as in orders.py, but uniform in the index."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

import sympy as sp

from symrates.growth.exponents import NEGATIVE, ONE, POSITIVE
from symrates.growth.forms import Form, Variable
from symrates.growth.terms import UNIT, Term, Terms, collected, is_difference, product
from symrates.kernel.ranged.inside import Divide, Inside
from symrates.kernel.ranged.shapes import Shape, Shapes, single
from symrates.kernel.ranged.sizes import HUGE, MARGIN, bare, is_below, is_never_negative, raised
from symrates.kernel.ranged.span import HIGH, LOW
from symrates.obstacles import Obstacle
from symrates.problem.nodes import substituted
from symrates.problem.plain import plain


class Body:
    def __init__(self, inside: Inside) -> None:
        self.inside, self.span, self.algebra = inside, inside.span, inside.outside
        self.shapes = Shapes(self.algebra, inside.symbol)
        #: The distance from the index to each end; in a sum, that plus 1.
        self.distance = {end: self.shapes.leaf(partial(self._distance, end)) for end in (LOW, HIGH)}

    def _distance(self, end: int) -> sp.Expr:
        limit = substituted(self.span.limit(end), self.algebra.values)
        return (limit - self.inside.symbol) * end + int(self.span.is_discrete)

    def whole(self, term: Term) -> Shape:
        """The shape of the body itself."""
        return tuple(tuple(map(self._one_exponential, group)) for group in self.shape(term))

    def shape(self, term: Term) -> Shape:
        """Of the absolute value of a term."""
        powers = (self.shapes.power(self._rule(v), c) for v, c in self.inside.moving(term).items())
        return self._thinned(self.shapes.times(single(self.inside.fixed(term)), *powers))

    def _rule(self, variable: Variable) -> Shape:
        shapes, kind, arguments = self.shapes, variable.kind, variable.arguments
        if variable is self.inside.index:
            return single(Term.of(variable))
        if kind == "sum" and is_difference(arguments):
            return self._difference(arguments)
        if kind in ("sum", "max", "floor", "comparable"):  # the argument of a floor is above 1
            return self._largest(arguments)
        if kind == "ceil":
            return self._largest((UNIT, *arguments))
        if kind == "min":
            return self._thinned(shapes.smallest(*map(self.shape, arguments)))
        if kind == "log":
            # For y > 1, log(y) has the order of (1 - 1/y)*log(2 + y).
            (y,) = arguments
            near = self.shape(self.inside.positive([UNIT, -UNIT / y]))
            return shapes.times(near, self._thinned(shapes.slow(self.shape(y))))
        with suppress(Obstacle):
            groups = self.shape(*arguments)
            if all(any(self._is_small(line) for line in group) for group in groups):
                return single(UNIT)
        return single(Term.of(variable))

    def _largest(self, terms: Terms) -> Shape:
        return self._thinned(self.shapes.largest(*map(self.shape, terms)))

    def _one_exponential(self, term: Term) -> Term:
        """exp(a*t)*exp(-b*t) as exp((a - b)*t), whose direction is known."""
        inside = self.inside
        groups: dict[Form, Form] = {}
        for variable, c in inside.moving(term).items():
            if variable.kind == "exp":
                key = inside.moving(variable.arguments[0])
                groups[key] = groups.get(key, Form()) + Form.of(variable, c)
        for key, group in groups.items():
            if len(group) > 1:
                rates = (inside.constant(c) * inside.fixed(*v.arguments) for v, c in group.items())
                term /= Term(ONE, group)
                if rate := self.algebra.summed(rates):
                    term *= inside.setting.applied("exp", abs(rate) * Term(ONE, key)) ** rate.sign
        return term

    # Differences.

    def _difference(self, terms: Terms) -> Shape:
        """For R = P/N > 1, P - N has the order of P*min(1, log(R))."""
        inside, shapes = self.inside, self.shapes
        simplest = inside.simplest(terms)
        if not is_difference(simplest):
            return self._largest(simplest)
        large, ratio, trend = inside.difference(terms)
        end = LOW if trend == 1 else HIGH
        nearest = inside.at(ratio, self.span.limit(end)) if trend else None
        if nearest and self._is_apart(nearest):
            return self.shape(large)
        if nearest and inside.moving(ratio) == Form.of(inside.index, ONE * -end):
            # Here the difference is N*(R - 1) or P*(1 - 1/R), and that bracket is linear.
            slope = inside.fixed(ratio) ** -end
            gap = [nearest, -UNIT] if end == LOW else [UNIT, -UNIT / nearest]
            outer = large / ratio if end == LOW else large
            return shapes.times(self.shape(outer), self._from_end(ratio, end, gap, slope))
        if nearest and (speed := self._speed(ratio, end)):
            near = self._from_end(ratio, end, [nearest, -UNIT], speed)
        elif (kinds := {v.kind for v in inside.moving(ratio)}) & {"exp"} and "sum" not in kinds:
            near = self.shape(inside.log(ratio))
        elif base := inside.base_of(ratio):
            near = self.shape(inside.positive([UNIT, -UNIT / base]))
        else:
            raise Obstacle(f"the order of {plain(inside.setting.expression(*terms))} is not known")
        return shapes.times(self.shape(large), shapes.smallest(single(UNIT), near))

    def _is_apart(self, ratio: Term) -> bool:
        """Whether a ratio that is at least 1 stays away from 1."""
        if not ratio.form.symbols:
            return self.algebra.sign([ratio, -UNIT]) > 0
        return is_never_negative(self.algebra, [ratio, -UNIT * (1 + MARGIN)])

    def _speed(self, ratio: Term, end: int) -> Term | None:
        """The order of the slope of log(ratio) at an end, for powers of linear functions."""
        inside, slopes = self.inside, []
        for variable in inside.moving(ratio):
            parts = variable.arguments if variable.kind == "sum" else (Term.of(variable),)
            moving = [part for part in parts if inside.moving(part)]
            if any(inside.moving(part) != Form.of(inside.index) for part in moving):
                return None
            if not (value := inside.at(Term.of(variable), self.span.limit(end))):
                return None
            slopes.append(abs(self.algebra.summed(map(inside.fixed, moving))) / value)
        return self.algebra.positive(slopes)

    def _from_end(self, ratio: Term, end: int, gap: list[Term], slope: Term) -> Shape:
        """gap + slope*distance. In a sum the gap must be worth a step, or its term is taken out."""
        factor, rest = self.algebra.cancelled(collected(gap))  # so that log(2*n) - log(n) cancels
        size = factor * self.algebra.summed(rest)
        if self.span.is_discrete and not (size and is_below(self.algebra, slope, size)):
            beyond = self.inside.at(ratio, self.span.limit(end) + end)
            if not (beyond and is_never_negative(self.algebra, [beyond, -UNIT])):
                raise Divide(self.inside, end)
        parts = [slope * Term.of(self.distance[end]), *([size] if size else [])]
        return self._thinned(self.shapes.largest(*map(single, parts)))

    # Lines that never count.

    def _thinned(self, shape: Shape) -> Shape:
        """Without the lines and groups that the range rules out. That only saves work."""
        groups = []
        for group in shape:
            lines = list(group)
            for line in group:
                if any(other is not line and self._is_small(other / line) for other in lines):
                    lines.remove(line)
            groups.append(tuple(lines))
        for group in list(groups):
            for other in (other for other in groups if other is not group):
                if all(any(self._is_small(line / top) for line in group) for top in other):
                    groups.remove(group)
                    break
        return tuple(groups)

    def _is_small(self, line: Term) -> bool:
        """True proves that it is bounded on the range. It splits no cases."""
        tops = [self.shapes.fixed(line)]
        for leaf, exponent in self.shapes.moving(line).items():
            signs = self.algebra.point.space.possible_signs(exponent)
            rises = bool(signs & POSITIVE)
            if rises and signs & NEGATIVE:
                return False
            if leaf is self.inside.index:
                top = self.span.size(HIGH if rises else LOW)
            elif leaf in self.distance.values() and rises:
                top = self.span.length
            elif leaf.kind == "slow" and rises and self._is_small(*leaf.arguments):
                continue
            elif not rises and (leaf.kind in ("slow", "exp") or self.span.is_discrete):
                continue  # such a leaf is at least 1
            else:
                return False
            tops.append(raised(self.algebra, top, exponent))
            if tops[-1] == HUGE:
                return False
        return is_below(self.algebra, bare(product(tops)), UNIT)

"""The sum, the integral or the supremum of a shape: which variable to plot it against, and where.

A body that is a power of t, piece by piece, changes by a bounded factor from one whole t to the
next, so its sum has the order of its integral. The same holds for powers of 2^t. Any other
exponential exp(w) is constant until w has moved by 1, and from there on it outweighs each power.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from symrates.growth.exponents import NEGATIVE, ONE
from symrates.growth.forms import Form, Variable
from symrates.growth.terms import UNIT, Term, Terms, product, scaled
from symrates.kernel.ranged.body import Body
from symrates.kernel.ranged.inside import Inside
from symrates.kernel.ranged.shapes import Shape, single
from symrates.kernel.ranged.sizes import (
    HUGE,
    TINY,
    bare,
    greatest,
    is_bounded,
    least,
    magnitude,
    raised,
)
from symrates.kernel.ranged.span import HIGH, LOW, is_whole, unrounded
from symrates.kernel.ranged.steepness import Steepness, steepness
from symrates.kernel.ranged.windows import Plot, Window
from symrates.obstacles import Obstacle
from symrates.problem.plain import plain


def total(body: Body, shape: Shape, *, integrates: bool) -> Term:
    """The largest of the groups has the order of their sum, so each is taken alone."""
    sizes: list[Term] = []
    for group in shape:
        axis = Axis(body, _variable_for(body, group), integrates)
        sizes += map(axis.total, axis.plotted(group))
    return greatest(body.algebra, *sizes)


def _variable_for(body: Body, group: Terms) -> Variable:
    """In a sum whose exponentials are all functions of one 2^t, that; else the index."""
    inside = body.inside
    exponentials = {v: None for v in body.shapes.leaves(group) if v.kind == "exp"}
    within = (u for v in exponentials for u in inside.within(Term.of(v)) if u.kind == "exp")
    for candidate in dict.fromkeys(within) if body.span.is_discrete else ():
        others = (v for v in exponentials if v is not candidate)
        is_geometric = candidate.arguments[0].form.varying == Form.of(inside.index)
        if is_geometric and all(_is_function_of(inside, v, candidate) for v in others):
            return candidate
    return inside.index


def _is_function_of(inside: Inside, variable: Variable, x: Variable) -> bool:
    inner = [v for argument in variable.arguments for v in inside.moving(argument)]
    return variable is x or (bool(inner) and all(_is_function_of(inside, v, x) for v in inner))


@dataclass(frozen=True)
class Axis:
    body: Body
    #: The index, or in a sum an exponential of it with a constant rate.
    x: Variable
    integrates: bool

    @property
    def is_geometric(self) -> bool:
        return self.x is not self.body.inside.index

    def end(self, end: int) -> Term:
        """The order of x at an end."""
        span = self.body.span
        if not self.is_geometric:
            return span.size(end)
        return bare(self.body.inside.at(Term.of(self.x), unrounded(span.limit(end))) or HUGE)

    @property
    def window(self) -> Window:
        width = UNIT if self.is_geometric else self.body.span.width
        return Window(self.end(LOW), self.end(HIGH), width)

    def plotted(self, group: Terms) -> Shape:
        """The group as a function of x, to be integrated against dx/x."""
        body, shapes, x = self.body, self.body.shapes, Term.of(self.x)
        if not self.is_geometric:
            return (group,)
        logs = {body.inside.index: x}
        for end, distance in body.distance.items():
            if distance in shapes.leaves(group):
                logs[distance] = (self.end(end) / x) ** end
        return shapes.compose((group,), {v: shapes.slow(single(m)) for v, m in logs.items()})

    def total(self, group: Terms) -> Term:
        shapes = self.body.shapes
        fast = [v for v in dict.fromkeys(shapes.leaves(group)) if v.kind == "exp"]
        fast = [v for v in fast if v is not self.x]
        if not fast:
            return self._over(group, self.window, (LOW, HIGH))
        factor = group[0].form.only(fast.__contains__)
        rest = tuple(line / Term(ONE, factor) for line in group)
        if not any(v in fast for v in shapes.leaves(rest)):
            factor = factor.only(lambda v: shapes.slope(group[0], v))
            return self._with_factor(rest, factor) if factor else self.total(rest)
        if len(fast) > 1 or any(v in self.body.distance.values() for v in shapes.leaves(group)):
            raise self._too_hard(*fast)
        return self._against(group, fast[0])

    def _over(self, group: Terms, window: Window, ends: tuple[int, ...]) -> Term:
        """Without exponentials, on a window that touches the given ends of the range.

        In the half near one end, the distance to the other end has a fixed order.
        """
        body, shapes, span = self.body, self.body.shapes, self.body.span
        near = [end for end in ends if body.distance[end] in shapes.leaves(group)]
        length, index = bare(window.high * window.width), Term.of(body.inside.index)
        sizes = []
        if LOW not in near:
            away = {LOW: index * span.width, HIGH: length if HIGH in ends else span.length}
            values = {body.distance[end]: single(size) for end, size in away.items()}
            sizes.append(self._plot(shapes.compose((group,), values), self.x, window))
        for end in near:
            distance = body.distance[end]
            own = [single(Term.of(distance))] if end == LOW else []
            start = [single(span.size(end))] if not magnitude(span.size(end)) else []
            values = {
                self.x: shapes.largest(*start, *own),
                body.distance[-end]: single(span.length),
            }
            whole = Window(UNIT if span.is_discrete else TINY, length)
            sizes.append(self._plot(shapes.compose((group,), values), distance, whole))
        return greatest(body.algebra, *sizes)

    def _plot(self, shape: Shape, x: Variable, window: Window) -> Term:
        shapes = self.body.shapes
        if self.integrates and not self.is_geometric:
            shape = shapes.times(shape, single(Term.of(x)))
        return Plot(shapes, x, self.integrates).total(shape, window)

    # Exponentials. The exponent is least at the calm end, and largest at the steep end.

    def _with_factor(self, group: Terms, factor: Form) -> Term:
        """A factor exp(-w) keeps the stretch at the calm end in which w grows by 1.

        So does exp(w), which also keeps such a stretch at the steep end.
        """
        algebra = self.body.algebra
        directions = {algebra.point.sign(c) for c in factor.values()}
        decays = directions == {-1}
        distances = {e for e, v in self.body.distance.items() if self._may_blow_up(group, v)}
        exponents = [self._exponent(v, is_cutoff=decays and not distances) for v in factor]
        slopes = {w.steep for w in exponents}
        if len(directions) > 1 or len(slopes) > 1:
            raise self._too_hard(*factor)
        steep = slopes.pop()
        ends = [-steep, steep] if not decays or steep in distances else [-steep]
        sizes = []
        for end in ends:
            values = (raised(algebra, self._value(v, end), c) for v, c in factor.items())
            if magnitude(value := bare(product(values))):
                sizes.append(value)
            else:
                sizes += [value * size for size in self._from_end(group, exponents, end)]
        return greatest(algebra, *sizes)

    def _may_blow_up(self, group: Terms, distance: Variable) -> bool:
        shapes = self.body.shapes
        slows = [v.arguments[0] for v in shapes.leaves(group) if v.kind == "slow"]
        powers = [line.form[distance] for line in group if distance in line.form]
        signs = map(shapes.algebra.point.space.possible_signs, powers)
        return distance in shapes.leaves(slows) or any(s & NEGATIVE for s in signs)

    def _from_end(self, group: Terms, exponents: list[Steepness], end: int) -> Iterator[Term]:
        """The least of some monomials stays small for as long as one of them does."""
        for choice in itertools.product(*(w.alternatives for w in exponents)):
            window = self._stretch([line for lines in choice for line in lines], end)
            yield self._over(group, window, (end,))

    def _stretch(self, exponents: list[Term], end: int) -> Window:
        """From an end, for as long as the exponents have moved by less than 1."""
        algebra, whole, start = self.body.algebra, self.window, self.end(end)
        at = partial(Plot(self.body.shapes, self.x, self.integrates).at, x=start)
        reach = [UNIT / greatest(algebra, *map(at, exponents))]
        if self.body.span.is_discrete:
            reach.append(UNIT if self.is_geometric else UNIT / start)
        width = least(algebra, whole.width, greatest(algebra, *reach))
        if self.body.shapes.slope(exponents[0], self.x) == end:
            return Window(start, start, width)
        roots = [self._root(w) for w in exponents]
        if end == LOW:
            stop = greatest(algebra, start, least(algebra, whole.high, *roots))
            return Window(start, stop, width)
        return Window(least(algebra, start, greatest(algebra, whole.low, *roots)), start, width)

    def _root(self, exponent: Term) -> Term:
        """The x at which it is 1."""
        return self.body.shapes.fixed(exponent) ** (-ONE / exponent.form[self.x])

    def _against(self, group: Terms, v: Variable) -> Term:
        """Lines with different powers of v = exp(w): plot them against v, once w exceeds 1."""
        body, shapes, algebra = self.body, self.body.shapes, self.body.algebra
        w = self._exponent(v)
        steep, ends = w.steep, [-w.steep]
        if body.span.is_discrete and not self._has_short_steps(w):
            # The sum of a monotone body lies between its integral and that plus the end terms.
            if {1, -1} <= {trend for line in group for trend in self._trends(line, v)}:
                raise Obstacle("its order depends on how near a whole number its peak falls")
            ends += [] if magnitude(self.end(steep)) else [steep]
        sizes: list[Term] = []
        for end in ends:
            for frozen in shapes.compose((group,), {v: single(self._value(v, end))}):
                sizes += self._from_end(frozen, [w], end)
        z = shapes.slow_line(Term.of(v))
        # x as a function of z = log(2 + v). In a range too short for w to reach 1, it is the end.
        clip = partial(least if steep == HIGH else greatest, algebra, self.end(steep))
        roots = [single(clip(self._root(m)) * z ** (ONE / m.form[self.x])) for m in w.lines]
        x = shapes.largest(*roots) if w.is_min == (steep == HIGH) else shapes.smallest(*roots)
        if self.integrates:
            density = (UNIT if self.is_geometric else Term.of(self.x)) / z
            group = scaled(group, density)
        shape = shapes.compose((group,), {self.x: x})
        plot = Plot(shapes, v, self.integrates)
        tops = (Plot(shapes, self.x, False).at(m, self.end(steep)) for m in w.lines)
        top = greatest(algebra, UNIT, (least if w.is_min else greatest)(algebra, *tops))
        width = least(algebra, UNIT, self.window.width * top)
        window = Window(self._value(v, -steep), self._value(v, steep), width)
        return greatest(algebra, *sizes, plot.total(shape, window))

    def _trends(self, line: Term, v: Variable) -> set[int]:
        """The directions in which a line moves with v. A power outweighs the slow factors."""
        shapes = self.body.shapes
        if slope := shapes.slope(line, v):
            return {slope}
        slows = (u for u in shapes.moving(line) if u.kind == "slow")
        return {shapes.slope(line, u) * k for u in slows for k in self._trends(u.arguments[0], v)}

    def _has_short_steps(self, w: Steepness) -> bool:
        """Whether the exponent moves by a bounded amount from one term to the next."""
        algebra, fixed = self.body.algebra, self.body.shapes.fixed
        return not self.is_geometric and all(
            is_bounded(algebra, fixed(m)) and algebra.point.weak_sign(ONE - m.form[self.x]) > 0
            for m in w.lines
        )

    def _value(self, v: Variable, end: int) -> Term:
        """The order of exp(w) at an end. Rounding the limit matters unless the steps are short."""
        body, span = self.body, self.body.span
        w, index = self._exponent(v, is_cutoff=True), span.limit(end)
        if side := magnitude(self.end(end)):
            return HUGE if side == w.steep else UNIT
        if span.is_discrete and not (is_whole(body.algebra, index) or self._has_short_steps(w)):
            index = span.last(end)
        if (value := body.inside.at(Term.of(v), index)) is None:
            raise self._too_hard(v)
        return bare(value)

    def _exponent(self, v: Variable, *, is_cutoff: bool = False) -> Steepness:
        ends = {end: self.end(end) for end in (LOW, HIGH)}
        if (found := steepness(self.body, v, self.x, ends, is_cutoff=is_cutoff)) is None:
            raise self._too_hard(v)
        return found

    def _too_hard(self, *exponentials: Variable) -> Obstacle:
        names = " against ".join(plain(v.quantity) for v in exponentials)
        return Obstacle(f"no rule covers {names} in it")

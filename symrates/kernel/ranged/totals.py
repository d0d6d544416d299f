"""The sum, the integral or the supremum of a shape: which variable to plot it against, and where.

A body that is a power of t, piece by piece, changes by a bounded factor from one whole t to the
next, so its sum has the order of its integral. The same holds for powers of 2^t. Any other
exponential exp(w) is constant until w has moved by 1, and from there on it outweighs each power.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from symrates.growth.exponents import NEGATIVE, ONE, POSITIVE
from symrates.growth.forms import Form, Variable
from symrates.growth.terms import UNIT, Term, Terms, product
from symrates.kernel.ranged.body import Body
from symrates.kernel.ranged.inside import Inside
from symrates.kernel.ranged.shapes import Shape, single
from symrates.kernel.ranged.sizes import (
    HUGE,
    MARGIN,
    TINY,
    bare,
    greatest,
    is_bounded,
    is_never_negative,
    least,
    magnitude,
    raised,
)
from symrates.kernel.ranged.span import HIGH, LOW, is_whole, unrounded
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
        algebra, shapes = self.body.algebra, self.body.shapes
        directions = {algebra.point.sign(c) for c in factor.values()}
        decays = directions == {-1}
        distances = {e for e, v in self.body.distance.items() if self._may_blow_up(group, v)}
        exponents = [self._exponent(v, is_cutoff=decays and not distances) for v in factor]
        slopes = {shapes.slope(w, self.x) for w in exponents}
        if len(directions) > 1 or len(slopes) > 1 or slopes == {0}:
            raise self._too_hard(*factor)
        steep = slopes.pop()
        ends = [-steep, steep] if not decays or steep in distances else [-steep]
        sizes = []
        for end in ends:
            values = (raised(algebra, self._value(v, end), c) for v, c in factor.items())
            if magnitude(value := bare(product(values))):
                sizes.append(value)
            else:
                sizes.append(value * self._over(group, self._stretch(exponents, end), (end,)))
        return greatest(algebra, *sizes)

    def _may_blow_up(self, group: Terms, distance: Variable) -> bool:
        shapes = self.body.shapes
        slows = [v.arguments[0] for v in shapes.leaves(group) if v.kind == "slow"]
        powers = [line.form[distance] for line in group if distance in line.form]
        signs = map(shapes.algebra.point.space.possible_signs, powers)
        return distance in shapes.leaves(slows) or any(s & NEGATIVE for s in signs)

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
        if not (steep := shapes.slope(w, self.x)):
            raise self._too_hard(v)
        ends = [-steep]
        if body.span.is_discrete and not self._has_short_steps(w):
            # The sum of a monotone body lies between its integral and that plus the end terms.
            slows = [u.arguments[0] for u in shapes.leaves(group) if u.kind == "slow"]
            if {1, -1} <= {shapes.slope(line, v) for line in group} or v in shapes.leaves(slows):
                raise Obstacle("its order depends on how near a whole number its peak falls")
            ends += [] if magnitude(self.end(steep)) else [steep]
        sizes = []
        for end in ends:
            for frozen in shapes.compose((group,), {v: single(self._value(v, end))}):
                sizes.append(self._over(frozen, self._stretch([w], end), (end,)))
        z = shapes.slow_line(Term.of(v))
        root = (least if steep == HIGH else greatest)(algebra, self._root(w), self.end(steep))
        x = root * z ** (ONE / w.form[self.x])
        density = (UNIT if self.is_geometric else x) / z if self.integrates else UNIT
        shape = shapes.times(shapes.compose((group,), {self.x: single(x)}), single(density))
        plot = Plot(shapes, v, self.integrates)
        top = greatest(algebra, UNIT, Plot(shapes, self.x, False).at(w, self.end(steep)))
        width = least(algebra, UNIT, self.window.width * top)
        window = Window(self._value(v, -steep), self._value(v, steep), width)
        return greatest(algebra, *sizes, plot.total(shape, window))

    def _has_short_steps(self, w: Term) -> bool:
        """Whether the exponent moves by a bounded amount from one term to the next."""
        algebra = self.body.algebra
        if self.is_geometric or not is_bounded(algebra, self.body.shapes.fixed(w)):
            return False
        return algebra.point.weak_sign(ONE - w.form[self.x]) > 0

    def _value(self, v: Variable, end: int) -> Term:
        """The order of exp(w) at an end. Rounding the limit matters unless the steps are short."""
        body, span = self.body, self.body.span
        w, index = self._exponent(v, is_cutoff=True), span.limit(end)
        if side := magnitude(self.end(end)):
            return HUGE if side == body.shapes.slope(w, self.x) else UNIT
        if span.is_discrete and not (is_whole(body.algebra, index) or self._has_short_steps(w)):
            index = span.last(end)
        if (value := body.inside.at(Term.of(v), index)) is None:
            raise self._too_hard(v)
        return bare(value)

    def _exponent(self, v: Variable, *, is_cutoff: bool = False) -> Term:
        """For v = exp(w), a monomial in x with the order both of w and of x*w'(x).

        If `is_cutoff`, then w may grow faster than that, away from the calm end.
        """
        inside, algebra, (w,) = self.body.inside, self.body.algebra, v.arguments
        (factor, power), *others = inside.moving(w).items()
        m = Term.of(factor) if factor is self.x else None
        if factor.kind == "sum" and self.body.span.is_discrete:
            # In a sum, (t + 1)^q counts as t^q.
            lead = [t for t in factor.arguments if t.form.symbols or t.sign < 0]
            is_shift = len(lead) == 1 and lead[0].form.varying == Form.of(self.x)
            m = lead[0] if is_shift and lead[0].sign > 0 else None
        elif factor.kind == "log" and power == 1:
            # While m stays away from 1, log(1/(1 - m)) counts as m.
            m = inside.positive([UNIT, -UNIT / factor.arguments[0]])
            steep = self.body.shapes.slope(m, self.x) if list(inside.moving(m)) == [self.x] else 0
            end = -steep if is_cutoff else steep
            if not steep:
                m = None
            elif magnitude(self.end(end)) != -steep:
                top = inside.at(m, self.body.span.limit(end))
                room = [UNIT * (1 - MARGIN), -(top or UNIT)]
                is_fixed = top and not top.form.symbols and algebra.signs((UNIT, -top)) == POSITIVE
                m = m if is_fixed or is_never_negative(algebra, room) else None
        if others or m is None:
            raise self._too_hard(v)
        return bare(inside.fixed(w) * m**power)

    def _too_hard(self, *exponentials: Variable) -> Obstacle:
        names = " against ".join(plain(v.quantity) for v in exponentials)
        return Obstacle(f"no rule covers {names} in it")

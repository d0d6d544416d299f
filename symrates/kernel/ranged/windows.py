"""The integral, against dx/x, of the least of some lines in x; and its supremum.

On a log-log plot the least of some lines is concave. Its peak is the least of these: each rising
line at the right end, each falling line at the left end, and each crossing of two such lines. Away
from the peak it falls as a power, so the integral has the order of the peak, unless a line is flat.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from symrates.growth.exponents import ONE
from symrates.growth.forms import Variable
from symrates.growth.terms import UNIT, Term, Terms, scaled
from symrates.kernel.ranged.shapes import Shape, Shapes, single
from symrates.kernel.ranged.sizes import HUGE, TINY, bare, greatest, least, magnitude, raised, slow
from symrates.obstacles import Obstacle


class Window(NamedTuple):
    """The orders of two limits, and of min(1, log(high/low))."""

    low: Term
    high: Term
    width: Term = UNIT


@dataclass(frozen=True)
class Plot:
    shapes: Shapes
    x: Variable
    #: False for a supremum.
    integrates: bool

    def total(self, shape: Shape, window: Window) -> Term:
        peaks = (self._peak(group, window.low, window.high) for group in shape)
        peak = greatest(self.shapes.algebra, *peaks)
        return bare(peak * window.width) if self.integrates else peak

    def at(self, line: Term, x: Term) -> Term:
        """At 0 and at infinity, a power outweighs the slow factors."""
        shapes, algebra = self.shapes, self.shapes.algebra
        if magnitude(x) and shapes.slope(line, self.x):
            return raised(algebra, x, line.form[self.x])
        factors = [
            raised(algebra, x if v is self.x else slow(algebra, self.at(v.arguments[0], x)), c)
            for v, c in shapes.moving(line).items()
        ]
        if HUGE in factors and TINY in factors:
            raise Obstacle("its logs compete at an infinite end")
        value = shapes.fixed(line)
        for factor in factors:
            value *= factor
        return bare(value)

    def _peak(self, lines: Terms, low: Term, high: Term) -> Term:
        shapes, algebra = self.shapes, self.shapes.algebra
        rising, flat, falling = (
            [line for line in lines if shapes.slope(line, self.x) == sign] for sign in (1, 0, -1)
        )
        peaks = [self.at(line, high) for line in rising] + [self.at(line, low) for line in falling]
        peaks += [self.at(up, self._crossing(up, down)) for up in rising for down in falling]
        if flat:
            flats = (single(Term(ONE, line.form.without([self.x]))) for line in flat)
            (levels,) = shapes.smallest(*flats)
            starts = (least(algebra, *(self._crossing(up, y) for y in levels)) for up in rising)
            stops = (greatest(algebra, *(self._crossing(d, y) for y in levels)) for d in falling)
            start, stop = greatest(algebra, low, *starts), least(algebra, high, *stops)
            peaks.append(self._plateau(levels, start, stop, high))
        return least(algebra, *peaks)

    def _crossing(self, first: Term, second: Term) -> Term:
        """Freeze the slow factor and solve: the correction does not change the order of a log."""
        ratio = first / second
        logs = self.shapes.moving(ratio).without([self.x])
        if len(logs) > 1:
            raise Obstacle("two different logs decide where its pieces meet")
        root = -ONE / ratio.form[self.x]
        rough = self.shapes.fixed(ratio) ** root
        return bare(rough * self.at(Term(ONE, logs), rough) ** root)

    def _plateau(self, levels: Terms, start: Term, stop: Term, high: Term) -> Term:
        """Flat lines from start to stop. If they are out of order, the other peaks are lower.

        A function of z = log(2 + m), for a monomial m, is constant while m is below 1. Beyond
        that dx/x is dz, which is the same problem in z.
        """
        shapes, algebra = self.shapes, self.shapes.algebra
        logs = [v for v in dict.fromkeys(shapes.leaves(levels)) if v.kind == "slow"]
        if not logs:
            (level,) = levels
            return level * slow(algebra, stop / start) if self.integrates else level
        z, *others = (v for v in logs if self.x in v.arguments[0].form)
        if len(others) > 1 or any(len(shapes.moving(*v.arguments)) > 1 for v in (z, *others)):
            raise Obstacle("several different logs decide its order")
        start = least(algebra, start, high)
        stop = greatest(algebra, stop, start)
        if others:
            return greatest(algebra, *self._with_two_logs(levels, [z, *others], start, stop))
        (m,) = z.arguments
        small, large = (self.at(m, x) for x in (start, stop)[:: shapes.slope(m, self.x)])
        first, last, length = (slow(algebra, size) for size in (small, large, stop / start))
        plot = Plot(shapes, z, self.integrates)
        if not self.integrates:
            return plot.total((levels,), Window(first, last))
        window = Window(first, last, least(algebra, UNIT, length / first))
        height = least(algebra, *(plot.at(level, first) for level in levels))
        before = height * least(algebra, length, slow(algebra, UNIT / small))
        return greatest(algebra, before, plot.total((scaled(levels, Term.of(z)),), window))

    def _with_two_logs(
        self, levels: Terms, logs: list[Variable], start: Term, stop: Term
    ) -> Iterator[Term]:
        """Each log is constant on one side of a *knee*, and grows on the other as the log of the
        distance from it. Cut at the two knees and at their geometric mean. Each of the four parts
        has one nearest knee, and both logs are functions of the distance from that one.
        """
        shapes, algebra = self.shapes, self.shapes.algebra
        knees = {v: self._crossing(v.arguments[0], UNIT) for v in logs}
        if self._is_before(knees[logs[1]], knees[logs[0]]):
            logs = logs[::-1]
        left, right = (knees[v] for v in logs)
        cuts = [TINY, left, (left * right) ** (ONE / 2), right, HUGE]
        between = single(slow(algebra, right / left))
        for i, (low, high) in enumerate(pairwise(cuts)):
            if self._is_before(high, start) or self._is_before(stop, low):
                continue
            near, far = logs if i < 2 else logs[::-1]
            away, towards_far = (-1, 1)[i % 2], 1 if i < 2 else -1
            distance = shapes.slow(single((Term.of(self.x) / knees[near]) ** away))
            values = dict.fromkeys(logs, single(UNIT))
            if shapes.slope(near.arguments[0], self.x) == away:
                values[near] = distance
            if shapes.slope(far.arguments[0], self.x) == -towards_far:
                values[far] = between if away == towards_far else shapes.largest(between, distance)
            low, high = greatest(algebra, low, start), least(algebra, high, stop)
            for group in shapes.compose((levels,), values):
                yield self._plateau(group, low, high, high)

    def _is_before(self, first: Term, second: Term) -> bool:
        if magnitude(first) or magnitude(second):
            return magnitude(first) < magnitude(second)
        return self.shapes.algebra.sign([first, -second]) < 0

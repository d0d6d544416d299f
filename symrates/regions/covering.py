"""Whether a region has an interior, by cylindrical algebraic covering with rational samples only.

Fix all coordinates but the last. At a sample on that line a few polynomials show that the point
is outside the region, and they go on showing it up to their nearest roots. Once such intervals
cover the line, they keep covering it while the earlier coordinates move, until a coefficient, a
discriminant or a resultant changes sign. Those polynomials are the reason one level down, where
the same is done again.

Points on the roots themselves are never visited, so no algebraic number is ever computed with. The
exception is a region with one equation. Its roots on the last line are then the only samples, and
the other polynomials get their signs from the order of the roots.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from flint import fmpq, fmpq_poly

from symrates.growth.exponents import NEGATIVE, POSITIVE, Factor
from symrates.regions.polynomials import Factorisation, Polynomials, by_powers
from symrates.regions.roots import Coincidence, Root, real_roots
from symrates.regions.trees import Tree, equations

_EITHER = NEGATIVE | POSITIVE
_ZERO = fmpq(0)
#: Factors in a fixed order. That of a set would change the samples from run to run.
_Reason = dict[Factor, None]


class Interval(NamedTuple):
    """None stands for an end of the line, which starts at 0 for a positive generator."""

    start: Root | None
    end: Root | None
    reason: _Reason


class _Patch(NamedTuple):
    """An interval of the second generator, with the span of the first over which it holds."""

    span: Interval
    #: Each end is a factor and the position of one of its roots.
    ends: tuple[tuple[Factor, int] | None, ...]


class _Node(NamedTuple):
    """A tree whose members are in the order in which they are best tried."""

    every: bool
    literals: list[tuple[Factor, int]]
    subtrees: list[_Node]


class Covering:
    def __init__(self, polynomials: Polynomials, order: Sequence[int]) -> None:
        """`order` lists the generators that may vary, the last of which is eliminated first."""
        self._polynomials, self._order = polynomials, order
        self._point = [_ZERO] * len(polynomials.is_positive)
        self._level = cache(self._last_used)
        self._coefficients = cache(lambda f: by_powers(f.polynomial, order[self._level(f)]))
        self._singular = cache(self._singularities)
        self._coefficient = cache(self._factors_of_coefficient)
        self._crossings = cache(self._resultant)
        #: For each level, the roots of its factors on the line through the present sample.
        self._lines: list[dict[Factor, list[Root]]] = [{} for _ in order]
        self._tick: Callable[[], object] = int
        self._offset = 0
        self._patches: list[_Patch] = []
        #: The region's equation, if it has one, and its root that is the present sample.
        self._surface: Factor | None = None
        self._root: Root | None = None

    def interior_point(self, region: Tree, tick: Callable[[], object]) -> list[fmpq | Root] | None:
        """A point around which the region is solid. None proves that there is no such point.

        The factors must be irreducible. If the region lies on a surface, in which the last
        generator stands, solid means within that surface.
        """
        self._tick, self._surface = tick, next(iter(equations(region)), None)
        signs = {f: own for f, own in region.signs.items() if f is not self._surface}
        node = self._arranged(region._replace(signs=signs))
        for self._offset in (377, 613, 467):
            self._root, self._patches = None, []
            with suppress(Coincidence):
                if self._cover(node, 0) is not None:
                    return None
                point: list[fmpq | Root] = list(self._point)
                point[self._order[-1]] = self._root or point[self._order[-1]]
                return point
        raise Coincidence

    def _last_used(self, factor: Factor) -> int:
        degrees = self._polynomials.degrees(factor)
        return max(level for level, index in enumerate(self._order) if degrees[index])

    def _arranged(self, tree: Tree) -> _Node:
        literals = sorted(
            tree.signs.items(), key=lambda item: (self._level(item[0]), len(item[0].polynomial))
        )
        return _Node(tree.every, literals, list(map(self._arranged, tree.subtrees)))

    def _cover(self, region: _Node, level: int) -> _Reason | None:
        """Factors whose signs keep the region off this line; None if a sample is in the region."""
        index, is_last = self._order[level], level + 1 == len(self._order)
        is_positive = self._polynomials.is_positive[index]
        if level:
            self._lines[level] = {}
        if not (level and is_last):
            self._tick()
        if is_last and self._surface:
            return self._on_surface(region, self._surface, level)
        chain: list[Interval] = []
        ahead = self._still_valid() if level == 1 else []
        while True:
            reached = chain[-1].end if chain else None
            joining, ahead = _joining(ahead, reached)
            if joining is None:
                starts = [interval.start for interval in ahead if interval.start]
                self._point[index] = self._between(reached, _first(starts), is_positive, level)
                if is_last:
                    objection = self._objection(region, {})
                    reason = None if objection is None else dict.fromkeys(objection)
                else:
                    reason = self._cover(region, level + 1)
                if reason is None:
                    return None
                interval = self._around(self._point[index], reason, level)
                ahead.append(self._patched(interval) if level == 1 else interval)
                continue
            chain.append(joining)
            if not level and (passed := joining.end):
                self._patches = [
                    p for p in self._patches if not (p.span.end and p.span.end.high <= passed.low)
                ]
            if joining.end is None:
                return dict.fromkeys(self._projection(chain, level) if level else ())

    def _patched(self, interval: Interval) -> Interval:
        """The interval, whose reason is now just the ends of its span. Other lines reuse it."""
        reason = dict.fromkeys(self._projection([interval], 1))
        span = self._around(self._point[self._order[0]], reason, 0)
        span = span._replace(reason=dict.fromkeys(root.owner for root in span[:2] if root))
        line = self._lines[1]
        ends = ((r.owner, line[r.owner].index(r)) if r else None for r in interval[:2])
        self._patches.append(_Patch(span, tuple(ends)))
        return interval._replace(reason=span.reason)

    def _still_valid(self) -> list[Interval]:
        """The intervals of earlier lines that hold on this one too."""
        position, intervals = self._point[self._order[0]], []
        for (start, end, reason), ends in self._patches:
            if (not start or start.is_below(position)) and not (end and end.is_below(position)):
                low, high = (root and self._roots(root[0], 1)[root[1]] for root in ends)
                intervals.append(Interval(low, high, reason))
        return intervals

    def _on_surface(self, region: _Node, surface: Factor, level: int) -> _Reason | None:
        reason = list(self._singular(surface)) if level else []
        for self._root in self._roots(surface, level):  # noqa: B020
            if (objection := self._objection(region, {})) is None:
                return None
            for factor in objection if level else ():
                reason += (
                    [factor] if self._level(factor) < level else self._crossings(factor, surface)
                )
        return dict.fromkeys(reason)

    def _objection(self, region: _Node, signs: dict[Factor, int]) -> list[Factor] | None:
        """Factors whose signs put the point outside the region; None if it is inside."""
        every, literals, subtrees = region
        reasons: list[Factor] = []
        for factor, allowed in literals:
            if (sign := signs.get(factor)) is None:
                if self._root:
                    self._approach(self._root, factor)
                if not (value := factor.polynomial(*self._point)):
                    raise Coincidence
                sign = signs[factor] = POSITIVE if value > 0 else NEGATIVE
            if not sign & allowed and allowed & _EITHER:
                reasons.append(factor)
            if every == (not sign & allowed):
                return reasons if every else None
        for i, subtree in enumerate(subtrees):
            reason = self._objection(subtree, signs)
            if (reason is not None) == every:
                # The next sample is close by, so the same member will most likely decide it.
                subtrees.insert(0, subtrees.pop(i))
                return reason
            reasons += reason or []
        return None if every else reasons

    def _approach(self, root: Root, factor: Factor) -> None:
        """Move the sample so near to the root that the factor has the same sign at both."""
        level = len(self._order) - 1
        for other in self._roots(factor, level) if self._level(factor) == level else ():
            root.precedes(other)  # narrows both until their intervals are apart
        self._point[self._order[level]] = (root.low + root.high) / 2

    def _around(self, position: fmpq, reason: _Reason, level: int) -> Interval:
        start = end = None
        for factor in reason:
            for root in self._roots(factor, level) if self._level(factor) == level else ():
                if not root.is_below(position):
                    end = root if end is None or root.precedes(end) else end
                    break
                start = root if start is None or start.precedes(root) else start
        return Interval(start, end, reason)

    def _roots(self, factor: Factor, level: int) -> list[Root]:
        line = self._lines[level]
        if (roots := line.get(factor)) is None:
            values = [c(*self._point) for c in self._coefficients(factor)]
            if not values[-1]:
                raise Coincidence
            is_positive = self._polynomials.is_positive[self._order[level]]
            polynomial = fmpq_poly(values).numer()
            roots = real_roots(polynomial, factor, positive=is_positive, tick=self._tick)
            line[factor] = roots
        return roots

    def _projection(self, chain: list[Interval], level: int) -> Iterable[Factor]:
        """Factors under whose signs the roots keep their number, and their side of each end."""
        for before, after in pairwise(chain):
            if before.end and after.start:
                yield from self._crossings(before.end.owner, after.start.owner)
        for start, end, reason in chain:
            bounds = [root.owner for root in (start, end) if root]
            for factor in reason:
                if self._level(factor) < level:
                    yield factor
                elif len(self._coefficients(factor)) == 2 and factor not in bounds:
                    # Between two ends at which a linear factor has one sign, it has that sign.
                    is_positive = self._polynomials.is_positive[self._order[level]]
                    for root, power in ((start, 0 if is_positive else 1), (end, 1)):
                        if root:
                            yield from self._crossings(factor, root.owner)
                        else:
                            yield from self._coefficient(factor, power)
                else:
                    yield from self._singular(factor)
                    if roots := self._lines[level][factor]:
                        if start and roots[0].precedes(start):
                            yield from self._crossings(factor, start.owner)
                        if end and end.precedes(roots[-1]):
                            yield from self._crossings(factor, end.owner)

    def _factors_of_coefficient(self, factor: Factor, power: int) -> list[Factor]:
        return self._varying(self._polynomials.factorise(self._coefficients(factor)[power]))

    def _singularities(self, factor: Factor) -> list[Factor]:
        """Where roots meet, run off to infinity, or pass the start of a positive generator."""
        index = self._order[self._level(factor)]
        factors = self._varying(self._polynomials.discriminant(factor, index))
        if self._polynomials.is_positive[index]:
            factors += self._coefficient(factor, 0)
        return factors

    def _resultant(self, first: Factor, second: Factor) -> list[Factor]:
        if first is second:
            return []
        self._tick()
        index = self._order[self._level(first)]
        return self._varying(self._polynomials.resultant(first, second, index))

    def _varying(self, factorisation: Factorisation) -> list[Factor]:
        return [f for f, _ in factorisation[1] if not self._polynomials.has_fixed_sign(f)]

    def _between(self, start: Root | None, end: Root | None, is_positive: bool, level: int) -> fmpq:
        """A short binary fraction in the gap, irregular enough to miss every root."""
        while start and end and end.low - start.high <= end.high - end.low + start.high - start.low:
            start.halve()
            end.halve()
        while is_positive and end and not start and end.low <= 0:
            end.halve()
        if start or is_positive or not end:
            low = start.high if start else _ZERO
            high = end.low if end else low + 1 + abs(low)
        else:
            low, high = end.low - 1 - abs(end.low), end.low
        # Two whole steps of this length fit into the gap.
        steps = 1 << int((2 / (high - low)).floor()).bit_length()
        whole = ((low + high) * steps / 2).floor()
        return fmpq(whole * 1024 + self._offset + 222 * level % 400, steps * 1024)


def _first(roots: list[Root]) -> Root | None:
    first = None
    for root in roots:
        first = root if first is None or root.precedes(first) else first
    return first


def _joining(
    intervals: list[Interval], reached: Root | None
) -> tuple[Interval | None, list[Interval]]:
    """The interval that leads farthest on from `reached`, if any, and those that start later."""
    best, later = None, []
    for interval in intervals:
        start, end, _ = interval
        if start and not (reached and start.precedes(reached)):
            later.append(interval)
        elif end is None:
            return interval, []
        elif (farthest := best.end if best else reached) is None or not end.precedes(farthest):
            best = interval
    return best, later

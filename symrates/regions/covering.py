"""Whether a region has an interior, by cylindrical algebraic covering with rational samples only.

Fix all coordinates but the last. At a sample on that line a few polynomials show that the point
is outside the region, and they go on showing it up to their nearest roots. Once such intervals
cover the line, they keep covering it while the earlier coordinates move, until a leading
coefficient, a discriminant or a resultant changes sign. Those polynomials are the reason one
level down, where the same is done again.

Points on the roots themselves are never visited, so no algebraic number is ever computed with.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from flint import arb, fmpq, fmpq_mpoly, fmpq_poly

from symrates.growth.exponents import NEGATIVE, POSITIVE, Cube, Factor, Junction

_Prefix = tuple[fmpq, ...]


class Coincidence(Exception):
    """A sample fell on a root, or two roots could not be told apart. Nothing is concluded."""


class _Root(NamedTuple):
    #: Floats rounded outwards, since they compare far faster than fractions.
    low: float
    high: float
    factor: Factor


class _Interval(NamedTuple):
    """None stands for an infinite end."""

    start: _Root | None
    end: _Root | None
    reason: frozenset[Factor]


class _Tree(NamedTuple):
    """All, or any, of some signs and some further trees."""

    every: bool
    literals: list[tuple[Factor, int]]
    subtrees: list[Any]


def _flattened(region: Cube | Junction) -> _Tree:
    if isinstance(region, dict):
        return _Tree(True, list(region.items()), [])
    tree = _Tree(region.every, [], [])
    for member in map(_flattened, region.members):
        if member.every == tree.every or len(member.literals) + len(member.subtrees) == 1:
            tree.literals.extend(member.literals)
            tree.subtrees.extend(member.subtrees)
        else:
            tree.subtrees.append(member)
    return tree


class Covering:
    def __init__(self, size: int, remaining: Callable[[], float]) -> None:
        self._size, self._remaining = size, remaining
        self._interned: dict[str, Factor] = {}
        self._level = cache(lambda f: max(i for i, k in enumerate(f.polynomial.degrees()) if k))
        self._irreducible = cache(lambda factor: self._factors(factor.polynomial))
        self._singular = cache(self._singularities)
        self._crossings = cache(self._resultant)
        self._roots = lru_cache(maxsize=100_000)(self._real_roots)

    def _factors(self, polynomial: fmpq_mpoly) -> list[Factor]:
        return [self._interned.setdefault(str(f), Factor(f)) for f, _ in polynomial.factor()[1]]

    def interior_point(self, region: Junction) -> list[fmpq] | None:
        """A point around which the region is solid. None proves that there is no such point."""
        found = self._cover(_flattened(region), ())
        return found if isinstance(found, list) else None

    def _cover(self, region: _Tree, prefix: _Prefix) -> list[fmpq] | frozenset[Factor]:
        if len(prefix) == self._size:
            objection = self._objection(region, (*prefix, fmpq(0)), {})
            return list(prefix) if objection is None else frozenset(objection)
        self._remaining()
        intervals: list[_Interval] = []
        while True:
            chain, gap = _chained(intervals)
            if gap is None:
                return frozenset(self._projection(chain, len(prefix)))
            position = _between(*gap, level=len(prefix))
            reason = self._cover(region, (*prefix, fmpq(*position.as_integer_ratio())))
            if isinstance(reason, list):
                return reason
            own = (factor for factor in reason if self._level(factor) == len(prefix))
            roots = [root for factor in own for root in self._roots(factor, prefix)]
            below, above = (
                [r for r in roots if r.high < position],
                [r for r in roots if r.low > position],
            )
            if len(below) + len(above) < len(roots):
                raise Coincidence
            start = _outermost(below, lambda a, b: _precedes(b, a))
            intervals.append(_Interval(start, _outermost(above, _precedes), reason))

    def _objection(
        self, region: _Tree, point: _Prefix, signs: dict[Factor, int]
    ) -> list[Factor] | None:
        """Factors whose signs put the point outside the region; None if it is inside."""
        every, literals, subtrees = region
        reasons: list[Factor] = []
        for factor, allowed in literals:
            if (sign := signs.get(factor)) is None:
                if not (value := factor.polynomial(*point)):
                    raise Coincidence
                sign = signs[factor] = POSITIVE if value > 0 else NEGATIVE
            if not sign & allowed:
                reasons += self._irreducible(factor)
            if every == (not sign & allowed):
                return reasons if every else None
        for i, subtree in enumerate(subtrees):
            reason = self._objection(subtree, point, signs)
            if (reason is not None) == every:
                # The next sample is close by, so the same member will most likely decide it.
                subtrees.insert(0, subtrees.pop(i))
                return reason
            reasons += reason or []
        return None if every else reasons

    def _projection(self, chain: list[_Interval], level: int) -> Iterable[Factor]:
        pairs = [(a.end.factor, b.start.factor) for a, b in pairwise(chain) if a.end and b.start]
        for start, end, reason in chain:
            for factor in reason:
                if self._level(factor) < level:
                    yield factor
                elif level:
                    yield from self._singular(factor)
                    pairs += [(root.factor, factor) for root in (start, end) if root]
        for pair in pairs if level else ():
            yield from self._crossings(frozenset(pair))

    def _singularities(self, factor: Factor) -> list[Factor]:
        """Where roots in the last variable meet or run off: the resultant with the derivative."""
        polynomial, level = factor.polynomial, self._level(factor)
        return self._factors(polynomial.resultant(polynomial.derivative(level), level))

    def _resultant(self, pair: frozenset[Factor]) -> list[Factor]:
        if len(pair) == 1:
            return []
        first, second = pair
        resultant = first.polynomial.resultant(second.polynomial, self._level(first))
        return self._factors(resultant)

    def _real_roots(self, factor: Factor, prefix: _Prefix) -> list[_Root]:
        line = factor.polynomial.subs(dict(enumerate(prefix)))
        coefficients = {int(powers[len(prefix)]): c for powers, c in line.terms()}
        polynomial = fmpq_poly([coefficients.get(k, 0) for k in range(max(coefficients) + 1)])
        if polynomial.degree() == 1:
            balls = [arb(-polynomial[0] / polynomial[1])]
        elif polynomial.degree() == 2 and polynomial.discriminant() < 0:
            balls = []
        else:
            # flint gives the real roots an imaginary part of exactly zero.
            roots: list[Any] = polynomial.complex_roots()
            balls = [z.real for z, _ in roots if z.imag.is_zero()]
        return [
            _Root(
                math.nextafter(float(x.lower()), -math.inf),
                math.nextafter(float(x.upper()), math.inf),
                factor,
            )
            for x in balls
        ]


def _precedes(first: _Root, second: _Root) -> bool:
    """Whether the first root is at or before the second."""
    if first == second or first.high < second.low:
        return True
    if second.high < first.low:
        return False
    raise Coincidence


def _outermost(roots: list[_Root], beats: Callable[[_Root, _Root], bool]) -> _Root | None:
    best = None
    for root in roots:
        best = root if best is None or beats(root, best) else best
    return best


def _chained(
    intervals: list[_Interval],
) -> tuple[list[_Interval], tuple[_Root | None, _Root | None] | None]:
    """Overlapping intervals from minus infinity on, and the first gap that they leave."""
    chain: list[_Interval] = []
    reached = None
    rest = intervals
    while rest:
        joining = [i for i in rest if i.start is None or (reached and _precedes(i.start, reached))]
        if not joining:
            break
        endless = next((interval for interval in joining if interval.end is None), None)
        if endless:
            return [*chain, endless], None
        reached = _outermost([i.end for i in joining if i.end], lambda a, b: _precedes(b, a))
        chain.append(next(interval for interval in joining if interval.end == reached))
        rest = [i for i in rest if i.end is None or (reached and not _precedes(i.end, reached))]
    return chain, (reached, _outermost([i.start for i in rest if i.start], _precedes))


def _between(start: _Root | None, end: _Root | None, level: int) -> float:
    """A short binary fraction in the gap, irregular enough to miss every root."""
    low = start.high if start else end.low - 1 - abs(end.low) if end else 0.0
    high = end.low if end else low + 1 + abs(low)
    inside = low + (high - low) * (0.35 + 0.3 * math.modf(math.pi * (level + 3))[0])
    grain = 20 - math.frexp(high - low)[1]
    if not low < (position := math.ldexp(round(math.ldexp(inside, grain)), -grain)) < high:
        raise Coincidence
    return position

"""The few conditions of a hard cube that imply the others, by Clarkson's method.

Each question is whether some point meets the borders found so far, but not the cube. Such a point
shows one more border.
"""

from __future__ import annotations

from itertools import islice

from symrates.growth.exponents import ANY_SIGN, NULL, Cube, Factor
from symrates.regions.numerical import loaded
from symrates.regions.point import Point
from symrates.regions.polynomials import complexity
from symrates.regions.sampling import Sampler

_MOST_HALVINGS = 30


def borders_of(sampler: Sampler, cube: Cube, inner: Point | None, kept: Cube) -> Cube:
    """`inner` is a point of the cube. Its conditions on the factors of `kept` stay in any case."""
    search = _Search(sampler, cube, inner, kept)
    search.look_around()
    search.complete()
    search.prune()
    return {factor: signs for factor, signs in cube.items() if factor in search.borders}


class _Search:
    def __init__(self, sampler: Sampler, cube: Cube, inner: Point | None, kept: Cube) -> None:
        self._sampler, self._reals = sampler, sampler.space.reals
        self._cube = {factor: cube[factor] for factor in sorted(cube, key=complexity)}
        self.borders = {f: signs for f, signs in cube.items() if f in kept or signs == NULL}
        is_usable = inner and inner.is_rational and NULL not in cube.values()
        self._inner = inner if is_usable else None
        #: Borders that later ones may imply, each with the point that it cuts off, if one is known.
        self._doubtful: dict[Factor, Point | None] = {}

    def look_around(self) -> None:
        """Find most of the borders at points that cost no search."""
        if self._inner is None:
            return
        space, points = self._sampler.space, [p for p in self._sampler.pool if p.is_rational]
        if self._reals.is_large and all(space.polynomials.is_positive[:-1]):
            probes = loaded("probes").points_beyond(self._cube, self._inner.coordinates)
            points = [p for p in map(self._inner.moved, probes) if p.lies_in(space.assume)]
        for point in points:
            if point.lies_in(self.borders) and not point.lies_in(self._cube):
                self._cut_off(point)

    def complete(self) -> None:
        """Add borders until they imply the cube."""
        reals = self._reals
        suspects = reals.unexplained(self.borders, self._cube)
        at_once = len(suspects) if reals.is_flat(self._cube) else 1
        while suspects := {f: signs for f, signs in suspects.items() if f not in self.borders}:
            asked = dict(islice(suspects.items(), at_once))
            if reals.is_empty(self.borders, [asked]):
                suspects = dict(islice(suspects.items(), at_once, None))
            elif self._inner and (outer := reals.counterexample(self.borders, asked)):
                self._cut_off(self._inner.moved(outer))
            elif len(asked) > 1:
                at_once = 1
            else:
                self.borders |= asked
                self._doubtful |= dict.fromkeys(asked)

    def prune(self) -> None:
        for factor, outer in reversed(self._doubtful.items()):
            breach = {**self.borders, factor: ANY_SIGN - self._cube[factor]}
            if not (outer and outer.lies_in(breach)) and self._reals.is_empty(breach):
                del self.borders[factor]

    def _cut_off(self, outer: Point) -> None:
        """Add a border that the point breaks, or one that lies on the way to it."""
        assert self._inner is not None
        beyond = _just_beyond(self._inner, outer, self._cube)
        if not (beyond and self._cross(beyond)):
            factor, signs = next(iter(outer.breaks(self._cube).items()))
            self.borders[factor], self._doubtful[factor] = signs, outer

    def _cross(self, beyond: Point) -> bool:
        """Add the one condition that the point breaks, unless that is known or not assumed."""
        is_new = beyond.lies_in(self.borders) and beyond.lies_in(beyond.space.assume)
        if is_new:
            self.borders |= beyond.breaks(self._cube)
            self._sampler.frontier.append(beyond)
        return is_new


def _just_beyond(inner: Point, outer: Point, cube: Cube) -> Point | None:
    """A point between the two that breaks just one condition, which is therefore needed."""
    suspects = cube
    for _ in range(_MOST_HALVINGS):
        # While several are broken, the others are not looked at.
        if len(suspects := outer.breaks(suspects)) <= 1:
            suspects = outer.breaks(cube)
        if len(suspects) == 1 and outer.lies_in(outer.space.assume):
            return outer
        pairs = zip(inner.coordinates, outer.coordinates, strict=True)
        middle = Point(inner.space, [(a + b) / 2 for a, b in pairs])
        inner, outer = (middle, outer) if middle.lies_in(suspects) else (inner, middle)
    return None

"""Whether cubes leave a solid part of a region uncovered, found by looking across their facets.

The space is convex. If some solid part of it is uncovered and some is not, a wall divides them, and
at almost every point of that wall just one factor vanishes. That factor bounds a cube or the
region. So it is enough to search each facet, which has one dimension less and few neighbours.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import count

from flint import fmpq

from symrates.growth.exponents import ANY_SIGN, NEGATIVE, NULL, POSITIVE, Cube, Factor
from symrates.regions.algebraic import approximately
from symrates.regions.roots import Coincidence
from symrates.regions.strata import Coordinates, Effort, Strata
from symrates.regions.trees import (
    ALL,
    NOTHING,
    Tree,
    factors_of,
    holds_strictly,
    joined,
    literal,
    literals,
    mapped,
)

_MOST_HALVINGS = 50


def uncovered_point(
    strata: Strata, within: Tree, cubes: Sequence[Cube], closed: set[Hashable], effort: Effort
) -> Coordinates | None:
    """A point around which `within` is solid and meets no cube. The factors are irreducible.

    `closed` names the facets with nothing uncovered beyond them, and gains those that are found.
    """
    solid = [cube for cube in cubes if NULL not in cube.values()]
    rest = joined(True, [within, *map(_outside, solid)])
    if holds_strictly(rest, start := _generic_point(rest, strata.size)):
        return start
    for cube, wall, side in _facets(within, solid):
        if (name := (frozenset(cube.items()), wall, side)) in closed:
            continue

        def beyond(factor: Factor, signs: int, wall: Factor = wall, side: int = side) -> Tree:
            return (
                literal(factor, signs) if factor is not wall else ALL if signs & side else NOTHING
            )

        facet = Tree(True, {**cube, wall: NULL})
        # Most facets are covered by the cubes that share them.
        facing = [_outside(c) for c in solid if c.get(wall, 0) & side]
        for region in (joined(True, [within, *facing]), rest):
            point = strata.interior_point(joined(True, [facet, mapped(region, beyond)]), effort)
            if point is None:
                break
        if point is not None:
            return _stepped_into(rest, point, strata.used([wall])[-1])
        closed.add(name)
    return None


def _facets(within: Tree, cubes: Sequence[Cube]) -> Iterator[tuple[Cube, Factor, int]]:
    """Each with the sign that its factor has beyond it. The newest cubes come first."""
    for side in (NEGATIVE, POSITIVE):
        yield from ((c, f, side) for c in reversed(cubes) for f in c if not c[f] & side)
    for wall in dict.fromkeys(f for f, _ in literals(within)):
        possible = within.signs.get(wall, ANY_SIGN) if within.every else ANY_SIGN
        yield from (({}, wall, side) for side in (NEGATIVE, POSITIVE) if side & possible)


def _outside(cube: Cube) -> Tree:
    return joined(False, (literal(factor, ANY_SIGN - signs) for factor, signs in cube.items()))


def _generic_point(region: Tree, size: int) -> list[fmpq]:
    """A point with positive coordinates at which no factor vanishes."""
    factors = factors_of(region)
    points = ([fmpq(k * 7919**i % 10007 + 1, 4099) for i in range(size)] for k in count(1234))
    return next(point for point in points if all(f.polynomial(*point) for f in factors))


def _stepped_into(region: Tree, point: Coordinates, index: int) -> Coordinates:
    """A rational point of the region, from one on its wall."""
    near = list(map(approximately, point))
    for k in range(3, _MOST_HALVINGS):
        for direction in (1, -1):
            step = 1 + fmpq(direction * 1009, 1024 << k)
            moved = [
                *near[:index],
                near[index] * step if near[index] else step - 1,
                *near[index + 1 :],
            ]
            if holds_strictly(region, moved):
                return moved
    raise Coincidence

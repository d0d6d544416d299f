"""Whether cubes leave a solid part of a region uncovered, found by looking across their facets.

Follow the lines parallel to one axis. If a solid part is uncovered, almost every line through it
is either uncovered from its start, or enters that part where just one factor has a simple root.
That factor bounds a cube or the region, and has the sign of its slope beyond the root. So it is
enough to search the starts of the lines and the facets that face forwards. Each has one dimension
less, and a facet has few neighbours.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from flint import fmpq

from symrates.growth.exponents import ANY_SIGN, NEGATIVE, NULL, POSITIVE, Cube, Factor
from symrates.regions.algebraic import approximately
from symrates.regions.memory import Signs, frozen
from symrates.regions.polynomials import Polynomials, by_powers
from symrates.regions.roots import Coincidence
from symrates.regions.strata import Coordinates, Effort, Strata
from symrates.regions.trees import (
    ALL,
    NOTHING,
    Tree,
    holds_strictly,
    joined,
    literal,
    literals,
    mapped,
)

_MOST_HALVINGS = 50


class Sweep:
    """The search of one region, less more and more cubes. The factors are irreducible."""

    def __init__(self, strata: Strata, polynomials: Polynomials, within: Tree, axis: int) -> None:
        self._strata, self._polynomials, self._within, self._axis = (
            strata,
            polynomials,
            within,
            axis,
        )
        self._cubes: set[Signs] = set()
        #: The facets with nothing uncovered beyond them. None stands for the starts of the lines.
        self._closed: set[tuple[Signs, Factor, int] | None] = set()

    def uncovered_point(self, cubes: Sequence[Cube], effort: Effort) -> Coordinates | None:
        """A point around which the region is solid and meets no cube."""
        solid = [cube for cube in cubes if NULL not in cube.values()]
        if not self._cubes <= (taken := set(map(frozen, solid))):
            self._closed.clear()
        self._cubes = taken
        rest = self._less(solid)
        for cube, wall, side in _facets(self._within, solid):
            if (name := (frozen(cube), wall, side)) not in self._closed:
                # Most facets are covered by the cubes that share them.
                regions = self._less([c for c in solid if c.get(wall, 0) & side]), rest
                if point := self._on_facet(cube, wall, side, regions, effort):
                    near = list(map(approximately, point))
                    return _first_within(rest, near, self._axis, _steps_from(near[self._axis]))
                self._closed.add(name)
        if None not in self._closed:
            if point := self._strata.interior_point(mapped(rest, self._at_start), effort):
                is_positive = self._polynomials.is_positive[self._axis]
                far = (fmpq(1009, 1024) * 2**k for k in range(_MOST_HALVINGS))
                return _first_within(
                    rest, point, self._axis, (1 / x if is_positive else -x for x in far)
                )
            self._closed.add(None)
        return None

    def _less(self, cubes: Iterable[Cube]) -> Tree:
        return joined(True, [self._within, *map(_outside, cubes)])

    def _on_facet(
        self, cube: Cube, wall: Factor, side: int, regions: Iterable[Tree], effort: Effort
    ) -> Coordinates | None:
        """A point of the facet with the last region beyond it. Each region holds the next."""

        def beyond(factor: Factor, signs: int) -> Tree:
            return (
                literal(factor, signs) if factor is not wall else ALL if signs & side else NOTHING
            )

        forwards = self._polynomials.signed(wall.polynomial.derivative(self._axis), side)
        facet, point = joined(True, [Tree(True, {**cube, wall: NULL}), forwards]), None
        for region in regions if facet is not NOTHING else ():
            point = self._strata.interior_point(
                joined(True, [facet, mapped(region, beyond)]), effort
            )
            if point is None:
                break
        return point

    def _at_start(self, factor: Factor, signs: int) -> Tree:
        """The strict condition near the start of a line, where one term outweighs the others."""
        coefficients = by_powers(factor.polynomial, self._axis)
        if self._polynomials.is_positive[self._axis]:
            leading = next(filter(None, coefficients))
        else:
            leading = coefficients[-1] * (-1) ** (len(coefficients) - 1)
        return self._polynomials.signed(leading, signs & ~NULL) if signs != NULL else NOTHING


def _facets(within: Tree, cubes: Sequence[Cube]) -> Iterator[tuple[Cube, Factor, int]]:
    """Each with the sign that its factor has beyond it. The newest cubes come first."""
    for side in (NEGATIVE, POSITIVE):
        yield from ((c, f, side) for c in reversed(cubes) for f in c if not c[f] & side)
    for wall in dict.fromkeys(f for f, _ in literals(within)):
        possible = within.signs.get(wall, ANY_SIGN) if within.every else ANY_SIGN
        yield from (({}, wall, side) for side in (NEGATIVE, POSITIVE) if side & possible)


def _outside(cube: Cube) -> Tree:
    return joined(False, (literal(factor, ANY_SIGN - signs) for factor, signs in cube.items()))


def _steps_from(position: fmpq) -> Iterator[fmpq]:
    """Ever shorter steps forwards."""
    return (
        position + (abs(position) or 1) * fmpq(1009, 1024 << k) for k in range(3, _MOST_HALVINGS)
    )


def _first_within(
    region: Tree, point: Coordinates, axis: int, positions: Iterable[fmpq]
) -> Coordinates:
    """A point of the region, on the line through a rational point."""
    for position in positions:
        if holds_strictly(region, moved := [*point[:axis], position, *point[axis + 1 :]]):
            return moved
    raise Coincidence

"""Points of the parameter space, until every part of a region has had one."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, islice, product
from typing import Any

from flint import fmpq

from symrates.growth.exponents import NEGATIVE, POSITIVE, Cube, Factor, Junction
from symrates.regions.algebraic import approximately, in_one_field
from symrates.regions.point import Point
from symrates.regions.space import Space, bit

EVERYWHERE: Cube = {}
# A large prime denominator keeps a random point off the boundaries between cases.
_GRAIN = 1009
_STEPS_PER_GENERATOR = 30
_POOL_PER_GENERATOR = 10
_NEIGHBOURS = 60
_GUESSES = 100
_FAR, _MOST_CORNERS = (fmpq(1, _GRAIN), fmpq(_GRAIN)), 8
_REACHES = fmpq(1, 8), fmpq(1, 2), fmpq(1), fmpq(4)


class Sampler:
    """Keeps a pool of scattered points, which are far cheaper to test than a question to z3."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self._random = random.Random(0)
        self._fill()
        space.learn_signs_from(self._signs_seen)

    def _fill(self) -> None:
        guesses = (
            Point(self.space, [self._near(centre, centre) for centre in self._centres()])
            for _ in range(_GUESSES)
        )
        start = next((point for point in guesses if point.lies_in(self.space.assume)), None)
        if start is None and (found := self.space.reals.find(EVERYWHERE)) is not None:
            start = self._settled(found, lambda _: True)
        #: Points just beyond the borders of cells, where further cells are likely.
        self.frontier: list[Point] = []
        self._far: list[Point] | None = None
        self.pool = [] if start is None else self._walk(start)

    def _centres(self) -> list[fmpq]:
        return self._random.choices((fmpq(1, 4), fmpq(1, 2), fmpq(2)), k=len(self.space.atoms))

    def exclude(self, cubes: Sequence[Cube]) -> None:
        self.space.exclude(cubes)
        self._fill()

    def _walk(self, point: Point) -> list[Point]:
        """A random walk within `assume`, one coordinate at a time."""
        size = len(point.coordinates)
        visited = [point]
        for step in range(_STEPS_PER_GENERATOR * size if point.is_rational else 0):
            coordinates = list(visited[-1].coordinates)
            reach = self._random.choice(_REACHES)
            origin = coordinates[step % size] if self._random.random() < 0.6 else reach
            coordinates[step % size] = self._near(origin, reach)
            if (moved := Point(self.space, coordinates)).lies_in(self.space.assume):
                visited.append(moved)
        stride = max(1, len(visited) // (_POOL_PER_GENERATOR * size or 1))
        return visited[::-stride][: max(1, len(visited) // stride - 2)]

    def _near(self, origin: fmpq, reach: fmpq) -> fmpq:
        shifted = origin + reach * fmpq(self._random.randint(-_GRAIN, _GRAIN), _GRAIN)
        grain = _GRAIN * max(1, int(reach.q // (8 * reach.p)))
        return fmpq((shifted * grain).floor(), grain)

    def _signs_seen(self, factor: Factor) -> int:
        """Those at the known points, or both strict signs as soon as they are seen."""
        signs = 0
        for point in chain(self.pool[:_POOL_PER_GENERATOR], self._corners(), self.pool):
            signs |= bit(point.factor_sign(factor))
            if signs & NEGATIVE and signs & POSITIVE:
                break
        return signs

    def _corners(self) -> Iterator[Point]:
        """Points far out, where one term of a polynomial outweighs the others."""
        if self._far is None:
            corners = islice(product(_FAR, repeat=len(self.space.atoms)), _MOST_CORNERS)
            points = (Point(self.space, corner) for corner in corners)
            self._far = [point for point in points if point.lies_in(self.space.assume)]
        yield from self._far

    def explore(
        self, inside: Cube | Junction, done: Sequence[Cube], *, optional: bool = False
    ) -> Iterator[Point]:
        """Points of `inside` that no cube of `done` holds. The caller adds one cube for each.

        An optional search raises TimeoutError rather than spend long on one question.
        """
        reals = self.space.reals

        def is_new(point: Point) -> bool:
            return point.lies_in(inside) and not any(map(point.lies_in, done))

        for point in list(self.pool):
            if is_new(point):
                yield point.fork()
        tried = 0
        while True:
            while tried < len(self.frontier):
                point, tried = self.frontier[tried], tried + 1
                if is_new(point):
                    self.pool.append(point)
                    yield point.fork()
            if (coordinates := reals.find(inside, done, optional=optional)) is None:
                return
            point = self._settled(coordinates, is_new)
            self.pool.append(point)
            yield point.fork()
            # A hard search is long, and small cells come in clusters.
            for neighbour in self._around(point) if reals.is_hard(inside, *done) else ():
                if is_new(neighbour) and neighbour.lies_in(self.space.assume):
                    self.pool.append(neighbour)
                    yield neighbour.fork()

    def _around(self, point: Point) -> Iterator[Point]:
        for i in range(_NEIGHBOURS if point.is_rational else 0):
            reach = fmpq(1, 2 ** (i % 6))
            yield Point(
                self.space, [self._near(c, reach * (abs(c) + reach)) for c in point.coordinates]
            )

    def _settled(self, coordinates: Sequence[Any], is_new: Callable[[Point], bool]) -> Point:
        """z3 favours boundaries, whose cells are thin. Step aside if the region has room."""
        near = list(map(approximately, coordinates))
        for attempt in range(12):
            reach = fmpq(1, 2 ** (4 + attempt))
            moved = Point(self.space, [self._near(c, reach) for c in near])
            if is_new(moved) and moved.lies_in(self.space.assume):
                return moved
        return Point(self.space, in_one_field(coordinates))

    def simplest(self, point: Point, inside: Cube | Junction) -> Point:
        """A point of the same region whose coordinates have small denominators."""
        for i in range(len(point.coordinates) if point.is_rational else 0):
            exact = Fraction(int(point.coordinates[i].p), int(point.coordinates[i].q))
            rounded = [
                (round(exact * q) + k, q)
                for q in (1, 2, 4, 3, 5, 8, 10, 20, 100)
                for k in (0, 1, -1)
            ]
            for candidate in [(1, 1), (2, 1), *rounded]:
                coordinates = list(point.coordinates)
                coordinates[i] = fmpq(*candidate)
                moved = Point(self.space, coordinates)
                if moved.lies_in(inside) and moved.lies_in(self.space.assume):
                    point = moved
                    break
        return point

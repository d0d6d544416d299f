"""Cover the parameter space with proved cells: solve at a point that no cell holds, and repeat."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from symrates.engine.answers import Answer, Solution
from symrates.engine.context import Context
from symrates.engine.solver import solve
from symrates.growth.exponents import ANY_SIGN, Cube, Junction
from symrates.obstacles import Obstacle
from symrates.regions.point import Point
from symrates.regions.polynomials import complexity
from symrates.regions.sampling import EVERYWHERE
from symrates.regions.shapes import irredundant
from symrates.regions.space import bit, intersection


@dataclass
class Cover:
    context: Context
    groups: dict[Answer, list[Solution]] = field(default_factory=dict)
    gaps: list[tuple[Cube, str]] = field(default_factory=list)
    #: For a merged group, fewer cubes than its cells, which those cover.
    extents: dict[Answer, list[Cube]] = field(default_factory=dict)

    def cubes(self, answers: Sequence[Answer] | None = None) -> list[Cube]:
        chosen = self.groups if answers is None else answers
        return [
            cube
            for answer in chosen
            for cube in self.extents.get(answer) or [s.region for s in self.groups[answer]]
        ]

    def region(self, *answers: Answer) -> Junction:
        return Junction(False, tuple(self.cubes(answers)))

    def explore(self) -> None:
        sampler = self.context.sampler
        done: list[Cube] = []
        # A gap's cube is a guess, so the pool's points are tried even inside one.
        for point in list(sampler.pool):
            if not any(map(point.lies_in, done)):
                done += self._visit(point.fork())
        done += [cube for cube, _ in self.gaps]
        try:
            for point in sampler.explore(EVERYWHERE, done):
                done += self._visit(point) or [self.gaps[-1][0]]
        except Obstacle as obstacle:
            # The next point could not be written down, so all that is left stays open.
            self.gaps.append((EVERYWHERE, str(obstacle)))

    def _visit(self, point: Point) -> list[Cube]:
        try:
            solutions = solve(self.context, point)
        except Obstacle as obstacle:
            self.gaps.append((self._gap_around(point), str(obstacle)))
            return []
        placed = self.placed(solutions)
        for solution in placed:
            self.groups.setdefault(solution.answer, []).append(solution)
        return [placed[0].region]

    def _gap_around(self, point: Point) -> Cube:
        """A guess at where the same obstacle stands. It keeps clear of the proved cells."""
        reals, cubes, gap = self.context.space.reals, self.cubes(), dict(point.cube)
        if not reals.is_hard(*cubes):
            return intersection(gap, {f: bit(point.factor_sign(f)) for c in cubes for f in c})
        # All the borders of hard cells would cut the gap into thousands of pieces.
        for cube in cubes:
            broken = [f for f, signs in cube.items() if not point.lies_in({f: signs})]
            if broken and not reals.is_empty(intersection(gap, cube)):
                factor = min(broken, key=complexity)
                gap = intersection(gap, {factor: ANY_SIGN - cube[factor]})
        return gap

    def placed(self, solutions: Sequence[Solution], within: Cube = EVERYWHERE) -> list[Solution]:
        """The solutions of one point, with the region `within` which their argument holds."""
        point = solutions[0].point
        region = irredundant(self.context.sampler, point.cube, point, within)
        return [replace(solution, region=region) for solution in solutions]

"""Cover the parameter space with proved cells: solve at a point that no cell holds, and repeat."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from symrates.engine.answers import Answer, Solution
from symrates.engine.context import Context
from symrates.engine.solver import solve
from symrates.growth.exponents import Cube, Junction
from symrates.obstacles import Obstacle
from symrates.regions.point import Point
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
        for point in sampler.explore(EVERYWHERE, done):
            done += self._visit(point) or [self.gaps[-1][0]]

    def _visit(self, point: Point) -> list[Cube]:
        try:
            solutions = solve(self.context, point)
        except Obstacle as obstacle:
            borders = {f: bit(point.factor_sign(f)) for cube in self.cubes() for f in cube}
            self.gaps.append((intersection(point.cube, borders), str(obstacle)))
            return []
        placed = self.placed(solutions)
        for solution in placed:
            self.groups.setdefault(solution.answer, []).append(solution)
        return [placed[0].region]

    def placed(self, solutions: Sequence[Solution], within: Cube = EVERYWHERE) -> list[Solution]:
        """The solutions of one point, with the region `within` which their argument holds."""
        point = solutions[0].point
        region = irredundant(self.context.sampler, point.cube, point, within)
        return [replace(solution, region=region) for solution in solutions]

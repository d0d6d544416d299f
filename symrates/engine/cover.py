"""Cover the parameter space with proved cells: solve at a point that no cell holds, and repeat."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from symrates.engine.context import Context
from symrates.engine.solving.answers import Answer, Solution, Solver
from symrates.growth.exponents import Cube, Junction
from symrates.obstacles import Obstacle
from symrates.regions.point import Point
from symrates.regions.sampling import EVERYWHERE
from symrates.regions.shapes import complexity, irredundant
from symrates.regions.space import bit, intersection


@dataclass
class Cover:
    context: Context
    solver: Solver
    groups: dict[Answer, list[Solution]] = field(default_factory=dict)
    gaps: list[tuple[Cube, str]] = field(default_factory=list)

    def cubes(self, answers: Sequence[Answer] | None = None) -> list[Cube]:
        chosen = self.groups if answers is None else answers
        return [solution.cell.region for answer in chosen for solution in self.groups[answer]]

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
        # A sum that is right on a cell may be longer than it need be on part of that cell.
        for point in list(sampler.pool) if self.context.problem.keep else ():
            answers = [answer for answer in self.groups if point.lies_in(self.region(answer))]
            if answers and not any(self.solver.is_shortest(point.fork(), a) for a in answers):
                self._visit(point.fork())

    def _visit(self, point: Point) -> list[Cube]:
        try:
            solutions = self.solver.solve(point)
        except Obstacle as obstacle:
            borders = {f: bit(point.factor_sign(f)) for cube in self.cubes() for f in cube}
            self.gaps.append((intersection(point.cube, borders), str(obstacle)))
            return []
        placed = self.placed(solutions)
        for solution in placed:
            self.groups.setdefault(solution.answer, []).append(solution)
        return [placed[0].cell.region]

    def placed(self, solutions: Sequence[Solution]) -> list[Solution]:
        """The solutions of one point, with the region on which their argument holds."""
        relied = solutions[0].point.cube
        region = irredundant(self.context.sampler, relied)
        # `irredundant` drops the most complex signs first, so they are regained last, ties too.
        dropped = sorted(relied, key=complexity, reverse=True)[::-1]
        implied = {factor: relied[factor] for factor in dropped if factor not in region}
        return [replace(s, cell=replace(s.cell, region=region, implied=implied)) for s in solutions]

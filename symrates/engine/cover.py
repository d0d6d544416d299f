"""Cover the parameter space with proved cells, and merge the cells into few cases."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, islice, product

from symrates.certificate.exponents import Cube, Junction
from symrates.certificate.inequalities import SCALE, Form, leaves_of
from symrates.engine.answers import Answer, Solution, Solver
from symrates.engine.context import Context
from symrates.engine.failures import Obstacle
from symrates.engine.linear import extreme
from symrates.engine.point import Point
from symrates.engine.regions import complexity, irredundant, is_thin
from symrates.engine.sampling import EVERYWHERE
from symrates.engine.space import bit, intersection

# How many min/max combinations of two tunings are tried before they stay separate cases.
_MOST_BLENDS = 40


@dataclass
class Cover:
    context: Context
    solver: Solver
    groups: dict[Answer, list[Solution]] = field(default_factory=dict)
    gaps: list[tuple[Cube, str]] = field(default_factory=list)

    def cubes(self) -> list[Cube]:
        return [solution.cell.region for group in self.groups.values() for solution in group]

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
        for point in list(sampler.pool):
            answers = [a for a, group in self.groups.items() if point.lies_in(region_of(group))]
            if answers and not any(self.solver.is_shortest(point.fork(), a) for a in answers):
                self._visit(point.fork())

    def _visit(self, point: Point) -> list[Cube]:
        try:
            solutions = self.solver.solve(point)
        except Obstacle as obstacle:
            borders = {f: bit(point.factor_sign(f)) for cube in self.cubes() for f in cube}
            self.gaps.append((intersection(point.cube, borders), str(obstacle)))
            return []
        region = irredundant(self.context.sampler, point.cube)
        for solution in solutions:
            self.groups.setdefault(solution.answer, []).append(_on(solution, region))
        return [region]

    def merge(self) -> None:
        """Give a group the answer of another wherever that answer can be proved for it too."""
        for answer in sorted(self.groups, key=self._weight):
            cubes = [solution.cell.region for solution in self.groups[answer]]
            others = [a for a in self.groups if a != answer and a.regime is None]
            elsewhere = [
                s.cell.region for a in others if _is_no_weaker(a, answer) for s in self.groups[a]
            ]
            points = [solution.point for solution in self.groups[answer]]
            if all(any(map(point.lies_in, elsewhere)) for point in points) and all(
                self.context.space.reals.is_empty(cube, elsewhere) for cube in cubes
            ):
                del self.groups[answer]
                continue
            thin = all(map(is_thin, cubes))
            for other in sorted(others, key=self._weight, reverse=True):
                if (thin or other.rate == answer.rate) and self._adopt(other, [answer]):
                    break
        while self._blend_two():
            pass

    def _weight(self, answer: Answer) -> tuple[int, int]:
        group = self.groups[answer]
        region = region_of(group)
        solid = any(not is_thin(solution.cell.region) for solution in group)
        return solid, sum(point.lies_in(region) for point in self.context.sampler.pool)

    def _blend_two(self) -> bool:
        """Two tunings for the same rate may be one min or max, as in `max(1, n^a)`."""
        blendable = [answer for answer in self.groups if _is_pure_power(answer)]
        return any(
            self._adopt(blend, [first, second])
            for first, second in combinations(blendable, 2)
            if (first.rate, first.up_to_constants) == (second.rate, second.up_to_constants)
            for blend in islice(_blends(first, second), _MOST_BLENDS)
        )

    def _adopt(self, answer: Answer, replaced: Sequence[Answer]) -> bool:
        old = [solution for other in replaced for solution in self.groups[other]]
        if answer.outcome != "rate" or any(
            s.answer.outcome != "rate" or s.answer.regime for s in old
        ):
            return False
        if self.context.space.reals.is_hard(region_of(old)):
            return False
        if not all(confirmed(self.solver, solution.point.fork(), answer) for solution in old):
            return False
        sampler = self.context.sampler
        done = [solution.cell.region for solution in self.groups.get(answer, [])]
        new = []
        try:
            for point in (
                p for s in old for p in sampler.explore(s.cell.region, done, optional=True)
            ):
                if (solution := confirmed(self.solver, point, answer)) is None:
                    return False
                done.append(irredundant(sampler, point.cube))
                new.append(_on(solution, done[-1]))
        except TimeoutError:
            self.context.space.deadline.remaining()
            return False
        kept = self.groups.get(answer, [])
        for other in replaced:
            del self.groups[other]
        self.groups[answer] = kept + new
        return True


def confirmed(solver: Solver, point: Point, answer: Answer) -> Solution | None:
    try:
        return solver.confirm(point, answer)
    except Obstacle:
        return None


def region_of(group: Sequence[Solution]) -> Junction:
    return Junction(False, tuple(solution.cell.region for solution in group))


def length(answer: Answer) -> int:
    return 0 if answer.rate is None else len(list(leaves_of(answer.rate)))


def _on(solution: Solution, region: Cube) -> Solution:
    """`irredundant` drops the most complex signs first, so they are regained last."""
    relied = solution.point.cube
    dropped = reversed(sorted(relied, key=complexity, reverse=True))
    implied = {factor: relied[factor] for factor in dropped if factor not in region}
    return replace(solution, cell=replace(solution.cell, region=region, implied=implied))


def _is_no_weaker(answer: Answer, other: Answer) -> bool:
    return answer.up_to_constants <= other.up_to_constants and length(answer) <= length(other)


def _is_pure_power(answer: Answer) -> bool:
    leaves = (leaf for _, order in answer.tuning for leaf in leaves_of(order))
    return (
        isinstance(answer.rate, Form)
        and answer.rate.is_known
        and not answer.multiples
        and all(variable.height == SCALE for leaf in leaves for variable in leaf)
    )


def _blends(first: Answer, second: Answer) -> Iterator[Answer]:
    options = [
        dict.fromkeys([extreme([a, b], largest=True), extreme([a, b], largest=False), a, b])
        for (_, a), (_, b) in zip(first.tuning, second.tuning, strict=True)
    ]
    variables = [variable for variable, _ in first.tuning]
    tunings = (tuple(zip(variables, orders, strict=True)) for orders in product(*options))
    for tuning in sorted(
        islice(tunings, 1024), key=lambda t: sum(len(list(leaves_of(o))) for _, o in t)
    ):
        if tuning not in (first.tuning, second.tuning):
            yield replace(first, tuning=tuning)

"""What goes with a rate: the range of a tuning that is not unique, and else its sharp constants."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from symrates.certificate.checker import Checker
from symrates.deadline import Deadline
from symrates.engine.context import Context
from symrates.engine.ranges import with_ranges
from symrates.engine.sharp import with_sharp_constants
from symrates.obstacles import Obstacle
from symrates.regions.shapes import is_thin
from symrates.regions.space import NewAtoms
from symrates.results import Case, Derivation


def embellished(derivation: Derivation, deadline: Deadline) -> Derivation:
    cases = list(derivation.cases)
    wanted = [i for i, case in enumerate(cases) if case.rate is not None and case.optimal]
    with suppress(TimeoutError):
        if wanted and derivation.problem.tune:
            first = cases[0].certificate
            assert first is not None
            context = Context(derivation.problem, first.atoms, deadline)
            checker = Checker(context)
            if first.excluded:
                context.sampler.exclude([checker.cube(cell) for cell in first.excluded])
            for i in wanted:
                with suppress(Obstacle, NewAtoms):
                    cases[i] = _embellished(context, checker, cases[i])
    return replace(derivation, cases=tuple(cases))


def _embellished(context: Context, checker: Checker, case: Case) -> Case:
    assert case.certificate is not None
    inside, theorem = context.split_when(case.when)[0], checker.theorem(case)
    cells = sorted(case.certificate.cells, key=lambda cell: is_thin(checker.cube(cell)))
    point = next((p for p in map(checker.point, cells) if p.lies_in(inside)), None)
    if point is None or context.space.reals.is_hard(inside):
        return case
    loose = None if context.is_uniform else with_ranges(context, case, theorem, point.fork())
    return loose or with_sharp_constants(context, case, theorem, point)

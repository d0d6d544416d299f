"""What goes with a rate: the range of a tuning that is not unique, and else its sharp constants."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from symrates.certificate.checker import Checker
from symrates.engine.context import Context
from symrates.engine.ranges import with_ranges
from symrates.engine.sharp import with_sharp_constants
from symrates.obstacles import Obstacle
from symrates.regions.shapes import is_thin
from symrates.regions.space import NewAtoms
from symrates.results import Case, Derivation

# Nobody reads the constants of more cases than this, and they would take a quarter of the time.
_MOST_CASES = 12


def embellished(context: Context, derivation: Derivation) -> Derivation:
    cases, checker = list(derivation.cases), Checker(context)
    if not derivation.problem.tune or len(cases) > _MOST_CASES:
        return derivation
    context.deadline.allow(1)
    with suppress(TimeoutError):
        for i, case in enumerate(cases):
            # A further question may have brought in constants that this context lacks.
            is_ours = case.certificate and case.certificate.atoms == context.space.atoms
            if is_ours and case.rate is not None and case.optimal:
                with suppress(Obstacle, NewAtoms):
                    cases[i] = _embellished(context, checker, case)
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

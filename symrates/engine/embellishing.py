"""What goes with a rate: the range of a tuning that is not unique, and else its sharp constants."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import starmap

import sympy as sp

from symrates.certificate.checker import Checker
from symrates.engine.context import Context
from symrates.engine.ranges import with_ranges
from symrates.engine.sharp import with_sharp_constants
from symrates.later import later
from symrates.obstacles import Obstacle
from symrates.regions.shapes import is_thin
from symrates.regions.space import NewAtoms
from symrates.results import Case, Derivation, Tuning
from symrates.tripwire import embellishment_disagreement

# Nobody reads the constants of more cases than this, and they would take a quarter of the time.
_MOST_CASES = 12


def embellished(context: Context, derivation: Derivation) -> Derivation:
    """They cost as much as the rates, so they are found once one of them is read."""
    if not derivation.problem.tune or len(derivation.cases) > _MOST_CASES:
        return derivation
    # What is found before the time runs out is kept, so the list is filled in place.
    cases = list(derivation.cases)
    context.deadline.allow(1)
    try:
        seconds = context.deadline.remaining()
    except TimeoutError:
        return derivation
    work = context.put_off(partial(_embellish_each, context, cases), seconds)

    @cache
    def whole() -> list[Case]:
        with suppress(TimeoutError):
            work()
        return cases

    def promised(i: int, case: Case) -> Case:
        def choice(x: sp.Symbol) -> Tuning:
            return replace(case.tuning[x], range=later(lambda: whole()[i].tuning[x].range))

        return replace(
            case,
            tuning={x: choice(x) for x in case.tuning},
            balance=later(lambda: case.balance),
            binding=later(lambda: case.binding),
            sharp=later(lambda: whole()[i].sharp),
            certificate=later(lambda: whole()[i].certificate),
        )

    return replace(derivation, cases=tuple(starmap(promised, enumerate(derivation.cases))))


def _embellish_each(context: Context, cases: list[Case]) -> None:
    checker = Checker(context)
    for i, case in enumerate(cases):
        # A further question may have brought in constants that this context lacks.
        is_ours = case.certificate and case.certificate.atoms == context.space.atoms
        if is_ours and case.rate is not None and case.optimal:
            with suppress(Obstacle, NewAtoms):
                cases[i] = _embellished(context, checker, case)


def _embellished(context: Context, checker: Checker, case: Case) -> Case:
    assert case.certificate is not None
    inside, theorem = context.split_when(case.when)[0], checker.theorem(case)
    cells = sorted(case.certificate.cells, key=lambda cell: is_thin(checker.cube(cell)))
    point = next((p for p in map(checker.point, cells) if p.lies_in(inside)), None)
    if point is None or context.space.reals.is_hard(inside):
        return case
    loose = None if context.is_uniform else with_ranges(context, case, theorem, point.fork())
    found = loose or with_sharp_constants(context, case, theorem, point)
    # The rate has been handed out by now, so what the tripwire doubts is left out.
    doubt = embellishment_disagreement(context.problem, found, context.deadline.remaining())
    return case if doubt else found

"""The rate and a tuning, by case: cover the parameters with cells, merge them, and verify."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import sympy as sp

from symrates.certificate.checker import Checker
from symrates.deadline import Deadline
from symrates.engine.answers import Answer
from symrates.engine.cases import describe
from symrates.engine.context import Context, both, within_context
from symrates.engine.cover import Cover
from symrates.engine.domain import contradiction, restrict
from symrates.engine.merging import merge
from symrates.errors import InputError
from symrates.growth.exponents import ANY_SIGN, Cube
from symrates.obstacles import Obstacle
from symrates.problem.model import Problem
from symrates.problem.nodes import node
from symrates.regions.shapes import difference, irredundant, union
from symrates.results import Case, Derivation, Gap
from symrates.tripwire import disagreement

# The shares of the time by which each stage must end, so that what is proved can still be checked.
_EXPLORING, _TIDYING = 0.7, 0.8


def derivation_of(
    problem: Problem,
    deadline: Deadline,
    named: Sequence[sp.Symbol] = (),
    share: float = 1,
    then: Callable[[Context, Derivation], Derivation] = lambda _, found: found,
) -> Derivation:
    """The derivation in the problem's internal symbols, gaps and all.

    The answer is also uniform in the `named` constants, once the scale is large beside them.
    `then` adds to it, with all that the search has learnt of the parameters.
    """
    if problem.scale_symbol in problem.fixed:
        raise InputError(
            f"set: {problem.scale_symbol} is the scale, which a rate leaves free; "
            "optimize works at a fixed size"
        )
    try:
        own = Deadline(deadline.remaining() * share)
        return within_context(
            problem, own, lambda c: then(c, _derive(c, deadline.message)), named=named
        )
    except TimeoutError:
        return out_of_time(problem, deadline)
    except Obstacle as obstacle:
        return Derivation(problem, (), (Gap(sp.true, str(obstacle)),))


def out_of_time(problem: Problem, deadline: Deadline) -> Derivation:
    return Derivation(problem, (), (Gap(sp.true, deadline.message, timed_out=True),))


def _derive(context: Context, if_late: str) -> Derivation:
    deadline = context.deadline
    deadline.allow(_EXPLORING)
    if not restrict(context):
        raise contradiction(context)
    cover = Cover(context)
    timed_out = False
    try:
        cover.explore()
        deadline.allow(_TIDYING)
        with suppress(TimeoutError):
            merge(cover)
    except TimeoutError:
        timed_out = True
    answers = _in_order(cover)
    regions = {answer: region for answer in answers if (region := _region(cover, answer))}

    deadline.allow(1)
    proved: dict[Answer, Case] = {}
    gaps: list[Gap] = []
    checker = Checker(context)
    try:
        gaps = [] if timed_out else _gaps(cover)
        for answer, region in regions.items():
            if answer.outcome == "gap":
                gaps.append(
                    Gap(both(context.notation.region(region), *answer.regime), answer.obstacle)
                )
                continue
            case = describe(context, cover.groups[answer], region)
            checker.verify(case)
            if objection := _objection(context, case):
                gaps.append(Gap(case.when, objection))
            else:
                proved[answer] = case
        if not (gaps or timed_out):
            checker.verify_coverage([*proved.values()])
    except TimeoutError:
        timed_out = True
    deadline.allow(math.inf)
    if timed_out:
        rest = _outside(context, [c for a in proved if not a.regime for c in regions[a]])
        gaps = [Gap(rest, if_late, timed_out=True)]
    return Derivation(context.problem, tuple(proved.values()), tuple(gaps))


def _objection(context: Context, case: Case) -> str | None:
    """Why a proved case is still no answer."""
    problem = context.problem
    printed = case.when, case.rate or sp.S.One
    if any(formula.has(constant) for constant in problem.hidden for formula in printed):
        return "the answer depends on the constant that an O(...) hides; give that constant a name"
    return disagreement(problem, case, context.deadline.remaining())


def _in_order(cover: Cover) -> list[Answer]:
    """Cases with a rate come first, in the order of the first parameter that they split on."""
    borders = {factor for cube in cover.cubes() for factor in cube}
    degrees = zip(*(factor.polynomial.degrees() for factor in borders), strict=True)
    splitting = [i for i, column in enumerate(degrees) if any(column)]

    def place(answer: Answer) -> tuple[Any, ...]:
        points = [s.point for s in cover.groups[answer] if s.point.is_rational]
        # With one border, such as a*b = 1, its sides come in order wherever the points lie.
        side = [sum(p.factor_sign(f) for p in points) for f in borders if len(borders) == 1]
        centre = [sum(p.coordinates[i] for p in points) / len(points) for i in splitting if points]
        return answer.outcome != "rate", side, centre

    return sorted(cover.groups, key=place)


def _region(cover: Cover, answer: Answer) -> list[Cube]:
    sampler = cover.context.sampler
    cubes = cover.cubes([answer])
    stronger = [a for a in cover.groups if a.outranks(answer) and not a.regime]
    try:
        return difference(sampler, union(sampler, cubes), cover.cubes(stronger))
    except TimeoutError:
        return cubes


def _gaps(cover: Cover) -> list[Gap]:
    sampler = cover.context.sampler
    gaps, taken = [], cover.cubes()
    for reason in dict.fromkeys(reason for _, reason in cover.gaps):
        cubes = [irredundant(sampler, cube) for cube, other in cover.gaps if other == reason]
        if region := difference(sampler, union(sampler, cubes), taken):
            gaps.append(Gap(cover.context.notation.region(region), reason))
            taken += region
    return gaps


def _outside(context: Context, cubes: Sequence[Cube]) -> sp.Basic:
    if not cubes:
        return sp.true
    notation = context.notation
    return node(
        sp.And,
        [notation.region([{f: ANY_SIGN - signs} for f, signs in cube.items()]) for cube in cubes],
    )

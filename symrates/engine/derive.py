"""`derive`: the best tuning and the rate of a bound, by case, each with a verified certificate."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import sympy as sp

from symrates.certificate.checker import Checker
from symrates.certificate.signs import Rejected
from symrates.deadline import Deadline
from symrates.engine.cases import describe, embellish
from symrates.engine.context import Context, within_context
from symrates.engine.cover import Cover
from symrates.engine.domain import contradiction, restrict
from symrates.engine.merging import merge
from symrates.engine.own_symbols import in_own_symbols
from symrates.engine.solving.answers import Answer, Solver
from symrates.engine.solving.asymptotic import AsymptoticSolver
from symrates.engine.solving.uniform import UniformSolver
from symrates.errors import InputError, Undecided
from symrates.growth.exponents import ANY_SIGN, Cube
from symrates.problem import as_problem
from symrates.problem.model import Problem
from symrates.problem.nodes import node
from symrates.problem.plain import plain
from symrates.regions.shapes import difference, irredundant, union
from symrates.results import Case, Derivation, Gap

DEFAULT_TIMEOUT = 30.0
# The shares of the time by which each stage must end, so that what is proved can still be checked.
_EXPLORING, _TIDYING = 0.7, 0.8
_LONGEST_REGION = 120


def derive(bound: Any, *, timeout: float = DEFAULT_TIMEOUT, **entries: Any) -> Derivation:
    """Minimise a bound over its tuned symbols, by case on its parameters.

    `bound` is a Problem, or else a string or a SymPy expression that comes with the entries of a
    derivation file: `tune`, `scale`, `assume`, `require`, `keep` and `define`. `set` fixes symbols.

    Raises Undecided, with the cases proved so far, if any region is left without a proof.
    """
    derivation = in_own_symbols(derivation_of(as_problem(bound, **entries), Deadline(timeout)))
    if derivation.gaps:
        raise Undecided(reason_for(derivation.gaps), derivation)
    return derivation


def reason_for(gaps: Sequence[Gap]) -> str:
    region = plain(gaps[0].when)
    is_worth_naming = gaps[0].when is not sp.true and len(region) <= _LONGEST_REGION
    return f"not decided{f' where {region}' if is_worth_naming else ''}: {gaps[0].reason}"


def derivation_of(problem: Problem, deadline: Deadline) -> Derivation:
    """The derivation in the problem's internal symbols, gaps and all."""
    if problem.scale_symbol in problem.fixed:
        raise InputError(
            f"set: {problem.scale_symbol} is the scale, which a rate leaves free; "
            "optimize works at a fixed size"
        )
    try:
        return within_context(problem, deadline, _derive)
    except TimeoutError:
        return Derivation(problem, (), (Gap(sp.true, deadline.message),))


def _derive(context: Context) -> Derivation:
    deadline = context.space.deadline
    deadline.allow(_EXPLORING)
    if not restrict(context):
        raise contradiction(context)
    solver: Solver = (UniformSolver if context.problem.keep else AsymptoticSolver)(context)
    cover = Cover(context, solver)
    failure = ""
    try:
        cover.explore()
        deadline.allow(_TIDYING)
        with suppress(TimeoutError):
            merge(cover)
    except TimeoutError:
        failure = deadline.message
    answers = sorted(cover.groups, key=partial(_place, cover, _splitting(cover)))
    regions = {answer: region for answer in answers if (region := _region(cover, answer))}

    deadline.allow(1)
    proved: dict[Answer, Case] = {}
    gaps: list[Gap] = []
    try:
        gaps = [] if failure else _gaps(cover)
        for answer, case in _verified(cover, regions, is_whole=not (failure or gaps)):
            proved[answer] = case
    except TimeoutError:
        failure = deadline.message
    except Rejected as rejection:
        failure = f"the checker rejected the proof, which is a fault in symrates: {rejection}"
    for answer, case in proved.items() if not failure else ():
        with suppress(TimeoutError):
            proved[answer] = embellish(context, case, cover.groups[answer], regions[answer])

    # The notation still asks z3 about signs, here and when a proof is printed.
    deadline.allow(math.inf)
    if failure:
        gaps = [Gap(_outside(context, [c for answer in proved for c in regions[answer]]), failure)]
    return Derivation(context.problem, tuple(proved.values()), tuple(gaps))


def _verified(
    cover: Cover, regions: dict[Answer, list[Cube]], *, is_whole: bool
) -> Iterator[tuple[Answer, Case]]:
    context = cover.context
    cases = {a: describe(context, cover.groups[a], region) for a, region in regions.items()}
    if cases or is_whole:
        checker = Checker(context.problem, [*cases.values()], context.space.deadline.remaining())
        for answer, case in cases.items():
            checker.verify(case)
            yield answer, case
        if is_whole:
            checker.verify_coverage()


def _splitting(cover: Cover) -> list[int]:
    """The generators that the cases split on."""
    degrees = [factor.polynomial.degrees() for cube in cover.cubes() for factor in cube]
    return [i for i, column in enumerate(zip(*degrees, strict=True)) if any(column)]


def _place(cover: Cover, splitting: list[int], answer: Answer) -> tuple[Any, ...]:
    """Cases with a rate come first, in the order of the first parameter that they split on."""
    points = [s.point for s in cover.groups[answer] if s.point.is_rational]
    centre = [sum(p.coordinates[i] for p in points) / len(points) for i in splitting if points]
    return answer.outcome != "rate", centre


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

"""`derive`: the best tuning and the rate of a bound, by case, each with a verified certificate."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import sympy as sp

from symrates.certificate.checker import Checker
from symrates.certificate.exponents import ANY_SIGN, Cube
from symrates.certificate.signs import Rejected
from symrates.engine.answers import Answer, Solver
from symrates.engine.asymptotic import AsymptoticSolver
from symrates.engine.cases import describe, embellish
from symrates.engine.context import Context, within_context
from symrates.engine.cover import Cover
from symrates.engine.domain import contradiction, restrict
from symrates.engine.failures import Deadline
from symrates.engine.merging import merge
from symrates.engine.own_symbols import in_own_symbols
from symrates.engine.regions import difference, irredundant, union
from symrates.engine.uniform import UniformSolver
from symrates.errors import InputError, Undecided
from symrates.problem import as_problem
from symrates.problem.model import Problem
from symrates.problem.nodes import node
from symrates.render.plain import plain
from symrates.results import Case, Derivation, Gap

DEFAULT_TIMEOUT = 30.0
# The shares of the time by which each stage must end, so that what is proved can still be checked.
_EXPLORING, _TIDYING = 0.7, 0.85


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
    where = (
        ""
        if gaps[0].when is sp.true or len(plain(gaps[0].when)) > 120
        else f" where {plain(gaps[0].when)}"
    )
    return f"not decided{where}: {gaps[0].reason}"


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
    reason = ""
    try:
        cover.explore()
    except TimeoutError:
        reason = deadline.message
    deadline.allow(_TIDYING)
    with suppress(TimeoutError):
        if not reason:
            merge(cover)
    answers = sorted(cover.groups, key=lambda answer: _place(cover, answer))
    regions = {answer: _region(cover, answer) for answer in answers}
    regions = {answer: region for answer, region in regions.items() if region}
    cases = [describe(context, cover.groups[a], region) for a, region in regions.items()]
    gaps = []
    for i, (answer, region) in enumerate(regions.items() if not reason else ()):
        with suppress(TimeoutError):
            cases[i] = embellish(context, cases[i], cover.groups[answer], region)
    try:
        gaps = [] if reason else _gaps(cover)
    except TimeoutError:
        reason = cover.gaps[0][1]

    deadline.allow(1)
    proved: list[tuple[Case, list[Cube]]] = []
    try:
        if cases:
            checker = Checker(context.problem, cases, deadline.remaining())
            for case, region in zip(cases, regions.values(), strict=True):
                checker.verify(case)
                proved.append((case, region))
            if not gaps and not reason:
                checker.verify_coverage()
    except TimeoutError:
        reason = deadline.message
    except Rejected as rejection:
        reason = f"the checker rejected the proof, which is a fault in symrates: {rejection}"
    # The certificates' notation still asks z3 about signs when a proof is printed.
    deadline.allow(math.inf)
    if reason:
        gaps = [Gap(_outside(context, [cube for _, region in proved for cube in region]), reason)]
    return Derivation(context.problem, tuple(case for case, _ in proved), tuple(gaps))


def _place(cover: Cover, answer: Answer) -> tuple[Any, ...]:
    """Cases with a rate come first, in the order of the first parameter that they split on."""
    group = cover.groups[answer]
    split = [
        max(k)
        for k in zip(*(f.polynomial.degrees() for c in cover.cubes() for f in c), strict=True)
    ]
    points = [s.point for s in group if s.point.is_rational]
    centre = [
        sum(point.coordinates[i] for point in points) / len(points)
        for i, degree in enumerate(split)
        if degree > 0 and points
    ]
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

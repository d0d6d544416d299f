"""A second opinion on every answer: the original formula, evaluated at a few points.

It proves nothing, but it shares no code with the kernel, so the two fail independently. It speaks
only when it is sure.
"""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp
from flint import fmpq

from symrates.problem.model import Problem
from symrates.problem.nodes import node
from symrates.problem.operators import Prod
from symrates.tripwire.paths import Growth, Path, draw
from symrates.tripwire.trees import Node, tree_of
from symrates.tripwire.trial import SCALES, Trial

if TYPE_CHECKING:
    from symrates.results import Case

#: Stands for an end of a range at infinity, as a power of the scale.
_FAR = 16


def disagreement(problem: Problem, case: Case, seconds: float) -> str | None:
    """A sentence on how `case` contradicts the problem's own formulas, if it is seen to."""
    if case.outcome not in ("rate", "infeasible"):
        return None
    return _first(_faults(problem, case, Trial.faults), seconds)


def embellishment_disagreement(problem: Problem, case: Case, seconds: float) -> str | None:
    """The same for the ranges of its tunings, and for its sharp constants."""

    def faults() -> Iterator[str | None]:
        for end in _at_ends(problem, case):
            yield from _faults(problem, end, Trial.faults)
        if case.sharp is not None:
            yield from _faults(problem, _with_constants(case), Trial.sharp_faults)

    return _first(faults(), seconds)


def _first(faults: Iterator[str | None], seconds: float) -> str | None:
    end = time.monotonic() + seconds
    return next((fault for fault in faults if fault or time.monotonic() > end), None)


def _faults(
    problem: Problem, case: Case, tests: Callable[[Trial, random.Random], Iterator[str | None]]
) -> Iterator[str | None]:
    rng = random.Random(0)
    region = [*(tree_of(fact.value) for fact in problem.assume), tree_of(case.when)]
    formulas = _formulas(problem, case)
    seen: list[Path] = []
    for start in (_proved_point(case), *[{}] * (3 if problem.keep else 1)):
        path = draw(problem, region, SCALES[-1], rng, start)
        if path is not None and path not in seen:
            seen.append(path)
            yield from tests(Trial(problem, case, formulas, region, path), rng)


def _at_ends(problem: Problem, case: Case) -> Iterator[Case]:
    """The case with one symbol just inside an end of its range, where it must keep the rate."""
    for x, tuning in case.tuning.items():
        if tuning.range is None or problem.scale is None:
            continue
        low, high = tuning.range
        margin = sp.log(problem.scale) ** sp.Rational(1, 8)
        low = tuning.order / problem.scale**_FAR if low == 0 else low * margin
        high = tuning.order * problem.scale**_FAR if high is sp.oo else high / margin
        when = node(sp.And, [case.when, node(sp.Le, [low, high])])
        for end in (low, high):
            moved = {**case.tuning, x: replace(tuning, order=end, rescaling=None)}
            yield replace(case, when=when, tuning=moved, optimal=False)


def _with_constants(case: Case) -> Case:
    assert case.sharp is not None
    tuning = {
        x: replace(case.tuning[x], order=constant * case.tuning[x].order, rescaling=None)
        for x, constant in case.sharp.tuning.items()
    }
    when = node(sp.And, [case.when, case.sharp.when])
    return replace(case, when=when, rate=case.sharp.rate * case.rate, tuning=tuning)


def _formulas(problem: Problem, case: Case) -> list[Node]:
    """The bound, and then the conditions on the tuning."""
    formulas = [formula.value for formula in (problem.bound, *problem.require)]
    if problem.recursion or problem.schedules or problem.has(Prod):
        from symrates.tripwire.recursions import unrolling  # most problems have none

        schedules = {x: case.tuning[x].order for x in problem.schedules if x in case.tuning}
        formulas = [*map(unrolling(problem, schedules), formulas)]
    return [*map(tree_of, formulas)]


def _proved_point(case: Case) -> Path:
    """Where the engine made its argument: a hint, since a small case is hard to hit by chance."""
    if case.certificate is None or not case.certificate.cells:
        return {}
    pairs = zip(case.certificate.atoms, case.certificate.cells[0].point, strict=False)
    return {x.name: Growth(fmpq(v.p, v.q)) for x, v in pairs if x.is_Symbol and v.is_Rational}

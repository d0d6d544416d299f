"""A second opinion on every answer: the original formula, evaluated at a few points.

It proves nothing, but it shares no code with the kernel, so the two fail independently. It speaks
only when it is sure. It first encloses the formula at huge sizes. Where that leaves the order of a
sum or a recursion open, it really adds up the sum, or runs the recursion, at moderate sizes.

    trees.py       formulas as light trees
    operators.py   the operators on Arb balls
    paths.py       ways to infinity
    typed.py       the formulas before SymPy has simplified them
    reading.py     the lines of a recursion
    trial.py       the tests at huge sizes, with
      sizes.py       interval arithmetic
      evaluation.py  formulas and conditions
      ranges.py      sums, integrals and extremes
      recursions.py  the recursions that have an enclosure; runs.py gives it
    trends.py      the tests at moderate sizes, with
      balls.py       formulas and conditions
      quadrature.py  sums, products, integrals and extremes
      stepping.py    recursions; solving.py solves a step for its latest term
      spares.py      the sequences that the bound does not name
      drifts.py      whether what is seen will last
"""

from __future__ import annotations

import random
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import sympy as sp
from flint import fmpq

from symrates.problem.model import Problem
from symrates.problem.nodes import node
from symrates.problem.operators import Ranged
from symrates.tripwire.paths import WIDE, Growth, Path, distinct_paths
from symrates.tripwire.trees import tree_of
from symrates.tripwire.trial import SCALES, Trial
from symrates.tripwire.typed import Typed

if TYPE_CHECKING:
    from symrates.results import Case

#: Stands for an end of a range at infinity, as a power of the scale.
_FAR = 16


def disagreement(problem: Problem, case: Case, seconds: float) -> str | None:
    """A sentence on how `case` contradicts the problem's own formulas, if it is seen to."""
    return _first(_faults(problem, case), seconds)


def embellishment_disagreement(problem: Problem, case: Case, seconds: float) -> str | None:
    """The same for the ranges of its tunings, and for its sharp constants."""

    def faults() -> Iterator[str | None]:
        for end in _at_ends(problem, case):
            yield from _faults(problem, end)
        if case.sharp is not None:
            yield from _faults(problem, _with_constants(case), is_sharp=True)

    return _first(faults(), seconds)


def _first(faults: Iterator[str | None], seconds: float) -> str | None:
    end = time.monotonic() + seconds
    return next((fault for fault in faults if fault or time.monotonic() > end), None)


def _faults(problem: Problem, case: Case, is_sharp: bool = False) -> Iterator[str | None]:
    rng = random.Random(0)
    region = [*(tree_of(fact.value) for fact in problem.assume), tree_of(case.when)]
    formulas = [formula.value for formula in (problem.bound, *problem.require)]
    is_plain = not (problem.recursion or problem.schedules or problem.has(Ranged))
    if not is_plain:  # most problems need not wait for these imports
        from symrates.tripwire.reading import read
        from symrates.tripwire.recursions import unrolled

        reading = read(problem, {x: t.order for x, t in case.tuning.items() if not x.is_Symbol})
        formulas = unrolled(problem, reading)
    trial_on = partial(Trial, problem, case, [*map(tree_of, formulas)], region)
    starts = [_proved_point(case), *[{}] * (3 if problem.keep else 1)]
    trials = [*map(trial_on, distinct_paths(problem, region, SCALES[-1], rng, starts, WIDE))]
    typed = Typed(problem)
    for trial in trials:
        yield trial.fault_at_the_tuning(typed.fault)
        yield from trial.sharp_faults(rng) if is_sharp else trial.faults(rng)
    if is_plain or is_sharp or case.rate is None or problem.up_to_logs:
        return
    if not (trials and all(trial.encloses_bound() for trial in trials)):
        from symrates.tripwire.trends import Trend, near_paths

        for path in near_paths(problem, region, rng):
            yield from Trend(trial_on(path), reading).faults()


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


def _proved_point(case: Case) -> Path:
    """Where the engine made its argument: a hint, since a small case is hard to hit by chance."""
    if case.certificate is None or not case.certificate.cells:
        return {}
    pairs = zip(case.certificate.atoms, case.certificate.cells[0].point, strict=False)
    return {x.name: Growth(fmpq(v.p, v.q)) for x, v in pairs if x.is_Symbol and v.is_Rational}

"""The worst term of a one-step recursion: what must hold first, and which rule then applies."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.growth.terms import Term
from symrates.kernel.recursion import best
from symrates.kernel.recursion.kinds import (
    Drain,
    History,
    Spare,
    Step,
)
from symrates.kernel.recursion.linear import unrolled
from symrates.kernel.recursion.polynomial import descended
from symrates.kernel.recursion.reading import has_exact_start
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra


def worst_term(algebra: Algebra, step: Step, index: sp.Expr) -> Term:
    steps = Steps(algebra, step.t, step.first, index, may_start_late=not step.has_start)
    if (start := algebra.term(step.start)).sign < 0:
        raise Obstacle(f"the start {plain(step.start)} is negative, and no sequence is")
    if not steps.count:
        return start
    if step.is_open:
        # The second sequence may be 0, so the lower bound holds whatever its weight is.
        if step.is_equality:
            raise Obstacle("the rule for the best schedule takes an inequality: write <=")
        return best.last_term(steps, start, step)
    require_sound(steps, step)
    if step.drain and not steps.is_positive(step.drain.weight, strictly=False):
        raise unbounded(step, step.drain)
    if step.pull != 0:
        size = descended(steps, start, step)
    else:
        size = unrolled(steps, start, step.factor, step.noise)
    return _under_the_ceiling(steps, step, size)


def _under_the_ceiling(steps: Steps, step: Step, size: Term) -> Term:
    """The ceiling only cuts off the order, if the worst sequence is monotone or the step is fixed.

    A fixed concave step is still obeyed by a small constant multiple of the worst sequence.
    """
    if step.ceiling is None:
        return size
    coefficients = step.factor, step.noise, step.pull
    is_monotone = (step.factor, step.pull) == (1, 0) or not any(c.has(step.t) for c in coefficients)
    if not is_monotone and (steps.moving(*coefficients, step.ceiling) or _is_convex(steps, step)):
        raise ceiling_refused(step)
    return steps.algebra.extreme([size, steps.algebra.term(step.ceiling)], False)


def _is_convex(steps: Steps, step: Step) -> bool:
    is_added = step.pull != 0 and not steps.is_positive(step.pull)
    return is_added and steps.algebra.term(step.power - 1).sign > 0


def ceiling_refused(step: Step) -> Obstacle:
    return Obstacle(
        f"here no rule uses the bound on every term of {step.sequence}: give it as a start alone"
    )


def after_history(algebra: Algebra, history: History, index: sp.Expr) -> Term:
    """Gronwall's lemma: the sum of the earlier terms obeys a linear step."""
    t, first = history.sums.t, history.sums.first
    steps = Steps(algebra, t, first, index + 1)
    for formula in (history.multiple, history.weight, history.free):
        steps.require_value(formula)
        steps.require_positive(formula, "a coefficient", strictly=False)
    if not steps.count or algebra.term(index - first).sign < 0:
        raise Obstacle(f"{history.sequence}({plain(index)}) may be a base case")
    earlier = steps.at(history.multiple, index) * worst_term(algebra, history.sums, index)
    return algebra.summed([earlier, steps.at(history.free, index)])


def require_sound(steps: Steps, step: Step) -> None:
    steps.require_positive(step.divisor, "the coefficient of the next term")
    for weight, _ in step.drain.rivals if step.drain else ():
        steps.require_positive(weight, "a part of what is taken off")
    if step.is_relaxed and has_exact_start(steps.algebra.setting.problem):
        steps.require_positive(step.factor, "after a start with =, the factor", strictly=False)
    require_multiples(steps, step)
    for spare in step.spares:
        if spare.is_bounded:
            steps.require_positive(spare.weight, f"the weight of {spare.sequence}", strictly=False)
        elif not steps.is_positive(spare.weight, strictly=False):
            raise unbounded(step, spare)
    if step.is_equality and step.pull == 0:
        # Only then is the one sequence that obeys the equation the worst that obeys the inequality.
        steps.require_positive(step.factor, "the factor in this equation", strictly=False)


def require_multiples(steps: Steps, step: Step) -> None:
    """Those that hold an open schedule have their sign by their form."""
    for spare in step.spares:
        for multiple in (x for x in spare.multiples if not x.has(AppliedUndef)):
            steps.require_value(multiple)
            steps.require_positive(multiple, f"a term beside {spare.sequence}", strictly=False)


def unbounded(step: Step, taken: Drain | Spare) -> Obstacle:
    name, weight = taken.sequence, taken.weight
    parts = (*(x for x in step.spares if x.lemma is None), step.drain)
    if sum(x.sequence == name for x in parts if x) > 1:
        return Obstacle(f"{name} is both added and taken off: write the worst case of that")
    if step.ceiling is not None and not weight.has(step.t):
        return Obstacle(f"no rule uses the bound on {step.sequence} where {name} is added to it")
    if not weight.has(step.t):
        return Undefined(f"nothing bounds {name}, where its weight {plain(weight)} is not positive")
    return Obstacle(
        f"the weight of {name}, {plain(weight)}, was not proved positive for every {step.t}"
    )

"""The worst case of a sequence that obeys a recursion, up to constant factors.

The sequences are not negative, and obey the recursion up to the term that is asked for. A tuned
schedule has its formula in `algebra.values`. Where it has none, the size is one that no schedule
beats, which is all that a lower bound needs.

    kinds.py       the kinds of recursion
    reading.py     which kind the inequalities are
    use.py         the formulas in which a worst case may stand
    steps.py       the signs of a coefficient at every step
    germs.py       a coefficient for large t
    linear.py      r(t + 1) <= q*r(t) + b
    powers.py      its factors 1 - a/t^theta, uniformly in a
    phases.py      its schedules in two phases
    descent.py     the linear step, less a multiple of a second sequence
    polynomial.py  r(t + 1) <= r(t) - c*r(t)^(1 + a) + b
    iteration.py   r(t + 1) <= F(r(t)), for any other fixed F
    best.py        lower bounds for every schedule
    averages.py    the same for a bound that holds sums of the schedule
    trajectory.py  a sum or an inf of the sequence itself
    delay.py       a memory of several steps
    divide.py      divide and conquer
    explicit.py    bounds with every constant
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.growth.terms import NOUGHT, Term
from symrates.kernel.recursion import best, descent
from symrates.kernel.recursion.averages import Averages
from symrates.kernel.recursion.delay import delayed
from symrates.kernel.recursion.divide import conquered
from symrates.kernel.recursion.iteration import iterated
from symrates.kernel.recursion.kinds import (
    Division,
    Drain,
    Drawing,
    History,
    Iteration,
    Spare,
    Step,
    drawing_of,
    scheduled,
)
from symrates.kernel.recursion.linear import total, unrolled
from symrates.kernel.recursion.polynomial import descended
from symrates.kernel.recursion.reading import recursion_of, sequence_terms
from symrates.kernel.recursion.steps import Steps
from symrates.kernel.recursion.trajectory import along
from symrates.kernel.recursion.use import require_monotone
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.operators import Ranged
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra


def size_of(algebra: Algebra, node: sp.Expr) -> Term:
    problem = algebra.setting.problem
    node = scheduled(node, algebra.values, evaluate=True)
    if not node.has(AppliedUndef):
        return algebra.term(node)
    if sequence_terms(problem, node):
        require_monotone(algebra)
    if is_averaged(algebra):
        return algebra.term(Averages(algebra).at_best(node))
    recursion = recursion_of(problem)
    is_term = node.func == recursion.sequence and not node.args[0].has(AppliedUndef)
    if not isinstance(recursion, Step):
        if not is_term or problem.schedules:
            raise Obstacle(f"no rule gives the order of {plain(node)} from this recursion")
        if isinstance(recursion, History):
            return _after_history(algebra, recursion, node.args[0])
        if isinstance(recursion, Iteration):
            return iterated(algebra, recursion, node.args[0])
        if isinstance(recursion, Division):
            return conquered(algebra, recursion, node.args[0])
        return delayed(algebra, recursion, node.args[0])
    step = recursion.with_schedules(algebra.values)
    if is_term:
        size = _term(algebra, step, node.args[0])
        return size and size ** algebra.point.exponent(1 / step.degree)
    if isinstance(node, Ranged) and node.has(step.sequence) and not step.is_open:
        return along(algebra, step, node, _term)
    return _drained(algebra, step, drawing_of(step, node))


def explicit_bound(
    algebra: Algebra, node: sp.Expr, above: bool
) -> tuple[sp.Expr, tuple[sp.Basic, ...], str]:
    """A closed form on one side of the worst case, its conditions, and its reason."""
    from symrates.kernel.recursion.explicit import estimate

    return estimate(algebra, node, above)


def is_averaged(algebra: Algebra) -> bool:
    """Whether a schedule that is still to be chosen stands in the bound itself."""
    problem = algebra.setting.problem
    return any(
        x not in algebra.values and problem.bound.value.has(x.func) for x in problem.schedules
    )


def _term(algebra: Algebra, step: Step, index: sp.Expr) -> Term:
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
    _require_sound(steps, step)
    if step.drain and not steps.is_positive(step.drain.weight, strictly=False):
        raise _unbounded(steps, step.drain)
    if step.pull != 0:
        size = descended(steps, start, step)
    else:
        size = unrolled(steps, start, step.factor, step.noise)
    return _under_the_ceiling(steps, step, size)


def _under_the_ceiling(steps: Steps, step: Step, size: Term) -> Term:
    """A fixed multiple of a sequence, below 1, still obeys a fixed step. With constant coefficients
    the worst sequence is monotone. Either way the ceiling only cuts off the order."""
    if step.ceiling is None:
        return size
    coefficients = step.factor, step.noise, step.pull
    if any(c.has(step.t) for c in coefficients) and steps.moving(*coefficients, step.ceiling):
        raise _ceiling_refused(step)
    return steps.algebra.extreme([size, steps.algebra.term(step.ceiling)], False)


def _ceiling_refused(step: Step) -> Obstacle:
    return Obstacle(
        f"here no rule uses the bound on every term of {step.sequence}: give it as a start alone"
    )


def _after_history(algebra: Algebra, history: History, index: sp.Expr) -> Term:
    """Gronwall's lemma: the sum of the earlier terms obeys a linear step."""
    t, first = history.sums.t, history.sums.first
    steps = Steps(algebra, t, first, index + 1)
    for formula in (history.multiple, history.weight, history.free):
        steps.require_value(formula)
        steps.require_positive(formula, "a coefficient", strictly=False)
    if not steps.count or algebra.term(index - first).sign < 0:
        raise Obstacle(f"{history.sequence}({plain(index)}) may be a base case")
    earlier = steps.at(history.multiple, index) * _term(algebra, history.sums, index)
    return algebra.summed([earlier, steps.at(history.free, index)])


def _require_sound(steps: Steps, step: Step) -> None:
    steps.require_positive(step.divisor, "the coefficient of the next term")
    for weight, _ in step.drain.rivals if step.drain else ():
        steps.require_positive(weight, "a part of what is taken off")
    for spare in step.spares:
        if spare.is_bounded:
            steps.require_positive(spare.weight, f"the weight of {spare.sequence}", strictly=False)
        elif not steps.is_positive(spare.weight, strictly=False):
            raise _unbounded(steps, spare)
    if step.is_equality and step.pull == 0:
        # Only then is the one sequence that obeys the equation the worst that obeys the inequality.
        steps.require_positive(step.factor, "the factor in this equation", strictly=False)


def _unbounded(steps: Steps, taken: Drain | Spare) -> Obstacle:
    name, weight = taken.sequence, taken.weight
    if not weight.has(steps.t):
        return Undefined(f"nothing bounds {name}, where its weight {plain(weight)} is not positive")
    return Obstacle(
        f"the weight of {name}, {plain(weight)}, was not proved positive for every {steps.t}"
    )


def _drained(algebra: Algebra, step: Step, drawing: Drawing) -> Term:
    assert step.drain is not None
    steps = Steps(algebra, step.t, drawing.first, drawing.end)
    if step.pull != 0 or step.is_equality or steps.moving(drawing.power, step.drain.power):
        raise Obstacle(f"the rules bound {step.drain.sequence} only in a linear inequality")
    powers = [algebra.point.exponent(p) for p in (drawing.power, step.drain.power)]
    if not all(algebra.point.sign(p) > 0 for p in powers):
        raise Obstacle(f"the powers of {step.drain.sequence} must be positive")
    power = powers[0] / powers[1]
    if not steps.count:
        raise Undefined(f"there is no step from {plain(drawing.first)} to {plain(drawing.end - 1)}")
    if step.is_open:
        weight, wait = drawing.weight, drawing.first - step.first
        is_kept_until_then = step.factor == 1 and algebra.term(wait).sign >= 0
        if (
            (drawing.first != step.first and not is_kept_until_then)
            or weight.has(step.t)
            or algebra.term(weight).sign <= 0
        ):
            raise Obstacle(
                "the rule for the best schedule takes the least, the sum or the mean weighted by "
                f"the steps of {step.drain.sequence}, over all the steps"
            )
        level = best.least_drained(steps, algebra.term(step.start), step)
        return (
            algebra.term(weight) * (level and level**power) * (steps.count if drawing.is_sum else 1)
        )
    start = _term(algebra, step, drawing.first)
    _require_sound(steps, step)
    steps.require_value(step.drain.weight)
    steps.require_value(drawing.weight)
    if not steps.is_positive(step.drain.weight):
        raise _unbounded(steps, step.drain)
    steps.require_positive(drawing.weight, "the weight in the bound")
    price = step.drain.weight / drawing.weight ** (step.drain.power / drawing.power)
    is_steady = not any(c.has(step.t) for c in (price, *step.coefficients))
    if rivals := step.drain.rivals:
        if drawing.is_sum or not is_steady:
            raise Obstacle("where a min is taken off, the rule takes constant steps and an inf")
        # The least of the parts is below a level wherever one of them is.
        members = [(step.drain.weight, step.drain.power), *rivals]
        drains = (replace(step.drain, weight=w, power=k, rivals=()) for w, k in members)
        return algebra.summed(_drained(algebra, replace(step, drain=x), drawing) for x in drains)
    if step.ceiling is not None and (step.factor != 1 or not (drawing.is_sum or is_steady)):
        raise _ceiling_refused(step)
    if drawing.end - drawing.first == 1:
        size = unrolled(steps, start, step.factor, step.noise) / steps.at(price, drawing.first)
    elif not drawing.is_sum:
        size = descent.least(steps, start, step.factor, price, step.noise)
    elif not (side := algebra.point.sign(power - 1)):
        size = descent.added_up(steps, start, step, drawing.weight)
    elif side < 0 and step.factor == 1 and descent.is_weighted_alike(step, drawing):
        # By Jensen's inequality the sum is largest where all its terms are equal.
        if step.ceiling is not None and not is_steady:
            raise _ceiling_refused(step)
        least = descent.least(steps, start, step.factor, step.drain.weight, step.noise)
        return total(steps, drawing.weight) * (least and least**power)
    else:
        raise Obstacle(
            f"the sum must hold the power of {step.drain.sequence} that the recursion takes off; "
            "or a lower one, with weights in the same proportions and no factor"
        )
    return size**power if size else NOUGHT

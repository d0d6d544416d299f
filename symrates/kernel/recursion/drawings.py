"""The worst sum or inf of what a descent lemma takes off: which rule of descent.py applies."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from symrates.growth.exponents import Exponent
from symrates.growth.terms import NOUGHT, Term
from symrates.kernel.recursion import best, descent
from symrates.kernel.recursion.kinds import (
    Drawing,
    Step,
)
from symrates.kernel.recursion.linear import total, unrolled
from symrates.kernel.recursion.steps import Steps
from symrates.kernel.recursion.terms import ceiling_refused, require_sound, unbounded, worst_term
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra


def drained(algebra: Algebra, step: Step, drawing: Drawing) -> Term:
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
        return _for_every_schedule(steps, step, drawing, power)
    start = worst_term(algebra, step, drawing.first)
    require_sound(steps, step)
    steps.require_value(step.drain.weight)
    steps.require_value(drawing.weight)
    if not steps.is_positive(step.drain.weight):
        raise unbounded(step, step.drain)
    steps.require_positive(drawing.weight, "the weight in the bound")
    price = step.drain.weight / drawing.weight ** (step.drain.power / drawing.power)
    is_steady = not any(c.has(step.t) for c in (price, *step.coefficients))
    if rivals := step.drain.rivals:
        if drawing.is_sum or not is_steady:
            raise Obstacle("where a min is taken off, the rule takes constant steps and an inf")
        # The least of the parts is below a level wherever one of them is.
        members = [(step.drain.weight, step.drain.power), *rivals]
        drains = (replace(step.drain, weight=w, power=k, rivals=()) for w, k in members)
        return algebra.summed(drained(algebra, replace(step, drain=x), drawing) for x in drains)
    is_plain_sum = drawing.is_sum and drawing.power == step.drain.power
    if step.ceiling is not None and not (step.factor == 1 and (is_plain_sum or is_steady)):
        raise ceiling_refused(step)
    if drawing.end - drawing.first == 1:
        size = unrolled(steps, start, step.factor, step.noise) / steps.at(price, drawing.first)
    elif not drawing.is_sum:
        size = descent.least(steps, start, step.factor, price, step.noise)
    elif not (side := algebra.point.sign(power - 1)):
        size = descent.added_up(steps, start, step, drawing.weight)
    elif side < 0 and step.factor == 1 and descent.is_weighted_alike(step, drawing):
        # By Jensen's inequality the sum is largest where all its terms are equal.
        least = descent.least(steps, start, step.factor, step.drain.weight, step.noise)
        return total(steps, drawing.weight) * (least and least**power)
    else:
        raise Obstacle(
            f"the sum must hold the power of {step.drain.sequence} that the recursion takes off; "
            "or a lower one, with weights in the same proportions and no factor"
        )
    return size**power if size else NOUGHT


def _for_every_schedule(steps: Steps, step: Step, drawing: Drawing, power: Exponent) -> Term:
    """A lower bound, from a constant second sequence. With the factor 1 the start can be kept."""
    algebra, weight, wait = steps.algebra, drawing.weight, drawing.first - step.first
    has_start = wait == 0 or (step.factor == 1 and algebra.term(wait).sign >= 0)
    if not has_start or weight.has(step.t) or algebra.term(weight).sign <= 0:
        raise Obstacle(
            "the rule for the best schedule takes the least, the sum or the mean weighted by the "
            "steps, over all the steps"
        )
    level = best.least_drained(steps, algebra.term(step.start), step)
    return algebra.term(weight) * (level and level**power) * (steps.count if drawing.is_sum else 1)

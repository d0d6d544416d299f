"""The worst case of a sequence that obeys a recursion, up to constant factors.

The sequences are not negative, and obey the recursion up to the term that is asked for. A tuned
schedule has its formula in `algebra.values`. Where it has none, the size is one that no schedule
beats, which is all that a lower bound needs.

    reading.py     the inequalities, solved for the latest term
    use.py         the formulas in which a worst case may stand
    steps.py       the signs of a coefficient at every step
    germs.py       a coefficient for large t
    linear.py      r(t + 1) <= q*r(t) + b
    descent.py     the same, less a multiple of a second sequence
    polynomial.py  r(t + 1) <= r(t) - c*r(t)^(1 + a) + b
    best.py        lower bounds for every schedule
    divide.py      divide and conquer
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.growth.terms import NOUGHT, Term
from symrates.kernel.recursion import best, descent
from symrates.kernel.recursion.divide import conquered
from symrates.kernel.recursion.linear import unrolled
from symrates.kernel.recursion.polynomial import descended
from symrates.kernel.recursion.reading import (
    Division,
    Step,
    recursion_of,
    scheduled,
    sequence_terms,
)
from symrates.kernel.recursion.steps import Steps
from symrates.kernel.recursion.use import require_monotone
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.operators import Inf, Sum
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra


def size_of(algebra: Algebra, node: sp.Expr) -> Term:
    problem = algebra.setting.problem
    if not sequence_terms(problem, node):
        if (formula := scheduled(node, algebra.values, evaluate=True)).has(AppliedUndef):
            raise Obstacle(
                f"no rule gives the best schedule for {plain(node)}, outside a recursion"
            )
        return algebra.term(formula)
    require_monotone(algebra)
    recursion = recursion_of(problem)
    if isinstance(recursion, Division):
        if node.func != recursion.sequence or node.args[0].has(AppliedUndef):
            raise Obstacle(f"no rule gives the order of {plain(node)} from this recursion")
        return conquered(algebra, recursion, node.args[0])
    step = recursion.with_schedules(algebra.values)
    if node.func == step.sequence:
        return _term(algebra, step, node.args[0])
    return _drained(algebra, step, drawing_of(step, scheduled(node, algebra.values, evaluate=True)))


def is_open(step: Step) -> bool:
    """Whether a schedule is still to be chosen."""
    return any(c.has(AppliedUndef) for c in (*step.coefficients, step.start, step.divisor))


def _term(algebra: Algebra, step: Step, index: sp.Expr) -> Term:
    steps = Steps(algebra, step.t, step.first, index)
    if (start := algebra.term(step.start)).sign < 0:
        raise Obstacle(f"the start {plain(step.start)} is negative, and no sequence is")
    if not steps.count:
        return start
    if is_open(step):
        # The second sequence may be 0, so the lower bound holds whatever its weight is.
        if step.is_equality:
            raise Obstacle("the rule for the best schedule takes an inequality: write <=")
        return best.last_term(steps, start, step)
    _require_sound(steps, step)
    if step.drain and not steps.is_positive(step.drain.weight, strictly=False):
        raise _unbounded(steps, step)
    if step.pull != 0:
        return descended(steps, start, step)
    return unrolled(steps, start, step.factor, step.noise)


def _require_sound(steps: Steps, step: Step) -> None:
    steps.require_positive(step.divisor, "the coefficient of the next term")
    if step.is_equality and step.pull == 0:
        # Only then is the one sequence that obeys the equation the worst that obeys the inequality.
        steps.require_positive(step.factor, "the factor in this equation", strictly=False)


def _unbounded(steps: Steps, step: Step) -> Obstacle:
    assert step.drain is not None
    name, weight = step.drain.sequence, step.drain.weight
    if steps.at(weight, steps.first).sign <= 0:
        return Undefined(f"nothing bounds {name}, where its weight {plain(weight)} is not positive")
    return Obstacle(
        f"the weight of {name}, {plain(weight)}, was not proved positive for every {step.t}"
    )


@dataclass(frozen=True)
class Drawing:
    """The sum or the least of `weight(t)*e(t + shift)^power`, over the steps `first <= t < end`."""

    is_sum: bool
    weight: sp.Expr
    power: sp.Expr
    first: sp.Expr
    end: sp.Expr


def drawing_of(step: Step, node: sp.Expr) -> Drawing:
    drain, t = step.drain, step.t
    if drain is not None and node.func == drain.sequence:
        index = node.args[0] - drain.shift
        return Drawing(True, sp.S.One, sp.S.One, index, index + 1)
    if drain is not None and isinstance(node, Sum | Inf) and not node.high.has(sp.oo):
        term = drain.sequence(t + drain.shift)
        weight, rest = node.body.xreplace({node.index: t + drain.shift}).as_independent(
            term, as_Add=False
        )
        base, power = rest.as_base_exp()
        if base == term and not (power.has(t) or weight.has(step.sequence, drain.sequence)):
            first, end = node.low - drain.shift, node.high + 1 - drain.shift
            return Drawing(isinstance(node, Sum), weight, power, first, end)
    raise Obstacle(
        f"no rule gives the order of {plain(node)}: the rules take a term of {step.sequence}, and "
        "a "
        "sum or an inf, over finitely many steps, of a sequence that the recursion takes off"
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
    if is_open(step) or drawing.weight.has(AppliedUndef):
        if drawing.first != step.first or drawing.weight != 1 or (drawing.is_sum and power != 1):
            raise Obstacle(
                "the rule for the best schedule takes the least or the plain sum of "
                f"{step.drain.sequence} over all the steps"
            )
        level = best.least_drained(steps, algebra.term(step.start), step, step.drain.weight)
        return level**power * (steps.count if drawing.is_sum else 1)
    start = _term(algebra, step, drawing.first)
    _require_sound(steps, step)
    steps.require_value(step.drain.weight)
    steps.require_value(drawing.weight)
    if not steps.is_positive(step.drain.weight):
        raise _unbounded(steps, step)
    steps.require_positive(drawing.weight, "the weight in the bound")
    price = step.drain.weight / drawing.weight ** (step.drain.power / drawing.power)
    if drawing.end - drawing.first == 1:
        size = unrolled(steps, start, step.factor, step.noise) / steps.at(price, drawing.first)
    elif not drawing.is_sum:
        size = descent.least(steps, start, step.factor, price, step.noise)
    elif not algebra.point.sign(power - 1):
        size = descent.added_up(steps, start, step.factor, 1 / price, step.noise)
    else:
        raise Obstacle(
            f"the sum must hold the power of {step.drain.sequence} that the recursion takes off"
        )
    return size**power if size else NOUGHT

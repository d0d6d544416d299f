"""`r(t + 1) <= F(r(t))`, for a fixed continuous F that lies below the diagonal.

On each interval [x, r(first)] a step takes off some least amount, so the sequence is small after a
fixed number of steps. From there only the leading terms of F at 0 count: `x - c*x^(1 + a)` gives
`(c*N)^(-1/a)`, and `q*x + O(x^(1 + a))` gives `q^N`.

An equation or a lower bound whose F lies above the diagonal is such a recursion for 1/r.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import sympy as sp

from symrates.growth.exponents import ONE, ZERO, Exponent
from symrates.growth.terms import UNIT, Term, scaled
from symrates.kernel.recursion.germs import HARMONIC
from symrates.kernel.recursion.kinds import Iteration
from symrates.kernel.recursion.reading import has_exact_start, may_start_lower, side_of
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra


class NearZero(NamedTuple):
    """F(x) is about `x - multiple*x^(1 + a)`, or `multiple*x` if a is 0."""

    multiple: Term
    a: Exponent


def iterated(algebra: Algebra, iteration: Iteration, index: sp.Expr) -> Term:
    if inverse := for_the_reciprocal(algebra, iteration):
        return UNIT / _falling(algebra, inverse, index)
    if side_of(algebra.setting.problem) < 0:
        raise _refusal(iteration, "for a lower bound, F(x) > x was not proved")
    return _falling(algebra, iteration, index)


def for_the_reciprocal(algebra: Algebra, iteration: Iteration) -> Iteration | None:
    """The recursion that 1/r obeys, if an equation plainly makes r grow."""
    x, start = iteration.x, iteration.start
    every = Steps(algebra, x, sp.S.Zero, sp.oo)
    if not (iteration.is_equality and every.holds_later(iteration.step - x, strictly=True)):
        return None
    if algebra.term(iteration.size).sign <= 0:
        raise Obstacle(f"the rule for a growing {iteration.sequence} takes a positive start")
    if may_start_lower(algebra.setting.problem) and not _rises(every, iteration.step):
        raise _refusal(iteration, "F was not proved to rise, so a smaller start may be worse")
    step, size = 1 / iteration.step.xreplace({x: 1 / x}), 1 / iteration.size
    return replace(iteration, step=step, start=start and size, size=size, is_reciprocal=True)


def _rises(every: Steps, step: sp.Expr) -> bool:
    is_smooth = not step.has(sp.Min, sp.Max, sp.floor, sp.ceiling)
    return is_smooth and every.holds_later(step.diff(every.t))


def _falling(algebra: Algebra, iteration: Iteration, index: sp.Expr) -> Term:
    steps = Steps(algebra, iteration.x, iteration.first, index)
    symbols = steps.moving(iteration.step, iteration.size)
    if solved := _with_linear_reciprocals(steps, iteration):
        return solved
    if not (steps.are_many and steps.are_settled(symbols)):
        raise _refusal(iteration, "it is not uniform in a symbol that is kept or tuned")
    multiple, a = near_zero(steps, iteration)
    if not iteration.is_reciprocal:
        _require_below_the_diagonal(steps, iteration)
    if a:
        return (multiple * steps.count) ** (-ONE / a)
    if symbols:
        raise _refusal(iteration, "it does not follow the constant in front of a geometric rate")
    return algebra.exp(scaled(algebra.terms(index), algebra.log(multiple)))


def _require_below_the_diagonal(steps: Steps, iteration: Iteration) -> None:
    branches = list(_branches(iteration.step))
    if not all(_is_positive(steps, iteration, iteration.x - step) for step in branches):
        raise _refusal(iteration, "F(x) < x was not proved for every x up to the start")
    if iteration.is_equality and not all(_is_positive(steps, iteration, f) for f in branches):
        raise _refusal(iteration, "F(x) > 0 was not proved for every x up to the start")
    is_exact = iteration.start is not None and has_exact_start(steps.algebra.setting.problem)
    if is_exact and steps.at(iteration.step, iteration.size).sign <= 0:
        raise _refusal(iteration, "the first step takes all of the start")


def reciprocal_gain(iteration: Iteration) -> sp.Expr | None:
    """What each step adds to 1/r, if that is always the same."""
    x, step = iteration.x, iteration.step
    if step == 0 or not step.is_rational_function(x):
        return None
    return None if (gain := sp.cancel(1 / step - 1 / x)).has(x) else gain


def _with_linear_reciprocals(steps: Steps, iteration: Iteration) -> Term | None:
    """Then the order is uniform in all symbols."""
    algebra = steps.algebra
    if (gain := reciprocal_gain(iteration)) is None:
        return None
    start, c = (algebra.term(f) for f in (iteration.size, gain))
    if start.sign <= 0 or c.sign <= 0:
        return None
    return UNIT / algebra.summed([UNIT / start, c * steps.count])


def near_zero(steps: Steps, iteration: Iteration) -> NearZero:
    germs, sign, x = steps.germs, steps.algebra.point.sign, iteration.x
    if iteration.step.has(sp.floor, sp.ceiling):
        raise _refusal(iteration, "F is not continuous")
    # The germs are for a large argument.
    q, growth, rest = germs.lead(germs.of(iteration.step.xreplace({x: 1 / x})))
    if q.sign > 0 and not germs.compare(growth, HARMONIC):
        side = steps.algebra.sign([q, -UNIT])
        if side < 0 and all(sign(g.power + 1) < 0 for g in rest.sizes):
            return NearZero(q, ZERO)
        if not side:
            c, growth, _ = germs.lead(-rest)
            if c.sign > 0 and not sign(growth.logs):
                return NearZero(c, -growth.power - 1)
    raise _refusal(
        iteration, "near 0, F(x) is neither like x - c*x^(1 + a) nor like q*x with q < 1"
    )


def _branches(formula: sp.Expr) -> Iterator[sp.Expr]:
    """With each choice of members for its mins and maxes. At any x it equals one of them."""
    if not (switches := sorted(formula.atoms(sp.Min, sp.Max), key=sp.default_sort_key)):
        yield formula
        return
    for member in switches[0].args:
        yield from _branches(formula.xreplace({switches[0]: member}))


def _is_positive(steps: Steps, iteration: Iteration, formula: sp.Expr) -> bool:
    """At every x above 0, up to the start."""
    x, start = iteration.x, iteration.start
    every, formula = Steps(steps.algebra, x, sp.S.Zero, sp.oo), sp.factor(formula)
    if steps.algebra.term(iteration.size).sign <= 0:
        return False
    if every.holds_later(formula, strictly=True):
        return True
    return start is not None and every.is_positive(formula.xreplace({x: start / (1 + x)}))


def _refusal(iteration: Iteration, reason: str) -> Obstacle:
    r, step = str(iteration.sequence), plain(iteration.step)
    r = f"1/{r}" if iteration.is_reciprocal else r
    return Obstacle(f"the rule for {r}(t + 1) <= F({r}(t)) fails for F(x) = {step}: {reason}")

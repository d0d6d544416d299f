"""A sum, a sup or an inf over the terms of the sequence itself.

One sequence is within a constant of the worst at every index, or two are that take turns. So the
worst case of each term may be put in.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.growth.terms import Term
from symrates.kernel.recursion.kinds import Step
from symrates.kernel.recursion.steps import LATER, Steps
from symrates.kernel.recursion.terms import worst_term
from symrates.obstacles import Obstacle
from symrates.problem.operators import Index, Inf, Ranged, Sum, Sup
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra


def along(algebra: Algebra, step: Step, node: Ranged) -> Term:
    from symrates.kernel.algebra import UnknownSign

    term = step.sequence(node.index)
    weight, rest = node.body.as_independent(term, as_Add=False)
    base, power = rest.as_base_exp()
    steps = Steps(algebra, step.t, node.low, node.high + 1)
    is_varied = any(c.has(step.t) for c in step.coefficients)
    if (
        not isinstance(node, Sum | Sup | Inf)
        or base != term
        or power.has(node.index)
        or steps.moving(power)
        or algebra.term(power).sign <= 0
        or weight.has(AppliedUndef)
        or (step.pull != 0 and (is_varied or (step.noise != 0 and isinstance(node, Inf))))
        or (node.high.has(sp.oo) and isinstance(node, Inf))
    ):
        raise Obstacle(f"no rule gives the worst case of {plain(node)}")
    steps.require_positive(weight.xreplace({node.index: step.t}), "the weight in the bound")
    if isinstance(node, Inf):
        whole = Steps(algebra, step.t, step.first, node.high)
        whole.require_positive(step.factor, "the factor", strictly=False)
    if node.high is not sp.oo and algebra.term(node.high - node.low).sign <= 0:
        raise Obstacle(f"the rule for {plain(node)} takes two terms or more")
    try:
        size = worst_term(steps.general, step, step.first + LATER)
    except UnknownSign as unknown:
        if any(LATER in member.form.symbols for member in unknown.terms):
            raise Obstacle(
                f"the order of {plain(term)} changes its form with {node.index}"
            ) from None
        raise
    k = Index(node.index.name, positive=True)
    later = algebra.setting.expression(size).xreplace({LATER: k}) ** (power / step.degree)
    body = weight.xreplace({node.index: step.first + k}) * later
    low, high = node.low - step.first, node.high - step.first
    if algebra.term(low).sign < 0:
        raise Obstacle(f"{plain(node)} begins before the sequence does")
    if low != 0:
        return algebra.term(node.func(body, k, low, high))
    opening = algebra.term(
        weight.xreplace({node.index: node.low}) * step.start ** (power / step.degree)
    )
    parts = [opening, algebra.term(node.func(body, k, 1, high))]
    return algebra.extreme(parts, False) if isinstance(node, Inf) else algebra.summed(parts)

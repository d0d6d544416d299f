"""A sum, a sup or an inf over the terms of the sequence itself.

One sequence is within a constant of the worst at every index, or two are that take turns. So the
worst case of each term may be put in. But a term that has a successor must leave it at least 0, and
where a step falls with r(t), that is a cap on all terms but the last.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.growth.exponents import ONE
from symrates.growth.terms import UNIT, Term
from symrates.kernel.ranged.sizes import is_bounded
from symrates.kernel.recursion.kinds import Step
from symrates.kernel.recursion.steps import LATER, Steps
from symrates.kernel.recursion.terms import worst_term
from symrates.kernel.recursion.use import last_indices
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
    cap = cap_on_terms(algebra, step, node)
    try:
        size = worst_term(steps.general, step, step.first + LATER)
        size = size if cap is None else steps.general.extreme([size, cap], False)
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

    def at(index: sp.Expr, term: Term) -> Term:
        value = algebra.setting.expression(term) ** (power / step.degree)
        return algebra.term(weight.xreplace({node.index: index}) * value)

    parts = [algebra.term(node.func(body, k, low or 1, high))]
    if low == 0:
        start = algebra.term(step.start)
        parts.append(at(node.low, start if cap is None else algebra.extreme([start, cap], False)))
    has_last = cap is not None and node.high is not sp.oo and not isinstance(node, Inf)
    if has_last and not goes_on(algebra, step, node.high):
        parts.append(at(node.high, worst_term(algebra, step, node.high)))
    return algebra.extreme(parts, False) if isinstance(node, Inf) else algebra.summed(parts)


def cap_on_terms(algebra: Algebra, step: Step, node: Ranged) -> Term | None:
    """The order of the largest r(t) that has a successor, unless every term keeps below that."""
    steps = Steps(algebra, step.t, node.low, node.high)
    is_steady = not any(c.has(step.t) for c in (step.factor, step.noise, step.pull))
    if is_steady:
        return _cap(steps, step, map(algebra.term, (step.start, step.noise)))
    if steps.is_positive(factor := step.factor, strictly=False):
        return None
    # A few early steps change only the constant, if nothing else depends on the scale.
    is_fixed = not steps.moving(factor, step.noise, step.start) and steps.is_positive(step.noise)
    if not (is_fixed and steps.germs.lead(steps.germs.of(factor)).coefficient.sign > 0):
        steps.require_positive(factor, "in a sum of terms, the factor", strictly=False)
    return None


def before_the_last(algebra: Algebra, step: Step, index: sp.Expr, size: Term) -> Term:
    """The worst term at an index, once it must leave its successor at least 0."""
    frozen = {name: step.at(getattr(step, name), index) for name in ("factor", "noise", "pull")}
    cap = _cap(Steps(algebra, step.t, index, index + 1), replace(step, **frozen), [size])
    return size if cap is None else algebra.extreme([size, cap], False)


def goes_on(algebra: Algebra, step: Step, index: sp.Expr) -> bool:
    """Whether another part of the problem needs the step from that index."""
    shift = step.drain.shift if step.drain else sp.S.One
    lasts = last_indices(algebra.setting.problem, step.sequence, shift)
    return any(last.has(sp.oo) or algebra.term(last - index).sign > 0 for last in lasts)


def _cap(steps: Steps, step: Step, sizes: Iterable[Term]) -> Term | None:
    """For a step with constant coefficients. None if no term of those sizes can reach it."""
    algebra = steps.algebra
    if steps.moving(step.power):
        raise Obstacle(f"no rule is uniform in the power {plain(step.power)} of {step.sequence}")
    a = algebra.point.exponent(step.power) - 1
    side = algebra.point.sign(a) if step.pull != 0 and not step.is_implicit else -1
    if side > 0 and (c := algebra.term(step.pull)).sign > 0:
        # The rules for such a pull keep the factor away from 0 and infinity.
        shares = (c * x**a for x in sizes if x)
        if all(is_bounded(algebra, x) or algebra.sign([x, -UNIT]) <= 0 for x in shares):
            return None
        b = algebra.term(step.noise)
        return algebra.summed([c ** (-ONE / a), (b / c) ** (ONE / (1 + a)) if b else b])
    factor = step.factor if side else step.factor - step.pull
    if steps.is_positive(factor, strictly=False):
        return None
    return algebra.term(step.noise / -factor)

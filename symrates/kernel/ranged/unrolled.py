"""A sum of `b(t) * prod(q(j), j, t + 1, T)`, which is the last term of a linear recursion.

Authors also write the product as `exp(-sum(g(j), j, t + 1, T))`.
"""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp

from symrates.growth.terms import NOUGHT, UNIT, Term
from symrates.kernel.algebra import Algebra, UnknownSign
from symrates.kernel.ranged.inside import Inside
from symrates.kernel.ranged.pieces import is_empty
from symrates.kernel.ranged.sizes import HUGE, greatest, is_bounded
from symrates.kernel.ranged.span import is_whole
from symrates.kernel.recursion.kinds import Step
from symrates.kernel.recursion.linear import geometric, ratio_of, unrolled
from symrates.kernel.recursion.powers import power_form
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle
from symrates.problem.nodes import substituted
from symrates.problem.operators import Index, Prod, Ranged, Sum

_MOST_LATE_FACTORS = 2


class Unrolling(NamedTuple):
    """The node is `late * r(end)`, for the sequence that meets the step with equality."""

    step: Step
    end: sp.Expr
    late: sp.Expr


def size_of_unrolling(algebra: Algebra, whole: Ranged) -> Term | None:
    """None if the sum has another form, or the rules for recursions do not take it."""
    if isinstance(algebra, Inside) or (found := unrolling(algebra, whole)) is None:
        return None
    if is_empty(algebra, whole.low, whole.high):
        return NOUGHT
    step, end, late = found
    steps = Steps(algebra, step.t, step.first, end)
    try:
        steps.require_positive(step.factor, "a factor", strictly=False)
        steps.require_positive(step.noise, "a term", strictly=False)
        if (start := algebra.term(step.start)).sign >= 0:
            return unrolled(steps, start, step.factor, step.noise) * algebra.term(late)
    except UnknownSign:
        raise
    except Obstacle:
        pass
    return None


def size_of_geometric(algebra: Algebra, whole: Ranged) -> Term | None:
    """A sum of q^t for a varying q, in the form that a recursion gives it.

    So the two cancel in a weighted mean, and a discounted sum is written in 1 - q.
    """
    body, t, low, high = whole.args
    powers = [x for x in sp.Mul.make_args(body) if x.is_Pow and x.exp.has(t)]
    if (
        isinstance(algebra, Inside)
        or not (is_whole(algebra, low) and (is_whole(algebra, high) or high is sp.oo))
        or not any(algebra.setting.varying(x.base) for x in powers)
        or (ratio := ratio_of(sp.Mul(*powers), t)) is None
        or is_empty(algebra, low, high)
        or any(algebra.term(x.base).sign <= 0 for x in powers)
    ):
        return None
    if high is sp.oo:
        return _discounted(algebra, whole, sp.Mul(*powers), ratio)
    if ratio_of(body, t) is None or algebra.term(substituted(body, {t: low})).sign <= 0:
        return None
    return geometric(Steps(algebra, t, low, high + 1), sp.S.One, body)


def _discounted(algebra: Algebra, whole: Ranged, discount: sp.Expr, ratio: sp.Expr) -> Term | None:
    """With a weight `(t + shift)^k`, k >= 0, the first 1/(1 - q) terms carry the sum."""
    body, t, low, _ = whole.args
    weight = body / discount
    form = power_form(weight, t) if weight.has(t) else (weight, 1 - low, sp.S.Zero)
    if form is None or algebra.setting.varying(form[2]):
        return None
    multiple, lead, k = algebra.term(form[0]), algebra.term(low + form[1]), form[2]
    if multiple.sign <= 0 or lead.sign < 0 or algebra.term(k).sign < 0:
        return None
    if lead and not is_bounded(algebra, UNIT / lead):
        return None
    if (gap := algebra.term(1 - ratio)).sign <= 0:
        return HUGE
    if not (lead or algebra.term(k)):
        return None
    first = algebra.term(substituted(discount, {t: low if lead else low + 1}))
    reach = greatest(algebra, lead or UNIT, UNIT / gap)
    return multiple * first / gap * reach ** algebra.point.exponent(k)


def unrolling(algebra: Algebra, whole: Ranged) -> Unrolling | None:
    body, index, low, high = whole.args
    if not (whole.is_discrete and is_whole(algebra, low) and is_whole(algebra, high)):
        return None
    t, sequence = Index(index.name, real=True), sp.Function("S")
    if isinstance(whole, Prod):
        step = Step(
            sequence, t, low, sp.S.One, body.xreplace({index: t}), sp.S.Zero, has_start=True
        )
        return Unrolling(step, high + 1, sp.S.One)
    inner = [x for x in body.atoms(Ranged) if index in x.free_symbols]
    if len(inner) != 1:
        return None
    (tail,) = inner
    # The factors run from t + 1 + shift on.
    shift = sp.expand(tail.low - index - 1)
    extra = sp.expand(tail.high - shift - high)
    noise, rest = body.as_independent(tail, as_Add=False)
    if (
        not shift.is_Integer
        or extra not in range(_MOST_LATE_FACTORS + 1)
        or index in tail.body.free_symbols - {tail.index}
        or (factor := _factor(rest, tail, index)) is None
    ):
        return None
    factor, noise = factor.xreplace({tail.index: t + shift}), noise.xreplace({index: t})
    start = noise.xreplace({t: low})
    late = sp.Mul(*(factor.xreplace({t: high + i}) for i in range(1, extra + 1)))
    return Unrolling(
        Step(sequence, t, low + 1, start, factor, noise, has_start=True), high + 1, late
    )


def _factor(power: sp.Expr, tail: Ranged, index: sp.Symbol) -> sp.Expr | None:
    """q(j), if this is a whole power of a product, or exp of a multiple of a sum."""
    base, exponent = power.as_base_exp()
    if isinstance(tail, Prod) and base == tail and exponent.is_Integer:
        return tail.body**exponent
    multiple, rest = exponent.as_independent(tail, as_Add=False)
    if isinstance(tail, Sum) and base is sp.E and rest == tail and not multiple.has(index):
        return sp.exp(multiple * tail.body)
    return None

"""`r(t + 1) <= q(t)*r(t) - c(t)*e(t) + b(t)`: how large the drained sequence e can be.

Think of r as a stock, which b fills and e spends. It can never fall below 0.
"""

from __future__ import annotations

import sympy as sp

from symrates.growth.terms import NOUGHT, Term
from symrates.kernel.recursion.kinds import Drawing, Step
from symrates.kernel.recursion.linear import ratio_of, total, unrolled
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle
from symrates.problem.plain import plain


def least(steps: Steps, start: Term, factor: sp.Expr, price: sp.Expr, noise: sp.Expr) -> Term:
    """The largest x such that `price(t)*x` can be spent at every step.

    That is the least, over the steps, of all that came in over all that x = 1 has spent. If
    noise/price never rises, neither does that ratio, and so the last step decides.
    """
    algebra, t = steps.algebra, steps.t
    if not any(formula.has(t) for formula in (factor, price, noise)):
        # The noise and the spending add up in the same way, so their sums cancel.
        steps.require_positive(noise, "the added term", strictly=False)
        share = unrolled(steps, start, factor, sp.S.Zero) / unrolled(
            steps, NOUGHT, factor, sp.S.One
        )
        return algebra.summed([share, algebra.term(noise)]) / algebra.term(price)
    parts = [noise] if noise.has(sp.Min, sp.Max) else [shape for _, shape in steps.pieces(noise)]
    ratios = (sp.factor_terms(part / price, clear=True) for part in parts)
    if (noise / price).has(t) and not all(map(steps.never_rises, ratios)):
        raise Obstacle(
            f"the added term over the weight, {plain(noise / price)}, was not proved to fall "
            f"with {t}, so an early term may be the least"
        )
    return unrolled(steps, start, factor, noise) / unrolled(steps, NOUGHT, factor, price)


def added_up(steps: Steps, start: Term, step: Step, weight: sp.Expr) -> Term:
    """The largest sum of `weight(t)*e(t)`, to which a unit spent at step t adds its `worth`.

    A unit that is kept for the next step is multiplied by the next factor. If that never gains,
    all is spent at once; if it never loses, all is spent at the last step. Under a ceiling on r,
    with the factor 1, what exceeds it is spent at once.
    """
    assert step.drain is not None
    algebra, factor, noise, ceiling = steps.algebra, step.factor, step.noise, step.ceiling
    worth = weight / step.drain.weight
    if is_spent_at_once(steps, factor, worth):
        opening = steps.at(factor * worth, steps.first)
        first = start * opening if opening.sign > 0 else NOUGHT
        added = total(steps, worth * noise)
        if not added or ratio_of(weight, steps.t) in (None, 1):
            return algebra.summed([first, added])
        # A weighted mean divides by the sum of the weights, which cancels more easily as a factor.
        weights = total(steps, weight)
        return weights * algebra.summed([first / weights, added / weights])
    require_hoarded(steps, factor, worth)
    last, hoard = steps.at(worth, steps.end - 1), unrolled(steps, start, factor, noise)
    if ceiling is None:
        return last * hoard
    hoard = algebra.extreme([hoard, algebra.term(ceiling)], False)
    return algebra.summed([last * hoard, total(steps, worth * noise)])


def is_weighted_alike(step: Step, drawing: Drawing) -> bool:
    """Whether the weights in the bound are a multiple of those in the recursion."""
    assert step.drain is not None
    return not sp.factor_terms(drawing.weight / step.drain.weight).has(step.t)


def require_hoarded(steps: Steps, factor: sp.Expr, worth: sp.Expr) -> None:
    gain = _gain(steps, factor, worth)
    if factor == 1 and steps.never_rises(1 / worth):
        return
    if not steps.is_positive(_simpler(gain - 1), strictly=False):
        raise Obstacle(
            f"the sum does not telescope: {plain(_simpler(gain))}, the gain from one step to the "
            "next, was not proved to stay on one side of 1"
        )


def is_spent_at_once(steps: Steps, factor: sp.Expr, worth: sp.Expr) -> bool:
    if factor == 1:
        return steps.never_rises(worth)
    return steps.is_positive(_simpler(1 - _gain(steps, factor, worth)), strictly=False)


def _gain(steps: Steps, factor: sp.Expr, worth: sp.Expr) -> sp.Expr:
    return (factor * worth).xreplace({steps.t: steps.t + 1}) / worth


def _simpler(formula: sp.Expr) -> sp.Expr:
    return sp.factor_terms(sp.together(formula))

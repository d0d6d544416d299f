"""`r(t + 1) <= q(t)*r(t) + b(t)`, with b >= 0.

The worst sequence meets each step with equality, and is 0 before a step whose q is negative. So

    r(N) = r(first) * P(first) + sum of b(t) * P(t + 1),

where P(s) is the product of max(q, 0) from s to N - 1.

A lemma that uses a germ holds its symbols fixed, so they must be settled (`Steps.are_settled`).
"""

from __future__ import annotations

from functools import cache

import sympy as sp

from symrates.growth.terms import NOUGHT, UNIT, Term, scaled
from symrates.kernel.ranged.sizes import is_bounded
from symrates.kernel.recursion import powers, tracking
from symrates.kernel.recursion.chung import chung, fixed_product
from symrates.kernel.recursion.germs import CancelsTooFar
from symrates.kernel.recursion.harmonic import harmonic_product, harmonic_response, is_harmonic
from symrates.kernel.recursion.phases import phases
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle
from symrates.problem.nodes import exponents_in
from symrates.problem.operators import Index, Prod
from symrates.problem.plain import plain


def unrolled(steps: Steps, start: Term, factor: sp.Expr, noise: sp.Expr) -> Term:
    """The largest r(end), if r(first) <= start."""
    if not steps.count:
        return start
    factor, noise = _on_the_boundary(steps, factor, noise)
    if not steps.are_settled(steps.moving(factor)) and (stretches := phases(steps, factor)):
        for part, choice in stretches:
            start = unrolled(part, start, factor.xreplace(choice), noise.xreplace(choice))
        return start
    steps.require_value(factor)
    steps.require_value(noise)
    parts, is_forgotten = [], not start
    for multiple, shape in steps.pieces(noise):
        added = shape if shape.has(steps.t) else shape * steps.algebra.setting.expression(multiple)
        steps.require_positive(added, "the added term", strictly=not steps.are_many)
        size, outgrows = _response(steps, factor, shape)
        parts.append(multiple * size)
        # The noise of one step does what a start does, and what outgrows that hides any constant.
        symbols = (start / multiple).form.symbols | steps.moving(factor, shape, steps.first)
        is_forgotten |= bool(size) and steps.are_settled(symbols) and (outgrows or not symbols)
    if not (is_forgotten or _is_like_the_noise(steps, start, factor, noise)):
        parts.append(start * _product(steps, factor))
        if factor.has(steps.t) and not any(parts):
            raise Obstacle(
                f"the factor {plain(factor)} is not positive at {steps.t} = {plain(steps.first)}, "
                "so the sequence is 0 from there on: start it later"
            )
    return steps.algebra.summed(parts)


def _is_like_the_noise(steps: Steps, start: Term, factor: sp.Expr, noise: sp.Expr) -> bool:
    """Whether the first added term outweighs the start, where no rule gives P(first)."""
    if not (factor.has(steps.t) and steps.moving(factor)) or is_harmonic(steps, factor):
        return False
    opening, added = (steps.at(x, steps.first) for x in (factor, noise))
    return opening.sign > 0 < added.sign and is_bounded(steps.algebra, start * opening / added)


def _on_the_boundary(steps: Steps, factor: sp.Expr, noise: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """In the case theta = 1, with 1/t for t^-theta."""
    point = steps.algebra.point
    for power in sp.ordered(factor.atoms(sp.Pow)):
        multiple, theta = power.exp.as_coeff_Mul()
        if power.base.has(steps.t) and theta in steps.algebra.setting.problem.parameters:
            gap = point.exponent(abs(multiple) * theta - 1)
            if not point.peek(gap) and not point.sign(gap):
                value = {theta: 1 / abs(multiple)}
                return factor.xreplace(value), noise.xreplace(value)
    return factor, noise


def total(steps: Steps, summand: sp.Expr) -> Term:
    return unrolled(steps, NOUGHT, sp.S.One, summand)


def _product(steps: Steps, factor: sp.Expr) -> Term:
    """P(first)."""
    algebra, t = steps.algebra, steps.t
    is_fixed = factor.has(t) and not steps.moving(factor, steps.first)
    if is_fixed and steps.may_start_late:
        return fixed_product(steps, factor)
    opening = steps.at(factor, steps.first)
    if opening.sign <= 0:
        return NOUGHT
    if not factor.has(t):
        return _raised(steps, opening, steps.end - steps.first)
    if is_fixed:
        steps.require_positive(factor, "the factor")
        try:
            return fixed_product(steps, factor)
        except CancelsTooFar:
            return algebra.term(Prod(factor, t, steps.first, steps.end - 1))
    if slowing := powers.slowing(steps, factor):
        return opening * powers.later_product(steps, slowing)
    return opening * harmonic_product(steps, factor)


def _response(steps: Steps, factor: sp.Expr, shape: sp.Expr) -> tuple[Term, bool]:
    """The sum of shape(t)*P(t + 1), and whether it is known to outgrow P(first)."""
    t = steps.t
    if ratio_of(shape, t) is not None and not factor.has(t):
        return geometric(steps, factor, shape), False
    symbols = steps.moving(factor, shape, steps.first)
    geometric_part = sp.Mul(*(x for x in sp.Mul.make_args(shape) if ratio_of(x, t) is not None))
    if factor.has(t) and not symbols and (ratio := ratio_of(geometric_part, t)) != 1:
        # Measured in units of ratio^t, the sequence has an added term without that part.
        size, outgrows = _response(steps, factor / ratio, shape / geometric_part)
        return size * steps.at(geometric_part, steps.end), outgrows
    has_germs = steps.are_settled(symbols) and (factor.has(t) or not _is_exponential(shape, t))
    if has_germs and (found := chung(steps, factor, shape, is_fixed=not symbols)):
        return found
    if factor.has(t) and (slowing := powers.slowing(steps, factor)):
        return powers.response(steps, slowing, shape), False
    if factor.has(t):
        if not is_harmonic(steps, factor) and tracking.tracks(steps, factor, shape):
            return tracking.response(steps, factor, shape), False
        return harmonic_response(steps, factor, shape), False
    if steps.algebra.term(factor).sign <= 0:
        return steps.at(shape, steps.end - 1), False
    return steps.size_of_sum(shape * factor ** (steps.end - 1 - t)), False


def _is_exponential(shape: sp.Expr, t: Index) -> bool:
    return any(exponent.has(t) for exponent in exponents_in(shape))


@cache
def ratio_of(shape: sp.Expr, t: Index) -> sp.Expr | None:
    """The ratio of a geometric sequence."""
    ratio = sp.S.One
    for part in sp.Mul.make_args(shape):
        base, exponent = part.as_base_exp()
        if base.has(t) or (slope := exponent.diff(t)).has(t):
            return None
        ratio *= base**slope
    return ratio


def _raised(steps: Steps, base: Term, exponent: sp.Expr) -> Term:
    algebra = steps.algebra
    if not (steps.is_whole or all(is_bounded(algebra, x) for x in (base, UNIT / base))):
        raise Obstacle(
            f"the index {plain(steps.end)} may not be whole, and one step more changes the order "
            f"unless the factor {plain(algebra.setting.expression(base))} stays away from 0 and "
            "infinity"
        )
    if exponent.is_Integer:
        return base ** int(exponent)
    return algebra.exp(scaled(algebra.terms(exponent), algebra.log(base)))


def geometric(steps: Steps, factor: sp.Expr, shape: sp.Expr) -> Term:
    """For 0 < x <= 1, the sum of x^i over i < n is within a factor of 2 of min(n, 1/(1 - x))."""
    algebra, ratio = steps.algebra, ratio_of(shape, steps.t)
    q, rho = algebra.term(factor), algebra.term(ratio)
    if q.sign <= 0:
        return steps.at(shape, steps.end - 1)
    gap = algebra.term(ratio - factor)
    larger = rho if gap.sign > 0 else q
    length = algebra.extreme([steps.count, larger / abs(gap)], False) if gap else steps.count
    return (
        steps.at(shape, steps.first) * _raised(steps, larger, steps.end - steps.first - 1) * length
    )

"""The factor `1 - a/(t + shift)^theta`, uniformly in a, for a fixed shift and theta != 1.

The first factor is not negative, so a is bounded and the later factors stay away from 0. The log
of their product is then a sum of powers of a, to within a constant.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import sympy as sp

from symrates.growth.exponents import ONE, Exponent
from symrates.growth.terms import UNIT, Term, number
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle
from symrates.problem.operators import Index
from symrates.problem.plain import plain


class Slowing(NamedTuple):
    a: Term
    theta: Exponent


@cache
def power_form(shape: sp.Expr, t: Index) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """k, the shift and p, if the shape is `k*(t + shift)^p`."""
    multiple, rest = shape.as_independent(t, as_Add=False)
    base, power = rest.as_base_exp()
    if base.has(t) and base != rest and (inner := power_form(base, t)) and inner[0].is_positive:
        return None if power.has(t) else (multiple * inner[0] ** power, inner[1], inner[2] * power)
    slope = base.diff(t)
    if power.has(t) or slope.has(t) or not (slope.is_positive or (slope != 0 and power.is_Integer)):
        return None
    return multiple * slope**power, sp.expand_mul(base.xreplace({t: sp.S.Zero}) / slope), power


def slowing(steps: Steps, factor: sp.Expr) -> Slowing | None:
    algebra, form = steps.algebra, power_form(1 - factor, steps.t)
    if form is None or steps.moving(*form[1:], steps.first):
        return None
    a, theta = algebra.term(form[0]), -algebra.point.exponent(form[2])
    if a.sign <= 0 or algebra.point.sign(theta) <= 0 or not algebra.point.sign(theta - 1):
        return None
    if steps.at(factor, steps.first).sign < 0:
        raise Obstacle(
            f"the factor {plain(factor)} may be negative at the first step: limit the step size"
        )
    return Slowing(a, theta)


def later_product(steps: Steps, factor: Slowing) -> Term:
    """The product of the factors after the first."""
    algebra, (a, theta), sign = steps.algebra, factor, steps.algebra.point.sign
    if sign(theta - 1) > 0:
        return UNIT
    if sign(3 * theta - 1) <= 0:
        raise Obstacle(
            f"no rule is uniform in the size of steps that fall like {steps.t}^(-1/3) or more "
            "slowly"
        )
    exponent = []
    for j in (1, 2):
        rise = 1 - j * theta
        if (side := sign(rise)) >= 0:
            total = steps.count**rise / algebra.constant(rise) if side else algebra.log(steps.count)
            # A tuning is easier to find where the squares are seen not to count.
            if (
                j == 1
                or not algebra.setting.is_tuned(a.form)
                or algebra.sign([a**j * total, -UNIT]) > 0
            ):
                exponent.append(a**j * total * (-ONE / j))
    return algebra.exp(exponent)


def response(steps: Steps, factor: Slowing, shape: sp.Expr) -> Term:
    """The late steps give b/a. The steps before the factors begin to tell give their sum."""
    algebra, germs, (a, theta) = steps.algebra, steps.germs, factor
    if steps.moving(shape) or algebra.point.sign(
        (growth := germs.lead(germs.of(shape)).growth).logs
    ):
        raise Obstacle(f"with such steps, the added term must be a fixed power of {steps.t}")
    is_summable = algebra.point.sign(theta - 1) > 0
    length = (
        steps.count
        if is_summable
        else algebra.extreme([steps.count, steps.count**theta / a], False)
    )
    late = steps.size(growth) * length
    if (side := algebra.point.sign(growth.power + 1)) > 0:
        return late
    early = steps.count if is_summable else algebra.extreme([steps.count, UNIT / a], False)
    total = UNIT if side else algebra.log(algebra.summed([number(2), early]))
    return algebra.summed([late, total * later_product(steps, factor)])

"""A linear step whose symbols are held fixed, by the germs of its coefficients.

The notation is that of linear.py.
"""

from __future__ import annotations

import sympy as sp

from symrates.growth.exponents import ONE, ZERO
from symrates.growth.terms import NOUGHT, UNIT, Term, scaled
from symrates.kernel.recursion.germs import FLAT, HARMONIC, Germ, Growth
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle
from symrates.problem.plain import plain


def _slow_product(steps: Steps, log: Germ) -> Growth | None:
    """The growth of the product of factors with this log, if it is a power of t and of log(t)."""
    germs, exponents = steps.germs, [ZERO, ZERO]
    while not all(map(germs.is_summable, log.sizes)):
        coefficient, growth, log = germs.lead(log)
        if not coefficient or germs.is_summable(growth):
            break
        if germs.compare(growth, HARMONIC) > 0:
            return None
        place = [not germs.compare(growth, g) for g in (HARMONIC, Growth(-ONE, -ONE))]
        if not any(place):
            raise Obstacle("the product of the factors lies between a power and a power of a log")
        if coefficient.form.symbols:
            raise Obstacle(
                "the exponent of the rate may be "
                f"{plain(steps.algebra.setting.expression(coefficient))}"
                ", and no rule is uniform in an exponent"
            )
        exponents[place.index(True)] = steps.algebra.exponent(coefficient)
    return Growth(*exponents)


def fixed_product(steps: Steps, factor: sp.Expr) -> Term:
    """By the sum of the logs. A sum of t^p is its integral plus O(1), for p <= 0."""
    algebra, germs = steps.algebra, steps.germs
    log = germs.log(germs.of(factor))
    exponent: list[Term] = []
    while (slow := _slow_product(steps, log)) is None:
        coefficient, growth, log = germs.lead(log)
        if not germs.compare(growth, Growth(ZERO, ONE)):
            steps.require_whole()
            # Stirling, for the factors at t < end.
            end = algebra.term(steps.end)
            parts = [end * algebra.log(end), -end, algebra.log(end) * (-ONE / 2)]
            exponent += scaled(parts, coefficient)
        elif algebra.point.sign(growth.logs):
            raise Obstacle(f"no rule gives the product of the factors {plain(factor)}")
        else:
            integral = algebra.term(steps.end) ** (growth.power + 1)
            exponent.append(coefficient * integral / algebra.constant(growth.power + 1))
    return algebra.exp(exponent) * steps.size(slow)


def chung(
    steps: Steps, factor: sp.Expr, shape: sp.Expr, *, is_fixed: bool
) -> tuple[Term, bool] | None:
    """Chung's lemma. None if the early steps set the constant, and that is not fixed."""
    algebra, germs = steps.algebra, steps.germs
    q = germs.of(factor)
    b, growth, _ = germs.lead(germs.of(shape))
    if not b:
        raise Obstacle(f"the added term {plain(shape)} is 0 for large {steps.t}")
    rest = Germ.of(UNIT) + -q
    is_fast = any(germs.compare(g, HARMONIC) > 0 for g in rest.sizes)
    a, speed, _ = germs.lead(rest) if is_fast else (NOUGHT, FLAT, None)
    if a and germs.compare(speed, HARMONIC) > 0:
        if a.sign < 0:
            # The product outgrows every power, so the sum of b/P converges.
            return (fixed_product(steps, factor), False) if is_fixed else None
        # r follows b/a, where the step takes off what the noise adds, or b if a exceeds 1.
        if (trend := germs.compare(speed, FLAT)) >= 0:
            a, speed = UNIT if trend else algebra.extreme([a, UNIT], False), FLAT
        return b / a * steps.size(growth.times(speed.raised(-ONE))), True
    if (
        not is_fixed
        and (c := germs.lead(rest)).coefficient.form.symbols
        and not germs.compare(c.growth, HARMONIC)
    ):
        # Here c is named. The noise wins if c + p + 1 > 0, and r is then b*t/(c + p + 1).
        gap = algebra.summed([c.coefficient, algebra.constant(growth.power + 1)])
        return (b / gap * steps.size(growth.times(Growth(ONE))), True) if gap.sign > 0 else None
    product = _slow_product(steps, germs.log(q))
    assert product is not None
    summand = growth.times(product.raised(-ONE))
    if (side := algebra.point.sign(summand.power + 1)) > 0:
        return b * steps.size(growth.times(Growth(ONE))), True
    if not side and (side := algebra.point.sign(summand.logs + 1)) > 0:
        return b * steps.size(growth.times(Growth(ONE, ONE))), True
    if not side:
        return b * steps.size(product) * steps.log_log, True
    return (steps.size(product), False) if is_fixed else None

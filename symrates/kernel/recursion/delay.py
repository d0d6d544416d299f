"""`r(t + 1) <= sum of a_k*r(t + 1 - k) + b(t)`, with fixed a_k > 0.

Let q > 0 solve `sum of a_k*q^-k = 1`. By the renewal theorem, what enters at one step has grown by
the order of q^j after j more, at the j that the lags can reach. So the recursion has the order of
`r(t + 1) <= q*r(t) + b(t)`, if neighbouring starts, and neighbouring b, have one order.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import sympy as sp

from symrates.growth.exponents import NULL
from symrates.growth.terms import NOUGHT, UNIT, Term
from symrates.kernel.recursion.divide import numerical_power
from symrates.kernel.recursion.kinds import Delay
from symrates.kernel.recursion.linear import unrolled
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra


def delayed(algebra: Algebra, delay: Delay, index: sp.Expr) -> Term:
    steps = Steps(algebra, delay.t, delay.first, index)
    shapes = [shape for _, shape in steps.pieces(delay.noise)]
    fixed = [*(a for _, a in delay.weights), *delay.starts, *shapes]
    if symbols := steps.moving(*fixed):
        raise Obstacle(
            f"with a memory of several steps, no rule is uniform in {min(symbols, key=str)}"
        )
    if not steps.are_many or any(
        a.has(delay.t) or algebra.term(a).sign <= 0 for _, a in delay.weights
    ):
        raise Obstacle(
            "with a memory of several steps, the rule takes positive constant coefficients, and an "
            "index that grows with the scale"
        )
    for shape in shapes:
        # It must grow like a power or a geometric sequence, and not vanish at every other step.
        steps.germs.of(
            sp.Mul(*(x for x in sp.Mul.make_args(shape) if x.as_base_exp()[0].has(delay.t)))
        )
    signs = {algebra.term(start).sign for start in delay.starts}
    lags = [lag for lag, _ in delay.weights]
    is_at_rest = signs == {0} and len(delay.starts) == max(lags)
    # If the lags have a common divisor, the terms behind a start of 0 get only what is added.
    is_fed = shapes and (is_at_rest or not steps.moving(delay.noise))
    if -1 in signs or (0 in signs and not is_fed and sp.igcd(0, *lags) > 1):
        raise Obstacle("the starts leave some terms of the sequence far below the others")
    return unrolled(
        steps, NOUGHT if is_at_rest else UNIT, growth_factor(algebra, delay), delay.noise
    )


def growth_factor(algebra: Algebra, delay: Delay) -> sp.Expr:
    """q, in closed form or under the name that `assume` gives it."""
    weights, unit = dict(delay.weights), min(lag for lag, _ in delay.weights)
    if not algebra.term(sp.Add(*weights.values()) - 1):
        return sp.S.One
    if weights.keys() <= {unit, 2 * unit}:
        a, b = weights[unit], weights.get(2 * unit, 0)
        return ((a + sp.sqrt(a**2 + 4 * b)) / 2 if b != 0 else a) ** sp.Rational(1, unit)
    given = (*algebra.setting.fixed, *algebra.setting.assumed)
    for equation in (c for c in given if isinstance(c, sp.Eq) and len(c.free_symbols) == 1):
        (q,) = equation.free_symbols
        if q.is_positive and algebra.signs(algebra.terms(_shares(weights, q) - 1)) == NULL:
            return q
    q, value = algebra.setting.problem.fresh_symbol("q", "x"), ""
    if all(a.is_number for a in weights.values()):
        log_of_q = numerical_power([(a, sp.exp(-lag)) for lag, a in weights.items()])
        value = f" (about {math.exp(log_of_q):.4f})"
    raise Obstacle(
        f"the sequence changes by a factor {q}{value} at each step, for which no closed form was "
        f'found: name it with assume = ["{plain(_shares(weights, q))} = 1"]'
    )


def _shares(weights: dict[int, sp.Expr], q: sp.Expr) -> sp.Expr:
    return sp.Add(*(a / q**lag for lag, a in weights.items()))

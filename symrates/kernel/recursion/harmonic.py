"""The factor `1 - c/(t + shift)`, uniformly in c or in the shift.

The notation is that of linear.py.
"""

from __future__ import annotations

from functools import cache

import sympy as sp

from symrates.growth.exponents import NEGATIVE
from symrates.growth.terms import UNIT, Term, scaled
from symrates.kernel.ranged.sizes import is_bounded
from symrates.kernel.recursion import powers
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle
from symrates.problem.operators import Index
from symrates.problem.plain import plain


@cache
def harmonic_form(factor: sp.Expr, t: Index) -> tuple[sp.Expr, sp.Expr] | None:
    """c and the shift, if the factor is 1 - c/(t + shift)."""
    above, below = (1 - factor).as_numer_denom()
    above, below = sp.expand_mul(above), sp.expand_mul(below)
    slope = below.diff(t)
    if above.has(t) or slope.has(t) or slope == 0:
        return None
    return sp.factor_terms(above / slope), sp.expand_mul(below.xreplace({t: sp.S.Zero}) / slope)


@cache
def quadratic_form(factor: sp.Expr, t: Index) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """c, the shift and d, if the factor is 1 - c/u + d/u^2 for u = t + shift."""
    if form := harmonic_form(factor, t):
        return *form, sp.S.Zero
    divisors = (x.base for x in sp.ordered(factor.atoms(sp.Pow)) if x.has(t) and x.exp == -1)
    if not (linear := powers.power_form(next(divisors, t), t)):
        return None
    v = sp.Dummy()
    polynomial = sp.cancel(factor.xreplace({t: 1 / v - linear[1]})).as_poly(v)
    if polynomial is None or polynomial.degree() != 2 or polynomial.nth(0) != 1:
        return None
    return -polynomial.nth(1), linear[1], polynomial.nth(2)


def is_harmonic(steps: Steps, factor: sp.Expr) -> bool:
    """Whether these rules take it. One of c and the shift must be fixed."""
    form = quadratic_form(factor, steps.t)
    return (
        form is not None
        and not (steps.moving(form[0]) and (form[2] != 0 or steps.moving(form[1], steps.first)))
        and steps.algebra.term(form[0]).sign > 0
    )


def _harmonic(steps: Steps, factor: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """c and the shift.

    From u = c + 1 on, a further d/u^2 changes the product by a constant factor if d = O(u).
    """
    form, algebra = quadratic_form(factor, steps.t), steps.algebra
    if form is None or not is_harmonic(steps, factor):
        names = ", ".join(sorted(map(str, steps.moving(factor, steps.first))))
        raise Obstacle(
            f"no rule follows the product of the factors {plain(factor)} uniformly"
            f"{f' in {names}' if names else ''}: that takes a constant factor, or "
            f"1 - c/({steps.t} + shift)^theta with c > 0 and a fixed theta"
        )
    c, shift, d = form
    u = algebra.term(steps.first + shift)
    if u.sign <= 0 or (not steps.moving(c) and algebra.term(steps.first + shift - c).sign < 0):
        raise Obstacle(f"the first step in the factor {plain(factor)} may be too large")
    if (square := algebra.term(d)) and not (square.sign > 0 and is_bounded(algebra, square / u)):
        raise Obstacle(f"the squares in the factors {plain(factor)} may not have a bounded sum")
    return c, shift


def harmonic_product(steps: Steps, factor: sp.Expr) -> Term:
    """The product of the factors after the first, which is positive."""
    algebra = steps.algebra
    c, shift = _harmonic(steps, factor)
    if steps.moving(c):
        return _decayed(steps, c)  # the first factor bounds c
    ratio = algebra.term(steps.first + shift) / algebra.term(steps.end + shift)
    return ratio ** algebra.point.exponent(c)


def harmonic_response(steps: Steps, factor: sp.Expr, shape: sp.Expr) -> Term:
    """Write u for t + shift. From u = c + 1 on, the product of 1 - c/u is a power of u."""
    algebra, t = steps.algebra, steps.t
    c, shift = _harmonic(steps, factor)
    if steps.moving(c):
        return _with_any_c(steps, c, shape)
    late = algebra.term(steps.end + shift) ** algebra.point.exponent(c)
    parts = sp.Mul.make_args(shape if powers.power_form(shape, t) else sp.factor(shape))
    forms = [powers.power_form(x, t) if x.has(t) else (x, shift, sp.S.Zero) for x in parts]
    near = [f for f in forms if f and not steps.moving(f[2]) and _is_near(steps, f[1], shift)]
    if len(near) < len(forms):
        return steps.size_of_sum(shape * (t + shift) ** c) / late
    multiple, power = sp.Mul(*(f[0] for f in near)), sp.Add(*(f[2] for f in near))
    if algebra.point.sign(algebra.point.exponent(c + power) + 1) > 0:
        # The last half of the steps carries the sum.
        return steps.count * steps.at(shape, steps.end)
    return algebra.term(multiple) * steps.size_of_sum((t + shift) ** (c + power)) / late


def _is_near(steps: Steps, other: sp.Expr, shift: sp.Expr) -> bool:
    """Whether t + other has the order of t + shift, which is at least a constant."""
    gap, algebra = sp.cancel(other - shift), steps.algebra
    is_large = not algebra.signs(algebra.terms(steps.first + other - 1)) & NEGATIVE
    return gap == 0 or (is_large and not steps.moving(gap))


def _decayed(steps: Steps, c: sp.Expr) -> Term:
    """N^-c, for a bounded c."""
    algebra = steps.algebra
    return algebra.exp(scaled(algebra.terms(c), -algebra.log(steps.count)))


def _with_any_c(steps: Steps, c: sp.Expr, shape: sp.Expr) -> Term:
    """For b = t^-(k + 1), N^-k times the sum of `(t/N)^(c - k)/t`; or b, once c exceeds N."""
    algebra, germs = steps.algebra, steps.germs
    if steps.moving(shape) or algebra.point.sign(
        (growth := germs.lead(germs.of(shape)).growth).logs
    ):
        raise Obstacle(
            f"with steps {plain(c)}/{steps.t}, the added term must be a fixed power of {steps.t}"
        )
    gap = algebra.summed([*algebra.terms(c), algebra.constant(growth.power + 1)])
    length = algebra.extreme([steps.log, UNIT / abs(gap)], False) if gap else steps.log
    if gap.sign < 0:
        return length * _decayed(steps, c)
    return algebra.summed([length * steps.count, UNIT]) * steps.size(growth)

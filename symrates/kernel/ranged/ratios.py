"""The ratio test, for sums with factorials: Taylor remainders, Poisson tails, Hamming balls.

If each term is at most a fixed share of the one before, the sum has the order of the first.
"""

from __future__ import annotations

import sympy as sp

from symrates.growth.exponents import NEGATIVE, POSITIVE
from symrates.growth.terms import UNIT, collected
from symrates.kernel.ranged.inside import Divide, Inside
from symrates.kernel.ranged.sizes import MARGIN
from symrates.kernel.ranged.span import HIGH, LOW
from symrates.problem.nodes import substituted


def has_factorial(body: sp.Expr, index: sp.Symbol) -> bool:
    return any(part.has(index) for part in body.atoms(sp.factorial, sp.binomial))


def dominant_end(inside: Inside, body: sp.Expr) -> int | None:
    """The end whose term has the order of the sum, if the test finds one."""
    t, span = inside.symbol, inside.span
    if (step := term_ratio(body, t)) is None:
        return None
    if inside.setting.varying(step) == {t} and step.is_rational_function(t):
        # A fixed ratio that tends to 0 is above 1/2 for a fixed number of terms alone.
        above, below = sp.fraction(sp.together(step))
        if all(f.is_positive for f in (above, below)) and sp.degree(above, t) < _degree(below, t):
            return LOW
    try:
        if (ratio := inside.term(step)).sign <= 0:
            return None
        if not inside.signs(collected([ratio, -UNIT * (1 - MARGIN)])) & POSITIVE:
            return LOW
        is_rising = not inside.signs(collected([ratio, -UNIT * (1 + MARGIN)])) & NEGATIVE
    except Divide as division:
        if division.inside is inside and division.root is not None:
            return None
        raise
    return HIGH if is_rising and span.high is not sp.oo else None


def term_ratio(body: sp.Expr, t: sp.Symbol) -> sp.Expr | None:
    """The term at t + 1, over the term at t."""
    steps = [_step(factor, t) for factor in sp.Mul.make_args(body)]
    return None if None in steps else sp.Mul(*steps)


def _degree(polynomial: sp.Expr, t: sp.Symbol) -> int:
    leading = sp.Poly(polynomial, t)
    return int(leading.degree()) if leading.LC().is_positive else -1


def _step(factor: sp.Expr, t: sp.Symbol) -> sp.Expr | None:
    if not factor.has(t):
        return sp.S.One
    base, exponent = factor.as_base_exp()
    if exponent.has(t):
        rise = _rise(exponent, t)
        return None if base.has(t) or rise.has(t) else base**rise
    if isinstance(base, sp.binomial):
        n, k = base.args
        top, first, second = (_factorial_step(z, t) for z in (n, k, n - k))
        return (top / first / second) ** exponent if top and first and second else None
    if isinstance(base, sp.factorial):
        step = _factorial_step(base.args[0], t)
        return None if step is None else step**exponent
    if has_factorial(base, t) or not base.is_positive:
        return None
    return (base.xreplace({t: t + 1}) / base) ** exponent


def _rise(formula: sp.Expr, t: sp.Symbol) -> sp.Expr:
    return sp.expand_mul(substituted(formula, {t: t + 1}).doit(deep=True) - formula.doit())


def _factorial_step(z: sp.Expr, t: sp.Symbol) -> sp.Expr | None:
    rise, z = _rise(z, t), z.doit()
    if rise not in range(-4, 5):
        return None
    return sp.Mul(*(z + i for i in range(1, rise + 1))) / sp.Mul(*(z - i for i in range(-rise)))

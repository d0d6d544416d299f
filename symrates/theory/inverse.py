"""The point from which a falling function stays below a level.

`sympy.solve` returns roots without saying which is the right one, or for which values of the other
symbols. The forms here have exactly one crossing, for all positive values.
"""

from __future__ import annotations

import sympy as sp

from symrates.errors import Undecided
from symrates.problem.plain import plain


def falls_to(function: sp.Expr, x: sp.Symbol, level: sp.Expr) -> sp.Expr:
    """The least x from which `function <= level`, given that it starts above the level."""
    factor, shape = sp.powsimp(function, combine="exp").as_independent(x, as_Add=False)
    if factor.is_positive and isinstance(shape, sp.Min | sp.Max):
        # A constant under a min, as in min(1, tail), is part of starting above the level.
        parts = [part for part in shape.args if part.has(x) or isinstance(shape, sp.Max)]
        return shape.func(*(falls_to(factor * part, x, level) for part in parts))
    base, exponent = shape.as_base_exp()
    if factor.is_positive and exponent.has(x) and not base.has(x):
        shift, growth = (-exponent * sp.log(base)).as_independent(x, as_Add=True)
        height = sp.Dummy(positive=True)
        return _rises_to(growth, x, height).xreplace({height: sp.log(factor / level) - shift})
    return _rises_to(1 / function, x, 1 / level)


def _rises_to(function: sp.Expr, x: sp.Symbol, height: sp.Expr) -> sp.Expr:
    """The least x from which `function >= height`, for a positive height."""
    factor, shape = sp.expand_power_base(function).as_independent(x, as_Add=False)
    if factor.is_positive and isinstance(shape, sp.Min | sp.Max):
        last = sp.Max if isinstance(shape, sp.Min) else sp.Min
        return last(*(_rises_to(factor * part, x, height) for part in shape.args))
    base, power = sp.powsimp(shape).as_base_exp()
    if factor.is_positive and base == x and power.is_positive and not power.has(x):
        return (height / factor) ** (1 / power)
    above, below = sp.fraction(sp.together(function))
    if below.is_negative:
        above, below = -above, -below
    quadratic = sp.expand(above - height * below).as_poly(x)
    if below.is_positive and quadratic is not None and quadratic.degree() in (1, 2):
        c, b, a = (quadratic.nth(k) for k in range(3))
        # The product of the roots is negative, so just one of them is positive.
        if c.is_negative and a.is_positive:
            middle = -b / (2 * a)
            return middle + sp.sqrt(sp.expand(middle**2 - c / a))
        if c.is_negative and a.is_zero and b.is_positive:
            return -c / b
    raise Undecided(
        f"cannot invert {plain(function)} in {x}: it must grow as a power of {x}, as a ratio "
        "that leads to a quadratic, or as a min or max of those"
    )

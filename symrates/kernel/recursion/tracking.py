"""A factor `1 - a(t)` that forgets faster than the level b/a moves, uniformly in all symbols.

The notation is that of linear.py. Let 0 < a <= 1 never rise, with the sum S(t) from t on.
If the slope of log(b/a) lies between -3*a/4 and a multiple of a, then b(t)*P(t + 1) is at most the
order of `a(t)*exp(-S(t)/4)` times the last level, and has that order while S(t) is small.
"""

from __future__ import annotations

import sympy as sp

from symrates.growth.terms import UNIT, Term
from symrates.kernel.ranged.sizes import is_bounded
from symrates.kernel.recursion.steps import Steps

_SLOPES = sp.Rational(-3, 4), 16


def tracks(steps: Steps, factor: sp.Expr, shape: sp.Expr) -> bool:
    a = sp.factor(1 - factor)
    if (a * shape).has(sp.Min, sp.Max, sp.floor, sp.ceiling, sp.Abs):
        return False
    slope = sp.diff(shape, steps.t) / shape - a.diff(steps.t) / a
    least, most = _SLOPES
    margins = (sp.factor(x) for x in (factor, slope / a - least, most - slope / a))
    return (
        steps.is_positive(a)
        and steps.never_rises(a)
        and all(steps.is_positive(x, strictly=False) for x in margins)
    )


def response(steps: Steps, factor: sp.Expr, shape: sp.Expr) -> Term:
    a, share = sp.factor(1 - factor), UNIT
    if not is_bounded(steps.algebra, UNIT / steps.at(a, steps.first)):
        share = steps.algebra.extreme([UNIT, steps.size_of_sum(a)], False)
    # A schedule such as 1 - t/T is made for its steps alone.
    last = steps.end - int(bool((a * shape).free_symbols & steps.end.free_symbols))
    return steps.at(shape, last) / steps.at(a, last) * share

"""The filter `prod(1 - m*g(t), t, ..)` of a step-size schedule, where m holds the outer index.

Let S be the sum of g. With its factors between 0 and 1, the filter is at most exp(-m*S), and at
least 1/2 where m*S <= 1/2. If the range reaches m = 0 and the rest of the body is built from
powers, a constant factor in S does not change the order of the whole. So exp(-m*S) may stand for
the filter.
"""

from __future__ import annotations

import sympy as sp

from symrates.kernel.algebra import Algebra
from symrates.kernel.ranged.classical import Rewriting
from symrates.kernel.ranged.inside import Inside
from symrates.kernel.ranged.sizes import bare
from symrates.kernel.ranged.span import is_whole
from symrates.kernel.recursion.steps import Steps
from symrates.problem.operators import Integral, Prod, Ranged, Sum, Sup


def filtered(algebra: Algebra, whole: Ranged) -> Rewriting | None:
    body, s, low, high = whole.args
    rest, power = body.as_independent(Prod, as_Add=False)
    product, k = power.as_base_exp()
    if (
        isinstance(algebra, Inside)
        or not (isinstance(whole, Sum | Integral | Sup) and isinstance(product, Prod))
        or not (k.is_Integer and k > 0 and _is_made_of_powers(algebra, rest, s))
        or not all(is_whole(algebra, end) and not end.has(s) for end in product.args[2:])
    ):
        return None
    t = product.index
    g, m = (1 - product.body).as_independent(s, as_Add=False)
    if (
        not (g.has(t) and m.as_base_exp()[0] == s)
        or m.has(t)
        or not _is_made_of_powers(algebra, m, s)
    ):
        return None
    slope = algebra.term(m.as_base_exp()[1]).sign
    calm, steep = (low, high)[:: slope or 1]
    if calm != (0 if slope > 0 else sp.oo) or steep is sp.oo or algebra.term(steep).sign <= 0:
        return None
    if whole.is_discrete and not (slope < 0 and is_whole(algebra, low)):
        return None
    steps = Steps(algebra, t, product.low, product.high + 1)
    steps.require_positive(g, "the step size")
    steps.require_positive(1 - g * m.xreplace({s: steep}), "the least factor", strictly=False)
    if not (total := algebra.term(Sum(g, *product.args[1:]))):
        return None
    cutoff = sp.exp(-m * algebra.setting.expression(bare(total)))
    reason = "The product cuts off as the exponential of minus the sum of its steps does."
    return Rewriting(whole.func(rest * cutoff, s, low, high), reason)


def _is_made_of_powers(algebra: Algebra, formula: sp.Expr, s: sp.Symbol) -> bool:
    """From fixed powers of s and positive factors, without a difference."""
    if formula == s or not formula.has(s):
        return formula == s or algebra.term(formula).sign > 0
    if formula.is_Pow:
        is_fixed = not (formula.exp.has(s) or algebra.setting.varying(formula.exp))
        return is_fixed and _is_made_of_powers(algebra, formula.base, s)
    is_plain = isinstance(formula, sp.Add | sp.Mul | sp.Min | sp.Max)
    return is_plain and all(_is_made_of_powers(algebra, part, s) for part in formula.args)

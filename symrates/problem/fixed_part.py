"""The part of a bound that no tuning changes, over which an excess is counted."""

from __future__ import annotations

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.problem.model import Problem
from symrates.problem.nodes import symbols_in

_HIGHEST_POWER = 8


def fixed_and_tuned(problem: Problem) -> tuple[sp.Expr, sp.Expr]:
    """The bound's terms with no tuned symbol, and the rest. Products are multiplied out."""

    def moves(formula: sp.Expr) -> bool:
        return not symbols_in(formula).isdisjoint(problem.tune) or formula.has(AppliedUndef)

    def split(formula: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """The fixed and the tuned part, which add up to the formula."""
        if not moves(formula):
            return formula, sp.S.Zero
        if formula.is_Add:
            fixed, tuned = zip(*map(split, formula.args), strict=True)
            return (sp.Add(*fixed), sp.Add(*tuned)) if any(fixed) else (sp.S.Zero, formula)
        base, exponent = formula.as_base_exp()
        if exponent == -1:
            # 1/(a - x) is 1/a + x/(a*(a - x)). With a + x the tuned part would be negative.
            limit, rest = split(base)
            if limit.is_positive and rest.is_negative:
                return 1 / limit, -rest * formula / limit
        if formula.is_Mul:
            factors = formula.args
        elif base.is_Add and exponent.is_Integer and 1 < abs(exponent) <= _HIGHEST_POWER:
            factors = (base ** sp.sign(exponent),) * abs(int(exponent))
        else:
            return sp.S.Zero, formula
        fixed, tuned = zip(*map(split, factors), strict=True)
        # Multiplied out, a high power of a difference is no longer seen to be positive.
        is_mixed = len(factors) > 3 and formula.is_Pow and not tuned[0].is_positive
        if is_mixed or not all(fixed):
            return sp.S.Zero, formula
        terms = (sp.Mul(*fixed[:i], tuned[i], *factors[i + 1 :]) for i in range(len(factors)))
        return sp.Mul(*fixed), sp.Add(*terms)

    terms, scale = sp.Add.make_args(problem.bound.value), {problem.scale_symbol}
    if all(moves(term) or symbols_in(term) & scale for term in terms):
        return split(problem.bound.value)
    # Beside a typed constant such as E, the s/n in s/(n*(1 - x)) is a part of the excess over E.
    whole = [term for term in terms if moves(term) and symbols_in(split(term)[0]) & scale]
    fixed, tuned = split(sp.Add(*(term for term in terms if term not in whole)))
    return fixed, sp.Add(tuned, *whole)

"""Symbols in exponents that are sizes, as T is in `(1 - mu*gamma)^T`, `2^T` or `T*rho^T`.

Were T a parameter, a factor such as 2^T would vanish into the constant that a rate hides. Each
power gives evidence on the symbols in its exponent, and the strongest evidence decides.
"""

from __future__ import annotations

from enum import IntEnum

import sympy as sp
from mpmath import mpf

from symrates.problem.model import Problem
from symrates.problem.nodes import extreme_members, node, symbols_in
from symrates.problem.points import holds

# In (1 + x)^T these count steps, while in (1 + x)^p the exponent is an order of growth.
NAMES_OF_COUNTS = frozenset("HKMNTkmnt")


class _Evidence(IntEnum):
    """From the weakest to the strongest. Here x is tuned, T is a count's letter and p is not."""

    COUNT = 1  # 2^p, p*rho^p
    ORDER = 2  # n^p, (1 + x)^p
    LIKELY_COUNT = 3  # rho^T, (x/(1 + x))^T, (1 - x)^p
    SMOOTHNESS = 4  # x^p, x^T
    SURE_COUNT = 5  # (1 - x)^T


def counts_in_exponents(problem: Problem) -> set[sp.Symbol]:
    outside: set[sp.Symbol] = set()
    powers: list[sp.Pow] = []

    def visit(tree: sp.Basic) -> None:
        if (meaning := problem.evaluator.meaning(tree)) is not None:
            visit(meaning)
        elif tree.is_Symbol:
            outside.add(tree)
        elif tree.is_Pow:
            powers.append(tree)
            visit(tree.base)
        else:
            for member in tree.args:
                visit(member)

    for formula in problem.stated:
        visit(formula.written)
    strongest: dict[sp.Symbol, _Evidence] = {}
    for power in powers:
        for x in problem.evaluator.outline(power.exp).symbols:
            found = _evidence(problem, problem.evaluate(power.base), x, x in outside)
            strongest[x] = max(found, strongest.get(x, found))
    orders = _Evidence.ORDER, _Evidence.SMOOTHNESS
    return {x for x, found in strongest.items() if found not in orders}


def _evidence(problem: Problem, base: sp.Expr, x: sp.Symbol, is_factor: bool) -> _Evidence:
    """What a power of this base says of x. A factor stands outside exponents too."""
    if base.is_Pow and not base.exp.is_number:  # as for R in ((1 - x)^K)^R
        base = base.base
    is_tuned, is_letter = base.has(*problem.tune), x.name in NAMES_OF_COUNTS
    sums = [s for s in extreme_members(base) if s.is_Add and any(t.is_number for t in s.args)]
    is_contraction = any(t.could_extract_minus_sign() for s in sums for t in s.args)
    if is_tuned and is_contraction:
        return _Evidence.SURE_COUNT if is_letter else _Evidence.LIKELY_COUNT
    if is_tuned and not (sums or _may_near_one(base)):
        return _Evidence.SMOOTHNESS
    # In n^k the base is the size.
    holds_a_size = any(y.name in {*NAMES_OF_COUNTS, "d"} for y in symbols_in(base))
    if is_letter and (sums or not holds_a_size or _may_near_one(base)):
        return _Evidence.LIKELY_COUNT
    is_count = base.is_number or is_contraction or (is_factor and (sums or not is_tuned))
    return _Evidence.COUNT if is_count else _Evidence.ORDER


def _may_near_one(base: sp.Expr) -> bool:
    """Whether it seems to tend to 1 as one of its symbols goes to 0 or to infinity."""
    is_near = node(sp.Lt, [(base - 1) ** 2, sp.Rational(1, 10**6)])
    others = dict.fromkeys(symbols_in(base), mpf(0.3))
    return any(holds(is_near, others | {x: mpf(end)}) for x in others for end in (1e-12, 1e12))

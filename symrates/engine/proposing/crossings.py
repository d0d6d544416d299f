"""Where two exponential terms meet, if their exponents are not monomials.

In `exp(-n*x^2) + exp(-2*n*(1 - x))` that is the root of a quadratic, which elimination misses.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

import sympy as sp

from symrates.problem.model import Problem


def crossings(problem: Problem) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Values of the one tuned symbol, each with the size of the terms that meet there."""
    if len(problem.tune) != 1 or problem.schedules:
        return
    (x,) = problem.tune
    for pair in combinations(sp.Add.make_args(problem.bound.value), 2):
        first, second = (_log(term, x) for term in pair)
        gap = sp.numer(sp.together(first - second))
        if gap.is_polynomial(x) and sp.degree(gap, x) in (1, 2):
            simpler = min(pair, key=lambda term: sp.count_ops(_log(term, x)))
            for root in sp.roots(sp.Poly(gap, x)):
                if not root.is_nonpositive:
                    yield root, simpler.xreplace({x: root})


def _log(term: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """The log of a term, without its number and its plain powers of x."""
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(term.as_coeff_Mul()[1]))
    return sp.Add(*(exponent * sp.log(base) for base, exponent in powers if base != x))

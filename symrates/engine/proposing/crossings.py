"""Where two exponential terms meet, if their exponents are not monomials.

In `exp(-n*x^2) + exp(-2*n*(1 - x))` that is the root of a quadratic, which elimination misses.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

import sympy as sp

from symrates.problem.model import Problem


def crossings(problem: Problem) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Values of the one tuned symbol, each with the size of the terms that meet there."""
    if len(problem.tune) != 1 or problem.schedules:
        return
    (x,) = problem.tune
    moving = [symbol for symbol in (problem.scale_symbol, *problem.keep) if symbol is not None]
    for pair in combinations(sp.Add.make_args(problem.bound.value), 2):
        # A power of x in front of an exponential is frozen where the exponents alone meet.
        for rough in _roots([_frozen(term, x, sp.S.One) for term in pair], x):
            order = rough.as_independent(*moving, as_Add=False)[1]
            terms = [_frozen(term, x, order) for term in pair]
            simpler = min(terms, key=lambda t: (not _log(t).is_polynomial(x), sp.count_ops(t)))
            for root in _roots(terms, x):
                yield root, simpler.xreplace({x: root})


def _frozen(term: sp.Expr, x: sp.Symbol, value: sp.Expr) -> sp.Expr:
    """The term without its number, and with the value in its plain powers of x."""
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(term.as_coeff_Mul()[1]))
    return sp.Mul(*((value if base == x else base) ** exponent for base, exponent in powers))


def _log(term: sp.Expr) -> sp.Expr:
    return sp.expand_log(sp.log(term), force=True)


def _roots(pair: Sequence[sp.Expr], x: sp.Symbol) -> list[sp.Expr]:
    """Where the two terms are equal, if that takes an equation of degree 1 or 2."""
    gap = sp.numer(sp.together(_log(pair[0]) - _log(pair[1])))
    if not (gap.is_polynomial(x) and sp.degree(gap, x) in (1, 2)):
        return []
    return [root for root in sp.roots(sp.Poly(gap, x)) if not root.is_nonpositive]

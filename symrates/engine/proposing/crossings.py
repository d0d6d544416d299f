"""Where two exponential terms meet, or one is least, if the exponents are not monomials.

In `exp(-n*x^2) + exp(-2*n*(1 - x))` that is the root of a quadratic, which elimination misses.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import sympy as sp

from symrates.deadline import Deadline
from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import is_exponential_in

_SECONDS = 4


def crossings(problem: Problem) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Values of the one tuned symbol, each with the size of the terms that meet there."""
    if len(problem.tune) != 1 or problem.schedules:
        return
    (x,) = problem.tune
    moving = [symbol for symbol in (problem.scale_symbol, *problem.keep) if symbol is not None]
    for pair in combinations(sp.Add.make_args(problem.bound.value), 2):
        yield from _to_first_order(pair, x, moving)
        # A power of x in front of an exponential is frozen where the exponents alone meet.
        for rough in _roots([_frozen(term, x, sp.S.One) for term in pair], x):
            order = rough.as_independent(*moving, as_Add=False)[1]
            terms = [_frozen(term, x, order) for term in pair]
            simpler = min(terms, key=lambda t: (not _log(t).is_polynomial(x), sp.count_ops(t)))
            for root in _roots(terms, x):
                yield root, simpler.xreplace({x: root})


def bottoms(problem: Problem) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Where the exponent of a single term stands still, as x*log(x/n) does at x = n/e."""
    bound = problem.bound.value
    if len(problem.tune) != 1 or problem.schedules or bound.is_Add:
        return
    (x,) = problem.tune
    smooth = bound.replace(sp.factorial, lambda z: sp.sqrt(z) * z**z * sp.exp(-z))
    fast, slow = _fast_and_slow(smooth, x)
    exponent = _log(fast)
    constant, moving = sp.expand(exponent.diff(x)).as_independent(x, as_Add=True)
    if moving != 0 and not (factor := moving / sp.log(x)).has(x):
        root = sp.exp(sp.expand(-constant / factor))
        least = sp.expand(exponent.xreplace({x: root}), force=True)
        yield root, slow.xreplace({x: root}) * sp.exp(least)


def _to_first_order(
    pair: Sequence[sp.Expr], x: sp.Symbol, moving: Sequence[sp.Symbol]
) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """For `P*exp(a*x^j) + Q*exp(b*x^k)`: where the exponents meet, moved to make up for P/Q.

    The shift is a power of `1 + small`, such that both exponents hold whole powers of that sum.
    """
    parts = [_fast_and_slow(t, x) for t in pair]
    exponents = [_log(fast) for fast, _ in parts]
    (a, j), (b, k) = (w.as_coeff_exponent(x) for w in exponents)
    if not (j.is_Rational and k.is_Rational and j * k < 0 and (b / a).is_positive):
        return
    root = (b / a) ** (1 / (j - k))
    order, exponent = root.as_independent(*moving, as_Add=False)[1], a * root**j
    p, q = (slow.xreplace({x: order}).as_independent(*moving, as_Add=False)[1] for _, slow in parts)
    if p != q and not (a.has(x) or b.has(x)):
        degree = sp.ilcm(j.q, k.q)
        small = _log(q / p) / (exponent * degree * (j - k))
        yield root * (1 + small) ** degree, sp.exp(exponent) * (q**j / p**k) ** (1 / (j - k))


def _fast_and_slow(term: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    """The product of its factors with x in the exponent, and that of the others."""
    fast, slow = sp.sift(sp.Mul.make_args(term), lambda f: is_exponential_in(f, x), binary=True)
    return sp.Mul(*fast), sp.Mul(*slow)


def contraction(problem: Problem) -> tuple[sp.Expr, sp.Pow] | None:
    """D and q(x)^T, if the bound is their product, T varies, and q does not see the scale."""
    if len(problem.tune) != 1 or problem.bound.value.is_Add:
        return None
    fixed, moving = problem.bound.value.as_independent(*problem.tune, as_Add=False)
    if not moving.is_Pow or moving.exp.has(*problem.tune):
        return None
    is_count = moving.exp.free_symbols & {problem.scale_symbol, *problem.keep}
    of_factor = moving.base.free_symbols.union(*(f.value.free_symbols for f in problem.require))
    return (fixed, moving) if is_count and problem.scale_symbol not in of_factor else None


def contractions(problem: Problem) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """For `D*q(x)^T`, the exact optima of q. Its order alone would not give that of the power."""
    if (parts := contraction(problem)) is None:
        return
    fixed, moving = parts
    from symrates.engine.exact.joining import optima

    factor = replace(problem, bound=Formula(moving.base, moving.base))
    for exact in (optimum.exact for optimum in optima(factor, Deadline(_SECONDS))):
        if exact and exact.attained:
            yield exact.tuning[problem.tune[0]], fixed * exact.value**moving.exp


def _frozen(term: sp.Expr, x: sp.Symbol, value: sp.Expr) -> sp.Expr:
    """The term without its number, and with the value in its plain powers of x."""
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(term.as_coeff_Mul()[1]))
    return sp.Mul(*((value if b == x and not k.has(x) else b) ** k for b, k in powers))


def _log(term: sp.Expr) -> sp.Expr:
    return sp.expand_log(sp.log(term), force=True)


def _roots(pair: Sequence[sp.Expr], x: sp.Symbol) -> list[sp.Expr]:
    """Where the two terms are equal, if that takes an equation of degree 1 or 2."""
    gap = sp.numer(sp.together(_log(pair[0]) - _log(pair[1])))
    if not (gap.is_polynomial(x) and sp.degree(gap, x) in (1, 2)):
        return []
    return [root for root in sp.roots(sp.Poly(gap, x)) if not root.is_nonpositive]

"""The leading term of the log of an exponential optimum, as the sharp constant of another problem.

The log of a sum is the largest log of its terms, to within a bounded amount. So the optimum is
about exp(z) for the least z above all those logs, or exp(-z) for the largest z with -z above them.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import conjuncts, node, plus_and_minus


def in_logs(problem: Problem) -> Iterator[Problem]:
    """The problem in z for a bound that grows, then that for one that decays."""
    if problem.goal != "min" or problem.scale is None or problem.keep or problem.recursion:
        return
    terms = [[*_powers(term)] for term in terms_of(problem.bound.value)]
    powers = [pair for term in terms for pair in term]
    is_exponential = any(exponent.has(*problem.tune) for _, exponent in powers)
    if not (is_exponential and all(_is_positive(problem, base) for base, _ in powers)):
        return
    z, moving = problem.fresh_symbol("z", "w", "y"), (problem.scale_symbol, *problem.tune)
    logs = [sp.Add(*(k * sp.log(b) for b, k in term)).expand(log=False) for term in terms]
    logs = [log.as_independent(*moving, as_Add=True)[1] for log in logs]
    for side in (1, -1):
        limits = [_not_positive(problem, log - side * z) for log in logs]
        yield replace(
            problem,
            bound=Formula(z**side, z**side),
            tune=(*problem.tune, z),
            require=(*problem.require, *(Formula(limit, limit) for limit in limits)),
        )


def _powers(term: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Its bases and exponents, up to a constant factor."""
    for base, exponent in (factor.as_base_exp() for factor in sp.Mul.make_args(term)):
        if isinstance(base, sp.factorial) and exponent.is_number:
            yield from ((b, k * exponent) for b, k in _powers(stirling(*base.args)))
        else:
            yield base, exponent


def _is_positive(problem: Problem, formula: sp.Expr) -> bool:
    """Whether SymPy sees it, for a large scale and under conditions such as x >= 3."""
    large = sp.exp(1 + sp.Dummy(positive=True))
    values = {problem.scale_symbol: large if problem.scale_grows else 1 / large}
    for limit in (c for condition in problem.require for c in conjuncts(condition.value)):
        is_limit = isinstance(limit, sp.Le | sp.Lt | sp.Ge | sp.Gt) and limit.gts in problem.tune
        if is_limit and limit.lts.is_number and limit.lts > 0:
            values[limit.gts] = limit.lts + sp.Dummy(nonnegative=True)
    return bool(formula.xreplace(values).is_positive)


def _not_positive(problem: Problem, total: sp.Expr) -> sp.Basic:
    """As a comparison of two sums. `z <= a*exp(w)` becomes `log(z/a) <= w`."""
    small, large = plus_and_minus(total)
    for factor in sp.Mul.make_args(large) if small.is_positive and large.is_positive else ():
        base, exponent = factor.as_base_exp()
        if exponent.has(*problem.tune) and base.is_positive:
            return node(sp.Le, [sp.log(small * factor / large), exponent * sp.log(base)])
    return node(sp.Le, [small, large])


def terms_of(bound: sp.Expr) -> list[sp.Expr]:
    """The terms of a sum or a max, each with the factors around it."""
    factors = list(sp.Mul.make_args(bound))
    for i, total in enumerate(factors):
        if isinstance(total, sp.Add | sp.Max):
            rest = factors[:i] + factors[i + 1 :]
            return [term for member in total.args for term in terms_of(sp.Mul(*rest, member))]
    return [bound]


def stirling(z: sp.Expr) -> sp.Expr:
    """Within a factor of 3 of z!, for z > 0."""
    return sp.sqrt(1 + z) * z**z * sp.exp(-z)

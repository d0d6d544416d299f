"""Which symbols `assume` lets be zero or negative. All others are positive."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp

from symrates.errors import InputError
from symrates.problem.evaluate import Evaluator
from symrates.problem.nodes import MIRRORED, comparisons


def signed_symbols(assume: Iterable[sp.Basic], evaluator: Evaluator) -> set[sp.Symbol]:
    """The symbols that `s >= 0`, `2*a + 1 > 0`, `a < 0` or `a > -b` give another lower limit.

    `s > k` and `a + b > 0` give none. The trees are on positive symbols.
    """
    signed = set()
    for comparison in (c for condition in assume for c in comparisons(condition)):
        try:
            left, right = map(evaluator.value, comparison.args)
        except InputError:
            continue  # such as sqrt(-a) < 1; it is evaluated again once the signs are known
        relation = comparison.rel_op
        if len(left.free_symbols | right.free_symbols) == 1:
            left, right = left - right, sp.S.Zero
            readings = [(left, relation, right), (-left, MIRRORED[relation], right)]
        else:
            readings = [(left, relation, right), (right, MIRRORED[relation], left)]
        for side, relation, other in readings:
            if line := _rising_line(side):
                symbol, offset = line
                if _reaches_zero(relation, other - offset):
                    signed.add(symbol)
    return signed


def _rising_line(side: sp.Expr) -> tuple[sp.Symbol, sp.Expr] | None:
    """(x, b) if the side is a*x + b for numbers a > 0 and b."""
    terms = [term for term in sp.Add.make_args(side) if not term.is_number]
    if len(terms) != 1:
        return None
    factors = [factor for factor in sp.Mul.make_args(terms[0]) if not factor.is_number]
    if len(factors) == 1 and factors[0].is_Symbol and terms[0].is_positive:
        return factors[0], side - terms[0]
    return None


def _reaches_zero(relation: str, limit: sp.Expr) -> bool:
    if relation == "!=" or (relation == ">" and limit is sp.S.Zero):
        return False
    return bool(limit.is_nonpositive)

"""A rate in the plain syntax: with its symbolic powers gathered, or its numbers in decimals."""

from __future__ import annotations

import sympy as sp

from symrates.problem.gathering import gather
from symrates.problem.nodes import node
from symrates.problem.plain import plain

_HIGHEST_ROOT, _LONGEST_FRACTION, _DIGITS = 9, 99, 5


def gathered(formula: sp.Expr) -> str:
    return plain(_gather(formula), written=False)


def has_awkward_powers(formula: sp.Expr) -> bool:
    """Decimals in a bound give high roots and long fractions, from which nobody can read a size."""
    powers = (power for power in formula.atoms(sp.Pow) if power.exp.is_Rational)
    return any(p.exp.q > (_HIGHEST_ROOT if p.base.is_number else _LONGEST_FRACTION) for p in powers)


def in_decimals(formula: sp.Expr) -> str:
    return str(sp.nfloat(formula, _DIGITS, exponent=True)).replace("**", "^")


def with_decimal_factors(formula: sp.Expr) -> sp.Expr:
    """An unevaluated tree with a decimal for the number in front of each term."""
    if formula.free_symbols and formula.func in (sp.Add, sp.Min, sp.Max):
        members = formula.args
        if formula.is_Add:
            numbers, others = sp.sift(members, lambda x: x.is_number, binary=True)
            members = [*others, sp.Add(*numbers)] if numbers else members
        return node(formula.func, [*map(with_decimal_factors, members)])
    number, rest = formula.as_independent(*formula.free_symbols, as_Add=False)
    if not has_awkward_powers(number):
        return formula
    factors = [number.evalf(_DIGITS), *(sp.Mul.make_args(rest) if rest != 1 else ())]
    return node(sp.Mul, factors)


def readable(formula: sp.Expr) -> str:
    """For a place where an approximation will do."""
    return in_decimals(formula) if has_awkward_powers(formula) else gathered(formula)


def _gather(tree: sp.Expr) -> sp.Expr:
    if tree.func in (sp.Add, sp.Min, sp.Max):
        return node(tree.func, [*map(_gather, tree.args)])
    if tree.is_Pow and tree.base.is_Add:
        return node(sp.Pow, [_gather(tree.base), tree.exp])
    if not tree.is_Mul:
        return tree
    symbolic = [factor for factor in tree.args if factor.is_Pow and factor.exp.free_symbols]
    factors = [factor for factor in tree.args if factor not in symbolic]
    for base, exponent, apart in gather(sp.S.One, symbolic)[1]:
        whole = node(sp.Pow, [base, exponent])
        factors += min(
            apart, (whole,), key=lambda powers: sum(len(plain(p, written=False)) for p in powers)
        )
    return node(sp.Mul, factors)

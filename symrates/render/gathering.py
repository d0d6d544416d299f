"""Powers as a person gathers them, with a shared exponent written once.

    n^(-s/(2*s + 1))*log(n)^(s/(2*s + 1))    is    (log(n)/n)^(s/(2*s + 1))

A base under a symbolic power is positive, so the two are equal.
"""

from __future__ import annotations

from math import gcd

import sympy as sp

from symrates.problem.nodes import node, power, product
from symrates.problem.plain import plain


def gathered(formula: sp.Expr) -> str:
    """An evaluated expression in the plain syntax, gathered wherever that makes it shorter."""
    return plain(_gather(formula), written=False)


def _gather(tree: sp.Expr) -> sp.Expr:
    if tree.func in (sp.Add, sp.Min, sp.Max):
        return node(tree.func, [*map(_gather, tree.args)])
    if not tree.is_Mul:
        return tree
    factors: list[sp.Expr] = []
    by_denominator: dict[sp.Expr, list[sp.Pow]] = {}
    for factor in tree.args:
        if factor.is_Pow and factor.exp.free_symbols:
            below = sp.fraction(factor.exp)[1].as_coeff_Mul()[1]
            by_denominator.setdefault(below, []).append(factor)
        else:
            factors.append(factor)
    for powers in by_denominator.values():
        factors += _under_one_exponent(powers) if len(powers) > 1 else powers
    return node(sp.Mul, factors)


def _under_one_exponent(powers: list[sp.Pow]) -> list[sp.Expr]:
    numbers, rests = zip(*(factor.exp.as_coeff_Mul() for factor in powers), strict=True)
    shared = sp.Mul(*set.intersection(*(set(sp.Mul.make_args(rest)) for rest in rests)))
    if shared == 1:
        return powers
    sign = 1 if any(number.p > 0 for number in numbers) else -1
    unit = sp.Rational(sign * gcd(*(x.p for x in numbers)), gcd(*(x.q for x in numbers)))
    inner = [
        power(factor.base, number / unit * (rest / shared))
        for factor, number, rest in zip(powers, numbers, rests, strict=True)
    ]
    whole = node(sp.Pow, [product(inner), unit * shared])
    apart = sum(len(plain(factor, written=False)) for factor in powers)
    return [whole] if len(plain(whole, written=False)) < apart else powers

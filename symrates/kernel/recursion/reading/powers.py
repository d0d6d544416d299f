"""What the readers of all kinds share: an inequality as a sum of powers of its terms."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import TypeAlias

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.obstacles import Obstacle
from symrates.problem.operators import Index
from symrates.problem.plain import plain

#: A sum of `coefficient * term^power`, by term and power. The free part has the key FREE.
Powers: TypeAlias = dict[tuple[sp.Expr, sp.Expr], sp.Expr]
FREE = (sp.S.One, sp.S.One)
#: A term at a fixed index, and its bound.
Start: TypeAlias = tuple[AppliedUndef, sp.Expr]


def powers_of(tree: sp.Expr, terms: set[AppliedUndef]) -> Powers:
    """The tree multiplied out in the terms alone."""
    if not tree.has(*terms):
        return {FREE: tree}
    if tree in terms:
        return {(tree, sp.S.One): sp.S.One}
    total: Powers = {}
    if tree.is_Add:
        for key, coefficient in (x for part in tree.args for x in powers_of(part, terms).items()):
            total[key] = total.get(key, 0) + coefficient
        return {key: coefficient for key, coefficient in total.items() if coefficient != 0}
    is_square = tree.is_Pow and tree.exp == 2 and tree.base.is_Add
    if tree.is_Mul or is_square:
        factors = [tree.base] * 2 if is_square else tree.args
        for choice in product(*(powers_of(factor, terms).items() for factor in factors)):
            keys = [key for key, _ in choice if key != FREE]
            if len({term for term, _ in keys}) > 1:
                raise Obstacle(f"no rule takes a product of two terms, as in {plain(tree)}")
            key = (keys[0][0], sp.Add(*(power for _, power in keys))) if keys else FREE
            total[key] = total.get(key, 0) + sp.Mul(*(c for _, c in choice))
        return total
    if tree.is_Pow and not tree.exp.has(*terms) and len(base := powers_of(tree.base, terms)) == 1:
        (((term, power), coefficient),) = base.items()
        return {(term, power * tree.exp): coefficient**tree.exp}
    raise Obstacle(f"the rules take sums of powers of the terms, and {plain(tree)} is not one")


def bounds_above(relation: sp.Basic, divisor: sp.Expr) -> bool:
    return bool(divisor.is_positive or (divisor.is_negative and relation.rel_op == "=="))


def first_with_value(formulas: Sequence[sp.Expr], t: Index) -> sp.Expr:
    """With no start given, the steps begin where 1/t or log(log(t)) has a value."""
    for first in map(sp.Integer, range(3)):
        if not any(c.xreplace({t: first}).has(sp.zoo, sp.nan, sp.oo) for c in formulas):
            return first
    return sp.Integer(3)

"""An even power, as `(1 - x*L)^(2*T)`, has a value at a negative base. Did its author mean that?

Mostly not: x is a probability or a short step. But in `max((1 - x*mu)^(2*T), (1 - x*L)^(2*T))` the
best step is longer than 1/L, and a lower limit on x may leave no other.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symrates.errors import InputError
from symrates.problem.exponent_counts import NAMES_OF_COUNTS, counts_in_exponents
from symrates.problem.messages import shown
from symrates.problem.model import Problem
from symrates.problem.nodes import (
    comparisons,
    is_plainly_positive,
    node,
    parts_of,
    rebuilt,
    symbols_in,
)
from symrates.problem.operators import Sum
from symrates.problem.plain import plain
from symrates.problem.points import may_hold

_MANY = sp.Integer(10**6)


def with_even_powers(problem: Problem) -> Problem:
    """With bars around the bases where that is meant, and else a note that they stay positive."""
    formulas = (problem.bound, *problem.define.values(), *problem.functions.values())
    parts = [x for formula in formulas for x in parts_of(formula.written)]
    bases = (x.base for x in parts if x.is_Pow and symbols_in(x.exp))
    with suppress(InputError):  # a later step says where the fault is
        if not any(x.is_Add and not is_plainly_positive(x) for x in map(problem.evaluate, bases)):
            return problem
        powers = _Powers(problem)
        if (signed := powers.signed(parts)) and powers.are_meant_signed(signed):
            return problem.map_trees(lambda key, x: x if key[0] == "claim" else _barred(x, signed))
        hidden = powers.signed(parts_of(problem.evaluate(problem.bound.written)))
        notes = dict.fromkeys(
            f"The base {shown(plain(x.base))} is kept at least 0. To let it be negative, write abs."
            for x in hidden
        )
        return replace(problem, notes=(*problem.notes, *notes)) if notes else problem
    return problem


class _Powers:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._assumed = [problem.evaluate(formula.written) for formula in problem.assume]
        self._required = [problem.evaluate(formula.written) for formula in problem.require]
        sums = problem.evaluate(problem.bound.written).atoms(Sum)
        self._whole = {problem.scale, *counts_in_exponents(problem), *(x.index for x in sums)}

    def signed(self, parts: Sequence[sp.Basic]) -> list[sp.Pow]:
        """The even powers, and whole ones between bars, whose base some tuning makes negative."""
        between_bars = {x.args[0] for x in parts if isinstance(x, sp.Abs)}
        return [
            x
            for x in parts
            if x.is_Pow
            and self._is_even(x.exp * (2 if x in between_bars else 1))
            and (base := self._problem.evaluate(x.base)).is_Add
            and base.has(*self._problem.tune)
            and self._may(sp.Lt, base, self._required)
        ]

    def are_meant_signed(self, powers: Sequence[sp.Pow]) -> bool:
        """Whether they are to be made small, and either compete or are forced below 0."""
        problem, size = self._problem, sp.Dummy(positive=True)
        bases = {problem.evaluate(power.base) for power in powers}
        bound = problem.evaluate(problem.bound.written).xreplace(dict.fromkeys(bases, size))
        if problem.goal == "max" or not self._rises(bound, size):
            return False
        return len(bases) > 1 or self._is_forced(*bases)

    def _rises(self, tree: sp.Expr, size: sp.Symbol) -> bool:
        """Whether its form shows that it rises with this positive symbol."""
        if tree == size or not tree.has(size):
            return True
        if tree.is_Pow:
            exponent = tree.exp.xreplace(dict.fromkeys(self._whole, _MANY))
            is_fixed = not exponent.has(size) and exponent.is_nonnegative
            return bool(is_fixed and tree.base.is_nonnegative) and self._rises(tree.base, size)
        is_plain = isinstance(tree, sp.Add | sp.Min | sp.Max) or (
            tree.is_Mul and all(self._is_a_weight(x, size) for x in tree.args)
        )
        return bool(is_plain) and all(self._rises(part, size) for part in tree.args)

    def _is_a_weight(self, factor: sp.Expr, size: sp.Symbol) -> bool:
        """Whether it is positive, or a constant such as log(1/delta) that will be taken to be."""
        if factor.is_positive or factor.has(size, *self._problem.tune):
            return bool(factor.is_positive)
        return self._may(sp.Gt, factor, [])

    def _is_forced(self, base: sp.Expr) -> bool:
        relations = (c for tree in self._required for c in comparisons(tree))
        limits = (c for c in relations if c.rel_op in ("<", "<=", ">", ">="))
        sides = ((c.lts, *c.gts.as_independent(*self._problem.tune, as_Add=False)) for c in limits)
        lowest = {x: low / k for low, k, x in sides if x in self._problem.tune and k.is_positive}
        if lowest and not (least := base.xreplace(lowest)).has(*self._problem.tune):
            return self._may(sp.Lt, least, [])
        return not self._may(sp.Ge, base, self._required)

    def _is_even(self, exponent: sp.Expr) -> bool:
        counts = {x for x in symbols_in(exponent) if x in self._whole or x.name in NAMES_OF_COUNTS}
        counts |= exponent.atoms(sp.floor, sp.ceiling)
        whole = {x: sp.Dummy(integer=True) for x in counts}
        return bool(counts and exponent.xreplace(whole).is_even)

    def _may(self, relation: type, base: sp.Expr, required: Sequence[sp.Basic]) -> bool:
        known = [*self._assumed, *required]
        return may_hold(self._problem, known, node(relation, [base, sp.S.Zero]))


def _barred(tree: sp.Basic, powers: Sequence[sp.Pow]) -> sp.Basic:
    if isinstance(tree, sp.Abs) and tree.args[0] in powers:
        return _barred(tree.args[0], powers)
    new = rebuilt(tree, lambda part: _barred(part, powers))
    if tree in powers:
        return node(sp.Pow, [node(sp.Abs, [new.base]), new.exp])
    if isinstance(new, sp.Max) and all(x.is_Pow and isinstance(x.base, sp.Abs) for x in new.args):
        # As one power it is a contraction, for which there is a rule.
        exponent, *others = {x.exp for x in new.args}
        whole = node(sp.Pow, [node(sp.Max, [x.base for x in new.args]), exponent])
        return new if others else whole
    return new

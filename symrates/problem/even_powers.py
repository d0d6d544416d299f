"""An even power has a value at a negative base too: `(1 - eta*L)^(2*T)` is `|1 - eta*L|^(2*T)`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import sympy as sp

from symrates.errors import InputError
from symrates.problem.model import Problem
from symrates.problem.nodes import (
    comparisons,
    is_plainly_positive,
    node,
    parts_of,
    rebuilt,
    symbols_in,
)
from symrates.problem.operators import Index, Sum
from symrates.problem.points import may_hold
from symrates.problem.roles import NAMES_OF_COUNTS

_ORDERS = (sp.Lt, sp.Le, sp.Gt, sp.Ge)


def with_even_powers(problem: Problem) -> Problem:
    """The problem with bars around each such base, if a tuning that makes it negative may pay."""
    parts = [x for _, f in problem.formulas() for x in parts_of(f.written)]
    whole = {problem.scale, *(x.index for x in parts if isinstance(x, Sum))}
    powers = (x for x in parts if x.is_Pow and symbols_in(x.exp) and not x.base.is_Number)
    signed = {x for x in powers if _is_even(x.exp, whole) and _may_be_negative(problem, x.base)}

    def barred(tree: sp.Basic) -> sp.Basic:
        new = rebuilt(tree, barred)
        is_max = isinstance(tree, sp.Max) and {*tree.args} <= signed
        if is_max and len({x.exp for x in new.args}) == 1:
            # As one power it is a contraction, for which there is a rule.
            return node(sp.Pow, [node(sp.Max, [x.base for x in new.args]), new.args[0].exp])
        return node(sp.Pow, [node(sp.Abs, [new.base]), new.exp]) if tree in signed else new

    if not signed or _is_harmless(problem, signed):
        return problem
    return problem.map_trees(lambda key, tree: tree if key[0] == "claim" else barred(tree))


def _is_even(exponent: sp.Expr, whole: set[sp.Expr | None]) -> bool:
    counts = {x for x in symbols_in(exponent) if x in whole or x.name in NAMES_OF_COUNTS}
    counts |= exponent.atoms(sp.floor, sp.ceiling)
    return bool(counts and exponent.xreplace({x: sp.Dummy(integer=True) for x in counts}).is_even)


def _is_harmless(problem: Problem, powers: set[sp.Pow]) -> bool:
    """Whether there is one base 1 - c*x, and all else is better off at x = 1/c than beyond it."""
    with suppress(InputError):
        base, *others = {problem.evaluate(power.base) for power in powers}
        x, *more = (x for x in problem.tune if base.has(x))
        if others or more or problem.goal == "max" or problem.cost or problem.recursion:
            return False
        size = sp.Dummy(positive=True)
        conditions = (c for f in problem.require for c in comparisons(problem.evaluate(f.written)))
        limits = [c for c in conditions if c.has(x)]
        are_upper = all(isinstance(c, _ORDERS) and _rises(c.lts - c.gts, [x]) for c in limits)
        bound = problem.evaluate(problem.bound.written).xreplace({base: size})
        return are_upper and bool(base.diff(x).is_negative) and _rises(bound, [x, size])
    return False


def _rises(tree: sp.Expr, symbols: Sequence[sp.Symbol]) -> bool:
    """By its form, in each of these positive symbols."""
    if not tree.has(*symbols) or tree.is_Symbol:
        return True
    if tree.is_Pow:
        is_fixed = not tree.exp.has(*symbols)
        return is_fixed and bool(tree.exp.is_nonnegative) and _rises(tree.base, symbols)
    is_plain = isinstance(tree, sp.Add | sp.Min | sp.Max) or (tree.is_Mul and tree.is_positive)
    return bool(is_plain) and all(_rises(part, symbols) for part in tree.args)


def _may_be_negative(problem: Problem, base: sp.Expr) -> bool:
    with suppress(InputError):  # a later step says where the fault is
        value = problem.evaluate(base)
        # A spectral filter (1 - x*sigma_i)^(2*T) is meant for steps that keep it positive.
        if value.has(*problem.tune) and not (is_plainly_positive(value) or value.has(Index)):
            known = [problem.evaluate(f.written) for f in (*problem.assume, *problem.require)]
            return may_hold(problem, known, node(sp.Lt, [value, sp.S.Zero]))
    return False

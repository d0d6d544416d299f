"""What `O`, `Theta`, `Omega`, `softO` and a constant that is left open make of a claimed order."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from symrates.engine.checking.scope import own_symbols
from symrates.problem.hidden import hides_logs, is_decay
from symrates.problem.model import Problem
from symrates.problem.nodes import looks_negative, rebuilt
from symrates.problem.operators import BigO, BigOmega, BigTheta, SoftO

#: The claim is an upper bound on the truth, or a lower bound.
UPPER, LOWER = 1, -1


@dataclass(frozen=True)
class Qualifiers:
    #: Whether the claim or the bound hides logs.
    up_to_logs: bool = False
    #: The statement with its names written out, if it is the claim that hides them.
    soft: sp.Expr | None = None
    #: K and g, where the claim is K*exp(-c*g) for some constant c.
    decay: tuple[sp.Expr, sp.Expr] | None = None
    #: Whether it says that the truth is no worse, as by default, and that it is no better.
    denies_worse: bool = True
    denies_better: bool = False
    #: Whether its parts bound from different sides, as in O(a) + Omega(b).
    is_mixed: bool = False


def qualifiers_of(problem: Problem, written: sp.Expr, is_maximum: bool) -> Qualifiers:
    tree = _written_out(problem, written)
    worse = LOWER if is_maximum else UPPER
    found = {frozenset([UPPER])} if isinstance(tree, SoftO) else _sides(tree)
    found = {sides or frozenset([worse]) for sides in found}
    sides = frozenset.union(*found) if found else {worse}
    has_logs = hides_logs(problem, written)
    return Qualifiers(
        up_to_logs=problem.up_to_logs or has_logs,
        soft=tree if has_logs else None,
        decay=_decay(problem, tree),
        denies_worse=worse in sides,
        denies_better=-worse in sides,
        is_mixed=len(found) > 1,
    )


def _written_out(problem: Problem, tree: sp.Basic) -> sp.Basic:
    if (meaning := problem.evaluator.meaning(tree)) is not None:
        return _written_out(problem, meaning)
    return rebuilt(tree, lambda member: _written_out(problem, member))


def _sides(tree: sp.Basic) -> set[frozenset[int]]:
    """From which sides each outermost order bounds the whole: 1/Omega(n) does so from above.

    In n + O(1) the plain term may decide. It has no side of its own, which is the empty set.
    """
    if isinstance(tree, BigTheta):
        return {frozenset((UPPER, LOWER))}
    if isinstance(tree, BigO):
        is_a_log = isinstance(tree, SoftO) and tree.body == 1
        return set() if is_a_log else {frozenset([LOWER if isinstance(tree, BigOmega) else UPPER])}
    if tree.is_Pow and not tree.exp.has(BigO):
        found, is_falling = _sides(tree.base), looks_negative(tree.exp)
    else:
        found, is_falling = set().union(*map(_sides, tree.args)), looks_negative(tree)
    is_error = tree.is_Add and any(term.func is BigO for term in tree.args)
    if is_error and not all(term.has(BigO) for term in tree.args):
        found = found | {frozenset()}
    return {frozenset(-side for side in sides) for sides in found} if is_falling else found


def _decay(problem: Problem, tree: sp.Basic) -> tuple[sp.Expr, sp.Expr] | None:
    """The author of exp(-c*n) or 2^(-Omega(n)) does not say which c will do."""
    while isinstance(tree, BigO):
        tree = tree.body
    value, own = problem.evaluate(tree), own_symbols(problem)
    for factor in filter(is_decay, sp.Mul.make_args(tree)):
        base, exponent = problem.evaluate(factor).as_base_exp()
        # SymPy writes 2^(-n) as (1/2)^n.
        speed = -exponent * sp.log(base)
        open_constant, rest = speed.as_independent(*own - {None}, as_Add=False)
        # Unlike c or c^2/8, the constant 1 + c cannot be made small.
        powers = [x.as_base_exp() for x in sp.Mul.make_args(open_constant) if x.free_symbols]
        is_open = any(base.is_Symbol and exponent.is_number for base, exponent in powers)
        if (factor.has(BigO) or is_open) and rest.free_symbols <= own:
            return value / problem.evaluate(factor), rest
    return None

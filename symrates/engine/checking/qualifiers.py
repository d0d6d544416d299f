"""What `O`, `Theta`, `Omega`, `softO` and a constant that is left open make of a claimed order."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from symrates.engine.checking.scope import own_symbols
from symrates.problem.hidden import hides_logs, is_decay
from symrates.problem.model import Problem
from symrates.problem.nodes import looks_negative, node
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


def qualifiers_of(
    problem: Problem,
    written: sp.Expr,
    is_maximum: bool,
    is_dominated: Callable[[sp.Expr, sp.Expr], bool],
) -> Qualifiers:
    tree = problem.evaluator.written_out(written)
    worse = LOWER if is_maximum else UPPER

    def is_negligible(error: sp.Expr, main: sp.Expr) -> bool:
        return is_dominated(problem.evaluate(error), problem.evaluate(main))

    found = {frozenset([UPPER])} if isinstance(tree, SoftO) else _sides(tree, is_negligible)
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


def _sides(
    tree: sp.Basic, is_negligible: Callable[[sp.Expr, sp.Expr], bool]
) -> set[frozenset[int]]:
    """From which sides each outermost order bounds the whole: 1/Omega(n) does so from above.

    As an order, n + O(1) is just n. In n + O(K) either term may decide, and n has the empty set
    for its side.
    """
    if isinstance(tree, BigTheta):
        return {frozenset((UPPER, LOWER))}
    if isinstance(tree, BigO):
        is_a_log = isinstance(tree, SoftO) and tree.body == 1
        return set() if is_a_log else {frozenset([LOWER if isinstance(tree, BigOmega) else UPPER])}
    is_power = tree.is_Pow and not tree.exp.has(BigO)
    each = {x: _sides(x, is_negligible) for x in ([tree.base] if is_power else tree.args)}
    if isinstance(tree, sp.Add | sp.Max) and (firm := [x for x in each if not each[x]]):
        for error in [x for x in each if each[x] == {frozenset([UPPER])}]:
            is_small = is_negligible(error, node(tree.func, firm))
            each[error] = set() if is_small else {*each[error], frozenset()}
    found = set().union(*each.values())
    is_falling = looks_negative(tree.exp if is_power else tree)
    return {frozenset(-side for side in sides) for sides in found} if is_falling else found


def is_upper_bound(tree: sp.Expr) -> bool:
    """Whether it only limits a size from above, as O(1/n) and 1/Omega(n) do."""
    return not any(LOWER in sides for sides in _sides(tree, lambda *_: True))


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
        powers = ((c, *open_constant.as_coeff_exponent(c)) for c in open_constant.free_symbols)
        is_open = any(k and not others.has(c) for c, others, k in powers)
        if (factor.has(BigO) or is_open) and rest.free_symbols <= own:
            return value / problem.evaluate(factor), rest
    return None

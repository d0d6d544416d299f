"""What `O`, `Theta`, `Omega`, `softO` and a constant that is left open make of a claimed order."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from symrates.engine.checking.scope import own_symbols
from symrates.problem.hidden import hides_logs, is_decay
from symrates.problem.model import Problem
from symrates.problem.nodes import looks_negative, rebuilt
from symrates.problem.operators import BigO, BigOmega, BigTheta, Polylog, SoftO

#: The claim is an upper bound on the truth, or a lower bound.
UPPER, LOWER = 1, -1


@dataclass(frozen=True)
class Qualifiers:
    #: Whether only the powers are meant, but for the terms in `firm`.
    up_to_logs: bool = False
    #: The terms that hide no logs, as a does in a + softO(b), and the others.
    firm: sp.Expr = sp.S.Zero
    soft: sp.Expr = sp.S.Zero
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
    found = _sides(tree)
    sides = frozenset.union(*found) if found else {worse}
    firm = soft = sp.S.Zero
    if (has_logs := hides_logs(problem, written)) and not problem.up_to_logs:
        firm, soft = _firm_and_soft(problem, tree)
    return Qualifiers(
        up_to_logs=problem.up_to_logs or has_logs,
        firm=firm,
        soft=soft,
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
    """From which sides each outermost order bounds the whole: 1/Omega(n) does so from above."""
    if isinstance(tree, BigTheta):
        return {frozenset((UPPER, LOWER))}
    if isinstance(tree, BigO):
        is_a_log = isinstance(tree, SoftO) and tree.body == 1
        return set() if is_a_log else {frozenset([LOWER if isinstance(tree, BigOmega) else UPPER])}
    if tree.is_Pow and not tree.exp.has(BigO):
        found, is_falling = _sides(tree.base), looks_negative(tree.exp)
    else:
        found, is_falling = set().union(*map(_sides, tree.args)), looks_negative(tree)
    return {frozenset(-side for side in sides) for sides in found} if is_falling else found


def _firm_and_soft(problem: Problem, tree: sp.Basic) -> tuple[sp.Expr, sp.Expr]:
    logs = sp.Dummy(positive=True)

    def marked(tree: sp.Basic) -> sp.Expr:
        if not tree.has(SoftO, Polylog):
            return problem.evaluate(tree)
        if isinstance(tree, SoftO | Polylog):
            return logs * problem.evaluate(tree)
        if isinstance(tree, BigO):
            return marked(tree.body)
        if tree.is_Pow and tree.exp.is_positive and tree.base.is_Add:
            return sp.Add(*(marked(term) ** tree.exp for term in tree.base.args))
        return (sp.Add if isinstance(tree, sp.Max) else tree.func)(*map(marked, tree.args))

    firm, soft = sp.expand_mul(marked(tree), deep=False).as_independent(logs, as_Add=True)
    return firm, soft.subs(logs, 1)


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
        if (factor.has(BigO) or open_constant.free_symbols) and rest.free_symbols <= own:
            return value / problem.evaluate(factor), rest
    return None

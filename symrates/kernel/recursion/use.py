"""Where a formula may use the worst case of a sequence in place of the sequence."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp

from symrates.kernel.recursion.reading import sequence_terms, side_of
from symrates.kernel.setting import conjuncts
from symrates.obstacles import Obstacle
from symrates.problem.model import Problem
from symrates.problem.operators import Ranged, Sum
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra


def require_monotone(algebra: Algebra) -> None:
    """The worst case of the terms must be that of the bound, and of each condition."""
    problem = algebra.setting.problem
    if (side := side_of(problem)) > 0:
        _require_rising(algebra)
    elif side < 0:
        _require_falling(algebra)


def _require_rising(algebra: Algebra) -> None:
    """Larger terms must make the bound larger, and each condition harder to meet."""
    problem = algebra.setting.problem
    formulas = [problem.bound.value, *([problem.cost.value] if problem.cost else [])]
    if problem.goal == "max" and sequence_terms(problem, problem.bound.value):
        raise Obstacle('a recursion bounds its terms from above, so it cannot serve goal = "max"')
    for condition in (c for formula in problem.require for c in conjuncts(formula.value)):
        if sequence_terms(problem, condition):
            side = condition.rel_op[0] if condition.is_Relational else ""
            small, large = condition.args[::-1] if side == ">" else condition.args[:2]
            if (
                side not in ("<", ">")
                or sequence_terms(problem, large)
                or len(uses(problem, small)) > 1
            ):
                raise Obstacle(
                    f"{plain(condition)} must be an upper limit on one term of a sequence"
                )
            formulas.append(small)
    for formula in formulas:
        if not _rises(algebra, formula, len(uses(problem, formula)) > 1):
            raise Obstacle(
                f"the worst case of {plain(formula)} need not be where each term of a sequence is "
                "largest; the rules take a rising function of one term, or a sum of such"
            )


def _require_falling(algebra: Algebra) -> None:
    """Where the terms are bounded from below, smaller ones must make the bound worse."""
    problem = algebra.setting.problem
    bound, others = problem.bound.value, (*problem.require, *filter(None, [problem.cost]))
    used = uses(problem, bound)
    if (
        len(used) != 1
        or any(sequence_terms(problem, formula.value) for formula in others)
        or not _rises(algebra, bound, False, direction=1 if problem.goal == "max" else -1)
    ):
        term = plain(min(used or {bound}, key=str))
        raise Obstacle(
            "the recursion bounds its terms from below, and not from above: take a bound that "
            f'falls with one term, such as 1/{term}, or else goal = "max"'
        )


def uses(problem: Problem, tree: sp.Basic) -> set[sp.Basic]:
    terms = sequence_terms(problem, tree)
    if terms and (tree in terms or isinstance(tree, Ranged)):
        return {tree}
    return set().union(*(uses(problem, part) for part in tree.args)) if terms else set()


def _rises(algebra: Algebra, tree: sp.Expr, is_mixed: bool, direction: int = 1) -> bool:
    """Or falls, for the direction -1.

    Different terms may have different worst sequences. A positive sum loses only a constant.
    """
    problem = algebra.setting.problem
    used = uses(problem, tree)
    if used == {tree}:
        return direction > 0
    inner = [part for part in tree.args if uses(problem, part)]
    others = [part for part in tree.args if part not in inner]
    if not used:
        return True
    if direction < 0 and tree.is_Pow and inner == [tree.base] and tree.exp.is_negative:
        return _rises(algebra, tree.base, is_mixed) and _is_not_negative(algebra, tree.base)
    if not all(_rises(algebra, part, is_mixed, direction) for part in inner):
        return False
    if tree.is_Pow:
        is_fixed = len(used) == 1 or not algebra.setting.varying(tree.exp)
        return (
            inner == [tree.base]
            and is_fixed
            and all(_is_not_negative(algebra, x) for x in tree.args)
        )
    if tree.is_Mul:
        is_plain = len(inner) == 1 or (
            len(used) == 1 and all(_is_not_negative(algebra, x) for x in inner)
        )
        return is_plain and _is_not_negative(algebra, sp.Mul(*others))
    if tree.is_Add or isinstance(tree, sp.Max):
        return not is_mixed or all(_is_not_negative(algebra, part) for part in others)
    return not is_mixed and isinstance(tree, sp.Min | sp.log | sp.exp | sp.ceiling | sp.floor)


def _is_not_negative(algebra: Algebra, tree: sp.Expr) -> bool:
    """For every sequence, and not just for the worst."""
    used = uses(algebra.setting.problem, tree)
    if not used:
        sums = {x: sp.Dummy(positive=True) for x in tree.atoms(Sum) if x.has_positive_terms}
        return bool(tree.xreplace(sums).is_positive) or algebra.term(tree).sign >= 0
    is_plain = tree.is_Add or tree.is_Mul or tree.is_Pow or isinstance(tree, sp.Min | sp.Max)
    return used == {tree} or (is_plain and all(_is_not_negative(algebra, x) for x in tree.args))

"""Where a formula may use the worst case of a sequence in place of the sequence."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Set
from functools import partial
from typing import TYPE_CHECKING

import sympy as sp

from symrates.kernel.recursion.reading import sequence_terms, side_of
from symrates.obstacles import Obstacle
from symrates.problem.model import Problem
from symrates.problem.nodes import conjuncts
from symrates.problem.operators import Prod, Ranged, Sum, Sup
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra

_RISING = (sp.Add, sp.Min, sp.Max, sp.log, sp.exp, sp.ceiling, sp.floor)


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
        used = uses(problem, formula)
        if not rises(formula, used, partial(_is_not_negative, algebra)) or (
            len(used) > 1 and not _has_the_order_of_one_part(algebra, formula)
        ):
            raise Obstacle(
                f"the worst case of {plain(formula)} need not be where each term of a sequence is "
                "largest; the rules take a rising function of one term, or a sum of such"
            )


def _require_falling(algebra: Algebra) -> None:
    """Where the terms are bounded from below, smaller ones must make the bound worse."""
    problem = algebra.setting.problem
    bound, others = problem.bound.value, (*problem.require, *filter(None, [problem.cost]))
    used, direction = uses(problem, bound), 1 if problem.goal == "max" else -1
    if (
        len(used) != 1
        or any(sequence_terms(problem, formula.value) for formula in others)
        or not rises(bound, used, partial(_is_not_negative, algebra), direction)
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


def last_indices(problem: Problem, sequence: object, shift: sp.Expr) -> Iterator[sp.Expr]:
    """How far each use needs the sequence. Step t takes off a term with the index t + `shift`."""
    for use in (x for f in (problem.bound, *problem.require) for x in uses(problem, f.value)):
        for term in sequence_terms(problem, use):
            last = term.args[0].xreplace({use.index: use.high} if isinstance(use, Ranged) else {})
            yield last if term.func == sequence else last + 1 - shift


def has_one_worst_sequence(
    problem: Problem, tree: sp.Basic, sequence: object, step_rises: Callable[[], bool]
) -> bool:
    """Whether one sequence takes all the terms in the tree to their worst at once.

    If each step rises with the term before it, the sequence that meets them all with equality lies
    above every other. But it takes nothing off, so a second sequence is worst elsewhere.
    """
    terms = sequence_terms(problem, tree)
    # A sum is at its worst only if all its terms are, and a sup once one of them is.
    is_ranged = any(x.has(sequence) for x in tree.atoms(Ranged) if not isinstance(x, Sup))
    if len(terms) <= 1 and len(uses(problem, tree)) <= 1 and not is_ranged:
        return True
    return all(term.func == sequence for term in terms) and step_rises()


def rises(
    tree: sp.Basic,
    terms: Set[sp.Basic],
    is_not_negative: Callable[[sp.Expr], bool],
    direction: int = 1,
) -> bool:
    """Whether larger terms never make the formula smaller; or larger, for the direction -1.

    `is_not_negative` must prove its answer for all values of the terms, and not just the worst.
    """
    if tree in terms:
        return direction > 0
    inner = [part for part in tree.args if part.has(*terms)]
    if not inner:
        return True
    if direction < 0 and tree.is_Pow and inner == [tree.base] and tree.exp.is_negative:
        return rises(tree.base, terms, is_not_negative) and is_not_negative(tree.base)
    if not all(rises(part, terms, is_not_negative, direction) for part in inner):
        return False
    if tree.is_Mul:
        multiple = sp.Mul(*(part for part in tree.args if part not in inner))
        return (len(inner) == 1 or all(map(is_not_negative, inner))) and is_not_negative(multiple)
    if tree.is_Pow or isinstance(tree, sp.Abs):
        return not any(x in inner for x in tree.args[1:]) and all(map(is_not_negative, tree.args))
    if isinstance(tree, Ranged):
        is_fixed = not sp.Tuple(tree.low, tree.high).has(*terms)
        return is_fixed and (not isinstance(tree, Prod) or is_not_negative(tree.body))
    return isinstance(tree, _RISING)


def _has_the_order_of_one_part(algebra: Algebra, tree: sp.Expr) -> bool:
    """Different terms may have different worst sequences. A positive sum loses only a constant."""
    problem = algebra.setting.problem
    used = uses(problem, tree)
    if used == {tree}:
        return True
    inner = [part for part in tree.args if uses(problem, part)]
    if not all(_has_the_order_of_one_part(algebra, part) for part in inner):
        return False
    if tree.is_Pow:
        return len(used) == 1 or not algebra.setting.varying(tree.exp)
    if tree.is_Mul:
        return len(used) == 1 or len(inner) == 1
    others = (part for part in tree.args if part not in inner)
    return isinstance(tree, sp.Add | sp.Max) and all(_is_not_negative(algebra, x) for x in others)


def _is_not_negative(algebra: Algebra, tree: sp.Expr) -> bool:
    """For every sequence, and not just for the worst."""
    used = uses(algebra.setting.problem, tree)
    if not used:
        sums = {x: sp.Dummy(positive=True) for x in tree.atoms(Sum) if x.has_positive_terms}
        return bool(tree.xreplace(sums).is_positive) or algebra.term(tree).sign >= 0
    is_plain = tree.is_Add or tree.is_Mul or tree.is_Pow or isinstance(tree, sp.Min | sp.Max)
    return used == {tree} or (is_plain and all(_is_not_negative(algebra, x) for x in tree.args))

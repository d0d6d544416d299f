"""The check of an exact optimum, for all values of the symbols and with every constant.

ratios.py      quotients of polynomials
quantities.py  a formula as such a quotient, in symbols, logs, exponentials and roots
premises.py    what follows from some conditions
calculus.py    limits, derivatives and convexity
optimum.py     what an optimum asserts, and the arguments for it
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import sympy as sp

from symrates.deadline import Deadline
from symrates.kernel.exact.calculus import limit
from symrates.kernel.exact.optimum import Optimality, Proof, conditions
from symrates.kernel.exact.premises import Premises
from symrates.obstacles import Obstacle, Rejected
from symrates.problem.model import Problem
from symrates.problem.nodes import conjuncts, node
from symrates.problem.operators import UpToConstant

if TYPE_CHECKING:
    from symrates.results import Case


def is_literal(problem: Problem) -> bool:
    """Whether the problem fixes every constant, so that its optimum is one number."""
    is_vague = problem.hides_constants or problem.up_to_logs
    is_vague = is_vague or any(f.value.has(UpToConstant) for f in problem.require)
    return not (is_vague or problem.recursion or problem.schedules)


def assumed(problem: Problem, deadline: Deadline, *, thorough: bool = False) -> Premises:
    return Premises(deadline, thorough=thorough).given(
        *(formula.value for formula in problem.assume)
    )


def verify_exact(problem: Problem, case: Case, seconds: float = 600) -> None:
    """Raise Rejected unless the exact optimum is proved, if the case states one.

    A case without a certificate must follow from that optimum alone: its rate is a positive
    multiple of the value, and its tuning is the exact one. Or else no tuning is feasible.
    """
    exact = case.exact
    if exact is None and case.certificate is not None:
        return
    if not is_literal(problem) or case.when.has(*problem.tune):
        raise Rejected("the problem has no exact optimum")
    premises = assumed(problem, Deadline(seconds)).given(case.when)
    if exact is None:
        if case.outcome != "infeasible" or not premises.given(*conditions(problem)).is_absurd():
            raise Rejected("a certificate is missing")
        return
    if not isinstance(exact.proof, Proof):
        raise Rejected("the exact optimum has no proof")
    try:
        Optimality(problem, premises, exact.tuning, exact.value, exact.attained).check(exact.proof)
        if case.certificate is None and not _follows(premises, problem, case):
            raise Rejected("the rate does not follow from the exact optimum")
    except Obstacle as obstacle:
        raise Rejected(f"the exact optimum is not proved: {obstacle}") from None


def _follows(premises: Premises, problem: Problem, case: Case) -> bool:
    assert case.exact is not None
    further = case.beta, case.sharp, case.cost, case.complexity, case.excess, case.exponent
    if any(x is not None for x in further):
        return False
    feasible = case.exact.tuning if case.exact.attained else {}
    if any(c.order != feasible.get(x) or c.range for x, c in case.tuning.items()):
        return False
    value = premises.value(case.exact.value)
    if case.outcome != "rate" or case.rate is None:
        return case.outcome == "vanishing" and problem.goal == "min" and not value
    return case.rate == case.exact.value or is_multiple(premises, case.exact.value, case.rate)


def is_multiple(premises: Premises, first: sp.Expr, second: sp.Expr) -> bool:
    """Whether one is the other times a positive number."""
    try:
        factor = premises.reduced(premises.value(first) / premises.value(second))
    except Obstacle:
        return False
    return not premises.symbols(factor) and premises.sign(factor) == 1


def at_large_scales(premises: Premises, problem: Problem, when: sp.Basic) -> sp.Basic:
    """The condition, with each comparison settled that the scale outgrows."""
    scale, kept = problem.scale_symbol, []
    for condition in conjuncts(when):
        is_inequality = condition.is_Relational and condition.rel_op[0] in "<>"
        if scale in condition.free_symbols and is_inequality and not condition.has(*problem.keep):
            gap = node(sp.Add, [condition.gts, -condition.lts])
            with suppress(Obstacle):
                end = limit(premises, gap, {scale: sp.oo if problem.scale_grows else sp.S.Zero})
                if (sign := end if isinstance(end, int) else premises.sign(end)) == -1:
                    return sp.false
                if sign == 1:
                    continue
        kept.append(condition)
    return node(sp.And, kept) if kept else sp.true


def verify_exact_coverage(problem: Problem, cases: Sequence[Case], seconds: float = 600) -> None:
    """Raise Rejected unless the cases cover all that `assume` allows, once the scale is large."""
    premises = assumed(problem, Deadline(seconds), thorough=True)
    regions = [at_large_scales(premises, problem, case.when) for case in cases]
    if next(premises.uncovered(regions), None) is not None:
        raise Rejected("the cases leave some values out")

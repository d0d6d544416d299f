"""A cost, a complexity, an excess and an exponent are each the rate of another problem."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, TypeAlias

import sympy as sp

from symrates.kernel.complexity import least_scale
from symrates.kernel.exponent import in_logs
from symrates.problem.domains import lost_conditions
from symrates.problem.fixed_part import fixed_and_tuned
from symrates.problem.model import Problem, formulas_of
from symrates.problem.nodes import conjuncts
from symrates.problem.operators import Lesssim

Question: TypeAlias = Literal["cost", "complexity", "excess", "exponent"]


def problems_for(
    question: Question, problem: Problem, when: sp.Basic, rate: sp.Expr
) -> Iterator[Problem]:
    """Problems whose rate answers the question where `when` holds. The first is the simplest."""
    known = (*problem.assume, *formulas_of(*conjuncts(when)))
    narrowed = replace(problem, assume=known, cost=None, target=None, claims=(), keeps_all=False)
    if question == "excess":
        yield replace(narrowed, bound=formulas_of(fixed_and_tuned(problem)[1])[0])
    elif question == "exponent":
        yield from in_logs(narrowed)
    elif question == "cost" and problem.cost is not None:
        pair = problem.bound.value, rate
        keeps_rate = Lesssim(*pair[:: 1 if problem.goal == "min" else -1])
        domain = lost_conditions(problem, problem.cost.written)
        require = (*problem.require, *formulas_of(keeps_rate, *domain))
        yield replace(narrowed, bound=problem.cost, goal="min", require=require)
    elif problem.target is not None and problem.scale is not None and problem.goal == "min":
        yield from least_scale(narrowed, problem.target, rate)

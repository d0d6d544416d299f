"""Which rule gives the order of a term, or of a sum or an inf of terms."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.growth.terms import Term
from symrates.kernel.recursion.averages import Averages
from symrates.kernel.recursion.delay import delayed
from symrates.kernel.recursion.divide import conquered
from symrates.kernel.recursion.drawings import drained
from symrates.kernel.recursion.exact_start import require_a_free_start
from symrates.kernel.recursion.iteration import iterated
from symrates.kernel.recursion.kinds import (
    Division,
    History,
    Iteration,
    Step,
    drawing_of,
    scheduled,
)
from symrates.kernel.recursion.reading import recursion_of, sequence_terms
from symrates.kernel.recursion.steps import Steps
from symrates.kernel.recursion.terms import after_history, require_multiples, worst_term
from symrates.kernel.recursion.trajectory import along, before_the_last, goes_on
from symrates.kernel.recursion.use import require_monotone
from symrates.obstacles import Obstacle
from symrates.problem.operators import Ranged
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra


def size_of(algebra: Algebra, node: sp.Expr) -> Term:
    problem = algebra.setting.problem
    node = scheduled(node, algebra.values, evaluate=True)
    if not node.has(AppliedUndef):
        return algebra.term(node)
    if problem.goal == "max" and any(x not in algebra.values for x in problem.schedules):
        raise Obstacle("the rules choose a schedule to make a bound least: minimise its reciprocal")
    if sequence_terms(problem, node):
        require_monotone(algebra)
        if problem.schedules and isinstance(given := recursion_of(problem), Step):
            require_multiples(Steps(algebra, given.t, given.first, given.first + 1), given)
    if is_averaged(algebra):
        return algebra.term(Averages(algebra).at_best(node))
    recursion = recursion_of(problem)
    is_term = node.func == recursion.sequence and not node.args[0].has(AppliedUndef)
    if not isinstance(recursion, Step):
        if not is_term or problem.schedules:
            raise Obstacle(f"no rule gives the order of {plain(node)} from this recursion")
        if isinstance(recursion, History):
            return after_history(algebra, recursion, node.args[0])
        if isinstance(recursion, Iteration):
            return iterated(algebra, recursion, node.args[0])
        if isinstance(recursion, Division):
            return conquered(algebra, recursion, node.args[0])
        return delayed(algebra, recursion, node.args[0])
    step = recursion.with_schedules(algebra.values)
    require_a_free_start(algebra, step, node.args[0] if is_term else None)
    if is_term:
        size = worst_term(algebra, step, index := node.args[0])
        if size and not (step.is_open or step.is_equality) and goes_on(algebra, step, index):
            size = before_the_last(algebra, step, index, size)
        return size and size ** algebra.point.exponent(1 / step.degree)
    if isinstance(node, Ranged) and node.has(step.sequence) and not step.is_open:
        return along(algebra, step, node)
    return drained(algebra, step, drawing_of(step, node))


def is_averaged(algebra: Algebra) -> bool:
    """Whether a schedule that is still to be chosen stands in the bound itself."""
    problem = algebra.setting.problem
    return any(
        x not in algebra.values and problem.bound.value.has(x.func) for x in problem.schedules
    )

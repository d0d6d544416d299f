"""The worst case of a sequence that obeys a recursion, up to constant factors.

The sequences are not negative, and obey the recursion up to the term that is asked for. A tuned
schedule has its formula in `algebra.values`. Where it has none, the size is one that no schedule
beats, which is all that a lower bound needs.

    kinds.py       the kinds of recursion
    reading/       which kind the inequalities are
    use.py         the formulas in which a worst case may stand
    terms.py       which rule gives a term of a one-step recursion
    drawings.py    which rule gives a sum or an inf of what it takes off
    steps.py       the signs of a coefficient at every step
    germs.py       a coefficient for large t
    linear.py      r(t + 1) <= q*r(t) + b
    chung.py       its fixed schedules
    harmonic.py    its factors 1 - c/(t + shift), uniformly
    powers.py      its factors 1 - a/t^theta, uniformly in a
    phases.py      its schedules in two phases
    descent.py     the linear step, less a multiple of a second sequence
    polynomial.py  r(t + 1) <= r(t) - c*r(t)^(1 + a) + b
    iteration.py   r(t + 1) <= F(r(t)), for any other fixed F
    best.py        lower bounds for every schedule
    averages.py    the same for a bound that holds sums of the schedule
    trajectory.py  a sum or an inf of the sequence itself
    delay.py       a memory of several steps
    divide.py      divide and conquer
    explicit/      bounds with every constant
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.growth.terms import Term
from symrates.kernel.recursion.averages import Averages
from symrates.kernel.recursion.delay import delayed
from symrates.kernel.recursion.divide import conquered
from symrates.kernel.recursion.drawings import drained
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
from symrates.kernel.recursion.terms import after_history, worst_term
from symrates.kernel.recursion.trajectory import along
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
    if sequence_terms(problem, node):
        require_monotone(algebra)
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
    if is_term:
        size = worst_term(algebra, step, node.args[0])
        return size and size ** algebra.point.exponent(1 / step.degree)
    if isinstance(node, Ranged) and node.has(step.sequence) and not step.is_open:
        return along(algebra, step, node)
    return drained(algebra, step, drawing_of(step, node))


def explicit_bound(
    algebra: Algebra, node: sp.Expr, above: bool
) -> tuple[sp.Expr, tuple[sp.Basic, ...], str]:
    """A closed form on one side of the worst case, its conditions, and its reason."""
    from symrates.kernel.recursion.explicit import estimate

    return estimate(algebra, node, above)


def is_averaged(algebra: Algebra) -> bool:
    """Whether a schedule that is still to be chosen stands in the bound itself."""
    problem = algebra.setting.problem
    return any(
        x not in algebra.values and problem.bound.value.has(x.func) for x in problem.schedules
    )

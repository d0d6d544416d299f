"""The worst case of a recursion between closed forms, with every constant counted."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.kernel import ranged
from symrates.kernel.recursion.divide import may_reach_zero, reached_bases
from symrates.kernel.recursion.explicit.drawings import DrawingBounds
from symrates.kernel.recursion.explicit.terms import TermBounds
from symrates.kernel.recursion.iteration import reciprocal_gain
from symrates.kernel.recursion.kinds import (
    Delay,
    Division,
    History,
    Iteration,
    Step,
    drawing_of,
    scheduled,
)
from symrates.kernel.recursion.reading import (
    has_exact_start,
    has_rough_start,
    recursion_of,
    side_of,
)
from symrates.kernel.recursion.steps import Steps
from symrates.kernel.recursion.telescoped import telescoped_bound, telescoped_in
from symrates.kernel.recursion.use import has_one_worst_sequence, require_monotone
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node
from symrates.problem.operators import Inf, Ranged, Sum, Sup

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra


#: A closed form, the conditions under which it is a bound, and the reason.
Estimate = tuple[sp.Expr, tuple[sp.Basic, ...], str]


def estimate(algebra: Algebra, term: sp.Expr, above: bool) -> Estimate:
    term = scheduled(term, algebra.values, evaluate=True)
    if not term.has(AppliedUndef):
        if term.has(Ranged):
            return ranged.explicit_bound(algebra, term, above)
        return term, (), "the schedule"
    require_monotone(algebra)
    if has_rough_start(algebra.setting.problem):
        raise Obstacle("the start is known only up to a constant factor")
    step = recursion_of(algebra.setting.problem) if algebra.setting.problem.recursion else None
    if isinstance(step, Division) and term.func == step.sequence and above:
        return _divided(algebra, step, term.args[0])
    if isinstance(step, History) and term.func == step.sequence and above and step.sums.has_start:
        return _after_history(algebra, step, term.args[0])
    if isinstance(step, Iteration) and term.func == step.sequence and step.start is not None:
        gain, n = reciprocal_gain(step), term.args[0] - step.first
        if gain is not None and all(algebra.term(x).sign > 0 for x in (gain, step.start)):
            closed = step.start / (1 + gain * step.start * n)
            if Steps(algebra, step.x, step.first, term.args[0]).is_whole:
                return closed, (node(sp.Le, [step.first, term.args[0]]),), "adding up reciprocals"
    if isinstance(step, Iteration | Delay):
        raise Obstacle("no rule bounds this kind of recursion with explicit constants")
    if not isinstance(step, Step) or not step.has_start:
        raise Obstacle(
            "an inequality with constants needs a one-step recursion with a start, such as r(0) "
            "<= D"
        )
    step = step.with_schedules(algebra.values)
    if step.is_open or term.has(*(x.func for x in algebra.setting.problem.schedules)):
        raise Obstacle("no rule bounds every schedule with explicit constants")
    if step.is_equality and (step.drain or not (above or step.pull == 0)):
        raise Obstacle("no rule bounds the solution of this equation with explicit constants")
    if step.drain and step.drain.rivals:
        raise Obstacle("no rule has explicit constants where a min is taken off")
    if step.ceiling is not None and not above:
        raise Obstacle("no rule bounds a sequence under a ceiling from below with constants")
    if step.is_relaxed and not above:
        raise Obstacle("after Young's inequality, no rule bounds the worst case from below")
    if not above:
        _require_reached(algebra, step, term)
    bounds = DrawingBounds(algebra, step)
    if telescoped := telescoped_in(step, term):
        formula, why = bounds.telescoped(telescoped, above), "telescoping the recursion"
    elif term.func == step.sequence:
        formula = bounds.term(term.args[0], above) ** (1 / step.degree)
        why = f"induction on {step.t}"
    elif above and isinstance(term, Sum | Sup | Inf) and term.has(step.sequence):
        formula, why = bounds.along(term), f"induction on {step.t}"
    else:
        formula, why = bounds.drained(drawing_of(step, term), above), "telescoping the recursion"
    why += " along the least sequence" * (side_of(algebra.setting.problem) < 0)
    return formula, tuple(dict.fromkeys(bounds.conditions)), f"{why}, for a whole number of steps"


def joint_part(algebra: Algebra, tree: sp.Expr) -> tuple[sp.Expr, tuple[sp.Expr, ...]] | None:
    problem = algebra.setting.problem
    step = recursion_of(problem) if problem.recursion else None
    if not isinstance(step, Step) or (step := step.with_schedules(algebra.values)).is_open:
        return None
    found = telescoped_in(step, scheduled(tree, algebra.values, evaluate=True))
    if found is None or not DrawingBounds(algebra, step).has_rule_for(found):
        return None
    return found.written, found.others


def _require_reached(algebra: Algebra, step: Step, term: sp.Expr) -> None:
    """A lower bound needs one sequence that takes each term of the bound to its worst."""
    problem = algebra.setting.problem
    steps = Steps(algebra, step.t, step.first, step.first + 1)

    def step_rises() -> bool:
        return all(steps.is_positive(c, strictly=False) for c in (step.factor, -step.pull))

    bound = problem.bound.value
    is_whole = term.is_Add and telescoped_bound(problem, step, bound) is not None
    # The closed forms may start lower than an equation for the start allows.
    if side_of(problem) > 0 and not (
        (is_whole or has_one_worst_sequence(problem, bound, step.sequence, step_rises))
        and (not has_exact_start(problem) or step_rises())
    ):
        raise Obstacle("no one sequence need reach the worst case of each term")


def of_step(algebra: Algebra, step: Step, end: sp.Expr, above: bool) -> Estimate:
    """For the sequence that meets each step with equality, whose factors may not be negative."""
    bounds = TermBounds(algebra, step)
    formula = bounds.term(end, above)
    bounds.need(Steps(algebra, step.t, step.first, end), step.factor)
    return formula, tuple(dict.fromkeys(bounds.conditions)), "induction on the number of factors"


def _after_history(algebra: Algebra, history: History, index: sp.Expr) -> Estimate:
    sums = history.sums
    bounds, steps = TermBounds(algebra, sums), Steps(algebra, sums.t, sums.first, index + 1)
    for coefficient in (history.multiple, history.weight, history.free):
        bounds.need(steps, coefficient)
    earlier = sums.at(history.multiple, index) * bounds.term(index, True)
    conditions = tuple(dict.fromkeys(bounds.conditions))
    return earlier + sums.at(history.free, index), conditions, "Grönwall's lemma"


def _divided(algebra: Algebra, division: Division, size: sp.Expr) -> Estimate:
    """However the parts n/b are rounded, n is at most b^m < b*n, and m levels lead down to 1."""
    n, a = division.n, sp.Add(*(count for _, count in division.parts))
    rounded = (part for part, _ in division.parts)
    b, *others = {n / (x.args[0] if isinstance(x, sp.floor | sp.ceiling) else x) for x in rounded}
    works = [x.as_coeff_exponent(n) for x in sp.Add.make_args(division.work)]
    bases, name = dict(division.bases), division.sequence
    if bases.keys() - {0} != {1}:
        raise Obstacle(f"an inequality with constants needs a base case, such as {name}(1) <= 1")
    if (
        others
        or not (b.is_Integer and b > 1)
        or any(count.has(n) or algebra.term(count).sign < 0 for _, count in division.parts)
        or any(c.has(n) or algebra.term(k).sign < 0 for c, k in works)
        or algebra.term(a - 1).sign < 0
    ):
        raise Obstacle(
            f"an inequality with constants needs equal parts {n}/b, for a whole b, and work that "
            "is a sum of powers"
        )
    floors = (part for part, _ in division.parts if isinstance(part, sp.floor))
    if 0 not in bases and any(may_reach_zero(part, n) for part in floors):
        raise Obstacle(f"{name}(2) leads to {name}(0): give a bound on that too")
    base = sp.Max(*reached_bases(division))
    p = sp.log(a, b) if a.is_Integer else sp.log(a) / sp.log(b)
    parts = [base * a * size**p]
    for c, k in (work for work in works if algebra.term(work[0]).sign > 0):
        side = algebra.point.sign(algebra.point.exponent(k) - algebra.point.exponent(p))
        if side > 0:
            parts.append(c * (b * size) ** k / (1 - a / b**k))
        else:
            levels = 1 / (a / b**k - 1) if side else sp.log(b * size) / sp.log(b)
            parts.append(c * a * size**p * levels)
    return sp.Add(*parts), (node(sp.Ge, [size, sp.S.One]),), "induction on the depth"

"""The best schedule for a bound that knows it only through sums, such as `(A + sum g^2)/sum g`.

Among the schedules with a given sum, a constant one has the least sum of g^m for m >= 1 (Jensen),
and it keeps any upper limit that the others keep. So the bound is least at a constant g. There it
is `A/g` plus rising powers of g, and is within a constant of its least where one of them meets A/g.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.kernel.recursion.best import SIZE, caps_of, control_of
from symrates.kernel.recursion.kinds import Step, drawing_of
from symrates.kernel.recursion.reading import recursion_of, sequence_terms
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node
from symrates.problem.operators import Sum
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra

#: The mean of g^m over the steps is `_MEAN(m)`.
_MEAN = sp.Function("mean of")


class Averages:
    def __init__(self, algebra: Algebra) -> None:
        self._algebra, problem = algebra, algebra.setting.problem
        bound, (schedule, *others) = problem.bound.value, problem.schedules
        sums = [x for x in bound.atoms(Sum) if x.has(AppliedUndef)]
        elsewhere = (f.value for f in (*problem.require, *filter(None, [problem.cost])))
        if (
            others
            or len({(x.low, x.high) for x in sums}) != 1
            or sums[0].high.has(sp.oo)
            or any(tree.has(*sums) or sequence_terms(problem, tree) for tree in elsewhere)
        ):
            raise self._refusal()
        self._schedule, self._count = schedule, sums[0].high - sums[0].low + 1
        if algebra.term(self._count).sign <= 0:
            raise self._refusal()
        self.caps = [c for c in caps_of(problem, schedule) if algebra.term(c).sign > 0]
        self._means = {x: self._in_means(x) for x in sums}
        #: The step sizes at which a rising term meets the falling ones.
        self.balances = self._balances(bound.xreplace(self._means))
        if not (self.caps or self.balances):
            raise Obstacle(f"nothing limits {plain(schedule)}: put an upper limit in require")

    def at_best(self, total: sp.Expr) -> sp.Expr:
        """One of the sums, at a schedule that brings the bound within a constant of its least."""
        if total not in self._means:
            raise self._refusal()
        best = node(sp.Min, [*self.caps, *self.balances])
        formula = self._means[total]
        return formula.xreplace({m: best ** m.args[0] for m in formula.atoms(_MEAN)})

    def _refusal(self) -> Obstacle:
        schedule = plain(self._algebra.setting.problem.schedules[0])
        return Obstacle(
            f"the rules choose {schedule} for a recursion, or for a bound such as "
            f"(A + sum of {schedule}^2)/(sum of {schedule}), with all sums over the same steps"
        )

    def _in_means(self, total: Sum) -> sp.Expr:
        """The sum; for a descent lemma, what its worst case is at least."""
        algebra, problem = self._algebra, self._algebra.setting.problem
        if not sequence_terms(problem, total):
            body = total.body.xreplace({self._schedule.func(total.index): SIZE})
            parts = [x.as_coeff_exponent(SIZE) for x in sp.Add.make_args(sp.expand_mul(body))]
            if any(x.has(SIZE, total.index, AppliedUndef) for part in parts for x in part):
                raise self._refusal()
            return self._count * sp.Add(*(k * (_MEAN(m) if m != 0 else 1) for k, m in parts))
        step = recursion_of(problem)
        if not isinstance(step, Step) or not step.drain or (step.factor, step.pull) != (1, 0):
            raise self._refusal()
        drawing = drawing_of(step, total)
        control = control_of(
            Steps(algebra, step.t, step.first, drawing.end), step, step.drain.weight
        )
        weight = drawing.weight / control.schedule
        if (
            step.is_equality
            or (drawing.first, drawing.power) != (step.first, step.drain.power)
            or control.schedule.args[0] != step.t + step.drain.shift
            or any(x.has(step.t) for x in (weight, *(s for s, _ in control.noises)))
            or algebra.term(weight).sign <= 0
        ):
            raise self._refusal()
        # Beyond a cap of the step's own, nothing bounds the second sequence.
        self.caps = list(control.caps)
        noise = sp.Add(*(s * _MEAN(m) for s, m in control.noises))
        return weight * (step.start + self._count * noise) / control.gain

    def _balances(self, bound: sp.Expr) -> list[sp.Expr]:
        algebra, point = self._algebra, self._algebra.point
        falling, rising = [], []
        for member in _members(bound):
            multiple, means = member.as_independent(_MEAN, as_Add=False)
            if multiple.has(AppliedUndef) or algebra.term(multiple).sign <= 0:
                raise self._refusal()
            degree = sp.S.Zero
            for mean, power in means.as_powers_dict().items() if means != 1 else ():
                if mean.func != _MEAN or algebra.setting.varying(mean * power):
                    raise self._refusal()
                m, k = point.exponent(mean.args[0]), point.exponent(power)
                if mean != _MEAN(1) and (point.sign(m - 1) < 0 or point.sign(k) < 0):
                    raise self._refusal()
                degree += mean.args[0] * power
            if degree == -1:
                falling.append(multiple)
            elif (side := point.sign(point.exponent(degree))) < 0:
                raise self._refusal()
            elif side:
                rising.append((multiple, degree))
        if not falling:
            raise self._refusal()
        return [(sp.Add(*falling) / multiple) ** (1 / (1 + degree)) for multiple, degree in rising]


def _members(tree: sp.Expr) -> list[sp.Expr]:
    """The terms of the tree, multiplied out wherever they hold a mean."""
    if tree.is_Add and tree.has(_MEAN):
        return [member for part in tree.args for member in _members(part)]
    if tree.is_Mul:
        members = [sp.S.One]
        for factor in tree.args:
            members = [a * b for a in members for b in _members(factor)]
        return members
    return [tree]

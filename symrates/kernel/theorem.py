"""What a case asserts, as statements about the formulas of the problem."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.kernel.branch import Statement
from symrates.kernel.recursion.kinds import scheduled
from symrates.kernel.recursion.reading import first_index, sequence_terms
from symrates.kernel.setting import Setting
from symrates.obstacles import Obstacle, Rejected
from symrates.problem.model import Problem
from symrates.problem.nodes import conjuncts, node, substituted, symbols_in
from symrates.problem.operators import Lesssim
from symrates.problem.plain import plain

#: "vanishing": the infimum is 0. "unbounded": under goal "max", the supremum is infinite.
Outcome: TypeAlias = Literal["rate", "infeasible", "vanishing", "unbounded"]


@dataclass(frozen=True)
class Theorem:
    outcome: Outcome
    rate: sp.Expr | None = None
    #: The value of each tuned symbol, in which `Setting.large` and `Setting.free` may stand.
    tuning: Mapping[sp.Expr, sp.Expr] = field(default_factory=dict)
    #: Conditions on the kept symbols, under which alone it is asserted.
    regime: tuple[sp.Basic, ...] = ()
    #: If false, it asserts only that the tuning reaches the rate.
    optimal: bool = True


def statements(setting: Setting, theorem: Theorem) -> list[Statement]:
    """The tuning is feasible, and it reaches the rate; then that no tuning does better."""
    problem, regime, rate = setting.problem, theorem.regime, theorem.rate
    internal = {*setting.tuned, setting.large, setting.free, setting.step}
    if any(setting.varying(c) & internal for c in regime):
        raise Rejected("the condition of a case depends on the tuning")
    if theorem.outcome == "infeasible":
        return [Statement(regime + feasible(setting), sp.false)]
    if theorem.outcome != "rate":
        if (theorem.outcome == "unbounded") != (problem.goal == "max"):
            raise Rejected("the outcome does not go with the goal")
        not_negative = node(sp.Le, [sp.S.Zero, problem.bound.value])
        rate = setting.free if problem.goal == "max" else 1 / setting.free
        least = [Statement(regime + feasible(setting), not_negative)] * (problem.goal == "min")
        return attained(setting, rate, theorem.tuning, regime) + least
    if rate is None or any(
        setting.varying(e) & excluded
        for e, excluded in [(rate, internal)]
        + [(value, {setting.free}) for value in theorem.tuning.values()]
    ):
        raise Rejected("the rate depends on the tuning")
    best = [unbeaten(setting, rate, regime)] if theorem.optimal else []
    return attained(setting, rate, theorem.tuning, regime) + best


def feasible(setting: Setting) -> tuple[sp.Basic, ...]:
    """What follows from `require`, and that the bound has a value.

    A condition on every step is used at the first. One on a tuned schedule is left to the rule for
    the best schedule.
    """
    problem = setting.problem
    given = (
        substituted(c, {problem.index: first_index(problem)}) if is_running(setting, c) else c
        for c in _required(setting)
        if not _is_on_schedule(setting, c)
    )
    return (*given, node(sp.Eq, [problem.bound.value] * 2))


def _required(setting: Setting) -> list[sp.Basic]:
    return [c for formula in setting.problem.require for c in conjuncts(formula.value)]


def _is_on_schedule(setting: Setting, condition: sp.Basic) -> bool:
    return any(condition.has(schedule.func) for schedule in setting.problem.schedules)


def is_running(setting: Setting, condition: sp.Basic) -> bool:
    """Whether it speaks of every step. The scale is a step only in a schedule."""
    index = setting.problem.index
    if index is None or index not in symbols_in(condition):
        return False
    return index not in setting.logs or _is_on_schedule(setting, condition)


def attained(
    setting: Setting,
    rate: sp.Expr,
    tuning: Mapping[sp.Expr, sp.Expr],
    regime: tuple[sp.Basic, ...] = (),
) -> list[Statement]:
    """The statements for each condition, and last that the bound is no worse than the rate."""
    problem, values = setting.problem, tuple(tuning.items())
    if tuning.keys() != {*problem.tune, *problem.schedules} or any(
        setting.varying(value) & setting.tuned or value.has(AppliedUndef, setting.step)
        for value in tuning.values()
    ):
        raise Rejected("the tuning does not give each tuned symbol a value")
    unsure = [x for x in problem.tune if not _is_positive(tuning[x])]
    unsure += [x for x in problem.schedules if not _is_plainly_positive(problem, tuning[x])]
    conditions = [*(node(sp.Gt, [x, sp.S.Zero]) for x in unsure), *_required(setting)]
    claimed = [s for condition in conditions for s in met(setting, condition, tuning, regime)]
    return [*claimed, Statement(regime, no_worse(setting, problem.bound.value, rate), values)]


def _is_plainly_positive(problem: Problem, schedule: sp.Expr) -> bool:
    index = first_index(problem) + sp.Dummy(nonnegative=True)
    return bool(schedule.xreplace({problem.index: index}).is_positive)


def met(
    setting: Setting,
    condition: sp.Basic,
    tuning: Mapping[sp.Expr, sp.Expr],
    regime: tuple[sp.Basic, ...],
) -> list[Statement]:
    """One on every step holds at the first index, and at every real one from the second on."""
    problem, values = setting.problem, tuple(tuning.items())
    if not is_running(setting, condition):
        return [Statement(regime, scheduled(condition, tuning), values)]
    if sequence_terms(problem, condition):
        raise Obstacle(f"no rule proves {plain(condition)} for every term of the sequence")
    goal, first = scheduled(condition, tuning), first_index(problem)
    if problem.index not in goal.free_symbols:
        return [Statement(regime, goal, values)]
    later = node(sp.Ge, [setting.step, sp.S.One])
    indices = [((), first), ((later,), setting.step + first)]
    return [
        Statement(regime + given, substituted(goal, {problem.index: index}), values)
        for given, index in indices
    ]


def _is_positive(value: sp.Expr) -> bool:
    """Whether its form alone shows it. SymPy's own test takes long over a symbolic exponent."""
    if value.is_Pow:
        return _is_positive(value.base)
    if isinstance(value, sp.Add | sp.Mul | sp.Min | sp.Max) and all(map(_is_positive, value.args)):
        return True
    return bool(value.is_positive)


def unbeaten(setting: Setting, rate: sp.Expr, regime: tuple[sp.Basic, ...] = ()) -> Statement:
    goal = no_worse(setting, rate, setting.problem.bound.value)
    return Statement(regime + feasible(setting), goal)


def no_worse(setting: Setting, first: sp.Expr, second: sp.Expr) -> sp.Basic:
    return Lesssim(first, second) if setting.problem.goal == "min" else Lesssim(second, first)

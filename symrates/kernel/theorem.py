"""What a case asserts, as statements about the formulas of the problem."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import sympy as sp

from symrates.kernel.branch import Statement
from symrates.kernel.setting import Setting, conjuncts
from symrates.obstacles import Rejected
from symrates.problem.nodes import node
from symrates.problem.operators import Lesssim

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
    if any(setting.varying(c) & {*setting.tuned, setting.large, setting.free} for c in regime):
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
        for e, excluded in [(rate, {*setting.tuned, setting.large, setting.free})]
        + [(value, {setting.free}) for value in theorem.tuning.values()]
    ):
        raise Rejected("the rate depends on the tuning")
    best = [unbeaten(setting, rate, regime)] if theorem.optimal else []
    return attained(setting, rate, theorem.tuning, regime) + best


def feasible(setting: Setting) -> tuple[sp.Basic, ...]:
    """The conditions of `require`, and that the bound has a value."""
    problem = setting.problem
    has_value = node(sp.Eq, [problem.bound.value] * 2)
    return (*(c for formula in problem.require for c in conjuncts(formula.value)), has_value)


def attained(
    setting: Setting,
    rate: sp.Expr,
    tuning: Mapping[sp.Expr, sp.Expr],
    regime: tuple[sp.Basic, ...] = (),
) -> list[Statement]:
    """One statement for each condition, and last that the bound is no worse than the rate."""
    problem = setting.problem
    if tuning.keys() != {*problem.tune, *problem.schedules} or any(
        setting.varying(value) & setting.tuned for value in tuning.values()
    ):
        raise Rejected("the tuning does not give each tuned symbol a value")
    positive = [node(sp.Gt, [x, sp.S.Zero]) for x in problem.tune if not _is_positive(tuning[x])]
    goals = [*positive, *feasible(setting)[:-1], no_worse(setting, problem.bound.value, rate)]
    return [Statement(regime, goal, tuple(tuning.items())) for goal in goals]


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

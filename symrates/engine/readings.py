"""Where a formula may be meant more narrowly than it is typed, both readings are answered."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import Any, TypeAlias

import sympy as sp

from symrates.problem import averages, large_logs, poles
from symrates.problem.model import Problem
from symrates.problem.nodes import extreme_members, parts_of, subtracts, symbols_in
from symrates.results import Case, Derivation, Gap

#: Answers a problem within a share of its time.
Answering: TypeAlias = Callable[[Problem, float], Derivation]
#: Picks between the answers to a problem as it is typed and as it may be meant.
Reading: TypeAlias = Callable[[Answering, Problem, float], Derivation]


def before_poles(answer: Answering, problem: Problem, share: float) -> Derivation:
    if not (bases := poles.crossable(problem)):
        return answer(problem, share)
    near = answer(poles.before_the_poles(problem, bases), share / 2)
    anywhere = answer(problem, share)
    # In 1/(x - 1)^2 the positive side may be the wrong one. An infimum of 0 is a sign of that.
    if _optima(near) != _optima(anywhere) or any(c.outcome == "vanishing" for c in near.cases):
        raise poles.ambiguity(bases)
    return anywhere if _tunings(near) == _tunings(anywhere) else near


def with_full_averages(
    answer: Answering, problem: Problem, share: float, allows_zero: bool = False
) -> Derivation:
    """The answer as typed, unless it comes from an average of no terms.

    With `allows_zero` a count is still at least 1, but the average may be 0 there.
    """
    found = averages.averages_of(problem)
    counted = averages.conditions(problem, found, started=False)
    started = counted if allows_zero else averages.conditions(problem, found, started=True)
    if not (started or counted):
        return answer(problem, share)
    typed = answer(problem, share / 3)
    if started and started != counted:
        meant = answer(averages.with_terms(problem, started), share / 2)
        if _optima(meant) == _optima(typed):
            return typed
        # Where many terms do no better than a few, as under k <= 10, the best may be no term.
        few = averages.with_few_terms(meant.problem, found)
        if not _is_infeasible(meant) and _optima(answer(few, share / 2)) != _optima(meant):
            return meant
    if not counted:
        return typed
    meant = answer(averages.with_terms(problem, counted), share / 2)
    return typed if _is_infeasible(meant) or _optima(meant) == _optima(typed) else meant


def _is_infeasible(derivation: Derivation) -> bool:
    return not derivation.gaps and all(case.outcome == "infeasible" for case in derivation.cases)


def with_large_logs(answer: Answering, problem: Problem, share: float) -> Derivation:
    """The answer as typed, unless it comes from the zero of a log or is stopped by its sign."""
    if not (zeros := large_logs.zeros_of(problem)):
        return answer(problem, share)
    typed = answer(problem, share / 2)
    reached = [z for z in zeros if any(_may_lie_at(z, c, problem) for c in typed.cases)]
    is_free = all(zero.is_free for zero in reached or zeros)
    if not (reached or (typed.gaps and is_free)):
        return typed
    floored = large_logs.away_from(problem, zeros)
    meant = floored and answer(floored, share)
    if meant and _optima(meant) == _optima(typed):
        return typed
    if meant and is_free and all(case.outcome != "vanishing" for case in meant.cases):
        return meant
    doubtful = [c for c in typed.cases if any(_may_lie_at(z, c, problem) for z in reached)]
    if not doubtful:
        return typed
    error = large_logs.ambiguity(reached[0])
    others = [case for case in typed.cases if case not in doubtful]
    if all(case.rate is None for case in others):
        raise error
    gaps = (Gap(case.when, str(error)) for case in doubtful)
    return replace(typed, cases=tuple(others), gaps=(*typed.gaps, *gaps))


def _may_lie_at(zero: large_logs.Zero, case: Case, problem: Problem) -> bool:
    """Whether the tuning may make the log vanish, or the sum that it stands in."""
    argument = zero.argument
    if case.exact:
        there = sp.expand(zero.factor.xreplace(case.exact.tuning))
        return bool(there == 0 or (zero.is_iterated and there.is_negative))
    if case.outcome != "rate":
        return case.outcome == "vanishing"
    orders = {x: choice.order for x, choice in case.tuning.items() if x in symbols_in(argument)}
    if any(subtracts(part) for order in orders.values() for part in _outside_exponents(order)):
        return True
    # 1 + 1/n is as near to 1 as max(1, 1/n) is.
    members = (extreme_members(order) for order in orders.values())
    choices = product(*([x for y in own for x in sp.Add.make_args(y)] for own in members))
    tunings = [dict(zip(orders, choice, strict=True)) for choice in choices]
    values = [argument.xreplace(tuning) for tuning in tunings]
    if zero.within is not None:
        values += [sp.expand(zero.within.xreplace(tuning)) for tuning in tunings]
    return any(symbols_in(x).isdisjoint({problem.scale_symbol, *problem.keep}) for x in values)


def _outside_exponents(order: sp.Expr) -> set[sp.Basic]:
    inside = {x for part in parts_of(order) if part.is_Pow for x in parts_of(part.exp)}
    return {*parts_of(order)} - inside


def _optima(derivation: Derivation) -> list[tuple[Any, ...]]:
    return [
        (c.when, c.outcome, c.rate, c.exact and c.exact.value, c.cost, c.excess)
        for c in derivation.cases
    ]


def _tunings(derivation: Derivation) -> list[sp.Expr]:
    return [choice.order for case in derivation.cases for choice in case.tuning.values()]

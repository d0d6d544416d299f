"""The verdict on a complexity, and on the tuning that is said to reach it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symrates.engine.checking.rates import Hearing, Tuning, against, judge_order, worst
from symrates.engine.checking.scope import widened
from symrates.engine.checking.tunings import exactly_meant, judge_tuning, ties
from symrates.kernel.questions import problems_for
from symrates.problem.model import Formula
from symrates.problem.nodes import node
from symrates.prose import Reason
from symrates.results import Judgement


def judge_complexity(hearing: Hearing, claimed: sp.Expr) -> Judgement:
    """Nobody writes the 1 in 1 + d/eps^2, so a claim is not false for want of it."""
    problem, claim = hearing.problem, hearing.claim
    found = worst(claim, judge_order(hearing, claimed, "complexity"))
    if found.verdict != "false" or not (problem.keep and claim.complexity):
        return found
    stated = Formula(node(sp.Add, [claim.complexity.written, sp.S.One]), claimed + 1)
    other = replace(hearing, claim=replace(claim, complexity=stated)).about("complexity")
    found = replace(worst(claim, judge_order(other, claimed + 1, "complexity")), claim=claim)
    if example := found.counterexample:
        return replace(found, counterexample=replace(example, claimed=example.claimed - 1))
    if found.verdict != "tight":
        return found
    remark = hearing.finding("tight", "a scale is at least 1, so 1 was added to it")
    return worst(claim, iter([found, remark]))


def judge_complexity_at(hearing: Hearing, tuning: Tuning, claimed: sp.Expr) -> Iterator[Judgement]:
    """The tuning may name the target."""
    problem, hearing = hearing.problem, hearing.as_a_guarantee()
    if _keeps_the_rate(hearing, tuning):
        return
    found = _least_scale(hearing, tuning, claimed)
    if example := found.counterexample:
        reason: str = "at the claimed tuning no scale reaches the target"
        if example.rate is not None:
            reason = Reason.of("at the claimed tuning the least scale is of order {}", example.rate)
        yield replace(found, counterexample=replace(example, reason=reason, term=None, rate=None))
    elif found.verdict == "undecided":
        yield found
    else:
        reached = node(sp.Le, [problem.bound.value, problem.target])
        literal = _least_scale(hearing, tuning, claimed, Formula(reached, reached))
        if literal.verdict in ("false", "undecided"):
            yield hearing.finding(
                "tight", "the tuning is shown to reach only a multiple of the target"
            )


def _keeps_the_rate(hearing: Hearing, tuning: Tuning) -> bool:
    """A tuning that keeps the rate has its complexity."""
    return not any(value.has(hearing.problem.target) for value in tuning.values()) and all(
        finding.verdict == "tight"
        for case in hearing.derivation.cases
        if case.rate is not None
        for finding in judge_tuning(hearing.only_where(case.when), tuning, case.rate)
    )


def _least_scale(hearing: Hearing, tuning: Tuning, claimed: sp.Expr, *more: Formula) -> Judgement:
    """The claim against the least scale at which the bound, so tuned, is of the target's order."""
    problem, named = widened(hearing.problem, hearing.claim, claimed)
    held = (*problem.require, *ties(tuning, exactly_meant(hearing, tuning)), *more)
    if not (problem.recursion or problem.schedules):
        for least in problems_for("complexity", problem, sp.true, problem.bound.value):
            tune = tuple(dict.fromkeys((*problem.tune, *least.tune)))
            tied = hearing.derive(replace(least, tune=tune, require=(*least.require, *held)), named)
            found = worst(hearing.claim, against(hearing, tied, claimed, named))
            if found.verdict != "undecided":
                return found
    return hearing.finding("undecided", "the tuning was not shown to reach the complexity")

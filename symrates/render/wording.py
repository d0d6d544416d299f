"""Phrases that the terminal and JSON share."""

from __future__ import annotations

from symrates.problem.fixed_part import fixed_and_tuned
from symrates.problem.model import Formula, Problem
from symrates.problem.plain import plain
from symrates.render.page import Line, Math
from symrates.results import Case

OUTCOMES = {
    "infeasible": "no tuning meets the conditions",
    "vanishing": "tuning brings the bound as close to 0 as you like",
    "unbounded": "tuning makes the bound as large as you like",
}
UP_TO_CONSTANTS = "a condition given with <~ binds, and is met up to a constant factor"


def outcome_of(case: Case, problem: Problem | None) -> str:
    """Why a case has no rate."""
    if case.outcome == "vanishing" and problem and not (problem.tune or problem.schedules):
        return "the bound is 0" + " at every large scale" * (problem.scale is not None)
    if case.outcome == "infeasible" and problem and not problem.require:
        return "the bound has no value" + " at any tuning" * bool(problem.tune)
    return OUTCOMES[case.outcome]


def stated(formula: Formula) -> str:
    """The formula in the user's own order and names."""
    return plain(formula.written, written=bool(formula.text))


def excess_over(problem: Problem) -> Line:
    """What an excess is counted from. It is easily taken for the constant terms alone."""
    fixed, _ = fixed_and_tuned(problem)
    return [" over ", Math(plain(fixed))] if fixed else []

"""The one case of a derivation that an experiment is to be held against."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

import symrates
from symrates.errors import InputError
from symrates.measure.numeric import evaluate
from symrates.measure.rate import Hypothesis
from symrates.problem import Problem, fix
from symrates.problem.evaluate import value_of
from symrates.problem.messages import at
from symrates.problem.reading import Reader
from symrates.problem.roles import complete
from symrates.render.wording import OUTCOMES
from symrates.results import Case, Tuning


@dataclass(frozen=True)
class Prediction:
    """`error ~ size^-beta * log(size)^log_power * log(log(size))^loglog_power`."""

    case: Case
    beta: float
    log_power: float
    loglog_power: float

    @property
    def hypothesis(self) -> Hypothesis:
        powers = self.beta, self.log_power, self.loglog_power
        return Hypothesis(*powers, self.case, self.case.up_to_logs)


def lambda_tuning(case: Case) -> Tuning:
    return next(choice for symbol, choice in case.tuning.items() if symbol.name == "lambda")


def with_values(problem: Problem, values: Mapping[Any, Any] | None) -> Problem:
    return fix(problem, values) if values else problem


def exact_number(entry: Any, *place: str) -> sp.Expr:
    """A number as the user gave it: 0.75, "3/4" or a SymPy number."""
    with at(*place):
        value = value_of(Reader().formula(entry).written)
        if not (value.is_number and abs(evaluate(value, {})) < 1e300):
            raise InputError("expected a number, such as 3/4")
    return value


def predict(problem: Problem, timeout: float, has_floor: bool = False) -> Prediction:
    """Derive the rate of a problem whose parameters are set. Kept symbols count as constants.

    An error that `has_floor` is held against what is left of the bound without its constant term.
    """
    if problem.goal != "min":
        raise InputError("only an upper bound can be tested, and this one is maximised")
    if problem.scale is None:
        raise InputError("the problem needs a scale, which is the size of the experiment")
    if problem.scale_symbol in problem.fixed:
        raise InputError(f"{problem.scale_symbol} is the size, which varies: give sizes instead")
    if problem.keep:
        problem = complete(replace(problem, keep=()))
    cases = symrates.derive(problem, timeout=timeout).cases
    case = cases[0]
    if has_floor and case.excess is not None and case.rate == 1:
        order = symrates.derive(case.excess, scale=problem.scale, timeout=timeout).cases[0]
        case = replace(order, tuning=case.tuning, up_to_logs=case.up_to_logs)
    exponents = [case.beta, *(choice.alpha for choice in case.tuning.values())]
    exponents += [case.log_power, *(choice.log_power for choice in case.tuning.values())]
    if len(cases) > 1 or any(e is not None and e.free_symbols for e in exponents):
        names = [symbol.name for symbol in problem.parameters]
        example = " ".join(f"--set {name}=..." for name in names)
        raise InputError(
            f"the rate depends on {', '.join(names)}: add {example}, or set= in Python"
        )
    if case.beta is None:
        cause = OUTCOMES.get(case.outcome, "the rate is not a power of the size")
        raise InputError(f"there is no rate to test: {cause}")
    return Prediction(
        case, *(float(x or 0) for x in (case.beta, case.log_power, case.loglog_power))
    )

"""Results as JSON values. Every formula is a string in the plain syntax."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sympy as sp

from symrates.problem.fixed_part import fixed_and_tuned
from symrates.problem.messages import label
from symrates.problem.model import Problem
from symrates.problem.plain import plain
from symrates.render.wording import OUTCOMES, outcome_of, stated
from symrates.results import (
    Case,
    Check,
    Comparison,
    Counterexample,
    Derivation,
    Exact,
    Explicit,
    Judgement,
    Term,
    Tuning,
)

Json = dict[str, Any]


def to_json(result: Derivation | Check | Comparison) -> Json:
    """What the command prints under --json."""
    if isinstance(result, Check):
        return {**to_json(result.derivation), "claims": [*map(_judgement, result.claims)]}
    if isinstance(result, Comparison):
        regions = [
            {
                "when": plain(region.when),
                "better": region.better,
                "first": _optional(region.first),
                "second": _optional(region.second),
            }
            for region in result.regions
        ]
        return {
            "first": to_json(result.first),
            "second": to_json(result.second),
            "regions": regions,
        }
    return {
        "problem": problem_json(result.problem),
        "cases": [_case(case, result.problem) for case in result.cases],
        "gaps": [{"when": plain(gap.when), "reason": gap.reason} for gap in result.gaps],
    }


def problem_json(problem: Problem) -> Json:
    """The problem as it was read, with the role of every symbol."""
    return {
        "name": problem.name,
        "title": problem.title,
        "bound": stated(problem.bound),
        "define": {
            plain(name): stated(part)
            for name, part in {**problem.define, **problem.functions}.items()
        },
        "goal": problem.goal,
        "recursion": [*map(stated, problem.recursion)],
        "cost": problem.cost and stated(problem.cost),
        "target": _optional(problem.target),
        "assume": [*map(stated, problem.assume)],
        "require": [*map(stated, problem.require)],
        "set": _by_name(problem.fixed),
        "scale": _optional(problem.scale),
        "tune": [*map(plain, (*problem.tune, *problem.schedules))],
        "keep": [*map(plain, problem.keep)],
        "parameters": [*map(plain, problem.parameters)],
        "constants": [*map(plain, problem.constants)],
        "positive": [*map(plain, problem.positive)],
        "implied": [*map(stated, problem.implied)],
        "quantities": dict(problem.quantities),
        "notes": [*problem.notes],
        "latex_read": [
            {"place": label(key), "latex": formula.text, "read": stated(formula)}
            for key, formula in problem.formulas()
            if formula.from_latex
        ],
    }


def _optional(formula: sp.Basic | None) -> str | None:
    return None if formula is None else plain(formula)


def _present(source: object, *keys: str) -> Json:
    return {key: plain(value) for key in keys if (value := getattr(source, key)) is not None}


def _by_name(formulas: Mapping[sp.Symbol, sp.Expr]) -> Json:
    return {plain(symbol): plain(formula) for symbol, formula in formulas.items()}


def _case(case: Case, problem: Problem) -> Json:
    data: Json = {"when": plain(case.when), "outcome": case.outcome, "rate": _optional(case.rate)}
    if case.outcome in OUTCOMES:
        data["statement"] = outcome_of(case, problem)
    sharp = case.sharp and {
        "when": plain(case.sharp.when),
        "rate": plain(case.sharp.rate),
        "tuning": _by_name(case.sharp.tuning),
    }
    return {
        **data,
        **_present(case, "beta", "log_power", "loglog_power"),
        "tuning": {plain(symbol): _tuning(choice) for symbol, choice in case.tuning.items()},
        "balance": [*map(_term, case.balance)],
        "binding": [*map(stated, case.binding)],
        "up_to_constants": case.up_to_constants,
        "up_to_logs": case.up_to_logs,
        "optimal": case.optimal,
        **({} if case.optimal else {"doubt": case.doubt, "exponent": _optional(case.exponent)}),
        "sharp": sharp,
        "explicit": case.explicit and _explicit(case.explicit),
        "no_explicit": case.no_explicit or None,
        "exact": case.exact and _exact(case.exact),
        **{key: _optional(getattr(case, key)) for key in ("cost", "complexity", "excess")},
        **({} if case.excess is None else {"excess_over": plain(fixed_and_tuned(problem)[0])}),
        **({} if case.complexity is None else {"complexity_when": plain(case.complexity_when)}),
    }


def _explicit(explicit: Explicit) -> Json:
    return {
        "valid": plain(explicit.valid),
        "tuning": _by_name(explicit.tuning),
        "upper": _optional(explicit.upper),
        "lower": _optional(explicit.lower),
    }


def _exact(exact: Exact) -> Json:
    return {
        "tuning": _by_name(exact.tuning),
        "value": plain(exact.value),
        "attained": exact.attained,
    }


def _tuning(choice: Tuning) -> Json:
    data = _present(choice, "order", "alpha", "log_power", "loglog_power", "rescaling")
    if choice.has_constants:
        data["constants"] = "sufficient"
    if choice.range:
        data["range"] = [None if end is sp.oo else plain(end) for end in choice.range]
    return data


def _term(term: Term) -> Json:
    return {"term": plain(term.monomial), "names": [*term.names]}


def _judgement(judgement: Judgement) -> Json:
    claim, example = judgement.claim, judgement.counterexample
    return {
        "when": stated(claim.when),
        "rate": None,
        **{key: stated(formula) for key, formula in claim.statements.items()},
        "tuning": {plain(symbol): stated(choice) for symbol, choice in claim.tuning.items()},
        "verdict": judgement.verdict,
        "reason": judgement.reason,
        "counterexample": example and _counterexample(example),
    }


def _counterexample(example: Counterexample) -> Json:
    return {
        "values": _by_name(example.values),
        "reason": example.reason,
        "term": example.term and _term(example.term),
        "claimed": plain(example.claimed),
        "rate": _optional(example.rate),
    }

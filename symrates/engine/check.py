"""`check`: is each claim tight, loose or false, over the whole of its region?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from symrates.deadline import Deadline
from symrates.engine.checking.at_most import judge_at_most
from symrates.engine.checking.caveats import place_of, with_caveats
from symrates.engine.checking.complexity import judge_complexity, judge_complexity_at
from symrates.engine.checking.leading import with_leading_constant
from symrates.engine.checking.lower_terms import lower_terms
from symrates.engine.checking.rates import Hearing, judge_order, worst
from symrates.engine.checking.remainders import judge_remainder
from symrates.engine.checking.scope import (
    counts_too_small,
    factors_too_small,
    overreach,
    own_symbols,
    widened,
)
from symrates.engine.checking.tunings import judge_tuning
from symrates.engine.checking.values import judge_value
from symrates.engine.context import both
from symrates.engine.derive import DEFAULT_TIMEOUT, answered
from symrates.engine.rates import derivation_of, out_of_time
from symrates.engine.readings import Reading, with_full_averages, with_large_logs
from symrates.errors import InputError, NothingToCheck
from symrates.kernel.questions import Question, problems_for
from symrates.problem import as_problem
from symrates.problem.averages import averages_of
from symrates.problem.euler import may_be_euler
from symrates.problem.large_logs import zeros_of
from symrates.problem.model import Claim, Formula, Problem
from symrates.problem.nodes import substituted
from symrates.problem.plain import plain
from symrates.problem.quantities import named_functions
from symrates.problem.signs import without_infinity
from symrates.prose import Reason
from symrates.results import Check, Counterexample, Derivation, Judgement, in_own_symbols

# The share of the time that is left which one derivation may take.
_DERIVING = 0.75


def check(bound: Any = None, *, timeout: float = DEFAULT_TIMEOUT, **entries: Any) -> Check:
    """Judge each claim of a problem. The arguments are those of `derive`, and `claims`.

    A claim is false if its rate is better than the best one, or its tuning breaks `require` or
    misses its rate, anywhere in its region. It is loose if it is true and the bound does better
    somewhere. Claims that `set` leaves no room for are left out.
    """
    problem = as_problem(bound, **entries)
    if not problem.claims:
        unjudged = "".join(f"\n    {note}" for note in problem.unjudged)
        raise InputError(
            f'there is no claim to check: add --claim, or [[claim]] and rate = "..."{unjudged}'
        )
    deadline = Deadline(timeout)
    derivation = out_of_time(problem, deadline)
    judged: dict[int, Judgement | None] = {}
    others: dict[object, Derivation] = {}

    def derive(other: Problem, named: Sequence[sp.Symbol]) -> Derivation:
        if other is derivation.problem and not named:
            return derivation
        key = (
            other.bound,
            other.goal,
            other.tune,
            other.keep,
            other.assume,
            other.require,
            other.recursion,
            tuple(named),
        )
        if key not in others:
            others[key] = derivation_of(other, deadline, named, _DERIVING)
        return others[key]

    def run() -> None:
        nonlocal derivation
        allows_zero = all(_has_few_terms(problem, claim) for claim in problem.claims)
        readings: list[Reading] = [partial(with_full_averages, allows_zero=allows_zero)]
        if not all(_is_about_the_typed_logs(problem, claim) for claim in problem.claims):
            readings.append(with_large_logs)
        derivation = answered(problem, deadline, _DERIVING, readings=readings)
        for number, claim in enumerate(derivation.problem.claims, 1):
            deadline.remaining()
            judged[number] = _judge(Hearing(claim, derivation, deadline, derive), number)

    with suppress(TimeoutError):
        deadline.run(run)
    judgements = []
    for number, claim in enumerate(problem.claims, 1):
        judgement = judged.get(number, Judgement(claim, "undecided", reason=deadline.message))
        if judgement is not None:
            judgements.append(judgement)
        elif not problem.fixed:
            large = "" if problem.scale is None else f" once {plain(problem.scale)} is large"
            raise InputError(f"claim {number}: no values meet both its when and assume{large}")
    if not judgements:
        raise NothingToCheck("no claim applies to the values that are set")
    return in_own_symbols(Check(derivation, tuple(judgements)), problem.own_symbols)


def _has_few_terms(problem: Problem, claim: Claim) -> bool:
    """Whether its tuning gives an average a number of terms at which it is still 0."""
    tuning = {x: formula.value for x, formula in claim.tuning.items()}
    gaps = (x.count.xreplace(tuning) - x.start for x in averages_of(problem) if x.start is not None)
    return any(gap.is_Rational and gap < 0 for gap in gaps)


def _is_about_the_typed_logs(problem: Problem, claim: Claim) -> bool:
    """Whether it gives its tuning, and either has constants or puts a log at its zero."""
    tuning = {x: formula.value for x, formula in claim.tuning.items()}
    return len(tuning) >= len(problem.tune) and (
        claim.statements.keys() == {"at_most"}
        or any(zero.argument.xreplace(tuning) == 1 for zero in zeros_of(problem))
    )


def _judge(hearing: Hearing, number: int) -> Judgement | None:
    stated, problem = hearing.claim, hearing.problem
    finite = without_infinity(stated.when.value)
    claim = replace(stated, when=replace(stated.when, value=finite))
    hearing = replace(hearing, claim=claim)
    for key, formula in {**claim.statements, "when": claim.when}.items():
        if tuned := formula.value.free_symbols & set(problem.tune):
            raise InputError(
                f"claim {number}: the {key} must not contain the tuned symbol {tuned.pop()}"
            )
    if claim.complexity and claim.complexity.value.has(problem.scale_symbol):
        raise InputError(
            f"claim {number}: the complexity is a value of {problem.scale_symbol}, "
            f"so write it in {problem.target}"
        )
    wider, _ = widened(problem, claim, sp.S.One)
    if claim.when.value is sp.false or not hearing.applies_to(wider):
        return None
    if any(f.value is sp.nan for f in (*claim.statements.values(), *claim.tuning.values())):
        return hearing.finding("undecided", "it has no value at the values that are set")
    tuning = _resolved({x: formula.value for x, formula in claim.tuning.items()}, number)
    judgement = worst(claim, (_for_some_constant(problem, f) for f in _findings(hearing, tuning)))
    if (example := judgement.counterexample) and may_be_euler(problem, claim, example.values):
        text = "it fails at {}, but e may be Euler's number: define it as exp(1), or give it a role"
        return hearing.finding("undecided", Reason.of(text, place_of(example)))
    if example and (names := named_functions(problem, claim, example.values)):
        text = "it fails at {}, but {} was taken for a free symbol: give it a value with --define"
        return hearing.finding("undecided", Reason.of(text, place_of(example), names[0]))
    if example:
        return _at_usual_values(hearing, tuning, example)

    def is_met(conditions: list[sp.Basic]) -> bool:
        other = replace(wider, assume=tuple(Formula(c, c) for c in conditions))
        return hearing.elsewhere(sp.true).applies_to(other)

    if judgement.verdict in ("tight", "loose") and (reason := overreach(problem, stated, is_met)):
        return replace(judgement, verdict="undecided", reason=reason)
    return judgement


def _for_some_constant(problem: Problem, finding: Judgement) -> Judgement:
    """Whoever writes a new C may mean that some C will do, so one value refutes nothing."""
    example = finding.counterexample
    if not (example and (strangers := example.values.keys() - own_symbols(problem))):
        return finding
    stranger = min(strangers, key=str)
    text = "it fails at {}, but {} is not in the problem; give it a value, or claim only a rate"
    return Judgement(
        finding.claim, "undecided", reason=Reason.of(text, place_of(example), stranger)
    )


def _at_usual_values(
    hearing: Hearing, tuning: dict[sp.Expr, sp.Expr], example: Counterexample
) -> Judgement:
    """The verdict on a refuted claim, given that its author may not think of these values."""
    counts = counts_too_small(hearing.problem, example.values)
    limits = [*dict.fromkeys(counts + factors_too_small(hearing.claim, example.values))]
    usual = hearing.finding("undecided", "")
    narrower = hearing.only_where(*limits)
    with suppress(TimeoutError):
        if not (limits and narrower.applies_to(hearing.problem)):
            return Judgement(hearing.claim, "false", example)
        usual = worst(hearing.claim, _findings(narrower, tuning))
    if usual.verdict in ("tight", "loose"):
        reason = Reason.of("{}; the claim holds if {}", example.reason, both(*limits))
        example = replace(example, reason=reason)
    elif usual.counterexample and usual.counterexample.values.keys() <= own_symbols(
        hearing.problem
    ):
        example = usual.counterexample
    elif counts:
        text = "it fails at {}, but for {} it was neither proved nor refuted"
        return hearing.finding("undecided", Reason.of(text, place_of(example), both(*limits)))
    return Judgement(hearing.claim, "false", example)


def _findings(hearing: Hearing, tuning: dict[sp.Expr, sp.Expr]) -> Iterator[Judgement]:
    """What is wrong with the claim, in doubt, or worth a remark."""
    for key, formula in hearing.claim.statements.items():
        if key == "at_most":
            found = judge_at_most(hearing.about(key), formula.value, tuning)
        elif key == "value":
            found = judge_value(hearing, formula.value, tuning)
        else:
            found = _order(hearing.about(key), key, formula.value, tuning)
        found = with_caveats(hearing, key, found)
        yield from with_leading_constant(hearing, found) if key == "rate" else found


def _order(
    hearing: Hearing, key: str, claimed: sp.Expr, tuning: dict[sp.Expr, sp.Expr]
) -> Iterator[Judgement]:
    if key == "rate":
        yield from judge_tuning(hearing, tuning, claimed) if tuning else ()
        yield from judge_order(hearing, claimed)
    else:
        yield from _further(hearing, key, claimed, tuning)  # type: ignore[arg-type]
    yield from judge_remainder(hearing, key, tuning)
    yield from lower_terms(hearing, key)


def _further(
    hearing: Hearing, question: Question, claimed: sp.Expr, tuning: dict[sp.Expr, sp.Expr]
) -> Iterator[Judgement]:
    """A claimed tuning must reach the cost and the excess too."""
    problem = hearing.problem
    if question != "excess" and (problem.cost if question == "cost" else problem.target) is None:
        key = "cost" if question == "cost" else "target"
        raise InputError(f"a claim states a {question}, but the problem has no {key}")
    if question == "complexity":
        yield judge_complexity(hearing, claimed)
    else:
        yield from judge_order(hearing, claimed, question)
    if not tuning:
        return
    # The rate that the tuning must keep has the constants that the claim names.
    problem, named = widened(problem, hearing.claim, claimed)
    hearing = replace(hearing, derivation=hearing.derive(problem, named))
    if question == "complexity":
        yield from judge_complexity_at(hearing, tuning, claimed)
        return
    for case in hearing.derivation.cases:
        for other in problems_for(question, problem, case.when, case.rate) if case.rate else ():
            narrower = replace(hearing, derivation=hearing.derive(other, ()))
            yield from judge_tuning(narrower, tuning, claimed)


def _resolved(tuning: dict[sp.Expr, sp.Expr], number: int) -> dict[sp.Expr, sp.Expr]:
    """One symbol's tuning may be given in terms of another's."""
    for _ in range(len(tuning) + 1):
        if not any(value.has(*tuning) for value in tuning.values()):
            return tuning
        tuning = {symbol: substituted(value, tuning) for symbol, value in tuning.items()}
    raise InputError(f"claim {number}: its tunings are defined through each other")

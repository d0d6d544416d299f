"""The verdict on a claim's `at_most`: an inequality in which every constant counts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import sympy as sp

from symrates.deadline import Deadline
from symrates.engine.checking.rates import ONLY_PROVED, Hearing, Tuning, at_fixed_parameters
from symrates.engine.checking.scope import provisos
from symrates.engine.checking.tunings import ties
from symrates.problem.nodes import node
from symrates.problem.operators import UpToConstant
from symrates.prose import Reason
from symrates.results import Judgement

if TYPE_CHECKING:
    from symrates.engine.explicit.claims import Inequality

# The share of the time that is left which each attempt at a proof may take.
_PROVING = 0.4


def judge_at_most(hearing: Hearing, claimed: sp.Expr, tuning: Tuning) -> Iterator[Judgement]:
    """At all values that `assume` and `when` allow, some tuning must reach it, or the given one."""
    # Loaded here, since most claims are about rates.
    from symrates.engine.explicit.claims import Inequality

    claim, problem = hearing.claim, hearing.problem
    if problem.hides_constants or problem.up_to_logs:
        yield hearing.finding("undecided", "the bound hides constants, so claim only its rate")
        return
    if any(formula.value.has(UpToConstant) for formula in problem.require):
        yield from _false_in_order(hearing, claimed)
        reason = "a condition hides a constant: write it with <=, or claim only a rate"
        yield hearing.finding("undecided", reason)
        return
    if 0 < len(tuning) < len(problem.tune) + len(problem.schedules):
        problem = replace(problem, require=(*problem.require, *ties(tuning, tuning)))
        tuning = {}
    inequality = Inequality(problem, hearing.claim.when.value, claimed, tuning)

    def is_proved(*sizes: sp.Basic) -> bool:
        with suppress(TimeoutError):
            deadline = Deadline(hearing.deadline.remaining() * _PROVING)
            return inequality.is_proved(hearing.derivation, sizes, deadline)
        return False

    proviso = ""
    if not is_proved():
        example, found = inequality.counterexamples(hearing.deadline).simple(), None
        if example is None:
            granted = provisos(problem, [claimed, *tuning.values()])
            found = next((p for p in granted if is_proved(*p)), None)
        if example is None and found is None:
            with suppress(TimeoutError):
                deadline = Deadline(hearing.deadline.remaining() * _PROVING)
                example = inequality.counterexamples(deadline).by_climbing()
        if example:
            yield Judgement(hearing.claim, "false", example)
            # This is reached only if the example gives a value to a constant of the claim's own.
            yield from _false_in_order(hearing, claimed)
            return
        if found is None:
            yield from _false_in_order(hearing, claimed)
            yield hearing.finding("undecided", "it was neither proved nor refuted")
            return
        proviso = Reason.of("it is proved only for {}", node(sp.And, found))
        # Where the claim has no value, it has no order either.
        hearing = hearing.only_where(*found)
        inequality.when = hearing.claim.when.value
    verdict, reason = _room(hearing, inequality)
    both = Reason.of("{}; {}", reason, proviso) if reason and proviso else reason or proviso
    yield Judgement(claim, verdict, reason=both)


def _false_in_order(hearing: Hearing, claimed: sp.Expr) -> Iterator[Judgement]:
    return (j for j in at_fixed_parameters(hearing, claimed) if j.verdict == "false")


def _room(hearing: Hearing, inequality: Inequality) -> tuple[Any, str]:
    """The verdict on an inequality that is proved, and its reason."""
    findings = [hearing.finding("undecided", "")]
    with suppress(TimeoutError):
        findings = [*at_fixed_parameters(hearing, inequality.claimed)]
    for finding in findings:
        if finding.verdict == "loose":
            return "loose", finding.reason
    if all(j.verdict == "tight" for j in findings) or inequality.is_the_optimum(hearing.deadline):
        return "tight", ""
    # The orders cannot be compared, but the values can.
    if room := inequality.counterexamples(hearing.deadline).room():
        return "loose", room
    return "undecided", ONLY_PROVED

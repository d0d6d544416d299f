"""The verdict on a claim's `at_most`: an inequality in which every constant counts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symrates.deadline import Deadline
from symrates.engine.checking.rates import Hearing, Tuning, at_fixed_parameters
from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import node
from symrates.prose import Reason
from symrates.results import Judgement

# The share of the time that is left which each attempt at a proof may take.
_PROVING = 0.4


def judge_at_most(hearing: Hearing, claimed: sp.Expr, tuning: Tuning) -> Iterator[Judgement]:
    """At all values that `assume` and `when` allow, some tuning must reach it, or the given one."""
    # Loaded here, since most claims are about rates.
    from symrates.engine.explicit.claims import Inequality

    problem = hearing.problem
    if problem.hides_constants or problem.up_to_logs:
        yield hearing.finding("undecided", "the bound hides constants, so claim only its rate")
        return
    if 0 < len(tuning) < len(problem.tune) + len(problem.schedules):
        ties = (node(sp.Eq, [x, value]) for x, value in tuning.items())
        problem = replace(problem, require=(*problem.require, *(Formula(t, t) for t in ties)))
        tuning = {}
    inequality = Inequality(problem, hearing.claim.when.value, claimed, tuning)

    def is_proved(*sizes: sp.Basic) -> bool:
        with suppress(TimeoutError):
            deadline = Deadline(hearing.deadline.remaining() * _PROVING)
            return inequality.is_proved(hearing.derivation, sizes, deadline)
        return False

    if not is_proved():
        if example := inequality.counterexample(hearing.deadline):
            yield Judgement(hearing.claim, "false", example)
            return
        if (large := next(filter(is_proved, _ordinary_sizes(problem)), None)) is None:
            yield from (j for j in at_fixed_parameters(hearing, claimed) if j.verdict == "false")
            yield hearing.finding("undecided", "it was neither proved nor refuted")
            return
        yield hearing.finding("tight", Reason.of("it is proved only for {}", large))
    findings = [hearing.finding("undecided", "")]
    with suppress(TimeoutError):
        findings = [j for j in at_fixed_parameters(hearing, claimed) if j.verdict != "tight"]
    if loose := [finding for finding in findings if finding.verdict == "loose"]:
        yield from loose
    elif findings and not inequality.is_the_optimum(hearing.deadline):
        # The orders cannot be compared, but the values can.
        room = inequality.room(hearing.deadline)
        unknown = "it is proved, but whether the bound does better was not decided"
        yield hearing.finding("loose", room) if room else hearing.finding("undecided", unknown)


def _ordinary_sizes(problem: Problem) -> list[sp.Basic]:
    """An author's scale is seldom below 1, though nothing says so."""
    if problem.scale is None:
        return []
    relations = (sp.Ge, sp.Gt) if problem.scale.is_Symbol else (sp.Le, sp.Lt)
    return [node(relation, [problem.scale_symbol, sp.S.One]) for relation in relations]

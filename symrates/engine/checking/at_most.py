"""The verdict on a claim's `at_most`: an inequality in which every constant counts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symrates.deadline import Deadline
from symrates.engine.checking.rates import Hearing, Tuning, judge_order
from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import node
from symrates.problem.plain import plain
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
            yield from (j for j in judge_order(hearing, claimed) if j.verdict == "false")
            yield hearing.finding("undecided", "it was neither proved nor refuted")
            return
        yield hearing.finding("tight", f"it is proved only for {plain(large)}")
    try:
        findings = [j for j in judge_order(hearing, claimed) if j.verdict != "tight"]
    except TimeoutError:
        findings = [hearing.finding("undecided", hearing.deadline.message)]
    yield from (finding for finding in findings if finding.verdict == "loose")
    if findings:
        yield hearing.finding("tight", "whether the bound has a better order was not decided")


def _ordinary_sizes(problem: Problem) -> list[sp.Basic]:
    """An author's scale is seldom below 1, though nothing says so."""
    if problem.scale is None:
        return []
    relations = (sp.Ge, sp.Gt) if problem.scale.is_Symbol else (sp.Le, sp.Lt)
    return [node(relation, [problem.scale_symbol, sp.S.One]) for relation in relations]

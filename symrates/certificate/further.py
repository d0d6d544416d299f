"""The check of what a case says besides its rate: ranges, sharp constants and further questions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, get_args

import sympy as sp

from symrates.kernel.questions import Question, problems_for
from symrates.kernel.ranges import range_statements
from symrates.kernel.sharp import sharp_constants, uniqueness
from symrates.obstacles import Rejected
from symrates.problem.nodes import conjuncts
from symrates.results import Case, Derivation

if TYPE_CHECKING:
    from symrates.certificate.checker import Checker


def verify_ranges(checker: Checker, case: Case) -> None:
    assert case.certificate is not None
    for x, choice in case.tuning.items():
        if choice.range:
            claimed = range_statements(checker.setting, checker.theorem(case), x, *choice.range)
            checker.verify_on(case.when, dict(case.certificate.ranges).get(x, ()), claimed)


def verify_sharp_constants(checker: Checker, case: Case) -> None:
    assert case.certificate is not None
    if case.sharp is None:
        return
    if (cell := case.certificate.sharp) is None or case.rate is None:
        raise Rejected("the sharp constants have no proof")
    setting, point = checker.setting, checker.point(cell)
    orders = {x: choice.order for x, choice in case.tuning.items()}
    checker.verify_on(case.sharp.when, [cell], uniqueness(setting, case.rate, orders))
    constants = sharp_constants(setting, point, replace(checker.theorem(case), tuning=orders))
    holds = setting.space.reals.is_empty(checker.cube(cell), [point.cube], insist=True)
    if constants != (case.sharp.rate, case.sharp.tuning) or not holds:
        raise Rejected("the sharp constants are not those of the leading terms")


def verify_questions(checker: Checker, case: Case, verify: Callable[[Derivation], None]) -> None:
    """Each is the rate of another problem. `verify` checks the cases of a derivation."""
    assert case.certificate is not None
    proofs = {question: rest for question, *rest in case.certificate.further}
    for question in get_args(Question):
        if (stated := getattr(case, question)) is None:
            continue
        if question not in proofs or case.rate is None:
            raise Rejected(f"the {question} has no proof")
        when, derivation = proofs[question]
        (answer,) = derivation.cases
        asked = problems_for(question, checker.setting.problem, when, case.rate)
        narrower, needed = {*conjuncts(case.when)}, {*conjuncts(when), *conjuncts(answer.when)}
        if question == "complexity":
            narrower |= {*conjuncts(case.complexity_when)}
            target = checker.setting.problem.target
            needed |= {f.value for f in derivation.problem.assume if f.value.has(target)}
        tunings = ({x: (t.order, t.rescaling) for x, t in c.tuning.items()} for c in (case, answer))
        proved = exponent_of(derivation) if question == "exponent" else answer.rate
        if not (
            derivation.problem in asked
            and narrower >= needed
            and (proved, answer.optimal, answer.outcome) == (stated, True, "rate")
            and (question in ("complexity", "exponent") or next(tunings) == next(tunings))
        ):
            raise Rejected(f"the {question} is not the one that is proved")
        verify(derivation)


def is_outrun(derivation: Derivation, case: Case) -> bool:
    """Whether the case holds only at some scales, and a target may be reached at the others."""

    def on_scale(when: sp.Basic) -> set[sp.Basic]:
        return {c for c in conjuncts(when) if c.has(derivation.problem.scale_symbol)}

    feasible = [other.when for other in derivation.cases if other.outcome != "infeasible"]
    others = map(on_scale, feasible + [gap.when for gap in derivation.gaps])
    return bool(own := on_scale(case.when)) and any(other and other != own for other in others)


def exponent_of(derivation: Derivation) -> sp.Expr | None:
    """z, or -z, from the one case of a problem in logs. z must be sharp, and grow."""
    (case,) = derivation.cases
    if case.sharp is None or case.sharp.when != case.when or case.beta is None:
        return None
    side = 1 if derivation.problem.bound.value.is_Symbol else -1
    leading = next(filter(None, (-case.beta, case.log_power, case.loglog_power)), sp.S.Zero)
    return side * (case.sharp.rate * case.rate) ** side if (side * leading).is_positive else None

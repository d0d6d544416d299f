"""The cheapest tuning, the least scale for an accuracy, the excess and the exponent."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy as sp

from symrates.certificate import Cell
from symrates.certificate.checker import Checker, one_of
from symrates.certificate.further import exponent_of, is_outrun
from symrates.deadline import Deadline
from symrates.engine.context import Context, both, cell_of, within_context
from symrates.engine.domain import restrict
from symrates.engine.embellishing import embellished
from symrates.engine.prover import Prover
from symrates.engine.rates import derivation_of
from symrates.engine.theorems import proofs_of
from symrates.kernel.branch import Statement
from symrates.kernel.questions import Question, problems_for
from symrates.obstacles import Obstacle
from symrates.problem.fixed_part import fixed_and_tuned
from symrates.problem.model import Problem
from symrates.problem.nodes import conjuncts, looks_negative
from symrates.problem.operators import Lesssim
from symrates.prose import Reason, where
from symrates.results import Case, Derivation, Gap

OUTRUN = "the rate has another form at other scales, and the target may be reached there first"
_UNSTEADY = "the rate falls so slowly that its constant factor counts, and that is not known"
_NO_EXCESS = (
    "the terms with a tuned symbol may hide a fixed part; "
    "write the bound as a fixed part plus the rest, or claim the rate"
)
_NO_ANSWER = {
    "infeasible": "it has no value at any tuning that keeps the rate",
    "vanishing": "it can be made as small as one likes",
}
_NO_COMPLEXITY = {
    "infeasible": "the rate does not fall below every target",
    "vanishing": "the target is also met as the scale goes to 0; assume a lower limit on the scale",
}


def with_questions(derivation: Derivation, deadline: Deadline) -> Derivation:
    problem = derivation.problem
    questions: list[Question] = ["cost"] if problem.cost else ["excess"]
    questions += ["complexity"] if problem.target else []
    if not _has_fixed_part(problem):
        questions = [question for question in questions if question != "excess"]
    for question in questions:
        gaps = list(derivation.gaps)
        try:
            cases = [
                new
                for case in derivation.cases
                for new in _refined(question, derivation, case, gaps, deadline)
            ]
            before = [(case.when, case.tuning) for case in derivation.cases]
            if [(case.when, case.tuning) for case in cases] != before:
                cases = certified(problem, cases, deadline)
            derivation = Derivation(problem, tuple(cases), tuple(gaps))
        except (Obstacle, TimeoutError) as failure:
            if question != "excess":
                reason = f"the {question}: {str(failure) or deadline.message}"
                gap = Gap(sp.true, reason, isinstance(failure, TimeoutError))
                derivation = replace(derivation, gaps=(*derivation.gaps, gap))
    cases = [_with_exponent(problem, case, deadline) for case in derivation.cases]
    return replace(derivation, cases=tuple(cases))


def _with_exponent(problem: Problem, case: Case, deadline: Deadline) -> Case:
    """Where an exponential rate is not proved to be the best, its exponent may still be."""
    if case.optimal or case.rate is None or case.certificate is None:
        return case
    with suppress(TimeoutError):
        for other in problems_for("exponent", problem, case.when, case.rate):
            found = derivation_of(other, deadline, share=0.3, then=embellished)
            if not found.gaps and len(found.cases) == 1 and (exponent := exponent_of(found)):
                certificate = replace(case.certificate, further=(("exponent", case.when, found),))
                return replace(case, exponent=exponent, certificate=certificate)
    return case


def further(
    question: Question,
    problem: Problem,
    case: Case,
    derive: Callable[[Problem], Derivation],
    deadline: Deadline,
) -> Derivation:
    """The derivation whose rate answers the question in one case."""
    assert case.rate is not None
    is_posed = problem.scale is not None and problem.goal == "min"
    reason = _UNSTEADY if is_posed else 'it needs a scale, and the goal "min"'
    found = Derivation(problem, (), (Gap(case.when, reason),))
    half = None
    for other in problems_for(question, problem, case.when, case.rate):
        found = derive(other)
        if not found.gaps and all(answer.rate for answer in found.cases):
            if all(answer.optimal for answer in found.cases):
                break
            half = half or found
    else:
        found = half or found
    if question != "excess":
        return found
    hiding = [
        answer for answer in found.cases if _hides_a_floor(found.problem, case, answer, deadline)
    ]
    cases = tuple(answer for answer in found.cases if answer not in hiding)
    return Derivation(
        found.problem, cases, (*found.gaps, *(Gap(a.when, _NO_EXCESS) for a in hiding))
    )


def _hides_a_floor(tuned: Problem, case: Case, answer: Case, deadline: Deadline) -> bool:
    """Whether the tuned part may still hold a fixed one, as sqrt(E + 1/x + x/n) holds sqrt(E)."""
    if answer.rate is None or case.rate is None:
        return False
    is_nested = _is_nested(tuned.bound.value)
    is_no_smaller = _is_at_most(tuned, answer.when, case.rate, answer.rate, deadline)
    if tuned.scale is None or not (is_nested or is_no_smaller):
        return is_no_smaller
    # A rate that falls has no floor. Either sign alone counts only if the rate stays level.
    steady = replace(tuned, keep=(), constants=(*tuned.constants, *tuned.keep))
    return _is_at_most(steady, answer.when, sp.S.One, answer.rate, deadline) and (
        (is_nested and is_no_smaller)
        or _is_at_most(steady, answer.when, answer.rate, sp.S.One, deadline)
    )


def _is_nested(tree: sp.Expr) -> bool:
    """Whether it does not multiply out into powers."""
    if tree.is_Add or tree.is_Mul:
        return any(map(_is_nested, tree.args))
    if tree.is_Pow and tree.exp.is_Integer and tree.exp > 0:
        return _is_nested(tree.base)
    return bool((tree.base if tree.is_Pow else tree).has(sp.Add, sp.exp, sp.Max))


def _is_at_most(
    problem: Problem, when: sp.Basic, small: sp.Expr, large: sp.Expr, deadline: Deadline
) -> bool:
    def run(context: Context) -> bool:
        inside, regime = context.split_when(when)
        statement = Statement(regime, Lesssim(small, large))
        return restrict(context) and all(
            Prover(context, point).prove(statement) for point in context.points(inside)
        )

    return within_context(problem, deadline, run)


def _refined(
    question: Question, derivation: Derivation, case: Case, gaps: list[Gap], deadline: Deadline
) -> Iterator[Case]:
    problem = derivation.problem
    if (
        case.rate is None
        or not case.optimal
        or (question == "excess" and not _is_hidden(problem, case))
    ):
        yield case
        return
    if question == "complexity" and is_outrun(derivation, case):
        gaps.append(Gap(case.when, f"the complexity: {OUTRUN}"))
        yield case
        return
    found = further(
        question, problem, case, lambda other: derivation_of(other, deadline, share=0.8), deadline
    )
    reasons = [gap.reason for gap in found.gaps]
    if question == "complexity" and reasons and _has_floor(problem, case.rate):
        reasons = [
            "a term of the rate does not fall with the scale, and the target may lie below it"
        ]
    if question == "complexity" and not reasons:
        reasons = [_sufficient(problem, found, c) for c in found.cases if c.rate and c.doubt]
    words = _NO_COMPLEXITY if question == "complexity" else _NO_ANSWER
    reasons += [c.doubt or words[c.outcome] for c in found.cases if c.doubt or c.rate is None]
    # More cases are a high price for an excess, unless the rate alone says nothing.
    is_dear = len(found.cases) > 1 and len(derivation.cases) > 1 and case.rate != 1
    if reasons or (question == "excess" and is_dear):
        gaps += [Gap(case.when, f"the {question}: {reasons[0]}")] if question != "excess" else []
        yield case
        return
    for answer in found.cases:
        assert case.certificate is not None
        proof = (question, case.when, replace(found, cases=(answer,)))
        certificate = replace(case.certificate, further=(*case.certificate.further, proof))
        refined = replace(case, certificate=certificate, **{question: answer.rate})  # type: ignore[arg-type]
        if question != "complexity":
            binding = tuple(formula for formula in answer.binding if formula in problem.require)
            yield replace(
                refined, when=both(case.when, answer.when), tuning=answer.tuning, binding=binding
            )
            continue
        conditions = [*conjuncts(answer.when), *(f.value for f in found.problem.assume)]
        on_target = [c for c in conditions if c.has(problem.target)]
        rest = [c for c in conjuncts(answer.when) if c not in on_target]
        yield replace(refined, when=both(case.when, *rest), complexity_when=both(*on_target))


def _sufficient(problem: Problem, least: Derivation, half: Case) -> str:
    """Half an answer is still what most papers state."""
    facts = [f.written for f in least.problem.assume if f.value.has(problem.target)]
    text = "the order {} suffices{}, but it was not proved to be the least"
    return Reason.of(text, half.rate, where(both(half.when, *facts)))


def _has_floor(problem: Problem, rate: sp.Expr) -> bool:
    return not all(term.has(problem.scale_symbol) for term in sp.Add.make_args(rate))


def _has_fixed_part(problem: Problem) -> bool:
    """Whether terms with no tuned symbol are added to the others."""
    if not problem.tune or problem.goal != "min":
        return False
    terms = sp.Add.make_args(problem.bound.value)
    cancels = any(looks_negative(term) and not term.has(*problem.tune) for term in terms)
    return not cancels and all(fixed_and_tuned(problem))


def _is_hidden(problem: Problem, case: Case) -> bool:
    """Whether terms with no tuned symbol set the rate, so that the rate does not fix the tuning."""
    return not any(term.monomial.has(*problem.tune) for term in case.balance)


def certified(problem: Problem, cases: Sequence[Case], deadline: Deadline) -> list[Case]:
    """The cases with new proofs, since their conditions or tunings have changed."""
    certificates = [case.certificate for case in cases if case.certificate]
    return within_context(problem, deadline, partial(_certify, cases), certificates[0].atoms)


def _certify(cases: Sequence[Case], context: Context) -> list[Case]:
    restrict(context)
    checker = Checker(context)
    regions = [context.split_when(case.when) for case in cases]
    cells: list[list[Cell]] = [[] for _ in cases]
    for i, (inside, regime) in enumerate(regions):
        for point in context.points(inside):
            prover = Prover(context, point)
            here = [
                j
                for j, (other, r) in enumerate(regions)
                if j == i or (regime and r and point.lies_in(other))
            ]
            proofs = [proofs_of(prover, checker.theorem(cases[j])) for j in here]
            regimes = tuple(regions[j][1] for j in here)
            whole = prover.prove(one_of(regimes)) if regime else None
            for j, proof in zip(here, proofs, strict=True):
                if proof is None:
                    raise Obstacle("its tuning was not proved to keep the rate")
                cell = cell_of(point, point.cube, proof)
                cells[j].append(replace(cell, regimes=(regimes, whole[0])) if whole else cell)
    changes = {"atoms": context.space.atoms, "excluded": context.excluded}
    found = [
        replace(case, certificate=replace(case.certificate, cells=tuple(own), **changes))  # type: ignore[type-var]
        for case, own in zip(cases, cells, strict=True)
    ]
    for case in found:
        checker.verify(case)
    return found

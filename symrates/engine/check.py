"""`check`: is each claim tight, loose or false, over the whole of its region?"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import sympy as sp

from symrates.deadline import Deadline
from symrates.engine.context import Context, within_context
from symrates.engine.counterexamples import Instance
from symrates.engine.derive import DEFAULT_TIMEOUT, derivation_of
from symrates.engine.domain import restrict
from symrates.engine.own_symbols import in_own_symbols
from symrates.engine.questions import Excess, rate_excess, tuning_excess
from symrates.engine.reduction.margins import conjuncts
from symrates.errors import InputError
from symrates.growth.exponents import Cube, Junction
from symrates.obstacles import Obstacle
from symrates.problem import as_problem
from symrates.problem.model import Claim, Formula, Problem
from symrates.problem.nodes import node
from symrates.problem.plain import plain
from symrates.regions.point import Point
from symrates.regions.sampling import EVERYWHERE
from symrates.results import Case, Check, Counterexample, Derivation, Judgement, Term

_WORST_FIRST = ("false", "undecided", "loose", "tight")


def check(bound: Any, *, timeout: float = DEFAULT_TIMEOUT, **entries: Any) -> Check:
    """Judge each claim of a problem. The arguments are those of `derive`, and `claims`.

    A claim is false if its rate is below the best one, or its tuning breaks `require` or misses
    its rate, anywhere in its region. It is loose if it is true and the bound does better somewhere.
    Claims that `set` leaves no room for are left out.
    """
    problem = as_problem(bound, **entries)
    if not problem.claims:
        raise InputError('there is no claim to check: add [[claim]] and rate = "..."')
    whole = Deadline(timeout)
    derivation = derivation_of(problem, Deadline(timeout * 0.75))
    judgements = []
    for number, claim in enumerate(problem.claims, 1):
        try:
            judgement = _judge(derivation, claim, number, whole)
        except TimeoutError:
            judgement = Judgement(claim, "undecided", reason=whole.message)
        if judgement is not None:
            judgements.append(judgement)
        elif not problem.fixed:
            raise InputError(f"claim {number}: no values meet both its when and assume")
    if not judgements:
        raise InputError("no claim applies to the values that are set")
    return in_own_symbols(Check(derivation, tuple(judgements)), problem.own_symbols)


def _judge(
    derivation: Derivation, claim: Claim, number: int, deadline: Deadline
) -> Judgement | None:
    problem = derivation.problem
    if claim.when.value is sp.false:
        return None
    if tuned := claim.rate.value.free_symbols & set(problem.tune):
        raise InputError(
            f"claim {number}: the rate must not contain the tuned symbol {tuned.pop()}"
        )
    if any(formula.value is sp.nan for formula in (claim.rate, *claim.tuning.values())):
        return Judgement(claim, "undecided", reason="it has no value at the values that are set")
    narrowed = replace(problem, assume=(*problem.assume, claim.when))
    tuning = _resolved({x: formula.value for x, formula in claim.tuning.items()}, number)

    def run(context: Context) -> Judgement | None:
        if not restrict(context):
            return None
        judge = _Judge(context, derivation, claim)
        findings = []
        for finding in judge.findings(tuning):
            if finding.verdict == "false":
                return finding
            findings.append(finding)
        return min(
            [*findings, Judgement(claim, "tight")], key=lambda j: _WORST_FIRST.index(j.verdict)
        )

    return within_context(narrowed, deadline, run)


def _resolved(tuning: dict[sp.Symbol, sp.Expr], number: int) -> dict[sp.Symbol, sp.Expr]:
    """One symbol's tuning may be given in terms of another's."""
    for _ in range(len(tuning) + 1):
        if not any(value.has(*tuning) for value in tuning.values()):
            return tuning
        tuning = {symbol: value.xreplace(tuning) for symbol, value in tuning.items()}
    raise InputError(f"claim {number}: its tunings are defined through each other")


def _with_some_tuned(problem: Problem, tuning: Mapping[sp.Symbol, sp.Expr]) -> Problem:
    """A tuning counts up to constants, but exactly where it stands in an exponential."""
    formulas = [formula.value for formula in (problem.bound, *problem.require)]
    exponents = [p.as_base_exp()[1] for f in formulas for p in f.atoms(sp.Pow, sp.exp)]
    exact = {x: value for x, value in tuning.items() if any(e.has(x) for e in exponents)}
    equations = (node(sp.Eq, [x, value]) for x, value in tuning.items() if x not in exact)
    partial = replace(
        problem,
        tune=tuple(x for x in problem.tune if x not in exact),
        require=(*problem.require, *(Formula(equation, equation) for equation in equations)),
        fixed={**problem.fixed, **exact},
        claims=(),
    )
    return partial.map_formulas(lambda _, f: replace(f, value=partial.evaluate(f.written)))


class _Judge:
    def __init__(self, context: Context, derivation: Derivation, claim: Claim) -> None:
        self._context, self._derivation, self._claim = context, derivation, claim

    def findings(self, tuning: Mapping[sp.Symbol, sp.Expr]) -> Iterator[Judgement]:
        """What is wrong with the claim, or in doubt."""
        problem = self._context.problem
        if len(tuning) == len(problem.tune):
            yield from self._tuning_findings(tuning)
        yield from self._rate_findings(self._derivation, "no tuning")
        if 0 < len(tuning) < len(problem.tune):
            partial = _with_some_tuned(problem, tuning)
            derivation = derivation_of(partial, Deadline(self._context.space.deadline.remaining()))
            given = " and ".join(f"{x} = {plain(value)}" for x, value in tuning.items())
            yield from self._rate_findings(derivation, f"no tuning with {given}")

    def _points(self, inside: Cube | Junction) -> Iterator[Point]:
        done: list[Cube] = []
        for point in self._context.sampler.explore(inside, done):
            yield point
            done.append(point.cube)

    def _tuning_findings(self, tuning: Mapping[sp.Symbol, sp.Expr]) -> Iterator[Judgement]:
        context, claim = self._context, self._claim
        for point in self._points(EVERYWHERE):
            try:
                if excess := tuning_excess(context, point, tuning, claim.rate.written):
                    instance = Instance(context, point, Junction(True, ()), excess.leaf)
                    yield self._false(instance, *self._blame(instance, excess))
            except Obstacle as obstacle:
                yield Judgement(claim, "undecided", reason=str(obstacle))

    def _blame(self, instance: Instance, excess: Excess) -> tuple[str, Term | None]:
        if excess.term is None:
            what = plain(excess.condition.written) if excess.condition else "require"
            return f"the claimed tuning breaks {what}", None
        term = Term(self._context.notation.monomial(excess.term.form), excess.term.names)
        size = plain(instance.order(excess.term.form))
        return f"at the claimed tuning the term {plain(term.monomial)} is of order {size}", term

    def _rate_findings(self, derivation: Derivation, subject: str) -> Iterator[Judgement]:
        space = self._context.space
        for gap in derivation.gaps:
            if space.reals.find(space.condition(gap.when)) is not None:
                yield Judgement(self._claim, "undecided", reason=gap.reason)
        for case in derivation.cases:
            inside, regime = split_when(self._context, case.when)
            for point in self._points(inside):
                try:
                    yield from self._against(case, point, inside, regime, subject)
                except Obstacle as obstacle:
                    yield Judgement(self._claim, "undecided", reason=str(obstacle))

    def _against(
        self, case: Case, point: Point, inside: Junction, regime: list[sp.Basic], subject: str
    ) -> Iterator[Judgement]:
        context, claimed = self._context, self._claim.rate.written
        where = "" if case.when is sp.true else f" where {plain(case.when)}"
        if case.rate is None:
            # Anything exceeds zero, so this finds a point of the regime if there is one.
            if (anywhere := rate_excess(context, point, sp.S.One, sp.S.Zero, regime)) is None:
                return
            if case.outcome == "vanishing":
                yield Judgement(self._claim, "loose", reason=f"the infimum is 0{where}")
            else:
                instance = Instance(context, point, inside, anywhere.leaf, regime)
                yield self._false(instance, f"{subject} meets require", None)
        elif excess := rate_excess(context, point, case.rate, claimed, regime):
            instance = Instance(context, point, inside, excess.leaf, regime)
            terms = " + ".join(plain(term.monomial) for term in case.balance)
            size = plain(instance.order(excess.term.form)) if excess.term else ""
            reason = f"{subject} brings {terms} below the order {size}"
            yield self._false(instance, reason, case.balance[0] if case.balance else None)
        elif slack := rate_excess(context, point, claimed, case.rate, regime):
            Instance(
                context, point, inside, slack.leaf, regime
            )  # raises unless real values show it
            yield Judgement(
                self._claim, "loose", reason=f"the bound gives {plain(case.rate)}{where}"
            )

    def _false(self, instance: Instance, reason: str, term: Term | None) -> Judgement:
        rates = (
            case.rate
            for case in self._derivation.cases
            if instance.meets(*split_when(self._context, case.when))
        )
        rate = next(rates, None)
        claimed = instance.at(self._claim.rate.value)
        right = None if rate is None else instance.at(rate)
        return Judgement(
            self._claim, "false", Counterexample(instance.values, reason, term, claimed, right)
        )


def split_when(context: Context, when: sp.Basic) -> tuple[Junction, list[sp.Basic]]:
    """What a case's condition says of the parameters, and what it says of the kept symbols."""
    conditions = list(conjuncts(when))
    fixed = (context.space.condition(c) for c in conditions if not context.varying(c))
    return Junction(True, tuple(fixed)), [c for c in conditions if context.varying(c)]

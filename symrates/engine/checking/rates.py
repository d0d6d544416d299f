"""The verdict on a claimed rate."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symrates.deadline import Deadline
from symrates.engine.checking.instances import Instance
from symrates.engine.checking.ranking import Ranking
from symrates.engine.checking.scope import outside_exponents, widened
from symrates.engine.context import Context, within_context
from symrates.engine.domain import restrict
from symrates.engine.questions import further
from symrates.kernel.exact import assumed, is_multiple
from symrates.kernel.questions import Question
from symrates.obstacles import Obstacle
from symrates.problem.model import Claim, Problem
from symrates.problem.nodes import node
from symrates.prose import Reason, Total, where
from symrates.results import Case, Counterexample, Derivation, Gap, Judgement, Term

Tuning = Mapping[sp.Expr, sp.Expr]
WORST_FIRST = ("false", "undecided", "loose", "tight")


def worst(claim: Claim, findings: Iterator[Judgement]) -> Judgement:
    """With no finding a claim is tight. The first false one ends the search."""
    seen = []
    for finding in findings:
        seen.append(finding)
        if finding.verdict == "false":
            break
    return min([*seen, Judgement(claim, "tight")], key=lambda j: WORST_FIRST.index(j.verdict))


@dataclass(frozen=True)
class Hearing:
    """One claim, and the means to judge it."""

    claim: Claim
    derivation: Derivation
    deadline: Deadline
    #: The derivation of another problem, uniform in some named constants.
    derive: Callable[[Problem, Sequence[sp.Symbol]], Derivation]

    @property
    def problem(self) -> Problem:
        return self.derivation.problem

    def finding(self, verdict: str, reason: str) -> Judgement:
        return Judgement(self.claim, verdict, reason=reason)  # type: ignore[arg-type]

    def within(
        self,
        problem: Problem,
        findings: Callable[[Context], Iterator[Judgement]],
        named: Sequence[sp.Symbol] = (),
    ) -> Judgement | None:
        """The worst finding where the claim's `when` holds. None if it holds nowhere."""

        def run(context: Context) -> Judgement | None:
            return worst(self.claim, findings(context)) if restrict(context) else None

        narrowed = replace(problem, assume=(*problem.assume, self.claim.when))
        try:
            return within_context(narrowed, self.deadline, run, named=named)
        except Obstacle as obstacle:
            return self.finding("undecided", str(obstacle))


def judge_order(
    hearing: Hearing, claimed: sp.Expr, question: Question | None = None
) -> Iterator[Judgement]:
    """The verdict on a rate, or on a further answer, in each symbol that it names."""
    yield from at_fixed_parameters(hearing, claimed, question)
    if factors := set(hearing.problem.parameters) & outside_exponents(claimed, into_exp=False):
        yield hearing.finding(
            "undecided",
            f"it names {min(factors, key=str)} outside an exponent, and how the hidden factor "
            "depends on a parameter is not judged; set the parameter, or leave that factor out",
        )


def at_fixed_parameters(
    hearing: Hearing, claimed: sp.Expr, question: Question | None = None
) -> Iterator[Judgement]:
    """As `judge_order`, where the hidden factor may depend on the parameters."""
    problem, named = widened(hearing.problem, hearing.claim, claimed)
    attempts = [(problem, named)]
    if named and problem is hearing.problem:
        # What fails with the constants hidden fails all the more, and has the simpler example.
        attempts.insert(0, (problem, ()))
    for wider, uniform in attempts:
        for derivation in _derivations(hearing, wider, uniform, question):
            findings = against(hearing, derivation, claimed, uniform)
            yield from (f for f in findings if uniform == named or f.verdict == "false")


def _derivations(
    hearing: Hearing, problem: Problem, named: Sequence[sp.Symbol], question: Question | None
) -> Iterator[Derivation]:
    """Those whose rates a claim is held to."""
    derivation = hearing.derive(problem, named)
    if question is None:
        yield derivation
        return
    yield replace(derivation, cases=())
    for case in derivation.cases:
        if case.rate is None or not case.optimal:
            yield Derivation(problem, (), (Gap(case.when, f"no {question} was derived"),))
        else:
            yield further(question, problem, case, lambda other: hearing.derive(other, named))


def against(
    hearing: Hearing,
    derivation: Derivation,
    claimed: sp.Expr,
    named: Sequence[sp.Symbol] = (),
    subject: str = "no tuning",
) -> Iterator[Judgement]:
    def findings(context: Context) -> Iterator[Judgement]:
        entries: list[Case | Gap] = [*derivation.cases, *derivation.gaps]
        for entry in entries:
            inside, regime = context.split_when(entry.when)
            for point in context.points(inside):
                ranking = Ranking(context, point, entry.when)
                if regime and ranking.is_void():
                    continue
                if not isinstance(entry, Case):
                    yield hearing.finding("undecided", entry.reason)
                    break
                try:
                    yield from _in_case(hearing, ranking, entry, claimed, subject)
                except Obstacle as obstacle:
                    yield hearing.finding("undecided", str(obstacle))
                    break

    if found := hearing.within(derivation.problem, findings, named):
        yield found


def _in_case(
    hearing: Hearing, ranking: Ranking, case: Case, claimed: sp.Expr, subject: str
) -> Iterator[Judgement]:
    region = where(case.when)
    if case.outcome == "infeasible":
        if (instance := ranking.instances().any()) is None:
            raise Obstacle(Reason.of("{} meets require{}", subject, region))
        reason = Reason.of("{} meets require", subject)
        yield refuted_by(hearing, instance, reason, None, claimed, None)
        return
    if case.rate is None:
        if not ranking.is_positive(claimed):
            raise Obstacle(Reason.of("{} was not shown to be positive{}", claimed, region))
        end = "infimum is 0" if case.outcome == "vanishing" else "supremum is infinite"
        yield hearing.finding("loose", Reason.of("the {}{}", end, region))
        return
    if case.exact:
        premises = assumed(hearing.problem, hearing.deadline)
        if is_multiple(
            premises.given(hearing.claim.when.value, case.when), case.exact.value, claimed
        ):
            return
    ours, theirs = case.rate, claimed
    if case.up_to_logs:
        ours, theirs = _without_logs(ranking, ours), _without_logs(ranking, theirs)
    if instance := ranking.worse(ours, theirs):
        if not case.optimal:
            raise Obstacle(case.doubt)
        terms = Total(tuple(t.monomial for t in case.balance)) if case.balance else "the bound"
        side = "above" if instance.context.problem.goal == "max" else "below"
        reason = Reason.of(
            "{} brings {} {} the order {}", subject, terms, side, instance.at(case.rate)
        )
        yield refuted_by(
            hearing, instance, reason, next(iter(case.balance), None), claimed, case.rate
        )
    elif ranking.worse(theirs, ours):
        yield hearing.finding("loose", Reason.of("the bound gives {}{}", case.rate, region))
    elif not case.optimal:
        raise Obstacle(case.doubt)


def _without_logs(ranking: Ranking, tree: sp.Expr) -> sp.Expr:
    """Each fixed power of a log as 1. A small log, such as log(1 + 1/n), is a power in disguise."""
    if isinstance(tree, sp.log):
        return tree if ranking.is_positive(sp.S.Half - tree) else sp.S.One
    if tree.is_Pow and not ranking.varies(tree.exp):
        return _without_logs(ranking, tree.base) ** tree.exp
    if tree.is_Add or tree.is_Mul or isinstance(tree, sp.Min | sp.Max):
        return node(tree.func, [_without_logs(ranking, member) for member in tree.args])
    return tree


def refuted_by(
    hearing: Hearing,
    instance: Instance,
    reason: str,
    term: Term | None,
    claimed: sp.Expr,
    true: sp.Expr | None,
) -> Judgement:
    if instance.context.large in set().union(*(v.free_symbols for v in instance.values.values())):
        reason = Reason.of("{}, where {} is a large constant", reason, instance.context.large)
    right = None if true is None else instance.at(true)
    example = Counterexample(instance.values, reason, term, instance.at(claimed), right)
    return Judgement(hearing.claim, "false", example)

"""The verdict on a claimed rate."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import sympy as sp

from symrates.certificate.further import is_outrun
from symrates.deadline import Deadline
from symrates.engine.checking.hidden_logs import stand_ins
from symrates.engine.checking.instances import Instance
from symrates.engine.checking.qualifiers import Qualifiers, qualifiers_of
from symrates.engine.checking.ranking import Pair, Ranking
from symrates.engine.checking.scope import own_symbols, parameters_in_factors, widened
from symrates.engine.context import Context, both, within_context
from symrates.engine.domain import restrict
from symrates.engine.questions import OUTRUN, further
from symrates.kernel.branch import Statement
from symrates.kernel.exact import assumed, is_multiple
from symrates.kernel.exact.premises import denied
from symrates.kernel.questions import Question
from symrates.obstacles import Obstacle
from symrates.problem.model import Claim, Formula, Problem
from symrates.problem.nodes import comparisons
from symrates.problem.operators import Lesssim, UpToConstant
from symrates.prose import Reason, where
from symrates.results import Case, Counterexample, Derivation, Gap, Judgement, Term

Tuning = Mapping[sp.Expr, sp.Expr]
WORST_FIRST = ("false", "undecided", "loose", "tight")
ONLY_PROVED = "it is proved, but whether the bound does better was not decided"
_MOST_OBSTACLES = 3


def worst(claim: Claim, findings: Iterator[Judgement]) -> Judgement:
    """With no finding a claim is tight, and has all the remarks. A false one ends the search."""
    seen = []
    for finding in findings:
        seen.append(finding)
        if finding.verdict == "false":
            break
    seen.append(Judgement(claim, "tight"))
    # A claim is said to be proved only if no other doubt is left.
    found = min(
        seen, key=lambda j: (WORST_FIRST.index(j.verdict), ONLY_PROVED in j.reason, not j.reason)
    )
    if found.verdict == "tight" and found.reason:
        remarks = dict.fromkeys(j.reason for j in seen if j.reason)
        return replace(found, reason=Reason.of("; ".join(["{}"] * len(remarks)), *remarks))
    return found


@dataclass(frozen=True)
class Hearing:
    """One claim, and the means to judge it."""

    claim: Claim
    derivation: Derivation
    deadline: Deadline
    #: The derivation of another problem, uniform in some named constants.
    derive: Callable[[Problem, Sequence[sp.Symbol]], Derivation]
    #: How the statement at hand is meant.
    meant: Qualifiers = field(default_factory=Qualifiers)
    #: With this finding in hand, all that is left to ask is whether the claim is true.
    known_loose: Judgement | None = None

    @property
    def problem(self) -> Problem:
        return self.derivation.problem

    def finding(self, verdict: str, reason: str) -> Judgement:
        return Judgement(self.claim, verdict, reason=reason)  # type: ignore[arg-type]

    def about(self, key: str) -> Hearing:
        """The hearing of one statement, which `softO`, `Theta` or `Omega` may qualify."""
        is_maximum = key in ("rate", "at_most") and self.problem.goal == "max"
        written = self.claim.statements[key].written
        meant = qualifiers_of(self.problem, written, is_maximum, self.is_dominated)
        return replace(self, meant=meant)

    def is_dominated(
        self,
        small: sp.Expr,
        large: sp.Expr,
        problem: Problem | None = None,
        named: Sequence[sp.Symbol] = (),
    ) -> bool:
        def doubts(context: Context) -> Iterator[Judgement]:
            for point in context.points({}):
                if not Ranking(context, point).holds(Statement((), Lesssim(small, large))):
                    yield self.finding("false", "")

        found = self.within(problem or self.problem, doubts, named)
        return found is not None and found.verdict == "tight"

    def as_a_guarantee(self) -> Hearing:
        """A tuning need only reach what is claimed, even if that is a `Theta`."""
        return replace(self, meant=replace(self.meant, denies_worse=True, denies_better=False))

    def only_where(self, *conditions: sp.Basic) -> Hearing:
        return self.elsewhere(reduce(both, conditions, self.claim.when.value))

    def elsewhere(self, when: sp.Basic) -> Hearing:
        return replace(self, claim=replace(self.claim, when=Formula(when, when)))

    def applies_to(self, problem: Problem) -> bool:
        """Whether some values may meet both the claim's `when` and the problem's assumptions."""
        return self.within(problem, lambda _: iter(())) is not None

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
    problem, meant = hearing.problem, hearing.meant
    if meant.is_mixed:
        yield hearing.finding("undecided", "its parts bound from different sides: claim each alone")
        return
    yield from at_fixed_parameters(hearing, claimed, question)
    if problem.up_to_logs and meant.soft is None:
        yield hearing.finding("tight", "the bound hides logs, so only the powers were judged")
    if strangers := claimed.free_symbols - own_symbols(problem):
        stranger, which = min(strangers, key=str), "a suitable" if meant.decay else "any"
        yield hearing.finding("tight", f"{stranger} is not in the problem: it is {which} constant")
    if factors := parameters_in_factors(problem, claimed):
        yield hearing.finding(
            "undecided",
            f"it names {min(factors, key=str)} in a factor, and how the hidden factor "
            "depends on a parameter is not judged; set the parameter, or leave that factor out",
        )


def at_fixed_parameters(
    hearing: Hearing, claimed: sp.Expr, question: Question | None = None
) -> Iterator[Judgement]:
    """As `judge_order`, where the hidden factor may depend on the parameters."""
    problem, named = widened(hearing.problem, hearing.claim, claimed)
    if named and problem is hearing.problem:
        # What fails with the constants hidden fails all the more, and has the simpler example.
        for derivation in _derivations(hearing, problem, (), question):
            for finding in against(hearing, derivation, claimed):
                if finding.verdict == "false":
                    yield finding
                elif finding.verdict == "loose" and not hearing.meant.denies_better:
                    hearing = replace(hearing, known_loose=finding)
    for derivation in _derivations(hearing, problem, named, question):
        yield from against(hearing, derivation, claimed, named)
    yield from [hearing.known_loose] if hearing.known_loose else ()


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
        elif question == "complexity" and is_outrun(derivation, case):
            yield Derivation(problem, (), (Gap(case.when, OUTRUN),))
        else:
            found = further(
                question,
                problem,
                case,
                lambda other: hearing.derive(other, named),
                hearing.deadline,
            )
            yield found
            if question == "complexity":
                inside = replace(hearing, derivation=derivation).only_where(case.when)
                for reason in _targets_left_out(inside, found.problem):
                    yield Derivation(problem, (), (Gap(case.when, reason),))


def _targets_left_out(hearing: Hearing, least: Problem) -> Iterator[str]:
    """Why the problem of the least scale does not cover all the targets that a claim speaks of."""
    problem, when = hearing.problem, hearing.claim.when.value
    if not hearing.applies_to(problem):
        return
    if when.has(problem.target):
        for limit in (f.value for f in least.assume if f not in problem.assume):
            if limit.has(problem.target) and hearing.only_where(denied(limit)).applies_to(problem):
                yield Reason.of("the complexity was derived only where {}", limit)
    if least.scale is not None:
        literal = (c for c in comparisons(when) if not isinstance(c, UpToConstant))
        for limit in (c for c in literal if c.has(problem.target)):
            if hearing.elsewhere(denied(limit)).applies_to(least):
                text = "the complexity was derived only as {} goes to 0, where {} may fail"
                yield Reason.of(text, problem.target, limit)
    if not hearing.applies_to(least):
        yield Reason.of("the complexity was derived for no values with {}", when)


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
            obstacles = 0
            for point in context.points(inside):
                ranking = Ranking(context, point, entry.when)
                if regime and ranking.is_void():
                    continue
                if not isinstance(entry, Case):
                    reason = Reason.of("{}{}", entry.reason, where(entry.when))
                    yield hearing.finding("undecided", reason)
                    break
                try:
                    yield from _in_case(hearing, ranking, entry, claimed, subject)
                except Obstacle as obstacle:
                    yield hearing.finding("undecided", str(obstacle))
                    # Another cell may still refute the claim.
                    if (obstacles := obstacles + 1) == _MOST_OBSTACLES:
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
        reason = Reason.of("the {}{}", end, region)
        if hearing.meant.denies_better and (instance := ranking.instances().any()):
            yield refuted_by(hearing, instance, reason, None, claimed, None)
        yield hearing.finding("undecided" if hearing.meant.denies_better else "loose", reason)
        return
    if case.exact:
        premises = assumed(hearing.problem, hearing.deadline)
        if is_multiple(
            premises.given(hearing.claim.when.value, case.when), case.exact.value, claimed
        ):
            return
    above, below = _comparable(hearing, ranking, case.rate, claimed)
    if ranking.goal == "max":
        above, below = below, above
    gives = Reason.of("the bound gives {}{}", case.rate, region)
    instance = next(filter(None, (ranking.worse(ours, theirs) for ours, theirs in above)), None)
    if instance and hearing.meant.denies_worse:
        if not case.optimal:
            raise Obstacle(Reason.of("the best rate found is {}: {}", case.rate, case.doubt))
        is_maximum = ranking.goal == "max"
        side, order = "above" if is_maximum else "below", instance.at(case.rate)
        reason = Reason.of("{} brings the bound {} the order {}", subject, side, order)
        too_large = None if is_maximum else next(iter(case.balance), None)
        yield refuted_by(hearing, instance, reason, too_large, claimed, case.rate)
        return
    try:
        better = next(filter(None, (ranking.worse(*pair[::-1]) for pair in below)), None)
    except Obstacle as obstacle:
        if not hearing.known_loose:
            yield _perhaps_loose(hearing, obstacle.args[0])
        return
    if better:
        if hearing.meant.denies_better:
            yield refuted_by(hearing, better, gives, None, claimed, case.rate)
        yield hearing.finding("loose", gives)
    elif not case.optimal:
        yield _perhaps_loose(hearing, case.doubt)
    elif instance:
        yield hearing.finding("loose", gives)


def _perhaps_loose(hearing: Hearing, doubt: str) -> Judgement:
    """The bound is no worse than claimed. That is not enough if the claim is a lower bound too."""
    if hearing.meant.denies_better:
        raise Obstacle(doubt)
    return hearing.finding("undecided", Reason.of("{}: {}", ONLY_PROVED, doubt))


def _comparable(
    hearing: Hearing, ranking: Ranking, rate: sp.Expr, claimed: sp.Expr
) -> tuple[list[Pair], list[Pair]]:
    """Stand-ins for the rate and the claim, in which nothing is left open.

    The rate lies above the claim if it does so in a pair of the first list, and below likewise.
    """
    meant, pair = hearing.meant, (rate, claimed)
    if meant.decay:
        factor, speed = meant.decay
        pair = 1 / sp.log(1 + factor / rate), 1 / (1 + speed)
    elif meant.soft is not None:
        return stand_ins(hearing.problem, ranking, rate, meant.soft)
    elif meant.up_to_logs:
        higher, lower = ranking.in_powers(rate, claimed)
        return [higher], [lower]
    return [pair], [pair]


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

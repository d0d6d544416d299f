"""The verdict on a claimed rate, and on the tuning that is said to reach it."""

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
from symrates.kernel.theorem import attained, no_worse
from symrates.obstacles import Obstacle
from symrates.problem.model import Claim, Formula, Problem
from symrates.problem.nodes import node, substituted
from symrates.problem.operators import Asymp
from symrates.problem.plain import plain
from symrates.results import Case, Counterexample, Derivation, Judgement, Term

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


def judge_order(hearing: Hearing, claimed: sp.Expr, key: str = "rate") -> Iterator[Judgement]:
    """A claim is judged in every symbol that it names. `key` is the field of a Case to hold it to."""
    problem, named = widened(hearing.problem, hearing.claim, claimed)
    if named or problem is not hearing.problem:
        # What fails with the constants hidden fails all the more, and has the simpler example.
        if problem is hearing.problem:
            rough = _against(hearing, hearing.derivation, claimed, key)
            yield from (finding for finding in rough if finding.verdict == "false")
        yield from _against(hearing, hearing.derive(problem, named), claimed, key, named)
    else:
        yield from _against(hearing, hearing.derivation, claimed, key)
    if factors := set(problem.parameters) & outside_exponents(claimed, into_exp=False):
        yield hearing.finding(
            "undecided",
            f"it names {min(factors, key=str)} outside an exponent, and how the hidden factor "
            "depends on a parameter is not judged; set the parameter, or leave that factor out",
        )


def _against(
    hearing: Hearing,
    derivation: Derivation,
    claimed: sp.Expr,
    key: str = "rate",
    named: Sequence[sp.Symbol] = (),
    subject: str = "no tuning",
) -> Iterator[Judgement]:
    def findings(context: Context) -> Iterator[Judgement]:
        for entry in (*derivation.cases, *derivation.gaps):
            inside, regime = context.split_when(entry.when)
            for point in context.points(inside):
                ranking = Ranking(context, point, regime, inside)
                if regime and ranking.is_void():
                    continue
                if not isinstance(entry, Case):
                    yield hearing.finding("undecided", entry.reason)
                    break
                try:
                    yield from _in_case(hearing, ranking, entry, claimed, key, subject)
                except Obstacle as obstacle:
                    yield hearing.finding("undecided", str(obstacle))
                    break

    if found := hearing.within(derivation.problem, findings, named):
        yield found


def _in_case(
    hearing: Hearing, ranking: Ranking, case: Case, claimed: sp.Expr, key: str, subject: str
) -> Iterator[Judgement]:
    where = "" if case.when is sp.true else f" where {plain(case.when)}"
    if case.outcome == "infeasible":
        if (instance := ranking.instances().any()) is None:
            raise Obstacle(f"{subject} meets require{where}")
        yield _false(hearing, instance, f"{subject} meets require", None, claimed, None)
        return
    if case.rate is None:
        end = "infimum is 0" if case.outcome == "vanishing" else "supremum is infinite"
        yield hearing.finding("loose", f"the {end}{where}")
        return
    if (true := getattr(case, key)) is None:
        raise Obstacle(f"no {key} was derived{where}")
    ours, theirs = (_without_logs(e) if case.up_to_logs else e for e in (true, claimed))
    # A cost and a complexity are to be small, whatever the goal.
    is_reversed = hearing.problem.goal == "max" and key != "rate"
    if instance := ranking.worse(*(ours, theirs)[:: -1 if is_reversed else 1]):
        if not case.optimal:
            raise Obstacle(case.doubt)
        terms = " + ".join(plain(term.monomial) for term in case.balance)
        what = terms if key == "rate" and terms else f"the {key}"
        side = "above" if hearing.problem.goal == "max" and key == "rate" else "below"
        reason = f"{subject} brings {what} {side} the order {plain(instance.at(true))}"
        term = case.balance[0] if case.balance and key == "rate" else None
        yield _false(hearing, instance, reason, term, claimed, true)
    elif ranking.worse(*(theirs, ours)[:: -1 if is_reversed else 1]):
        yield hearing.finding("loose", f"the bound gives {plain(true)}{where}")
    elif not case.optimal:
        raise Obstacle(case.doubt)


def _without_logs(tree: sp.Expr) -> sp.Expr:
    """Each log that is a factor, not part of an exponent, as 1."""
    if isinstance(tree, sp.log):
        return sp.S.One
    if tree.is_Pow:
        return _without_logs(tree.base) ** tree.exp
    is_structure = tree.is_Add or tree.is_Mul or isinstance(tree, sp.Min | sp.Max)
    return node(tree.func, [*map(_without_logs, tree.args)]) if is_structure else tree


def _false(
    hearing: Hearing,
    instance: Instance,
    reason: str,
    term: Term | None,
    claimed: sp.Expr,
    true: sp.Expr | None,
) -> Judgement:
    if instance.context.large in set().union(*(v.free_symbols for v in instance.values.values())):
        reason += f", where {instance.context.large} is a large constant"
    right = None if true is None else instance.at(true)
    example = Counterexample(instance.values, reason, term, instance.at(claimed), right)
    return Judgement(hearing.claim, "false", example)


# Tunings.


def judge_tuning(hearing: Hearing, tuning: Tuning, rate: sp.Expr) -> Iterator[Judgement]:
    """A tuning must have a value, be feasible and reach the rate.

    One that is given without numbers is an order, and may do so only times a constant.
    """
    problem = hearing.problem
    formulas = [formula.value for formula in problem.stated]
    exponents = [p.as_base_exp()[1] for f in formulas for p in f.atoms(sp.Pow, sp.exp)]
    exact = {
        x for x, value in tuning.items() if _has_numbers(value) or any(e.has(x) for e in exponents)
    }
    literal = None
    if len(tuning) == len(problem.tune) + len(problem.schedules):
        literal = hearing.within(
            problem, lambda context: _literally(hearing, context, tuning, rate)
        )
        if literal is None or literal.verdict == "tight":
            return
        has_no_value = literal.counterexample and literal.counterexample.reason.endswith("no value")
        if exact == tuning.keys() or (has_no_value and not literal.counterexample.values):  # type: ignore[union-attr]
            yield literal
            return
    ties = (node(sp.Eq, [x, v]) if x in exact else Asymp(x, v) for x, v in tuning.items())
    tied = replace(problem, require=(*problem.require, *(Formula(tie, tie) for tie in ties)))
    given = " and ".join(f"{x} {'=' if x in exact else '~'} {plain(v)}" for x, v in tuning.items())
    for finding in _against(
        hearing, hearing.derive(tied, ()), rate, subject=f"no tuning with {given}"
    ):
        if finding.verdict in ("false", "undecided"):
            is_clearer = literal and literal.verdict == finding.verdict
            yield literal if literal and is_clearer else finding
        elif literal:
            yield hearing.finding("tight", _times_a_constant(literal))


def _times_a_constant(literal: Judgement) -> str:
    if literal.counterexample is None:
        return "the tuning is shown to work only times a suitable constant"
    values = ", ".join(f"{x} = {plain(v)}" for x, v in literal.counterexample.values.items())
    return (
        "the tuning works only times a suitable constant; as it stands, "
        f"{literal.counterexample.reason.removeprefix('the claimed ')}{f' at {values}' if values else ''}"
    )


def _has_numbers(value: sp.Expr) -> bool:
    """Whether a number other than 1 stands in it, outside its exponents."""
    if value.is_number:
        return value != 1
    return any(map(_has_numbers, value.args[:1] if value.is_Pow else value.args))


def _literally(
    hearing: Hearing, context: Context, tuning: Tuning, rate: sp.Expr
) -> Iterator[Judgement]:
    for point in context.points({}):
        ranking = Ranking(context, point)
        failed = next((s for s in attained(context, rate, tuning) if not ranking.holds(s)), None)
        if failed is not None:
            found = _refuted(hearing, context, ranking, failed.goal, tuning, rate)
            yield found or hearing.finding(
                "undecided", f"{plain(failed.goal)} was not proved at the claimed tuning"
            )
            if not found:
                return


def _refuted(
    hearing: Hearing,
    context: Context,
    ranking: Ranking,
    goal: sp.Basic,
    tuning: Tuning,
    rate: sp.Expr,
) -> Judgement | None:
    problem, instances = hearing.problem, ranking.instances()
    bound = substituted(problem.bound.value, tuning)
    term = None
    if goal != no_worse(context, problem.bound.value, rate):
        instance = instances.where_broken(substituted(goal, tuning))
        written = (f.written for f in problem.require if f.value == goal or goal in f.value.args)
        reason = f"the claimed tuning breaks {plain(next(written, goal))}"
    elif instance := instances.where_broken(node(sp.Eq, [bound, bound])):
        reason = "at the claimed tuning the bound has no value"
    else:
        instance = instances.where_outgrows(*no_worse(context, bound, rate).args)
        reason = "at the claimed tuning the bound misses the rate"
        known = [term for case in hearing.derivation.cases for term in case.balance]
        known += [Term(part) for part in sp.Add.make_args(problem.bound.value)]
        for candidate in known if instance and problem.goal == "min" else ():
            size = substituted(candidate.monomial, tuning)
            if instance and instance.outgrows(size, rate):
                term, order = candidate, plain(instance.at(size.doit()))
                reason = (
                    f"at the claimed tuning the term {plain(term.monomial)} is of order {order}"
                )
                break
    if instance is None:
        return None
    rates = (case.rate for case in hearing.derivation.cases if instance.shows(case.when))
    return _false(hearing, instance, reason, term, rate, next(rates, None))

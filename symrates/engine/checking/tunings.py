"""The verdict on the tuning that is said to reach a rate."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import replace
from functools import partial

import sympy as sp

from symrates.engine.checking.qualifiers import Qualifiers
from symrates.engine.checking.ranking import Ranking
from symrates.engine.checking.rates import Hearing, Tuning, against, refuted_by, worst
from symrates.engine.checking.scope import own_symbols, widened
from symrates.engine.context import Context
from symrates.kernel.recursion.kinds import scheduled
from symrates.kernel.theorem import attained, no_worse
from symrates.problem.hidden import hides_logs, is_steep
from symrates.problem.model import Formula
from symrates.problem.nodes import exponents_in, node, substituted
from symrates.problem.operators import Asymp, BigO, Polylog
from symrates.prose import ALIKE, EQUAL, Reason, chain, listed, words
from symrates.results import Judgement, Term

_NO_VALUE = "at the claimed tuning the bound has no value"


def judge_tuning(hearing: Hearing, tuning: Tuning, rate: sp.Expr) -> Iterator[Judgement]:
    """A tuning must have a value, be feasible and reach the rate.

    One that is given without numbers is an order, and may do so only times a constant.
    """
    hearing = hearing.as_a_guarantee()
    problem, named = widened(hearing.problem, hearing.claim, rate)
    in_exponents, exact = _in_exponents(hearing, tuning), exactly_meant(hearing, tuning)
    loose = {x for x, f in hearing.claim.tuning.items() if hides_logs(problem, f.written)}
    if hearing.meant.up_to_logs or hearing.meant.decay or loose:
        yield from _roughly(hearing, tuning, rate, exact, loose)
        return
    literal = None
    if len(tuning) == len(problem.tune) + len(problem.schedules):
        literal = hearing.within(problem, partial(_literally, hearing, tuning, rate), named)
        if literal is None or literal.verdict == "tight":
            return
        if literal.verdict == "undecided" and problem.recursion:
            literal = _run_at(hearing, tuning, rate) or literal
        example = literal.counterexample
        never_has_value = example and example.reason == _NO_VALUE and not example.values
        if problem.schedules or exact == tuning.keys() or never_has_value:
            yield (
                literal
                if problem.schedules
                else _with_hint(hearing, literal, tuning, rate, in_exponents)
            )
            return
    finding = _within(hearing, tuning, rate, exact)
    if finding.verdict in ("false", "undecided"):
        yield literal if literal and literal.verdict == finding.verdict else finding
    elif literal:
        yield hearing.finding("tight", _times_a_constant(literal))


def _in_exponents(hearing: Hearing, tuning: Tuning) -> set[sp.Expr]:
    exponents = [e for formula in hearing.problem.stated for e in exponents_in(formula.value)]
    return {x for x in tuning if any(e.has(x) for e in exponents)}


def exactly_meant(hearing: Hearing, tuning: Tuning) -> set[sp.Expr]:
    """The symbols whose tuning is a value, and not only an order."""
    exact = _in_exponents(hearing, tuning) | {x for x, v in tuning.items() if _has_numbers(v)}
    return {x for x in exact if not _leaves_a_factor_open(hearing, x)}


def ties(tuning: Tuning, exact: Container[sp.Expr]) -> tuple[Formula, ...]:
    """Conditions that hold the symbols to the tuning: exactly, or up to constants."""
    found = (node(sp.Eq, [x, v]) if x in exact else Asymp(x, v) for x, v in tuning.items())
    return tuple(Formula(tie, tie) for tie in found)


def _leaves_a_factor_open(hearing: Hearing, symbol: sp.Expr) -> bool:
    """Whether its tuning is written as Theta(log(n)/n), or as c*log(n)/n with a new constant c."""
    formula = hearing.claim.tuning[symbol]
    strangers = formula.value.free_symbols - own_symbols(hearing.problem)
    factors = {factor.as_base_exp()[0] for factor in sp.Mul.make_args(formula.value)}
    return formula.written.has(BigO, Polylog) or bool(strangers & factors)


def _roughly(
    hearing: Hearing, tuning: Tuning, rate: sp.Expr, exact: set[sp.Expr], loose: set[sp.Expr]
) -> Iterator[Judgement]:
    """The verdict where the rate leaves logs or a speed open, or the `loose` tunings do."""
    problem, named = widened(hearing.problem, hearing.claim, rate)
    if len(tuning) == len(problem.tune) + len(problem.schedules):
        literal = hearing.within(problem, partial(_literally, hearing, tuning, rate), named)
        if literal is None or literal.verdict == "tight":
            return
    if problem.schedules:
        yield hearing.finding("undecided", "beside a schedule, write out what the claim hides")
        return
    finding = _within(hearing, tuning, rate, exact)
    if finding.verdict == "false" and loose:
        # With other logs it might do, unless it fails by a power in a bound of powers.
        in_powers = _within(replace(hearing, meant=Qualifiers(True)), tuning, rate, exact)
        if is_steep(problem) or in_powers.verdict != "false":
            finding = hearing.finding("undecided", "the logs in the tuning matter: write them out")
    if finding.verdict in ("false", "undecided"):
        yield finding


def _run_at(hearing: Hearing, tuning: Tuning, rate: sp.Expr) -> Judgement | None:
    """A refutation, from the rate of the recursion with the tuning put in."""
    problem, named = widened(hearing.problem, hearing.claim, rate)

    def put(formula: Formula) -> Formula:
        value = scheduled(formula.value, tuning, evaluate=True).xreplace(tuning)
        return Formula(value, value)

    run = replace(problem, bound=put(problem.bound), recursion=tuple(map(put, problem.recursion)))
    run = replace(run, tune=(), schedules=(), require=(), cost=None, target=None)
    for finding in against(hearing, hearing.derive(run, named), rate, named):
        if (example := finding.counterexample) and example.rate is not None:
            reason = Reason.of("at the claimed tuning the bound is of order {}", example.rate)
            best, *others = hearing.derivation.cases or [None]
            right = best.rate.subs(example.values) if best and best.rate and not others else None
            example = replace(example, reason=reason, term=None, rate=right)
            return replace(finding, counterexample=example)
    return None


def _with_hint(
    hearing: Hearing, literal: Judgement, tuning: Tuning, rate: sp.Expr, exact: set[sp.Expr]
) -> Judgement:
    """A false tuning, with a remark if another constant would mend it."""
    example = literal.counterexample
    if example is None or _within(hearing, tuning, rate, exact).verdict in ("false", "undecided"):
        return literal
    reason = Reason.of("{}; it works only times a constant", example.reason)
    return replace(literal, counterexample=replace(example, reason=reason))


def _within(hearing: Hearing, tuning: Tuning, rate: sp.Expr, exact: set[sp.Expr]) -> Judgement:
    """The verdict on the rate, with the symbols held to the tuning: exactly, or up to constants.

    Those may not depend on the constants that the rate names.
    """
    problem, named = widened(hearing.problem, hearing.claim, rate)
    tied = replace(problem, require=(*problem.require, *ties(tuning, exact)))
    given = listed(chain(x, EQUAL if x in exact else ALIKE, v) for x, v in tuning.items())
    derivation = hearing.derive(tied, named)
    subject = Reason.of("no tuning with {}", given)
    return worst(hearing.claim, against(hearing, derivation, rate, named, subject))


def _times_a_constant(literal: Judgement) -> str:
    if literal.counterexample is None:
        return "the tuning is shown to work only times a suitable constant"
    example = literal.counterexample
    values = listed((chain(x, EQUAL, v) for x, v in example.values.items()), ", ")
    text = "the tuning works only times a suitable constant; as it stands, {}{}"
    return Reason.of(text, example.reason, words(" at {}", values) if values else ())


def _has_numbers(value: sp.Expr) -> bool:
    """Whether a number other than a factor 1 stands in it, outside its exponents."""
    if value.is_number:
        return value != 1
    if value.is_Add and any(term.is_number for term in value.args):
        return True
    return any(map(_has_numbers, value.args[:1] if value.is_Pow else value.args))


def _literally(
    hearing: Hearing, tuning: Tuning, rate: sp.Expr, context: Context
) -> Iterator[Judgement]:
    for point in context.points({}):
        ranking = Ranking(context, point)
        failed = next((s for s in attained(context, rate, tuning) if not ranking.holds(s)), None)
        if failed is not None:
            found = _refuted(hearing, context, ranking, failed.goal, tuning, rate)
            yield found or hearing.finding(
                "undecided", Reason.of("{} was not proved at the claimed tuning", failed.goal)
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
        reason: str = Reason.of("the claimed tuning breaks {}", next(written, goal))
    elif instance := instances.where_broken(node(sp.Eq, [bound, bound])):
        reason = _NO_VALUE
    else:
        instance = instances.where_outgrows(*no_worse(context, bound, rate).args)
        reason = "at the claimed tuning the bound misses the rate"
        known = [term for case in hearing.derivation.cases for term in case.balance]
        known += [Term(part) for part in sp.Add.make_args(problem.bound.value)]
        for candidate in known if instance and problem.goal == "min" else ():
            size = substituted(candidate.monomial, tuning)
            if instance and instance.outgrows(size, rate):
                term, text = candidate, "at the claimed tuning the term {} is of order {}"
                reason = Reason.of(text, term.monomial, instance.at(size.doit()))
                break
    if instance is None:
        return None
    rates = (case.rate for case in hearing.derivation.cases if instance.shows(case.when))
    return refuted_by(hearing, instance, reason, term, rate, next(rates, None))

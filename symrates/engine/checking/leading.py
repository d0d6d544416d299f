r"""The verdict on the constant in `\sim \sqrt{2n}`, which says that a ratio tends to 1."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from symrates.engine.checking.caveats import closed_form, with_caveats
from symrates.engine.checking.rates import Hearing
from symrates.problem.model import Leading, Problem
from symrates.problem.nodes import parts_of, symbols_in
from symrates.problem.numbers import sign_of
from symrates.prose import Reason
from symrates.results import Case, Counterexample, Judgement


def with_leading_constant(hearing: Hearing, order: Iterator[Judgement]) -> Iterator[Judgement]:
    """The findings on the order and then, if that is right, those on the constant."""
    is_tight = True
    for finding in order:
        is_tight &= finding.verdict == "tight"
        yield finding
    if is_tight and (leading := hearing.claim.leading):
        # What casts doubt on the constants of a value does so here too.
        yield from with_caveats(hearing, "value", _findings(hearing, leading))


def _findings(hearing: Hearing, leading: Leading) -> Iterator[Judgement]:
    cases = [
        case
        for case in hearing.derivation.cases
        if case.when is sp.true or hearing.only_where(case.when).applies_to(hearing.problem)
    ]
    optima = [] if hearing.derivation.gaps else [_optimum(hearing, case) for case in cases]
    if not optima or None in optima:
        optima = [closed_form(hearing)]
    findings = [_verdict(hearing, leading, optimum) for optimum in optima]
    # A case may lie outside the claim's region after all, so one alone refutes nothing.
    is_refuted = all(finding.verdict == "false" for finding in findings)
    for finding in findings:
        example = None if is_refuted else finding.counterexample
        yield hearing.finding("undecided", example.reason) if example else finding


def _optimum(hearing: Hearing, case: Case) -> sp.Expr | None:
    """A formula that the optimum is asymptotic to, all over the case."""
    if case.exact:
        return case.exact.value
    # A `when` may tie a constant to the scale, and sharp constants take it as fixed.
    is_tied = hearing.claim.when.value.has(hearing.problem.scale_symbol)
    if case.sharp and case.rate and case.sharp.when in (sp.true, case.when) and not is_tied:
        return case.sharp.rate * case.rate
    return None


def _verdict(hearing: Hearing, leading: Leading, optimum: sp.Expr | None) -> Judgement:
    claim, problem = hearing.claim, hearing.problem
    claimed = claim.statements["rate"].value
    is_tied = claim.when.value.has(problem.scale_symbol)
    ratio = None if optimum is None else _limit(problem, optimum / claimed, is_tied)
    if ratio is None:
        why = "no --scale is named" if problem.scale is None else "that of the optimum is not known"
        return hearing.finding(
            "undecided", f"its order is right, but its constant was not judged, since {why}"
        )
    text = Reason.of("the optimum is asymptotic to {} times the claim", ratio)
    side = sign_of(abs(ratio - 1) - leading.rounding) if ratio.is_number else None
    is_beaten = side == 1 and sign_of(ratio - 1) == (-1 if problem.goal == "min" else 1)
    if side is None:
        return hearing.finding("undecided", Reason.of("its order is right, but {}", text))
    if side == 1 and (leading.is_of_the_optimum or not is_beaten):
        return Judgement(claim, "false", Counterexample({}, text, None, claimed, optimum))
    if is_beaten or claim.tuning:
        remark = "only the order was judged, since the constant depends on the tuning"
        return hearing.finding("tight", Reason.of("{}; {}", remark, text) if is_beaten else remark)
    return hearing.finding("tight", "" if ratio == 1 else Reason.of("it is rounded: {}", text))


def _limit(problem: Problem, ratio: sp.Expr, is_tied: bool) -> sp.Expr | None:
    """Its limit in the scale, or None unless that is plain, finite and not 0."""
    scale, varying = problem.scale_symbol, {problem.scale_symbol, *problem.keep}
    large = sp.Dummy(positive=True)
    if scale is not None:
        # Written so, its logs are known to be positive, and their powers combine.
        ratio = ratio.xreplace({scale: sp.exp(large if problem.scale_grows else -large)})
        varying.add(large)
    ratio = sp.powsimp(sp.powdenest(sp.expand_power_base(sp.factor_terms(ratio))))
    ratio = ratio.replace(sp.exp, lambda exponent: sp.exp(sp.cancel(exponent)))
    if varying.isdisjoint(symbols_in(ratio)):
        return ratio
    if scale is None or problem.keep or is_tied or not _is_plain(problem, ratio):
        return None
    with suppress(NotImplementedError, ValueError, sp.PoleError):
        limit = sp.limit(ratio, large, sp.oo)
        return limit if limit.is_positive and not limit.has(large, sp.Limit) else None
    return None


def _is_plain(problem: Problem, ratio: sp.Expr) -> bool:
    """Whether no sign and no parameter can decide which of its terms leads."""
    constants = symbols_in(ratio) & {*problem.constants}
    heads = (sp.Add, sp.Mul, sp.Pow, sp.log, sp.exp)
    return (
        symbols_in(ratio).isdisjoint(problem.parameters)
        and all(x.is_positive for x in symbols_in(ratio))
        and all(x.is_Atom or x.func in heads for x in parts_of(ratio))
        and not any(x.has(*constants) for x in ratio.atoms(sp.exp, sp.log))
    )

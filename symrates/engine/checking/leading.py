r"""The verdict on the constant in `\sim \sqrt{2n}`, which says that a ratio tends to 1."""

from __future__ import annotations

from collections.abc import Iterator
from math import lcm

import sympy as sp

from symrates.engine.checking.caveats import closed_form, with_caveats
from symrates.engine.checking.rates import Hearing
from symrates.problem.model import Leading, Problem
from symrates.problem.nodes import symbols_in
from symrates.problem.numbers import sign_of
from symrates.prose import Reason
from symrates.results import Case, Counterexample, Judgement

_HIGHEST_ROOT = 12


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
    ratio = None if optimum is None else _limit(hearing, optimum, claimed)
    # A symbol that is set may be the one that was meant to grow.
    if ratio is None or (ratio != 1 and problem.scale is None and problem.fixed):
        why = "no --scale is named" if problem.scale is None else "its main term was not found"
        why = "that of the optimum is not known" if optimum is None and problem.scale else why
        return hearing.finding(
            "undecided", f"its order is right, but its constant was not judged, since {why}"
        )
    text = Reason.of("the optimum is asymptotic to {} times the claim", ratio)
    side = sign_of(abs(ratio - 1) - leading.rounding) if ratio.is_number else None
    side = 1 if side == 0 and leading.rounding else side  # 2 does not round to 1.9
    is_beaten = side == 1 and sign_of(ratio - 1) == (-1 if problem.goal == "min" else 1)
    if side is None:
        return hearing.finding("undecided", Reason.of("its order is right, but {}", text))
    if side == 1 and (leading.is_of_the_optimum or not is_beaten):
        return Judgement(claim, "false", Counterexample({}, text, None, claimed, optimum))
    if is_beaten or claim.tuning:
        remark = "only the order was judged, since the constant depends on the tuning"
        return hearing.finding("tight", Reason.of("{}; {}", remark, text) if is_beaten else remark)
    return hearing.finding("tight", "" if ratio == 1 else Reason.of("it is rounded: {}", text))


def _limit(hearing: Hearing, optimum: sp.Expr, claimed: sp.Expr) -> sp.Expr | None:
    """That of their ratio, or None unless their main terms cancel."""
    problem = hearing.problem
    varying = {problem.scale_symbol, *problem.keep}
    ratio = _cancelled(problem, optimum / claimed)
    is_tied = hearing.claim.when.value.has(problem.scale_symbol)
    if symbols_in(ratio) and problem.scale is not None and not is_tied:
        ratio = _cancelled(problem, _main(hearing, optimum) / _main(hearing, claimed))
    return ratio if varying.isdisjoint(symbols_in(ratio)) else None


def _cancelled(problem: Problem, ratio: sp.Expr) -> sp.Expr:
    """A simpler form of a positive ratio."""
    scale, large = problem.scale_symbol, sp.Dummy(positive=True)
    if scale is not None:
        # Written so, its logs are known to be positive, and their powers combine.
        ratio = ratio.xreplace({scale: sp.exp(large if problem.scale_grows else -large)})
    ratio = sp.powsimp(sp.powdenest(sp.expand_power_base(sp.factor_terms(ratio))))
    ratio = ratio.replace(sp.exp, lambda exponent: sp.exp(sp.cancel(exponent)))
    # The roots of 1 - gamma and of its reciprocal cancel only in a whole power.
    exponents = (x.as_base_exp()[1] for x in sp.Mul.make_args(ratio) if not x.is_number)
    degree = lcm(*(x.q for x in exponents if x.is_Rational))
    if 1 < degree <= _HIGHEST_ROOT:
        power = sp.factor_terms(sp.expand_log(ratio**degree))
        ratio = sp.root(power, degree) if power.is_number and power.is_positive else ratio
    return ratio if scale is None else ratio.xreplace({large: sp.log(_growing(problem))})


def _growing(problem: Problem) -> sp.Expr:
    return sp.Pow(problem.scale_symbol, 1 if problem.scale_grows else -1)


def _main(hearing: Hearing, value: sp.Expr) -> sp.Expr:
    """An asymptotically equal formula, without the terms that are proved to be of lower order."""
    scale = hearing.problem.scale_symbol
    slowest = sp.log(sp.log(_growing(hearing.problem)))

    def is_negligible(small: sp.Expr, large: sp.Expr) -> bool:
        return all(hearing.is_dominated(x * slowest, large) for x in (small, -small))

    if not value.has(scale):
        return value
    if value.is_Add:
        for term in value.args:
            if is_negligible(term, value - term):
                return _main(hearing, value - term)
    if value.is_Mul or (value.is_Add and all(x.is_positive for x in value.args)):
        return value.func(*(_main(hearing, x) for x in value.args))
    if value.is_Pow and not value.exp.has(scale, *hearing.problem.keep):
        return _main(hearing, value.base) ** value.exp
    if isinstance(value, sp.log) and is_negligible(sp.S.One, value):
        terms = sp.expand_log(sp.log(_main(hearing, value.args[0])))
        return _main(hearing, terms) if terms.is_Add and not terms.has(value) else terms
    if isinstance(value, sp.ceiling | sp.floor) and is_negligible(sp.S.One, value):
        return _main(hearing, value.args[0])
    return value

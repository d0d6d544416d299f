"""One derivation from the exact optima and the rates."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symrates.deadline import Deadline
from symrates.engine.context import both, tightened
from symrates.engine.exact import is_whole
from symrates.engine.exact.covering import Covering, Optimum
from symrates.engine.exact.writing import size
from symrates.kernel.exact import (
    assumed,
    at_large_scales,
    is_literal,
    verify_exact,
    verify_exact_coverage,
)
from symrates.obstacles import Obstacle, Rejected
from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import conjuncts, looks_negative, node
from symrates.results import Case, Derivation, Gap, Tuning

#: The search for a closed form may take this share of the time, and at most these seconds.
_SHARE, _SECONDS = 0.4, 8
#: Once the optimum is known, a simpler rate is worth this many seconds.
_SECONDS_FOR_RATES = 3
#: And a closed form that only sharpens an explicit inequality, this many.
_SECONDS_FOR_ONE_CASE = 2
#: It is sought at a sample with at least this scale.
_LARGE_SCALE = sp.Integer(1000)


def optima(problem: Problem, deadline: Deadline) -> list[Optimum]:
    """Proved cases that cover `assume`; none if there is no closed form, or it is not found."""
    if not is_literal(problem):
        return []
    own = Deadline(min(deadline.remaining() * _SHARE, _SECONDS))
    with suppress(TimeoutError, Obstacle):
        covering = Covering(problem, own)
        if own.run(covering.complete):
            return covering.optima
    return []


def optimum_once_large(problem: Problem, case: Case, deadline: Deadline) -> Optimum | None:
    """The optimum at a large scale within a case of the rates, and where else in it that holds."""
    large = [] if problem.scale is None else [node(sp.Ge, [problem.scale, _LARGE_SCALE])]

    def search(own: Deadline) -> Optimum | None:
        inside = replace(problem, assume=(*problem.assume, Formula(case.when, case.when)))
        covering = Covering(inside, own)
        sample = next(covering.samples(large), None)
        found = None if sample is None else covering.optimum_at(sample)
        if found is None or found.exact is None:
            return None
        verify_exact(problem, replace(case, when=both(case.when, found.when), exact=found.exact))
        return found

    with suppress(TimeoutError, Obstacle, Rejected):
        own = Deadline(min(deadline.remaining() * _SHARE, _SECONDS_FOR_ONE_CASE))
        return own.run(lambda: search(own)) if is_literal(problem) else None
    return None


def joined(problem: Problem, rates: Callable[[], Derivation], deadline: Deadline) -> Derivation:
    found = optima(problem, deadline)
    if not any(optimum.exact for optimum in found):
        derivation = rates()
        is_empty = not any(case.optimal and case.rate for case in derivation.cases)
        return (
            _in_part(derivation, deadline) if is_empty and not is_whole(derivation) else derivation
        )
    if problem.cost or problem.target:
        # These are questions about the rate, so its cases stand.
        derivation = rates()
        with suppress(TimeoutError, Obstacle, Rejected):
            return _refined(derivation, found, deadline) if is_whole(derivation) else derivation
        return derivation
    if not _is_its_own_order(problem, found):
        with suppress(TimeoutError, Obstacle, Rejected):
            own = Deadline(min(deadline.remaining() * _SHARE, _SECONDS_FOR_RATES))
            derivation = own.run(rates)
            if is_whole(derivation) and _is_simple(derivation, found):
                return _refined(derivation, found, deadline)
    return _alone(problem, found)


def in_place_of(derivation: Derivation, deadline: Deadline) -> Derivation:
    """The exact optimum for rates that have a gap, in the cases that large scales reach."""
    problem = derivation.problem
    with suppress(TimeoutError, Rejected):
        found = [] if problem.cost or problem.target else optima(problem, deadline)
        premises = assumed(problem, deadline)
        settled = [(o, at_large_scales(premises, problem, o.when)) for o in found]
        found = [optimum for optimum, when in settled if when is not sp.false]
        depends = any(problem.scale_symbol in when.free_symbols for _, when in settled)
        if any(optimum.exact for optimum in found) and not depends:
            exactly = _alone(problem, found)
            if len(found) < len(settled):
                verify_exact_coverage(problem, exactly.cases, deadline.remaining())
            return exactly
    return derivation


def _in_part(derivation: Derivation, deadline: Deadline) -> Derivation:
    """No rate is proved, but the optimum may have a closed form for some of the values."""
    problem = derivation.problem
    with suppress(TimeoutError, Obstacle):
        if is_literal(problem) and not (problem.cost or problem.target):
            own = Deadline(min(deadline.remaining() * _SHARE, _SECONDS_FOR_RATES))
            covering = Covering(problem, own)
            rest = own.run(covering.extend)
            if any(optimum.exact for optimum in covering.optima):
                reason = "neither a rate nor a closed form of the optimum was proved"
                cases = tuple(_case(problem, optimum) for optimum in covering.optima)
                return Derivation(problem, cases, tuple(Gap(when, reason) for when in rest))
    return derivation


def _is_its_own_order(problem: Problem, found: Sequence[Optimum]) -> bool:
    """Whether each value is an exponential or a difference, in which no constant may be dropped."""
    bound = problem.bound.value
    is_exponential = any(p.exp.has(*problem.tune) for p in bound.atoms(sp.exp, sp.Pow))

    def is_rigid(value: sp.Expr) -> bool:
        if is_exponential and not bound.is_Add:
            return True
        return _subtracts(bound) and _subtracts(value)

    return all(is_rigid(optimum.exact.value) for optimum in found if optimum.exact)


def _subtracts(formula: sp.Expr) -> bool:
    return any(looks_negative(term) for total in _sums(formula) for term in total.args)


def _sums(formula: sp.Expr) -> Iterator[sp.Expr]:
    """Those outside exponents and logs."""
    if formula.is_Add:
        yield formula
    if not isinstance(formula, sp.exp | sp.log):
        for member in formula.args[:1] if formula.is_Pow else formula.args:
            yield from _sums(member)


def _is_simple(derivation: Derivation, found: Sequence[Optimum]) -> bool:
    """Whether the rates are worth showing beside the exact values."""
    longest = sum(size(optimum.exact.value) for optimum in found if optimum.exact)
    return all(c.excess or size(c.rate or sp.S.One) <= 2 * longest + 6 for c in derivation.cases)


def _refined(derivation: Derivation, found: Sequence[Optimum], deadline: Deadline) -> Derivation:
    """The cases of the rates, cut where the exact optimum changes its form."""
    problem = derivation.problem
    premises, cases = assumed(problem, deadline), []
    for case in derivation.cases:
        assert case.certificate is not None
        inside = premises.given(case.when)
        for optimum in found:
            if len(found) == 1 or not inside.given(optimum.when).is_absurd():
                more = [c for c in conjuncts(optimum.when) if not inside.proves(c)]
                certificate = replace(case.certificate, when=case.when if more else None)
                when = tightened(both(case.when, *more))
                cases.append(replace(case, when=when, exact=optimum.exact, certificate=certificate))
    if any(case.as_certified() != case for case in cases):
        verify_exact_coverage(problem, cases, deadline.remaining())
    return replace(derivation, cases=tuple(cases))


def _alone(problem: Problem, found: Sequence[Optimum]) -> Derivation:
    return Derivation(problem, tuple(_case(problem, optimum) for optimum in found))


def _case(problem: Problem, optimum: Optimum) -> Case:
    """A case that rests on the exact optimum alone."""
    exact = optimum.exact
    if exact is None:
        return Case(optimum.when, "infeasible")
    if exact.value == 0 and problem.goal == "min":
        return Case(optimum.when, "vanishing", exact=exact)
    factors = sp.Mul.make_args(exact.value)
    rest = [factor for factor in factors if not (factor.is_number and factor.is_positive)]
    rate = exact.value if len(rest) == len(factors) else sp.Mul(*rest)
    # The point at which an optimum is only approached is not feasible.
    tuning = {x: Tuning(y, has_constants=True) for x, y in exact.tuning.items() if exact.attained}
    return Case(optimum.when, "rate", rate, tuning=tuning, exact=exact)

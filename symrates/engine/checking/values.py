"""The verdict on a claim's `value`: is it the optimum, for all values that its `when` allows?"""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import TypeAlias

import sympy as sp
from flint import arb, fmpq

import symrates
from symrates.deadline import Deadline
from symrates.engine.checking.rates import Hearing, Tuning, worst
from symrates.engine.checking.scope import provisos
from symrates.engine.context import both
from symrates.engine.exact.covering import Covering, Optimum
from symrates.engine.exact.numerics import NoValue, Values, compared, evaluate, holds
from symrates.engine.exact.second_opinion import bound_at
from symrates.engine.exact.trial import Trial
from symrates.engine.exact.writing import expression
from symrates.engine.explicit.factorials import Factorials
from symrates.errors import SymratesError
from symrates.kernel.exact import is_literal
from symrates.kernel.exact.calculus import pieces
from symrates.kernel.exact.optimum import is_feasible
from symrates.kernel.exact.premises import Premises
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node, substituted
from symrates.prose import Reason, where
from symrates.results import Counterexample, Exact, Judgement

Numbers: TypeAlias = Mapping[sp.Symbol, sp.Rational]
_SIMPLE = [
    fmpq(p, q) for p, q in ((1, 1), (2, 1), (3, 1), (1, 2), (4, 1), (1, 4), (10, 1), (1, 10))
]
_SAMPLES, _NUMERICAL_SAMPLES, _SECONDS_TO_OPTIMIZE = 40, 5, 2
#: `optimize` proves its optimum to a relative 1e-9.
_CLEAR_GAP = 1e-7


def judge_value(hearing: Hearing, claimed: sp.Expr, tuning: Tuning) -> Iterator[Judgement]:
    if is_literal(hearing.problem):
        yield _verdict(hearing, claimed, tuning)
    elif hearing.problem.recursion or hearing.problem.schedules:
        yield hearing.finding("undecided", "the exact optimum of a recursion is not derived")
    else:
        reason = "the problem leaves a constant open, with O(...) or <~, so it has no exact optimum"
        yield hearing.finding("undecided", reason)


def _verdict(hearing: Hearing, claimed: sp.Expr, tuning: Tuning) -> Judgement:
    """A scale below 1 refutes nothing, and nor does a division by 0."""
    found, scale = None, hearing.problem.scale
    for granted in ([], *provisos(hearing.problem, [claimed])):
        narrower = hearing.only_where(*granted)
        found = worst(hearing.claim, _ValueHearing(narrower, claimed, tuning).findings())
        if found.verdict == "tight" and granted:
            return hearing.finding("tight", Reason.of("it is proved only for {}", both(*granted)))
        values = found.counterexample.values if found.counterexample else {}
        is_too_small = scale is not None and (scale.xreplace(values) - 1).is_negative
        if found.verdict != "undecided" and not is_too_small:
            break
    assert found is not None
    return replace(found, claim=hearing.claim)


class _ValueHearing:
    def __init__(self, hearing: Hearing, claimed: sp.Expr, tuning: Tuning) -> None:
        self.hearing, self.claimed, self.tuning = hearing, claimed, tuning
        problem = hearing.problem
        self.problem = replace(problem, assume=(*problem.assume, hearing.claim.when))
        self.covering = Covering(self.problem, hearing.deadline, [claimed, *tuning.values()])
        self.factorials = Factorials(problem, claimed)
        self.noun = "infimum" if problem.goal == "min" else "supremum"

    def findings(self) -> Iterator[Judgement]:
        optima, is_whole = self._optima()
        for optimum in optima:
            inside = self.covering.premises.given(optimum.when)
            if not inside.is_absurd():
                yield from self._in_case(inside, optimum)
        if not is_whole:
            reason = f"no closed form of the {self.noun} was proved, and no counterexample found"
            yield self._numerical_refutation() or self.hearing.finding("undecided", reason)

    def _optima(self) -> tuple[Sequence[Optimum], bool]:
        """The cases that are proved, and whether they cover the claim."""
        derivation = self.hearing.derivation
        # With a scale, its cases leave out those that no large scale reaches.
        is_cover = self.problem.scale is None and not derivation.gaps
        if is_cover and derivation.cases and all(c.exact for c in derivation.cases):
            return [Optimum(case.when, case.exact) for case in derivation.cases], True
        own = Deadline(self.hearing.deadline.remaining() / 2)
        search = Covering(self.problem, own)
        with suppress(TimeoutError, Obstacle):
            if own.run(search.complete):
                return search.optima, True
            own.run(search.extend)
        return search.optima, False

    def _in_case(self, inside: Premises, optimum: Optimum) -> Iterator[Judgement]:
        exact, region = optimum.exact, [optimum.when]
        if exact is None:
            if (at := next(self._examples(region), None)) is None:
                reason = Reason.of("no tuning meets require{}", where(optimum.when))
                yield self.hearing.finding("undecided", reason)
            else:
                yield self._false(at, "no tuning meets require", None)
        elif not self._is_equal(inside, exact.value, self.claimed):
            reason = Reason.of("the {} is {}{}", self.noun, exact.value, where(optimum.when))
            differing = [*region, node(sp.Ne, [exact.value, self.claimed])]
            for at in chain(self._examples(region), self._examples(differing)):
                if _differ(exact.value, self.claimed, at):
                    yield self._false(at, reason, self._at(exact.value, at))
                    return
            reason = Reason.of("{}, which was not proved to be equal", reason)
            yield self.hearing.finding("undecided", reason)
        elif self.tuning and not self._is_optimal(inside, exact):
            yield self._against_tuning(exact, region)

    def _is_equal(self, inside: Premises, first: sp.Expr, second: sp.Expr) -> bool:
        if inside.proves(node(sp.Eq, [first, second])):
            return True
        gap = node(sp.Add, [first, node(sp.Mul, [sp.S.NegativeOne, second])])
        if not gap.has(sp.Max, sp.Min):
            return False
        try:
            inside.value(gap)
            parts = pieces(gap, self.covering.symbols)
        except Obstacle:
            return False
        return all(
            inside.given(*p.conditions).proves(node(sp.Eq, [p.formula, sp.S.Zero])) for p in parts
        )

    # The claim's tuning. A symbol that it leaves out takes its optimal value.

    def _is_optimal(self, inside: Premises, exact: Exact) -> bool:
        if not exact.attained:
            ends = [(exact.tuning[x], choice) for x, choice in self.tuning.items()]
            return all(self._is_equal(inside, *pair) for pair in ends)
        tuning = {**exact.tuning, **self.tuning}
        reached = substituted(self.problem.bound.value, tuning)
        return is_feasible(inside, self.problem, tuning) and self._is_equal(
            inside, reached, exact.value
        )

    def _against_tuning(self, exact: Exact, region: Sequence[sp.Basic]) -> Judgement:
        tuning = {**exact.tuning, **self.tuning}
        for at in self._examples(region) if self.tuning.keys() == tuning.keys() else ():
            values = _as_values(at)
            with suppress(NoValue):
                choice = {x: evaluate(formula, values) for x, formula in tuning.items()}
                reached, best = (
                    bound_at(self.problem, {**values, **choice}),
                    self._at(exact.value, at),
                )
                if reached is None:
                    return self._false(at, "the tuning is not feasible", best)
                if compared(reached, evaluate(exact.value, values)):
                    return self._false(at, f"the tuning gives {_decimal(reached)}", best)
        return self.hearing.finding(
            "undecided", "the value is right, but its tuning was not proved"
        )

    # Counterexamples.

    def _examples(self, region: Sequence[sp.Basic]) -> Iterator[Numbers]:
        """Rational values that are proved to lie in the region, simple ones first."""
        conditions, rng = [*self.covering.assume, *region], random.Random(0)
        scale = self.problem.scale_symbol
        large = fmpq(1000) if self.problem.scale_grows else fmpq(1, 1000)

        def simple(draw: int) -> Values:
            values = {x: rng.choice(_SIMPLE[: 1 + draw // 3]) for x in self.covering.symbols}
            return {x: v * large if x == scale and draw % 2 == 0 else v for x, v in values.items()}

        drawn = (v for v in map(simple, range(60)) if all(holds(c, v) for c in conditions))
        seen: list[Values] = []
        for values in chain(drawn, islice(self.covering.samples(region), _SAMPLES)):
            if values not in seen and all(isinstance(v, fmpq) for v in values.values()):
                seen.append(values)
                at = {x: sp.Rational(str(v)) for x, v in values.items()}
                exactly = Premises(self.hearing.deadline)
                is_inside = all(exactly.proves(substituted(c, at)) for c in conditions)
                if is_inside and self.factorials.are_whole(at):
                    yield at

    def _numerical_refutation(self) -> Judgement | None:
        """From `optimize`: an optimum that it proves, or a tuning that beats the claim."""
        sense = 1 if self.problem.goal == "min" else -1
        for at in islice(self._examples([]), _NUMERICAL_SAMPLES):
            seconds = min(_SECONDS_TO_OPTIMIZE, self.hearing.deadline.remaining())
            given = {x.name: str(value) for x, value in at.items()}
            with suppress(SymratesError, NoValue):
                claimed = evaluate(self.claimed, _as_values(at))
                best = symrates.optimize(
                    self.hearing.problem, set=given, timeout=seconds, rule=False
                )
                if best.outcome == "infeasible" and best.proved:
                    return self._false(at, "no tuning meets require", None)
                if best.bound is None or not (found := arb(str(best.bound))).is_finite():
                    continue
                if not abs(found - claimed) > _CLEAR_GAP * abs(found).max(abs(claimed)):
                    continue
                # A proof up to a relative error says nothing of an optimum near 0.
                is_clear = abs(claimed) > _CLEAR_GAP or abs(found) > _CLEAR_GAP
                if best.proved and is_clear:
                    reason = f"the {self.noun} there is {_decimal(found)}"
                    return self._false(at, reason, sp.Float(_decimal(found), 8))
                choice = {x: arb(str(best.tuning[x.name])) for x in self.problem.tune}
                reached = bound_at(self.problem, {**_as_values(at), **choice})
                if reached is not None and compared(reached, claimed) == -sense:
                    take = ", ".join(f"{x} = {_decimal(value)}" for x, value in choice.items())
                    return self._false(at, f"{take} gives {_decimal(reached)}", None)
        return None

    def _at(self, formula: sp.Expr, at: Numbers) -> sp.Expr:
        there = substituted(formula, at)
        with suppress(Obstacle):
            trial = Trial.at(Premises(self.hearing.deadline), {})
            return expression(trial, trial.value(there))
        return there

    def _false(self, at: Numbers, reason: str, right: sp.Expr | None) -> Judgement:
        example = Counterexample(at, reason, None, self._at(self.claimed, at), right)
        return Judgement(self.hearing.claim, "false", example)


def _as_values(at: Numbers) -> Values:
    return {x: fmpq(value.p, value.q) for x, value in at.items()}


def _differ(right: sp.Expr, claimed: sp.Expr, at: Numbers) -> bool:
    """Whether their balls lie apart."""
    with suppress(NoValue):
        return bool(compared(evaluate(right, _as_values(at)), evaluate(claimed, _as_values(at))))
    return False


def _decimal(ball: arb) -> str:
    return str(ball.str(8, radius=False))

"""The answers to try at one point of the parameters, in one regime of the kept symbols."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import sympy as sp

from symrates.engine.answers import Answer
from symrates.engine.context import Context
from symrates.engine.proposing.calculus import Calculus
from symrates.engine.proposing.crossings import bottoms, contractions, crossings
from symrates.engine.proposing.elimination import undominated
from symrates.engine.proposing.plan import Plan, variants
from symrates.engine.proposing.proposer import Proposer
from symrates.engine.proposing.substitutions import substitutions
from symrates.engine.prover import Prover
from symrates.engine.regimes import Regime
from symrates.growth.forms import Order, inverse, largest
from symrates.growth.terms import sides
from symrates.kernel.branch import Statement
from symrates.kernel.theorem import feasible
from symrates.obstacles import Obstacle
from symrates.problem.model import Problem
from symrates.problem.nodes import node, substituted

_MOST_SECOND_TRIES = 4


def proposer_at(
    context: Context, prover: Prover, regime: Regime, change: Mapping[sp.Symbol, sp.Expr] = {}
) -> Proposer:
    """With a change of variable, its plans are for the new variable."""
    given, bound = feasible(context), context.problem.bound.value
    if change:
        given = tuple(substituted(condition, change) for condition in given)
        given += tuple(node(sp.Gt, [value, sp.S.Zero]) for value in change.values())
        bound = substituted(bound, change)
    background = prover.kernel.branch(Statement(regime, sp.false))
    return Proposer(context, background, prover.pieces(Statement(regime + given, sp.false)), bound)


class Proposals:
    def __init__(self, context: Context, prover: Prover, regime: Regime) -> None:
        self._context, self._prover, self._regime = context, prover, regime
        self.proposer = proposer_at(context, prover, regime)

    def __iter__(self) -> Iterator[Answer]:
        proposer = self.proposer
        if not proposer.pieces:
            return
        yield from self._at_points(bottoms)
        yield from self._at_points(contractions)
        exact: dict[Answer, None] = {}
        for answer in self._answers(proposer):
            if answer.rate is not None and not (answer.rescaling or answer.schedules):
                exact[answer] = None
            yield answer
        yield from self._at_points(crossings)
        # A simplified exponent may have lost a constant, so the bound itself says what is reached.
        if proposer.has_exponentials or not self._context.is_uniform:
            for answer in islice(exact, 1 if self._context.is_uniform else _MOST_SECOND_TRIES):
                with suppress(Obstacle):
                    yield replace(answer, rate=self._value_at(proposer.calculus, answer))
        for x, value in islice(substitutions(self._context.problem), _MOST_SECOND_TRIES):
            with suppress(Obstacle):
                yield from self._after_change(x, value)

    def _at_points(
        self, find: Callable[[Problem], Iterator[tuple[sp.Expr, sp.Expr]]]
    ) -> Iterator[Answer]:
        """Values of the one tuned symbol that SymPy solves for, each with the size of the bound."""
        calculus = self.proposer.calculus
        for point in find(self._context.problem) if self.proposer.has_exponentials else ():
            with suppress(Obstacle):
                value, rate = map(calculus.algebra.term, point)
                if value.sign > 0 and rate.sign > 0:
                    tuning = ((self._context.unknowns[0], value.logarithm),)
                    yield Answer("rate", calculus.bare(rate.form), tuning, regime=self._regime)

    def _answers(self, proposer: Proposer) -> Iterator[Answer]:
        for plan in proposer.plans():
            try:
                yield from self._variants(proposer, plan)
            except Obstacle as obstacle:
                proposer.obstacle = proposer.obstacle or obstacle

    def _variants(self, proposer: Proposer, plan: Plan) -> Iterator[Answer]:
        context = self._context
        is_min = context.problem.goal == "min"
        answer = Answer("rate", plan.rate if is_min else inverse(plan.rate), regime=self._regime)
        if proposer.is_endless(plan):
            answer = Answer("vanishing" if is_min else "unbounded", regime=self._regime)
        for tuning, rescaling in variants(proposer.calculus, plan):
            orders = tuple((x, tuning[x]) for x in context.unknowns)
            tuned = replace(answer, tuning=orders, rescaling=tuple(rescaling.items()))
            if context.problem.schedules:
                from symrates.engine.schedules import with_schedules  # most problems have none

                yield from with_schedules(context, self._prover, tuned)
            else:
                yield tuned

    def _after_change(self, x: sp.Symbol, value: sp.Expr) -> Iterator[Answer]:
        proposer = proposer_at(self._context, self._prover, self._regime, {x: value})
        for answer in (answer for answer in self._answers(proposer) if not answer.rescaling):
            with suppress(Obstacle):
                own = proposer.calculus.algebra.term(self._at_tuning(value, answer)).logarithm
                tuning = tuple((y, own if y.quantity == x else order) for y, order in answer.tuning)
                yield replace(answer, tuning=tuning)

    def _value_at(self, calculus: Calculus, answer: Answer) -> Order:
        bound = self._at_tuning(self._context.problem.bound.value, answer)
        plus, _ = sides(calculus.algebra.terms(bound))
        if not plus:
            raise Obstacle("the bound is not positive at the tuning")
        return largest(undominated(calculus, [calculus.bare(t.form) for t in plus], ()))

    def _at_tuning(self, formula: sp.Expr, answer: Answer) -> sp.Expr:
        return substituted(formula, answer.theorem(self._context).tuning)

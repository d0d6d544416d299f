"""The answer at one point of the parameter space: the first proposal that the kernel accepts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import sympy as sp

from symrates.certificate.checker import one_of
from symrates.engine.answers import Answer, Solution
from symrates.engine.context import Context
from symrates.engine.proposing.calculus import Calculus
from symrates.engine.proposing.elimination import undominated
from symrates.engine.proposing.plan import Plan, variants
from symrates.engine.proposing.proposer import Proposer
from symrates.engine.proposing.substitutions import substitutions
from symrates.engine.prover import Prover
from symrates.engine.reasons import may_not_be_positive, no_tuning, not_optimal
from symrates.engine.schedules import with_schedules
from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE
from symrates.growth.forms import Form, Order, inverse, largest, leaves_of
from symrates.growth.terms import sides, symbols_of, term
from symrates.kernel.branch import Branch, Proof, Statement
from symrates.kernel.theorem import feasible, statements
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.nodes import node, substituted
from symrates.regions.point import Point

_DEEPEST_REGIME, _MOST_SIGNS, _MOST_SECOND_TRIES = 3, 5, 4
_RELATIONS = {POSITIVE: sp.Gt, NULL: sp.Eq, NEGATIVE: sp.Lt}
Regime = tuple[sp.Basic, ...]


def solve(context: Context, point: Point) -> list[Solution]:
    """One solution for each regime of the kept symbols. Raises Obstacle."""
    prover = Prover(context, point)
    solutions = _Solver(context, prover, ()).solutions()
    if all(solution.answer.outcome == "gap" for solution in solutions):
        raise Obstacle(solutions[0].answer.obstacle)
    if not solutions[0].answer.regime:
        return solutions
    regimes = tuple(solution.answer.regime for solution in solutions)
    if (proofs := prover.prove(one_of(regimes))) is None:
        raise Obstacle("the answer depends on the kept symbols in a way that was not resolved")
    return [replace(solution, regimes=(regimes, proofs[0])) for solution in solutions]


def confirm(context: Context, point: Point, answer: Answer) -> Solution | None:
    """A proof that this very answer holds at the point, if one is found."""
    try:
        proofs = _prove(context, Prover(context, point), answer, ())
    except Obstacle:
        return None
    return None if proofs is None else Solution(answer, point, tuple(proofs))


def proposer_at(
    context: Context, prover: Prover, regime: Regime, change: Mapping[sp.Symbol, sp.Expr] = {}
) -> tuple[Proposer, list[Branch]]:
    """With a change of variable, its plans are for the new variable."""
    given, bound = feasible(context), context.problem.bound.value
    if change:
        positive = (node(sp.Gt, [value, sp.S.Zero]) for value in change.values())
        given, bound = (
            (*(substituted(c, change) for c in given), *positive),
            substituted(bound, change),
        )
    pieces = prover.pieces(Statement(regime + given, sp.false))
    return Proposer(
        context, prover.kernel.branch(Statement(regime, sp.false)), pieces, bound
    ), pieces


def _prove(
    context: Context, prover: Prover, answer: Answer, hints: Sequence[sp.Expr]
) -> list[Proof] | None:
    orders = [answer.rate or Form(), *(order for _, order in answer.tuning)]
    is_circular = any(context.is_tuned(leaf) for order in orders for leaf in leaves_of(order))
    if is_circular or not prover.point.fork().are_defined(orders):
        return None
    theorem = answer.theorem(context)
    if any(v.kind == "exp" for leaf in leaves_of(orders[0]) for v in leaf):
        # An exponential rate is lost at once if a tuned symbol strays from its best value.
        near = (
            x - c * v
            for c in (sp.S.Half, 2)
            for x, v in theorem.tuning.items()
            if not answer.rescaling
        )
        hints = [*hints, *near]
    return prover.prove(*statements(context, theorem), hints=hints)


class _Solver:
    def __init__(self, context: Context, prover: Prover, regime: Regime) -> None:
        self._context, self._prover, self._regime = context, prover, regime

    def solutions(self) -> list[Solution]:
        try:
            return self._solve()
        except Obstacle as obstacle:
            return [
                Solution(
                    Answer("gap", regime=self._regime, obstacle=str(obstacle)),
                    self._prover.point,
                    (),
                )
            ]

    def _solve(self) -> list[Solution]:
        context, prover = self._context, self._prover
        root = prover.kernel.branch(Statement(self._regime + feasible(context), sp.false))
        if conditions := self._open_sign(root):
            return self._joined(self._split(conditions))
        proposer, pieces = proposer_at(context, prover, self._regime)
        for branch in (root, *pieces):
            prover.point.remember(branch.point.cube)
            for obstacle in branch.facts.obstacles:
                if not isinstance(obstacle, Undefined) or (
                    branch is root and self._has_no_value(root)
                ):
                    raise obstacle
        half: Solution | None = None
        #: The answers that were tried, and the rates for which no lower bound was found.
        tried: set[Answer | Order] = set()
        for answer in self._proposals(proposer) if pieces else ():
            if answer in tried or answer.rate in tried:
                continue
            tried.add(answer)
            if solution := self._proved(answer, proposer.hints):
                return [solution]
            if answer.rate is not None and (stuck := prover.stuck) and self._is_lower_bound(stuck):
                tried.add(answer.rate)
                self._confirm_positive()
                doubt = replace(answer, obstacle=not_optimal(context, stuck, proposer))
                if half is None or not proposer.calculus.dominates(
                    *self._better(answer, half.answer)
                ):
                    half = self._proved(doubt, proposer.hints) or half
        if half is None and (
            empty := self._proved(Answer("infeasible", regime=self._regime), proposer.hints)
        ):
            return [empty]
        prover.point.remember(proposer.calculus.point.cube)
        for conditions in self._forks(proposer):
            solutions = self._split(conditions)
            if not any(solution.answer.obstacle for solution in solutions):
                return solutions
        if half:
            return [half]
        if conditions := next(self._forks(proposer), None):
            return self._split(conditions)
        raise proposer.obstacle or Obstacle(no_tuning(context, pieces, proposer))

    def _confirm_positive(self) -> None:
        """An order means little for a bound that may be 0 or negative."""
        context, prover = self._context, self._prover
        positive = node(sp.Gt, [context.problem.bound.value, sp.S.Zero])
        statement = Statement(self._regime + feasible(context), positive)
        if context.problem.goal == "min" and prover.prove(statement) is None and prover.stuck:
            prover.point.remember(prover.stuck.point.cube)
            raise Obstacle(may_not_be_positive(context, prover.stuck))

    def _better(self, new: Answer, old: Answer) -> tuple[Order, Order]:
        assert new.rate is not None and old.rate is not None
        return (new.rate, old.rate) if self._context.problem.goal == "min" else (old.rate, new.rate)

    def _is_lower_bound(self, branch: Branch) -> bool:
        return not branch.facts.algebra.values and bool(
            self._context.tuned or self._context.problem.schedules
        )

    def _has_no_value(self, root: Branch) -> bool:
        try:
            root.facts.algebra.terms(self._context.problem.bound.value)
        except Obstacle as obstacle:
            return isinstance(obstacle, Undefined)
        return False

    def _proposals(self, proposer: Proposer) -> Iterator[Answer]:
        context, seen = self._context, []
        for plan in proposer.plans():
            for answer in self._answers(proposer, plan):
                seen += [answer] if proposer.has_exponentials or not context.is_uniform else []
                yield answer
        # A simplified exponent may have lost a constant, so the bound itself says what is reached.
        for answer in [
            a
            for a in dict.fromkeys(seen)
            if a.rate is not None and not (a.rescaling or a.schedules)
        ][:_MOST_SECOND_TRIES]:
            with suppress(Obstacle):
                yield replace(answer, rate=self._value_at(proposer.calculus, answer))
        for x, value in islice(substitutions(context.problem), _MOST_SECOND_TRIES):
            other, _ = proposer_at(context, self._prover, self._regime, {x: value})
            for answer in (a for plan in other.plans() for a in self._answers(other, plan)):
                if not answer.rescaling:
                    with suppress(Obstacle):
                        own = other.calculus.algebra.term(
                            substituted(value, answer.theorem(context).tuning)
                        )
                        tuning = (
                            (y, own.logarithm if y.quantity == x else o) for y, o in answer.tuning
                        )
                        yield replace(answer, tuning=tuple(tuning))

    def _value_at(self, calculus: Calculus, answer: Answer) -> Order:
        bound = substituted(self._context.problem.bound.value, answer.theorem(self._context).tuning)
        plus, _ = sides(calculus.algebra.terms(bound))
        if not plus:
            raise Obstacle("the bound is not positive at the tuning")
        return largest(undominated(calculus, [calculus.bare(t.form) for t in plus], ()))

    def _answers(self, proposer: Proposer, plan: Plan) -> Iterator[Answer]:
        context = self._context
        is_min = context.problem.goal == "min"
        answer = Answer("rate", plan.rate if is_min else inverse(plan.rate), regime=self._regime)
        if proposer.is_endless(plan):
            answer = Answer("vanishing" if is_min else "unbounded", regime=self._regime)
        try:
            for tuning, rescaling in variants(proposer.calculus, plan):
                tuned = replace(
                    answer,
                    tuning=tuple((x, tuning[x]) for x in context.unknowns),
                    rescaling=tuple(rescaling.items()),
                )
                yield from with_schedules(context, self._prover, tuned)
        except Obstacle as obstacle:
            proposer.obstacle = proposer.obstacle or obstacle

    def _proved(self, answer: Answer, hints: Sequence[sp.Expr]) -> Solution | None:
        self._prover.stuck = None
        proofs = _prove(self._context, self._prover, answer, hints)
        return (
            None
            if proofs is None
            else Solution(answer, self._prover.point, tuple(proofs), prover=self._prover)
        )

    # Regimes of the kept symbols.

    def _open_sign(self, root: Branch) -> list[sp.Basic]:
        """Conditions that fix a sign which the formulas need, and which kept symbols decide."""
        context = self._context
        for terms in root.questions[: root.needed] if len(self._regime) < _MOST_SIGNS else ():
            symbols = symbols_of(terms)
            if not symbols & context.tuned and symbols & set(context.problem.keep):
                pair = [
                    context.expression(*side)
                    for side in sides(root.facts.algebra.cancelled(terms)[1])
                ]
                signs = root.facts.signs(terms)
                return [node(head, pair) for sign, head in _RELATIONS.items() if sign & signs]
        return []

    def _forks(self, proposer: Proposer) -> Iterator[list[sp.Basic]]:
        context = self._context
        forks = [*dict.fromkeys(proposer.forks)] if len(self._regime) < _DEEPEST_REGIME else []
        for small, large in forks[:1]:
            if isinstance(small, Form) and not large:
                pair = list(sp.fraction(context.expression(term(small))))
            else:
                pair = [context.notation.order(side, sums=True) for side in (small, large)]
            heads = [(sp.Le, sp.Gt), (sp.Lt, sp.Ge)]
            if pair[0].is_number:
                pair, heads = pair[::-1], [(sp.Ge, sp.Lt), (sp.Gt, sp.Le)]
            is_strict = any(f.value.has(sp.Lt, sp.Gt) for f in context.problem.require)
            for options in heads[: 1 + is_strict]:
                yield [node(head, pair) for head in options]

    def _joined(self, solutions: list[Solution]) -> list[Solution]:
        """Fewer regimes, where one answer serves on both sides of a sign or on its zero."""
        depth = len(self._regime)
        whole = [
            s.answer for s in solutions if s.answer.outcome == "rate" and not s.answer.obstacle
        ]
        whole = [answer for answer in whole if len(answer.regime) == depth + 1]
        for answer in whole:
            if solution := self._proved(replace(answer, regime=self._regime), ()):
                return [solution]
        for answer in (a for a in whole if not isinstance(a.regime[-1], sp.Eq)):
            side = answer.regime[-1]
            closed = node(sp.Ge if isinstance(side, sp.Gt) else sp.Le, side.args)
            if solution := self._proved(replace(answer, regime=(*self._regime, closed)), ()):
                covered = (side, node(sp.Eq, side.args))
                return [solution, *(s for s in solutions if s.answer.regime[depth] not in covered)]
        return solutions

    def _split(self, conditions: Sequence[sp.Basic]) -> list[Solution]:
        solvers = (_Solver(self._context, self._prover, (*self._regime, c)) for c in conditions)
        return [solution for solver in solvers for solution in solver.solutions()]

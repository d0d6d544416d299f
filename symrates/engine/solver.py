"""The answer at one point of the parameter space: the first proposal that the kernel accepts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.certificate.checker import one_of
from symrates.engine.answers import Answer, Solution
from symrates.engine.context import Context
from symrates.engine.proposals import Proposals
from symrates.engine.proposing.calculus import Calculus
from symrates.engine.prover import Prover
from symrates.engine.reasons import TOO_LATE, may_not_be_positive, no_tuning, not_optimal
from symrates.engine.regimes import Regime, by_sign, by_size
from symrates.engine.theorems import proofs_of
from symrates.growth.forms import Form, leaves_of
from symrates.growth.terms import Terms
from symrates.kernel.algebra import UnknownSign
from symrates.kernel.branch import Branch, Proof, Statement
from symrates.kernel.theorem import feasible
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.nodes import node
from symrates.problem.operators import Ranged
from symrates.regions.point import Point

# A regime holds at most this many conditions on sizes, or on signs.
_MOST_SIZES, _MOST_SIGNS = 3, 5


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


def _prove(
    context: Context, prover: Prover, answer: Answer, hints: Sequence[sp.Expr]
) -> list[Proof] | None:
    orders = [answer.rate or Form(), *(order for _, order in answer.tuning)]
    is_circular = any(context.is_tuned(leaf) for order in orders for leaf in leaves_of(order))
    if is_circular or not prover.point.fork().are_defined(orders):
        return None
    theorem = answer.theorem(context)
    if not theorem.tuning and theorem.rate is not None and theorem.rate.has(Ranged, AppliedUndef):
        return None  # it would only repeat the question
    if any(value.has(AppliedUndef) for value in theorem.tuning.values()):
        return None  # the terms of the sequence are not known when the tuning is chosen
    return proofs_of(prover, theorem, hints)


class _Solver:
    def __init__(self, context: Context, prover: Prover, regime: Regime) -> None:
        self._context, self._prover, self._regime = context, prover, regime
        #: The best tuning so far that reaches a rate, with no proof that none does better.
        self._half: Solution | None = None
        #: The same for the first tuning, in case the time runs out in the search for that proof.
        self._if_late: Solution | None = None
        self._on_leaving = ExitStack()

    def solutions(self) -> list[Solution]:
        try:
            with self._on_leaving:
                return self._solve()
        except TimeoutError:
            if (half := self._half or self._if_late) is None:
                raise
            return [half]
        except Obstacle as obstacle:
            gap = Answer("gap", regime=self._regime, obstacle=str(obstacle))
            return [Solution(gap, self._prover.point, ())]

    def _solve(self) -> list[Solution]:
        context, prover, depth = self._context, self._prover, len(self._regime)
        root = prover.kernel.branch(Statement(self._regime + feasible(context), sp.false))
        if split := self._by_sign(root, root.questions[: root.needed]):
            return split
        proposals = Proposals(context, prover, self._regime)
        proposer = proposals.proposer
        self._confirm_readable(root, proposer.pieces)
        if proposer.has_exponentials and (split := self._by_sign(root, proposer.open_signs())):
            return split
        best = self._best(proposals, root) or self._half
        best = best or self._proved(Answer("infeasible", regime=self._regime), proposer.hints)
        if best and not best.answer.obstacle:
            return [best]
        prover.point.remember(proposer.calculus.point.cube)
        forks = proposer.forks[:1] if depth < _MOST_SIZES else []
        splits = []
        for conditions in (conditions for fork in forks for conditions in by_size(context, *fork)):
            splits.append(self._split(conditions))
            if not any(solution.answer.obstacle for solution in splits[-1]):
                return splits[-1]
        if best or splits:
            return [best] if best else splits[0]
        raise proposer.obstacle or Obstacle(no_tuning(context, proposer))

    def _by_sign(self, root: Branch, sums: Iterable[Terms]) -> list[Solution]:
        conditions = by_sign(self._context, root, sums) if len(self._regime) < _MOST_SIGNS else []
        return self._joined(self._split(conditions))

    def _best(self, proposals: Proposals, root: Branch) -> Solution | None:
        """The first answer that is proved in full."""
        proposer = proposals.proposer
        # The answers that were tried, and the rates for which no lower bound was found.
        tried: set[Answer | sp.Expr | None] = set()
        for answer in proposals:
            if answer in tried or (tried and answer.theorem(self._context).rate in tried):
                continue
            tried.add(answer)
            if proposer.has_exponentials and answer.rate is not None and not self._if_late:
                self._if_late = self._proved(replace(answer, obstacle=TOO_LATE), proposer.hints)
                if self._if_late:
                    self._on_leaving.callback(self._context.deadline.hold_back(1 / 5))
            if solution := self._proved(answer, proposer.hints):
                return solution
            if len(tried) == 1 and self._prover.closed(root):
                return None
            stuck = self._prover.stuck
            if answer.rate is None or stuck is None or not self._is_lower_bound(stuck):
                continue
            tried.add(answer.theorem(self._context).rate)
            self._confirm_positive()
            if not self._half or self._improves(proposer.calculus, answer, self._half.answer):
                doubt = not_optimal(self._context, stuck, proposer)
                self._keep(self._proved(replace(answer, obstacle=doubt), proposer.hints))
        return None

    def _keep(self, half: Solution | None) -> None:
        """With half an answer in hand, the search for a whole one must leave time to give it."""
        if half and not self._half:
            self._on_leaving.callback(self._context.deadline.hold_back(1 / 2))
        self._half = half or self._half

    def _confirm_readable(self, root: Branch, pieces: Sequence[Branch]) -> None:
        """Raise if some formula is beyond the rules, or the bound has a value at no tuning."""
        for branch in (root, *pieces):
            self._prover.point.remember(branch.point.cube)
            for obstacle in branch.facts.obstacles:
                if not isinstance(obstacle, Undefined):
                    raise obstacle
        if root.facts.obstacles:
            with suppress(UnknownSign):
                root.facts.algebra.terms(self._context.problem.bound.value)

    def _confirm_positive(self) -> None:
        """An order means little for a bound that may be 0 or negative."""
        context, prover = self._context, self._prover
        positive = node(sp.Gt, [context.problem.bound.value, sp.S.Zero])
        statement = Statement(self._regime + feasible(context), positive)
        if context.problem.goal == "min" and prover.prove(statement) is None and prover.stuck:
            prover.point.remember(prover.stuck.point.cube)
            raise Obstacle(may_not_be_positive(context, prover.stuck))

    def _improves(self, calculus: Calculus, new: Answer, old: Answer) -> bool:
        assert new.rate is not None and old.rate is not None
        if self._context.problem.goal == "min":
            return not calculus.dominates(new.rate, old.rate)
        return not calculus.dominates(old.rate, new.rate)

    def _is_lower_bound(self, branch: Branch) -> bool:
        """Whether no tuning was put in, though there is something to tune."""
        problem = self._context.problem
        return bool(problem.tune or problem.schedules) and not branch.facts.algebra.values

    def _proved(self, answer: Answer, hints: Sequence[sp.Expr]) -> Solution | None:
        self._prover.stuck = None
        if (proofs := _prove(self._context, self._prover, answer, hints)) is None:
            return None
        return Solution(answer, self._prover.point, tuple(proofs), prover=self._prover)

    def _joined(self, solutions: list[Solution]) -> list[Solution]:
        """Fewer regimes, where one answer serves on both sides of a sign or on its zero."""
        depth = len(self._regime)
        answers = (solution.answer for solution in solutions if not solution.answer.obstacle)
        whole = [a for a in answers if a.outcome == "rate" and len(a.regime) == depth + 1]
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

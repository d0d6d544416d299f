"""The explicit inequality of one case: proposals are tried until the kernel accepts one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from itertools import islice

import sympy as sp

from symrates.certificate import Certificate
from symrates.certificate.checker import Checker as CaseChecker
from symrates.deadline import Deadline
from symrates.engine.context import Context, both, cell_of, within_context
from symrates.engine.domain import restrict
from symrates.engine.explicit.barriers import Barriers
from symrates.engine.explicit.draft import Task
from symrates.engine.explicit.numerics import Values, disagreement, samples
from symrates.engine.explicit.proposals import Proposal, Proposer
from symrates.engine.prover import Prover
from symrates.growth.exponents import ANY_SIGN
from symrates.kernel.explicit import best_of, on_every_cell, order_statements, region_of
from symrates.kernel.explicit.enclosures import ClosedForm
from symrates.kernel.explicit.proof import Barrier, Checker, Proof, at_every_size
from symrates.obstacles import Obstacle
from symrates.problem.model import Problem
from symrates.problem.nodes import node, parts_of, plus_and_minus
from symrates.regions.algebraic import exact_value
from symrates.regions.sampling import EVERYWHERE
from symrates.regions.space import NewAtoms
from symrates.results import Case, Explicit

_POINTS, _FEW_POINTS, _TRIES = 40, 6, 120
_FEW_CONDITIONS = 3
_SHARE = 0.4


def seeds_of(context: Context) -> list[Values]:
    """Some values of the parameters that meet `assume`, the simplest first."""
    points = (context.sampler.simplest(p, EVERYWHERE) for p in context.sampler.pool[:1])
    return [
        {
            x: exact_value(c)
            for x, c in zip(context.space.atoms, p.coordinates, strict=True)
            if x.is_Symbol
        }
        for p in (*points, *context.sampler.pool)
    ]


def _fewest(task: Task, conditions: Sequence[sp.Basic]) -> list[sp.Basic]:
    """Of a few conditions, those that do not plainly follow from the others.

    One such as `n > 1` stays, for the others may have no value without it.
    """
    kept = list(conditions)
    operators = (part for c in kept for part in c.atoms(sp.Add, sp.Function, sp.Min, sp.Max))
    if not any(map(task.checker.setting.varying, operators)):
        return kept  # the draft has compared the monomials
    for condition in conditions if 1 < len(kept) <= _FEW_CONDITIONS else ():
        if any(side.is_number for side in condition.args):
            continue
        others = [other for other in kept if other is not condition]
        checker = Checker(task.checker.setting, task.checker.point.fork(), thorough=False)
        if checker.entails(others, [condition]) and not checker.point.cube:
            kept = others
    return kept


def _with_positive_bases(task: Task, conditions: Sequence[sp.Basic]) -> list[sp.Basic]:
    """To the kernel `(n - 3)^a` has no value at n = 1, but a reader with a = 2 would see one."""
    powers = (p for c in conditions for p in parts_of(c) if p.is_Pow and not p.exp.is_number)
    signs = []
    for base in dict.fromkeys(p.base for p in powers if not p.base.is_positive):
        sign = node(sp.Gt, plus_and_minus(base))
        others = [c for c in conditions if base not in (p.base for p in c.atoms(sp.Pow))]
        checker = Checker(task.checker.setting, task.checker.point.fork(), thorough=False)
        if not checker.entails(others, [sign]) or checker.point.cube:
            signs.append(sign)
    return [*signs, *conditions]


class Construction:
    def __init__(
        self, problem: Problem, case: Case, deadline: Deadline, *, quickly: bool = False
    ) -> None:
        """If `quickly`, only the plain step-size lemma is tried, and z3 is not asked."""
        self.problem, self.deadline, self._quickly = problem, deadline, quickly
        self.case = case.as_certified()
        #: Values of the parameters in the case.
        self.seeds: list[Values] = []
        self._ran_late = False
        self.is_small = cache(self._is_as_good_as_the_rate)

    def explicit(self) -> Explicit:
        """Raises Obstacle, with the reason why the last proposal failed."""
        exact = at_every_size(self.problem, self.case.when, *self.scope)
        return within_context(exact, self.deadline, self._first_accepted)

    @cached_property
    def scope(self) -> tuple[sp.Basic, ...]:
        """What `assume` says of the parameters only once the scale is large."""
        certificate = self.case.certificate
        if certificate is None or not certificate.excluded:
            return ()
        context = Context(self.problem, certificate.atoms, self.deadline)
        cubes = map(CaseChecker(context).cube, certificate.excluded)
        return tuple(
            context.notation.region([{f: ANY_SIGN - s} for f, s in cube.items()]) for cube in cubes
        )

    def _first_accepted(self, context: Context) -> Explicit:
        if not context.sampler.pool:
            raise Obstacle("no values meet the conditions of the case")
        self.seeds = seeds_of(context)
        checker = Checker(context, context.sampler.pool[0].fork(), thorough=not self._quickly)
        task, seen, reason = Task(self.problem, self.case, checker), [], ""
        proposer = Proposer(task, self.is_small)
        for way in [proposer.at_every_size] if self._quickly else proposer.ways():
            try:
                if (proposal := way()) not in seen:
                    seen.append(proposal)
                    return self._accepted(task, proposal, proposer.enclosure.steps)
            except Obstacle as obstacle:
                reason = str(obstacle) or reason
        if self._ran_late:
            raise TimeoutError
        raise Obstacle(reason or "the sign of a difference is not known")

    def _accepted(self, task: Task, proposal: Proposal, inner: Sequence[ClosedForm]) -> Explicit:
        stages, tuning, problem = proposal.stages, proposal.tuning, self.problem
        sizes = _with_positive_bases(task, _fewest(task, stages[-1].given))
        valid, bound = both(*self.scope, *sizes), stages[-1].bound
        orders = self.orders(valid, bound)
        if not self.everywhere(valid, lambda kernel: kernel.attains(stages, valid, tuning, bound)):
            raise Obstacle("no rule with explicit constants proves the bound at the tuning")
        drawn = samples(problem, [self.case.when, valid], self.seeds, _TRIES)
        points = list(islice(drawn, _FEW_POINTS if self._quickly else _POINTS))
        barriers, outer = self._barriers(task, valid, proposal, points)
        proof = Proof(stages, tuple(barriers), None, orders, tuple(inner), tuple(outer))
        best = best_of(problem, [barrier.bound for barrier in barriers])
        upper, lower = (bound, best) if problem.goal == "min" else (best, bound)
        explicit = Explicit(valid, tuning, upper, lower, proof)
        if objection := disagreement(problem, explicit, points[:: 1 + len(points) // _FEW_POINTS]):
            raise Obstacle(f"the inequality that was found is withheld, since {objection}")
        return explicit

    def _barriers(
        self, task: Task, valid: sp.Basic, proposal: Proposal, points: Sequence[Values]
    ) -> tuple[list[Barrier], list[ClosedForm]]:
        """Those that are proved before anything stops the search."""

        def is_proved(barrier: Barrier) -> bool:
            return self.everywhere(valid, lambda kernel: kernel.bars(barrier, valid))

        proved, outer = list[Barrier](), list[ClosedForm]()
        with suppress(Obstacle, NewAtoms, TimeoutError):
            found = Barriers(task, valid, proposal)
            outer = found.enclosure.steps
            proved.extend(filter(is_proved, found.by_means()))
            if not found.is_complete:
                proved.extend(filter(is_proved, found.by_logs()))
            if not proved:
                proved.extend(filter(is_proved, found.by_flat_terms()))
            if not (found.is_complete or any(barrier.cut for barrier in proved)):
                proved.extend(found.by_pivots(proposal.tuning, proved, points, is_proved))
                if not any(barrier.pivot for barrier in proved):
                    proved.extend(filter(is_proved, found.without_logs()))
                proved = found.without_the_weak(proved, points)
        return proved, outer

    def everywhere(self, valid: sp.Basic, test: Callable[[Checker], bool]) -> bool:
        region = region_of(self.problem, self.case.when, valid)
        with self._share_of_the_time() as deadline:
            return on_every_cell(self.problem, region, test, deadline, thorough=not self._quickly)
        return False

    @contextmanager
    def _share_of_the_time(self) -> Iterator[Deadline]:
        """One hard question must leave time for a plainer proposal."""
        share = Deadline(self.deadline.remaining() * _SHARE)
        try:
            yield share
        except TimeoutError:
            self._ran_late = True

    # Questions about orders, which are put to the prover of the rates.

    def _is_as_good_as_the_rate(self, formula: sp.Expr) -> bool:
        with suppress(Obstacle):
            return bool(self.orders(sp.true, formula))
        return False

    def orders(self, valid: sp.Basic, bound: sp.Expr | None = None) -> Certificate:
        """The proof that every large scale meets `valid`, and that the bound keeps the rate."""

        def run(context: Context) -> Certificate:
            restrict(context)
            conditions = order_statements(context, self.case, valid, bound)
            order = [] if bound is None else [conditions.pop()]
            cells = []
            for point in context.points(context.split_when(self.case.when)[0]):
                prover = Prover(context, point)
                if (first := prover.prove(*conditions)) is None:
                    always = "throughout" if self.problem.scale is None else "for every large scale"
                    raise Obstacle(f"no tuning with explicit constants was shown feasible {always}")
                if (last := prover.prove(*order)) is None:
                    raise Obstacle("no bound with explicit constants was shown to keep the rate")
                cells.append(cell_of(point, point.cube, [*first, *last]))
            return Certificate(context.space.atoms, tuple(cells), context.excluded)

        with self._share_of_the_time() as deadline:
            return within_context(self.problem, deadline, run)
        raise Obstacle("")

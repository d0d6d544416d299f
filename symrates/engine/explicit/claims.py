"""The proof of a claimed inequality with all its constants."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp

from symrates.deadline import Deadline
from symrates.engine.exact.joining import optima
from symrates.engine.explicit.construction import Construction
from symrates.engine.explicit.counterexamples import Counterexamples
from symrates.engine.explicit.draft import Task
from symrates.engine.explicit.proposals import Proposer
from symrates.kernel.exact import assumed, is_literal
from symrates.kernel.explicit import on_every_cell
from symrates.kernel.explicit.proof import Checker, Stage, Tuning, no_worse, required
from symrates.obstacles import Obstacle
from symrates.problem.model import Problem
from symrates.problem.nodes import node, substituted
from symrates.results import Case, Derivation, Exact

_MULTIPLES = (2, 3, 4, sp.S.Half)


@dataclass
class Inequality:
    """Where `when` holds, the bound is no worse than `claimed`: at `tuning`, if one is given."""

    problem: Problem
    when: sp.Basic
    claimed: sp.Expr
    tuning: Tuning

    def __post_init__(self) -> None:
        #: Tunings that were tried, which show where to look for a counterexample.
        self._tried: list[Tuning] = []
        symbols = self.claimed.free_symbols.union(*(v.free_symbols for v in self.tuning.values()))
        known = {*self.problem.keep, *self.problem.constants, *self.problem.parameters}
        extra = sorted(symbols - known - {self.problem.scale_symbol, self.problem.index}, key=str)
        self.problem = replace(self.problem, constants=(*self.problem.constants, *extra))

    def is_proved(
        self, derivation: Derivation, sizes: Sequence[sp.Basic], deadline: Deadline
    ) -> bool:
        problem, region = self.problem, [self.when, *sizes]
        if self.tuning or not (problem.tune or problem.schedules):
            test = partial(self._reaches, (), self.tuning)
            return on_every_cell(problem, region, test, deadline) or self._exactly(region, deadline)
        test = partial(self._some_tuning, Case(sp.true, "rate"), deadline)
        return (
            on_every_cell(problem, region, test, deadline)
            or self._exactly(region, deadline)
            or self._by_cases(derivation.cases, region, deadline)
        )

    def _exactly(self, region: list[sp.Basic], deadline: Deadline) -> bool:
        """By the rules for exact optima, which know more of logs and exponentials."""
        problem = self.problem
        if not is_literal(problem):
            return False
        premises = assumed(problem, deadline, thorough=True).given(*region)
        if self.tuning or not problem.tune:
            goals = [node(sp.Gt, [x, sp.S.Zero]) for x in problem.tune]
            goals += [*required(problem), no_worse(problem, problem.bound.value, self.claimed)]
            return all(premises.proves(substituted(goal, self.tuning)) for goal in goals)

        def follows(when: sp.Basic, exact: Exact | None) -> bool:
            if exact is None:
                return premises.given(when).is_absurd()
            sides = no_worse(problem, exact.value, self.claimed).args
            return premises.given(when).proves(node(sp.Le if exact.attained else sp.Lt, sides))

        found = optima(problem, deadline)
        self._tried += [o.exact.tuning for o in found if o.exact and o.exact.attained]
        return bool(found) and all(follows(optimum.when, optimum.exact) for optimum in found)

    def _by_cases(self, cases: Sequence[Case], region: list[sp.Basic], deadline: Deadline) -> bool:
        """The cases of the rate cover only the large scales, so their cover is proved again."""
        problem = self.problem

        def is_covered(checker: Checker) -> bool:
            return checker.entails((), [node(sp.Or, [case.when for case in cases])])

        return (
            bool(cases)
            and on_every_cell(problem, region, is_covered, deadline)
            and all(
                on_every_cell(
                    problem, [*region, c.when], partial(self._some_tuning, c, deadline), deadline
                )
                for c in cases
            )
        )

    def _reaches(self, stages: Sequence[Stage], tuning: Tuning, checker: Checker) -> bool:
        stages = stages or [Stage(tuple(tuning.items()), (), self.claimed)]
        return checker.attains(stages, sp.true, tuning, self.claimed)

    def _some_tuning(self, case: Case, deadline: Deadline, checker: Checker) -> bool:
        for stages, tuning in self._proposals(case, deadline, checker):
            self._tried += [] if tuning in self._tried else [tuning]
            if self._reaches(stages, tuning, checker) or (
                stages and self._reaches((), tuning, checker)
            ):
                return True
        return False

    def _proposals(
        self, case: Case, deadline: Deadline, checker: Checker
    ) -> Iterator[tuple[Sequence[Stage], Tuning]]:
        if case.certificate is None:
            # Its rate is an exact optimum, and it may have no tuning.
            case = Case(case.when, "rate")
        if self.problem.schedules and not case.tuning:
            return
        is_small = (
            Construction(self.problem, case, deadline).is_small if case.rate else lambda _: False
        )
        proposer = Proposer(Task(self.problem, case, checker), is_small)
        sharp = partial(proposer.at_every_size, sharp=True)
        for way in proposer.ways() if case.rate else (proposer.at_every_size, sharp):
            with suppress(Obstacle):
                proposal = way()
                yield () if way is sharp else proposal.stages, proposal.tuning
        # An author may aim at 1/n^2 where the rate needs only 1/n.
        for k in _MULTIPLES if case.tuning else ():
            yield (), {x: choice.order * k for x, choice in case.tuning.items()}
        yield from (((), tuning) for tuning in self._read_off())

    def _read_off(self) -> Iterator[Tuning]:
        """Tunings at which a power in the bound is a term of the claim, as its author put it in."""
        if len(self.problem.tune) != 1 or self.problem.schedules:
            return
        (x,) = self.problem.tune
        for term in sp.Add.make_args(self.problem.bound.value):
            factor, exponent = term.as_coeff_exponent(x)
            for part in sp.Add.make_args(self.claimed) if self.claimed.is_Add else ():
                if exponent and not factor.has(x) and (part / factor).is_positive:
                    yield {x: (part / factor) ** (1 / exponent)}

    # Whether it can be improved.

    def is_the_optimum(self, deadline: Deadline) -> bool:
        premises = assumed(self.problem, deadline).given(self.when)
        found = optima(self.problem, deadline)
        return bool(found) and all(
            premises.given(o.when).proves(
                node(sp.Eq, [o.exact.value, self.claimed]) if o.exact else sp.false
            )
            for o in found
        )

    def counterexamples(self, deadline: Deadline) -> Counterexamples:
        return Counterexamples(
            self.problem, self.when, self.claimed, self.tuning, self._tried, deadline
        )

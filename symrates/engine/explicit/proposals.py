"""Chains of stages that may prove an explicit inequality, the most readable first."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp
from flint import fmpq

from symrates.engine.explicit.draft import Draft, Task
from symrates.engine.explicit.elimination import Step, eliminated, shortenings
from symrates.engine.explicit.posynomials import Relaxation, Shell, System
from symrates.engine.explicit.substitution import Substitution
from symrates.growth.forms import Variable
from symrates.growth.terms import Term
from symrates.kernel.explicit.lemmas import replaced
from symrates.kernel.explicit.proof import Stage
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node, power, product
from symrates.prose import length

# Up to this many terms and limits, the inequality for every size is shorter than its thresholds.
_SHORT_SYSTEM = 5
# Up to this many, authors state it all the same, if a single term pulls a single symbol one way.
_LONGEST_LEMMA = 9
# Nor may the tuning of one symbol have more symbols and numbers than this, for each of them.
_TUNING_PER_TERM = 12
_LARGE_CONSTANTS = (2, 4, 8, 16, 64, 256)
Finish = Callable[[Substitution], list[Stage]]


@dataclass(frozen=True)
class Proposal:
    stages: tuple[Stage, ...]
    tuning: dict[sp.Expr, sp.Expr]
    #: Whether it asks only that the limits leave room, so that any of its terms may lead.
    is_uniform: bool = False


class Proposer:
    def __init__(self, task: Task, is_small: Callable[[sp.Expr], bool]) -> None:
        self._task, self._is_small = task, is_small
        problem = task.problem
        self._schedules = {x: task.case.tuning[x].order for x in problem.schedules}
        self._start, self.enclosure = task.checker.start(self._schedules)
        self._unknowns = [v for x in problem.tune for v in task.checker.setting.logs[x]]

    def ways(self) -> Iterator[Callable[[], Proposal]]:
        """Each may raise Obstacle."""
        problem = self._task.problem
        has_thresholds = problem.scale is not None and not problem.keep
        # The step-size lemma pays no heed to a cost.
        if problem.tune and not (problem.schedules or problem.cost):
            if has_thresholds:
                yield partial(self.at_every_size, if_short=True)
                yield partial(self.by_leading_terms, Substitution.simplified)
                yield partial(self.by_leading_terms, Substitution.as_it_stands)
            yield self.at_every_size
        for tuning in self._own_tunings():
            for finish in (
                Substitution.simplified,
                partial(Substitution.simplified, inside_logs=False),
                Substitution.as_it_stands,
                Substitution.as_written,
            ):
                yield partial(self.by_tuning, [], self._start, tuning, finish)

    def _own_tunings(self) -> Iterator[dict[sp.Expr, sp.Expr]]:
        """The case's tuning, with ever larger numbers for the large constant that it may need."""
        choices, point = self._task.case.tuning, self._task.checker.point.fork()
        powers = {}
        for x, choice in choices.items():
            powers[x] = choice.rescaling or sp.S.Zero
            # In log(n)^(-1/beta), the constant belongs with the log.
            if choice.alpha == 0 and choice.log_power and choice.log_power.free_symbols:
                powers[x] *= choice.log_power * point.peek(point.exponent(choice.log_power))
        orders = {x: choice.order for x, choice in choices.items()}
        # A tuned symbol that stands in a log changes it little, so its own logs may be needless.
        logs = self._task.problem.bound.value.atoms(sp.log) | self._start.bound.atoms(sp.log)
        plainer = {
            x: _without_logs(order) if any(log.has(x) for log in logs) else order
            for x, order in orders.items()
        }
        yield from [plainer, orders] if plainer != orders else [orders]
        for constant in map(sp.Integer, _LARGE_CONSTANTS if any(powers.values()) else ()):
            yield {x: product([c.order, power(constant, powers[x])]) for x, c in choices.items()}

    def _relaxed(self) -> tuple[Draft, Relaxation]:
        # The signs that the conditions fix are read with them; what they imply is read without.
        relaxation = Relaxation(Draft(self._task, self._start.given), self._start)
        draft = Draft(self._task)
        relaxation.system.limits = draft.needed(relaxation.system.limits)
        return draft, relaxation

    def _stage(self, draft: Draft, shell: Shell, system: System, step: Step | None = None) -> Stage:
        given = (*map(draft.condition, system.limits), *system.others)
        stage = Stage((), given, shell.around(draft, system.terms, system.is_max))
        if step is None:
            return stage
        parts = step.parts if len(step.parts) <= _LONGEST_LEMMA and not system.is_max else []
        lemmas = (node(sp.Le, [draft.formula(t), draft.formula(*above)]) for t, above in parts)
        return replace(
            stage, values=((step.x.quantity, draft.formula(step.value)),), lemmas=tuple(lemmas)
        )

    def at_every_size(self, *, if_short: bool = False, sharp: bool = False) -> Proposal:
        """The step-size lemma on all the terms."""
        draft, relaxation = self._relaxed()
        system, remaining = relaxation.system, list(self._unknowns)
        longest = _LONGEST_LEMMA if self._has_lone_term(system) else _SHORT_SYSTEM
        if if_short and (
            len(system.terms) + len(system.limits) > longest or not relaxation.keeps_order
        ):
            raise Obstacle("the inequality is long")
        shell, steps = relaxation.shell, dict[Variable, Term]()
        stages = relaxation.stages(self._stage(draft, shell, system))
        while True:
            for terms in list(shortenings(draft, system)) if steps or len(remaining) > 1 else ():
                system = replace(system, terms=terms)
                stages.append(self._stage(draft, shell, system))
            if not remaining:
                break
            step = eliminated(draft, system, remaining, sharp=sharp)
            remaining.remove(step.x)
            system, steps[step.x] = step.after, step.value
            stages.append(self._stage(draft, shell, system, step))
        tuning = {x.quantity: draft.formula(v) for x, v in _composed(draft, steps).items()}
        if if_short and (
            (len(system.terms) > longest - 2 and not system.is_max)
            or max(map(length, tuning.values())) > _TUNING_PER_TERM * longest
        ):
            raise Obstacle("the inequality is long")
        return replace(self._proposal(stages, tuning), is_uniform=relaxation.keeps_order)

    def _has_lone_term(self, system: System) -> bool:
        """Whether one symbol is tuned, in numerical powers of which just one falls, or rises."""
        x, *others = self._unknowns
        powers = [t.form[x] for t in system.terms if x in t.form]
        if others or not all(isinstance(c, fmpq) for c in powers):
            return False
        return 1 in (sum(c > 0 for c in powers), sum(c < 0 for c in powers))

    def by_leading_terms(self, finish: Finish) -> Proposal:
        """The step-size lemma on the terms that set the rate, and on the limits that may bind."""
        draft, relaxation = self._relaxed()
        whole, sizes = relaxation.system, draft.sizes
        top = sizes.rank(whole.terms)[0]
        terms = tuple(t for t in whole.terms if sizes.rank([t])[0] == top)
        limits = [
            s
            for s in whole.limits
            if draft.is_tuned(s.term) and not sizes.vanishes_as_a_power(s.term)
        ]
        system, remaining = System(terms, limits), list(self._unknowns)
        steps: dict[Variable, Term] = {}
        for x in self._unknowns:
            if not any(x in t.form for t in (*terms, *(s.term for s in limits))):
                steps[x] = draft.algebra.term(self._task.case.tuning[x.quantity].order)
                remaining.remove(x)
        while remaining:
            step = eliminated(draft, system, remaining)
            remaining.remove(step.x)
            system, steps[step.x] = step.after, step.value
        tuning = {
            x.quantity: draft.formula(_leading(draft, v))
            for x, v in _composed(draft, steps).items()
        }
        stages = relaxation.stages(self._stage(draft, relaxation.shell, whole))
        return self.by_tuning(stages, stages[-1], tuning, finish)

    def by_tuning(
        self, stages: list[Stage], before: Stage, tuning: dict[sp.Expr, sp.Expr], finish: Finish
    ) -> Proposal:
        put = Substitution(self._task, before, tuning, self._is_small)
        return self._proposal([*stages, *finish(put)], tuning)

    def _proposal(self, stages: list[Stage], tuning: dict[sp.Expr, sp.Expr]) -> Proposal:
        problem = self._task.problem
        ordered = {x: tuning[x] for x in (*problem.tune, *problem.schedules)}
        return Proposal(tuple(stages), ordered)


def _without_logs(order: sp.Expr) -> sp.Expr:
    """With 1 for each factor that is the log of a sum, such as `log(2 + n/d)`."""
    return order.replace(lambda f: isinstance(f, sp.log) and f.args[0].is_Add, lambda _: sp.S.One)


def _composed(draft: Draft, steps: dict[Variable, Term]) -> dict[Variable, Term]:
    tuning: dict[Variable, Term] = {}
    for x, value in reversed(steps.items()):
        for later, known in tuning.items():
            value = replaced(draft.algebra, value, later, known)
        tuning[x] = value
    return tuning


def _leading(draft: Draft, value: Term) -> Term:
    """Without those members of its mins and maxes that no longer count once the scale is large."""
    for x in [v for v in value.form if v.kind in ("min", "max") and v.symbols]:
        members, side = [_leading(draft, m) for m in x.arguments], 1 if x.kind == "max" else -1
        kept = [
            m
            for m in members
            if not any(draft.sizes.vanishes((m / other) ** side) for other in members)
        ]
        value = replaced(draft.algebra, value, x, draft.algebra.extreme(kept, x.kind == "max"))
    return value

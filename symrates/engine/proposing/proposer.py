"""Plans for all the pieces of a problem, the most promising first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cmp_to_key
from itertools import islice, product

import sympy as sp
from flint import fmpq

from symrates.engine.context import Context
from symrates.engine.proposing.calculus import Calculus, Style
from symrates.engine.proposing.elimination import Elimination, System
from symrates.engine.proposing.plan import Plan
from symrates.engine.proposing.relaxation import ROUGH, Relaxation
from symrates.engine.proposing.vertex import best_vertex
from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE
from symrates.growth.forms import Form, Order, Variable, extreme, largest, leaves_of, smallest
from symrates.growth.rows import Choice, Constraint, Row, at_most
from symrates.growth.terms import UNIT, Terms, term
from symrates.kernel.branch import Branch
from symrates.obstacles import Obstacle

_MOST_BRANCHES, _MOST_BLENDS, _MOST_RUNNERS_UP, _FAR = 64, 16, 4, fmpq(8)
_FOR_EXPONENTS = (Style(plain=False), Style(stretch=fmpq(2)), Style(stretch=fmpq(1, 2)))
_TOP = Form.of(Variable(sp.Dummy("top"), "other"))


class Proposer:
    def __init__(
        self, context: Context, background: Branch, pieces: Sequence[Branch], bound: sp.Expr
    ) -> None:
        self._bound = bound
        self._context, self._background, self.pieces = context, background, pieces
        self.calculus = Calculus(context, background, Style())
        self.has_exponentials = any(piece.facts.algebra.units for piece in pieces)
        #: Differences of constants whose sign rules a plan out.
        self.hints: list[sp.Expr] = []
        #: Pairs of orders in the kept symbols. Another plan serves on each side of their equality.
        self.forks: list[tuple[Order, Order]] = []
        #: Whether two limits met up to a constant factor, which then decides what is feasible.
        self.is_pinched = False
        #: What stopped some plan from being made.
        self.obstacle: Obstacle | None = None

    def plans(self) -> Iterator[Plan]:
        context = self._context
        relaxations = self._relaxations(expand=True)
        if not context.is_uniform:
            vertices = [best_vertex(self.calculus, relaxation) for relaxation in relaxations]
            if vertices and all(vertices):
                yield from self._ranked([plan for plan in vertices if plan])[:1]
        yield from self._best(relaxations)
        if context.is_uniform:
            yield from self._best(self._relaxations(expand=False))
        styles = _FOR_EXPONENTS * (self.has_exponentials and context.problem.scale is not None)
        styles = (Style(capped=True),) * bool(self.calculus.originals) + styles
        for style in (*styles, Style(near_zero=True), Style(room=2), Style(margin=fmpq(1, 16))):
            self.calculus = Calculus(context, self._background, style)
            others = self._relaxations(expand=True)
            if style in styles or [r.limits for r in others] != [r.limits for r in relaxations]:
                yield from self._best(others)

    def open_signs(self) -> list[Terms]:
        """Sums such as 1 - mu/L, whose sign decides what (1 - mu*x)^T is at an end of x's range."""
        relaxations = self._relaxations(expand=True)
        if self.calculus.originals:
            next(self._best(relaxations), None)
        return self.calculus.open_signs

    def _relaxations(self, *, expand: bool) -> list[Relaxation]:
        found = []
        for piece in self.pieces:
            try:
                found.append(Relaxation(self.calculus, piece, self._bound, expand=expand))
            except Obstacle as obstacle:
                self.obstacle = self.obstacle or obstacle
        return found

    def _best(self, relaxations: Sequence[Relaxation]) -> Iterator[Plan]:
        plans: list[Plan] = []
        for relaxation in relaxations:
            objective = [] if relaxation.objective is None else at_most(relaxation.objective, _TOP)
            branches = list(islice(_branches([*objective, *relaxation.limits]), _MOST_BRANCHES + 1))
            if len(branches) > _MOST_BRANCHES:
                self.obstacle = Obstacle(f"the mins give more than {_MOST_BRANCHES} branches")
            for rows in branches[:_MOST_BRANCHES]:
                try:
                    if objective or self._context.problem.goal == "min":
                        plans += self._eliminate(rows, relaxation.parts)
                except Obstacle as obstacle:
                    self.obstacle = self.obstacle or obstacle
        self.forks += [(need, Form()) for plan in plans for need in plan.needs]
        free = [plan for plan in plans if not plan.needs]
        endless = [plan for plan in free if self.is_endless(plan)]
        yield from endless
        yield from (replace(plan, tuning=self._far(plan), fallbacks=()) for plan in endless[:1])
        yield from self._least([plan for plan in free if plan not in endless])

    def _least(self, plans: Sequence[Plan]) -> Iterator[Plan]:
        """The min of their rates, with one tuning for all if there is one; then each alone."""
        calculus = self.calculus
        ranked = list({plan.rate: plan for plan in reversed(plans)}.values())
        best = list(ranked)
        for plan in ranked:
            rest = [other.rate for other in best if other is not plan]
            if rest and calculus.dominates(plan.rate, smallest(rest)):
                best.remove(plan)
        if len(best) > 1:
            rate = smallest(sorted((plan.rate for plan in best), key=repr))
            yield from (replace(plan, rate=rate) for plan in [*best, *self._blends(best)])
            self.forks.append((best[0].rate, smallest(plan.rate for plan in best[1:])))
        yield from best
        # The best piece may be empty after all, so the others get their turn.
        yield from self._ranked([plan for plan in plans if plan not in best])[:_MOST_RUNNERS_UP]

    def _ranked(self, plans: Sequence[Plan]) -> list[Plan]:
        def compare(first: Plan, second: Plan) -> int:
            return 1 if self.calculus.dominates(first.rate, second.rate) else -1

        return sorted(plans, key=cmp_to_key(compare))

    def is_endless(self, plan: Plan) -> bool:
        return plan.rate == -self._context.logs[self._context.free]

    def _far(self, plan: Plan) -> dict[Variable, Order]:
        """The same way to the infimum by a plain power, for which a proof is easier to find."""
        calculus, context = self.calculus, self._context
        (free,) = context.logs[context.free]
        sizes = [
            term(log * side)
            for x, log in context.logs.items()
            if x not in {*context.tuned, context.large, context.step}
            for side in (1, -1)
        ]
        far = calculus.algebra.summed(sizes).logarithm * _FAR
        trends = {
            x: {calculus.trend(leaf, free) for leaf in leaves_of(o)} - {0}
            for x, o in plan.tuning.items()
        }
        return {x: far * min(trends[x]) if trends[x] else order for x, order in plan.tuning.items()}

    def _blends(self, plans: Sequence[Plan]) -> Iterator[Plan]:
        unknowns = self._context.unknowns
        limits = [row for plan in plans for row in plan.limits]
        for sides in islice(product((True, False), repeat=len(unknowns)), _MOST_BLENDS):
            tuning = {
                x: extreme((plan.tuning[x] for plan in plans), largest=side)
                for x, side in zip(unknowns, sides, strict=True)
            }
            common = [row for row in limits if all(row in plan.limits for plan in plans)]
            yield replace(
                plans[0], tuning={**plans[0].tuning, **tuning}, limits=common, fallbacks=()
            )

    def _eliminate(self, rows: Sequence[Row], parts: Sequence[Variable]) -> Iterator[Plan]:
        """The plan for one way of resolving the mins; and one with the exponentials left idle."""
        calculus, context = self.calculus, self._context
        terms = tuple(row.left for row in rows if row.role == "goal")
        limits = [row for row in rows if row.role != "goal"]
        forms = tuple(row.form for row in limits)
        idle = System(tuple(self._idle(t, True) for t in terms), tuple(map(self._idle, forms)))
        for system in dict.fromkeys([*self._by_size(System(terms, forms)), idle]):
            unknowns = [*parts, *context.unknowns]
            found = Elimination(calculus, system, unknowns)
            if not found.result.terms:
                floor = -context.logs[context.free]
                found = Elimination(
                    calculus, replace(system, terms=(*system.terms, floor)), unknowns
                )
            if (needs := self._needs(found.result.limits)) is not None:
                tuning, *fallbacks = found.tunings() if not needs else [{}]
                tidy = list(map(calculus.tidied, found.result.terms))
                tidy.sort(key=lambda form: sorted(map(repr, form.items())))
                rate = largest(tidy)
                yield Plan(rate, tuning, terms, limits, fallbacks, needs)

    def _by_size(self, system: System) -> Iterator[System]:
        """exp(W)/W falls and then rises. So it is taken once with W <= 1, and once with W >= 1."""
        calculus = self.calculus
        for form, x in product(system.terms, self._context.unknowns):
            for variable in (v for v in calculus.holding(form, x) if v.kind == "exp"):
                own, w = Form.of(variable, form[variable]), variable.arguments[0].logarithm
                is_bent = (
                    calculus.trend(own, x) * calculus.trend(Form.of(x, form.get(x, 0)), x) == -1
                )
                if is_bent and -w not in system.limits:
                    small = tuple(t.without([variable]) for t in system.terms)
                    if calculus.point.peek(form[variable]) > 0:
                        yield from self._by_size(System(small, (*system.limits, w)))
                    yield from self._by_size(System(system.terms, (*system.limits, -w)))
                    return
        yield system

    def _idle(self, form: Form, is_term: bool = False) -> Form:
        """With exp(-W) taken as 1. In a term that helps only if the rest falls as W falls."""
        calculus = self.calculus
        decaying = form.only(
            lambda v: (
                v.kind == "exp"
                and v.symbols & self._context.tuned
                and calculus.point.peek(form[v]) < 0
            )
        )
        rest = form - decaying
        is_hill = any(
            calculus.trend(rest, x) * calculus.trend(decaying, x) == -1
            for x in self._context.unknowns
        )
        return rest if is_hill or not is_term else form

    def _needs(self, limits: Sequence[Form]) -> list[Form] | None:
        """The limits that depend on the kept symbols. None if one of them always fails."""
        calculus, needs = self.calculus, []
        for limit in limits:
            if ROUGH in limit:
                if calculus.dominates(Form(), limit):
                    continue
                limit = calculus.bare(limit.without([ROUGH]))
            self.is_pinched |= calculus.level(limit.varying) == Form()
            slack = (UNIT, -term(limit))
            signs = calculus.facts.signs(slack)
            if signs != POSITIVE and not limit.symbols:
                self.hints.append(self._context.expression(*slack))
            if not signs & (POSITIVE | NULL):
                return None
            if signs & NEGATIVE and limit.symbols & {
                *self._context.problem.keep,
                *self._context.named,
            }:
                needs.append(limit)
        return needs


def _branches(constraints: Sequence[Constraint]) -> Iterator[list[Row]]:
    """The rows under each way of taking the choices."""
    rows = [c for c in constraints if isinstance(c, Row)]
    choices = [c for c in constraints if isinstance(c, Choice)]
    if not choices:
        yield rows
        return
    for alternative in choices[0].alternatives:
        yield from _branches([*rows, *alternative, *choices[1:]])

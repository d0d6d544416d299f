"""What an explicit inequality asserts, and the check of its proof at one point."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE, SINGLE_SIGNS, Cube
from symrates.growth.terms import Term, Terms, collected, scaled
from symrates.kernel.algebra import UnknownSign
from symrates.kernel.explicit.enclosures import ClosedForm, Enclosure
from symrates.kernel.explicit.known import Known
from symrates.kernel.explicit.lemmas import FALLING, RISING, replaced, trend
from symrates.kernel.explicit.shares import Effort
from symrates.kernel.literal import Comparison
from symrates.kernel.recursion.kinds import scheduled
from symrates.kernel.recursion.reading import first_index
from symrates.kernel.setting import Setting
from symrates.kernel.theorem import is_running
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import conjuncts, node, substituted
from symrates.regions.point import Point

if TYPE_CHECKING:
    from symrates.certificate import Certificate
    from symrates.results import Exact

_MOST_BRANCHES = 24
Tuning = Mapping[sp.Expr, sp.Expr]


@dataclass(frozen=True)
class Stage:
    """Where `given` holds, the stage before holds at `values`, and its bound is no worse than this.

    Before the first stage come `require` and the problem's bound. The values may name the tuned
    symbols that later stages fix.
    """

    values: tuple[tuple[sp.Expr, sp.Expr], ...]
    given: tuple[sp.Basic, ...]
    bound: sp.Expr
    #: Inequalities for single terms, which a printed proof shows. They are checked too.
    lemmas: tuple[sp.Basic, ...] = ()


@dataclass(frozen=True)
class Barrier:
    """No feasible tuning does better than `bound`."""

    bound: sp.Expr
    #: A tuned symbol and a value. Above it the rising terms are that large, below it the falling.
    pivot: tuple[sp.Symbol, sp.Expr] | None = None
    #: For a printed proof: the terms of which it is a geometric mean, with their weights.
    weights: tuple[tuple[sp.Expr, sp.Expr], ...] = ()
    #: Two quantities. The bound is proved apart for each order that they may have.
    cut: tuple[sp.Expr, sp.Expr] | None = None
    #: For a printed proof: whether `require` may have a part in it.
    needs_conditions: bool = True


@dataclass(frozen=True)
class Proof:
    stages: tuple[Stage, ...] = ()
    barriers: tuple[Barrier, ...] = ()
    #: The exact optimum, in place of barriers. With no stages it is the side that is attained too.
    optimum: Exact | None = None
    #: The proof of `order_statements`.
    orders: Certificate | None = None
    #: For a printed proof: the closed forms that the stages and the barriers start from.
    inner: tuple[ClosedForm, ...] = ()
    outer: tuple[ClosedForm, ...] = ()


def at_every_size(problem: Problem, *conditions: sp.Basic) -> Problem:
    """The problem under further conditions, with no scale and with every positive constant kept."""
    named = (*problem.keep, problem.scale_symbol, *problem.constants)
    others = (x for c in conditions for x in sorted(c.free_symbols, key=str))
    roles = {*problem.parameters, *problem.tune, *problem.define}
    if problem.recursion:
        # A constant that the cases split on may stand in an exponent of the closed form.
        roles |= {x for c in conditions for x in c.free_symbols if x in problem.constants}
    keep = tuple(
        x
        for x in dict.fromkeys([*named, *others])
        if x is not None and x.is_positive and x not in roles
    )
    # On a boundary such as q = 2, the formulas are shorter with the value put in.
    equations = (c for whole in conditions for c in conjuncts(whole) if isinstance(c, sp.Eq))
    fixed = {c.lhs: c.rhs for c in equations if c.lhs in roles and c.rhs.is_Rational}
    # But log(x)^(q - 2) would then have a value below x = 1, where the rate gives it none.
    for power in problem.bound.value.atoms(sp.Pow) if fixed else ():
        if power.base.has(*problem.tune) and not power.base.is_positive:
            fixed = {q: value for q, value in fixed.items() if not power.exp.has(q)}
    return replace(
        problem,
        bound=replace(problem.bound, value=problem.bound.value.xreplace(fixed)),
        recursion=tuple(replace(f, value=f.value.xreplace(fixed)) for f in problem.recursion),
        scale=None,
        keep=keep,
        constants=tuple(x for x in problem.constants if x not in keep),
        assume=(*problem.assume, *(Formula(c, c) for c in conditions)),
    )


def required(problem: Problem) -> tuple[sp.Basic, ...]:
    return tuple(c for formula in problem.require for c in conjuncts(formula.value))


def no_worse(problem: Problem, first: sp.Expr, second: sp.Expr) -> sp.Basic:
    return node(sp.Le, [first, second] if problem.goal == "min" else [second, first])


class Checker:
    """Each answer holds on the point's cube. The setting must come from `at_every_size`."""

    def __init__(self, setting: Setting, point: Point, *, thorough: bool = True) -> None:
        self.setting, self.point, self.problem = setting, point, setting.problem
        self.thorough = thorough
        #: The cubes on which each entailment has been proved.
        self._proved: dict[object, list[Cube]] = {}

    def at(self, point: Point) -> Checker:
        """At another point of the same setting. It need not prove again what holds there too."""
        other = copy(self)
        other.point = point
        return other

    def entails(
        self, given: Sequence[sp.Basic], goals: Sequence[sp.Basic], values: Tuning | None = None
    ) -> bool:
        """Whether the goals have a value and hold, at the values, wherever `given` holds."""
        cubes = self._proved.setdefault((tuple(given), tuple(goals), *(values or {}).items()), [])
        if (cube := next(filter(self.point.lies_in, cubes), None)) is None:
            own = self.at(self.point.fork())
            if not own._by_cases(given, values, lambda known: all(map(known.holds, goals))):
                return False
            cubes.append(cube := own.point.cube)
        self.point.remember(cube)
        return True

    def _by_cases(
        self, given: Sequence[sp.Basic], values: Tuning | None, test: Callable[[Known], bool]
    ) -> bool:
        efforts = [Effort.UNIFORM] * bool(self.point.coordinates) + [Effort.BY_CELLS]
        for effort in efforts + [Effort.THOROUGH] * self.thorough:
            attempt = self.point.fork()
            pending: list[tuple[Comparison, ...]] = [()]
            for _ in range(_MOST_BRANCHES):
                cuts = pending.pop()
                known = Known(self.setting, attempt, given, values, cuts, effort=effort)
                if (split := self._split(known, test, cuts)) is None:
                    break
                pending += [(*cuts, cut) for cut in split]
                if not pending:
                    self.point.remember(attempt.cube)
                    return True
        return False

    def _split(
        self, known: Known, test: Callable[[Known], bool], cuts: Sequence[Comparison]
    ) -> list[Comparison] | None:
        """Sub-cases that are left to prove; None if it failed and there is nothing to cut on."""
        needed = list(known.questions)
        try:
            if known.is_void or test(known):
                return []
        except UnknownSign as unknown:
            needed.insert(0, unknown.terms)
        except Obstacle:
            pass
        done = [cut.terms for cut in cuts]
        for terms in (*needed, *(known.algebra.ties if self.thorough else ())):
            if terms not in done:
                parts = (
                    (POSITIVE, NULL, NEGATIVE) if terms in needed else (POSITIVE | NULL, NEGATIVE)
                )
                return [Comparison(terms, signs) for signs in parts if signs & known.signs(terms)]
        return None

    # The side that a tuning attains.

    def start(self, schedules: Tuning) -> tuple[Stage, Enclosure]:
        """In closed form: conditions that imply `require`, and a bound that is no better."""
        conditions = required(self.problem)
        running = [c for c in conditions if is_running(self.setting, c)]
        running += [node(sp.Gt, [schedule, sp.S.Zero]) for schedule in schedules]
        enclosure = self._enclosure(conditions, schedules)
        stronger = [enclosure.condition(c, stronger=True) for c in conditions if c not in running]
        if running:
            # The first two steps, and any real one beyond them.
            index, first = self.problem.index, first_index(self.problem)
            steps = (first, first + 1, first + 1 + self.setting.step)
            goals = (
                substituted(scheduled(c, schedules), {index: t}) for c in running for t in steps
            )
            stronger += dict.fromkeys(goals)
        bound = enclosure.side(self.problem.bound.value, self.problem.goal == "min")
        return Stage((), (*stronger, *enclosure.conditions), bound), enclosure

    def _enclosure(self, given: Sequence[sp.Basic], schedules: Tuning) -> Enclosure:
        """It may rely on those of the conditions that are in closed form."""
        formulas = (self.problem.bound.value, *required(self.problem))
        enclosure = Enclosure(Known(self.setting, self.point, (), schedules).algebra)
        if all(map(enclosure.is_plain, formulas)):
            return enclosure
        plain = (c for c in given if enclosure.is_plain(c) and not is_running(self.setting, c))
        return Enclosure(Known(self.setting, self.point, plain, schedules).algebra)

    def attains(
        self, stages: Sequence[Stage], valid: sp.Basic, tuning: Tuning, bound: sp.Expr
    ) -> bool:
        """Whether, where `valid` holds, the tuning is feasible and no worse than `bound`."""
        problem = self.problem
        chosen = [x for stage in stages for x, _ in stage.values]
        if len(chosen) != len(tuning) or not {*chosen} == {*tuning} == {
            *problem.tune,
            *problem.schedules,
        }:
            return False
        if any(self._names_any(f, chosen) for f in (valid, bound, *tuning.values())):
            return False
        if any(f.has(self.setting.step, AppliedUndef) for f in (valid, bound, *tuning.values())):
            return False
        schedules = {x: tuning[x] for x in problem.schedules}
        first = before = self.start(schedules)[0]
        fixed: list[sp.Expr] = []
        for stage in [*stages, Stage((), (valid,), bound)]:
            values = {**dict(stage.values), **schedules}
            fixed += [x for x, _ in stage.values]
            if any(
                self._names_any(f, fixed) for f in (*stage.given, stage.bound, *values.values())
            ):
                return False
            given = [c for whole in stage.given for c in conjuncts(whole)]
            goals = [node(sp.Gt, [x, sp.S.Zero]) for x, _ in stage.values if x not in schedules]
            goals += stage.lemmas
            needed = (c for whole in before.given for c in conjuncts(whole))
            goals += [c for c in needed if substituted(c, values) not in given]
            if stage.bound != before.bound or before is first:
                goals.append(no_worse(problem, before.bound, stage.bound))
            if goals and not self.entails(stage.given, goals, values):
                return False
            before = stage
        composed = composition(stages)
        same = [
            node(sp.Eq, [composed[x], value]) for x, value in tuning.items() if composed[x] != value
        ]
        return not same or self.entails([valid], same)

    def _names_any(self, tree: sp.Basic, symbols: Sequence[sp.Expr]) -> bool:
        names = (
            self.problem.define[x].value for x in tree.free_symbols if x in self.problem.define
        )
        return any(part.has(*symbols) for part in (tree, *names))

    # The side that no tuning beats.

    def outer(self, valid: sp.Basic) -> tuple[Stage, Enclosure]:
        """Conditions that follow from `require`, and a bound no worse than the problem's."""
        conditions = [c for c in required(self.problem) if not is_running(self.setting, c)]
        enclosure = self._enclosure([*conditions, valid], {})
        given = [*filter(enclosure.is_plain, conditions), valid]
        bound = enclosure.side(self.problem.bound.value, self.problem.goal == "max")
        if enclosure.conditions and not self.entails(given, enclosure.conditions):
            raise Obstacle("a feasible tuning may break the conditions of the closed form")
        for condition in (c for c in conditions if not enclosure.is_plain(c)):
            with suppress(Obstacle):
                own = Enclosure(enclosure.algebra)
                weaker = own.condition(condition, stronger=False)
                given += [weaker] if self.entails(given, own.conditions) else []
        return Stage((), tuple(given), bound), enclosure

    def bars(self, barrier: Barrier, valid: sp.Basic) -> bool:
        """Whether, where `valid` holds, no feasible tuning beats the barrier."""
        tuned = [*self.problem.tune, *self.problem.schedules]
        pivot = barrier.pivot[1:] if barrier.pivot else ()
        if any(self._names_any(f, tuned) for f in (barrier.bound, *pivot)):
            return False
        outer = self.outer(valid)[0]
        is_own = outer.bound == self.problem.bound.value

        def test(known: Known) -> bool:
            level = known.algebra.terms(barrier.bound)
            try:
                terms = known.algebra.terms(outer.bound)
            except Undefined:
                # A tuning at which the bound has no value is not feasible.
                return is_own
            if barrier.cut:
                gap = known.gap(node(sp.Ge, barrier.cut))
                if known.signs(gap) not in SINGLE_SIGNS:
                    raise UnknownSign(gap)
            if barrier.pivot is None or not level:
                return known.holds(no_worse(self.problem, barrier.bound, outer.bound))
            return self.problem.goal == "min" and all(
                known.excludes(collected([*side, *scaled(level, -1)]), NEGATIVE)
                for side in at_pivot(known, terms, *barrier.pivot)
            )

        return self._by_cases(outer.given, None, test)


def at_pivot(known: Known, terms: Terms, x: sp.Symbol, pivot: sp.Expr) -> Iterator[Terms]:
    """For each side of the pivot on which x may lie, a sum that is at most this one there."""
    algebra, (variable,) = known.algebra, known.setting.logs[x]
    value = algebra.term(pivot)
    if all(member.sign > 0 for member in algebra.expanded(terms)):
        terms = algebra.expanded(terms)
    if value.sign <= 0 or any(member.sign < 0 for member in terms):
        raise Obstacle("the terms are not all positive")
    signs = known.signs(collected([Term.of(variable), -value]))
    sides = [way for way, sign in ((RISING, POSITIVE), (FALLING, NEGATIVE)) if signs & sign]
    for way in sides or [RISING]:
        moving = (t for t in terms if trend(algebra, t, variable) in (0, way))
        yield tuple(replaced(algebra, member, variable, value) for member in moving)


def composition(stages: Sequence[Stage]) -> dict[sp.Expr, sp.Expr]:
    """The value of each tuned symbol, with the later ones put in."""
    tuning: dict[sp.Expr, sp.Expr] = {}
    for stage in reversed(stages):
        tuning |= {x: substituted(value, tuning) for x, value in stage.values}
    return tuning

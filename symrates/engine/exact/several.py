"""Several tuned symbols: choose the pieces and conditions that bind, and solve for the rest.

The multipliers of that choice say where it is the optimum, and are its proof.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from itertools import chain, combinations, islice, product
from typing import NamedTuple

import sympy as sp
from flint import arb, arb_mat

from symrates.engine.exact.linear import clash, inner_point, solve
from symrates.engine.exact.numerics import NoValue, compared, evaluate, holds
from symrates.engine.exact.roots import roots, within_domain
from symrates.engine.exact.trial import Candidate, Trial
from symrates.engine.exact.writing import expression, tidied
from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE
from symrates.kernel.exact.calculus import core, derivative
from symrates.kernel.exact.optimum import Argument, Decision, Point, Weights, conditions
from symrates.kernel.exact.premises import BITS
from symrates.kernel.exact.ratios import Ratio
from symrates.obstacles import Obstacle
from symrates.precision import precision
from symrates.problem.model import Problem
from symrates.problem.nodes import conjuncts, node, rebuilt, substituted

_MOST_MEMBERS, _MOST_CHOICES, _MOST_VERTICES = 64, 60, 20_000


class Side(NamedTuple):
    """A condition `formula <= 0`, or `<` or `==`."""

    formula: sp.Expr
    signs: int


class Programme:
    """Make the largest of the `members` least, subject to the `sides`."""

    def __init__(self, problem: Problem, trial: Trial) -> None:
        self.problem, self.trial, self.tuned = problem, trial, problem.tune
        self.conditions = conditions(problem)
        feasible = trial.given(*self.conditions)
        part, turn = core(feasible, problem.bound.value, self.tuned)
        #: The bound is `outer` with `sense` times the largest member in place of `inside`.
        self.sense, self.inside = turn * (1 if problem.goal == "min" else -1), sp.Dummy(real=True)
        self.outer = _replaced(problem.bound.value, part, self.inside)
        self.members = self._maximands(part, self.sense)
        # A product is made greatest by making its reciprocal least, which may be convex.
        self.inverted = not all(map(self._is_affine, self.members)) and all(
            not m.is_Add and feasible.sign(feasible.value(m)) == -1 for m in self.members
        )
        self.members = [-1 / m for m in self.members] if self.inverted else self.members
        self.sides = [
            s for f in problem.require for c in conjuncts(f.value) for s in self._sides(c)
        ]
        self.sides += [Side(-x, NEGATIVE) for x in self.tuned]
        self.is_linear = all(
            map(self._is_affine, [*self.members, *(s.formula for s in self.sides)])
        )

    def _maximands(self, formula: sp.Expr, sign: int) -> list[sp.Expr]:
        """Smooth formulas of which `sign*formula` is the largest."""
        if not any(kink.has(*self.tuned) for kink in formula.atoms(sp.Max, sp.Min)):
            return [sign * formula]
        inner = [member for member in formula.args if member.has(*self.tuned)]
        if isinstance(formula, sp.Max if sign > 0 else sp.Min):
            return [m for member in formula.args for m in self._maximands(member, sign)]
        if formula.is_Add:
            choices = product(*(self._maximands(member, sign) for member in formula.args))
            if len(sums := [*islice(choices, _MOST_MEMBERS + 1)]) <= _MOST_MEMBERS:
                return [sp.Add(*terms) for terms in sums]
        elif formula.is_Mul and len(inner) == 1:
            factor = sp.Mul(*(member for member in formula.args if member is not inner[0]))
            if turn := self.trial.needed_sign(self.trial.value(factor)):
                return [turn * factor * m for m in self._maximands(inner[0], sign * turn)]
        raise Obstacle("the bound is no maximum of smooth pieces")

    def _sides(self, condition: sp.Basic) -> list[Side]:
        if not condition.is_Relational or condition.rel_op == "!=":
            raise Obstacle("the conditions may not describe a convex set")
        gap, relation = condition.lhs - condition.rhs, condition.rel_op
        signs = {"==": NULL, "<": NEGATIVE, ">": NEGATIVE}.get(relation, NEGATIVE | NULL)
        return [Side(m, signs) for m in self._maximands(gap, -1 if ">" in relation else 1)]

    def _is_affine(self, formula: sp.Expr) -> bool:
        inner = [member for member in formula.args if member.has(*self.tuned)]
        is_linear = not inner or formula.is_Add or (formula.is_Mul and len(inner) == 1)
        return is_linear and all(map(self._is_affine, inner))

    def obstruction(self) -> list[sp.Basic] | None:
        """If the affine conditions clash at the sample, the signs that make them clash."""
        trial = self.trial.fork()
        sides = [side for side in self.sides if self._is_affine(side.formula)]
        return (
            trial.notes
            if len(sides) > len(self.tuned) and clash(trial, sides, self.tuned)
            else None
        )

    def candidates(self) -> Iterator[Candidate]:
        floors = [member for member in self.members if not member.has(*self.tuned)]
        below = self._below(floors) if 0 < len(floors) < len(self.members) else ()
        for candidate in chain(islice(below, 1), self._stationary()):
            yield self._on_face(candidate) or candidate

    def _on_face(self, vertex: Candidate) -> Candidate | None:
        """Where a whole face is optimal, a point inside it may serve on a wider case."""
        weights = vertex.arguments[0]
        assert isinstance(weights, Weights)
        pairs = (*weights.mean, *weights.sides)
        if not self.is_linear or len(pairs) > len(self.tuned):
            return None
        trial, origin = self.trial.fork(), dict.fromkeys(self.tuned, sp.S.Zero)
        with suppress(Obstacle):
            for weight, formula in pairs:
                if Side(formula, NULL) not in self.sides:
                    trial.require(trial.value(weight), POSITIVE | NULL)
            least = sp.Add(*(weight * formula for weight, formula in pairs))
            best = expression(trial, trial.value(substituted(least, origin)))
            face = [*self.sides, *(Side(m - best, NEGATIVE | NULL) for m in self.members)]
            point = inner_point(trial, face, self.tuned)
            if not (vertex.attained and all(map(trial.proves, vertex.trial.notes))):
                value = tidied(trial, self.outer, {self.inside: self.sense * best})
                return Candidate(trial, point, value, True, vertex.arguments)
        return None

    def _below(self, floors: Sequence[sp.Expr]) -> Iterator[Candidate]:
        """Where a member that no tuning moves is the largest, the optimum of the others serves."""
        others = copy(self)
        others.members = [member for member in self.members if member not in floors]
        with suppress(Obstacle, NoValue):
            floor = max(floors, key=lambda member: evaluate(member, self.trial.values).mid())
            for found in islice(others._stationary(), 1):
                trial, weights = (
                    found.trial,
                    Weights(((sp.S.One, floor),), (), False, self.inverted),
                )
                for member in self.members:
                    gap = trial.value(floor) - trial.value(substituted(member, found.tuning))
                    trial.require(gap, POSITIVE | NULL)
                if found.attained:
                    value = tidied(trial, self.problem.bound.value, found.tuning)
                    yield Candidate(trial, found.tuning, value, True, [weights])

    def _stationary(self) -> Iterator[Candidate]:
        choices = self._vertices() if self.is_linear else self._choices()
        for members, sides in islice(choices, _MOST_CHOICES):
            self.trial.deadline.remaining()
            equations = [m - members[0] for m in members[1:]] + [side.formula for side in sides]
            for point in self._solved(equations, members[0], self.tuned):
                with suppress(Obstacle, NoValue):
                    yield self._candidate(self.trial.fork(), point, members, sides)

    def _choices(self) -> Iterator[tuple[Sequence[sp.Expr], Sequence[Side]]]:
        """The members and sides that may bind together, the fewest first."""
        equalities = [side for side in self.sides if side.signs == NULL]
        others = [s for s in self.sides if s.signs != NULL and self._may_bind(s)]
        for count in range(1, len(self.tuned) + 2 - len(equalities)):
            for tied in range(min(count, len(self.members)), 0, -1):
                sides = combinations(others, count - tied)
                for members, chosen in product(combinations(self.members, tied), sides):
                    yield members, (*equalities, *chosen)

    def _may_bind(self, side: Side) -> bool:
        if -side.formula not in self.tuned:
            return side.formula.has(*self.tuned)
        values = {
            **self.trial.values,
            **dict.fromkeys(self.tuned, arb(1) / 7),
            -side.formula: arb(0),
        }
        return holds(node(sp.Eq, [self.problem.bound.value] * 2), values)

    def _vertices(self) -> Iterator[tuple[Sequence[sp.Expr], Sequence[Side]]]:
        """The choices of a linear programme whose vertex is feasible at the sample, best first."""
        origin = {**self.trial.values, **dict.fromkeys(self.tuned, arb(0))}
        rows = {
            formula: [evaluate(derivative(formula, x), origin) for x in self.tuned]
            + [evaluate(formula, origin)]
            for formula in (*self.members, *(side.formula for side in self.sides))
        }
        found = []
        for members, sides in islice(self._choices(), _MOST_VERTICES):
            if len(members) + len(sides) <= len(self.tuned):
                continue
            # The unknowns are the tuned symbols and the optimum.
            tight = [(m, -1) for m in members] + [(side.formula, 0) for side in sides]
            with precision(BITS), suppress(ZeroDivisionError):
                matrix = arb_mat([[*rows[formula][:-1], k] for formula, k in tight])
                duals = (
                    matrix.transpose().solve(arb_mat([[0]] * len(self.tuned) + [[-1]])).entries()
                )
                signed = [True] * len(members) + [side.signs != NULL for side in sides]
                if any(dual < 0 and has_sign for dual, has_sign in zip(duals, signed, strict=True)):
                    continue
                *vertex, top = matrix.solve(arb_mat([[-rows[f][-1]] for f, _ in tight])).entries()
                at = {f: sum(map(arb.__mul__, row, [*vertex, arb(1)])) for f, row in rows.items()}
                if not any(at[m] > top for m in self.members) and not any(
                    at[side.formula] > 0 for side in self.sides
                ):
                    found.append((members, sides))
        yield from sorted(found, key=lambda choice: sum(s.signs == NEGATIVE for s in choice[1]))

    def _solved(
        self, equations: Sequence[sp.Expr], objective: sp.Expr, free: Sequence[sp.Symbol]
    ) -> Iterator[Point]:
        """Solve the equations for some symbols, then make the objective stationary in the rest."""
        if not free:
            yield {}
            return
        options = [(e, x) for e in equations for x in free] or [(None, x) for x in free]
        for equation, x in options:
            if equation is None and not objective.has(*free):
                found: list[sp.Expr] = [sp.S.One]
            else:
                found = roots(
                    self.trial, derivative(objective, x) if equation is None else equation, x
                )
            for root in found:
                with suppress(Obstacle):
                    rest = [self._put(e, {x: root}) for e in equations if e is not equation]
                    others = [y for y in free if y != x]
                    for point in self._solved(rest, self._put(objective, {x: root}), others):
                        yield {x: self._put(root, point), **point}
            if found:
                return

    def _put(self, formula: sp.Expr, values: Point) -> sp.Expr:
        whole = substituted(formula, values)
        inside = (
            within_domain(self.trial.fork(), whole) if whole.has(*self.tuned) else self.trial.fork()
        )
        return expression(inside, inside.value(whole))

    def _candidate(
        self, trial: Trial, point: Point, members: Sequence[sp.Expr], sides: Sequence[Side]
    ) -> Candidate:
        point = {x: point[x] for x in self.tuned}
        values = {**trial.values, **{x: evaluate(y, trial.values) for x, y in point.items()}}
        top = evaluate(members[0], values)
        if any(evaluate(side.formula, values) > 0 for side in self.sides) or any(
            compared(evaluate(member, values), top) > 0 for member in self.members
        ):
            raise Obstacle("it is not feasible at the sample")

        def at(formula: sp.Expr) -> Ratio:
            return trial.value(substituted(formula, point))

        tight = [*members, *(side.formula for side in sides)]
        rows = [[*(at(derivative(f, x)) for f in tight), Ratio(0)] for x in self.tuned]
        rows.append([Ratio(1)] * len(members) + [Ratio(0)] * len(sides) + [Ratio(1)])
        weights = solve(trial, rows)
        means, multipliers = weights[: len(members)], weights[len(members) :]
        attained = all(holds(c, values) for c in self.conditions) and all(
            values[x] > 0 for x in point
        )
        is_strict = False
        for weight, side in zip(weights, [*[None] * len(members), *sides], strict=True):
            if side and side.signs == NEGATIVE and not is_strict and trial.sign_here(weight):
                is_strict = True
                trial.require(weight, POSITIVE)
            elif side is None or side.signs != NULL:
                trial.require(weight, POSITIVE | NULL)
        for side in self.sides:
            trial.require(at(side.formula), side.signs | (0 if attained else NULL))
        for member in self.members:
            trial.require(at(member) - at(members[0]), NEGATIVE | NULL)
        value = tidied(trial, self.problem.bound.value, point)

        mean = tuple((expression(trial, w), m) for w, m in zip(means, members, strict=True) if w)
        pairs = [(w, side.formula) for w, side in zip(multipliers, sides, strict=True) if w]
        arguments: list[Argument] = []
        for in_logs in (False,) if self.is_linear else (True, False):
            scales = [self._lower_term(trial, side) if in_logs else sp.S.One for _, side in pairs]
            scaled = tuple(
                (expression(trial, w * at(s)), sp.Add(*(t / s for t in sp.Add.make_args(side))))
                for (w, side), s in zip(pairs, scales, strict=True)
            )
            arguments.append(Weights(mean, scaled, in_logs, self.inverted))
        inner: Point = {}
        if not attained:
            if not all(self._is_affine(side.formula) for side in self.sides):
                raise Obstacle("no path to the optimum is known")
            inner = inner_point(trial, self.sides, self.tuned)
        return Candidate(trial, point, value, attained, [*arguments, Decision()], inner)

    def _lower_term(self, trial: Trial, side: sp.Expr) -> sp.Expr:
        """The one subtracted term, if any. Divided by it, the side may be convex in logs."""
        terms = [term for term in sp.Add.make_args(side) if term.has(*self.tuned)]
        negative = [term for term in terms if trial.sign(trial.value(term)) == -1]
        return -negative[0] if len(negative) == 1 and side.is_Add else sp.S.One


def _replaced(tree: sp.Expr, part: sp.Expr, by: sp.Expr) -> sp.Expr:
    return by if tree is part else rebuilt(tree, lambda member: _replaced(member, part, by))

"""The search for the best tuning whose logs are combinations of levels.

Branch and bound. Each link is given a height, which ties its two sides to levels, and a choice
is split only when the optimum breaks it. What remains is a linear programme.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from symrates.certificate import Link, Program
from symrates.engine.context import Context
from symrates.engine.linear import alternatives_met, rows_met, separate, solve, weakened
from symrates.growth.exponents import ONE, has_epsilon
from symrates.growth.forms import (
    CONSTANT,
    ESCAPE,
    FREE,
    LOG_FREE,
    LOG_LOG,
    SCALE,
    Choice,
    Constraint,
    Form,
    Row,
    Variable,
)
from symrates.obstacles import Obstacle
from symrates.regions.point import Point
from symrates.regions.simplex import Infeasible, minimise

#: What the search minimises. The goal's rows keep it above the terms.
TOP = Variable(sp.Dummy("top"), "other")
_MOST_RETRIES = 32


@dataclass(frozen=True)
class Leaf:
    """A point that meets all constraints, and the convex set around it that the search chose."""

    values: Mapping[Variable, Form]
    rows: tuple[Row, ...]
    #: The height of each link's inner side: CONSTANT if it is bounded.
    heights: Mapping[Link, int]
    #: The rescaling under which the strict conditions hold, as multiples of the CONSTANT level.
    rescaling: Mapping[Variable, Form] = field(default_factory=dict)
    up_to_constants: bool = False
    #: The constant factor that each tuned symbol needs, where one matters.
    factors: Mapping[Variable, Form] = field(default_factory=dict)

    @property
    def top(self) -> Form:
        return self.values[TOP]


def pin(form: Form, value: Form) -> list[Row]:
    return [Row(form, value, role="tuning"), Row(value, form, role="tuning")]


def is_plain(form: Form) -> bool:
    """Whether it is the log of a monomial in the scale and its logs."""
    return all((v.height or 0) < ESCAPE and not has_epsilon(c) for v, c in form.items())


def holds(point: Point, form: Form, *, strictly: bool) -> bool:
    """Whether a combination of levels is at most 0, whichever of its escapes is the largest."""
    escapes = [c for v, c in form.items() if (v.height or 0) >= ESCAPE]
    return all(point.is_positive([-c], strictly=False) for c in escapes) and point.is_negative(
        form, strictly=strictly
    )


def vertex(
    point: Point, rows: Sequence[Row], objective: Form, pins: Sequence[Row] = ()
) -> dict[Variable, Form] | None:
    """An optimal vertex in symbols, with the pins taken exactly. None if there is none."""
    solution = minimise(point, [*pins, *rows], objective)
    if isinstance(solution, Infeasible) or solution.minimum is None:
        return None
    return _in_symbols(point, [*pins, *solution.tight], rows)


def _in_symbols(point: Point, tight: Sequence[Row], rows: Sequence[Row]) -> dict[Variable, Form]:
    unknowns = [v for row in (*tight, *rows) for v in row.form if v.kind != "level"]
    return solve(point, [row.form for row in tight], unknowns)


class Search:
    def __init__(
        self,
        context: Context,
        point: Point,
        heights: Callable[[Link], Sequence[int]],
        finish: Callable[[Point, Program, Leaf], Leaf | None],
        ceiling: int = SCALE,
    ) -> None:
        """`heights` gives those to try for a link. `finish` verifies a leaf, or turns it down.

        An escape must outgrow the level `ceiling`.
        """
        self._context, self._point = context, point
        self._options, self._finish, self._ceiling = heights, finish, ceiling
        self.best: Leaf | None = None
        self.program: Program | None = None
        #: The signs that the best leaf relies on.
        self.reliance = point.fork()
        #: Whether some branch beat every power of the scale.
        self.is_unbounded = False
        self._minimum: Any = None
        self._retries = _MOST_RETRIES

    def run(self, program: Program, goal: Sequence[Constraint], pins: Sequence[Row] = ()) -> None:
        self._current, self._pins = program, list(pins)
        self._visit(*separate([*goal, *program.require, *program.facts, *program.guards]), {})

    def _visit(self, rows: list[Row], choices: list[Choice], heights: dict[Link, int]) -> None:
        """A strict row counts as weak here. A rescaling must then make it strict."""
        point = self._point
        solution = minimise(point, [*self._pins, *weakened(rows)], Form.of(TOP))
        if isinstance(solution, Infeasible) or self._is_beaten(solution.minimum):
            return
        if len(heights) < len(self._current.links):
            link = self._current.links[len(heights)]
            for height in self._options(link):
                more = self._placed(link, height, len(heights))
                self._visit(rows + more, choices, {**heights, link: height})
            return
        if solution.minimum is None:
            self.is_unbounded |= not choices
            choice = next(iter(choices), None)
        else:
            met = {id(c): alternatives_met(point, c, solution.values) for c in choices}
            choice = next((c for c in choices if not met[id(c)]), None)
            if choice is None:
                chosen = [*rows, *rows_met(point, choices, solution.values)]
                values = _in_symbols(point, [*self._pins, *solution.tight], chosen)
                leaf = Leaf(values, (*self._pins, *chosen), heights)
                if not self._consider(leaf, solution.minimum) and self._retries:
                    # Where alternatives tie, only one of them may allow the rescaling.
                    self._retries -= 1
                    choice = next((c for c in choices if len(met[id(c)]) > 1), None)
        for alternative in choice.alternatives if choice else ():
            more_rows, more_choices = separate(alternative)
            others = [other for other in choices if other is not choice]
            self._visit(rows + more_rows, more_choices + others, heights)

    def _is_beaten(self, minimum: Any) -> bool:
        if self.best is None or minimum is None:
            return False
        return minimum > self._minimum or (
            minimum == self._minimum and not self.best.up_to_constants
        )

    def _consider(self, leaf: Leaf, minimum: Any) -> bool:
        attempt = self._point.fork()
        if minimum < 0 and any((v.height or 0) >= ESCAPE for v in leaf.top):
            self.is_unbounded = True
        try:
            finished = self._finish(attempt, self._current, leaf)
        except Obstacle:
            return False
        if finished is not None:
            self.best, self.program, self.reliance = finished, self._current, attempt
            self._minimum = minimum
        return finished is not None

    def _placed(self, link: Link, height: int, index: int) -> list[Row]:
        variables, epsilon = self._context.variables, self._context.space.epsilon
        if height == CONSTANT:
            rows = pin(link.inner, Form()) + pin(link.outer, Form())
            rows = rows if link.variable.kind == "log" else rows[:3]
        elif height == ESCAPE:
            least = variables.level(self._ceiling - 1) + variables.level(LOG_LOG) * epsilon
            rows = [
                *pin(link.inner, variables.escape(link.variable, index)),
                Row(least, link.outer),
            ]
            rows.append(Row(link.outer, link.inner * epsilon))
        else:
            level = variables.level(height)
            rows = pin(link.outer, variables.level(height - 1))
            rows += [Row(level * epsilon, link.inner), Row(link.inner, level * (ONE / epsilon))]
        return [replace(row, role="link") for row in rows]


def without_epsilon(context: Context, point: Point, leaf: Leaf, cap: Form) -> Leaf | None:
    """A point of the leaf, with TOP at most `cap`, that stands on no edge made of epsilon."""
    level = context.variables.level
    rows = [*weakened(leaf.rows), Row(Form.of(TOP), cap)]
    pins = [row for row in leaf.rows if row.role == "tuning"]
    ceiling = FREE if any(v.height in (FREE, LOG_FREE) for v in cap) else SCALE
    targets = [
        (link.outer, level(ceiling)) if height == ESCAPE else (link.inner, level(height))
        for link, height in leaf.heights.items()
        if height != CONSTANT
    ]
    targets += [(Form.of(v), Form()) for v in leaf.values if v.kind in ("tuned", "kept")]
    values: Mapping[Variable, Form] | None = leaf.values

    def is_settled(form: Form, values: Mapping[Variable, Form]) -> bool:
        value = form.substitute(values)
        may_escape = any(v.kind == "kept" for v in form) and not any(
            map(has_epsilon, value.values())
        )
        return may_escape or is_plain(value)

    for form, target in targets:
        if values is None or all(is_settled(f, values) for f, _ in targets):
            break
        side = ONE if point.level(form.substitute(values) - target) > 0 else -ONE
        values = vertex(point, [*rows, Row(target * side, form * side)], form * side, pins)
        if values is not None:
            pins += pin(form, form.substitute(values))
    if values is None or not all(is_settled(form, values) for form, _ in targets):
        return None
    return replace(leaf, values={**values, TOP: cap})

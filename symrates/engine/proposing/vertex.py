"""The best tuning of a power law in the scale alone: a linear programme, with branches for mins."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import sympy as sp

from symrates.engine.proposing.calculus import Calculus
from symrates.engine.proposing.plan import Plan
from symrates.engine.proposing.relaxation import ROUGH, Relaxation
from symrates.growth.forms import Form, Variable
from symrates.growth.rows import Choice, Constraint, Row, at_most, rows_of
from symrates.regions.linear import solve
from symrates.regions.point import Point
from symrates.regions.refutation import is_met
from symrates.regions.simplex import Infeasible, minimise

#: What is minimised. It is kept above each term.
_TOP = Variable(sp.Dummy("top"), "other")


def best_vertex(calculus: Calculus, relaxation: Relaxation) -> Plan | None:
    """None unless the piece is a power law with an optimum."""
    if relaxation.objective is None:
        return None
    constraints = [
        *at_most(relaxation.objective, Form.of(_TOP)),
        *_bare(calculus, relaxation.limits),
    ]
    unknowns = [*calculus.context.unknowns, *relaxation.parts, _TOP]
    if any(
        v.kind != "level" and v not in unknowns for row in rows_of(constraints) for v in row.form
    ):
        return None
    search = _BranchAndBound(calculus.point, constraints)
    if search.best is None or search.is_unbounded:
        return None
    tight, rows = search.best
    values = solve(calculus.point, [row.form for row in tight], unknowns)
    rate = values.pop(_TOP)
    terms = [row.left for row in rows if row.role == "goal"]
    return Plan(rate, dict(values), terms, [row for row in rows if row.role != "goal"])


def _bare(calculus: Calculus, constraints: Sequence[Constraint]) -> Iterator[Constraint]:
    for c in constraints:
        if isinstance(c, Row):
            yield Row(calculus.bare(c.form.without([ROUGH])), Form(), False, c.role, c.source)
        else:
            yield Choice(tuple(tuple(_bare(calculus, a)) for a in c.alternatives))


class _BranchAndBound:
    """A choice is split only when the optimum breaks it."""

    def __init__(self, point: Point, constraints: Sequence[Constraint]) -> None:
        self._point, self.is_unbounded = point, False
        self._minimum: Any = None
        #: The rows that fix the best vertex, and all the rows that it was chosen to meet.
        self.best: tuple[list[Row], list[Row]] | None = None
        self._visit([], [], constraints)

    def _visit(self, rows: list[Row], choices: list[Choice], more: Sequence[Constraint]) -> None:
        rows = rows + [c for c in more if isinstance(c, Row)]
        choices = [c for c in more if isinstance(c, Choice)] + choices
        vertex = minimise(self._point, rows, Form.of(_TOP))
        if isinstance(vertex, Infeasible):
            return
        if vertex.minimum is None:
            self.is_unbounded |= not choices
            choice = next(iter(choices), None)
        elif self.best and vertex.minimum >= self._minimum:
            return
        else:
            choice = next((c for c in choices if not is_met(self._point, c, vertex.values)), None)
            if choice is None:
                self._minimum = vertex.minimum
                self.best = vertex.tight, [*rows, *self._rows_met(choices, vertex.values)]
        for alternative in choice.alternatives if choice else ():
            self._visit(rows, [other for other in choices if other is not choice], alternative)

    def _rows_met(self, constraints: Sequence[Constraint], values: Any) -> Iterator[Row]:
        for c in constraints:
            if isinstance(c, Row):
                yield c
            else:
                met = (a for a in c.alternatives if all(is_met(self._point, m, values) for m in a))
                yield from self._rows_met(next(met), values)

"""The simplex method in exact arithmetic, at one point of the parameter space.

It only proposes: which rows are tight at an optimum, or which rows contradict each other. The
proposal is then solved again with the parameters left as symbols, and verified.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from symrates.growth.exponents import ZERO
from symrates.growth.forms import Form, Variable
from symrates.growth.rows import Row
from symrates.regions.point import NumericForm, Point


@dataclass(frozen=True)
class Vertex:
    #: Rows whose equalities fix the vertex. A variable that nothing restricts is held at 0.
    tight: list[Row]
    values: dict[Variable, Any]
    #: The least value of the objective; None if it has none.
    minimum: Any


@dataclass(frozen=True)
class Infeasible:
    rows: list[Row]


#: An affine function of the nonbasic names, and its constant. A number names the slack of a row.
_Line: TypeAlias = tuple[dict[Variable | int, Any], Any]


def minimise(point: Point, rows: Iterable[Row], objective: Form) -> Vertex | Infeasible:
    """Minimise `objective` subject to the rows. Every variable but the levels is free."""
    tableau = Tableau(point).with_rows(rows)
    return tableau.contradiction() or tableau.lowest(objective)


class Tableau:
    """A basis for some rows. More rows can be added to a copy, which starts from that basis."""

    def __init__(self, point: Point) -> None:
        self._point = point
        self._rows: list[Row] = []
        self._unknowns: dict[Variable, _Line] = {}
        # No unknown stands in these lines.
        self._slacks: dict[int, _Line] = {}
        self._nonbasic: dict[Variable | int, None] = {}

    def with_rows(self, rows: Iterable[Row]) -> Tableau:
        self._point.space.deadline.remaining()
        more = Tableau(self._point)
        more._rows, more._nonbasic = list(self._rows), dict(self._nonbasic)
        more._unknowns, more._slacks = dict(self._unknowns), dict(self._slacks)
        for row in rows:
            more._add(row)
        return more

    def _add(self, row: Row) -> None:
        slack, line = len(self._rows), self._negated(self._point.row(row))
        self._rows.append(row)
        free = next((name for name in line[0] if not isinstance(name, int)), None)
        if free is None:
            self._slacks[slack] = line
        else:
            self._unknowns[free] = self._exchange(slack, line, free)

    def _negated(self, form: NumericForm) -> _Line:
        """Minus the form, in the nonbasic names."""
        line: _Line = {}, -form[1]
        for variable, c in form[0].items():
            if variable not in self._unknowns:
                self._nonbasic[variable] = None
            line = _plus(line, -c, self._unknowns.get(variable) or ({variable: 1}, 0))
        return line

    def _exchange(self, leaving: int, line: _Line, entering: Variable | int) -> _Line:
        """Solve the line of `leaving` for `entering`, and put that into the other lines."""
        inverse = 1 / line[0][entering]
        coefficients = {name: -c * inverse for name, c in line[0].items() if name != entering}
        solved = coefficients | {leaving: inverse}, -line[1] * inverse
        del self._nonbasic[entering]
        self._nonbasic[leaving] = None
        tables: list[dict[Any, _Line]] = [self._unknowns, self._slacks]
        for table in tables:
            for name, other in table.items():
                if entering in other[0]:
                    table[name] = _substituted(other, entering, solved)
        return solved

    def _pivot(self, leaving: int, entering: Any) -> None:
        self._slacks[entering] = self._exchange(leaving, self._slacks.pop(leaving), entering)

    def contradiction(self) -> Infeasible | None:
        """Rows that contradict each other; or None, once the basis meets all the rows.

        Each choice is of the least index, by Bland's rule, so that it cannot cycle.
        """
        while negative := {i: line[0] for i, line in self._slacks.items() if line[1] < ZERO}:
            stuck = [[i, *line] for i, line in negative.items() if not _raising(line)]
            if stuck:
                # The fewer the rows, the shorter the proof and the wider its cell.
                support: list[Any] = min(stuck, key=len)
                return Infeasible([self._rows[k] for k in sorted(support)])
            leaving = min(negative)
            self._pivot(leaving, min(_raising(negative[leaving])))
        return None

    def lowest(self, objective: Form) -> Vertex:
        """The vertex at which the objective is least. The basis must meet the rows."""
        while True:
            gain, value = self._negated(self._point.form(objective))
            if not all(isinstance(name, int) for name in gain):
                return self._vertex(None)
            if not (better := _raising(gain)):
                return self._vertex(-value)
            j = min(better)
            limits = [(b / -a[j], i) for i, (a, b) in self._slacks.items() if a.get(j, 0) < 0]
            if not limits:
                return self._vertex(None)
            self._pivot(min(limits)[1], j)

    @property
    def values(self) -> dict[Variable, Any]:
        """Those of the unknowns that are not held at 0."""
        return {variable: constant for variable, (_, constant) in self._unknowns.items()}

    def _vertex(self, minimum: Any) -> Vertex:
        free = [name for name in self._nonbasic if not isinstance(name, int)]
        tight = [self._rows[name] for name in self._nonbasic if isinstance(name, int)]
        tight += [Row(Form.of(v), Form()) for v in free]
        return Vertex(tight, self.values | dict.fromkeys(free, self._point.zero), minimum)


def _raising(coefficients: dict[Any, Any]) -> list[Any]:
    return [name for name, c in coefficients.items() if c > ZERO]


def _plus(line: _Line, factor: Any, other: _Line) -> _Line:
    """`line + factor*other`. It uses up the first line."""
    total = line[0]
    for name, c in other[0].items():
        if name not in total:
            total[name] = factor * c
        elif entry := total[name] + factor * c:
            total[name] = entry
        else:
            del total[name]
    return total, line[1] + factor * other[1] if other[1] else line[1]


def _substituted(line: _Line, name: Variable | int, value: _Line) -> _Line:
    rest = dict(line[0])
    return _plus((rest, line[1]), rest.pop(name), value)

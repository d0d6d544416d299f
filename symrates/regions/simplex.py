"""The simplex method in exact arithmetic, at one point of the parameter space.

It only proposes: which rows are tight at an optimum, or which rows contradict each other. The
proposal is then solved again with the parameters left as symbols, and verified.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from symrates.growth.forms import Form, Variable
from symrates.growth.rows import Row
from symrates.regions.point import Point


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


def minimise(point: Point, rows: Sequence[Row], objective: Form) -> Vertex | Infeasible:
    """Minimise `objective` subject to the rows. Every variable but the levels is free."""
    point.space.deadline.remaining()
    numeric = [point.row(row) for row in rows] + [point.form(-objective)]
    unknowns = list(dict.fromkeys(v for coefficients, _ in numeric for v in coefficients))
    zero = point.zero
    # Line i gives `basic[i]` as an affine function of `nonbasic`, its constant last. An integer
    # stands for the slack of that row. The last line is the objective.
    table = [
        [-coefficients[v] if v in coefficients else zero for v in unknowns] + [-constant]
        for coefficients, constant in numeric
    ]
    basic: list[Any] = list(range(len(rows)))
    nonbasic: list[Any] = list(unknowns)

    def pivot(i: int, j: int) -> None:
        inverse = 1 / table[i][j]
        table[i] = line = [-entry * inverse for entry in table[i]]
        line[j] = inverse
        occupied = [k for k, entry in enumerate(line) if entry and k != j]
        for other in table:
            if (factor := other[j]) and other is not line:
                other[j] = factor * inverse
                for k in occupied:
                    other[k] += factor * line[k]
        basic[i], nonbasic[j] = nonbasic[j], basic[i]

    slacks = list(range(len(rows)))
    for j in range(len(unknowns)):
        i = next((i for i in slacks if table[i][j]), None)
        if i is not None:
            pivot(i, j)
            slacks.remove(i)
    columns = [j for j, name in enumerate(nonbasic) if isinstance(name, int)]

    # Both phases take the least index, by Bland's rule, so that neither can cycle.
    while negative := [i for i in slacks if table[i][-1] < 0]:
        stuck = [i for i in negative if not any(table[i][j] > 0 for j in columns)]
        if stuck:
            # The fewer the rows, the shorter the proof and the wider its cell.
            supports = ([basic[i], *(nonbasic[j] for j in columns if table[i][j])] for i in stuck)
            return Infeasible([rows[k] for k in sorted(min(supports, key=len))])
        i = min(negative, key=basic.__getitem__)
        pivot(i, min((j for j in columns if table[i][j] > 0), key=nonbasic.__getitem__))

    cost = table[-1]
    bounded = not any(cost[j] for j in range(len(unknowns)) if j not in columns)
    while bounded and (lowering := [j for j in columns if cost[j] < 0]):
        j = min(lowering, key=nonbasic.__getitem__)
        limits = [(table[i][-1] / -table[i][j], basic[i], i) for i in slacks if table[i][j] < 0]
        bounded = bool(limits)
        if bounded:
            pivot(min(limits)[2], j)

    values = dict.fromkeys(unknowns, zero)
    values.update((v, table[i][-1]) for i, v in enumerate(basic) if not isinstance(v, int))
    tight = [rows[k] if isinstance(k, int) else Row(Form.of(k), Form()) for k in nonbasic]
    return Vertex(tight, values, cost[-1] if bounded else None)

"""Linear equations and constraints with the parameters left as symbols."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symrates.growth.exponents import ONE, ZERO, Exponent, RationalFunction
from symrates.growth.forms import (
    Choice,
    Constraint,
    Extreme,
    Form,
    Order,
    Role,
    Row,
    Variable,
)
from symrates.problem.model import Formula
from symrates.regions.point import Point


def solve(
    point: Point, equations: Iterable[Form], unknowns: Iterable[Variable]
) -> dict[Variable, Form]:
    """Make the forms vanish. An unknown that they leave free is 0.

    An equation that adds nothing at the point is skipped, so the caller verifies the result.
    """
    remaining = dict.fromkeys(unknowns)
    steps: list[tuple[Variable, Form]] = []
    for equation in equations:
        for variable, value in steps:
            if variable in equation:
                equation = equation.substitute({variable: value})
        pivots = [v for v, c in equation.items() if v in remaining and point.peek(c)]
        if pivots:
            pivot = min(pivots, key=lambda v: isinstance(equation[v], RationalFunction))
            steps.append((pivot, equation.without([pivot]) * (-ONE / equation[pivot])))
            del remaining[pivot]
    values = dict.fromkeys(remaining, Form())
    for variable, value in reversed(steps):
        values[variable] = value.substitute(values)
    return values


def cancelling_weights(
    point: Point, forms: Sequence[Form], cancelled: Iterable[Variable], averaged: Iterable[int]
) -> list[Exponent]:
    """Weights under which the variables cancel, and of which those at `averaged` sum to 1."""
    unit, *weights = (Variable(sp.E, "other") for _ in range(len(forms) + 1))
    equations = [
        Form({w: form[v] for w, form in zip(weights, forms, strict=True) if v in form})
        for v in cancelled
    ]
    equations.append(Form({**{weights[i]: ONE for i in averaged}, unit: -ONE}))
    solution = solve(point, equations, weights)
    return [solution[weight].get(unit, ZERO) for weight in weights]


def extreme(members: Iterable[Order], *, largest: bool) -> Order:
    flat: list[Order] = []
    for member in members:
        nested = isinstance(member, Extreme) and member.largest == largest
        flat += member.members if isinstance(member, Extreme) and nested else [member]
    distinct = tuple(dict.fromkeys(flat))
    return distinct[0] if len(distinct) == 1 else Extreme(largest, distinct)


def any_of(alternatives: Iterable[Iterable[Constraint]]) -> list[Constraint]:
    options = tuple(tuple(alternative) for alternative in alternatives)
    return list(options[0]) if len(options) == 1 else [Choice(options)]


def at_most(
    left: Order, right: Order, role: Role, *, strict: bool = False, source: Formula | None = None
) -> list[Constraint]:
    if isinstance(right, Extreme):
        pairs, every = [(left, member) for member in right.members], not right.largest
    elif isinstance(left, Extreme):
        pairs, every = [(member, right) for member in left.members], left.largest
    else:
        return [Row(left, right, strict, role, source)]
    parts = [at_most(a, b, role, strict=strict, source=source) for a, b in pairs]
    return [constraint for part in parts for constraint in part] if every else any_of(parts)


def exceeds(left: Order, right: Order) -> list[Constraint]:
    """`left > right` as a goal. It splits on `left` first, so that a proof goes term by term."""
    if isinstance(left, Extreme) and left.largest:
        return any_of(exceeds(member, right) for member in left.members)
    return at_most(right, left, "goal", strict=True)


def equal(left: Order, right: Order, role: Role) -> list[Constraint]:
    return at_most(left, right, role) + at_most(right, left, role)


def negation(constraints: Iterable[Constraint]) -> list[Constraint]:
    return any_of(
        [Row(c.right, c.left, not c.strict, "goal", c.source)]
        if isinstance(c, Row)
        else [n for alternative in c.alternatives for n in negation(alternative)]
        for c in constraints
    )


def map_rows(constraints: Iterable[Constraint], change: Callable[[Row], Row]) -> list[Constraint]:
    return [
        change(c)
        if isinstance(c, Row)
        else Choice(tuple(tuple(map_rows(a, change)) for a in c.alternatives))
        for c in constraints
    ]


def requirements_of(rows: Iterable[Row]) -> tuple[Formula, ...]:
    """The user's side conditions that the rows come from, each once."""
    sources = {id(row.source): row.source for row in rows if row.role == "require" and row.source}
    return tuple(sources.values())


def weakened(rows: Iterable[Row]) -> list[Row]:
    return [replace(row, strict=False) if row.strict else row for row in rows]


def strengthened(constraints: Iterable[Constraint]) -> list[Constraint]:
    return map_rows(constraints, lambda row: replace(row, strict=True))


def separate(constraints: Iterable[Constraint]) -> tuple[list[Row], list[Choice]]:
    everything = list(constraints)
    return (
        [c for c in everything if isinstance(c, Row)],
        [c for c in everything if isinstance(c, Choice)],
    )


def is_met(
    point: Point, constraint: Constraint, values: Mapping[Variable, Any], *, weakly: bool = False
) -> bool:
    """Whether numerical values meet the constraint; `weakly` ignores strictness."""
    if isinstance(constraint, Choice):
        return bool(alternatives_met(point, constraint, values, weakly=weakly))
    coefficients, constant = point.row(constraint)
    excess = sum((c * values[v] for v, c in coefficients.items() if v in values), constant)
    return bool(excess <= int(weakly and constraint.strict))


def alternatives_met(
    point: Point, choice: Choice, values: Mapping[Variable, Any], *, weakly: bool = True
) -> list[tuple[Constraint, ...]]:
    alternatives = choice.alternatives
    return [a for a in alternatives if all(is_met(point, c, values, weakly=weakly) for c in a)]


def rows_met(
    point: Point, constraints: Iterable[Constraint], values: Mapping[Variable, Any]
) -> Iterator[Row]:
    """The rows through which the values meet the constraints, strictness aside."""
    for constraint in constraints:
        if isinstance(constraint, Row):
            yield constraint
        else:
            for alternative in alternatives_met(point, constraint, values)[:1]:
                yield from rows_met(point, alternative, values)

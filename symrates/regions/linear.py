"""Linear equations with the parameters left as symbols. Callers verify what comes out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import sympy as sp

from symrates.growth.exponents import ONE, ZERO, Exponent, RationalFunction
from symrates.growth.forms import Form, Variable
from symrates.regions.point import Point


def solve(
    point: Point, equations: Iterable[Form], unknowns: Iterable[Variable]
) -> dict[Variable, Form]:
    """Make the forms vanish. An unknown that they leave free is 0.

    An equation that adds nothing at the point is skipped.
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

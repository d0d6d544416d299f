"""The check of a refutation. Weights that cancel each unknown are the AM-GM inequality."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from symrates.growth.exponents import ONE, ZERO, Exponent
from symrates.growth.forms import Form
from symrates.growth.rows import Choice, Constraint, Row
from symrates.obstacles import Rejected
from symrates.regions.linear import cancelling_weights
from symrates.regions.point import Point
from symrates.regions.refutation import Address, Refutation, Split


class Weighed(NamedTuple):
    """Rows that add up to something false, with their weights."""

    rows: tuple[tuple[Exponent, Row], ...]


class Alternatives(NamedTuple):
    choice: Choice
    branches: tuple[Checked, ...]


Checked: TypeAlias = Weighed | Alternatives


def check(point: Point, constraints: Sequence[Constraint], refutation: Refutation) -> Checked:
    """Raise Rejected unless the constraints contradict each other on the point's cube."""
    return _check(point, {(i,): c for i, c in enumerate(constraints)}, refutation)


def _check(point: Point, given: dict[Address, Constraint], refutation: Refutation) -> Checked:
    if not isinstance(refutation, Split):
        rows = [row for row in map(given.get, refutation.rows) if isinstance(row, Row)]
        return _weighed(point, rows)
    choice = given.get(refutation.choice)
    if not isinstance(choice, Choice) or len(choice.alternatives) != len(refutation.branches):
        raise Rejected("a case split is not exhaustive")
    branches = []
    for k, alternative in enumerate(choice.alternatives):
        more = {(*refutation.choice, k, i): c for i, c in enumerate(alternative)}
        branches.append(_check(point, given | more, refutation.branches[k]))
    return Alternatives(choice, tuple(branches))


def _weighed(point: Point, rows: Sequence[Row]) -> Weighed:
    forms = [row.form for row in rows]
    unknowns = dict.fromkeys(v for form in forms for v in form if v.kind != "level")
    # Weights that sum to 1 stay finite where a determinant vanishes, and read as a mean.
    averaged = [i for i, row in enumerate(rows) if row.role == "goal"] or range(len(rows))
    weights = [ONE] if len(rows) == 1 else cancelling_weights(point, forms, unknowns, averaged)
    weighted = tuple(zip(weights, rows, strict=True))
    if not all(point.is_positive([weight], strictly=False) for weight in weights):
        raise Rejected("a weight is negative")
    total = sum((row.form * weight for weight, row in weighted), Form())
    if any(point.sign(total[v]) for v in unknowns if v in total):
        raise Rejected("the weights leave a symbol uncancelled")
    # The rows say that the total is at most 0, and below 0 if a strict row has weight.
    strict_weight = sum((weight for weight, row in weighted if row.strict), ZERO)
    is_strict = point.peek(strict_weight) > 0 and point.sign(strict_weight) > 0
    if not point.is_negative(-total.without(unknowns), strictly=not is_strict):
        raise Rejected("the sum of the rows is no contradiction")
    return Weighed(weighted)

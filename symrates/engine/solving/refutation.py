"""Proofs that some constraints cannot all hold.

The rows alone are tried first. While they have a solution, the search splits on a choice that the
solution breaks. Each leaf is a set of rows with Farkas weights.
"""

from __future__ import annotations

from collections.abc import Iterable

from symrates.certificate import Contradiction, Refutation, Split
from symrates.engine.linear import cancelling_weights, is_met, separate
from symrates.growth.exponents import ZERO
from symrates.growth.forms import Choice, Constraint, Form, Row
from symrates.obstacles import Obstacle
from symrates.regions.point import Point
from symrates.regions.simplex import Infeasible, minimise


def is_contradictory(point: Point, constraints: Iterable[Constraint]) -> bool:
    """The answer at the point alone, with no proof."""
    return _search(point, *separate(constraints)) is not None


def refute(point: Point, constraints: Iterable[Constraint]) -> Refutation | None:
    """A refutation that holds on the point's cube, or None if the constraints have a solution."""
    found = _search(point, *separate(constraints))
    return None if found is None else _weigh(point, found[0])


def _search(
    point: Point, rows: list[Row], choices: list[Choice]
) -> tuple[Refutation, set[int]] | None:
    """A refutation that still lacks its weights, and the ids of the constraints that it uses."""
    solution = minimise(point, rows, Form())
    if isinstance(solution, Infeasible):
        support = solution.rows
        return Contradiction(tuple((ZERO, row) for row in support)), set(map(id, support))
    choice = next((c for c in choices if not is_met(point, c, solution.values)), None)
    if choice is None:
        return None
    others = [c for c in choices if c is not choice]
    branches, used = [], {id(choice)}
    for alternative in choice.alternatives:
        more_rows, more_choices = separate(alternative)
        found = _search(point, rows + more_rows, more_choices + others)
        if found is None or found[1].isdisjoint(map(id, alternative)):
            return found
        branches.append(found[0])
        used |= found[1]
    return Split(choice, tuple(branches)), used


def _weigh(point: Point, sketch: Refutation) -> Refutation:
    if isinstance(sketch, Split):
        return Split(sketch.choice, tuple(_weigh(point, branch) for branch in sketch.branches))
    rows = [row for _, row in sketch.weighted]
    cancelled = dict.fromkeys(v for row in rows for v in row.form if v.kind != "level")
    # Weights that sum to 1 stay finite where a determinant vanishes, and read as a mean.
    averaged = [i for i, row in enumerate(rows) if row.role == "goal"] or range(len(rows))
    weights = cancelling_weights(point, [row.form for row in rows], cancelled, averaged)
    weighted = tuple(zip(weights, rows, strict=True))

    total = sum((row.form * weight for weight, row in weighted), Form())
    unknowns = [v for v in total if v.kind != "level"]
    strict_weight = sum((weight for weight, row in weighted if row.strict), ZERO)
    is_strict = point.peek(strict_weight) > 0 and point.sign(strict_weight) > 0
    if not (
        all(point.is_positive([weight], strictly=False) for weight, _ in weighted)
        and all(point.sign(total[v]) == 0 for v in unknowns)
        and point.is_negative(-total.without(unknowns), strictly=not is_strict)
    ):
        raise Obstacle("the exponents are too close to each other to be told apart")
    return Contradiction(weighted)

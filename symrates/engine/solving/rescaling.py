"""Whether constant factors in the tuning can make the conditions that bind hold strictly.

If `x -> C^v * x` lowers the ratio of the two sides of each binding condition by a power of C, a
large C meets them all, whatever constants they hide. Finding v is a small linear programme.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from symrates.engine.context import Context
from symrates.engine.linear import requirements_of
from symrates.engine.reduction.leading import Leading
from symrates.engine.reduction.margins import conjuncts
from symrates.engine.solving.witness import Leaf, holds, vertex
from symrates.growth.forms import CONSTANT, ESCAPE, Form, Row, Variable
from symrates.regions.point import Point

_RESCALED = ("require", "assume", "piece", "guard", "part")


def direction(
    context: Context, point: Point, lowered: Iterable[Form], not_raised: Iterable[Form]
) -> dict[Variable, Form] | None:
    constant = context.variables.level(CONSTANT)
    rows = [Row(_moving(form) + constant, Form()) for form in lowered]
    if not rows:
        return {}
    return vertex(point, rows + [Row(_moving(form), Form()) for form in not_raised], Form())


def _moving(form: Form) -> Form:
    """A constant factor moves neither a level nor, to first order, a log or an exponential."""
    return form.without([v for v in form if v.kind in ("level", "log", "exp")])


def verified(context: Context, point: Point, leaf: Leaf) -> Leaf | None:
    """The leaf with its rescaling, once every row is shown to hold on the point's cube."""
    slacks = [(row, row.form.substitute(leaf.values)) for row in leaf.rows]
    rescaled = [(row, slack) for row, slack in slacks if row.role in _RESCALED]
    tight = [row for row, slack in rescaled if not point.level(slack)]
    # One rescaling for all the rows serves on the edges of the cell too, where more of them bind.
    movable = tight + [row for row, _ in rescaled if _moving(row.form)]
    excused: set[int] = set()
    shift = _direction_for(context, point, leaf, movable, excused)
    if shift is None:
        shift = _direction_for(context, point, leaf, tight, excused)
    if shift is None and not _plainly_fails(context, point, leaf, tight):
        excused = _excusable(leaf, tight)
        shift = _direction_for(context, point, leaf, tight, excused)
    if shift is None or not point.are_defined([*leaf.values.values(), *shift.values()]):
        return None
    for row, slack in slacks:
        is_exact = row.role in _RESCALED and id(row) not in excused
        if is_exact:
            slack += _moving(row.form).at(shift)
        if not holds(point, slack, strictly=is_exact and _is_strict(row)):
            return None
    for link, height in leaf.heights.items():
        moved = _moving(link.outer).at(shift)
        if link.variable.kind == "exp" and height != ESCAPE:
            moves = (
                [moved + link.outer.substitute(leaf.values)]
                if height == CONSTANT
                else [moved, -moved]
            )
            if not all(holds(point, move, strictly=False) for move in moves):
                return None
    return replace(leaf, rescaling=shift, up_to_constants=bool(excused))


def _is_strict(row: Row) -> bool:
    return row.strict or row.role == "require"


def _direction_for(
    context: Context, point: Point, leaf: Leaf, rows: Sequence[Row], excused: set[int]
) -> dict[Variable, Form] | None:
    # An excused row need not fall. But it must not rise, as it might to make a floor 0.
    lowered = [row.form for row in rows if _is_strict(row) and id(row) not in excused]
    steady = [row.form for row in rows if not _is_strict(row) or id(row) in excused]
    for link, height in leaf.heights.items():
        if link.variable.kind != "exp" or height == ESCAPE:
            continue
        if height != CONSTANT:
            steady += [link.outer, -link.outer]
        elif not point.level(link.outer.substitute(leaf.values)):
            steady.append(link.outer)
    return direction(context, point, lowered, steady)


def _excusable(leaf: Leaf, tight: Sequence[Row]) -> set[int]:
    """The ids of the rows of `require` that may be read up to constants.

    Not so a row whose constant could change an exponent of the answer: one that holds a growing
    log, or the argument of an exponential, as `x <= 2*log(n)` does beside `exp(-x)`.
    """
    delicate: set[Variable] = set()
    bounded = {link.variable for link, height in leaf.heights.items() if height == CONSTANT}
    for link, height in leaf.heights.items():
        if height not in (CONSTANT, ESCAPE):
            delicate.update(link.outer)
    for row in reversed(tight):
        if row.role == "part" and any(v.kind == "part" for v in delicate.intersection(row.form)):
            delicate.update(row.form)
    delicate = {variable for variable in delicate if variable.kind != "level"}
    return {
        id(row)
        for row in leaf.rows
        if row.role == "require"
        and delicate.isdisjoint(row.form)
        and (bounded.isdisjoint(row.form) or _moving(row.form))
    }


def _plainly_fails(context: Context, point: Point, leaf: Leaf, tight: Sequence[Row]) -> bool:
    """Whether a condition fails by a number that no constant in the tuning changes.

    `1/(1 + x) <= 1/2` holds "up to constants" at x = 1/n, but nobody who wrote it meant that.
    """
    orders = {x: leaf.values.get(x, Form()) for x in context.variables.tuned}
    leading = Leading(context, point.fork(), orders)
    conditions = (c for source in requirements_of(tight) for c in conjuncts(source.value))
    return any(ratio is not None and ratio >= 1 for ratio in map(leading.ratio, conditions))

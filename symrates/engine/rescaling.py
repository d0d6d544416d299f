"""Whether constant factors in the tuning can make the conditions that bind hold strictly.

If `x -> C^v * x` lowers the ratio of the two sides of each binding condition by a power of C, a
large C meets them all, whatever constants they hide. Finding v is a small linear programme.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from symrates.certificate.inequalities import CONSTANT, ESCAPE, Form, Row, Variable
from symrates.engine.context import Context
from symrates.engine.leading import Leading
from symrates.engine.margins import conjuncts
from symrates.engine.point import Point
from symrates.engine.witness import Leaf, holds, vertex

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
    for rows, up_to_constants in ((movable, False), (tight, False), (tight, True)):
        shift = _direction_for(context, point, leaf, rows, up_to_constants)
        if shift is not None:
            break
    else:
        return None
    if not point.are_defined([*leaf.values.values(), *shift.values()]):
        return None
    if up_to_constants and (
        _constants_matter(leaf, tight) or _plainly_fails(context, point, leaf, tight)
    ):
        return None
    for row, slack in slacks:
        is_exact = row.role in _RESCALED and not (up_to_constants and row.role == "require")
        if is_exact:
            slack += Form({v: c for v, c in row.form.items() if v in shift}).substitute(shift)
        if not holds(point, slack, strictly=is_exact and _is_strict(row)):
            return None
    for link, height in leaf.regimes.items():
        moved = Form({v: c for v, c in link.outer.items() if v in shift}).substitute(shift)
        if link.variable.kind == "exp" and height != ESCAPE:
            moves = (
                [moved + link.outer.substitute(leaf.values)]
                if height == CONSTANT
                else [moved, -moved]
            )
            if not all(holds(point, move, strictly=False) for move in moves):
                return None
    return replace(leaf, rescaling=shift, up_to_constants=up_to_constants)


def _is_strict(row: Row) -> bool:
    return row.strict or row.role == "require"


def _direction_for(
    context: Context, point: Point, leaf: Leaf, rows: Sequence[Row], up_to_constants: bool
) -> dict[Variable, Form] | None:
    excused = [row for row in rows if up_to_constants and row.role == "require"]
    rows = [row for row in rows if not (up_to_constants and row.role == "require")]
    # A floor may be 0, or a difference positive, only by a move that `require` does not oppose.
    steady = [row.form for row in excused] + [row.form for row in rows if not _is_strict(row)]
    for link, height in leaf.regimes.items():
        if link.variable.kind != "exp" or height == ESCAPE:
            continue
        if height != CONSTANT:
            steady += [link.outer, -link.outer]
        elif not point.level(link.outer.substitute(leaf.values)):
            steady.append(link.outer)
    return direction(context, point, [row.form for row in rows if _is_strict(row)], steady)


def _constants_matter(leaf: Leaf, tight: Sequence[Row]) -> bool:
    """Whether a constant in a binding condition could change the exponents of the answer.

    It can in `log(x)^2 >= log(n)^2/2`, and in `x <= log(n)` when `exp(-x)` is in the bound.
    """
    active = [link for link, height in leaf.regimes.items() if height not in (CONSTANT, ESCAPE)]
    inside = {v for link in active if link.variable.kind == "exp" for v in link.outer}
    inside -= {v for v in inside if v.kind == "level"}
    for row in reversed(tight):
        if row.role == "part" and any(v.kind == "part" for v in inside.intersection(row.form)):
            inside |= {v for v in row.form if v.kind != "level"}
    logs = {link.variable for link in active if link.variable.kind == "log"}
    return any(
        not inside.isdisjoint(row.form) or (not logs.isdisjoint(row.form) and not _moving(row.form))
        for row in tight
        if row.role == "require"
    )


def _plainly_fails(context: Context, point: Point, leaf: Leaf, tight: Sequence[Row]) -> bool:
    """Whether a condition fails by a number that no constant in the tuning changes.

    `1/(1 + x) <= 1/2` holds "up to constants" at x = 1/n, but nobody who wrote it meant that.
    """
    orders = {x: leaf.values.get(x, Form()) for x in context.variables.tuned}
    leading = Leading(context, point.fork(), orders)
    sources = {id(row.source): row.source for row in tight if row.role == "require" and row.source}
    conditions = (c for source in sources.values() for c in conjuncts(source.value))
    return any(ratio is not None and ratio >= 1 for ratio in map(leading.ratio, conditions))

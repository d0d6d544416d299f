"""How far one tuned symbol may move, the others staying put, without harming the rate."""

from __future__ import annotations

from collections.abc import Sequence

from symrates.engine.context import Context
from symrates.engine.linear import extreme, weakened
from symrates.engine.solving.answers import Solution, solid
from symrates.engine.solving.witness import TOP, Leaf, holds, is_plain, pin, vertex
from symrates.growth.exponents import ANY_SIGN, ONE, Cube
from symrates.growth.forms import FREE, Form, Order, Row, Variable
from symrates.regions.point import Point
from symrates.regions.space import intersection

_MOST_CELLS = 24
_Sample = tuple[Point, dict[Variable, tuple[Form, ...]]]


def ranges(
    context: Context, group: Sequence[Solution], region: Sequence[Cube]
) -> dict[Variable, tuple[Order, Order]]:
    """The two ends for each symbol whose best order is not unique. A FREE end is no end at all."""
    loose = [
        x
        for x in context.variables.tuned
        if any(s.leaf and not _is_held(s.point, s.leaf, x) for s in solid(group))
    ]
    samples: list[_Sample] = []
    done: list[Cube] = []
    points = (p for cube in region for p in context.sampler.explore(cube, done, optional=True))
    for point in points if loose else ():
        solution = next((s for s in group if point.lies_in(s.cell.region)), None)
        if solution is None or solution.leaf is None or len(done) == _MOST_CELLS:
            return {}
        leaf, cell = solution.leaf, solution.cell
        ends = {
            x: tuple(farthest(context, point, leaf, x, side) for side in (-1, 1)) for x in loose
        }
        known = cell.region | cell.implied
        more = {f: signs for f, signs in point.cube.items() if known.get(f, ANY_SIGN) & ~signs}
        point.cube = intersection(cell.region, more)
        samples.append((point, ends))
        done.append(point.cube)
    found = {}
    for x in loose:
        if any(point.level(ends[x][1] - ends[x][0]) for point, ends in samples):
            low, high = (_combined(context, samples, x, side) for side in (-1, 1))
            if low is not None and high is not None:
                found[x] = low, high
    return found


def _is_held(point: Point, leaf: Leaf, x: Variable) -> bool:
    """Whether tight rows stop x from moving either way."""
    signs = {
        point.peek(row.form[x])
        for row in leaf.rows
        if x in row.form
        and row.role != "tuning"
        and all(v.kind in ("tuned", "level", "other") for v in row.form)
        and not point.level(row.form.substitute(leaf.values))
    }
    return x in leaf.factors or signs >= {1, -1}


def farthest(context: Context, point: Point, leaf: Leaf, x: Variable, side: int) -> Form:
    """The order at one end of x's range: the lower for side -1, the upper for 1."""
    outward = Form.of(x, ONE * side)
    rows = weakened(row for row in leaf.rows if row.role != "tuning")
    fixed = [v for v in leaf.values if v is TOP or (v.kind in ("tuned", "exp") and v is not x)]
    pins = [row for v in fixed for row in pin(Form.of(v), leaf.values[v])]
    values = vertex(point, [*rows, Row(outward, context.variables.level(FREE))], -outward, pins)
    if values is not None and is_plain(values[x]):
        attempt = point.fork()
        if attempt.are_defined(values.values()) and all(
            holds(attempt, row.form.substitute(values), strictly=False) for row in rows
        ):
            point.remember(attempt.cube)
            return values[x]
    return leaf.values[x]


def _combined(context: Context, samples: Sequence[_Sample], x: Variable, side: int) -> Order | None:
    """One formula for an end: on each cell, the tightest of the cells' ends must be its own."""
    ends = [found[x][side > 0] for _, found in samples]
    finite = dict.fromkeys(end for end in ends if all(v.height != FREE for v in end))
    distinct = list(finite) or ends[:1]

    def is_own(candidates: list[Form]) -> bool:
        for (point, _), own in zip(samples, ends, strict=True):
            attempt = point.fork()
            gaps = [(own - end) * (ONE * side) for end in candidates] if finite else [Form()]
            if not (
                attempt.are_defined(candidates)
                and all(attempt.is_negative(gap, strictly=False) for gap in gaps)
                and any(not point.level(gap) and not attempt.compare(gap) for gap in gaps)
                and context.space.reals.is_empty(point.cube, [attempt.cube])
            ):
                return False
        return True

    # A boundary cell may have written the same end in another way.
    for end in reversed(distinct):
        if (fewer := [other for other in distinct if other is not end]) and is_own(fewer):
            distinct = fewer
    return extreme(distinct, largest=side < 0) if is_own(distinct) else None

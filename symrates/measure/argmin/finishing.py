"""From the best point to what is reported: a limit, or a tuning that survives rounding."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

import mpmath as mp
import sympy as sp
from flint import arb

from symrates.measure.argmin import intervals as iv
from symrates.measure.argmin.cuts import along, around
from symrates.measure.argmin.evaluator import (
    ESCAPED,
    FAR,
    NEAR_ZERO,
    Evaluator,
    Point,
    as_mpf,
    is_narrow,
)
from symrates.measure.argmin.intervals import INF, NOUGHT, ZERO, Interval
from symrates.measure.argmin.survey import Box
from symrates.precision import precision

Method: TypeAlias = Literal["convexity", "intervals", "evaluation", "search"]

#: The relative step to the inside of a condition: of `<=`, and of `<` or a jump.
_INSIDE, _STRICTLY_INSIDE = 4e-15, 1e-12
#: A symbol whose |log| passes this may be on its way to 0 or infinity.
_EXTREME = 100
#: The digits of a tuning that are worth printing.
DIGITS, DIGITS_IF_COMPUTED, DIGITS_AT_AN_EDGE = 10, 6, 15


class Minimum(NamedTuple):
    #: Proves the minimum or, if `place` is None, that nothing is feasible; "search" proves nothing.
    method: Method
    #: Where each symbol stands. None if no feasible point was found.
    place: Mapping[sp.Symbol, Interval] | None = None
    #: The same as numbers, with 0 or inf for a symbol that the falling bound drives there.
    tuning: Mapping[sp.Symbol, mp.mpf] = {}
    #: The minimum or the infimum; None if the bound falls too slowly to show its limit.
    bound: mp.mpf | None = None
    attained: bool = True
    #: Other points nearby give the same bound.
    flat: bool = False
    digits: int = DIGITS
    #: A symbol along which the bound falls without limit, next to `place`.
    pole: sp.Symbol | None = None
    #: The bound surely has a value at every tuning.
    is_total: bool = False
    #: A part of the problem was computed in floats.
    is_computed: bool = False
    out_of_time: bool = False
    #: Tunings too large or too small to represent could not be ruled out.
    left_the_range: bool = False
    #: A place where the proof fails however long it runs, if there is one.
    doubt: Mapping[sp.Symbol, mp.mpf] = {}


def finished(evaluator: Evaluator, best: Point | None, flat: bool, method: Method) -> Minimum:
    if best is None:
        if evaluator.program.computed_steps():
            return Minimum(method)
        with evaluator.precision():
            size = len(evaluator.task.symbols)
            bound = evaluator.survey(Box((iv.POSITIVE,) * size), [iv.ONE] * size).bound
        return Minimum(method, is_total=bool(bound and bound.total))
    best = _further_out(evaluator, best)
    symbols, limit = evaluator.task.symbols, with_limit(evaluator, best)
    program = evaluator.program
    is_computed = any(program.varies[i] for i in program.computed_steps())
    with evaluator.precision():
        is_stalled = _has_stalled(evaluator, best)
        if far := [0] if is_stalled else _far_axes(best):
            place = dict(zip(symbols, best.coordinates, strict=True))
            tuning = {x: as_mpf(span) for x, span in place.items()}
            tuning |= {symbols[i]: mp.inf if best.logs()[i] > 0 else mp.mpf(0) for i in far}
            if limit is None or (limit is best and not is_stalled):
                return Minimum("search", place, tuning, None, attained=False)
            return Minimum(method, place, tuning, as_mpf(limit.value), attained=False)
        for axis in range(len(symbols)) if method == "search" else ():
            if _is_pole(evaluator, best, axis):
                return at_pole(evaluator, best, axis)
        for axis, symbol in enumerate(symbols):
            if symbol not in evaluator.task.whole:
                best = _tidied(evaluator, best, axis, is_computed)
        digits = DIGITS_IF_COMPUTED if is_computed else DIGITS
        place = dict(zip(symbols, best.coordinates, strict=True))
        return Minimum(
            method if is_narrow(best.value) else "search",
            place,
            {x: as_mpf(span) for x, span in place.items()},
            as_mpf(best.value),
            flat=flat or any(_is_flat(evaluator, best, axis) for axis in range(len(symbols))),
            digits=digits if _survives(evaluator, best, digits) else DIGITS_AT_AN_EDGE,
        )


def at_pole(evaluator: Evaluator, point: Point, axis: int) -> Minimum:
    symbols = evaluator.task.symbols
    place = dict(zip(symbols, point.coordinates, strict=True))
    with evaluator.precision():
        tuning = {x: as_mpf(span) for x, span in place.items()}
    return Minimum("search", place, tuning, pole=symbols[axis])


def with_limit(evaluator: Evaluator, point: Point | None) -> Point | None:
    """A point that is far out, with the limit in place of its value, if the slopes show that."""
    with evaluator.precision():
        if point is None or not (far := _far_axes(point)):
            return point
        bound, logs = evaluator.survey(Box(point.coordinates)).bound, point.logs()
        assert bound is not None
        # How the log of the bound changes as each of the logs grows by a factor of e.
        drifts = [float(iv.middle(bound.slopes[i])) * logs[i] for i in far]
        if all(abs(drift) < 1e-12 for drift in drifts) and is_narrow(point.value):
            return Point(*point)
        if bound.sign < 0 and not sum(drifts) < 0.05:
            return point._replace(value=(-INF, -INF))
        if bound.sign > 0 and not sum(drifts) > -0.05:
            tail = Box(point.coordinates)
            for i in far:
                x = point.coordinates[i][0]
                tail = along(tail, i, (x, INF) if logs[i] > 0 else (ZERO, x))
            beyond = evaluator.survey(tail, [x for x, _ in point.coordinates]).bound
            if point.value[1] < arb(-1e5).exp() or (beyond and beyond.range[0] == ZERO):
                return point._replace(value=NOUGHT)
        return point


def _far_axes(point: Point) -> list[int]:
    logs = point.logs()
    if len(logs) == 1:
        return [0] if not NEAR_ZERO < point.coordinates[0][0] < FAR else []
    if max(map(abs, logs), default=0) < ESCAPED:
        return []
    return [axis for axis, u in enumerate(logs) if abs(u) > ESCAPED / 500]


def _has_stalled(evaluator: Evaluator, point: Point) -> bool:
    """Whether the one symbol is on its way to 0 or infinity, and the precision ran out first."""
    if len(point.coordinates) != 1 or point.rank[0] < 3 or _far_axes(point):
        return False
    if not _is_flat(evaluator, point, 0):
        return False
    end = _moved(evaluator, point, 0, FAR if point.logs()[0] > 0 else NEAR_ZERO)
    return end is not None and not evaluator.below(end.value[0]) > point.value[1]


def _further_out(evaluator: Evaluator, point: Point) -> Point:
    """With several symbols, those that are extreme go on along their ray if that does no harm."""
    with evaluator.precision():
        logs, bound = point.logs(), evaluator.survey(Box(point.coordinates)).bound
        if len(logs) < 2 or bound is None or _far_axes(point):
            return point
        axes = [i for i, u in enumerate(logs) if abs(u) > _EXTREME and bound.slopes[i] != NOUGHT]
        box, stretch = Box(point.coordinates), 2 * ESCAPED / max(*map(abs, logs), _EXTREME)
        for i in axes:
            box = along(box, i, iv.ends(arb((1, round(logs[i] * stretch)))))
        moved = evaluator.point(box.ranges) if axes else None
        return moved if moved and evaluator.below(moved.value[0]) <= point.value[1] else point


def _moved(evaluator: Evaluator, point: Point, axis: int, x: Any, slack: float = 0) -> Point | None:
    return evaluator.point(along(Box(point.coordinates), axis, iv.ends(x)).ranges, slack)


def _loss(point: Point, moved: Point) -> float:
    """The relative rise of the bound."""
    rise = moved.value[0] - point.value[1]
    if rise <= 0:
        return 0.0
    return float(rise / abs(point.value[1])) if iv.sign(point.value) else math.inf


def _rounded(x: Any, digits: int) -> Any:
    unit = arb(10) ** (digits - 1 - int((x.log() / arb(10).log()).mid().floor().unique_fmpz()))
    return (x * unit + 0.5).mid().floor() / unit


def _tidied(evaluator: Evaluator, point: Point, axis: int, is_computed: bool) -> Point:
    """Prefer 1 to 0.999999999999996, and else a float that is on the right side of every edge."""
    x = point.coordinates[axis][0]

    def options() -> Iterator[tuple[Any, float]]:
        """Each with the loss that it may cause."""
        short, is_at_edge = _rounded(x, 8 if is_computed else 12), point.rank[0] > 1
        if abs(short / x - 1) < (1e-8 if is_computed else 1e-14):
            yield short, 1e-7 if is_computed else 1e-12
        with precision(53):
            nearest = (+x).mid()
        if not is_at_edge or len(point.coordinates) > 1:
            yield nearest, 1e-12
        for step in (_STRICTLY_INSIDE if is_at_edge else _INSIDE, _STRICTLY_INSIDE):
            yield from ((end, 1e-10) for end in around(nearest, step))
        yield nearest, 1e-12
        yield from ((end, 1e-4) for end in around(nearest, 3e-16))  # at the edge of a root
        if is_computed:
            yield from ((end, 1e-7) for end in around(nearest, 3e-8))

    for option, loss in options():
        moved = _moved(evaluator, point, axis, option)
        if moved and _loss(point, moved) <= loss:
            is_exact = iv.sign(point.value) and _loss(point, moved) <= 1e-10
            return Point(moved.coordinates, moved.value if is_exact else point.value, point.rank)
    return _beside_edge(evaluator, point, axis) if point.rank[0] > 1 else point


def _beside_edge(evaluator: Evaluator, point: Point, axis: int) -> Point:
    """Where the bound tends to 0 at an edge, every float loses much. Take the best of them."""
    x = point.coordinates[axis][0]
    options = _rounded(x, 12), *around(x, _STRICTLY_INSIDE)
    near = (_moved(evaluator, point, axis, option) for option in options)
    moved = min(filter(None, near), key=lambda p: p.value[1], default=None)
    if moved is None or moved.value[1] > point.value[1] + 1e-3:
        return point
    # The slope of the log has a pole where the bound has a root.
    vanishes = _steepness(evaluator, point, axis) > 1e6 * _steepness(evaluator, moved, axis)
    return Point(moved.coordinates, NOUGHT if vanishes else point.value, point.rank)


def _steepness(evaluator: Evaluator, point: Point, axis: int) -> Any:
    """The size of the slope of the bound's log against that of a symbol."""
    bound = evaluator.survey(Box(point.coordinates)).bound
    return abs(bound.slopes[axis][0]) if bound and bound.sign else ZERO


def _is_flat(evaluator: Evaluator, point: Point, axis: int) -> bool:
    if evaluator.task.symbols[axis] in evaluator.task.whole:
        return False
    near = (_moved(evaluator, point, axis, x) for x in around(point.coordinates[axis][0], 1e-4))
    return any(moved and evaluator.below(moved.value[1]) <= point.value[1] for moved in near)


def _survives(evaluator: Evaluator, point: Point, digits: int) -> bool:
    """Whether the tuning is still right when it is copied with so many digits."""
    copied = [iv.ends(_rounded(x, digits)) for x, _ in point.coordinates]
    moved = evaluator.point(copied, slack=10.0 ** (3 - digits))
    if moved is None:
        return False
    return _loss(point, moved) < 1e-4 if iv.sign(point.value) else bool(moved.value[1] < 1e-4)


def _is_pole(evaluator: Evaluator, point: Point, axis: int) -> bool:
    if not (point.value[1] < 0 and _steepness(evaluator, point, axis) > 1e9):
        return False
    span = around(point.coordinates[axis][0], 1e-9)
    # A bound that only dips below 0 is just as steep, but it has a lower limit there.
    box = along(Box(point.coordinates), axis, span)
    bound = evaluator.survey(box, [x for x, _ in point.coordinates]).bound
    if bound and bound.range[0] > -INF:
        return False
    near = (_moved(evaluator, point, axis, x) for x in span)
    return all(moved is None or _loss(point, moved) > 0.1 for moved in near)

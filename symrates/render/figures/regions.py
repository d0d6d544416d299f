"""Where conditions hold, in floating point: the geometry behind the pictures.

Nothing here is part of a proof. The cases are exact; this only finds where to draw them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import product

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray
from sympy.core.relational import Relational

from symrates.errors import InputError

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Point = Mapping[sp.Symbol, ArrayLike]

_OPERATIONS: dict[type, Callable] = {
    sp.Add: np.add,
    sp.Mul: np.multiply,
    sp.Pow: np.power,
    sp.Min: np.minimum,
    sp.Max: np.maximum,
}
_FUNCTIONS: dict[type, Callable] = {
    sp.log: np.log,
    sp.exp: np.exp,
    sp.ceiling: np.ceil,
    sp.floor: np.floor,
}
#: The lengths that an unbounded axis may have, and the one that it has if nothing else matters.
_SPANS = np.outer(10.0 ** np.arange(-2, 5), [1, 1.5, 2, 3, 4, 6, 8]).ravel()
_USUAL_SPAN = 3.0


def values(expression: sp.Basic, at: Point) -> Array:
    """The expression at an array of points; nan where it is not real."""
    if expression.is_Symbol:
        return np.asarray(at[expression], dtype=float)
    if expression.is_number:
        return np.asarray(float(expression) if expression.is_extended_real else np.nan)
    parts = [values(argument, at) for argument in expression.args]
    with np.errstate(all="ignore"):
        if expression.func in _FUNCTIONS:
            return _FUNCTIONS[expression.func](*parts)
        if expression.func in _OPERATIONS:
            return reduce(_OPERATIONS[expression.func], parts)
    raise InputError(f"{expression.func.__name__} cannot be drawn")


def difference(relation: Relational, at: Point) -> Array:
    """The left side less the right, at every point."""
    shape = np.broadcast_shapes(*map(np.shape, at.values()))
    with np.errstate(all="ignore"):
        return np.broadcast_to(values(relation.lhs, at) - values(relation.rhs, at), shape)


def margin(condition: sp.Basic, at: Point, slack: float = 0.0) -> Array:
    """A continuous function that is positive just where the condition holds.

    Sides closer than `slack` count as equal. Facts about other symbols count as true.
    """
    shape = np.broadcast_shapes(*map(np.shape, at.values()))
    if isinstance(condition, sp.And | sp.Or):
        combine = np.minimum if isinstance(condition, sp.And) else np.maximum
        return reduce(combine, (margin(part, at, slack) for part in condition.args))
    if not isinstance(condition, Relational) or not condition.free_symbols <= at.keys():
        return np.full(shape, -1e9 if condition is sp.false else 1e9)
    gap = difference(condition, at)
    signed = {"<": -gap, ">": gap, "=": -abs(gap), "!": abs(gap)}[condition.rel_op[0]]
    closed = condition.rel_op in ("<=", ">=", "==")
    return np.nan_to_num(signed + (slack if closed else -slack), nan=-1, posinf=1e9, neginf=-1e9)


def touched(condition: sp.Basic, grid: Point) -> Mask:
    """The grid points in or next to the region, which may be as thin as a line or a point."""
    if isinstance(condition, sp.And | sp.Or):
        combine = np.logical_and if isinstance(condition, sp.And) else np.logical_or
        return reduce(combine, (touched(part, grid) for part in condition.args))
    near = margin(condition, grid) > 0
    if condition in boundaries([condition], grid) and condition.rel_op in ("<=", ">=", "=="):
        above = difference(condition, grid) > 0
        for axis in range(above.ndim):
            side, seen = np.moveaxis(above, axis, 0), np.moveaxis(near, axis, 0)
            crossed = side[1:] != side[:-1]
            seen[1:] |= crossed
            seen[:-1] |= crossed
    return near


def boundaries(conditions: Sequence[sp.Basic], at: Point) -> list[Relational]:
    """The comparisons in the conditions that involve the point's symbols and no others."""
    found = {relation for condition in conditions for relation in condition.atoms(Relational)}
    usable = (r for r in found if r.free_symbols and r.free_symbols <= at.keys())
    return sorted(usable, key=sp.default_sort_key)


def mesh(symbols: Sequence[sp.Symbol], axes: Sequence[Array]) -> dict[sp.Symbol, Array]:
    return dict(zip(symbols, np.meshgrid(*axes, indexing="ij"), strict=True))


def window(
    symbols: Sequence[sp.Symbol], allowed: sp.Basic, regions: Sequence[sp.Basic]
) -> list[tuple[float, float]]:
    """A range for each symbol: all that is allowed if that is bounded, or enough for each region.

    Candidates are scored by the share of the picture that the smallest region gets.
    """
    steps = 20_000 if len(symbols) == 1 else 700
    axes = []
    for i, symbol in enumerate(symbols):
        # Fine near zero and coarse far away; uneven, so that no point lies on a boundary.
        stretch = np.linspace(-15 * (not symbol.is_positive), 15, steps) + 1e-3 * np.exp(-i - 1)
        axes.append(0.05 * np.sinh(stretch))
    grid = mesh(symbols, axes)
    inside, depth = touched(allowed, grid), margin(allowed, grid)
    if not inside.any():
        raise InputError("the assumptions leave too small a region to draw; fix a value with --set")
    sizes = reduce(np.multiply.outer, map(np.gradient, axes))
    areas, is_thin = [_cumulated(inside * sizes)], []
    for region in regions:
        if (mask := touched(region, grid) & inside).any():
            areas.append(_cumulated(mask * sizes))
            is_thin.append(not (np.minimum(margin(region, grid), depth) > 0).any())

    def score(box: tuple[tuple[float, float], ...]) -> float:
        whole, *parts = (_area(table, axes, box) for table in areas)
        if whole <= 0:
            return -np.inf
        # A line or a point need only be in the picture.
        shares = [
            part > 0 if thin else part / whole for part, thin in zip(parts, is_thin, strict=True)
        ]
        smallest = min([*shares, 0.6 / max(is_thin.count(False), 2)])
        spans = np.array([high - low for low, high in box])
        unusual = np.abs(np.log(spans / _USUAL_SPAN)).sum()
        return np.log(max(smallest, 1e-30)) + 0.2 * np.log(whole / spans.prod()) - 0.3 * unusual

    choices = []
    for i, (symbol, axis) in enumerate(zip(symbols, axes, strict=True)):
        used = _used(inside, i)
        choices.append(_ranges(axis, used[0], used[-1], bool(symbol.is_positive)))
    return _trimmed(symbols, allowed, max(product(*choices), key=score))


def _trimmed(
    symbols: Sequence[sp.Symbol], allowed: sp.Basic, box: Sequence[tuple[float, float]]
) -> list[tuple[float, float]]:
    """The part of a box that is allowed, with ends at round numbers where those are close."""
    axes = [np.linspace(low, high, 601) for low, high in box]
    inside = touched(allowed, mesh(symbols, axes))
    trimmed = []
    for i, axis in enumerate(axes):
        used = axis[_used(inside, i)]
        ends = used[[0, -1]] if len(used) > 10 else axis[[0, -1]]
        span = ends[1] - ends[0]
        unit = 10 ** np.floor(np.log10(span * 0.6)) / 2
        rounded = np.round(ends / unit) * unit + 0.0
        outwards = (rounded - ends) * [-1, 1]
        low, high = np.where((outwards > -0.004 * span) & (outwards < 0.04 * span), rounded, ends)
        trimmed.append((float(low), float(high)))
    return trimmed


def _used(mask: Mask, axis: int) -> NDArray[np.intp]:
    """The indices along one axis at which the mask has a point."""
    return np.flatnonzero(np.moveaxis(mask, axis, 0).reshape(mask.shape[axis], -1).any(axis=1))


def _ranges(axis: Array, first: int, last: int, positive: bool) -> list[tuple[float, float]]:
    """The candidate ranges on an axis whose allowed points run from `first` to `last`."""
    low, high = axis[max(first - 1, 0)], axis[min(last + 1, len(axis) - 1)]
    # A region that narrows as it goes to infinity slips between the far grid points.
    has_low, has_high = positive or low > -500, high < 500 or high < 50 * low < axis[-1]
    if has_low and has_high:
        return [(low, high)]
    if has_low:
        return [(low, axis[first] + span) for span in _SPANS]
    if has_high:
        return [(axis[last] - span, high) for span in _SPANS]
    return [(-span, span) for span in _SPANS]


def _cumulated(cells: Array) -> Array:
    return reduce(np.cumsum, range(cells.ndim), cells)


def _area(table: Array, axes: Sequence[Array], box: Sequence[tuple[float, float]]) -> float:
    """The sum over a box, from a table of cumulative sums."""
    for axis, ends in zip(axes, box, strict=True):
        low, high = np.minimum(np.searchsorted(axis, ends), len(axis) - 1)
        table = table[high] - table[low]
    return float(table)

"""The phase diagram: the cases as regions in the plane of two parameters."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import sympy as sp
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from symrates.problem.nodes import node
from symrates.render.figures.phase_labels import INK, Area, Labels, Lettering, math
from symrates.render.figures.regions import (
    Array,
    Mask,
    boundaries,
    difference,
    margin,
    mesh,
    values,
    window,
)

_STEPS = 401
_LINES = ("#b2182b", "#0b5394", "#1b7837", "#762a83", "#b45f06")


def draw_plane(
    figure: Figure,
    parameters: Sequence[sp.Symbol],
    allowed: sp.Basic,
    areas: Sequence[Area],
    lettering: Lettering,
) -> None:
    box = window(parameters, allowed, [area.when for area in areas])
    # The two offsets differ, so that no grid point lies on a boundary such as x = y.
    ticks = [
        low + (high - low) * (np.linspace(-0.005, 1.005, _STEPS) + offset)
        for (low, high), offset in zip(box, (1e-5 * np.pi, 1e-5 * np.sqrt(7)), strict=True)
    ]
    grid = mesh(parameters, ticks)
    x, y = grid.values()
    figure.set_size_inches(5.4, 4.4)
    axes = figure.add_axes((0, 0, 1, 1), xlim=box[0], ylim=box[1])
    axes.set_xlabel(math(lettering.tex(parameters[0])), size=13)
    axes.set_ylabel(math(lettering.tex(parameters[1])), size=13, rotation=0, labelpad=12)

    labels = Labels(axes)
    free = np.ones(x.shape, dtype=bool)
    visible: list[tuple[Area, Mask]] = []
    thin: list[tuple[Area, sp.Basic]] = []
    for i, area in enumerate(areas):
        depth = margin(node(sp.And, [area.when, allowed]), grid)
        if (mask := free & (depth > 0)).any():
            layer: dict = {"zorder": 1 - i / len(areas)}  # where cases overlap, the first shows
            hatches = [None if area.case else "//"]
            axes.contourf(x, y, depth, [0, np.inf], colors=area.fill, hatches=hatches, **layer)
            axes.contour(x, y, depth, [0], colors=INK, linewidths=0.7, **layer)
            visible.append((area, mask))
            free &= ~mask
        for part in sp.Or.make_args(area.when):
            whole = node(sp.And, [part, allowed])
            if not (margin(whole, grid) > 0).any():
                thin.append((area, whole))

    if len(areas) == 1 and visible and areas[0].case and areas[0].case.beta is not None:
        _draw_levels(axes, areas[0].case.beta, grid, visible[0][1], lettering)

    clear = np.ones(x.shape, dtype=bool)
    names = list(dict.fromkeys(area.label for area, _ in thin))
    for area, condition in thin:
        points = _draw_thin(axes, condition, grid, _LINES[names.index(area.label) % len(_LINES)])
        if len(points):
            fractions = axes.transLimits.transform(points)
            labels.numbered(area.label, fractions[len(points) // 2], apart=True)
            cells = (fractions * (_STEPS - 1)).round().astype(int).clip(0, _STEPS - 1)
            clear[cells[:, 0], cells[:, 1]] = False
    for area, mask in visible:
        labels.inside(area.label, mask & clear if (mask & clear).any() else mask, area.fill)
    labels.finish(axes)


def _draw_levels(
    axes: Axes, beta: sp.Expr, grid: dict[sp.Symbol, Array], mask: Mask, lettering: Lettering
) -> None:
    """With one case there are no borders to show, so show how its exponent varies."""
    heights = np.ma.masked_invalid(np.where(mask, values(beta, grid), np.nan))
    low, high = np.quantile(heights.compressed(), [0.05, 0.97])
    if high - low > 1e-9:
        levels = MaxNLocator(6).tick_values(low, high)[1:-1]
        style: dict = {"colors": "#6b8299", "linewidths": 0.6, "linestyles": "solid"}
        curves = axes.contour(*grid.values(), heights, levels, **style)
        longest = [max(segments, key=len) for segments in curves.allsegs if segments]
        spots = [segment[len(segment) // 4] for segment in longest if len(segment) > 60]
        if spots:
            axes.clabel(curves, manual=spots, fontsize=9)
        axes.set_title(f"level curves of {lettering.exponent('rate')}", size=10, color="#4a5f73")


def _draw_thin(axes: Axes, condition: sp.Basic, grid: dict[sp.Symbol, Array], colour: str) -> Array:
    """Draw a case that has no area, as curves or else as a point, and return the points drawn."""
    x, y = grid.values()
    size = np.hypot(np.ptp(x), np.ptp(y))
    curves = [
        np.asarray(curve)
        for relation in boundaries([condition], grid)
        for curve in contour_generator(x, y, difference(relation, grid)).lines(0)
    ]

    def depth(curve: Array, slack: float) -> Array:
        return margin(condition, dict(zip(grid, curve.T, strict=True)), slack * size)

    drawn = []
    for curve in curves:
        in_view = (abs(axes.transLimits.transform(curve) - 0.5) < 0.501).all(axis=1)
        if (on := in_view & (depth(curve, 1e-4) > 0)).sum() > 2:
            shown = np.where(on[:, None], curve, np.nan)
            axes.plot(*shown.T, color=colour, linewidth=2.2, zorder=3, clip_on=False)
            drawn.append(curve[on])
    if drawn or not curves:
        return max(drawn, key=len, default=np.empty((0, 2)))
    points = np.concatenate(curves)
    depths = depth(points, 1e-2)
    nearest = points[[depths.argmax()]] if depths.max() > 0 else points[:0]
    axes.plot(*nearest.T, "o", color=colour, zorder=4, clip_on=False)
    return nearest

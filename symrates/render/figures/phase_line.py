"""The exponents of the rate and of the tuning against one parameter."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np
import sympy as sp
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from symrates.problem.model import Problem
from symrates.render.figures.phase_labels import INK, Area, Labels, Lettering, math
from symrates.render.figures.regions import Array, boundaries, difference, margin, values, window
from symrates.results import Case

_COLOURS = ("#0b5394", "#b45f06", "#1b7837", "#762a83", "#b2182b", "#555555")
_DASHES = ("-", "--", "-.", ":")
_CELLS = 400
_SLACK = 1e-9
_WIDTH, _STRIP, _PANEL, _GAP = 5.4, 0.62, 1.65, 0.1  # inches


def draw_line(
    figure: Figure,
    problem: Problem,
    parameter: sp.Symbol,
    allowed: sp.Basic,
    areas: Sequence[Area],
    lettering: Lettering,
    *,
    strip_width: float | None = None,
) -> None:
    """A strip that names each case's rate, over panels of beta and alpha if there are any.

    With a `strip_width`, in inches, the strip alone.
    """
    ((low, high),) = window([parameter], allowed, [area.when for area in areas])
    cuts = _cuts([allowed, *(area.when for area in areas)], parameter, low, high)

    def area_at(x: float, slack: float) -> Area | None:
        at = {parameter: x}
        found = (area for area in areas if margin(area.when, at, slack) > 0)
        return next(found, None) if margin(allowed, at, slack) > 0 else None

    pieces: list[tuple[float, float, Area]] = []
    for a, b in pairwise(sorted({low, *cuts, high})):
        if b - a > 0.02 * (high - low) or {a, b} <= {*cuts}:
            area = area_at((a + b) / 2, 0)
            if pieces and pieces[-1][1] == a and pieces[-1][2] is area:
                a = pieces.pop()[0]
            pieces += [(a, b, area)] if area else []
    points = [
        (x, area)
        for x in cuts
        if (area := area_at(x, _SLACK))
        and not any(a <= x <= b and area is other for a, b, other in pieces)
    ]
    ends = sorted({end for piece in pieces for end in piece[:2]} | {x for x, _ in points})
    limits = (ends[0], ends[-1]) if len(ends) > 1 else (low - 0.5, high + 0.5)

    has_exponents = not strip_width and any(
        area.case and area.case.beta is not None for area in areas
    )
    strip, *panels = stack = _stack(figure, 2 * has_exponents, limits, strip_width or _WIDTH)
    for a, b, area in pieces:
        strip.axvspan(a, b, facecolor=area.fill, hatch=None if area.case else "//")
    for axes in stack:
        for x in ends[1:-1]:
            axes.axvline(x, color=INK, linewidth=0.6)
    _mark_cuts(stack[-1], [x for x in ends if x in cuts])
    stack[-1].set_xlabel(math(lettering.tex(parameter)), size=13)
    if strip_width:
        # At the end of the axis it takes no line of its own.
        strip.xaxis.label.set(ha="left", va="center")
        strip.xaxis.set_label_coords(1.02, 0)

    labels = Labels(strip)
    cells = np.linspace(*limits, _CELLS)
    for x, area in points:
        for axes in stack:
            axes.axvline(x, color=_COLOURS[4], linewidth=1.8, clip_on=False, zorder=3)
        labels.numbered(area.label, ((x - limits[0]) / np.ptp(limits), 0.5))
        cells[abs(cells - x) < 0.02 * np.ptp(limits)] = np.nan
    for a, b, area in pieces:
        column = (a <= cells) & (cells <= b)
        if column.any():
            labels.inside(area.label, np.repeat(column[:, None], 44, axis=1))
        else:
            labels.numbered(area.label, (((a + b) / 2 - limits[0]) / np.ptp(limits), 0.5), True)
    labels.finish(stack[-1])

    if panels:
        spans = [*pieces, *((x, x, area) for x, area in points)]
        solved = [(a, b, area.case) for a, b, area in spans if area.case and area.case.rate]
        _draw_exponents(panels, problem, parameter, solved, lettering)


def _cuts(conditions: list[sp.Basic], parameter: sp.Symbol, low: float, high: float) -> list[float]:
    """Where some comparison changes, found by bisection."""
    pad = 0.005 * (high - low)
    x = np.linspace(low - pad, high + np.pi * pad, 4001)
    cuts = {0.0} if parameter.is_positive and low < pad else set()
    for relation in boundaries(conditions, {parameter: x}):
        above = difference(relation, {parameter: x}) > 0
        crossed = np.flatnonzero(above[1:] != above[:-1])
        left, right = x[crossed], x[crossed + 1]
        for _ in range(50):
            middle = (left + right) / 2
            same = (difference(relation, {parameter: middle}) > 0) == above[crossed]
            left, right = np.where(same, middle, left), np.where(same, right, middle)
        cuts |= {round(float(cut), 12) + 0.0 for cut in left}
    return sorted(cuts)


def _stack(figure: Figure, panels: int, limits: tuple[float, float], width: float) -> list[Axes]:
    total = _STRIP + panels * (_PANEL + _GAP)
    figure.set_size_inches(width, total)
    stack, top = [], total
    for height in (_STRIP, *[_PANEL] * panels):
        stack.append(figure.add_axes((0, (top - height) / total, 1, height / total), xlim=limits))
        top -= height + _GAP
    for axes in stack[:-1]:
        axes.set_xticks([])
    stack[0].set_yticks([])
    stack[0].set_ylabel("rate")
    return stack


def _mark_cuts(axes: Axes, cuts: list[float]) -> None:
    """Ticks at the ends of the cases, as fractions, and round ones where there is room."""
    low, high = axes.get_xlim()
    ticks: list[float] = []
    texts = []
    for x in (*cuts, *axes.get_xticks()):
        room = (0.05 if x in cuts else 0.09) * (high - low)
        if low <= x <= high and all(abs(x - tick) > room for tick in ticks):
            fraction = Fraction(x).limit_denominator(60)
            ticks.append(x)
            texts.append(str(fraction) if x in cuts and abs(fraction - x) < _SLACK else f"{x:.4g}")
    axes.set_xticks(ticks, [math(text) for text in texts])


def _draw_exponents(
    panels: list[Axes],
    problem: Problem,
    parameter: sp.Symbol,
    solved: list[tuple[float, float, Case]],
    lettering: Lettering,
) -> None:
    rate_axes, tuning_axes = panels
    scale = problem.scale_symbol
    grows = problem.scale_grows
    tuned = list(solved[0][2].tuning) if solved else []
    of = math(rf"{lettering.tex(tuned[0])} \asymp") if len(tuned) == 1 else "tuning"
    rate_axes.set_ylabel(lettering.exponent("rate"))
    tuning_axes.set_ylabel(lettering.exponent(of, ("alpha", "a", "u", "alpha_star")))

    def curve(exponent: sp.Expr, x: Array) -> Array:
        return np.broadcast_to(values(exponent, {parameter: x}), x.shape)

    drawn: dict[Axes, list[Array]] = {rate_axes: [], tuning_axes: []}
    bands = []
    for a, b, case in solved:
        x = a + (b - a) * np.linspace(1e-6, 1 - 1e-6, 200) if a < b else np.array([a])
        lines = [(rate_axes, 0, case.beta)]
        lines += [(tuning_axes, i, case.tuning[symbol].alpha) for i, symbol in enumerate(tuned)]
        for axes, i, exponent in (line for line in lines if line[2] is not None):
            drawn[axes].append(y := curve(exponent, x))
            style: dict = {
                "color": _COLOURS[i % len(_COLOURS)],
                "linestyle": _DASHES[i % len(_DASHES)],
            }
            axes.plot(x, y, marker="o" if a == b else None, zorder=4, **style)
        for i, symbol in enumerate(tuned):
            ends = case.tuning[symbol].range
            if ends and not any(end.has(sp.Min, sp.Max) for end in ends):
                bands.append((i, x, [curve(_exponent(end, scale, grows), x) for end in ends]))
    for axes, curves in drawn.items():
        banded = [y for _, _, ys in bands for y in ys] if axes is tuning_axes else []
        axes.set_ylim(_limits([*curves, *banded]))
    for i, x, ys in bands:
        first, second = (np.clip(y, *tuning_axes.get_ylim()) for y in ys)
        colour = _COLOURS[i % len(_COLOURS)]
        label = "same rate" if not tuning_axes.collections else None
        tuning_axes.fill_between(x, first, second, color=colour, alpha=0.18, lw=0, label=label)
    if len(tuned) > 1:
        for line, symbol in zip(tuning_axes.lines[-len(tuned) :], tuned, strict=True):
            line.set_label(math(lettering.tex(symbol)))
    if len(tuned) > 1 or bands:
        tuning_axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def _exponent(order: sp.Expr, scale: sp.Symbol, grows: bool) -> sp.Expr:
    """The alpha of one end of a range of tunings."""
    if order in (0, sp.oo):
        return sp.oo if order == 0 else -sp.oo
    power = sp.expand_power_base(order, force=True).as_powers_dict()[scale]
    return sp.S.One * (-power if grows else power)


def _limits(curves: list[Array]) -> tuple[float, float]:
    """Room for the curves, but not for the far reach of a pole."""
    y = np.concatenate([*curves, [0.0]])
    y = y[np.isfinite(y)]
    bottom, top = np.quantile(y, [0.1, 0.9])
    reach = (top - bottom) / 2 + 1
    low, high = min(max(y.min(), bottom - reach), 0), max(min(y.max(), top + reach), 0)
    pad = 0.07 * (high - low) or 0.5
    return low - pad, high + pad

"""The risk of RLS against the sample size, beside the derived slope and the full bound."""

from __future__ import annotations

import os
from collections.abc import Sequence
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any

import numpy as np

from symrates.measure.curve import log_factor
from symrates.measure.simulation.result import Simulation
from symrates.problem.plain import plain
from symrates.render.figures.saving import BLUE, GREEN, RED, figure_file, log_log_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Inches. In a narrower figure the legend stands beneath the panels, and not beside them.
_HEIGHT, _WIDE = 2.0, 4.5
_IN_A_PAPER: dict = {
    "font.family": "STIXGeneral",
    "mathtext.fontset": "stix",
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.columnspacing": 1,
}


def draw(simulation: Simulation, path: str | os.PathLike[str], *, title: bool = True) -> None:
    """Write a PNG, PDF or SVG file. Leave out the `title` where a caption takes its place."""
    with figure_file(path) as figure:
        axes = log_log_axes(figure, "sample size", "excess risk")
        curves = _curves(axes, simulation, _slope(simulation))
        place: dict = {"loc": "outside lower center", "ncols": 2, "fontsize": "small"}
        figure.legend(curves.values(), curves, frameon=False, **place)
        if title:
            axes.set_title(_title(simulation), fontsize="medium", parse_math=False)


def draw_side_by_side(
    simulations: Sequence[Simulation], inches: float, path: str | os.PathLike[str]
) -> None:
    """A low figure of this width for a paper, with the panels (a), (b), ... and one legend."""
    import matplotlib

    is_single, is_wide = len(simulations) == 1, inches > _WIDE
    place: dict = {
        "loc": "outside lower center",
        "ncols": min(len(simulations), 3) if is_wide else 1,
    }
    if is_single and is_wide:
        place = {"loc": "outside right center"}
    with figure_file(path, (inches, _HEIGHT + 0.8 * (not is_wide))) as figure:
        matplotlib.rcParams.update(_IN_A_PAPER)  # until the file is written
        curves: dict[str, Any] = {}
        for i, simulation in enumerate(simulations):
            letter = f"({ascii_lowercase[i]}) " * (not is_single)
            axes = log_log_axes(
                figure,
                f"{letter}sample size",
                "excess risk" * (not i),
                (1, len(simulations), i + 1),
            )
            if i:
                axes.sharey(figure.axes[0])
                axes.tick_params(labelleft=False)
            curves |= _curves(axes, simulation, _slope(simulation) if is_single else "derived rate")
        figure.legend(curves.values(), curves, frameon=False, **place)


def _curves(axes: Axes, simulation: Simulation, slope: str) -> dict[str, Any]:
    """Draws them, and returns the entries of a legend. `slope` names the dashed one."""
    rows, case = simulation.rows, simulation.case
    sizes = np.array([row.size for row in rows], float)
    risks = [row.risk for row in rows]
    claim = log_factor(sizes, float(case.log_power or 0), float(case.loglog_power or 0))
    claim *= np.exp(np.clip(-simulation.beta * np.log(sizes / sizes[-1]), -50, 50))
    if bounds := [(row.size, row.bound) for row in rows if row.bound]:
        bound_sizes = [size for size, _ in bounds]
        values, losses = zip(*((bound.value, bound.risk) for _, bound in bounds), strict=True)
        axes.plot(bound_sizes, values, color=RED, label=r"the bound $B$ at that $\lambda$")
        label = r"risk at the $\lambda$ that minimises $B$"
        axes.plot(bound_sizes, losses, "^:", color=RED, markersize=4, label=label)
    low, high = zip(*(row.spread for row in rows), strict=True)
    band = axes.fill_between(sizes, low, high, color=BLUE, alpha=0.2, linewidth=0)
    (mean,) = axes.plot(sizes, risks, "o", color=BLUE, markersize=3.5, zorder=3)
    best, label = [row.best_risk for row in rows], r"risk at the best $\lambda$"
    axes.plot(sizes, best, "s-", color=GREEN, markersize=3, linewidth=1, label=label)
    axes.plot(sizes, claim * risks[-1] / claim[-1], "k--", linewidth=1, label=slope)
    handles, labels = axes.get_legend_handles_labels()
    first = {r"risk at the derived $\lambda$: mean, 10% to 90%": (band, mean)}
    return first | dict(zip(labels[::-1], handles[::-1], strict=True))


def _slope(simulation: Simulation) -> str:
    source = "derived" if simulation.beta == float(simulation.case.beta or 0) else "claimed"
    logs = ", with its log" if simulation.log_free else ""
    return rf"{source} slope, $\beta = {simulation.beta:.4g}${logs}"


def _title(simulation: Simulation) -> str:
    setting = f"r = {plain(simulation.r)}, p = {plain(simulation.p)}"
    return f"{setting}: measured β = {simulation.measured_beta:.3f}, {simulation.verdict}"

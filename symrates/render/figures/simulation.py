"""The risk of RLS against the sample size, beside the derived slope and the full bound."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from symrates.measure.curve import log_factor
from symrates.measure.simulation.result import Simulation
from symrates.problem.plain import plain
from symrates.render.figures.saving import BLUE, GREEN, RED, figure_file, log_log_axes


def draw(simulation: Simulation, path: str | os.PathLike[str], *, title: bool = True) -> None:
    """Write a PNG, PDF or SVG file. Leave out the `title` where a caption takes its place."""
    rows, case = simulation.rows, simulation.case
    sizes = np.array([row.size for row in rows], float)
    risks = [row.risk for row in rows]
    claim = log_factor(sizes, float(case.log_power or 0), float(case.loglog_power or 0))
    claim *= np.exp(np.clip(-simulation.beta * np.log(sizes / sizes[-1]), -50, 50))
    bounds = [(row.size, row.bound) for row in rows if row.bound]
    with figure_file(path) as figure:
        axes = log_log_axes(figure, "sample size", "excess risk")
        if bounds:
            bound_sizes = [size for size, _ in bounds]
            values, losses = zip(*((bound.value, bound.risk) for _, bound in bounds), strict=True)
            axes.plot(bound_sizes, values, color=RED, label=r"the bound $B$ at that $\lambda$")
            label = r"risk at the $\lambda$ that minimises $B$"
            axes.plot(bound_sizes, losses, "^:", color=RED, markersize=4, label=label)
        low, high = zip(*(row.spread for row in rows), strict=True)
        band = axes.fill_between(sizes, low, high, color=BLUE, alpha=0.2, linewidth=0)
        (mean,) = axes.plot(sizes, risks, "o", color=BLUE, markersize=4.5, zorder=3)
        best = [row.best_risk for row in rows]
        axes.plot(
            sizes,
            best,
            "s-",
            color=GREEN,
            markersize=3,
            linewidth=1,
            label=r"risk at the best $\lambda$",
        )
        source = "derived" if simulation.beta == float(case.beta or 0) else "claimed"
        logs = ", with its log" if simulation.log_free else ""
        label = rf"{source} slope, $\beta = {simulation.beta:.4g}${logs}"
        axes.plot(sizes, claim * risks[-1] / claim[-1], "k--", linewidth=1, label=label)

        handles, labels = axes.get_legend_handles_labels()
        entries: list[Any] = [(band, mean), *handles[::-1]]
        figure.legend(
            entries,
            [r"risk at the derived $\lambda$: mean, 10% to 90%", *labels[::-1]],
            loc="outside lower center",
            ncols=2,
            frameon=False,
            fontsize="small",
        )
        if title:
            axes.set_title(_title(simulation), fontsize="medium", parse_math=False)


def _title(simulation: Simulation) -> str:
    setting = f"r = {plain(simulation.r)}, p = {plain(simulation.p)}"
    return f"{setting}: measured β = {simulation.measured_beta:.3f}, {simulation.verdict}"

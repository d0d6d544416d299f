"""A table beside its fitted model, above the relative miss of each row."""

from __future__ import annotations

import os

import numpy as np

from symrates.measure.curve import Floats
from symrates.measure.model.result import ModelFit
from symrates.problem.messages import shown
from symrates.render.figures.saving import BLUE, RED, figure_file

#: Of a longer table, only every k-th row is drawn.
_MOST_POINTS = 5000


def draw(fit: ModelFit, path: str | os.PathLike[str]) -> None:
    """Against the model's column if it has only one, and else against the fitted value."""
    fitted = fit.observed * np.exp(fit.misfits)
    label, x = f"fitted {fit.y}", fitted
    if len(fit.columns) == 1:
        ((label, x),) = fit.columns.items()
    rows = np.argsort(x)[:: 1 + len(x) // _MOST_POINTS]
    with figure_file(path, (6.4, 5.2)) as figure:
        top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 1])
        top.set(xscale=_scale(x), yscale=_scale(fit.observed))
        dots = {"color": BLUE, "markersize": 3.5, "alpha": 0.6, "markeredgewidth": 0}
        top.plot(x[rows], fit.observed[rows], "o", label="data", **dots)
        top.plot(x[rows], fitted[rows], color=RED, linewidth=1.2, label="fit")
        bottom.plot(x[rows], 100 * np.expm1(-fit.misfits[rows]), "o", **dots)
        bottom.axhline(0, color=RED, linewidth=1.2)
        top.set_title(shown(fit.bound), fontsize="medium", parse_math=False)
        top.set_ylabel(shown(fit.y), parse_math=False)
        top.legend(frameon=False)
        bottom.set_xlabel(shown(label), parse_math=False)
        bottom.set_ylabel("above the fit, %")
        for axes in top, bottom:
            axes.grid(color="0.92")
            axes.spines[["top", "right"]].set_visible(False)


def _scale(values: Floats) -> str:
    return "log" if 0 < 10 * values.min() < values.max() else "linear"

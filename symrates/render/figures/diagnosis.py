"""The eigenvalues, the target's coefficients and the learning curve of a data set."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import numpy as np

from symrates.measure.diagnosis.result import Diagnosis
from symrates.measure.diagnosis.smoothness import pools
from symrates.render.figures.saving import BLUE, GREEN, RED, figure_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw(diagnosis: Diagnosis, path: str | os.PathLike[str]) -> None:
    with figure_file(path, (11, 3.8)) as figure:
        panels = figure.subplots(1, 3, subplot_kw={"xscale": "log", "yscale": "log"})
        for axes, fill in zip(panels, (_eigenvalues, _coefficients, _curve), strict=True):
            fill(axes, diagnosis)
            axes.grid(color="0.92")
            axes.set_axisbelow(True)
            axes.spines[["top", "right"]].set_visible(False)
            place = "upper right" if fill is _curve else "lower left"
            axes.legend(loc=place, fontsize="small", edgecolor="none")


def _title(axes: Axes, name: str, value: float | None, reason: str) -> None:
    text = f"{name}: {reason.partition(':')[0]}" if value is None else f"{name} = {value:.2f}"
    axes.set_title(text, fontsize="medium")


def _eigenvalues(axes: Axes, diagnosis: Diagnosis) -> None:
    evidence = diagnosis.evidence
    index = np.arange(1, evidence.eigenvalues.size + 1)
    axes.plot(index, evidence.eigenvalues, ".", color="0.8", markersize=3, label="of the sample")
    shown = slice(diagnosis.sample // 4)
    label = "less the sample's bias"
    axes.plot(index[shown], evidence.unbiased[shown], ".", color=BLUE, markersize=3, label=label)
    if diagnosis.p and evidence.window:
        top, bottom = evidence.window
        first, last = np.searchsorted(-evidence.unbiased, [-top, -bottom])
        used = slice(first, max(last, first + 2))
        # Under the law, these roots lie on a line against the index.
        roots = evidence.unbiased[used] ** (-1 / diagnosis.p)
        line = np.polyval(np.polyfit(index[used], roots, 1, w=1 / roots), index)
        law = np.where(line > 0, line, np.nan) ** -diagnosis.p
        limits = axes.get_ylim()
        axes.plot(index, law, ":", color=RED, linewidth=1)
        axes.plot(index[used], law[used], color=RED, label="$C(i + i_0)^{-p}$, solid where fitted")
        axes.set_ylim(limits)
    axes.set(xlabel="index $i$", ylabel="eigenvalue")
    _title(axes, "p", diagnosis.p, diagnosis.p_reason)


def _coefficients(axes: Axes, diagnosis: Diagnosis) -> None:
    evidence = diagnosis.evidence
    count = evidence.energies.size
    index = np.arange(1, count + 1)
    axes.plot(index, evidence.energies, ".", color="0.8", markersize=2)
    pool = pools(count, count)
    pool /= pool.sum(axis=1, keepdims=True)
    means = pool @ evidence.energies
    axes.plot(pool @ index, means, ".", color=BLUE, markersize=4, label="means of neighbours")
    if diagnosis.r:
        label = r"$\mu_i^{2r}/i$ plus noise"
        axes.plot(index, evidence.signal + evidence.noise, color=RED, label=label)
    lowest = max(np.quantile(means, 0.05), 1e-30 * means.max()) / 30
    if evidence.noise > lowest:
        axes.axhline(evidence.noise, color="k", linestyle=":", linewidth=1, label="noise")
    axes.set(xlabel="index $i$", ylabel="squared coefficient of y")
    axes.set_ylim(lowest, 3 * evidence.energies.max())
    _title(axes, "r", diagnosis.r, diagnosis.r_reason)


def _curve(axes: Axes, diagnosis: Diagnosis) -> None:
    from matplotlib.ticker import LogLocator

    rows = diagnosis.curve
    sizes = np.geomspace(rows[0].size, rows[-1].size, 60)
    errors = np.array([diagnosis.predict(size).error for size in sizes])
    axes.plot(sizes, errors, color=RED, label="predicted")
    found = np.array([(r.size, r.measured, r.standard_error) for r in rows if r.measured]).T
    label = "exact RLS, held out"
    axes.errorbar(found[0], found[1], 2 * found[2], fmt="o", color=BLUE, markersize=4, label=label)
    if diagnosis.beta is not None and diagnosis.floor is not None:
        floor, size = diagnosis.floor, diagnosis.sample
        rate = floor + (diagnosis.predict(size).error - floor) * (sizes / size) ** -diagnosis.beta
        limits = axes.get_ylim()
        label = rf"floor + $c\,\ell^{{-\beta}}$, $\beta = {diagnosis.beta:.2f}$"
        axes.plot(sizes, rate, "--", color=GREEN, linewidth=1, label=label)
        axes.set_ylim(limits)
    if errors[0] < 10 * errors[-1]:  # Powers of ten would leave the axis nearly bare.
        axes.set_yscale("linear")
    elif errors[0] < 100 * errors[-1]:
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if sizes[-1] < 300 * sizes[0] else (1,)))
    axes.xaxis.set_major_formatter("{x:,.0f}" if sizes[-1] < 1e5 else "{x:.0e}")
    axes.xaxis.set_minor_formatter("")
    axes.set(xlabel=r"rows $\ell$", ylabel="mean squared test error")
    axes.set_title("learning curve", fontsize="medium")

"""Mean errors on log-log axes, with each fitted rate and the claimed slope."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from symrates.measure.curve import Floats, log_factor
from symrates.measure.rate import Group, Hypothesis
from symrates.measure.slope import Slope
from symrates.problem.messages import shown
from symrates.render.figures.saving import COLOURS, figure_file, log_log_axes

_MARKERS = "os^Dv"
#: More groups than this would leave no room for the axes.
_MAX_LEGEND = 12


def draw(
    groups: Sequence[Group], claim: Hypothesis, size: str, error: str, path: str | os.PathLike[str]
) -> None:
    """`size` and `error` name the axes."""
    given = any(group.floor and not group.floor.margin for group in groups)
    with figure_file(path) as figure:
        axes = log_log_axes(figure, shown(size), shown(error) + " less the floor" * given)
        handles: list[Any] = []
        labels = []
        for group, colour, marker in zip(groups, cycle(COLOURS), cycle(_MARKERS)):
            if (slope := group.slope) is None:
                continue
            # A floor that was estimated is still in the means. One that was given is not.
            floor = group.floor.value if group.floor and group.floor.margin else 0.0
            curve = slope.curve
            bars = curve.means * np.abs(np.expm1(np.outer([-2, 2], curve.log_errors)))
            points = axes.errorbar(
                curve.sizes, curve.means, bars, fmt=marker, color=colour, ms=4.5, elinewidth=1
            )
            sizes = np.geomspace(*slope.window, 100)
            rate = _fitted(slope, sizes)
            (line,) = axes.plot(sizes, rate + floor, color=colour, linewidth=1.2)
            handles.append((points[0], line))
            labels.append(_label(group, slope))
            if claim.beta is not None:
                tilt = (slope.beta - claim.beta) * np.log(sizes / sizes[0])
                claimed = rate * np.exp(np.clip(tilt, -50, 50)) + floor
                axes.plot(sizes, claimed, "--", color=colour, linewidth=0.9)
        del handles[_MAX_LEGEND:], labels[_MAX_LEGEND:]
        if claim.beta is not None:
            handles += axes.plot([], [], "--", color="0.3", linewidth=0.9)
            labels.append(f"{'derived' if claim.case else 'claimed'}: β = {claim.beta:.4g}")
        legend = figure.legend(
            handles, labels, loc="outside lower center", frameon=False, fontsize="small"
        )
        for text in legend.get_texts():
            text.set_parse_math(False)


def _fitted(slope: Slope, sizes: Floats) -> Floats:
    power = np.exp(slope.intercept - slope.beta * np.log(sizes))
    return power * log_factor(sizes, slope.log_power, slope.loglog_power)


def _label(group: Group, slope: Slope) -> str:
    name = f"{shown(group.name)}: " if group.name else "measured: "
    verdict = f", {group.verdict}" if group.verdict else ""
    low, high = slope.interval
    return f"{name}β = {slope.beta:.3f} ({low:.3f} to {high:.3f}){verdict}"

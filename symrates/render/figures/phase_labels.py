"""The areas of a picture of a derivation, and labels that fit inside them or go in a legend."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import sympy as sp
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser

from symrates.render.figures.regions import Mask
from symrates.render.latex.notation import Notation
from symrates.results import Case, Derivation

INK = "#222222"
# Pale enough for black labels, and distinct in the common forms of colour blindness.
_FILLS = ("#cfe3f3", "#fbe0b8", "#cfeadb", "#ecd5e6", "#f5f0bd", "#f4cfc4", "#d9d7f0", "#dde5c2")
_GREY = "#e8e8e8"
_SIZES = (15, 13, 11.5)
_LEGEND_SIZE = 13
_LEGEND_WIDTH = 27
#: What Matplotlib's mathtext spells differently from LaTeX, or lacks.
_MATHTEXT = (
    (r"\\frac(\d)(\d)", r"\\frac{\1}{\2}"),
    (r"\\[bB]ig[lr]?(?![a-z])", ""),
    (r"\\(le|ge|ne)(?![a-z])", r"\\\1q"),
    (r"(?<=[\w})]) ?(?=\\log)", r"\\,"),
    (r"\\tfrac", r"\\frac"),
    (r"(\\(?:math[a-z]+|boldsymbol))\s+(\w)", r"\1{\2}"),
    (r"\\(min|max)\\left", r"\\mathrm{\1}\\left"),
)


@dataclass(frozen=True)
class Area:
    """A case, or a gap that was not decided."""

    when: sp.Basic
    label: str
    fill: str
    case: Case | None = None


class Lettering:
    """A problem's formulas in Matplotlib's mathtext, which needs no TeX."""

    def __init__(self, derivation: Derivation) -> None:
        self._notation = Notation.of(derivation.problem)
        try:
            for name in derivation.problem.latex:
                extent(math(self._notation.symbol(name)), 10)
        except ValueError:  # mathtext knows fewer commands than LaTeX does
            self._notation = Notation.of(replace(derivation.problem, latex={}))
        self._problem = derivation.problem
        self.order = self._notation.order

    def tex(self, formula: sp.Basic) -> str:
        return self._notation.math(formula, inline=True)

    def exponent(self, of: str, letters: Sequence[str] = ("beta", "b", "v", "beta_star")) -> str:
        """A caption such as "beta in rate n^-beta", with a letter that the problem leaves free."""
        problem = self._problem
        letter = sp.Symbol(next((x for x in letters if x not in self.order), letters[-1]))
        sign = -1 if problem.scale_grows else 1
        power = self.tex(problem.scale_symbol ** (sign * letter))
        return f"{math(self.tex(letter))} in {of} {math(power)}"

    def label(self, formula: sp.Basic) -> str:
        lines = self._notation.lines(formula, width=_LEGEND_WIDTH)
        return "\n".join(map(math, lines if len(lines) > 1 else [self.tex(formula)]))


def math(tex: str) -> str:
    for pattern, replacement in _MATHTEXT:
        tex = re.sub(pattern, replacement, tex)
    return f"${tex}$"


def areas_of(derivation: Derivation, lettering: Lettering) -> list[Area]:
    """Cases with the same rate share a colour."""
    rates = list(dict.fromkeys(case.rate for case in derivation.cases if case.rate is not None))
    without_rate = {"infeasible": "infeasible", "vanishing": "infimum 0"}
    areas = [
        Area(case.when, without_rate[case.outcome], _GREY, case)
        if case.rate is None
        else Area(case.when, lettering.label(case.rate), _fill(rates.index(case.rate)), case)
        for case in derivation.cases
    ]
    return areas + [Area(gap.when, "not decided", "white") for gap in derivation.gaps]


def _fill(index: int) -> str:
    return _FILLS[index % len(_FILLS)]


def extent(label: str, size: float) -> tuple[float, float]:
    """Width and height in points."""
    parser, font = MathTextParser("path"), FontProperties(size=size)
    boxes = [parser.parse(line, 72, font) for line in label.split("\n")]
    return max(box.width for box in boxes), sum(box.height + size / 3 for box in boxes)


class Labels:
    """Places labels on axes whose size and limits are final."""

    def __init__(self, axes: Axes) -> None:
        self._axes = axes
        self._legend: list[str] = []
        self._points = np.array(axes.bbox.size) * 72 / axes.figure.dpi

    def inside(self, label: str, mask: Mask, backing: str = "none") -> None:
        """Label the region that `mask[x, y]` covers on the axes, or number it for the legend."""
        cell = self._points / mask.shape
        for size in _SIZES:
            needed = (np.array(extent(label, size)) + 6) / cell
            if (centre := _roomiest(mask, needed)) is not None:
                box = {"facecolor": backing, "linewidth": 0, "pad": 1}
                place: dict = {"transform": self._axes.transAxes, "ha": "center", "va": "center"}
                self._axes.text(*centre, label, fontsize=size, zorder=5, bbox=box, **place)
                return
        for side in (14, 7, 3, 0):
            if (centre := _roomiest(mask, np.maximum(side / cell, 1))) is not None:
                self.numbered(label, centre, apart=side < 14)
                return

    def numbered(self, label: str, at: Sequence[float], apart: bool = False) -> None:
        """A number for the legend at a point in axes fractions, or with `apart` beside it."""
        if label not in self._legend:
            self._legend.append(label)
        inwards = [16 if x < 0.75 else -16 for x in at]
        self._axes.annotate(
            str(self._legend.index(label) + 1),
            (at[0], at[1]),
            (inwards[0], inwards[1]) if apart else (0, 0),
            xycoords="axes fraction",
            textcoords="offset points",
            arrowprops={"arrowstyle": "-", "linewidth": 0.6, "shrinkB": 0} if apart else None,
            **_BADGE,
        )

    def finish(self, lowest: Axes) -> None:
        """Write the legend below the lowest axes of the figure."""
        depth = 46.0
        for number, label in enumerate(self._legend, 1):
            height = max(extent(label, _LEGEND_SIZE)[1], 14) + 5
            place: dict = {"xycoords": "axes fraction", "textcoords": "offset points"}
            middle = -depth - height / 2
            lowest.annotate(str(number), (0, 0), (6, middle), **place, **_BADGE)
            lowest.annotate(label, (0, 0), (20, middle), va="center", size=_LEGEND_SIZE, **place)
            depth += height


_BADGE: dict = {
    "ha": "center",
    "va": "center",
    "fontsize": 9,
    "zorder": 6,
    "bbox": {"boxstyle": "circle,pad=0.25", "facecolor": "white", "linewidth": 0.6},
}


def _roomiest(mask: Mask, needed: np.ndarray) -> tuple[float, float] | None:
    """The centre, in fractions, at which a box of `needed` cells has most room in the mask."""
    outside = np.pad((~mask).cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    best = None
    for spare in range(0, min(mask.shape), 4):
        w, h = np.ceil(needed).astype(int) + spare
        if w > mask.shape[0] or h > mask.shape[1]:
            break
        blocked = outside[w:, h:] - outside[:-w, h:] - outside[w:, :-h] + outside[:-w, :-h]
        corners = np.argwhere(blocked == 0)
        if not len(corners):
            break
        x, y = corners[np.square(corners - corners.mean(axis=0)).sum(axis=1).argmin()]
        best = (x + w / 2) / mask.shape[0], (y + h / 2) / mask.shape[1]
    return best

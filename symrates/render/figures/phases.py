"""The picture of a derivation: how its rate depends on the parameters.

Two parameters give a phase diagram, one gives the exponents against it, and none gives the rate
and the tuning against the scale.
"""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import matplotlib
import numpy as np
import sympy as sp
from matplotlib.figure import Figure

from symrates.errors import InputError
from symrates.problem.model import Problem
from symrates.problem.nodes import node
from symrates.render.figures.inline import Picture, plotted
from symrates.render.figures.phase_labels import Lettering, areas_of, math
from symrates.render.figures.phase_line import draw_line
from symrates.render.figures.phase_plane import draw_plane
from symrates.render.figures.regions import values
from symrates.render.figures.saving import figure_file, figure_format
from symrates.results import Derivation, in_own_symbols

_ASYMP = math(r"\asymp")
_STYLE: dict = {
    "font.family": "STIXGeneral",
    "font.size": 11,
    "mathtext.fontset": "cm",
    "hatch.color": "#c4c4c4",
    "axes.linewidth": 0.7,
    "savefig.bbox": "tight",
}


def plot(derivation: Derivation, path: str | os.PathLike[str] | None = None) -> Picture | None:
    """Draw a derivation to a .png, .pdf or .svg file, or with no path into the notebook."""
    return plotted(partial(_write, derivation), path)


def write_strip(
    derivation: Derivation, parameter: sp.Symbol, inches: float, path: str | os.PathLike[str]
) -> None:
    """Only the rate of each case, along the one parameter that the cases depend on."""
    with _styled(path) as figure:
        draw(derivation, figure, strip=(parameter, inches))


def _write(derivation: Derivation, path: str | os.PathLike[str]) -> None:
    check_drawable(derivation.problem, path)
    with _styled(path) as figure:
        draw(derivation, figure)


@contextmanager
def _styled(path: str | os.PathLike[str]) -> Iterator[Figure]:
    # Embedding Matplotlib's Computer Modern in a PDF logs a harmless remark on the fonts' dates.
    logging.getLogger("fontTools.ttLib.tables._h_e_a_d").setLevel(logging.ERROR)
    with figure_file(path) as figure:
        matplotlib.rcParams.update(_STYLE)  # until the file is written
        yield figure


def check_drawable(problem: Problem, path: str | os.PathLike[str]) -> None:
    """Refuse, before any work, a path that is no picture's or a problem with too many axes."""
    figure_format(path)
    names = [symbol.name for symbol in problem.parameters]
    if len(names) > 2:
        raise InputError(
            f"a picture shows at most two parameters, and this problem has {len(names)} "
            f"({', '.join(names)}); fix the others, as with "
            + " ".join(f"--set {name}=VALUE" for name in names[2:])
        )


def draw(
    derivation: Derivation, figure: Figure, *, strip: tuple[sp.Symbol, float] | None = None
) -> None:
    """Draw on an empty figure. Axis labels and legends lie outside it, for a tight bounding box."""
    problem = derivation.problem
    # Cases come in the caller's own SymPy symbols, and assumptions in the problem's.
    derivation = in_own_symbols(derivation, {own: x for x, own in problem.own_symbols.items()})
    figure.set_layout_engine("none")  # labels are fitted to axes of a known size
    lettering = Lettering(derivation)
    parameters = sorted(problem.parameters, key=lambda symbol: lettering.order.index(symbol.name))
    facts = [fact.value for fact in problem.assume]
    facts += [node(sp.Gt, [symbol, sp.S.Zero]) for symbol in parameters if symbol.is_positive]
    allowed = node(sp.And, facts or [sp.true])
    areas = areas_of(derivation, lettering)
    if strip is not None:
        draw_line(figure, problem, strip[0], allowed, areas, lettering, strip_width=strip[1])
    elif len(parameters) == 2:
        draw_plane(figure, parameters, allowed, areas, lettering)
    elif parameters:
        draw_line(figure, problem, parameters[0], allowed, areas, lettering)
    else:
        _draw_against_scale(figure, derivation, lettering)


def _draw_against_scale(figure: Figure, derivation: Derivation, lettering: Lettering) -> None:
    """Log-log curves of the rate and the tuning, with every other symbol at 1."""
    problem = derivation.problem
    case = next((case for case in derivation.cases if case.rate is not None), None)
    if case is None or case.rate is None:
        raise InputError("there is no rate to draw, and no parameter to draw the cases against")
    symbol = problem.scale_symbol or problem.keep[0]
    curves = {"rate": case.rate}
    curves |= {math(lettering.tex(x)): tuning.order for x, tuning in case.tuning.items()}
    others = set().union(*(curve.free_symbols for curve in curves.values())) - {symbol}
    x = np.logspace(1, 8, 200) ** (1 if problem.scale in (None, problem.scale_symbol) else -1)
    figure.set_size_inches(5.4, 3.4)
    axes = figure.add_axes((0, 0, 1, 1), xscale="log", yscale="log", xlim=(x.min(), x.max()))
    for i, (name, curve) in enumerate(curves.items()):
        y = np.broadcast_to(values(curve, dict.fromkeys(others, 1.0) | {symbol: x}), x.shape)
        style = {"dashes": (2 + 2 * i, 3), "linewidth": 1.3} if i else {"linewidth": 2.2}
        axes.plot(x, y, label=f"{name} {_ASYMP} {lettering.label(curve)}", **style)
    axes.set_xlabel(math(lettering.tex(symbol)), size=13)
    at_one = ", ".join(lettering.tex(other) for other in sorted(others, key=str))
    axes.set_ylabel(f"order, at {math(f'{at_one} = 1')}" if others else "order")
    axes.grid(color="#e0e0e0", linewidth=0.6)
    axes.legend(loc="upper left", bbox_to_anchor=(0, -0.16), frameon=False, fontsize=13)

"""Matplotlib figures as files. The same figure gives the same bytes, whatever the user's settings.

with figure_file("rate.pdf") as figure:
    figure.add_subplot().loglog(sizes, errors)
"""

from __future__ import annotations

import contextlib
import io
import os
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symrates.errors import InputError
from symrates.problem.messages import printable
from symrates.render.files import write_atomically

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which readers with any colour vision can tell apart.
BLUE, RED, GREEN = "#0072B2", "#D55E00", "#009E73"
COLOURS = BLUE, RED, GREEN, "#CC79A7", "#E69F00", "#56B4E9"
#: The formats, each with the metadata that would make its output vary.
_FORMATS: dict[str, dict[str, Any]] = {
    "png": {},
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
}
# Type 42 fonts, since journals refuse Matplotlib's default Type 3.
_STYLE = {"svg.hashsalt": "symrates", "pdf.fonttype": 42, "savefig.dpi": 200}
# Matplotlib's settings and its parser of formulas are shared by all threads.
_DRAWING = threading.RLock()


def figure_format(path: str | os.PathLike[str]) -> str:
    """The format that a path asks for. Call it before long work, to refuse a bad path early."""
    name, target = printable(os.fspath(path)), Path(path)
    kind = target.suffix.lower().removeprefix(".")
    if kind not in _FORMATS:
        raise InputError(f"cannot draw {name}: its name must end in .png, .pdf or .svg")
    if not os.path.isdir(target.parent):
        raise InputError(f"cannot write {name}: its folder does not exist")
    return kind


@contextlib.contextmanager
def figure_file(
    path: str | os.PathLike[str], size: tuple[float, float] = (6.4, 4.4)
) -> Iterator[Figure]:
    """An empty figure of `size` inches, written to `path` once it has been drawn."""
    kind = figure_format(path)
    import matplotlib.style
    from matplotlib.figure import Figure

    with _DRAWING, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # a title in another script
        figure = Figure(size, layout="constrained")
        yield figure
        data = io.BytesIO()
        figure.savefig(data, format=kind, metadata=_FORMATS[kind])
    write_atomically(path, data.getvalue())


def log_log_axes(
    figure: Figure, xlabel: str, ylabel: str, place: tuple[int, int, int] = (1, 1, 1)
) -> Axes:
    """The labels are text, never mathematics: they may be a user's column names."""
    axes = figure.add_subplot(*place, xscale="log", yscale="log")
    axes.set_xlabel(xlabel, parse_math=False)
    axes.set_ylabel(ylabel, parse_math=False)
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    return axes

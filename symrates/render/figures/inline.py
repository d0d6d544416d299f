"""A plot that is given no path: it shows in the notebook, and can be saved later."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

#: Writes a figure to a file, in the format that the file's name asks for.
Draw = Callable[[str | os.PathLike[str]], None]


def plotted(draw: Draw, path: str | os.PathLike[str] | None) -> Picture | None:
    """The body of every `plot(path=None)`."""
    if path is None:
        return Picture(draw)
    draw(path)
    return None


class Picture:
    """As with Matplotlib, it shows in the cell that makes it, also from a loop, and only once."""

    def __init__(self, draw: Draw) -> None:
        self._draw = draw
        with tempfile.TemporaryDirectory() as folder:
            draw(path := Path(folder, "picture.png"))
            self.png = path.read_bytes()
        self._shown_in_cell: int | None = None
        self._ipython_display_()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .png, .pdf or .svg file."""
        self._draw(path)

    def __repr__(self) -> str:
        return "<Picture: a notebook shows it, and .save(path) writes it>"

    def _repr_png_(self) -> bytes:
        return self.png

    def _ipython_display_(self) -> None:
        shell: Any = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
        if shell and shell.execution_count != self._shown_in_cell:
            from IPython.display import Image, display

            self._shown_in_cell = shell.execution_count
            display(Image(self.png, retina=True))

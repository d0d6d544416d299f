"""The pictures of a section, drawn at the size at which they are printed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import sympy as sp

from symrates.appendix.style import Style
from symrates.problem.nodes import conjuncts
from symrates.results import Derivation

if TYPE_CHECKING:
    from symrates.appendix.sections import Section

#: Shares of a line in one column. Each leaves room for the number of a proposition.
_HALF, _MOST, _ALL = 0.43, 0.7, 0.86
#: The inches that a whole line has in a strip, which is printed somewhat smaller than it is drawn.
_STRIP = 7.7


@dataclass(frozen=True)
class Picture:
    name: str
    data: bytes
    #: The parameters against which it shows the cases.
    axes: tuple[sp.Symbol, ...] = ()
    #: Whether it only names the rate of each case, along one axis.
    is_strip: bool = False
    #: The share of a line that it takes.
    share: float = 1.0


def pictures_of(
    section: Section, derivation: Derivation, style: Style, *, is_alone: bool
) -> Iterator[tuple[str, Picture]]:
    """A problem that `is_alone` in its appendix has room for the curves of its exponents."""
    paint: Callable[[Path], object]
    if axes := _axes(section):
        from symrates.render.figures.phases import plot, write_strip

        has_curves = is_alone and len(section.parameters) == 1 and not section.problem.keep
        is_strip = len(axes) == 1 and not has_curves
        is_small = is_strip and len(section.cases) + len(section.gaps) == 2
        share = (_HALF if is_small else _MOST) * (2 if style.has_two_columns else 1)
        paint = partial(plot, derivation)
        if is_strip:
            paint = partial(
                write_strip, derivation, axes[0], _STRIP * (_HALF if is_small else _MOST)
            )
        name = f"{section.key}-phases.pdf"
        yield "phases", Picture(name, _painted(paint), axes, is_strip, min(share, _ALL))
    if (experiment := section.experiment) and experiment.keys[0] == section.key:
        from symrates.render.figures.simulation import draw_side_by_side

        paint = partial(draw_side_by_side, experiment.runs, style.inches)
        yield "simulation", Picture(f"{section.key}-simulation.pdf", _painted(paint))


def _axes(section: Section) -> tuple[sp.Symbol, ...]:
    """None for a single case, and one where no other parameter bears on the cases."""
    regions = [case.when for case in section.cases] + [gap.when for gap in section.gaps]
    splitting = [x for x in section.parameters if any(region.has(x) for region in regions)]
    if not splitting or len(regions) == 1 or not any(case.rate for case in section.cases):
        return ()
    others = [x for x in section.parameters if x not in splitting]
    facts = (c for formula in section.problem.assume for c in conjuncts(formula.value))
    if len(splitting) == 1 and not any(c.has(*splitting) and c.has(*others) for c in facts):
        return tuple(splitting)
    return tuple(section.parameters) if len(section.parameters) <= 2 else ()


def _painted(paint: Callable[[Path], object]) -> bytes:
    with TemporaryDirectory(prefix="symrates-") as folder:
        paint(path := Path(folder, "picture.pdf"))
        return path.read_bytes()

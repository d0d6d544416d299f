"""Simulations on the same samples, which share one table and one figure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from symrates.appendix.style import Style

if TYPE_CHECKING:
    from symrates.appendix.sections import Section
    from symrates.measure.simulation.result import Simulation

#: The em that a table takes for the sizes and the best choice, and for each bound.
_SHARED_COLUMNS, _OWN_COLUMNS = 15.0, 7.7


@dataclass(frozen=True)
class Experiment:
    #: Of its sections. The first holds the table and the figure.
    keys: tuple[str, ...]
    runs: tuple[Simulation, ...]


def experiments_of(sections: Sequence[Section], style: Style) -> dict[str, Experiment]:
    """By the key of each section that has a simulation."""
    most = max(int((style.width - _SHARED_COLUMNS) / _OWN_COLUMNS), 1)
    groups: dict[object, list[tuple[str, Simulation]]] = {}
    for section in sections:
        if run := section.simulation:
            best = tuple((row.size, row.best_lam, row.best_risk) for row in run.rows)
            alike = section.problem.scale, section.proof.letters.bound, best
            groups.setdefault(alike, []).append((section.key, run))
    found = [
        Experiment(*zip(*group[i : i + most], strict=True))
        for group in groups.values()
        for i in range(0, len(group), most)
    ]
    return {key: experiment for experiment in found for key in experiment.keys}

"""Questions about a case's parameters, whose answers let the proof leave things out."""

from __future__ import annotations

import math
from collections.abc import Sequence

import sympy as sp

from symrates.certificate import Cell, Certificate
from symrates.certificate.exponents import Cube, Exponent
from symrates.certificate.inequalities import Form
from symrates.certificate.signs import Parameters, Signs
from symrates.engine.space import intersection


class CaseSigns:
    """Each answer is True only if the checker's arithmetic proves it for a whole region."""

    def __init__(self, certificate: Certificate) -> None:
        self._certificate = certificate
        self._parameters = Parameters([certificate], math.inf)
        self._case = self._parameters.cubes(certificate.when)
        self._signs: dict[int, list[Signs]] = {}

    def _on(self, cell: Cell) -> list[Signs]:
        if id(cell) not in self._signs:
            cubes = (intersection(cell.region, cell.implied, cube) for cube in self._case)
            self._signs[id(cell)] = [Signs(self._parameters, c) for c in cubes if all(c.values())]
        return self._signs[id(cell)]

    def is_bounded(self, cell: Cell, form: Form, *, strictly: bool) -> bool:
        return all(signs.below_zero(form, strictly=strictly) for signs in self._on(cell))

    def is_positive(self, cell: Cell, exponent: Exponent) -> bool:
        return all(signs.first_positive([exponent], True) for signs in self._on(cell))

    def _lies_within(self, cubes: Sequence[Cube]) -> bool:
        return all(self._parameters.reals.is_empty(cube, cubes) for cube in self._case)

    def needed_cells(self) -> list[Cell]:
        """Enough of the cells to cover the case."""
        cells = list(self._certificate.cells)
        for cell in reversed(self._certificate.cells):
            others = [other for other in cells if other is not cell]
            if others and self._lies_within([other.region for other in others]):
                cells = others
        return cells

    def within_case(self, cells: Sequence[Cell]) -> sp.Basic:
        """Where the cells lie, less what the case says already."""
        cubes = [
            {f: signs for f, signs in cell.region.items() if not self._lies_within([{f: signs}])}
            for cell in cells
        ]
        return self._certificate.notation.region(cubes)

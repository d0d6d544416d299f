"""Questions about a case's parameters, whose answers let the proof leave things out."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from copy import copy
from functools import cache

import sympy as sp

from symrates.certificate import Cell, Certificate
from symrates.certificate.signs import Parameters, Rejected, Signs
from symrates.growth.exponents import Cube, Exponent, Factor
from symrates.growth.forms import Form
from symrates.regions.space import bit, intersection


class CaseSigns:
    """Each answer is True only if the checker's arithmetic proves it for a whole region."""

    def __init__(self, certificate: Certificate) -> None:
        self._certificate = certificate
        self._parameters = Parameters([certificate], math.inf)
        self._case = self._parameters.cubes(certificate.when)
        self._signs: dict[int, list[Signs]] = {}

    def _signs_on(self, cube: Cube) -> Signs:
        """The proof asks about factors on which the cell is silent, so z3 is told the cube too."""

        def possible(factor: Factor) -> set[int]:
            is_empty = self._parameters.reals.is_empty
            return {s for s in (-1, 0, 1) if not is_empty(intersection(cube, {factor: bit(s)}))}

        narrowed = copy(self._parameters)
        narrowed.assumed = cache(possible)
        return Signs(narrowed, cube)

    def _holds(self, cell: Cell, question: Callable[[Signs], bool]) -> bool:
        if id(cell) not in self._signs:
            cubes = (intersection(cell.region, cell.implied, cube) for cube in self._case)
            self._signs[id(cell)] = [self._signs_on(cube) for cube in cubes if all(cube.values())]
        try:
            return all(map(question, self._signs[id(cell)]))
        except Rejected:  # a denominator may vanish
            return False

    def is_bounded(self, cell: Cell, form: Form, *, strictly: bool) -> bool:
        return self._holds(cell, lambda signs: signs.below_zero(form, strictly=strictly))

    def is_positive(self, cell: Cell, exponent: Exponent) -> bool:
        return self._holds(cell, lambda signs: signs.first_positive([exponent], True))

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

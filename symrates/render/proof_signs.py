"""Questions about a case's parameters, whose answers let the proof leave things out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import sympy as sp

from symrates.certificate import Cell, Certificate
from symrates.certificate.exponents import Exponent
from symrates.certificate.inequalities import Form
from symrates.certificate.signs import Judge, Rejected, all_of, one_of

_SECONDS = 30


class Signs:
    """Each answer is True only if it is proved for the whole of a region."""

    def __init__(self, certificate: Certificate) -> None:
        self._certificate = certificate
        self._judge = Judge(certificate, _SECONDS)
        self._case = self._judge.condition(certificate.when)

    def _holds(self, statement: str, cell: Cell | None = None) -> bool:
        region = all_of([self._case, self._judge.region(cell.region if cell else {})])
        try:
            self._judge.confirm(region, [statement], "")
        except (Rejected, TimeoutError):
            return False
        return True

    def is_bounded(self, cell: Cell, form: Form, *, strictly: bool) -> bool:
        return self._holds(self._judge.below_zero(form, strictly=strictly), cell)

    def is_positive(self, cell: Cell, exponent: Exponent) -> bool:
        return self._holds(self._judge.first_positive([exponent], True), cell)

    def needed_cells(self) -> list[Cell]:
        """Enough of the cells to cover the case."""
        cells = list(self._certificate.cells)
        for cell in reversed(self._certificate.cells):
            others = [other for other in cells if other is not cell]
            if others and self.cover(others):
                cells = others
        return cells

    def cover(self, cells: Iterable[Cell]) -> bool:
        return self._holds(one_of(self._judge.region(cell.region) for cell in cells))

    def within_case(self, cells: Sequence[Cell]) -> sp.Basic:
        """Where the cells lie, less what the case says already."""
        cubes = [
            {f: s for f, s in cell.region.items() if not self._holds(self._judge.region({f: s}))}
            for cell in cells
        ]
        return self._certificate.notation.region(cubes)

"""How far a formula is from the data, as a function of its constants.

The misfit of a row is log(formula / y), and the loss is Huber's: quadratic up to a misfit of WIDTH,
and linear beyond. So a few wild rows move the fit little.

The search runs in *coordinates*. An exponent is its own coordinate. Any other constant is a
*factor*, which may be of any magnitude: it is `sign * exp(coordinate)`. Arrays of coordinates have
a row for each of many fits, and `signs` is 0 at the exponents.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from symrates.measure.curve import Counts, Floats
from symrates.measure.model.arrays import Program

WIDTH = 1e-3


@dataclass(frozen=True)
class Law:
    program: Program
    constants: Sequence[str]
    #: With one value for each row of the table; or, if each fit has its own rows, a row of them.
    columns: Mapping[str, Floats]
    log_y: Floats

    def __len__(self) -> int:
        return self.log_y.shape[-1]

    def rows(self, chosen: Counts) -> Law:
        columns = {name: column[chosen] for name, column in self.columns.items()}
        return replace(self, columns=columns, log_y=self.log_y[chosen])

    def fits(self, chosen: Counts) -> Law:
        """The data of some of the fits."""
        return self.rows(chosen) if self.log_y.ndim == 2 else self

    def positive_signs(self) -> Floats:
        """With every factor positive. The c of 2^(c*n) is a factor, not an exponent."""
        steps, exponents = self.program.steps, set[str]()
        for node, arguments, _ in steps:
            if node.is_Pow and steps[arguments[1]].names.isdisjoint(self.columns):
                exponents |= steps[arguments[1]].names
        return np.array([float(name not in exponents) for name in self.constants])

    def steps(self, values: Floats) -> list[Any]:
        """The value of each step of the program, at these values of the constants."""
        constants = dict(zip(self.constants, values.T[:, :, None], strict=True))
        return self.program.values({**self.columns, **constants})

    @np.errstate(all="ignore")
    def misfits(self, coordinates: Floats, signs: Floats) -> tuple[Floats, Floats]:
        """The misfits by fit and row, and their derivatives by fit, coordinate and row."""
        values = values_at(coordinates, signs)
        steps = self.steps(values)
        misfits = np.log(steps[-1]) - self.log_y
        found = self.program.derivatives(steps, self.constants, 1 / steps[-1])
        slopes = np.empty((len(values), len(self.constants), len(self)))
        chain = np.where(signs, values, 1.0)
        for k, name in enumerate(self.constants):
            np.multiply(found[name], chain[:, k, None], out=slopes[:, k])
        if not np.isfinite(slopes.sum()):  # as where a term has underflowed to 0
            np.nan_to_num(slopes, copy=False, posinf=0.0, neginf=0.0)
        return misfits, slopes


@np.errstate(all="ignore")
def values_at(coordinates: Floats, signs: Floats) -> Floats:
    return np.where(signs, signs * np.exp(coordinates), coordinates)


def loss(misfits: Floats, weights: Floats | float = 1.0) -> Floats:
    """Huber's loss over WIDTH, for each fit; infinite where the formula has no positive value."""
    size = abs(misfits)
    inner = np.minimum(size, WIDTH)
    total = (weights * (size - inner + inner * inner / (2 * WIDTH))).sum(axis=-1)
    return np.where(np.isnan(total), np.inf, total)

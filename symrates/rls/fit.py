"""What the solvers return."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from symrates.rls.inputs import Floats, as_points

EPSILON = float(np.finfo(float).eps)
#: Lambdas are clipped to this range, so that their squares stay finite. Its ends act as 0 and
#: infinity on a kernel matrix in double precision.
LAMBDA_RANGE = (1e-100, 1e100)


@dataclass(frozen=True)
class Batch:
    """One method's solutions for some lambdas, which share the work of a prediction."""

    method: str
    #: For each lambda, the estimated root mean square error of predictions, relative to that of y.
    #: It is infinite where the method does not apply.
    errors: Floats
    #: Maps points, and positions in `errors`, to one row of predictions for each position.
    evaluate: Callable[[Floats, list[int]], Floats]


@dataclass(frozen=True, eq=False)
class Fit:
    """The RLS estimators of one sample along a path of lambdas."""

    lams: Floats
    #: For each lambda, the batch that solved it and its position there.
    solutions: tuple[tuple[Batch, int], ...] = field(repr=False)
    #: The solvers saw y divided by this.
    unit: float = field(default=1.0, repr=False)

    @property
    def methods(self) -> tuple[str, ...]:
        """For each lambda: "toeplitz", "spline", "split" or "dense"."""
        return tuple(batch.method for batch, _ in self.solutions)

    @property
    def errors(self) -> Floats:
        """For each lambda, the estimated error from truncation and rounding.

        It is the root mean square error of predictions, relative to that of y or, where it
        extrapolates far beyond y, of the estimator.
        """
        return np.array([batch.errors[position] for batch, position in self.solutions])

    def predict(self, x_new: ArrayLike) -> Floats:
        """The estimators at `x_new`, with shape (len(lams), len(x_new))."""
        x = as_points(x_new, "x_new")
        predictions = np.empty((self.lams.size, x.size))
        if x.size:
            for batch in {id(batch): batch for batch, _ in self.solutions}.values():
                rows = [row for row, (owner, _) in enumerate(self.solutions) if owner is batch]
                predictions[rows] = batch.evaluate(x, [self.solutions[row][1] for row in rows])
        predictions *= self.unit
        return predictions


def relative_to(y: Floats, errors: Floats) -> Floats:
    """Errors as fractions of the root mean square of y."""
    return errors / (np.sqrt(np.mean(y * y)) or 1.0)

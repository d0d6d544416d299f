"""The search, in floats, for weights under which polynomials add up to a plainly negative one.

It only proposes. Each polynomial is a column of coefficients, and the weights are a ray along which
a linear programme is unbounded.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
_TOLERANCE = 1e-9
_MOST_PIVOTS = 300
# A pivot on a tableau of this many entries takes about as long as a tick of the covering.
_ENTRIES_PER_TICK = 10_000


def block(height: int, rows: Sequence[Sequence[int]], values: Sequence[float]) -> Matrix:
    """One column for each list of rows, with the values in those rows."""
    matrix = np.zeros((height, len(rows)))
    matrix[rows, np.arange(len(rows))[:, None]] = values
    return matrix


def ray(
    blocks: Sequence[Matrix],
    signs: Sequence[int],
    strict: Sequence[bool],
    tick: Callable[[], object],
) -> tuple[list[int], list[int]] | None:
    """The columns with a positive weight, and rows whose vanishing fixes their ratios.

    No row of the weighted sum is positive, and either one is negative or a strict block counts.
    """
    widths = [matrix.shape[1] for matrix in blocks]
    whole = np.hstack(blocks) * np.repeat(signs, widths)
    whole /= np.abs(whole).max(axis=1, initial=1e-300)[:, None]
    binding = np.flatnonzero(whole.max(axis=1) > 0)
    height, width = len(binding), whole.shape[1]
    tableau = np.zeros((height + 1, width + 1))
    body, costs, limits = tableau[:-1, :-1], tableau[-1], tableau[:-1, -1]
    body[:], costs[:-1] = whole[binding], whole.sum(axis=0) - np.repeat(strict, widths)
    # The rays are the same whatever the limits are, and irregular ones keep the pivots from ties.
    limits[:] = 1 + np.arange(height) * 0.618034 % 1
    # A row's slack is named by the complement of its index.
    basic, nonbasic = (~binding).tolist(), list(range(width))
    with np.errstate(all="ignore"):
        for step in range(_MOST_PIVOTS):
            if step % (1 + _ENTRIES_PER_TICK // tableau.size) == 0:
                tick()
            # The steepest edge. The last cost is the gain so far, which is not negative.
            j = (costs / np.sqrt(np.add.reduce(tableau * tableau, initial=1))).argmin()
            if j == width or not costs[j] < -_TOLERANCE:
                return None
            column = tableau[:, j].copy()
            i = (column[:-1] / limits).argmax() if height else -1
            if not column[i] > _TOLERANCE:
                growing = [
                    nonbasic.pop(j),
                    *(basic[k] for k in np.flatnonzero(column[:-1] < -_TOLERANCE)),
                ]
                return [k for k in growing if k >= 0], [~k for k in nonbasic if k < 0]
            tableau[:, j], tableau[i, j] = 0, 1
            row = tableau[i] / column[i]
            tableau -= column[:, None] * row
            tableau[i] = row
            basic[i], nonbasic[j] = nonbasic[j], basic[i]
    return None

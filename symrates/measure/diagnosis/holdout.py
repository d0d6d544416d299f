"""Exact RLS on random subsamples, tested on the rows that each leaves out."""

from __future__ import annotations

from functools import partial

import numpy as np

from symrates.measure.time_limit import TimeLimit
from symrates.rls.inputs import Floats

#: The largest subsample takes this share of the rows.
_TRAINING = 0.8
_SMALLEST = 20
#: Each size gets this many repeats, or fewer where they would add up to more than so many rows.
_REPEATS, _FEWEST_REPEATS, _ROWS = 40, 2, 6000


def subsample_sizes(rows: int) -> list[int]:
    """Round numbers that double."""
    largest = _TRAINING * rows
    unit = 10 ** int(np.log10(largest) - 1)
    top = int(largest // unit * unit)
    return [top >> shift for shift in range(top.bit_length(), -1, -1) if top >> shift >= _SMALLEST]


def measure_error(
    gram: Floats, y: Floats, size: int, lam: float, rng: np.random.Generator, limit: TimeLimit
) -> tuple[float, float]:
    """The mean squared test error, and its standard error. `gram` is centred."""
    repeats = int(np.clip(_ROWS // size, _FEWEST_REPEATS, _REPEATS))
    losses = np.ma.masked_all((repeats, len(y)))
    for row in losses:
        train, test = np.split(rng.permutation(len(y)), [size])
        predictions = limit.wait_for(partial(fit_and_predict, gram, y, train, lam))
        row[test] = np.mean((predictions[test] - y[test]) ** 2, axis=1)
    # Both the choice of training rows and that of test rows add to the variance.
    by_repeat, by_row = losses.mean(axis=1), losses.mean(axis=0).compressed()
    variance = by_repeat.var(ddof=1) / repeats + by_row.var(ddof=1) / by_row.size
    return float(by_repeat.mean()), float(np.sqrt(variance))


def fit_and_predict(gram: Floats, y: Floats, train: Floats, lam: float) -> Floats:
    """RLS with an intercept that is not penalised, at every row of `gram`."""
    system = gram[np.ix_(train, train)]
    system.flat[:: train.size + 1] += train.size * lam
    solved = np.linalg.solve(system, np.column_stack([np.ones(train.size), y[train]]))
    intercept = solved[:, 1:].sum(axis=0) / solved[:, 0].sum()
    return gram[train].T @ (solved[:, 1:] - solved[:, :1] * intercept) + intercept

"""Intervals from refitting the model with the rows reweighted at random.

Each refit gives every row an exponential weight (the Bayesian bootstrap). Unlike drawing rows, that
never leaves a small table with too few different ones. A long table is instead refitted on random
subsets, and their spread is scaled down to its length.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from symrates.measure.curve import Floats
from symrates.measure.model.descent import descend
from symrates.measure.model.law import Law, loss, values_at
from symrates.measure.model.search import simpler_fits
from symrates.measure.time_limit import TimeLimit

REFITS = 600
#: The usual rows of a subset; the number beyond which fewer refits are made; the most in memory.
_SUBSET_ROWS, _MANY_ROWS, _HELD = 1500, 10_000, 1_000_000


@dataclass(frozen=True)
class Refits:
    #: The constants of each refit, and then of the `simpler` fits, which every interval takes in.
    values: Floats
    simpler: int
    confidence: float
    #: What the spread of the refits is multiplied by.
    stretch: float

    def interval(self, estimate: float, samples: Floats) -> tuple[float, float]:
        """For any quantity, from its value at the fit and at each refit."""
        refits, others = np.split(samples, [len(samples) - self.simpler])
        low, high = np.nanquantile(refits, [(1 - self.confidence) / 2, (1 + self.confidence) / 2])
        rounding = 1e-10 * abs(estimate)
        below, above = max(estimate - low, rounding), max(high - estimate, rounding)
        ends = [estimate - self.stretch * below, estimate + self.stretch * above, *others]
        return float(np.nanmin(ends)), float(np.nanmax(ends))


def refit(
    law: Law,
    point: Floats,
    signs: Floats,
    confidence: float,
    rng: np.random.Generator,
    limit: TimeLimit,
) -> Refits:
    # A factor that has sunk to nothing has no slope left to bring it back, so it starts higher.
    start = np.where(signs, np.fmax(point, np.log(noticeable(law, point, signs))), point)
    if not np.isfinite(loss(law.misfits(start[None], signs)[0])).all():
        start = point
    rows, spare, size = len(law), len(law) - len(point), _subset_size(law, point, signs)
    count, found = REFITS if size <= _MANY_ROWS else REFITS // 3, []
    for batch in np.array_split(np.arange(count), min(count, 1 + count * size // _HELD)):
        if size < rows:
            data, weights = law.rows(rng.integers(rows, size=(len(batch), size))), np.ones(1)
        else:
            data, weights = law, rng.exponential(size=(len(batch), rows))
        found.append(descend(data, np.tile(start, (len(batch), 1)), signs, weights, limit)[0])
    # Student's allowance for few rows, as for a mean.
    level = (1 + confidence) / 2
    stretch = stdtrit(spare, level) / ndtri(level) * np.sqrt(size / spare)
    simpler = simpler_fits(law, start, signs, confidence, limit)
    values = values_at(np.concatenate([*found, simpler]), signs)
    return Refits(values, len(simpler), confidence, float(stretch))


def _subset_size(law: Law, point: Floats, signs: Floats) -> int:
    """Enough rows that a subset has several even of those that few others resemble."""
    if len(law) <= _SUBSET_ROWS:
        return len(law)
    (slopes,) = law.misfits(point[None], signs)[1]
    slopes /= np.maximum(np.linalg.norm(slopes, axis=1, keepdims=True), 1e-300)
    leverage = (np.linalg.pinv(slopes @ slopes.T, hermitian=True) @ slopes * slopes).sum(axis=0)
    return int(np.clip(5 * len(law) * leverage.max(), _SUBSET_ROWS, len(law)))


@np.errstate(all="ignore")
def noticeable(law: Law, point: Floats, signs: Floats) -> Floats:
    """For each factor, about the least value at which the data could show it."""
    (misfits,), (slopes,) = law.misfits(point[None], signs)
    noise = max(abs(misfits).mean(), 1e-12)
    least = np.exp(point) * noise / np.linalg.norm(slopes, axis=1)
    return np.where(np.isfinite(least), least, np.exp(point)).clip(1e-300, 1e300)


def constant_intervals(
    law: Law, point: Floats, signs: Floats, refits: Refits
) -> list[tuple[float, float]]:
    """A factor's interval is found on a scale that is linear near 0 and logarithmic beyond."""
    intervals = []
    units, values = noticeable(law, point, signs), values_at(point, signs)
    for value, samples, unit, sign in zip(values, refits.values.T, units, signs, strict=True):
        if not sign:
            intervals.append(refits.interval(value, samples))
            continue
        ends = refits.interval(np.arcsinh(abs(value) / unit), np.arcsinh(abs(samples) / unit))
        with np.errstate(over="ignore"):
            low, high = sorted(sign * unit * np.sinh([ends[0] * (ends[0] > 0.01), ends[1]]) + 0.0)
        intervals.append((float(low), float(high)))
    return intervals

"""Many fits of one formula at once, as arrays. SciPy makes one at a time, which is far slower.

The loss is nearly a sum of absolute values, on which reweighted least squares crawls. So each row
also carries an estimate of its `pull`, the slope of its loss at the optimum, which lies in [-1, 1].
Newton's method on the coordinates and the pulls together needs only some twenty steps.
"""

from __future__ import annotations

import numpy as np

from symrates.measure.curve import Floats
from symrates.measure.model.law import WIDTH, Law, loss
from symrates.measure.time_limit import TimeLimit

#: A fit ends when a step would gain less than this share of one row's mean loss.
_GAIN = 1e-3
#: The most misfits held at once, so that the arrays stay in the processor's cache.
_BATCH = 40_000


def descend(
    law: Law, starts: Floats, signs: Floats, weights: Floats, limit: TimeLimit, steps: int = 150
) -> tuple[Floats, Floats]:
    """A local minimum of the weighted loss from each start, and the loss there."""
    signs = np.broadcast_to(signs, starts.shape)
    weights = np.broadcast_to(weights, (len(starts), len(law)))
    batches = np.array_split(np.arange(len(starts)), min(len(starts), 1 + weights.size // _BATCH))
    found = [_descend(law.fits(i), starts[i], signs[i], weights[i], limit, steps) for i in batches]
    points, losses = zip(*found, strict=True)
    return np.concatenate(points), np.concatenate(losses)


@np.errstate(all="ignore")
def _descend(
    law: Law, points: Floats, signs: Floats, weights: Floats, limit: TimeLimit, steps: int
) -> tuple[Floats, Floats]:
    misfits, slopes = law.misfits(points, signs)
    losses = loss(misfits, weights)
    best, least = points.copy(), losses.copy()
    pulls, lengths, active = np.zeros_like(misfits), np.ones(len(points)), np.arange(len(points))
    going = np.isfinite(losses)
    for _ in range(steps):
        limit.check()
        if not going.all():
            active, points, signs = active[going], points[going], signs[going]
            misfits, slopes, losses = misfits[going], slopes[going], losses[going]
            weights, pulls, lengths = weights[going], pulls[going], lengths[going]
        if not len(active):
            break
        size = np.maximum(abs(misfits), WIDTH)
        present = misfits / size  # each row's pull at this point: its sign, outside the width
        stiffness = (1 - pulls * np.trunc(present)) / size
        gradient = (slopes @ (weights * present)[..., None])[..., 0]
        curvature = (slopes * (weights * stiffness)[:, None]) @ slopes.swapaxes(1, 2)
        step = _newton_step(curvature, gradient, signs)
        change = (step[:, None] @ slopes)[:, 0]
        # Beyond these lengths the linear model of the misfits means nothing.
        reach = np.maximum(abs(change).max(axis=1) / 2, abs(step * (signs == 0)).max(axis=1) * 2)
        length = lengths / np.maximum(reach, 1)
        trial = points + length[:, None] * step
        new_misfits, new_slopes = law.fits(active).misfits(trial, signs)
        new_losses = loss(new_misfits, weights)
        # The pulls stop short of their new values, so that no row loses all its stiffness.
        pulls = np.clip(present + stiffness * change, -1, 1) * 0.9 + pulls * 0.1
        worse = ~(new_losses <= losses)
        for new, old in (trial, points), (new_misfits, misfits), (new_slopes, slopes):
            new[worse] = old[worse]
        pulls[worse] *= 0.7  # towards plain reweighting, which is slow but safe
        points, misfits, slopes = trial, new_misfits, new_slopes
        losses = np.fmin(new_losses, losses)
        lengths = np.where(worse, lengths / 3, np.minimum(2 * lengths, 1))
        best[active], least[active] = points, losses
        gain = -(gradient * step).sum(axis=1)
        going = (gain > _GAIN * losses / len(law) + 1e-18) & (lengths > 1e-5)
    return best, least


def _newton_step(curvature: Floats, gradient: Floats, signs: Floats) -> Floats:
    """The added diagonal keeps a factor that matters little from moving by more than about e^2."""
    own = np.einsum("kii->ki", curvature)
    own += 1e-11 * own + 1e-9 + abs(gradient) * np.where(signs, 0.5, 0)
    curvature[~np.isfinite(curvature).all(axis=(1, 2))] = np.eye(gradient.shape[1])
    return -np.linalg.solve(curvature, gradient[..., None])[..., 0].astype(float)

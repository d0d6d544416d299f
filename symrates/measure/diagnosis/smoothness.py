"""r, the smoothness of the target: it lies at the edge of the range of L^r.

At that edge, the target's i-th squared coefficient is about A mu_i^(2r) / i. The projections of y
on the sample's eigenvectors are taken as independent and normal, with that variance plus the
noise's. r is the maximum of their likelihood, and its interval comes from the profile likelihood.

The sample's i-th eigenvector is a blur of the population's, the more so as i nears the sample's
size. The first-order effect of that is in the model, and later projections get less weight.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from symrates.measure.diagnosis.result import Estimate
from symrates.measure.diagnosis.spectrum import Spectrum
from symrates.rls.inputs import Floats

#: The values of r that are tried. An interval that reaches the last has no upper end.
_STEP = 0.005
_GRID = np.append(np.arange(-50, 300) * _STEP, np.linspace(1.5, 4, 101)).round(3)
#: Twice the log likelihood ratio: for a 95% interval, and for a signal to count as seen.
_INTERVAL, _SIGNAL = 4.5, 12.0
#: Of the range from 0 to 1, where r matters, an interval may cover this much.
_WIDEST = 0.8
#: Projections whose indices are within this factor are pooled.
_POOL = 1.06
#: The model's relative error at a pool: this much, plus that much times its index over the size.
_MISFIT, _MISFIT_BY_BLUR = 0.1, 6.0
#: Beyond this share of the size, a projection tells only of the noise.
_MOST_BLUR = 0.25


@dataclass(frozen=True, eq=False)
class Smoothness:
    r: Estimate
    #: The squared projections of y.
    energies: Floats
    #: The two parts of their fitted variance: the target's, and the noise's.
    signal: Floats
    noise: float


def estimate_r(spectrum: Spectrum, y: Floats) -> Smoothness:
    """`y` is centred and of order 1, with one column for each target."""
    size, rank = spectrum.size, spectrum.rank
    energies = np.mean((spectrum.vectors.T @ y) ** 2, axis=1) / size
    values = spectrum.unbiased()
    laws = (values / values[0]) ** (2 * _GRID[:, None]) / np.arange(1.5, rank + 1)
    shapes = laws + _leak(laws, values) / size

    pool = pools(rank, size)
    counts = pool.sum(axis=1)
    pool = pool / counts[:, None]
    observed = pool @ energies + 1e-28
    shapes, blur = shapes @ pool[:, :rank].T, pool[:, :rank] @ np.arange(rank) / size
    # Every projection holds the noise, however little weight it gets. The 2 allows for scatter.
    most_noise = 2 * energies[size // 8 :].mean() + 1e-28
    # The weights depend on the signal's share of each pool, and that share on the fit.
    shares = np.ones(len(pool))
    for _ in range(3):
        weights = counts / (1 + counts * (shares * (_MISFIT + _MISFIT_BY_BLUR * blur)) ** 2)
        weights *= np.where(blur > _MOST_BLUR, (1 - shares) ** 2 + 1e-3, 1)
        deviances, amplitudes, noises = _profile(shapes, observed, weights, most_noise)
        best = int(np.argmin(deviances))
        variances = amplitudes[best] * shapes[best] + noises[best]
        shares = 1 - noises[best] / variances

    dispersion = max(_dispersion(observed / variances, weights, shares), 1 / y.shape[1])
    plausible = _GRID[deviances <= deviances[best] + _INTERVAL * dispersion]
    only_noise = counts.sum() * np.log(counts @ observed / counts.sum())
    if only_noise - _profile(shapes[::10], observed, counts, np.inf)[0].min() < _SIGNAL:
        r = Estimate.missing("too much noise to tell: y looks like noise to this kernel")
    else:
        r = _judged(float(_GRID[best]), float(plausible[0]), float(plausible[-1]), dispersion)
    return Smoothness(r, energies, amplitudes[best] * laws[best], float(noises[best]))


def _judged(r: float, low: float, high: float, dispersion: float) -> Estimate:
    if r <= 0:
        return Estimate.missing(
            "no power law: the target's coefficients do not fall with the eigenvalues"
        )
    low, high = (
        max(round(low - _STEP, 3), 0.0),
        round(high + _STEP, 3) if high < _GRID[-1] else np.inf,
    )
    if low > 1:  # So smooth a target is hidden by the blur of its own first coefficients.
        return Estimate(r, (1.0, np.inf))
    if min(high, 1) - low <= _WIDEST:
        return Estimate(r, (low, high))
    span = f"r may be anything from {low:.2g} " + (f"to {high:.2g}" if high < np.inf else "up")
    if dispersion > 3:
        return Estimate.missing(f"no power law: the target's coefficients scatter so that {span}")
    return Estimate.missing(f"too much noise to tell from these rows: {span}")


def _leak(laws: Floats, values: Floats) -> Floats:
    """The size times the energy that each projection takes from far earlier and later ones."""
    index = np.arange(len(values))
    squares = (values / values[0]) ** 2
    before = np.cumsum(laws / squares, axis=1) - laws / squares
    after = np.cumsum(laws[:, ::-1], axis=1)[:, ::-1] - laws
    return squares * before[:, index // 2] + after[:, np.minimum(2 * index, index[-1])]


def pools(rank: int, size: int) -> Floats:
    """One row of zeros and ones for each pool. The directions of eigenvalue 0 are one pool."""
    labels = np.floor(np.log(np.arange(1, size + 1)) / np.log(_POOL))
    labels[rank:] = -1
    # At full rank, the only such direction is the constant, which centring has emptied.
    return 1.0 * (labels == np.unique(labels[: size if rank < size - 1 else rank])[:, None])


def _profile(
    shapes: Floats, observed: Floats, weights: Floats, most_noise: float
) -> tuple[Floats, Floats, Floats]:
    """For each shape, the deviance of the best `A * shape + noise`, with that A and noise.

    Given the ratio of the two, their common factor has a closed form. The ratio is searched on a
    grid, which is then refined round the best point.
    """
    tops = shapes.max(axis=1)
    unit_shapes, rows = shapes / tops[:, None], np.arange(len(shapes))
    log_ratios, step = np.full(len(shapes), -30.0), 40.0
    for points in (21, 9, 9, 9):
        trials = log_ratios[:, None] + np.linspace(-step, step, points)
        variances = unit_shapes[:, None, :] + np.exp(trials)[..., None]
        free = (observed / variances) @ weights / weights.sum()
        factors = np.minimum(free, most_noise / np.exp(trials))
        misfit = np.log(factors) + free / factors - 1
        deviances = np.log(variances) @ weights + weights.sum() * misfit
        best = rows, deviances.argmin(axis=1)
        log_ratios, step = trials[best], 2 * step / (points - 1)
    return deviances[best], factors[best] / tops, factors[best] * np.exp(log_ratios)


def _dispersion(ratios: Floats, weights: Floats, shares: Floats) -> float:
    """How many times wider than normal ones the coefficients scatter round the law."""
    deviances = weights * (ratios - 1 - np.log(np.maximum(ratios, 0.02)))
    # The normal scatter counts as four observations, since often few stand above the noise.
    return float((shares @ deviances + 4) / (shares.sum() + 4))

"""p, the exponent of the eigenvalues: the i-th is about C i^-p.

Under that law the density of eigenvalues near t is proportional to t^(-1/p), whatever the first
few are. So 1/p is the slope of a line on log-log axes. The density is smooth even where the
eigenvalues come in steps, as they do on a sphere.
"""

from __future__ import annotations

import numpy as np

from symrates.measure.diagnosis.result import Estimate
from symrates.measure.diagnosis.spectrum import Dimensions, Spectrum
from symrates.rls.inputs import Floats

#: The line starts at this eigenvalue.
_FIRST = 8
#: The eigenvalues on the line must fall by this factor.
_LEAST_FALL = 3.0
#: A slope below this, which is p = 20, is not told from an exponential fall.
_LEAST_SLOPE = 0.05
#: The slopes of the line's two halves may differ by this share of the whole slope.
_MOST_BEND = 0.25
#: The boundary of the data adds a term that tilts the line by about this share, and fades too
#: slowly to be seen as a bend.
_BIAS = 0.04


def window(spectrum: Spectrum, dimensions: Dimensions) -> Floats:
    """Which resolutions the line is fitted to."""
    return dimensions.reliable & (dimensions.resolutions <= spectrum.values[_FIRST - 1])


def estimate_p(spectrum: Spectrum, dimensions: Dimensions) -> Estimate:
    """The interval holds the sampling error, and the change of slope along the line."""
    rank = spectrum.rank
    used = window(spectrum, dimensions)
    x, y = -np.log(dimensions.resolutions[used]), np.log(dimensions.density[used])
    if x.size < 6 or x[-1] - x[0] < np.log(_LEAST_FALL):
        if rank < 4 * _FIRST:
            return Estimate.missing(_too_fast(f"only {rank} stand above rounding"))
        return Estimate.missing(
            "no power law seen: these rows resolve too short a range of eigenvalues. Take more "
            "rows or a wider kernel"
        )
    weights = _slope_weights(x)
    slope = float(weights @ y)
    middle = int(np.searchsorted(x, (x[0] + x[-1]) / 2))
    halves = slice(middle + 1), slice(middle - 1, None)
    early, late = (float(_slope_weights(x[half]) @ y[half]) for half in halves)
    if slope < _LEAST_SLOPE:
        return Estimate.missing(_too_fast("exponentially, or faster"))
    if abs(early - late) > _MOST_BEND * slope:
        change = f"p moves from {_shown(early)} to {_shown(late)} along them"
        return Estimate.missing(
            _too_fast(change) if late < early else f"no power law in the eigenvalues: {change}"
        )
    error = _sampling_error(spectrum, dimensions.lams[used], weights)
    margin = 2 * error + abs(early - late) + _BIAS * slope
    if margin > slope / 2:
        return Estimate.missing("too few rows to tell how the eigenvalues fall")
    # The kernel's trace is finite, so p is above 1.
    return Estimate(1 / slope, (max(1 / (slope + margin), 1.0), 1 / (slope - margin)))


def _too_fast(evidence: str) -> str:
    return f"no power law: the eigenvalues fall ever faster ({evidence})"


def _shown(slope: float) -> str:
    return f"{1 / slope:.3g}" if slope > 0.01 else "over 100"


def _slope_weights(x: Floats) -> Floats:
    centred = x - x.mean()
    return centred / (centred @ centred)


def _sampling_error(spectrum: Spectrum, lams: Floats, weights: Floats) -> float:
    """The standard error of the slope, from each row's influence on it."""
    gains = spectrum.values / (spectrum.values + lams[:, None])
    terms = gains * (1 - gains)
    # The derivative of the slope by the log of each eigenvalue.
    sensitivity = (weights / terms.sum(axis=1)) @ (terms * (1 - 2 * gains))
    influence = np.einsum("ij,ij,j->i", spectrum.vectors, spectrum.vectors, sensitivity)
    return float(np.linalg.norm(influence - influence.mean()))

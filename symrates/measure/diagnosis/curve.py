"""The test error of RLS at any size, from the spectrum of one sample.

At the resolution t, RLS on m rows has the mean squared error E(t) / (1 - N2(t) / m). Here E is
the noise plus the squared bias, and N2 the sum of (mu / (mu + t))^2. The sample's leave-one-out
error gives E, and so the error at every smaller size. Larger sizes work at finer resolutions than
the sample shows, where r and p continue both functions.

That formula is exact for normal features. In few dimensions a sample leaves gaps, which multiply
the bias by a factor that depends on the share N(t) / m. It is measured at one small size, and taken
to hold at all.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from symrates.measure.diagnosis.holdout import fit_and_predict
from symrates.measure.diagnosis.result import Prediction
from symrates.measure.diagnosis.smoothness import Smoothness
from symrates.measure.diagnosis.spectrum import Dimensions, Spectrum
from symrates.rls.inputs import Floats

#: The curve is continued to this many times the sample's size.
_REACH = 1e6
#: The effective dimension may be this share of a size. At 1, lambda would be 0.
_FULLEST = 0.95
_POINTS = 2000
#: The gaps are measured on so many subsamples of so many rows, at these shares.
_DRAWS, _FEW = 100, 32
_SHARES = np.linspace(0, _FULLEST, 8)


@dataclass(frozen=True, eq=False)
class _Profile:
    """N, N2 and E on a fine grid of falling resolutions."""

    resolutions: Floats
    effective: Floats
    squared: Floats
    errors: Floats
    #: The part of E that the gaps leave alone, and their factor at each of the `_SHARES`.
    noise: float = 0.0
    gaps: Floats = field(default_factory=lambda: np.ones_like(_SHARES))

    def with_gaps(self, size: float, power: int = 1) -> Floats:
        """E as so many rows see it. The `power` -1 undoes that."""
        factors = np.interp(self.effective / size, _SHARES, self.gaps) ** power
        return self.errors + (factors - 1) * np.maximum(self.errors - self.noise, 0)

    def best(self, size: float) -> Prediction:
        solvable = self.effective < _FULLEST * size
        errors = self.with_gaps(size)[solvable] / (1 - self.squared[solvable] / size)
        best = int(np.argmin(errors))
        lam = self.resolutions[best] * (1 - self.effective[best] / size)
        return Prediction(float(lam), float(errors[best]))

    def at(self, resolutions: Floats) -> _Profile:
        """Interpolated, and constant beyond the ends."""
        places = -np.log(resolutions), -np.log(self.resolutions)
        parts = self.effective, self.squared, self.errors
        effective, squared, errors = (np.exp(np.interp(*places, np.log(x))) for x in parts)
        return _Profile(resolutions, effective, squared, errors, self.noise, self.gaps)


@dataclass(frozen=True, eq=False)
class Curve:
    sample: int
    #: For sizes up to the sample's, and for larger ones if r and p are known.
    measured: _Profile
    continued: _Profile | None = None
    #: The error that the continued curve tends to.
    floor: float | None = None

    @property
    def reach(self) -> float:
        return self.sample * (_REACH if self.continued else 1)

    def at(self, size: float) -> Prediction:
        profile = self.continued if self.continued and size > self.sample else self.measured
        return profile.best(size)


def predict_curve(
    gram: Floats,
    spectrum: Spectrum,
    dimensions: Dimensions,
    y: Floats,
    smoothness: Smoothness,
    p: float | None,
) -> Curve:
    size, known, r = spectrum.size, dimensions.resolutions, smoothness.r.value
    left_out = _leave_one_out(spectrum, y, dimensions.lams)
    errors = left_out * (1 - dimensions.squared / size)
    coarse = _Profile(known, dimensions.effective, dimensions.squared, errors)
    noise = min(size * _most_noise(smoothness), errors.min())
    coarse = replace(coarse, noise=noise, gaps=_gaps(gram, y, coarse))
    coarse = replace(coarse, errors=coarse.with_gaps(size, power=-1))
    measured = coarse.at(np.geomspace(known[0], known[-1], _POINTS))
    if r is None or p is None:
        return Curve(size, measured)

    # N is continued from the last resolution that is free of bias. So is E, unless the sample's
    # best resolution comes first: beyond that one, the fall of E is lost in the noise.
    last = int(np.flatnonzero(dimensions.reliable)[-1])
    edge = known[min(last, int(np.argmin(left_out)))]
    resolutions = np.geomspace(known[0], known[last] * (100 * _REACH) ** -min(p, 20), _POINTS)
    head = coarse.at(np.maximum(resolutions, known[last]))
    added = dimensions.density[last] * (np.maximum(known[last] / resolutions, 1) ** (1 / p) - 1)
    effective, squared = head.effective + p * added, head.squared + (p - 1) * added

    at_edge = coarse.at(np.array([edge])).errors[0]
    bias = _bias(spectrum, smoothness, r, p, np.append(edge, resolutions))
    floor = np.clip(at_edge - bias[0], 0, size * _most_noise(smoothness))
    beyond = floor + (at_edge - floor) * bias[1:] / bias[0]
    errors = np.where(resolutions < edge, beyond, head.errors)
    continued = _Profile(resolutions, effective, squared, errors, floor, coarse.gaps)
    # The two parts are made to meet at the sample's size.
    factor = measured.best(size).error / continued.best(size).error
    return Curve(
        size,
        measured,
        replace(continued, errors=factor * errors, noise=factor * floor),
        float(factor * floor),
    )


def _gaps(gram: Floats, y: Floats, profile: _Profile) -> Floats:
    """The error of exact RLS on a few rows over that of the formula, at each of the shares."""
    places = np.interp(_SHARES[1:] * _FEW, profile.effective, np.log(profile.resolutions))
    at, rng = profile.at(np.exp(places)), np.random.default_rng(0)
    lams, errors = at.resolutions * (1 - at.effective / _FEW), np.zeros(len(places))
    for _ in range(_DRAWS):
        train = rng.choice(len(y), _FEW, replace=False)
        for i, lam in enumerate(lams):
            misses = np.delete(fit_and_predict(gram, y, train, lam) - y, train, axis=0)
            errors[i] += np.mean(misses**2) / _DRAWS
    return np.maximum.accumulate([1, *(errors * (1 - at.squared / _FEW) / at.errors)])


def _most_noise(smoothness: Smoothness) -> float:
    """Every projection holds the noise, so the last ones limit it where they fall below its fit."""
    energies = smoothness.energies
    # The factors allow for the scatter of a mean.
    return min(
        smoothness.noise, 1.25 * energies[-energies.size // 8 :].mean(), 3 * energies[-10:].mean()
    )


def _leave_one_out(spectrum: Spectrum, y: Floats, lams: Floats) -> Floats:
    """The mean squared leave-one-out error at each lambda, in closed form."""
    vectors = spectrum.vectors
    kept = (lams[:, None] / (spectrum.values + lams[:, None])).T
    # One less the leverages. The intercept fits the constant direction in full.
    freedom = np.maximum(vectors**2 @ kept - 1 / spectrum.size, 1e-100)
    residuals = (vectors @ (kept * column[:, None]) for column in y.T @ vectors)
    return np.mean([np.mean((each / freedom) ** 2, axis=0) for each in residuals], axis=0)


def _bias(
    spectrum: Spectrum, smoothness: Smoothness, r: float, p: float, resolutions: Floats
) -> Floats:
    """The squared bias under the fitted laws, which continue the sample's first eigenvalues."""
    head = min(spectrum.rank, spectrum.size // 8)
    values, signal, step = spectrum.unbiased()[:head], smoothness.signal[:head], 0.1
    # The tail is an integral over the log of the index, and in closed form beyond that.
    logs = np.arange(step / 2, np.log(1e4 * _REACH), step)
    tail = signal[-1] * head * np.exp(-2 * r * p * logs)
    values = np.append(values, values[-1] * np.exp(-p * logs))
    lost = (resolutions[:, None] / (values + resolutions[:, None])) ** 2
    return lost @ np.append(signal, step * tail) + tail[-1] / (2 * r * p)

"""The eigenvalues of a kernel on a sample, and what they say of the kernel's operator.

A sample's eigenvalues are biased once their index is a fair share of its size n. But RLS with the
penalty lambda on the sample acts as RLS on the population with a larger penalty t:

    N(t) = sum mu / (mu + t) over the population's eigenvalues, the effective dimension,
         = sum mu / (mu + lambda) over the sample's,   where lambda = t (1 - N(t) / n).

So the sample gives the population's N(t) with little bias. Here t is called the resolution,
since RLS learns the directions whose eigenvalue is above it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from symrates.errors import InputError
from symrates.rls.inputs import Floats

#: Penalties in the grid for each factor of e.
_STEPS = 6
#: The relative error of a matrix's entries. That in double precision allows for a kernel's formula
#: to lose a few digits.
_DOUBLE, _SINGLE = 7e-14, 4e-7
#: The relation above is exact for normal features. In few dimensions it holds while N(t), and its
#: squared form, are below these shares of the sample.
_RELIABLE, _RELIABLE_SQUARED = 0.5, 0.12


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Of the centred kernel matrix divided by its size, in falling order."""

    values: Floats
    #: One column for each eigenvalue.
    vectors: Floats
    #: Smaller eigenvalues are lost in rounding.
    floor: float

    @property
    def size(self) -> int:
        return len(self.vectors)

    @property
    def rank(self) -> int:
        return int(np.sum(self.values > self.floor))

    @property
    def has_low_rank(self) -> bool:
        """Whether the eigenvalues end early and at once, rather than fade into rounding."""
        return self.rank < self.size // 2 and self.values[self.rank - 1] > 1000 * self.floor

    def unbiased(self) -> Floats:
        """The population's eigenvalues, for those of the sample that are above rounding.

        They are |t| at lambda = -eigenvalue. A small imaginary part averages over the neighbours.
        """
        values = self.values[: self.rank]
        nodes = np.geomspace(values[-1], values[0], 200)
        # lambda / t, which is 1 - N / n.
        ratios = np.abs(np.mean(1 / (1 - self.values / (nodes[:, None] * (1 + 0.3j))), axis=1))
        return np.minimum.accumulate(values / np.interp(np.log(values), np.log(nodes), ratios))


@dataclass(frozen=True, eq=False)
class Dimensions:
    """The population's effective dimension, on a grid of falling penalties."""

    lams: Floats
    resolutions: Floats
    #: N(t), the intercept included.
    effective: Floats
    #: -t N'(t): the number of eigenvalues within each factor of e, near t.
    density: Floats
    #: Where the sample is large enough, and precise enough, for these to have little bias.
    reliable: Floats

    @property
    def squared(self) -> Floats:
        """The sum of (mu / (mu + t))^2, which sets the variance of RLS."""
        return self.effective - self.density


def centre(gram: Floats) -> Floats:
    """In place. It gives RLS an intercept, so that the mean of y does not matter."""
    means = gram.mean(axis=0)
    gram -= means
    gram -= (means - means.mean())[:, None]
    return gram


def decompose(gram: Floats) -> Spectrum:
    size, largest = len(gram), float(np.abs(gram).max())
    # A matrix from single precision, as from a neural network, is no more accurate as doubles.
    single = largest < 1e38 and np.array_equal(gram, gram.astype(np.float32))
    rounding = largest * (_SINGLE if single else _DOUBLE) / np.sqrt(size)
    if np.abs(gram - gram.T).max() > 1e-5 * largest:
        raise InputError("the kernel is not symmetric")
    values, vectors = np.linalg.eigh(centre(gram / size))
    values, vectors = values[::-1], np.ascontiguousarray(vectors[:, ::-1])
    # A kernel has no negative eigenvalue, so any that is seen measures the error in the matrix.
    floor = max(rounding, -10 * values[-1])
    if -values[-1] > max(1e-4 * values[0], 100 * rounding):
        raise InputError(
            "the kernel is not positive semidefinite on these rows: its matrix has the "
            f"eigenvalue {size * values[-1]:.3g}. That happens with sigmoid, and with a distance"
        )
    if not values[0] > 100 * floor:
        raise InputError("the kernel is constant on these rows, so it cannot tell them apart")
    return Spectrum(np.where(values > floor / 10, values, 0.0), vectors, float(floor))


def dimensions(spectrum: Spectrum) -> Dimensions:
    size, values = spectrum.size, spectrum.values
    logs = np.arange(np.log(1000 * values[0]), np.log(10 * spectrum.floor), -1 / _STEPS)
    lams = np.exp(logs)
    gains = values / (values + lams[:, None])
    effective = 1 + gains.sum(axis=1)
    in_sample = (gains * (1 - gains)).sum(axis=1)
    # Close to interpolation the correction divides by almost nothing.
    kept = effective < 0.98 * size
    lams, effective, in_sample = lams[kept], effective[kept], in_sample[kept]
    density = in_sample / (1 - in_sample / (size - effective))
    reliable = (
        (effective <= _RELIABLE * size)
        & (effective - density <= _RELIABLE_SQUARED * size)
        & (lams >= 100 * spectrum.floor)
    )
    return Dimensions(lams, lams / (1 - effective / size), effective, density, reliable)

"""The non-uniform FFT on SciPy alone: a sparse matrix spreads the points onto a regular grid.

Making the matrix costs several of finufft's transforms, and each use then costs less than one. So
this serves where the same points are used many times, and wherever finufft is not installed. The
window is Kaiser and Bessel's, on a grid that is twice as fine as the frequencies need.
"""

from __future__ import annotations

import math

import numpy as np
from scipy import fft, sparse
from scipy.special import i0

from symrates.rls.inputs import Complexes, Floats


class Gridding:
    """Between real values at the points `x` and the frequencies from 0 to `modes`."""

    def __init__(self, x: Floats, modes: int, accuracy: float) -> None:
        self.modes = modes
        # Each further node on both sides divides the error by about 80.
        reach = min(math.ceil(0.4 - math.log(accuracy) / 4.4), 8)
        self._length = length = fft.next_fast_len(4 * max(modes, reach) + 2, real=True)
        shape = 1.5 * np.pi * reach
        places = x * length
        first, steps = np.floor(places), np.arange(1 - reach, reach + 1)
        offsets = ((places - first)[:, None] - steps) / reach
        roots = np.sqrt(np.maximum(1 - offsets * offsets, 1e-30))
        window = np.sinh(shape * roots) / (np.pi * reach * roots)
        nodes = (first.astype(np.intp)[:, None] + steps) % length
        starts = np.arange(0, window.size + 1, steps.size)
        self._gather = sparse.csr_array((window.ravel(), nodes.ravel(), starts), (x.size, length))
        self._spread = self._gather.T
        frequencies = 2 * np.pi * reach / length * np.arange(modes + 1)
        self._correction = 1 / i0(np.sqrt(shape**2 - frequencies**2))

    def sums(self, values: Floats) -> Complexes:
        """The sum of values * exp(-2 pi i k x), for each frequency k."""
        return fft.rfft(self._spread @ values)[: self.modes + 1] * self._correction

    def values(self, coefficients: Complexes) -> Floats:
        grid = fft.irfft(coefficients * self._correction, self._length, norm="forward")
        return self._gather @ grid

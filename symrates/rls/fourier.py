"""Real trigonometric polynomials, held as their coefficients at frequencies 0 to m.

The coefficient at -k is the conjugate of that at k. Sums over scattered points are NUFFTs.
"""

from __future__ import annotations

import finufft
import numpy as np
from scipy import fft

from symrates.rls.inputs import Complexes, Floats


class Transform:
    """Between scattered points and the frequencies from -modes to modes."""

    def __init__(self, modes: int, accuracy: float) -> None:
        self.modes = modes
        # finufft refuses an accuracy that the rounding of its phases would spoil.
        self.accuracy = max(accuracy, 1e-14, 1e-15 * modes)
        # Sorting the points pays only once the grid has outgrown the cache.
        sort = int(modes > 1 << 17)
        self._plan = finufft.Plan(
            1,
            (2 * modes + 1,),
            eps=self.accuracy,
            isign=-1,
            nthreads=1,
            upsampfac=2.0,
            spread_sort=sort,
        )

    def at(self, x: Floats) -> Transform:
        self._plan.setpts(2 * np.pi * x)
        return self

    def sums(self, values: Floats | Complexes) -> Complexes:
        """The sum of values * exp(-2 pi i k x), for k from -modes to modes."""
        return self._plan.execute(np.asarray(values, complex))

    def values(self, coefficients: Complexes) -> Floats:
        both_sides = np.concatenate([coefficients[:0:-1].conj(), coefficients])
        return self._plan.execute_adjoint(both_sides).real


class Toeplitz:
    """Multiplication by the matrix design[j - k], for j and k from -modes to modes."""

    def __init__(self, design: Complexes, modes: int) -> None:
        self.modes = modes
        self._length = fft.next_fast_len(4 * modes + 1, real=True)
        #: The matrix's eigenvalues lie within the range of these values.
        self.density = fft.irfft(design[: 2 * modes + 1], self._length, norm="forward")

    def __call__(self, coefficients: Complexes) -> Complexes:
        values = fft.irfft(coefficients, self._length)
        values *= self.density
        return fft.rfft(values)[: self.modes + 1]


def inner(first: Complexes, second: Complexes) -> float:
    """The inner product in L2. It avoids BLAS, whose sums depend on the number of threads."""
    one_side = np.einsum("i,i", first.view(float), second.view(float))
    return float(2 * one_side - (first[0] * second[0].conjugate()).real)


def evaluate(polynomials: list[Complexes], x: Floats, rows: list[int]) -> Floats:
    """One row of values for each of the chosen polynomials."""
    values = np.empty((len(rows), x.size))
    transform = None
    for place in sorted(range(len(rows)), key=lambda place: polynomials[rows[place]].size):
        coefficients = polynomials[rows[place]]
        if transform is None or transform.modes != coefficients.size - 1:
            transform = Transform(coefficients.size - 1, 1e-12).at(x)
        values[place] = transform.values(coefficients)
    return values

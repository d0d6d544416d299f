"""Real trigonometric polynomials, held as their coefficients at frequencies 0 to m.

The coefficient at -k is the conjugate of that at k. Sums over scattered points are NUFFTs.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import fft

from symrates.rls.gridding import Gridding
from symrates.rls.inputs import Complexes, Floats

try:
    import finufft
except ImportError:  # It has no wheel for some platforms.
    finufft = None  # type: ignore[assignment]

#: Without finufft, so many points are spread at a time.
_POINTS_AT_A_TIME = 1 << 14


class Transform:
    """Between scattered points and the frequencies from -modes to modes, for one pass."""

    def __init__(self, modes: int, accuracy: float) -> None:
        self.modes = modes
        # The rounding of the phases allows no better.
        self.accuracy = max(accuracy, 1e-14, 1e-15 * modes)
        self._plan = finufft and finufft.Plan(
            1,
            (2 * modes + 1,),
            eps=self.accuracy,
            isign=-1,
            nthreads=1,
            upsampfac=2.0,
            # Sorting the points pays only once the grid has outgrown the cache.
            spread_sort=int(modes > 1 << 17),
        )

    def at(self, x: Floats) -> Transform:
        self._x = x
        if self._plan:
            self._plan.setpts(2 * np.pi * x)
        return self

    def sums(self, values: Complexes) -> Complexes:
        """The sum of values * exp(-2 pi i k x), for k from -modes to modes."""
        if self._plan:
            return self._plan.execute(values)
        pieces = (
            _both_sides(grid.sums(values.real[part]))
            + 1j * _both_sides(grid.sums(values.imag[part]))
            for part, grid in self._griddings()
        )
        return sum(pieces, np.zeros(2 * self.modes + 1, complex))

    def values(self, polynomials: list[Complexes]) -> Floats:
        """One row for each polynomial."""
        if self._plan:
            return np.array([self._plan.execute_adjoint(_both_sides(c)).real for c in polynomials])
        return np.hstack([[*map(grid.values, polynomials)] for _, grid in self._griddings()])

    def _griddings(self) -> Iterator[tuple[slice, Gridding]]:
        step = max(_POINTS_AT_A_TIME, self.modes)
        for start in range(0, self._x.size, step):
            part = slice(start, start + step)
            yield part, Gridding(self._x[part], self.modes, self.accuracy)


def _both_sides(coefficients: Complexes) -> Complexes:
    return np.concatenate([coefficients[:0:-1].conj(), coefficients])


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
    sizes = np.array([polynomials[row].size for row in rows])
    for size in np.unique(sizes).tolist():
        places = np.flatnonzero(sizes == size)
        transform = Transform(size - 1, 1e-12).at(x)
        values[places] = transform.values([polynomials[rows[place]] for place in places])
    return values

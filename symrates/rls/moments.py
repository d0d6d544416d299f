"""The one pass over the sample, in memory that does not grow with its size.

Both inputs are real, so one transform of 1 + iy carries the moments of the points and of y.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import fft

from symrates.rls.fourier import Transform
from symrates.rls.inputs import Complexes, Floats

Chunks = Iterable[tuple[Floats, Floats]]

_TAYLOR_TERMS = 3
_FEWEST_BINS = 1 << 14


@dataclass(frozen=True, eq=False)
class Moments:
    """All that RLS on m frequencies needs of a sample, for every lambda."""

    size: int
    #: The mean of exp(-2 pi i k x), for k from 0 to 2m.
    design: Complexes
    #: The mean of y exp(-2 pi i k x), for k from 0 to m.
    response: Complexes
    #: The root mean square of y.
    spread: float
    #: The relative error of the moments at each frequency from 0 to m.
    errors: Floats

    @property
    def modes(self) -> int:
        return self.response.size - 1


def by_nufft(chunks: Chunks, modes: int, accuracy: float) -> Moments:
    """The moments to any accuracy, whatever the magnitude of y."""
    transform = Transform(2 * modes, accuracy)
    design, response = np.zeros(2 * modes + 1, complex), np.zeros(modes + 1, complex)
    size, norm = 0, 0.0
    # Each piece costs an FFT, which must not dominate.
    for x, y in _pieces(chunks, max(1 << 17, 32 * modes)):
        unit = max(y.max(), -y.min()) or 1.0
        scaled = y / unit
        of_ones, of_y = _unpack(transform.at(x).sums(_pack(scaled)))
        design += of_ones
        response += unit * of_y
        size += x.size
        norm = np.hypot(norm, unit * np.sqrt(np.einsum("i,i", scaled, scaled)))
    count = size or 1
    errors = np.full(modes + 1, transform.accuracy)
    return Moments(size, design / count, response / count, norm / np.sqrt(count), errors)


def by_binning(chunks: Chunks, modes: int) -> Moments:
    """The moments from a Taylor expansion about the nearest node of a grid.

    This is two to three times as fast as the NUFFT, and accurate at the low frequencies, which
    are those that matter unless the points leave gaps. y must be of order 1.
    """
    bins = fft.next_fast_len(max(6 * (modes + 1), _FEWEST_BINS), real=True)
    grids = np.zeros((_TAYLOR_TERMS, bins + 1), complex)
    size, energy = 0, 0.0
    for x, y in _pieces(chunks, 1 << 14):
        offsets = x * bins
        nodes = np.rint(offsets)
        offsets -= nodes
        index, terms = nodes.astype(np.intp), _pack(y)
        np.add.at(grids[0], index, terms)
        for grid in grids[1:]:
            terms *= offsets
            np.add.at(grid, index, terms)
        size += x.size
        energy += np.einsum("i,i", y, y)
    grids[:, 0] += grids[:, bins]
    k = np.arange(-2 * modes, 2 * modes + 1)
    step = -2j * np.pi / bins * k
    sums = np.zeros(k.size, complex)
    for order in reversed(range(_TAYLOR_TERMS)):
        sums *= step * (1 / (order + 1))
        sums += fft.fft(grids[order, :bins], overwrite_x=True)[k]
    design, response = _unpack(sums / size)
    phase = np.pi / bins * np.arange(modes + 1)
    errors = phase**_TAYLOR_TERMS / np.prod(np.arange(_TAYLOR_TERMS) + 1) + 1e-14
    return Moments(size, design, response, np.sqrt(energy / size), errors)


def _pieces(chunks: Chunks, length: int) -> Iterator[tuple[Floats, Floats]]:
    for x, y in chunks:
        for start in range(0, x.size, length):
            yield x[start : start + length], y[start : start + length]


def _pack(y: Floats) -> Complexes:
    packed = np.empty(y.size, complex)
    packed.real, packed.imag = 1, y
    return packed


def _unpack(sums: Complexes) -> tuple[Complexes, Complexes]:
    """From the frequencies -2m to 2m of 1 + iy, those of 1 up to 2m and those of y up to m."""
    top = sums.size // 2
    positive, negative = sums[top:], sums[top::-1].conj()
    return (positive + negative) * 0.5, (positive - negative)[: top // 2 + 1] * -0.5j

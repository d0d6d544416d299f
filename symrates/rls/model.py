"""A regression problem whose r, p and constants are known.

x is uniform on [0, 1), and y is the target at x plus a noise of +-1. The kernel's eigenvalues are
1 and |k|^-p. For r < 1 the target's Fourier coefficients are +-|k|^-(rp + 1/2), so that it is no
smoother than r allows. They are cut at `CUT`, without which C_r is infinite, and their signs
are random, without which the target is unbounded. From r = 1 on, RLS saturates, and the edge
target would add a log to its risk: there the coefficients are +-|k|^-(rp + 2).
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft

from symrates.rls.inputs import Floats
from symrates.rls.kernel import diagonal

CUT = 1 << 20
NOISE_VARIANCE = 1.0
#: The target is interpolated linearly between this many nodes.
_NODES = 4 * CUT
_CHUNK = 1 << 14


@dataclass(frozen=True)
class Model:
    r: float
    p: float

    @property
    def decay(self) -> float:
        """The target's k-th coefficient has the size k^-decay. Its mean is 0."""
        return self.r * self.p + (0.5 if self.r < 1 else 2)

    @property
    def coefficients(self) -> Floats:
        """The target's coefficients at the frequencies from 0 to `CUT`."""
        return _target(self.decay)[0]

    def constants(self) -> dict[str, float]:
        """The least constants for which the problem meets the talk's hypotheses."""
        table = _target(self.decay)[1]
        source = np.arange(1.0, CUT + 1) ** (2 * (self.r * self.p - self.decay))
        return {
            "kappa": float(np.sqrt(diagonal(self.p))),
            "M": float(max(table.max(), -table.min()) + np.sqrt(NOISE_VARIANCE)),
            # The norm of L_K^-r applied to the target.
            "C_r": float(np.sqrt(2 * source.sum())),
            # Eigenvalues come in pairs, so the third is still 1.
            "C_p": 3.0**self.p,
        }

    def target(self, x: Floats) -> Floats:
        return _interpolated(_target(self.decay)[1], x)

    def sample(self, size: int, rng: np.random.Generator) -> Iterator[tuple[Floats, Floats]]:
        """`size` samples, as chunks (x, y)."""
        table = _target(self.decay)[1]
        for start in range(0, size, _CHUNK):
            x = rng.random(min(_CHUNK, size - start))
            signs = 2 * rng.integers(2, size=x.size, dtype=bool).view(np.int8) - 1
            yield x, _interpolated(table, x) + np.sqrt(NOISE_VARIANCE) * signs


def _interpolated(table: Floats, x: Floats) -> Floats:
    position = x * _NODES
    index = position.astype(np.intp)
    position -= index
    left = table.take(index)
    position *= table[1:].take(index) - left
    position += left
    return position


# Each takes 40 MB and a moment to make. A few are kept, for simulations in several threads.
@lru_cache(maxsize=4)
def _target(decay: float) -> tuple[Floats, Floats]:
    """The coefficients, and the values between which to interpolate."""
    k = np.arange(CUT + 1.0)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], CUT + 1)
    coefficients = signs * np.maximum(k, 1) ** -decay * (k > 0)
    # Linear interpolation multiplies each coefficient by sinc^2. What it adds above the cut
    # has a mean square far below any risk that is measured.
    table = fft.irfft(coefficients / np.sinc(k / _NODES) ** 2, _NODES, norm="forward")
    return coefficients, np.append(table, table[:2])

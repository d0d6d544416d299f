"""A long path of lambdas from the solutions at a few of them.

In the eigenbasis of the kernel matrix, each component of the solution is a multiple of
1 / (mu + lambda). Weights that combine this function at a few lambdas into that at another, for
every mu at once, therefore combine whole solutions. A dozen lambdas serve four decades.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import qr

from symrates.rls.inputs import Floats

#: The eigenvalues at which the error is watched: so many for each factor of 10, down to the least
#: lambda over that margin.
_PER_DECADE, _MARGIN = 10, 1e3


class Interpolation:
    def __init__(self, lams: Floats, trace: float) -> None:
        """No eigenvalue exceeds the `trace`."""
        self._lams = lams[:, None]
        least = min(lams.min(), trace) / _MARGIN
        self._eigenvalues = np.geomspace(least, trace, int(_PER_DECADE * np.log10(trace / least)))

    def order(self) -> list[int]:
        """The positions of the lambdas, each as unlike those before it as possible."""
        gains = self._eigenvalues / (self._eigenvalues + self._lams)
        return qr(gains.T, mode="r", pivoting=True)[1].tolist()

    def weights(self, row: int, nodes: list[int]) -> tuple[Floats, float]:
        """Those of the solutions at `nodes` for the lambda at `row`, and the error they leave.

        The error bounds the root of mean(e(x_i)^2) + lambda ||e||^2, relative to that of mean(y^2).
        """
        shifted = self._eigenvalues + self._lams[row]
        wanted = np.sqrt(self._eigenvalues / shifted)
        known = wanted * shifted / (self._eigenvalues + self._lams[nodes])
        scales = known.max(axis=1)
        weights = np.linalg.lstsq(known.T / scales, wanted)[0] / scales
        return weights, float(np.abs(weights @ known - wanted).max())

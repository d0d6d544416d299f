"""RLS on the frequencies up to m, from the moments of the sample.

The normal equations are Toeplitz, so after one pass over the sample the cost of a lambda does
not depend on its size. The dropped frequencies add tau = 2 zeta(p, m + 1) to the diagonal of
the kernel matrix and little elsewhere, so they are put back as lambda + tau / ell.

What is left out moves a prediction by about a row sum of the dropped kernel, over ell lambda,
times the residual. The moments say how crowded the points are, which gives that row sum.
"""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from scipy.special import zeta

from symrates.rls import fourier, normal
from symrates.rls.fit import LAMBDA_RANGE, Batch
from symrates.rls.inputs import Complexes, Floats
from symrates.rls.kernel import eigenvalues, tail_trace
from symrates.rls.moments import Moments

#: The numbers of frequencies in use. Each is just short of a quarter of a fast FFT length.
LADDER = np.array([(base << shift) - 1 for shift in range(4, 20) for base in (4, 5, 6, 7)])
_RUNGS_PER_DOUBLING = 4
#: The most CG steps times frequencies for one lambda, which is a few seconds of work.
_MAX_WORK = 50_000_000
#: Up to this many frequencies cost little, so there the aim is a thousandth of the tolerance.
_CHEAP = 1023


class Truncation:
    """The normal equations of one sample on `modes` frequencies."""

    def __init__(self, moments: Moments, modes: int, p: float) -> None:
        self.moments, self.modes = moments, modes
        self.gram = fourier.Toeplitz(moments.design, modes)
        self.eigenvalues = eigenvalues(modes, p)
        self.nugget = tail_trace(modes, p) / moments.size

    def equations(self, lam: float) -> normal.Equations:
        penalty = normal.penalties(lam + self.nugget, self.eigenvalues)
        response = self.moments.response[: self.modes + 1]
        lower_bound = self._lower_bound(penalty)
        return normal.Equations(self.gram, self.moments.design, penalty, response, lower_bound)

    def _lower_bound(self, penalty: Floats) -> Floats:
        """A diagonal matrix below the normal equations', and above the penalty for dense points.

        On the sample, |low + high|^2 >= |low|^2 / 2 - |high|^2. The high frequencies are those at
        which half of the penalty pays for that last term.
        """
        count = max(1, int(np.searchsorted(penalty, 2 * self.gram.density.max())))
        thinnest = fourier.Toeplitz(self.moments.design, count - 1).density.min()
        return np.concatenate([penalty[:count] + max(thinnest, 0) / 2, penalty[count:] / 2])


def modes_for_even_points(lams: Floats, size: float, p: float, tol: float, limit: int) -> int:
    """The frequencies that the lambdas within reach of `limit` need, or 0 if there are none."""
    ladder = LADDER[limit >= LADDER]
    # The margin allows for the chance crowding of random points.
    dropped = 1.05 * _dropped(ladder, p, density=1 + 2 * ladder / size, coincidence=1 / size)
    rungs = [_rung(row, tol) for row in _truncation(dropped, lams) if row[-1] <= tol]
    return int(ladder[max(rungs)]) if rungs else 0


def solve(moments: Moments, lams: Floats, p: float, tol: float) -> Batch:
    ladder = LADDER[moments.modes >= LADDER]
    energy = np.cumsum(moments.design.real**2 + moments.design.imag**2)
    dropped = _dropped(
        ladder,
        p,
        density=2 * energy[ladder] - 1,
        coincidence=np.maximum((energy[2 * ladder] - energy[ladder]) / ladder, 1 / moments.size),
    )
    truncations = _truncation(dropped, lams)
    errors = np.full(lams.size, np.inf)
    polynomials = [np.zeros(1, complex)] * lams.size
    system = lru_cache(maxsize=1)(partial(Truncation, moments, p=p))
    for row in np.argsort(-lams):
        if truncations[row, -1] > tol:
            break
        # Gaps can magnify the truncation error; then the frequencies are doubled.
        for rung in range(_rung(truncations[row], tol), ladder.size, _RUNGS_PER_DOUBLING):
            polynomials[row], errors[row] = _solve_one(
                system(int(ladder[rung])), lams[row], p, truncations[row, rung], tol
            )
            if not tol < errors[row] < np.inf:
                break
        if errors[row] > tol:
            break  # A smaller lambda is only harder.
    return Batch("toeplitz", errors, partial(fourier.evaluate, polynomials))


def _dropped(modes: Floats, p: float, density: Floats, coincidence: Floats | float) -> Floats:
    """A row sum of the dropped kernel, over ell.

    `density` is the mean density of the sample at its own points, resolved to 1 / modes, and
    `coincidence` is the chance that two of them are too close to tell apart.
    """
    return density * (modes + 1.0) ** -p + 2 * zeta(p, modes + 1) * coincidence


def _truncation(dropped: Floats, lams: Floats) -> Floats:
    """The error for each lambda and each rung. A large lambda shrinks the estimator too."""
    # A lambda that was clipped to the range is declined: for a very large p, its true value would
    # keep more frequencies.
    return np.where(lams[:, None] > LAMBDA_RANGE[0], np.outer(1 + 1 / lams, dropped), np.inf)


def _rung(errors: Floats, tol: float) -> int:
    """The first place on the ladder whose error is small enough."""
    cheap = LADDER[: errors.size] < _CHEAP
    # A tenth of the tolerance is left for the error in the moments.
    enough = errors <= np.where(cheap, tol / 1000, 0.9 * tol)
    enough[-1] = True
    return int(np.argmax(enough))


def _solve_one(
    system: Truncation, lam: float, p: float, truncation: float, tol: float
) -> tuple[Complexes, float]:
    moments = system.moments
    target = max(truncation / 10, 1e-12) * moments.spread / (1 + lam)
    equations = system.equations(lam)
    moment_errors = moments.errors[: system.modes + 1]
    # Extrapolation into a gap magnifies the error of the moments, which must then be small.
    steps = _steps(system.modes) if moment_errors.max() <= tol / 1000 else 0
    solution = normal.solve(equations, target, steps)
    if not solution.converged:
        return solution.coefficients, np.inf
    error = truncation + np.max(moment_errors / (1 + equations.penalty))
    if not solution.evenly_spread:
        error += _sensitivity(system, lam, p, solution.coefficients, target)
    return solution.coefficients, error


def _steps(modes: int) -> int:
    return min(normal.MAX_STEPS, _MAX_WORK // modes)


def _sensitivity(
    system: Truncation, lam: float, p: float, coefficients: Complexes, target: float
) -> float:
    """How far a solution moves when the frequencies are halved and the moments disturbed."""
    moments = system.moments
    noise = np.random.default_rng(0).standard_normal(moments.design.size)
    disturbed = replace(moments, design=moments.design + moments.errors[system.modes] * noise)
    half = system.modes // 2
    coarse = normal.solve(Truncation(disturbed, half, p).equations(lam), target, _steps(half))
    if not coarse.converged:
        return np.inf
    change = coefficients.copy()
    change[: coarse.coefficients.size] -= coarse.coefficients
    scale = max(moments.spread**2, fourier.inner(coefficients, coefficients))
    return float(np.sqrt(fourier.inner(change, change) / scale))

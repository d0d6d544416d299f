"""RLS with no truncation, for any p and lambda, by Ewald's splitting of the kernel.

With Q the regularised upper incomplete gamma function, the far part has the eigenvalues
k^-p Q(p/2, z (k/m)^2), which are negligible above the frequency m. The near part, the rest, is
negligible beyond the distance z / (pi m). Both are positive definite. With m of the order of the
sample size the near matrix N is banded, and the far coefficients solve the normal equations of
least squares weighted by (N + ell lambda I)^-1. N keeps those equations well conditioned even
when lambda is so small that the estimator interpolates.

Sorting by the distance from 1/2 keeps neighbours on the circle close, so the band has no corners.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.polynomial import Chebyshev
from scipy.linalg import LinAlgError, cho_solve_banded, cholesky_banded
from scipy.linalg.blas import dsbmv
from scipy.special import gammaincc, gammaln

from symrates.rls import fourier, normal
from symrates.rls.fit import EPSILON, Batch, relative_to
from symrates.rls.inputs import Complexes, Floats
from symrates.rls.kernel import at_distance, circular_distance, diagonal, eigenvalues

#: The z above: both parts are cut where they have fallen by exp(-z).
_DECAY = 20.0
#: For one lambda, in entries of the band that CG visits: about a minute.
MAX_WORK = 3e10
_FEWEST_STEPS = 40
_MAX_MODES = 1 << 22
#: The band is held twice, at 8 bytes an entry.
_MAX_ENTRIES = 150_000_000
_ENTRIES_AT_A_TIME = 1 << 18


class _Kernel:
    def __init__(self, modes: int, p: float) -> None:
        self.modes, self.p, self.reach = modes, p, _reach(modes)
        k = np.arange(modes + 1)
        self.far = eigenvalues(modes, p) * gammaincc(p / 2, _DECAY * (k / modes) ** 2)
        self.far[0] -= np.exp(p / 2 * np.log(_DECAY / modes**2) - gammaln(p / 2 + 1))

        def far_part(squares: Floats) -> Floats:
            sums = [np.sum(self.far * np.cos(2 * np.pi * d * k)) for d in np.sqrt(squares)]
            return 2 * np.array(sums) - self.far[0]

        self._far_within_reach = Chebyshev.interpolate(far_part, 24, domain=[0, self.reach**2])

    def near(self, differences: Floats) -> Floats:
        distances = circular_distance(differences)
        values = np.zeros_like(distances)
        within = distances < self.reach
        close = distances[within]
        values[within] = at_distance(close, self.p) - self._far_within_reach(close**2)
        return values


@dataclass(frozen=True, eq=False)
class _Sample:
    """Distinct points in folded order, each with its mean y and its count."""

    x: Floats
    y: Floats
    counts: Floats


def solve(
    x: Floats, y: Floats, lams: Floats, p: float, tol: float, work: float = MAX_WORK
) -> Batch | None:
    """None if the points are too many or too crowded to allow a solution within `work`."""
    sample = _merge(x, y)
    modes, width, cost = _layout(_fold(sample.x))
    steps = int(min(work / cost, normal.MAX_STEPS))
    if steps < _FEWEST_STEPS:
        return None
    errors = np.full(lams.size, np.inf)
    kernel = _Kernel(modes, p)
    band = np.zeros((width, sample.x.size), order="F")
    for offset in range(width):
        count = sample.x.size - offset
        band[offset, :count] = kernel.near(sample.x[offset:] - sample.x[:count])
    transform = fourier.Transform(modes, 1e-12).at(sample.x)
    polynomials = [np.zeros(1, complex)] * lams.size
    weights = np.zeros((lams.size, sample.x.size))
    precision = tol / 1000
    target = precision * np.sqrt(np.mean(y * y))
    for row in np.argsort(-lams):
        ridge, aim = x.size * lams[row], target / (1 + lams[row])
        try:
            solution, weights[row] = _solve_one(sample, kernel, band, transform, ridge, aim, steps)
        except LinAlgError:
            break
        if not solution.converged:
            break  # A smaller lambda is only harder.
        polynomials[row], errors[row] = solution.coefficients, precision
    entry_error = 100 * EPSILON * diagonal(p) + np.exp(-_DECAY) * abs(band[0, 0])
    errors += relative_to(y, entry_error * np.abs(weights).max(axis=1) * np.sqrt(width))
    return Batch("split", errors, partial(_evaluate, sample.x, kernel, polynomials, weights))


def _reach(modes: int) -> float:
    return _DECAY / (np.pi * modes)


def _fold(x: Floats) -> Floats:
    return np.abs(x - 0.5)


def _merge(x: Floats, y: Floats) -> _Sample:
    points, index, counts = np.unique(x % 1, return_inverse=True, return_counts=True)
    order = np.argsort(_fold(points))
    return _Sample(points[order], (np.bincount(index, y) / counts)[order], counts[order] * 1.0)


def _layout(folded: Floats) -> tuple[int, int, float]:
    """The cheapest number of frequencies, the band's width with it, and the work of a step."""
    best, least = (0, 0), np.inf
    modes = min(max(64, folded.size // 4), _MAX_MODES)
    while modes <= _MAX_MODES and 40 * modes < least:
        ends = np.searchsorted(folded, folded + _reach(modes))
        width = int(np.max(ends - np.arange(folded.size)))
        cost = 40 * modes + folded.size * width * (1 + width / 500)
        if cost < least and folded.size * width <= _MAX_ENTRIES:
            best, least = (modes, width), cost
        modes *= 2
    return *best, least


def _solve_one(
    sample: _Sample,
    kernel: _Kernel,
    band: Floats,
    transform: fourier.Transform,
    ridge: float,
    target: float,
    steps: int,
) -> tuple[normal.Solution, Floats]:
    """The far coefficients, and the weights of the near part."""
    system = band.copy(order="F")
    system[0] += ridge / sample.counts
    row_sums = dsbmv(len(system) - 1, 1.0, system, np.ones(sample.x.size), lower=1)
    factor = cholesky_banded(system, overwrite_ab=True, lower=True, check_finite=False)
    weigh = partial(cho_solve_banded, (factor, True), check_finite=False)

    def project(values: Floats) -> Complexes:
        return transform.sums(values)[kernel.modes :]

    # Twice the frequencies that the preconditioner can use.
    design = fourier.Transform(2 * min(kernel.modes, normal.DIRECT_MODES), 1e-14).at(sample.x)
    penalty = normal.penalties(1.0, kernel.far)
    equations = normal.Equations(
        gram=lambda coefficients: project(weigh(transform.values(coefficients))),
        design=design.sums(1 / row_sums)[design.modes :],
        penalty=penalty,
        response=project(weigh(sample.y)),
        lower_bound=penalty,
    )
    solution = normal.solve(equations, target, steps)
    return solution, weigh(sample.y - transform.values(solution.coefficients))


def _evaluate(
    points: Floats,
    kernel: _Kernel,
    polynomials: list[Complexes],
    weights: Floats,
    x: Floats,
    rows: list[int],
) -> Floats:
    values = fourier.evaluate(polynomials, x, rows)
    window = np.add.outer([-kernel.reach, kernel.reach], _fold(x))
    first, last = np.searchsorted(_fold(points), window)
    offsets = np.arange(np.max(last - first))
    step = 1 + _ENTRIES_AT_A_TIME // (1 + offsets.size)
    for start in range(0, x.size, step):
        block = slice(start, start + step)
        neighbours = first[block, None] + offsets
        present = neighbours < last[block, None]
        neighbours[~present] = 0
        near = kernel.near(x[block, None] - points[neighbours]) * present
        for place, row in enumerate(rows):
            values[place, block] += np.einsum("ij,ij->i", near, weights[row, neighbours])
    return values

"""RLS with no truncation, for any p and lambda, by Ewald's splitting of the kernel.

With Q the regularised upper incomplete gamma function, the far part has the eigenvalues
k^-p Q(p/2, z (k/m)^2), which are negligible above the frequency m. The near part, the rest, is
negligible beyond the distance z / (pi m). Both are positive definite. With m of the order of the
sample size the near matrix N is banded, and the far coefficients solve the normal equations of
least squares weighted by (N + ell lambda I)^-1. N keeps those equations well conditioned even
when lambda is so small that the estimator interpolates.

Sorting by the distance from 1/2 keeps neighbours on the circle close, so the band has no corners.
A long path is solved at a few lambdas, and interpolated between them.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.polynomial import Chebyshev
from scipy.linalg import LinAlgError, cholesky_banded
from scipy.linalg.blas import dsbmv
from scipy.linalg.lapack import dpbtrs
from scipy.special import gammaincc, gammaln

from symrates.rls import fourier, normal
from symrates.rls.fit import EPSILON, Batch, relative_to
from symrates.rls.gridding import Gridding
from symrates.rls.inputs import Complexes, Floats
from symrates.rls.interpolation import Interpolation
from symrates.rls.kernel import at_distance, circular_distance, diagonal, eigenvalues, tail_trace

#: The most entries of the band that CG may visit for one lambda, which is about a minute of work.
MAX_WORK = 3e10
_FEWEST_STEPS = 40
#: A lambda is solved this much closer than the tolerance, since interpolation magnifies errors.
_SAFETY = 20
_MAX_MODES = 1 << 22
#: The band is held twice, at 8 bytes an entry.
_MAX_ENTRIES = 150_000_000
_ENTRIES_AT_A_TIME = 1 << 18


class _Kernel:
    def __init__(self, modes: int, p: float, decay: float) -> None:
        """`decay` is the z above: both parts are cut where they have fallen by exp(-z)."""
        self.modes, self.p, self.reach = modes, p, _reach(modes, decay)
        k = np.arange(modes + 1)
        self.far = eigenvalues(modes, p) * gammaincc(p / 2, decay * (k / modes) ** 2)
        self.far[0] -= np.exp(p / 2 * np.log(decay / modes**2) - gammaln(p / 2 + 1))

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
    decay = _decay(x.size, float(lams.min()), p, tol)
    modes, width, cost = _layout(_fold(sample.x), decay)
    steps = int(min(work / cost, normal.MAX_STEPS))
    if steps < _FEWEST_STEPS:
        return None
    precision = tol / _SAFETY
    system = _System(sample, _Kernel(modes, p, decay), width, precision * min(lams.min(), 1))
    target = precision * np.sqrt(np.mean(y * y))
    polynomials = np.zeros((lams.size, modes + 1), complex)
    weights = np.zeros((lams.size, sample.x.size))
    errors = np.full(lams.size, np.inf)
    path = Interpolation(lams, diagonal(p))
    nodes: list[int] = []
    failed = 0.0
    for row in path.order():
        if lams[row] <= failed:  # A smaller lambda is only harder.
            continue
        if nodes:
            shares, error = path.weights(row, nodes)
            error += precision * np.abs(shares).sum()
            if error < 1:
                polynomials[row], weights[row] = (
                    shares @ polynomials[nodes],
                    shares @ weights[nodes],
                )
            if error <= 0.85 * tol:
                errors[row] = error
                continue
        aim = target / (1 + lams[row])
        if solved := system.solve(x.size * lams[row], polynomials[row], aim, steps):
            polynomials[row], weights[row], errors[row] = *solved, precision
            nodes.append(row)
        else:
            failed = lams[row]
    entry_error = 100 * EPSILON * diagonal(p) + np.exp(-decay) * abs(system.band[0, 0])
    errors += relative_to(y, entry_error * np.abs(weights).max(axis=1) * np.sqrt(width))
    evaluate = partial(_evaluate, sample.x, system.kernel, [*polynomials], weights)
    return Batch("split", errors, evaluate)


def _decay(size: int, lam: float, p: float, tol: float) -> float:
    """The z at which the cut takes a small share of the tolerance, but at most 20.

    It moves an entry by exp(-z) times the near part's diagonal, and a weight is up to a few times
    1 / (size lambda).
    """
    near_diagonal = tail_trace(size // 8, p)
    return float(np.clip(np.log1p(1000 * near_diagonal / (size * lam * tol)), 13, 20))


def _reach(modes: int, decay: float) -> float:
    return decay / (np.pi * modes)


def _fold(x: Floats) -> Floats:
    return np.abs(x - 0.5)


def _merge(x: Floats, y: Floats) -> _Sample:
    points, index, counts = np.unique(x % 1, return_inverse=True, return_counts=True)
    order = np.argsort(_fold(points))
    return _Sample(points[order], (np.bincount(index, y) / counts)[order], counts[order] * 1.0)


def _layout(folded: Floats, decay: float) -> tuple[int, int, float]:
    """The cheapest number of frequencies, the band's width with it, and the work of a step."""
    best, least = (0, 0), np.inf
    modes = min(max(64, folded.size // 4), _MAX_MODES)
    while modes <= _MAX_MODES and 40 * modes < least:
        ends = np.searchsorted(folded, folded + _reach(modes, decay))
        width = int(np.max(ends - np.arange(folded.size)))
        cost = 40 * modes + folded.size * width * (1 + width / 500)
        if cost < least and folded.size * width <= _MAX_ENTRIES:
            best, least = (modes, width), cost
        modes *= 2
    return *best, least


class _System:
    """What the equations of all lambdas share."""

    def __init__(self, sample: _Sample, kernel: _Kernel, width: int, accuracy: float) -> None:
        self.sample, self.kernel = sample, kernel
        x = sample.x
        self.band = np.zeros((width, x.size), order="F")
        for offset in range(width):
            self.band[offset, : x.size - offset] = kernel.near(x[offset:] - x[: x.size - offset])
        self._row_sums = dsbmv(width - 1, 1.0, self.band, np.ones(x.size), lower=1)
        self._grid = Gridding(x, kernel.modes, accuracy)
        # Twice the frequencies that the preconditioner can use.
        self._design = Gridding(x, 2 * min(kernel.modes, normal.DIRECT_MODES), 1e-14)
        self._penalty = normal.penalties(1.0, kernel.far)

    def solve(
        self, ridge: float, start: Complexes, target: float, steps: int
    ) -> tuple[Complexes, Floats] | None:
        """The far coefficients and the weights of the near part; None if CG fails."""
        sample, grid = self.sample, self._grid
        band = self.band.copy(order="F")
        band[0] += ridge / sample.counts
        try:
            factor = cholesky_banded(band, overwrite_ab=True, lower=True, check_finite=False)
        except LinAlgError:
            return None

        def weigh(values: Floats) -> Floats:
            return dpbtrs(factor, values, lower=1)[0]

        equations = normal.Equations(
            gram=lambda coefficients: grid.sums(weigh(grid.values(coefficients))),
            design=self._design.sums(1 / (self._row_sums + ridge / sample.counts)),
            penalty=self._penalty,
            response=grid.sums(weigh(sample.y)),
            lower_bound=self._penalty,
        )
        solution = normal.solve(equations, target, steps, start)
        if not solution.converged:
            return None
        return solution.coefficients, weigh(sample.y - grid.values(solution.coefficients))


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

"""RLS for p = 2, with no truncation and in linear time.

Here ||f||^2 = mean(f)^2 + ||f'||^2 / (4 pi^2), so between samples f is a parabola with
f'' = 4 pi^2 s, where s = mean(f). On the gap of length h_i after the i-th sample, let
4 pi^2 u_i be its mean slope. With D the cyclic difference, q the trapezoid weights and
v = ell lambda, the weights of the samples are a = D'u + s q, the fitted values are y - v a, and

    (4 pi^2 diag(h) + v D D') u + v D q s                      = D y
    v (D q)' u + (1 + pi^2 sum(h^3) / 3 + v q'q) s             = q'y

The system is tridiagonal but for the last u and s. Repeated points need no special care.
"""

from __future__ import annotations

from functools import partial

import numpy as np
from scipy.linalg.lapack import dptsv

from symrates.rls.fit import EPSILON, Batch
from symrates.rls.inputs import Floats

MIN_SIZE = 3
#: The fitted values that are kept, 8 bytes each.
_MAX_VALUES = 250_000_000


def solve(x: Floats, y: Floats, lams: Floats) -> Batch | None:
    if x.size * lams.size > _MAX_VALUES:
        return None
    order = np.argsort(x)
    x, y = x[order], y[order]
    gaps = np.diff(x, append=x[0] + 1)
    trapezoid = (gaps + np.roll(gaps, 1)) / 2
    rise, bend = np.roll(y, -1) - y, np.roll(trapezoid, -1) - trapezoid
    curvature = 1 + np.pi**2 * np.sum(gaps**3) / 3
    # A large ridge swamps the gaps on the diagonal.
    errors = EPSILON * x.size * (1 + x.size * lams) * (1 + lams)
    fitted, means = np.zeros((lams.size, x.size)), np.zeros(lams.size)
    for row in np.flatnonzero(errors < 1):
        ridge = x.size * lams[row]
        diagonal = 4 * np.pi**2 * gaps + 2 * ridge
        # The columns of the last u and of s, then the right-hand side.
        border = np.zeros((3, x.size - 1))
        border[0, [0, -1]] = -ridge
        border[1], border[2] = ridge * bend[:-1], rise[:-1]
        corner = np.array(
            [
                [diagonal[-1], ridge * bend[-1], rise[-1]],
                [ridge * bend[-1], curvature + ridge * (trapezoid @ trapezoid), trapezoid @ y],
            ]
        )
        solved = dptsv(diagonal[:-1], np.full(x.size - 2, -ridge), border.T)[2]
        corner -= border[:2] @ solved
        last, mean = np.linalg.solve(corner[:, :2], corner[:, 2])
        slopes = np.concatenate([[last], solved @ [-last, -mean, 1], [last]])
        fitted[row], means[row] = y - ridge * (mean * trapezoid - np.diff(slopes)), mean
    return Batch("spline", errors, partial(_evaluate, x, fitted, means))


def _evaluate(knots: Floats, fitted: Floats, means: Floats, x: Floats, rows: list[int]) -> Floats:
    after = np.searchsorted(knots, x, side="right")
    left, right = after - 1, after % knots.size
    behind = x - knots[left] + (after == 0)
    ahead = knots[right] - x + (after == knots.size)
    # The two vanish together only at x = 1, when 0 and 1 are both samples.
    share = behind / np.maximum(behind + ahead, np.finfo(float).tiny)
    sag = 2 * np.pi**2 * behind * ahead
    return np.array(
        [
            fitted[row, left] * (1 - share) + fitted[row, right] * share - means[row] * sag
            for row in rows
        ]
    )

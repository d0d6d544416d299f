"""RLS in arbitrary precision, for small samples. It shares no numerics with the fast solvers."""

from __future__ import annotations

from functools import cache

import mpmath
import numpy as np
from numpy.typing import ArrayLike

from symrates.errors import InputError
from symrates.rls.inputs import Floats, as_decay, as_labels, as_lambdas, as_points

MAX_SIZE = 200


def reference(
    x: ArrayLike, y: ArrayLike, lams: ArrayLike, x_new: ArrayLike, p: float = 2
) -> Floats:
    """What `solve(x, y, lams, p).predict(x_new)` approximates, right to double precision."""
    points, targets = as_points(x), as_points(x_new, "x_new")
    labels, path, p = as_labels(y, points.size), as_lambdas(lams), as_decay(p)
    if points.size > MAX_SIZE:
        raise InputError(f"the reference takes at most {MAX_SIZE} samples, not {points.size:,}")
    mp = mpmath.mp.clone()
    # The condition number is at most kappa^2 / lambda.
    mp.dps = 20 + max(0, int(-np.log10(path.min()) - np.log10(min(p - 1, 1))))

    @cache
    def at_distance(distance: mpmath.mpf) -> mpmath.mpf:
        if distance in (0, 1):
            return 1 + 2 * mp.zeta(p)
        return 1 + 2 * mp.re(mp.polylog(p, mp.expjpi(2 * distance)))

    def row(point: float) -> list[mpmath.mpf]:
        return [at_distance(abs(mp.mpf(point) - other)) for other in points.tolist()]

    gram = mp.matrix([row(point) for point in points.tolist()])
    cross = [row(point) for point in targets.tolist()]
    predictions = np.empty((path.size, targets.size))
    for index, lam in enumerate(path.tolist()):
        system = gram + points.size * mp.mpf(lam) * mp.eye(points.size)
        weights = mp.lu_solve(system, labels.tolist())
        predictions[index] = [float(mp.fdot(values, weights)) for values in cross]
    return predictions

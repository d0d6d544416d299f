"""RLS for any kernel, from its matrix: f = sum_i a_i K(., x_i) with (K + ell lambda I) a = y."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import LinAlgError, cho_factor, cho_solve, eigh

from symrates.errors import InputError, Undecided
from symrates.rls.fit import EPSILON, Batch, relative_to
from symrates.rls.inputs import Floats, as_labels, as_lambdas, as_vector
from symrates.rls.kernel import kernel_matrix

#: The matrix of this many samples takes 800 MB.
MAX_SIZE = 10_000
#: One eigendecomposition costs about as much as this many Cholesky factorisations.
_FACTORISATIONS = 12
_ENTRIES_AT_A_TIME = 1 << 20


def solve_dense(gram: ArrayLike, y: ArrayLike, lams: ArrayLike) -> Floats:
    """The weights a for the kernel matrix `gram`, one row for each lambda.

    The predictions are `weights @ K(x, x_new)`.
    """
    shape = np.shape(gram)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"gram must be a square matrix, but its shape is {shape}")
    matrix = as_vector(np.ravel(gram), "gram.flat").reshape(shape)
    labels, path = as_labels(y, shape[0]), as_lambdas(lams)
    if np.abs(matrix - matrix.T).max() > 1e-10 * np.abs(matrix).max():
        raise InputError("gram must be symmetric")
    weights = _weights(matrix, labels, path)
    for lam, error in zip(path, _rounding_errors(matrix, labels, weights), strict=True):
        if not error < 1e-3:
            raise Undecided(
                f"at lambda = {lam:g}, gram + ell*lambda*I is not positive definite by enough "
                "for double precision"
            )
    return weights


def solve(x: Floats, y: Floats, lams: Floats, p: float) -> Batch:
    gram = kernel_matrix(x, x, p)
    weights = _weights(gram, y, lams)
    evaluate = partial(_evaluate, partial(kernel_matrix, x.copy(), p=p), weights)
    return Batch("dense", _rounding_errors(gram, y, weights), evaluate)


def _weights(gram: Floats, y: Floats, lams: Floats) -> Floats:
    """Rows of NaN stand where the system is not positive definite."""
    ridges = y.size * lams
    if lams.size > _FACTORISATIONS:
        values, vectors = eigh(gram, driver="evd", check_finite=False)
        shifted = values + ridges[:, None]
        return (y @ vectors / np.where(shifted > 0, shifted, np.nan)) @ vectors.T
    weights = np.empty((lams.size, y.size))
    for row, ridge in enumerate(ridges):
        system = gram.copy()
        system.flat[:: y.size + 1] += ridge
        try:
            factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
            weights[row] = cho_solve(factor, y, check_finite=False)
        except LinAlgError:
            weights[row] = np.nan
    return weights


def _rounding_errors(gram: Floats, y: Floats, weights: Floats) -> Floats:
    """Rounding moves each entry of the matrix by a few units in the last place of the largest."""
    errors = 10 * EPSILON * gram.diagonal().max() * np.linalg.norm(weights, axis=1)
    return np.nan_to_num(relative_to(y, errors), nan=np.inf)


def _evaluate(
    against_sample: Callable[[Floats], Floats], weights: Floats, x: Floats, rows: list[int]
) -> Floats:
    blocks = np.array_split(x, 1 + x.size * weights.shape[1] // _ENTRIES_AT_A_TIME)
    return np.hstack([weights[rows] @ against_sample(block) for block in blocks])

"""A kernel by scikit-learn's name, a function or a matrix, as matrices on chosen rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from symrates.errors import InputError
from symrates.measure.diagnosis.data import Data
from symrates.measure.table.rows import Places
from symrates.measure.time_limit import TimeLimit
from symrates.problem.messages import shown, suggestion
from symrates.rls.inputs import Floats

_POLYNOMIAL = {"gamma": None, "degree": 3, "coef0": 1}
#: scikit-learn's kernels with their defaults. A gamma of None is set from the data.
_NAMED: dict[str, dict[str, Any]] = {
    "rbf": {"gamma": None},
    "laplacian": {"gamma": None},
    "poly": _POLYNOMIAL,
    "polynomial": _POLYNOMIAL,
    "sigmoid": {"gamma": None, "coef0": 1},
    "chi2": {"gamma": None},
    "additive_chi2": {},
    "linear": {},
    "cosine": {},
    "precomputed": {},
}
#: A matrix is built in square tiles of this side, between which the time limit is checked.
_TILE = 250
#: One column is said to dominate if it has this share of the inputs' variance.
_DOMINANT = 0.75

Pairs = Callable[[Any, Any], Any]


@dataclass(frozen=True, eq=False)
class Kernel:
    name: str
    #: As scikit-learn names them.
    settings: Mapping[str, float]
    #: The inputs of the given rows, and the matrix between two such sets. None if precomputed.
    points: Callable[[Places], Any]
    pairs: Pairs | None
    #: Advice on the inputs' scales; often empty.
    note: str = ""

    def matrix(self, rows: Places, limit: TimeLimit) -> Floats:
        points = self.points(rows)
        gram = points if self.pairs is None else _by_tiles(self.pairs, points, limit)
        if not np.isfinite(gram).all():
            first, second = rows[np.argwhere(~np.isfinite(gram))[0]]
            raise InputError(f"the kernel is not finite between rows {first} and {second}")
        return gram


def checked_settings(kernel: Any, given: Mapping[str, Any], standardize: bool) -> dict[str, Any]:
    """The kernel's settings, with the defaults of those that are not given."""
    if not callable(kernel) and not (isinstance(kernel, str) and kernel in _NAMED):
        if not isinstance(kernel, str):
            raise InputError(
                'kernel must be a name or a function; pass a matrix as X, with kernel="precomputed"'
            )
        raise InputError(
            f"no kernel is named {shown(kernel)}{suggestion(kernel, _NAMED, 'kernels')}"
        )
    if standardize and kernel == "precomputed":
        raise InputError("a precomputed kernel has no inputs to standardize")
    settings = {} if callable(kernel) else dict(_NAMED[kernel])
    for name, value in given.items():
        if value is None:
            continue
        if name not in settings:
            raise InputError(f"the kernel {_name(kernel)} takes no {name}")
        if not (isinstance(value, Real) and math.isfinite(value)):
            raise InputError(f"{name} must be a finite number")
        if (name == "gamma" and float(value) <= 0) or (name == "degree" and float(value) < 1):
            raise InputError(
                "gamma must be positive" if name == "gamma" else "degree must be at least 1"
            )
        settings[name] = value
    return settings


def make_kernel(
    kernel: Any, settings: Mapping[str, Any], standardize: bool, data: Data, sample: Places
) -> Kernel:
    """The rows of `sample` set the inputs' scales and the default gamma."""
    if kernel == "precomputed":
        return Kernel(kernel, {}, lambda rows: _dense(data.inputs[np.ix_(rows, rows)]), None)
    seen = data.inputs[sample].astype(float)
    is_sparse = sparse.issparse(seen)
    mean = seen.mean(axis=0)
    with np.errstate(over="ignore", invalid="ignore"):
        variance = (
            np.maximum((seen * seen).mean(axis=0) - mean**2, 0) if is_sparse else seen.var(axis=0)
        )
    if not np.isfinite(variance.sum()):
        raise InputError("the inputs are too large to square: rescale them")
    varies = variance > (1e-14 * mean) ** 2
    if not varies.any():
        raise InputError("the inputs are the same in every row")
    scale = 1 / np.sqrt(np.where(varies, variance, 1)) if standardize else np.ones_like(mean)
    # scikit-learn's rbf expands |x - x'|^2, which loses digits far from the origin.
    centred = (standardize or kernel == "rbf") and not is_sparse

    def points(rows: Places) -> Any:
        chosen = data.inputs[rows].astype(float)
        if is_sparse:
            return sparse.csr_array(chosen * scale)
        return (chosen - mean if centred else chosen) * scale

    if callable(kernel):
        return Kernel(_name(kernel), {}, points, _on_matrices(kernel, points(sample[:12])))
    if settings.get("gamma", 1) is None:
        settings = {**settings, "gamma": _default_gamma(kernel, points(sample[:500]))}
    note = "" if standardize else _dominance(variance, data.columns)
    return Kernel(kernel, settings, points, partial(_named, kernel, **settings), note)


def _name(kernel: Any) -> str:
    return shown(getattr(kernel, "__name__", None) or str(kernel))


def _dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix, dtype=float)


def _named(name: str, first: Any, second: Any, **settings: float) -> Floats:
    from sklearn.metrics.pairwise import pairwise_kernels

    try:
        with np.errstate(over="ignore", invalid="ignore"):
            return pairwise_kernels(first, second, metric=name, **settings)
    except (ValueError, TypeError) as error:
        raise InputError(f"the kernel {name} does not take these inputs: {error}") from None


def _default_gamma(name: str, points: Any) -> float:
    """From a median, which outliers do not move. It has two digits, so it can be copied exactly.

    For rbf and the polynomials on standardized inputs, it is near scikit-learn's 1 / columns.
    """
    from sklearn.metrics.pairwise import euclidean_distances, manhattan_distances

    if name == "rbf":
        sizes = euclidean_distances(points, squared=True) / 2
    elif name == "laplacian":
        sizes = manhattan_distances(points)
    elif name == "chi2":
        sizes = -_named("additive_chi2", points, points)
    else:
        sizes = (points * points).sum(axis=1)
    # Equal rows are at a distance of 0, up to rounding.
    sizes = sizes[sizes > 1e-14 * sizes.max()]
    if not (sizes.size and 1e-300 < np.median(sizes) < 1e300):
        raise InputError("the inputs hardly differ from row to row: rescale them, or give gamma")
    return float(f"{1 / np.median(sizes):.2g}")


def _dominance(variance: Floats, columns: tuple[str, ...]) -> str:
    top = int(np.argmax(variance))
    share = variance[top] / variance.sum()
    if np.count_nonzero(variance) < 2 or share < _DOMINANT:
        return ""
    name = shown(columns[top]) if columns else f"column {top}"
    return f"{name} has {share:.0%} of the inputs' variance; --standardize weighs all alike"


def _on_matrices(function: Callable[..., Any], probe: Any) -> Pairs:
    """scikit-learn's SVR takes a function of two matrices, and KernelRidge one of two rows."""
    try:
        if np.shape(function(probe[:5], probe[5:])) == (5, 7):
            return function
    except (ValueError, TypeError, IndexError):
        pass  # A function of two rows fails on matrices of different shapes.
    if np.size(function(probe[0], probe[1])) != 1:
        raise InputError(
            "the kernel must map two matrices of rows to a matrix, or two rows to a number"
        )
    return lambda first, second: np.reshape(
        [[function(a, b) for b in second] for a in first], (first.shape[0], -1)
    )


def _by_tiles(pairs: Pairs, points: Any, limit: TimeLimit) -> Floats:
    """Tiles off the diagonal are mirrored. Those on it still show a kernel that is asymmetric."""
    size = points.shape[0]
    gram = np.empty((size, size))
    tiles = [slice(start, start + _TILE) for start in range(0, size, _TILE)]
    for count, rows in enumerate(tiles, 1):
        for columns in tiles[:count]:
            limit.check()
            tile = _dense(pairs(points[rows], points[columns]))
            gram[columns, rows], gram[rows, columns] = tile.T, tile
    return gram

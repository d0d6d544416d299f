"""Arguments of the solvers, as checked arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from symrates.errors import InputError

# NumPy's annotations lose the precision, and the complex type, in mixed arithmetic.
Floats = NDArray[Any]
Complexes = NDArray[Any]


def as_vector(values: ArrayLike, name: str) -> Floats:
    """Finite real numbers in one dimension. A single number or a single column will do."""
    try:
        if np.iscomplexobj(values) or np.asarray(values).dtype.kind in "USMm":
            raise TypeError
        array: Floats = np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must hold real numbers") from None
    if array.ndim > 2 or (array.ndim == 2 and array.shape[1] != 1):
        raise InputError(f"{name} must be one-dimensional, but its shape is {array.shape}")
    vector = np.ravel(np.asarray(array))
    _require(np.isfinite(vector), vector, name, "every value must be finite")
    return vector


def as_points(values: ArrayLike, name: str = "x") -> Floats:
    x = as_vector(values, name)
    rule = "points must lie in [0, 1), where the kernel has period 1; rescale them"
    _require((x >= 0) & (x <= 1), x, name, rule)
    return x


def as_lambdas(values: ArrayLike) -> Floats:
    lams = as_vector(values, "lams").copy()
    if not lams.size:
        raise InputError("lams is empty: give at least one lambda")
    _require(lams > 0, lams, "lams", "every lambda must be positive")
    return lams


def as_labels(values: ArrayLike, size: int) -> Floats:
    y = as_vector(values, "y")
    if y.size != size:
        raise InputError(f"there are {size} points but {y.size} values of y")
    if not size:
        raise InputError("there are no samples")
    return y


def as_number(value: float, name: str) -> float:
    numbers = as_vector(value, name)
    if numbers.size != 1:
        raise InputError(f"{name} must be one number")
    return float(numbers[0])


def as_decay(value: float) -> float:
    p = as_number(value, "p")
    if p <= 1:
        raise InputError(f"p is {p:g}, but the kernel is finite only for p > 1")
    return p


def as_tolerance(value: float) -> float:
    tol = as_number(value, "tol")
    if not 0 < tol < 1:
        raise InputError(f"tol is {tol:g}, but must lie between 0 and 1")
    return tol


def _require(holds: NDArray[np.bool_], values: Floats, name: str, rule: str) -> None:
    if not holds.all():
        index = int(np.argmin(holds))
        place = f"{name}[{index}]" if values.size > 1 else name
        raise InputError(f"{place} is {values[index]:g}: {rule}")

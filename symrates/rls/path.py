"""A path of lambdas, each solved by the cheapest method that is accurate enough for it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from symrates.blas import one_blas_thread
from symrates.errors import InputError, Undecided
from symrates.rls import dense, moments, spline, split, toeplitz
from symrates.rls.fit import LAMBDA_RANGE, Batch, Fit
from symrates.rls.inputs import (
    Floats,
    as_decay,
    as_labels,
    as_lambdas,
    as_points,
    as_tolerance,
    as_vector,
)

Method = Callable[[Floats], Batch | None]

TOLERANCE = 1e-3
MAX_MODES = int(toeplitz.LADDER[-1])
#: Up to these sizes a method without truncation takes a few milliseconds a lambda at most.
_SMALL_FOR_SPLINE = 50_000
_SMALL_FOR_DENSE = 600
#: Below this size the NUFFT is as fast as binning, and more accurate.
_SMALL_FOR_BINNING = 50_000
_LONG_PATH = 12


def solve(
    x: ArrayLike, y: ArrayLike, lams: ArrayLike, p: float = 2, *, tol: float = TOLERANCE
) -> Fit:
    """For each lambda, minimise mean((f(x_i) - y_i)^2) + lambda ||f||^2 in the kernel's space.

    The points lie in [0, 1), and K(x, x') = 1 + 2 sum_k k^-p cos(2 pi k (x - x')) with p > 1.
    `Fit.errors` estimates the root mean square error of predictions, relative to that of y.
    It is at most `tol`: where no method gets there, `Undecided` is raised.
    """
    points = as_points(x)
    labels = as_labels(y, points.size)
    path, p, tol = as_lambdas(lams), as_decay(p), as_tolerance(tol)
    largest = max(labels.max(), -labels.min())
    unit = 1.0 if largest == 0 or 1e-2 < largest < 1e2 else largest
    methods = _methods(
        points, labels if unit == 1 else labels / unit, np.clip(path, *LAMBDA_RANGE), p, tol
    )
    advice = "Take a larger lambda or tol; rls.reference solves small samples at any precision"
    return Fit(path, _first_accurate(methods, path, tol, advice), unit)


def solve_stream(
    chunks: Iterable[tuple[ArrayLike, ArrayLike]],
    lams: ArrayLike,
    p: float = 2,
    *,
    tol: float = TOLERANCE,
    modes: int | None = None,
) -> Fit:
    """As `solve`, in one pass over pairs (x, y) of arrays and in constant memory.

    `modes` frequencies are kept. The default is enough for many points, fairly evenly spread.
    """
    path, p, tol = as_lambdas(lams), as_decay(p), as_tolerance(tol)
    if modes is None:
        modes = toeplitz.modes_for_even_points(
            path.min(keepdims=True), np.inf, p, tol / 4, MAX_MODES
        )
        if not modes:
            raise Undecided(
                f"lambda = {path.min():g} needs more than {MAX_MODES:,} frequencies at p = {p:g}. "
                "Take a larger lambda or tol"
            )
    elif not (isinstance(modes, int | np.integer) and toeplitz.LADDER[0] <= modes <= MAX_MODES):
        raise InputError(f"modes must be an integer from {toeplitz.LADDER[0]} to {MAX_MODES:,}")
    sums = moments.by_nufft(_checked(chunks), modes, _accuracy(path, tol))
    if not sums.size:
        raise InputError("there are no samples")
    method = partial(toeplitz.solve, sums, p=p, tol=tol)
    advice = f"Give more than the {modes:,} modes in use, or pass the whole sample to rls.solve"
    return Fit(path, _first_accurate([method], path, tol, advice))


def _checked(chunks: Iterable[tuple[ArrayLike, ArrayLike]]) -> Iterator[tuple[Floats, Floats]]:
    for number, chunk in enumerate(chunks):
        try:
            if not isinstance(chunk, tuple | list) or len(chunk) != 2:
                raise InputError("it must be a pair (x, y) of arrays")
            x, y = as_points(chunk[0]), as_vector(chunk[1], "y")
            if x.size or y.size:
                yield x, as_labels(y, x.size)
        except InputError as error:
            raise InputError(f"chunk {number}: {error}") from None


def _first_accurate(
    methods: Iterable[Method], lams: Floats, tol: float, advice: str
) -> tuple[tuple[Batch, int], ...]:
    solved: dict[int, tuple[Batch, int]] = {}
    pending = list(range(lams.size))
    for method in methods:
        # On blocks as small as these, BLAS threads mostly wait for each other.
        with one_blas_thread():
            batch = method(np.clip(lams[pending], *LAMBDA_RANGE))
        if batch:
            for position in np.flatnonzero(batch.errors <= tol):
                solved[pending[position]] = batch, int(position)
            pending = [row for row in pending if row not in solved]
        if not pending:
            return tuple(solved[row] for row in range(lams.size))
    raise Undecided(
        f"lambda = {lams[pending].max():g} cannot be solved to a relative error of {tol:g} on "
        f"this sample in double precision and bounded time. {advice}"
    )


def _methods(x: Floats, y: Floats, lams: Floats, p: float, tol: float) -> Iterator[Method]:
    """The methods in the order in which they are tried."""
    size = x.size
    has_spline = p == 2 and size >= spline.MIN_SIZE
    by_spline = partial(spline.solve, x, y)
    by_matrix = partial(dense.solve, x, y, p=p)
    if has_spline and size <= _SMALL_FOR_SPLINE:
        yield by_spline
    if size <= _SMALL_FOR_DENSE:
        yield by_matrix
    has_matrix = _SMALL_FOR_DENSE < size <= dense.MAX_SIZE
    # Splitting gets about twice the time that the matrix would take.
    work = size**2 * (30 + size / 120) if has_matrix else split.MAX_WORK
    by_splitting = partial(split.solve, x, y, p=p, tol=tol, work=work)
    # Splitting solves a long path for the price of a few lambdas. So where a series would be long
    # for most of them, it takes them all.
    middle = np.median(lams, keepdims=True)
    splits_first = (
        lams.size >= _LONG_PATH
        and not has_spline
        and not toeplitz.modes_for_even_points(
            middle, size, p, tol, min(max(size // 2, 1024), MAX_MODES)
        )
    )
    if splits_first:
        yield by_splitting
    # Past this many frequencies, a method without truncation is the cheaper one.
    worthwhile = min(max(size // 4 if has_spline else 4 * size, 4096), MAX_MODES)
    yield partial(_by_binning, x, y, p, tol, worthwhile)
    by_nufft = partial(_by_nufft, x, y, p, tol, worthwhile)
    yield partial(by_nufft, 8)
    if has_spline and size > _SMALL_FOR_SPLINE:
        yield by_spline
    yield partial(by_nufft, 512)
    if not splits_first:
        yield by_splitting
    if has_matrix:
        yield by_matrix


def _by_binning(
    x: Floats, y: Floats, p: float, tol: float, limit: int, lams: Floats
) -> Batch | None:
    modes = toeplitz.modes_for_even_points(lams, x.size, p, tol, limit)
    if not modes or x.size < max(_SMALL_FOR_BINNING, 4 * modes):
        return None
    return toeplitz.solve(moments.by_binning([(x, y)], modes), lams, p, tol)


def _by_nufft(
    x: Floats, y: Floats, p: float, tol: float, limit: int, crowding: float, lams: Floats
) -> Batch | None:
    """Points that are `crowding` times as dense as even ones need more frequencies."""
    if not toeplitz.modes_for_even_points(lams, x.size, p, tol, limit):
        return None
    hardest = lams.min(keepdims=True)
    modes = toeplitz.modes_for_even_points(hardest, x.size, p, tol / crowding, limit) or limit
    return toeplitz.solve(moments.by_nufft([(x, y)], modes, _accuracy(lams, tol)), lams, p, tol)


def _accuracy(lams: Floats, tol: float) -> float:
    """Where the points leave gaps, an error in the moments is magnified by up to 1 / lambda."""
    return tol * min(float(lams.min()) / 20, 1e-5)

"""From a data set and a kernel to a `Diagnosis`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from symrates.errors import InputError
from symrates.measure.diagnosis import decay, holdout
from symrates.measure.diagnosis.curve import Curve, predict_curve
from symrates.measure.diagnosis.data import FEWEST_ROWS, read_data
from symrates.measure.diagnosis.kernels import checked_settings, make_kernel
from symrates.measure.diagnosis.rate import derive_rate
from symrates.measure.diagnosis.result import Diagnosis, Estimate, Evidence, Prediction, SizeRow
from symrates.measure.diagnosis.smoothness import estimate_r
from symrates.measure.diagnosis.spectrum import centre, decompose, dimensions
from symrates.measure.run_limits import checked_seed, whole_number
from symrates.measure.time_limit import TimeLimit
from symrates.rls.inputs import Floats

#: The largest sample takes about 7 GB and some minutes.
MAX_SAMPLE = 10_000
#: The curve is also predicted at these multiples of the number of rows.
_BEYOND = (4, 16)
#: This share of repeated rows gets a note.
_MANY_COPIES = 0.02


def diagnose(
    X: Any,
    y: Any,
    kernel: str | Callable[..., Any] = "rbf",
    *,
    x: str | Sequence[str] | None = None,
    gamma: float | None = None,
    degree: float | None = None,
    coef0: float | None = None,
    standardize: bool = False,
    sample: int = 2000,
    seed: int = 0,
    decimal: str | None = None,
    timeout: float | None = None,
) -> Diagnosis:
    """Estimate the smoothness r and the eigenvalue decay p of a data set under a kernel.

    `X` and `y` are arrays; or `X` is a file or a data frame, `y` names its target and `x` its
    inputs (by default, the other columns). `kernel` is a name from scikit-learn, a function, or
    "precomputed" if `X` is the kernel matrix. The estimates use at most `sample` random rows.
    """
    limit = TimeLimit(timeout, "take a smaller sample")
    given = {"gamma": gamma, "degree": degree, "coef0": coef0}
    settings = checked_settings(kernel, given, standardize)
    sample = whole_number(sample, "sample", FEWEST_ROWS, MAX_SAMPLE)
    rng = np.random.default_rng(checked_seed(seed))
    data = limit.wait_for(partial(read_data, X, y, x, decimal, kernel == "precomputed"))
    order = rng.permutation(data.usable)
    chosen = order[:sample]
    targets, unit = _standardized(data.targets, chosen)
    matrices = make_kernel(kernel, settings, standardize, data, chosen)

    gram = matrices.matrix(chosen, limit)
    spectrum = limit.wait_for(partial(decompose, gram))
    effective = dimensions(spectrum)
    p = decay.estimate_p(spectrum, effective)
    smoothness = estimate_r(spectrum, targets[chosen])
    r = smoothness.r
    if p.value is None and spectrum.has_low_rank:
        p = Estimate.missing(f"no power law: the kernel has rank {spectrum.rank} on these rows")
        r = Estimate.missing("no power law: with a finite rank, every r fits")
    notes = tuple(filter(None, [matrices.note, _copies(gram, targets[chosen])]))
    curve = limit.wait_for(
        partial(
            predict_curve, centre(gram), spectrum, effective, targets[chosen], smoothness, p.value
        )
    )
    predict = partial(_prediction, curve, unit**2)
    rate = None
    if r.value and r.interval and p.value and p.interval:
        rate = derive_rate(r.value, p.value, (r.interval, p.interval), limit.for_derivation())
    window = effective.resolutions[decay.window(spectrum, effective)]
    evidence = Evidence(
        eigenvalues=spectrum.values[: spectrum.rank],
        unbiased=spectrum.unbiased(),
        window=(window[0], window[-1]) if p.value else None,
        energies=smoothness.energies[: spectrum.rank] * unit**2,
        signal=smoothness.signal * unit**2,
        noise=smoothness.noise * unit**2,
    )
    del spectrum  # Its eigenvectors are as large as the matrix that comes next.

    fresh_rows = len(order) >= 2 * sample
    pool = order[sample : 3 * sample] if fresh_rows else order
    if len(order) > sample:
        gram = matrices.matrix(pool, limit)
    centre(gram)
    rows = []
    for size in holdout.subsample_sizes(len(pool) if rate else min(len(pool), sample * 5 // 4)):
        lam, predicted = predict(size)
        found = holdout.measure_error(gram, targets[pool], size, lam, rng, limit)
        rows.append(SizeRow(size, lam, predicted, *(value * unit**2 for value in found)))
    own = len(order) if rate else len(chosen)
    further = [own, *(own * factor for factor in _BEYOND if rate)]
    rows += [SizeRow(size, *predict(size)) for size in further if size > rows[-1].size]

    return Diagnosis(
        r=r.value,
        r_interval=r.interval,
        r_reason=r.reason,
        p=p.value,
        p_interval=p.interval,
        p_reason=p.reason,
        beta=rate.beta if rate else None,
        beta_interval=rate.beta_interval if rate else None,
        alpha=rate.alpha if rate else None,
        case=rate.case if rate else None,
        lam=predict(own).lam,
        size=own,
        floor=None if curve.floor is None else curve.floor * unit**2,
        variance=unit**2,
        curve=tuple(rows),
        fresh_rows=fresh_rows,
        kernel=matrices.name,
        settings=matrices.settings,
        standardized=standardize,
        notes=notes,
        rows=len(order),
        sample=len(chosen),
        seed=seed,
        skipped=data.skipped,
        columns=data.columns,
        left_out=data.left_out,
        path=data.path,
        evidence=evidence,
        reach=curve.reach,
        _predict=predict,
    )


def _standardized(targets: Floats, sample: Floats) -> tuple[Floats, float]:
    """The targets with mean 0 and variance 1 on the sample, and their unit."""
    seen = targets[sample]
    if (seen == seen[0]).all():
        raise InputError(f"y is the same in all {len(seen):,} rows of the sample")
    if not 1e-140 < np.ptp(seen / 2, axis=0).max() < 1e140:
        raise InputError("the squares of y do not fit in double precision: rescale it")
    unit = float(np.sqrt(seen.var(axis=0).mean()))
    return (targets - seen.mean(axis=0)) / unit, unit


def _copies(gram: Floats, y: Floats) -> str:
    """A note on rows that repeat another's inputs and target, as after a faulty merge."""
    # Equal inputs have equal rows of the matrix, up to rounding.
    marks = gram @ np.cos(np.arange(len(gram)))
    marks = np.round(marks / np.abs(marks).max(), 10)
    copies = len(y) - len(np.unique(np.column_stack([marks, y]), axis=0))
    if copies < _MANY_COPIES * len(y):
        return ""
    return (
        f"{copies:,} rows of the sample repeat another in full. If they are copies rather than "
        "new observations, remove them: they make the errors and lambda too small"
    )


def _prediction(curve: Curve, variance: float, size: float) -> Prediction:
    lam, error = curve.at(size)
    return Prediction(lam, error * variance)

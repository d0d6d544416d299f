"""An experiment's rows as a curve of mean errors, and regression on its log-log points.

Every size counts once in a regression, however many repeats it has. The noise may differ from
size to size, so each size's variance is estimated apart, as in a sandwich estimator.
"""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc, stdtrit

from symrates.errors import InputError
from symrates.measure.run_limits import FEWEST_SIZES

Floats = NDArray[np.float64]
Counts = NDArray[np.intp]

#: More distinct sizes than this are pooled into half as many bins, of equal width in log(size).
MAX_SIZES = 64
#: The degrees of freedom that each size's variance borrows from the sizes near it.
BORROWED_FREEDOM = 4
#: Lower-order terms are taken to fade at least as fast as size^-FADING, relative to the error.
FADING = 0.2


@dataclass(frozen=True)
class Curve:
    """The mean error at each size, in increasing order of size."""

    sizes: Floats
    means: Floats
    #: The standard error of log(mean), from the repeats; 0 where there is a single row.
    log_errors: Floats
    counts: Counts

    @property
    def scatters(self) -> bool:
        """Whether some size has repeats that differ."""
        return bool(self.log_errors.max() > 1e-9)

    def logs(self, log_power: float, loglog_power: float) -> tuple[Floats, Floats]:
        """log(size), and log(mean) with the log factor divided out."""
        factor = log_factor(self.sizes, log_power, loglog_power)
        return np.log(self.sizes), np.log(self.means) - np.log(factor)


def mean_curve(sizes: ArrayLike, errors: ArrayLike) -> Curve:
    """Average the errors at each size. Single errors may be zero or negative, but no mean."""
    size, error = np.asarray(sizes, dtype=float), np.asarray(errors, dtype=float)
    if size.ndim != 1 or size.shape != error.shape:
        raise InputError(f"give one error for each size: got shapes {size.shape}, {error.shape}")
    if not (np.isfinite(size).all() and np.isfinite(error).all() and (size > 0).all()):
        raise InputError("sizes must be positive and finite, and errors finite")
    centres = np.unique(size)
    if len(centres) == len(size) > MAX_SIZES and (kept := _thinned(size, error)) is not None:
        return mean_curve(size[kept], error[kept])
    pooled = len(centres) > MAX_SIZES
    if not pooled:
        group = np.searchsorted(centres, size)
    else:
        x = np.log(size)
        edges = np.linspace(x.min(), x.max(), MAX_SIZES // 2 + 1)[1:-1]
        group = np.unique(np.digitize(x, edges), return_inverse=True)[1]
        centres = np.exp(np.bincount(group, x) / np.bincount(group))
    if len(centres) < FEWEST_SIZES:
        raise InputError(
            f"a slope needs at least {FEWEST_SIZES} different sizes, not {len(centres)}"
        )
    curve = _average(centres, group, error)
    for _ in range(2 if pooled else 0):  # Carry each error along the line to its bin's centre.
        beta = LogPoints.of(curve).beta()
        curve = _average(centres, group, error * (size / centres[group]) ** beta)
    return curve


def _thinned(sizes: Floats, errors: Floats) -> Counts | None:
    """Of a long curve with no noise, about one row for each doubling. None for any other curve."""
    if errors.min() <= 0:
        return None
    order = np.argsort(sizes)
    x, y = np.log(sizes[order]), np.log(errors[order])
    # A running mean or an optimiser's trace is smooth from row to row, yet random. Its second
    # differences change sign all the time, and those of a formula hardly ever.
    rounding = rounding_of(errors[order])
    with np.errstate(all="ignore"):
        turns, blurs = np.diff(np.diff(y) / np.diff(x)), (rounding[1:] + rounding[:-1]) / np.diff(x)
    signs = np.sign(turns[abs(turns) > 1e-9 + blurs[1:] + blurs[:-1]])
    if np.count_nonzero(np.diff(signs)) > 3:
        return None
    count = int(np.clip(np.ptp(x) / np.log(2) + 1, 6, MAX_SIZES // 2))
    return order[np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], count)))]


def rounding_of(errors: Floats) -> Floats:
    """By how much the log of each error may be off, if the table shows only a few digits."""
    some = errors[np.linspace(0, len(errors) - 1, min(len(errors), 200), dtype=int)]
    written = [Decimal(f"{error:.12g}").normalize().as_tuple() for error in some]
    digits = max(len(number.digits) for number in written)
    last_place = min(int(number.exponent) for number in written)
    return 10.0 ** np.maximum(np.floor(np.log10(errors)) + 1 - digits, last_place) / 2 / errors


def _average(sizes: Floats, group: Counts, errors: Floats) -> Curve:
    counts = np.bincount(group)
    means = np.bincount(group, errors / counts[group]).astype(float)
    if (means <= 0).any():
        at = np.argmax(means <= 0)
        raise InputError(
            f"the mean error at size {sizes[at]:g} is {means[at]:g}; a rate needs it to be positive"
        )
    # The jackknife, since the delta method understates the variance for a few skewed errors.
    # Where one row holds nearly the whole sum, its effect on the log is capped.
    shift = (1 - errors / means[group]) / np.maximum(counts - 1, 1)[group]
    left_out = np.log1p(np.maximum(shift, -0.95))
    left_out -= (np.bincount(group, left_out) / counts)[group]
    variances = np.bincount(group, left_out**2) * (counts - 1) / counts
    return Curve(sizes, means, np.sqrt(variances), counts)


def log_factor(sizes: Floats, log_power: float, loglog_power: float = 0.0) -> Floats:
    """`log(size)^log_power * log(log(size))^loglog_power`."""
    least = np.e if loglog_power else 1.0 if log_power else 0.0
    if sizes.min() <= least:
        raise InputError(
            f"the rate's log factor needs sizes above {least:.3g}, and the smallest is "
            f"{sizes.min():g}"
        )
    factor = np.log(sizes) ** log_power
    return factor * np.log(np.log(sizes)) ** loglog_power if loglog_power else factor


class Estimate(NamedTuple):
    value: float
    #: Half the width of the interval.
    margin: float


@dataclass(frozen=True)
class LogPoints:
    """A curve on log-log axes, with its log factor divided out."""

    x: Floats
    y: Floats
    #: The variance of each y, estimated from the repeats at its size alone.
    variances: Floats
    counts: Counts

    @staticmethod
    def of(curve: Curve, log_power: float = 0.0, loglog_power: float = 0.0) -> LogPoints:
        counts, variances = curve.counts, curve.log_errors**2
        x, y = curve.logs(log_power, loglog_power)
        # The log of a mean of few errors runs low, which would tilt the line if counts differ.
        row_variance = (variances * counts) @ (counts - 1) / max((counts - 1).sum(), 1)
        bias = np.log1p(row_variance / counts) / 2
        return LogPoints(x, y + bias - bias.min(), variances, counts)

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, part: slice) -> LogPoints:
        return LogPoints(self.x[part], self.y[part], self.variances[part], self.counts[part])

    def beta(self) -> float:
        x = self.x - self.x.mean()
        return -float(x @ self.y / (x @ x))

    def regress(
        self, column: Floats, others: list[Floats], confidence: float, constant: bool = True
    ) -> Estimate:
        """The coefficient of `column` when y is regressed on it, the `others` and a constant."""
        design = np.column_stack([column, *others, *[np.ones(len(self))] * constant])
        solver = np.linalg.pinv(design)
        weights = solver[0]
        residual_maker = np.eye(len(self)) - design @ solver
        residuals = residual_maker @ self.y

        def margin(counts: Counts) -> float:
            # A size's variance pools its repeats with its residual, scaled to be unbiased if all
            # rows are equally noisy. Satterthwaite's rule then gives the degrees of freedom.
            covariance = (residual_maker / counts) @ residual_maker
            own = np.diag(covariance)
            seen = own * counts > 1e-9  # A point that the fit must pass through has no residual.
            freedom = counts - 1 + seen
            if not freedom.any():
                return np.inf
            shares = (weights**2 / counts) @ _pooling(freedom)
            scale = shares * seen / np.where(seen, own, 1)
            variance = shares @ (counts * (counts - 1) * self.variances) + scale @ residuals**2
            dof = (shares @ freedom) ** 2 / (
                shares**2 @ (counts - 1) + scale @ covariance**2 @ scale
            )
            return float(stdtrit(dof, (1 + confidence) / 2) * np.sqrt(variance))

        width = margin(self.counts)
        # Repeats that share their randomness agree too well. Then go by the residuals alone.
        if self._misfit(residual_maker):
            width = max(width, margin(np.ones_like(self.counts)))
        rounding = 1e-13 * float(np.abs(weights) @ (1 + np.abs(self.y)))
        return Estimate(float(weights @ self.y), width + rounding)

    def off_the_line(self) -> bool:
        """Whether there are repeats, and a line misses the means by more than they allow."""
        design = np.vander(self.x - self.x.mean(), 2)
        residual_maker = np.eye(len(self)) - design @ np.linalg.pinv(design)
        return bool(self.counts.max() > 1) and self._misfit(residual_maker)

    def _misfit(self, residual_maker: Floats) -> bool:
        spare = round(np.trace(residual_maker))
        seen = np.sum((residual_maker @ self.y) ** 2)
        expected = np.sum(residual_maker**2 @ self.variances)
        return spare > 0 and bool(expected == 0 or chdtrc(spare, spare * seen / expected) < 0.01)


def _pooling(freedom: Counts) -> Floats:
    """Row i weighs the sums of squares of all sizes into an estimate of size i's variance."""
    index = np.arange(len(freedom))
    near = 0.5 ** np.abs(index[:, None] - index)
    borrowed = BORROWED_FREEDOM * near / (near @ freedom)[:, None]
    return (np.eye(len(freedom)) + borrowed) / (freedom + BORROWED_FREEDOM)[:, None]

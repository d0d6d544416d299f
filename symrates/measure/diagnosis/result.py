"""What `diagnose` returns. An error is a mean squared test error, noise included."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from symrates.display import Displayed
from symrates.errors import InputError, Undecided
from symrates.render.figures.inline import Picture, plotted

if TYPE_CHECKING:
    from symrates.measure.table import Skipped
    from symrates.results import Case
    from symrates.rls.inputs import Floats

Interval = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval, or the reason why there are none."""

    value: float | None
    interval: Interval | None
    reason: str = ""

    @staticmethod
    def missing(reason: str) -> Estimate:
        return Estimate(None, None, reason)


class Rate(NamedTuple):
    case: Case
    beta: float
    beta_interval: Interval
    alpha: float


class Prediction(NamedTuple):
    #: The best lambda, and the error there.
    lam: float
    error: float


@dataclass(frozen=True)
class SizeRow:
    size: int
    lam: float
    predicted: float
    #: The error of exact RLS at that lambda, and its standard error. None where there are too few
    #: rows to train on so many and test on others.
    measured: float | None = None
    standard_error: float | None = None


@dataclass(frozen=True, eq=False)
class Evidence:
    """What r and p were read from. Each array has one entry for each eigenvalue above rounding."""

    #: The sample's eigenvalues, and the same without the bias of a finite sample.
    eigenvalues: Floats
    unbiased: Floats
    #: The largest and the smallest eigenvalue between which p was fitted.
    window: Interval | None
    #: The squared projections of y, and their fitted variance: the target's and the noise's.
    energies: Floats
    signal: Floats
    noise: float


@dataclass(frozen=True, eq=False)
class Diagnosis(Displayed, renderer="diagnosis", brief="r p beta lam"):
    #: Each is None where the data do not tell, and its reason then says why. Intervals are at 95%.
    r: float | None
    r_interval: Interval | None
    r_reason: str
    p: float | None
    p_interval: Interval | None
    p_reason: str
    #: The talk's exponents of the excess risk and of lambda, and the case that they come from.
    beta: float | None
    beta_interval: Interval | None
    alpha: float | None
    case: Case | None
    #: The best lambda for `size` rows: all of them, or the sample if r or p is missing.
    lam: float
    size: int
    #: The error at which the predicted curve levels off, and the variance of y.
    floor: float | None
    variance: float
    curve: tuple[SizeRow, ...]
    #: Whether RLS was measured on rows that had no part in the estimates.
    fresh_rows: bool
    kernel: str
    settings: Mapping[str, float]
    standardized: bool
    #: What may have spoilt the estimates: inputs of unlike scales, or copied rows.
    notes: tuple[str, ...]
    #: The usable rows, and how many of them the estimates come from.
    rows: int
    sample: int
    seed: int
    skipped: tuple[Skipped, ...]
    #: The names of the inputs, if they have any, and why other columns were left out.
    columns: tuple[str, ...]
    left_out: Mapping[str, str]
    path: str
    evidence: Evidence
    #: The largest size that `predict` takes, and what it calls.
    reach: float
    _predict: Callable[[float], Prediction]

    @property
    def curve_error(self) -> float:
        """The largest gap between a predicted and a measured error, as a share of the smaller."""
        ratios = [row.predicted / row.measured for row in self.curve if row.measured]
        return max((max(ratio, 1 / ratio) for ratio in ratios), default=1.0) - 1

    def predict(self, size: float) -> Prediction:
        """The best lambda for so many rows, and the error of RLS there."""
        if not size >= 2:
            raise InputError("the size must be at least 2")
        if size > self.reach:
            cause = self.p_reason or self.r_reason or "that is too far from the sample"
            raise Undecided(f"the curve ends at {self.reach:,.0f} rows: {cause}")
        return self._predict(size)

    def plot(self, path: str | os.PathLike[str] | None = None) -> Picture | None:
        """Draw the eigenvalues, coefficients and curve: inline, or to .png, .pdf or .svg."""
        from symrates.render.figures.diagnosis import draw

        return plotted(partial(draw, self), path)

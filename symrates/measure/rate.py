"""The rate of errors above their floor, and its verdict: what `fit` and `sweep` share."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from symrates.display import Displayed
from symrates.measure.curve import MAX_SIZES, Estimate, Floats
from symrates.measure.slope import Slope, measure_slope
from symrates.measure.verdict import MAY_BE_FLOOR, MAY_BE_LOGS, Verdict, judge

if TYPE_CHECKING:
    from symrates.results import Case

#: An irreducible error: known, to be estimated, or not stated.
Floor = float | Literal["auto"] | None


@dataclass(frozen=True)
class Hypothesis:
    """`error ~ size^-beta * log(size)^log_power * log(log(size))^loglog_power`."""

    beta: float | None
    log_power: float = 0.0
    loglog_power: float = 0.0
    #: The derived case that the exponents come from, if any.
    case: Case | None = None
    #: Whether any power of log may stand beside the rate, as under a polylog.
    up_to_logs: bool = False


@dataclass(frozen=True)
class Group(Displayed, renderer="group", brief="name verdict measured_beta interval"):
    """The fit of one method's rows."""

    #: The value in the `by` column; empty without one.
    name: str
    rows: int
    #: None if the group has too few sizes; `reason` then says so.
    slope: Slope | None
    #: None if nothing is claimed and the curve has a slope.
    verdict: Verdict | None
    reason: str
    #: The floor that was given, with a margin of 0, or estimated.
    floor: Estimate | None = None

    @property
    def measured_beta(self) -> float | None:
        return self.slope.beta if self.slope else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return self.slope.interval if self.slope else None

    @property
    def orders(self) -> tuple[float, ...] | None:
        """The slope from each size to the next."""
        return self.slope.orders if self.slope else None

    @property
    def may_have_floor(self) -> bool:
        """Whether a floor that was not stated stands in the way of a verdict."""
        levels_off = self.slope is not None and self.slope.shape == "floor"
        return self.floor is None and (levels_off or self.reason == MAY_BE_FLOOR.reason)


def number(entry: Any, name: str) -> float:
    """A float, or text such as "2/3". Only other formulas cost importing SymPy."""
    try:
        is_fraction = isinstance(entry, str) and "/" in entry
        if np.isfinite(value := float(Fraction(entry) if is_fraction else entry)):
            return value
    except (TypeError, ValueError, ArithmeticError):
        pass
    from symrates.measure.prediction import exact_number

    return float(exact_number(entry, name))


def checked_floor(entry: Any) -> Floor:
    if isinstance(entry, str) and entry in ("auto", "estimate"):
        return "auto"
    return None if entry is None else number(entry, "floor")


def lost_in_floor(sizes: Floats, errors: Floats, floor: float) -> NDArray[np.bool_]:
    """The rows of those sizes at which the mean error cannot be told from the floor."""
    if not floor and errors.min() > 0:
        return np.zeros(len(sizes), dtype=bool)
    distinct, at, counts = np.unique(sizes, return_inverse=True, return_counts=True)
    if len(distinct) > MAX_SIZES:  # They will be pooled, and a single row may be below the floor.
        return np.zeros(len(sizes), dtype=bool)
    errors = errors - floor
    means = np.bincount(at, errors) / counts
    if not floor:
        return (means <= 0)[at]
    squares = np.bincount(at, (errors - means[at]) ** 2)
    lost = means <= 2 * np.sqrt(squares / (counts * np.maximum(counts - 1, 1)))
    # To keep the later sizes that noise lifts above the floor would flatten the slope.
    clear = np.argmin(lost)
    lost[clear:] = np.logical_or.accumulate(lost[clear:])
    return lost[at]


def measure_rate(
    name: str, sizes: Floats, errors: Floats, claim: Hypothesis, floor: Floor, confidence: float
) -> Group:
    """Raises InputError if the sizes are too few. Leave out the rows `lost_in_floor` first."""
    slope = measure_slope(
        sizes,
        errors - floor if isinstance(floor, float) else errors,
        log_power=claim.log_power,
        loglog_power=claim.loglog_power,
        confidence=confidence,
    )
    level = Estimate(floor, 0.0) if isinstance(floor, float) else None
    if floor == "auto":
        from symrates.measure.floor import slope_above_floor

        slope, level = slope_above_floor(slope)
    if claim.beta is None and slope.shape in ("straight", "settling"):
        return Group(name, len(sizes), slope, None, "", level)
    finding = judge(slope, claim.beta or 0.0, level and level.value)
    if claim.up_to_logs and finding.verdict == "violated":
        finding = MAY_BE_LOGS
    return Group(name, len(sizes), slope, *finding, level)

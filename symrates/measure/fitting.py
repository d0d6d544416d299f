"""`fit`: the rate in the results of an experiment that has already been run."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from symrates.errors import InputError
from symrates.measure.curve import MAX_SIZES, Estimate, mean_curve
from symrates.measure.slope import Slope, Verdict, judge, measure_slope
from symrates.measure.table.rows import Rows, Skipped, array_rows, frame_rows, read_rows
from symrates.problem.messages import shown

if TYPE_CHECKING:
    from symrates.measure.prediction import Source
    from symrates.results import Case

MAX_GROUPS = 1000
#: A table's verdict is the first of these that one of its groups has.
_GRAVITY: tuple[Verdict, ...] = ("violated", "inconclusive", "slack", "sharp")


@dataclass(frozen=True)
class Group:
    """The fit of one method's rows."""

    #: The value in the `by` column; empty without one.
    name: str
    rows: int
    #: None if the group has too few sizes; `reason` then says so.
    slope: Slope | None
    #: None if the curve is straight and nothing is claimed.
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


@dataclass(frozen=True)
class Hypothesis:
    """`error ~ size^-beta * log(size)^log_power * log(log(size))^loglog_power`."""

    beta: float | None
    log_power: float = 0.0
    loglog_power: float = 0.0
    #: The derived case that the exponents come from, if any.
    case: Case | None = None


@dataclass(frozen=True)
class Fit:
    """With `by`, `fit[name]` is one group's result; without, `fit` stands for its only group."""

    #: What the size and the error are called. `size` is "1/h" if the table holds h.
    size: str
    error: str
    claim: Hypothesis
    groups: tuple[Group, ...]
    skipped: tuple[Skipped, ...]
    #: The file that was read, if one was.
    path: str = ""

    def __getitem__(self, name: object) -> Group:
        return {group.name: group for group in self.groups}[str(name)]

    @property
    def only(self) -> Group:
        if len(self.groups) > 1:
            raise InputError(f"there are several groups: pick one, as in [{self.groups[0].name!r}]")
        return self.groups[0]

    @property
    def measured_beta(self) -> float | None:
        return self.only.measured_beta

    @property
    def interval(self) -> tuple[float, float] | None:
        return self.only.interval

    @property
    def verdict(self) -> Verdict | None:
        """The gravest of the groups' verdicts."""
        found = {group.verdict for group in self.groups}
        return next((verdict for verdict in _GRAVITY if verdict in found), None)

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Draw the errors and the fitted rates to a .png, .pdf or .svg file."""
        from symrates.render.figures.fit import draw

        draw(self, path)

    def __str__(self) -> str:
        from symrates.render.fit import page

        return page(self).text()


def fit(
    table: Any = None,
    errors: Any = None,
    *,
    x: Any = None,
    y: Any = None,
    by: Any = None,
    beta: Any = None,
    problem: Source | None = None,
    set: Mapping[Any, Any] | None = None,
    log_power: Any = None,
    floor: Any = None,
    reciprocal: bool | None = None,
    confidence: float = 0.95,
    decimal: str | None = None,
    timeout: float = 30,
) -> Fit:
    """Measure beta in `mean error ~ size^-beta`, and judge it against `beta` or `problem`.

    The data is a file's path or a data frame, with the column names `x`, `y` and `by`; or arrays,
    as `fit(sizes, errors)`. `floor` is a number to subtract, or "auto". With `reciprocal`, the size
    is 1/x; that is the default for the epsilon of a problem whose scale is 1/epsilon.

    >>> fit([10, 100, 1000], [0.3, 0.03, 0.003], beta=1).verdict
    'sharp'
    """
    if not 0 < confidence < 1:
        raise InputError(
            f"the confidence must lie between 0 and 1, as 0.95 does, not {confidence:g}"
        )
    if decimal not in (None, ".", ","):
        raise InputError("the decimal mark must be . or ,")
    known_floor = (
        None if floor is None or floor in ("auto", "estimate") else _number(floor, "floor")
    )
    path = os.fspath(table) if isinstance(table, str | os.PathLike) else ""
    if table is None or (errors is not None and not path):
        arrays = (x, y) if table is None else (table, errors)
        rows, x, y = array_rows(*arrays, by, decimal), "size", "error"
    elif x is None or y is None:
        raise InputError("name the columns of the sizes and the errors with x= and y=")
    else:
        rows = read_rows(path, x, y, by, decimal) if path else frame_rows(table, x, y, by, decimal)
    if not len(rows.sizes):
        raise InputError(f"no row can be used{_account(rows.skipped)}")

    claim, vanishing = _hypothesis(beta, log_power, problem, set, timeout)
    if reciprocal is None:
        reciprocal = bool(vanishing) and (str(x) == vanishing or rows.sizes.max() <= 1)
    if reciprocal:
        rows, x = replace(rows, sizes=1 / rows.sizes), f"1/{x}"

    names = list(dict.fromkeys(rows.groups.tolist()))
    if len(names) > MAX_GROUPS:
        raise InputError(f"{shown(str(by))} splits the rows into more than {MAX_GROUPS} groups")
    index = {name: i for i, name in enumerate(names)}
    codes = np.fromiter(map(index.__getitem__, rows.groups.tolist()), np.intp)
    groups, skipped = [], list(rows.skipped)
    for i, name in enumerate(names):
        part = _above_floor(replace(rows.where(codes == i), skipped=()), known_floor, shown(str(y)))
        skipped += part.skipped
        try:
            groups.append(_group(name, part, claim, floor is not None, known_floor, confidence))
        except InputError as error:
            groups.append(Group(name, len(part.sizes), None, "inconclusive", str(error)))
    if not any(group.slope for group in groups):
        raise InputError(groups[0].reason + _account(skipped))
    return Fit(str(x), str(y), claim, tuple(groups), tuple(skipped), path)


def _number(entry: Any, name: str) -> float:
    """A float, or text such as "2/3". Only text that is no plain number costs importing SymPy."""
    try:
        if np.isfinite(value := float(entry)):
            return value
    except (TypeError, ValueError, OverflowError):
        pass
    from symrates.measure.prediction import exact_number

    return float(exact_number(entry, name))


def _hypothesis(
    beta: Any,
    log_power: Any,
    source: Source | None,
    values: Mapping[Any, Any] | None,
    timeout: float,
) -> tuple[Hypothesis, str]:
    """What is claimed, and the name of the problem's symbol that goes to 0, if it has one."""
    claim, vanishing = Hypothesis(None), ""
    if source is not None:
        from symrates.measure.prediction import predict, problem_of, with_values

        problem = with_values(problem_of(source), values)
        derived = predict(problem, timeout)
        claim = Hypothesis(derived.beta, derived.log_power, derived.loglog_power, derived.case)
        vanishing = "" if problem.scale == problem.scale_symbol else str(problem.scale_symbol)
    elif values:
        raise InputError("set needs a problem")
    given = {"beta": beta, "log_power": log_power}
    changes: dict[str, Any] = {k: _number(v, k) for k, v in given.items() if v is not None}
    return replace(claim, case=None, **changes) if changes else claim, vanishing


def _above_floor(rows: Rows, floor: float | None, name: str) -> Rows:
    """Subtract the floor, and leave out the sizes at which nothing measurable is left."""
    rows = replace(rows, errors=rows.errors - (floor or 0))
    sizes, at, counts = np.unique(rows.sizes, return_inverse=True, return_counts=True)
    if len(sizes) > MAX_SIZES:  # They will be pooled, and a single row may well be below the floor.
        return rows
    means = np.bincount(at, rows.errors) / counts
    if not floor:
        return rows.without((means <= 0)[at], f"{name} is 0 in every row of its size")
    squares = np.bincount(at, (rows.errors - means[at]) ** 2)
    lost = means <= 2 * np.sqrt(squares / (counts * np.maximum(counts - 1, 1)))
    # To keep the later sizes that noise lifts above the floor would flatten the slope.
    clear = np.argmin(lost)
    lost[clear:] = np.logical_or.accumulate(lost[clear:])
    return rows.without(lost[at], f"from this size on, {name} cannot be told from the floor")


def _group(
    name: str,
    rows: Rows,
    claim: Hypothesis,
    has_floor: bool,
    known_floor: float | None,
    confidence: float,
) -> Group:
    logs = {"log_power": claim.log_power, "loglog_power": claim.loglog_power}
    floor = None if known_floor is None else Estimate(known_floor, 0.0)
    if has_floor and floor is None:
        from symrates.measure.floor import slope_above_floor

        curve = mean_curve(rows.sizes, rows.errors)
        slope, floor = slope_above_floor(curve, **logs, confidence=confidence)
    else:
        slope = measure_slope(rows.sizes, rows.errors, **logs, confidence=confidence)
    if claim.beta is None and slope.shape == "straight":
        return Group(name, len(rows.sizes), slope, None, "", floor)
    return Group(name, len(rows.sizes), slope, *judge(slope, claim.beta or 0.0), floor)


def _account(skipped: Sequence[Skipped]) -> str:
    return "".join(f"; {len(s.rows):,} skipped: {s.reason}" for s in skipped)

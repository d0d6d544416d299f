"""`fit`: the rate in the results of an experiment that has already been run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from symrates.display import Displayed
from symrates.errors import InputError
from symrates.measure.rate import (
    Floor,
    Group,
    Hypothesis,
    checked_floor,
    lost_in_floor,
    measure_rate,
    number,
)
from symrates.measure.slope import tolerance
from symrates.measure.table import Skipped, Table, array_table, read_table
from symrates.measure.table.rows import account
from symrates.measure.verdict import Verdict
from symrates.problem.messages import shown
from symrates.render.figures.inline import Picture, plotted

if TYPE_CHECKING:
    from symrates.measure.model.result import ModelFit
    from symrates.measure.source import Source

MAX_GROUPS = 1000
#: A table's verdict is the first of these that one of its groups has.
_GRAVITY: tuple[Verdict, ...] = ("violated", "inconclusive", "slack", "sharp")
#: Titles that mark a column as a step or a tolerance. "step" alone often counts iterations.
_STEP = re.compile(
    r"(h|(d|delta|Δ)[ _]?[txyz]|tau|τ|eps(ilon)?|[εϵ]|tol(erance)?|(step|mesh)[ _]?size)"
    r"([ _]?(max|min)| ?[(\[].*)?",
    re.I,
)


@dataclass(frozen=True)
class Fit(Displayed, renderer="fit"):
    """With `by`, `fit[name]` is one group's result; without, `fit` stands for its only group."""

    #: What the size and the error are called. `size` is "1/h" if the table holds h.
    size: str
    error: str
    claim: Hypothesis
    groups: tuple[Group, ...]
    skipped: tuple[Skipped, ...]
    #: The file that was read, if one was.
    path: str = ""
    #: Whether the table holds steps, whose reciprocals are the sizes.
    reciprocal: bool = False

    def __getitem__(self, name: object) -> Group:
        return {group.name: group for group in self.groups}[str(name)]

    def _brief_names(self) -> list[str]:
        several = len(self.groups) > 1
        return ["verdict", "names"] if several else ["verdict", "measured_beta", "interval"]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(group.name for group in self.groups)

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
    def orders(self) -> tuple[float, ...] | None:
        return self.only.orders

    @property
    def verdict(self) -> Verdict | None:
        """The gravest of the groups' verdicts."""
        found = {group.verdict for group in self.groups}
        return next((verdict for verdict in _GRAVITY if verdict in found), None)

    def plot(self, path: str | os.PathLike[str] | None = None) -> Picture | None:
        """Draw the errors and the fitted rates to a .png, .pdf or .svg file, or in the notebook."""
        from symrates.render.figures.fit import draw

        return plotted(partial(draw, self.groups, self.claim, self.size, self.error), path)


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
    model: Any = None,
    define: Mapping[Any, Any] | None = None,
    where: Any = None,
    confidence: float = 0.95,
    decimal: str | None = None,
    timeout: float = 30,
) -> Fit | ModelFit:
    """Measure beta in `mean error ~ size^-beta`, and judge it against `beta` or `problem`.

    The data is a file's path or a data frame, with the column names `x`, `y` and `by`; or arrays,
    as `fit(sizes, errors)`. `define` adds columns by formulas, and `where` selects rows. `floor` is
    a number to subtract, or "auto". With `reciprocal` the size is 1/x, which is the default if no x
    exceeds 1.

    With `model`, a formula in the columns, its other symbols are fitted to `y` instead, but for
    those that `set` fixes.

    >>> fit([10, 100, 1000], [0.3, 0.03, 0.003], beta=1).verdict
    'sharp'
    """
    if not 0 < confidence < 1:
        raise InputError(
            f"the confidence must lie between 0 and 1, as 0.95 does, not {confidence:g}"
        )
    are_arrays = table is None or (errors is not None and not isinstance(table, str | os.PathLike))
    if are_arrays and (model is not None or define or where):
        raise InputError("model, define and where need named columns: pass a dict or a data frame")
    if model is not None:
        from symrates.measure.model.run import fit_model

        unused = {"by": by, "beta": beta, "a problem": problem, "log_power": log_power}
        for name, entry in (unused | {"floor": floor, "reciprocal": reciprocal}).items():
            if entry is not None:
                advice = "select rows with where" if name == "by" else "write it into the formula"
                raise InputError(f"{name} does not go with a model: {advice}")
        return fit_model(table, y, model, define, where, set, confidence, decimal, timeout)

    floor = checked_floor(floor)
    if are_arrays:
        rows = array_table(*((x, y) if table is None else (table, errors)), by, decimal)
        x, y, by = "size", "error", None if by is None else "group"
    elif x is None or y is None:
        raise InputError("name the columns of the sizes and the errors with x= and y=")
    elif define or where:
        from symrates.measure.model.columns import Columns

        rows = Columns(define, where).read(table, [x, y], decimal, by=by)
    else:
        rows = read_table(table, [x, y], decimal, labels=() if by is None else [by])
    x, y, by = str(x), str(y), None if by is None else str(by)
    rows = _usable(rows, x, y, by)

    claim, vanishing = _hypothesis(beta, log_power, problem, set, bool(floor), timeout)
    guessed = reciprocal is None and x != vanishing
    if reciprocal is None:
        reciprocal = x == vanishing or _holds_steps(rows, x, y, claim)
    groups, skipped = [], list(rows.skipped)
    for name, part in _split(replace(rows, skipped=()), by):
        sizes = 1 / part.columns[x] if reciprocal else part.columns[x]
        part = _above_floor(replace(part, columns={x: sizes, y: part.columns[y]}), x, y, floor)
        skipped += part.skipped
        try:
            group = measure_rate(name, part.columns[x], part.columns[y], claim, floor, confidence)
        except InputError as error:
            group = Group(name, len(part), None, "inconclusive", str(error))
        groups.append(_doubting_direction(group, x, claim, reciprocal) if guessed else group)
    if not any(group.slope for group in groups):
        raise InputError(groups[0].reason + account(skipped))
    size = f"1/{x}" if reciprocal else x
    return Fit(size, y, claim, tuple(groups), tuple(skipped), rows.path, reciprocal)


def _usable(rows: Table, x: str, y: str, by: str | None) -> Table:
    rows = rows.finite([x, y])
    rows = rows.without(rows.columns[x] <= 0, f"{shown(x)} is not positive")
    rows = rows.without(rows.columns[y] < 0, f"{shown(y)} is negative")
    if by is not None:
        rows = rows.without(rows.labels[by] == "", f"{shown(by)} is missing")
    if not len(rows):
        raise InputError(f"no row can be used{account(rows.skipped)}")
    return rows


def _hypothesis(
    beta: Any,
    log_power: Any,
    source: Source | None,
    values: Mapping[Any, Any] | None,
    has_floor: bool,
    timeout: float,
) -> tuple[Hypothesis, str]:
    """What is claimed, and the name of the problem's symbol that goes to 0, if it has one."""
    claim, vanishing = Hypothesis(None), ""
    if source is not None:
        from symrates.measure.prediction import predict, with_values
        from symrates.measure.source import problem_of

        problem = with_values(problem_of(source), values)
        claim = predict(problem, timeout, has_floor).hypothesis
        vanishing = "" if problem.scale_grows else str(problem.scale_symbol)
    elif values:
        raise InputError("set needs a problem or a model")
    given = {"beta": beta, "log_power": log_power}
    changes: dict[str, Any] = {k: number(v, k) for k, v in given.items() if v is not None}
    return replace(claim, case=None, up_to_logs=False, **changes) if changes else claim, vanishing


def _holds_steps(rows: Table, x: str, y: str, claim: Hypothesis) -> bool:
    """Whether no x exceeds 1, or x is named as a step and the error grows with it."""
    if claim.beta is not None and claim.beta < 0:  # error ~ x^-beta says so itself
        return False
    xs, errors = rows.columns[x], rows.columns[y]
    if xs.max() <= 1:
        return True
    return bool(
        _STEP.fullmatch(x) and errors[xs == xs.max()].mean() > errors[xs == xs.min()].mean()
    )


def _doubting_direction(group: Group, x: str, claim: Hypothesis, reciprocal: bool) -> Group:
    """An error that grows may only show that a step was taken for a size, or a size for a step."""
    slope, claimed = group.slope, claim.beta or 0
    if group.verdict != "violated" or slope is None or claimed <= 0 or slope.interval[1] >= 0:
        return group
    if reciprocal and _STEP.fullmatch(x):
        return group
    name = shown(x)
    reason = (
        f"the error grows as {name} falls; if {name} is a size and not a step, add --no-reciprocal"
        if reciprocal
        else f"the error grows with {name}; if {name} is a step and not a size, add --reciprocal"
    )
    # Read the other way round, the table would meet the claim.
    would_hold = -slope.interval[0] >= claimed - tolerance(claimed)
    return replace(group, verdict="inconclusive" if would_hold else "violated", reason=reason)


def _split(rows: Table, by: str | None) -> Iterator[tuple[str, Table]]:
    if by is None:
        yield "", rows
        return
    import pandas as pd

    codes, names = pd.factorize(rows.labels[by])
    if len(names) > MAX_GROUPS:
        raise InputError(f"{shown(by)} splits the rows into more than {MAX_GROUPS} groups")
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    yield from zip(names, map(replace(rows, labels={}).select, members), strict=True)


def _above_floor(rows: Table, x: str, y: str, floor: Floor) -> Table:
    level = floor if isinstance(floor, float) else 0.0
    reason = f"{shown(y)} is 0 in every row of its size"
    if level:
        reason = f"from this size on, {shown(y)} cannot be told from the floor"
    return rows.without(lost_in_floor(rows.columns[x], rows.columns[y], level), reason)

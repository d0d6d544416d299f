"""The user's inputs and targets, with an account of the rows and columns that are left out."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from symrates.errors import InputError
from symrates.measure.table import Skipped, Table, read_table
from symrates.measure.table.rows import Places, account
from symrates.problem.messages import shown
from symrates.rls.inputs import Floats

FEWEST_ROWS = 50
_ENTRIES_AT_A_TIME = 1 << 22
#: The title that pandas gives to a saved index when it reads it back.
_SAVED_INDEX = re.compile(r"Unnamed: \d+")


@dataclass(frozen=True, eq=False)
class Data:
    #: An array or a sparse matrix, never copied whole: it may be large, or mapped from a file.
    inputs: Any
    #: One column for each target.
    targets: Floats
    #: The rows of both that can be used.
    usable: Places
    skipped: tuple[Skipped, ...]
    #: The names of the inputs' columns, if they have any, and why other columns were left out.
    columns: tuple[str, ...] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    path: str = ""


def read_data(source: Any, y: Any, x: Any, decimal: str | None, precomputed: bool) -> Data:
    """From a table and the name of its target, or from inputs and targets as arrays."""
    names = None if x is None else [x] if isinstance(x, str) else [*x]
    if isinstance(y, str):
        data = _from_table(source, y, names, decimal, precomputed)
    elif isinstance(source, str | os.PathLike):
        raise InputError("with a file, y must be the name of its column of targets")
    elif names is not None:
        raise InputError("x names the columns of a table, so y must be the name of a column too")
    else:
        data = _from_arrays(source, y, precomputed)
    if len(data.usable) < FEWEST_ROWS:
        raise InputError(
            f"diagnose needs at least {FEWEST_ROWS} usable rows, not {len(data.usable)}"
            + account(data.skipped)
        )
    return data


def _from_table(
    source: Any, y: str, x: Sequence[str] | None, decimal: str | None, precomputed: bool
) -> Data:
    if x is not None and y in x:
        raise InputError(f"{shown(y)} is the target, so it cannot be an input too")
    table = read_table(source, [y, *(x or ())], decimal, others=x is None)
    target, *names = table.columns
    if len(table) and not np.isfinite(table.columns[target]).any():
        raise InputError(
            f"the column {shown(target)} holds no numbers; if it names two classes, code them as "
            "-1 and 1"
        )
    reasons = {name: _no_input(name, table) for name in names} if x is None else {}
    left_out = {name: reason for name, reason in reasons.items() if reason}
    names = [name for name in names if name not in left_out]
    if not names:
        causes = "".join(f"; {shown(name)} {reason}" for name, reason in left_out.items())
        raise InputError(
            f"no column beside {shown(target)} can be an input{causes}: name one with --x"
        )
    inputs = np.column_stack([table.columns[name] for name in names])
    if precomputed:
        _require_square(inputs)
    kept = table.finite([target] if precomputed else [target, *names])
    usable = np.flatnonzero(np.isin(table.places, kept.places))
    targets = table.columns[target][:, None]
    return Data(inputs, targets, usable, kept.skipped, tuple(names), left_out, table.path)


def _no_input(name: str, table: Table) -> str:
    """Why a column that the user did not name is not taken as an input; empty if it is."""
    column = table.columns[name]
    present = np.isfinite(column)
    if not present.any():
        return "holds no numbers"
    if present.mean() < 0.5:
        return "has no number in most rows"
    steps = np.diff(column[present])
    counts_rows = column[present][0] in (0, 1) and steps.size and np.mean(steps == 1) > 0.9
    # Alone, such a column is a time or a position, which is the only input there is.
    if _SAVED_INDEX.fullmatch(name) or (counts_rows and len(table.columns) > 2):
        return "numbers the rows"
    return ""


def _from_arrays(source: Any, y: Any, precomputed: bool) -> Data:
    inputs = sparse.csr_array(source) if sparse.issparse(source) else _matrix(source, "X")
    targets = _matrix(y, "y").astype(float)
    if inputs.shape[0] != len(targets):
        raise InputError(f"X has {inputs.shape[0]:,} rows, but y has {len(targets):,}")
    if precomputed:
        _require_square(inputs)
    complete = np.isfinite(inputs.diagonal()) if precomputed else _finite_rows(inputs)
    table = Table({}, np.arange(len(targets)))
    table = table.without(~_finite_rows(targets), "y is missing or not a finite number")
    table = table.without(~complete[table.places], "a value of X is missing or not finite")
    columns = tuple(map(str, getattr(source, "columns", ())))
    return Data(inputs, targets, table.places, table.skipped, columns)


def _matrix(values: Any, name: str) -> Floats:
    """Real numbers in two dimensions, with nan for what is missing. A vector is one column."""
    try:
        if isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(float), np.nan)
        array = np.asarray(values)
        if array.dtype.kind == "O":
            import pandas as pd

            array = np.where(pd.isna(array), np.nan, array).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers: {shown(str(error))}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not values of type {array.dtype}")
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(
            f"{name} must have one row for each sample, but its shape is {array.shape}"
        )
    return array.reshape(len(array), -1)


def _finite_rows(matrix: Any) -> Floats:
    if sparse.issparse(matrix):
        return np.isfinite(matrix @ np.zeros(matrix.shape[1]))
    blocks = np.array_split(matrix, 1 + matrix.size // _ENTRIES_AT_A_TIME)
    return np.concatenate([np.isfinite(block).all(axis=1) for block in blocks])


def _require_square(matrix: Any) -> None:
    rows, columns = matrix.shape
    if rows != columns:
        raise InputError(
            f"a precomputed kernel must be a square matrix, but has {rows:,} rows and "
            f"{columns:,} columns"
        )

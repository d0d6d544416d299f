"""Sizes, errors and group names as arrays, with an account of each row that cannot be used."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symrates.errors import InputError
from symrates.measure.curve import Floats
from symrates.problem.messages import shown

Places = NDArray[np.intp]


@dataclass(frozen=True)
class Skipped:
    """Rows left out for one reason."""

    reason: str
    #: Lines of the file, from 1; or positions in the arrays or the data frame, from 0.
    rows: tuple[int, ...]


@dataclass(frozen=True)
class Rows:
    sizes: Floats
    errors: Floats
    #: The name of each row's group; all empty without `by`.
    groups: NDArray[np.object_]
    places: Places
    skipped: tuple[Skipped, ...] = ()

    def where(self, kept: NDArray[np.bool_]) -> Rows:
        columns = self.sizes[kept], self.errors[kept], self.groups[kept], self.places[kept]
        return Rows(*columns, self.skipped)

    def without(self, unusable: NDArray[np.bool_], reason: str) -> Rows:
        if not unusable.any():
            return self
        account = Skipped(reason, tuple(self.places[unusable].tolist()))
        return replace(self.where(~unusable), skipped=(*self.skipped, account))


def read_rows(
    path: str | os.PathLike[str], x: str, y: str, by: str | None, decimal: str | None
) -> Rows:
    from symrates.measure.table.text import read_cells

    try:
        cells = read_cells(path, [x, y] if by is None else [x, y, by], as_text=decimal == ",")
        # Files with semicolons come from where the comma is the decimal mark.
        default = "" if cells.separator == ";" else "."
        sizes, errors = _parsed(cells.columns[:2], cells.lines, decimal, default)
    except InputError as error:
        raise InputError(f"{shown(os.fspath(path))}: {error}") from None
    groups = _names(cells.columns[2] if by is not None else None, len(sizes))
    rows = Rows(sizes, errors, groups, cells.lines)
    rows = rows.without(cells.ragged, "the number of cells differs from the header's")
    rows = rows.without(cells.summary[~cells.ragged], "this row sums up the others")
    return _usable(rows, x, y, by)


def frame_rows(frame: Any, x: Any, y: Any, by: Any, decimal: str | None) -> Rows:
    """From a mapping of columns, a pandas or Polars data frame, or a structured array."""
    from symrates.measure.table.text import column_index

    header = list(frame) if isinstance(frame, Mapping) else getattr(frame, "columns", None)
    header = getattr(getattr(frame, "dtype", None), "names", None) if header is None else header
    if header is None:
        raise InputError("expected a file's path, a data frame, or arrays of sizes and errors")
    sizes, errors, groups = (
        None if name is None else frame[header[column_index(header, name)]] for name in (x, y, by)
    )
    return array_rows(sizes, errors, groups, decimal, (str(x), str(y), str(by)))


def array_rows(
    sizes: Any,
    errors: Any,
    by: Any,
    decimal: str | None,
    names: tuple[str, str, str] = ("the size", "the error", "the group"),
) -> Rows:
    """`errors` may also have a row of repeats for each size."""
    try:
        size, error = (_unmasked(column) for column in (sizes, errors))
    except ValueError:
        raise InputError("give one error for each size, or the same number for each") from None
    groups = _names(by, size.size)
    if size.ndim != 1 or error.ndim > 2 or not size.shape == error.shape[:1] == groups.shape:
        shapes = f"{size.shape} and {error.shape}" + ("" if by is None else f" and {groups.shape}")
        raise InputError(f"the columns must have the same length, not the shapes {shapes}")
    places = np.repeat(np.arange(len(size)), error.shape[1] if error.ndim == 2 else 1)
    size, error = _parsed([size[places], error.ravel()], places, decimal, ".")
    rows = Rows(size, error, groups[places], places)
    return _usable(rows, names[0], names[1], None if by is None else names[2])


def _unmasked(column: Any) -> NDArray[Any]:
    return (
        np.ma.filled(column.astype(float), np.nan)
        if isinstance(column, np.ma.MaskedArray)
        else np.asarray(column)
    )


def _parsed(
    columns: Sequence[NDArray[Any]], places: Places, decimal: str | None, default: str
) -> list[Floats]:
    if not len(places):
        raise InputError("the table has no rows")
    numeric = [column.dtype.kind in "biuf" for column in columns]
    if all(numeric):
        return [column.astype(float) for column in columns]
    from symrates.measure.table.numbers import Ambiguous, to_numbers

    texts = [
        list(map(str, c.tolist())) for c, done in zip(columns, numeric, strict=True) if not done
    ]
    try:
        parsed = iter(to_numbers(texts, decimal, default))
        return [
            c.astype(float) if done else next(parsed)
            for c, done in zip(columns, numeric, strict=True)
        ]
    except Ambiguous as doubt:
        raise InputError(
            f"line {places[doubt.row]}: {doubt.cell} may have a decimal mark or a separator of "
            "thousands; name the decimal mark with --decimal . or --decimal ,"
        ) from None


def _names(column: Any, count: int) -> NDArray[np.object_]:
    if column is None:
        return np.full(count, "", dtype=object)
    import pandas as pd

    codes, labels = pd.factorize(np.atleast_1d(np.asarray(column, dtype=object)).ravel())
    spellings: dict[str, str] = {}
    tidy = (" ".join(str(label).split()) for label in labels)
    names = [spellings.setdefault(unicodedata.normalize("NFKC", name), name) for name in tidy]
    return np.array([*names, ""], dtype=object)[codes]


def _usable(rows: Rows, x: str, y: str, by: str | None) -> Rows:
    x, y = shown(x), shown(y)
    rows = rows.without(~np.isfinite(rows.sizes), f"{x} is missing or not a finite number")
    rows = rows.without(~np.isfinite(rows.errors), f"{y} is missing or not a finite number")
    rows = rows.without(rows.sizes <= 0, f"{x} is not positive")
    rows = rows.without(rows.errors < 0, f"{y} is negative")
    return rows if by is None else rows.without(rows.groups == "", f"{shown(by)} is missing")

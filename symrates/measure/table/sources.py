"""A Table from a file, a data frame or arrays. Arrays of numbers do not import pandas."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symrates.errors import InputError
from symrates.measure.table.header import Wanted
from symrates.measure.table.numbers import to_numbers
from symrates.measure.table.rows import Table
from symrates.problem.messages import shown


def read_table(
    source: Any,
    names: Sequence[Any],
    decimal: str | None = None,
    *,
    labels: Sequence[Any] = (),
    others: bool | Callable[[str], bool] = False,
) -> Table:
    """The columns `names` as numbers, and the columns `labels` as text.

    `source` is a path, a mapping of columns, a pandas or Polars data frame, or a structured array.
    `others` adds all the other columns as numbers, or those whose titles it accepts.
    """
    if decimal not in (None, ".", ","):
        raise InputError("the decimal mark must be . or ,")
    wanted = Wanted(names, labels, others if callable(others) else lambda title: bool(others))
    if not isinstance(source, str | os.PathLike):
        return _frame_table(source, wanted, decimal)
    try:
        return _file_table(os.fspath(source), wanted, decimal)
    except InputError as error:
        raise InputError(f"{shown(os.fspath(source))}: {error}") from None


def array_table(sizes: Any, errors: Any, by: Any, decimal: str | None) -> Table:
    """The columns "size" and "error", and the labels "group" if `by` is given.

    `errors` may also have a row of repeats for each size.
    """
    try:
        size, error = _array(sizes), _array(errors)
    except ValueError:
        raise InputError("give one error for each size, or the same number for each") from None
    groups = {} if by is None else {"group": _labels(by)}
    shapes = [size.shape, error.shape[:1], *(group.shape for group in groups.values())]
    if size.ndim != 1 or error.ndim > 2 or len(set(shapes)) > 1:
        found = " and ".join(str(column.shape) for column in (size, error, *groups.values()))
        raise InputError(f"the columns must have the same length, not the shapes {found}")
    places = np.repeat(np.arange(len(size)), error.shape[1] if error.ndim == 2 else 1)
    columns = to_numbers({"size": size[places], "error": error.ravel()}, places, decimal)
    return Table(columns, places, {name: group[places] for name, group in groups.items()})


def _file_table(path: str, wanted: Wanted, decimal: str | None) -> Table:
    from symrates.measure.table.text import read_cells

    cells = read_cells(path, wanted, decimal)
    # Files with semicolons come from where the comma is the decimal mark.
    usual = "" if cells.separator == ";" else "."
    columns = to_numbers(cells.numbers, cells.lines, decimal, usual, cells.mark)
    labels = {name: _labels(column) for name, column in cells.labels.items()}
    table = Table(columns, cells.lines, labels, path=path)
    table = table.without(cells.ragged, "the number of cells differs from the header's")
    return table.without(cells.summary[~cells.ragged], "this row sums up the others")


def _frame_table(frame: Any, wanted: Wanted, decimal: str | None) -> Table:
    header = list(frame) if isinstance(frame, Mapping) else getattr(frame, "columns", None)
    header = getattr(getattr(frame, "dtype", None), "names", None) if header is None else header
    if header is None:
        raise InputError("expected a file's path, a data frame, or arrays of sizes and errors")
    at_numbers, at_labels = wanted.positions(header)
    try:
        numbers = {name: _array(frame[header[i]]) for name, i in at_numbers.items()}
    except ValueError:
        raise InputError("each cell must hold one value, or each the same number") from None
    labels = {name: _labels(frame[header[i]]) for name, i in at_labels.items()}
    columns = [*numbers.values(), *labels.values()]
    repeats = {column.shape[1:] for column in columns} - {()}
    if len({c.shape[:1] for c in columns}) > 1 or len(repeats) > 1 or not columns[0].ndim:
        shapes = " and ".join(str(column.shape) for column in columns)
        raise InputError(f"the columns must have the same length, not the shapes {shapes}")
    # A cell may hold a list of repeats, and then its row stands for as many rows.
    places = np.repeat(np.arange(len(columns[0])), np.prod(repeats.pop()) if repeats else 1)
    numbers = {name: c[places] if c.ndim == 1 else c.ravel() for name, c in numbers.items()}
    labels = {name: column[places] for name, column in labels.items()}
    return Table(to_numbers(numbers, places, decimal), places, labels)


def _array(column: Any) -> NDArray[Any]:
    if isinstance(column, np.ma.MaskedArray):
        return np.ma.filled(column.astype(float), np.nan)
    return np.asarray(column)


def _labels(column: Any) -> NDArray[np.object_]:
    """Labels that differ only in their spaces, or in how Unicode spells them, become one."""
    import pandas as pd

    codes, labels = pd.factorize(np.atleast_1d(np.asarray(column, dtype=object)).ravel())
    spellings: dict[str, str] = {}
    tidy = (" ".join(str(label).split()) for label in labels)
    names = [spellings.setdefault(unicodedata.normalize("NFKC", name), name) for name in tidy]
    return np.array([*names, ""], dtype=object)[codes]

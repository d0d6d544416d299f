"""The wanted columns of a delimited text file, with the line of each row.

The header is the first line that holds the names. That settles the separator too, and passes over
any title above it.
"""

from __future__ import annotations

import codecs
import csv
import io
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symrates.errors import InputError
from symrates.measure.table.header import Wanted, loosely
from symrates.measure.table.rows import Places

MAX_BYTES = 1_000_000_000
#: The header stands within this many lines.
MAX_PREAMBLE = 200
SEPARATORS = ("\t", ";", ",", "|", "&", " ")
#: What a LaTeX table has beside its cells.
_TABULAR = r"\\\\|\$|\\(hline|[a-z]+rule|end\{\w+\})"
#: A last row with one of these labels, which no other row has, sums up the others.
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.I)
# Before 3.1, pandas counts leading zeros among the 17 digits that it reads by default, so that
# 0.000000000000000199 becomes 1e-16. From 3.1 on it is exact, and the option is deprecated.
_IS_EXACT = np.lib.NumpyVersion(pd.__version__) >= "3.1.0"
_PRECISION = {} if _IS_EXACT else {"float_precision": "round_trip"}


@dataclass(frozen=True)
class Cells:
    """The rows that are not blank."""

    #: A column of plain numbers is parsed already, with the decimal `mark`. Any other is text.
    numbers: dict[str, NDArray[Any]]
    labels: dict[str, NDArray[Any]]
    lines: Places
    #: The rows that are out of step with the header.
    ragged: NDArray[np.bool_]
    summary: NDArray[np.bool_]
    separator: str
    mark: str


def read_cells(path: str, wanted: Wanted, decimal: str | None) -> Cells:
    data = _utf8_lines(path)
    head = list(islice(io.BytesIO(data), MAX_PREAMBLE))
    row, separator, header = _find_header(head, [*wanted.numbers, *wanted.labels])
    numbers, labels = wanted.positions(header)
    # A header of our own, with one more column, shows the rows that are too long.
    width, start = len(header) + 1, sum(map(len, head[: row + 1]))
    titles = separator.join(map(str, range(width))) + "\n"
    source = titles.encode() + memoryview(data)[start:]
    del data
    if separator == "&":
        source = re.sub(_TABULAR.encode(), b"", source)
    mark = "," if separator != "," and b"." not in source else "."

    def read(as_text: Collection[int]) -> pd.DataFrame:
        return _parse(source, separator, mark, width, as_text, first_line=row + 1)

    frame = read(labels.values())
    # 1,000 may be a thousand, and so may 1.000 after a semicolon: such cells need a closer look.
    if mark == "," or separator == ";" or decimal == ",":
        doubtful = [i for i in numbers.values() if _may_be_thousands(frame.iloc[:, i].to_numpy())]
        if doubtful and re.search(rf"\{mark}\d{{3}}(?![\deE])".encode(), source):
            frame = read([*labels.values(), *numbers.values()])

    lines = np.arange(row + 2, row + 2 + len(frame))
    words = frame.select_dtypes(exclude=["number", "bool"])
    if b'"' in source and len(frame) + 1 < source.count(b"\n") + (source[-1:] != b"\n"):
        # Some quoted cells run over several lines.
        breaks = words.map(lambda cell: str(cell).count("\n")).sum(axis=1).to_numpy(np.intp)
        lines += np.cumsum(breaks) - breaks
    filled = frame.notna().to_numpy()
    used = filled.any(axis=1)
    # Between spaces, a missing cell moves the later ones left.
    ragged = filled[:, -1] | (separator == " ") & ~filled[:, -2]
    summary = np.zeros(len(frame), dtype=bool)
    for last in np.flatnonzero(used)[-2:]:
        found = [(c, x) for c, x in words.iloc[last].items() if _SUMMARY.fullmatch(str(x).strip())]
        summary[last] = any((words[column] == label).sum() == 1 for column, label in found)
    kept = slice(None) if used.all() else used

    def columns(positions: dict[str, int]) -> dict[str, NDArray[Any]]:
        return {name: frame.iloc[:, i].to_numpy()[kept] for name, i in positions.items()}

    rows = lines[kept], ragged[kept], summary[kept]
    return Cells(columns(numbers), columns(labels), *rows, separator, mark)


def _may_be_thousands(column: NDArray[Any]) -> bool:
    """Whether some value could have been written with one to three digits, a mark, and three."""
    if column.dtype.kind != "f":
        return False
    values = column[(abs(column) >= 1) & (abs(column) < 1000)]
    return bool((values.round(3) == values).any())


def _parse(
    source: bytes, separator: str, mark: str, width: int, as_text: Collection[int], first_line: int
) -> pd.DataFrame:
    try:
        return pd.read_csv(
            io.BytesIO(source),
            sep=r"\s+" if separator == " " else separator,
            decimal=mark,
            usecols=range(width),
            index_col=False,
            dtype={str(i): object for i in as_text},
            na_values=[""],
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            **_PRECISION,
        )
    except pd.errors.ParserError as error:
        if start := re.search(r"inside string starting at row (\d+)", str(error)):
            line = first_line + int(start[1])
            raise InputError(f"a quotation mark near line {line} is never closed") from None
        raise InputError(f"cannot be read as a table: {error}") from None


def _utf8_lines(path: str) -> bytes:
    """The file's bytes, checked to be UTF-8, with each line ended by a line feed."""
    try:
        if os.path.getsize(path) > MAX_BYTES:
            raise InputError(f"a table may have at most {MAX_BYTES:,} bytes")
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES).removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    advice = 'save the table as CSV in UTF-8 ("CSV UTF-8" in Excel)'
    try:
        data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text: {advice}") from None
    if b"\0" in data:
        raise InputError(f"not UTF-8 text: {advice}")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _find_header(lines: Sequence[bytes], names: Sequence[Any]) -> tuple[int, str, list[str]]:
    """The header's line, separator and titles; failing that, the line most like a header."""
    wanted, texts = set(map(loosely, names)), [line.decode() for line in lines]
    naming = [i for i, text in enumerate(map(loosely, texts)) if any(x in text for x in wanted)]

    @cache
    def cells(i: int, separator: str) -> list[str]:
        return _split(texts[i], separator)

    def rank(i: int, order: int) -> tuple[int, bool, bool, int, int]:
        titles = cells(i, separator := SEPARATORS[order])
        later = (cells(j, separator) for j in range(i + 1, len(texts)))
        below = next(filter(any, later), [])
        # A title such as "error against n" is not followed by a row of numbers to match.
        heads_data = len(below) >= len(titles) and any(re.match(r"\s*[+-]?\.?\d", c) for c in below)
        return -len(wanted & set(map(loosely, titles))), separator == " ", not heads_data, i, order

    for candidates in (naming, range(len(texts))):
        ranks = [
            rank(i, order)
            for i in candidates
            for order, separator in enumerate(SEPARATORS)
            if len(cells(i, separator)) > 1
        ]
        if ranks and (min(ranks)[0] < 0 or candidates is not naming):
            *_, row, order = min(ranks)
            return row, SEPARATORS[order], cells(row, SEPARATORS[order])
    raise InputError("has no header line with two columns")


def _split(line: str, separator: str) -> list[str]:
    # NumPy's savetxt puts a # before the header.
    line = re.sub(r"^\s*# ", "", line.rstrip("\n"))
    if separator == "&":
        line = re.sub(_TABULAR, "", line)
    if separator == " ":
        line = " ".join(line.split())
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # a cell is longer than `csv` allows, so this is not the separator
        return []

"""The named columns of a delimited text file, with the line of each row.

The header is the first line that holds the names. That settles the separator too, and passes over
any title above it.
"""

from __future__ import annotations

import csv
import io
import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symrates.errors import InputError
from symrates.problem.messages import shown, suggestion

MAX_BYTES = 1_000_000_000
#: The header stands within this many lines.
MAX_PREAMBLE = 200
SEPARATORS = ("\t", ";", ",", "|", " ")
#: A last row with one of these labels, which no other row has, sums up the others.
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.I)


@dataclass(frozen=True)
class Cells:
    """The rows that are not blank."""

    #: Sizes and errors, as floats if all are plain numbers and else as text; then any groups.
    columns: list[NDArray[Any]]
    lines: NDArray[np.intp]
    #: The rows that are out of step with the header.
    ragged: NDArray[np.bool_]
    summary: NDArray[np.bool_]
    separator: str


def read_cells(path: str | os.PathLike[str], names: Sequence[str], as_text: bool) -> Cells:
    *head, body = _read_text(path).split("\n", MAX_PREAMBLE)
    row, separator, header = _find_header([*head, body[:10_000]][:MAX_PREAMBLE], names)
    wanted = [column_index(header, name) for name in names]
    # A header of our own, with one more column, shows the rows that are too long.
    width = len(header) + 1
    source = "\n".join([separator.join(map(str, range(width))), *[*head, body][row + 1 :]])
    source = source.rstrip("\n")

    mark = "," if separator != "," and "." not in source else "."

    def read(text_columns: list[int]) -> pd.DataFrame:
        return _parse(source, separator, mark, width, text_columns, first_line=row + 1)

    # 1,000 may be a thousand, and so may 1.000 after a semicolon: such cells need a closer look.
    if mark == "," or separator == ";":
        as_text = as_text or bool(re.search(rf"\{mark}\d{{3}}(?![\deE])", source))
    table = read(wanted if as_text else wanted[2:])
    if not as_text and any(table.dtypes.iloc[i].kind not in "iuf" for i in wanted[:2]):
        table = read(wanted)

    lines = np.arange(len(table)) + row + 2
    words = table.select_dtypes(exclude=["number", "bool"])
    if len(table) < source.count("\n"):  # Some quoted cells run over several lines.
        breaks = words.map(lambda cell: str(cell).count("\n")).sum(axis=1).to_numpy(np.intp)
        lines += np.cumsum(breaks) - breaks
    filled = table.notna().to_numpy()
    used = filled.any(axis=1)
    # Between spaces, a missing cell moves the later ones left.
    ragged = filled[:, -1] | (separator == " ") & ~filled[:, -2]
    summary = np.zeros(len(table), dtype=bool)
    for last in np.flatnonzero(used)[-2:]:
        labels = [(c, x) for c, x in words.iloc[last].items() if _SUMMARY.fullmatch(str(x).strip())]
        summary[last] = any((words[column] == label).sum() == 1 for column, label in labels)
    columns = [table.iloc[:, i] for i in wanted]
    arrays = [(c.fillna("") if c.dtype == object else c).to_numpy()[used] for c in columns]
    return Cells(arrays, lines[used], ragged[used], summary[used], separator)


def _parse(
    source: str, separator: str, mark: str, width: int, text_columns: list[int], first_line: int
) -> pd.DataFrame:
    try:
        return pd.read_csv(
            io.BytesIO(source.encode()),
            sep=r"\s+" if separator == " " else separator,
            decimal=mark,
            usecols=range(width),
            index_col=False,
            dtype={str(i): object for i in text_columns},
            na_values=[""],
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        if start := re.search(r"inside string starting at row (\d+)", str(error)):
            line = first_line + int(start[1])
            raise InputError(f"a quotation mark near line {line} is never closed") from None
        raise InputError(f"cannot be read as a table: {error}") from None


def column_index(header: Sequence[Any], name: Any) -> int:
    """Where a column is. Spaces and letter case count only to tell two columns apart."""
    for key in (lambda text: str(text).strip(), _loosely):
        matches = [i for i, title in enumerate(header) if key(title) == key(name)]
        if len(matches) > 1:
            raise InputError(f"{len(matches)} columns are named {shown(str(name))}: rename one")
        if matches:
            return matches[0]
    titles = [shown(str(title).strip()) for title in header if str(title).strip()]
    raise InputError(
        f"no column is named {shown(str(name))}{suggestion(str(name), titles, 'columns')}"
    )


def _loosely(name: Any) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().replace("_", " ").split())


def _read_text(path: str | os.PathLike[str]) -> str:
    try:
        if os.path.getsize(path) > MAX_BYTES:
            raise InputError(f"a table may have at most {MAX_BYTES:,} bytes")
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    advice = 'save the table as CSV in UTF-8 ("CSV UTF-8" in Excel)'
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text: {advice}") from None
    if "\0" in text:
        raise InputError(f"not UTF-8 text: {advice}")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _find_header(lines: Sequence[str], names: Sequence[str]) -> tuple[int, str, list[str]]:
    """The header's line, separator and titles; failing that, the line most like a header."""
    wanted = set(map(_loosely, names))
    ranked = []
    for order, separator in enumerate(SEPARATORS):
        rows = [_split(line, separator) for line in lines]
        for i, titles in enumerate(rows):
            if len(titles) > 1:
                below = next((row for row in rows[i + 1 :] if any(row)), [])
                # A title such as "error against n" is not followed by a row of numbers to match.
                heads_data = len(below) >= len(titles) and any(
                    re.match(r"\s*[+-]?\.?\d", c) for c in below
                )
                found = len(wanted & set(map(_loosely, titles)))
                ranked.append((-found, separator == " ", not heads_data, i, order, titles))
    if not ranked:
        raise InputError("has no header line with two columns")
    *_, row, order, titles = min(ranked)
    return row, SEPARATORS[order], titles


def _split(line: str, separator: str) -> list[str]:
    # NumPy's savetxt puts a # before the header.
    line = re.sub(r"^\s*# ", "", line[:100_000])
    if separator == " ":
        line = " ".join(line.split())
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])

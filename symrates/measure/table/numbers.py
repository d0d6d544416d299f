"""Cells of text as numbers, with either decimal mark and with separators of thousands.

Only a cell such as `1,000` or `1.000` can be read in two ways. The other cells of its column
decide, then those of the other columns; if none does, the table is refused.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symrates.errors import InputError
from symrates.measure.table.rows import Places

_OTHER = {".": ",", ",": "."}
# Not NFKC, which would turn 10² into 102.
_TYPOGRAPHY = str.maketrans("−–\xa0\u202f\u2009’０１２３４５６７８９．，－", "--   '0123456789.,-")
_RAISED, _LOWERED = re.compile("[⁻⁰¹²³⁴-⁹]+"), str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_DECIMAL, _EXPONENT = r"[+-]?\d*\.?\d+", r"[{(]?([+-]?\d+)[})]?"
_TIMES = r" ?(?:[×·*x]|\\times|\\cdot) ?"


def to_numbers(
    columns: Mapping[str, NDArray[Any]],
    places: Places,
    decimal: str | None,
    usual: str = ".",
    parsed_with: str = "",
) -> dict[str, NDArray[np.float64]]:
    """Each column as floats, with nan for what is no number.

    `decimal` is the mark that the user named. `usual` is the mark, if any, that is taken as decimal
    where nothing speaks against it. `parsed_with` is that of the columns that are numbers already.
    """
    if not len(places):
        raise InputError("the table has no rows")
    numbers = {
        name: np.asarray(column, dtype=float)
        for name, column in columns.items()
        if column.dtype.kind in "biuf"
    }
    # One string for a column, with a line for each cell, lets `re` do the looping.
    texts = {
        name: _tidied(list(map(str, column.tolist())))
        for name, column in columns.items()
        if name not in numbers
    }

    def marks_of_table() -> set[str]:
        fractions = parsed_with and any((np.modf(c)[0] > 0).any() for c in numbers.values())
        return _marks(list(texts.values())) | ({parsed_with} if fractions else set())

    parsed = {}
    for name, text in texts.items():
        for mark in _OTHER:
            if not re.search(rf"\{mark}\d{{3}}(?![\deE])", text):  # far quicker than what follows
                continue
            doubt = re.compile(rf"^[+-]?[1-9]\d{{0,2}}\{mark}\d{{3}}$", re.M)
            if cell := doubt.search(text):
                marks = {decimal} if decimal else _marks([text]) or marks_of_table()
                if len(marks := marks or {usual} & {mark}) != 1:
                    line = places[text.count("\n", 0, cell.start())]
                    raise InputError(
                        f"line {line}: {cell[0]} may have a decimal mark or a separator of "
                        "thousands; name the decimal mark with --decimal . or --decimal ,"
                    )
                if marks != {mark}:
                    text = doubt.sub(partial(_without, mark), text)
            text = _grouped(mark).sub(partial(_without, mark), text)
        cells = text.replace(",", ".").replace("%", "e-2").split("\n")
        parsed[name] = np.fromiter(map(_float, cells), float, len(cells))
    return {name: numbers[name] if name in numbers else parsed[name] for name in columns}


def _float(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return _typeset(cell) if len(cell) < 40 else np.nan


@lru_cache(maxsize=1024)
def _typeset(cell: str) -> float:
    """A number as a paper or a Fortran program writes it: 1/8, 2^-3, 1.5×10⁻³, 1.5D-03."""
    cell = re.sub(r"\\[dt]?frac\{1\}\{(\d+)\}", r"1/\1", cell)
    cell = _RAISED.sub(lambda power: "^" + power[0].translate(_LOWERED), cell)
    if step := re.fullmatch(r"1 ?/ ?([1-9]\d*)", cell):
        return 1 / int(step[1])
    if scaled := re.fullmatch(rf"({_DECIMAL})(?:D(?=[+-])|{_TIMES}10\^){_EXPONENT}", cell, re.I):
        return float(f"{scaled[1]}e{scaled[2]}")
    if power := re.fullmatch(rf"(2|10)\^{_EXPONENT}", cell):
        return float(power[1]) ** int(power[2]) if abs(int(power[2])) < 300 else np.nan
    return np.nan


def _without(mark: str, cell: re.Match[str]) -> str:
    return cell[0].replace(mark, "")


def _tidied(cells: Sequence[str]) -> str:
    text = "\n".join(cells)
    if text.count("\n") >= len(cells):
        text = "\n".join(cell.replace("\n", " ") for cell in cells)
    if not text.isascii():
        text = text.translate(_TYPOGRAPHY)
    if " " in text or "\t" in text:
        text = "\n".join(cell.strip() for cell in text.replace(" %", "%").split("\n"))
    if " " in text or "'" in text:
        text = re.sub(r"(?<=\d)[ '](?=\d{3}(?!\d))", "", text)
    return text


def _grouped(mark: str) -> re.Pattern[str]:
    """Numbers in which `mark` can only separate thousands: 1,000,000 and 1,000.5."""
    group, fraction = rf"\{mark}\d{{3}}", rf"\{_OTHER[mark]}\d+"
    return re.compile(rf"^[+-]?[1-9]\d{{0,2}}{group}(?:(?:{group})+|(?:{group})*{fraction})$", re.M)


def _marks(texts: Sequence[str]) -> set[str]:
    """The marks that some cell shows to be decimal."""
    found = set()
    for mark, other in _OTHER.items():
        plain = rf"^[+-]?(?![1-9]\d{{0,2}}\{mark}\d{{3}}$)\d*\{mark}\d+(?:[eE][+-]?\d+|%)?$"
        if any(
            (mark in text and re.search(plain, text, re.M))
            or (other in text and _grouped(other).search(text))
            for text in texts
        ):
            found.add(mark)
    return found

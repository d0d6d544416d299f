"""Cells of text as numbers, with either decimal mark and with separators of thousands.

Only a cell such as `1,000` or `1.000` can be read in two ways. The other cells of its column
decide, then those of the other columns; if none does, the table is refused.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from symrates.measure.curve import Floats

_OTHER = {".": ",", ",": "."}
# Not NFKC, which would turn 10² into 102.
_TYPOGRAPHY = str.maketrans("−–\xa0\u202f\u2009’０１２３４５６７８９．，－", "--   '0123456789.,-")


class Ambiguous(Exception):
    """A cell that can be read in two ways."""

    def __init__(self, row: int, cell: str) -> None:
        self.row, self.cell = row, cell


def to_numbers(columns: Sequence[Sequence[str]], decimal: str | None, default: str) -> list[Floats]:
    """Each column as floats, with nan for what is no number.

    `decimal` is the user's word on the decimal mark. `default` is a mark, or "", that is taken as
    decimal where nothing speaks against it.
    """
    # One string for a column, with a line for each cell, lets `re` do the looping.
    texts = [_tidied(column) for column in columns]
    numbers = []
    for text in texts:
        for mark in _OTHER:
            doubt = re.compile(rf"^[+-]?[1-9]\d{{0,2}}\{mark}\d{{3}}$", re.M)
            if mark in text and (cell := doubt.search(text)):
                shown = (
                    {decimal} if decimal else _marks([text]) or _marks(texts) or {default} & {mark}
                )
                if len(shown) != 1:
                    raise Ambiguous(text.count("\n", 0, cell.start()), cell[0])
                if shown != {mark}:
                    text = doubt.sub(partial(_without, mark), text)
            if mark in text:
                text = _grouped(mark).sub(partial(_without, mark), text)
        cells = text.replace(",", ".").replace("%", "e-2").split("\n")
        try:
            numbers.append(np.array(cells, dtype=float))
        except ValueError:
            numbers.append(pd.to_numeric(cells, errors="coerce").astype(float))
    return numbers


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

"""Columns of numbers and of labels, and the rows that were left out of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from symrates.problem.messages import shown

Places = NDArray[np.intp]


@dataclass(frozen=True)
class Skipped:
    """Rows left out for one reason."""

    reason: str
    #: Lines of the file, from 1; or positions in the arrays or the data frame, from 0.
    rows: tuple[int, ...]


@dataclass(frozen=True)
class Table:
    #: By name, with nan where a cell is no number.
    columns: Mapping[str, NDArray[np.float64]]
    #: Where each row came from, as in `Skipped.rows`.
    places: Places
    #: The columns that were read as text, with "" where a cell is empty.
    labels: Mapping[str, NDArray[np.object_]] = field(default_factory=dict)
    skipped: tuple[Skipped, ...] = ()
    #: The file that was read, if one was.
    path: str = ""

    def __len__(self) -> int:
        return len(self.places)

    def select(self, kept: NDArray[np.bool_] | Places) -> Table:
        return replace(
            self,
            columns={name: column[kept] for name, column in self.columns.items()},
            labels={name: column[kept] for name, column in self.labels.items()},
            places=self.places[kept],
        )

    def without(self, unusable: NDArray[np.bool_], reason: str) -> Table:
        if not unusable.any():
            return self
        account = Skipped(reason, tuple(self.places[unusable].tolist()))
        return replace(self.select(~unusable), skipped=(*self.skipped, account))

    def finite(self, names: Iterable[str]) -> Table:
        """Without the rows that lack a number in one of these columns."""
        kept, skipped = np.ones(len(self), dtype=bool), []
        for name in names:
            if (missing := kept & ~np.isfinite(self.columns[name])).any():
                reason = f"{shown(name)} is missing or not a finite number"
                skipped.append(Skipped(reason, tuple(self.places[missing].tolist())))
                kept &= ~missing
        return replace(self.select(kept), skipped=(*self.skipped, *skipped)) if skipped else self


def account(skipped: Iterable[Skipped]) -> str:
    """The end of a message that says why too few rows are left."""
    return "".join(f"; {len(s.rows):,} skipped: {s.reason}" for s in skipped)

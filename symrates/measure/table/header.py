"""Which columns of a table are wanted, by the titles in its header."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from symrates.errors import InputError
from symrates.problem.messages import shown, suggestion


@dataclass(frozen=True)
class Wanted:
    numbers: Sequence[Any]
    labels: Sequence[Any]
    #: Whether a column with this title is wanted as numbers too, if the table has one.
    others: Callable[[str], bool]

    def positions(self, header: Sequence[Any]) -> tuple[dict[str, int], dict[str, int]]:
        """Of the columns of numbers and of labels, by name."""
        numbers = {str(name): column_index(header, name) for name in self.numbers}
        taken, titles = set(numbers.values()), [str(title).strip() for title in header]
        counts = Counter(titles)
        for i, title in enumerate(titles):
            if title and i not in taken and self.others(title):
                if counts[title] > 1:
                    raise _repeated(title, counts[title])
                numbers[title] = i
        return numbers, {str(name): column_index(header, name) for name in self.labels}


def column_index(header: Sequence[Any], name: Any) -> int:
    """Where a column is. Spaces and letter case count only to tell two columns apart."""
    for key in (lambda text: str(text).strip(), loosely):
        matches = [i for i, title in enumerate(header) if key(title) == key(name)]
        if len(matches) > 1:
            raise _repeated(str(name), len(matches))
        if matches:
            return matches[0]
    titles = [shown(str(title).strip()) for title in header if str(title).strip()]
    raise InputError(
        f"no column is named {shown(str(name))}{suggestion(str(name), titles, 'columns')}"
    )


def loosely(name: Any) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().replace("_", " ").split())


def _repeated(name: str, count: int) -> InputError:
    return InputError(f"{count} columns are named {shown(name)}: rename one")

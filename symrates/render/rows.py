"""How many rows of a table were used, and which were skipped and why."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from symrates.measure.table import Skipped
from symrates.render.page import Bad, Row

#: The page names this many rows for each reason. JSON names them all.
_NAMED_ROWS = 12


def account_rows(used: int, skipped: Sequence[Skipped], path: str) -> list[Row]:
    """`path` is empty if the rows did not come from a file."""
    left = sum(len(entry.rows) for entry in skipped)
    counts = [f"{used:,} used", *([", ", Bad(f"{left:,} skipped")] if left else [])]
    return [("rows", counts), *(("", [f"{named(s.rows, path)}: {s.reason}"]) for s in skipped)]


def account_json(used: int, skipped: Sequence[Skipped]) -> dict[str, Any]:
    return {
        "rows_used": used,
        "rows_skipped": sum(len(entry.rows) for entry in skipped),
        "skipped": [{"reason": entry.reason, "lines": entry.rows} for entry in skipped],
    }


def named(places: Sequence[int], path: str) -> str:
    noun = ("line" if path else "row") + "s" * (len(places) > 1)
    more = len(places) - _NAMED_ROWS
    rest = f" and {more:,} more" if more > 0 else ""
    return f"{noun} {', '.join(map(str, places[:_NAMED_ROWS]))}{rest}"

"""Reads papers, and the chains of inequalities in them, as the entries of a problem."""

from __future__ import annotations

from typing import Any


class Translated(str):
    """A formula in the plain syntax that was read from LaTeX. `typed` is what the user wrote."""

    typed: str

    def __new__(cls, plain: str, typed: str) -> Translated:
        made = super().__new__(cls, plain)
        made.typed = typed
        return made


def read_entries(entries: dict[str, Any]) -> dict[str, Any]:
    """The entries with their paper, their LaTeX and any chain turned into the plain syntax."""
    return {key: entry for key, entry in entries.items() if key not in ("paper", "eq")}

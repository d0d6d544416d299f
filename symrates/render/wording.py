"""Phrases that the terminal and JSON share."""

from __future__ import annotations

from symrates.problem.model import Formula
from symrates.problem.plain import plain

OUTCOMES = {
    "infeasible": "no tuning meets the conditions",
    "vanishing": "tuning brings the bound as close to 0 as you like",
    "unbounded": "tuning makes the bound as large as you like",
}
UP_TO_CONSTANTS = "a condition given with <~ binds, and is met up to a constant factor"


def stated(formula: Formula) -> str:
    """The formula in the user's own order and names."""
    return plain(formula.written, written=bool(formula.text))

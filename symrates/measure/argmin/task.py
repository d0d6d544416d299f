"""What is to be minimised, and for how long."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sympy as sp


class OutOfTime(Exception):
    pass


class Clock:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds

    def left(self) -> float:
        return self._end - time.monotonic()

    def extended(self, seconds: float) -> Clock:
        return Clock(self.left() + seconds)

    def check(self) -> None:
        if self.left() < 0:
            raise OutOfTime


@dataclass(frozen=True)
class Task:
    """Minimise `bound` over the positive `symbols`."""

    bound: sp.Expr
    conditions: tuple[sp.Basic, ...]
    symbols: tuple[sp.Symbol, ...]
    #: The values of all other symbols, as SymPy expressions, mpmath numbers or intervals.
    values: Mapping[sp.Basic, Any]
    clock: Clock
    #: The symbols that take whole values only.
    whole: frozenset[sp.Symbol] = frozenset()
    #: Parts of the bound that are positive at every feasible point, though not at all points.
    positive: tuple[sp.Expr, ...] = ()

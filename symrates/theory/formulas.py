"""The arguments of this package's functions, read as a derivation file's entries are."""

from __future__ import annotations

from typing import Any

import sympy as sp

from symrates.problem.evaluate import value_of
from symrates.problem.messages import at
from symrates.problem.reading import Reader


class Formulas:
    """Reads onto positive symbols, and hands results back in the caller's own."""

    def __init__(self) -> None:
        self._reader = Reader()

    def expression(self, entry: Any, name: str) -> sp.Expr:
        with at(name):
            return value_of(self._reader.formula(entry).written)

    def symbol(self, entry: Any, name: str) -> sp.Symbol:
        with at(name):
            return self._reader.symbol(entry)

    def result(self, formula: sp.Basic) -> sp.Basic:
        own = self._reader.own
        return formula.xreplace({x: own[x.name] for x in formula.free_symbols if x.name in own})

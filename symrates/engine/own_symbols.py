"""Results in the caller's own SymPy symbols."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import sympy as sp

from symrates.problem.nodes import renamed

T = TypeVar("T")
# These stay on the internal symbols, on which the reports and the checker work.
_INTERNAL = ("problem", "certificate", "claim", "binding")


def in_own_symbols(result: T, own: Mapping[sp.Symbol, sp.Symbol] | None = None) -> T:
    own = result.problem.own_symbols if own is None else own  # type: ignore[attr-defined]

    def convert(value: Any) -> Any:
        if isinstance(value, sp.Basic):
            return renamed(value, lambda symbol: own.get(symbol, symbol))
        if isinstance(value, tuple):
            return tuple(map(convert, value))
        if isinstance(value, Mapping):
            return {convert(key): convert(member) for key, member in value.items()}
        if is_dataclass(value) and not isinstance(value, type):
            names = [field.name for field in fields(value) if field.name not in _INTERNAL]
            return replace(value, **{name: convert(getattr(value, name)) for name in names})
        return value

    return convert(result) if own else result

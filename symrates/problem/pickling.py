"""Keep trees as they were given. SymPy would evaluate and sort them in a copy or a pickle."""

from __future__ import annotations

import io
import pickle
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symrates.problem.nodes import node

_EVALUATED = sp.Add | sp.Mul | sp.Pow | sp.Function | sp.Min | sp.Max | sp.And | sp.Or | Relational


class _AsGiven(pickle.Pickler):
    def reducer_override(self, part: object) -> Any:
        return (node, (part.func, part.args)) if isinstance(part, _EVALUATED) else NotImplemented


def reduced(instance: Any) -> tuple[Any, ...]:
    """The `__reduce__` of a dataclass, which keeps every tree in it as it is, however deep."""
    fields = {name: getattr(instance, name) for name in vars(instance)}
    _AsGiven(stream := io.BytesIO()).dump(fields)
    return _restored, (type(instance), stream.getvalue())


def _restored(cls: type, fields: bytes) -> Any:
    return cls(**pickle.loads(fields))

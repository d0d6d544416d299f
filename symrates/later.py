"""Fields of a frozen dataclass that are worked out when they are first read."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T", bound=type)


class _Pending:
    def __init__(self, compute: Callable[[], Any]) -> None:
        self.compute = compute


def later(compute: Callable[[], Any]) -> Any:
    """A value for a field that `may_come_later` names."""
    return _Pending(compute)


def may_come_later(*names: str) -> Callable[[T], T]:
    """Copying, comparing or pickling an instance reads these fields, like any others."""

    def decorate(cls: T) -> T:
        for name in names:
            setattr(cls, name, _field(name))
        cls.__getstate__ = lambda self: {name: getattr(self, name) for name in vars(self)}  # type: ignore[assignment, method-assign, misc]
        return cls

    return decorate


def _field(name: str) -> property:
    def read(self: object) -> Any:
        if isinstance(value := vars(self)[name], _Pending):
            value = vars(self)[name] = value.compute()
        return value

    return property(read, lambda self, value: vars(self).update({name: value}))

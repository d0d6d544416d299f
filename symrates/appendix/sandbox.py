"""What a template may reach: data, and a short list of functions.

Jinja2's own sandbox forbids what it knows to be unsafe. That is not enough here, since `subs` and
many other methods of SymPy run a string as Python. So everything is forbidden that is not listed.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

import sympy as sp
from jinja2.exceptions import SecurityError
from jinja2.runtime import BlockReference, Context, LoopContext, Macro, Undefined
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import Cycler, Joiner, Namespace

from symrates.appendix.sections import Section

#: The methods of plain data. `sort` is missing because it would call its `key`.
_METHODS: dict[Any, set[str]] = {
    str: {name for name in dir(str) if not name.startswith("_")},
    Mapping: {"get", "items", "keys", "values", "update"},
    list: {"append", "count", "extend", "index", "insert", "pop", "remove", "reverse"},
    tuple: {"count", "index"},
}
_SYMPY_DATA = {"args", "base", "exp", "free_symbols", "lhs", "name", "p", "q", "rel_op", "rhs"}
_JINJA_OBJECTS = BlockReference, Cycler, Joiner, LoopContext, Macro, Namespace


class Sandbox(SandboxedEnvironment):
    """A template may read the fields of symrates' objects, and call the methods of a Section.

    It can get hold of no other callable than these and the environment's globals. Text may be given
    only to those globals that are in `takes_text`, which must never hand it on to SymPy.
    """

    takes_text: tuple[object, ...] = ()

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        if not super().is_safe_attribute(obj, attr, value):
            return False
        if isinstance(obj, _JINJA_OBJECTS) or _is_from(obj, "jinja2"):
            return attr != "environment"
        if callable(value):
            return isinstance(obj, Section) or _is_plain_method(obj, attr)
        if isinstance(obj, sp.Basic):
            return attr in _SYMPY_DATA or attr.startswith("is_")
        return _is_from(obj, "symrates")

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "this")
        is_harmless = (
            isinstance(function, (*_JINJA_OBJECTS, Undefined))
            or isinstance(owner, _JINJA_OBJECTS)
            or _is_plain_method(owner, name)
            # Jinja2 puts a function of its own in place of str.format.
            or isinstance(getattr(getattr(function, "__wrapped__", None), "__self__", None), str)
            or any(function is known for known in self.takes_text)
        )
        if not is_harmless:
            if not (
                isinstance(owner, Section) or any(function is f for f in self.globals.values())
            ):
                raise SecurityError(f"a template may not call {name}")
            # Jinja2 passes its own variables in keywords that start with an underscore.
            given = [*args, *(value for key, value in kwargs.items() if not key.startswith("_"))]
            if not is_textless(given):
                raise SecurityError(f"{name} takes formulas, not text")
        return super().call(context, function, *args, **kwargs)


def is_textless(value: Any) -> bool:
    """Whether it is made of numbers, formulas and symrates' own results."""
    if isinstance(value, Mapping):
        return is_textless([*value.items()])
    if isinstance(value, list | tuple | set | frozenset):
        return all(map(is_textless, value))
    is_result = dataclasses.is_dataclass(value) and _is_from(value, "symrates")
    return is_result or isinstance(value, sp.Basic | int | float | None)


def _is_plain_method(owner: Any, name: str) -> bool:
    return any(isinstance(owner, kind) and name in names for kind, names in _METHODS.items())


def _is_from(value: Any, package: str) -> bool:
    return type(value).__module__.partition(".")[0] == package

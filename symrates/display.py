"""How a result shows itself: to `print`, to `repr` and in a notebook.

Nothing is imported until a result is shown, so any layer may use this module.
"""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from symrates.render.page import Page

_LONGEST_VALUE = 120


class Displayed:
    """A result that prints as its command does, is typeset in a notebook, and has a short repr.

        @dataclass(frozen=True)
        class Optimum(Displayed, renderer="optimum", brief="outcome tuning bound"): ...

    `renderer` names the module of `symrates.render` whose `page(result)` lays the result out.
    `brief` names the attributes that `repr` shows.
    """

    _renderer: ClassVar[str]
    _brief: ClassVar[list[str]]

    def __init_subclass__(cls, renderer: str = "", brief: str = "") -> None:
        if renderer:
            cls._renderer, cls._brief = renderer, brief.split()
        # A dataclass replaces an inherited __repr__ with one that lists every field.
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]

    def _page(self) -> Page:
        return import_module(f"symrates.render.{self._renderer}").page(self)

    def __str__(self) -> str:
        return self._page().text()

    def _brief_names(self) -> list[str]:
        return self._brief

    def __repr__(self) -> str:
        values = ((name, _short(getattr(self, name))) for name in self._brief_names())
        return f"<{type(self).__name__} {', '.join(f'{name}={text}' for name, text in values)}>"

    def _repr_markdown_(self) -> str:
        from symrates.render.markdown import page_markdown

        return page_markdown(self._page(), getattr(self, "problem", None))


def _short(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, Mapping):
        text = "{" + ", ".join(f"{key}: {_short(entry)}" for key, entry in value.items()) + "}"
    elif isinstance(value, tuple | list):
        text = f"({', '.join(map(_short, value))})"
    else:
        text = repr(value)
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "..."

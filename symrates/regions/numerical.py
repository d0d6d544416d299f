"""The modules that search in floats. They need NumPy, which small problems do not wait for."""

from __future__ import annotations

import importlib
import threading
from functools import cache
from typing import Any, Literal

from symrates.deadline import start


@cache
def loaded(module: Literal["probes", "rays"]) -> Any:
    """Another thread imports it, since an import that a deadline interrupted would ruin NumPy."""
    name = f"symrates.regions.{module}"
    start(loader := threading.Thread(target=importlib.import_module, args=[name], daemon=True))
    loader.join()
    return importlib.import_module(name)

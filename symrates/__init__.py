"""The best tuning and the rate of a bound, by case, with a checked proof."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that `derive` pays for neither NumPy nor Matplotlib.
_HOMES = {
    "InputError": "errors",
    "Problem": "problem",
    "build_problem": "problem",
    "fit": "measure.fitting",
    "check": "engine.check",
    "compare": "engine.compare",
    "derive": "engine.derive",
    "list": "problem",
    "load": "problem",
    "new": "problem.starter",
    "optimize": "measure.optimum",
    "report": "appendix",
    "simulate": "measure.simulation",
    "sweep": "measure.sweep",
    "plot": "render.phases",
    "SymratesError": "errors",
    "Undecided": "errors",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'symrates' has no attribute {name!r}")
    return getattr(import_module(f"symrates.{_HOMES[name]}"), name)

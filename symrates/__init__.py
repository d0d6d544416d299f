"""The best tuning and the rate of a bound, by case, with a checked proof."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symrates.appendix import report as report
    from symrates.engine.check import check as check
    from symrates.engine.compare import compare as compare
    from symrates.engine.derive import derive as derive
    from symrates.errors import InputError as InputError
    from symrates.errors import SymratesError as SymratesError
    from symrates.errors import Undecided as Undecided
    from symrates.measure.diagnosis import diagnose as diagnose
    from symrates.measure.fitting import fit as fit
    from symrates.measure.optimum import optimize as optimize
    from symrates.measure.simulation import simulate as simulate
    from symrates.measure.sweep import sweep as sweep
    from symrates.problem import Problem as Problem
    from symrates.problem import build_problem as build_problem
    from symrates.problem import list as list
    from symrates.problem import load as load
    from symrates.problem.paper import scan as scan
    from symrates.problem.starter import new as new
    from symrates.render.figures.phases import plot as plot

__version__ = "0.2.0"

# Names load on first use, so that `derive` pays for neither NumPy nor Matplotlib.
_HOMES = {
    "InputError": "errors",
    "Problem": "problem",
    "SymratesError": "errors",
    "Undecided": "errors",
    "build_problem": "problem",
    "check": "engine.check",
    "compare": "engine.compare",
    "derive": "engine.derive",
    "diagnose": "measure.diagnosis",
    "fit": "measure.fitting",
    "list": "problem",
    "load": "problem",
    "new": "problem.starter",
    "optimize": "measure.optimum",
    "plot": "render.figures.phases",
    "report": "appendix",
    "scan": "problem.paper",
    "simulate": "measure.simulation",
    "sweep": "measure.sweep",
}
# `from symrates import *` must not hide the builtin `list`.
__all__ = [name for name in _HOMES if name != "list"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'symrates' has no attribute {name!r}")
    return getattr(import_module(f"symrates.{_HOMES[name]}"), name)


def __dir__() -> tuple[str, ...]:
    return (*globals(), *_HOMES)

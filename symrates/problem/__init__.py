"""Problems, and the readers that make them from files, text and SymPy expressions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symrates.problem.build import as_problem, build_problem, fix
    from symrates.problem.cases import case_names as list
    from symrates.problem.files import load
    from symrates.problem.model import Claim, Formula, Problem

# Names load on first use, so that listing the cases does not import SymPy.
_HOMES = {
    "Claim": "model.Claim",
    "Formula": "model.Formula",
    "Problem": "model.Problem",
    "as_problem": "build.as_problem",
    "build_problem": "build.build_problem",
    "fix": "build.fix",
    "list": "cases.case_names",
    "load": "files.load",
}
__all__ = ["Claim", "Formula", "Problem", "as_problem", "build_problem", "fix", "list", "load"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'symrates.problem' has no attribute {name!r}")
    module, attribute = _HOMES[name].split(".")
    return getattr(import_module(f"symrates.problem.{module}"), attribute)

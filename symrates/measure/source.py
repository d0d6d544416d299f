"""The problem that an experiment or an appendix is about. It loads no numerical library."""

from __future__ import annotations

import os

from symrates.errors import InputError
from symrates.problem import Problem, load
from symrates.results import Derivation

Source = Problem | Derivation | str | os.PathLike[str]


def problem_of(source: Source) -> Problem:
    if isinstance(source, Derivation):
        return source.problem
    if isinstance(source, str | os.PathLike):
        return load(source)
    if not isinstance(source, Problem):
        raise InputError("expected a Problem, a Derivation, a built-in case's name or a path")
    return source

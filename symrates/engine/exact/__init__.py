"""The optimum in closed form."""

from __future__ import annotations

from collections.abc import Callable

from symrates.deadline import Deadline
from symrates.problem.model import Problem
from symrates.results import Derivation


def with_exact(problem: Problem, rates: Callable[[], Derivation], deadline: Deadline) -> Derivation:
    return rates()

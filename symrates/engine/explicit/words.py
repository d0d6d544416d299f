"""The proof of an explicit inequality, in words."""

from __future__ import annotations

from collections.abc import Sequence

from symrates.problem.model import Problem
from symrates.prose import Paragraph
from symrates.results import Case


def paragraphs(problem: Problem, case: Case) -> Sequence[Paragraph]:
    return ()

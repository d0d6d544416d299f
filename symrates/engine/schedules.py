"""Step-size schedules to try."""

from __future__ import annotations

from collections.abc import Iterator

from symrates.engine.answers import Answer
from symrates.engine.context import Context
from symrates.engine.prover import Prover


def with_schedules(context: Context, prover: Prover, answer: Answer) -> Iterator[Answer]:
    yield answer

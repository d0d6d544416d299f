"""The verdict on a claim's `at_most`."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symrates.engine.checking.rates import Hearing, Tuning
from symrates.results import Judgement


def judge_at_most(hearing: Hearing, claimed: sp.Expr, tuning: Tuning) -> Iterator[Judgement]:
    yield hearing.finding("undecided", "it was neither proved nor refuted")

"""The verdict on a claim's `value`."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symrates.engine.checking.rates import Hearing, Tuning
from symrates.results import Judgement


def judge_value(hearing: Hearing, claimed: sp.Expr, tuning: Tuning) -> Iterator[Judgement]:
    yield hearing.finding("undecided", "it was neither proved nor refuted")

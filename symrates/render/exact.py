"""The exact optimum of a case, for the terminal."""

from __future__ import annotations

import sympy as sp

from symrates.problem.model import Problem
from symrates.problem.plain import plain
from symrates.render.gathering import gathered, has_awkward_powers, in_decimals
from symrates.render.page import Math, Row, Strong, continued
from symrates.results import Case


def exact_fields(case: Case, problem: Problem) -> list[Row]:
    """The value, and the tuning that attains or approaches it. Nothing, if none is known."""
    if (exact := case.exact) is None:
        return []
    relation = "=" if exact.attained else "->"
    tuning = (
        [Strong(f"{plain(x)} {relation} {'infinity' if y is sp.oo else gathered(y)}")]
        for x, y in exact.tuning.items()
    )
    value = [Strong(gathered(exact.value)), *([] if exact.attained else [", only as a limit"])]
    rows: list[Row] = [("minimum" if problem.goal == "min" else "maximum", value)]
    rows += continued("at", tuning)
    named = {"": exact.value, **{f"{plain(x)} ": y for x, y in exact.tuning.items()}}
    if any(map(has_awkward_powers, named.values())):
        lines = (
            [Math(f"{name}~= {in_decimals(y)}")] for name, y in named.items() if y is not sp.oo
        )
        rows += continued("in decimals", lines)
    return rows

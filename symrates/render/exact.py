"""The exact optimum of a case, for the terminal."""

from __future__ import annotations

import sympy as sp

from symrates.problem.model import Problem
from symrates.problem.plain import plain
from symrates.render.gathering import gathered
from symrates.render.page import Math, Row, Strong, continued
from symrates.results import Case

_HIGHEST_PLAIN_ROOT, _DIGITS = 9, 5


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
    if any(map(_has_awkward_numbers, named.values())):
        lines = (
            [Math(f"{name}~= {_in_decimals(y)}")] for name, y in named.items() if y is not sp.oo
        )
        rows += continued("in decimals", lines)
    return rows


def _has_awkward_numbers(formula: sp.Expr) -> bool:
    """Decimal exponents give high roots of primes, from which nobody can read a size."""
    roots = (p for p in formula.atoms(sp.Pow) if p.base.is_Integer and p.exp.is_Rational)
    return any(root.exp.q > _HIGHEST_PLAIN_ROOT for root in roots)


def _in_decimals(formula: sp.Expr) -> str:
    return str(sp.nfloat(formula, _DIGITS, exponent=True)).replace("**", "^")

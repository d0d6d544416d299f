"""The talk's exponents at the estimated r and p, read from the derivation of its bound."""

from __future__ import annotations

from itertools import product

import sympy as sp

import symrates
from symrates.measure.diagnosis.result import Interval, Rate
from symrates.measure.prediction import lambda_tuning
from symrates.results import Case

CASE = "improved"
#: The bound assumes r <= 1. A smoother target meets it at r = 1, where RLS saturates.
SATURATION = 1.0


def derive_rate(r: float, p: float, ranges: tuple[Interval, Interval], timeout: float) -> Rate:
    """`ranges` are the intervals of r and p. The exponents are monotone in each."""
    cases = symrates.derive(symrates.load(CASE), timeout=timeout).cases
    case, beta, alpha = _exponents(cases, r, p)
    betas = [_exponents(cases, *corner)[1] for corner in product(*ranges)]
    return Rate(case, beta, (min(betas), max(betas)), alpha)


def _exponents(cases: tuple[Case, ...], r: float, p: float) -> tuple[Case, float, float]:
    # An interval may end at r = 0 or p = 1, which the bound only approaches.
    values = {"r": min(max(r, 1e-12), SATURATION), "p": max(p, 1 + 1e-12)}

    def at_values(formula: sp.Basic) -> sp.Basic:
        return formula.subs({x: sp.Rational(values[x.name]) for x in formula.free_symbols})

    case = next(case for case in cases if at_values(case.when))
    return case, float(at_values(case.beta)), float(at_values(lambda_tuning(case).alpha))

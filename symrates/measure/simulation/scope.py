"""Whether a bound is about the test problem, so that a miss is the bound's fault.

The test problem has eigenvalues that fall as a power, and exact RLS with one tuned number. A bound
that is plainly about something else is refused. One that may be gets no adverse verdict.
"""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp

from symrates.errors import InputError
from symrates.measure.prediction import Prediction, lambda_tuning
from symrates.measure.verdict import Finding
from symrates.problem import Problem

_OWN_EXPERIMENT = "To test it on a problem of your own, use symrates.sweep from Python"
#: A measured exponent this close to twice the claim suggests a bound on the unsquared error.
_NEAR_DOUBLE = 0.02


def require_rls(problem: Problem) -> None:
    if "lambda" not in {symbol.name for symbol in problem.tune}:
        raise InputError(
            "simulate takes a bound on the excess risk of RLS, which tunes lambda. For another "
            "estimator, use symrates.sweep from Python"
        )
    if problem.goal != "min" or problem.recursion:
        raise InputError(
            "simulate takes a bound on the excess risk of RLS, to be minimised and with no "
            f"recursion. {_OWN_EXPERIMENT}"
        )


def require_modelled(problem: Problem, prediction: Prediction, r: float) -> None:
    """Refuse a derived rate that no test problem could have."""
    # No p gives the exponent 1. Below r = 1/2, a bound for exponential decay has the exponent 2r
    # instead, with a log from its effective dimension.
    fastest = min(2 * r, 1) if prediction.log_power > 0 else 1
    has_decay = "p" in {x.name for x in _exponents(problem)}
    if not has_decay and prediction.beta >= fastest:
        raise InputError(
            "the test problem's eigenvalues fall as a power, i^-p. This bound has no such power, "
            "and its rate is that of eigenvalues that fall exponentially, or of a finite rank. "
            + _OWN_EXPERIMENT
        )
    if prediction.beta > 0 and float(lambda_tuning(prediction.case).alpha or 0) <= 0:
        raise InputError(
            "the derived lambda does not fall as a power of the size. In simulate, lambda weighs "
            "the squared norm against the mean squared error: if yours weighs it against the sum, "
            "write the size times lambda in its place"
        )


def in_scope(finding: Finding, problem: Problem, derived: float, measured: float) -> Finding:
    """A verdict on the derived rate, withheld where the cause may lie outside the bound."""
    if finding.verdict not in ("violated", "slack"):
        return finding
    if foreign := _foreign(problem):
        return Finding(
            "inconclusive",
            f"{finding.reason}; but the bound depends on {' and '.join(foreign)}, which the test "
            "problem does not model, so it may be about another setting",
        )
    if abs(measured - 2 * derived) < _NEAR_DOUBLE < derived:
        return Finding(
            "inconclusive",
            "the risk has twice the derived exponent, as if the bound were on the error before it "
            "is squared: if so, square the bound",
        )
    missing = [name for name in ("r", "p") if name not in problem.symbols]
    if finding.verdict == "violated" and missing:
        scope = f"the bound has no {' or '.join(missing)}, so it is taken to cover this problem"
        return Finding("violated", f"{finding.reason}; {scope}")
    return finding


def understated(problem: Problem, constants: Mapping[str, float]) -> list[str]:
    """The test problem's constants that the user has set below their true values."""
    values = {symbol.name: problem.evaluate(symbol) for symbol in problem.fixed}
    return [
        name
        for name, least in constants.items()
        # The true values are rounded up in their sixth digit.
        if name in values and values[name].is_number and values[name] < least * (1 - 1e-5)
    ]


def _foreign(problem: Problem) -> list[str]:
    """Other tuned symbols, and exponents other than r and p: each stands for an assumption."""
    # A symbol that is set to a formula in r or p is only another name.
    numbers = {x for x, value in problem.fixed.items() if not value.free_symbols}
    symbols = (*problem.tune, *_exponents(problem) & numbers)
    return sorted({x.name for x in symbols} - {"lambda", "r", "p"})


def _exponents(problem: Problem) -> set[sp.Symbol]:
    """The symbols in the exponents of powers such as lambda^(1/p), but not of a log or a number."""
    trees = [*problem.stated, *problem.define.values(), *problem.functions.values()]
    powers = set().union(*(tree.written.atoms(sp.Pow) for tree in trees))
    found = set().union(
        *(x.exp.free_symbols for x in powers if not (x.base.is_number or x.base.func is sp.log))
    )
    meanings = {**{x: part.written for x, part in problem.define.items()}, **problem.fixed}
    for _ in meanings:
        found.update(*(tree.free_symbols for x, tree in meanings.items() if x in found))
    return found

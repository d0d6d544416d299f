"""Rational bounds on a term that holds numbers alone, such as `2^(1/3)*log(2)` or `3^(-r)`."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp
from flint import arb, fmpq

from symrates.growth.exponents import ONE, ZERO, Exponent
from symrates.growth.forms import Variable
from symrates.growth.terms import Term, number
from symrates.problem.numbers import exactly
from symrates.regions.point import Point

# Where an exponent is symbolic, these multiples of the coefficient are tried as a bound.
_MULTIPLES = [fmpq(1, 4), fmpq(1, 2), *map(fmpq, (1, 2, 3, 4, 8, 16, 256))]


@lru_cache(maxsize=4096)
def ball(variable: Variable) -> arb | None:
    """An enclosure of the quantity, if it is a number."""
    if variable.kind == "prime":
        return arb(int(variable.quantity))
    if variable.kind == "constant":
        return arb.pi() if variable.quantity is sp.pi else None
    if variable.symbols or variable.kind not in ("sum", "log", "exp"):
        return None
    total = arb(0)
    for argument in variable.arguments:
        if (part := value_of(argument)) is None:
            return None
        total += part
    total = total if variable.kind == "sum" else getattr(total, variable.kind)()
    return total if total > 0 and total.is_finite() else None


def value_of(term: Term) -> arb | None:
    total = arb(term.coefficient)
    for variable, exponent in term.form.items():
        if (base := ball(variable)) is None or not isinstance(exponent, fmpq):
            return None
        total *= base ** arb(exponent)
    return total


def rounded(value: arb, *, up: bool) -> fmpq:
    return exactly(value.upper() if up else value.lower())


def number_above(point: Point, term: Term) -> fmpq | None:
    """A rational that is at least the positive term, all over the point's cube."""
    if not term.form:
        return term.coefficient
    if any(ball(variable) is None for variable in term.form):
        return None
    if (value := value_of(term)) is not None:
        return rounded(value, up=True) if value.is_finite() else None
    found = []
    for bound in sorted({ONE, *(term.coefficient * k for k in _MULTIPLES)}):
        attempt = point.fork()
        parts = _logs_above(attempt, term / number(bound))
        if all(attempt.is_positive([-part], strictly=False) for part in parts):
            if not attempt.cube:
                return bound
            found.append((bound, attempt.cube))
    point.remember(found[0][1] if found else {})
    return found[0][0] if found else None


def _logs_above(point: Point, term: Term) -> list[Exponent]:
    """Exponents such that the term is at most 1 if none of them is positive."""
    logs = {v: ball(v).log() for v in term.logarithm}  # type: ignore[union-attr]
    powers = term.logarithm
    if all(logs[v] > 0 and point.peek(c) <= 0 for v, c in powers.items()):
        return list(powers.values())
    ends = (
        c * _short(rounded(logs[v], up=(up := point.weak_sign(c) > 0)), up)
        for v, c in powers.items()
    )
    return [sum(ends, ZERO)]


def _short(value: fmpq, up: bool) -> fmpq:
    return fmpq((value * 1000).ceil() if up else (value * 1000).floor(), 1000)

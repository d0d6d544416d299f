"""Arithmetic on arrays of numbers held as a sign and a logarithm, so that nothing overflows."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import mpmath as mp
import numpy as np
import sympy as sp
from scipy.special import gammaln

from symrates.measure.argmin.special import Geometric, InverseGamma
from symrates.measure.numeric import Arithmetic, as_mpf


class Signed(NamedTuple):
    """`sign * exp(log)`. Each is a float or an array; a nan in `log` means no real value."""

    sign: Any
    log: Any

    def real(self) -> Any:
        return self.sign * np.exp(self.log)


def from_mpf(value: mp.mpf) -> Signed:
    return Signed(-1.0 if value < 0 else 1.0, np.float64(mp.log(abs(value))))


def from_real(x: Any) -> Signed:
    return Signed(np.where(x < 0, -1.0, 1.0), np.log(np.abs(x)))


def surely_positive(a: Signed) -> bool:
    """The common case, in which no array of signs is needed."""
    return isinstance(a.sign, float) and a.sign > 0


def add(a: Signed, b: Signed) -> Signed:
    if surely_positive(a) and surely_positive(b):
        return Signed(1.0, np.logaddexp(a.log, b.log))
    top = np.maximum(a.log, b.log)
    ratio = np.where(np.isinf(top), 0.0, np.exp(-np.abs(a.log - b.log)))
    return Signed(np.where(a.log >= b.log, a.sign, b.sign), top + np.log1p(a.sign * b.sign * ratio))


def multiply(a: Signed, b: Signed) -> Signed:
    return Signed(a.sign * b.sign, a.log + b.log)


def _power(base: Signed, exponent: Signed) -> Signed:
    power = exponent.real()
    if surely_positive(base):
        return Signed(1.0, np.where(power == 0, 0.0, power * base.log))
    whole, negative = np.round(power), base.sign < 0
    log = np.where(
        negative & (np.abs(power - whole) > 1e-12 * np.abs(power)), np.nan, power * base.log
    )
    log = np.where(power == 0, 0.0, log)
    return Signed(np.where(negative & (whole % 2 == 1), -1.0, 1.0), log)


def _log(a: Signed) -> Signed:
    return from_real(np.where((a.sign < 0) | (a.log == -np.inf), np.nan, a.log))


def _extreme(direction: int, a: Signed, b: Signed) -> Signed:
    first = add(a, Signed(-b.sign, b.log)).sign * direction > 0
    log = np.where(np.isnan(a.log) | np.isnan(b.log), np.nan, np.where(first, a.log, b.log))
    return Signed(np.where(first, a.sign, b.sign), log)


def _rounded(direction: Callable[[Any], Any], a: Signed) -> Signed:
    # Every float above exp(37) is whole, and a tiny number must not underflow to a whole 0.
    real = a.sign * np.exp(np.clip(a.log, -700, 37))
    is_whole = np.abs(real - np.round(real)) < 1e-14 * np.abs(real)  # but for its logarithm's error
    whole = from_real(np.where(is_whole, np.round(real), direction(real)))
    return Signed(whole.sign, np.where(a.log > 37, a.log, whole.log))


def _inverse_gamma(z: Signed) -> Signed:
    return Signed(1.0, np.where(z.sign > 0, -gammaln(z.real()), z.log - np.inf))


def _geometric(q: Signed, n: Signed) -> Signed:
    def less_one(a: Signed) -> Signed:
        size = np.where(a.sign > 0, -np.expm1(-np.abs(a.log)), 1 + np.exp(-np.abs(a.log)))
        return Signed(np.where(a.log > 0, a.sign, -1.0), np.maximum(a.log, 0) + np.log(size))

    above, below = less_one(_power(q, n)), less_one(q)
    is_one = below.log == -np.inf
    return Signed(above.sign * below.sign, np.where(is_one, n.log, above.log - below.log))


def _pointwise(node: sp.Expr, parts: list[Signed]) -> Signed:
    """A function that takes one point at a time."""
    columns = np.broadcast_arrays(*(entry for part in parts for entry in part))
    rows = np.reshape(columns, (len(parts), 2, -1)).transpose(2, 0, 1).tolist()
    signs, logs = np.array([node.compute(*map(tuple, row)) for row in rows]).T
    return Signed(signs.reshape(columns[0].shape), logs.reshape(columns[0].shape))


LOGSPACE: Arithmetic = {
    sp.Number: lambda atom: from_mpf(as_mpf(atom)),
    sp.Add: lambda *terms: reduce(add, terms),
    sp.Mul: lambda *factors: reduce(multiply, factors),
    sp.Pow: _power,
    sp.exp: lambda a: Signed(1.0, a.real()),
    sp.log: _log,
    sp.Min: lambda *parts: reduce(partial(_extreme, -1), parts),
    sp.Max: lambda *parts: reduce(partial(_extreme, 1), parts),
    sp.Abs: lambda a: Signed(1.0, a.log),
    InverseGamma: _inverse_gamma,
    Geometric: _geometric,
    sp.Function: _pointwise,
    sp.ceiling: partial(_rounded, np.ceil),
    sp.floor: partial(_rounded, np.floor),
}

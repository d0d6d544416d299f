"""Arithmetic on arrays of numbers held as a sign and a logarithm, so that nothing overflows."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import mpmath as mp
import numpy as np
import sympy as sp

from symrates.measure.numeric import Arithmetic, as_mpf


class Signed(NamedTuple):
    """`sign * exp(log)`. Each is a float or an array; a nan in `log` means no real value."""

    sign: Any
    log: Any

    def real(self) -> Any:
        return self.sign * np.exp(self.log)


def from_mpf(value: mp.mpf) -> Signed:
    return Signed(-1.0 if value < 0 else 1.0, np.float64(mp.log(abs(value))))


def _from_real(x: Any) -> Signed:
    return Signed(np.where(x < 0, -1.0, 1.0), np.log(np.abs(x)))


def surely_positive(a: Signed) -> bool:
    """The common case, in which no array of signs is needed."""
    return isinstance(a.sign, float) and a.sign > 0


def _add(a: Signed, b: Signed) -> Signed:
    if surely_positive(a) and surely_positive(b):
        return Signed(1.0, np.logaddexp(a.log, b.log))
    top = np.maximum(a.log, b.log)
    ratio = np.where(np.isinf(top), 0.0, np.exp(-np.abs(a.log - b.log)))
    return Signed(np.where(a.log >= b.log, a.sign, b.sign), top + np.log1p(a.sign * b.sign * ratio))


def _multiply(a: Signed, b: Signed) -> Signed:
    return Signed(a.sign * b.sign, a.log + b.log)


def _power(base: Signed, exponent: Signed) -> Signed:
    power = exponent.real()
    if surely_positive(base):
        return Signed(1.0, power * base.log)
    whole, negative = np.round(power), base.sign < 0
    log = np.where(negative & (np.abs(power - whole) > 1e-12), np.nan, power * base.log)
    return Signed(np.where(negative & (whole % 2 == 1), -1.0, 1.0), log)


def _log(a: Signed) -> Signed:
    return _from_real(np.where((a.sign < 0) | (a.log == -np.inf), np.nan, a.log))


def _extreme(direction: int, a: Signed, b: Signed) -> Signed:
    first = _add(a, Signed(-b.sign, b.log)).sign * direction > 0
    log = np.where(np.isnan(a.log) | np.isnan(b.log), np.nan, np.where(first, a.log, b.log))
    return Signed(np.where(first, a.sign, b.sign), log)


def _rounded(direction: Callable[[Any], Any], a: Signed) -> Signed:
    # Every float above exp(37) is whole, and a tiny number must not underflow to a whole 0.
    whole = _from_real(direction(a.sign * np.exp(np.clip(a.log, -700, 37))))
    return Signed(whole.sign, np.where(a.log > 37, a.log, whole.log))


LOGSPACE: Arithmetic = {
    sp.Number: lambda atom: from_mpf(as_mpf(atom)),
    sp.Add: lambda *terms: reduce(_add, terms),
    sp.Mul: lambda *factors: reduce(_multiply, factors),
    sp.Pow: _power,
    sp.exp: lambda a: Signed(1.0, a.real()),
    sp.log: _log,
    sp.Min: lambda *parts: reduce(partial(_extreme, -1), parts),
    sp.Max: lambda *parts: reduce(partial(_extreme, 1), parts),
    sp.ceiling: partial(_rounded, np.ceil),
    sp.floor: partial(_rounded, np.floor),
}

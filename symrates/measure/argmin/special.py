"""The functions to which factorials, sums and recursions are reduced."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, ClassVar

import sympy as sp
from flint import arb

from symrates.measure.argmin import forms
from symrates.measure.argmin import intervals as iv
from symrates.measure.argmin.forms import Form
from symrates.measure.argmin.intervals import INF, NOUGHT, ONE, UNIT, ZERO, Interval

#: A sign, and the log of the absolute value, which is nan where there is no value.
SignedLog = tuple[float, float]

_serials = itertools.count()


def from_signed_log(sign: float, log: float) -> Interval | None:
    if math.isnan(log) or log == math.inf:
        return None
    return NOUGHT if log == -math.inf else iv.signed(iv.exp((arb(log), arb(log))), int(sign))


def as_signed_log(value: Interval) -> SignedLog:
    sign = iv.sign(value)
    return sign or 1.0, float(iv.log(iv.signed(value, sign))[1]) if sign else -math.inf


class InverseGamma(sp.Function):
    """1/Gamma(z) for z > 0, and else 0, as a binomial coefficient is outside its range."""


class PowerSum(sp.Function):
    """PowerSum(p, b + 1) - PowerSum(p, a) is the sum of i^p from a > 0 to b.

    It is Hurwitz's -zeta(-p, a), and the digamma function at p = -1.
    """

    @staticmethod
    def compute(*arguments: SignedLog) -> SignedLog:
        with iv.precision(128):
            p, a = (from_signed_log(*argument) for argument in arguments)
            if p is None or a is None:
                return 1.0, math.nan
            # The log of an exponent has lost its last digits, and the pole at -1 would show it.
            p = (-ONE, -ONE) if abs(p[0] + 1) < 1e-14 else p
            return as_signed_log(_power_sum(p, a[0]))


class Computed(sp.Function):
    """A function of its arguments that is known only by computing it in floats."""

    compute: ClassVar[Callable[..., SignedLog]]


def computed(compute: Callable[..., SignedLog], arguments: Sequence[sp.Expr]) -> sp.Expr:
    body = {"compute": staticmethod(lru_cache(maxsize=4096)(compute))}
    # SymPy tells functions apart by their names.
    return type(f"Computed{next(_serials)}", (Computed,), body)(*arguments, evaluate=False)


def _log_gamma(z: Any) -> Interval:
    if z > 2**9999:  # Stirling's formula, where Arb would lose all digits
        return iv.multiply((z, z), iv.subtract(iv.log((z, z)), (ZERO, arb(2))))
    return iv.ends(z.lgamma()) if z > ZERO else (INF, INF)


def _digamma(z: Any) -> Interval:
    return (-INF, -INF) if z <= ZERO else (INF, INF) if z == INF else iv.ends(z.digamma())


def _inverse_gamma(z: Interval) -> Interval:
    low, high = iv.monotone(_log_gamma, z)
    if z[0] < 1.47 and z[1] > 1.46:  # log Gamma has its one minimum here, which is -0.12149
        low = arb(-0.1215)
    return iv.exp(iv.negate((low, high)))


def inverse_gamma(z: Form) -> Form:
    if z.range[1] <= ZERO and z.sign <= 0:
        return forms.constant(NOUGHT, len(z.slopes))._replace(total=z.total)
    value = _inverse_gamma(z.range)
    if z.sign <= 0:
        return forms.parameter(value, len(z.slopes), total=z.total)
    slope = iv.negate(iv.monotone(_digamma, z.range))
    slopes = [iv.multiply(slope, d) for d in z.gradient()]
    return Form(value, _inverse_gamma(z.centre), slopes, 1, z.continuous, z.total)


def _power_sum(p: Interval, a: Any) -> Interval:
    if p[0] == -1:
        return _digamma(a)
    if a <= ZERO:
        return -INF, -INF
    if a > 2**999:  # between the integrals up to a - 1 and up to a
        rise = iv.add(p, UNIT)
        return iv.divide(iv.power(((a - ONE).lower(), a), rise), rise)
    return iv.ends(-(-p[0].union(p[1])).zeta(a))


def power_sum(exponent: Form, a: Form) -> Form | None:
    """The exponent is a constant. It is negative, unless `a` is a constant too."""
    p = exponent.range
    if a.sign <= 0:
        return (
            None if a.range[1] <= ZERO else forms.parameter(iv.EVERYTHING, len(a.slopes), 0, False)
        )
    value, centre = (iv.monotone(lambda x: _power_sum(p, x), z) for z in (a.range, a.centre))
    # The derivative is -p times the sum of (a + i)^(p - 1), which its integral bounds.
    lower = iv.power(a.range, p)
    extra = iv.multiply(iv.negate(p), iv.power(a.range, iv.subtract(p, UNIT)))
    return forms.composed(a, value, centre, iv.add(lower, (ZERO, extra[1])))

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
from symrates.precision import precision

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


class Geometric(sp.Function):
    """Geometric(q, n) is 1 + q + ... + q^(n - 1), whose closed form has a gap at q = 1."""


class PowerSum(sp.Function):
    """PowerSum(p, b + 1) - PowerSum(p, a) is the sum of i^p from a > 0 to b.

    It is Hurwitz's -zeta(-p, a), and the digamma function at p = -1.
    """

    @staticmethod
    def compute(*arguments: SignedLog) -> SignedLog:
        with precision(128):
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


def _geometric(q: Any, n: Any) -> Interval:
    z = iv.log((q, q))
    return (n, n) if q == 1 else iv.divide(iv.expm1(iv.multiply((n, n), z)), iv.expm1(z))


def _mean_index(q: Any, n: Any) -> Interval:
    """d log(Geometric) / d log(q): the mean of 0, ..., n - 1 under the weights q^i."""
    if q == 1:
        return iv.multiply(iv.subtract((n, n), UNIT), (ONE / 2, ONE / 2))
    z = iv.negate(iv.log((q, q)))
    last = iv.divide((n, n), iv.expm1(iv.multiply((n, n), z)))
    return iv.subtract(iv.reciprocal(iv.expm1(z)), last)


def geometric(q: Form, n: Form) -> Form:
    """For q > 0 and n >= 1, where it and its `_mean_index` rise with both."""

    def between_corners(function: Callable[..., Interval], qs: Interval, ns: Interval) -> Interval:
        return function(qs[0], ns[0])[0], function(qs[1], ns[1])[1]

    value = iv.meet(between_corners(_geometric, q.range, n.range), (ONE, INF))
    by_q = iv.meet(between_corners(_mean_index, q.range, n.range), (ZERO, n.range[1]))
    by_n = iv.monotone(forms.expm1_elasticity, iv.multiply(n.range, iv.log(q.range)))
    slopes = [
        iv.add(iv.multiply(by_q, s), iv.multiply(by_n, t))
        for s, t in zip(q.slopes, n.slopes, strict=True)
    ]
    centre = iv.meet(between_corners(_geometric, q.centre, n.centre), value)
    return Form(value, centre, slopes, 1, q.continuous and n.continuous, q.total and n.total)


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

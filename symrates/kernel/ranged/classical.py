"""Bodies with a sharp peak inside the range, which the shapes cannot follow, by classical formulas.

Those are the Gamma, Beta and Gaussian integrals, the binomial theorem and the exponential series.
A power whose exponent varies is integrated exactly, too.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import sympy as sp

from symrates.kernel.algebra import Algebra
from symrates.kernel.ranged.pieces import order_of_limits, shifted
from symrates.kernel.ranged.ratios import term_ratio
from symrates.kernel.ranged.span import is_whole
from symrates.kernel.recursion.powers import power_form
from symrates.problem.nodes import node, substituted
from symrates.problem.operators import Integral, Ranged, Sum, Sup


class Rewriting(NamedTuple):
    #: It has the order of the node, and is infinite if that diverges.
    formula: sp.Expr
    reason: str


class Factors(NamedTuple):
    """`multiple * t^power * (1 - t)^other * exp(sum of rate*t^degree)`"""

    multiple: sp.Expr
    power: sp.Expr
    other: sp.Expr
    #: The rate of each degree.
    rates: dict[sp.Expr, sp.Expr]


def rewritten(algebra: Algebra, whole: Ranged) -> Rewriting | None:
    if found := _varying_power(algebra, whole):
        return found
    if isinstance(whole, Sum):
        return _series(algebra, whole)
    if not isinstance(whole, Integral | Sup) or (factors := _factors(whole)) is None:
        return None

    def sign(formula: sp.Expr) -> int:
        return algebra.sign(algebra.terms(formula))

    moves = algebra.setting.varying
    if factors.rates.keys() == {1, 2} and sign(factors.rates[2]) < 0 < sign(factors.rates[1]):
        return _gaussian(whole, factors)
    if not moves(factors.power) or any(map(moves, factors.rates)):
        return None
    if len(factors.rates) == 1 and factors.other == 0:
        return _gamma(whole, factors, sign)
    return _beta(whole, factors, sign) if moves(factors.other) and not factors.rates else None


def _varying_power(algebra: Algebra, whole: Ranged) -> Rewriting | None:
    """The sum of a monotone body has the order of its integral plus its largest term."""
    body, t, low, high = whole.args
    if not isinstance(whole, Sum | Integral) or not (body.is_Mul or body.is_Pow):
        return None
    form = power_form(sp.powsimp(body, combine="exp"), t)
    if form is None or not algebra.setting.varying(form[2]) or low is -sp.oo:
        return None
    multiple, shift, p = form
    first, last = (shifted(end, shift) for end in (low, high))
    if whole.is_discrete and not all(end is sp.oo or is_whole(algebra, end) for end in (low, high)):
        return None
    if algebra.term(first).sign < whole.is_discrete or order_of_limits(algebra, low, high) <= 0:
        return None
    if algebra.term(multiple).sign <= 0:
        return None
    growth, is_from_zero = algebra.sign(algebra.terms(p + 1)), not algebra.term(first)
    if (last is sp.oo and growth >= 0) or (is_from_zero and growth <= 0):
        return Rewriting(sp.oo, "")
    if not growth:
        total = sp.log(last / first)
    elif last is sp.oo or is_from_zero:
        total = (last if is_from_zero else first) ** (p + 1) / (growth * (p + 1))
    else:
        end = last if growth > 0 else first
        total = end ** (p + 1) * node(sp.Min, [sp.log(last / first), 1 / (growth * (p + 1))])
    if whole.is_discrete:
        total += (last if growth > 0 and algebra.sign(algebra.terms(p)) > 0 else first) ** p
    return Rewriting(multiple * total, "Integrate the power; a sum adds at most its largest term.")


def _factors(whole: Ranged) -> Factors | None:
    t = whole.index
    multiple, rest = whole.body.as_independent(t, as_Add=False)
    powers = {t: sp.S.Zero, 1 - t: sp.S.Zero}
    rates: dict[sp.Expr, sp.Expr] = {}
    for factor in sp.Mul.make_args(rest):
        base, exponent = factor.as_base_exp()
        if base in powers and not exponent.has(t):
            powers[base] += exponent
        elif base is sp.E:
            for part in sp.Add.make_args(sp.expand_mul(exponent)):
                rate, degree = part.as_coeff_exponent(t)
                if rate.has(t) or degree.has(t):
                    return None
                rates[degree] = rates.get(degree, 0) + rate
        else:
            return None
    multiple *= sp.exp(rates.pop(sp.S.Zero, 0))
    return Factors(multiple, powers[t], powers[1 - t], rates)


def _gaussian(whole: Ranged, factors: Factors) -> Rewriting:
    t, (multiple, power, other, rates) = whole.index, factors
    centre = -rates[1] / rates[2] / 2
    body = (t + centre) ** power * (1 - t - centre) ** other * multiple * sp.exp(rates[2] * t**2)
    centred = whole.func(body, t, shifted(whole.low, -centre), shifted(whole.high, -centre))
    return Rewriting(sp.exp(rates[1] * centre / 2) * centred, "Complete the square.")


def _gamma(whole: Ranged, factors: Factors, sign: Callable[[sp.Expr], int]) -> Rewriting | None:
    """In u = rate*t^degree, the integrand is a multiple of `u^(z - 1)*exp(-u)`."""
    ((degree, rate),), low, high = factors.rates.items(), whole.low, whole.high
    if sign(degree) <= 0 or sign(rate := -rate) <= 0 or low is -sp.oo or sign(low) < 0:
        return None
    if isinstance(whole, Sup):
        peak = (factors.power / degree / rate) ** (1 / degree)
        return _at_the_peak(whole, peak, sign) if sign(factors.power) > 0 else None
    z = sp.expand_mul((factors.power + 1) / degree)
    multiple, ends = factors.multiple / rate**z, [x for x in (low, high) if x not in (0, sp.oo)]
    complete = Rewriting(multiple * node(sp.factorial, [z]) / z, "It is a Gamma function.")
    if high == 0 or low is sp.oo or len(ends) > 1 or sign(z) <= 0:
        return None
    if not ends:
        return complete
    if sign(ends[0]) <= 0 or sign(z - 1) < 0:
        return None
    # The mass lies within sqrt(z) of z. Beyond that, the log of the integrand is nearly straight.
    u = rate * ends[0] ** degree
    beyond = u - z if high is sp.oo else z - u
    if sign(beyond) <= 0:
        return complete._replace(reason="The range holds a fixed share of a Gamma function.")
    tail = multiple * u**z * sp.exp(-u) / node(sp.Add, [beyond, sp.sqrt(z)])
    return Rewriting(tail, "It is the tail of a Gamma function.")


def _beta(whole: Ranged, factors: Factors, sign: Callable[[sp.Expr], int]) -> Rewriting | None:
    multiple, a, b, _ = factors
    if (whole.low, whole.high) != (0, 1) or sign(a) <= 0 or sign(b) <= 0:
        return None
    if isinstance(whole, Sup):
        return _at_the_peak(whole, a / (a + b), sign)
    first, second, both = (node(sp.factorial, [x]) for x in (a, b, a + b))
    return Rewriting(multiple * first * second / both / (a + b + 1), "It is a Beta function.")


def _at_the_peak(whole: Ranged, peak: sp.Expr, sign: Callable[[sp.Expr], int]) -> Rewriting | None:
    """The body is positive, rises up to the peak, and then falls."""
    multiple, _ = whole.body.as_independent(whole.index, as_Add=False)
    if sign(multiple) <= 0 or (whole.high is not sp.oo and sign(whole.high - whole.low) <= 0):
        return None
    if sign(whole.low - peak) > 0:
        peak = whole.low
    elif whole.high is not sp.oo and sign(peak - whole.high) > 0:
        peak = whole.high
    reason = "Take the point of the range that is nearest to the zero of the derivative."
    return Rewriting(substituted(whole.body, {whole.index: peak}), reason)


def _series(algebra: Algebra, whole: Sum) -> Rewriting | None:
    """Terms with the ratio `x/(k + 1)`, or `x*(n - k)/(k + 1)` up to n, for a varying x or n."""
    body, k, low, n = whole.args
    if low not in (0, 1) or not body.has(sp.factorial, sp.binomial):
        return None
    positive = sp.Dummy(positive=True)
    if (ratio := term_ratio(substituted(body, {k: positive}), positive)) is None:
        return None
    x = sp.cancel(ratio * (positive + 1) / (1 if n is sp.oo else n - positive))
    if x.has(positive) or algebra.term(x).sign <= 0 or not (n is sp.oo or is_whole(algebra, n)):
        return None
    first = substituted(body, {k: low})
    if low:
        if n is not sp.oo and algebra.term(n).sign <= 0:
            return None
        first /= x if n is sp.oo else x * n  # the term at 0, where the body may have no value
    if n is sp.oo:
        return Rewriting(first * (sp.exp(x) - low), "It is an exponential series.")
    if algebra.term(n).sign < 0:
        return None
    return Rewriting(first * (sp.factor(1 + x) ** n - low), "Use the binomial theorem.")

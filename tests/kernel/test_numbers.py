"""Numbers that are nearly 0 or nearly 1, on which floating point gives a wrong sign."""

import mpmath
import pytest
import sympy as sp
from kernel_support import formula

import symrates
from symrates.problem.numbers import between, sign_of

TINY = [sp.Rational(1, 10**k) for k in (3, 10, 25, 300)] + [sp.exp(-100)]


@pytest.mark.parametrize("d", TINY, ids=str)
def test_signs_and_enclosures_agree_with_mpmath_at_a_thousand_digits(d):
    for number in (sp.log(1 + d), sp.log(1 + d) - d / 2, sp.log(1 - d) + d, sp.sqrt(1 + d) - 1):
        with mpmath.workdps(1000):
            value = sp.lambdify([], number, "mpmath")()
            assert sign_of(number) == mpmath.sign(value)
            if abs(value) > 1e-299:
                low, high = (mpmath.mpf(int(x.p)) / int(x.q) for x in between(number, 8))
                assert low < value < high < low + abs(value) / 10**6


def test_zero_in_disguise_gets_no_sign():
    assert sign_of(sp.log(4) - 2 * sp.log(2)) == 0
    assert between(sp.log(6) - sp.log(2) - sp.log(3), 8) is None
    assert sign_of(sp.log(-1 + sp.sqrt(2) - sp.Rational(1, 2), evaluate=False)) is None


@pytest.mark.parametrize(
    ("more", "require", "rate"),
    [
        ("0", "log(1/(1 - 1e-10)) >= 1e-10", "n^(-1/2)"),
        ("0", "log(1 + 1e-10) >= 1e-10", None),
        ("n*max(0, log(1 + 1e-10) - 1e-10/2)", [], "n"),
        ("max(0, 1e25*log(1 + 1e-25)*n - n/2)", [], "n"),
        ("n*floor(2e25*log(1 + 1e-25))", [], "n"),
        ("n*floor(1e25*log(1 + 1e-25))", [], "n^(-1/2)"),
        ("0", ["x < 1", "x*(1 + exp(-100)) >= 1"], "1"),
        ("0", ["x*(1 + exp(-100)) <= 1", "x >= 1"], None),
        ("0", ["x*(1 + exp(-100)) <= 1", "x >= 1 or x <= 1/n^2"], "n"),
        ("0", ["x >= 1/2", "x <= 1e25*log(1 + 1e-25)"], "1"),
    ],
)
def test_a_log_of_nearly_1_is_not_0(more, require, rate):
    (case,) = symrates.derive(f"x + 1/(n*x) + {more}", tune="x", scale="n", require=require).cases
    assert case.rate == (rate and formula(rate))

import mpmath as mp
import pytest
import sympy as sp

from symrates import InputError, build_problem
from symrates.measure.numeric import as_number, evaluate, holds

x, n = sp.symbols("x n", positive=True)


def formula(text):
    return build_problem(f"{text} + 0*n", tune="x", scale="n").bound.value


@pytest.mark.parametrize(
    "text",
    [
        "x^n/sqrt(x + n) - pi*log(x)",
        "exp(-x*n) + exp(1)",
        "min(x, n, 1/x) * max(x, n)",
        "ceil(x*n) - floor(x/n) + (x - n)^3",
    ],
)
def test_values_agree_with_sympy(text):
    point = {x: sp.Rational(7, 3), n: sp.Integer(5)}
    with mp.workdps(40):
        expected = mp.mpf(formula(text).xreplace(point).evalf(45))
        assert mp.almosteq(evaluate(formula(text), point), expected, 1e-37)


@pytest.mark.parametrize("text", ["log(x - n)", "sqrt(x - n)", "1/(x - 1)", "min(n, log(x - n))"])
def test_no_real_value_is_nan_and_compares_false(text):
    assert mp.isnan(evaluate(formula(text), {x: 1, n: 2}))
    assert not holds(sp.Ne(formula(text), 5, evaluate=False), {x: 1, n: 2})


def test_rounding_error_decides_nothing():
    assert evaluate(formula("ceil(log(x)/log(n))"), {x: 125, n: 5}) == 3
    point = {x: sp.Rational(1, 10), n: sp.Rational(3, 10)}
    assert holds(3 * x <= n, point)
    assert not holds(3 * x > n, point)


def test_a_tower_of_exponentials_ends():
    assert evaluate(formula("exp(exp(exp(x)))"), {x: 100}) == mp.inf
    assert evaluate(formula("x^(-exp(n))"), {x: 2, n: 10**6}) == 0


def test_a_symbol_without_a_value_is_named():
    with pytest.raises(InputError, match="n has no value"):
        evaluate(x + n, {x: 1})


def test_only_numbers_in_range_become_floats():
    assert type(as_number(mp.mpf("1e-300"))) is float
    assert as_number(mp.mpf("1e-400")) == mp.mpf("1e-400")

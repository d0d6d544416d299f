import mpmath as mp
import pytest
import sympy as sp

import symrates
from symrates.measure.numeric import evaluate
from symrates.theory import bernstein_tail, deviation, mcdiarmid_tail, split_roots

epsilon, eta, C, ell, sigma = sp.symbols("epsilon eta C ell sigma", positive=True)
TAILS = [
    mcdiarmid_tail(),
    bernstein_tail(),
    sigma**2 / epsilon**2,
    2 * sp.exp(-ell * sp.Min(epsilon**2 / C**2, epsilon / C)),
    sp.exp(C - ell * epsilon**2),
    sp.Min(1, (C / epsilon) ** sigma),
    sp.exp(-((epsilon / C) ** sigma)),
    3 * 2**-epsilon,
]


@pytest.mark.parametrize("tail", TAILS, ids=str)
@pytest.mark.parametrize("point", [(0.05, 2, 30, 0.7), (1e-9, 0.1, 1, 3), (0.9, 5, 0.2, 1)])
def test_the_tail_is_eta_at_its_deviation(tail, point):
    values = dict(zip((eta, C, ell, sigma), point, strict=True))
    exact = evaluate(deviation(tail), values)
    assert mp.almosteq(evaluate(tail, {**values, epsilon: exact}), values[eta], 1e-10, 0)
    assert 0 < exact <= evaluate(split_roots(deviation(tail)), values) * (1 + 1e-12)


def test_bernstein_splits_into_its_two_terms():
    L = sp.log(2 / eta)
    expected = 2 * C * L / 3 + sigma * sp.sqrt(2 * ell) * sp.sqrt(L)
    assert split_roots(deviation(bernstein_tail())) == expected


def test_a_root_that_lowers_the_bound_stays_whole():
    lowering = 1 / sp.sqrt(C + ell) + sp.sqrt(C - ell) - sp.sqrt(C + sigma)
    assert split_roots(lowering) == lowering


def test_the_answer_is_in_the_callers_symbols():
    t, n, delta = sp.symbols("t n delta")
    assert deviation(sp.exp(-n * t), t, delta) == sp.log(1 / delta) / n


@pytest.mark.parametrize("tail", ["exp(epsilon)", "exp(-(epsilon - m)^2)", "a^epsilon"])
def test_a_tail_that_may_rise_is_refused(tail):
    with pytest.raises(symrates.Undecided, match="cannot invert"):
        deviation(tail)


def test_bad_input():
    with pytest.raises(symrates.InputError, match="does not depend on epsilon"):
        deviation("exp(-t)")
    with pytest.raises(symrates.InputError, match="between 0 and 1"):
        deviation("exp(-epsilon)", eta=95)

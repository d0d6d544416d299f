"""One test for each row of the table in docs/talk.md, and for the results around it."""

from functools import cache

import mpmath as mp
import numpy as np
import pytest
import sympy as sp

import symrates
from symrates import rls, theory
from symrates.measure.numeric import evaluate

ell, lam, r, p, eta = sp.symbols("ell lambda r p eta", positive=True)
HALF, L = sp.Rational(1, 2), sp.log(1 / eta)
ONES = {"kappa": 1, "M": 1, "C_r": 1}


@cache
def derived(name):
    return symrates.derive(symrates.load(name))


def holding(items, point):
    return next(item for item in items if item.when.subs(point))


def same(first, second):
    return sp.simplify(sp.expand_log(sp.log(first / second), force=True)) == 0


def part(name, key):
    return symrates.load(name).define[sp.Symbol(key, positive=True)].value


def restated(name, **changes):
    """A built-in case with some of its entries replaced."""
    problem = symrates.load(name)
    entries = {
        "tune": "lambda",
        "scale": "ell",
        "assume": [fact.text for fact in problem.assume],
        "require": [condition.text for condition in problem.require],
        "define": {x.name: formula.text for x, formula in problem.define.items()},
    }
    return symrates.build_problem(problem.bound.text, **{**entries, **changes})


@pytest.mark.parametrize("name", ["confidence", "almost-sure", "exponential", "spectrum"])
def test_the_claims_of_the_further_cases_are_tight(name):
    assert {j.verdict for j in symrates.check(symrates.load(name)).claims} == {"tight"}


def test_the_power_of_the_confidence_log_is_four_thirds_and_not_one():
    rate = holding(derived("confidence").cases, {r: 1}).rate.subs(r, 1)
    assert same(rate, ell ** sp.Rational(-2, 3) * L ** sp.Rational(4, 3))
    slide = {"when": "r = 1", "rate": "ell^(-2/3) * log(1/eta)"}
    mended = {"when": "r = 1", "rate": "ell^(-2/3) * log(1/eta)^(4/3)"}
    check = symrates.check(restated("basic", claims=[slide, mended]))
    assert [judgement.verdict for judgement in check.claims] == ["false", "tight"]


def test_the_power_is_two_if_lambda_ignores_eta():
    bound = symrates.load("basic", set={**ONES, "r": 1}).bound.value
    size = mp.mpf(10) ** 200
    low, high = (
        evaluate(bound, {ell: size, lam: mp.cbrt(1 / size), eta: mp.exp(-log)})
        for log in (1e10, 1e11)
    )
    assert float(mp.log10(high / low)) == pytest.approx(2, abs=1e-3)


def test_in_improved_the_power_is_twice_beta():
    assume = ["0 < r <= 1", "p > 1", "eta <= 1/2", "log(1/eta)^2 <= ell"]
    uniform = symrates.derive(restated("improved", keep="eta", assume=assume), timeout=120)
    for value in (HALF / 2, 1):
        beta = holding(derived("improved").cases, {r: value}).beta
        assert same(holding(uniform.cases, {r: value}).rate, ell**-beta * L ** (2 * beta))


def test_the_eigenvalues_alone_give_the_improved_rate():
    for point in ({r: HALF / 2}, {r: 1}):
        found, by_hand = (holding(derived(name).cases, point) for name in ("spectrum", "improved"))
        assert found.rate == by_hand.rate


def test_the_effective_dimension_of_slide_17_needs_p_above_one():
    dimension, C_p = theory.effective_dimension("C_p * i^-p"), sp.Symbol("C_p", positive=True)
    assert sp.simplify(dimension.bound - p / (p - 1) * (C_p / lam) ** (1 / p)) == 0
    assert dimension.when == (p > 1)
    with pytest.raises(symrates.InputError, match="p > 1"):
        symrates.load("improved", set={"p": 1})


def test_the_sample_error_is_infinite_at_theta_one():
    theta = sp.Symbol("t", positive=True)
    define = symrates.load("improved", set={**ONES, "r": 1, "eta": "1/20", "Theta": "t"}).define
    error = define[sp.Symbol("S", positive=True)].value.subs({ell: 100, lam: 1})
    assert sp.limit(error, theta, 1, "-") == sp.oo


def test_the_condition_on_theta_binds_below_one_half():
    case = holding(derived("improved").cases, {r: HALF / 2})
    assert [condition.text for condition in case.binding] == ["Theta < 1"]
    assert same(case.tuning[lam].alpha, p / (p + 1))
    assert same(case.beta, 2 * r * p / (p + 1))


def test_c_eta_is_bernsteins_deviation_for_one_side():
    assert sp.simplify(theory.confidence_constant() - part("basic", "C_eta")) == 0
    assert theory.confidence_constant(sides=2) == theory.confidence_constant(eta / 2)
    assert theory.confidence_constant().subs(eta, 1) == 0
    assert theory.confidence_constant(sides=2).subs(eta, 1) > 3


def test_the_improved_bound_fails_as_eta_nears_one():
    # Pure noise, so the risk is the mean square of the estimate, and C_r may be 0.
    size, step, rng = 200_000, 0.01, np.random.default_rng(0)
    constants = {"r": 1, "p": 2, "M": 1, "C_r": "1e-30", "C_p": 9, "kappa": "sqrt(1 + pi^2/3)"}
    bound = restated("improved", assume=[], set=constants).bound.value
    grid = np.arange(256) / 256
    risks = [
        np.mean(
            rls.solve(rng.random(size), rng.choice([-1.0, 1.0], size), [step], p=2).predict(grid)
            ** 2
        )
        for _ in range(5)
    ]
    nearly_one, half = (evaluate(bound, {ell: size, lam: step, eta: x}) for x in (0.995, 0.5))
    assert nearly_one < min(risks) <= max(risks) < half


def test_exponential_decay_gives_log_ell_over_ell():
    assert (
        sp.simplify(theory.effective_dimension("C_e*exp(-c*i)").bound - part("exponential", "N"))
        == 0
    )
    assert holding(derived("exponential").cases, {r: 1}).rate == sp.log(ell) / ell


def test_polynomial_decay_only_approaches_one_over_ell():
    limits = theory.limit_of_beta(derived("improved"), "p")
    for value, beta in ((HALF / 2, HALF), (HALF, 1), (1, 1)):
        assert holding(limits, {r: value}).beta.subs(r, value) == beta


def test_almost_sure_convergence_costs_a_squared_log():
    assert sp.summation(part("almost-sure", "eta"), (ell, 1, sp.oo)).is_finite
    beta = holding(derived("improved").cases, {r: 1}).beta
    assert same(
        holding(derived("almost-sure").cases, {r: 1}).rate, (sp.log(ell) ** 2 / ell) ** beta
    )


def test_where_improved_beats_basic():
    regions = symrates.compare(symrates.load("basic"), symrates.load("improved")).regions
    for smoothness in (sp.Rational(k, 10) for k in range(1, 11)):
        for decay in (sp.Rational(k, 20) for k in (21, 25, 30, 40, 200)):
            basic = min(
                4 * smoothness / (2 * smoothness + 3), 2 * smoothness / (2 * smoothness + 1)
            )
            improved = 2 * smoothness * decay / (max(2 * smoothness, 1) * decay + 1)
            expected = {1: "second", 0: "equal", -1: "first"}[sp.sign(improved - basic)]
            assert holding(regions, {r: smoothness, p: decay}).better == expected

"""A divisor whose other side would pull the bound, or a condition, below 0."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import symrates
from symrates.certificate.checker import verify
from symrates.problem.plain import plain

SGD = "1/(2*x*(1 - L*x)*n) + x/(1 - L*x)"


def read(bound, **entries):
    return symrates.build_problem(bound, **{"tune": "x", "scale": "n", **entries})


def added(bound, **entries):
    problem = read(bound, **entries)
    conditions = [plain(formula.value) for formula in problem.require if not formula.text]
    assert len(problem.notes) == len(conditions)
    assert all(condition in note for condition, note in zip(conditions, problem.notes, strict=True))
    return conditions


@pytest.mark.parametrize(
    ("bound", "condition", "rate"),
    [
        (SGD, "1 - L*x > 0", "n^(-1/2)"),
        ("1/(n*(2*x - L*x^2)) + x", "2*x - L*x^2 > 0", "n^(-1/2)"),
        ("n/(x - 1) + x", "x - 1 > 0", "sqrt(n)"),
        ("n/log(x) + x^2", "x > 1", "n/log(n)"),
        ("1/log(1/x) + 1/(n*x)", "x < 1", "1/log(n)"),
        ("max(x/(1 - L*x), 1/(n*x))", "1 - L*x > 0", "n^(-1/2)"),
        ("min(1, x/(1 - L*x) + 1/(n*x))", "1 - L*x > 0", "n^(-1/2)"),
    ],
)
def test_it_is_taken_to_be_positive(bound, condition, rate):
    assert added(bound) == [condition]
    derivation = symrates.derive(read(bound))
    verify(derivation)
    assert [plain(case.rate) for case in derivation.cases] == [rate]


@pytest.mark.parametrize(
    ("bound", "entries"),
    [
        (SGD, {"require": "x <= 1/(2*L)"}),
        (SGD, {"require": "L*x < 1"}),
        ("x + 1/(1 - x)", {"require": "x > 2"}),
        ("x + 1/(1 - x)", {"require": "x >= 2 or x <= 1/2"}),
        ("(1 - x^3)/(1 - x) + n/x", {}),
        ("1/(1 - x) - x^3/(1 - x) + n/x", {}),
        ("a/(1 - x) + n/x", {"assume": "a < 0"}),
        ("n*x/(1 - x)", {"goal": "max"}),
        ("max(1/(x - 1), 1/(1 - x)) + x/n", {}),
        ("max(0, 1/(1 - x)) + 1/x + x/n", {}),
        ("(1 - q)/(1 - q^x) + x/n", {}),
        ("(1 - q)/(1 - q^x) + x/n", {"set": {"q": 2}}),
        ("(a - 1)/(1 - x^(1 - a)) + x/n", {"require": "x >= 2"}),
        ("log(delta)/log(x) + 1/x", {}),
        ("n*log(epsilon/D)/log(x) + 1/x", {}),
        ("max(n/x, x, 1/(1 - x))", {}),
        ("n/x + x", {"require": "x/(1 - x) <= 0"}),
        ("n/x + x", {"require": "1/(1 - x) + 2 <= 3/2"}),
        ("1/(n*x) + max(x, x^2/log(x))", {}),
        ("n/x + x*exp(1/(1 - x))", {}),
        ("n/x + x*c", {"tune": "x, c", "require": "c = 1 + 1/(1 - x)"}),
        ("log(1/n)/log(x) + 1/x + 1/sqrt(1 - x)", {}),
        ("x + 1/(n*((1 + x)*log(1 + x) - x))", {}),
        ("1/(x - n) + x/n^2", {"require": "n < x <= 2*n"}),
        ("n/x + x/r", {"define": {"r": "1 - L*x"}, "set": {"r": "1/2"}}),
    ],
)
def test_nothing_is_added_where_the_side_is_settled_or_harmless(bound, entries):
    assert added(bound, **entries) == []


def test_a_contraction_factor_is_not_small_by_being_negative():
    factor = "1/(x*(1 - 2*n*x)*m) + 2*n*x/(1 - 2*n*x) <= 1/2"
    (case,) = symrates.derive(read("m", tune="m, x", require=factor)).cases
    assert plain(case.rate) == "n"


def test_optimize_agrees_with_a_search_before_the_pole():
    best = symrates.optimize(read(SGD), set={"n": 10, "L": 2})
    search = minimize_scalar(lambda x: (1 / (20 * x) + x) / (1 - 2 * x), bounds=(1e-6, 0.5 - 1e-6))
    assert np.isclose(best.bound, search.fun) and len(best.problem.notes) == 1


def test_a_condition_with_zero_on_its_large_side_is_guarded_too():
    (case,) = symrates.derive(read("1/(n*x)", require="x/(1 - L*x) - 1/sqrt(n) <= 0")).cases
    assert plain(case.rate) == "n^(-1/2)"


@pytest.mark.parametrize(
    ("bound", "goal", "of_exponent"),
    [
        ("exp(-x*t + x^2*v/(2*(1 - b*x)))", "min", np.exp),
        ("-x*t + x^2*v/(2*(1 - b*x))", "min", float),
        ("x*t - x^2*v/(2*(1 - b*x))", "max", np.negative),
    ],
)
def test_bernsteins_exponent_is_optimised_before_its_pole(bound, goal, of_exponent):
    (case,) = symrates.derive(bound, tune="x", goal=goal).cases
    t, v, b = 3, 2, 0.5
    search = minimize_scalar(lambda x: -x * t + x**2 * v / (2 * (1 - b * x)), bounds=(0, 1.999))
    values = {x: {"t": t, "v": v, "b": b}[x.name] for x in case.rate.free_symbols}
    assert np.isclose(float(case.rate.subs(values)), of_exponent(search.fun))


@pytest.mark.parametrize(
    "accuracy",
    [
        "x/(1 - L*x) <= (1 - 1/n)/n",
        "x/(1 - L*x) <= (1 - gamma)/n",
        "x/(1 - L*x) <= 1/n - 1/n^2",
        "x*log(T)/(1 - L*x) <= 1/n",
        "sum(x/(1 - L*x), t, 1, T)/T <= 1/n",
    ],
)
def test_an_accuracy_is_not_reached_beyond_a_pole(accuracy):
    require = [f"1/(x*T) + {accuracy}", "T >= 2"]
    assert added("T", tune="T, x", require=require) == ["1 - L*x > 0"]


def test_a_weight_may_share_a_constant_with_the_divisor():
    (case,) = symrates.derive(read("(1 - beta)*x/(1 - beta - L*x) + 1/(n*x)")).cases
    assert plain(case.rate) == "n^(-1/2)"


def test_the_log_of_a_contraction_factor_is_negative():
    steps = "k >= log(epsilon)/log(rho)"
    problem = read("k/rho", tune="k, rho", scale="1/epsilon", require=steps)
    assert plain(problem.require[-1].value) == "rho < 1"
    assert [plain(case.rate) for case in symrates.derive(problem).cases] == ["log(1/epsilon)"]


def test_a_value_that_is_set_later_removes_the_side():
    problem = read("n/x + x/r", define={"r": "1 - L*x"})
    best = symrates.optimize(problem, set={"n": 100, "r": 0.5})
    assert np.isclose(best.tuning["x"], 50**0.5) and not best.problem.notes


def test_with_a_scale_bernsteins_bound_is_one_exact_case():
    (case,) = symrates.derive(read("exp(-n*x + n*v*x^2/(2*(1 - b*x)))")).cases
    assert plain(case.exact.value) == "exp(-n/(b + v + sqrt(v*(2*b + v))))"

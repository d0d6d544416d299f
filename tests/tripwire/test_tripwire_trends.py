"""What has no enclosure is really added up, or really run, at moderate sizes."""

import math
from dataclasses import replace

import pytest
import sympy as sp
from flint import arb

import symrates
from symrates.precision import precision
from symrates.results import Case, Tuning
from symrates.tripwire import disagreement
from symrates.tripwire.balls import BITS, Balls
from symrates.tripwire.reading import read
from symrates.tripwire.stepping import outcome

LEAST = "inf(e(t), t, 0, T - 1)"


def problem_of(bound, recursion="", **entries):
    lines = recursion.split(";") if recursion else []
    return symrates.build_problem(bound=bound, scale="T", recursion=lines, **entries)


def verdict(bound, recursion, rate, x=None, **entries):
    claim = {"rate": rate, "tuning": {"x": x} if x else {}}
    problem = problem_of(bound, recursion, claims=[claim], tune=["x"] * bool(x), **entries)
    (claim,) = problem.claims
    tuning = {x: Tuning(formula.value) for x, formula in claim.tuning.items()}
    case = Case(sp.true, "rate", claim.rate.value, tuning=tuning)
    return disagreement(replace(problem, claims=()), case, 60)


def value_at(size, bound, recursion=""):
    problem = problem_of(bound, recursion)
    (formula, *_), recursion = read(problem, {})
    with precision(BITS):
        return outcome(Balls({problem.scale: arb(size)}, 10**5), formula, recursion)


@pytest.mark.parametrize(
    ("bound", "true"),
    [
        ("sum(1/k, k, 1, T)", math.log(10**6) + 0.5772),
        ("sum(1/(T + k^2), k, -oo, oo)", math.pi / 1000),
        ("prod(1 + 1/k, k, 1, T)", 10**6),
        ("integral(t^T*(1 - t), t, 0, 1)", 1e-12),
        ("integral(1 + T*exp(-T*(t - 1/3)^2), t, 0, 1)", 1 + math.sqrt(math.pi) * 1000),
        ("sup(t*(1 - t)^T, t, 0, 1)", 1e-6 / math.e),
        ("inf(t + T/t, t, 1, oo)", 2000),
        ("sup(sum(T, k, 1, t), t, 0, 1)", 10**6),
    ],
)
def test_totals_at_a_million(bound, true):
    assert float(value_at(10**6, bound).value) == pytest.approx(true, rel=5e-3)


@pytest.mark.parametrize("bound", ["sum(T/k, k, 1, oo)", "sup(T*t, t, 1, oo)"])
def test_what_diverges_has_no_value(bound):
    assert not value_at(10, f"1 + min(T, {bound})").value.is_finite()


@pytest.mark.parametrize(
    ("bound", "recursion", "true", "is_worst"),
    [
        ("r(T)", "r(T) <= r(T - 1) + r(T - 2); r(0) <= 0; r(1) <= 1", 55, True),
        ("r(T)", "r(T) <= sum(r(k), k, 0, T - 1) + 1", 2**10, True),
        ("r(T)", "r(t+1)*(1 + r(t+1)) <= r(t)^2 + r(t); r(0) <= 3", 3, True),
        ("r(T/10)", "r(t+1) <= r(t) - r(t)^2; r(0) <= 7", 1 / 4, True),
        ("r(T)", "r(t+1) <= 2*r(t); r(0) <= 1; r(t) <= 5", 5, True),
        ("inf(e(t), t, 5, T - 1)", "r(t+1) <= r(t) - e(t)^2 + 1; r(0) <= 10", 2, True),
        ("e(T)", "f(t+1) <= f(t) - e(t+1); e(t+1) <= e(t); f(t) >= 3; f(0) <= 8", 1 / 2, True),
        ("sum(t*e(t), t, 1, T)", "r(t+1) <= r(t) - e(t) + 1; r(1) <= 0", 100, False),
        ("sum(t*e(t), t, 1, T)", "r(t+1) <= r(t) - e(t) + 1; r(1) <= 0; r(t) <= 2", 72, False),
        ("r(T)", "r(t+1) <= r(t) - e(t) + 2*sqrt(t*e(t)); r(0) <= 1", 46, True),
        ("r(T)", "r(t+1) <= r(t) - e(t) + 2*t*sqrt(e(t)); r(0) <= 1", 286, True),
        ("r(T)", "r(t) - g(t)^2 + 2*g(t) = r(t+1); r(0) <= 1", 11, True),
        ("r(T)", "r(t+1) <= r(t) - min(e(t), e(t)^2) + 1; r(0) <= 1", 11, True),
        ("r(T)", "r(t+1) <= r(t) - g(t) + sqrt(g(t)*r(t)); r(0) <= 1", 1, False),
        ("r(T)", "r(t+1) <= r(t) + g(t); g(t + 1) <= r(t + 1) + t; r(1) <= 0", 502, False),
        (LEAST, "r(t+1) <= r(t) - e(t) - g(t)^2 + 2*g(t); r(0) <= 10", 2, True),
        (LEAST, "r(t+1) <= r(t) - e(t) + sqrt(e(t)) + 1; r(0) <= 10", 4, False),
    ],
)
def test_runs_of_ten_steps(bound, recursion, true, is_worst):
    found = value_at(10, bound, recursion)
    assert float(found.value) == pytest.approx(true, rel=1e-3)
    assert found.is_worst == is_worst


#: The bound, its recursion, and the right rate.
KINDS = {
    "a nested sum": ("sum(sum(1/(i*j), j, 1, T/i), i, 1, T)", "", "log(T)^2"),
    "a product in a sum": ("sum(prod(1 - 1/j, j, k + 1, T)/k^3, k, 1, T)", "", "1/T"),
    "a difference in a sum": ("sum(1/(k*(T - k)), k, 1, T - 1)", "", "log(T)/T"),
    "an endless sum": ("sum(1 - (1 - 2^(-k))^T, k, 1, oo)", "", "log(T)"),
    "an implicit step": ("r(T)", "r(t+1) <= r(t) - r(t+1)^2; r(0) <= 1", "1/T"),
    "a root that is added": ("r(T)", "r(t+1) <= r(t) + sqrt(r(t)); r(0) <= 1", "T^2"),
    "a fixed map": ("r(T)", "r(t+1) <= log(1 + r(t))", "1/T"),
    "reciprocals": ("r(T)", "1/r(t+1) >= 1/r(t) + c; r(0) <~ D", "1/T"),
    "an equation": ("r(T)", "r(t+1) = (1 + sqrt(1 + 4*r(t)^2))/2; r(1) = 1", "T"),
    "a lower bound": ("1/A(T)", "A(t+1) >= A(t) + sqrt(A(t)/L)", "1/T^2"),
    "a whole history": ("r(T)", "r(T) <= T + sum(r(k), k, 0, T - 1)/T", "T"),
    "a lag": ("r(T)", "r(T) <= r(T - 2) + T", "T^2"),
    "a root of the size": ("r(T)", "r(T) <= sqrt(T)*r(sqrt(T)) + 1", "T"),
    "a sum of terms": ("sum(r(t), t, 0, T)", "r(t+1) <= r(t)/2 + 1; r(0) <= 1", "T"),
    "a late least term": ("inf(e(t), t, T, 2*T)", "r(t+1) <= r(t) - e(t)/(1 + e(t))", "1/T"),
    "a bias": ("r(T)", "r(t+1) <= r(t) - e(t) + sqrt(e(t))", "T"),
    "a monotone method": ("e(T)", "r(t+1) <= r(t) - e(t+1); e(t+1) <= e(t); r(0) <= D", "1/T"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_right_rate_passes_and_a_wrong_power_does_not(kind):
    bound, recursion, rate = KINDS[kind]
    assert verdict(bound, recursion, rate) is None
    assert "does not reach" in verdict(bound, recursion, f"({rate})/T^2")
    assert "beats" in verdict(bound, recursion, f"({rate})*T^2")


@pytest.mark.parametrize(
    ("recursion", "right", "wrong", "entries"),
    [
        ("r(t+1) <= r(t)^2; r(0) <= 1/2", "2^(-2^T)", "2^(-2^T/2)", {}),
        ("r(t+1) <= r(t)/2 + r(t)^2; r(0) = 2/5", "2^(-T)", "3^(-T)", {}),
        ("r(T) >= r(T - 1) + r(T - 2)", "((1 + sqrt(5))/2)^T", "2^T", {"goal": "max"}),
        ("r(T) <= r(T - 1) + r(T - 4)", "y^T", "2^T", {"assume": "y^4 = y^3 + 1"}),
        ("r(t+1) <= r(t)/(1 + c*r(t)); r(0) <= 1", "min(1, 1/(c*T))", "1/T", {"keep": "c"}),
    ],
)
def test_exponential_and_uniform_rates(recursion, right, wrong, entries):
    assert verdict("r(T)", recursion, right, **entries) is None
    assert verdict("r(T)", recursion, wrong, **entries)


def test_a_sum_of_what_is_taken_off_can_only_be_too_large():
    regret = "sum(e(t), t, 1, T)", "e(t) <= (r(t) - r(t+1))*sqrt(t) + 1/sqrt(t); r(t) <= 1"
    assert verdict(*regret, "sqrt(T)") is None
    assert "does not reach" in verdict(*regret, "1")
    assert verdict(*regret, "T^3") is None


@pytest.mark.parametrize(
    ("bound", "recursion", "rate"),
    [
        (LEAST, "r(t+1) <= r(t) - e(t) + sqrt(e(t))", "1"),
        (LEAST, "r(t+1) <= r(t) - e(t) + g(t)/2; g(t) <= e(t) + 1", "1"),
        ("r(T)", "r(t+1) <= r(t) - e(t)/2 + g(t)/4; r(t) <= e(t); g(t) <= e(t) + 1", "1"),
    ],
)
def test_a_rate_that_forgets_a_bias_or_a_link_is_too_good(bound, recursion, rate):
    assert verdict(bound, f"{recursion}; r(0) <= 1", rate) is None
    assert "does not reach" in verdict(bound, f"{recursion}; r(0) <= 1", "1/T")


def test_a_poor_tuning_with_its_own_rate_is_beaten():
    problem = "r(T) + x", "1/r(t+1) >= 1/r(t) + x; r(0) <= 1"
    assert verdict(*problem, "T^(-1/2)", "T^(-1/2)") is None
    assert "beats" in verdict(*problem, "1", "1")


@pytest.mark.parametrize(
    ("recursion", "rate"),
    [
        ("r(t+1) <= r(t)/(1 + r(t)/10^9); r(0) <= 1", "1/T"),
        ("r(t+1) <= r(t)/2 + sqrt(r(t)/(t + 1))/40 + (t + 1)^(-4/3); r(0) <= 1", "1/T"),
        ("r(t) <= r(t - 2) + min(1/5, t^(-1/6))^3", "sqrt(T)"),
        ("r(t) <= r(t - 2)*(1 + t^(-101/100))", "1"),
        ("r(t) <= 2*sum(r(k), k, 0, t - 1)/(t + 1) + 1/T", "1"),
        ("r(t+1) <= 2*sum(r(k), k, 0, t)/(t + 2) + 1/T", "T"),
    ],
)
def test_right_answers_that_look_wrong_at_moderate_sizes(recursion, rate):
    assert verdict("r(T)", recursion, rate) is None


def test_an_index_that_would_fill_the_memory_is_not_run():
    assert verdict("r(2^2^T)", "r(t+1) <= log(1 + r(t))", "2^(-2^T)") is None

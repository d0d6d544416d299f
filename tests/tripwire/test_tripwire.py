"""The tripwire objects to wrong answers, and never to right ones."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import sympy as sp

import symrates
from symrates import build_problem
from symrates.results import Case, Tuning
from symrates.tripwire import disagreement


def verdict(bound, rate, x=None, *, when="true", rescaling=None, fields=None, **entries):
    """What the tripwire says of a rate and a tuning of x. Without a rate, of "infeasible"."""
    entries = {"scale": "n", "tune": ["x"], **entries}
    claim = {"when": when, "rate": rate or "1", "tuning": {"x": x or "1"}}
    problem = build_problem(bound=bound, claims=[claim], **entries)
    (claim,) = problem.claims
    case = Case(claim.when.value, "infeasible")
    if rate:
        power = rescaling and sp.Integer(rescaling)
        tuning = {x: Tuning(f.value, rescaling=power) for x, f in claim.tuning.items()}
        case = Case(claim.when.value, "rate", claim.rate.value, tuning=tuning, **fields or {})
    return disagreement(replace(problem, claims=()), case, 60)


@pytest.mark.parametrize(
    ("typed", "words"), [("x + 1/(n*x) + 0*sqrt(x - 1)", "no value"), ("sqrt(n - x)", "differs")]
)
def test_a_faulty_simplification_is_seen(typed, words):
    problem = build_problem("x + 1/(n*x)", tune="x", scale="n")
    (case,) = symrates.derive(problem).cases
    written = build_problem(typed, tune="x", scale="n").bound.written
    problem = replace(problem, bound=replace(problem.bound, written=written))
    assert words in disagreement(problem, case, 60)


KDE = "x^(2*s) + 1/(n*x)", "n^(-2*s/(2*s + 1))", "n^(-1/(2*s + 1))"
STEP = {"keep": ["A", "L"], "require": ["x <= 1/(2*L)"]}
RIGHT = [
    (*KDE, {}),
    ("A/(n*x) + x", "sqrt(A/n) + A*L/n", "min(1/(2*L), sqrt(A/n))", STEP),
    ("exp(-n*x) + x", "log(n)/n", "log(n)/n", {}),
    ("(1 - x)^n + x", "log(n)/n", "2*log(n)/n", {"require": ["x <= 1"]}),
    ("x", "1/e^2", "1/e^2", {"scale": "1/e", "require": ["1/sqrt(x) <= 2*e"]}),
    ("n^2*x - n^4*x^4", "n^(4/3)", "n^(-2/3)/2", {"goal": "max"}),
    ("n^(2/x) + n^(x/8)", "sqrt(n)", "4", {}),
    ("x + 1/(n*x) + log(n)*n^(-a)", "log(n)/sqrt(n)", "n^(-1/2)", {"when": "2*a = 1"}),
]


@pytest.mark.parametrize(("bound", "rate", "x", "entries"), RIGHT)
def test_a_right_rate_passes_and_one_that_is_off_does_not(bound, rate, x, entries):
    n = entries.get("scale", "n")
    assert verdict(bound, rate, x, **entries) is None
    for factor in (f"({n})^(1/100)", f"log({n})^(1/4)"):
        assert verdict(bound, f"({rate})*{factor}", x, **entries)
        assert verdict(bound, f"({rate})/{factor}", x, **entries)


@pytest.mark.parametrize(
    ("bound", "x", "right", "wrong"),
    [
        ("x + sqrt(2^n/x)", "2^(n/3)", "2^(n/3)", "2^(n/4)"),
        ("exp(-x*n + x^2/2)", "n", "exp(-n^2/2)", "exp(-n^2/3)"),
        ("3^x*2^(n/x)", "sqrt(n*log(2)/log(3))", "exp(2*sqrt(n*log(2)*log(3)))", "exp(sqrt(n))"),
    ],
)
def test_exponential_rates(bound, x, right, wrong):
    assert verdict(bound, right, x) is None
    assert verdict(bound, wrong, x)


@pytest.mark.parametrize(
    ("bound", "x", "rate"),
    [
        ("x + integral(t, t, 0, n)/x", "n", "n"),
        ("x + sum(1/n^2, i, 1, n^3)/x", "sqrt(n)", "sqrt(n)"),
        ("sum(sqrt(j), j, 0, x)/n + 1/x", "n^(2/5)", "n^(-2/5)"),
        ("x + integral(t^(-3/2), t, x, 1)/sqrt(n)", "n^(-1/3)", "n^(-1/3)"),
        ("sup(t/(1 + n*t^2), t, 1/n, 1) + x + 1/(n^2*x)", "1/n", "n^(-1/2)"),
        ("inf(t + n/t, t, 1, n) + x + 1/x", "1", "sqrt(n)"),
        ("x + factorial(n)/x", "(n/exp(1))^(n/2)*n^(1/4)", "(n/exp(1))^(n/2)*n^(1/4)"),
    ],
)
def test_a_wrong_power_beside_a_sum_or_a_factorial_is_seen(bound, x, rate):
    assert verdict(bound, rate, x) is None
    off = "2^n" if "factorial" in bound else "n^(1/4)"
    assert "beats the rate" in verdict(bound, f"({rate})*{off}", x)
    assert "does not reach" in verdict(bound, f"({rate})/{off}", x)


def test_an_endless_sum_is_not_too_small():
    bound = "sum(j^(-3), j, x + 1, oo) + x/n^2"
    assert verdict(bound, "n^(-4/3)", "n^(2/3)") is None
    assert "does not reach" in verdict(bound, "n^(-5/3)", "n^(1/12)")


def test_a_rival_at_which_a_sum_diverges_beats_nothing():
    assert verdict("1/x + (1 - x)*sum(k*x^k, k, 0, oo)/n", "1", "1/2") is None


def test_a_symbol_that_counts_terms_is_whole():
    assert verdict("sum(n^k, k, 0, m) + x + 1/x", "n^m", "1", keep=["m"]) is None


def test_a_poor_tuning_with_its_own_rate_is_beaten_unless_it_is_only_said_to_reach_it():
    poor = "x + 1/(n*x)", "log(n)/sqrt(n)", "log(n)/sqrt(n)"
    assert "beats the rate" in verdict(*poor)
    assert verdict(*poor, fields={"optimal": False}) is None


def test_a_missing_term_of_a_uniform_rate():
    assert "does not reach" in verdict(
        "A/(n*x) + x", "sqrt(A/n)", "min(1/(2*L), sqrt(A/n))", **STEP
    )


def test_conditions_are_literal():
    bound = "x + 1/(n*x)", "log(n)/sqrt(n)", "log(n)/sqrt(n)"
    assert "not feasible" in verdict(*bound, require=["x >= 5*log(n)/sqrt(n)"])
    assert verdict(*bound, require=["x >= 5*log(n)/sqrt(n)"], rescaling=1) is None
    assert "not feasible" in verdict(*bound, require=["x >= n^(-1/3)"], rescaling=1)
    assert verdict(*bound, require=["x >~ 1e200*log(n)/sqrt(n)"]) is None
    assert "not feasible" in verdict(*bound, require=["x >~ log(n)^2/sqrt(n)"])


def test_a_tuning_at_a_pole():
    assert "no value" in verdict("1/(n*x*abs(2 - L*x))", "1/n", "2/L")


def test_infeasible_cases():
    assert verdict("x", None, require=["x <= 1", "x >= 2"]) is None
    assert verdict("x/n + sum(k^-x, k, 1, oo)", None, require=["x <= 1"]) is None
    assert "is feasible" in verdict("x", None, require=["2 <= x <= sqrt(n)"])


@pytest.mark.parametrize(
    ("bound", "rate", "x", "entries"),
    [
        ("x + 1/x + min(exp(2000), log(n))", "1", "1", {}),
        ("x + 1/x + 1/(1/log(n) + 1e-1500)", "1", "1", {}),
        ("(x + 1/x)*exp(-1e7/log(log(n)))", "1", "1", {}),
        ("x + 1/x", "1", "1", {"require": ["x <= log(log(n))/1e9"]}),
        ("x + 1/x", "1", "1", {"require": ["1e9*x <= log(n)^(1/1000)"]}),
        ("x + 1/x", "1", "9/10", {"require": ["x + 1000/log(log(n)) <= 1"]}),
        ("x + 1/x + 1/sqrt(log(log(n)) - 1e6)", "1", "1", {}),
        ("x", "1", "1", {"require": ["x >= 1e900"], "rescaling": 1}),
        ("exp(x)", "1", "1", {"require": ["x >= 2"], "rescaling": 1}),
        ("exp(-x/1e20) + x/n", "log(n)/n", "log(n)", {"rescaling": 1}),
        ("x", None, None, {"require": ["log(log(n))/1e6 <= x <= 5"]}),
        ("x + exp(-exp(exp(n))) + 1/(n*x)", "n^(-1/2)", "n^(-1/2)", {}),
        ("x", "1/e", "1/e", {"scale": "1/e", "require": ["x/(1 + x) >= 1 - e"]}),
        ("(exp(x) - 1)/x^2 + n*x", "sqrt(n)", "n^(-1/2)", {}),
        ("sum(k*n^(-min(1, log(log(n))/10000)), k, 1, 3)*(x + 1/x)", "1/n", "1", {}),
        ("sum(j^(-3), j, x + 1, oo) + x/n", "n^(-2/3)", "n^(1/3)", {}),
    ],
)
def test_right_answers_that_look_wrong_at_any_scale_within_reach(bound, rate, x, entries):
    assert verdict(bound, rate, x, **entries) is None


def test_threads_agree():
    rates = [KDE[1], "1/n"] * 4
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda rate: verdict(KDE[0], rate, KDE[2]), rates))
    assert found == [None, verdict(KDE[0], "1/n", KDE[2])] * 4


@pytest.mark.parametrize(
    ("outcome", "goal", "right", "wrong"),
    [
        ("vanishing", "min", "x^2/n", "x^2 + 1/n"),
        ("vanishing", "min", "exp(-x)*n", "max(exp(-x), 1/n)"),
        ("vanishing", "min", "1/log(log(x + n))", "1 + 1/log(x + n)"),
        ("unbounded", "max", "log(log(x + n))", "min(x, n)"),
    ],
)
def test_outcomes_with_no_rate(outcome, goal, right, wrong):
    def said(bound):
        problem = build_problem(bound=bound, scale="n", tune="x", goal=goal)
        return disagreement(problem, Case(sp.true, outcome), 60)

    assert said(right) is None
    assert "no tuning takes the bound" in said(wrong)


def test_a_complexity_is_evaluated_where_the_target_is_far_below_the_start():
    derivation = symrates.derive("min(1, L/n)", scale="n", keep="L", target="epsilon")
    (*_, found), *_ = derivation.cases[0].certificate.further
    problem, (case,) = found.problem, found.cases
    assert disagreement(problem, case, 60) is None
    assert disagreement(problem, replace(case, rate=case.rate**2), 60)


def test_it_loads_nothing_of_the_kernel_or_the_engine():
    code = "import sys, symrates.tripwire.recursions, symrates.tripwire.trends; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    parts = {name.split(".")[1] for name in modules if name.startswith("symrates.")}
    assert "tripwire" in parts
    assert parts.isdisjoint({"kernel", "engine", "regions", "growth", "certificate"})

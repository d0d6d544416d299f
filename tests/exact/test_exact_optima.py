"""Exact optima from many fields, against their textbook forms and a dense grid."""

import pickle
import random
from dataclasses import replace
from pathlib import Path

import pytest
import sympy as sp
from exact.dense import fault, holds, random_problem

import symrates
from symrates.certificate.checker import verify
from symrates.deadline import Deadline
from symrates.engine.exact.joining import in_place_of, optima
from symrates.engine.exact.words import paragraphs
from symrates.obstacles import Rejected
from symrates.problem import as_problem
from symrates.render.json import to_json
from symrates.render.terminal import text
from symrates.results import Derivation, Gap

CORPUS = sorted((Path(__file__).parent / "corpus").glob("*.toml"))
MAX = {"goal": "max"}
# The bound, its tuned symbols, the optimum as a book gives it, and the other entries.
FIELDS = {
    "Bernstein": (
        "exp(-x*t + v*x^2/(2*(1 - c*x)))",
        "x",
        "exp(-v/c^2*(1 + c*t/v - sqrt(1 + 2*c*t/v)))",
        {"require": "x < 1/c"},
    ),
    "binomial tail": (
        "(1 - p + p*exp(x))^n*exp(-x*n*a)",
        "x",
        "exp(-n*(a*log(a/p) + (1 - a)*log((1 - a)/(1 - p))))",
        {"assume": "p < a < 1"},
    ),
    "Cantelli": ("(s^2 + x^2)/(t + x)^2", "x", "s^2/(s^2 + t^2)", {}),
    "moment method": ("(c*k/t)^k", "k", "exp(-t/(c*exp(1)))", {}),
    "Young's inequality": (
        "x*y - x^p/p",
        "x",
        "(1 - 1/p)*y^(p/(p - 1))",
        {"assume": "p > 1", **MAX},
    ),
    "interpolation": ("max(A*x^s, B/x^t)", "x", "A^(t/(s + t))*B^(s/(s + t))", {}),
    "bandwidth": ("a*x^p + b/x^q", "x", "(1 + p/q)*a*(b*q/(a*p))^(p/(p + q))", {}),
    "backorders": (
        "K/Q + h*x^2/(2*Q) + p*(Q - x)^2/(2*Q)",
        ["Q", "x"],
        "sqrt(2*K*h*p/(h + p))",
        {},
    ),
    "Kelly": (
        "p*log(1 + x) + (1 - p)*log(1 - x)",
        "x",
        "log(2) + p*log(p) + (1 - p)*log(1 - p)",
        {"assume": "1/2 < p < 1", **MAX},
    ),
    "slotted ALOHA": (
        "n*x*(1 - x)^(n - 1)",
        "x",
        "(1 - 1/n)^(n - 1)",
        {"assume": "n > 1", "require": "x < 1", **MAX},
    ),
    "dominating set": (
        "n*x + n*exp(-x*(d + 1))",
        "x",
        "n*(1 + log(d + 1))/(d + 1)",
        {"require": "x <= 1"},
    ),
    "Lennard-Jones": ("4*u*((s/x)^12 - (s/x)^6)", "x", "-u", {}),
    "matched load": ("V^2*x/(x + r)^2", "x", "V^2/(4*r)", MAX),
    "Neyman allocation": (
        "a^2/x + b^2/y + c^2/z",
        ["x", "y", "z"],
        "(a + b + c)^2/n",
        {"require": "x + y + z <= n"},
    ),
    "Cobb-Douglas": (
        "x^a*y^(1 - a)",
        ["x", "y"],
        "w*(a/p)^a*((1 - a)/q)^(1 - a)",
        {"assume": "a < 1", "require": "p*x + q*y <= w", **MAX},
    ),
    "tin can": (
        "2*pi*r^2 + 2*pi*r*h",
        ["r", "h"],
        "6*pi*(V/(2*pi))^(2/3)",
        {"require": "pi*r^2*h >= V"},
    ),
    "Renyi privacy": (
        "x*rho + log(1/d)/(x - 1)",
        "x",
        "rho + 2*sqrt(rho*log(1/d))",
        {"assume": "d < 1", "require": "x > 1"},
    ),
    "reflection": ("sqrt(a^2 + x^2) + sqrt(b^2 + (d - x)^2)", "x", "sqrt((a + b)^2 + d^2)", {}),
    "type I and II sums": ("max(1 - x/2, 1 - y/2, x + y, t)", ["x", "y"], "max(4/5, t)", {}),
    "concave cost": ("a*x - x^2", "x", "min(a - 1, 2*a - 4)", {"require": "1 <= x <= 2"}),
}


@pytest.mark.parametrize("path", CORPUS, ids=lambda path: path.stem)
def test_the_corpus_is_derived_proved_and_tight(path):
    problem = symrates.load(path)
    derivation = symrates.derive(replace(problem, claims=()))
    assert all(case.exact and paragraphs(problem, case) for case in derivation.cases)
    verify(pickle.loads(pickle.dumps(derivation)))
    assert {claim.verdict for claim in symrates.check(problem).claims} == {"tight"}


@pytest.mark.parametrize("name", FIELDS)
def test_the_textbook_value_is_tight(name):
    bound, tune, value, entries = FIELDS[name]
    result = symrates.check(bound, tune=tune, claims=[{"value": value}], **entries)
    assert all(case.exact for case in result.derivation.cases)
    assert result.claims[0].verdict == "tight"


@pytest.mark.parametrize("seed", [2, 3, 4, 6, 8, 10, 15, 16])
def test_random_problems_agree_with_a_dense_grid(seed):
    rng = random.Random(seed)
    problem = as_problem(**random_problem(rng))
    found = optima(problem, Deadline(60))
    assert found
    assert fault(problem, found, rng) is None


def test_the_grid_sees_a_wrong_value():
    problem = as_problem("a/x + b*x", tune="x")
    (optimum,) = optima(problem, Deadline(60))
    for factor in (sp.Rational(99, 100), sp.Rational(101, 100)):
        wrong = replace(optimum, exact=replace(optimum.exact, value=optimum.exact.value * factor))
        assert fault(problem, [wrong], random.Random(0))


def test_cases_split_where_the_condition_binds_and_keep_the_rate():
    derivation = symrates.derive("a/x + b*x", tune="x", require="l <= x <= u")
    verify(derivation)
    names = derivation.problem.symbols
    for numbers, expected in [((4, 1, 1, 3), 4), ((4, 1, 4, 5), 5), ((4, 1, 1, 1), 5)]:
        values = dict(zip((names[name] for name in "ablu"), map(sp.S, numbers), strict=True))
        (case,) = [case for case in derivation.cases if holds(case.when, values)]
        assert case.exact.value.xreplace(values) == expected
        assert case.certificate
    assert [case.outcome for case in derivation.cases].count("infeasible") == 1


def test_a_limit_is_not_called_attained():
    derivation = symrates.derive("x/(x + a)", tune="x", goal="max")
    exact = {"tuning": {"x": "oo"}, "value": "1", "attained": False}
    assert to_json(derivation)["cases"][0]["exact"] == exact
    assert "only as a limit" in text(derivation)


def test_a_flat_optimum_is_attained():
    (case,) = symrates.derive("max(s, t - 2*x)", tune="x").cases
    assert case.exact.attained
    assert str(case.exact.value) == "s"


@pytest.mark.parametrize(
    "entries",
    [
        {"bound": "a*exp(-x) + b/x + x^2"},
        {"bound": "O(a/x + x)"},
        {"bound": "a/x + x", "require": "x <~ u"},
        {"bound": "n/x + x", "scale": "n"},
    ],
)
def test_no_exact_optimum_is_given(entries):
    assert not any(case.exact for case in symrates.derive(tune="x", **entries).cases)


def test_a_pole_in_the_range_is_not_stepped_over():
    problem = as_problem("-x*t + x^2/(1 - x)", tune="x", require="x <= 2 or x >= 3")
    assert not optima(problem, Deadline(60))


def test_with_a_scale_the_exact_optimum_fills_a_gap():
    derivation = symrates.derive("exp(n*(exp(x) - 1) - 2*n*x)", tune="x", scale="n")
    verify(derivation)
    (case,) = derivation.cases
    at_three = case.rate.xreplace({derivation.problem.scale: sp.S(3)})
    assert float(at_three) == pytest.approx(float((sp.E / 4) ** 3))


def test_decimal_exponents_are_shown_in_decimals():
    derivation = symrates.derive("2/x^0.34 + 3*x^0.28/C", tune="x")
    assert "in decimals" in text(derivation)


def test_an_even_power_does_not_limit_the_range():
    problem = as_problem("max((1 - x*m)^(2*k), (1 - x*L)^(2*k))", tune="x", assume="m < L")
    (optimum,) = optima(problem, Deadline(60))
    assert [str(step) for step in optimum.exact.tuning.values()] == ["2/(L + m)"]


def test_no_case_is_split_off_for_a_denominator_of_the_tuning():
    (case,) = symrates.derive("v*x/(2*(1 - c*x)) + t/x", tune="x", require="c*x < 1").cases
    assert case.exact.value.xreplace(dict.fromkeys(case.exact.value.free_symbols, sp.S(2))) == (
        4 + sp.sqrt(8)
    )


def test_an_optimal_face_is_one_case():
    problem = as_problem("max(x, y)", tune=["x", "y"], require=["x + y <= u", "x >= a"])
    feasible, empty = optima(problem, Deadline(60))
    assert (str(feasible.exact.value), feasible.exact.attained, empty.exact) == ("a", True, None)


def test_only_the_case_of_large_scales_stands_for_a_rate():
    problem = as_problem("(x/n)^x", tune="x", scale="n", require="x >= 1")
    derivation = in_place_of(Derivation(problem, (), (Gap(sp.true, "none"),)), Deadline(60))
    (case,), n = derivation.cases, problem.scale
    assert case.rate == sp.exp(-n / sp.E) and case.when.subs(n, 3) and not case.when.subs(n, 2)
    verify(derivation)
    with pytest.raises(Rejected):
        verify(replace(derivation, problem=replace(problem, scale=1 / n)))


def test_cases_that_the_optimum_splits_keep_the_rate_and_its_proof():
    entries = {"tune": "x", "require": "x <= 1/L", "assume": "mu <= L"}
    derivation = symrates.derive("D*exp(-mu*x*T) + x*s^2/mu", **entries)
    assert len(derivation.cases) == 3 and len({case.rate for case in derivation.cases}) == 1
    verify(derivation)
    with pytest.raises(Rejected):
        verify(replace(derivation, cases=derivation.cases[1:]))


def test_the_condition_of_a_case_has_no_needless_root():
    found = symrates.derive("x*K + T*sqrt(log(T)/x)", tune="x", require="x*K <= T", assume="T >= 2")
    assert [str(case.when) for case in found.cases] == ["4*T >= K*log(T)", "4*T < K*log(T)"]


def test_a_root_in_the_exact_value_does_not_hide_a_simple_rate():
    (case,) = symrates.derive("x*T + d*log(1 + 1/x)", tune="x").cases
    assert case.exact and isinstance(case.rate, sp.Min)


def test_a_stationary_point_at_which_a_log_has_no_value_is_passed_over():
    limit = "10*x^(3/2)*(1 + log(1/x))^(2/3) + 3/y + exp(-(1/z)^(1/(a + 2))) <= epsilon^3"
    entries = {"tune": "x, y, z", "scale": "1/epsilon", "require": ["y >= 1", limit]}
    problem = symrates.build_problem("sqrt(y/x)/z + 1/x", assume="0 < a <= 1", **entries)
    assert not any(case.exact for case in optima(problem, Deadline(5)))

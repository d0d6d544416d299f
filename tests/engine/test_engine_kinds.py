"""Each rate here was worked out by hand. `check` proves that the derived one has its order."""

import pytest
from engine_support import at, cases_at, derive, same, tuning, undecided

import symrates
from symrates.deadline import Deadline
from symrates.problem.syntax import parse

ALL = {"scale": None}
LITERAL_CONDITIONS = [
    ("x", {"scale": "1/eps", "require": "x/(1 + x) >= 1 - eps"}, "1/eps"),
    ("x", {"require": "sqrt(x + 1) - sqrt(x) <= 1/n"}, "n^2"),
    ("x + 1/(n*x)", {"require": "1 <= x <= 2"}, "1"),
    ("x + 1/(n*x)", {"require": "1 < x < 2"}, "1"),
    ("x + 1/(n*x)", {"require": "1/(1 + x) <= 1/2"}, "1"),
    ("1/m + 1/t", {"tune": "m, t", "require": "m*t^2 = n"}, "n^(-1/3)"),
    ("1/x + 1/y", {"tune": "x, y", "require": ["x + y = n", "y <= 1"]}, "1"),
    ("1/x", {"keep": "d", "assume": "d < n", "require": "x + d <= n"}, "1/(n - d)"),
    ("exp(-n*x) + x^5", {"require": "x <= 2*log(n)/n"}, "n^(-2)"),
    ("exp(-min(x, n)) + 1/n", {"require": "x <= log(n)/4"}, "n^(-1/4)"),
    ("x", {"require": "exp(-n*x) + exp(-n*x^2) <= 1/9"}, "n^(-1/2)"),
    ("x^(-2) + x^2/n^2", {"require": "exp(1/x) <= 1 + 1/n"}, "1"),
    ("A*x + B/x", {**ALL, "require": "log(x) < log(K)"}, "sqrt(A*B) + B/K"),
]
ZEROS_AND_POLES = [
    ("(1 - 1/kappa)^n + x + 1/(n*x)", {"set": {"kappa": 1}}, "n^(-1/2)"),
    ("n*ceil(log(x)/log(2)) + sqrt(n)/x + x", {"require": "x >= 1"}, "sqrt(n)"),
    ("(1 - 1/sqrt(x))^x + x/n", {"require": "x >= 1"}, "1/n"),
    (
        "x*(1 - rho)^(-1/rho^2) + 1/(n*x)",
        {"keep": "rho", "assume": "1/2 <= rho < 1"},
        "(1 - rho)^(-1/(2*rho^2))/sqrt(n)",
    ),
    ("x + 1/n", {"require": "x <= 1/n or sqrt(x - 1) >= 1"}, "1/n"),
    ("x + 1/n", {"require": "ceil(x) != 1"}, "1"),
    ("n/(2^x - 2) + x", {"require": "x >= 2"}, "log(n)"),
    ("(1 - x)^n + 1/(n*x)", {"require": "x < 1"}, "1/n"),
    ("(1 - x)*n + sqrt(n)/(1 - x)^2", {"require": "x < 1"}, "n^(5/6)"),
    ("1 - x + 1/(n*(1 - x))", {"require": "x < 1"}, "n^(-1/2)"),
    ("x^n + 1 - x", {"require": "x <= 1"}, "log(n)/n"),
]
KEPT_LOGS = [
    (
        "D*(1 - mu*x)^T + x*s^2/mu",
        {"scale": "T", "keep": "D, mu, s, L", "require": "x <= 1/L", "assume": "mu <= L"},
        "D*(1 - mu/L)^T + min(s^2/(L*mu), s^2*log(1 + D*mu^2*T/s^2)/(mu^2*T))",
    ),
    (
        "D^2*(1 - mu*x)^T + x*s^2/mu",
        {**ALL, "require": "x <= 1/(2*L)", "assume": ["mu <= L", "T >= 1"]},
        "D^2*(1 - mu/(2*L))^T + s^2*log(1 + D^2*mu^2*T/s^2)/(mu^2*T)",
    ),
    (
        "D^2/x*exp(-mu*x*T) + x*s^2",
        {**ALL, "require": "x <= 1/L"},
        "L*D^2*exp(-mu*T/L) + s^2*log(1 + D*mu*T/s)/(mu*T)",
    ),
    (
        "D*(1 - x)^T + s^2/(x*m) + x*z",
        {"scale": "T", "keep": "D, s, m, z", "require": "x <= 1/2"},
        "D/2^T + s*sqrt(z/m) + s^2/m + z*log(1 + D*T/z)/T",
    ),
    (
        "D/(1 + mu*x)^T + x*s^2/mu",
        {**ALL, "require": "x <= 1/L", "assume": "mu <= L"},
        "D/(1 + mu/L)^T + s^2*log(1 + D*mu^2*T/s^2)/(mu^2*T)",
    ),
    ("x*T + sqrt(T*d*log(1/x))", {**ALL, "require": "x <= 1/2"}, "sqrt(T*d*log(2 + T/d))"),
    ("A*exp(-c*x) + x*s", {**ALL, "require": "x >= 1"}, "s + s*log(1 + A*c/s)/c"),
    ("A*2^(-x) + B*2^x", ALL, "B + sqrt(A*B)"),
    ("x", {**ALL, "require": "A*exp(-x/k) <= eps", "assume": "2*eps <= A"}, "k*log(A/eps)"),
    ("x", {**ALL, "require": ["x >= a*log(x) + b", "x >= 3"]}, "1 + b + a*log(2 + a)"),
    ("n*log(x) + n*m/x", {**ALL, "require": "x >= 2"}, "n*log(2 + m)"),
    ("x^2*L + K*exp(-x^2/s^2)", ALL, "L*s^2*log(1 + K/(L*s^2))"),
    ("n*x + n*exp(-x*(d + 1))", {**ALL, "require": "x <= 1", "assume": "d >= 1"}, "n*log(1 + d)/d"),
]
EXPONENTIAL = [
    ("exp(-a*x) + exp(-n/x^2)", {}, "exp(-(a^2*n)^(1/3))"),
    ("2^x + 2^(n - x)", {"require": "1 <= x <= n"}, "2^(n/2)"),
    ("4^x*n + 2^(n - x)", {"require": "x <= n"}, "2^(2*n/3)*n^(1/3)"),
    ("n^(1/x)*2^x", {}, "exp(2*sqrt(log(2)*log(n)))"),
    ("exp(-x^s) + exp(-n*x^(-t))", {}, "exp(-n^(s/(s + t)))"),
    ("exp(x + log(n)/x)", {}, "exp(2*sqrt(log(n)))"),
    ("exp(-sqrt(x)) + exp(-n/x)", {}, "exp(-n^(1/3))"),
    ("x*n^(1 + 1/x)", {"require": "x >= 1"}, "n*log(n)"),
    ("n^(x + 1/x)", {"require": "x <= 1/3"}, "n^(10/3)"),
    ("n^(x - 1) + n^(2/x)", {}, "n"),
    ("exp(x^3/n)/x + x^3/n^3", {"require": "x >= 1"}, "n^(-1/3)"),
    ("exp(-n*x^2) + exp(-2*n*(1 - x))", {"require": "x < 1"}, "exp(-(sqrt(3) - 1)^2*n)"),
    ("(1 - x)^n + exp(-1/x)", {"require": "x < 1"}, "exp(-sqrt(n))"),
    ("n*3^x + exp(log(n)^2/(2*x))", {}, "n^((1 + sqrt(1 + 2*log(3)))/2)"),
    ("x*2^x + 2^(n - x)", {}, "sqrt(n)*2^(n/2)"),
    ("4^(-s*x) + 2^x*exp(2^(b*x))/n", {}, "log(n)^(-2*s/b)"),
    ("exp(-c*2^(b*x)) + 2^x/n", {}, "log(n)^(1/b)/n"),
    ("x^2*exp(log(n)/log(x))", {"require": "x >= 3"}, "exp(2*sqrt(2*log(n)))"),
]
MAX = {"goal": "max"}
OTHER_QUESTIONS = [
    ("n*x - binomial(n, 3)*x^3", {**MAX, "require": "x <= 1"}, "1"),
    ("x - binomial(x, 2)/n", MAX, "n"),
    ("x*exp(-x)*(1 - exp(-n*x))", MAX, "1"),
    ("n^x/factorial(x)", MAX, "exp(n)/sqrt(n)"),
    ("x*(1 - x)^n", {**MAX, "require": "x <= 1"}, "1/n"),
    ("x*exp(-n*x^2)", MAX, "n^(-1/2)"),
    ("x", {**MAX, "require": "factorial(x) <= n"}, "log(n)/log(log(n))"),
    ("x", {**MAX, "require": "(exp(1)*x/n)^n*2^(1 - n*(n - 1)/2) < 1"}, "n*2^(n/2)"),
    ("(x^2*m - 3*x*n)/x^4", {**MAX, **ALL, "require": "x <= 1", "assume": "m >= 4*n"}, "m^3/n^2"),
    ("factorial(n)/n^n", {"tune": None}, "sqrt(n)*exp(-n)"),
    ("binomial(2*n, n)", {"tune": None}, "4^n/sqrt(n)"),
    ("log(factorial(n))", {"tune": None}, "n*log(n)"),
    ("log(factorial(x))/n + x^(-a)", {"require": "x >= 2"}, "(log(n)/n)^(a/(a + 1))"),
    ("log(binomial(n, x))/n + 1/x", {"require": "1 <= x <= n/2"}, "sqrt(log(n)/n)"),
    (
        "sqrt(log(2*binomial(p, s)/d)/n)",
        {**ALL, "tune": None, "assume": ["1 <= s <= p/2", "d < 1"]},
        "sqrt((s*log(p/s) + log(1/d))/n)",
    ),
    ("sqrt(n + 1) - sqrt(n)", {"tune": None}, "n^(-1/2)"),
    ("n^(1/n) - 1", {"tune": None}, "log(n)/n"),
]
RATES = LITERAL_CONDITIONS + ZEROS_AND_POLES + KEPT_LOGS + EXPONENTIAL + OTHER_QUESTIONS


@pytest.mark.parametrize(("bound", "entries", "rate"), RATES, ids=[r[0] for r in RATES])
def test_rate(bound, entries, rate):
    result = symrates.check(
        bound, claims=[{"rate": rate}], **{"tune": "x", "scale": "n", **entries}
    )
    assert [judgement.verdict for judgement in result.claims] == ["tight"]
    assert not any(case.up_to_constants for case in result.derivation.cases)


@pytest.mark.parametrize("require", [["x <= 1", "x >= 2"], "x^log(x) <= x/2", "1 < x < 1"])
def test_conditions_that_clash_by_a_constant_are_infeasible(require):
    assert [case.outcome for case in derive("x + 1/(n*x)", require=require).cases] == ["infeasible"]


@pytest.mark.parametrize(
    "require", ["x > -3", "x + 3 > 0", "-6 <= 2*x <= 6", "x > -a", "abs(x) <= 3"]
)
def test_a_tuning_that_may_be_negative_is_refused(require):
    # Over positive x the minimum is -2, but it is -18 at x = -3.
    with pytest.raises(symrates.InputError, match="x has a negative lower limit"):
        symrates.derive("x^3 - 3*x", tune="x", require=require)


def test_half_an_answer_survives_a_search_that_runs_out_of_time(monkeypatch):
    def use_up(deadline, share):
        deadline.allow(0)
        return lambda: deadline.allow(1)

    monkeypatch.setattr(Deadline, "hold_back", use_up)
    derivation = undecided("factorial(x)/n^x", require="x >= 1").derivation
    assert [case.optimal for case in derivation.cases] == [False]
    assert not derivation.gaps


def test_the_same_conditions_up_to_a_constant_are_feasible():
    (case,) = derive("x + 1/(n*x)", require=["x <~ 1", "x >= 2"]).cases
    assert (case.rate, case.up_to_constants) == (1, True)


def test_the_cases_split_on_constants_that_decide_feasibility():
    derivation = derive("x + 1/(n*x)", require="n < x < c*n")
    assert [case.outcome for case in cases_at(derivation, c=1)] == ["infeasible"]
    assert [case.outcome for case in cases_at(derivation, c="11/10")] == ["rate"]


def test_a_ceiling_of_something_tiny_counts_in_the_sharp_constant():
    (case,) = derive("x*(1 + ceil(n*exp(-n))) + 1/(n*x)").cases
    assert same(case.sharp.rate, "2*sqrt(2)")


def test_an_irreducible_loss_does_not_hide_the_tuning():
    (case,) = derive("E + A/N^a + B/D^b", tune="N, D", scale="C", require="6*N*D <= C").cases
    assert case.rate == 1
    assert same(case.excess, "C^(-a*b/(a + b))")
    assert same(tuning(case, "N").order, "C^(b/(a + b))")


def test_a_power_of_a_number_near_one_is_simplified_only_where_that_keeps_its_order():
    assert same(derive("(1 - 1/n)^(n*log(n))", tune=None).cases[0].rate, "1/n")
    assert same(derive("(1 - 1/n)^(n^3)", tune=None).cases[0].rate, "(1 - 1/n)^(n^3)")


def test_a_common_factor_does_not_hide_the_excess():
    (case,) = derive("c*(s^2 + x + 1/(n*x))").cases
    assert same(case.excess, "n^(-1/2)")


def test_a_cap_in_an_exponent_splits_the_cases():
    derivation = derive("exp(-n*x*t + n*v*x^2/2)", require="x <= 1/b")
    ((capped,), (free,)) = (cases_at(derivation, b=1, t=t, v=1) for t in (2, "1/2"))
    assert same(capped.rate, "exp(-n*t/b + n*v/(2*b^2))")
    assert same(free.rate, "exp(-n*t^2/(2*v))")


def test_the_cheapest_tuning_that_keeps_the_rate():
    (case,) = derive("1/x + 1/sqrt(n)", require="x <= n", cost="n*x^2").cases
    assert same(case.cost, "n^2")
    assert same(tuning(case).order, "sqrt(n)")


@pytest.mark.parametrize(
    ("bound", "complexity"),
    [("x^2 + 1/(n*x)", "eps^(-3/2)"), ("exp(-n*x) + x", "log(1/eps)/eps")],
)
def test_the_least_scale_for_an_accuracy(bound, complexity):
    (case,) = derive(bound, target="eps").cases
    assert same(case.complexity, complexity)


def test_a_complexity_with_a_contraction_says_what_it_asks_of_the_target():
    entries = {"scale": "T", "keep": "D, mu, s, L", "require": "x <= 1/L", "target": "eps"}
    (case,) = derive("D^2*exp(-mu*x*T) + x*s^2/mu", **entries).cases
    assert same(case.complexity, "(L/mu + s^2/(mu^2*eps))*log(2*D^2/eps)")
    assert str(case.complexity_when) == "2*eps <= D**2"


@pytest.mark.parametrize(
    ("require", "steps"), [([], "d/eps^2"), (["x <= 1/L"], "(d/eps^2 + 1)")], ids=str
)
def test_a_complexity_finds_the_start_that_the_rate_has_lost(require, steps):
    (case,) = derive("W*exp(-x*n) + sqrt(x*d)", keep="d", require=require, target="eps").cases
    assert same(case.complexity, f"{steps}*log(2*W/eps)")
    assert str(case.complexity_when) == "2*eps <= W"


def test_a_sample_size_pays_for_a_union_bound():
    (case,) = derive("exp(d - n*t^2)", tune=None, keep="d, t", target="eps").cases
    assert same(case.complexity, "(d + log(1/eps))/t^2")
    assert str(case.complexity_when) == "2*eps <= 1"


@pytest.mark.parametrize("bound", ["x + n/x", "x + 1/(x*log(n))"])
def test_no_complexity_where_none_follows_from_the_rate(bound):
    # For the second, the hidden constant of the rate would stand in an exponent.
    assert "the complexity" in str(undecided(bound, target="eps"))


@pytest.mark.parametrize(
    ("factor", "require", "best"),
    [
        ("1 - mu*x", ["x <= 1/L"], "1 - mu/L"),
        ("max(abs(1 - mu*x), abs(1 - L*x))", [], "(L - mu)/(L + mu)"),
        ("1 - 2*mu*x*(1 - L*x)", ["x <= 1/L"], "1 - mu/(2*L)"),
    ],
)
def test_a_contraction_has_its_best_factor_and_its_number_of_steps(factor, require, best):
    entries = {"require": require, "assume": "mu < L", "keep": "D, mu, L", "target": "eps"}
    (case,) = derive(f"D*({factor})^n", **entries).cases
    values = {"D": 5, "mu": 1, "L": 7, "n": 3, "eps": "1/9"}
    assert at(case.rate, **values) == at(parse(f"D*({best})^n"), **values)
    assert at(case.complexity / parse(f"log(D/eps)/log(1/({best}))"), **values).equals(1)


def test_each_base_keeps_its_own_name():
    found = derive("rho^n + q^n", tune=[], assume=["rho < 1", "q < 1"])
    assert {str(case.rate) for case in found.cases} == {"rho**n", "q**n"}


def test_a_range_reaches_as_far_as_a_log_allows():
    (case,) = derive("x + log(1/x)/n", require="1/n^2 <= x <= 1/2").cases
    assert all(map(same, tuning(case).range, ("1/n^2", "log(n)/n")))


def test_a_tuning_may_name_the_constant_that_an_order_hides():
    (case,) = derive("x + exp(-Omega(n*x))").cases
    assert same(case.rate, "log(n)/n") and "C_1" in str(tuning(case).order)


def test_a_regime_whose_facts_contradict_each_other_leaves_a_tuning_whole():
    bound = "2*x^(-2*a - 1) + 10*x^2/n + x^(1/3)*n^(1 - a)*(1 - x/n)^(-x^a) + 3/x^3"
    assert all(case.optimal for case in derive(bound, require="x/n < 1").cases)

"""Inputs aimed at what `check`, the sharp constants and a complexity could take for granted."""

import itertools
import time
from unittest import mock

import pytest
import sympy as sp
from kernel_support import formula

import symrates
from symrates.kernel.questions import problems_for
from symrates.problem import as_problem

SGD = "D^2/(x*n) + x*sigma^2"


def verdict(bound, claim, **entries):
    (judgement,) = symrates.check(bound, tune="x", scale="n", claims=[claim], **entries).claims
    return judgement.verdict


@pytest.mark.parametrize(
    ("tuning", "expected"),
    [("D/(sigma*sqrt(n))", "tight"), ("sigma/(D*sqrt(n))", "false"), ("1/sqrt(n)", "false")],
)
def test_a_tuning_is_judged_in_the_constants_that_the_rate_names(tuning, expected):
    assert verdict(SGD, {"rate": "D*sigma/sqrt(n)", "tuning": {"x": tuning}}) == expected


def test_a_constant_that_when_ties_to_the_scale_is_kept():
    claim = {"rate": "sqrt(d/n)", "when": "d <= n", "tuning": {"x": "1/sqrt(n)"}}
    assert verdict("d/(x*n) + x", claim) == "false"
    assert verdict("d/(x*n) + x", {"rate": "d/n", "when": "d >= n"}, require="x <= 1") == "tight"


def test_a_counterexample_lies_in_its_case():
    """The facts about 2^a leave room for 2^a > 5 at a <= 2, but no value of a does."""
    entries = {"require": "2^a <= 5", "assume": "a <= 2"}
    assert verdict("x + 1/(n*x)", {"rate": "1/sqrt(n)"}, **entries) != "false"


@pytest.mark.parametrize(("tuning", "is_tight"), [("1/sqrt(n)", True), ("n", False)])
def test_a_tuning_beside_a_complexity_is_judged(tuning, is_tight):
    claim = {"complexity": "1/epsilon^2", "tuning": {"x": tuning}}
    assert (verdict("x + 1/(n*x)", claim, target="epsilon") == "tight") == is_tight


def test_a_constant_named_c_is_not_the_large_constant():
    assert verdict("x + 1/(n*x) + C/n", {"complexity": "C/epsilon^2"}, target="epsilon") == "false"


@pytest.mark.parametrize(
    ("rate", "expected"),
    [("log(1 + n)^3/n", "tight"), ("log(1 + 1/n)/n", "false"), ("1/(n*log(n)^n)", "false")],
)
def test_hidden_logs_hide_no_power(rate, expected):
    assert verdict("softO(x + 1/(n^2*x))", {"rate": rate}) == expected


@pytest.mark.parametrize(("rate", "expected"), [("1/n", "loose"), ("log(1/n)", "undecided")])
def test_only_a_positive_rate_lies_above_an_infimum_of_zero(rate, expected):
    assert verdict("x/n", {"rate": rate}) == expected


def test_a_kept_symbol_may_make_up_for_an_exponentially_small_factor():
    """At K = exp(n) the constant is 2*sqrt(2), and at K = 1 it is 2."""
    entries = {"tune": "x", "scale": "n", "keep": "K", "assume": "K <= exp(n)"}
    (case,) = symrates.derive("x + 1/(n*x) + x*K*exp(-n)", **entries).cases
    assert case.sharp is None


@pytest.mark.parametrize(
    ("rest", "count"),
    [("K/n", 1), ("log(K*n + 1)/n", 1), ("min(1, K/n)", 0), ("n^(-1/K)", 0), ("K", 0)],
)
def test_an_order_gives_a_complexity_only_if_the_constant_in_the_target_does_not_matter(
    rest, count
):
    entries = {"scale": "n", "keep": "D, K", "target": "epsilon", "recursion": "r(t + 1) <= r(t)/2"}
    problem = as_problem("D*K*r(n)", **entries)
    rate = formula(f"D*(1 - 1/K)^n + {rest}")
    assert bool([*problems_for("complexity", problem, sp.true, rate)]) == count


def test_the_index_of_a_sum_is_not_the_step_of_a_schedule():
    entries = {"tune": "x", "scale": "n", "require": "sum(t^-a, t, 1, 10) <= 2"}
    cases = symrates.derive("x + 1/(n*x)", **entries).cases
    assert {case.outcome for case in cases} == {"rate", "infeasible"}
    (case,) = symrates.derive("exp(sum(1/t^2, t, 1, oo)*x*n) + 1/x", tune="x", scale="n").cases
    assert case.rate == formula("n/log(n)")


def test_a_constant_power_of_a_composite_number_splits_the_cases():
    cases = symrates.derive("x + 1/(n*x)", tune="x", scale="n", require="6^a <= 5").cases
    assert [case.outcome for case in cases] == ["rate", "infeasible"]
    assert cases[0].when == formula("6^a <= 5")


@pytest.mark.parametrize(
    ("bound", "require", "rate"),
    [
        ("x", "sqrt(x - 1)^2 <= 1/n", "1"),
        ("x + 1/n", "x <= 1/n or sqrt(x - 1)*sqrt(x - 1) >= 1", "1/n"),
        ("exp(log(x - n)) + 2*n + x^2", [], "n^2"),
        ("sqrt(log(x)/n)^2 + x/n^2", [], "1/n^2"),
    ],
)
def test_a_root_or_a_log_that_cancels_still_limits_the_tuning(bound, require, rate):
    assert verdict(bound, {"rate": rate}, require=require) == "tight"


def test_a_log_that_only_the_rate_has_does_not_vanish_at_the_scale_1():
    bound, asked = "K*(2^(-x) + sqrt(x/n))", {"keep": "K", "target": "eps"}
    assert verdict(bound, {"complexity": "1"}, **asked) == "false"
    assert verdict(bound, {"complexity": "1 + K^2*log(2 + K/eps)/eps^2"}, **asked) == "tight"


def test_the_least_scale_of_one_regime_is_no_complexity():
    # For a tiny K the target is reached at n = K/eps^2, long before n >= 1/K.
    bound, asked = "min(x + K/(n*x), 1/x + x/n^2)", {"keep": "K", "target": "eps"}
    with pytest.raises(symrates.Undecided, match="another form at other scales") as error:
        symrates.derive(bound, tune="x", scale="n", **asked)
    assert [case.complexity for case in error.value.derivation.cases] == [None, None]
    assert verdict(bound, {"complexity": "min(1/eps, K/eps^2)"}, **asked) == "undecided"


def test_the_balance_is_there_however_little_time_was_left():
    (case,) = symrates.derive(
        "x + 1/(n^2*x^3)", tune="x", scale="n", require="x <= 1/n", timeout=1
    ).cases
    with mock.patch("time.monotonic", side_effect=itertools.count(time.monotonic(), 1).__next__):
        assert case.balance and case.binding


@pytest.mark.parametrize(
    ("bound", "entries", "value"),
    [
        ("exp(-x*t - 2*log(1 - 2*x))", {"assume": "t > 4"}, "t^2*exp(2 - t/2)/16"),
        ("exp(x + 2*log(1 - x))", {"goal": "max"}, "1"),
        ("x + log(x - 2) - log(x - 2)", {}, "2"),
        ("x + exp(-sqrt(x - 2))*exp(sqrt(x - 2))", {}, "3"),
        ("x + sqrt((x - 1)^2*(x - 3))", {}, "1"),
    ],
)
def test_simplifying_a_log_or_a_root_keeps_its_domain(bound, entries, value):
    checked = symrates.check(bound, tune="x", claim={"value": value}, **entries)
    assert checked.claims[0].verdict == "tight"


def test_a_root_of_zero_times_a_negative_factor_has_a_value():
    bound = "x + 1/(n*x) + sqrt(max(x - 1, 0)*log(x))"
    (case,) = symrates.derive(bound, tune="x", scale="n").cases
    assert case.beta == sp.S.Half


def test_the_domain_of_a_cost_limits_only_the_cheapest_tuning():
    with pytest.raises(symrates.Undecided, match="the cost: it has no value") as caught:
        symrates.derive("x + 1/(n*x)", tune="x", scale="n", cost="sqrt(x - 2)^2 + 1")
    assert caught.value.derivation.cases[0].beta == sp.S.Half


@pytest.mark.parametrize(
    ("bound", "recursion", "beta"),
    [
        ("sum(exp(-2*log(1 - 2*x))/k^2, k, 1, n)/n^2", [], 1),
        ("x + sum(sqrt((x - 1)^2*(x - 3))/k^2, k, 1, n)", [], 0),
        ("r(n)", ["r(t+1) <= r(t)/2 + sqrt(1 - x)^4/n^3", "r(0) <= 1"], 1),
    ],
)
def test_a_domain_is_kept_within_a_sum_or_a_recursion(bound, recursion, beta):
    (case,) = symrates.derive(f"{bound} + 1/(n*x)", tune="x", scale="n", recursion=recursion).cases
    assert case.beta == beta


def test_a_lost_domain_that_depends_on_an_index_is_taken_at_the_worst():
    derivation = symrates.derive("sum(exp(2*log(1 - x/k)), k, 1, n) + 1/x", tune="x", scale="n")
    assert [f.value for f in derivation.problem.require] == [formula("1 - x > 0")]
    assert [case.beta for case in derivation.cases] == [-1]


@pytest.mark.parametrize("root", ["sqrt(t + x)", "sqrt(n - t + x)"])
def test_a_domain_that_the_range_ensures_is_no_condition(root):
    problem = symrates.build_problem(bound=f"x + sum(1/{root}^2, t, 0, n)", tune="x", scale="n")
    assert not problem.require


def test_a_root_that_cancels_in_one_sum_and_stands_in_another():
    bound = "(1 + sum(g(t)^2, t, 0, n))/sum(g(t), t, 0, n)"
    (case,) = symrates.derive(
        bound, define={"g(t)": "1/sqrt(t + x - 1)"}, tune="x", scale="n"
    ).cases
    assert case.beta == sp.S.Half


def test_a_hidden_factor_counts_in_the_complexity_of_a_slow_rate():
    entries = {"scale": "n", "keep": "K", "assume": "K >= 1", "target": "eps"}
    (case,) = symrates.derive("2*n^(-1/K)", **entries).cases
    assert case.complexity.subs(dict.fromkeys(case.complexity.free_symbols, 3)) == sp.Rational(
        8, 27
    )
    with pytest.raises(symrates.Undecided, match="the complexity") as caught:
        symrates.derive("O(n^(-1/K))", **entries)
    assert caught.value.derivation.cases[0].complexity is None

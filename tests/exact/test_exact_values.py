"""The verdict on a claim's `value`."""

import pytest

import symrates

BALANCE = "max(x + s, t - 2*x)"
CHERNOFF = "exp(mu*(exp(x) - 1) - x*(1 + d)*mu)"


def judged(bound, claim, **entries):
    (judgement,) = symrates.check(bound, tune="x", claims=[claim], **entries).claims
    return judgement


@pytest.mark.parametrize(
    ("bound", "claim", "entries"),
    [
        (BALANCE, {"value": "max(s, (t + 2*s)/3)"}, {}),
        (BALANCE, {"value": "t", "when": "t == s"}, {}),
        (CHERNOFF, {"value": "(exp(d)/(1 + d)^(1 + d))^mu", "tuning": {"x": "log(1 + d)"}}, {}),
        ("x^2 + 1/(n*x)", {"value": "3/(2*n)^(2/3)"}, {"scale": "n"}),
        ("a/x + x", {"value": "2*sqrt(a)", "when": "a <= 1"}, {"keep": "a", "require": "x <= 1"}),
    ],
)
def test_tight(bound, claim, entries):
    assert judged(bound, claim, **entries).verdict == "tight"


@pytest.mark.parametrize(
    ("bound", "claim", "entries"),
    [
        (BALANCE, {"value": "(t + 2*s)/3", "when": "t >= 0.9999*s"}, {}),
        ("a/x + x", {"value": "2*sqrt(a)*(1 + 10^(-12))"}, {}),
        ("a/x + x", {"value": "2*sqrt(a)"}, {"keep": "a", "require": "x <= 1"}),
        ("x^2 + 1/(n*x)", {"value": "2/n^(2/3)"}, {"scale": "n"}),
        ("a*exp(-x) + 1/x + x^2", {"value": "a + 1"}, {}),
    ],
)
def test_false_with_numbers_that_differ(bound, claim, entries):
    example = judged(bound, claim, **entries).counterexample
    assert example.claimed.is_number
    assert (example.claimed - example.rate).evalf(30) != 0


def test_a_tuning_that_misses_the_right_value_is_false():
    claim = {"value": "(exp(d)/(1 + d)^(1 + d))^mu", "tuning": {"x": "d"}}
    assert "the tuning gives" in judged(CHERNOFF, claim).counterexample.reason


def test_no_value_is_right_where_nothing_is_feasible():
    judgement = judged("a/x + x", {"value": "2*sqrt(a)"}, require=["x >= 2", "x <= 1"])
    assert judgement.counterexample.reason == "no tuning meets require"


def test_a_hidden_constant_leaves_it_undecided():
    assert judged("O(a/x + x)", {"value": "2*sqrt(a)"}).verdict == "undecided"

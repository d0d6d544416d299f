"""An average over a tuned number of terms is not made small by having none."""

import numpy as np
import pytest
import sympy as sp

import symrates
from symrates.certificate.checker import verify
from symrates.problem.plain import plain

MOST = 10**6


def derived(bound, **entries):
    derivation = symrates.derive(bound, **{"tune": "k", "scale": "n", **entries})
    verify(derivation)
    return derivation


def conditions_of(derivation):
    return [plain(formula.value) for formula in derivation.problem.require]


@pytest.mark.parametrize(
    ("average", "by_count", "condition"),
    [
        ("sum(1/sqrt(t), t, 1, k)/k", lambda k: np.cumsum(k**-0.5) / k, "k >= 1"),
        ("sum(1/(k*sqrt(t)), t, 1, k)", lambda k: np.cumsum(k**-0.5) / k, "k >= 1"),
        ("sum(1/(t + 1), t, 0, k - 1)/k", lambda k: np.cumsum(1 / k) / k, "k >= 1"),
        ("sum(t, t, 1, k)/k^3", lambda k: np.cumsum(k) / k**3, "k >= 1"),
        ("sum(1/t, t, 2, k)/k", lambda k: (np.cumsum(1 / k) - 1) / k, "k >= 2"),
        ("sum(log(t)/t, t, 1, k)/k", lambda k: np.cumsum(np.log(k) / k) / k, "k >= 2"),
        ("sqrt(sum(log(t), t, 1, k))/k", lambda k: np.cumsum(np.log(k)) ** 0.5 / k, "k >= 2"),
        ("integral(1/t, t, 1, k)/k", lambda k: np.log(k) / k, "k >= 2"),
    ],
)
def test_the_rate_is_that_of_a_search_over_whole_counts(average, by_count, condition):
    derivation = derived(f"{average} + k/n")
    assert conditions_of(derivation) == [condition]
    assert condition in derivation.problem.notes[0]
    (case,) = derivation.cases
    rate, counts = sp.lambdify([*case.rate.free_symbols], case.rate), np.arange(1.0, MOST)
    least = {n: (by_count(counts) + counts / n)[1:].min() for n in (1e4, 1e8)}
    assert least[1e8] / rate(1e8) == pytest.approx(least[1e4] / rate(1e4), rel=0.35)


@pytest.mark.parametrize(
    ("bound", "entries", "rate"),
    [
        ("sum(1/sqrt(t), t, k + 1, n)/(n - k) + 1/k", {"require": "k < n"}, "n^(-1/2)"),
        ("sum(1/t, t, k, 2*k)/k + k/n", {}, "n^(-1/2)"),
        ("k*sum(1/t, t, 1, 1/k) + 1/(n*k)", {}, "sqrt(log(n)/n)"),
        ("k", {"require": "sum(1/sqrt(t), t, 1, k)/k <= 1/n"}, "n^2"),
        ("sum(1/sqrt(t), t, n + 1, n + k)/k + k/n", {}, "n^(-1/2)"),
        ("sum(q^t, t, 1, k - 1)/k + k/n", {"assume": "q < 1"}, "n^(-1/2)"),
        ("sum(0.9^t, t, 1, k - 1)/k + k/n", {}, "n^(-1/2)"),
        ("sum((1 + mu)^(-t), t, 1, k - 1)/k + k/n", {}, "n^(-1/2)"),
        ("sum(1/(k - t), t, 1, k - 1)/k + k/n", {}, "sqrt(log(n)/n)"),
        ("sum(log(t)/t, t, 1, k)/sum(1/sqrt(t), t, 1, k) + k/n", {}, "(log(n)^4/n)^(1/3)"),
    ],
)
def test_tails_windows_steps_and_conditions(bound, entries, rate):
    (case,) = derived(bound, **entries).cases
    assert plain(case.rate) == rate


@pytest.mark.parametrize(
    ("bound", "required", "rate"),
    [
        ("(1 + sum(1/t, t, 1, k))/k + k/n", [], "sqrt(log(n)/n)"),
        ("sum(1/t, t, 1, k)/k + k/n", ["k >= 3"], "sqrt(log(n)/n)"),
        # These are best with no term, as their authors mean.
        ("sum(t, t, 1, k - 1)/k + k/n", ["k >= 1"], "1/n"),
        ("sum(1, t, 1, k - 1)/(k + 1) + k/n", ["k >= 1"], "1/n"),
        ("k*sum(t^(-2), t, k + 1, n) + k/n^2", ["k >= 1"], "1/n"),
        ("sum(1/sqrt(t), t, 1, k - 1)/sqrt(k) + 1/(n*k)", ["k >= 1"], "1/n"),
        ("sum(1/t, t, 1, k - 1)*(1 + 1/k) + 1/(n*k)", ["k >= 1"], "1/n"),
        ("sum(1/t, t, 1, k - 1)/k + 1/(n*k)", ["k >= 1", "k <= 10"], "1/n"),
        ("sum(t, t, 0, k)/(k + 1) + k/n + 1/n", [], "1/n"),
        ("max(0, sum(1/t, t, 1, k - 1))/k + k/n", ["k >= 1"], "1/n"),
        ("sum(rho^t, t, 1, k - 1)/k + k/n", ["k >= 1"], "1/n"),
        # Nor do these vanish.
        ("integral(1/t, t, n, k)/(k - n) + (k - n)", ["k > n"], "1/n"),
        ("integral(1/t, t, 1, k)/k + 1/(n*(k - 1))", ["k > 1", "k <= 3"], "n^(-1/2)"),
    ],
)
def test_nothing_is_added_where_it_is_not_needed(bound, required, rate):
    derivation = derived(bound, require=required)
    assert conditions_of(derivation) == required
    assert not derivation.problem.notes
    assert {plain(case.rate) for case in derivation.cases} == {rate}


def test_claims_are_judged_on_the_same_reading():
    claims = [{"rate": "n^(-1/3)"}, {"rate": "1/n"}]
    problem = symrates.build_problem(
        "sum(1/sqrt(t), t, 1, k)/k + k/n", tune="k", scale="n", claims=claims
    )
    assert [claim.verdict for claim in symrates.check(problem).claims] == ["tight", "false"]


@pytest.mark.parametrize(
    ("total", "require", "claim"),
    [
        ("sum(1/sqrt(t), t, 1, k)", [], {"at_most": "3*n^(-1/3)", "tuning": {"k": "n^(2/3)"}}),
        ("sum(1/t, t, 2, k)", ["k >= 1"], {"rate": "1/n", "tuning": {"k": "1"}}),
        ("sum(1/t, t, 2, k)", ["k <= 10"], {"rate": "1/n", "tuning": {"k": "1"}}),
    ],
)
def test_a_claimed_tuning_says_which_reading_is_meant(total, require, claim):
    entries = {"tune": "k", "scale": "n", "require": require, "claims": [claim]}
    problem = symrates.build_problem(f"{total}/k + k/n", **entries)
    assert [claim.verdict for claim in symrates.check(problem).claims] == ["tight"]


def test_a_drift_that_only_rises_may_have_no_term_in_any_regime():
    bound = "a*sum(t, t, 1, k - 1)/k + b/k"
    assert conditions_of(derived(bound, scale=None, require="k >= 1")) == ["k >= 1"]


def test_optimize_does_not_take_an_empty_average_unasked():
    def best(average, **entries):
        entries |= {"tune": "k", "scale": "n", "set": {"n": 1000}, "rule": False}
        return symrates.optimize(f"{average}/k + k/n", **entries).tuning["k"]

    total, k = "sum(1/t, t, 1, k - 1)", np.arange(2, 1000)
    with pytest.raises(symrates.InputError, match="require k >= 2"):
        best(total, require="k <= n")
    assert best(total, require="k >= 2") == k[np.argmin(np.cumsum(1 / (k - 1)) / k + k / 1000)]
    assert best(f"max(0, {total})") == best(total, require="1 <= k <= 10") == 1

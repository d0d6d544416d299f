"""Sums, integrals, recursions and the rest in `optimize`, against mpmath and plain loops."""

import math

import mpmath as mp
import numpy as np
import pytest
from scipy.optimize import linprog, minimize_scalar

import symrates


def optimum(bound, **entries):
    return symrates.optimize(bound, rule=False, **entries)


@pytest.mark.parametrize(
    ("formula", "value", "proved"),
    [
        ("sum(1/i, i, 1, n)", mp.harmonic(10**6), True),
        ("sum(i^(-3/2) + 2^(-i), i, 3, oo)*n", 10**6 * (mp.zeta(1.5, 3) + 0.25), True),
        ("sum((i + 1)^2, i, 0, n - 1)", 10**6 * (10**6 + 1) * (2 * 10**6 + 1) / 6, True),
        ("n + sum(i, i, n, 5)", 10**6, True),
        ("integral(t^(-1/2) + 1/t, t, 1/n, 1)", 2 - 0.002 + math.log(1e6), True),
        ("binomial(n, 2)/factorial(5)", math.comb(10**6, 2) / 120, True),
        ("n*binomial(5/2, 5)", 10**6 * mp.binomial(2.5, 5), True),
        ("sum(log(i), i, 1, n)", mp.loggamma(10**6 + 1), False),
        ("sum(floor(n/i), i, 1, n)", sum(10**6 // np.arange(1, 10**6 + 1)), False),
        ("sum(1/(i^2 + n), i, -oo, oo)", mp.pi / 1000, False),
        ("n*prod(1 - 1/i^2, i, 2, oo)", 5e5, False),
        ("integral(exp(-t^2/n), t, -oo, oo)", mp.sqrt(mp.pi * 10**6), False),
        ("integral(min(t, n/t^3), t, 0, oo)", 1000, False),
        ("n*integral(sqrt(log(1/t)), t, 0, 1)", 10**6 * mp.sqrt(mp.pi) / 2, False),
        ("sup(t/(1 + t/n), t, 0, oo)", 10**6, False),
        ("inf(t + n/t, t, 0, oo)", 2000, False),
        (
            "n*sum(sum(1/(i + j)^2, j, 1, i), i, 1, 50)",
            10**6 * sum(1 / (i + j) ** 2 for i in range(1, 51) for j in range(1, i + 1)),
            True,
        ),
    ],
)
def test_a_bound_with_nothing_to_tune_is_evaluated(formula, value, proved):
    found = optimum(formula, set={"n": 10**6})
    assert found.bound == pytest.approx(float(value), rel=1e-10)
    assert found.proved <= proved and found.tuning == {}


def test_a_tuned_limit_of_a_sum_is_whole():
    found = optimum("sum(j^(-3), j, m + 1, oo) + m/n", tune="m", set={"n": 5000})
    least, m = min((mp.zeta(3, m + 1) + m / 5000, m) for m in range(1, 60))
    assert (found.tuning, found.whole, found.proved) == ({"m": m}, ("m",), True)
    assert found.bound == pytest.approx(float(least), rel=1e-12)


def test_a_spectral_sum_is_tuned():
    found = optimum("x + sum(1/(1 + x*i^2), i, 1, oo)/n", tune="x", set={"n": 1000})

    def exact(x):
        return x + (math.pi / x**0.5 / math.tanh(math.pi / x**0.5) - 1) / 2000

    best = minimize_scalar(exact, bounds=(1e-4, 1), options={"xatol": 1e-12})
    assert (found.tuning["x"], found.bound) == pytest.approx((best.x, best.fun), rel=1e-5)


def test_a_maximum():
    found = optimum("n^2*p - n^4*p^4", tune="p", goal="max", set={"n": 16})
    assert (found.outcome, found.proved) == ("maximum", True)
    assert found.tuning["p"] == pytest.approx(1024 ** (-1 / 3))
    assert optimum("binomial(100, k)", tune="k", goal="max").tuning == {"k": 50}


@pytest.mark.parametrize(
    ("text", "step"),
    [
        ("(1 - g)*r(t) + g^2", lambda r, g, t: (1 - g) * r + g**2),
        (
            "(1 - g/sqrt(t + 1))*r(t) + g^2/(t + 1)",
            lambda r, g, t: (1 - g / (t + 1) ** 0.5) * r + g**2 / (t + 1),
        ),
        ("r(t) - g*r(t)^2/4 + g^2/10", lambda r, g, t: r - g * r**2 / 4 + g**2 / 10),
    ],
)
def test_a_tuned_step_agrees_with_running_the_recursion(text, step):
    def run(g, r=1.0):
        for t in range(200):
            r = step(r, g, t)
        return r

    recursion = [f"r(t+1) <= {text}", "r(0) <= 1"]
    found = optimum("r(T)", tune="g", require="g <= 1", recursion=recursion, set={"T": 200})
    best = minimize_scalar(run, bounds=(1e-3, 1), options={"xatol": 1e-10})
    assert found.bound == pytest.approx(run(found.tuning["g"]), rel=1e-9)
    assert found.bound <= best.fun * (1 + 1e-8)


def test_the_worst_sequence_need_not_start_at_its_limit():
    recursion = ["r(t+1) <= r(t) - r(t)^2", "r(0) <= 1"]
    assert optimum("r(T)", recursion=recursion, set={"T": 2}).bound == pytest.approx(3 / 16)


@pytest.mark.parametrize(
    ("slope", "cost", "noise"),
    [("1", "1/2", "1/10"), ("9/10", "2", "1"), ("1", "1/(t + 1)", "t/7")],
)
def test_a_descent_lemma_agrees_with_a_linear_programme(slope, cost, noise):
    recursion = [f"r(t+1) <= {slope}*r(t) - {cost}*e(t) + {noise}", "r(0) <= 3"]
    found = optimum("inf(e(t), t, 0, T - 1)", recursion=recursion, set={"T": 60})
    rows, sides = np.zeros((60, 62)), [eval(noise, {"t": t}) for t in range(60)]
    for t in range(60):
        rows[t, [t + 1, t, -1]] = 1, -eval(slope), eval(cost, {"t": t})
    best = linprog([0] * 61 + [-1], rows, sides, bounds=[(0, 3)] + [(0, None)] * 61)
    assert found.bound == pytest.approx(-best.fun, rel=1e-7)


@pytest.mark.parametrize(
    ("bound", "entries", "message"),
    [
        ("O(x + n/x)", {"tune": "x"}, "hides a factor"),
        ("x*polylog(n) + n/x", {"tune": "x"}, "hides a factor"),
        ("x + n/x", {"tune": "x", "require": "x <~ n"}, "up to a constant"),
        ("sum(1/i, i, n, oo)", {}, "diverges"),
        ("integral(1/(t*log(t)), t, n, oo)", {}, "infinite"),
        ("W(n)", {"recursion": "W(n) <= 2*W(n/2) + n"}, "base cases"),
        ("r(n)", {"recursion": "r(t+1) <= r(t)/2"}, "start"),
        (
            "r(n)",
            {"tune": "g(t)", "recursion": ["r(t+1) <= (1 - g(t))*r(t) + g(t)^2", "r(0) <= 1"]},
            "schedule",
        ),
    ],
)
def test_what_has_no_number_is_refused(bound, entries, message):
    with pytest.raises(symrates.SymratesError, match=message):
        optimum(bound, set={"n": 100}, **entries)

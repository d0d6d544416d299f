"""Runs enclose what a recursion gives step by step, and so show a wrong rate for it."""

import math
import random
from dataclasses import replace

import mpmath
import pytest
import sympy as sp
from flint import fmpq

import symrates
from symrates.tripwire import disagreement, sizes
from symrates.tripwire.evaluation import Evaluation
from symrates.tripwire.reading import read
from symrates.tripwire.recursions import unrolled
from symrates.tripwire.sizes import UNIT, Size, Unsure
from symrates.tripwire.trees import tree_of

SGD = "r(t+1) <= (1 - mu*gamma(t))*r(t) + gamma(t)^2; r(0) <= D"
DESCENT = "r(t+1) <= r(t) - x*e(t)^2/2 + L*x^2; r(0) <= D"


def problem_of(bound, recursion, **entries):
    lines = recursion.split(";") if recursion else []
    return symrates.build_problem(bound=bound, scale="T", recursion=lines, **entries)


def unrolled_bound(problem):
    return unrolled(problem, read(problem, {}))[0]


def enclosing(bound, recursion):
    """The ends of the enclosure of the bound's log, as a function of the symbols."""
    problem = problem_of(bound, recursion)
    tree = tree_of(unrolled_bound(problem))
    return lambda **values: [end / UNIT for end in sizes.size(Evaluation(values)(tree))[1:]]


def test_constant_steps_are_enclosed_within_a_small_factor():
    ends, rng = enclosing("r(T)", "r(t+1) <= (1 - g)*r(t) + b; r(0) <= D"), random.Random(0)
    for _ in range(200):
        g = fmpq(rng.randint(-99, 99), rng.choice([100, 10**4, 10**14]))
        b, start = (fmpq(10) ** rng.randint(-6, 6) for _ in range(2))
        steps, r = rng.randint(2, 300), float(start)
        for _ in range(steps):
            r = float(1 - g) * r + float(b)
        low, high = ends(g=g, b=b, D=start, T=fmpq(steps))
        assert low - 1e-9 <= math.log(r) <= high + 1e-9
        assert high - low < 2.1


def test_polynomial_steps_are_enclosed():
    ends = enclosing("r(T)", "r(t+1) <= r(t) - c*r(t)^(1 + a) + b; r(0) <= D")
    rng = random.Random(0)
    for _ in range(100):
        c, b, start = (fmpq(10) ** rng.randint(-30, 30) for _ in range(3))
        a, steps, r = rng.choice([0.5, 1, 2]), rng.randint(2, 300), float(start)
        for _ in range(steps):
            r = min(r, (float(c) * (1 + a)) ** (-1 / a))
            r += float(b) - float(c) * r ** (1 + a)
        low, high = ends(a=fmpq(int(2 * a), 2), c=c, b=b, D=start, T=fmpq(steps))
        assert low <= math.log(r) <= high < low + 120


@pytest.mark.parametrize("c", [-3, -0.5, 0.25, 1, 2.5])
def test_harmonic_factors_are_enclosed_at_a_huge_size(c):
    log_size = 5000
    ends = enclosing("prod(1 - c/(t + 3), t, 1, T)", "")
    low, high = ends(c=fmpq(int(4 * c), 4), T=Size(1, log_size * UNIT, log_size * UNIT))
    with mpmath.workdps(2300):
        size, log = mpmath.exp(log_size), mpmath.loggamma
        true = log(size + 4 - c) - log(size + 4) + log(4) - log(4 - c)
    assert low <= true <= high


@pytest.mark.parametrize(
    ("bound", "recursion", "entries"),
    [
        ("r(T)", "r(t+1) <= (1 - mu*x)*r(t) + x^2; r(0) <= D", {"tune": "x"}),
        ("r(T)", SGD, {"define": {"gamma(t)": "c/(t + 1)"}}),
        ("r(T)", SGD, {"define": {"gamma(t)": "min(1/L, 2/(mu*(t + 1)))"}}),
        ("r(T)", SGD, {"tune": "gamma(t)"}),
        ("r(T)", "r(t)^2*(1 + 1/sqrt(t)) <= r(t - 1)^2 + 1/t", {}),
        ("r(T)", "r(t+1) <= r(t) - c*r(t)^(1 + a); r(0) <= D", {"keep": "c, D"}),
        ("inf(e(t)^2, t, 0, T - 1)", DESCENT, {"tune": "x", "keep": "L, D"}),
        ("sum(e(t)^2, t, 0, T - 1)/T", DESCENT, {"tune": "x"}),
        ("W(T)", "W(T) <= 4*W(ceil(T/2)) + T^k", {}),
        ("W(T)", "W(T) <= W(T/2) + 2*W(T/4) + 1; W(1) <= 1", {}),
        ("prod(1 + c/t, t, 1, T)", "", {}),
        ("prod(1 + T/t, t, 1, 5)", "", {}),
        ("prod(T, t, 1/2, 7/2)", "", {}),
        ("(1 + sum(gamma(t)^2, t, 1, T))/sum(gamma(t), t, 1, T)", "", {"tune": "gamma(t)"}),
    ],
)
def test_a_right_rate_passes_and_a_wrong_power_does_not(bound, recursion, entries):
    problem = problem_of(bound, recursion, **entries)
    for case in symrates.derive(problem).cases:
        factors = problem.scale ** sp.Rational(-1, 4), problem.scale
        better, worse = (replace(case, rate=case.rate * factor) for factor in factors)
        assert disagreement(problem, case, 60) is None
        assert "does not reach" in disagreement(problem, better, 60)
        assert "beats" in disagreement(problem, worse, 60)


def test_a_lost_log_under_constant_steps_is_seen():
    problem = problem_of("r(T)", "r(t+1) <= (1 - x)*r(t) + x^2; r(0) <= 1", tune="x")
    (case,) = symrates.derive(problem).cases
    assert disagreement(problem, replace(case, rate=1 / problem.scale), 60)


def test_only_a_start_that_is_given_exactly_can_be_cancelled():
    rule, values = "r(t+1) <= (1 - g)*r(t) + 1", {"g": fmpq(2), "T": fmpq(9)}
    low, high = enclosing("r(T)", f"{rule}; r(0) <= 2")(**values)
    assert low <= 0 <= high < 1
    with pytest.raises(Unsure):
        enclosing("r(T)", f"{rule}; r(0) = 2")(**values)


def test_a_term_that_is_added_for_a_rival_tuning_gives_no_enclosure():
    ends = enclosing("r(T)", "r(t+1) <= r(t)/2 - (1 - x)*e(t) + 1; r(0) <= 1")
    assert ends(x=fmpq(1, 2), T=fmpq(50))
    with pytest.raises(Unsure):
        ends(x=fmpq(2), T=fmpq(50))


def test_without_a_start_no_first_index_is_guessed():
    problem = problem_of("r(5)", "r(t+1) <= r(t)/T")
    assert unrolled_bound(problem) == problem.bound.value


def test_a_factor_with_many_terms_is_not_multiplied_out():
    problem = problem_of("prod((1 + (a + b + c + d + f)^4/T)^4, t, 1, T)", "")
    assert sp.count_ops(sp.Tuple(*unrolled_bound(problem).args)) < 100

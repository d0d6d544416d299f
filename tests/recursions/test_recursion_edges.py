"""Starts, base cases and early steps that a rule could take for granted."""

import numpy as np
import pytest

import symrates
from symrates.certificate.checker import verify

SUM = "sum(r(t), t, 0, T)"


def entries_of(recursion, **others):
    return {"scale": "T", "recursion": recursion.split(";"), **others}


@pytest.mark.parametrize(
    ("bound", "recursion", "keep", "rate"),
    [
        ("r(T)", "r(t+1) <= r(t)/(1 + c*r(t)); r(0) <~ D", "c, D", "min(D, 1/(c*T))"),
        ("r(T)", "r(t+1) <= r(t)/(1 + r(t)/T^2); r(0) <~ T", [], "T"),
        ("r(T)", "r(t+1) = r(t) + 1/r(t); r(0) ~ 1", [], "sqrt(T)"),
        ("r(T)", "r(t+1) = (1 + sqrt(1 + 4*r(t)^2))/2; r(0) <= 1", [], "T"),
        (SUM, "r(t+1) <= r(t) - r(t)^2; r(0) <= T", [], "log(T)"),
        (SUM, "r(t+1) <= r(t) - r(t)^2 + T; r(0) <= 1", [], "T^(3/2)"),
        (SUM, "r(t+1) <= (1 - T)*r(t) + 1; r(0) <= 1", [], "1"),
        (SUM, "r(t+1) <= (1 - 2/(t + 1))*r(t) + 1/(t + 1)^2; r(0) <= D", [], "log(T)"),
        ("sup(r(t), t, 0, T)", "r(t+1) <= r(t) - r(t)^2; r(0) <= D", "D", "min(D, 1)"),
        ("r(0) + r(T)", "r(t+1) <= r(t) - r(t)^2; r(0) <= D", "D", "min(D, 1)"),
        ("r(T) + r(2*T)/T", "r(t+1) <= r(t) - r(t)^2 + T; r(0) <= 1", [], "sqrt(T)"),
        (f"{SUM} + r(T + 1)/T", "r(t+1) <= r(t) - r(t)^2 + T^3; r(0) <= 1", [], "T^(5/2)"),
        ("r(T)", "r(t+1) <= r(t) - r(t)^2; r(0) = 1/2", [], "1/T"),
        ("r(T)", "r(t+1) <= r(t) - r(t)^2 + 1/T; r(0) = 1", [], "1/sqrt(T)"),
        ("W(T)", "W(T) <= W(floor(T/2)) + W(ceil(T/2)) + 1; W(0) <= D; W(1) <= 1", "D", "T"),
        ("W(T)", "W(T) <= W(floor(T/2)) + W(T - floor(T/2)); W(0) <= D; W(1) <= 1", "D", "T"),
        ("r(T)", "r(t+1) <= T - r(t); r(0) = T - 1", [], "T"),
        ("r(T)", "r(t+1) <= (1 - 2/(t + 1))*r(t) + C/(t + 1)^2; r(0) = D", [], "1/T"),
        ("W(T)", "W(T) <= 2*W(floor(T/2)) + 1; W(1) <= 0; W(2) <= 1", [], "T"),
    ],
)
def test_the_worst_case(bound, recursion, keep, rate):
    checked = symrates.check(bound, claim=rate, **entries_of(recursion, keep=keep))
    assert checked.claims[0].verdict == "tight"
    verify(checked.derivation)


@pytest.mark.parametrize(
    ("bound", "recursion", "keep", "reason"),
    [
        ("r(T)", "r(t+1) <= log(1 + r(t)); r(0) <~ 1/T^2", [], "not uniform"),
        ("r(T)", "r(t+1) = r(t) + 1/r(t); r(0) ~ T", [], "not uniform"),
        ("r(T)", "r(t+1) = r(t) + 1/r(t); r(0) <= 1", [], "a smaller start may be worse"),
        (SUM, "r(t+1) <= (1 - 2/(t + 1))*r(t) + 1/(t + 1)^2; r(0) <= D", "D", "at least 0"),
        ("r(T)", "r(t+1) <= r(t) - r(t)^2; r(0) = 1", [], "all of the start"),
        ("r(T)", "r(t+1) <= r(t) - r(t)^2; r(0) = 2", [], "all of the start"),
        ("r(T)", "r(T+1) <= r(T) - r(T)^2; r(0) = 1 - 1/T^2", [], "all of the start"),
        ("r(1)", "r(t+1) <= T - r(t); r(0) = T - 1", [], "all of the start"),
        ("sum(r(t)/T^t, t, 1, T)", "r(t+1) <= T - r(t); r(0) = T - 1", [], "all of the start"),
        ("r(1) + 1", "r(t+1) <= r(t) - r(t)^2 + T^2 - T + 1; r(0) = T", [], "all of the start"),
        ("r(K)", "r(t+1) <= r(t) - r(t)^2 + T^2; r(0) = T", "K", "all of the start"),
        ("W(T)", "W(T) <= 6*W(floor(T/2) - floor(T/3)); W(0) <= K; W(1) <= 1", "K", "differ"),
        ("W(2*T)", "W(t) <= 2*W(t - 2) + 1/T; W(0) <= 0; W(1) <= 1", [], "far below"),
        ("r(T)", "r(t+1) <= 16*r(t)^2/2^t; r(0) <= 1/10; r(t) <= 1/10", [], "every term"),
        ("W(T)", "W(T) <= 2*W(floor(T/3)); W(0) <= 1; W(1) <= 0", [], "base cases differ"),
    ],
)
def test_no_rule_is_used_outside_its_lemma(bound, recursion, keep, reason):
    with pytest.raises(symrates.Undecided, match=reason):
        symrates.derive(bound, **entries_of(recursion, keep=keep))


def test_noise_may_lift_a_first_step_to_exactly_zero():
    entries = entries_of("r(t+1) <= r(t) - c*r(t)^2 + c - 1; r(0) = 1", assume="c > 1")
    with pytest.raises(symrates.Undecided, match="all of the start"):
        symrates.derive("r(1) + 1/T", **entries)


@pytest.mark.parametrize(
    ("step", "too_long"),
    [("r(t) - g(t)*r(t)^2", "g(t) <= 1"), ("(1 - g(t))*r(t) + g(t)^2/10", "g(t) <= 2")],
)
def test_no_schedule_may_take_all_of_an_exact_start(step, too_long):
    entries = entries_of(f"r(t+1) <= {step}; r(0) = 1", tune="g(t)")
    with pytest.raises(symrates.Undecided, match="all of the start"):
        symrates.derive("r(T)", require=too_long, **entries)
    (case,) = symrates.derive("r(T)", require="g(t) <= 1/2", **entries).cases
    assert case.beta == 1


def largest_sum(step, start, count):
    """By dynamic programming: the most that the terms can add up to, with none below 0."""
    values = np.concatenate([[0], np.geomspace(1e-6, 1e6, 6000)])
    room = step(values)
    best = values
    for _ in range(count):
        reached = np.maximum.accumulate(best)[np.searchsorted(values, room, "right") - 1]
        best = np.where(room >= 0, values + reached, -np.inf)
    return best[values <= start].max()


@pytest.mark.parametrize(("start", "noise"), [(1, 1e4), (1e5, 1e-4), (1e-3, 1e-5), (1e4, 1)])
def test_a_sum_of_terms_agrees_with_dynamic_programming(start, noise):
    recursion = "r(t+1) <= r(t) - r(t)^2 + b; r(0) <= D"
    derivation = symrates.derive(SUM, **entries_of(recursion, keep="b, D"))
    values = {"T": 50, "b": noise, "D": start}
    at = {derivation.problem.symbols[name]: value for name, value in values.items()}
    rate = next(case.rate.subs(at) for case in derivation.cases if case.when.subs(at))
    assert 1 / 6 < largest_sum(lambda r: r - r**2 + noise, start, 50) / rate < 6


def test_noise_makes_up_for_an_exact_start_that_a_step_takes_away():
    recursion = "r(t+1) <= r(t) - g*r(t)^2 + g^2*s^2; r(0) = D"
    checked = symrates.check("r(T)", claim="T^(-1/3)", **entries_of(recursion, tune="g"))
    assert checked.claims[0].verdict == "tight"


def test_the_least_over_all_schedules_is_not_given_as_the_largest():
    bound = "(1 + sum(g(t)^2, t, 1, T))/sum(g(t), t, 1, T)"
    with pytest.raises(symrates.Undecided, match="make a bound least"):
        symrates.derive(bound, scale="T", tune="g(t)", goal="max")


@pytest.mark.parametrize("sign", ["<=", "=", ">="])
def test_no_schedule_is_chosen_to_make_a_term_largest(sign):
    entries = entries_of(f"r(t+1) {sign} (1 - g(t))*r(t) + g(t)^2; r(0) {sign} 1", goal="max")
    with pytest.raises(symrates.Undecided, match="minimise its reciprocal"):
        symrates.derive("r(T)", tune="g(t)", require="g(t) <= 1/2", **entries)

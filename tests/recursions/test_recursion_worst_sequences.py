"""One sequence must reach what is reported, from the start that is given."""

import re

import numpy as np
import pytest

import symrates
from symrates.problem.plain import plain

DESCENT = "r(t+1) <= r(t) - gamma*e(t) + b; r(0) <= D"


def entries_of(recursion, **others):
    return {"scale": "T", "recursion": recursion.split(";"), **others}


def optimum(bound, recursion, steps, **others):
    entries = entries_of(recursion, tune="x", set={"T": steps}, **others)
    return float(symrates.optimize(bound, rule=False, **entries).bound)


@pytest.mark.parametrize(
    ("bound", "recursion", "true", "false"),
    [
        ("r(T) + sum(gamma*e(t), t, 0, T - 2)", DESCENT, "D + T*b", None),
        ("r(T)*sum(e(t), t, 0, T - 1)", "r(t+1) <= r(t) - e(t); r(0) <= D", "D^2/4", None),
        ("r(T) + r(T + 1)", "r(t+1) <= 1 - r(t); r(0) <= 1", "1", None),
        ("r(T) + r(T + 1)", "r(t+1) <= r(t) + 1; r(0) <= 1", "2*T + 3", "2*T + 2"),
        ("r(T)", "r(t+1) <= r(t) - r(t)^2; r(0) = 9/10", "1/(T + 10)", "1/(T + 11)"),
    ],
)
def test_a_true_inequality_is_not_refuted(bound, recursion, true, false):
    claims = [{"at_most": claim} for claim in (true, false) if claim]
    first, *others = symrates.check(bound, claims=claims, **entries_of(recursion)).claims
    assert first.verdict != "false"
    assert all(claim.verdict == "false" for claim in others)


def test_a_lower_bound_needs_one_worst_sequence():
    def explicit(bound):
        entries = entries_of(DESCENT, keep="D, b")
        return symrates.derive(bound, explicit=True, **entries).cases[0].explicit

    assert explicit("r(T) + sum(gamma*e(t), t, 0, T)").lower is None
    assert explicit("r(T) + r(T + 1)").lower is not None


@pytest.mark.parametrize(
    ("bound", "recursion"),
    [
        ("r(T) + sum(e(t), t, 0, T)", "r(t+1) <= r(t) - e(t); r(0) <= 1"),
        ("sum(r(t), t, 0, T)", "r(t+1) <= r(t) - r(t)^2; r(0) <= 1"),
        ("integral(r(t), t, 0, T)", "r(t+1) <= 1 - r(t); r(0) <= 1"),
        ("sum(r(t), t, 0, T)", "r(t+1) <= (1 - x)*r(t) + 1; r(0) <= 1"),
        ("r(T)", "r(t+1) = r(t) - r(t)^2; r(0) <= 1"),
    ],
)
def test_optimize_does_not_add_up_different_worst_cases(bound, recursion):
    with pytest.raises(symrates.Undecided, match=r"different worst|smaller start"):
        optimum(f"{bound} + x + 1/x", recursion, 3)


@pytest.mark.parametrize(
    "bound", ["(r(T) - 1)^2", "(x - 1)*r(T)", "log(x)*r(T)", "sum((2 - t)*r(t), t, 0, T)"]
)
def test_optimize_refuses_a_bound_that_a_smaller_term_makes_worse(bound):
    with pytest.raises(symrates.Undecided, match="not proved to rise"):
        optimum(f"{bound} + x + 1/x", "r(t+1) <= r(t)/2; r(0) <= 1", 3)


@pytest.mark.parametrize(
    ("bound", "at"),
    [
        ("r(T)/(1 - x)", lambda r, x: r[3] / (1 - x)),
        ("r(T)*(1 - x)^T", lambda r, x: r[3] * (1 - x) ** 3),
        ("sqrt(log(1 + r(T)))*r(T - 1)", lambda r, x: np.sqrt(np.log(1 + r[3])) * r[2]),
        ("sum((T - t)*r(t), t, 0, T)/sum(t, t, 0, T)", lambda r, x: np.dot([3, 2, 1, 0], r) / 6),
    ],
)
def test_optimize_proves_that_the_bound_rises(bound, at):
    x = np.linspace(1e-3, 0.999, 200_001)
    found = optimum(f"{bound} + 4*x + 1/x", "r(t+1) <= r(t)/2; r(0) <= 1", 3, require="x < 1")
    assert found == pytest.approx(np.min(at(0.5 ** np.arange(4), x) + 4 * x + 1 / x))


def test_optimize_does_not_take_a_term_that_has_no_successor():
    # From r(0) > 1 no step leads on, so the sup is 1 and not 2.
    with pytest.raises(symrates.Undecided, match="next one negative"):
        optimum("sup(r(t), t, 0, T) + x + 1/x", "r(t+1) <= r(t) - r(t)^2; r(0) <= 2", 3)
    found = optimum("sup(r(t), t, 0, T) + x + 1/x", "r(t+1) <= r(t) - r(t)^2; r(0) <= 1", 3)
    assert found == pytest.approx(3)


@pytest.mark.parametrize(
    ("step", "limit", "top", "run"),
    [
        ("(1 - x)*r(t)", "2*x <= 1", 0.5, lambda r, x, t: (1 - x) * r),
        ("(1 - x)*r(t)", "x^2 + x <= 2", 1, lambda r, x, t: (1 - x) * r),
        ("(1 - 2*x + 3*x^2)*r(t)", [], 2, lambda r, x, t: (1 - 2 * x + 3 * x**2) * r),
        ("(1 - x/(t + 2))*r(t)", "x <= 2", 2, lambda r, x, t: (1 - x / (t + 2)) * r),
        ("r(t) - x*r(t)^2", "x <= 1/2", 0.5, lambda r, x, t: r - x * r**2),
    ],
)
def test_optimize_sums_the_terms_under_a_rising_step(step, limit, top, run):
    x, r, total = np.linspace(0, top, 20_001), 1, 1
    for t in range(10):
        r = run(r, x, t) + x**2
        total += r
    found = optimum("sum(r(t), t, 0, T)", f"r(t+1) <= {step} + x^2; r(0) <= 1", 10, require=limit)
    assert found == pytest.approx(total.min())


@pytest.mark.parametrize(
    ("bound", "step"),
    [
        ("sum(r(t), t, 0, T)", "(1 - x/3)*r(t)"),
        ("sum(r(t), t, 0, T)", "(1 - x/(t + 2))*r(t)"),
        ("r(T)", "(1 - x)*r(t) - x*e(t) + 2*x^2*e(t)"),
    ],
)
def test_optimize_names_a_condition_that_is_enough(bound, step):
    recursion = f"r(t+1) <= {step} + x^2; r(0) <= 1"
    with pytest.raises(symrates.Undecided) as refusal:
        optimum(bound, recursion, 5)
    (limit,) = re.findall("add (.*) to require", str(refusal.value))
    assert optimum(bound, recursion, 5, require=limit) > 0


def test_optimize_names_the_condition_without_a_quotient():
    with pytest.raises(symrates.Undecided, match="add x < 1 to require"):
        optimum("r(T)/(1 - x) + 1/x", "r(t+1) <= r(t)/2; r(0) <= 1", 3)


def run_of(size):
    terms = [np.ones_like(size(0))]
    for t in range(20):
        terms.append((1 - size(t)) * terms[-1] + size(t) ** 2)
    return np.array(terms)


def test_optimize_needs_a_sign_only_at_the_steps_that_are_used():
    x = np.linspace(0, 1, 20_001)
    terms = run_of(lambda t: x * (t + 1) / 20)
    recursion = "r(t+1) <= (1 - x*(t + 1)/T)*r(t) + (x*(t + 1)/T)^2; r(0) <= 1"
    found = optimum("sup(r(t), t, 10, T)", recursion, 20, require="x <= 1")
    assert found == pytest.approx(terms[10:].max(axis=0).min(), rel=1e-4)
    for bound in ("sum(r(t), t, 0, T + 1)", "sum(r(T + 1 - t), t, 0, T)"):
        with pytest.raises(symrates.Undecided, match="different worst"):
            optimum(bound, recursion, 20, require="x <= 1")


def test_optimize_takes_steps_that_decay_linearly():
    x = np.linspace(1e-3, 1, 20_001)
    terms = run_of(lambda t: x * (1 - t / 20))
    step = "r(t+1) <= (1 - x*(1 - t/T))*r(t) - x*(1 - t/T)*e(t) + (x*(1 - t/T))^2"
    found = optimum("r(T)", f"{step}; r(0) <= 1", 20, require="x <= 1")
    assert found == pytest.approx(terms[-1].min())
    step = "r(t+1) <= r(t) - x*(1 - t/T)*e(t) + (x*(1 - t/T))^2"
    sizes = np.outer(1 - np.arange(20) / 20, x)
    levels = (1 + np.cumsum(sizes**2, axis=0)) / np.cumsum(sizes, axis=0)
    found = optimum("inf(e(t), t, 0, T - 1)", f"{step}; r(0) <= 1", 20, require="x <= 1")
    assert found == pytest.approx(levels.min(axis=0).min())


def test_optimize_takes_a_limit_on_an_early_term_that_no_cap_can_meet():
    x, recursion = np.linspace(0, 1, 20_001), "r(t+1) <= (1 - x)*r(t) + x^2; r(0) <= 1"
    terms = run_of(lambda t: x)
    found = optimum("r(T)", recursion, 20, require="r(5) <= 0.6")
    assert found == pytest.approx(terms[-1][terms[5] <= 0.6].min())
    # At x = 5, r(6) >= 0 caps r(5) at 25/4. So that x is feasible, though a step may add 25.
    with pytest.raises(symrates.Undecided, match="next one negative"):
        optimum("1/x + r(T)/1000", recursion, 20, require="r(5) <= 10")


@pytest.mark.parametrize("steps", [1, 10])
def test_optimize_takes_an_exact_start_as_it_is(steps):
    r = 0.9
    for _ in range(steps):
        r -= r**2
    found = optimum("r(T) + x + 1/x", "r(t+1) <= r(t) - r(t)^2; r(0) = 9/10", steps)
    assert found == pytest.approx(r + 2)


@pytest.mark.parametrize(
    ("bound", "recursion", "others", "reason"),
    [
        ("r(T) + 1/x", "r(t+1) <= r(t)/2 - T*g(t)^2 + (x - 1)*g(t)", {"tune": "x"}, "both added"),
        ("r(T)/T + 1/x", "r(t+1) <= r(t) + (x - 1)*g(t); r(t) <= D", {"tune": "x"}, "bound on r"),
        ("inf(e(t), t, 0, T)", "f(t+1) <= f(t) - e(t); f(t) >= -M", {"keep": "M"}, "a start"),
        ("r(T/2)", "r(t+1) <= r(t)/(t + 1); r(0) <= 1", {}, "may not be whole"),
        ("r(T)", "r(t+1) <= r(t) + (1 + B*t)*sqrt(r(t)); r(0) <= 1", {"keep": "B"}, "to climb"),
    ],
)
def test_what_no_rule_covers_gets_no_rate(bound, recursion, others, reason):
    with pytest.raises(symrates.Undecided, match=reason):
        symrates.derive(bound, **entries_of(recursion, **others))


@pytest.mark.parametrize(
    ("step", "rate"),
    [("r(t+1) <= sum(r(k), k, 0, t)/T", "1/T"), ("r(t) <= sum(r(k), k, 0, t - 1)/T", "1/T^2")],
)
def test_the_first_term_is_bounded_only_where_the_step_reaches_it(step, rate):
    (case,) = symrates.derive("r(T)", **entries_of(f"{step} + 1/T^2")).cases
    assert plain(case.rate) == rate


def test_a_binomial_sum_from_1_needs_no_term_at_0():
    (case,) = symrates.derive("sum(binomial(n - 1, k - 1)/k, k, 1, n)", scale="n").cases
    (n,) = case.rate.free_symbols
    assert float(case.rate.subs(n, 40)) == pytest.approx(2**40 / 40)


def test_with_no_start_the_steps_begin_at_the_index_0():
    (case,) = symrates.derive("r(T)", **entries_of("r(t+2) <= r(t+1)/T")).cases
    (steps,) = case.rate.free_symbols
    assert float(case.rate.subs(steps, 9)) == pytest.approx(9.0**-8)

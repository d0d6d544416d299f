"""Steps that both add and take off a sequence, against linear programmes and runs in mpmath."""

import random
from math import sqrt

import mpmath as mp
import numpy as np
import pytest
from recursions.test_recursion_constants import algebra_of
from recursions.worst_cases import drained, drawn, number, spread
from scipy.optimize import linprog, minimize_scalar

import symrates
from symrates.certificate.checker import verify
from symrates.kernel.recursion import explicit_bound
from symrates.obstacles import Obstacle
from symrates.problem import as_problem
from symrates.problem.plain import plain

LEAST = "inf(e(t), t, 0, T - 1)"
SMOOTH = "r(t+1) <= r(t) - gamma*e(t) + L*gamma^2*g(t)/2"
GROWTH, DOMINANCE = "g(t) <= rho*e(t) + b", "e(t) >= 2*mu*r(t)"
BIASED = "r(t+1) <= r(t) - gamma*e(t) + gamma*zeta*sqrt(e(t)) + gamma^2*b"


def entries_of(*recursion, **others):
    return {"scale": "T", "recursion": [*recursion, "r(0) <= D"], **others}


def closed_form(bound, *recursion, above=True):
    problem = as_problem(bound, recursion=[*recursion, "r(0) <= D"])
    formula, conditions, _ = explicit_bound(algebra_of(problem), problem.bound.value, above)

    def at(point):
        is_valid = all(number(c.rhs - c.lhs, **point) >= 0 for c in conditions)
        return number(formula, **point) if is_valid else None

    return at


def programme(is_least, T, D, gamma, L, rho, b, A=0, mu=0, M=None):
    """The worst case of SMOOTH under both links, with r, e and g all free."""
    r, e, g, least = 0, T + 1, 2 * T + 1, 3 * T + 1
    rows = np.zeros((T, 5, least + 1))
    for t, (step, growth, dominance, level, smoothness) in enumerate(rows):
        step[[r + t + 1, r + t, e + t, g + t]] = 1, -1, gamma, -L * gamma**2 / 2
        growth[[g + t, e + t, r + t]] = 1, -rho, -A
        dominance[[r + t, e + t]] = 2 * mu, -1
        level[[least, e + t]] = 1, -1
        smoothness[[r + t, e + t]] = (-2 * M, 1) if M else 0
    goal = -np.eye(least + 1)[least if is_least else r + T]
    limits = [(0, D)] + [(0, None)] * least
    return -linprog(goal, rows.reshape(5 * T, -1), [0, b, 0, 0, 0] * T, bounds=limits).fun


@pytest.mark.parametrize(
    ("bound", "links", "names"),
    [
        (LEAST, [GROWTH], []),
        (LEAST, [GROWTH.replace("<=", "=")], []),
        (LEAST, ["2*g(t + 1) - 2*b <= 2*rho*e(t + 1)"], []),
        (LEAST, [f"{GROWTH} + A*r(t)"], ["A"]),
        ("r(T)", [GROWTH, DOMINANCE], ["mu"]),
        ("r(T)", ["r(t) <= e(t)/(2*mu)", GROWTH], ["mu"]),
        ("r(T)", [GROWTH, "2*mu*r(t) <= e(t) <= 2*M*r(t)"], ["mu", "M"]),
    ],
)
def test_a_link_loses_nothing(bound, links, names):
    upper, rng, ratios = closed_form(bound, SMOOTH, *links), random.Random(0), []
    for _ in range(25):
        point = drawn(rng, 1, gamma=(0.01, 1), **dict.fromkeys(["D", "L", "rho", "b", *names], ()))
        point["T"] = rng.choice([1, 2, 12])
        if (value := upper(point)) is not None:
            ratios.append(value / programme(bound == LEAST, **point))
    assert 1 - 1e-6 <= min(ratios) < 1.1


@pytest.mark.parametrize(
    ("bound", "recursion", "others", "rate"),
    [
        (LEAST, [SMOOTH, GROWTH], {"keep": "rho"}, "T^(-1/2) + rho/T"),
        (LEAST, [SMOOTH, "g(t) <= rho*e(t)"], {}, "1/T"),
        (LEAST, [SMOOTH, "g(t) <= (1 - d)*e(t) + b"], {"assume": "d < 1"}, "T^(-1/2)"),
        (LEAST, [SMOOTH, f"{GROWTH} + A*r(t)"], {}, "T^(-1/2)"),
        ("r(T)", [SMOOTH, GROWTH, "e(t) >= r(t)^2"], {"require": "L*gamma*rho <= 1"}, "T^(-1/3)"),
        (
            "r(T)",
            ["r(t+1) <= r(t) - gamma*(e(t) + g(t)) + gamma^2", DOMINANCE, "g(t) >= e(t)"],
            {},
            "log(T)/T",
        ),
        (LEAST, [BIASED], {"keep": "zeta"}, "zeta^2 + T^(-1/2)"),
        (
            "r(T)",
            [SMOOTH.replace("gamma", "gamma(t)"), GROWTH, DOMINANCE],
            {"tune": "gamma(t)", "require": "gamma(t) <= 1/(L*rho)"},
            "1/T",
        ),
    ],
)
def test_the_rates_of_sgd(bound, recursion, others, rate):
    result = symrates.derive(bound, **entries_of(*recursion, **{"tune": "gamma", **others}))
    verify(result)
    assert [plain(case.rate) for case in result.cases] == [rate]


@pytest.mark.parametrize(
    ("step", "assume", "rate"),
    [
        ("r(t) - e(t)/(4*L)", "mu <= L", "(1 - mu/(2*L))^T"),
        ("r(t) + e(t)", "mu <= L", "(2*L + 1)^T"),
        ("r(t) + e(t)", [], None),
        ("r(t) + e(t)", "mu > L", None),
        ("r(t) - (1 - a)*e(t)", "mu <= L and a > 1", None),
    ],
)
def test_a_link_on_both_sides_must_leave_room(step, assume, rate):
    entries = entries_of(f"r(t+1) <= {step}", "2*mu*r(t) <= e(t) <= 2*L*r(t)", assume=assume)
    if rate is None:
        with pytest.raises(symrates.Undecided, match="not proved"):
            symrates.derive("r(T)", **entries)
    else:
        claims = [{"rate": rate}, {"rate": f"{rate}/T"}]
        checked = symrates.check("r(T)", claims=claims, **entries)
        assert [claim.verdict for claim in checked.claims] == ["tight", "false"]


def biased_level(T, D, gamma, zeta, b):
    """The largest constant e that leaves r(T) at least 0, by bisection on runs."""
    low, high = mp.mpf(0), mp.mpf(10) ** 12
    for _ in range(90):
        e, r = (low + high) / 2, mp.mpf(D)
        for _ in range(T):
            r = r - gamma * e + gamma * zeta * mp.sqrt(e) + gamma**2 * b
        low, high = (e, high) if r >= 0 else (low, e)
    return float(low)


def test_youngs_inequality_keeps_the_order_of_the_least_term():
    upper, rng = closed_form(LEAST, BIASED), random.Random(0)
    (case,) = symrates.derive(LEAST, **entries_of(BIASED, keep="D, gamma, zeta, b")).cases
    points = [drawn(rng, D=(), gamma=(), zeta=(), b=()) | {"T": T} for T in (1, 3, 20) * 8]
    levels = [biased_level(**point) for point in points]
    assert all(1 <= upper(p) / x <= 2 for p, x in zip(points, levels, strict=True))
    assert spread([number(case.rate, **p) / x for p, x in zip(points, levels, strict=True)]) < 3
    with pytest.raises(Obstacle, match="Young"):
        closed_form(LEAST, BIASED, above=False)


@pytest.mark.parametrize("low", [1, 2])
def test_youngs_inequality_is_sharp_for_a_spare_sequence(low):
    step, r = f"r(t+1) <= r(t) - 2*g(t)^3 + a*g(t)^{low}", mp.mpf(1)
    for _ in range(5):
        r -= minimize_scalar(lambda g: 2 * g**3 - 3 * g**low, bounds=(0, 9)).fun
    for above in (True, False):
        found = closed_form("r(T)", step, above=above)({"T": 5, "a": 3, "D": 1})
        assert found == pytest.approx(float(r))


def test_a_net_weight_that_falls_with_the_steps():
    step = "r(t+1) <= r(t) - a*e(t)/sqrt(t + 1) + a^2*(e(t) + 1)/(t + 1)"
    recursion = [step, "r(0) <= 1"]
    entries = {"scale": "T", "tune": "a", "require": "a <= 1/2", "explicit": True}
    explicit = symrates.derive(LEAST, recursion=recursion, **entries).cases[0].explicit
    for T in (50, 200):
        (a,) = (number(value, T=T) for value in explicit.tuning.values())
        cost, noise = (
            lambda t, a=a: a / sqrt(t + 1) - a**2 / (t + 1),
            lambda t, a=a: a**2 / (t + 1),
        )
        assert 1 <= number(explicit.upper, T=T) / drained(lambda t: 1, cost, noise, 1, 0, T) < 20


@pytest.mark.parametrize(
    ("recursion", "key", "true", "false"),
    [
        ([SMOOTH, GROWTH], "at_most", "2*D/(gamma*T) + L*gamma*b", "D/(gamma*T) + L*gamma*b"),
        ([BIASED], "at_most", "2*D/(gamma*T) + zeta^2 + 2*gamma*b", "D/(gamma*T)"),
        ([BIASED], "rate", "1", "1/T"),
    ],
)
def test_check_rejects_a_wrong_answer(recursion, key, true, false):
    entries = entries_of(*recursion, assume="gamma*L*rho <= 1" if SMOOTH in recursion else [])
    checked = symrates.check(LEAST, claims=[{key: true}, {key: false}], **entries)
    assert [claim.verdict for claim in checked.claims] == ["tight", "false"]


def test_a_run_of_the_relaxed_step_refutes_nothing():
    claim = "D/(gamma*T) + gamma*b + zeta^2 + zeta*sqrt(D/(gamma*T) + gamma*b)"
    checked = symrates.check(LEAST, claims=[{"at_most": claim}], **entries_of(BIASED))
    assert checked.claims[0].verdict != "false"


@pytest.mark.parametrize(
    ("recursion", "reason"),
    [
        ([SMOOTH, "g(t) >= e(t)"], "nothing bounds g"),
        ([SMOOTH, "g(t) <= e(t) - 1"], "no rule uses"),
        ([SMOOTH, "g(t) <= (1 - t)*e(t) + 1"], "not proved"),
        ([SMOOTH, "g(2*t) <= e(2*t)"], "2 inequalities"),
        ([SMOOTH, GROWTH, DOMINANCE], "no rule uses"),
        (["r(t+1) <= r(t) - gamma*e(t) - g(t) + 1", GROWTH], "weight of g"),
        (["r(t+1) <= r(t) - gamma*e(t) + e(t)^2"], "one other power"),
        (["r(t+1) <= r(t) - gamma*e(t) + sqrt(e(t)) - 1"], "one other power"),
    ],
)
def test_what_has_no_net_sign_gets_no_rate(recursion, reason):
    with pytest.raises(symrates.Undecided, match=reason):
        symrates.derive(LEAST, **entries_of(*recursion, tune="gamma"))

"""Tables with no noise, steps in place of sizes, and floors that were not stated."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import symrates
from symrates.render.fit import to_json

COVERAGE = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "fit_coverage.py"))


def with_orders(orders, **options):
    errors = 0.1 * 2.0 ** -np.cumsum([0, *orders])
    table = {"h": 0.5 ** np.arange(len(errors)), "error": errors}
    return symrates.fit(table, x="h", y="error", **options)


@pytest.mark.parametrize("floor", [None, "auto"])
@pytest.mark.parametrize(
    "orders",
    [
        [1.36, 1.2, 1.1, 1.05, 1.02, 1.01],
        [1.36, 1.13, 1.04, 1.01],
        [1.36, 1.1, 1.02, 1.02, 1.01],
        [1.36, 1.05, 0.99, 1.01],
        [0.3, 0.7, 0.9, 0.97, 0.99],
    ],
)
def test_a_claim_is_judged_by_where_the_orders_tend(orders, floor):
    fits = [with_orders(orders, beta=beta, floor=floor) for beta in (0.5, 1, 2)]
    assert [fit.verdict for fit in fits] == ["slack", "sharp", "violated"]
    assert to_json(fits[0])["orders"] == pytest.approx(orders)
    assert ", ".join(f"{order:.2f}" for order in orders) in str(fits[0])


def test_three_sizes_will_do_if_their_orders_nearly_agree():
    verdicts = [with_orders([1.06, 1.03], beta=beta).verdict for beta in (0.5, 1, 2)]
    assert verdicts == ["slack", "sharp", "violated"]


def test_the_trapezoid_rule_is_of_second_order_and_spectral_on_a_period():
    def errors(f, exact, counts):
        return [abs(np.trapezoid(f(np.linspace(0, 1, k + 1)), dx=1 / k) - exact) for k in counts]

    counts = [2, 4, 8, 16, 32, 64]
    steep = errors(lambda x: np.exp(9 * x), np.expm1(9) / 9, counts)
    assert [symrates.fit(counts, steep, beta=b).verdict for b in (2, 3)] == ["sharp", "violated"]
    periodic = errors(lambda x: 1 / (1.25 - np.cos(2 * np.pi * x)), 4 / 3, counts[:5])
    assert symrates.fit(counts[:5], periodic, beta=2).verdict == "slack"


@pytest.mark.parametrize(("f", "slope"), [(np.sin, np.cos(1)), (np.exp, np.e)])
def test_round_off_is_left_out(f, slope):
    h = 10.0 ** -np.arange(1, 15)
    errors = abs((f(1 + h) - f(1)) / h - slope)
    fit = symrates.fit(h, errors, beta=1)
    assert fit.verdict == "sharp" and "round-off" in str(fit)
    assert symrates.fit(h, errors, beta=2).verdict == "violated"


def test_a_long_smooth_curve_is_read_by_its_orders():
    n = np.arange(1.0, 2001)
    assert symrates.fit(n, 1 / n + 5 / n**2, beta=1).verdict == "sharp"


@pytest.mark.parametrize(
    "orders", [[1.36, 1.01], [2, 2, 2, 1.9, 1.5, 0.7, 0.2], [1.9, 1.7, 1.5, 1.3], [2.9, 0.8, 2.7]]
)
def test_orders_that_do_not_settle_get_no_verdict_and_no_advice_to_repeat(orders):
    fit = with_orders(orders, beta=2)
    assert fit.verdict == "inconclusive" and "repeat" not in str(fit)


def test_a_log_factor_is_no_violation():
    n = 2.0 ** np.arange(4, 14)
    assert {symrates.fit(n, np.log(n) / n, beta=b).verdict for b in (0.9, 1)} == {"inconclusive"}


def test_rounded_tables_get_no_wrong_verdict():
    counts = COVERAGE["convergence_tables"](3, 40)
    assert counts[0]["violated"] == counts[0]["slack"] == counts[0.5]["sharp"] == 0
    assert counts[0]["sharp"] >= 28 and counts[1]["violated"] >= 32


@pytest.mark.parametrize("digits", [3, 4, 16])
def test_close_sizes_do_not_make_the_orders_look_settled(digits):
    rng, n, verdicts = np.random.default_rng(0), np.arange(10.0, 101, 10), []
    for _ in range(30):
        errors = rng.uniform(1, 10) * (1 / n**2 + rng.uniform(1, 15) / n**3)
        table = n, [float(f"{error:.{digits}g}") for error in errors]
        verdicts += [(beta, symrates.fit(*table, beta=beta).verdict) for beta in (2, 3)]
    assert {v for v in verdicts if v[1] != "inconclusive"} == {(2, "sharp"), (3, "violated")}


def test_an_error_that_stops_falling_is_violated_once_there_is_no_floor():
    h = 0.5 ** np.arange(2, 10)
    fits = (symrates.fit(h, h**2 + 1e-4, beta=2, floor=floor) for floor in (None, 0, "auto"))
    assert [fit.verdict for fit in fits] == ["inconclusive", "violated", "sharp"]


def test_an_estimated_floor_leaves_a_falling_curve_a_positive_slope():
    rng = np.random.default_rng(0)
    for _ in range(40):
        fit = with_orders(rng.exponential(size=5) ** 2 * rng.choice([0.01, 1]), floor="auto")
        assert fit.measured_beta >= 0 and fit.interval[0] >= 0


@pytest.mark.parametrize(
    ("name", "first", "power", "options", "verdict"),
    [
        ("u", 0.5, 2, {}, "sharp"),
        ("dt", 3600, 2, {}, "sharp"),
        ("u", 3600, 2, {}, "inconclusive"),
        ("share", 1, -2, {}, "inconclusive"),
        ("share", 1, -2, {"reciprocal": False}, "sharp"),
        ("h", 1, -2, {}, "violated"),
        ("u", 3600, 2, {"reciprocal": False}, "violated"),
        ("h", 0.5, 2, {"beta": -2}, "sharp"),
    ],
)
def test_a_step_is_told_from_a_size(name, first, power, options, verdict):
    x = first * 0.5 ** np.arange(6)
    fit = symrates.fit({name: x, "e": x**power}, x=name, y="e", **{"beta": 2, **options})
    assert fit.verdict == verdict
    assert ("reciprocal" in fit.only.reason) == (verdict == "inconclusive")


@pytest.mark.parametrize("ratio", [1, 30, 3000])
def test_a_floor_that_was_not_stated_is_no_violation(ratio):
    assert COVERAGE["verdicts_over_floor"](ratio, 30)["violated"] <= 1


def test_orders_that_agree_are_no_bend():
    assert symrates.fit([100, 200, 400], [0.31, 0.22, 0.155], beta="1/2").verdict == "sharp"


def test_steps_may_be_latex_fractions():
    steps = [rf"\frac{{1}}{{{n}}}" for n in (4, 8, 16)]
    assert symrates.fit(steps, [16, 4, 1]).measured_beta == pytest.approx(2)

"""Each rule's order, held against the recursion really run."""

import random
from fractions import Fraction
from functools import reduce
from math import ceil, isqrt, log, sqrt

import pytest
from recursions.worst_cases import (
    divided,
    drained,
    drawn,
    greedy,
    linear,
    number,
    polynomial,
    spread,
)

import symrates

SGD = ["r(t+1) <= (1 - mu*g(t))*r(t) + g(t)^2*s", "r(0) <= D"]
DESCENT = ["r(t+1) <= r(t) - g(t)*e(t) + g(t)^2*s", "r(0) <= D"]
STRONG = ["r(t+1) <= (1 - g(t))*r(t) - g(t)*e(t) + g(t)^2*s", "r(0) <= D"]
LEAST = "inf(e(t), t, 0, T - 1)"


def rate(recursion, bound="r(T)", **entries):
    entries.setdefault("scale", "T")
    (case,) = symrates.derive(bound, recursion=recursion, **entries).cases
    return case.rate


def drift(formula, worst, sizes):
    """How far the ratio moves. A missing log moves it by half over these sizes."""
    return spread([worst(n) / number(formula, T=n, n=n) for n in sizes])


STEPS = {
    "1 - 3/t; 1/t^2": (lambda t: 1 - 3 / t, lambda t: t**-2),
    "1 - 1/t; 1/t^2": (lambda t: 1 - 1 / t, lambda t: t**-2),
    "1 - 1/(2*t); 1/t^3": (lambda t: 1 - 0.5 / t, lambda t: t**-3),
    "1 - 1/t; log(t)/t^2": (lambda t: 1 - 1 / t, lambda t: log(t) / t**2),
    "(t - 1)/(t + 1); 1/t": (lambda t: (t - 1) / (t + 1), lambda t: 1 / t),
    "1 + 2/t; 1": (lambda t: 1 + 2 / t, lambda t: 1),
    "1 - 1/sqrt(t) + 3/t; 1/t": (lambda t: 1 - t**-0.5 + 3 / t, lambda t: 1 / t),
    "1 - 1/sqrt(t); 0": (lambda t: 1 - t**-0.5, lambda t: 0),
    "1 - 1/t^(3/2); 1/t^2": (lambda t: 1 - t**-1.5, lambda t: t**-2),
    "1 - 1/(t*log(t)); 1/t^2": (lambda t: 1 - 1 / (t * log(t)), lambda t: t**-2),
    "1 - min(1/4, 3/t); min(1/4, 3/t)^2": (
        lambda t: 1 - min(0.25, 3 / t),
        lambda t: min(0.25, 3 / t) ** 2,
    ),
    "1 - 1/t; 2^-t": (lambda t: 1 - 1 / t, lambda t: 2.0**-t),
    "1/2; 1/t": (lambda t: 0.5, lambda t: 1 / t),
    "-2; t": (lambda t: -2, lambda t: t),
    "1; 1/(t*log(t))": (lambda t: 1, lambda t: 1 / (t * log(t))),
}


@pytest.mark.parametrize("step", STEPS)
def test_a_linear_step_with_a_schedule(step):
    factor, noise = step.split("; ")
    found = rate([f"r(t+1) <= ({factor})*r(t) + {noise}", "r(2) <= 1"])
    assert drift(found, lambda n: linear(*STEPS[step], 1, 2, n), (1000, 40_000)) < 1.2


def test_the_drift_shows_a_missing_log():
    found = rate(["r(t+1) <= (1 - 3/t)*r(t) + 1/t^2", "r(2) <= 1"])
    critical = STEPS["1 - 1/t; 1/t^2"]
    assert drift(found, lambda n: linear(*critical, 1, 2, n), (1000, 40_000)) > 1.3


def one(_):
    return 1


#: The entries, the ranges of the kept symbols, and the worst case at their values.
UNIFORM = {
    "a constant factor": (
        {"recursion": ["r(t+1) <= (1 - a)*r(t) + b", "r(0) <= D"], "assume": ["a < 1"]},
        {"a": (1e-4, 0.5), "b": (), "D": ()},
        lambda T, a, b, D: linear(lambda t: 1 - a, lambda t: b, D, 0, T),
    ),
    "a growing factor": (
        {"recursion": ["r(t+1) <= (1 + a)*r(t) + b", "r(0) <= D"]},
        {"a": (1e-4, 1), "b": (), "D": ()},
        lambda T, a, b, D: linear(lambda t: 1 + a, lambda t: b, D, 0, T),
    ),
    "geometric noise": (
        {"recursion": ["r(t+1) <= q*r(t) + b/2^t", "r(0) <= D"], "assume": ["q > 1/2"]},
        {"q": (0.5001, 0.8), "b": (), "D": ()},
        lambda T, q, b, D: linear(lambda t: q, lambda t: b / 2**t, D, 0, T),
    ),
    "a kept shift": (
        {"recursion": SGD, "define": {"g(t)": "2/(mu*(t + k))"}, "assume": ["k > 2"]},
        {"mu": (), "s": (), "D": (), "k": (2.001, 1e4)},
        lambda T, mu, s, D, k: linear(
            lambda t: 1 - 2 / (t + k), lambda t: s * (2 / mu / (t + k)) ** 2, D, 0, T
        ),
    ),
    "a kept constant in the steps": (
        {"recursion": ["r(t+1) <= (1 - c/t)*r(t) + s/t^2", "r(1) <= 1"], "assume": ["c > 1"]},
        {"c": (1.001, 1e4), "s": ()},
        lambda T, c, s: linear(lambda t: 1 - c / t, lambda t: s / t**2, 1, 1, T),
    ),
    **{
        f"steps c/t^{theta}": (
            {
                "recursion": [f"r(t+1) <= (1 - c/t^{theta})*r(t) + s/t^{p}", "r(1) <= D"],
                "assume": ["c <= 1/2"],
            },
            {"c": (1e-4, 0.5), "s": (), "D": (1e-2, 1e6)},
            lambda T, c, s, D, theta=theta, p=p: linear(
                lambda t: 1 - c / t**theta, lambda t: s / t**p, D, 1, T
            ),
        )
        for theta, p in [(0.4, 0.8), (0.5, 1), (0.75, 1.5), (2, 1)]
    },
    "steps that fall linearly to 0": (
        {"recursion": DESCENT, "bound": LEAST, "define": {"g(t)": "c*(1 - t/T)"}},
        {"c": (), "s": (), "D": ()},
        lambda T, c, s, D: drained(
            one, lambda t: c * (1 - t / T), lambda t: s * (c * (1 - t / T)) ** 2, D, 0, T
        ),
    ),
    "a polynomial step": (
        {"recursion": ["r(t+1) <= r(t) - c*r(t)^3 + b", "r(0) <= D"]},
        {"c": (1e-6, 100), "b": (1e-8, 100), "D": ()},
        lambda T, c, b, D: polynomial(lambda t: c, 2, lambda t: b, D, T),
    ),
    "a polynomial step with a schedule": (
        {"recursion": ["r(t+1) <= r(t) - c*r(t)^2/sqrt(t + 1) + b/(t + 1)^2", "r(0) <= D"]},
        {"c": (1e-4, 100), "b": (1e-4, 1e4), "D": ()},
        lambda T, c, b, D: polynomial(
            lambda t: c / sqrt(t + 1), 1, lambda t: b / (t + 1) ** 2, D, T
        ),
    ),
    "the best schedule": (
        {"recursion": SGD, "tune": ["g(t)"]},
        {"mu": (), "s": (), "D": ()},
        lambda T, mu, s, D: greedy(mu, s, 1e99, D, T),
    ),
    "the best schedule for a polynomial step": (
        {
            "recursion": ["r(t+1) <= r(t) - c*g(t)*r(t)^2 + s*g(t)^2", "r(0) <= D"],
            "tune": ["g(t)"],
            "require": ["g(t) <= G"],
        },
        {"c": (0.01, 1), "s": (), "D": (0.01, 1), "G": (1e-3, 0.5)},
        lambda T, c, s, D, G: greedy(c, s, G, D, T, a=1),
    ),
    "the least of a descent": (
        {"recursion": DESCENT, "bound": LEAST, "define": {"g(t)": "c/sqrt(t + 1)"}},
        {"c": (), "s": (), "D": ()},
        lambda T, c, s, D: drained(
            one, lambda t: c / sqrt(t + 1), lambda t: s * c * c / (t + 1), D, 0, T
        ),
    ),
    "the least under a contraction": (
        {"recursion": STRONG, "bound": LEAST, "define": {"g(t)": "c"}, "assume": ["c <= 1/2"]},
        {"c": (1e-3, 0.5), "s": (), "D": ()},
        lambda T, c, s, D: drained(lambda t: 1 - c, lambda t: c, lambda t: s * c * c, D, 0, T),
    ),
    "a sum that hoards": (
        {
            "recursion": DESCENT,
            "bound": "sum(e(t), t, 0, T - 1)",
            "define": {"g(t)": "c/sqrt(t + 1)"},
        },
        {"c": (), "s": (), "D": ()},
        lambda T, c, s, D: drained(
            one, lambda t: c / sqrt(t + 1), lambda t: s * c * c / (t + 1), D, 0, T, one
        ),
    ),
    "a sum with rising weights": (
        {
            "recursion": STRONG,
            "bound": "sum((t + 2)*e(t), t, 0, T - 1)",
            "define": {"g(t)": "2/(t + 3)"},
        },
        {"s": (), "D": ()},
        lambda T, s, D: drained(
            lambda t: 1 - 2 / (t + 3),
            lambda t: 2 / (t + 3),
            lambda t: 4 * s / (t + 3) ** 2,
            D,
            0,
            T,
            lambda t: t + 2,
        ),
    ),
    "a schedule in two phases": (
        {
            "recursion": SGD,
            "define": {"g(t)": "2/(mu*(k + max(0, t - floor(T/2))))"},
            "assume": ["k > 4"],
        },
        {"mu": (), "s": (), "D": (1, 1e9), "k": (4.001, 1e3)},
        lambda T, mu, s, D, k: linear(
            lambda t: 1 - 2 / (k + max(0, t - T // 2)),
            lambda t: s * (2 / mu / (k + max(0, t - T // 2))) ** 2,
            D,
            0,
            T,
        ),
    ),
    "a factor with a square": (
        {
            "recursion": [
                "r(t+1) <= (1 - 2/(t + 2*k) + k/(t + 2*k)^2)*r(t) + s/(t + 2*k)^2",
                "r(0) <= D",
            ],
            "assume": ["k > 1"],
        },
        {"s": (), "D": (), "k": (1.001, 1e4)},
        lambda T, s, D, k: linear(
            lambda t: 1 - 2 / (t + 2 * k) + k / (t + 2 * k) ** 2,
            lambda t: s / (t + 2 * k) ** 2,
            D,
            0,
            T,
        ),
    ),
    "a proximal step": (
        {
            "recursion": ["(1 + g(t))*r(t+1) <= r(t) + s*g(t)^2", "r(0) <= D"],
            "define": {"g(t)": "2/(t + k)"},
            "assume": ["k > 1"],
        },
        {"s": (), "D": (), "k": (1.001, 1e4)},
        lambda T, s, D, k: linear(
            lambda t: (t + k) / (t + k + 2), lambda t: 4 * s / (t + k) / (t + k + 2), D, 0, T
        ),
    ),
    "geometric weights": (
        {
            "recursion": STRONG,
            "bound": "sum((1 - c)^(-t)*e(t), t, 0, T - 1)",
            "define": {"g(t)": "c"},
            "assume": ["c <= 1/10"],
        },
        {"c": (1e-3, 0.1), "s": (), "D": ()},
        lambda T, c, s, D: drained(
            lambda t: 1 - c, lambda t: c, lambda t: s * c * c, D, 0, T, lambda t: (1 - c) ** -t
        ),
    ),
    "a quotient that is taken off": (
        {"recursion": ["r(t+1) <= r(t) - e(t)^2/(a + b*e(t))", "r(0) <= D"], "bound": LEAST},
        {"a": (), "b": (), "D": ()},
        lambda T, a, b, D: (b * D / T + sqrt((b * D / T) ** 2 + 4 * a * D / T)) / 2,
    ),
    "a root that is added": (
        {
            "recursion": ["r(t+1) <= (1 - a)*r(t) + c*sqrt(r(t)) + b", "r(0) <= 1"],
            "assume": ["a <= 1/2", "c <= 1"],
        },
        {"a": (1e-4, 0.5), "c": (1e-9, 1), "b": (1e-18, 1)},
        lambda T, a, c, b: reduce(lambda r, _: (1 - a) * r + c * sqrt(r) + b, range(T), 1),
    ),
    "a rate of learning whose constant and shift are both kept": (
        {
            "recursion": ["r(t+1) <= t*r(t)/(t + H) + H/((t + H)*sqrt(t + 1))", "r(0) <= 1"],
            "assume": ["H >= 1"],
        },
        {"H": (1, 1e5)},
        lambda T, H: linear(lambda t: t / (t + H), lambda t: H / (t + H) / sqrt(t + 1), 1, 0, T),
    ),
    **{
        f"a pull beside the factor 1 {sign} a": (
            {
                "recursion": [f"r(t+1) <= (1 {sign} a)*r(t) - c*r(t)^2 + b", "r(0) <= D"],
                "assume": ["a <= 1/2"],
            },
            {"a": (1e-4, 0.5), "c": (1e-3, 1e3), "b": (1e-12, 10), "D": (1e-6, 100)},
            lambda T, a, c, b, D, side=side: polynomial(
                lambda t: c, 1, lambda t: b, D, T, 1 + side * a
            ),
        )
        for sign, side in [("+", 1), ("-", -1)]
    },
    "reciprocals that grow": (
        {"recursion": ["1/r(t+1) >= 1/r(t) + c", "r(0) <= D"]},
        {"c": (1e-6, 100), "D": ()},
        lambda T, c, D: reduce(lambda r, _: r / (1 + c * r), range(T), D),
    ),
    "a sum under a ceiling": (
        {
            "recursion": [*DESCENT, "r(t) <= R"],
            "bound": "sum(e(t), t, 0, T - 1)",
            "define": {"g(t)": "c/(t + 1)"},
        },
        {"c": (), "s": (), "D": (), "R": ()},
        lambda T, c, s, D, R: drained(
            one, lambda t: c / (t + 1), lambda t: s * (c / (t + 1)) ** 2, D, 0, T, one, R
        ),
    ),
    "a sum of the sequence itself": (
        {
            "recursion": ["r(t+1) <= (1 - a)*r(t) + b", "r(0) <= D"],
            "bound": "sum(r(t), t, 0, T)",
            "assume": ["a <= 1/2"],
        },
        {"a": (1e-4, 0.5), "b": (), "D": ()},
        lambda T, a, b, D: sum(linear(lambda t: 1 - a, lambda t: b, D, 0, k) for k in range(T + 1)),
    ),
}


@pytest.mark.parametrize("name", UNIFORM)
def test_the_rate_is_uniform_in_the_kept_symbols(name):
    entries, ranges, worst = UNIFORM[name]
    found, rng = rate(keep=list(ranges), **entries), random.Random(0)
    points = [drawn(rng, **ranges) | {"T": rng.choice([20, 50, 120])} for _ in range(25)]
    assert spread([worst(**point) / number(found, **point) for point in points]) < 16


@pytest.mark.parametrize("theta", ["1/3", "2/3", "3/4", "3/2"])
def test_a_polynomial_step_with_falling_noise(theta):
    step = f"r(t+1) <= r(t) - r(t)^2/(t + 1)^({theta}) + 1/(t + 1)^(2*{theta})"
    found, x = rate([step, "r(0) <= 1"]), float(Fraction(theta))

    def worst(n):
        return polynomial(lambda t: (t + 1) ** -x, 1, lambda t: (t + 1) ** (-2 * x), 1, n)

    assert drift(found, worst, (2000, 40_000)) < 1.25


@pytest.mark.parametrize(
    ("step", "iterate", "sizes"),
    [
        ("= r(t)/(1 + 3*r(t))", lambda x: x / (1 + 3 * x), (1000, 40_000)),
        ("= log(1 + r(t))", lambda x: log(1 + x), (1000, 40_000)),
        ("<= r(t)*max(1/2, 1 - sqrt(r(t)))", lambda x: x * max(0.5, 1 - sqrt(x)), (1000, 40_000)),
        ("<= r(t)/2 + r(t)^2", lambda x: x / 2 + x * x, (20, 500)),
    ],
)
def test_a_fixed_map(step, iterate, sizes):
    found = rate([f"r(t+1) {step}", "r(0) = 2/5"])
    assert drift(found, lambda n: reduce(lambda x, _: iterate(x), range(n), 0.4), sizes) < 1.1


@pytest.mark.parametrize(
    ("noise", "size", "a"),
    [
        ("1/(t + 1)", lambda t: 1 / (t + 1), 0),
        ("log(t + 2)", lambda t: log(t + 2), 0),
        ("1/(t + 1)", lambda t: 1 / (t + 1), 1),
        ("(t + 1)/4", lambda t: (t + 1) / 4, 0),
    ],
)
def test_the_best_schedule_for_noise_that_changes(noise, size, a):
    step = f"r(t+1) <= r(t) - g(t)*r(t)^{1 + a} + g(t)^2*{noise}"
    found = rate([step, "r(0) <= 1/2"], tune=["g(t)"], require=["g(t) <= 1"])

    def best(n):
        return reduce(lambda r, t: greedy(1, size(t), 1, r, 1, a), range(n), 0.5)

    assert drift(found, best, (1000, 40_000)) < 1.2


BENT = {
    "(1 - 1/t)*r(t) + sqrt(r(t))/t^(3/2) + 1/t^2": lambda r, t: (
        (1 - 1 / t) * r + sqrt(r) / t**1.5 + t**-2
    ),
    "(1 - 1/sqrt(t))*r(t) + sqrt(r(t))/t": lambda r, t: (1 - t**-0.5) * r + sqrt(r) / t,
    "r(t) - r(t+1)^2/sqrt(t) + 1/t": lambda r, t: (
        (sqrt(1 + 4 * (r + 1 / t) / sqrt(t)) - 1) * sqrt(t) / 2
    ),
    "r(t) - r(t+1)^2 + t": lambda r, t: (sqrt(1 + 4 * (r + t)) - 1) / 2,
}


@pytest.mark.parametrize("step", BENT)
def test_a_power_of_the_sequence_with_changing_coefficients(step):
    found = rate([f"r(t+1) <= {step}", "r(2) <= 1"])
    assert drift(found, lambda n: reduce(BENT[step], range(2, n), 1), (1000, 40_000)) < 1.3


def test_no_random_schedule_beats_the_best_for_a_descent_lemma():
    found = rate(DESCENT, LEAST, tune=["g(t)"], keep=["s", "D", "G"], require=["g(t) <= G"])
    rng = random.Random(0)
    for _ in range(20):
        point = drawn(rng, s=(), D=(), G=()) | {"T": 40}
        level, fall = min(point["G"], sqrt(point["D"] / point["s"] / 40)), rng.random()
        g = [
            min(point["G"], level * rng.uniform(0.5, 3) * (20 / (t + 1)) ** fall) for t in range(40)
        ]
        noise = [point["s"] * x**2 for x in g]
        worst = drained(one, g.__getitem__, noise.__getitem__, point["D"], 0, 40)
        assert worst >= number(found, **point) / 2


DIVISIONS = {
    "W(floor(n/2)) + W(ceil(n/2)) + n - 1": lambda n, W: W(n // 2) + W(n - n // 2) + n - 1,
    "3*W(ceil(n/2) + 1) + n": lambda n, W: 3 * W(n - n // 2 + 1) + n,
    "7*W(n/2) + 18*(n/2)^2": lambda n, W: 7 * W(n // 2) + 18 * (n / 2) ** 2,
    "W(ceil(n/5)) + W(7*n/10 + 2) + n": lambda n, W: W(ceil(n / 5)) + W(7 * n // 10 + 2) + n,
    "W(n/3) + W(2*n/3) + n": lambda n, W: W(n // 3) + W(2 * n // 3) + n,
    "W(n/3) + W(2*n/3) + 1": lambda n, W: W(n // 3) + W(2 * n // 3) + 1,
    "W(n/2) + W(n/4) + 1": lambda n, W: W(n // 2) + W(n // 4) + 1,
    "2*W(n/2) + n*log(n)": lambda n, W: 2 * W(n // 2) + n * log(n),
    "2*W(n/2) + n/log(n)^2": lambda n, W: 2 * W(n // 2) + n / log(n) ** 2,
    "W(n/2) + 1": lambda n, W: W(n // 2) + 1,
    "2*W(sqrt(n)) + log(n)": lambda n, W: 2 * W(isqrt(n)) + log(n),
    "sqrt(n)*W(sqrt(n)) + 1": lambda n, W: sqrt(n) * W(isqrt(n)) + 1,
    "W(n - 1) + W(n - 2) + 1": lambda n, W: W(n - 1) + W(n - 2) + 1,
    "W(n - 2) + n": lambda n, W: W(n - 2) + n,
    "n*W(n - 1) + 1": lambda n, W: n * W(n - 1) + 1,
}


@pytest.mark.parametrize("step", DIVISIONS)
def test_divide_and_conquer(step):
    found = rate([f"W(n) <= {step}"], "W(n)", scale="n")
    sizes = (50, 130) if "n - " in step.partition(")")[0] else (2**40, 2**80)
    assert drift(found, divided(DIVISIONS[step]), sizes) < 1.2


@pytest.mark.parametrize(
    ("step", "multiple", "weight", "free"),
    [
        ("2*sum(W(k), k, 0, n - 1)/n + n - 1", lambda n: 2 / n, one, lambda n: n - 1),
        ("sum(W(k), k, 0, n - 1)/n + 1", lambda n: 1 / n, one, one),
        ("sum(3*W(k)/(k + 1), k, 0, n - 1) + 1", one, lambda k: 3 / (k + 1), one),
    ],
)
def test_a_sum_over_all_earlier_terms(step, multiple, weight, free):
    def worst(end):
        total = weight(0)
        for n in range(1, end + 1):
            term = multiple(n) * total + free(n)
            total += weight(n) * term
        return term

    assert drift(rate([f"W(n) <= {step}"], "W(n)", scale="n"), worst, (1000, 40_000)) < 1.2

"""The last term together with the sum that was taken off, against a linear programme and runs."""

import random

import mpmath as mp
import pytest
import sympy as sp
from recursions.test_recursion_constants import algebra_of
from recursions.worst_cases import drained, drawn, number

import symrates
from symrates.engine.explicit.numerics import Evaluation
from symrates.kernel.explicit.enclosures import Enclosure
from symrates.obstacles import Obstacle
from symrates.problem import as_problem

DESCENT = ["r(t+1) <= r(t) - gamma*e(t) + b", "r(0) <= D"]
TAKEN = "sum(gamma*e(t), t, 0, T - 1)"


def verdicts(bound, recursion, *claims, **others):
    claims = [{"at_most": claim} for claim in claims]
    checked = symrates.check(bound, scale="T", recursion=recursion, claims=claims, **others)
    return [claim.verdict for claim in checked.claims]


@pytest.mark.parametrize(
    ("bound", "true", "false"),
    [
        (f"r(T) + {TAKEN}", "D + T*b", "D + (T - 1/100)*b"),
        ("r(T) + gamma*sum(e(t), t, 0, T - 1)", "D + T*b", "99*D/100 + T*b"),
        (f"(r(T) + {TAKEN})/(gamma*T)", "D/(gamma*T) + b/gamma", "D/(2*gamma*T) + b/gamma"),
        ("r(T)/(gamma*T) + sum(e(t), t, 0, T - 1)/T", "(D/T + b)/gamma", "(D/T + b/2)/gamma"),
        ("r(T) + sum(e(t), t, 0, T - 1)", "max(1, 1/gamma)*(D + T*b)", "D + T*b"),
        (f"2*r(T) + {TAKEN}", "2*D + 2*T*b", "D + 2*T*b"),
    ],
)
def test_the_telescoped_inequality_is_proved_and_a_smaller_one_refuted(bound, true, false):
    assert verdicts(bound, DESCENT, true, false) == ["tight", "false"]


def test_with_a_tuned_step():
    bound, recursion = f"(r(T) + {TAKEN})/(gamma*T)", [DESCENT[0] + "*gamma^2", DESCENT[1]]
    claims = "2*sqrt(D*b/T)", "19*sqrt(D*b/T)/10"
    assert verdicts(bound, recursion, *claims, tune="gamma") == ["tight", "false"]
    values = {"T": 100, "D": 4, "b": 1}
    best = symrates.optimize(bound, recursion=recursion, tune="gamma", set=values, rule=False)
    assert best.proved
    assert best.bound == pytest.approx(0.4)


@pytest.mark.parametrize(
    "bound",
    [
        f"r(T - 1) + {TAKEN}",
        f"r(T) + r(T + 1) + {TAKEN}",
        f"r(T) + {TAKEN} + max(r(T), 0)",
        f"r(T)^2 + {TAKEN}",
    ],
)
def test_other_terms_are_not_paid_for_by_the_same_stock(bound):
    assert verdicts(bound, DESCENT, "D + T*b") != ["tight"]


def test_no_lower_bound_comes_from_two_sums_with_different_worst_sequences():
    bound = f"sqrt(r(T) + 9*{TAKEN}) + sqrt(9*r(T) + {TAKEN})"
    problem = as_problem(bound, recursion=DESCENT)
    with pytest.raises(Obstacle, match="no one sequence"):
        Enclosure(algebra_of(problem)).side(problem.bound.value, above=False)


def test_every_run_keeps_to_the_explicit_inequality_and_one_reaches_it():
    entries = {"scale": "T", "keep": "D, b", "recursion": DESCENT, "explicit": True}
    explicit = symrates.derive(f"r(T) + {TAKEN}", **entries).cases[0].explicit
    rng = random.Random(0)
    for waste in (0, 0.5) * 10:
        point = drawn(rng, D=(), b=(), gamma=()) | {"T": rng.randint(1, 40)}
        r, taken = mp.mpf(point["D"]), 0
        for _ in range(point["T"]):
            e = rng.random() * (r + point["b"]) / point["gamma"]
            r = (r - point["gamma"] * e + point["b"]) * (1 - waste * rng.random())
            taken += point["gamma"] * e
        assert r + taken <= number(explicit.upper, **point) * (1 + 1e-12)
        assert waste or float(r + taken) == pytest.approx(number(explicit.lower, **point))


@pytest.mark.parametrize("ceiling", [False, True])
@pytest.mark.parametrize("kept", ["1/20", "1", "3", "k"])
@pytest.mark.parametrize(
    ("q", "c", "weight"),
    [
        ("1", "a", "a"),
        ("1", "a", "1"),
        ("1", "1", "1/(t + 1)"),
        ("1", "1/(t + 1)", "1"),
        ("1/2", "a", "a"),
        ("1/2", "1", "2^t"),
        ("t/(t + 2)", "1", "1"),
    ],
)
def test_the_worst_case_is_that_of_a_linear_programme(q, c, weight, kept, ceiling):
    recursion = [f"r(t+1) <= {q}*r(t) - {c}*e(t) + b", "r(t) <= D" if ceiling else "r(0) <= D"]
    problem = as_problem(f"{kept}*r(T) + sum({weight}*e(t), t, 0, T - 1)", recursion=recursion)
    bound, rng = problem.bound.value, random.Random(0)
    sides = {}
    for above in (True, False):
        enclosure = Enclosure(algebra_of(problem))
        try:
            sides[above] = enclosure.side(bound, above), enclosure.conditions
        except Obstacle:
            assert ceiling or not above
    for _ in range(6):
        point = drawn(rng, 1, a=(), b=(), D=(), k=()) | {"T": rng.choice([1, 2, 9])}

        def each(text, point=point):
            return lambda t: eval(text.replace("^", "**"), point | {"t": t})

        top, last = point["D"] if ceiling else None, each(kept)(0)
        steps = each(q), each(c), each("b"), point["D"], 0, point["T"]
        worst = drained(*steps, each(weight), top, last)
        for above, (formula, conditions) in sides.items():
            if all(number(x.rhs - x.lhs, **point) >= 0 for x in conditions):
                assert (number(formula, **point) / worst - 1) * (1 if above else -1) > -1e-6
        values = {
            x: sp.Rational(point[name]) for name, x in problem.symbols.items() if name in point
        }
        assert ceiling or float(Evaluation(problem, values)(bound)) == pytest.approx(worst)

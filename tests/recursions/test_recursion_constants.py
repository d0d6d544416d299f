"""The inequalities with every constant, held against recursions that are really run."""

import random
from functools import reduce
from math import sqrt

import pytest
import sympy as sp
from recursions.worst_cases import divided, drained, drawn, linear, number, polynomial

import symrates
from symrates.deadline import Deadline
from symrates.engine.explicit.numerics import Evaluation
from symrates.kernel.branch import Kernel, Statement
from symrates.kernel.recursion import explicit_bound
from symrates.kernel.setting import Setting
from symrates.obstacles import Obstacle
from symrates.problem import as_problem
from symrates.regions.point import Point

LEAST, TOTAL = "inf(e(t), t, 0, T - 1)", "sum(e(t), t, 0, T - 1)"


def harmonic(c, k):
    step = f"(1 - {c}/(t + {k}))*r(t) + b/(t + {k})^2"
    return (
        step,
        "r(T)",
        [True],
        lambda T, a, b, D: linear(lambda t: 1 - c / (t + k), lambda t: b / (t + k) ** 2, D, 0, T),
    )


def descent(q, bound):
    weight = (lambda t: 1) if bound == TOTAL else None
    step = f"(1 - {q}*a)*r(t) - a*e(t) + b"
    return (
        step,
        bound,
        [True, False],
        lambda T, a, b, D: drained(lambda t: 1 - q * a, lambda t: a, lambda t: b, D, 0, T, weight),
    )


def falling(bound):
    weight = (lambda t: 1) if bound == TOTAL else None
    step = "r(t) - a*e(t)/sqrt(t + 1) + b/(t + 1)"
    return (
        step,
        bound,
        [True, False],
        lambda T, a, b, D: drained(
            lambda t: 1, lambda t: a / sqrt(t + 1), lambda t: b / (t + 1), D, 0, T, weight
        ),
    )


def run(step, next_term):
    def worst(T, a, b, D):
        return reduce(lambda r, t: next_term(r, t, a, b), range(T), D)

    return step, "r(T)", [True], worst


#: The right side, the bound, the sides that are given, and the worst case.
CASES = [
    (
        "(1 - a)*r(t) + b",
        "r(T)",
        [True, False],
        lambda T, a, b, D: linear(lambda t: 1 - a, lambda t: b, D, 0, T),
    ),
    (
        "(1 + a)*r(t) + b",
        "r(T)",
        [True, False],
        lambda T, a, b, D: linear(lambda t: 1 + a, lambda t: b, D, 0, T),
    ),
    (
        "3*r(t)/4 + b/2^t",
        "r(T)",
        [True],
        lambda T, a, b, D: linear(lambda t: 0.75, lambda t: b / 2**t, D, 0, T),
    ),
    run("r(t)/2 + b/(t + 1)", lambda r, t, a, b: r / 2 + b / (t + 1)),
    run("r(t)/2 + b*(3/4)^t", lambda r, t, a, b: r / 2 + b * 0.75**t),
    run("(1 + 2/(t + 9))*r(t) + b", lambda r, t, a, b: (1 + 2 / (t + 9)) * r + b),
    run(
        "t*r(t)/(t + 2) + b/((t + 1)*(t + 3))",
        lambda r, t, a, b: t * r / (t + 2) + b / (t + 1) / (t + 3),
    ),
    run(
        "(1 - 3/(t + 9) + 2/(t + 9)^2)*r(t) + b/(t + 9)^2",
        lambda r, t, a, b: (1 - 3 / (t + 9) + 2 / (t + 9) ** 2) * r + b / (t + 9) ** 2,
    ),
    run(
        "(1 - 3/sqrt(t + 4))*r(t) + b/(t + 4)",
        lambda r, t, a, b: max(1 - 3 / sqrt(t + 4), 0) * r + b / (t + 4),
    ),
    (
        "r(t) - a*r(t)^2/sqrt(t + 1) + b/(t + 1)",
        "r(T)",
        [True],
        lambda T, a, b, D: polynomial(lambda t: a / sqrt(t + 1), 1, lambda t: b / (t + 1), D, T),
    ),
    *(
        (
            f"{q}*r(t) + b",
            f"{name}(r(t), t, 0, T)",
            [True],
            lambda T, a, b, D, q=q, of=of: of(
                linear(lambda t: q, lambda t: b, D, 0, n) for n in range(T + 1)
            ),
        )
        for q in (0.5, 1)
        for name, of in [("sum", sum), ("sup", max)]
    ),
    run("r(t)/(1 + a*r(t))", lambda r, t, a, b: r / (1 + a * r)),
    run("a*sqrt(r(t))", lambda r, t, a, b: a * sqrt(r)),
    *(harmonic(c, k) for c, k in [(2, 2), (3, 1), (1, 1), (0.5, 1), (2, 9)]),
    (
        "(1 - a/sqrt(t + 1))*r(t) + b/(t + 1)",
        "r(T)",
        [True],
        lambda T, a, b, D: linear(lambda t: 1 - a / sqrt(t + 1), lambda t: b / (t + 1), D, 0, T),
    ),
    (
        "r(t) - a*r(t)^3 + b",
        "r(T)",
        [True],
        lambda T, a, b, D: polynomial(lambda t: a, 2, lambda t: b, D, T),
    ),
    (
        "r(t) - a*r(t)^2",
        "r(T)",
        [True],
        lambda T, a, b, D: polynomial(lambda t: a, 1, lambda t: 0, D, T),
    ),
    (
        "r(t) - a*r(t+1)^2",
        "r(T)",
        [True],
        lambda T, a, b, D: reduce(lambda r, _: (sqrt(1 + 4 * a * r) - 1) / (2 * a), range(T), D),
    ),
    (
        "3*r(t)/2 + b",
        "r(T)",
        [True],
        lambda T, a, b, D: linear(lambda t: 1.5, lambda t: b, D, 0, T),
    ),
    (
        "(1 - 1/(t + 2))^2*r(t) + b/(t + 2)^2",
        "r(T)",
        [True],
        lambda T, a, b, D: linear(
            lambda t: (1 - 1 / (t + 2)) ** 2, lambda t: b / (t + 2) ** 2, D, 0, T
        ),
    ),
    (
        "(1 - 2/(t + 3))*r(t) + b",
        "r(T)",
        [True],
        lambda T, a, b, D: linear(lambda t: 1 - 2 / (t + 3), lambda t: b, D, 0, T),
    ),
    (
        "(1 + a/(t + 1)^2)*r(t) + b/(t + 1)^2",
        "r(T)",
        [True],
        lambda T, a, b, D: linear(
            lambda t: 1 + a / (t + 1) ** 2, lambda t: b / (t + 1) ** 2, D, 0, T
        ),
    ),
    (
        "r(t) - a*e(t)/sqrt(t + 1) + b/(t + 1) and r(t) <= D",
        TOTAL,
        [True],
        lambda T, a, b, D: drained(
            lambda t: 1, lambda t: a / sqrt(t + 1), lambda t: b / (t + 1), D, 0, T, lambda t: 1, D
        ),
    ),
    *(descent(q, bound) for q in (0, 1) for bound in (LEAST, TOTAL)),
    falling(LEAST),
    falling(TOTAL),
    (
        "(1 - 2/(t + 2))*r(t) - a*e(t)/(t + 2) + b/(t + 2)^2",
        LEAST,
        [True],
        lambda T, a, b, D: drained(
            lambda t: t / (t + 2), lambda t: a / (t + 2), lambda t: b / (t + 2) ** 2, D, 0, T
        ),
    ),
]


def algebra_of(problem):
    setting = Setting(problem, (), Deadline(30))
    return Kernel(setting, Point(setting.space, [])).branch(Statement((), sp.false)).facts.algebra


@pytest.mark.parametrize(
    ("a", "b", "k"), [(1, 2, 0), (2, 2, 0), (2, 2, 1), (2, 2, 2), (4, 2, 1), (3, 3, 1), (9, 3, 1)]
)
def test_parts_that_are_rounded_up(a, b, k):
    problem = as_problem("W(n)", recursion=[f"W(n) <= {a}*W(n/{b}) + 3*n^{k}", "W(1) <= 1"])
    formula, _, _ = explicit_bound(algebra_of(problem), problem.bound.value, True)
    worst = divided(lambda n, W: a * W(-(-n // b)) + 3 * n**k, base=1)
    assert 1 <= min(number(formula, n=n) / worst(n) for n in range(1, 70)) < 4


def test_thirds_that_are_rounded_down_reach_zero():
    def upper(*bases, part="floor(n/3)"):
        problem = as_problem("W(n)", recursion=[f"W(n) <= 3*W({part}) + 1", *bases])
        return explicit_bound(algebra_of(problem), problem.bound.value, True)[0]

    def worst(n):
        return (100, 1)[n] if n < 2 else 3 * worst(n // 3) + 1

    formula = upper("W(0) <= 100", "W(1) <= 1")
    assert 1 <= min(number(formula, n=n) / worst(n) for n in range(1, 70)) < 4
    assert upper("W(0) <= 100", "W(1) <= 1", part="n/3") == formula
    assert upper("W(0) <= 100", "W(1) <= 1", part="ceil(n/3)") == upper("W(1) <= 1", part="n/3")
    with pytest.raises(Obstacle, match=r"W\(2\) leads to W\(0\)"):
        upper("W(1) <= 1")


@pytest.mark.parametrize(
    ("step", "bound", "sides", "worst"), CASES, ids=[f"{c[1][:3]} {c[0]}" for c in CASES]
)
def test_the_worst_case_lies_between_its_bounds(step, bound, sides, worst):
    problem = as_problem(bound, recursion=[f"r(t+1) <= {step}", "r(0) <= D"])
    algebra = algebra_of(problem)
    rng = random.Random(0)
    for above in sides:
        formula, conditions, _ = explicit_bound(algebra, problem.bound.value, above)
        ratios = []
        for _ in range(25):
            point = drawn(rng, a=(1e-3, 2), b=(), D=()) | {"T": rng.choice([1, 2, 3, 10, 60])}
            if all(number(c.rhs - c.lhs, **point) >= 0 for c in conditions):
                ratios.append(number(formula, **point) / worst(**point))
        assert min(ratios) >= 1 - 1e-6 if above else max(ratios) <= 1 + 1e-6
        # It is near the worst case somewhere, so it is no idle bound.
        assert min(ratios) < 4 if above else max(ratios) > 1 / 4


@pytest.mark.parametrize(("step", "bound", "_", "worst"), CASES)
def test_a_run_in_balls_gives_the_worst_case_or_nothing(step, bound, _, worst):
    problem = as_problem(bound, recursion=[f"r(t+1) <= {step}", "r(0) <= D"])
    point = {"T": 7, "a": 0.25, "b": 0.125, "D": 3}
    values = {problem.symbols[x]: sp.Rational(v) for x, v in point.items() if x in problem.symbols}
    found = Evaluation(problem, values)(problem.bound.value)
    is_run = not any(x in step + bound for x in ("r(t+1)", " and ", "/(1 + a*r", "sum(r", "sup(r"))
    assert found.is_finite() == is_run
    assert not is_run or float(found) == pytest.approx(worst(**point))


@pytest.mark.parametrize(("claim", "verdict"), [("2*C/(T + 2)", "tight"), ("C/(T + 2)", "false")])
def test_a_run_refutes_a_constant(claim, verdict):
    recursion = ["r(t+1) <= (1 - 2/(t + 2))*r(t) + 2*C/(t + 2)^2", "r(0) <= D"]
    checked = symrates.check("r(T)", scale="T", recursion=recursion, claims=[{"at_most": claim}])
    assert checked.claims[0].verdict == verdict


def test_gronwalls_lemma():
    problem = as_problem("r(T)", recursion=["r(t) <= b + a*sum(r(k), k, 0, t - 1)"])
    formula, _, _ = explicit_bound(algebra_of(problem), problem.bound.value, True)
    for a, n in [(0.01, 1), (0.01, 50), (2, 5)]:
        assert 1 <= number(formula, a=a, b=3, T=n) / (3 * (1 + a) ** n) + 1e-9 < 20

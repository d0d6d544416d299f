"""The kernel of exact optima proves nothing that is false."""

import random
from dataclasses import replace

import mpmath as mp
import pytest
import sympy as sp

import symrates
from symrates.certificate.checker import verify
from symrates.deadline import Deadline
from symrates.kernel.exact import verify_exact, verify_exact_coverage
from symrates.kernel.exact.calculus import derivative, is_convex, limit
from symrates.kernel.exact.optimum import Decision, Proof, Slopes, Weights
from symrates.kernel.exact.premises import Premises
from symrates.obstacles import Obstacle, Rejected
from symrates.problem import as_problem
from symrates.problem.nodes import node
from symrates.results import Case, Exact

a, b, x, y = sp.symbols("a b x y", positive=True)
PLANE = {"bound": "a/(x*y) + b*x + y", "tune": ["x", "y"]}
LINE = {"bound": "exp(a*(exp(x) - 1 - x) - b*x)", "tune": "x"}


def premises(*conditions):
    return Premises(Deadline(60)).given(*conditions)


def random_formula(rng, depth):
    if not depth:
        return rng.choice([a, b, x, x, sp.S(2), sp.Rational(1, 3)])
    u, v = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    options = [
        (sp.Add, [u, v]),
        (sp.Add, [u, -v]),
        (sp.Mul, [u, v]),
        (sp.Mul, [u, node(sp.Pow, [v, sp.S(-1)])]),
        (sp.Pow, [u, rng.choice([sp.S.Half, sp.Rational(-2, 3), a, sp.S(2)])]),
        (sp.log, [u]),
        (sp.exp, [rng.choice([x, -x, a * x, x / 2])]),
    ]
    return node(*rng.choice(options))


def real_value(formula, values):
    return sp.lambdify([a, b, x], formula, "mpmath")(*values)


def test_proved_signs_hold_at_numbers():
    rng, proved = random.Random(0), 0
    for _ in range(70):
        formula, fact = random_formula(rng, 2), random_formula(rng, 2)
        known = premises(node(sp.Gt, [fact, sp.S.One]))
        try:
            sign = known.sign(known.value(formula))
        except Obstacle:
            continue
        for _ in range(8 if sign is not None else 0):
            values = [mp.mpf(2) ** rng.uniform(-3, 3) for _ in range(3)]
            try:
                given = real_value(fact, values)
            except ZeroDivisionError:
                continue
            if not mp.im(given) and mp.re(given) > 1 + 1e-9:
                found = real_value(formula, values)
                assert abs(found) < 1e-9 or mp.sign(found) == sign, (formula, fact, values)
                proved += 1
    assert proved > 60


def test_derivatives_agree_with_differences():
    rng, values = random.Random(1), [mp.mpf("1.3"), mp.mpf("0.7"), mp.mpf("1.9")]
    for _ in range(30):
        formula = node(sp.Add, [random_formula(rng, 2), x])
        if not formula.doit().has(sp.zoo, sp.nan):
            f = sp.lambdify([a, b, x], formula, "mpmath")
            slope = mp.diff(f, values, (0, 0, 1))
            assert abs(real_value(derivative(formula, x), values) - slope) < 1e-8 * (1 + abs(slope))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (sp.sqrt((a - b) ** 2), a - b),
        (sp.log(a + b), sp.log(a) + sp.log(b)),
        (node(sp.Mul, [a - b, 1 / (a - b)]), sp.S.One),
        (node(sp.exp, [sp.log(a - b)]), a - b),
        (sp.exp(a * b), sp.exp(a) * sp.exp(b)),
    ],
)
def test_an_identity_that_may_fail_is_not_proved(first, second):
    assert not premises().proves(node(sp.Eq, [first, second]))


def test_an_indeterminate_limit_is_refused():
    with pytest.raises(Obstacle):
        limit(premises(), a * sp.exp((b - a) * x) + b, {x: sp.oo})
    known = premises(a > b)
    assert limit(known, a * sp.exp((b - a) * x) + b, {x: sp.oo}) == known.value(b)


def test_convexity_depends_on_the_coordinates():
    assert is_convex(premises(), sp.sqrt(x) * y, [x, y], in_logs=True)
    assert not is_convex(premises(), sp.sqrt(x) * y, [x, y], in_logs=False)
    assert not is_convex(premises(), x * y, [x, y], in_logs=False)
    assert not is_convex(premises(), -x * y, [x, y], in_logs=True)


@pytest.mark.parametrize("entries", [LINE, PLANE], ids=["line", "plane"])
def test_a_changed_answer_is_rejected(entries):
    derivation = symrates.derive(**entries)
    (case,), problem = derivation.cases, derivation.problem
    exact, near = case.exact, 1 + sp.Rational(1, 10**9)
    moved = {name: value * near for name, value in exact.tuning.items()}
    for wrong in [
        replace(exact, value=exact.value * near),
        replace(exact, value=exact.value / near),
        replace(exact, tuning=moved, value=problem.bound.value.xreplace(moved)),
        replace(exact, attained=False, proof=replace(exact.proof, inner=tuple(moved.items()))),
        replace(exact, proof=None),
    ]:
        with pytest.raises(Rejected):
            verify(replace(derivation, cases=(replace(case, exact=wrong),)))
    for other in [{"require": "x >= 5"}, {"goal": "max"}, {"bound": f"{entries['bound']} + x"}]:
        with pytest.raises(Rejected):
            verify_exact(as_problem(**entries | other), case)


@pytest.mark.parametrize(
    "argument",
    [
        Slopes((sp.S.Zero, sp.S.One, sp.oo), (-1, 1)),
        Slopes((sp.S.Zero, sp.S.One, sp.Rational(3, 2)), (-1, 1)),
        Weights(((sp.S.One, (x - 1) ** 2 * (4 - x)),), (), False),
        Weights(((sp.S.One, sp.S.Zero),), (), False),
        Decision(),
    ],
)
def test_a_local_minimum_is_rejected(argument):
    problem = as_problem("(x - 1)^2*(4 - x)", tune="x")
    exact = Exact({x: sp.S.One}, sp.S.Zero, True, Proof(argument))
    with pytest.raises(Rejected):
        verify_exact(problem, Case(sp.true, "vanishing", exact=exact))


def test_a_wider_case_a_missing_case_and_a_wrong_rate_are_rejected():
    derivation = symrates.derive("exp(-x*a + x^2/2)", tune="x", require="x <= b")
    problem, (first, _) = derivation.problem, derivation.cases
    for wrong in [
        replace(first, when=sp.true),
        replace(first, rate=first.rate**2),
        Case(first.when, "infeasible"),
    ]:
        with pytest.raises(Rejected):
            verify_exact(problem, wrong)
    with pytest.raises(Rejected):
        verify_exact_coverage(problem, [first])


def test_a_knot_outside_the_positive_numbers_is_rejected():
    problem = as_problem("(x + 1)^2", tune="x")
    proof = Proof(Slopes((sp.S(-4), sp.oo), (1,)))
    exact = Exact({x: sp.S.One}, sp.S(4), True, proof)
    with pytest.raises(Rejected):
        verify_exact(problem, Case(sp.true, "rate", sp.S(4), exact=exact))


@pytest.mark.parametrize(
    "quotient",
    [
        2 * x / (2 + x),
        x * (6 + 3 * x) / (6 + 6 * x + x**2),
        x * (2 + x) / (2 + 2 * x),
        x / (1 + x / 3),
    ],
)
@pytest.mark.parametrize("relation", [sp.Le, sp.Ge])
def test_a_log_is_compared_with_a_quotient_as_the_numbers_say(quotient, relation):
    claim = relation(sp.log(1 + x), quotient)
    is_true = all(claim.subs(x, sp.Integer(2) ** k) for k in range(-8, 12))
    assert Premises(Deadline(60), thorough=True).proves(claim) == is_true


@pytest.mark.parametrize(("factor", "follows"), [(4, True), (3, True), (5, False)])
def test_monomials_are_compared_with_their_numbers(factor, follows):
    a, k, t = sp.symbols("a k t", positive=True)
    known = premises(t >= 2, 4 * t <= k * sp.log(t), a * k < t)
    assert known.proves(k * sp.sqrt(factor * a**3) <= t * sp.sqrt(sp.log(t))) == follows

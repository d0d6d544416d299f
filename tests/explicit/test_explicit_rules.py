"""Each lemma of the explicit kernel, held against mpmath on random formulas."""

import random
from contextlib import suppress

import pytest
import sympy as sp
from explicit_support import SLACK, holds, mp, value

from symrates.deadline import Deadline
from symrates.engine.context import within_context
from symrates.kernel.explicit import on_every_cell
from symrates.kernel.explicit.enclosures import Enclosure
from symrates.kernel.explicit.known import Known
from symrates.kernel.explicit.lemmas import quantities
from symrates.kernel.explicit.proof import at_every_size
from symrates.obstacles import Obstacle
from symrates.problem import as_problem

CONDITIONS = ["x <= 1/2", "x + y <= 1", "y >= 2", "x*y >= 3", "x <= y", "2*x^2 < y", "x >= 1"]


def formula(rng, depth):
    if not depth:
        return rng.choice(["x", "y", "x", "y", "2*x", "y/3", "x*y", "1", "2", "1/x", "x^s"])
    a, b = formula(rng, depth - 1), formula(rng, rng.randrange(depth))
    return rng.choice(
        [
            *(f"({a} + {b})", f"({a})*({b})", f"({a})/({b})", f"min({a}, {b})", f"max({a}, {b})"),
            *(f"({a} + {b})^{c}" for c in ("2", "(1/2)", "(5/2)", "s", "(-1)")),
            *(f"log(1 + {a})", f"log(2 + {a})", f"exp(-({a}))", f"ceil({a})", f"floor(2 + {a})"),
            *("(1 - x/(1 + 2*x))", "1/(1 - min(x, 1/2))", f"exp(min({a}, 3))"),
        ]
    )


def drawn(seed):
    """Two formulas under some conditions, and points that meet them, ties among them."""
    rng = random.Random(seed)
    small, large = formula(rng, rng.choice([1, 2, 2])), formula(rng, rng.choice([0, 1, 2]))
    assume = rng.sample(CONDITIONS, rng.randint(0, 1))
    problem = as_problem(
        "x^s + y", keep=["x", "y"], assume=assume, claims=[{"at_most": small, "value": large}]
    )
    sizes = [mp.mpf(2) ** k for k in (-9, -3, -2, -1, -1, 0, 0, 1, 2, 7)] + [
        mp.mpf(3),
        mp.mpf(0.75),
    ]
    points = [
        {x: rng.choice(sizes) for x in problem.keep}
        | {s: mp.mpf(rng.choice([0.25, 1, 2.5])) for s in problem.parameters}
        for _ in range(60)
    ]
    points = [at for at in points if all(holds(f.value, at) for f in problem.assume)]
    (claim,) = problem.claims
    return problem, claim.at_most.value, claim.value.value, points


def facts_and_bounds(problem, tree, points):
    """How many there are, once each is seen to hold at the points of its cell."""

    def run(context):
        known = Known(context, context.sampler.pool[0].fork())
        p = known.algebra.term(tree)
        facts = known.definitions.about([p])
        claims = [sp.Le(context.expression(fact.term), 1, evaluate=False) for fact in facts]
        for x in (v for v in quantities([p]) if v.arguments and v.symbols):
            for bound in known.shares.bounds(p, x):
                members = [context.expression(member) for member in bound.terms]
                whole = sp.Max(*members, evaluate=False) if bound.largest else sp.Add(*members)
                claims.append(sp.Le(tree, whole, evaluate=False))
        (s,) = problem.parameters
        here = context.sampler.pool[0].coordinates[0]
        for at in points[:12]:
            for claim in claims:
                assert holds(claim, at | {s: mp.mpf(int(here.p)) / int(here.q)}, SLACK), (claim, at)
        return len(claims)

    with suppress(Obstacle):
        return within_context(at_every_size(problem), Deadline(20), run)
    return 0


def test_each_fact_and_each_bound_on_a_term_holds():
    counts = [
        facts_and_bounds(problem, tree, points)
        for problem, tree, _, points in map(drawn, range(60))
    ]
    assert sum(counts) > 300


def is_proved(problem, condition):
    return on_every_cell(
        problem, [], lambda kernel: kernel.entails((), [condition]), Deadline(20), thorough=False
    )


def worst_ratio(small, large, points):
    return max(value(small, at) / value(large, at) for at in points)


def test_a_constant_just_below_one_that_is_needed_is_never_proved():
    proved = 0
    for problem, small, large, points in map(drawn, range(100, 140)):
        if points and 1e-4 < (ratio := worst_ratio(small, large, points)) < 1e4:
            needed = sp.Rational(int(ratio * 10**9), 10**9)
            assert not is_proved(problem, sp.Le(small, needed * large * 999 / 1000, evaluate=False))
            proved += is_proved(
                problem, sp.Le(small, sp.ceiling(needed * 8) * large, evaluate=False)
            )
    assert proved >= 4


@pytest.mark.parametrize(
    ("claim", "assume", "is_true"),
    [
        ("2*sqrt(x*y) <= x + y", [], True),
        ("2*sqrt(x*y) < x + y", [], False),
        ("x^s <= 1", ["x <= 1"], True),
        ("x^s <= x", ["x <= 1"], False),
        ("x^s <= x", ["x <= 1", "s >= 1"], True),
        ("2^s*x <= 2*x", [], False),
        ("2^s*x <= 2*x", ["s <= 1"], True),
        ("(x + y)^s <= x^s + y^s", ["s <= 1"], True),
        ("(x + y)^s <= x^s + y^s", ["s <= 2"], False),
        ("1/(1 - x) <= 2", ["x <= 1/2"], True),
        ("1/(1 - x) < 2", ["x <= 1/2"], False),
        ("1/(1 - x) >= 1", ["x <= 1"], False),
        ("log(1/x) >= 0", ["x <= 1"], True),
        ("1/log(1/x) >= 0", ["x <= 1"], False),
        ("(1 - x)^y <= exp(-x*y)", ["x < 1"], True),
        ("exp(-x*y) <= (1 - x)^y", ["x < 1"], False),
    ],
)
def test_ties_poles_and_exponents(claim, assume, is_true):
    problem = as_problem(
        "x^s + y", keep=["x", "y"], assume=assume, claims=[{"when": claim, "rate": "1"}]
    )
    assert is_proved(problem, problem.claims[0].when.value) == is_true


@pytest.mark.parametrize(
    "text", ["factorial(x)", "binomial(x + y, y)", "binomial(x + 3, 3)", "y/factorial(x)"]
)
def test_factorials_and_binomials_lie_between_their_closed_forms(text):
    problem = as_problem(f"{text} + x*y", keep=["x", "y"])

    def run(context):
        enclosure = Enclosure(Known(context, context.sampler.pool[0]).algebra)
        return [enclosure.side(problem.bound.value, above) for above in (False, True)], enclosure

    (low, high), enclosure = within_context(at_every_size(problem), Deadline(20), run)
    sizes = [mp.mpf(k) for k in (0.01, 0.5, 1, 1.25, 2, 3, 10, 200)]
    points = [dict(zip(problem.keep, (a, b), strict=True)) for a in sizes for b in sizes]
    points = [at for at in points if all(holds(c, at) for c in enclosure.conditions)]
    assert len(points) > 30
    for at in points:
        assert holds(sp.Le(low, problem.bound.value, evaluate=False), at, SLACK)
        assert holds(sp.Le(problem.bound.value, high, evaluate=False), at, SLACK)

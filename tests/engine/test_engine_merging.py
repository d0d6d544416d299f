"""Cases with curved borders of high degree, against a linear programme solved in floats."""

import random

import pytest
import sympy as sp
from scipy.optimize import linprog

import symrates
from symrates.certificate.checker import verify

#: The powers of x, y, z and n in each term.
TERMS = [
    ("3", "0", "0", "-1"),
    ("-3/2 - a", "0", "0", "-1"),
    ("0", "1", "0", "-3*a/2"),
    ("0", "-a", "0", "-3*b/2"),
    ("0", "0", "3", "-3/2"),
    ("0", "0", "-1/2", "-b/2"),
    ("-1/2 - a", "-2", "0", "-1/2"),
    ("3*a", "-3 - a", "3/2", "-1/2"),
    ("-2", "0", "-1/2 - a", "-3*b"),
]


@pytest.fixture(scope="module")
def derivation():
    bound = " + ".join("x^({})*y^({})*z^({})*n^({})".format(*term) for term in TERMS)
    return symrates.derive(bound, tune=["x", "y", "z"], scale="n")


def at(expression, values):
    return expression.xreplace({x: values[x.name] for x in expression.free_symbols}).doit()


def test_each_rate_is_one_case_and_a_new_checker_agrees(derivation):
    rates = [case.rate for case in derivation.cases]
    assert len(set(rates)) == len(rates)
    assert sum(len(case.certificate.cells) for case in derivation.cases) > len(rates)
    verify(derivation)


def test_every_case_that_holds_gives_the_optimum_and_a_tuning_that_reaches_it(derivation):
    rng, met = random.Random(0), set()
    powers = [[sp.sympify(power) for power in term] for term in TERMS]
    for _ in range(30):
        values = {name: sp.Rational(rng.randint(1, 12), rng.randint(1, 12)) for name in "ab"}
        rows = [[at(power, values) for power in term] for term in powers]
        matrix = [[*map(float, row[:3]), -1] for row in rows]
        best = linprog([0, 0, 0, 1], matrix, [-float(row[3]) for row in rows], bounds=(None, None))
        cases = [case for case in derivation.cases if at(case.when, values)]
        assert cases
        for case in cases:
            logs = [-at(choice.alpha, values) for choice in case.tuning.values()] + [1]
            reached = max(sum(p * log for p, log in zip(row, logs, strict=True)) for row in rows)
            assert float(reached) == pytest.approx(best.fun)
            assert reached == -at(case.beta, values)
            met.add(case.rate)
    assert len(met) > 3

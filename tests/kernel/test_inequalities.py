"""The exact inequalities of literal.py hold, and true facts never contradict each other."""

import random
from contextlib import suppress
from itertools import product

import pytest
import sympy as sp
from kernel_support import SIZES, TINY, Sample, formula

from symrates.growth.exponents import NULL
from symrates.growth.terms import UNIT, Term
from symrates.kernel import literal
from symrates.kernel.literal import Comparison, is_absurd, no_less, variables_of
from symrates.obstacles import Undefined

pytestmark = pytest.mark.usefixtures("balls")

# `definition` compares a log with its values at 2, 2.72 and 16.
MARKS = [sp.Rational(mark) + step for mark in (2, "2.72", 16) for step in (-TINY, 0, TINY)]
PAIRS = {
    "sum": ("x + y", "x - y"),
    "min": ("min(x, y)", "min(x, y, 2)"),
    "max": ("max(x, y)", "max(x, y, 2)"),
    "ceil": ("ceil(x)", "ceil(y)"),
    "floor": ("floor(x)", "floor(y)"),
    "log": ("log(x)", "log(y)"),
    "exp": ("exp(x)", "exp(y)"),
}


def quantities(sample, texts):
    return variables_of([Comparison(tuple(sample.algebra.term(formula(t)) for t in texts), NULL)])


def check_definitions(kind):
    checked = 0
    for sizes in product(SIZES + MARKS, [1, sp.Rational(3, 2), 2]):
        sample = Sample(*sizes)
        variables = quantities(sample, PAIRS[kind])
        own = [fact for v in variables if v.kind == kind for fact in literal.definition(v)]
        assert all(map(sample.meets, [*own, *literal._monotone(variables)])), sample
        checked += len(own)
    assert checked > 50


@pytest.mark.parametrize("kind", PAIRS)
def test_a_quantity_obeys_its_definition_and_is_monotone(kind):
    check_definitions(kind)


def test_the_levels_are_far_apart_once_the_scale_is_large():
    sample = Sample(1, n_value=sp.exp(10**6))
    variables = quantities(sample, ["n", "log(n)"])
    facts = [*literal._monotone(variables), *(f for v in variables for f in literal.definition(v))]
    assert len(facts) == 3
    assert all(map(sample.meets, facts))


@pytest.mark.parametrize(
    ("kind", "false"),
    [
        ("ceil", lambda v, z: no_less([v], [z], strict=True)),
        ("floor", lambda v, z: no_less([v * 2], [z, UNIT])),
        ("log", lambda v, z: no_less([v * 2, UNIT], [z])),
        ("exp", lambda v, z: no_less([UNIT, z * 2], [v])),
    ],
)
def test_a_false_inequality_is_caught(monkeypatch, kind, false):
    true = literal.definition
    monkeypatch.setattr(
        literal, "definition", lambda v: [*true(v), false(Term.of(v), *v.arguments)]
    )
    with pytest.raises(AssertionError):
        check_definitions(kind)


SIDES = ["x", "y", "1", "2", "x*y", "x + y", "2*sqrt(x)", "x^a", "log(x)", "exp(y)", "floor(x)"]
SIDES += ["ceil(y)", "min(x, y)", "1/x + 1", "sqrt(2)*y"]


def test_facts_that_hold_at_some_values_are_not_absurd():
    rng = random.Random(0)
    for _ in range(60):
        sample, facts = Sample(*(sp.Rational(rng.choice(["1/2", 1, 2])) for _ in range(3))), []
        for _ in range(4):
            with suppress(Undefined):
                terms = sample.algebra.terms(
                    sp.Add(formula(rng.choice(SIDES)), -formula(rng.choice(SIDES)))
                )
                facts.append(Comparison(terms, sample.signs(terms) | rng.choice([0, NULL])))
        assert not is_absurd(sample.point, facts), (facts, sample)


@pytest.mark.parametrize(
    "positive",
    [("x - 2", "1 - x"), ("x^a - y", "y/2 - x^a"), ("2*sqrt(x*y) - x - y",), ("log(x) - x + 1",)],
)
def test_a_contradiction_in_constants_is_found(positive):
    sample = Sample(3)
    facts = [no_less(sample.algebra.terms(formula(text)), [], strict=True) for text in positive]
    assert is_absurd(sample.point, facts)

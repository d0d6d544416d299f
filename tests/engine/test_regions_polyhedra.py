"""Elimination over the monomials, against z3."""

import random

import pytest
import sympy as sp
from flint import fmpq_mpoly_ctx
from test_engine_reals import SIGNS, is_empty_for_z3

from symrates.growth.exponents import NEGATIVE, POSITIVE, Factor, Junction
from symrates.regions.polyhedra import Polyhedra, TooMany
from symrates.regions.polynomials import Polynomials
from symrates.regions.trees import holds_at, literal, mapped

X, Y, Z, _ = fmpq_mpoly_ctx.get(("g", 4), "deglex").gens()


def random_region(rng, monomials):
    """Small coefficients make borders coincide and meet in threes."""
    sums = (sum(rng.choice([-2, -1, 0, 0, 0, 1, 1]) * m for m in monomials) for _ in range(6))
    factors = [Factor(f) for f in (*sums, X - Y) if not f.is_constant()]

    def region(every, depth):
        if not depth:
            return {rng.choice(factors): rng.choice(SIGNS)}
        members = (region(not every, rng.randrange(depth)) for _ in range(5 if every else 2))
        return Junction(every, tuple(members))

    return region(rng.random() < 0.9, 3)


def verdicts(monomials, seeds):
    """For each region: whether it is proved empty, a point is found in it, and z3 finds none."""
    for seed in seeds:
        rng = random.Random(seed)
        region = random_region(rng, monomials)
        generators = [sp.Symbol(name, positive=rng.choice([True, None])) for name in "xyze"]
        tree = mapped(region, literal)
        try:
            point = Polyhedra(Polynomials.of(generators)).candidate(tree, int)
        except TooMany:
            continue
        assert all(c > 0 for c, g in zip(point or (), generators, strict=False) if g.is_positive)
        is_found = point is not None and holds_at(tree, point)
        yield point is None, is_found, is_empty_for_z3(region, generators)


@pytest.mark.parametrize("monomials", [(X**0, X), (X**0, X, Y), (X**0, X, Y, Z)])
def test_a_linear_region_is_decided(monomials):
    results = list(verdicts(monomials, range(150)))
    assert set(results) == {(True, False, True), (False, True, False)}


@pytest.mark.parametrize(
    "monomials", [(X**0, X, Y, X * Y), (X**0, X, X**2, X**3), (X, X * Y, X * Z, Y * Z, Z)]
)
def test_a_curved_region_is_called_empty_only_if_it_is(monomials):
    results = [for_z3 for is_empty, _, for_z3 in verdicts(monomials, range(150)) if is_empty]
    assert False not in results
    assert len(results) > 20


def test_only_a_positive_generator_multiplies_a_condition():
    region = mapped({Factor(Y - 1): POSITIVE, Factor(X * Y - X): NEGATIVE}, literal)
    assert Polyhedra(Polynomials([True] * 4)).candidate(region, int) is None
    assert Polyhedra(Polynomials([False, True, True, True])).candidate(region, int)


def test_many_monomials_are_left_to_other_methods():
    with pytest.raises(TooMany):
        Polyhedra(Polynomials([True] * 4)).candidate(literal(Factor((X + Y + 1) ** 3 - Z), 1), int)

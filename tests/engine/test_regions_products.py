"""Proofs of emptiness by products of conditions, against z3."""

import random

import pytest
import sympy as sp
from flint import fmpq_mpoly_ctx
from test_engine_reals import compare_with_z3, is_empty_for_z3, random_question

from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE, Factor
from symrates.regions import rays, reals
from symrates.regions.polynomials import Polynomials
from symrates.regions.products import Products

X, Y, _ = fmpq_mpoly_ctx.get(("g", 3), "deglex").gens()


def cores(seeds, size):
    for seed in seeds:
        rng = random.Random(seed)
        cube, _ = random_question(rng, size)
        generators = [sp.Symbol(f"a{i}", positive=rng.random() < 0.9 or None) for i in range(4)]
        generators = generators[: size + 1]
        if core := Products(Polynomials.of(generators)).core(cube, 1 + seed % 3, int):
            assert core.items() <= cube.items()
            yield core, generators


@pytest.mark.parametrize("size", [2, 3])
def test_z3_finds_no_point_in_a_core(size):
    verdicts = [is_empty_for_z3(*found) for found in cores(range(300), size)]
    assert False not in verdicts
    assert verdicts.count(True) > 50


def test_a_wrong_proposal_proves_nothing_false(monkeypatch):
    rng = random.Random(0)

    def guess(blocks, *_):
        width, size = sum(block.shape[1] for block in blocks), rng.randint(0, 2)
        return rng.choices(range(width), k=size + 1), rng.choices(range(len(blocks[0])), k=size)

    monkeypatch.setattr(rays, "ray", guess)
    verdicts = [is_empty_for_z3(*found) for found in cores(range(600), 2)]
    assert verdicts
    assert False not in verdicts


def test_weak_conditions_that_meet_on_a_curve_are_no_contradiction():
    products = Products(Polynomials([True] * 3))
    first, second, both = Factor(X - Y), Factor(X * Y - 1), Factor(X * (X - Y) + X * Y - 1)
    cube = {first: POSITIVE | NULL, second: POSITIVE | NULL, both: NEGATIVE | NULL}
    assert products.core(cube, 2, int) is None
    assert products.core({**cube, both: NEGATIVE}, 1, int)


def test_a_generator_that_may_be_negative_is_no_multiplier():
    cube = {Factor(Y - 1): POSITIVE, Factor(X * Y - X + 1): NEGATIVE}
    assert Products(Polynomials([True] * 3)).core(cube, 1, int) == cube
    assert Products(Polynomials([False, True, True])).core(cube, 1, int) is None


@pytest.mark.parametrize("size", [2, 3])
def test_emptiness_agrees_with_z3_when_products_are_tried_at_once(monkeypatch, size):
    monkeypatch.setattr(reals, "_WORK_BEFORE_NUMPY", 0)
    assert 5 < sum(compare_with_z3(seed, size) for seed in range(100, 140)) < 38

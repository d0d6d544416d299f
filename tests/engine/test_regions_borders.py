"""The borders of hard cubes, against z3."""

import random
from itertools import combinations

import pytest
import sympy as sp
from flint import fmpq
from test_engine_reals import is_empty_for_z3

from symrates.deadline import Deadline
from symrates.growth.exponents import ANY_SIGN, NULL
from symrates.regions import probes, reals
from symrates.regions.borders import borders_of
from symrates.regions.point import Point
from symrates.regions.sampling import Sampler
from symrates.regions.space import Space, bit


def cube_around(space, point, polynomials, is_weak=lambda: True):
    factors = (f for p in polynomials for f, _ in space.polynomials.factorise(p)[1])
    return {f: bit(point.factor_sign(f)) | NULL * is_weak() for f in factors}


def random_cell(seed, size):
    """Many of its conditions meet in threes, as the minors of one matrix do."""
    rng = random.Random(seed)
    positive = seed % 4 > 0 or None
    space = Space(sp.symbols(f"a:{size}", positive=positive), [], Deadline(60))
    symbols = space.ring.gens()[:size]

    def line():
        return sum(rng.randint(-3, 3) * x for x in symbols) + rng.choice([-3, -1, 1, 2])

    curves = [line() * line() + line() for _ in range(3)]
    curves += [p * rng.choice([-2, 1, 3]) + q for p, q in combinations(curves, 2)]
    curves += [line(), curves[0] + line()]
    inner = Point(space, [fmpq(rng.randint(100, 3000), 1009) for _ in symbols])
    return Sampler(space), cube_around(space, inner, curves, lambda: rng.random() < 0.8), inner


def assert_few_and_enough(sampler, cube, inner):
    borders, generators = borders_of(sampler, cube, inner, {}), sampler.space.generators
    assert borders.items() <= cube.items()
    for factor, signs in cube.items():
        breach = {**borders, factor: ANY_SIGN - signs}
        assert is_empty_for_z3(breach, generators) in (factor not in borders, None)
    return len(cube) - len(borders)


@pytest.mark.parametrize(("size", "seeds"), [(2, 10), (3, 1)])
@pytest.mark.parametrize("work", [0, 10**9])
def test_they_imply_the_cube_and_each_is_needed(monkeypatch, work, size, seeds):
    monkeypatch.setattr(reals, "_WORK_BEFORE_NUMPY", work)
    dropped = [assert_few_and_enough(*random_cell(seed, size)) for seed in range(seeds)]
    assert sum(dropped) >= seeds


def test_wrong_probes_change_nothing(monkeypatch):
    rng = random.Random(0)

    def guess(_, inner):
        return [[fmpq(rng.randint(-999, 3000), 1013) for _ in inner] for _ in range(5)]

    monkeypatch.setattr(reals, "_WORK_BEFORE_NUMPY", 0)
    monkeypatch.setattr(probes, "points_beyond", guess)
    assert sum(assert_few_and_enough(*random_cell(seed, 2)) for seed in range(1, 8))


@pytest.mark.parametrize("size", [fmpq(1), fmpq(10**400), fmpq(1, 10**400)])
def test_probes_find_each_side_of_a_square_or_else_nothing(size):
    space = Space(sp.symbols("a b", positive=True), [], Deadline(60))
    a, b, _ = space.ring.gens()
    inner = Point(space, [size * 3 / 2] * 2)
    sides = [x - k * size for x in (a, b) for k in (1, 2)]
    cube = cube_around(space, inner, [*sides, a * b - 9 * size**2])
    found = [Point(space, point) for point in probes.points_beyond(cube, inner.coordinates)]
    alone = {f for point in found if len(broken := point.breaks(cube)) == 1 for f in broken}
    assert alone == (set([*cube][:4]) if size == 1 else set())


def test_the_work_is_the_same_in_every_run():
    def work(seed):
        sampler, cube, inner = random_cell(seed, 3)
        borders_of(sampler, cube, inner, {})
        return sampler.space.reals.work, [point.coordinates for point in sampler.frontier]

    assert all(work(seed) == work(seed) for seed in range(6))

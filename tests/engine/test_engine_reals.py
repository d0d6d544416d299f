"""The decision procedure for regions and its algebraic numbers, against z3 and SymPy."""

import itertools
import random

import pytest
import sympy as sp
import z3
from flint import fmpq, fmpq_mpoly_ctx, fmpz_poly

from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE, Factor, Junction
from symrates.regions import polyhedra
from symrates.regions.algebraic import exact_value, in_one_field
from symrates.regions.facets import Sweep
from symrates.regions.polynomials import Polynomials
from symrates.regions.reals import Reals, outside_of
from symrates.regions.roots import real_roots
from symrates.regions.strata import Effort, Strata
from symrates.regions.trees import literal, mapped

SIGNS = [NEGATIVE, POSITIVE, NULL, NEGATIVE | POSITIVE, *[NEGATIVE | NULL, POSITIVE | NULL] * 3]
EVERYWHERE = Junction(True, ())


def random_factors(rng, size):
    """Some are combinations of the others, so that they meet in threes, touch or are reducible."""
    symbols = fmpq_mpoly_ctx.get(("g", size + 1), "deglex").gens()[:size]

    def polynomial():
        terms = (rng.choice([1, *symbols]) * rng.choice(symbols) for _ in range(3))
        return sum(rng.randint(-3, 3) * term for term in terms) + rng.randint(-3, 3)

    p, q, r = polynomial(), polynomial(), polynomial()
    x = rng.choice(symbols)
    related = [p + q, p - 2 * q, p + x * q, p + (x - 1) ** 2, p * (x - 1), p * p + (x - 2) ** 2]
    return [Factor(f) for f in (p, q, r, *rng.sample(related, 2)) if not f.is_constant()]


def random_question(rng, size):
    factors = random_factors(rng, size)

    def cube(length):
        return {f: rng.choice(SIGNS) for f in rng.sample(factors, min(length, len(factors)))}

    return cube(rng.randint(1, 5)), [cube(rng.randint(1, 2)) for _ in range(rng.randint(0, 4))]


def holds(region, values, every, some, has_sign):
    if isinstance(region, Junction):
        members = [holds(m, values, every, some, has_sign) for m in region.members]
        return (every if region.every else some)(members)
    conditions = []
    for factor, signs in region.items():
        value = 0
        for powers, term in factor.polynomial.terms():
            term = int(term)
            for x, power in zip(values, powers, strict=False):
                for _ in range(power):
                    term = term * x
            value = value + term
        tests = zip((NEGATIVE, NULL, POSITIVE), has_sign(value), strict=True)
        conditions.append(some([test for sign, test in tests if sign & signs]))
    return every(conditions)


def is_empty_for_z3(region, generators):
    unknowns = [z3.Real(g.name) for g in generators]
    solver = z3.Tactic("qfnra-nlsat").solver()
    solver.set("timeout", 500)
    solver.add([x > 0 for x, g in zip(unknowns, generators, strict=True) if g.is_positive])
    solver.add(holds(region, unknowns, z3.And, z3.Or, lambda v: (v < 0, v == 0, v > 0)))
    return {"unsat": True, "sat": False}.get(str(solver.check()))


def contains(region, point):
    values = [sp.Rational(exact_value(c).evalf(60)) for c in point]
    tiny = sp.Rational(1, 10**40)
    return holds(region, values, all, any, lambda v: (v < -tiny, abs(v) <= tiny, v > tiny))


def compare_with_z3(seed, size, question=None):
    rng = random.Random(seed)
    inside, outside = question or random_question(rng, size)
    region = Junction(True, (inside, *map(outside_of, outside)))
    generators = [sp.Symbol(f"a{i}", positive=rng.choice([True, None])) for i in range(size + 1)]
    reals, other = (Reals(generators, EVERYWHERE, lambda: 60) for _ in range(2))
    reals.is_hard = other.is_hard = lambda *_: True
    point = reals.find(inside, outside)
    assert is_empty_for_z3(region, generators) in (point is None, None)
    assert other.is_empty(inside, outside, insist=True) == (point is None)
    if point is not None:
        assert contains(region, point)
        pairs = zip(point, generators, strict=False)
        assert all(exact_value(c).evalf() > 0 for c, g in pairs if g.is_positive)
    return point is None


@pytest.fixture(params=["with polyhedra", "strata alone"])
def each_method(request, monkeypatch):
    if request.param == "strata alone":
        monkeypatch.setattr(polyhedra, "_MOST_MONOMIALS", 0)


@pytest.mark.usefixtures("each_method")
@pytest.mark.parametrize("size", [1, 2, 3])
def test_emptiness_agrees_with_z3_and_each_point_found_is_in_its_region(size):
    assert 8 < sum(compare_with_z3(seed, size) for seed in range(60)) < 55


@pytest.mark.usefixtures("each_method")
@pytest.mark.parametrize("size", [2, 3])
def test_a_missing_cell_is_found_and_a_whole_cover_is_proved(size):
    rng = random.Random(size)
    for _ in range(6):
        factors = {
            str(f): f for p in random_factors(rng, size) for f, _ in p.polynomial.factor()[1]
        }
        factors = list(map(Factor, factors.values()))[:3]
        sides = itertools.product([NEGATIVE | NULL, POSITIVE | NULL], repeat=len(factors))
        cells = [dict(zip(factors, signs, strict=True)) for signs in sides]
        generators = sp.symbols(f"a:{size + 1}", positive=True)
        reals = Reals(generators, EVERYWHERE, lambda: 60)
        for missing in cells:
            others = [cell for cell in cells if cell is not missing]
            rest = Junction(True, tuple(map(outside_of, others)))
            point = Reals(generators, EVERYWHERE, lambda: 60).find({}, others)
            assert is_empty_for_z3(rest, generators) in (point is None, None)
            assert point is None or contains(missing, point)
        assert reals.is_empty({}, cells, insist=True)


def test_a_point_that_only_touches_the_region_is_found():
    x, y, _ = fmpq_mpoly_ctx.get(("g", 3), "deglex").gens()
    disc, touching = Factor(x**2 + y**2 - 1), Factor(x**2 + 2 * x * y + y**2 - 2)
    reals = Reals(sp.symbols("x y e", positive=True), EVERYWHERE, lambda: 60)
    point = reals.find({disc: NEGATIVE | NULL, touching: POSITIVE | NULL})
    assert [exact_value(c) for c in point] == [1 / sp.sqrt(2)] * 2
    assert reals.is_empty({disc: NEGATIVE | NULL, touching: POSITIVE})


def test_a_proved_implication_is_not_searched_for_again():
    x, y, _ = fmpq_mpoly_ctx.get(("g", 3), "deglex").gens()
    small, medium, large = (Factor(x**2 + y**2 - radius) for radius in (1, 2, 3))
    calls = []
    reals = Reals(sp.symbols("x y e"), EVERYWHERE, lambda: calls.append(1) or 60)
    assert reals.is_empty({small: NEGATIVE, medium: POSITIVE | NULL})
    assert reals.is_empty({medium: NEGATIVE, large: POSITIVE | NULL})
    calls.clear()
    assert reals.is_empty({small: NEGATIVE}, [{large: NEGATIVE}], insist=True)
    assert not calls
    assert not reals.is_empty({large: NEGATIVE}, [{small: NEGATIVE}], insist=True)


@pytest.mark.parametrize("seed", range(10))
def test_real_roots_are_those_that_sympy_finds(seed):
    rng = random.Random(seed)
    coefficients = [rng.randint(1, 99) * rng.choice([-1, 1, 1000]) for _ in range(9)]
    roots = real_roots(fmpz_poly(coefficients), None, positive=False, tick=int)
    expected = sp.Poly(coefficients[::-1], sp.Dummy()).real_roots()
    assert len(roots) == len(expected)
    for root, true in zip(roots, expected, strict=True):
        root.narrow(80)
        assert root.high - root.low <= fmpq(1, 2**80)
        assert sp.Rational(str(root.low)) < true.evalf(60) < sp.Rational(str(root.high))


def test_algebraic_numbers_compare_exactly():
    two, three, half = in_one_field([sp.sqrt(2), sp.sqrt(3), sp.Rational(1, 2)])
    assert (two + three) * (three - two) == 1
    assert 1 / two == half * two
    assert two * 10**60 > int(sp.sqrt(2) * 10**60)
    assert two * 10**60 < int(sp.sqrt(2) * 10**60) + 1
    assert exact_value((two - three).as_root()).evalf(30) == (sp.sqrt(2) - sp.sqrt(3)).evalf(30)


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_sweep_along_any_axis_finds_a_solid_gap_just_when_z3_does(size):
    effort, found = Effort(int, ask_z3=None), 0
    for seed in range(40):
        rng = random.Random(seed)
        generators = [sp.Symbol(f"a{i}", positive=rng.choice([True, None])) for i in range(4)]
        polynomials = Polynomials.of(generators[: size + 1])
        factorisations = (polynomials.factorise(f.polynomial) for f in random_factors(rng, size))
        factors = list(dict.fromkeys(f for _, powers in factorisations for f, _ in powers))
        factors = [factor for factor in factors if not polynomials.has_fixed_sign(factor)]
        inside = {factors[0]: rng.choice([NEGATIVE, POSITIVE])} if seed % 2 else {}
        cubes = [
            {f: rng.choice([NEGATIVE, POSITIVE]) | NULL for f in rng.choices(factors, k=2)}
            for _ in range(6)
        ]
        gap = Junction(True, (inside, *map(outside_of, cubes)))
        is_empty = is_empty_for_z3(gap, generators[: size + 1])
        for axis in range(size):
            sweep = Sweep(Strata(polynomials), polynomials, mapped(inside, literal), axis)
            # What was closed under other cubes must not be taken for closed under these.
            sweep.uncovered_point([*cubes, {factors[-1]: NEGATIVE}], effort)
            point = sweep.uncovered_point(cubes, effort)
            assert is_empty in (point is None, None)
            assert point is None or contains(gap, point)
        found += not is_empty
    assert 4 < found < 36


def on_two_surfaces(seed):
    """A question about a curve in space, with a point planted on it, at times a singular one."""
    rng = random.Random(seed)
    x, y, z = fmpq_mpoly_ctx.get(("g", 4), "deglex").gens()[:3]
    steps = [x - rng.randint(1, 2), y - rng.randint(1, 2), z - 1]

    def through_the_point(is_singular):
        bends = [rng.choice([-2, -1, 1, 2]) * step**2 for step in steps]
        bends += [rng.randint(-1, 1) * a * b for a, b in itertools.combinations(steps, 2)]
        return sum(bends) + (0 if is_singular else sum(rng.randint(-2, 2) * s for s in steps))

    cube = {Factor(through_the_point(rng.random() < 0.4)): NULL for _ in range(2)}
    for _ in range(rng.randint(1, 4)):
        side = through_the_point(False) if rng.random() < 0.5 else rng.choice(steps) + steps[0]
        cube[Factor(side + rng.choice([0, 0, 1, -3]))] = rng.choice(SIGNS)
    return cube, []


def test_a_curve_in_space_is_searched_by_its_shadows_as_z3_would(monkeypatch):
    shadows = []
    by_shadows = Strata._by_shadows
    monkeypatch.setattr(Strata, "_by_shadows", lambda *a: shadows.append(1) or by_shadows(*a))
    assert 4 < sum(compare_with_z3(seed, 3, on_two_surfaces(seed)) for seed in range(24)) < 20
    assert len(shadows) > 20


def test_a_singular_surface_whose_slopes_all_factor():
    x, y, z = (g - 1 for g in fmpq_mpoly_ctx.get(("g", 4), "deglex").gens()[:3])
    axes = Factor(x**2 * y**2 + y**2 * z**2 + x**2 * z**2)
    off_two_axes = {axes: NULL, Factor(x): POSITIVE}
    assert not compare_with_z3(0, 3, (off_two_axes, []))
    assert compare_with_z3(0, 3, (off_two_axes | {Factor(y + z): POSITIVE}, []))


def test_a_remainder_that_is_a_multiple_of_its_generator():
    x, y, z = fmpq_mpoly_ctx.get(("g", 4), "deglex").gens()[:3]
    first = x**2 + y**2 + z**2 + 1 - 5 * x * y * z
    second = first + ((x + y + 1) ** 6 - 1000) * z
    assert not compare_with_z3(0, 3, ({Factor(first): NULL, Factor(second): NULL}, []))

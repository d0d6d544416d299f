"""The covering and the algebraic numbers, against z3 and SymPy."""

import random

import pytest
import sympy as sp
from flint import fmpq_mpoly_ctx

from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE, Factor, Junction
from symrates.regions.algebraic import exact_value, in_one_field
from symrates.regions.reals import Reals

SIGNS = [NEGATIVE, POSITIVE, NEGATIVE, POSITIVE, NEGATIVE | NULL, POSITIVE | NULL]


def random_region(rng, size):
    ring = fmpq_mpoly_ctx.get(("g", size + 1), "deglex")
    symbols = ring.gens()[:size]

    def factor():
        while True:
            terms = (rng.choice([1, *symbols]) * rng.choice(symbols) for _ in range(3))
            polynomial = sum(rng.randint(-3, 3) * term for term in terms) + rng.randint(-3, 3)
            if not polynomial.is_constant():
                return Factor(polynomial.factor()[1][0][0])

    factors = [factor() for _ in range(4)]
    clauses = (
        Junction(
            False, tuple({rng.choice(factors): rng.choice(SIGNS)} for _ in range(rng.randint(1, 2)))
        )
        for _ in range(6)
    )
    return Junction(True, tuple(clauses))


def contains(region, point):
    if isinstance(region, Junction):
        return (all if region.every else any)(contains(m, point) for m in region.members)
    ((factor, signs),) = region.items()
    terms = factor.polynomial.terms()
    value = sum(
        sp.Rational(str(c)) * sp.prod(x ** int(k) for x, k in zip(point, powers, strict=False))
        for powers, c in terms
    )
    value = value.evalf(60, chop=1e-40)
    return bool(signs & (POSITIVE if value > 0 else NEGATIVE if value < 0 else NULL))


@pytest.mark.parametrize("size", [1, 2, 3])
def test_the_covering_agrees_with_z3(size, monkeypatch):
    rng = random.Random(size)
    empty = []
    for _ in range(60):
        region = random_region(rng, size)
        reals = Reals(sp.symbols(f"a:{size + 1}"), Junction(True, ()), lambda: 60)
        monkeypatch.setattr(reals, "is_hard", lambda *_: False)
        empty.append(reals.find(region) is None)
        monkeypatch.setattr(reals, "is_hard", lambda *_: True)
        point = reals.find(region)
        assert (point is None) == empty[-1] == reals.is_empty(region, insist=True)
        assert point is None or contains(region, [exact_value(c) for c in point])
    assert 10 < sum(empty) < 50


def test_algebraic_numbers_compare_exactly():
    two, three, half = in_one_field([sp.sqrt(2), sp.sqrt(3), sp.Rational(1, 2)])
    assert (two + three) * (three - two) == 1
    assert 1 / two == half * two
    assert two * 10**60 > int(sp.sqrt(2) * 10**60)
    assert two * 10**60 < int(sp.sqrt(2) * 10**60) + 1

"""The short cuts in `nodes` build the trees that SymPy builds."""

import random

import sympy as sp

from symrates.problem.nodes import power, product, symbols_in

x, y, a = sp.symbols("x y a", positive=True)
z = sp.Symbol("z", real=True)
BASES = [x, y, z, x + y, x - z, 2 * x, x * y / 3, -x, x * z, 2 * x * (x + y), sp.log(x)]
BASES += [sp.sqrt(x), sp.sqrt(2) * y, 1 / (x + 1), sp.sqrt(x + y) * y, sp.S(6), sp.S.Half, 1 / z]
BASES += [sp.sqrt(x - z), (x + y) ** a, x**a * z, (x * y) ** (a + 1), 2**a * x]
BASES += [x**a, x ** (a - 1), x ** (-2 * a) * y, x**z * (1 + y**a), z**a, x ** sp.sqrt(z) * y]
NUMBERS = [sp.Rational(text) for text in ("0", "1", "-1", "2", "-3", "1/2", "-1/2", "3/2", "2/3")]


def test_a_numerical_power_is_that_of_sympy():
    for base in BASES:
        for exponent in NUMBERS:
            assert power(base, exponent) == base**exponent


def test_a_product_is_that_of_sympy():
    rng = random.Random(0)
    factors = [base**exponent for base in BASES for exponent in NUMBERS] + [x**a, (x + y) ** -a]
    for _ in range(2000):
        chosen = rng.sample(factors, rng.randint(1, 4))
        assert product(chosen) == sp.Mul(*chosen)
        assert symbols_in(product(chosen)) == sp.Mul(*chosen).free_symbols

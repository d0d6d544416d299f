"""Each step of algebra.py is an identity, and a formula has a term just where it has a value."""

import random
from itertools import product

import pytest
import sympy as sp
from kernel_support import SIZES, NoValue, Sample, a, formula, n, setting, sign, x, y

from symrates.growth.terms import NOUGHT, UNIT
from symrates.kernel.algebra import Algebra
from symrates.kernel.setting import without_logs
from symrates.obstacles import Undefined
from symrates.problem.nodes import node
from symrates.regions.space import NewAtoms

pytestmark = pytest.mark.usefixtures("balls")

MODERATE = [size for size in SIZES if size <= 16]
FORMULAS = {
    "sum": ["x + 2*y", "2*x + a*x", "x - y", "1/x - 1/(x + y)", "(x + 1)^2 - x^2 - 2*y", "x^a - x"],
    "power": ["(x - 1)^3", "(x - 1)^-2", "(x - y)^a", "(12*x)^(1/2)", "(x - 1)^(a - 1)"],
    "varying power": ["x^y", "(x - 1)^(y - 1)", "2^x*3^-x", "n^(x - y)", "(1 - 1/x)^(2*y)"],
    "log": ["log(x)", "log(x^2/y^2)", "log(1/x)", "log(x - 1)", "log(x^a)", "log(log(x))"],
    "logs": ["log(x) - 2*log(y)", "log(y*exp(x))", "log(log(n^2))", "log(n*x) - log(n)"],
    "exp": ["exp(2*x - a*y)", "exp(x*log(2*n))", "exp((x + 1)^2)", "exp(x) - 1 + y"],
    "extreme": ["min(x, y)", "max(x - 1, 1 - y)", "min(-x, -y, -2)", "abs(x - y)", "max(n^a, n)"],
    "rounding": [
        "floor(x)",
        "ceil(x)",
        "floor(y - x)",
        "ceil(y - x)",
        "ceil(log(x))",
        "1/floor(x)",
    ],
}


def check_term(tree, sample):
    try:
        expected = sample.formula(tree)
    except NoValue:
        with pytest.raises(Undefined):
            sample.algebra.term(tree)
        return
    term = sample.algebra.term(tree)
    assert term.sign == sign(expected), (tree, sample)
    assert sample.sum(term).overlaps(expected), (tree, sample)
    assert sample.formula(setting().expression(term)).overlaps(expected), (tree, sample)


def check_rule(rule):
    rng = random.Random(rule)
    for text, size in product(FORMULAS[rule], MODERATE if "exp" in rule else SIZES):
        for other in (size if size <= 16 else 1, rng.choice(MODERATE)):
            check_term(formula(text), Sample(size, other, rng.choice([sp.S.Half, 1, 2])))


@pytest.mark.parametrize("rule", FORMULAS)
def test_a_term_has_the_value_of_its_formula(rule):
    check_rule(rule)


def random_tree(rng, depth):
    if not depth:
        return rng.choice([x, x, y, y, sp.S.One, sp.Integer(2), sp.S.Half])
    first, second = (random_tree(rng, rng.randrange(depth)) for _ in range(2))
    return rng.choice(
        [
            *(node(head, [first, second]) for head in (sp.Add, sp.Mul, sp.Min, sp.Max)),
            *(node(head, [first]) for head in (sp.log, sp.floor, sp.ceiling)),
            *[node(sp.Add, [first, node(sp.Mul, [sp.S.NegativeOne, second])])] * 3,
            node(sp.Pow, [first, rng.choice([*map(sp.Rational, (-1, 2, 3, "1/2")), a, y])]),
            node(sp.exp, [node(sp.Min, [first, sp.Integer(5)])]),
        ]
    )


def test_so_has_the_term_of_a_random_formula():
    rng, checked = random.Random(0), 0
    for _ in range(400):
        sample = Sample(*(sp.Rational(rng.choice(["1/2", 1, 2, 3])) for _ in range(3)))
        try:
            check_term(random_tree(rng, 4), sample)
            checked += 1
        except NewAtoms:  # a constant such as log(log(2)) decides a sign
            continue
    assert checked > 350


@pytest.mark.parametrize(
    "text",
    [
        "x/(1 + x) - 1 + 1/y",
        "log(x) - 2*log(y) + 1",
        "y*exp(-x) - 1",
        "exp(x) - exp(2*y)",
        "x^a*y - x*y",
        "(x + y)^2 - 4*x*y",
        "y*log(x) - y*log(2)",
    ],
)
def test_rearranging_keeps_a_value_or_a_sign(text):
    for sizes in product([sp.S.Half, 1, 2, SIZES[6]], [sp.S.Half, 1, 2], [1, 2]):
        sample = Sample(*sizes)
        algebra, expected = sample.algebra, sample.formula(formula(text))
        terms = algebra.terms(formula(text))
        factor, rest = algebra.cancelled(terms)
        assert (sample.sum(factor) * sample.sum(*rest)).overlaps(expected)
        assert sample.sum(*algebra.expanded(terms, logs=True)).overlaps(expected)
        assert {sign(sample.sum(*same)) for same in algebra.same_sign(terms)} == {sign(expected)}


def test_a_condition_in_logs_is_the_same_without_them():
    condition = sp.Le(sp.log(x) - sp.log(n) / 30, 2 * sp.log(y), evaluate=False)
    assert not without_logs(condition).has(sp.log)
    for sizes in product([*SIZES, 10, 40], SIZES[:4]):
        forms = condition, without_logs(condition)
        assert len({sign(Sample(*sizes).formula(c.lhs - c.rhs)) for c in forms}) == 1


def _floor_is_positive(self, argument, upwards, true=Algebra._rounded):
    return true(self, argument, upwards) or UNIT


def _zero_to_any_power_is_zero(self, tree, true=Algebra._power):
    return true(self, tree) if self.term(tree.base) else NOUGHT


def _log_is_positive(self, argument, true=Algebra.log):
    return abs(true(self, argument))


@pytest.mark.parametrize(
    ("rule", "name", "false"),
    [
        ("rounding", "_rounded", _floor_is_positive),
        ("power", "_power", _zero_to_any_power_is_zero),
        ("log", "log", _log_is_positive),
    ],
)
def test_a_false_identity_is_caught(monkeypatch, rule, name, false):
    monkeypatch.setattr(Algebra, name, false)
    with pytest.raises((AssertionError, pytest.fail.Exception)):
        check_rule(rule)

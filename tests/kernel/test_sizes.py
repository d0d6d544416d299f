"""Each size is within constant factors of its term, and each row holds up to a constant factor."""

from itertools import product

import pytest
import sympy as sp
from flint import fmpq
from kernel_support import HUGE, SIZES, TINY, NoValue, Sample, formula, setting, sign

from symrates.growth.forms import Form
from symrates.growth.rows import Row
from symrates.growth.terms import UNIT, scaled
from symrates.kernel import comparable
from symrates.kernel.branch import Branch, Statement
from symrates.kernel.literal import Comparison
from symrates.kernel.orders import Orders
from symrates.kernel.taylor import raised, remainder
from symrates.obstacles import Undefined

pytestmark = pytest.mark.usefixtures("balls")

FORMULAS = {
    "sum": ["(x + y)^2", "1/(x + y)", "(x + 1/n)^(a - 1)", "n^a + n*log(n)"],
    "difference": ["x - y", "n - log(n)", "x^a - 1", "exp(x) - 1", "sqrt(x + 1) - sqrt(x)"],
    "root": [
        "1 - sqrt(1 - 1/x)",
        "2 - sqrt(1 + x)",
        "sqrt((x + 1)/(x - 1)) - 1",
        "(y + 1/x)^a - 1",
    ],
    "taylor": [
        "exp(x) - 1 - x",
        "exp(-x/y) - 1 + x/y",
        "x - log(1 + x)",
        "(1 + x)*log(1 + x) - x",
        "x - 1 - log(x)",
        "-log(1 - 1/x) - 1/x",
        "exp(x) + exp(-x) - 2",
        "exp(2*x/y)/2 - exp(x/y) + 1/2",
    ],
    "min": ["min(x, y)", "1/min(x, n, 2)", "min(n, n^a)"],
    "max": ["max(x, y)", "1/max(x, 1/x)"],
    "ceil": ["ceil(x)", "ceil(x*y)/y"],
    "floor": ["floor(x)", "floor(x/y)"],
    "log": ["log(x)", "log(1 + x)", "log(n*x)/log(y + 1)", "log(n^a + 2)", "log(log(2 + x))"],
    "exp": ["exp(x)", "exp(-x/y)", "exp(1/n)", "exp(x)*log(1 + y)"],
    "exponent": [
        "exp(ceil(x))",
        "exp(-y*floor(x))",
        "exp(sqrt(x + y))",
        "exp(x/(1 + y))",
        "(1 + 1/x)^y",
        "(1 - 1/x)^y",
        "(x + n)^y",
    ],
}
PAIRS = [*product(SIZES, [1, HUGE]), *((size, size) for size in SIZES), (10**15, HUGE), (2, TINY)]


def check_sizes(rule):
    checked = 0
    for i, (text, sizes) in enumerate(product(FORMULAS[rule], PAIRS)):
        sample = Sample(*sizes, (sp.S.Half, 1, 2)[i % 3])
        # That rule is used only once a tuning is put in.
        sample.algebra.values = {sp.Dummy(): sp.S.One} if rule == "root" else {}
        try:
            term = sample.algebra.term(formula(text))
        except Undefined:
            continue
        if term:
            orders = Orders(sample.algebra, lambda _: [])
            size = orders.size(term)
            error = sample.log_of(orders, orders.order(term)) - abs(sample.sum(term)).log()
            assert abs(error) < 2, (text, sample)
            for row in orders.background([Row(form, Form()) for form in size]):
                assert sample.obeys(orders, row), (text, sample, row)
            checked += 1
    assert checked > 30


@pytest.mark.parametrize("rule", FORMULAS)
def test_a_size_and_the_rows_that_define_it_are_right(rule):
    check_sizes(rule)


def _ceiling_is_its_argument(self, variable, true=Orders._rule):
    return self.size(*variable.arguments) if variable.kind == "ceil" else true(self, variable)


def _log_is_never_small(self, argument):
    return (self.slow(self.named(self.order(argument))),)


def _nothing_cancels(self, variable):
    return self.size(*variable.arguments)


def _main_term_lies_on_the_other_side(self, factor, true=Orders._main_term):
    found = true(self, factor)
    return found and (found[0], found[1], -found[2])


@pytest.mark.parametrize(
    ("rule", "name", "false"),
    [
        ("ceil", "_rule", _ceiling_is_its_argument),
        ("log", "_log", _log_is_never_small),
        ("difference", "_sum", _nothing_cancels),
        ("root", "_sum", _nothing_cancels),
        ("taylor", "_sum", _nothing_cancels),
        ("exponent", "_main_term", _main_term_lies_on_the_other_side),
    ],
)
def test_a_false_size_is_caught(monkeypatch, rule, name, false):
    monkeypatch.setattr(Orders, name, false)
    with pytest.raises(AssertionError):
        check_sizes(rule)


@pytest.mark.parametrize("text", FORMULAS["taylor"])
def test_a_taylor_remainder_is_known_with_its_sign(text):
    sample = Sample(3, 2)
    for side in (1, -1):
        terms = scaled(sample.algebra.terms(formula(text)), side)
        assert remainder(sample.algebra, terms).factor.sign == side


@pytest.mark.parametrize(
    "text",
    [
        *("exp(x) - 1 - 2*x", "exp(x) - 1 + x", "2*x - log(1 + x)"),
        *("exp(x) + exp(-x) - 3", "exp(x) + exp(-2*x) - 2", "exp(x) - exp(-x) - 2"),
        "exp(x) + exp(-x) + 2",
    ],
)
def test_a_near_miss_is_no_taylor_remainder(text):
    sample = Sample(3, 2)
    assert remainder(sample.algebra, sample.algebra.terms(formula(text))) is None


def excesses(vanishes):
    """By how much the sum with polynomials exceeds each sum, as a share of the cube."""
    texts = ["exp(x) - 1 - x", "1 - exp(x)", "y*exp(-x) - 1", "exp(x/3) - y*exp(-x)", "exp(-a*x)"]
    for text, size in product(texts, [TINY, sp.Rational(1, 100), sp.S.Half, 1, 16]):
        sample = Sample(size, 2, sp.S.Half)
        terms = sample.algebra.expanded(sample.algebra.terms(formula(text)))
        polynomial = raised(sample.algebra, terms, lambda w, at=sample: vanishes(at.sum(w)))
        yield (sample.sum(*polynomial) - sample.sum(*terms)) / sample.formula(formula("x^3"))


def test_a_taylor_polynomial_raises_a_sum_by_a_cube_at_most():
    found = list(excesses(lambda w: not w > 1))
    assert all(not excess < 0 and excess < 4 for excess in found)
    assert sum(excess > 0 for excess in found) == 20


def test_a_taylor_polynomial_at_a_large_exponent_is_caught():
    assert any(excess < 0 for excess in excesses(lambda w: True))


def check_closed_form(text, pairs, factor=3):
    for sizes in pairs:
        sample = Sample(*sizes)
        term = sample.algebra.term(formula(text))
        closed = [v.arguments[0] for v in term.form if v.kind == "comparable"] or [term]
        expected = sample.formula(formula(text))
        assert term.sign == sign(expected), sample
        assert not term or 1 / factor < abs(sample.sum(*closed) / expected) < factor, sample


def test_a_factorial_is_within_a_factor_of_three_of_its_closed_form():
    check_closed_form("factorial(x)", [(size,) for size in SIZES])
    check_closed_form("factorial(x - 1)", [(1,), (2,), (100,)])


def test_a_binomial_is_within_a_factor_of_five():
    tops = [TINY, 1, 2, 3, 16, 10**4, HUGE]
    shares = [TINY, sp.Rational(1, 10**15), sp.Rational(1, 100), sp.S.Half, 1 - TINY, 1]
    check_closed_form("binomial(x, y)", [(top, top * s) for top, s in product(tops, shares)], 5)
    check_closed_form("binomial(x, 3)", [(size,) for size in (sp.Rational(5, 2), 3, 16, HUGE)])


def test_the_log_of_a_count_is_within_a_factor_of_three():
    near_one = [1 - TINY, 1, 1 + TINY]
    check_closed_form("log(factorial(x))", [(size,) for size in (*SIZES, *near_one)])
    tops = [sp.Rational(1, 1000), 1, 2, 3, 16, 10**4, HUGE]
    shares = [sp.Rational(k, 1000) for k in (1, 10, 499, 500, 501, 999)]
    check_closed_form("log(binomial(x, y))", [(top, top * s) for top, s in product(tops, shares)])
    check_closed_form("log(binomial(x, y))", [(HUGE, 1), (HUGE, HUGE - 2), (5, sp.S.Half)])


def test_a_false_closed_form_is_caught(monkeypatch):
    true = comparable._stirling

    def without_the_root(algebra, z):
        return true(algebra, z) / algebra.summed([UNIT, z]) ** fmpq(1, 2)

    monkeypatch.setattr(comparable, "_stirling", without_the_root)
    with pytest.raises(AssertionError):
        check_closed_form("factorial(x)", [(size,) for size in SIZES])


@pytest.mark.parametrize(
    "gaps",
    [
        ["x/(1 + x) - 1 + 1/y"],
        ["1 - x - 1/y", "1/(1 - x) - y"],
        ["y*exp(-x) - 1"],
        ["log(x) - 2*log(y)", "x + y - 2"],
        ["floor(x) - y", "sqrt(x - 1) - 1"],
    ],
)
def test_the_rows_of_a_true_condition_are_true(gaps):
    """Each gap is given the sign that it has at the sample, and each cut goes the sample's way."""
    for sizes in [(1, 1), (2, 2), (TINY, 2), (1 - TINY, HUGE), (HUGE, 10**15), (HUGE, HUGE + 1)]:
        sample, given, hypotheses = Sample(*sizes), [], ()
        for gap in map(formula, gaps):
            try:
                given.append(
                    sp.Rel(
                        gap, 0, ("<=", "==", ">=")[sign(sample.formula(gap)) + 1], evaluate=False
                    )
                )
            except NoValue:
                continue
        statement = Statement(tuple(given), sp.false)
        while (branch := Branch(setting(), sample.point, statement, hypotheses)).needed:
            hypotheses += (Comparison(branch.questions[0], sample.signs(branch.questions[0])),)
        assert not branch.is_absurd, (given, sample)
        for row in branch.constraints:
            assert sample.obeys(branch.facts.orders, row), (given, sample, row)

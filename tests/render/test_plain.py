import pytest
import sympy as sp

from symrates.problem.plain import plain
from symrates.problem.syntax import parse

d, ell, n, p, r, s = sp.symbols("d ell n p r s", positive=True)


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        (ell ** (-2 * p * r / (2 * p * r + 1)), "ell^(-2*p*r/(2*p*r + 1))"),
        (1 - r, "1 - r"),
        (s / (d + 2 * s), "s/(2*s + d)"),
        (1 / sp.sqrt(n), "n^(-1/2)"),
        (d / sp.sqrt(n), "d/sqrt(n)"),
        (sp.sqrt(d * sp.log(n) / n), "sqrt(d*log(n)/n)"),
        (r / sp.sqrt(2 * d * n), "r/sqrt(2*d*n)"),
        (r * sp.cbrt(d * s**2 / n**2), "r*(d*s^2/n^2)^(1/3)"),
        (sp.sqrt(r - 1) * sp.sqrt(p - 1), "sqrt((p - 1)*(r - 1))"),
        (sp.log(n) / n, "log(n)/n"),
        (sp.E * sp.ceiling(n), "exp(1)*ceil(n)"),
        ((n**r) ** sp.Min(r, 1), "n^(r*min(1, r))"),
        (sp.Rational(1, 2) ** r, "(1/2)^r"),
        (sp.And(r >= sp.S.Half, r <= 1), "1/2 <= r <= 1"),
        (sp.And(sp.Or(r < 1, sp.Eq(r, 2)), sp.Ne(p, 1)), "p != 1 and (r = 2 or r < 1)"),
        (sp.Symbol(r"\lambda_{0}") ** sp.Symbol("β"), "lambda_0^beta"),
        (sp.true, "true"),
    ],
)
def test_evaluated_formulas_read_as_a_person_writes_them(formula, text):
    assert plain(formula) == text


@pytest.mark.parametrize(
    "text",
    [
        "n*d/(s + r)/2 - (p - 1)*r",
        "1 + r",
        "d^(-(p + 1))",
        "max(s, 1, d)^2 + 1/sqrt(n)",
        "1 > r > 0 and (p < 1 or p > 2)",
    ],
)
def test_written_formulas_keep_their_order(text):
    assert plain(parse(text, condition=">" in text), written=True) == text

import pytest
import sympy as sp

from symrates import InputError
from symrates.problem.evaluate import Evaluator
from symrates.problem.syntax import parse

a, b, c, n, r = sp.symbols("a b c n r", positive=True)
lam, ell = sp.symbols("lambda ell", positive=True)


def value(text, condition=False):
    return Evaluator({}).value(parse(text, condition=condition))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a - b - c", a - b - c),
        ("a/b/c", a / (b * c)),
        ("a/b*c", a * c / b),
        ("a/2/3", a / 6),
        ("2/3/a", 2 / (3 * a)),
        ("-a^2", -(a**2)),
        ("-2^2", -4),
        ("a^-b*c", a**-b * c),
        ("a^b^c", a ** (b**c)),
        ("a**b", a**b),
        ("a^1/2", a / 2),
        ("a - -b", a + b),
        ("-(a + b)*c", -(c * (a + b))),
        ("0.1 + .5 + 2. + 1e-3", sp.Rational(2601, 1000)),
        ("1e200", sp.Integer(10) ** 200),
        ("ln(a) + sqrt(b) + exp(1) + pi", sp.log(a) + sp.sqrt(b) + sp.E + sp.pi),
        ("ceil(a) + floor(5/2) + min(1, 2)", sp.ceiling(a) + 3),
        ("sqrt((a - b)^2)", sp.Max(a - b, b - a)),
        ("order + android + logit", sp.Add(*sp.symbols("order android logit", positive=True))),
        ("N*S*E*I*gamma", sp.Mul(*sp.symbols("N S E I gamma", positive=True))),
    ],
)
def test_expressions(text, expected):
    assert value(text) == expected


def test_the_written_tree_keeps_order_and_repeats():
    tree = parse("c + a + a + max(b, 1, a)")
    assert tree.args[:3] == (c, a, a)
    assert tree.args[3].args == (b, 1, a)


@pytest.mark.parametrize(
    ("text", "truths"),
    [
        ("1 < r <= 2", [False, True, False]),
        ("r = 1 or r > 1 and r != 2", [True, False, True]),
        ("(r == 1 or r > 1) and r >= 3", [False, False, True]),
        ("(r + 1)*2 > 5", [False, True, True]),
        ("true", [True, True, True]),
    ],
)
def test_conditions(text, truths):
    tree = parse(text, condition=True)
    assert [bool(Evaluator({r: sp.Integer(i)}).value(tree)) for i in (1, 2, 3)] == truths


@pytest.mark.parametrize(
    ("pasted", "typed"),
    [
        ("λ·ℓ − 1", "lambda*ell - 1"),
        ("𝜆 × 𝑛 ∗ ℎ", "lambda*n*h"),
        ("ϵ + ε + 𝜀 + ϕ + ϑ + µ + ϱ", "3*epsilon + phi + theta + mu + rho"),
        ("σ²/n + n⁻¹ᐟ²", "sigma^2/n + n^(-1/2)"),
        ("h₁ + λ₀² + C_η + λ_0 + Θ", "h_1 + lambda_0^2 + C_eta + lambda_0 + Theta"),
        ("1/√n + √(a+b) + ∛c", "1/sqrt(n) + sqrt(a+b) + c^(1/3)"),
        ("a\u00a0–\u2009b\u200b — c", "a - b - c"),
        ("½*π + ⌈n⌉", "pi/2 + ceil(n)"),
        ("(2*r ∧ 1) + (a ∨ (b + c))", "min(2*r, 1) + max(a, b + c)"),
        ("0 ≤ r ∧ r ≠ 2 ∨ r ⩾ 5", "0 <= r and r != 2 or r >= 5"),
    ],
)
def test_pasted_unicode(pasted, typed):
    assert value(pasted, "<" in typed) == value(typed, "<" in typed)


@pytest.mark.parametrize(
    ("text", "spot", "advice"),
    [
        ("h^(2r)", "r)", "write 2*r"),
        ("λ² + nλ", "λ", "write n*lambda"),
        ("h²ˢ", "²ˢ", "write 2*s"),
        ("(a)(b)", "(b)", "operator is missing"),
        ("1/(n*(h + 1)", "(n*(h + 1)", "never closed"),
        ("a + b)", ")", "closes nothing"),
        ("a + * b", "* b", "missing before *"),
        ("a +", "", "ends too early"),
        ("n^{-1}", "{-1}", "round brackets"),
        ("\\lambda + 1", "\\lambda + 1", "dollar signs"),
        ("log n", "n", "log(...)"),
        ("log^2(n)", "(n)", "log(...)^2"),
        ("sqr(n)", "sqr(n)", "did you mean sqrt"),
        ("k(1 + a)", "k(1 + a)", "k*(...)"),
        ("exp(n, 2)", "2)", "one argument"),
        ("0,5*n", ",5*n", "decimal takes a point"),
        ("a + b ∧ c", "∧ c", "min(a, b)"),
        ("B = a + b", "B = a + b", "expected an expression"),
        ("__import__('os')", "__import__('os')", "unexpected '_'"),
    ],
)
def test_an_error_points_at_the_spot_and_says_what_to_do(text, spot, advice):
    with pytest.raises(InputError) as caught:
        parse(text)
    cause, excerpt, caret = str(caught.value).split("\n")
    assert advice in cause
    assert excerpt[caret.index("^") :] == spot


@pytest.mark.parametrize("text", ["1/0", "a/(b - b)", "0^(-a)", "log(0)", "log(-a)", "sqrt(-a)"])
def test_a_formula_with_no_real_value_is_refused(text):
    with pytest.raises(InputError):
        value(text)

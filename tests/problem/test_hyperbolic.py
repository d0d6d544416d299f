"""cosh, sinh and tanh are written out, unless the user has a meaning for them."""

import pytest
import sympy as sp

import symrates
from symrates.problem.plain import plain


def value(bound, **entries):
    return symrates.build_problem(bound, tune="x", scale="n", **entries).bound.value


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("cosh(x - n)^2/tanh(x + 1) - sinh(-x)", "cosh(x - n)**2/tanh(x + 1) + sinh(x)"),
        (r"$n\sinh^2(2x + 1) + 1/\cosh(x)^3$", "n*sinh(2*x + 1)**2 + 1/cosh(x)**3"),
        (r"$\tanh\frac{x}{n} + \cosh x^2 + \sinh{x n}$", "tanh(x/n) + cosh(x**2) + sinh(x*n)"),
    ],
)
def test_they_have_their_values(typed, meant):
    def at_a_point(formula):
        return float(formula.subs({s: {"x": 0.7, "n": 3}[s.name] for s in formula.free_symbols}))

    assert at_a_point(value(typed)) == pytest.approx(at_a_point(sp.sympify(meant)))


def test_a_rate_is_derived():
    (case,) = symrates.derive("sinh(x) + 1/(n*tanh(x))", tune="x", scale="n").cases
    assert plain(case.rate) == "n^(-1/2)"


@pytest.mark.parametrize(
    ("bound", "entries", "read"),
    [
        ("cosh*x", {}, "cosh*x"),
        ("cosh(x)", {"define": {"cosh(y)": "y^2"}}, "x^2"),
        ("cosh", {"define": {"cosh": "x^2"}}, "x^2"),
        (r"$\cosh(x)$", {"define": {r"$\cosh(x)$": "x^2"}}, "x^2"),
        (r"$\cosh(n) x$", {"constant": r"$\cosh(n)$"}, "cosh_n*x"),
        (r"$\cosh(a) x$", {}, "cosh_a*x"),
    ],
)
def test_the_users_own_meaning_comes_first(bound, entries, read):
    assert plain(value(bound, **entries)) == read


@pytest.mark.parametrize(
    ("bound", "claim"),
    [
        (r"$\sinh(a) x + 1/(nx)$", "sqrt(sinh(a)/n)"),
        ("sinh(a)*x + 1/(n*x)", r"$\sqrt{\sinh(a)/n}$"),
    ],
)
def test_a_name_is_not_judged_against_its_function(bound, claim):
    with pytest.raises(symrates.InputError, match="only a name"):
        symrates.check(bound, tune="x", claim=claim)
    with pytest.raises(symrates.InputError, match="only a name"):
        symrates.check(symrates.build_problem(bound, tune="x"), claim=claim)
    judged = symrates.check(bound, tune="x", claim=claim, define={"sinh_a": "sinh(a)"})
    assert judged.claims[0].verdict == "tight"


@pytest.mark.parametrize(
    "bound", [r"$\sinh x n$", r"$\sinh x/n$", r"$\tanh^{-1}(x)$", "cosh(" * 30 + "x" + ")" * 30]
)
def test_what_is_unclear_or_too_long_is_refused(bound):
    with pytest.raises(symrates.InputError):
        symrates.derive(bound, tune="x", scale="n")


@pytest.mark.parametrize(
    ("entries", "verdict"),
    [({"claim": "1/sqrt(n)"}, "undecided"), ({"claim": "1/n", "scale": "n"}, "false")],
)
def test_no_claim_fails_at_a_value_that_its_function_never_takes(entries, verdict):
    for bound in (r"$\tanh(a) x + 1/(nx)$", r"$x \sin\theta + 1/(nx)$"):
        assert symrates.check(bound, tune="x", **entries).claims[0].verdict == verdict

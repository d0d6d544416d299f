import pytest
import sympy as sp

import symrates
from symrates.theory import limit_of_beta


def limits(exponent, *assume):
    """For a bound whose beta is the given exponent."""
    bound = f"(x + 1/x) * n^(-({exponent}))"
    return limit_of_beta(symrates.build_problem(bound, tune="x", scale="n", assume=assume), "p")


def at(found, r):
    point = {sp.Symbol("r", positive=True): sp.Rational(r)}
    (value,) = {limit.beta.subs(point) for limit in found if limit.when.subs(point)}
    return value


def test_a_leading_coefficient_that_may_vanish_splits_the_limit():
    found = limits("(r*p + 1)/((1 - r)*p + 2)", "r <= 1")
    assert (at(found, "1/4"), at(found, 1)) == (sp.Rational(1, 3), sp.oo)


def test_the_sign_of_an_infinite_limit_depends_on_the_other_parameters():
    found = limits("(r - 1)*p + 3")
    assert [at(found, r) for r in ("1/2", 1, 2)] == [-sp.oo, 3, sp.oo]


def test_a_case_that_the_parameter_leaves_does_not_count():
    (limit,) = limits("min(p, 5*r)")
    assert (limit.when, str(limit.beta)) == (True, "5*r")


def test_a_parameter_that_cannot_grow_is_refused():
    with pytest.raises(symrates.InputError, match="does not let p grow"):
        limits("p", "p <= 2")
    with pytest.raises(symrates.InputError, match="p is not a parameter"):
        limits("q")

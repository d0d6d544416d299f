import numpy as np
import pytest
import sympy as sp

import symrates
from symrates.theory import effective_dimension

lam, C, p = sp.symbols("lambda C p", positive=True)
INDEX = np.arange(1.0, 10**6)


@pytest.mark.parametrize(
    ("decay", "rank", "eigenvalues", "slack"),
    [
        ("3/i^2", None, 3 / INDEX**2, 1.4),
        ("i^(-3/2)/2", None, INDEX**-1.5 / 2, 1.4),
        ("i^(-6)", None, INDEX**-6, 1.5),
        ("2*exp(-i/3)", None, 2 * np.exp(-INDEX[:2000] / 3), 1.2),
        ("exp(-sqrt(i))", None, np.exp(-np.sqrt(INDEX[: 10**5])), 1.3),
        ("5", 7, np.full(7, 5), 1 + 1e-9),
        ("1/i^2", 7, 1 / INDEX[:7] ** 2, 1.01),
        ("1/i", 7, 1 / INDEX[:7], 1.01),
    ],
)
def test_the_bound_holds_and_is_close_to_the_sum(decay, rank, eigenvalues, slack):
    dimension = effective_dimension(decay, rank=rank)
    for value in (0.9, 0.03, 1e-3, 1e-5):
        assert dimension.when.subs(lam, value)
        bound = float(dimension.bound.subs(lam, value))
        total = np.sum(eigenvalues / (eigenvalues + value))
        assert total <= bound * (1 + 1e-12)
    assert bound <= slack * total


def test_exponential_decay_says_where_its_bound_holds():
    assert effective_dimension("C*exp(-c*i)").when == (lam <= C)


def test_eigenvalues_without_a_finite_sum_are_refused():
    with pytest.raises(symrates.InputError, match="no finite bound"):
        effective_dimension("1/i")
    with pytest.raises(symrates.InputError, match="does not depend on i"):
        effective_dimension("1/k^2")

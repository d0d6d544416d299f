"""Proofs by monotonicity, and the exponent of an optimum that has no closed form."""

import pickle
from dataclasses import replace

import mpmath
import pytest
import sympy as sp

import symrates
from symrates.certificate.checker import Checker, verify
from symrates.kernel.monotone import Stretch, Stretches, obligations
from symrates.kernel.theorem import statements
from symrates.obstacles import Rejected

x, n = sp.symbols("x n", positive=True)


def log_of_minimum(bound, size, low, high):
    """By ternary search in log(x), on the formula itself."""
    log = sp.lambdify((x, n), sp.log(bound), "mpmath")
    with mpmath.workdps(40):
        low, high = mpmath.log(low), mpmath.log(high)
        for _ in range(150):
            left, right = (2 * low + high) / 3, (low + 2 * high) / 3
            is_left = log(mpmath.exp(left), size) < log(mpmath.exp(right), size)
            low, high = (low, right) if is_left else (left, high)
        return log(mpmath.exp(low), size)


def at(formula, size):
    with mpmath.workdps(40):
        return sp.lambdify(n, formula, "mpmath")(size)


@pytest.mark.parametrize(
    ("bound", "sizes"),
    [
        (2**x * n / x + 2 ** (n / x), ("1e6", "1e12")),
        (n * sp.exp(-3 * x) + sp.exp(-n / x**2), ("1e12", "1e24")),
        (sp.factorial(x) / n**x, ("1e3", "1e9")),
        ((3 * x / n) ** x, ("1e3", "1e9")),
        (sp.exp(-sp.log(n) / sp.log(x)) * sp.log(x) + sp.log(x) / x, ("1e100000", "1e10000000")),
    ],
    ids=str,
)
def test_the_rate_follows_the_minimum(bound, sizes):
    (case,) = symrates.derive(bound, tune=[x], scale=n, require=[x >= 2]).cases
    for size in map(mpmath.mpf, sizes):
        assert abs(log_of_minimum(bound, size, 2, 10 * size) - at(sp.log(case.rate), size)) < 1.5


@pytest.fixture(scope="module")
def derivation():
    return symrates.derive(2**x * n / x + 2 ** (n / x), tune=[x], scale=n)


def with_parts(derivation, change):
    (case,) = derivation.cases
    (cell,) = case.certificate.cells
    *upper, lower = cell.proofs
    assert isinstance(lower, Stretches)
    cell = replace(cell, proofs=(*upper, replace(lower, parts=tuple(change(lower.parts)))))
    case = replace(case, certificate=replace(case.certificate, cells=(cell,)))
    return replace(derivation, cases=(case,))


def test_the_proof_survives_pickling(derivation):
    verify(pickle.loads(pickle.dumps(with_parts(derivation, list))))


@pytest.mark.parametrize(
    "change",
    [
        lambda parts: parts[1:],
        lambda parts: parts[:-1],
        lambda parts: [(stretch, proofs[:-1]) for stretch, proofs in parts],
        lambda parts: [(s._replace(formula=s.formula * n), proofs) for s, proofs in parts],
        lambda parts: [(s._replace(formula=sp.floor(s.formula)), proofs) for s, proofs in parts],
        lambda parts: [(s._replace(is_best_at_high=True), proofs) for s, proofs in parts],
    ],
)
def test_a_changed_proof_is_rejected(derivation, change):
    with pytest.raises(Rejected):
        verify(with_parts(derivation, change))


def test_a_sequence_is_no_constant_of_a_stretch(derivation):
    (case,) = derivation.cases
    checker, formula = Checker.of(derivation), sp.Function("a")(n) / x
    statement = statements(checker.setting, checker.theorem(case))[-1]
    with pytest.raises(Rejected, match="sequence"):
        obligations(checker.setting, statement, x, Stretch(None, n, formula, True))


def test_the_exponent_where_the_optimum_has_no_closed_form():
    bound = x**x * n ** (1 / x)
    with pytest.raises(symrates.Undecided) as caught:
        symrates.derive(bound, tune=[x], scale=n, require=[x >= 1])
    found = caught.value.derivation
    (case,) = found.cases
    logs = sp.exp(sp.Integer(200))
    exact = min(
        (y * sp.log(y) + logs / y).evalf() for y in (sp.sqrt(logs) * k / 500 for k in range(1, 200))
    )
    assert abs(case.exponent.subs(n, sp.exp(logs)).evalf() / exact - 1) < 0.02
    verify(found)
    with pytest.raises(Rejected):
        verify(replace(found, cases=(replace(case, exponent=2 * case.exponent),)))

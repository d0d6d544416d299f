"""The checker accepts what the engine proves, and rejects each kind of corruption."""

import ast
from dataclasses import replace
from pathlib import Path

import pytest
import sympy as sp
from engine_support import CORPUS, derive

import symrates
from symrates import certificate
from symrates.certificate import Contradiction, Split
from symrates.certificate.checker import verify
from symrates.certificate.signs import Rejected
from symrates.growth.exponents import ONE
from symrates.growth.forms import Extreme, Form, Row


def corpus(stem):
    return symrates.derive(symrates.load(next(path for path in CORPUS if path.stem == stem)))


@pytest.fixture(scope="module")
def improved():
    return symrates.derive(symrates.load("improved"))


def with_case(derivation, **changes):
    *others, case = derivation.cases
    return replace(derivation, cases=(*others, replace(case, **changes)))


def last_cell(derivation):
    return derivation.cases[-1].certificate.cells[0]


def with_cell(derivation, **changes):
    proof = derivation.cases[-1].certificate
    cells = (replace(proof.cells[0], **changes), *proof.cells[1:])
    return with_case(derivation, certificate=replace(proof, cells=cells))


def rejects(derivation, message):
    with pytest.raises(Rejected, match=message):
        verify(derivation)


def test_imports_nothing_of_the_engine():
    for path in Path(certificate.__file__).parent.glob("*.py"):
        imports = [n for n in ast.parse(path.read_text()).body if isinstance(n, ast.ImportFrom)]
        assert not [node for node in imports if node.module.startswith("symrates.engine")]


def test_a_printed_answer_that_is_not_the_proved_one(improved):
    verify(improved)
    case = improved.cases[-1]
    ((symbol, tuning),) = case.tuning.items()
    for changes in (
        {"beta": case.beta + sp.Rational(1, 1000)},
        {"log_power": sp.S.One},
        {"rate": improved.cases[0].rate},
        {"tuning": {symbol: replace(tuning, alpha=2 * tuning.alpha)}},
        {"tuning": {symbol: replace(tuning, order=tuning.order**2)}},
        {"outcome": "infeasible"},
    ):
        rejects(with_case(improved, **changes), "not the one that is proved")


def test_a_missing_case_and_a_stretched_case(improved):
    rejects(replace(improved, cases=improved.cases[:1]), "leave some parameters out")
    stretched = replace(improved.cases[-1].certificate, when=sp.true)
    rejects(with_case(improved, when=sp.true, certificate=stretched), "do not cover the case")
    rejects(with_case(improved, when=sp.true), "not its certificate's")


def test_a_cell_that_claims_more_than_its_argument_gives(improved):
    cell = last_cell(improved)
    rejects(with_cell(improved, region={}, implied={}), "a term exceeds the rate")
    rejects(with_cell(improved, region={}, implied=cell.region), "does not imply")


def test_wrong_weights(improved):
    (lower,) = last_cell(improved).lower
    (weight, row), *rest = lower.weighted
    invented = Row(Form(), row.right, strict=True)
    for weighted, message in (
        (((2 * weight, row), *rest), "uncancelled"),
        (((-weight, row), *rest), "negative"),
        (((ONE, invented),), "was not given"),
        ((), "no contradiction"),
    ):
        rejects(with_cell(improved, lower=(Contradiction(weighted),)), message)
    rejects(with_cell(improved, lower=()), "no lower bound")


@pytest.mark.parametrize(("factor", "message"), [(2, "a term exceeds"), (0, "no contradiction")])
def test_a_rate_that_is_too_good_or_too_poor(factor, message):
    derivation = derive("x + 1/(n*x)")
    case, cell = derivation.cases[0], last_cell(derivation)
    rate = cell.rate * (ONE * factor)
    (lower,) = cell.lower
    # Everything is made consistent with the new rate, so only the mathematics is at fault.
    moved = tuple((weight, Row(row.left, rate, True)) for weight, row in lower.weighted)
    changed = with_cell(derivation, rate=rate, lower=(Contradiction(moved),))
    rejects(with_case(changed, rate=case.rate**factor, beta=case.beta * factor), message)


def test_a_witness_without_its_rescaling():
    derivation = derive("x + 1/n", require="x >= 2/sqrt(n)")
    cell = last_cell(derivation)
    bare = replace(cell.upper, values=dict(cell.tuning))
    rejects(with_cell(derivation, upper=bare), "breaks a condition")


def test_a_witness_that_gives_a_log_the_wrong_order():
    derivation = corpus("kde-derivative-sup-norm")
    cell = last_cell(derivation)
    (link,) = cell.programs[0].links
    wrong = replace(cell.upper, values={**cell.upper.values, link.variable: Form()})
    rejects(with_cell(derivation, upper=wrong), "a log or an exponential")


def test_a_case_split_with_a_branch_left_out():
    derivation = corpus("sgd-strongly-convex")
    (split,) = last_cell(derivation).lower
    assert isinstance(split, Split)
    lopsided = replace(split, branches=split.branches[:1])
    rejects(with_cell(derivation, lower=(lopsided,)), "not exhaustive")


def test_a_uniform_answer_with_a_monomial_left_out():
    derivation = corpus("vaughan-identity")
    verify(derivation)
    rate = last_cell(derivation).rate
    shorter = Extreme(True, rate.members[1:])
    printed = derivation.cases[0].certificate.notation.order(shorter, sums=True)
    rejects(with_case(with_cell(derivation, rate=shorter), rate=printed), "not exhaustive")


def test_the_engine_reports_no_case_that_the_checker_rejects(monkeypatch):
    from symrates.engine.solving import asymptotic

    monkeypatch.setattr(asymptotic, "lower_bound", lambda *_: (Contradiction(()),))
    with pytest.raises(symrates.Undecided, match="the checker rejected") as caught:
        derive("x + 1/(n*x)")
    assert not caught.value.derivation.cases

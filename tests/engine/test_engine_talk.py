"""The engine on the two bounds of the talk."""

import pytest
import sympy as sp
from engine_support import at, cases_at, same, tuning

import symrates
from symrates.data import data_folder
from symrates.problem.plain import plain


@pytest.fixture(scope="module")
def basic():
    return symrates.derive(symrates.load("basic"))


@pytest.fixture(scope="module")
def improved():
    return symrates.derive(symrates.load("improved"))


def test_each_has_two_cases_that_split_at_one_half(basic, improved):
    assert [plain(case.when) for case in basic.cases] == ["r <= 1/2", "r >= 1/2"]
    # At r = 1/2 the condition on Theta binds, so the second tuning needs a constant there.
    assert [plain(case.when) for case in improved.cases] == ["r <= 1/2", "r > 1/2"]


def test_slide_14(basic):
    rough, smooth = basic.cases
    assert same(tuning(rough, "lambda").alpha, "2/(2*r+3)")
    assert same(rough.beta, "4*r/(2*r+3)")
    assert same(tuning(smooth, "lambda").alpha, "1/(2*r+1)")
    assert same(smooth.beta, "2*r/(2*r+1)")


def test_slide_15(basic):
    (case,) = cases_at(basic, r=1)
    assert at(case.beta, r=1) == sp.Rational(2, 3)


def test_slide_18(improved):
    case = improved.cases[1]
    assert same(tuning(case, "lambda").alpha, "p/(2*r*p+1)")
    assert same(case.beta, "2*r*p/(2*r*p+1)")
    assert not case.binding
    assert [term.names for term in case.balance] == [("A",), ("S", "Theta")]


def test_the_condition_on_theta_binds_for_small_r(improved):
    case = improved.cases[0]
    assert same(tuning(case, "lambda").alpha, "p/(p+1)")
    assert same(case.beta, "2*r*p/(p+1)")
    assert [formula.text for formula in case.binding] == ["Theta < 1"]
    assert not case.up_to_constants
    assert at(tuning(case, "lambda").rescaling, r="1/4", p=2) > 0


def test_sharp_constant_of_basic(basic):
    (constant,) = basic.cases[1].sharp.tuning.values()
    assert same(constant, "(kappa*M*C_eta/(2*r*C_r))^(2/(2*r+1))")
    assert plain(basic.cases[1].sharp.when) == "r > 1/2"


def test_editing_the_bound_changes_the_answer(tmp_path):
    text = (data_folder("derivations") / "basic.toml").read_text()
    path = tmp_path / "edited.toml"
    path.write_text(text.replace("C_r * lambda^r", "C_r * lambda^(2*r)"))
    (case,) = cases_at(symrates.derive(symrates.load(path)), r="3/4")
    assert same(case.beta, "4*r/(4*r+1)")

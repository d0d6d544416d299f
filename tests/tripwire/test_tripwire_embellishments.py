"""Ranges of tunings and sharp constants are held against the formula too."""

from dataclasses import replace

import pytest
import sympy as sp

import symrates
from symrates.engine import embellishing
from symrates.tripwire import embellishment_disagreement


def answer(bound, **entries):
    derivation = symrates.derive(bound, **{"scale": "n", "tune": ["x"], **entries})
    problem, case = derivation.problem, derivation.cases[0]
    return problem, case, lambda **new: embellishment_disagreement(problem, replace(case, **new), 9)


@pytest.mark.parametrize(
    ("bound", "require"),
    [("x + 1/(n*x) + n^(-1/4)", []), ("x + n^(-1/4)", ["n*x >= log(n)"])],
)
def test_neither_end_of_a_range_may_move_out(bound, require):
    problem, case, verdict = answer(bound, require=require)
    ((x, tuning),) = case.tuning.items()
    (low, high), log = tuning.range, sp.log(problem.scale)
    assert verdict() is None
    for wider in ((low / log, high), (low, high * log), (sp.S.Zero, high), (low, sp.oo)):
        assert verdict(tuning={x: replace(tuning, range=wider)})


@pytest.mark.parametrize(
    ("bound", "entries"),
    [
        ("A*x^(2*s) + B/(n*x)", {}),
        ("x^2 + log(1/x)/(n*x)", {}),
        ("x + y + 1/(n*x*y)", {"tune": ["x", "y"]}),
        ("3*x", {"require": ["n*x^2 >= 5"]}),
    ],
)
def test_a_sharp_constant_may_not_be_off_by_a_hundredth(bound, entries):
    _, case, verdict = answer(bound, **entries)
    assert verdict() is None
    for factor in (sp.Rational(99, 100), sp.Rational(101, 100)):
        assert verdict(sharp=replace(case.sharp, rate=case.sharp.rate * factor))
        tuning = {x: constant * factor for x, constant in case.sharp.tuning.items()}
        assert verdict(sharp=replace(case.sharp, tuning=tuning))


@pytest.mark.parametrize(
    ("bound", "require", "rate", "constant", "fault"),
    [
        ("x + 1/(n*x)", [], "5/2", "2", "beats the rate"),
        ("x", ["n*x >= 2"], "3", "3", "beats the rate"),
        ("x", ["n*x >= 2"], "1", "1", "not feasible"),
    ],
)
def test_constants_that_fit_each_other_must_be_best_and_feasible(
    bound, require, rate, constant, fault
):
    problem, case, verdict = answer(bound, require=require)
    ((x, tuning),) = case.tuning.items()
    own = tuning.order.as_independent(problem.scale)[0]
    sharp = replace(case.sharp, rate=sp.S(rate), tuning={x: sp.S(constant) / own})
    assert fault in verdict(sharp=sharp)


def test_a_constant_that_is_approached_slowly_passes():
    _, case, verdict = answer("x*(1 + 9/log(log(n))) + 1/(n*x)")
    assert case.sharp.rate == 2
    assert verdict() is None


def test_a_wrong_constant_is_left_out_and_the_rate_stays(monkeypatch):
    right = embellishing.with_sharp_constants

    def doubled(*arguments):
        case = right(*arguments)
        return replace(case, sharp=replace(case.sharp, rate=2 * case.sharp.rate))

    monkeypatch.setattr(embellishing, "with_sharp_constants", doubled)
    _, case, _ = answer("x + 1/(n*x)")
    assert case.sharp is None
    assert case.beta == sp.S.Half

"""Shorthands for the engine's tests."""

from pathlib import Path

import pytest
import sympy as sp

import symrates
from symrates.problem.nodes import renamed
from symrates.problem.syntax import parse

CORPUS = sorted((Path(__file__).parents[1] / "corpus").glob("*/*.toml"))


def derive(bound, tune="x", scale="n", **entries):
    return symrates.derive(bound, tune=tune, scale=scale, **entries)


def undecided(bound, **entries):
    with pytest.raises(symrates.Undecided) as caught:
        derive(bound, **entries)
    return caught.value


def at(expression, **values):
    numbers = {x: sp.Rational(values[x.name]) for x in expression.free_symbols if x.name in values}
    return expression.subs(numbers)


def cases_at(derivation, **values):
    found = [case for case in derivation.cases if at(case.when, **values) == sp.true]
    assert found, f"no case covers {values}"
    return found


def same(expression, text):
    """Whether two formulas agree, to 30 digits, at an arbitrary point."""
    ours = renamed(expression, lambda x: sp.Symbol(x.name, positive=True))
    theirs = parse(text)
    symbols = sorted(ours.free_symbols | theirs.free_symbols, key=str)
    small = ("eps", "epsilon", "delta", "eta", "rho")
    point = {
        x: sp.Rational(1, 70 + i) if x.name in small else sp.Rational(101 + 17 * i, 7)
        for i, x in enumerate(symbols)
    }
    return abs((ours.subs(point) / theirs.subs(point) - 1).evalf(40)) < 1e-30


def tuning(case, name="x"):
    return case.tuning[name]

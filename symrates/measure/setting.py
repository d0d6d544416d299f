"""A problem at one finite size: its symbols' values, checked and kept apart from its formulas.

The scale and the kept symbols stay symbols. That leaves the asymptotic question open for the
engine, and spares SymPy exact roots of numbers such as 10^200.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symrates.errors import InputError
from symrates.measure.numeric import Number, Values, as_mpf, as_number, holds
from symrates.problem import Problem, fix
from symrates.problem.evaluate import Evaluator
from symrates.problem.messages import at
from symrates.problem.nodes import renamed
from symrates.problem.plain import plain
from symrates.problem.reading import Reader
from symrates.problem.roles import complete


@dataclass(frozen=True)
class Setting:
    #: With its parameters and constants fixed.
    problem: Problem
    #: Exact values of the scale and the kept symbols.
    values: Mapping[sp.Symbol, sp.Expr]

    def numbers(self) -> dict[str, Number]:
        exact = Evaluator(self.values).value
        given = {**self.values, **self.problem.fixed}
        numbers = {x.name: exact(value) for x, value in given.items()}
        return {
            name: as_number(as_mpf(value)) for name, value in numbers.items() if value.is_number
        }


def settle(problem: Problem, given: Mapping[Any, Any]) -> Setting:
    """Apply `given`, and insist that only the tuned symbols are left without a value."""
    varying = {x.name: x for x in (problem.scale_symbol, *problem.keep) if x is not None}
    held = {x: value for x, value in problem.fixed.items() if x.name in varying}
    if held:
        rest = {x: value for x, value in problem.fixed.items() if x not in held}
        problem = complete(replace(problem, fixed=rest))
    reader, others = Reader(), {}
    for key, entry in given.items():
        with at("set", str(key)):
            if symbol := varying.get(reader.symbol(key).name):
                held[symbol] = reader.formula(entry).written
            else:
                others[key] = entry
    problem = fix(problem, others) if others else problem

    symbols = problem.symbols
    names = {x: renamed(tree, lambda y: symbols.get(y.name, y)) for x, tree in held.items()}
    evaluator, values = Evaluator({**problem.fixed, **names}), {}
    for symbol in names:
        with at("set", symbol.name):
            evaluator.outline(symbol)
            values[symbol] = evaluator.value(symbol)
    _check_complete(problem, values)
    for symbol, value in values.items():
        if symbol.is_positive and not as_mpf(value) > 0:
            raise InputError(f"set {symbol}: {plain(value)} is not positive")
    for fact in problem.assume:
        if fact.value.free_symbols <= values.keys() and not holds(fact.value, values):
            raise InputError(f"set: these values go against the assumption {plain(fact.written)}")
    return Setting(problem, values)


def by_name(formula: sp.Basic, values: Values) -> Values:
    """`values` for a formula that may be in the caller's own symbols of the same names."""
    named = {x.name: value for x, value in values.items()}
    return {x: named[x.name] for x in formula.free_symbols if x.name in named}


def _check_complete(problem: Problem, values: Values) -> None:
    used = [formula.value for formula in (problem.bound, *problem.require)]
    free = set().union(*(tree.free_symbols for tree in used)) - {*problem.tune, *values}
    free |= {x for value in values.values() for x in value.free_symbols}
    if missing := sorted(free, key=lambda x: (x != problem.scale_symbol, x.name.lower())):
        names = ", ".join(x.name for x in missing)
        options = " ".join(f"--set {x.name}=..." for x in missing)
        raise InputError(f"the bound has no value until you set {names}: add {options}")

"""A problem at one finite size: its symbols' values, checked and kept apart from its formulas.

The scale and the kept symbols stay symbols. That leaves the asymptotic question open for the
engine, and spares SymPy exact roots of numbers such as 10^200.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy as sp

from symrates.errors import InputError, Undecided
from symrates.measure.argmin.evaluator import values_of
from symrates.measure.argmin.finishing import Minimum
from symrates.measure.argmin.lowering import Lowering
from symrates.measure.argmin.solve import minimise
from symrates.measure.argmin.task import Clock, Task
from symrates.measure.numeric import Number, Values, as_number
from symrates.problem import Problem, fix
from symrates.problem.evaluate import Evaluator
from symrates.problem.messages import at, shown
from symrates.problem.nodes import negated, renamed
from symrates.problem.operators import BigO, Polylog, UpToConstant
from symrates.problem.plain import plain
from symrates.problem.reading import Reader
from symrates.problem.roles import complete

#: Once time is up, a sum or a recursion may still be computed for this long, to report a point.
FINISHING_SECONDS = 0.7


@dataclass(frozen=True)
class Setting:
    #: With its parameters and constants fixed.
    problem: Problem
    #: Exact values of the scale and the kept symbols.
    values: Mapping[sp.Symbol, sp.Expr]
    clock: Clock

    @cached_property
    def lowering(self) -> Lowering:
        return Lowering(self.problem, self.values, self.clock.extended(FINISHING_SECONDS))

    @property
    def conditions(self) -> list[sp.Basic]:
        return [condition.value for condition in self.problem.require]

    def minimise(
        self, bound: sp.Expr, conditions: Sequence[sp.Basic], sign: int = 1, brief: bool = False
    ) -> Minimum:
        """Of `sign * bound`. With `brief`, a point will do, so little goes into a proof."""
        lowered = self.lowering(bound)
        task = Task(
            lowered if sign > 0 else negated(lowered),
            tuple(map(self.lowering, conditions)),
            self.problem.tune,
            self.values,
            self.clock,
            self.lowering.whole,
        )
        return minimise(task, brief)

    def evaluate(self, formulas: Sequence[sp.Basic], place: Values | None = None) -> list[Any]:
        """Values, or the truth of conditions, with the tuned symbols at `place`."""
        lowered = [*map(self.lowering, formulas)]
        return values_of(lowered, {**self.values, **(place or {})}, self.clock)

    def numbers(self) -> dict[str, Number]:
        given = {**self.values, **self.problem.fixed}
        known = [x for x, value in given.items() if value.free_symbols <= given.keys()]
        numbers = self.evaluate([*map(self.problem.evaluate, known)])
        return {x.name: as_number(number) for x, number in zip(known, numbers, strict=True)}


def is_literal(condition: sp.Basic) -> bool:
    return not condition.has(UpToConstant)


def settle(problem: Problem, given: Mapping[Any, Any], clock: Clock) -> Setting:
    """Apply `given`, and insist that only the tuned symbols are left without a value."""
    _check_has_numbers(problem)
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
    setting = Setting(problem, values, clock)
    for symbol, number in zip(values, setting.evaluate([*values]), strict=True):
        if symbol.is_positive and not number > 0:
            raise InputError(f"set {symbol}: {plain(values[symbol])} is not positive")
    for fact in problem.assume:
        is_testable = fact.value.free_symbols <= values.keys() and is_literal(fact.value)
        if is_testable and fact not in problem.implied and not setting.evaluate([fact.value])[0]:
            raise InputError(f"set: these values go against the assumption {plain(fact.written)}")
    return setting


def by_name(formula: sp.Basic, values: Values) -> Values:
    """`values` for a formula that may be in the caller's own symbols of the same names."""
    named = {x.name: value for x, value in values.items()}
    return {x: named[x.name] for x in formula.free_symbols if x.name in named}


def _check_has_numbers(problem: Problem) -> None:
    for formula in (problem.bound, *problem.require, *problem.recursion):
        for part in _parts(problem, formula.written):
            if isinstance(part, BigO | Polylog):
                raise InputError(
                    f"{shown(plain(part, written=True))} has no number, since it hides a factor: "
                    "write that factor out, or use derive for the rate"
                )
            if isinstance(part, UpToConstant):
                raise InputError(
                    f"{shown(plain(part, written=True))} holds only up to a constant: write it "
                    "with <= and that constant, or use derive for the rate"
                )
    if problem.schedules:
        schedule = problem.schedules[0]
        raise Undecided(
            f"optimize gives a number for each tuned symbol, and {plain(schedule)} is a whole "
            f"schedule: define it, as in {plain(schedule)} = c/({schedule.args[0]} + 1), and tune "
            "c, or use derive"
        )


def _parts(problem: Problem, tree: sp.Basic) -> Iterator[sp.Basic]:
    """Of a written tree, with its names written out."""
    yield tree
    meaning = problem.evaluator.meaning(tree)
    for part in tree.args if meaning is None else [meaning]:
        yield from _parts(problem, part)


def _check_complete(problem: Problem, values: Values) -> None:
    used = [formula.value for formula in (problem.bound, *problem.require)]
    free = set().union(*(tree.free_symbols for tree in used))
    free |= {x for f in problem.recursion for x in f.value.free_symbols} - {problem.index}
    free -= {*problem.tune, *values}
    free |= {x for value in values.values() for x in value.free_symbols}
    if missing := sorted(free, key=lambda x: (x != problem.scale_symbol, x.name.lower())):
        names = ", ".join(x.name for x in missing)
        options = " ".join(f"--set {x.name}=..." for x in missing)
        raise InputError(f"the bound has no value until you set {names}: add {options}")

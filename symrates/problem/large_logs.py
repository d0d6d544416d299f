"""`log(k)/k` is 0 at k = 1, but whoever trades it against `k/n` thinks of large k alone.

If no condition speaks of that zero, the log is read as `max(1, log(k))`. If a stated range ends at
the zero, an answer is given only if it is the same either way.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symrates.errors import InputError
from symrates.problem.messages import Key, shown
from symrates.problem.model import Problem
from symrates.problem.nodes import (
    conjuncts,
    is_plainly_positive,
    looks_negative,
    node,
    parts_of,
    rebuilt,
    subtracts,
)
from symrates.problem.operators import Index
from symrates.problem.plain import plain
from symrates.problem.points import literally, may_hold

#: An argument so near to 1 counts as the zero of a log.
NEAR = sp.Rational(1, 20)


class Zero(NamedTuple):
    """A log whose zero a tuning can reach, and so wipe out a term that is also small far away."""

    formula: Key
    argument: sp.Expr
    #: Whether the conditions leave the tuning free on both sides of it.
    is_inside: bool


def with_large_logs(problem: Problem) -> Problem:
    with suppress(InputError):  # a later step says where the fault is
        return away_from(problem, [x for x in zeros_of(problem) if x.is_inside])
    return problem


def zeros_of(problem: Problem) -> list[Zero]:
    formulas = (problem.bound, *problem.require, *problem.define.values())
    logs = (x for f in formulas for x in parts_of(f.written) if isinstance(x, sp.log))
    is_tuned = any(problem.evaluator.outline(x).symbols & {*problem.tune} for x in logs)
    return [*dict.fromkeys(_Search(problem).zeros())] if is_tuned else []


def away_from(problem: Problem, zeros: Sequence[Zero]) -> Problem:
    """With each of these logs written as at least 1, and a note on it."""
    notes: dict[str, None] = {}

    def floored(tree: sp.Basic, arguments: set[sp.Expr], is_squared: bool = False) -> sp.Basic:
        log = tree.args[0] if isinstance(tree, sp.Abs) else tree
        is_plain = isinstance(log, sp.log) and not log.has(Index)
        if not (is_plain and _argument(problem.evaluate(log).as_coeff_Mul()[1]) in arguments):
            is_even = bool(tree.is_Pow and tree.exp.is_even)
            return rebuilt(tree, lambda part: floored(part, arguments, is_even))
        size = node(sp.Abs, [log]) if is_squared else tree
        text = shown(plain(size))
        notes[f"{text} is taken to be at least 1. To let it reach 0, write max(0, {text})."] = None
        return node(sp.Max, [sp.S.One, size])

    def changed(key: Key, tree: sp.Basic) -> sp.Basic:
        is_shared = key[0] == "define" and key[1] in {*map(str, problem.define)}
        arguments = {x.argument for x in zeros if is_shared or x.formula == key}
        return floored(tree, arguments) if arguments else tree

    read = problem.map_trees(changed) if zeros else problem
    return replace(read, notes=(*read.notes, *notes)) if notes else problem


def ambiguity(zero: Zero) -> InputError:
    log = f"log({shown(plain(zero.argument))})"
    return InputError(
        f"the answer may depend on whether the tuning can make {log} vanish: write "
        f"max(1, {log}) if that log is meant to be large, or max(0, {log}) to allow it"
    )


class _Search:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._tuned = problem, problem.tune
        self._required = [literally(problem.evaluate(f.written)) for f in problem.require]
        self._known = [*(problem.evaluate(f.written) for f in problem.assume), *self._required]

    def zeros(self) -> Iterator[Zero]:
        bound = self._problem.evaluate(self._problem.bound.written)
        if self._is_about_the_zero(bound):
            return
        if self._problem.goal == "min":
            yield from self._reached(("bound",), self._opposed(bound, sp.S.One))
        for i, condition in enumerate(self._required):
            for limit in () if self._is_about_the_zero(condition) else conjuncts(condition):
                if hasattr(limit, "lts") and not looks_negative(limit.gts):
                    arguments = self._opposed(limit.lts, 1 / limit.gts)
                    yield from self._reached(("require", i), arguments)

    def _is_about_the_zero(self, value: sp.Basic) -> bool:
        """Beside `n - k`, `1/(1 - k)` or `1/log(k)`, the author has that place in mind."""
        parts = (x for x in parts_of(value) if x.has(*self._tuned))
        return any(
            subtracts(x) or (x.is_Pow and x.base.func is sp.log and not x.exp.is_positive)
            for x in parts
        )

    def _reached(self, formula: Key, arguments: Iterator[sp.Expr]) -> Iterator[Zero]:
        def may(relation: type, left: sp.Expr, right: sp.Expr) -> bool:
            return may_hold(self._problem, self._known, node(relation, [left, right]))

        for x in arguments:
            is_inside = may(sp.Lt, x, 1 - NEAR) and may(sp.Gt, x, 1 + NEAR)
            if is_inside or may(sp.Lt, (x - 1) ** 2, NEAR**2):
                yield Zero(formula, x, is_inside)

    def _opposed(
        self, value: sp.Expr, outside: sp.Expr, is_even: bool = False
    ) -> Iterator[sp.Expr]:
        """The arguments of the logs that rise as their cofactor falls, in what is to be small."""
        if isinstance(value, sp.Max) and sp.Add(*value.args) == 0:  # an absolute value
            yield from self._opposed(value.args[0].as_coeff_Mul()[1], outside, is_even=True)
        elif isinstance(value, sp.Add | sp.Max):
            # A tuned factor outside holds up the other terms too, as in (1 + log(k))/k.
            for term in () if outside.has(*self._tuned) else value.args:
                yield from self._opposed(term, outside)
        elif value.is_Pow and value.exp.is_positive and not value.exp.has(*self._tuned):
            yield from self._opposed(value.base, outside, bool(value.exp.is_even))
        elif value.is_Mul and not looks_negative(value):
            for factor in value.args:
                others = (x for x in value.args if x != factor and not x.has(sp.log))
                yield from self._opposed(factor, outside * sp.Mul(*others))
        elif (argument := _argument(value)) is not None:
            products = {_direction(argument, x) * _direction(outside, x) for x in self._tuned}
            if -1 in products or (is_even and 1 in products):
                yield argument


def _argument(value: sp.Expr) -> sp.Expr | None:
    """That of the log of a product of powers."""
    powers = sp.Mul.make_args(value.args[0]) if isinstance(value, sp.log) else ()
    is_plain = all(is_plainly_positive(x) and x.as_base_exp()[0].is_Atom for x in powers)
    return value.args[0] if powers and is_plain else None


def _direction(value: sp.Expr, x: sp.Symbol) -> int:
    """1 if its form shows that it rises with x, -1 if it falls, and else 0."""
    if value.is_Pow and not value.exp.has(x):
        sign = 1 if value.exp.is_positive else -1 if value.exp.is_negative else 0
        return sign * _direction(value.base, x)
    if value.is_Add or value.is_Mul:
        first, *others = {_direction(part, x) for part in value.args if part.has(x)} or {0}
        return 0 if others else first
    return int(value == x)

"""`log(k)/k` is 0 at k = 1, but whoever trades it against `k/n` thinks of large k alone.

This finds such logs, and writes them as `max(1, log(k))`. `engine/readings.py` picks a reading.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symrates.errors import InputError
from symrates.problem.messages import Key, shown
from symrates.problem.model import LITERAL, Caveat, Problem, formulas_of
from symrates.problem.nodes import (
    at_least,
    conjuncts,
    is_condition,
    is_plainly_positive,
    looks_negative,
    node,
    parts_of,
    rebuilt,
    subtracts,
    symbols_in,
)
from symrates.problem.operators import Index, Sum
from symrates.problem.plain import plain
from symrates.problem.points import facts_of, literally, may_hold
from symrates.problem.roles import complete

#: An argument so near to 1 counts as the zero of a log, and one beyond the second as far from it.
NEAR, _FAR = sp.Rational(1, 20), sp.Integer(20)


class Zero(NamedTuple):
    """A log whose zero a tuning can reach, and so wipe out a term that is also small far away."""

    formula: Key
    argument: sp.Expr
    #: Whether nothing speaks of the other side of the zero: no condition, no bars and no square.
    is_free: bool
    #: Whether it stands between bars or under a square, and so may be meant to change sign.
    is_even: bool
    #: What is large far from the zero: the argument, or its reciprocal.
    large: sp.Expr


def zeros_of(problem: Problem) -> list[Zero]:
    parts = (x for f in (problem.bound, *problem.require) for x in parts_of(f.value))
    is_tuned = any(isinstance(x, sp.log) and x.has(*problem.tune) for x in parts)
    return [*dict.fromkeys(_Search(problem).zeros())] if is_tuned else []


def away_from(problem: Problem, zeros: Sequence[Zero]) -> Problem | None:
    """With these logs written as at least 1, and the tuning kept on their large side.

    None if they stand in a function's formula, or in another log, which would then vanish.
    """
    logs: dict[str, None] = {}

    def floored(tree: sp.Basic, arguments: set[sp.Expr], is_squared: bool = False) -> sp.Basic:
        log = tree.args[0] if isinstance(tree, sp.Abs) else tree
        is_plain = isinstance(log, sp.log) and not log.has(Index)
        if not (is_plain and _argument(problem.evaluate(log).as_coeff_Mul()[1]) in arguments):
            is_even = bool(tree.is_Pow and tree.exp.is_even)
            return rebuilt(tree, lambda part: floored(part, arguments, is_even))
        size = node(sp.Abs, [log]) if is_squared else tree
        logs[shown(plain(size))] = None
        return node(sp.Max, [sp.S.One, size])

    def changed(key: Key, tree: sp.Basic) -> sp.Basic:
        is_shared = key[0] == "define" and key[1] in {*map(str, problem.define)}
        arguments = {x.argument for x in zeros if is_shared or x.formula == key}
        return floored(tree, arguments) if arguments else tree

    read = problem.map_trees(changed)
    outer = (x.args[0] for _, f in problem.formulas() for x in f.value.atoms(sp.log))
    if not logs or any(x.has(*(sp.log(zero.argument) for zero in zeros)) for x in outer):
        return None
    sides = dict.fromkeys(at_least(x.large, 1) for x in zeros if x.is_free)
    read = replace(read, require=(*read.require, *formulas_of(*sides)))
    notes = (f"{x} is taken to be at least 1. To let it reach 0, write max(0, {x})." for x in logs)
    caveat = Caveat(
        f"but that is with {next(iter(logs))} taken to be at least 1", ("false",), LITERAL
    )
    claims = (replace(claim, caveats=(*claim.caveats, caveat)) for claim in read.claims)
    return complete(replace(read, notes=(*read.notes, *notes), claims=tuple(claims)))


def ambiguity(zero: Zero) -> InputError:
    log = f"log({shown(plain(zero.argument))})"
    return InputError(
        f"the answer may depend on whether the tuning can make {log} vanish: require "
        f"{shown(plain(at_least(zero.large, 2)))} if that log is meant to be large, or write "
        f"max(0, {f'abs({log})' if zero.is_even else log}) to allow it"
    )


class _Search:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._tuned = problem, problem.tune
        self._required = [_closed(literally(f.value)) for f in problem.require]

    def zeros(self) -> Iterator[Zero]:
        bound = self._problem.bound.value
        terms = sp.Add.make_args(bound)
        if self._problem.goal == "min" and not any(
            looks_negative(x) for x in terms if x.has(*self._tuned)
        ):
            yield from self._reached(("bound",), self._opposed(bound, sp.S.One), bound)
        for i, condition in enumerate(self._required):
            for limit in conjuncts(condition):
                if hasattr(limit, "lts") and not looks_negative(limit.gts):
                    logs = self._opposed(limit.lts, 1 / limit.gts)
                    yield from self._reached(("require", i), logs, sp.Tuple(bound, limit))

    def _reached(
        self, formula: Key, logs: Iterator[tuple[sp.Expr, int, bool]], beside: sp.Basic
    ) -> Iterator[Zero]:
        others = (c for i, c in enumerate(self._required) if ("require", i) != formula)
        ranges = (c for whole in self._required for c in conjuncts(whole) if not c.has(sp.log))
        known = [*facts_of(self._problem), *others, *ranges]

        def may(relation: type, left: sp.Expr, right: sp.Expr) -> bool:
            return may_hold(self._problem, known, node(relation, [left, right]))

        for x, side, is_even in logs:
            if not self._is_meant(x, beside) and may(sp.Gt, x**side, _FAR):
                is_inside = may(sp.Lt, x**side, 1 - NEAR)
                if is_inside or may(sp.Lt, x**side, 1 + NEAR):
                    yield Zero(formula, x, is_inside and not is_even, is_even, x**side)

    def _is_meant(self, argument: sp.Expr, beside: sp.Basic) -> bool:
        """Beside `1 - k` or `1/log(k)`, the author of log(k) has its zero in mind."""
        x = next(x for x in self._tuned if x in symbols_in(argument))
        factor, power = argument.as_coeff_exponent(x)
        marks = (
            part if subtracts(part) else part.base
            for part in parts_of(beside)
            if part.has(x) and (subtracts(part) or _divides_by_a_log(part))
        )
        return not power or any(m.xreplace({x: factor ** (-1 / power)}) == 0 for m in marks)

    def _opposed(
        self, value: sp.Expr, outside: sp.Expr, is_even: bool = False
    ) -> Iterator[tuple[sp.Expr, int, bool]]:
        """The logs that may grow as their cofactor falls.

        For each its argument, 1 if that then rises, and whether its sign does not count.
        """
        if isinstance(value, sp.Max) and sp.Add(*value.args) == 0:  # an absolute value
            yield from self._opposed(value.args[0].as_coeff_Mul()[1], outside, is_even=True)
        elif isinstance(value, sp.Add | sp.Max):
            # A tuned factor outside holds up the other terms too, as in (1 + log(k))/k.
            for term in () if outside.has(*self._tuned) else value.args:
                yield from self._opposed(term, outside)
        elif isinstance(value, sp.Min | Sum):
            for member in (value.body,) if isinstance(value, Sum) else value.args:
                yield from self._opposed(member, outside)
        elif value.is_Pow and value.exp.is_positive and not value.exp.has(*self._tuned):
            yield from self._opposed(value.base, outside, bool(value.exp.is_even))
        elif value.is_Mul and not looks_negative(value):
            for factor in value.args:
                others = (x for x in value.args if x != factor and not x.has(sp.log))
                yield from self._opposed(factor, outside * sp.Mul(*others))
        elif (argument := _argument(value)) is not None:
            pairs = ((_directions(argument, x), _directions(outside, x)) for x in self._tuned)
            sides = {-a * b for own, other in pairs for a in own for b in other}
            yield from ((argument, side, is_even) for side in sorted(sides) if is_even or side > 0)


def _closed(condition: sp.Basic) -> sp.Basic:
    """With `<=` for `<`, since a limit at the zero is as bad as the zero."""
    if head := {sp.Lt: sp.Le, sp.Gt: sp.Ge}.get(condition.func):
        return node(head, condition.args)
    return rebuilt(condition, _closed) if is_condition(condition) else condition


def _divides_by_a_log(part: sp.Basic) -> bool:
    return bool(part.is_Pow and part.base.func is sp.log and not part.exp.is_positive)


def _argument(value: sp.Expr) -> sp.Expr | None:
    """That of the log of a product of powers."""
    powers = sp.Mul.make_args(value.args[0]) if isinstance(value, sp.log) else ()
    is_plain = all(is_plainly_positive(x) and x.as_base_exp()[0].is_Atom for x in powers)
    return value.args[0] if powers and is_plain and not value.has(Index) else None


def _directions(value: sp.Expr, x: sp.Symbol) -> set[int]:
    """1 if some part of it rises with x, and -1 if some part falls."""
    if not value.has(x) or value == x:
        return {1} if value == x else set()
    base, exponent = value.as_base_exp()
    if exponent.has(x):
        return _directions(exponent, x) if base.is_number and base > 1 else {1, -1}
    if exponent != 1:
        signs = {1} if exponent.is_positive else {-1} if exponent.is_negative else {1, -1}
        return {sign * own for sign in signs for own in _directions(base, x)}
    sign = -1 if looks_negative(value) else 1
    return {sign * own for part in value.args for own in _directions(part, x)}

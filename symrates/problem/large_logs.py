"""`log(k)/k` is 0 at k = 1, but whoever trades it against `k/n` thinks of large k alone.

This finds such logs, `log(log(k))` among them, and writes them as `max(1, log(k))`.
`engine/readings.py` picks a reading.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.errors import InputError
from symrates.problem.messages import Key, shown
from symrates.problem.model import LITERAL, Caveat, Problem, formulas_of
from symrates.problem.nodes import (
    at_least,
    comparisons,
    conjuncts,
    directions,
    is_condition,
    is_plainly_positive,
    looks_negative,
    negated,
    node,
    parts_of,
    rebuilt,
    substituted,
    subtracts,
    symbols_in,
)
from symrates.problem.operators import Index, Sum
from symrates.problem.plain import plain
from symrates.problem.points import facts_of, literally, may_hold
from symrates.problem.roles import complete

#: An argument so near to 1 counts as the zero of a log.
NEAR = sp.Rational(1, 20)
#: An argument beyond these is far from the zero: a product, and one that holds a log itself.
_FAR, _FAR_LOG = sp.Integer(20), sp.Integer(3)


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
    #: The sum that vanishes in its place, as `1 + log(k)` does in `(1 + log(k))/k`.
    within: sp.Expr | None

    @property
    def factor(self) -> sp.Expr:
        """What vanishes."""
        if self.within is not None:
            return self.within
        return -sp.log(self.argument) if self.is_negated else sp.log(self.argument)

    @property
    def is_negated(self) -> bool:
        """Whether it stands as in `-x*log(x)`."""
        return not self.is_even and self.large != self.argument

    @property
    def is_iterated(self) -> bool:
        """Then a negative value is as little meant as 0, though `k >= 2` allows one."""
        return bool(self.argument.has(sp.log))


class _Log(NamedTuple):
    """A log that may grow as its cofactor falls."""

    argument: sp.Expr
    #: 1 if the argument then rises, and -1 if it falls.
    side: int
    is_even: bool
    within: sp.Expr | None = None


def zeros_of(problem: Problem) -> list[Zero]:
    formulas = (problem.bound, *problem.require, *problem.recursion)
    parts = (x for f in formulas for x in parts_of(f.value))
    is_tuned = any(isinstance(x, sp.log) and x.has(*problem.tune) for x in parts)
    return [*dict.fromkeys(_Search(problem).zeros())] if is_tuned else []


def away_from(problem: Problem, zeros: Sequence[Zero]) -> Problem | None:
    """With these logs written as at least 1, and the tuning kept on their large side.

    None if they stand in a function's formula, or in a log that is not one of them.
    """
    logs: dict[str, None] = {}

    def floored(tree: sp.Basic, own: dict[sp.Expr, Zero], is_squared: bool = False) -> sp.Basic:
        log = tree.args[0] if isinstance(tree, sp.Abs) else tree
        is_plain = isinstance(log, sp.log) and not log.has(Index)
        zero = own.get(_argument(problem.evaluate(log).as_coeff_Mul()[1])) if is_plain else None
        if zero is None:
            is_even = bool(tree.is_Pow and tree.exp.is_even)
            return rebuilt(tree, lambda part: floored(part, own, is_even))
        is_negated = zero.is_negated and tree is log and not is_squared
        size = node(sp.Abs, [log]) if is_squared else negated(log) if is_negated else tree
        logs[shown(plain(size))] = None
        large = node(sp.Max, [sp.S.One, size])
        return negated(large) if is_negated else large

    def changed(key: Key, tree: sp.Basic) -> sp.Basic:
        is_shared = key[0] == "define" and key[1] in {*map(str, problem.define)}
        own = {x.argument: x for x in zeros if is_shared or x.formula == key}
        return floored(tree, own) if own else tree

    read = problem.map_trees(changed)
    own = {sp.log(zero.argument) for zero in zeros}
    stated = (x for f in problem.stated for x in f.value.atoms(sp.log))
    inside_own = {x for log in own for x in log.atoms(sp.log)}
    if not logs or any(x.args[0].has(*own) for x in stated if x not in inside_own):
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
    factor = shown(plain(zero.factor))
    far = f"{shown(plain(at_least(zero.large, 2)))} if that log is meant to be large"
    if zero.within is not None:
        far = f"{factor} >= 1 if that sum is meant to be large"
    return InputError(
        f"the answer may depend on whether the tuning can make {factor} vanish: require "
        f"{far}, or write max(0, {f'abs({factor})' if zero.is_even else factor}) to allow it"
    )


class _Search:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._tuned = problem, problem.tune
        self._varying = {problem.scale_symbol, *problem.keep}
        self._required = [_closed(literally(f.value)) for f in problem.require]

    def zeros(self) -> Iterator[Zero]:
        bound = self._problem.bound.value
        if self._problem.goal == "min" and not self._subtracts(bound):
            yield from self._reached(("bound",), self._opposed(bound, sp.S.One), bound)
            for i, term in self._added_terms():
                logs = self._opposed(term, sp.S.One)
                # The contraction 1 - x beside it does not mark the zero of log(1/x).
                yield from self._reached(("recursion", i), logs, sp.Tuple(bound, term))
        for i, condition in enumerate(self._required):
            for limit in conjuncts(condition):
                if hasattr(limit, "lts") and not looks_negative(limit.gts):
                    logs = self._opposed(limit.lts, 1 / limit.gts)
                    yield from self._reached(("require", i), logs, sp.Tuple(bound, limit))

    def _subtracts(self, value: sp.Expr, outside: sp.Expr = sp.S.One) -> bool:
        """Whether it takes off a tuned term, other than as in `-x*log(x)` or `1 - exp(-x)`."""
        terms = {x: x.as_independent(*self._tuned, as_Add=False) for x in sp.Add.make_args(value)}
        # x*log(n) - x*log(x) vanishes at x = n, and not with the second log.
        weights = {tuned for fixed, tuned in terms.values() if symbols_in(fixed) & self._varying}

        def is_harmless(term: sp.Expr) -> bool:
            fixed, tuned = terms[term]
            logs = (sp.log(log.argument) for log in self._negated_logs(term, outside))
            return -fixed in terms or any(tuned / log not in weights for log in logs)

        return any(looks_negative(x) and x.has(*self._tuned) and not is_harmless(x) for x in terms)

    def _added_terms(self) -> Iterator[tuple[int, sp.Expr]]:
        """The terms that give the sequences room, each with the place of its recursion."""
        for i, formula in enumerate(self._problem.recursion):
            for step in comparisons(literally(formula.value)):
                small, large = (step.lts, step.gts) if hasattr(step, "lts") else step.args
                yield from ((i, term) for term in sp.Add.make_args(large - small))

    def _reached(self, formula: Key, logs: Iterator[_Log], beside: sp.Basic) -> Iterator[Zero]:
        others = (c for i, c in enumerate(self._required) if ("require", i) != formula)
        ranges = (c for whole in self._required for c in conjuncts(whole) if not c.has(sp.log))
        known = [*facts_of(self._problem), *others, *ranges]

        def may(relation: type, left: sp.Expr, right: sp.Expr) -> bool:
            return may_hold(self._problem, known, node(relation, [left, right]))

        def allows(x: sp.Symbol, value: sp.Expr) -> bool:
            """A search would miss a zero such as k = exp(1) at the end of the range."""
            there = node(sp.And, [sp.true, *(substituted(c, {x: value}) for c in known)])
            return may_hold(self._problem, facts_of(self._problem), there)

        for argument, side, is_even, within in logs:
            x = next(x for x in self._tuned if x in symbols_in(argument))
            large, is_iterated = argument**side, argument.has(sp.log)
            if (root := _root(argument, x)) is None or _is_marked(x, root, beside):
                continue
            if not may(sp.Gt, large, _FAR_LOG if is_iterated else _FAR):
                continue
            is_inside = may(sp.Lt, large, 1 - NEAR)
            is_free = is_inside and not is_even
            if within is not None:
                is_reached = is_inside and may(sp.Lt, within, sp.S.Zero)
                # In log(n) + log(1/x), the second log may be meant to be negative.
                others = (term for term in within.args if not term.has(sp.log(argument)))
                is_free &= is_iterated or not any(symbols_in(x) & self._varying for x in others)
            else:
                is_reached = is_inside or may(sp.Lt, large, 1 + NEAR)
                is_reached = is_reached or (is_iterated and allows(x, root))
            if is_reached:
                yield Zero(formula, argument, is_free, is_even, large, within)

    def _opposed(self, value: sp.Expr, outside: sp.Expr, is_even: bool = False) -> Iterator[_Log]:
        if isinstance(value, sp.Max) and sp.Add(*value.args) == 0:  # an absolute value
            yield from self._opposed(value.args[0].as_coeff_Mul()[1], outside, is_even=True)
        elif isinstance(value, sp.Add | sp.Max) and not outside.has(*self._tuned):
            is_signed = value.is_Add and self._subtracts(value)
            for term in (x for x in value.args if not (is_signed and looks_negative(x))):
                yield from self._opposed(term, outside)
        elif isinstance(value, sp.Add):
            # The other terms hold up (1 + log(k))/k, until the log is negative enough.
            if not (self._subtracts(value, outside) or value.has(Index) or self._runs(value)):
                logs = (log for term in value.args for log in self._opposed(term, outside))
                yield from (
                    log._replace(within=value, is_even=is_even) for log in logs if not log.is_even
                )
        elif isinstance(value, sp.Min | Sum | sp.ceiling | sp.floor):
            for member in (value.body,) if isinstance(value, Sum) else value.args:
                yield from self._opposed(member, outside)
        elif value.is_Pow and value.exp.is_positive and not value.exp.has(*self._tuned):
            yield from self._opposed(value.base, outside, bool(value.exp.is_even))
        elif value.is_Mul and looks_negative(value):
            yield from self._negated_logs(value, outside)
        elif value.is_Mul:
            for factor in value.args:
                # Of the other logs, only a divisor outruns one, and only an iterated one.
                is_slowest = any(x.args[0].has(sp.log) for x in factor.atoms(sp.log))
                others = (
                    x
                    for x in value.args
                    if x != factor and (not x.has(sp.log) or (is_slowest and _divides_by_a_log(x)))
                )
                yield from self._opposed(factor, outside * sp.Mul(*others))
        else:
            yield from (x for x in self._logs(value, outside, is_even) if is_even or x.side > 0)

    def _logs(self, value: sp.Expr, outside: sp.Expr, is_even: bool = False) -> Iterator[_Log]:
        """If it is a log, with each side to which its argument moves as its cofactor falls."""
        if (argument := _argument(value)) is not None and not self._runs(argument):
            outside *= argument if value.has(sp.factorial) else 1  # log(k!) is about k*log(k)
            pairs = ((directions(argument, x), self._trends(outside, x)) for x in self._tuned)
            sides = {-a * b for own, other in pairs for a in own for b in other}
            yield from (_Log(argument, side, is_even) for side in sorted(sides))

    def _negated_logs(self, product: sp.Expr, outside: sp.Expr) -> Iterator[_Log]:
        """`-x*log(x)` is `x*log(1/x)`."""
        logs = [x for x in product.args if x.has(sp.log) and x.has(*self._tuned)]
        if len(logs) == 1:
            found = self._logs(logs[0], -outside * product / logs[0])
            yield from (log for log in found if log.side < 0)

    def _runs(self, argument: sp.Expr) -> bool:
        """Whether it changes from step to step of the recursion, and so has no single zero."""
        return self._problem.index in symbols_in(argument) - self._varying

    def _trends(self, cofactor: sp.Expr, x: sp.Symbol) -> set[int]:
        """A sequence may move either way with a symbol of its recursion."""
        is_moved = cofactor.has(AppliedUndef) and any(
            formula.value.has(x) for formula in self._problem.recursion
        )
        return {1, -1} if is_moved else directions(cofactor, x)


def _root(argument: sp.Expr, x: sp.Symbol) -> sp.Expr | None:
    """The x at which it is 1, if there is one and each operation can be undone."""
    level = sp.S.One
    while argument.has(sp.log) or argument.is_Add:
        fixed, moving = argument.as_independent(x, as_Add=argument.is_Add)
        if moving != argument:
            argument, level = moving, level - fixed if argument.is_Add else level / fixed
        elif isinstance(argument, sp.log):
            argument, level = argument.args[0], sp.exp(level)
        elif argument.is_Pow and not (argument.exp.has(x) or level.is_nonpositive):
            argument, level = argument.base, level ** (1 / argument.exp)
        else:
            return None
    factor, power = argument.as_coeff_exponent(x)
    return (level / factor) ** (1 / power) if power and not level.is_nonpositive else None


def _is_marked(x: sp.Symbol, root: sp.Expr, beside: sp.Basic) -> bool:
    """Beside `1 - k` or `1/log(k)`, the author of log(k) has its zero in mind."""
    marks = (
        part if subtracts(part) else part.base
        for part in parts_of(beside)
        if part.has(x) and (subtracts(part) or _divides_by_a_log(part))
    )
    return any(mark.xreplace({x: root}) == 0 for mark in marks)


def _closed(condition: sp.Basic) -> sp.Basic:
    """With `<=` for `<`, since a limit at the zero is as bad as the zero."""
    if head := {sp.Lt: sp.Le, sp.Gt: sp.Ge}.get(condition.func):
        return node(head, condition.args)
    return rebuilt(condition, _closed) if is_condition(condition) else condition


def _divides_by_a_log(part: sp.Basic) -> bool:
    return bool(part.is_Pow and part.base.func is sp.log and not part.exp.is_positive)


def _argument(value: sp.Expr) -> sp.Expr | None:
    """That of the log of a product of powers, of `k - 1`, or of a formula in another log.

    The log of k! vanishes with that of k.
    """
    if not isinstance(value, sp.log) or value.has(Index, AppliedUndef):
        return None
    (argument,) = value.args
    argument = argument.args[0] if isinstance(argument, sp.factorial) else argument
    shift, rest = argument.as_coeff_Add()
    is_plain = all(map(_is_a_plain_power, sp.Mul.make_args(argument)))
    slope, symbol = rest.as_coeff_Mul()
    is_plain = is_plain or (shift.is_negative and slope.is_positive and symbol.is_Symbol)
    return argument if is_plain or argument.has(sp.log) else None


def _is_a_plain_power(factor: sp.Expr) -> bool:
    base = factor.as_base_exp()[0]
    return bool(base.is_NumberSymbol or (base.is_Atom and is_plainly_positive(factor)))

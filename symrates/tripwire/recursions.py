"""A formula with enclosures in place of its sequences and products.

What has none stays as it is.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.problem.model import Problem
from symrates.problem.nodes import node, symbols_in
from symrates.problem.operators import Inf, Prod, Ranged, Sum
from symrates.tripwire.reading import (
    STEP,
    Reading,
    Recursion,
    Terms,
    changed,
    limit_in,
    put,
    sequences,
    terms_in,
)
from symrates.tripwire.runs import Divided, Least, Linear, LinearEquation, Polynomial, Provided

#: A run for a part of a formula, if it has one.
_Reader = Callable[[sp.Basic], sp.Basic | None]
#: A factor that may have more terms is not multiplied out.
_MOST_TERMS = 200


class _Start(NamedTuple):
    first: sp.Expr
    value: sp.Expr
    is_exact: bool


def unrolled(problem: Problem, reading: Reading) -> list[sp.Basic]:
    named = {x for formula in reading.formulas for x in sequences(formula)}
    # A later term must not be negative, which may cap an earlier one.
    read = _reader(reading.recursion, problem) if reading.recursion and len(named) == 1 else None

    def run(tree: sp.Basic) -> sp.Basic | None:
        if isinstance(tree, Prod) and not sequences(tree):
            ends = node(sp.ceiling, [tree.low]), node(sp.floor, [tree.high]) + 1
            return _linear(LinearEquation, (sp.S.One, *ends, sp.true), _body(tree), sp.S.Zero)
        return read(tree) if read else None

    return [changed(formula, run) for formula in reading.formulas]


def _body(tree: Ranged, shift: sp.Expr = sp.S.Zero) -> sp.Expr:
    return put(tree.body, tree.index, STEP + shift)


def _reader(recursion: Recursion, problem: Problem) -> _Reader | None:
    """For a rule alone, with starts such as `r(0) <= D`."""
    starts = []
    for term, line in recursion.starts.items():
        limit, side = limit_in(line, term)
        if limit is None or (side < 0 and not line.is_equation):
            return None
        starts.append(_Start(term.args[0], limit, line.is_equation))
    # Without a start its size and its index are open, which only constants can hide.
    moving = {problem.scale_symbol, *problem.keep, *problem.tune}
    if not starts and not moving.isdisjoint(symbols_in(recursion.rule.slack)):
        return None
    if recursion.cap is not None or recursion.falling or recursion.is_linked:
        return None
    starts = starts or [_Start(sp.S.One, sp.S.One, is_exact=False)]
    step, is_equation = recursion.linear, recursion.rule.is_equation
    if step is None:
        return _divided(recursion, starts)
    if len(starts) == 1 and (step.weight.is_positive or (is_equation and step.weight.is_negative)):
        return _Step(recursion.sequence, starts[0], is_equation, *step[:4]).run
    return None


def _divided(recursion: Recursion, starts: list[_Start]) -> _Reader | None:
    whole = recursion.sequence(STEP)
    terms = terms_in(put(recursion.rule.slack, STEP, STEP - 1), sequences)
    work = terms.pop(sp.S.One, sp.S.Zero)
    if terms.pop(whole, 0) != -1 or any(x.func != whole.func for x in terms):
        return None
    parts = [x for term, count in terms.items() for x in (count, _share(term.args[0]))]
    bases = {start.value for start in starts}
    is_small = all(start.first in range(1, 100) for start in starts)
    if not parts or 1 in parts[1::2] or sp.Tuple(*parts).has(STEP):
        return None
    if len(bases) > 1 or not is_small:
        return None
    return lambda x: Divided(x.args[0], *bases, work, *parts) if x.func == whole.func else None


def _share(size: sp.Expr) -> sp.Expr:
    """The b in `ceil(b*n) + 1`."""
    return size.replace(sp.floor, sp.Id).replace(sp.ceiling, sp.Id).diff(STEP)


@dataclass
class _Step:
    """A linear step with its start."""

    sequence: type
    start: _Start
    is_equation: bool
    power: sp.Expr
    q: sp.Expr
    b: sp.Expr
    taken: Terms

    def run(self, tree: sp.Basic) -> sp.Basic | None:
        if self.is_equation and self.taken:
            return None
        bases = [key.as_base_exp()[0] for key in self.taken]
        if bases == [self.sequence(STEP)]:
            return self._polynomial(tree)
        # Each further sequence must stand once, so that it is free to be 0.
        others = {x.func for x in bases if isinstance(x, AppliedUndef)} - {self.sequence}
        if len(others) < len(bases):
            return None
        if tree.func != self.sequence:
            return self._drained(tree)
        ends = self._until(tree.args[0])
        run = _linear(LinearEquation if self.is_equation else Linear, ends, self.q, self.b)
        return self._provided(run ** (1 / self.power), ends)

    def _until(self, end: sp.Expr) -> tuple[sp.Basic, ...]:
        first, value, is_exact = self.start
        return value**self.power, first, end, sp.S(is_exact)

    def _provided(self, value: sp.Expr, ends: tuple, *more: sp.Expr) -> sp.Expr:
        """A term whose coefficient turns negative is added, and then has no worst case."""
        signs = (
            _linear(Linear, (sp.S.Zero, *ends[1:]), sp.S.One, c)
            for c in (*self.taken.values(), *more)
        )
        return Provided(value, *signs)

    def _polynomial(self, tree: sp.Basic) -> sp.Basic | None:
        ((term, c),) = self.taken.items()
        degree = term.as_base_exp()[1] / self.power
        if tree.func != self.sequence or self.q != 1 or degree.has(STEP):
            return None
        return Polynomial(*self._until(tree.args[0]), c, degree - 1, self.b) ** (1 / self.power)

    def _drained(self, tree: sp.Basic) -> sp.Basic | None:
        """The least, or a sum, of the terms that the steps take off."""
        if not isinstance(tree, Inf | Sum):
            return None
        named = {x.func for x in sequences(tree)}
        term = next((x for x in self.taken if {x.as_base_exp()[0].func} == named), None)
        if term is None:
            return None
        c, shift = self.taken[term], term.as_base_exp()[0].args[0] - STEP
        if not shift.is_Integer or tree.low - shift != self.start.first:
            return None
        ends = self._until(tree.high - shift + 1)
        income, body = _linear(Linear, ends, self.q, self.b), _body(tree, shift)
        if isinstance(tree, Inf) and body == term:
            return self._provided(
                Least(income, _linear(Linear, (sp.S.Zero, *ends[1:]), self.q, c)), ends
            )
        factor = body / term / c
        if isinstance(tree, Sum) and self.q == 1 and not factor.has(STEP):
            return self._provided(factor * income, ends, factor)
        return None


def _linear(kind: type[Linear], ends: tuple, q: sp.Expr, b: sp.Expr) -> Linear:
    loss = 1 - q
    if _most_terms(q) <= _MOST_TERMS:
        top, bottom = loss.as_numer_denom()
        loss = sp.expand_mul(sp.expand_multinomial(top)) / bottom
    degree, rest = _leading(loss)
    return kind(*ends, q, b, loss, STEP ** (degree + 1) * rest)


def _most_terms(tree: sp.Basic) -> int:
    """A generous count of its terms, once it is multiplied out, cut off above the limit."""
    counts = [*map(_most_terms, tree.args)]
    if tree.is_Pow:
        power = tree.exp.as_coeff_Add()[0]
        count = counts[0] ** min(int(abs(power)) + (power.q > 1 or power != tree.exp), _MOST_TERMS)
    else:
        count = sum(counts) if tree.is_Add else math.prod(counts)
    return min(count, _MOST_TERMS + 1)


def _leading(tree: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """(d, rest) with tree = t^d*rest. On a long stretch, `t/(t + 1)` must be `1/(1 + 1/t)`."""
    if tree == STEP:
        return sp.S.One, sp.S.One
    if tree.is_Pow and tree.base.has(STEP) and not tree.exp.has(STEP):
        degree, rest = _leading(tree.base)
        return degree * tree.exp, rest**tree.exp
    if not tree.has(STEP) or tree.func not in (sp.Mul, sp.Add, sp.Min, sp.Max):
        return sp.S.Zero, tree
    degrees, rests = zip(*map(_leading, tree.args), strict=True)
    if tree.is_Mul:
        return sp.Add(*degrees), sp.Mul(*rests)
    pick = min if tree.func is sp.Min else max
    # Any degree keeps the value. A symbolic one is taken to be about 0.
    degree = pick(degrees, key=lambda d: d if d.is_Rational else 0)
    members = [STEP ** (d - degree) * rest for d, rest in zip(degrees, rests, strict=True)]
    return degree, sp.Add(*members) if tree.is_Add else node(tree.func, members)

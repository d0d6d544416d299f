"""A formula with runs in place of its sequences and products, and its schedules written out.

The recursion is read here anew, since a fault may lie in how the kernel reads it. What is not
understood stays as it is, and then has no enclosure.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.problem.model import Problem
from symrates.problem.nodes import node, parts_of, symbols_in
from symrates.problem.operators import Inf, Prod, Ranged, Sum
from symrates.tripwire.runs import (
    STEP,
    Divided,
    Least,
    Linear,
    LinearEquation,
    Polynomial,
    Provided,
)

#: The coefficient of each product of terms of sequences. The rest stands under 1.
_Terms = dict[sp.Expr, sp.Expr]
#: A run for a part of a formula, if it has one.
_Reader = Callable[[sp.Basic], sp.Basic | None]
#: A factor that may have more terms is not multiplied out.
_MOST_TERMS = 200


def unrolling(problem: Problem, schedules: Mapping[sp.Expr, sp.Expr]) -> Callable:
    """What puts the runs into a formula of the problem."""
    formulas = {schedule.func: formula for schedule, formula in schedules.items()}

    def scheduled(tree: sp.Basic) -> sp.Basic | None:
        if tree.func in formulas:
            return _at(formulas[tree.func], problem.index, tree.args[0])
        return None

    asked = (formula.value for formula in problem.stated if formula not in problem.recursion)
    named = {x for tree in asked for x in _sequences(tree) if x.func not in formulas}
    lines = [_changed(line.value, scheduled) for line in problem.recursion]
    # A later term must not be negative, which may cap an earlier one.
    read = _reader(lines, problem) if len(named) == 1 else None

    def run(tree: sp.Basic) -> sp.Basic | None:
        if isinstance(tree, Prod) and not _sequences(tree):
            ends = node(sp.ceiling, [tree.low]), node(sp.floor, [tree.high]) + 1
            return _linear(LinearEquation, (sp.S.One, *ends, sp.true), _body(tree), sp.S.Zero)
        return read(tree) if read else None

    return lambda formula: _changed(_changed(formula, scheduled), run)


def _changed(tree: sp.Basic, change: _Reader) -> sp.Basic:
    """Arithmetic is evaluated on the way up. A min, a max or a comparison is not."""
    if (new := change(tree)) is not None:
        return new
    args = tuple(_changed(arg, change) for arg in tree.args)
    if args == tree.args:
        return tree
    is_evaluated = tree.func in (sp.Add, sp.Mul, sp.Pow) or isinstance(tree, AppliedUndef)
    return tree.func(*args) if is_evaluated else node(tree.func, args)


def _at(tree: sp.Basic, index: sp.Basic, value: sp.Basic) -> sp.Basic:
    return _changed(tree, lambda part: value if part == index else None)


def _body(tree: Ranged, shift: sp.Expr = sp.S.Zero) -> sp.Expr:
    return _at(tree.body, tree.index, STEP + shift)


def _sequences(tree: sp.Basic) -> set[AppliedUndef]:
    return {part for part in parts_of(tree) if isinstance(part, AppliedUndef)}


def _terms(tree: sp.Expr) -> _Terms:
    found: _Terms = defaultdict(lambda: sp.S.Zero)
    if not _sequences(tree):
        found[sp.S.One] = tree
    elif tree.is_Add:
        for key, coefficient in (item for arg in tree.args for item in _terms(arg).items()):
            found[key] += coefficient
    elif tree.is_Mul:
        first, rest = map(_terms, tree.as_two_terms())
        for x, y in ((x, y) for x in first for y in rest):
            found[x * y] += first[x] * rest[y]
    else:
        found[tree] = sp.S.One
    return found


def _reader(lines: list[sp.Basic], problem: Problem) -> _Reader | None:
    """For one inequality or equation in the index, with starts such as `r(0) <= D`."""
    if not all(line.is_Relational and line.rel_op in ("<=", ">=", "==") for line in lines):
        return None
    lines = [line.reversed if line.rel_op == ">=" else line for line in lines]
    rules = [line for line in lines if any(x.has(problem.index) for x in _sequences(line))]
    starts = [line for line in lines if line not in rules]
    if len(rules) != 1 or any(_sequences(line) != {line.lhs} for line in starts):
        return None
    if any(_sequences(line.rhs) or line.rhs.has(problem.index) for line in starts):
        return None
    rule = _at(rules[0], problem.index, STEP)
    # Without a start its size and its index are open, which only constants can hide.
    moving = {problem.scale_symbol, *problem.keep, *problem.tune}
    if not starts and not moving.isdisjoint(symbols_in(rule)):
        return None
    return _divided(rule, starts) or _one_step(rule, starts)


def _divided(rule: sp.Basic, starts: list[sp.Basic]) -> _Reader | None:
    whole, terms = rule.lhs, _terms(rule.rhs)
    work = terms.pop(sp.S.One, sp.S.Zero)
    if not isinstance(whole, AppliedUndef) or whole.args != (STEP,):
        return None
    if any(x.func != whole.func for x in (*terms, *(line.lhs for line in starts))):
        return None
    parts = [x for term, count in terms.items() for x in (count, _share(term.args[0]))]
    bases = {line.rhs for line in starts} or {sp.S.One}
    is_small = all(line.lhs.args[0] in range(1, 100) for line in starts)
    if not parts or 1 in parts[1::2] or sp.Tuple(*parts).has(STEP):
        return None
    if len(bases) > 1 or not is_small:
        return None
    return lambda x: Divided(x.args[0], *bases, work, *parts) if x.func == whole.func else None


def _share(size: sp.Expr) -> sp.Expr:
    """The b in `ceil(b*n) + 1`."""
    return size.replace(sp.floor, sp.Id).replace(sp.ceiling, sp.Id).diff(STEP)


def _one_step(rule: sp.Basic, starts: list[sp.Basic]) -> _Reader | None:
    pairs = [
        (x, y)
        for x in _sequences(rule)
        for y in _sequences(rule)
        if x.func == y.func and y.args[0] - x.args[0] == 1 and (x.args[0] - STEP).is_Integer
    ]
    if len(pairs) != 1 or len(starts) > 1:
        return None
    sequence = pairs[0][0].func
    terms = _terms(_at(rule.rhs - rule.lhs, STEP, 2 * STEP - pairs[0][0].args[0]))
    following = next((x for x in terms if x.as_base_exp()[0] == sequence(STEP + 1)), sp.S.One)
    power, weight = following.as_base_exp()[1], -terms.pop(following, sp.S.Zero)
    if following == 1 or not (weight.is_positive and power.is_positive and power.is_number):
        return None
    if any(line.lhs.func != sequence for line in starts):
        return None
    start = starts[0] if starts else sp.Le(sequence(1), 1, evaluate=False)
    terms = {key: coefficient / weight for key, coefficient in terms.items()}
    q, b = (terms.pop(key, sp.S.Zero) for key in (sequence(STEP) ** power, sp.S.One))
    taken = {key: -coefficient for key, coefficient in terms.items()}
    return _Step(sequence, power, start, rule.rel_op == "==", q, b, taken).run


@dataclass
class _Step:
    """R(t + 1) <= q*R(t) + b - taken, where R is a power of the sequence."""

    sequence: type
    power: sp.Expr
    start: sp.Basic
    is_equation: bool
    q: sp.Expr
    b: sp.Expr
    taken: _Terms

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
        start = self.start
        return start.rhs**self.power, start.lhs.args[0], end, sp.S(start.rel_op == "==")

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
        named = {x.func for x in _sequences(tree)}
        term = next((x for x in self.taken if {x.as_base_exp()[0].func} == named), None)
        if term is None:
            return None
        c, shift = self.taken[term], term.as_base_exp()[0].args[0] - STEP
        if not shift.is_Integer or tree.low - shift != self.start.lhs.args[0]:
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

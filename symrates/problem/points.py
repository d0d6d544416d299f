"""A seeded search for values that meet some conditions. It guides, and proves nothing."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice, product
from random import Random

import mpmath
import sympy as sp
from mpmath import mpf
from sympy.core.relational import Relational

from symrates.problem.model import Problem
from symrates.problem.nodes import conjuncts, is_condition, node, parts_of, rebuilt, symbols_in
from symrates.problem.operators import Asymp, Gtrsim, Lesssim

Point = Mapping[sp.Symbol, mpf]

#: How many points to try, and how many operations to spend on them.
_POINTS, _WORK = 600, 100_000
_MOST_READINGS = 8
_ORDINARY = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 1, 1.1, 1.5, 2, 3, 5, 10, 100)
#: A large constant, and the log of a scale whose log outgrows its first few powers.
_LARGE, _LOG_SCALE = 1e15, 1e150
_LITERAL = {Lesssim: sp.Le, Gtrsim: sp.Ge, Asymp: sp.Eq}


def facts_of(problem: Problem) -> list[sp.Basic]:
    """What it assumes, one comparison of a chain at a time."""
    return [fact for formula in problem.assume for fact in conjuncts(formula.value)]


def has_point(conditions: Sequence[sp.Basic]) -> bool:
    """Whether values of ordinary size were found that meet all the conditions."""
    sizes = _ordinary(conditions)
    return _search(conditions, lambda _: sizes, {}) is not None


def may_hold(problem: Problem, facts: Sequence[sp.Basic], condition: sp.Basic) -> bool:
    """Whether, at a large scale, values were found that meet it and the facts."""
    return any(_extensions(problem, facts, condition))


def rules_out(problem: Problem, facts: Sequence[sp.Basic], condition: sp.Basic) -> bool:
    """Whether, at a large scale, values were found for the facts, but none that meet it too."""
    return not all(_extensions(problem, facts, condition))


def holds_eventually(problem: Problem, condition: sp.Basic) -> bool:
    """Whether no constants of ordinary size were found that break it at a large scale."""
    fails = node(sp.Not, [literally(condition)])
    return not all(_extensions(problem, facts_of(problem), fails, extremes=()))


def _extensions(
    problem: Problem,
    facts: Sequence[sp.Basic],
    condition: sp.Basic,
    extremes: Sequence[float] = (-2, -1, -0.5, 0.5, 1, 2),
) -> Iterator[bool]:
    """For each reading of the facts that has a point, whether one meets the condition too.

    `extremes` are the powers of a large number that a constant may be.
    """
    facts = connected(condition, facts)
    ordinary = _ordinary([*facts, condition])
    large = max(max(ordinary), 1 / min(ordinary)) * _LARGE
    constant = [*ordinary, *(large**power for power in extremes)]
    scale = _exp(mpf(_LOG_SCALE if problem.scale_grows else -_LOG_SCALE))
    orders = [scale**power for power in (-100, -1, -0.5, 0.5, 1, 100)]
    kept = [*constant, mpf(0), *(x * order for x in (0.4, 1, 3) for order in orders)]

    def sizes(symbol: sp.Symbol) -> Sequence[mpf]:
        if symbol == problem.scale_symbol:
            return [scale]
        return kept if symbol in problem.keep or symbol in problem.tune else constant

    for reading in islice(product(*map(_without_equation, facts)), _MOST_READINGS):
        if (start := _search(reading, sizes, {})) is not None:
            yield _search([*reading, condition], sizes, start) is not None


def connected(fact: sp.Basic, others: Sequence[sp.Basic]) -> list[sp.Basic]:
    """Those of the others that a chain of shared symbols links to it."""
    symbols, size = symbols_in(fact), 0
    while size < len(symbols):
        size = len(symbols)
        symbols = symbols.union(*(x for x in map(symbols_in, others) if x & symbols))
    return [other for other in dict.fromkeys(others) if symbols_in(other) & symbols]


def literally(condition: sp.Basic) -> sp.Basic:
    """With `<=` for `<~`, and so on."""
    if condition.func in _LITERAL:
        return node(_LITERAL[condition.func], condition.args)
    return rebuilt(condition, literally) if is_condition(condition) else condition


def holds(condition: sp.Basic, point: Point) -> bool:
    try:
        return bool(_value(condition, point))
    except (ArithmeticError, ValueError, KeyError):  # no value here, or none that is worked out
        return False


def _without_equation(fact: sp.Basic) -> Iterator[sp.Basic]:
    """No search meets an equation, so it is tried as each of its two inequalities."""
    heads = (sp.Le, sp.Ge) if isinstance(fact, sp.Eq) else ()
    yield from [node(head, fact.args) for head in heads] or [fact]


def _ordinary(conditions: Sequence[sp.Basic]) -> list[mpf]:
    numbers = {abs(_value(x, {})) for c in conditions for x in parts_of(c) if x.is_Rational} - {0}
    return [*map(mpf, _ORDINARY), *(x * k for x in sorted(numbers) for k in (0.5, 1, 2))]


def _search(
    conditions: Sequence[sp.Basic], sizes: Callable[[sp.Symbol], Sequence[mpf]], start: Point
) -> Point | None:
    """Draw anew the symbols of a condition that fails, until none does."""
    random, free = Random(0), [sorted(symbols_in(c), key=lambda x: x.name) for c in conditions]

    def draw(symbol: sp.Symbol) -> mpf:
        size = random.choice(sizes(symbol))
        return size if symbol.is_positive else size * random.choice((-1, 0, 1))

    @cache
    def is_met(i: int, *values: mpf) -> bool:
        return holds(conditions[i], dict(zip(free[i], values, strict=True)))

    point = {x: draw(x) for symbols in free for x in symbols} | {**start}
    work = sum(len(parts_of(condition)) for condition in conditions)
    for _ in range(min(_POINTS, 1 + _WORK // (1 + work))):
        failing = next((x for i, x in enumerate(free) if not is_met(i, *map(point.get, x))), None)
        if failing is None:
            return point
        point |= {symbol: draw(symbol) for symbol in failing}
    return None


def _value(tree: sp.Basic, point: Point) -> mpf:
    if tree.is_Symbol:
        return point[tree]
    if tree.is_Rational:
        return mpf(tree.p) / tree.q
    if not tree.args:
        return mpf(float(tree)) if tree.is_number else bool(tree)
    args = [_value(arg, point) for arg in tree.args]
    if isinstance(tree, Relational):
        # A comparison up to a constant can be met anywhere.
        return _COMPARE[tree.rel_op](*args) if tree.rel_op in _COMPARE else True
    if isinstance(value := _OPERATIONS[tree.func](*args), mpmath.mpc):
        raise ValueError("not real")
    return value


def _exp(x: mpf) -> mpf:
    """Past this size, even the exponent of the result would fill the memory."""
    return mpmath.exp(x if abs(x) < _LOG_SCALE**2 else x * mpmath.inf)


def _log(x: mpf) -> mpf:
    if x <= 0:
        raise ValueError("not real")
    return mpmath.log(x)


_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARE |= {"==": operator.eq, "!=": operator.ne}
_OPERATIONS: dict[type, Callable[..., mpf]] = {
    sp.Add: lambda *terms: sum(terms),
    sp.Mul: lambda *factors: math.prod(factors),
    sp.Pow: lambda base, power: base**power if abs(power) < _LARGE else _exp(power * _log(base)),
    sp.log: _log,
    sp.exp: _exp,
    sp.factorial: lambda x: mpmath.factorial(x if abs(x) < _LARGE else x * mpmath.inf),
    sp.Min: min,
    sp.Max: max,
    sp.ceiling: mpmath.ceil,
    sp.floor: mpmath.floor,
    sp.Not: operator.not_,
    sp.And: lambda *parts: all(parts),
    sp.Or: lambda *parts: any(parts),
}

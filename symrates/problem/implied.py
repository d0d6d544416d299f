"""Assume that a log of constants is positive, where the bound makes sense only so.

Whoever writes `sqrt(log(1/delta)/n)` means `delta < 1`. A log counts if it alone decides the sign
of something under a root or a log, or of a term that the tuning or the scale moves in a sum with
no subtraction. It is assumed positive only if some point meets that and all other assumptions.
So is a difference such as `1 - beta`, under a root or as the denominator of such a term.
So is a symbol that counts the terms of a sum assumed to be at least 1.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from random import Random

import sympy as sp
from sympy.core.relational import Relational

from symrates.problem.counts import counts
from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import comparisons, looks_negative, node, parts_of, symbols_in
from symrates.problem.operators import Index, Ranged

#: How many points to try, and how many operations to spend on them.
_POINTS, _WORK = 600, 200_000
_MOST_LOGS = 20
_ORDINARY = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 1, 1.1, 1.5, 2, 3, 5, 10, 100)
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARE |= {"==": operator.eq, "!=": operator.ne}
_IN_FLOATS: dict[type, Callable[..., float]] = {
    sp.Add: lambda *terms: sum(terms),
    sp.Mul: lambda *factors: math.prod(factors),
    sp.Pow: math.pow,
    sp.log: math.log,
    sp.exp: math.exp,
    sp.Min: min,
    sp.Max: max,
    sp.ceiling: math.ceil,
    sp.floor: math.floor,
    sp.And: lambda *parts: all(parts),
    sp.Or: lambda *parts: any(parts),
}


def with_implied_facts(problem: Problem) -> Problem:
    """The evaluated problem, with what it implies at the end of `assume`."""
    whole = [node(sp.Ge, [x, sp.S.One]) for x in counts(problem) if x != problem.scale_symbol]
    moving = {*problem.tune, problem.scale_symbol, problem.index}
    search = _Search(problem)
    above_one = [x for formula in problem.stated for x in search.under_roots(formula.value)]
    if problem.goal == "min":
        above_one += search.in_terms(problem.bound.value, moving)
    for side in (x for f in problem.require for c in comparisons(f.value) for x in c.args):
        above_one += search.in_terms(side, {*problem.tune})
    constant = [x for x in dict.fromkeys(above_one) if _is_constant(x, moving)][:_MOST_LOGS]
    poles = [x for x in dict.fromkeys(search.poles(problem.bound.value)) if _is_constant(x, moving)]
    if not (whole or constant or poles):
        return problem
    assumed = [formula.value for formula in problem.assume]
    facts = _consistent([x for x in whole if x.lhs.is_positive and x not in assumed], assumed)
    facts += _consistent([_exceeds_one(x) for x in constant], [*assumed, *facts])
    for pole in poles[:_MOST_LOGS]:
        fact = node(sp.Ne, _exceeds_one(pole).args)
        is_settled = any(x.free_symbols >= fact.free_symbols for x in (*assumed, *facts))
        facts += [] if is_settled else [fact]
    implied = tuple(Formula(fact, fact) for fact in facts)
    return replace(problem, assume=(*problem.assume, *implied), implied=implied)


def _is_constant(value: sp.Expr, moving: set[sp.Symbol | None]) -> bool:
    symbols = value.free_symbols
    return bool(symbols) and not any(x in moving or isinstance(x, Index) for x in symbols)


class _Search:
    """Finds the values that must exceed 1, for their logs to have the sign that the bound needs."""

    def __init__(self, problem: Problem) -> None:
        self._tuned = problem.tune
        self._scale, self._parameters = problem.scale, problem.parameters

    def under_roots(self, value: sp.Basic) -> Iterator[sp.Expr]:
        for part in parts_of(value):
            if isinstance(part, sp.log) or (part.is_Pow and _is_root(part)):
                yield from self._deciding(part.args[0])
                yield from self._ratio_of_sides(part.args[0])

    def poles(self, value: sp.Basic) -> Iterator[sp.Expr]:
        """The values that must not be 1, as beta in 1/(1 - beta)^2."""
        for part in parts_of(value):
            if part.is_Pow and part.exp.is_Integer and part.exp.p < 0 and part.exp.p % 2 == 0:
                yield from self._ratio_of_sides(part.base)

    def in_terms(
        self, value: sp.Expr, moving: set[sp.Symbol | None], is_moved: bool = False
    ) -> Iterator[sp.Expr]:
        """Open the sums in a bound, and look at each term that holds a `moving` symbol.

        In `(K + log(1/delta))/x`, the factor outside the sum moves each of its terms, and K may
        be small. `1 + log(a)` does not need a > 1.
        """
        if not (is_moved or symbols_in(value) & moving):
            return
        if value.is_Add and all(map(self._is_added, value.args)):
            is_moved = is_moved and not any(term.is_number for term in value.args)
            for term in value.args:
                yield from self.in_terms(term, moving, is_moved)
        elif isinstance(value, Ranged):
            yield from self.in_terms(value.body, {*moving, value.index})
        elif value.is_Pow and _is_root(value):
            yield from self.in_terms(value.base, moving, is_moved)
        elif isinstance(value, sp.log):
            yield from self._deciding(value) if is_moved else ()
        elif value.is_Mul and self._is_added(value):
            yield from self._deciding(value)
            unsure = [factor for factor in value.args if not _is_positive(factor)]
            for factor in unsure if len(unsure) == 1 else () if unsure else value.args:
                yield from self.in_terms(factor, moving, not symbols_in(factor) & moving)

    def _is_added(self, term: sp.Expr) -> bool:
        """-log(delta)/x is, as it has no least value otherwise. -x*log(a) may be meant negative."""
        if not looks_negative(term):
            return True
        factors = sp.Mul.make_args(term)
        falls = any(f.is_Pow and f.base in self._tuned and f.exp.is_negative for f in factors)
        return falls and any(f.func is sp.log for f in factors)

    def _deciding(self, product: sp.Expr) -> Iterator[sp.Expr]:
        """What must exceed 1 for the product to be positive, if one log decides its sign."""
        unsure = [f for f in sp.Mul.make_args(product) if not (f.is_Rational or self._is_plus(f))]
        if len(unsure) == 1:
            base, exponent = unsure[0].as_base_exp()
            if isinstance(base, sp.log) and exponent.is_odd:
                yield 1 / base.args[0] if looks_negative(product) else base.args[0]
            elif exponent.is_odd and exponent.is_negative and not looks_negative(product):
                yield from self._ratio_of_sides(base)

    def _ratio_of_sides(self, difference: sp.Expr) -> Iterator[sp.Expr]:
        """a/b for a - b. A parameter may well lie on either side, as in x^(1 - p)/(1 - p)."""
        minus, plus = sp.sift(sp.Add.make_args(difference), looks_negative, binary=True)
        if plus and minus and not difference.has(*self._parameters):
            sides = sp.Add(*plus), -sp.Add(*minus)
            if all(map(_is_positive, sides)):
                yield sides[0] / sides[1]

    def _is_plus(self, factor: sp.Expr) -> bool:
        base = factor.as_base_exp()[0]
        return _is_positive(factor) or (base.func is sp.log and base.args[0] == self._scale)


def _is_root(power: sp.Pow) -> bool:
    """Whether its base may not be negative. An exponent that is one symbol may count steps."""
    return not power.exp.is_Integer and (isinstance(power.base, sp.log) or not power.exp.is_Symbol)


def _is_positive(value: sp.Expr) -> bool:
    """Whether it is never negative where it has a value. SymPy's own test may be slow."""
    if value.is_Pow:
        return _is_root(value) or bool(value.exp.is_even) or _is_positive(value.base)
    if value.is_Add or value.is_Mul or isinstance(value, sp.Min):
        return all(map(_is_positive, value.args))
    if isinstance(value, sp.Max | sp.ceiling):
        return any(map(_is_positive, value.args))
    if value.is_Rational:
        return bool(value.p > 0)
    if value.is_Atom or value.is_number:
        return bool(value.is_positive)
    return isinstance(value, sp.exp)


def _exceeds_one(value: sp.Expr) -> Relational:
    """`value > 1` as a person would write it: `delta < 2` for `2/delta`."""
    above, below = sp.fraction(value)
    if not _is_positive(below):
        above, below = value, sp.S.One
    return node(sp.Lt, [below, above]) if above.is_number else node(sp.Gt, [above, below])


def _consistent(facts: list[Relational], assumed: list[sp.Basic]) -> list[Relational]:
    """The facts that `assumed` leaves open; none of them if they may contradict each other."""
    kept: list[Relational] = []
    for fact in facts:
        related = _connected(fact, [*assumed, *facts])
        given = [x for x in related if x in assumed]
        reverse = node(fact.func, fact.args[::-1])
        is_open = _has_point([*given, *kept, reverse])
        if is_open and _has_point(related):
            kept.append(fact)
    return kept


def _connected(fact: sp.Basic, others: list[sp.Basic]) -> list[sp.Basic]:
    symbols, size = set(fact.free_symbols), 0
    free = {other: other.free_symbols for other in others}
    while size < len(symbols):
        size = len(symbols)
        symbols = symbols.union(*(theirs for theirs in free.values() if theirs & symbols))
    return [other for other in free if free[other] & symbols]


def _has_point(conditions: list[sp.Basic]) -> bool:
    """Whether a seeded search finds values that meet all the conditions."""
    parts = [part for x in conditions for part in parts_of(x)]
    symbols = sorted({x for x in parts if x.is_Symbol}, key=lambda x: x.name)
    numbers = sorted({abs(float(x)) for x in parts if x.is_Rational} - {0})
    choices = [*_ORDINARY, *(x * k for x in numbers for k in (0.5, 1, 2))]
    random = Random(0)

    def draw(symbol: sp.Symbol) -> float:
        return random.choice(choices) * (1 if symbol.is_positive else random.choice((-1, 0, 1)))

    point = {symbol: draw(symbol) for symbol in symbols}
    for _ in range(min(_POINTS, _WORK // len(parts))):
        failing = next((x for x in conditions if not _holds(x, point)), None)
        if failing is None:
            return True
        free = failing.free_symbols
        point |= {symbol: draw(symbol) for symbol in symbols if symbol in free}
    return False


def _holds(condition: sp.Basic, point: Mapping[sp.Symbol, float]) -> bool:
    try:
        return bool(_float(condition, point))
    except (ArithmeticError, ValueError, KeyError):  # no value here, or none that floats can give
        return False


def _float(tree: sp.Basic, point: Mapping[sp.Symbol, float]) -> float:
    if tree.is_Symbol:
        return point[tree]
    if not tree.args:
        return float(tree) if tree.is_number else bool(tree)
    args = [_float(arg, point) for arg in tree.args]
    if isinstance(tree, Relational):
        # A comparison up to a constant can be met anywhere.
        return _COMPARE[tree.rel_op](*args) if tree.rel_op in _COMPARE else True
    return _IN_FLOATS[tree.func](*args)

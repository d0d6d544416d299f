"""A quick look at an answer at some points, which spares the search for a proof of a wrong one.

Only powers of the scale are compared, in floats, and a formula of any other kind is given the
benefit of the doubt. Nothing rests on this: an answer that passes still needs its proof.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cache

import sympy as sp

from symrates.engine.answers import Answer
from symrates.engine.context import Context
from symrates.growth.exponents import Exponent
from symrates.growth.forms import SCALE, Form, Order
from symrates.obstacles import Obstacle
from symrates.problem.nodes import conjuncts
from symrates.regions.algebraic import approximately
from symrates.regions.point import Point
from symrates.regions.space import NewAtoms

_TOLERANCE = 1e-7
#: The power of the scale in a formula, given that in each symbol.
_Power = Callable[[Mapping[sp.Expr, float]], float]


class _NotAPower(Exception):
    pass


class Screen:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._at = cache(self._powers_at)

    def _powers_at(self, point: Point) -> _Powers | None:
        try:
            return None if self._context.is_uniform else _Powers(self._context, point.fork())
        except (_NotAPower, Obstacle, NewAtoms, OverflowError):
            return None

    def can_judge(self, point: Point) -> bool:
        return self._at(point) is not None

    def passes(self, answer: Answer, points: Iterable[Point]) -> bool:
        """False if the tuning misses the rate, or breaks a condition, by a power of the scale."""
        try:
            return all(powers.fit(answer) for powers in map(self._at, points) if powers)
        except (_NotAPower, Obstacle, OverflowError):
            return True


class _Powers:
    def __init__(self, context: Context, point: Point) -> None:
        self._context, self._point = context, point
        self._of_form = cache(self._in_form)
        # At one point, the many blends of two tunings take few values.
        self._reaches = cache(self._reaches_rate)
        problem = context.problem
        self._bound = self._of_formula(problem.bound.value)
        self._conditions = [
            (self._of_formula(condition.lts), self._of_formula(condition.gts))
            for formula in problem.require
            for condition in conjuncts(formula.value)
            if isinstance(condition, sp.Le | sp.Lt | sp.Ge | sp.Gt)
        ]

    def fit(self, answer: Answer) -> bool:
        tuning = tuple((x.quantity, self._of_order(order)) for x, order in answer.tuning)
        return self._reaches(tuning, self._of_order(answer.rate or Form()))

    def _reaches_rate(self, powers: tuple[tuple[sp.Expr, float], ...], rate: float) -> bool:
        tuning = dict(powers)
        return abs(self._bound(tuning) - rate) < _TOLERANCE and all(
            small(tuning) < large(tuning) + _TOLERANCE for small, large in self._conditions
        )

    def _value(self, exponent: Exponent) -> float:
        return float(approximately(self._point.value(exponent)))

    def _in_form(self, form: Form) -> float:
        if not form.varying.is_known:
            raise _NotAPower
        return sum(self._value(power) for v, power in form.items() if v.height == SCALE)

    def _of_order(self, order: Order) -> float:
        if isinstance(order, Form):
            return self._of_form(order)
        return (max if order.largest else min)(map(self._of_order, order.members))

    def _of_formula(self, node: sp.Expr) -> _Power:
        context = self._context
        if node in context.tuned:
            return lambda tuning: tuning[node]
        if (node.is_Rational and node.p > 0) or (node.is_Symbol and node.is_positive):
            fixed = self._in_form(context.logs.get(node, Form()))
            return lambda _: fixed
        if node.is_Pow and not context.varying(node.exp):
            base, power = self._of_formula(node.base), self._value(self._point.exponent(node.exp))
            return lambda tuning: power * base(tuning)
        if not (node.is_Mul or node.is_Add or isinstance(node, sp.Max | sp.Min)):
            raise _NotAPower
        members = list(map(self._of_formula, node.args))
        join = sum if node.is_Mul else min if isinstance(node, sp.Min) else max
        return lambda tuning: join([member(tuning) for member in members])

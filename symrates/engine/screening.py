"""A quick look at an answer at some points, which spares the search for a proof of a wrong one.

Only powers of the scale are compared, in floats, and a formula of any other kind is given the
benefit of the doubt. Nothing rests on this: an answer that passes still needs its proof.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property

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
#: The power of the scale in a formula, given that in each tuned symbol, and each exponent's value.
_Power = Callable[[Mapping[sp.Expr, float], Sequence[float]], float]


class _NotAPower(Exception):
    pass


class Screen:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._at = cache(self._powers_at)

    @cached_property
    def _formulas(self) -> _Formulas | None:
        try:
            return None if self._context.is_uniform else _Formulas(self._context)
        except _NotAPower:
            return None

    def _powers_at(self, point: Point) -> _Powers | None:
        try:
            return _Powers(self._formulas, point.fork()) if self._formulas else None
        except (Obstacle, NewAtoms, OverflowError):
            return None

    def can_judge(self, point: Point) -> bool:
        return self._at(point) is not None

    def passes(self, answer: Answer, points: Iterable[Point]) -> bool:
        """False if the tuning misses the rate, or breaks a condition, by a power of the scale."""
        try:
            return all(powers.fit(answer) for powers in map(self._at, points) if powers)
        except (_NotAPower, Obstacle, OverflowError):
            return True


class _Formulas:
    """The bound and the conditions, read once for all points."""

    def __init__(self, context: Context) -> None:
        self._context, problem = context, context.problem
        #: Each exponent, with the place of its value.
        self.exponents: dict[sp.Expr, int] = {}
        self.bound = self._read(problem.bound.value)
        self.conditions = [
            (self._read(condition.lts), self._read(condition.gts))
            for formula in problem.require
            for condition in conjuncts(formula.value)
            if isinstance(condition, sp.Le | sp.Lt | sp.Ge | sp.Gt)
        ]

    def _read(self, node: sp.Expr) -> _Power:
        context = self._context
        if node in context.tuned:
            return lambda tuning, _: tuning[node]
        if (node.is_Rational and node.p > 0) or (node.is_Symbol and node.is_positive):
            fixed = float(context.logs.get(node, Form()).get(context.levels[SCALE], 0))
            return lambda *_: fixed
        if node.is_Pow and not context.varying(node.exp):
            base = self._read(node.base)
            place = self.exponents.setdefault(node.exp, len(self.exponents))
            return lambda tuning, values: values[place] * base(tuning, values)
        if not (node.is_Mul or node.is_Add or isinstance(node, sp.Max | sp.Min)):
            raise _NotAPower
        members = list(map(self._read, node.args))
        join = sum if node.is_Mul else min if isinstance(node, sp.Min) else max
        return lambda tuning, values: join([member(tuning, values) for member in members])


class _Powers:
    """The formulas at one point."""

    def __init__(self, formulas: _Formulas, point: Point) -> None:
        self._formulas, self._point = formulas, point
        self._values = [self._value(point.exponent(node)) for node in formulas.exponents]
        self._of_form = cache(self._in_form)
        # At one point, the many blends of two tunings take few values.
        self._reaches = cache(self._reaches_rate)

    def fit(self, answer: Answer) -> bool:
        tuning = tuple((x.quantity, self._of_order(order)) for x, order in answer.tuning)
        return self._reaches(tuning, self._of_order(answer.rate or Form()))

    def _reaches_rate(self, powers: tuple[tuple[sp.Expr, float], ...], rate: float) -> bool:
        at = dict(powers), self._values
        return abs(self._formulas.bound(*at) - rate) < _TOLERANCE and all(
            small(*at) < large(*at) + _TOLERANCE for small, large in self._formulas.conditions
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

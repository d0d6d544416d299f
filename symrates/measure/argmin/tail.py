"""A lower bound for all large x, where exponentials compete.

Against log(x), the slopes of `exp(-t*x) * (1 + exp(x))^n` are infinity less infinity. In
y = exp(x) it is a product of powers, whose slopes are numbers.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy as sp
from flint import arb

from symrates.measure.argmin.evaluator import Evaluator
from symrates.measure.argmin.intervals import INF
from symrates.measure.argmin.survey import Box
from symrates.measure.argmin.task import Task
from symrates.problem.nodes import rebuilt, substituted

#: The exponential of a much larger x is beyond `FAR`.
_LARGEST = arb(2**80)


class Tail:
    def __init__(self, task: Task) -> None:
        """The task has one symbol."""
        (self._x,), self._y = task.symbols, sp.Dummy("y", positive=True)
        self._has_exponentials = False
        in_y = replace(task, bound=self._in_y(task.bound), conditions=(), symbols=(self._y,))
        self._evaluator = Evaluator(in_y) if self._has_exponentials else None

    def least(self, x: Any) -> Any:
        """The bound is not below this at x or beyond."""
        if self._evaluator is None:
            return -INF
        y = min(x, _LARGEST).exp().lower()
        bound = self._evaluator.survey(Box(((y, INF),)), [y]).bound
        return bound.range[0] if bound else -INF

    def _in_y(self, tree: sp.Basic) -> sp.Basic:
        x = self._x
        if tree == x:
            return sp.log(self._y)
        if tree.is_Pow or isinstance(tree, sp.exp):
            base, exponent = tree.base, tree.exp
            is_exponential = base.is_positive and not base.has(x) and exponent.has(x)
            if is_exponential and exponent.is_polynomial(x) and not exponent.diff(x).has(x):
                self._has_exponentials = True
                start = sp.Pow(base, substituted(exponent, {x: sp.S.Zero}), evaluate=False)
                return start * sp.Pow(self._y, exponent.diff(x) * sp.log(base), evaluate=False)
        return rebuilt(tree, self._in_y)

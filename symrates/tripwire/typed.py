"""The formulas as they were typed. All other tests see them as SymPy has simplified them.

Only a log or a root of something that may be negative makes that risky, as in `sqrt(x - 1)^2`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

import sympy as sp

from symrates.problem.model import Problem
from symrates.problem.nodes import is_plainly_positive
from symrates.problem.operators import Ranged
from symrates.tripwire import sizes
from symrates.tripwire.evaluation import Evaluation, ratio
from symrates.tripwire.trees import tree_of


class Typed:
    def __init__(self, problem: Problem) -> None:
        self._bound, self._names = problem.bound, problem.evaluator
        formulas = (formula.written for formula in (problem.bound, *problem.require))
        self._arguments = {x for tree in formulas for x in self._risky(tree)}

    def fault(self, along: Sequence[Evaluation]) -> str | None:
        if not self._arguments:
            return None
        for argument in map(tree_of, self._arguments):
            with suppress(ArithmeticError):
                if all(sizes.sign_of(at(argument)) == -1 for at in along):
                    return "a log or a root, as it was typed, has no value at {}"
        typed = tree_of(self._names.written_out(self._bound.written))
        simplified = tree_of(self._bound.value)
        if all(_differ(at(typed), at(simplified)) for at in along):
            return "the bound as it was typed differs from its simplified form at {}"
        return None

    def _risky(self, tree: sp.Basic) -> Iterator[sp.Expr]:
        """What stands under its logs and roots. An empty sum needs no value, nor a side of `or`."""
        pending = [tree]
        for part in pending:
            is_root = part.is_Pow and part.args[1].is_Rational and not part.args[1].is_Integer
            if is_root or isinstance(part, sp.log):
                argument = self._names.written_out(part.args[0])
                yield from () if is_plainly_positive(argument) else [argument]
            if (meaning := self._names.meaning(part)) is not None:
                pending.append(meaning)
            elif not isinstance(part, Ranged | sp.Or):
                pending += part.args


def _differ(first: sizes.Number, second: sizes.Number) -> bool:
    """Whether they are sure to differ in sign, or by more than a factor of e."""
    signs = {sizes.sign_of(first), sizes.sign_of(second)}
    if None in signs or signs == {0}:
        return False
    if len(signs) > 1:
        return True
    low, high = ratio(sizes.size(first), sizes.size(second))
    return low > sizes.UNIT or high < -sizes.UNIT

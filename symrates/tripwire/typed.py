"""The formulas as they were typed. All other tests see them as SymPy has simplified them.

Only a log or a root of something that may be negative makes that risky, as in `sqrt(x - 1)^2`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

import sympy as sp

from symrates.problem.model import Problem
from symrates.problem.nodes import is_plainly_positive, rebuilt
from symrates.problem.operators import Ranged
from symrates.tripwire import sizes
from symrates.tripwire.evaluation import Evaluation, ratio
from symrates.tripwire.trees import tree_of


class Typed:
    def __init__(self, problem: Problem) -> None:
        def written_out(tree: sp.Basic) -> sp.Basic:
            meaning = problem.evaluator.meaning(tree)
            return rebuilt(tree, written_out) if meaning is None else written_out(meaning)

        formulas = [written_out(f.written) for f in (problem.bound, *problem.require)]
        self._arguments = [*map(tree_of, {x for tree in formulas for x in _arguments(tree)})]
        self._bounds = formulas[0], problem.bound.value

    def fault(self, along: Sequence[Evaluation]) -> str | None:
        if not self._arguments:
            return None
        for argument in self._arguments:
            with suppress(ArithmeticError):
                if all(sizes.sign_of(at(argument)) == -1 for at in along):
                    return "a log or a root, as it was typed, has no value at {}"
        if all(_differ(*(at(tree_of(bound)) for bound in self._bounds)) for at in along):
            return "the bound as it was typed differs from its simplified form at {}"
        return None


def _arguments(tree: sp.Basic) -> Iterator[sp.Expr]:
    """Those of its logs and roots. An empty sum needs no value, nor does one side of an `or`."""
    is_root = tree.is_Pow and tree.exp.is_Rational and not tree.exp.is_Integer
    if (is_root or isinstance(tree, sp.log)) and not is_plainly_positive(tree.args[0]):
        yield tree.args[0]
    for part in () if isinstance(tree, Ranged | sp.Or) else tree.args:
        yield from _arguments(part)


def _differ(first: sizes.Number, second: sizes.Number) -> bool:
    """Whether they are sure to differ in sign, or by more than a factor of e."""
    signs = {sizes.sign_of(first), sizes.sign_of(second)}
    if None in signs or signs == {0}:
        return False
    if len(signs) > 1:
        return True
    low, high = ratio(sizes.size(first), sizes.size(second))
    return low > sizes.UNIT or high < -sizes.UNIT

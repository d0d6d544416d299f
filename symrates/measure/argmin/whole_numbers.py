"""Find the symbols that matter only as whole numbers, so that no work goes into their fractions."""

from __future__ import annotations

from dataclasses import replace

import mpmath as mp
import sympy as sp

from symrates.measure.argmin.evaluator import MOST_BITS
from symrates.measure.argmin.finishing import Minimum
from symrates.measure.argmin.intervals import ONE
from symrates.measure.argmin.task import Task
from symrates.precision import precision
from symrates.problem.nodes import node


class WholeNumbers:
    """`task` has a whole symbol for each x with `x = floor(x)`, or that is always rounded one way.

    Whole symbols start at 1 and floor(x) at 0, so there the symbol stands for floor(x) + 1.
    """

    def __init__(self, task: Task) -> None:
        conditions = [part for c in task.conditions for part in _conjuncts(c)]
        whole = {x for x in task.symbols if any(_says_whole(c, x) for c in conditions)} | task.whole
        conditions = [c for c in conditions if not any(_says_whole(c, x) for x in whole)]
        parents: dict[sp.Basic, set[type | None]] = {x: set() for x in task.symbols}
        for tree in (task.bound, *conditions):
            parents.get(tree, set()).add(None)
            for part in sp.preorder_traversal(tree):
                for argument in part.args:
                    parents.get(argument, set()).add(part.func)
        self._floored = {x for x in parents.keys() - whole if parents[x] == {sp.floor}}
        self._rounded = {x for x in parents.keys() - whole if parents[x] == {sp.ceiling}}
        self._rounded |= self._floored
        self._whole = frozenset(whole | self._rounded)
        self.task = task
        if self._whole:
            bound, *conditions = map(self._unrounded, (task.bound, *conditions))
            self.task = replace(task, bound=bound, conditions=tuple(conditions), whole=self._whole)

    def _unrounded(self, tree: sp.Basic) -> sp.Basic:
        if isinstance(tree, sp.floor | sp.ceiling) and (x := tree.args[0]) in self._whole:
            return x - 1 if x in self._floored else x
        parts = [*map(self._unrounded, tree.args)]
        return tree if parts == [*tree.args] else node(tree.func, parts)

    def restored(self, minimum: Minimum) -> Minimum:
        """In the symbols of the original task."""
        if minimum.place is None:
            return minimum
        place, tuning = {**minimum.place}, {**minimum.tuning}
        for x in self._floored:
            if tuning[x] == 1:
                place[x], tuning[x] = (ONE / 2, ONE / 2), mp.mpf(0.5)
            else:
                with precision(MOST_BITS):
                    place[x], tuning[x] = ((place[x][0] - 1).mid(),) * 2, tuning[x] - 1
        return minimum._replace(
            place=place, tuning=tuning, flat=minimum.flat or bool(self._rounded)
        )


def _conjuncts(condition: sp.Basic) -> list[sp.Basic]:
    if isinstance(condition, sp.And):
        return [part for inner in condition.args for part in _conjuncts(inner)]
    return [condition]


def _says_whole(condition: sp.Basic, x: sp.Symbol) -> bool:
    if not isinstance(condition, sp.Eq) or condition.lhs == condition.rhs:
        return False
    return all(
        side == x or (isinstance(side, sp.floor | sp.ceiling) and side.args[0] == x)
        for side in condition.args
    )

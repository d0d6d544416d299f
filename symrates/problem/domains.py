"""Keep the limits on a tuning that SymPy cancels: `sqrt(x - 1)^2` has no value below x = 1."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symrates.problem.evaluate import Evaluator
from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import node


def with_cancelled_limits(problem: Problem, evaluator: Evaluator) -> Problem:
    """The evaluated problem, with those limits among its conditions."""

    def limits(tree: sp.Basic) -> list[sp.Basic]:
        return [limit for limit in evaluator.cancelled(tree) if limit.has(*problem.tune)]

    def guarded(condition: sp.Basic) -> sp.Basic:
        if isinstance(condition, sp.And | sp.Or):
            return node(condition.func, [*map(guarded, condition.args)])
        return node(sp.And, [*limits(condition), evaluator.value(condition)])

    require = [
        replace(f, value=guarded(f.written)) if limits(f.written) else f for f in problem.require
    ]
    own = limits(problem.bound.written)
    require += [Formula(x, x) for x in own if x not in (f.value for f in require)]
    return replace(problem, require=tuple(require))

"""Keep the limits on a tuning that SymPy cancels: `sqrt(x - 1)^2` has no value below x = 1."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.errors import InputError
from symrates.problem.evaluate import Evaluator
from symrates.problem.messages import shown
from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import is_log_or_root, node, parts_of, symbols_in
from symrates.problem.operators import Index
from symrates.problem.plain import plain


def with_cancelled_limits(problem: Problem, evaluator: Evaluator) -> Problem:
    """The evaluated problem, with those limits among its conditions."""

    running = None if problem.index == problem.scale_symbol else problem.index

    def limits(tree: sp.Basic) -> list[sp.Basic]:
        found = []
        for limit in (x for x in evaluator.cancelled(tree) if x.has(*problem.tune)):
            if limit.has(AppliedUndef):
                continue
            if not any(isinstance(x, Index) or x == running for x in symbols_in(limit)):
                found.append(limit)
            elif not _still_stands(limit.lhs, evaluator.value(tree)):
                raise InputError(
                    f"a log or a root cancels, and with it the condition {shown(plain(limit))} on "
                    "each term: write the simplified formula, and limit the tuning in require"
                )
        return found

    def guarded(condition: sp.Basic) -> sp.Basic:
        if isinstance(condition, sp.And | sp.Or):
            return node(condition.func, [*map(guarded, condition.args)])
        return node(sp.And, [*limits(condition), evaluator.value(condition)])

    require = [
        replace(f, value=guarded(f.written)) if limits(f.written) else f for f in problem.require
    ]
    own = dict.fromkeys(x for f in (problem.bound, *problem.recursion) for x in limits(f.written))
    if problem.cost:
        limits(problem.cost.written)  # these limit only the search for the cheapest tuning
    require += [Formula(x, x) for x in own if x not in (f.value for f in require)]
    return replace(problem, require=tuple(require))


def _still_stands(argument: sp.Expr, value: sp.Basic) -> bool:
    """Whether another log or root has it, as in g(t) beside g(t)^2. Indices go by their names."""
    held = (x.args[0] for x in parts_of(value) if is_log_or_root(x))
    return plain(argument) in map(plain, held)

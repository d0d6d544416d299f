"""What a range of a tuned symbol asserts: any order within it keeps the rate."""

from __future__ import annotations

import sympy as sp

from symrates.kernel.branch import Statement
from symrates.kernel.setting import Setting
from symrates.kernel.theorem import Theorem, feasible, no_worse
from symrates.problem.nodes import node
from symrates.problem.operators import Lesssim


def range_statements(
    setting: Setting, theorem: Theorem, x: sp.Symbol, low: sp.Expr, high: sp.Expr
) -> list[Statement]:
    """The range holds x's own tuning. Well inside it the conditions hold as written, and the
    rate is reached, while the other symbols keep their tuning.
    """
    assert theorem.rate is not None
    # The margin outgrows each power of the large constant in the other tunings.
    margin = sp.exp(setting.large)
    given = list(theorem.regime)
    given += [node(sp.Ge, [x, node(sp.Mul, [margin, low])])] if low != 0 else []
    given += [node(sp.Le, [margin * x, high])] if high is not sp.oo else []
    values = tuple((other, value) for other, value in theorem.tuning.items() if other != x)
    goals = [condition for condition in feasible(setting)[:-1] if condition.has(x)]
    goals.append(no_worse(setting, setting.problem.bound.value, theorem.rate))
    ends = [Lesssim(low, x), *([Lesssim(x, high)] if high is not sp.oo else [])]
    within = [Statement(theorem.regime, end, tuple(theorem.tuning.items())) for end in ends]
    return within + [Statement(tuple(given), goal, values) for goal in goals]

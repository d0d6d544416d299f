"""No tuning does better, by monotonicity: below a mark one term is large, and above it another.

The marks cut the range of one tuned symbol x into stretches. On each, the bound is no better than
some smooth formula F, whose derivative shows that it is best at one end of the stretch. So it is
enough to compare F at that end with the rate.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.kernel.setting import Setting
from symrates.kernel.statement import Statement
from symrates.obstacles import Rejected
from symrates.problem.nodes import node
from symrates.problem.operators import MIRRORED, Lesssim

if TYPE_CHECKING:
    from symrates.kernel.branch import Proof


class Stretch(NamedTuple):
    """None stands for 0 or for infinity."""

    low: sp.Expr | None
    high: sp.Expr | None
    formula: sp.Expr
    is_best_at_high: bool

    @property
    def best_end(self) -> sp.Expr | None:
        return self.high if self.is_best_at_high else self.low


#: A stretch, with a proof of each of its `obligations`.
Part: TypeAlias = tuple[Stretch, tuple["Proof", ...]]


@dataclass(frozen=True)
class Stretches:
    symbol: sp.Symbol
    parts: tuple[Part, ...]

    def confirm_cover(self) -> None:
        """The marks need not be in order: some stretch holds x all the same."""
        lows, highs = ([stretch[i] for stretch, _ in self.parts] for i in (0, 1))
        marks = lows[1:]
        if lows != [None, *marks] or highs != [*marks, None] or None in marks:
            raise Rejected("the stretches leave some values out")


def obligations(
    setting: Setting, statement: Statement, x: sp.Symbol, stretch: Stretch
) -> list[Statement]:
    """Statements that together prove, on the stretch, that the bound is no better than the rate."""
    side = 1 if setting.problem.goal == "min" else -1
    low, high, formula, _ = stretch
    marks, end = [mark for mark in (low, high) if mark is not None], stretch.best_end
    if x not in setting.tuned or statement.values or statement.goal.func is not Lesssim:
        raise Rejected("this is no statement about every tuning")
    rate, bound = statement.goal.args[::side]
    if end is None or any(e.has(x) for e in (rate, *marks)) or not is_smooth(formula, x):
        raise Rejected("the formula or the ends of a stretch are not of the right kind")
    if any(e.has(AppliedUndef) for e in (rate, formula, *marks)):
        raise Rejected("a sequence depends on the tuning, though its name does not show it")
    inside = tuple(node(r, [x, m]) for r, m in ((sp.Ge, low), (sp.Le, high)) if m is not None)
    given = [c for c in statement.given if not c.has(AppliedUndef)]
    fixed = tuple(c for c in given if not c.has(x))
    # On the way from a feasible x to the end, x stays beyond the limits that it moves away from.
    away = ">" if stretch.is_best_at_high else "<"
    way = (*fixed, *inside, *(c for c in given if _direction(c, x) == away))
    # In logs, SymPy cancels what the kernel would take for unrelated constants.
    at_end = sp.exp(sp.expand_mul(sp.expand_log(sp.log(formula.xreplace({x: end})))))
    falls = stretch.is_best_at_high == (side > 0)
    return [
        *(Statement(fixed, node(sp.Gt, [mark, sp.S.Zero])) for mark in marks),
        Statement(fixed, Lesssim(*(rate, at_end)[::side])),
        Statement(way, node(sp.Gt, [formula, sp.S.Zero])),
        Statement(way, node(sp.Le if falls else sp.Ge, [_slope_of_log(formula, x), sp.S.Zero])),
        Statement((*statement.given, *inside), Lesssim(*(formula, bound)[::side])),
    ]


def is_smooth(tree: sp.Basic, x: sp.Symbol) -> bool:
    """Whether it is continuous in x where it has a value, and has SymPy's derivative."""
    is_elementary = isinstance(tree, sp.Symbol | sp.Add | sp.Mul | sp.Pow | sp.exp | sp.log)
    return not tree.has(x) or (is_elementary and all(is_smooth(a, x) for a in tree.args))


def _direction(condition: sp.Basic, x: sp.Symbol) -> str:
    """The sign in `x < limit` or `x > limit`, if the condition is one of those."""
    if isinstance(condition, sp.Le | sp.Lt | sp.Ge | sp.Gt):
        left, right = condition.args
        if left == x and not right.has(x):
            return str(condition.rel_op[0])
        if right == x and not left.has(x):
            return MIRRORED[condition.rel_op][0]
    return ""


def _slope_of_log(formula: sp.Expr, x: sp.Symbol) -> sp.Expr:
    slopes = []
    for base, exponent in (factor.as_base_exp() for factor in sp.Mul.make_args(formula)):
        slopes += [exponent * base.diff(x) / base] if base.has(x) else []
        slopes += [exponent.diff(x) * sp.log(base)] if exponent.has(x) else []
    return sp.Add(*slopes)

"""A schedule in two phases, such as `min(1/L, 2/(mu*t))`, cut at the step where it switches."""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp

from symrates.kernel.recursion.steps import Steps


class Phase(NamedTuple):
    steps: Steps
    #: The member that a min or a max selects at each of these steps.
    choice: dict[sp.Expr, sp.Expr]


def phases(steps: Steps, factor: sp.Expr) -> list[Phase]:
    """Empty unless the factor holds one min or max, whose members cross once."""
    algebra, t = steps.algebra, steps.t
    switches = [x for x in factor.atoms(sp.Min, sp.Max) if x.has(t)]
    if len(switches) != 1 or len(switches[0].args) != 2 or not steps.is_whole:
        return []
    (switch,) = switches
    early, late = switch.args
    above, below = (late - early).as_numer_denom()
    slope = above.diff(t)
    if slope.has(t) or not steps.is_positive(below) or not (side := algebra.term(slope).sign):
        return []
    if (side > 0) != isinstance(switch, sp.Max):
        early, late = late, early
    crossing = sp.expand_mul(-above.xreplace({t: sp.S.Zero}) / slope)
    if algebra.term(crossing - steps.first).sign <= 0:
        return [Phase(steps, {switch: late})]
    cut = sp.ceiling(crossing)
    if algebra.term(steps.end - cut).sign <= 0:
        return [Phase(steps, {switch: early})]
    return [
        Phase(Steps(algebra, t, steps.first, cut), {switch: early}),
        Phase(Steps(algebra, t, cut, steps.end), {switch: late}),
    ]

"""`1/(1 - x)^2` has a value beyond its pole, but its author may have thought only of x < 1.

An answer is given only if it is the same either way.
"""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symrates.errors import InputError
from symrates.problem.messages import shown
from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import node, parts_of, symbols_in
from symrates.problem.operators import Index
from symrates.problem.plain import plain
from symrates.problem.points import facts_of, may_hold


def crossable(problem: Problem) -> list[sp.Expr]:
    """The sums under an even power in a denominator, to which a tuning can give either sign."""
    bases = dict.fromkeys(
        x.base
        for x in parts_of(problem.bound.value)
        if x.is_Pow and x.base.is_Add and x.exp.is_Integer and x.exp.p < 0 and x.exp.p % 2 == 0
    )
    known = [*facts_of(problem), *(formula.value for formula in problem.require)]
    return [
        base
        for base in bases
        if base.has(*problem.tune)
        and not any(isinstance(x, Index) for x in symbols_in(base))
        and all(may_hold(problem, known, node(side, [base, sp.S.Zero])) for side in (sp.Lt, sp.Gt))
    ]


def before_the_poles(problem: Problem, bases: list[sp.Expr]) -> Problem:
    conditions = (node(sp.Gt, [base, sp.S.Zero]) for base in bases)
    return replace(problem, require=(*problem.require, *(Formula(c, c) for c in conditions)))


def ambiguity(bases: list[sp.Expr]) -> InputError:
    base = shown(plain(bases[0]))
    return InputError(
        f"the answer may depend on whether the tuning can cross the pole at {base} = 0: "
        f"require {base} > 0, or write abs({base}) to allow both sides"
    )

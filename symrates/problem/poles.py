"""`1/(1 - x)^2` has a value beyond its pole, but its author may have thought only of x < 1.

An answer is given only if it is the same either way.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cache

import sympy as sp

from symrates.errors import InputError
from symrates.problem.messages import shown
from symrates.problem.model import Problem, formulas_of
from symrates.problem.nodes import looks_negative, node, parts_of, subtracts
from symrates.problem.operators import Index
from symrates.problem.plain import plain
from symrates.problem.points import facts_of, may_hold


def crossable(problem: Problem) -> list[sp.Expr]:
    """The sums in denominators that a tuning can make negative, while the term stays positive."""
    formulas = (problem.bound, *problem.require)
    if not any(subtracts(x) and x.has(*problem.tune) for f in formulas for x in parts_of(f.value)):
        return []
    # Each divisor is read alone, since a root around it would undo the square.
    parts = (x for f in formulas for x in parts_of(problem.evaluator.written_out(f.written)))
    divisors = (x for x in parts if x.is_Pow and looks_negative(x.exp) and not x.has(Index))
    values = (*map(problem.evaluate, divisors), *(formula.value for formula in formulas))
    known = [*facts_of(problem), *(formula.value for formula in problem.require)]

    @cache
    def changes_sign(base: sp.Expr) -> bool:
        sides = (node(side, [base, sp.S.Zero]) for side in (sp.Lt, sp.Gt))
        is_free = base.is_Add and base.has(*problem.tune) and not base.has(Index)
        return bool(is_free) and all(may_hold(problem, known, side) for side in sides)

    bases = []
    for part in (x for value in values for x in parts_of(value) if x.is_Mul or x.is_Pow):
        below = [x for x in sp.Mul.make_args(part) if x.is_Pow and x.exp.is_Integer and x.exp.p < 0]
        crossing = [x for x in _may_stay_positive(below) if changes_sign(x.base)]
        bases += [x.base for x in _may_stay_positive(crossing)]
    return [*dict.fromkeys(bases)]


def _may_stay_positive(powers: list[sp.Pow]) -> list[sp.Pow]:
    """An even power does, and two odd ones may change sign together: 1/((1 - x)*(1 - x^2))."""
    return [x for x in powers if len(powers) > 1 or x.exp.p % 2 == 0]


def before_the_poles(problem: Problem, bases: list[sp.Expr]) -> Problem:
    conditions = (node(sp.Gt, [base, sp.S.Zero]) for base in bases)
    return replace(problem, require=(*problem.require, *formulas_of(*conditions)))


def ambiguity(bases: list[sp.Expr]) -> InputError:
    base = shown(plain(bases[0]))
    return InputError(
        f"the answer may depend on whether the tuning can cross the pole at {base} = 0: "
        f"require the side that is meant, or write abs({base}) to allow both"
    )

"""Assume that a log of constants is positive, where the bound makes sense only so.

Whoever writes `sqrt(log(1/delta)/n)` means `delta < 1`. A log counts if it alone decides the sign
of something under a root or a log, or of a term that the tuning or the scale moves in a sum with
no subtraction. It is assumed positive only if some point meets that and all other assumptions.
So is a difference such as `1 - beta`, under a root or as a factor of such a term, and that very
difference under an even power in any denominator.
So is a symbol that counts the terms of a sum assumed to be at least 1.
"""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy.core.relational import Relational

from symrates.problem.counts import facts_on_counts
from symrates.problem.model import Problem, formulas_of
from symrates.problem.needed_signs import NeededSigns, is_never_negative, only_rises
from symrates.problem.nodes import (
    comparisons,
    node,
    parts_of,
    subtracts,
    symbols_in,
)
from symrates.problem.operators import Index
from symrates.problem.points import connected, facts_of, has_point, literally, rules_out

_MOST_LOGS = 20


def with_implied_facts(problem: Problem) -> Problem:
    """The evaluated problem, with what it implies at the end of `assume`."""
    whole = facts_on_counts(problem)
    if not (whole or any(_has_open_sign(x) for f in problem.stated for x in parts_of(f.value))):
        return problem
    moving = {*problem.tune, problem.scale_symbol, problem.index}
    search = NeededSigns(problem)
    above_one = [x for formula in problem.stated for x in search.under_roots(formula.value)]
    if problem.goal == "min" and not only_rises(problem):
        above_one += search.in_terms(problem.bound.value, moving)
    for side in (x for f in problem.require for c in comparisons(f.value) for x in c.args):
        above_one += search.in_terms(side, {*problem.tune})
    above_one += search.confidences(problem.bound.value)
    constant = [x for x in dict.fromkeys(above_one) if _is_constant(x, moving)][:_MOST_LOGS]
    ratios = dict.fromkeys(search.poles(problem.bound.value))
    poles = [x for x in ratios if _is_constant(x, moving)][:_MOST_LOGS]
    if not (whole or constant or poles):
        return problem
    assumed = [formula.value for formula in problem.assume]
    given = facts_of(problem)
    facts = _consistent(problem, [x for x in whole if x not in given], given)
    signs = [x for x in map(_exceeds_one, constant) if not _shuts_out_a_claim(problem, x)]
    facts += _consistent(problem, signs, [*given, *facts])
    sides = [_exceeds_one(x) for x in poles if x not in constant and _is_discount(problem, 1 / x)]
    facts += _consistent(problem, sides, [*given, *facts])
    for pole in poles:
        fact = node(sp.Ne, _exceeds_one(pole).args)
        is_settled = any(x.free_symbols >= fact.free_symbols for x in (*assumed, *facts))
        facts += [] if is_settled else [fact]
    implied = formulas_of(*facts)
    return replace(problem, assume=(*problem.assume, *implied), implied=implied)


def _shuts_out_a_claim(problem: Problem, fact: sp.Basic) -> bool:
    regions = (claim.when.value for claim in problem.claims)
    return any(rules_out(problem, [x], fact) for x in regions if symbols_in(x) & symbols_in(fact))


def _is_discount(problem: Problem, value: sp.Expr) -> bool:
    """Whether it stands as beta does in 1/(1 - beta)^2, and nothing else speaks of its range."""
    limits = [f.value for f in (*problem.assume, *problem.require)]
    limits += [claim.when.value for claim in problem.claims]
    limits += [x for _, f in problem.formulas() for x in f.value.atoms(sp.Min, sp.Max)]
    is_free = not any(symbols_in(limit) & symbols_in(value) for limit in limits)
    return is_free and 1 - value in parts_of(problem.bound.value) and sp.denom(value) == 1


def _has_open_sign(part: sp.Basic) -> bool:
    return subtracts(part) or isinstance(part, sp.log)


def _is_constant(value: sp.Expr, moving: set[sp.Symbol | None]) -> bool:
    symbols = value.free_symbols
    return bool(symbols) and not any(x in moving or isinstance(x, Index) for x in symbols)


def _exceeds_one(value: sp.Expr) -> Relational:
    """`value > 1` as a person would write it: `delta < 2` for `2/delta`."""
    above, below = sp.fraction(value)
    if not is_never_negative(below):
        above, below = value, sp.S.One
    return node(sp.Lt, [below, above]) if above.is_number else node(sp.Gt, [above, below])


def _consistent(
    problem: Problem, facts: list[Relational], assumed: list[sp.Basic]
) -> list[Relational]:
    """The facts that `assumed` leaves open; none of them if they may contradict each other."""
    kept: list[Relational] = []
    for fact in facts:
        related = connected(fact, [*assumed, *facts])
        given = [x for x in related if x in assumed]
        reverse = node(fact.func, fact.args[::-1])
        is_open = has_point([*given, *kept, reverse])
        if is_open and has_point(related) and not _fails_at_large_scale(problem, fact, given):
            kept.append(fact)
    return kept


def _fails_at_large_scale(problem: Problem, fact: Relational, given: list[sp.Basic]) -> bool:
    """As `K > 1` does under `K <= 1/n`."""
    scale = problem.scale_symbol
    facts = [literally(x) if scale in symbols_in(x) else x for x in given]
    return any(scale in symbols_in(x) for x in given) and rules_out(problem, facts, fact)

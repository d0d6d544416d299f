"""From a condition to inequalities between orders of magnitude."""

from __future__ import annotations

import sympy as sp

from symrates.engine.linear import any_of, at_most
from symrates.engine.reduction.constants import constant_sign
from symrates.engine.reduction.expressions import Reduction
from symrates.engine.reduction.sums import Sum, has_like_terms, largest
from symrates.growth.forms import Choice, Constraint, Role, Variable, rows_of
from symrates.obstacles import Obstacle
from symrates.problem.model import Formula
from symrates.problem.nodes import node
from symrates.problem.plain import plain
from symrates.regions.space import SIGNS, bit

_FALSE = Choice(())


def constraints_of(
    reduction: Reduction, condition: sp.Basic, role: Role, source: Formula
) -> list[Constraint]:
    if not condition.is_Relational:
        members = [constraints_of(reduction, member, role, source) for member in condition.args]
        if condition is sp.true or isinstance(condition, sp.And):
            return [constraint for member in members for constraint in member]
        return any_of(members) if all(members) else []
    left, right = map(reduction.evaluate, condition.args)
    signs = SIGNS[condition.rel_op]
    if not (reduction.context.varying(left) or reduction.context.varying(right)):
        return [] if bit(constant_sign(reduction.point, left - right)) & signs else [_FALSE]
    has_exponential = any(
        reduction.context.varying(p.exp) for s in (left, right) for p in s.atoms(sp.Pow, sp.exp)
    )
    if has_exponential and (simpler := _without_exponential(reduction, left - right)):
        return constraints_of(reduction, node(condition.func, simpler), role, source)
    lower, upper = _sides(reduction, condition)
    if not (lower or upper):
        return [] if bit(0) & signs else [_FALSE]
    constraints: list[Constraint] = []
    for small, large, excluded in ((lower, upper, bit(1)), (upper, lower, bit(-1))):
        if not signs & excluded:
            if not large and signs & bit(0) and _may_vanish(reduction, small):
                raise Obstacle(f"{plain(condition)} holds only where a log or a difference is 0")
            constraints += (
                at_most(largest(small), largest(large), role, source=source) if small else []
            )
    return constraints


def _without_exponential(reduction: Reduction, gap: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """`exp(-W) <= delta` is `W >= log(1/delta)`, where its two orders say nothing."""
    varying = reduction.context.varying
    constant, term = gap.as_independent(*varying(gap), as_Add=True)
    coefficient, power = term.as_independent(*varying(gap), as_Add=False)
    base, exponent = power.as_base_exp()
    if not varying(exponent):
        return None
    sign = constant_sign(reduction.point, coefficient)
    if sign * constant_sign(reduction.point, constant) >= 0:
        return None
    sides = exponent * sp.log(base), sp.log(-constant / coefficient)
    return sides if sign > 0 else (sides[1], sides[0])


def _sides(reduction: Reduction, comparison: sp.Rel) -> tuple[Sum, Sum]:
    """Both sides as sums of positive terms, rearranged so that their orders lose the least."""
    context = reduction.context
    left, right = map(reduction.evaluate, comparison.args)
    terms = [*sp.Add.make_args(left), *(-term for term in sp.Add.make_args(right))]
    varying = [
        t.as_independent(*context.varying(t), as_Add=False)[1] for t in terms if context.varying(t)
    ]
    if all(map(_is_log_of_monomial, varying)):
        # `log(x) >= log(n)/2` is `x >= sqrt(n)`, where its two orders say only that x is a power.
        terms = [node(sp.exp, [left]), node(sp.Mul, [sp.S.NegativeOne, node(sp.exp, [right])])]
    elif has_like_terms(terms) or 0 in (left, right):
        terms = list(sp.Add.make_args(sp.Add(*terms)))
    else:
        terms = [comparison.lhs, node(sp.Mul, [sp.S.NegativeOne, comparison.rhs])]
    values = [reduction.value(term) for term in terms]
    return (
        tuple(term for value in values for term in value.plus),
        tuple(term for value in values for term in value.minus),
    )


def _is_log_of_monomial(factor: sp.Expr) -> bool:
    bases = (f.as_base_exp()[0] for f in sp.Mul.make_args(factor.args[0])) if factor.args else ()
    return isinstance(factor, sp.log) and all(base.is_Atom for base in bases)


def _may_vanish(reduction: Reduction, terms: Sum) -> bool:
    """Whether each term has a factor that is not known to stay away from 0."""
    return all(any(_is_fragile(reduction, v) for v in t.form) for t in terms)


def _is_fragile(reduction: Reduction, variable: Variable) -> bool:
    if variable.kind not in ("log", "difference", "part"):
        return False
    definition = reduction.piece.definitions[variable]
    if variable.kind != "part":
        return variable.kind == "difference" or not definition.from_below
    inside = {v for row in rows_of(definition.from_below) for v in row.form} - {variable}
    return any(_is_fragile(reduction, v) for v in inside)

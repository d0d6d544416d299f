"""Limits, smooth pieces, monotone outer functions and convexity."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from itertools import combinations, product
from operator import add
from typing import NamedTuple, TypeAlias

import sympy as sp

from symrates.growth.exponents import NULL, POSITIVE
from symrates.kernel.exact.premises import Premises
from symrates.kernel.exact.ratios import Ratio, degrees, grouped
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node

#: A finite limit, or the sign of an infinite one.
Limit: TypeAlias = Ratio | int
_MOST_PIECES = 64


def limit(near: Premises, formula: sp.Expr, ends: Mapping[sp.Symbol, sp.Expr]) -> Limit:
    """The limit as the symbols tend to their ends, through values that meet the premises.

    Only continuity and the determinate forms are used, and the leading terms of a quotient of
    polynomials. Raises Obstacle where those do not settle it.
    """
    if not formula.has(*ends):
        return near.value(formula)
    if formula.is_Symbol:
        return 1 if ends[formula] is sp.oo else near.value(ends[formula])
    try:
        return _determinate(near, formula, [limit(near, member, ends) for member in formula.args])
    except Obstacle:
        fixed = (member for member in formula.args if formula.is_Mul and not member.has(*ends))
        if any(near.needed_sign(near.value(factor)) == 0 for factor in fixed):
            return Ratio(0)
        return _by_leading_terms(near, near.value(formula), ends)


def _determinate(near: Premises, formula: sp.Expr, members: list[Limit]) -> Limit:
    finite = [member for member in members if isinstance(member, Ratio)]
    infinite = [member for member in members if isinstance(member, int)]
    if formula.is_Pow:
        return _power(near, formula, *members)
    if isinstance(formula, sp.log) and finite and near.needed_sign(finite[0]) == 0:
        return -1
    if not isinstance(formula, sp.Add | sp.Mul | sp.exp | sp.log | sp.Max | sp.Min):
        raise Obstacle(f"{formula.func.__name__} is not continuous")
    if not infinite:
        return near.applied(formula.func, finite)
    if isinstance(formula, sp.Max | sp.Min):
        winner = 1 if isinstance(formula, sp.Max) else -1
        if winner in infinite:
            return winner
        return near.applied(formula.func, finite) if finite else -winner
    if isinstance(formula, sp.exp) and infinite == [-1]:
        return Ratio(0)
    if formula.is_Mul:
        sign = near.needed_sign(near.applied(sp.Mul, [Ratio(1), *finite]))
        if sign:
            return sign * (-1) ** infinite.count(-1)
    elif len(set(infinite)) == 1:
        return infinite[0]
    raise Obstacle("a limit is indeterminate")


def _power(near: Premises, formula: sp.Expr, base: Limit, exponent: Limit) -> Limit:
    size = None if isinstance(base, int) else near.needed_sign(base)
    if isinstance(base, Ratio) and size != 0:
        if isinstance(exponent, Ratio):
            return near.reduced(near.power(base, exponent))
        if growth := near.needed_sign(near.log(base)):
            return 1 if growth * exponent > 0 else Ratio(0)
    elif sign := exponent if isinstance(exponent, int) else near.needed_sign(exponent):
        if (sign > 0) == (size == 0):
            return Ratio(0)
        side = base if isinstance(base, int) else near.sign(near.value(formula.base))
        if side == 1 or (side == -1 and formula.exp.is_Integer):
            return -1 if side == -1 and formula.exp % 2 else 1
    raise Obstacle("a limit is indeterminate")


def _by_leading_terms(near: Premises, ratio: Ratio, ends: Mapping[sp.Symbol, sp.Expr]) -> Limit:
    """For a quotient of polynomials in one positive symbol, at 0 or at infinity."""
    moving = [x for x in ends if x in near.symbols(ratio)]
    if not moving:
        return ratio
    (index,) = near.value(moving[0]).unknowns
    leading = []
    for polynomial in (ratio.num, ratio.den):
        terms = {degrees(m).get(index, 0): Ratio(c) for m, c in grouped(polynomial, [index])}
        if ends[moving[0]] not in (0, sp.oo) or any(
            near.symbols(c) & {*ends} for c in terms.values()
        ):
            raise Obstacle("a limit is indeterminate")
        degree = max(terms) if ends[moving[0]] is sp.oo else min(terms)
        leading.append((degree if ends[moving[0]] is sp.oo else -degree, terms[degree]))
    (above, top), (below, bottom) = leading
    if near.needed_sign(bottom):
        if above <= below:
            return top / bottom if above == below else Ratio(0)
        if sign := near.needed_sign(top / bottom):
            return sign
    raise Obstacle("a limit is indeterminate")


class Piece(NamedTuple):
    """Where the conditions hold, a formula equals this one, which has no max or min."""

    formula: sp.Expr
    conditions: tuple[sp.Basic, ...]


def pieces(formula: sp.Expr, moving: Collection[sp.Symbol]) -> list[Piece]:
    """They cover every point at which the formula has a value."""
    if formula.is_Symbol or not formula.has(*moving):
        return [Piece(formula, ())]
    members = [pieces(member, moving) for member in formula.args]
    found = []
    if isinstance(formula, sp.Max | sp.Min):
        relation = sp.Ge if isinstance(formula, sp.Max) else sp.Le
        for i, options in enumerate(members):
            others = formula.args[:i] + formula.args[i + 1 :]
            for piece in options:
                wins = tuple(node(relation, [piece.formula, other]) for other in others)
                found.append(Piece(piece.formula, piece.conditions + wins))
    elif isinstance(formula, sp.Add | sp.Mul | sp.Pow | sp.exp | sp.log):
        for chosen in product(*members):
            smooth = node(formula.func, [piece.formula for piece in chosen])
            found.append(Piece(smooth, sum((piece.conditions for piece in chosen), ())))
            if len(found) > _MOST_PIECES:
                break
    else:
        raise Obstacle(f"{formula.func.__name__} is not continuous")
    if len(found) > _MOST_PIECES:
        raise Obstacle("the bound has too many pieces")
    return found


def derivative(formula: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """Unevaluated. Where it has a value, the smooth formula is differentiable."""
    if not formula.has(x) or formula == x:
        return sp.S.One if formula == x else sp.S.Zero
    members = formula.args
    slopes = {i: derivative(member, x) for i, member in enumerate(members) if member.has(x)}

    def times(*factors: sp.Expr) -> sp.Expr:
        return node(sp.Mul, [factor for factor in factors if factor is not sp.S.One] or [sp.S.One])

    if formula.is_Add:
        return node(sp.Add, [*slopes.values()])
    if formula.is_Mul:
        return node(sp.Add, [times(*members[:i], s, *members[i + 1 :]) for i, s in slopes.items()])
    if isinstance(formula, sp.exp):
        return times(formula, slopes[0])
    if isinstance(formula, sp.log):
        return times(node(sp.Pow, [members[0], sp.S.NegativeOne]), slopes[0])
    if not formula.is_Pow:
        raise Obstacle(f"{formula.func.__name__} has no derivative")
    base, exponent = members
    terms = [times(formula, node(sp.log, [base]), slopes[1])] if 1 in slopes else []
    if 0 in slopes:
        terms.append(times(exponent, node(sp.Pow, [base, exponent - 1]), slopes[0]))
    return node(sp.Add, terms)


def core(within: Premises, formula: sp.Expr, moving: Collection[sp.Symbol]) -> tuple[sp.Expr, int]:
    """An inner part, in which the formula strictly increases (1) or decreases (-1)."""
    inner = [member for member in formula.args if member.has(*moving)]
    if len(inner) != 1:
        return formula, 1
    sign: int | None = None
    try:
        if isinstance(formula, sp.Add | sp.exp | sp.log):
            sign = 1
        elif formula.is_Mul:
            others = [within.value(member) for member in formula.args if member is not inner[0]]
            sign = within.needed_sign(within.applied(sp.Mul, others))
        elif formula.is_Pow and inner[0] is formula.exp:
            sign = within.needed_sign(within.log(within.value(formula.base)))
        elif formula.is_Pow and within.has_sign(within.value(formula.base), POSITIVE | NULL):
            sign = within.needed_sign(within.value(formula.exp))
    except Obstacle:
        sign = None
    if not sign:
        return formula, 1
    part, direction = core(within, inner[0], moving)
    return part, direction * sign


def is_convex(
    within: Premises, formula: sp.Expr, moving: Sequence[sp.Symbol], *, in_logs: bool
) -> bool:
    """Whether it is convex in the symbols, or in their logs, where the premises hold."""
    present = [x for x in moving if formula.has(x)]
    if not present:
        return True
    if formula.is_Add and all(is_convex(within, t, moving, in_logs=in_logs) for t in formula.args):
        return True
    within.value(formula)
    if formula.is_Mul:
        inner = [member for member in formula.args if member.has(*moving)]
        others = [within.value(member) for member in formula.args if not member.has(*moving)]
        if within.has_sign(within.applied(sp.Mul, [Ratio(1), *others]), POSITIVE | NULL):
            if in_logs and all(_is_power(member, moving) for member in inner):
                return True
            if len(inner) == 1 and is_convex(within, inner[0], moving, in_logs=in_logs):
                return True
    return _has_minors(within, formula, present, in_logs, POSITIVE | NULL)


def is_strictly_convex(
    within: Premises, formula: sp.Expr, moving: Sequence[sp.Symbol], *, in_logs: bool
) -> bool:
    return _has_minors(within, formula, moving, in_logs, POSITIVE)


def _has_minors(
    within: Premises, formula: sp.Expr, moving: Sequence[sp.Symbol], in_logs: bool, signs: int
) -> bool:
    """Whether each principal minor of its Hessian has one of these signs."""

    def slope(of: sp.Expr, x: sp.Symbol) -> sp.Expr:
        return node(sp.Mul, [x, derivative(of, x)]) if in_logs else derivative(of, x)

    hessian = [[within.value(slope(slope(formula, x), y)) for y in moving] for x in moving]
    return all(
        within.has_sign(_determinant([[hessian[i][j] for j in rows] for i in rows]), signs)
        for size in range(1, len(moving) + 1)
        for rows in combinations(range(len(moving)), size)
    )


def _is_power(factor: sp.Expr, moving: Collection[sp.Symbol]) -> bool:
    return factor in moving or (
        factor.is_Pow and factor.base in moving and not factor.exp.has(*moving)
    )


def _determinant(rows: list[list[Ratio]]) -> Ratio:
    if not rows:
        return Ratio(1)
    terms = (
        entry * _determinant([row[:j] + row[j + 1 :] for row in rows[1:]]) * (-1) ** j
        for j, entry in enumerate(rows[0])
        if entry
    )
    return reduce(add, terms, Ratio(0))

"""The value of a formula, or the truth of a condition, with mpmath at its working precision.

The SymPy tree is walked node by node; no code is generated. A formula with no real value, such as
the log of a negative number, is nan, and a comparison with nan is false.

    evaluate(problem.bound.value, {n: 10**200, h: mp.mpf("1e-40")})
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import mpmath as mp
import sympy as sp

from symrates.errors import InputError, Undecided

Values = Mapping[sp.Basic, Any]
#: For each kind of node, the function from its arguments' values to its own. The entry for
#: sp.Function, if there is one, takes any other node and its arguments' values.
Arithmetic: TypeAlias = Mapping[type, Any]
#: A float where that loses no range, and otherwise an mpmath number.
Number: TypeAlias = float | mp.mpf

#: `exp` of a number with more bits than this before the point is taken as 0 or infinity.
MAX_EXPONENT_BITS = 4000
RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def evaluate(formula: sp.Basic, values: Values) -> mp.mpf:
    """The formula's value. Those in `values` are Python, SymPy or mpmath numbers."""
    return walk(formula, {symbol: as_mpf(value) for symbol, value in values.items()}, MPMATH)


def holds(condition: sp.Basic, values: Values) -> bool:
    """Whether the condition is true. Sides that differ by rounding alone are equal."""
    if isinstance(condition, sp.And | sp.Or):
        combine = all if isinstance(condition, sp.And) else any
        return combine(holds(part, values) for part in condition.args)
    if not condition.is_Relational:
        return bool(condition)
    left, right = (evaluate(side, values) for side in condition.args)
    if mp.isnan(left) or mp.isnan(right):
        return False
    relation = RELATIONS[condition.rel_op]
    return relation(0, 0) if _close(left, right) else relation(left, right)


def walk(
    node: sp.Basic,
    known: dict[sp.Basic, Any],
    arithmetic: Arithmetic,
    aliases: Mapping[sp.Basic, sp.Basic] = {},
) -> Any:
    """The node's value in any arithmetic. `known` gains the values of its parts.

    A node in `aliases` stands for another tree.
    """
    value = known.get(node)
    if value is None:
        if node in aliases:
            value = walk(aliases[node], known, arithmetic, aliases)
        elif node.is_Symbol:
            raise InputError(f"{node} has no value")
        elif node.is_Atom:
            value = arithmetic[sp.Number](node)
        else:
            parts = [walk(part, known, arithmetic, aliases) for part in node.args]
            if node.func in arithmetic:
                value = arithmetic[node.func](*parts)
            elif sp.Function in arithmetic:
                value = arithmetic[sp.Function](node, parts)
            else:
                raise Undecided(f"{node} cannot be given a number here")
        known[node] = value
    return value


def as_mpf(value: Any) -> mp.mpf:
    return walk(value, {}, MPMATH) if isinstance(value, sp.Basic) else mp.mpmathify(value)


def as_number(value: mp.mpf) -> Number:
    in_range = not value or not mp.isfinite(value) or abs(mp.mag(value)) < 1020
    return float(value) if in_range else value


def _close(left: mp.mpf, right: mp.mpf, context: Any = mp.mp) -> bool:
    finite = mp.isfinite(left) and mp.isfinite(right)
    return finite and abs(left - right) <= 256 * context.eps * abs(right)


def mpmath_arithmetic(context: Any) -> Arithmetic:
    """At the working precision of an mpmath context."""

    def atom(number: sp.Basic) -> mp.mpf:
        if number.is_Rational:
            return context.mpf(number.p) / number.q
        return context.mpf(number.evalf(context.dps + 3))

    def exp(x: mp.mpf) -> mp.mpf:
        if context.isfinite(x) and context.mag(x) > MAX_EXPONENT_BITS:
            return context.inf if x > 0 else context.zero
        return context.exp(x)

    def power(base: mp.mpf, exponent: mp.mpf) -> mp.mpf:
        if (base < 0 and not context.isint(exponent)) or (base == 0 and exponent < 0):
            return context.nan
        if base and abs(exponent) > 2**64:
            sign = -1 if base < 0 and not context.isint(exponent / 2) else 1
            return sign * exp(exponent * context.log(abs(base)))
        return base**exponent

    def extreme(pick: Callable[..., mp.mpf]) -> Callable[..., mp.mpf]:
        return lambda *parts: context.nan if any(map(context.isnan, parts)) else pick(parts)

    def rounded(direction: Callable[[mp.mpf], mp.mpf]) -> Callable[[mp.mpf], mp.mpf]:
        # Rounding error must not turn ceil(log(8)/log(2)) into 4.
        return lambda x: (context.nint if _close(x, context.nint(x), context) else direction)(x)

    return {
        sp.Number: atom,
        sp.Add: lambda *terms: context.fsum(terms),
        sp.Mul: lambda *factors: context.fprod(factors),
        sp.Pow: power,
        sp.exp: exp,
        sp.log: lambda x: context.log(x) if x > 0 else context.nan,
        sp.Min: extreme(min),
        sp.Max: extreme(max),
        sp.Abs: abs,
        sp.ceiling: rounded(context.ceil),
        sp.floor: rounded(context.floor),
        sp.factorial: lambda x: context.factorial(x) if x > -1 else context.nan,
        sp.binomial: context.binomial,
    }


MPMATH = mpmath_arithmetic(mp.mp)

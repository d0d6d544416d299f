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

from symrates.errors import InputError

Values = Mapping[sp.Basic, Any]
#: For each kind of node, the function from its arguments' values to its own.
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


def holds(condition: sp.Basic, values: Values, tolerance: float = 0.0) -> bool:
    """Whether the condition is true.

    Sides that differ by rounding alone are equal. `<=`, `>=` and `=` may also miss by the relative
    `tolerance`.
    """
    if isinstance(condition, sp.And | sp.Or):
        combine = all if isinstance(condition, sp.And) else any
        return combine(holds(part, values, tolerance) for part in condition.args)
    if not condition.is_Relational:
        return bool(condition)
    left, right = (evaluate(side, values) for side in condition.args)
    if mp.isnan(left) or mp.isnan(right):
        return False
    relation = RELATIONS[condition.rel_op]
    if _close(left, right, tolerance if relation(0, 0) else 0):
        return relation(0, 0)
    return relation(left, right)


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
        elif not node.args:
            value = arithmetic[sp.Number](node)
        else:
            parts = [walk(part, known, arithmetic, aliases) for part in node.args]
            value = arithmetic[node.func](*parts)
        known[node] = value
    return value


def as_mpf(value: Any) -> mp.mpf:
    return walk(value, {}, MPMATH) if isinstance(value, sp.Basic) else mp.mpmathify(value)


def as_number(value: mp.mpf) -> Number:
    in_range = not value or not mp.isfinite(value) or abs(mp.mag(value)) < 1020
    return float(value) if in_range else value


def _close(left: mp.mpf, right: mp.mpf, tolerance: float = 0.0) -> bool:
    finite = mp.isfinite(left) and mp.isfinite(right)
    return finite and abs(left - right) <= max(tolerance, 256 * mp.eps) * abs(right)


def _atom(atom: sp.Basic) -> mp.mpf:
    return mp.mpf(atom.p) / atom.q if atom.is_Rational else mp.mpf(atom.evalf(mp.mp.dps + 3))


def _exp(x: mp.mpf) -> mp.mpf:
    if mp.isfinite(x) and mp.mag(x) > MAX_EXPONENT_BITS:
        return mp.inf if x > 0 else mp.mpf(0)
    return mp.exp(x)


def _power(base: mp.mpf, exponent: mp.mpf) -> mp.mpf:
    if (base < 0 and not mp.isint(exponent)) or (base == 0 and exponent < 0):
        return mp.nan
    if base and abs(exponent) > 2**64:
        sign = -1 if base < 0 and not mp.isint(exponent / 2) else 1
        return sign * _exp(exponent * mp.log(abs(base)))
    return base**exponent


def _extreme(pick: Callable[..., mp.mpf]) -> Callable[..., mp.mpf]:
    return lambda *parts: mp.nan if any(map(mp.isnan, parts)) else pick(parts)


def _rounded(direction: Callable[[mp.mpf], mp.mpf]) -> Callable[[mp.mpf], mp.mpf]:
    # Rounding error must not turn ceil(log(8)/log(2)) into 4.
    return lambda x: mp.nint(x) if _close(x, mp.nint(x)) else direction(x)


MPMATH: Arithmetic = {
    sp.Number: _atom,
    sp.Add: lambda *terms: mp.fsum(terms),
    sp.Mul: lambda *factors: mp.fprod(factors),
    sp.Pow: _power,
    sp.exp: _exp,
    sp.log: lambda x: mp.log(x) if x > 0 else mp.nan,
    sp.Min: _extreme(min),
    sp.Max: _extreme(max),
    sp.ceiling: _rounded(mp.ceil),
    sp.floor: _rounded(mp.floor),
}

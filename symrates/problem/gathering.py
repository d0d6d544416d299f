"""Powers as a person gathers them, with a shared exponent written once.

    sqrt(2)*sqrt(log(2))*sqrt(n)             is    sqrt(2*log(2)*n)
    n^(-s/(2*s + 1))*log(n)^(s/(2*s + 1))    is    (log(n)/n)^(s/(2*s + 1))

A base under a power that is not whole cannot be negative, so the two are equal. Both printers, of
the plain syntax and of LaTeX, use this.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import sympy as sp

#: The largest power left inside a bracket when factors share one exponent.
_INNER_POWER = 6


class Gathered(NamedTuple):
    base: sp.Expr
    exponent: sp.Expr
    #: The factors that it stands for.
    factors: tuple[sp.Expr, ...]


def gather(
    coefficient: sp.Rational, factors: Sequence[sp.Expr], *, symbolic: bool = True
) -> tuple[sp.Rational, list[Gathered]]:
    """An equal product. Without `symbolic`, only roots are gathered."""
    found = []
    for group in _groups(factors, symbolic):
        base, exponent = _under_one_exponent(group) if len(group) > 1 else _split(group[0])
        number, rest = base.as_coeff_Mul()
        is_root = len(group) > 1 and (1 / exponent).is_Integer and exponent.q <= _INNER_POWER
        if is_root and number.p > 0 and number != 1:
            # SymPy makes sqrt(x/3) into sqrt(3)*sqrt(x)/3; undo that.
            merged = number * coefficient ** (1 / exponent)
            if _height(merged) <= _height(number) * _height(coefficient):
                base, coefficient = merged * rest, sp.S.One
        if len(group) > 1 and sp.numer(base) == 1:
            base, exponent = sp.denom(base), -exponent
        found.append(Gathered(base, exponent, tuple(group)))
    return coefficient, found


def _split(factor: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    return (factor.base, factor.exp) if factor.is_Pow else (factor, sp.S.One)


def _groups(factors: Sequence[sp.Expr], symbolic: bool) -> list[list[sp.Expr]]:
    """Factors whose exponents are small multiples of one that is not a whole number."""
    alike: dict[object, list[sp.Expr]] = {}
    for i, factor in enumerate(factors):
        exponent, key = _split(factor)[1], i
        if not exponent.is_Integer and (symbolic or exponent.is_Rational):
            multiple, shape = _shape(exponent)
            key = shape, multiple.q if shape == 1 else 0  # type: ignore[assignment]
        alike.setdefault(key, []).append(factor)
    groups = []
    for group in alike.values():
        multiples = [abs(_shape(factor.exp)[0]) for factor in group] if len(group) > 1 else []
        small = multiples and max(multiples) <= _INNER_POWER * reduce(sp.Rational.gcd, multiples)
        groups += [group] if small and _keeps_bases(group) else [[factor] for factor in group]
    return groups


def _keeps_bases(group: Sequence[sp.Pow]) -> bool:
    """A base that cancels under one exponent would take its domain with it."""
    symbols = {x for factor in group for x in factor.base.free_symbols}
    return bool(_under_one_exponent(group)[0].free_symbols == symbols)


def _under_one_exponent(group: Sequence[sp.Pow]) -> tuple[sp.Expr, sp.Expr]:
    multiples = [_shape(factor.exp)[0] for factor in group]
    # One of the factors lends its exponent, in the form in which it was given.
    lender = max(range(len(group)), key=lambda i: (multiples[i].p > 0, -abs(multiples[i])))
    unit = abs(reduce(sp.Rational.gcd, multiples)) * sp.sign(multiples[lender])
    inner = sp.Mul(*(f.base ** (m / unit) for f, m in zip(group, multiples, strict=True)))
    return inner, group[lender].exp * (unit / multiples[lender])


def _height(number: sp.Rational) -> int:
    return number.p * number.q


def _shape(exponent: sp.Expr) -> tuple[sp.Rational, sp.Expr]:
    """The exponent as a number times something that is the same for all its multiples."""
    multiple, shape = sp.S.One, []
    for factor in sp.Mul.make_args(exponent):
        base, power = factor.as_base_exp()
        if factor.is_Rational:
            multiple *= factor
        elif base.is_Add and power.is_Integer:
            content, rest = base.primitive()
            if rest.could_extract_minus_sign():
                content, rest = -content, -rest
            multiple *= content**power
            shape.append(rest**power)
        else:
            shape.append(factor)
    return multiple, sp.Mul(*shape)

"""Quantities up to constant factors: a sum of monomials, less another."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import sympy as sp

from symrates.engine.linear import extreme
from symrates.growth.forms import Form, Monomial, Order
from symrates.regions.point import Point

#: Its order is that of its largest term. With no term it is zero.
Sum: TypeAlias = tuple[Monomial, ...]

UNIT: Sum = (Monomial(Form()),)


class Signed(NamedTuple):
    plus: Sum = ()
    minus: Sum = ()

    @classmethod
    def of(cls, sign: int, size: Sum) -> Signed:
        return cls(size if sign > 0 else (), size if sign < 0 else ())


def largest(terms: Iterable[Monomial]) -> Order:
    return extreme((term.form for term in terms), largest=True)


def is_known(terms: Iterable[Monomial]) -> bool:
    return all(term.form.is_known for term in terms)


def top_level(point: Point, terms: Sum) -> Form:
    """The largest of some terms that are made of levels alone."""
    top = max((term.form for term in terms), key=point.level)
    for term in terms:
        point.is_negative(term.form - top, strictly=False)
    return top


def pruned(point: Point, terms: Iterable[Monomial]) -> Sum:
    """Without the terms that another outweighs by a power of the scale, whatever the parameters."""
    kept: list[Monomial] = []
    for term in terms:
        rivals = [
            (other, gap)
            for other in kept
            if _unknowns(other.form) == _unknowns(term.form)
            for gap in [term.form - other.form]
        ]
        if not any(point.is_never_positive(gap) for _, gap in rivals):
            beaten = [other for other, gap in rivals if point.is_never_positive(-gap)]
            kept = [other for other in kept if other not in beaten] + [term]
    return tuple(kept)


def _unknowns(form: Form) -> dict[object, object]:
    return {variable: c for variable, c in form.items() if variable.kind != "level"}


def product(point: Point, first: Signed, second: Signed) -> Signed:
    def times(left: Sum, right: Sum) -> list[Monomial]:
        return [
            Monomial(a.form + b.form, tuple(dict.fromkeys(a.names + b.names)))
            for a in left
            for b in right
        ]

    return Signed(
        pruned(point, times(first.plus, second.plus) + times(first.minus, second.minus)),
        pruned(point, times(first.plus, second.minus) + times(first.minus, second.plus)),
    )


def has_like_terms(terms: Iterable[sp.Expr]) -> bool:
    parts = [part for term in terms for part in sp.Add.make_args(term) if part != 0]
    return len({part.as_coeff_Mul()[1] for part in parts}) < len(parts)

"""Conditions on the kept symbols by which an answer splits into cases."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeAlias

import sympy as sp

from symrates.engine.context import Context
from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE
from symrates.growth.forms import Form, Order
from symrates.growth.terms import Terms, sides, symbols_of, term
from symrates.kernel.branch import Branch
from symrates.problem.nodes import node
from symrates.regions.space import mirror

Regime: TypeAlias = tuple[sp.Basic, ...]
_RELATIONS = {POSITIVE: sp.Gt, NULL: sp.Eq, NEGATIVE: sp.Lt}


def by_sign(context: Context, branch: Branch, sums: Iterable[Terms]) -> list[sp.Basic]:
    """A condition for each sign of the first of the sums that kept symbols decide."""
    for terms in sums:
        symbols = symbols_of(terms)
        if not symbols & context.tuned and symbols & {*context.problem.keep, *context.named}:
            _, rest = branch.facts.algebra.cancelled(terms)
            pair = [context.expression(*side) for side in sides(rest)]
            signs = branch.facts.signs(terms)
            if pair[0].is_number:
                pair, signs = pair[::-1], mirror(signs)
            return [node(head, pair) for sign, head in _RELATIONS.items() if sign & signs]
    return []


def by_size(context: Context, small: Order, large: Order) -> Iterator[list[sp.Basic]]:
    """`small <= large` and its negation; then the same with the tie on the other side."""
    if isinstance(small, Form) and not large:
        pair = list(sp.fraction(context.expression(term(small))))
    else:
        pair = [context.notation.order(side, sums=True) for side in (small, large)]
    heads = [(sp.Le, sp.Gt), (sp.Lt, sp.Ge)]
    if pair[0].is_number:
        pair, heads = pair[::-1], [(sp.Ge, sp.Lt), (sp.Gt, sp.Le)]
    has_strict = any(formula.value.has(sp.Lt, sp.Gt) for formula in context.problem.require)
    for options in heads if has_strict else heads[:1]:
        yield [node(head, pair) for head in options]

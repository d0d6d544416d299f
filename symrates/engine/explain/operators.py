"""The estimates of sums, sequence terms and factorials on which an argument rests."""

from __future__ import annotations

import sympy as sp

from symrates.engine.explain.view import View, variables_in
from symrates.growth.forms import Variable
from symrates.growth.terms import Term
from symrates.prose import ALIKE, Display, Words, chain, words


def estimates(view: View, whole: Term) -> list[Words]:
    """One estimate for each such quantity in the term."""
    found = dict.fromkeys(v for v in variables_in([whole]) if v.kind == "comparable" and v.symbols)
    return [_estimate(view, variable) for variable in found]


def _estimate(view: View, variable: Variable) -> Words:
    size = view.total(view.orders.size(*variable.arguments))
    shown = Display(chain(variable.quantity, ALIKE, size), ".")
    if isinstance(variable.quantity, sp.factorial | sp.binomial):
        return words("by Stirling's formula, {}", shown)
    return words("we have {}", shown)

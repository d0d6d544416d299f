"""The estimates of sums, sequence terms and factorials on which an argument rests."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.engine.explain import sequences, sums
from symrates.engine.explain.ground import Ground
from symrates.engine.explain.view import View, variables_in
from symrates.growth.forms import Variable
from symrates.growth.terms import Term
from symrates.kernel.branch import Statement
from symrates.obstacles import Obstacle
from symrates.problem.operators import Ranged
from symrates.prose import (
    ALIKE,
    AT_LEAST,
    EQUAL,
    Display,
    Paragraph,
    Words,
    chain,
    sentences,
    words,
)
from symrates.regions.space import NewAtoms


def estimates(view: View, terms: Iterable[Term]) -> list[Words]:
    """One for each such quantity in the terms."""
    found = (v for v in variables_in(terms) if v.kind == "comparable" and v.symbols)
    reasons: list[Words] = []
    return [_estimate(view, variable, reasons) for variable in dict.fromkeys(found)]


def vanishing(ground: Ground) -> list[Paragraph]:
    """That a bound in which nothing is tuned is 0."""
    reasons = []
    with suppress(Obstacle, NewAtoms):
        algebra = View.of(ground, Statement(ground.theorem.regime, sp.false)).algebra
        terms = sorted(ground.problem.bound.value.atoms(AppliedUndef), key=str)
        prefaces = dict.fromkeys(sequences.preface(algebra, term) for term in terms)
        reasons = [*prefaces, *(sequences.estimate(algebra, term) for term in terms)]
    zero = chain(ground.letters.bound, EQUAL, sp.S.Zero)
    opening = "So" if any(reasons) else "In this case"
    return [Paragraph(sentences([*reasons, words("{} {}.", opening, zero)]))]


def _estimate(view: View, variable: Variable, reasons: list[Words]) -> Words:
    """`reasons` holds those that have been given, and gains this one."""
    quantity, algebra = variable.quantity, view.algebra
    # Of a sequence whose schedule is not chosen yet, the kernel knows only a lower bound.
    is_open = quantity.has(AppliedUndef) and view.ground.problem.schedules and not algebra.values
    size = view.total(view.orders.size(*variable.arguments))
    shown = Display(chain(quantity, AT_LEAST if is_open else ALIKE, size), ".")
    if quantity.is_Pow or isinstance(quantity, sp.log):
        quantity = quantity.args[0]
    if isinstance(quantity, sp.factorial | sp.binomial):
        return words("by Stirling's formula, {}", shown)
    reason: Words = ()
    if isinstance(quantity, Ranged | AppliedUndef):
        module = sequences if quantity.has(AppliedUndef) else sums
        reason = module.estimate(algebra, quantity)
    if not reason:
        return words("we have {}", shown)
    if reason in reasons:
        return words("in the same way, {}", shown)
    if (preface := sequences.preface(algebra, quantity)) in reasons:
        preface = ()
    reasons += [preface, reason]
    opening: Words = ("we estimate ", quantity, " first.") if isinstance(quantity, Ranged) else ()
    opening = opening or words("consider {}.", quantity)
    return sentences([opening, preface, reason, words("Hence {}", shown)])

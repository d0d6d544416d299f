"""What a claim is about: the constants that it names, and the region that it speaks of."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symrates.kernel.setting import conjuncts
from symrates.problem.model import Claim, Problem
from symrates.problem.nodes import comparisons
from symrates.problem.operators import MIRRORED, UpToConstant
from symrates.prose import Reason, chain


def outside_exponents(tree: sp.Basic, *, into_exp: bool = True) -> set[sp.Symbol]:
    if tree.is_Symbol or (isinstance(tree, sp.exp) and not into_exp):
        return {tree} if tree.is_Symbol else set()
    members = tree.args[:1] if tree.is_Pow else tree.args
    return set().union(*(outside_exponents(member, into_exp=into_exp) for member in members))


def widened(problem: Problem, claim: Claim, rate: sp.Expr) -> tuple[Problem, tuple[sp.Symbol, ...]]:
    """The problem in which a claimed rate is judged, and the constants that the rate names.

    A constant that `when` ties to the scale or to a kept symbol is kept.
    """
    constants = set(problem.constants) - set(problem.hidden)
    moving = {*problem.keep, problem.scale_symbol}
    ties = (c.free_symbols for c in comparisons(claim.when.value) if c.free_symbols & moving)
    kept = constants & set().union(*ties)
    named = constants & outside_exponents(rate) - kept
    if problem.scale is None:
        kept, named = kept | named, set()
    wider = replace(
        problem,
        keep=(*problem.keep, *sorted(kept, key=str)),
        constants=tuple(x for x in problem.constants if x not in kept),
        assume=(*problem.assume, claim.when) if kept else problem.assume,
    )
    return wider if kept else problem, tuple(sorted(named, key=str))


def overreach(problem: Problem, claim: Claim) -> str:
    """A sentence, if `when` gives a symbol a limit that lies outside its assumed range."""
    assumed = [c for formula in problem.assume for c in conjuncts(formula.value)]
    for comparison in comparisons(claim.when.value):
        for symbol, relation, limit in _limit(comparison):
            known = [entry[1:] for c in assumed for entry in _limit(c) if entry[0] == symbol]
            known += [(">", sp.S.Zero)] if symbol.is_positive else []
            for other, end in known:
                # A strict limit may lie on an open end of the range.
                closed = other + "=" if relation in ("<", ">") and other in ("<", ">") else other
                if relation != "!=" and other[0] in "<>" and not sp.Rel(limit, end, closed):
                    return Reason.of(
                        "{} reaches outside the range of the problem, where {}; "
                        "the claim was judged only inside it",
                        comparison,
                        chain(symbol, other, end),
                    )
    return ""


def _limit(comparison: sp.Basic) -> Iterator[tuple[sp.Symbol, str, sp.Expr]]:
    """A comparison that is linear in a single symbol, solved for it."""
    is_literal = comparison.is_Relational and not isinstance(comparison, UpToConstant)
    if is_literal and len(comparison.free_symbols) == 1:
        (symbol,) = comparison.free_symbols
        offset, term = (comparison.lhs - comparison.rhs).as_independent(symbol, as_Add=True)
        if (slope := term / symbol).is_number and slope:
            relation = comparison.rel_op if slope > 0 else MIRRORED[comparison.rel_op]
            yield symbol, relation, -offset / slope

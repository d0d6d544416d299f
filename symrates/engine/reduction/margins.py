"""What `assume` and `require` say, constants and all, about which of two quantities is larger.

Orders of magnitude cannot tell `1 - Theta` from zero. The condition `Theta < 1` can.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sympy as sp

from symrates.deadline import Deadline
from symrates.growth.exponents import NEGATIVE
from symrates.problem.model import Problem
from symrates.regions.atoms import atoms_of
from symrates.regions.space import Space

_MARGIN = 1 + sp.Rational(1, 10**6)
_LARGE_SCALE = 10**9
# Longer conditions slow z3 and seldom help.
_MOST_ATOMS = 10


@dataclass(frozen=True)
class Standing:
    #: 1 if the first is never below the second, -1 if it is never above it, 0 if neither is known.
    side: int
    #: Whether their ratio also stays away from 1.
    margin: bool = False
    #: Whether this holds for every tuning, feasible or not.
    unconditional: bool = False


class Margins:
    def __init__(self, problem: Problem, deadline: Deadline) -> None:
        self._deadline = deadline
        self._assume = [c for formula in problem.assume for c in conjuncts(formula.value)]
        if problem.scale is not None:
            self._assume.append(sp.Ge(problem.scale, _LARGE_SCALE, evaluate=False))
        self._require = [c for formula in problem.require for c in conjuncts(formula.value)]
        self._tuned = set(problem.tune)
        self._known: dict[tuple[sp.Expr, sp.Expr], Standing] = {}

    def standing(self, first: sp.Expr, second: sp.Expr) -> Standing:
        """For two positive quantities."""
        if (first, second) not in self._known:
            self._known[first, second] = self._find(first, second)
        return self._known[first, second]

    def may_be_negative(self, symbol: sp.Symbol) -> bool:
        return not self._prove(symbol, sp.S.Zero, self._assume).side > 0

    def _find(self, first: sp.Expr, second: sp.Expr) -> Standing:
        is_tuned = not self._tuned.isdisjoint(first.free_symbols | second.free_symbols)
        facts = self._assume + self._require if is_tuned else self._assume
        found = [s for fact in facts if (s := _read_off(first, second, fact)).side]
        best = max(found, key=lambda s: s.margin) if found else self._prove(first, second, facts)
        unconditional = not is_tuned or (
            best.margin and not found and self._prove(first, second, self._assume).margin
        )
        return Standing(best.side, best.margin, unconditional)

    def _prove(self, first: sp.Expr, second: sp.Expr, facts: Sequence[sp.Basic]) -> Standing:
        symbols = first.free_symbols | second.free_symbols
        short = [fact for fact in facts if len(set(atoms_of([fact]))) <= _MOST_ATOMS]
        nearby = symbols.union(*(f.free_symbols for f in short if f.free_symbols & symbols))
        related = [fact for fact in short if fact.free_symbols <= nearby]
        space = Space(atoms_of([first, second]), related, self._deadline)

        def is_never_below(large: sp.Expr, small: sp.Expr, factor: sp.Expr) -> bool:
            gap = space.exponent(large) - space.exponent(small) * space.exponent(factor)
            return space.reals.is_empty(space.where(gap, NEGATIVE))

        for side, large, small in ((1, first, second), (-1, second, first)):
            if is_never_below(large, small, sp.S.One):
                return Standing(side, is_never_below(large, small, _MARGIN))
        return Standing(0)


def conjuncts(condition: sp.Basic) -> Iterator[sp.Basic]:
    if isinstance(condition, sp.And):
        for member in condition.args:
            yield from conjuncts(member)
    elif condition is not sp.true:
        yield condition


def _read_off(first: sp.Expr, second: sp.Expr, fact: sp.Basic) -> Standing:
    """The standing that a condition states outright, perhaps with a numerical factor."""
    if not isinstance(fact, sp.Le | sp.Lt | sp.Ge | sp.Gt):
        return Standing(0)
    if fact.free_symbols != first.free_symbols | second.free_symbols:
        return Standing(0)
    for side, large, small in ((1, first, second), (-1, second, first)):
        factor = (small * fact.gts) / (large * fact.lts)
        if factor.is_Rational and 0 < factor <= 1 and fact.gts.is_positive:
            return Standing(side, bool(factor < 1))
        if fact.gts - fact.lts == large - small:
            return Standing(side)
    return Standing(0)

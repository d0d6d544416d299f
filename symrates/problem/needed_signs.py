"""Where a formula needs a log or a difference to be positive."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations

import sympy as sp
from sympy.core.relational import Relational

from symrates.problem.model import Problem
from symrates.problem.nodes import (
    looks_negative,
    node,
    parts_of,
    plus_and_minus,
    subtracts,
    symbols_in,
)
from symrates.problem.operators import Ranged
from symrates.problem.points import literally, rules_out


class NeededSigns:
    """Finds the values that must exceed 1, for their logs to have the sign that the bound needs."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._tuned = problem, problem.tune
        self._scale, self._parameters = problem.scale, problem.parameters
        self._is_kept_positive = cache(self._is_required_positive)

    def under_roots(self, value: sp.Basic) -> Iterator[sp.Expr]:
        for part in parts_of(value):
            if isinstance(part, sp.log) or (part.is_Pow and _is_root(part)):
                yield from self._deciding(part.args[0])
                yield from self._ratio_of_sides(part.args[0])

    def confidences(self, value: sp.Basic) -> Iterator[sp.Expr]:
        """1/delta, where log(1/delta) is added to anything and the rate must show it."""
        parts = parts_of(value)
        logs = {x for x in parts if isinstance(x, sp.log) and self._is_confidence(x.args[0])}
        for part in parts if logs else ():
            if part.is_Add and all(map(self._is_added, part.args)):
                ratios = (x for term in part.args if term.has(*logs) for x in self._deciding(term))
                yield from (x for x in ratios if sp.log(x) in logs)

    def _is_confidence(self, ratio: sp.Expr) -> bool:
        above, below = sp.fraction(ratio)
        return above.is_number and below in self._problem.keep

    def poles(self, value: sp.Basic) -> Iterator[sp.Expr]:
        """The values that must not be 1, as beta in 1/(1 - beta)^2."""
        for part in parts_of(value):
            if part.is_Pow and part.exp.is_Integer and part.exp.p < 0 and part.exp.p % 2 == 0:
                yield from self._ratio_of_sides(part.base)

    def in_terms(
        self, value: sp.Expr, moving: set[sp.Symbol | None], is_moved: bool = False
    ) -> Iterator[sp.Expr]:
        """Open the sums in a bound, and look at each term that holds a `moving` symbol.

        In `(K + log(1/delta))/x`, the factor outside the sum moves each of its terms, and K may
        be small. `1 + log(a)` does not need a > 1.
        """
        if not (is_moved or symbols_in(value) & moving):
            return
        if value.is_Add and all(map(self._is_added, value.args)):
            is_moved = is_moved and not any(term.is_number for term in value.args)
            for term in value.args:
                yield from self.in_terms(term, moving, is_moved)
        elif isinstance(value, Ranged):
            yield from self.in_terms(value.body, {*moving, value.index})
        elif value.is_Pow and _is_root(value):
            yield from self.in_terms(value.base, moving, is_moved)
        elif isinstance(value, sp.log):
            yield from self._deciding(value) if is_moved else ()
        elif value.is_Mul and self._is_added(value):
            yield from self._deciding(value)
            unsure = [factor for factor in value.args if not self._is_plus(factor)]
            for factor in unsure if len(unsure) == 1 else () if unsure else value.args:
                # In (x + log(a))/x the tuning moves the log, while in (n + log(a))/x it is outrun.
                divisors = (x for x in value.args if x.is_Pow and looks_negative(x.exp))
                is_tuned = any(x.has(*self._tuned) for x in divisors if x is not factor)
                rivals = moving - {*self._tuned} if is_tuned else moving
                yield from self.in_terms(factor, moving, not symbols_in(factor) & rivals)

    def _is_added(self, term: sp.Expr) -> bool:
        return not looks_negative(term) or _takes_minus_into_log(term, self._tuned)

    def _deciding(self, product: sp.Expr) -> Iterator[sp.Expr]:
        """What must exceed 1 for the product to be positive, if its form leaves little doubt."""
        unsure = [f for f in sp.Mul.make_args(product) if not (f.is_Rational or self._is_plus(f))]
        powers = [factor.as_base_exp() for factor in unsure]
        logs = [base.args[0] for base, _ in powers if isinstance(base, sp.log)]
        # Above the line, a - b may be meant negative, but hardly K - 1 or 1 - delta.
        differences = [b for b, k in powers if k.is_negative or {1, -1} & {*sp.Add.make_args(b)}]
        ratios = [ratio for base in differences for ratio in self._ratio_of_sides(base)]
        is_plain = all(k.is_odd and not base.has(*self._tuned) for base, k in powers)
        if len(logs) > 1 or len(logs + ratios) < len(powers) or not is_plain:
            return
        if any(symbols_in(a) & symbols_in(b) for a, b in combinations(ratios, 2)):
            # The two signs of a geometric sum change together. Only 1 - r says which is meant.
            ratios = [ratio for ratio in ratios if (1 / ratio).is_Symbol]
        if not looks_negative(product):
            yield from (*logs, *ratios)
        elif not ratios:
            yield from (1 / argument for argument in logs)

    def _ratio_of_sides(self, difference: sp.Expr) -> Iterator[sp.Expr]:
        """a/b for a - b. A parameter may well lie on either side, as in x^(1 - p)/(1 - p)."""
        # The sign of 1 - r^H is that of 1 - r.
        powers = (x for x in parts_of(difference) if x.is_Pow and x.exp in self._parameters)
        bases = {x: x.base for x in powers if x.base.is_Symbol and difference in (1 - x, x - 1)}
        if subtracts(difference) and not difference.xreplace(bases).has(*self._parameters):
            plus, minus = plus_and_minus(difference)
            if is_never_negative(plus) and is_never_negative(minus):
                yield plus / minus

    def _is_required_positive(self, difference: sp.Expr) -> bool:
        """As x - 1 is under x > 1. The search for an exception is slow, so it comes last."""
        problem = self._problem
        known = [literally(f.value) for f in (*problem.assume, *problem.require)]
        if any(hasattr(c, "gts") and c.gts - c.lts == difference for c in known):
            return True
        return rules_out(problem, known, node(sp.Lt, [difference, sp.S.Zero]))

    def _is_plus(self, factor: sp.Expr) -> bool:
        base = factor.as_base_exp()[0]
        if base.is_Add and base.has(*self._tuned) and not is_never_negative(factor):
            return self._is_kept_positive(base)
        if base.func is sp.log and base.has(*self._tuned):
            excess = base.args[0] - 1
            return is_never_negative(excess) or self._is_kept_positive(excess)
        return is_never_negative(factor) or (base.func is sp.log and base.args[0] == self._scale)


def _takes_minus_into_log(term: sp.Basic, tuned: Sequence[sp.Symbol]) -> bool:
    """-log(delta)/x does, as it has no least value otherwise. -x*log(a) may be meant negative."""
    factors = sp.Mul.make_args(term)
    falls = any(f.is_Pow and f.base in tuned and f.exp.is_negative for f in factors)
    return falls and any(f.func is sp.log for f in factors)


def _is_root(power: sp.Pow) -> bool:
    """Whether its base may not be negative. An exponent that is one symbol may count steps."""
    return not power.exp.is_Integer and (isinstance(power.base, sp.log) or not power.exp.is_Symbol)


def is_never_negative(value: sp.Expr) -> bool:
    """Whether it is never negative where it has a value. SymPy's own test may be slow."""
    if value.is_Pow:
        return _is_root(value) or bool(value.exp.is_even) or is_never_negative(value.base)
    if value.is_Add or value.is_Mul or isinstance(value, sp.Min):
        return all(map(is_never_negative, value.args))
    if isinstance(value, sp.Max | sp.ceiling):
        return any(map(is_never_negative, value.args))
    if value.is_Rational:
        return bool(value.p > 0)
    if value.is_Atom or value.is_number:
        return bool(value.is_positive)
    return isinstance(value, sp.exp)


def only_rises(problem: Problem) -> bool:
    """As x^2 + x*log(a) would for a > 1. Then nothing would be left to tune."""

    def falls(tree: sp.Basic, sign: int = 1) -> bool:
        """Whether a tuned symbol may lower it, if each factor without one is positive."""
        if not tree.has(*problem.tune):
            return False
        if tree.is_Symbol:
            return sign < 0
        if isinstance(tree, Relational):
            return not hasattr(tree, "lts") or falls(tree.lts) or falls(tree.gts, -1)
        if isinstance(tree, Ranged) or (tree.is_Pow and tree.exp.has(*problem.tune)):
            return True
        if tree.is_Pow and not tree.exp.is_positive:
            return not tree.exp.is_negative or falls(tree.base, -sign)
        turns = looks_negative(tree) and not _takes_minus_into_log(tree, problem.tune)
        return any(falls(part, -sign if turns else sign) for part in tree.args)

    formulas = (problem.bound, *problem.require)
    is_plain = problem.tune and not problem.recursion
    return bool(is_plain) and not any(falls(formula.value) for formula in formulas)

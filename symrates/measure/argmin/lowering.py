"""Rewrite sums, integrals, factorials and sequences into the operations that a task may hold.

A closed form keeps the proofs available. Whatever has none is computed in floats.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import mpmath as mp
import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.errors import InputError, Undecided
from symrates.measure.argmin.evaluator import values_of
from symrates.measure.argmin.special import Geometric, InverseGamma, PowerSum
from symrates.measure.argmin.task import Clock
from symrates.problem import Problem
from symrates.problem.messages import shown
from symrates.problem.nodes import node, substituted
from symrates.problem.operators import Integral, Prod, Ranged, Sum
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.measure.argmin.recursion import Recursion

#: A sum or a product of at most this many terms is written out.
_WRITTEN_OUT = 40


class _Diverges(Exception):
    pass


def counted_symbols(problem: Problem) -> list[sp.Symbol]:
    """The tuned symbols that count something: m in `sum(.., m + 1, oo)`, `m!` or `r(m)`."""
    counts = []
    for formula in (problem.bound, *problem.require):
        for part in sp.preorder_traversal(formula.value):
            if isinstance(part, Sum | Prod):
                counts += [part.low, part.high]
            elif isinstance(part, sp.factorial | sp.binomial | AppliedUndef):
                counts += part.args
    shifted = [count.as_coeff_Add() for count in counts]
    return [
        x for x in problem.tune if any(shift.is_Integer and rest == x for shift, rest in shifted)
    ]


class Lowering:
    def __init__(self, problem: Problem, values: Mapping[sp.Basic, Any], clock: Clock) -> None:
        self.problem, self.values, self.clock = problem, values, clock
        self.whole = frozenset(counted_symbols(problem))
        self._lowered: dict[sp.Basic, sp.Basic] = {}

    @cached_property
    def recursion(self) -> Recursion:
        from symrates.measure.argmin.recursion import Recursion

        return Recursion(self)

    def __call__(self, tree: sp.Basic) -> sp.Basic:
        if tree not in self._lowered:
            self._lowered[tree] = self._lower(tree)
        return self._lowered[tree]

    def number(self, formula: sp.Expr) -> mp.mpf | None:
        """Its value, if it is a constant."""
        if not formula.free_symbols <= self.values.keys():
            return None
        return values_of([formula], self.values, self.clock)[0]

    def _lower(self, tree: sp.Basic) -> sp.Basic:
        if isinstance(tree, AppliedUndef):
            return self.recursion.term(tree)
        if isinstance(tree, Ranged):
            return self._ranged(tree)
        parts = [*map(self, tree.args)]
        if isinstance(tree, sp.factorial):
            return 1 / InverseGamma(parts[0] + 1)
        if isinstance(tree, sp.binomial):
            return self._binomial(*parts)
        return tree if parts == [*tree.args] else node(tree.func, parts)

    def _binomial(self, n: sp.Expr, k: sp.Expr) -> sp.Expr:
        top, count = self.number(n), self.number(k)
        if count is not None and count in range(_WRITTEN_OUT):
            return sp.Mul(*((n - i) / (i + 1) for i in range(int(count))))
        # Beyond n the quotient below is 0, which is right only for a whole n.
        if top is not None and top % 1 and (count is None or count > top):
            raise Undecided(f"optimize takes binomial(n, k) for a whole n, not {mp.nstr(top, 6)}")
        return InverseGamma(k + 1) * InverseGamma(n - k + 1) / InverseGamma(n + 1)

    def _ranged(self, tree: Ranged) -> sp.Expr:
        body, index, low, high = tree.body, tree.index, self(tree.low), self(tree.high)
        if body.has(AppliedUndef):
            if (telescoped := self.recursion.telescoped(tree)) is not None:
                return self(telescoped)
            if not tree.is_discrete:
                body = substituted(body, {index: sp.floor(index, evaluate=False)})
        if tree.is_discrete:
            low, high = self._rounded(sp.ceiling, low), self._rounded(sp.floor, high)
            if (high - low).is_Integer and high - low < _WRITTEN_OUT:
                terms = [self(substituted(body, {index: low + i})) for i in range(high - low + 1)]
                head = sp.Add if isinstance(tree, Sum) else sp.Mul
                return node(head, terms) if terms else head.identity
        ranged = tree.func(self(body), index, low, high)
        try:
            closed = self._closed(ranged)
        except _Diverges:
            raise InputError(f"with these values, {shown(plain(tree))} diverges") from None
        return self._computed(ranged, tree) if closed is None else closed

    def _rounded(self, direction: type, limit: sp.Expr) -> sp.Expr:
        shift, rest = limit.as_coeff_Add()
        if limit in (sp.oo, -sp.oo) or (shift.is_Integer and (rest == 0 or rest in self.whole)):
            return limit
        rounded = direction(limit, evaluate=False)
        value = self.number(rounded)
        return sp.Integer(int(value)) if value is not None and abs(value) < 1e18 else rounded

    def _computed(self, ranged: Ranged, stated: Ranged) -> sp.Expr:
        from symrates.measure.argmin.quadrature import as_computed

        factor, body = sp.S.One, ranged.body
        if isinstance(ranged, Sum | Integral):
            factor, body = body.as_independent(ranged.index, as_Add=False)
        result = as_computed(ranged.func(body, *ranged.args[1:]), self.values, self.clock)
        if mp.isnan(self.number(result) or 0):
            raise Undecided(
                f"with these values, no number was found for {shown(plain(stated))}: it is "
                "infinite, lacks a value somewhere in its range, or oscillates"
            )
        return factor * result

    def _closed(self, ranged: Ranged) -> sp.Expr | None:
        if isinstance(ranged, Prod) and not ranged.body.has(ranged.index) and ranged.high != sp.oo:
            return sp.Pow(ranged.body, self._end(ranged) - ranged.low, evaluate=False)
        if not isinstance(ranged, Sum | Integral) or ranged.low == -sp.oo:
            return None
        rule: Callable = self._sum if isinstance(ranged, Sum) else self._integral
        factor, body = ranged.body.as_independent(ranged.index, as_Add=False)
        terms = [term.as_independent(ranged.index, as_Add=False) for term in sp.Add.make_args(body)]
        try:
            parts = [(weight, rule(term, ranged)) for weight, term in terms]
        except _Diverges:
            if len(terms) > 1:  # they may cancel, as in 1/i - 1/(i + 1)
                return None
            raise
        if any(part is None for _, part in parts):
            return None
        return factor * sp.Add(*(weight * part for weight, part in parts))

    def _end(self, ranged: Ranged) -> sp.Expr:
        """The first index after a finite range, which may be empty."""
        end, count = ranged.high + 1, ranged.high + 1 - ranged.low
        if (length := self.number(count)) is not None:
            return end if length > 0 else ranged.low
        return end if count.is_nonnegative else node(sp.Max, [end, ranged.low])

    def _sum(self, term: sp.Expr, ranged: Ranged) -> sp.Expr | None:
        i, first, is_infinite = ranged.index, ranged.low, ranged.high == sp.oo
        end = sp.oo if is_infinite else self._end(ranged)
        base, exponent = (i, sp.S.Zero) if term == 1 else term.as_base_exp()
        shift, p = base - i, None if exponent.has(i) else self.number(exponent)
        if p is not None and not shift.has(i):
            start = first + shift
            if is_infinite and p >= -1:
                raise _Diverges
            if p in range(9):
                powers = [sp.bernoulli(int(p) + 1, x) for x in (end + shift, start)]
                return (powers[0] - powers[1]) / (int(p) + 1)
            is_constant = not is_infinite and None not in map(self.number, (start, end + shift))
            if (start.is_positive or (self.number(start) or 0) > 0) and (p < 0 or is_constant):
                return (0 if is_infinite else PowerSum(exponent, end + shift)) - PowerSum(
                    exponent, start
                )
        ratio = _ratio(term, i)
        if ratio is None:
            return None
        q, at_first = self.number(ratio), substituted(term, {i: first})
        if is_infinite and q is not None and not -1 < q < 1:
            raise _Diverges
        if is_infinite:
            return None if q is None else at_first / (1 - ratio)
        return at_first * Geometric(ratio, end - first)

    def _integral(self, term: sp.Expr, ranged: Ranged) -> sp.Expr | None:
        t, low, high = ranged.index, ranged.low, ranged.high
        base, exponent = (t, sp.S.Zero) if term == 1 else term.as_base_exp()
        if base != t or exponent.has(t) or not t.is_positive or high == -sp.oo:
            return None
        rise = self.number(exponent + 1)
        if rise is None:
            return None
        if (low == 0 and rise <= 0) or (high == sp.oo and rise >= 0):
            raise _Diverges
        if rise == 0:
            return sp.log(high / low, evaluate=False)
        ends: Sequence[sp.Expr] = [
            sp.S.Zero if x in (0, sp.oo) else sp.Pow(x, exponent + 1, evaluate=False)
            for x in (high, low)
        ]
        return (ends[0] - ends[1]) / (exponent + 1)


def _ratio(term: sp.Expr, index: sp.Symbol) -> sp.Expr | None:
    """Of one term of a geometric series to the one before; None for any other series."""
    ratio = sp.S.One
    for factor in sp.Mul.make_args(term):
        base, exponent = factor.as_base_exp()
        if base.has(index) or not exponent.is_polynomial(index) or exponent.diff(index).has(index):
            return None
        ratio *= sp.Pow(base, exponent.diff(index), evaluate=base == sp.E)
    return ratio

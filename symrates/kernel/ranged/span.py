"""The range of an index: its ends, how long it is, and the whole numbers in it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache

import sympy as sp

from symrates.growth.exponents import NEGATIVE
from symrates.growth.terms import UNIT, Term
from symrates.kernel.algebra import Algebra
from symrates.kernel.ranged.sizes import HUGE, TINY, bare, greatest
from symrates.kernel.setting import Setting
from symrates.problem.counts import counts
from symrates.problem.nodes import node

#: The two ends of a range. Each is also the direction in which the index leaves the range there.
LOW, HIGH = -1, 1


def is_infinite(limit: sp.Expr) -> bool:
    return limit in (sp.oo, -sp.oo)


@lru_cache(maxsize=1)
def _counts(setting: Setting) -> list[sp.Symbol]:
    return counts(setting.problem)


def is_whole(algebra: Algebra, limit: sp.Expr) -> bool:
    if limit in algebra.values:
        return isinstance(algebra.values[limit], sp.Integer | sp.floor | sp.ceiling)
    if limit.is_Add or limit.is_Mul or isinstance(limit, sp.Min | sp.Max):
        return all(is_whole(algebra, part) for part in limit.args)
    if isinstance(limit, sp.Dummy):  # the index of an outer sum or integral
        return bool(limit.is_integer)
    if limit.is_Symbol:
        # One that is known to lie between 0 and 1 counts nothing.
        is_count = limit in _counts(algebra.setting)
        return is_count and not (limit.is_positive and _is_below_one(algebra, limit))
    return isinstance(limit, sp.Integer | sp.floor | sp.ceiling)


def _is_below_one(algebra: Algebra, symbol: sp.Symbol) -> bool:
    return algebra.signs(algebra.terms(symbol - 1), quickly=True) == NEGATIVE


def rounded(algebra: Algebra, limit: sp.Expr, end: int) -> sp.Expr:
    """The first or the last whole number of a range with this limit."""
    if is_infinite(limit) or is_whole(algebra, limit):
        return limit
    head = sp.ceiling if end == LOW else sp.floor
    shift, rest = limit.as_coeff_Add()
    if limit.is_Rational:
        return head(limit)
    return node(head, [rest]) + shift if shift.is_Integer else node(head, [limit])


def unrounded(limit: sp.Expr) -> sp.Expr:
    """Within a constant of the limit: x + 1 for ceil(x) + 1."""
    parts = sp.Add.make_args(limit)
    return sp.Add(*(p.args[0] if isinstance(p, sp.floor | sp.ceiling) else p for p in parts))


@dataclass(frozen=True)
class Span:
    """A range of positive numbers that holds more than a point, or else some whole number."""

    algebra: Algebra
    low: sp.Expr
    high: sp.Expr
    is_discrete: bool

    def limit(self, end: int) -> sp.Expr:
        return self.low if end == LOW else self.high

    def last(self, end: int) -> sp.Expr:
        """The value of the index at an end."""
        return rounded(self.algebra, self.limit(end), end) if self.is_discrete else self.limit(end)

    def size(self, end: int) -> Term:
        """The order of the index at an end."""
        return self._sizes[end == HIGH]

    @cached_property
    def _sizes(self) -> tuple[Term, Term]:
        algebra = self.algebra
        low = bare(algebra.term(self.low) or TINY)
        high = HUGE if self.high is sp.oo else bare(algebra.term(self.high))
        return greatest(algebra, low, UNIT) if self.is_discrete else low, high

    @cached_property
    def length(self) -> Term:
        """The order of its length, or of the number of its terms."""
        algebra, (low, high) = self.algebra, self._sizes
        if high == HUGE or low == (UNIT if self.is_discrete else TINY):
            return high
        ends = [*algebra.terms(self.high), *(-t for t in algebra.terms(self.low))]
        return bare(algebra.positive([*ends, UNIT] if self.is_discrete else ends))

    @cached_property
    def width(self) -> Term:
        """The order of min(1, log(high/low)): it is small if the limits nearly coincide."""
        return UNIT if self.length == HUGE else self.length / self.size(HIGH)

"""Monomials, as linear forms in the logs of positive quantities.

`h^s/n` is the form `s*log(h) - log(n)`. A *level* is a quantity that tends to infinity so much
faster than the level below that combinations of levels compare lexicographically.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias

import sympy as sp
from flint import fmpq

from symrates.growth.exponents import ONE, Exponent

if TYPE_CHECKING:
    from symrates.growth.terms import Term

Kind: TypeAlias = Literal[
    "level",
    "tuned",
    "kept",
    "constant",  # a constant symbol, pi, or a constant that no rule looks into
    "prime",
    # The next six are operators applied to `arguments`.
    "sum",
    "log",
    "exp",
    "min",
    "max",
    "ceil",
    "floor",
    "comparable",  # known only to lie within constant factors of its one argument
    "part",  # the largest or the smallest of some monomials
    "slow",  # 1 + log(m), for a monomial m that is at least 1
    "other",
]

# The heights of the levels. CONSTANT is the large constant C of a tuning. FINITE outgrows every
# function of C, and NAMED every function of C and of the constants that a claim names.
CONSTANT, FINITE, NAMED, LOG_LOG, LOG, SCALE = range(1, 7)
_NO_SYMBOLS: frozenset[sp.Symbol] = frozenset()


class Variable:
    """The log of a positive quantity. Each quantity has one Variable, compared by identity."""

    def __init__(
        self,
        quantity: sp.Expr | Callable[[], sp.Expr],
        kind: Kind,
        height: int | None = None,
        symbols: frozenset[sp.Symbol] = frozenset(),
        arguments: tuple[Term, ...] = (),
    ) -> None:
        """SymPy is slow, so `quantity` may be a function that writes it out when it is needed."""
        self._quantity, self.kind, self.height = quantity, kind, height
        #: The symbols in it that are not constants.
        self.symbols = symbols
        self.arguments = arguments

    @cached_property
    def quantity(self) -> sp.Expr:
        return self._quantity if isinstance(self._quantity, sp.Basic) else self._quantity()

    def __repr__(self) -> str:
        return f"<{self.quantity}>"


class Form(dict[Variable, Exponent]):
    """The log of a monomial: a linear form, never changed once made, with no zero coefficient."""

    _hash = 0

    @classmethod
    def of(cls, variable: Variable, coefficient: Exponent = ONE) -> Form:
        return cls({variable: coefficient} if coefficient else {})

    def __add__(self, other: Form) -> Form:
        if not (self and other):
            return self or other
        total = Form(self)
        for variable, coefficient in other.items():
            if variable not in total:
                total[variable] = coefficient
            elif combined := total[variable] + coefficient:
                total[variable] = combined
            else:
                del total[variable]
        return total

    def __mul__(self, factor: Exponent) -> Form:
        if factor == ONE:
            return self
        return Form({v: c * factor for v, c in self.items()} if factor else {})

    def __neg__(self) -> Form:
        return Form({v: -c for v, c in self.items()})

    def __sub__(self, other: Form) -> Form:
        return self + -other if other else self

    def __hash__(self) -> int:  # type: ignore[override]
        if not self._hash:
            # flint takes microseconds to hash a rational, and far less to hash a whole number.
            items = [(v, c.p if type(c) is fmpq else c) for v, c in self.items()]
            self._hash = hash(frozenset(items))
        return self._hash

    def substitute(self, values: Mapping[Variable, Form]) -> Form:
        total = self.without(values)
        for variable, coefficient in self.items():
            if variable in values:
                total += values[variable] * coefficient
        return total

    def without(self, variables: Iterable[Variable]) -> Form:
        return Form({v: c for v, c in self.items() if v not in variables})

    def only(self, wanted: Callable[[Variable], object]) -> Form:
        return Form({v: c for v, c in self.items() if wanted(v)})

    @property
    def varying(self) -> Form:
        """The monomial without its constant factors."""
        kept = {v: c for v, c in self.items() if v.symbols}
        return self if len(kept) == len(self) else Form(kept)

    @property
    def symbols(self) -> frozenset[sp.Symbol]:
        return _NO_SYMBOLS.union(*[variable.symbols for variable in self])

    @property
    def is_known(self) -> bool:
        """Whether it is made of levels alone."""
        return {variable.kind for variable in self} <= {"level"}


@dataclass(frozen=True)
class Extreme:
    """The largest or the smallest of some orders."""

    largest: bool
    members: tuple[Order, ...]


Order: TypeAlias = Form | Extreme


def extreme(members: Iterable[Order], *, largest: bool) -> Order:
    flat: list[Order] = []
    for member in members:
        if isinstance(member, Extreme) and member.largest == largest:
            flat += member.members
        else:
            flat.append(member)
    distinct = tuple(dict.fromkeys(flat) if len(flat) > 1 else flat)
    return distinct[0] if len(distinct) == 1 else Extreme(largest, distinct)


def largest(members: Iterable[Order]) -> Order:
    return extreme(members, largest=True)


def smallest(members: Iterable[Order]) -> Order:
    return extreme(members, largest=False)


def leaves_of(order: Order) -> Iterator[Form]:
    if isinstance(order, Form):
        yield order
    else:
        for member in order.members:
            yield from leaves_of(member)


def mapped(order: Order, change: Callable[[Form], Order], *, reverses: bool = False) -> Order:
    """`change` applied to each monomial. If it `reverses` sizes, mins and maxes trade places."""
    if isinstance(order, Form):
        return change(order)
    members = (mapped(member, change, reverses=reverses) for member in order.members)
    return extreme(members, largest=order.largest != reverses)


def inverse(order: Order) -> Order:
    return mapped(order, Form.__neg__, reverses=True)

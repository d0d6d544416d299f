"""Linear inequalities between the logs of positive quantities, up to bounded terms.

`h^s <= C * n^-b` for some constant C is the row `s*log(h) + b*log(n) <= 0`, and
`h^s = o(n^-b)` is the strict row. The logs of the scale, of its log and of its log log are
*levels*: each is infinitely larger than the next, so their combinations compare lexicographically.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import sympy as sp

from symrates.growth.exponents import ONE, Exponent
from symrates.problem.model import Formula

Kind: TypeAlias = Literal["level", "tuned", "kept", "part", "log", "exp", "difference", "other"]

# The heights of the levels. CONSTANT is the log of a large constant. FREE is the log of a quantity
# that grows while the scale stands still. Heights from ESCAPE up belong to exponentials that
# outgrow all the rest, and are not comparable with each other.
CONSTANT, LOG_LOG, LOG, SCALE, LOG_FREE, FREE, ESCAPE = range(7)


@dataclass(frozen=True, eq=False)
class Variable:
    """The log of `quantity`."""

    quantity: sp.Expr
    kind: Kind
    height: int | None = None

    def __repr__(self) -> str:
        return f"<{self.quantity}>"


class Form(dict[Variable, Exponent]):
    """The log of a monomial: a linear form, never changed once made, with no zero coefficient."""

    _hash = 0

    @classmethod
    def of(cls, variable: Variable, coefficient: Exponent = ONE) -> Form:
        return cls({variable: coefficient} if coefficient else {})

    def __add__(self, other: Form) -> Form:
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
        return Form({v: c * factor for v, c in self.items()} if factor else {})

    def __neg__(self) -> Form:
        return Form({v: -c for v, c in self.items()})

    def __sub__(self, other: Form) -> Form:
        return self + -other

    def __hash__(self) -> int:  # type: ignore[override]
        self._hash = self._hash or hash(frozenset(self.items()))
        return self._hash

    def substitute(self, values: Mapping[Variable, Form]) -> Form:
        total = self.without(values)
        for variable, coefficient in self.items():
            if variable in values:
                total += values[variable] * coefficient
        return total

    def at(self, values: Mapping[Variable, Form]) -> Form:
        """The combination of levels that it comes to. An unknown without a value counts as 0."""
        return self.substitute({v: values.get(v, Form()) for v in self if v.height is None})

    def without(self, variables: Iterable[Variable]) -> Form:
        return Form({v: c for v, c in self.items() if v not in variables})

    @property
    def is_known(self) -> bool:
        """Whether it is made of levels alone."""
        return all(variable.kind == "level" for variable in self)


@dataclass(frozen=True)
class Extreme:
    """The largest or the smallest of some orders."""

    largest: bool
    members: tuple[Order, ...]


Order: TypeAlias = Form | Extreme


@dataclass(frozen=True)
class Monomial:
    """A term of a sum, with the `define` names that it comes from."""

    form: Form
    names: tuple[str, ...] = ()


Role: TypeAlias = Literal[
    "goal",  # the negation of what is being proved
    "tuning",  # the value given to a tuned symbol
    "require",
    "assume",
    "piece",  # marks out one piece of the domain, where each difference and log has one sign
    "guard",  # keeps a difference or a log away from zero
    "part",  # defines the variable of a sum, a min, a max or a difference
    "link",  # relates a log or an exponential to its argument
]


@dataclass(frozen=True)
class Row:
    """`left <= right`, or `left < right` if strict."""

    left: Form
    right: Form
    strict: bool = False
    role: Role = field(default="goal", compare=False)
    #: The user's condition, for the roles "require" and "assume".
    source: Formula | None = field(default=None, compare=False, repr=False)
    #: `left - right`
    form: Form = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "form", self.left - self.right)


@dataclass(frozen=True)
class Choice:
    """All the constraints of at least one alternative hold. With no alternative, it is false."""

    alternatives: tuple[tuple[Constraint, ...], ...]


Constraint: TypeAlias = Row | Choice


def rows_of(constraints: Iterable[Constraint]) -> Iterator[Row]:
    for constraint in constraints:
        if isinstance(constraint, Row):
            yield constraint
        else:
            for alternative in constraint.alternatives:
                yield from rows_of(alternative)


def leaves_of(order: Order) -> Iterator[Form]:
    if isinstance(order, Form):
        yield order
    else:
        for member in order.members:
            yield from leaves_of(member)


def is_void(order: Order) -> bool:
    """Whether it holds a min or max of nothing, which no quantity can equal."""
    return isinstance(order, Extreme) and (not order.members or any(map(is_void, order.members)))

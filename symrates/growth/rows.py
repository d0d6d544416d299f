"""Inequalities between monomials up to constant factors, which are linear in their logs.

`h^s <= C * n^-b` for some constant C is the row `s*log(h) <= -b*log(n)`, and `h^s = o(n^-b)` is
the strict row.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from symrates.growth.forms import Extreme, Form, Order

Role: TypeAlias = Literal[
    "goal",  # the denial of what is being proved
    "given",  # a condition of the problem or of the case
    "cut",  # the hypothesis of a sub-case
    "definition",  # relates a sum, a min, a log and the like to its arguments
    "axiom",  # true of all logs
]


@dataclass(unsafe_hash=True, slots=True)
class Row:
    """`left <= right`, or `left < right` if strict. It is never changed once made."""

    left: Form
    right: Form
    strict: bool = False
    role: Role = field(default="goal", compare=False)
    #: The condition that it comes from, or the Variable that it defines.
    source: Any = field(default=None, compare=False, repr=False)
    #: `left - right`
    form: Form = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        self.form = self.left - self.right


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


def any_of(alternatives: Iterable[Iterable[Constraint]]) -> list[Constraint]:
    options = tuple(tuple(alternative) for alternative in alternatives)
    if not all(options):
        return []
    return list(options[0]) if len(options) == 1 else [Choice(options)]


def at_most(
    left: Order, right: Order, role: Role = "goal", source: Any = None, *, strict: bool = False
) -> list[Constraint]:
    if isinstance(right, Extreme):
        pairs, every = [(left, member) for member in right.members], not right.largest
    elif isinstance(left, Extreme):
        pairs, every = [(member, right) for member in left.members], left.largest
    else:
        return [Row(left, right, strict, role, source)]
    parts = [at_most(a, b, role, source, strict=strict) for a, b in pairs]
    return [constraint for part in parts for constraint in part] if every else any_of(parts)


def exceeds(left: Order, right: Order) -> list[Constraint]:
    """`right = o(left)`, as a goal."""
    return at_most(right, left, strict=True)


def equal(left: Order, right: Order, role: Role, source: Any = None) -> list[Constraint]:
    return at_most(left, right, role, source) + at_most(right, left, role, source)

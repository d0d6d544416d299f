"""What the engine finds at one point: an answer, and the cell on which it is proved."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from symrates.certificate import Cell, Contradiction, Outcome, Refutation
from symrates.engine.solving.witness import Leaf
from symrates.growth.forms import Form, Monomial, Order, Row, Variable, leaves_of
from symrates.obstacles import Obstacle
from symrates.problem.model import Formula
from symrates.regions.point import Point
from symrates.regions.shapes import is_thin


@dataclass(frozen=True)
class Regime:
    """The condition `left <= right` on the kept symbols, or its negation."""

    left: Order
    right: Order
    holds: bool


@dataclass(frozen=True)
class Answer:
    """Cells with equal answers make one case."""

    outcome: Outcome
    rate: Order | None = None
    tuning: tuple[tuple[Variable, Order], ...] = ()
    #: The size that the tuning gives to each exponential, and the factors that bring it about.
    multiples: tuple[tuple[Variable, Form], ...] = ()
    factors: tuple[tuple[Variable, Form], ...] = ()
    up_to_constants: bool = False
    regime: Regime | None = None

    def outranks(self, other: Answer) -> bool:
        """Whether it says more, where both hold: with no hypothesis, or in fewer monomials."""
        ours, theirs = (
            (answer.up_to_constants, len([*leaves_of(answer.rate or Form())]))
            for answer in (self, other)
        )
        return ours < theirs


@dataclass(frozen=True)
class Solution:
    answer: Answer
    #: Its region is filled in once all that the point relied on is known.
    cell: Cell
    point: Point
    balance: tuple[Monomial, ...] = ()
    binding: tuple[Formula, ...] = ()
    leaf: Leaf | None = None
    #: The leaf's rescaling, for the variables of the conditions that bind.
    rescaling: Mapping[Variable, Form] = field(default_factory=dict)


class Solver(Protocol):
    def solve(self, point: Point) -> list[Solution]:
        """One solution for each regime of the kept symbols. Raises Obstacle."""

    def confirm(self, point: Point, answer: Answer) -> Solution | None:
        """A proof that this very answer holds at the point, if it does."""

    def is_shortest(self, point: Point, answer: Answer) -> bool:
        """Whether every monomial of the rate is needed at the point."""


def confirmed(solver: Solver, point: Point, answer: Answer) -> Solution | None:
    try:
        return solver.confirm(point, answer)
    except Obstacle:
        return None


def solid(group: Sequence[Solution]) -> Sequence[Solution]:
    """The solutions whose cells are not mere boundaries, if there are any."""
    return [solution for solution in group if not is_thin(solution.cell.region)] or group


def terms_used(terms: Iterable[Monomial], refutations: Iterable[Refutation]) -> list[Monomial]:
    """The terms that carry weight in a lower bound."""
    weighed = {row.left for refutation in refutations for row in _rows_used(refutation)}
    return list(dict.fromkeys(term for term in terms if term.form in weighed))


def _rows_used(refutation: Refutation) -> list[Row]:
    if isinstance(refutation, Contradiction):
        return [row for weight, row in refutation.weighted if weight]
    return [row for branch in refutation.branches for row in _rows_used(branch)]

"""Reduce a problem on each piece of its domain, once for each region of the parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import sympy as sp

from symrates.certificate import Program
from symrates.engine.context import Context
from symrates.engine.reduction.conditions import constraints_of
from symrates.engine.reduction.expressions import Reduction
from symrates.engine.reduction.piece import Piece
from symrates.engine.reduction.sums import Sum
from symrates.errors import InputError
from symrates.growth.exponents import Cube
from symrates.growth.forms import Constraint, Role
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.model import Formula
from symrates.problem.plain import plain
from symrates.regions.point import Point

T = TypeVar("T")
_MOST_PIECES = 243


@dataclass
class Reduced:
    """The bound and its conditions on one piece."""

    reduction: Reduction
    terms: Sum = ()
    require: list[Constraint] = field(default_factory=list)
    assume: list[Constraint] = field(default_factory=list)
    obstacle: Obstacle | None = None

    def program(self, goal: Sequence[Constraint] = ()) -> Program:
        obstacle = str(self.obstacle or "")
        return self.reduction.piece.program(self.terms, self.require, self.assume, goal, obstacle)

    def attempt(self, step: Callable[[], T], otherwise: T) -> T:
        """An obstacle spoils only this piece, and the rest may yet show the piece to be empty."""
        try:
            return step()
        except Obstacle as obstacle:
            self.obstacle = self.obstacle or obstacle
            return otherwise
        except InputError as error:
            # The problem itself was read, so it is a claimed tuning that leaves the domain.
            self.obstacle = self.obstacle or Obstacle(str(error))
            return otherwise

    def read_assumptions(self) -> None:
        for condition, source in self.reduction.context.growth:
            self.assume += self.read_condition(condition, "assume", source)

    def read_condition(self, condition: sp.Basic, role: Role, source: Formula) -> list[Constraint]:
        return self.attempt(lambda: constraints_of(self.reduction, condition, role, source), [])

    def read(self, bound: sp.Expr) -> Sum:
        def size() -> Sum:
            sign, terms = self.reduction.size(bound)
            if sign < 0:
                raise Obstacle(f"{plain(bound)} may be negative, as far as assume and require show")
            return terms

        return self.attempt(size, ())


def each_piece(context: Context, point: Point, read: Callable[[Piece], T]) -> Iterator[T]:
    """Call `read` once for each way of taking the cuts that it makes."""
    scripts: list[list[int]] = [[]]
    for _ in range(_MOST_PIECES):
        script = scripts.pop()
        piece = Piece(context, point, script)
        yield read(piece)
        taken = [cut.taken for cut in piece.cuts]
        scripts += [
            [*taken[:i], option]
            for i in range(len(script), len(taken))
            for option in range(piece.cuts[i].options - 1, 0, -1)
        ]
        if not scripts:
            return
    raise Obstacle("too many differences and logs have no known sign: add conditions that fix them")


def reduce_problem(context: Context, point: Point, *, testing: bool = False) -> list[Reduced]:
    """The pieces on which the bound has a value. See `Reduction` for what `testing` changes."""

    def read(piece: Piece) -> Reduced:
        reduced = Reduced(Reduction(piece, testing=testing))
        reduced.read_assumptions()
        for formula in context.problem.require:
            reduced.require += reduced.read_condition(formula.written, "require", formula)
        reduced.terms = reduced.read(context.problem.bound.written)
        reduced.require += reduced.reduction.implied
        return reduced

    pieces = list(each_piece(context, point, read))
    defined = [piece for piece in pieces if not isinstance(piece.obstacle, Undefined)]
    if not defined:
        raise Undefined(str(pieces[0].obstacle))
    return defined


class ByRegion(Generic[T]):
    """Remembers a computation for all points that share the signs which it relied on."""

    def __init__(self, compute: Callable[[Point], T]) -> None:
        self._compute = compute
        self._known: list[tuple[Cube, T]] = []

    def at(self, point: Point) -> T:
        entry = next((entry for entry in self._known if point.lies_in(entry[0])), None)
        if entry is None:
            attempt = point.fork()
            try:
                result = self._compute(attempt)
            finally:
                point.remember(attempt.cube)
            self._known.append(entry := (dict(attempt.cube), result))
        point.remember(entry[0])
        return entry[1]

"""One piece of the tuning's domain, and the program that describes it.

Where the sign of a difference or of a log depends on the tuning, the domain is cut into pieces
on which it does not. Most bounds have a single piece.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import sympy as sp

from symrates.certificate import Link, Program
from symrates.engine.context import Context
from symrates.engine.linear import at_most
from symrates.growth.exponents import ONE
from symrates.growth.forms import (
    LOG,
    SCALE,
    Choice,
    Constraint,
    Form,
    Monomial,
    Order,
    Row,
    Variable,
    rows_of,
)
from symrates.regions.point import Point

_ZERO = Form()


@dataclass(frozen=True)
class Definition:
    """Constraints that keep a variable from being below, and above, its true value."""

    from_below: Sequence[Constraint]
    from_above: Sequence[Constraint]
    guards: Sequence[Constraint] = ()
    link: Link | None = None


class Cut(NamedTuple):
    """A quantity of unknown sign, and which of the options for it this piece takes."""

    quantity: sp.Expr
    options: int
    taken: int


class Piece:
    def __init__(self, context: Context, point: Point, script: Sequence[int]) -> None:
        self.context, self.point = context, point
        self._script = script
        self.cuts: list[Cut] = []
        self.conditions: list[Constraint] = []
        self.guards: list[Constraint] = []
        self.definitions: dict[Variable, Definition] = {}

    def cut(self, quantity: sp.Expr, options: int) -> int:
        taken = self._script[len(self.cuts)] if len(self.cuts) < len(self._script) else 0
        self.cuts.append(Cut(quantity, options, taken))
        return taken

    def name(self, order: Order, quantity: sp.Expr | None = None) -> Form:
        """A single variable for a min or a max."""
        if isinstance(order, Form):
            return order
        shown = self.context.notation.order(order, sums=True) if quantity is None else quantity
        variable = self.context.variables.named(shown, "part")
        form = Form.of(variable)
        self.definitions.setdefault(
            variable, Definition(at_most(order, form, "part"), at_most(form, order, "part"))
        )
        return form

    def program(
        self,
        terms: Sequence[Monomial],
        require: Sequence[Constraint],
        assume: Sequence[Constraint],
        goal: Sequence[Constraint] = (),
        obstacle: str = "",
    ) -> Program:
        """The program, with the definitions that it needs and no others.

        A variable that only ever has to be small needs no limit from above, which spares the
        search a choice. `goal` will be put to the program, so its needs count too.
        """
        facts = [*self.conditions, *assume]
        guards = list(self.guards)
        links: list[Link] = []
        forms = [term.form for term in terms]
        forms += [row.form for row in rows_of([*require, *facts, *goal, *guards])]
        for variable, definition in reversed(self.definitions.items()):
            exponents = [form[variable] for form in forms if variable in form]
            if not exponents:
                continue
            signs = {1, -1} if definition.link else set(map(self.point.weak_sign, exponents))
            needed = [
                *(definition.from_below if 1 in signs else ()),
                *(definition.from_above if -1 in signs else ()),
            ]
            facts += needed
            guards += definition.guards
            forms += [row.form for row in rows_of([*needed, *definition.guards])]
            if link := definition.link:
                links.insert(0, link)
                forms += [link.inner, -link.inner, link.outer, -link.outer]
        return Program(
            tuple(terms),
            tuple(require),
            tuple(facts),
            tuple(self._axioms(links)),
            tuple(links),
            tuple(guards),
            obstacle,
        )

    def _axioms(self, links: list[Link]) -> Iterable[Constraint]:
        """All that the engine knows of logs: they are monotone, and below every power."""
        epsilon, variables = self.context.space.epsilon, self.context.variables
        heights = (SCALE, LOG) if self.context.problem.scale is not None else ()
        ladder = [(variables.level(h), variables.level(h - 1)) for h in heights]

        def row(left: Form, right: Form, strict: bool = False) -> Row:
            return Row(left, right, strict, "link")

        def dichotomy(first: tuple[Form, Form], second: tuple[Form, Form]) -> Choice:
            """The first inner side is O(the second), or it outgrows it."""
            (inner, outer), (other_inner, other_outer) = first, second
            bounded = (row(outer, other_outer), row(inner, other_inner * (ONE / epsilon)))
            larger = (row(other_outer, outer, True), row(other_inner, inner * epsilon**2))
            return Choice((bounded, larger))

        pairs = [(link.inner, link.outer) for link in links]
        for inner, outer in pairs:
            yield row(_ZERO, inner)
            yield row(outer, inner * epsilon**3)
        for rung in ladder:
            for pair in pairs:
                yield dichotomy(rung, pair)
                yield dichotomy(pair, rung)
        for inner, outer in pairs:
            bounded = (row(inner, _ZERO), row(outer, _ZERO))
            yield Choice((bounded, (row(_ZERO, inner, True), row(_ZERO, outer, True))))
        for first, second in combinations(pairs, 2):
            yield dichotomy(first, second)
            yield dichotomy(second, first)

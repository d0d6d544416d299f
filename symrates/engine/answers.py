"""What the engine finds at one point: an answer, and its proof on a cell."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import sympy as sp

from symrates.engine.context import Context
from symrates.engine.prover import Prover
from symrates.growth.exponents import Cube, Exponent
from symrates.growth.forms import Form, Order, Variable, leaves_of
from symrates.kernel.branch import Proof
from symrates.kernel.theorem import Outcome, Theorem
from symrates.problem.nodes import power, product
from symrates.regions.point import Point
from symrates.regions.shapes import is_thin


@dataclass(frozen=True)
class Answer:
    """Cells with equal answers make one case. A "gap" is a regime that was not decided."""

    outcome: Outcome | Literal["gap"]
    rate: Order | None = None
    tuning: tuple[tuple[Variable, Order], ...] = ()
    #: The power of a large constant by which a tuned symbol is multiplied.
    rescaling: tuple[tuple[Variable, Exponent], ...] = ()
    #: The formula of each tuned schedule.
    schedules: tuple[tuple[sp.Expr, sp.Expr], ...] = ()
    #: Conditions on the kept symbols.
    regime: tuple[sp.Basic, ...] = ()
    #: What stopped the proof: of all of it in a gap, and else that no tuning does better.
    obstacle: str = ""

    @property
    def is_opaque(self) -> bool:
        """Whether its rate still holds a sum, a product or the like from the bound."""
        return any(v.kind == "comparable" for leaf in leaves_of(self.rate or Form()) for v in leaf)

    def outranks(self, other: Answer) -> bool:
        """Whether it says more, where both hold: it is optimal, in closed form, or shorter."""
        ours, theirs = (
            (bool(answer.obstacle), answer.is_opaque, len([*leaves_of(answer.rate or Form())]))
            for answer in (self, other)
        )
        return ours < theirs

    def theorem(self, context: Context) -> Theorem:
        assert self.outcome != "gap"
        notation = context.notation
        tuning = {x.quantity: notation.order(order) for x, order in self.tuning}
        for x, exponent in self.rescaling:
            factor = power(context.large, notation.exponent(exponent))
            tuning[x.quantity] = product([tuning[x.quantity], factor])
        rate = None if self.rate is None else notation.order(self.rate, sums=True)
        return Theorem(
            self.outcome, rate, tuning | dict(self.schedules), self.regime, not self.obstacle
        )


@dataclass(frozen=True)
class Solution:
    answer: Answer
    point: Point
    proofs: tuple[Proof, ...]
    #: The cell, which is filled in once all that the point relied on is known.
    region: Cube = field(default_factory=dict)
    #: The search that found it, whose readings of the formulas can be used again.
    prover: Prover | None = None
    #: All the regimes at the point, and a proof that one of them holds.
    regimes: tuple[tuple[tuple[sp.Basic, ...], ...], Proof] | None = None


def solid(group: Sequence[Solution]) -> Sequence[Solution]:
    """The solutions whose cells are not mere boundaries, if there are any."""
    return [solution for solution in group if not is_thin(solution.region)] or group

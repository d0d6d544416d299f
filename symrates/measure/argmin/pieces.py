"""A minimisation problem, and the smooth pieces into which its switches cut it.

A switch is a min, a max, an abs, an `or` or a `!=`. A piece picks one branch of each, and adds the
walls within which that is the right branch: `max(a, b)` becomes `a`, with the wall `b <= a`. A
minimum at a kink is then a minimum on a wall, which a smooth method finds exactly. In the same way
`ceil(a)` becomes a whole number k, with the walls `k - 1 < a <= k`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import mpmath as mp
import sympy as sp

from symrates.measure.argmin.evaluator import MOST_BITS, values_of
from symrates.measure.argmin.special import Computed
from symrates.measure.argmin.task import Clock, Task
from symrates.measure.numeric import Values

#: The search covers |log(x)| up to this.
LOG_LIMIT = 1e6
#: Terms that are smaller than others by more digits than this are not seen.
MAX_DIGITS = 500
#: Above this, rounding to a whole number is ignored while searching.
WHOLE_LIMIT = 10**12

#: How far inside a condition the answer stays, relatively: far enough to survive rounding to a
#: float, and for a strict condition far enough to show in one.
MARGINS = {"<=": 4e-15, "<": 1e-12, "=": 0.0}


class Constraint(NamedTuple):
    """`sum(terms) <= 0`, or `== 0`."""

    terms: tuple[sp.Expr, ...]
    equality: bool = False
    margin: float = 0.0


class Either(NamedTuple):
    """An `or` that the piece leaves open."""

    branches: tuple[tuple[Constraint | Either, ...], ...]


@dataclass(frozen=True)
class Piece:
    """Minimise `bound` over `symbols`. With no aliases, this is the whole problem."""

    bound: sp.Expr
    conditions: tuple[sp.Basic, ...]
    symbols: tuple[sp.Symbol, ...]
    #: The values of all other symbols.
    values: Values
    clock: Clock
    #: The values of the largest parts that do not vary, and the truth of such conditions.
    constants: Values = field(default_factory=dict)
    #: What each resolved switch or rounding stands for.
    aliases: Mapping[sp.Basic, sp.Basic] = field(default_factory=dict)
    walls: tuple[Constraint, ...] = ()

    @classmethod
    def of(cls, task: Task) -> Piece:
        """The whole problem."""
        wholeness = [
            relation(x, side, evaluate=False)
            for x in sorted(task.whole, key=task.symbols.index)
            for relation, side in ((sp.Eq, sp.floor(x, evaluate=False)), (sp.Ge, 1))
        ]
        piece = cls(
            task.bound, (*task.conditions, *wholeness), task.symbols, task.values, task.clock
        )
        parts = {part for node in piece.nodes for part in node.args}
        fixed = [*{*parts, task.bound, *task.conditions, *task.values} - set(piece.nodes)]
        numbers = values_of(fixed, task.values, task.clock, MOST_BITS)
        return replace(piece, constants=dict(zip(fixed, numbers, strict=True)))

    @cached_property
    def is_computed(self) -> bool:
        """Whether it has a part that is slow to evaluate, and known to about 12 digits."""
        return any(isinstance(node, Computed) for node in self.nodes)

    @cached_property
    def numbers(self) -> dict[sp.Basic, mp.mpf]:
        return {part: value for part, value in self.constants.items() if isinstance(part, sp.Expr)}

    @cached_property
    def nodes(self) -> list[sp.Basic]:
        """The parts that depend on the symbols, inner ones first."""
        varying: dict[sp.Basic, None] = dict.fromkeys(self.symbols)
        for tree in (self.bound, *self.conditions):
            for node in sp.postorder_traversal(tree):
                if any(part in varying for part in node.args):
                    varying[node] = None
        return list(varying)

    @cached_property
    def switches(self) -> list[sp.Basic]:
        kinds = sp.Min | sp.Max | sp.Abs | sp.Or | sp.Ne
        return [node for node in self.nodes if isinstance(node, kinds)]

    @cached_property
    def roundings(self) -> list[sp.Expr]:
        return [node for node in self.nodes if isinstance(node, sp.ceiling | sp.floor)]

    @cached_property
    def constraints(self) -> tuple[Constraint | Either, ...]:
        stated = [c for condition in self.conditions for c in self._flattened(condition)]
        return tuple(dict.fromkeys((*stated, *self.walls, *self._domain())))

    def choose(self, choices: Sequence[int]) -> Piece:
        """The piece with the given branch of each switch."""
        aliases, walls = dict(self.aliases), list(self.walls)
        for switch, choice in zip(self.switches, choices, strict=True):
            chosen = aliases[switch] = branches_of(switch)[choice]
            if isinstance(switch, sp.Expr):
                sign = 1 if isinstance(switch, sp.Min) else -1
                others = [b for b in branches_of(switch) if b != chosen]
                walls += [at_most_zero(sign * (chosen - b)) for b in others]
        return replace(self, aliases=aliases, walls=tuple(walls))

    def rounded(self, wholes: Sequence[int | None]) -> Piece:
        """The piece on which each rounding has the given value; None drops the rounding."""
        aliases, walls = dict(self.aliases), list(self.walls)
        for node, whole in zip(self.roundings, wholes, strict=True):
            aliases[node] = node.args[0] if whole is None else sp.Integer(whole)
            if whole is not None:
                excess = (node.args[0] - whole) * (1 if isinstance(node, sp.ceiling) else -1)
                walls += [at_most_zero(excess, "<="), at_most_zero(-1 - excess, "<")]
        return replace(self, aliases=aliases, walls=tuple(walls))

    def _flattened(self, condition: sp.Basic) -> Iterator[Constraint | Either]:
        if condition in self.aliases:
            yield from self._flattened(self.aliases[condition])
        elif not condition.has(*self.symbols):
            if not self.constants[condition]:
                yield Constraint((sp.S.One,))
        elif isinstance(condition, sp.And):
            for part in condition.args:
                yield from self._flattened(part)
        elif isinstance(condition, sp.Or | sp.Ne):
            yield Either(tuple(tuple(self._flattened(b)) for b in branches_of(condition)))
        elif isinstance(condition, sp.Eq):
            yield at_most_zero(condition.lhs - condition.rhs, "=")
        else:
            yield at_most_zero(condition.lts - condition.gts, condition.rel_op.replace(">", "<"))

    def _domain(self) -> Iterator[Constraint]:
        """Where the logs and the roots are real."""
        for node in self.nodes:
            root = node.is_Pow and not mp.isint(self.constants.get(node.exp, 0.5))
            if (root or isinstance(node, sp.log)) and not node.args[0].is_positive:
                yield at_most_zero(-node.args[0], "<=" if root else "<")


def at_most_zero(difference: sp.Expr, relation: str = "") -> Constraint:
    """`difference relation 0`; with no relation, a wall that may be touched from either side."""
    if difference.is_Mul:  # Positive factors would only put the constraint out of scale.
        difference = sp.Mul(*(f for f in difference.args if not f.is_positive))
    return Constraint(sp.Add.make_args(difference), relation == "=", MARGINS.get(relation, 0.0))


def branches_of(switch: sp.Basic) -> tuple[sp.Basic, ...]:
    if isinstance(switch, sp.Ne):
        return sp.Lt(*switch.args, evaluate=False), sp.Gt(*switch.args, evaluate=False)
    return (switch.args[0], -switch.args[0]) if isinstance(switch, sp.Abs) else switch.args

"""The search for a proof that some constraints cannot all hold. The kernel checks what it finds.

The rows alone are tried first. While they have a solution, the search splits on a choice that the
solution breaks.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from symrates.growth.forms import Variable
from symrates.growth.rows import Choice, Constraint, Row
from symrates.regions.point import Point
from symrates.regions.simplex import Tableau

#: Where a constraint stands: its place in the list, then an alternative and a place within that.
Address: TypeAlias = tuple[int, ...]
_MOST_STEPS = 1500


@dataclass(frozen=True)
class Contradiction:
    """These rows, times non-negative weights, add up to something false."""

    rows: tuple[Address, ...]


@dataclass(frozen=True)
class Split:
    """Each alternative of a choice is refuted in turn."""

    choice: Address
    branches: tuple[Refutation, ...]


Refutation: TypeAlias = Contradiction | Split


class Search:
    def __init__(self, point: Point, constraints: Iterable[Constraint], steps: int = _MOST_STEPS):
        self._point, self._steps = point, steps
        found = self._visit(Tableau(point), {}, [], list(constraints), ())
        self.refutation = found[0] if found else None

    def _visit(
        self,
        tableau: Tableau,
        addresses: dict[int, Address],
        choices: list[tuple[Address, Choice]],
        more: Sequence[Constraint],
        prefix: Address,
    ) -> tuple[Refutation, set[Address]] | None:
        """A refutation, and the constraints that it uses. `addresses` is keyed by each row's id."""
        self._steps -= 1
        if self._steps < 0:
            return None
        placed = [((*prefix, i), constraint) for i, constraint in enumerate(more)]
        rows = [(a, c) for a, c in placed if isinstance(c, Row)]
        choices = [(a, c) for a, c in placed if isinstance(c, Choice)] + choices
        addresses = {id(row): address for address, row in reversed(rows)} | addresses
        tableau = tableau.with_rows(row for _, row in rows)
        if infeasible := tableau.contradiction():
            support = tuple(addresses[id(row)] for row in infeasible.rows)
            return Contradiction(support), set(support)
        values = tableau.values
        broken = (entry for entry in choices if not is_met(self._point, entry[1], values))
        if (entry := next(broken, None)) is None:
            return None
        address, choice = entry
        others = [other for other in choices if other is not entry]
        branches, used = [], {address}
        for k, alternative in enumerate(choice.alternatives):
            found = self._visit(tableau, addresses, others, alternative, inside := (*address, k))
            if found is None or not any(a[:-1] == inside for a in found[1]):
                return found
            branches.append(found[0])
            used |= found[1]
        return Split(address, tuple(branches)), used


def is_contradictory(point: Point, constraints: Iterable[Constraint]) -> bool:
    """The answer at the point alone, with no proof."""
    return Search(point, constraints).refutation is not None


def is_met(point: Point, constraint: Constraint, values: Mapping[Variable, Any]) -> bool:
    if isinstance(constraint, Choice):
        return any(all(is_met(point, c, values) for c in a) for a in constraint.alternatives)
    coefficients, constant = point.row(constraint)
    return bool(sum((c * values[v] for v, c in coefficients.items() if v in values), constant) <= 0)

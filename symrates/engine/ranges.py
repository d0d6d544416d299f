"""How far one tuned symbol may move, the others staying put, without harming the rate."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy as sp

from symrates.certificate import Cell
from symrates.engine.context import Context, cell_of
from symrates.engine.proposals import proposer_at
from symrates.engine.proposing.relaxation import ROUGH, Relaxation
from symrates.engine.prover import Prover
from symrates.growth.forms import Form, Order, Variable, largest, smallest
from symrates.growth.rows import Constraint, Row
from symrates.kernel.ranges import range_statements
from symrates.kernel.theorem import Theorem
from symrates.regions.point import Point
from symrates.results import Case

_MOST_CELLS, _MOST_ENDS = 24, 4


def with_ranges(context: Context, case: Case, theorem: Theorem, point: Point) -> Case | None:
    """None if the order of each tuned symbol is unique at the point."""
    assert case.certificate is not None
    room = _Room(context, case, point)
    if not (loose := [x for x in context.unknowns if room.is_loose(x)]):
        return None
    tuning, proofs = dict(case.tuning), []
    for x in loose:
        if found := _range(context, case, theorem, room, x):
            tuning[x.quantity] = replace(tuning[x.quantity], range=found[0])
            proofs.append((x.quantity, found[1]))
    return replace(case, tuning=tuning, certificate=replace(case.certificate, ranges=tuple(proofs)))


def _range(
    context: Context, case: Case, theorem: Theorem, room: _Room, x: Variable
) -> tuple[tuple[sp.Expr, sp.Expr], tuple[Cell, ...]] | None:
    """One formula for each end. Where its proof fails, it takes in the end at that point."""
    lows: list[Form] = []
    highs: list[Form] = []
    for _ in range(_MOST_ENDS):
        new = [
            (ends, end)
            for ends, end in zip((lows, highs), room.ends(x), strict=True)
            if end is not None and end not in ends
        ]
        if not new and (lows or highs):
            return None
        for ends, end in new:
            ends.append(end)
        low = context.notation.order(largest(lows)) if lows else sp.S.Zero
        high = context.notation.order(smallest(highs)) if highs else sp.oo
        claimed = range_statements(context, theorem, x.quantity, low, high)
        cells: list[Cell] = []
        for point in context.points(context.split_when(case.when)[0]):
            proofs = Prover(context, point).prove(*claimed)
            if proofs is None or len(cells) == _MOST_CELLS:
                room = _Room(context, case, point)
                break
            cells.append(cell_of(point, point.cube, proofs))
        else:
            return (low, high), tuple(cells)
    return None


class _Room:
    """The monomials that must stay bounded around the tuning, at one point of the parameters."""

    def __init__(self, context: Context, case: Case, point: Point) -> None:
        proposer = proposer_at(context, Prover(context, point.fork()), ())
        self._point, self._calculus = point, proposer.calculus
        read = self._calculus.algebra.term
        self._tuning = {x: read(case.tuning[x.quantity].order).logarithm for x in context.unknowns}
        rate = read(case.rate).logarithm
        top = rate if context.problem.goal == "min" else -rate
        self._forms: list[Form] | None = None
        for relaxation in (Relaxation(self._calculus, piece) for piece in proposer.pieces):
            if relaxation.objective is not None and not relaxation.parts:
                forms = [form - top for form in self._active(relaxation.objective)]
                forms += self._active(largest(map(_as_order, relaxation.limits)))
                if all(self._size(form) <= 0 for form in forms):
                    self._forms = forms
                    break

    def is_loose(self, x: Variable) -> bool:
        low, high = self.ends(x)
        return low is None or high is None or bool(self._point.level(high - low))

    def ends(self, x: Variable) -> tuple[Form | None, Form | None]:
        """None stands for no end. In an exponent, x stays where it is."""
        calculus, own = self._calculus, self._calculus.level(self._tuning[x].varying) or Form()
        holders = (v for form in self._forms or () for v in calculus.holding(form, x))
        if self._forms is None or any(v.kind == "exp" for v in holders):
            return own, own
        others = {y: value for y, value in self._tuning.items() if y is not x}
        ends: dict[int, list[Form]] = {-1: [], 1: []}
        logs = []
        for form in (calculus.at(form, others) for form in self._forms):
            assert isinstance(form, Form)
            if (trend := calculus.trend(form, x)) not in ends:
                continue
            if x in form and self._point.peek(form[x]):
                ends[trend].append(calculus.level(calculus.root(form, x).varying) or Form())
            elif not self._size(form):
                logs.append((trend, form))
        level = self._point.level
        nearest = {
            -1: max(ends[-1], key=level, default=None),
            1: min(ends[1], key=level, default=None),
        }
        for side, form in logs:
            # A log alone allows every fixed power of x, so it leaves no last one.
            if (end := nearest[side]) is None or self._size(calculus.put(form, x, end)) > 0:
                nearest[side] = own
        return nearest[-1], nearest[1]

    def _size(self, form: Form) -> Any:
        value = self._calculus.at(form, self._tuning)
        assert isinstance(value, Form)
        return self._point.level(self._calculus.level(value.varying) or Form())

    def _active(self, order: Order) -> list[Form]:
        """Its monomials, with each min taken where the tuning is."""
        if isinstance(order, Form):
            return [order]
        parts = [self._active(member) for member in order.members]
        if order.largest:
            return [form for part in parts for form in part]
        return min(parts, key=lambda part: max(map(self._size, part)))


def _as_order(constraint: Constraint) -> Order:
    """An order that is at most 1 just if the limit holds."""
    if isinstance(constraint, Row):
        return constraint.form.without([ROUGH])
    return smallest(largest(map(_as_order, a)) for a in constraint.alternatives)

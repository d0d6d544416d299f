"""What goes with a rate: the range of a tuning that is not unique, and else its sharp constants."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symrates.certificate import Cell
from symrates.certificate.checker import Checker
from symrates.deadline import Deadline
from symrates.engine.context import Context, cell_of
from symrates.engine.proposing.relaxation import ROUGH, Relaxation
from symrates.engine.prover import Prover
from symrates.engine.solver import proposer_at
from symrates.growth.forms import Form, Order, Variable, extreme, largest, smallest
from symrates.growth.rows import Constraint, Row
from symrates.kernel.ranges import range_statements
from symrates.kernel.sharp import sharp_constants, uniqueness
from symrates.obstacles import Obstacle
from symrates.regions.point import Point
from symrates.regions.shapes import irredundant, is_thin
from symrates.regions.space import NewAtoms, intersection
from symrates.results import Case, Derivation, SharpConstants

_MOST_CELLS, _MOST_ENDS = 24, 4
#: The monomials whose max is the lower end, and those whose min is the upper end.
_Ends = tuple[dict[Form, None], dict[Form, None]]


def embellished(derivation: Derivation, deadline: Deadline) -> Derivation:
    cases = list(derivation.cases)
    wanted = [i for i, case in enumerate(cases) if case.rate is not None and case.optimal]
    with suppress(TimeoutError):
        if wanted and derivation.problem.tune:
            first = cases[0].certificate
            assert first is not None
            context = Context(derivation.problem, first.atoms, deadline)
            checker = Checker(context)
            if first.excluded:
                context.sampler.exclude([checker.cube(cell) for cell in first.excluded])
            for i in wanted:
                with suppress(Obstacle, NewAtoms):
                    cases[i] = _Embellisher(context, checker, cases[i]).result()
    return replace(derivation, cases=tuple(cases))


class _Embellisher:
    def __init__(self, context: Context, checker: Checker, case: Case) -> None:
        assert case.certificate is not None
        self._context, self._case, self._certificate = context, case, case.certificate
        self._theorem = checker.theorem(case)
        self._inside = context.split_when(case.when)[0]
        cells = sorted(self._certificate.cells, key=lambda cell: is_thin(checker.cube(cell)))
        self._points = [p for p in map(checker.point, cells) if p.lies_in(self._inside)]

    def result(self) -> Case:
        context, case = self._context, self._case
        if not self._points or context.space.reals.is_hard(self._inside):
            return case
        loose = [] if context.is_uniform else [x for x in context.unknowns if self._is_loose(x)]
        tuning, proofs = dict(case.tuning), []
        for x in loose:
            if found := self._range(x):
                tuning[x.quantity] = replace(tuning[x.quantity], range=found[0])
                proofs.append((x.quantity, found[1]))
        if loose:
            return replace(
                case, tuning=tuning, certificate=replace(self._certificate, ranges=tuple(proofs))
            )
        return self._with_sharp_constants()

    def _with_sharp_constants(self) -> Case:
        context, case, point = self._context, self._case, self._points[0].fork()
        orders = {x: choice.order for x, choice in case.tuning.items()}
        rate, tuning = sharp_constants(context, point, replace(self._theorem, tuning=orders))
        assert case.rate is not None
        if (
            proofs := Prover(context, point).prove(*uniqueness(context, case.rate, orders))
        ) is None:
            return case
        region = irredundant(context.sampler, intersection(point.cube, point.cube_in(self._inside)))
        return replace(
            case,
            sharp=SharpConstants(context.notation.region([region]), rate, tuning),
            certificate=replace(self._certificate, sharp=cell_of(point, region, proofs)),
        )

    def _is_loose(self, x: Variable) -> bool:
        ends = self._ends(self._points[0], x)
        return ends is not None and (None in ends or bool(self._points[0].level(ends[1] - ends[0])))  # type: ignore[operator]

    def _ends(self, point: Point, x: Variable) -> tuple[Form | None, Form | None] | None:
        """How far x may move at one point, with None for no end. None if it stands in an exponent."""
        context, rate = self._context, self._case.rate
        proposer, pieces = proposer_at(context, Prover(context, point.fork()), ())
        calculus = proposer.calculus

        def order(formula: sp.Expr) -> Form:
            return calculus.algebra.term(formula).logarithm

        tuning = {y: order(self._case.tuning[y.quantity].order) for y in context.unknowns}
        others = {y: value for y, value in tuning.items() if y is not x}
        top = order(rate) if context.problem.goal == "min" else -order(rate)

        def size(form: Form) -> object:
            known = calculus.level(calculus.at(form, tuning).varying)  # type: ignore[union-attr]
            return point.level(known or Form())

        def active(order: Order) -> list[Form]:
            """The monomials that must stay small, with each min taken where the tuning is."""
            if isinstance(order, Form):
                return [order]
            parts = [active(member) for member in order.members]
            return (
                [f for p in parts for f in p]
                if order.largest
                else min(parts, key=lambda p: max(map(size, p)))
            )  # type: ignore[type-var]

        for relaxation in (Relaxation(calculus, piece) for piece in pieces):
            if relaxation.objective is None or relaxation.parts:
                continue
            forms = [form - top for form in active(relaxation.objective)]
            forms += active(largest(map(_as_order, relaxation.limits)))
            if any(v.kind == "exp" for form in forms for v in calculus.holding(form, x)):
                return None
            if any(size(form) > 0 for form in forms):  # type: ignore[operator]
                continue
            ends: dict[int, list[Form]] = {-1: [], 1: []}
            for form in (calculus.at(form, others) for form in forms):
                assert isinstance(form, Form)
                if (trend := calculus.trend(form, x)) in ends:
                    is_power = x in form and point.peek(form[x])
                    # A log alone stops x at a power that its constant decides, so stay put.
                    root = calculus.root(form, x) if is_power else tuning[x]
                    if is_power or size(form) == 0:
                        ends[trend].append(calculus.level(root.varying) or Form())
            return max(ends[-1], key=point.level, default=None), min(
                ends[1], key=point.level, default=None
            )
        return None

    def _range(self, x: Variable) -> tuple[tuple[sp.Expr, sp.Expr], tuple[Cell, ...]] | None:
        """One formula for each end, which takes in the ends at each point where it would fail."""
        found: _Ends = {}, {}
        point: Point | None = self._points[0]
        for _ in range(_MOST_ENDS):
            assert point is not None
            before = sum(map(len, found))
            for side, end in zip(found, self._ends(point, x) or (), strict=False):
                side |= {} if end is None else {end: None}
            if before and before == sum(map(len, found)):
                return None
            low, high = (
                self._context.notation.order(extreme(side, largest=is_low)) if side else endless
                for side, is_low, endless in zip(
                    found, (True, False), (sp.S.Zero, sp.oo), strict=True
                )
            )
            cells, point = self._proved(x, low, high)
            if point is None:
                return (low, high), cells
        return None

    def _proved(
        self, x: Variable, low: sp.Expr, high: sp.Expr
    ) -> tuple[tuple[Cell, ...], Point | None]:
        """The cells of a proof, or else a point at which none was found."""
        context, cells = self._context, []
        claimed = range_statements(context, self._theorem, x.quantity, low, high)
        for point in context.points(self._inside):
            proofs = Prover(context, point).prove(*claimed)
            if proofs is None or len(cells) == _MOST_CELLS:
                return (), point
            cells.append(cell_of(point, point.cube, proofs))
        return tuple(cells), None


def _as_order(constraint: Constraint) -> Order:
    """An order that is at most 1 just if the limit holds."""
    if isinstance(constraint, Row):
        return constraint.form.without([ROUGH])
    return smallest(largest(map(_as_order, a)) for a in constraint.alternatives)

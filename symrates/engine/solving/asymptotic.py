"""The answer at one point of the parameter space, as the scale alone goes to infinity.

The search proposes the best tuning made of powers of the scale and its logs. A refutation then
shows that no tuning of any kind does better.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from symrates.certificate import Cell, Link, Program, Refutation, Witness
from symrates.engine.context import Context
from symrates.engine.linear import requirements_of
from symrates.engine.reduction.pieces import ByRegion, reduce_problem
from symrates.engine.solving.answers import Answer, Solution, terms_used
from symrates.engine.solving.lower import explain_failure, lower_bound
from symrates.engine.solving.multiples import (
    active_exponentials,
    with_factors,
    with_round_multiples,
)
from symrates.engine.solving.rescaling import verified
from symrates.engine.solving.witness import TOP, Leaf, Search, holds, is_plain, pin, without_epsilon
from symrates.growth.exponents import ANY_SIGN
from symrates.growth.forms import (
    CONSTANT,
    ESCAPE,
    FREE,
    LOG,
    LOG_FREE,
    SCALE,
    Form,
    Order,
    Row,
    Variable,
)
from symrates.obstacles import Obstacle
from symrates.regions.point import Point


class AsymptoticSolver:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._programs = ByRegion(
            lambda point: tuple(piece.program() for piece in reduce_problem(context, point))
        )

    def solve(self, point: Point) -> list[Solution]:
        programs = self._programs.at(point)
        search = self._search(point, programs)
        if not search.is_unbounded:
            attempt = point.fork()
            attempt.remember(search.reliance.cube)
            rate = search.best.top if search.best else None
            if (lower := lower_bound(attempt, programs, rate)) is not None:
                point.remember(attempt.cube)
                return [self._solution(point, programs, search, lower)]
        if all(not program.obstacle or lower_bound(point, [program], None) for program in programs):
            for height in (FREE, LOG_FREE):
                endless = self._search(
                    point, programs, floor=-self._context.variables.level(height)
                )
                if endless.best is not None:
                    point.remember(endless.reliance.cube)
                    return [self._solution(point, programs, endless, ())]
        point.remember(search.reliance.cube)
        raise Obstacle(explain_failure(self._context, point, programs, search.is_unbounded))

    def confirm(self, point: Point, answer: Answer) -> Solution | None:
        if not isinstance(answer.rate, Form):
            return None
        pins = pin(Form.of(TOP), answer.rate)
        for variable, order in (*answer.tuning, *answer.multiples):
            pins += pin(Form.of(variable), _selected(point, order))
        if not point.are_defined(row.form for row in pins):
            return None
        programs = self._programs.at(point)
        search = self._search(point, programs, pins=pins)
        best = search.best
        if best is None or tuple(best.factors.items()) != answer.factors:
            return None
        if best.up_to_constants != answer.up_to_constants:
            return None
        point.remember(search.reliance.cube)
        lower = lower_bound(point, programs, answer.rate)
        return None if lower is None else self._solution(point, programs, search, lower, answer)

    def is_shortest(self, point: Point, answer: Answer) -> bool:
        return True

    def _search(
        self,
        point: Point,
        programs: Sequence[Program],
        pins: Sequence[Row] = (),
        floor: Form | None = None,
    ) -> Search:
        """With `floor`, look for a tuning that takes the bound to 0 at a fixed scale."""

        def heights(link: Link) -> list[int]:
            if link.variable.kind == "exp":
                return [SCALE, CONSTANT, ESCAPE, LOG]
            return [SCALE, CONSTANT, LOG, *([FREE] if floor else [])]

        def finish(attempt: Point, program: Program, leaf: Leaf) -> Leaf | None:
            if floor:
                if attempt.level(leaf.top - floor):
                    return None
                leaf = replace(leaf, values={**leaf.values, TOP: floor})
            return self._finish(attempt, leaf) if is_plain(leaf.top) else None

        search = Search(self._context, point, heights, finish, FREE if floor else SCALE)
        top = Form.of(TOP)
        for program in programs:
            if not program.obstacle:
                forms = [term.form for term in program.terms] + ([floor] if floor else [])
                search.run(program, [Row(form, top) for form in forms], pins)
        return search

    def _finish(self, point: Point, leaf: Leaf) -> Leaf | None:
        context = self._context
        settled = without_epsilon(context, point, leaf, leaf.top)
        best = None
        for variant in with_round_multiples(context, point, settled) if settled else ():
            attempt = point.fork()
            checked = verified(context, attempt, variant)
            if checked is not None and active_exponentials(checked):
                checked = with_factors(context, attempt, checked)
            if checked is not None and (best is None or not checked.up_to_constants):
                best = checked, attempt
                if not checked.up_to_constants:
                    break
        if best is None:
            return None
        point.remember(best[1].cube)
        return best[0]

    def _solution(
        self,
        point: Point,
        programs: tuple[Program, ...],
        search: Search,
        lower: tuple[Refutation, ...],
        answer: Answer | None = None,
    ) -> Solution:
        leaf, program = search.best, search.program
        if leaf is None or program is None:
            return Solution(Answer("infeasible"), Cell({}, programs, None, {}, None, lower), point)
        index = next(i for i, other in enumerate(programs) if other is program)
        tuning = {v: leaf.values.get(v, Form()) for v in self._context.variables.tuned}
        values = {
            v: f + leaf.rescaling.get(v, Form()) for v, f in {**leaf.values, **tuning}.items()
        }
        del values[TOP]
        cell = Cell({}, programs, leaf.top, tuning, Witness(index, values), lower)
        if not lower:
            return Solution(Answer("vanishing", up_to_constants=leaf.up_to_constants), cell, point)
        answer = answer or Answer(
            "rate",
            leaf.top,
            tuple(tuning.items()),
            tuple((e.variable, leaf.values[e.variable]) for e, _ in active_exponentials(leaf)),
            tuple(leaf.factors.items()),
            leaf.up_to_constants,
        )
        tight = [row for row in leaf.rows if not point.level(row.form.substitute(leaf.values))]
        largest = [t for t in program.terms if any(r.left is t.form for r in tight)]
        balance = terms_used(largest, [lower[index]]) or largest
        sources = requirements_of(tight)
        return Solution(
            answer, cell, point, tuple(balance), sources, leaf, _needed(point, leaf, tight)
        )


def _needed(point: Point, leaf: Leaf, tight: list[Row]) -> dict[Variable, Form]:
    """The rescaling of the variables in rows that bind, or in guards that do on an edge."""
    held = [row for row in tight if row.role not in ("goal", "tuning")]
    for guard in (row for row in leaf.rows if row.role == "guard"):
        slack = point.fork()
        holds(slack, guard.form.substitute(leaf.values), strictly=True)
        if any(point.cube.get(f, ANY_SIGN) & ~signs for f, signs in slack.cube.items()):
            held.append(guard)
    if not any(row.role in ("require", "guard", "piece") for row in held):
        return {}
    return {v: shift for v, shift in leaf.rescaling.items() if any(v in row.form for row in held)}


def _selected(point: Point, order: Order) -> Form:
    """The member that a min or max of levels selects on the point's cube."""
    if isinstance(order, Form):
        return order
    members = [_selected(point, member) for member in order.members]
    chosen = (max if order.largest else min)(members, key=point.level)
    for member in members:
        point.is_negative(member - chosen if order.largest else chosen - member, strictly=False)
    return chosen

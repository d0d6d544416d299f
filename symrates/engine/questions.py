"""Whether one order can exceed another: the question behind `check` and `compare`.

A refutation answers no for the whole cell. A witness answers yes, and gives the kept symbols as
powers of the scale along which the excess grows without limit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from symrates.certificate import Link, Program
from symrates.engine.context import Context
from symrates.engine.linear import equal, exceeds, map_rows, negation, strengthened
from symrates.engine.reduction.expressions import Reduction
from symrates.engine.reduction.piece import Piece
from symrates.engine.reduction.pieces import Reduced, each_piece
from symrates.engine.reduction.sums import Sum, largest
from symrates.engine.solving.lower import feasibility
from symrates.engine.solving.refutation import refute
from symrates.engine.solving.rescaling import verified
from symrates.engine.solving.witness import TOP, Leaf, Search, holds, is_plain, without_epsilon
from symrates.growth.forms import (
    CONSTANT,
    ESCAPE,
    LOG,
    LOG_LOG,
    SCALE,
    Constraint,
    Form,
    Monomial,
    Row,
    rows_of,
)
from symrates.obstacles import Obstacle
from symrates.problem.model import Formula
from symrates.problem.plain import plain
from symrates.regions.point import Point


@dataclass(frozen=True)
class Excess:
    """A term that is too large, or else a condition that fails, and where."""

    term: Monomial | None
    condition: Formula | None
    leaf: Leaf


#: Constraints under which a term is too large or a condition fails.
_Goal = tuple[Monomial | None, Formula | None, list[Constraint]]


def rate_excess(
    context: Context, point: Point, small: sp.Expr, large: sp.Expr, given: Sequence[sp.Basic] = ()
) -> Excess | None:
    """None if `small = O(large)` on the point's cube, wherever the conditions `given` hold."""

    def goals(reduced: Reduced) -> list[_Goal]:
        for condition in given:
            rows = reduced.read_condition(condition, "assume", Formula(condition, condition))
            # The strict one of two regimes holds only where the orders differ.
            is_strict = isinstance(condition, sp.Gt | sp.Lt)
            reduced.assume += strengthened(rows) if is_strict else rows
        return _too_large(reduced.read(small), reduced.read(large))

    return _first_excess(context, point, {}, goals)


def tuning_excess(
    context: Context, point: Point, tuning: Mapping[sp.Symbol, sp.Expr], rate: sp.Expr
) -> Excess | None:
    """None if the tuning meets `require`, up to constants, and keeps the bound O(rate)."""

    def goals(reduced: Reduced) -> list[_Goal]:
        for symbol, value in tuning.items():
            if not (terms := reduced.read(value)):
                reduced.obstacle = reduced.obstacle or Obstacle(f"the tuning of {symbol} is zero")
            else:
                reduced.assume += equal(context.variables.logs[symbol], largest(terms), "part")
        failures: list[_Goal] = []
        for formula in context.problem.require:
            failures.append(
                (
                    None,
                    formula,
                    negation(reduced.read_condition(formula.written, "require", formula)),
                )
            )
        terms, limit = reduced.read(context.problem.bound.written), reduced.read(rate)
        # These come first and one by one, since the later ones presuppose the earlier.
        implied: list[_Goal] = [(None, None, negation([c])) for c in reduced.reduction.implied]
        plain_first = sorted(
            failures, key=lambda goal: goal[1].value.has(sp.log) if goal[1] else True
        )
        return implied + plain_first + _too_large(terms, limit)

    return _first_excess(context, point, tuning, goals)


def _too_large(terms: Sum, limit: Sum) -> list[_Goal]:
    return [(term, None, exceeds(term.form, largest(limit))) for term in terms]


def _first_excess(
    context: Context,
    point: Point,
    tuning: Mapping[sp.Symbol, sp.Expr],
    goals: Callable[[Reduced], list[_Goal]],
) -> Excess | None:
    def read(piece: Piece) -> tuple[Reduced, list[_Goal]]:
        reduced = Reduced(Reduction(piece, testing=True, claimed=tuning))
        reduced.read_assumptions()
        return reduced, goals(reduced)

    doubts = []
    found: Excess | None = None
    for reduced, questions in list(each_piece(context, point, read)):
        for term, condition, goal in _answerable(reduced, questions):
            program = reduced.program(goal)
            if refute(point, [*goal, *feasibility(program)]) is not None:
                continue
            if reduced.obstacle and not goal:
                doubts.append(str(reduced.obstacle))
            elif (leaf := _witness(context, point, program, goal)) is None:
                variables = (v for row in rows_of([*goal, *program.axioms]) for v in row.form)
                vague = (
                    plain(v.quantity) for v in variables if v.kind in ("log", "exp", "difference")
                )
                about = " and ".join(dict.fromkeys(vague)) or "a floor or a difference"
                doubts.append(f"the size of {about} is not known closely enough")
            elif term or condition:
                return Excess(term, condition, leaf)
            else:
                # An implied condition fails. Name the user's own, if one fails too.
                found = found or Excess(None, None, leaf)
    if found is None and doubts:
        raise Obstacle(doubts[0])
    return found


def _answerable(reduced: Reduced, questions: list[_Goal]) -> Iterator[_Goal]:
    """On a piece with an obstacle only the conditions mean anything, and it should be empty."""
    yield from (question for question in questions if not (reduced.obstacle and question[0]))
    if reduced.obstacle:
        yield None, None, []


def _witness(
    context: Context, point: Point, program: Program, goal: list[Constraint]
) -> Leaf | None:
    top, level = Form.of(TOP), context.variables.level

    def heights(link: Link) -> list[int]:
        # No constant is free here, so an exponential can only be bounded or overwhelming.
        return [CONSTANT, ESCAPE] if link.variable.kind == "exp" else [SCALE, CONSTANT, LOG, ESCAPE]

    def finish(attempt: Point, program: Program, leaf: Leaf) -> Leaf | None:
        cap = leaf.top if is_plain(leaf.top) else -level(LOG_LOG)
        settled = without_epsilon(context, attempt, leaf, cap)
        if settled is None or not holds(attempt, cap, strictly=True):
            return None
        return verified(context, attempt, settled)

    # TOP is minus the margin by which the goal holds.
    with_margin = map_rows(goal, lambda row: Row(row.left, row.right + top) if row.strict else row)
    search = Search(context, point, heights, finish)
    search.run(program, [*with_margin, Row(-level(SCALE), top)])
    point.remember(search.reliance.cube)
    return search.best

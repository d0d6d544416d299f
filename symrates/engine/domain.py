"""Which parameters `assume` allows, once its conditions on the scale are taken into account."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symrates.engine.context import Context
from symrates.engine.linear import rows_met
from symrates.engine.reduction.expressions import Reduction
from symrates.engine.reduction.leading import Leading
from symrates.engine.reduction.piece import Piece
from symrates.engine.reduction.pieces import Reduced, each_piece
from symrates.engine.solving.lower import feasibility
from symrates.engine.solving.refutation import refute
from symrates.errors import InputError
from symrates.growth.exponents import Cube
from symrates.growth.forms import rows_of
from symrates.obstacles import Obstacle
from symrates.problem.plain import plain
from symrates.regions.point import Point
from symrates.regions.sampling import EVERYWHERE


def restrict(context: Context) -> bool:
    """Leave out the parameters at which `assume` fails for every large scale. Are any left?

    With `d = n^gamma`, for example, `d <= n` means `gamma <= 1`.
    """
    done: list[Cube] = []
    excluded = []
    for point in context.sampler.explore(EVERYWHERE, done) if context.growth else ():
        try:
            if _is_excluded(context, point):
                excluded.append(point.cube)
        except Obstacle:
            pass  # the solver meets the same obstacle, and reports it
        done.append(point.cube)
    if excluded:
        context.sampler.exclude(excluded)
    return bool(context.sampler.pool)


def _is_excluded(context: Context, point: Point) -> bool:
    def read(piece: Piece) -> Reduced:
        reduced = Reduced(Reduction(piece))
        reduced.read_assumptions()
        return reduced

    leading = Leading(context, point, {})
    for condition, _ in context.growth:
        # Where the orders tie, as in `d < n` at gamma = 1, the constants decide.
        if (ratio := leading.ratio(condition)) is not None:
            is_exact = isinstance(condition, sp.Lt | sp.Gt) and not condition.has(sp.Add)
            if ratio > 1 or (ratio == 1 and is_exact and not condition.atoms(sp.Function)):
                return True
    for reduced in list(each_piece(context, point, read)):
        if refute(point, feasibility(reduced.program())) is None:
            known = [c for c in reduced.assume if all(r.form.is_known for r in rows_of([c]))]
            for row in rows_met(point, known, {}):
                point.is_negative(row.form, strictly=False)
            return False
    return True


def contradiction(context: Context) -> InputError:
    """The error for assumptions that nothing meets, naming only those that clash."""
    problem = context.problem
    clashing = list(problem.assume)
    for formula in problem.assume:
        fewer = tuple(other for other in clashing if other is not formula)
        if not restrict(
            Context(replace(problem, assume=fewer), context.space.atoms, context.space.deadline)
        ):
            clashing = list(fewer)
    listed = " and ".join(f'"{plain(formula.written)}"' for formula in clashing)
    symbols = {symbol for formula in clashing for symbol in formula.value.free_symbols}
    if problem.scale_symbol in symbols:
        hint = f" once {plain(problem.scale)} is large"
    elif len(clashing) == 1 and any(symbol.is_positive for symbol in symbols):
        hint = " (a symbol is positive unless assume gives it another lower limit)"
    else:
        hint = ""
    fix = "change or remove " + ("it" if len(clashing) == 1 else "one of them")
    return InputError(f"assume: no values meet {listed}{hint}; {fix}")

"""From a group of cells with one answer to a `Case` in SymPy expressions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symrates.certificate import Certificate
from symrates.engine.context import Context
from symrates.engine.ranges import ranges
from symrates.engine.reduction.margins import conjuncts
from symrates.engine.sharp import sharp_constants
from symrates.engine.solving.answers import Regime, Solution, solid
from symrates.growth.exponents import ZERO, Cube
from symrates.growth.forms import (
    CONSTANT,
    FREE,
    LOG,
    LOG_LOG,
    SCALE,
    Form,
    Order,
    Variable,
)
from symrates.problem.nodes import node
from symrates.regions.shapes import irredundant
from symrates.regions.space import NewAtoms, intersection
from symrates.results import Case, SharpConstants, Term, Tuning


def describe(context: Context, group: Sequence[Solution], region: Sequence[Cube]) -> Case:
    notation, answer = context.notation, group[0].answer
    when = notation.region(region)
    cells = tuple(solution.cell for solution in group)
    case = Case(
        when=both(when, _regime(context, answer.regime)),
        outcome=answer.outcome,
        up_to_constants=answer.up_to_constants,
        certificate=Certificate(notation.generators, context.space.assume, when, cells, notation),
    )
    if answer.rate is None:
        return case
    factors = dict(answer.factors)
    tuning = {}
    for x, order in answer.tuning:
        whole = order + factors[x] if isinstance(order, Form) and x in factors else order
        alpha, log_power, loglog_power = _powers(context, order)
        rescaling = _rescaling(context, group, x)
        tuning[x.quantity] = Tuning(
            notation.order(whole), alpha, log_power, loglog_power, None, rescaling
        )
    terms = {term.form: term for solution in solid(group) for term in solution.balance}
    binding = {id(formula): formula for solution in solid(group) for formula in solution.binding}
    beta, log_power, loglog_power = _powers(context, answer.rate)
    return replace(
        case,
        rate=notation.order(answer.rate, sums=True),
        beta=beta,
        log_power=log_power,
        loglog_power=loglog_power,
        tuning=tuning,
        balance=tuple(Term(notation.monomial(t.form), t.names) for t in terms.values()),
        binding=tuple(f for f in context.problem.require if id(f) in binding),
    )


def embellish(
    context: Context, case: Case, group: Sequence[Solution], region: Sequence[Cube]
) -> Case:
    """Add the ranges of the tuning if it is not unique, and the sharp constants if it is."""
    if case.outcome != "rate" or context.space.reals.is_hard(*region):
        return case
    tuning = dict(case.tuning)
    found = ranges(context, group, region)
    for x, (low, high) in found.items():
        ends = _end(context, low, sp.S.Zero), _end(context, high, sp.oo)
        tuning[x.quantity] = replace(tuning[x.quantity], range=ends)
    sharp = None if found else _sharp(context, solid(group)[0], region)
    return replace(case, tuning=tuning, sharp=sharp)


def both(*conditions: sp.Basic) -> sp.Basic:
    flat = [member for condition in conditions for member in conjuncts(condition)]
    return node(sp.And, flat) if flat else sp.true


def _rescaling(context: Context, group: Sequence[Solution], x: Variable) -> sp.Expr | None:
    """None unless a power other than 0 is needed, and every cell was proved with that power."""
    needed = {solution.rescaling[x] for solution in solid(group) if solution.rescaling.get(x)}
    proved = {solution.leaf.rescaling.get(x) for solution in group if solution.leaf}
    if len(needed) != 1 or proved != needed:
        return None
    return context.notation.exponent(needed.pop()[context.variables.levels[CONSTANT]])


def _sharp(context: Context, solution: Solution, region: Sequence[Cube]) -> SharpConstants | None:
    point = solution.point.fork()
    try:
        constants = sharp_constants(context, point, solution)
    except NewAtoms:
        return None
    if constants is None:
        return None
    inside = (intersection(point.cube, cube) for cube in region if point.lies_in(cube))
    when = irredundant(context.sampler, next(inside, point.cube))
    return SharpConstants(context.notation.region([when]), *constants)


def _end(context: Context, order: Order, endless: sp.Expr) -> sp.Expr:
    if isinstance(order, Form) and any(variable.height == FREE for variable in order):
        return endless
    return context.notation.order(order)


def _powers(context: Context, order: Order) -> tuple[sp.Expr | None, ...]:
    """The powers of 1/scale, of its log and of its log log."""
    if context.problem.keep:
        return None, None, None
    if not isinstance(order, Form):
        alphas = [_powers(context, member)[0] for member in order.members]
        return node(sp.Min if order.largest else sp.Max, alphas), sp.S.Zero, sp.S.Zero
    scale, log, log_log = (
        order.get(context.variables.levels[h], ZERO) for h in (SCALE, LOG, LOG_LOG)
    )
    return tuple(map(context.notation.exponent, (-scale, log, log_log)))


def _regime(context: Context, regime: Regime | None) -> sp.Basic:
    if regime is None:
        return sp.true
    left, right = (
        context.notation.order(side, sums=bool(regime.right))
        for side in (regime.left, regime.right)
    )
    if isinstance(regime.left, Form) and not regime.right:
        left, right = sp.fraction(left)
    if left.is_number:
        return (sp.Ge if regime.holds else sp.Lt)(right, left, evaluate=False)
    return (sp.Le if regime.holds else sp.Gt)(left, right, evaluate=False)

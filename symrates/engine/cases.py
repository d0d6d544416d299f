"""From a group of cells with one answer to a `Case` in SymPy expressions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import sympy as sp

from symrates.certificate import Certificate
from symrates.engine.answers import Solution
from symrates.engine.balance import balance_and_binding
from symrates.engine.context import Context, both, cell_of
from symrates.growth.exponents import ZERO, Cube
from symrates.growth.forms import LOG, LOG_LOG, SCALE, Form, Order, leaves_of
from symrates.kernel.theorem import Theorem
from symrates.later import later
from symrates.problem.nodes import exponents_in, node, parts_of, symbols_in
from symrates.problem.operators import UpToConstant
from symrates.results import Case, Tuning

# The balance repeats steps of the search that are known to end, and must not come out empty.
_AMPLE_SECONDS = 3600


def describe(context: Context, group: Sequence[Solution], region: Sequence[Cube]) -> Case:
    notation, answer = context.notation, group[0].answer
    theorem = answer.theorem(context)
    cells = tuple(replace(cell_of(s.point, s.region, s.proofs), regimes=s.regimes) for s in group)
    approach = () if answer.rate is not None else tuple(theorem.tuning.items())
    case = Case(
        when=both(notation.region(region), *answer.regime),
        outcome=theorem.outcome,
        optimal=theorem.optimal,
        doubt=answer.obstacle,
        up_to_logs=context.problem.up_to_logs,
        certificate=Certificate(
            context.space.atoms, cells, context.excluded, approach, context.named
        ),
    )
    if answer.rate is None:
        return case
    rescaling = {x: notation.exponent(power) for x, power in answer.rescaling}
    tuning = {
        x.quantity: Tuning(
            notation.order(order),
            *_powers(context, order),
            rescaling=rescaling.get(x),
            has_constants=any(not v.symbols for leaf in leaves_of(order) for v in leaf)
            or (x not in rescaling and _is_pinned(context, theorem, x.quantity)),
        )
        for x, order in answer.tuning
    } | {schedule: Tuning(formula, has_constants=True) for schedule, formula in answer.schedules}
    described = context.put_off(partial(balance_and_binding, context, group), _AMPLE_SECONDS)
    rough = [formula for formula in context.problem.require if formula.value.has(UpToConstant)]
    beta, log_power, loglog_power = _powers(context, answer.rate)
    return replace(
        case,
        rate=theorem.rate,
        beta=beta,
        log_power=log_power,
        loglog_power=loglog_power,
        tuning=tuning,
        balance=later(lambda: described()[0]),
        binding=later(lambda: described()[1]),
        up_to_constants=any(formula in described()[1] for formula in rough),
    )


def _is_pinned(context: Context, theorem: Theorem, x: sp.Symbol) -> bool:
    """Whether even a constant of 1 counts: in an exponential rate, or at the zero of a log."""
    bound, value = context.problem.bound.value, theorem.tuning[x]
    if theorem.rate is not None and any(map(context.varying, exponents_in(theorem.rate))):
        return any(x in symbols_in(exponent) for exponent in exponents_in(bound))
    logs = (part for part in parts_of(bound) if isinstance(part, sp.log) and x in symbols_in(part))
    return any(log.args[0].xreplace({x: value}) == 1 for log in logs)


def _powers(
    context: Context, order: Order
) -> tuple[sp.Expr | None, sp.Expr | None, sp.Expr | None]:
    """The powers of 1/scale, of its log and of its log log, if the order is their product."""
    if context.is_uniform:
        return None, None, None
    if not isinstance(order, Form):
        members = [_powers(context, member) for member in order.members]
        if any(powers[1:] != (0, 0) for powers in members):
            return None, None, None
        alphas = [powers[0] for powers in members]
        return node(sp.Min if order.largest else sp.Max, alphas), sp.S.Zero, sp.S.Zero
    powers = dict.fromkeys((SCALE, LOG, LOG_LOG), ZERO)
    for variable, exponent in order.varying.items():
        height = variable.height
        if variable.kind == "log" and (inner := variable.arguments[0].form).is_known:
            height = max(v.height or 0 for v in inner) - 1
        if height not in powers:
            return None, None, None
        powers[height] += exponent
    written = context.notation.exponent
    return written(-powers[SCALE]), written(powers[LOG]), written(powers[LOG_LOG])

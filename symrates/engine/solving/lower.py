"""The proof that no tuning beats a rate, and what to tell the user when there is none."""

from __future__ import annotations

from collections.abc import Sequence

from symrates.certificate import Program, Refutation
from symrates.engine.context import Context
from symrates.engine.linear import at_most
from symrates.engine.reduction.sums import largest
from symrates.engine.solving.refutation import is_contradictory, refute
from symrates.growth.forms import Constraint, Order, rows_of
from symrates.problem.plain import plain
from symrates.regions.point import Point


def feasibility(program: Program) -> list[Constraint]:
    return [*program.require, *program.facts, *program.axioms]


def lower_bound(
    point: Point, programs: Sequence[Program], rate: Order | None, regime: Sequence[Constraint] = ()
) -> tuple[Refutation, ...] | None:
    """Refute a feasible tuning below the rate, on each piece. With no rate, refute any at all."""
    refutations = []
    for program in programs:
        unknown = rate is None or program.obstacle
        goal = (
            []
            if unknown or rate is None
            else at_most(largest(program.terms), rate, "goal", strict=True)
        )
        if (refutation := refute(point, [*goal, *regime, *feasibility(program)])) is None:
            return None
        refutations.append(refutation)
    return tuple(refutations)


def explain_failure(
    context: Context, point: Point, programs: Sequence[Program], is_unbounded: bool
) -> str:
    live = [p for p in programs if not is_contradictory(point, feasibility(p))]
    if obstacle := next((program.obstacle for program in live if program.obstacle), ""):
        return obstacle
    forms = [term.form for program in live for term in program.terms]
    forms += [row.form for program in live for row in rows_of(feasibility(program))]

    def quantities(kind: str) -> str:
        found = (plain(v.quantity) for form in forms for v in form if v.kind == kind)
        return " and ".join(dict.fromkeys(found))

    scale = plain(context.variables.scale)
    if is_unbounded and quantities("exp"):
        return (
            f"through {quantities('exp')} the bound may fall faster than every power of {scale}, "
            "and such rates are outside the supported class"
        )
    causes = []
    if quantities("difference"):
        causes.append(
            f"{quantities('difference')} may come arbitrarily close to 0 "
            "(if the optimum lies there, tune that difference itself)"
        )
    if transcendental := " and ".join(filter(None, map(quantities, ("exp", "log")))):
        causes.append(
            f"through {transcendental} the optimum may depend on constant factors, or not be a "
            f"product of powers of {scale} and its logs"
        )
    conditions = " and ".join(plain(formula.written) for formula in context.problem.require)
    return ", or ".join(causes) or (
        f"the optimum depends on the constant factors in {conditions or 'a floor'}; "
        "solve the condition for the tuned symbol"
    )

"""Leading constants, where the balance determines them.

Put `x = c * order` for each tuned symbol and keep the leading terms. What is left to minimise over
the c's is a geometric programme. If it has one term more than unknowns, the AM-GM weights are
unique, and at the optimum each term equals its share of its sum: linear equations in the logs.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import sympy as sp

from symrates.certificate import Program
from symrates.engine.context import Context
from symrates.engine.linear import any_of, at_most, cancelling_weights, solve
from symrates.engine.reduction.leading import Leading
from symrates.engine.reduction.margins import conjuncts
from symrates.engine.reduction.sums import largest
from symrates.engine.solving.answers import Solution
from symrates.engine.solving.lower import feasibility
from symrates.engine.solving.refutation import refute
from symrates.engine.solving.witness import TOP
from symrates.growth.exponents import ZERO, Exponent
from symrates.growth.forms import Choice, Form, Row, Variable
from symrates.obstacles import Obstacle
from symrates.regions.point import Point


def sharp_constants(
    context: Context, point: Point, solution: Solution
) -> tuple[sp.Expr, dict[sp.Symbol, sp.Expr]] | None:
    """The constants of the rate and of the tuning, which hold on the point's cube."""
    answer = solution.answer
    orders = {x: order for x, order in answer.tuning if isinstance(order, Form)}
    if not isinstance(answer.rate, Form) or len(orders) < len(answer.tuning):
        return None
    if answer.multiples or answer.up_to_constants or answer.regime:
        return None
    leading = Leading(context, point, orders)
    try:
        sums = list(_constraints(context, leading, answer.rate))
        logs = _optimum(point, leading, sums, [TOP, *orders])
        if logs is None or not _is_unique(point, solution.cell.programs, answer.rate, orders):
            return None
    except Obstacle:
        return None
    monomial = context.notation.monomial
    return monomial(logs[TOP]), {x.quantity: monomial(logs[x]) for x in orders}


def _constraints(context: Context, leading: Leading, rate: Form) -> Iterator[list[Form]]:
    """Sums of monomials in the c's that must not exceed 1."""
    bound = leading.of(context.problem.bound.written)
    if bound.constant is None or bound.sign <= 0 or leading.compare(bound.order - rate):
        raise Obstacle("no leading constant")
    pending = [[bound.constant - Form.of(TOP)]]
    for condition in (c for f in context.problem.require for c in conjuncts(f.written)):
        if not isinstance(condition, sp.Le | sp.Lt | sp.Ge | sp.Gt):
            raise Obstacle("not a geometric programme")
        small, large = leading.of(condition.lts), leading.of(condition.gts)
        if large.sign > 0 and (small.sign <= 0 or leading.compare(small.order - large.order) < 0):
            continue
        if small.constant is None or large.constant is None or large.sign <= 0:
            raise Obstacle("no leading constant")
        pending.append([small.constant - large.constant])
    seen = set()
    while pending:
        terms = pending.pop(0)
        yield terms
        for variable in dict.fromkeys(v for term in terms for v in term if v in leading.sums):
            if variable not in seen:
                seen.add(variable)
                pending += [[t - Form.of(variable) for t in s] for s in leading.sums[variable]]


def _optimum(
    point: Point, leading: Leading, sums: list[list[Form]], wanted: list[Variable]
) -> dict[Variable, Form] | None:
    terms = [term for members in sums for term in members]
    parts = dict.fromkeys(v for term in terms for v in term if v.kind == "part")
    unknowns = [*wanted, *parts]
    if len(terms) != len(unknowns):
        return None
    # A sum may stand for its own upper limit only where a larger value does harm.
    for variable in parts:
        own = [t - Form.of(variable) for s in leading.sums[variable] for t in s]
        if any(point.sign(t[variable]) < 0 for t in terms if variable in t and t not in own):
            return None
    values = iter(cancelling_weights(point, terms, unknowns[1:], averaged=[0]))
    shares: list[Exponent] = []
    for members in sums:
        own_weights = [next(values) for _ in members]
        if not all(point.sign(weight) > 0 for weight in own_weights):
            return None
        shares += [weight / sum(own_weights, ZERO) for weight in own_weights]
    equations = [term - leading.number(share) for term, share in zip(terms, shares, strict=True)]
    logs = solve(point, equations, unknowns)
    exact = not any(equation.substitute(logs) for equation in equations)
    return logs if exact and point.are_defined(logs.values()) else None


def _is_unique(
    point: Point, programs: Sequence[Program], rate: Form, orders: Mapping[Variable, Form]
) -> bool:
    """Whether no tuning of another order attains the rate, perhaps with a better constant."""
    (first, *others) = programs
    if (
        not others
        and not first.links
        and not any(isinstance(c, Choice) for c in feasibility(first))
    ):
        return True
    elsewhere = any_of(
        [Row(*pair, strict=True)]
        for x, order in orders.items()
        for pair in ((Form.of(x), order), (order, Form.of(x)))
    )
    return all(
        refute(point, [*elsewhere, *at_most(largest(p.terms), rate, "goal"), *feasibility(p)])
        for p in programs
    )

"""The constants that make each exponential as large as the search wants it.

For `exp(-mu*gamma*T)` the search settles on `mu*gamma*T = 2*log(T)`. The order of gamma is then
`log(T)/T`, and this module supplies the factor `2/mu`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symrates.certificate import Link
from symrates.engine.context import Context
from symrates.engine.linear import solve, weakened
from symrates.engine.reduction.leading import Leading
from symrates.engine.solving.witness import TOP, Leaf, pin, vertex, without_epsilon
from symrates.growth.exponents import ONE
from symrates.growth.forms import CONSTANT, ESCAPE, Form, Row
from symrates.regions.point import Point


def active_exponentials(leaf: Leaf) -> list[tuple[Link, int]]:
    return [
        (link, height)
        for link, height in leaf.heights.items()
        if link.variable.kind == "exp" and height not in (CONSTANT, ESCAPE)
    ]


def with_round_multiples(context: Context, point: Point, leaf: Leaf) -> Iterator[Leaf]:
    """Variants in which each argument is a plain multiple of a log, and last the leaf itself."""
    rows = [*weakened(leaf.rows), Row(Form.of(TOP), leaf.top)]
    links = active_exponentials(leaf)
    for stretches in [(ONE, 2 * ONE, ONE / 2), (2 * ONE, ONE / 2, ONE)] if links else []:
        pins = [row for row in leaf.rows if row.role == "tuning"]
        values = leaf.values
        for link, height in links:
            level = context.variables.levels[height]
            first = Form.of(level, link.inner.substitute(leaf.values)[level])
            for stretch in stretches:
                more = pin(link.inner, first * stretch)
                if (found := vertex(point, rows, Form.of(TOP), pins + more)) is not None:
                    pins, values = pins + more, found
                    break
        pinned = replace(leaf, values=values, rows=(*leaf.rows, *pins))
        if (variant := without_epsilon(context, point, pinned, leaf.top)) is not None:
            yield replace(variant, rows=leaf.rows)
    yield leaf


def with_factors(context: Context, point: Point, leaf: Leaf) -> Leaf | None:
    """None if no choice of constants gives all the exponentials their sizes."""
    tuned = context.variables.tuned
    leading = Leading(context, point, {v: leaf.values.get(v, Form()) for v in tuned})
    equations = []
    for link, height in active_exponentials(leaf):
        argument = link.variable.quantity.args[0]
        constant = leading.of(argument).constant
        if constant is None or any(variable.kind == "part" for variable in constant):
            return None
        level = context.variables.levels[height]
        wanted = link.inner.substitute(leaf.values)
        target = leading.number(wanted[level])
        if not _is_monomial(context, argument):
            # The argument is known only to first order, so leave room on the side that is safe.
            rows = [row for row in leaf.rows if row.role not in ("link", "tuning")]
            signs = {
                point.weak_sign(r.form[link.variable]) for r in rows if link.variable in r.form
            }
            if len(signs) > 1:
                return None
            target += leading.number(ONE / 2 if signs == {1} else 2 * ONE)
        elif len(wanted) > 1:
            whole = sp.log(
                context.notation.monomial(wanted * (ONE / wanted[level])), evaluate=False
            )
            target += Form.of(context.variables.named(whole, "other"))
            target -= context.variables.level(height - 1)
        equations.append(constant - target)
    factors = solve(point, equations, tuned)
    residues = (equation.substitute(factors) for equation in equations)
    if any(point.sign(exponent) for residue in residues for exponent in residue.values()):
        return None
    if not point.are_defined(factors.values()):
        return None
    return replace(leaf, factors={v: factor for v, factor in factors.items() if factor})


def _is_monomial(context: Context, argument: sp.Expr) -> bool:
    exact = {
        *context.variables.logs,
        *(level.quantity for level in context.variables.levels.values()),
    }
    return all(
        not context.varying(factor)
        or factor in exact
        or (factor.is_Pow and factor.base in exact and not context.varying(factor.exp))
        for factor in sp.Mul.make_args(argument)
    )

"""The order of `log(X)`: a level if X is a power of the scale, and otherwise a linked variable."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp

from symrates.certificate import Link
from symrates.engine.linear import extreme
from symrates.engine.reduction.constants import constant_sign
from symrates.engine.reduction.margins import Standing
from symrates.engine.reduction.piece import Definition
from symrates.engine.reduction.sums import UNIT, Signed, Sum, is_known, largest, top_level
from symrates.growth.exponents import ONE
from symrates.growth.forms import LOG_LOG, Form, Monomial, Row
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.plain import plain
from symrates.regions.point import Point

if TYPE_CHECKING:
    from symrates.engine.reduction.expressions import Reduction


def reduce(reduction: Reduction, argument: sp.Expr) -> Signed:
    value = reduction.evaluate(argument)
    if isinstance(value, sp.exp):
        return reduction.value(value.args[0])
    _, size = reduction.size(argument, "positive")
    if not size:
        raise Undefined(f"log({plain(argument)}) is the log of zero")
    if is_known(size) and (level := next_level(reduction.point, top_level(reduction.point, size))):
        return Signed.of(level[0], (Monomial(reduction.context.variables.level(level[1])),))
    if is_one_plus(value) and not _is_far_from_one(reduction, value):
        return _near_one(reduction, value, size, value - 1)
    if is_known(size) and not value.has(sp.Add, sp.Min, sp.Max, sp.exp, sp.ceiling, sp.floor):
        # The power of the scale is 0 here, so only the constant is left.
        constant = value.as_independent(*reduction.context.varying(value), as_Add=False)[0]
        if _is_plain_power(reduction, value / constant):
            return Signed.of(constant_sign(reduction.point, sp.log(constant)), UNIT)
    if is_known(size) and value.has(sp.Add):
        return _near_one(reduction, value, size, sp.factor(value - 1))
    standing = reduction.beside_one(value, size)
    inner = reduction.named(size, argument)[0].form * (ONE * standing.side)
    return Signed.of(standing.side, _linked(reduction, value**standing.side, inner, standing))


def is_one_plus(value: sp.Expr) -> bool:
    return bool(value.is_Add and sp.S.One in value.args)


def _is_far_from_one(reduction: Reduction, value: sp.Expr) -> bool:
    context = reduction.context
    return not context.is_tuned(value) and context.margins.standing(value, sp.S.One).margin


def _is_plain_power(reduction: Reduction, node: sp.Expr) -> bool:
    scale = reduction.context.problem.scale_symbol
    return all(factor.as_base_exp()[0] == scale for factor in sp.Mul.make_args(node))


def next_level(point: Point, form: Form) -> tuple[int, int] | None:
    """The sign of a combination of levels and the height of its log; None if it is zero."""
    for variable in sorted(form, key=lambda v: v.height or 0, reverse=True):
        if sign := point.sign(form[variable]):
            if variable.height is None or variable.height <= LOG_LOG:
                raise Obstacle(f"log({plain(variable.quantity)}) is one log too deep")
            return sign, variable.height - 1
    return None


def _near_one(reduction: Reduction, value: sp.Expr, size: Sum, less_one: sp.Expr) -> Signed:
    """`log(1 + Y)` has the order of `min(Y, log(2 + Y))`, and `log(X)` is `-log(1 + (1-X)/X)`."""
    sign, excess = reduction.size(less_one)
    if not sign:
        return Signed()
    if sign < 0:
        whole = reduction.named(size, value)[0].form
        excess = tuple(Monomial(term.form - whole) for term in excess)
    inner = reduction.piece.name(largest(excess + UNIT))
    (far,) = _linked(reduction, 1 + value**sign, inner, Standing(1, True, True))
    smaller = extreme([largest(excess), far.form], largest=False)
    return Signed.of(sign, (Monomial(reduction.piece.name(smaller, sp.log(value**sign))),))


def _linked(reduction: Reduction, argument: sp.Expr, inner: Form, standing: Standing) -> Sum:
    """The log of an argument that is at least 1."""
    definitions = reduction.piece.definitions
    if standing.margin:
        # Away from 1, a constant factor in the argument does not change the order of the log.
        for variable, other in definitions.items():
            if other.link and other.link.inner == inner and other.from_below:
                return (Monomial(Form.of(variable)),)
    variable = reduction.context.variables.named(sp.log(argument, evaluate=False), "log")
    outer = Form.of(variable)
    is_apart = standing.margin and (standing.unconditional or reduction.testing)
    guards = [] if is_apart else [Row(Form(), inner, strict=True, role="guard")]
    away = [Row(Form(), outer, role="link")] if standing.margin else []
    definitions.setdefault(variable, Definition(away, (), guards, Link(variable, inner, outer)))
    return (Monomial(outer),)

"""The order of `exp(W)`: a power if W is a multiple of a log, and otherwise a linked variable.

Constants count inside an exponential, so `exp(-2*x)` and `exp(-x)` share one variable, with the
exponents -2 and -1.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import sympy as sp

from symrates.certificate import Link
from symrates.engine.reduction.constants import constant_sign
from symrates.engine.reduction.logarithms import is_one_plus
from symrates.engine.reduction.piece import Definition
from symrates.engine.reduction.sums import UNIT, Signed, is_known, product, top_level
from symrates.growth.forms import Form, Monomial
from symrates.problem.nodes import node

if TYPE_CHECKING:
    from symrates.engine.reduction.expressions import Reduction


def reduce(reduction: Reduction, argument: sp.Expr) -> Signed:
    if reduction.claimed:
        argument = substituted(reduction, argument)
    coefficients: dict[sp.Expr, sp.Expr] = {}
    for coefficient, rest in _summands(reduction, argument):
        coefficients[rest] = coefficients.get(rest, sp.S.Zero) + coefficient
    total = Signed(UNIT)
    for rest, coefficient in coefficients.items():
        if isinstance(rest, sp.log):
            factor = reduction.power(rest.args[0], coefficient)
        else:
            factor = Signed((Monomial(_linked(reduction, coefficient, rest)),))
        total = product(reduction.point, total, factor)
    return total


def without_cancellation(reduction: Reduction, terms: Sequence[sp.Expr]) -> sp.Expr | None:
    """`exp(W) - 1` has the sign of W and the order of `min(|W|, 1) * max(exp(W), 1)`."""
    if len(terms) != 2:
        return None
    for first, second in (terms, terms[::-1]):
        base, exponent = (quotient := -first / second).as_base_exp()
        if reduction.context.varying(exponent):
            argument = exponent * sp.log(base)
            if sign := reduction.size(argument)[0]:
                near, far = (
                    node(sp.Min, [argument * sign, sp.S.One]),
                    node(sp.Max, [quotient, sp.S.One]),
                )
                return node(sp.Mul, [-second * sign, near, far])
    return None


def _linked(reduction: Reduction, coefficient: sp.Expr, rest: sp.Expr) -> Form:
    point, context = reduction.point, reduction.context
    sign, size = reduction.size(rest)
    if not sign or _is_bounded(reduction, rest):
        return Form()
    if rest not in reduction.exponentials:
        # Parameters go into the variable's exponent, and other constants into the variable.
        factors = sp.Mul.make_args(sp.factor_terms(coefficient))
        parameters = set(context.problem.parameters)
        unit = sp.Mul(*(f for f in factors if not (f.is_Rational or f.free_symbols & parameters)))
        if not (orientation := constant_sign(point, unit) * sign):
            return Form()
        unit *= orientation
        variable = context.variables.named(sp.exp(unit * rest, evaluate=False), "exp")
        link = Link(variable, Form.of(variable), reduction.named(size)[0].form)
        reduction.piece.definitions[variable] = Definition((), (), (), link)
        reduction.exponentials[rest] = link.inner, unit
    inner, unit = reduction.exponentials[rest]
    multiple = sp.factor_terms(sp.expand_log(coefficient, factor=True)) / sp.expand_log(
        unit, factor=True
    )
    return inner * point.exponent(multiple)


def _is_bounded(reduction: Reduction, quantity: sp.Expr) -> bool:
    terms = [term for side in reduction.value(quantity) for term in side]
    return is_known(terms) and all(
        reduction.point.is_negative(term.form, strictly=False) for term in terms
    )


def _summands(reduction: Reduction, argument: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Constant coefficients and what they multiply. Bounded errors are left out."""
    context = reduction.context
    for term in sp.Add.make_args(argument):
        coefficient, rest = term.as_independent(*context.varying(term), as_Add=False)
        if not context.varying(term):
            continue
        for factor in sp.Mul.make_args(rest):
            if (simpler := _simpler(reduction, factor, rest / factor)) is not None:
                others = coefficient * rest / factor
                spread = (others * part for part in sp.Add.make_args(simpler))
                yield from _summands(reduction, sp.Add(*spread))
                break
        else:
            yield coefficient, rest


def _simpler(reduction: Reduction, factor: sp.Expr, others: sp.Expr) -> sp.Expr | None:
    """What may stand for the factor, if the product then changes by a bounded amount."""
    if factor.is_Add:
        return factor
    if isinstance(factor, sp.ceiling | sp.floor) and _is_bounded(reduction, others):
        return factor.args[0]
    if isinstance(factor, sp.log) and is_one_plus(factor.args[0]):
        small = factor.args[0] - 1
        if not _is_bounded(reduction, others) and _is_bounded(reduction, others * small**2):
            return small
    return None


def substituted(reduction: Reduction, tree: sp.Expr) -> sp.Expr:
    """With the tuning under test put in, and each min or max resolved where the orders differ."""
    if tree in reduction.claimed:
        return substituted(reduction, reduction.claimed[tree])
    if not reduction.context.varying(tree) or tree.is_Symbol:
        return tree
    members = [substituted(reduction, member) for member in tree.args]
    if not isinstance(tree, sp.Min | sp.Max):
        whole = node(tree.func, members)
        if tree.is_Mul or tree.is_Pow:
            return _tidy(reduction, whole)
        return sp.Add(*members) if tree.is_Add else whole
    sized = [reduction.size(member) for member in members]
    if all(sign > 0 and is_known(size) for sign, size in sized):
        point, direction = reduction.point, 1 if isinstance(tree, sp.Max) else -1
        levels = [top_level(point, size) for _, size in sized]
        best = max(range(len(levels)), key=lambda i: point.level(levels[i]) * direction)
        others = levels[:best] + levels[best + 1 :]
        if all(point.compare(levels[best] - level) == direction for level in others):
            return members[best]
    return node(tree.func, members)


def _tidy(reduction: Reduction, monomial: sp.Expr) -> sp.Expr:
    """One power for each base. SymPy will not do this, as it cannot know that log(n) > 0."""
    powers: dict[sp.Expr, sp.Expr] = {}

    def collect(factor: sp.Expr, power: sp.Expr) -> None:
        if factor.is_Mul:
            for member in factor.args:
                collect(member, power)
        elif factor.is_Pow and not reduction.context.varying(factor.exp):
            collect(factor.base, power * factor.exp)
        else:
            if reduction.size(factor)[0] < 0:
                is_simple_log = isinstance(factor, sp.log) and not factor.args[0].is_Add
                factor = sp.log(1 / factor.args[0]) if is_simple_log else -factor
            powers[factor] = powers.get(factor, sp.S.Zero) + power

    if not (sign := reduction.size(monomial)[0]):
        return sp.S.Zero
    collect(monomial, sp.S.One)
    return sp.Mul(sign, *(base ** (p if p.is_Atom else sp.cancel(p)) for base, p in powers.items()))

"""The solutions of an equation in one symbol, for the few shapes that have a closed form."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp
from flint import fmpq, fmpq_mpoly

from symrates.engine.exact.trial import Trial
from symrates.engine.exact.writing import expression
from symrates.growth.exponents import NULL, POSITIVE
from symrates.kernel.exact.premises import domain
from symrates.kernel.exact.ratios import Ratio, degrees, grouped, unknown
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node

_DEEPEST = 5


def roots(trial: Trial, formula: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    """Some may be missed, and some be spurious."""
    inside = within_domain(trial.fork(), formula)
    found: list[sp.Expr] = []
    with suppress(Obstacle):
        found += (expression(inside, root) for root in _roots(inside, inside.value(formula), x, 0))
    return found


def within_domain(trial: Trial, formula: sp.Expr) -> Trial:
    """Where it has a value, and no base of a power is 0."""
    conditions = []
    for c in domain(formula):
        # SymPy would fail on the next, if it had to ask for the sign of 1 - log(0).
        if c.rel_op == ">" and c.lhs.is_nonpositive:
            raise Obstacle("the formula has no value there")
        conditions.append(node(sp.Gt, c.args) if c.rel_op == ">=" else c)
    return trial.given(*conditions)


def _roots(trial: Trial, ratio: Ratio, x: sp.Symbol, depth: int) -> Iterator[Ratio]:
    for factor, power in trial.reduced(ratio).factors()[1] if ratio and depth < _DEEPEST else ():
        if power > 0:
            with suppress(Obstacle):
                yield from _of_factor(trial, factor, x, depth + 1)


def _of_factor(trial: Trial, factor: fmpq_mpoly, x: sp.Symbol, depth: int) -> Iterator[Ratio]:
    moving = [i for i in degrees(factor) if x in trial.symbols(Ratio(unknown(i)))]
    groups = grouped(factor, moving)
    if len(moving) == 1:
        coefficients = {int(monomial.total_degree()): Ratio(c) for monomial, c in groups}
        for value in _of_polynomial(trial, coefficients):
            with suppress(Obstacle):
                yield from _inverted(trial, moving[0], value, x, depth)
        return
    kinds = [trial.atoms[i].kind for i in moving]
    if kinds and set(kinds) == {"log"} and all(m.total_degree() <= 1 for m, _ in groups):
        # c*(k*log(P) + m*log(Q)) + d = 0, with rational k and m.
        unit = next(c for m, c in groups if m.total_degree())
        yield from _roots(trial, trial.exp(Ratio(factor, unit)) - Ratio(1), x, depth)
    elif kinds and kinds[0] in ("root", "radical") and trial.atoms[moving[0]].degree <= 3:
        atom = trial.atoms[moving[0]]
        definition = unknown(moving[0]) ** atom.degree - atom.arguments[0].num
        name = str(unknown(moving[0]))
        yield from _roots(trial, Ratio(factor.resultant(definition, name)), x, depth)
    elif len(groups) == 2:
        (first, a), (second, b) = groups
        gap = trial.log(Ratio(first, second)) - trial.log(-Ratio(b, a))
        yield from _roots(trial, gap, x, depth)


def _of_polynomial(trial: Trial, coefficients: dict[int, Ratio]) -> Iterator[Ratio]:
    """The real roots of a binomial, or of a quadratic in some power; of an even root, one sign."""
    top = max(coefficients)
    if len(coefficients) == 1:
        yield Ratio(0)
        return
    if len(coefficients) == 2:
        step, values = top, [-coefficients[0] / coefficients[top]]
    elif coefficients.keys() == {0, top // 2, top} and top % 2 == 0:
        step, (c, b, a) = top // 2, (coefficients[k] for k in (0, top // 2, top))
        discriminant = trial.reduced(b * b - a * c * 4)
        if trial.sign_here(discriminant) is not None:
            trial.require(discriminant, POSITIVE | NULL)
        root = trial.power(discriminant, Ratio(fmpq(1, 2)))
        values = [trial.reduced((root * sign - b) / (a * 2)) for sign in (1, -1)]
    else:
        return
    for value in values:
        with suppress(Obstacle):
            yield value if step == 1 else trial.power(value, Ratio(fmpq(1, step)))


def _inverted(trial: Trial, index: int, value: Ratio, x: sp.Symbol, depth: int) -> Iterator[Ratio]:
    """The x at which an unknown has this value."""
    atom = trial.atoms[index]
    if atom.kind == "symbol":
        yield trial.reduced(value)
    elif atom.kind in ("log", "exp"):
        inverse = trial.exp(value) if atom.kind == "log" else trial.log(value)
        yield from _roots(trial, atom.arguments[0] - inverse, x, depth)
    elif atom.degree > 1 and trial.sign_here(value) != -1:
        yield from _roots(trial, atom.arguments[0] - value**atom.degree, x, depth)

"""A monomial as a weighted geometric mean of others, times powers of facts.

If `p = c * prod(q_j^w_j) * prod(f_k^l_k)` with weights that are not negative and `sum(w_j) = 1`,
and no fact f_k exceeds 1, then `p <= c*sum(w_j*q_j)` by the inequality of the means. The simplex
method proposes the weights; the identity and their signs are checked here.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import sympy as sp
from flint import fmpq

from symrates.growth.exponents import ONE, ZERO, Exponent
from symrates.growth.forms import Form, Variable
from symrates.growth.rows import Row
from symrates.growth.terms import Term, product, term
from symrates.kernel.explicit.numbers import ball
from symrates.regions.linear import cancelling_weights
from symrates.regions.point import Point
from symrates.regions.simplex import Vertex, minimise

_TOP, _UNIT = Variable(sp.E, "other"), Variable(sp.E, "level", 0)
# The logs of numbers steer the search on this grid, so that log(2) + log(3) is log(6) on it.
_GRID = 2**20


class Small(NamedTuple):
    """A positive term that is at most 1, or if `strict` below 1."""

    term: Term
    strict: bool = False


class Mean(NamedTuple):
    """`p <= exact * prod(q_j^weights[j])`, where `exact` holds numbers alone."""

    exact: Term
    weights: tuple[Exponent, ...]
    strict: bool
    #: A rational that is at least `exact`, if one is seen to be.
    factor: Any = None


def mean(point: Point, p: Term, qs: Sequence[Term], facts: Sequence[Small]) -> Mean | None:
    ratios = [q / p for q in qs]
    if (weights := _proposed(point, ratios, facts)) is None:
        return None
    factors = [*ratios, *(fact.term for fact in facts)]
    if point.sign(sum(weights[: len(qs)], ZERO) - ONE):
        return None
    if not all(point.is_positive([w], strictly=False) for w in weights):
        return None
    # This is c: what is left of p once the mean and the facts are divided out.
    rest = product(factor**-w for factor, w in zip(factors, weights, strict=True) if w)
    if any(point.sign(c) for v, c in rest.form.items() if ball(v) is None):
        return None
    exact = term(rest.form.only(lambda v: ball(v) is not None), rest.coefficient)
    used = zip(facts, weights[len(qs) :], strict=True)
    strict = any(fact.strict and w and point.sign(w) > 0 for fact, w in used)
    return Mean(exact, tuple(weights[: len(qs)]), strict)


def _proposed(point: Point, ratios: list[Term], facts: Sequence[Small]) -> list[Exponent] | None:
    """Weights under which all but numbers cancel in the product of the ratios and the facts."""
    factors = [*ratios, *(fact.term for fact in facts)]
    forms = [factor.form.only(lambda v: ball(v) is None) for factor in factors]
    signs = [{(v, s) for v, c in form.items() if (s := point.peek(c))} for form in forms]
    useful = list(range(len(forms)))
    while True:
        present = set().union(*(signs[i] for i in useful))
        fewer = [i for i in useful if all((v, -s) in present for v, s in signs[i])]
        if len(fewer) == len(useful):
            break
        useful = fewer
    if not useful or useful[0] >= len(ratios):
        return None
    rows = {}
    for i in useful:
        # Of two equal facts, the strict one is to be preferred.
        size = _log(point, factors[i]) + (
            fmpq(1, _GRID**2) if i >= len(ratios) and facts[i - len(ratios)].strict else 0
        )
        rows[i] = Row(forms[i] + Form.of(_UNIT, size), Form.of(_TOP) if i < len(ratios) else Form())
    found = minimise(
        point.moved([None] * len(point.coordinates)), list(rows.values()), Form.of(_TOP)
    )
    if not isinstance(found, Vertex) or found.minimum is None:
        return None
    tight = [i for i, row in rows.items() if any(row is other for other in found.tight)]
    cancelled = dict.fromkeys(v for i in tight for v in forms[i])
    averaged = [k for k, i in enumerate(tight) if i < len(ratios)]
    solved = cancelling_weights(point, [forms[i] for i in tight], cancelled, averaged)
    weights = dict(zip(tight, solved, strict=True))
    return [weights.get(i, ZERO) for i in range(len(forms))]


def _log(point: Point, factor: Term) -> Exponent:
    values = ((ball(v), c) for v, c in factor.logarithm.items())
    return sum(
        (c * fmpq(round(float(x.log()) * _GRID), _GRID) for x, c in values if x is not None), ZERO
    )

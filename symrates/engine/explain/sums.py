"""Why a sum, an integral or a supremum has its order, as a proof prints it."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symrates.engine.explain.sequences.induction import Induction
from symrates.growth.forms import Form
from symrates.kernel.algebra import Algebra
from symrates.kernel.ranged.body import Body
from symrates.kernel.ranged.classical import rewritten
from symrates.kernel.ranged.filters import filtered
from symrates.kernel.ranged.pieces import Piece, Reading
from symrates.kernel.ranged.shapes import Shape
from symrates.kernel.ranged.unrolled import size_of_unrolling, unrolling
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node, substituted
from symrates.problem.operators import Inf, Integral, Prod, Ranged, Sum, Sup
from symrates.prose import ALIKE, EQUAL, Display, Total, Words, chain, sentences, words

_NAMES = {Sum: "summand", Integral: "integrand", Sup: "function", Inf: "function"}
_GEOMETRIC = (
    "Terms that rise or fall geometrically add up to the order of the largest, and terms of equal "
    "order to that order times their number."
)


def estimate(algebra: Algebra, whole: Ranged) -> Words:
    if isinstance(whole, Prod):
        return words(
            "Take logs, and compare their sum with its integral; the error that this leaves out "
            "of the exponent is bounded."
        )
    piece = Piece(algebra, type(whole), *whole.args)
    try:
        if size_of_unrolling(algebra, whole) is not None:
            return _as_a_recursion(algebra, whole)
        if other := rewritten(algebra, whole) or filtered(algebra, whole):
            return words(other.reason)
        count = len(list(piece.sizes()))
    except Obstacle:
        return ()
    if not piece.readings:
        return words("The term at one end has the order of the whole.") if count else ()
    reading, *_ = piece.readings
    if count > 1:
        opening = words("Divide the range at the zeros of the {}'s factors.", _NAMES[type(whole)])
    else:
        opening = _simplified(whole, reading) if reading.piece.body == whole.body else ()
    return sentences([opening, _method(whole, piece.readings)])


def _as_a_recursion(algebra: Algebra, whole: Ranged) -> Words:
    found = unrolling(algebra, whole)
    assert found is not None
    step, end, late = found
    s = sp.Function(algebra.setting.problem.fresh_symbol("S", "Sigma").name)
    opening = words(
        "It is {}, where {} and {}",
        late * s(end),
        chain(s(step.first), EQUAL, step.start),
        Display(chain(s(step.t + 1), EQUAL, Total((step.factor * s(step.t), step.noise))), "."),
    )
    return sentences(
        [opening, Induction(algebra, replace(step, sequence=s), step.first, end).term()]
    )


def _simplified(whole: Ranged, reading: Reading) -> Words:
    """The shape of the body, unless it is a monomial already."""
    body = reading.body
    if not whole.body.has(sp.Add):
        return ()
    shape = substituted(_written(body, reading.shape), {body.inside.symbol: whole.index})
    own = substituted(whole.body, body.algebra.values)
    if own == (shape := shape * reading.sign):
        return ()
    return words("Uniformly on the range, {}.", chain(own, ALIKE, shape))


def _written(body: Body, shape: Shape) -> sp.Expr:
    expression = body.algebra.setting.expression
    return sp.Add(*(node(sp.Min, [expression(line) for line in group]) for group in shape))


def _method(whole: Ranged, readings: list[Reading]) -> Words:
    t, groups = whole.index, [(r.body, group) for r in readings for group in r.shape]
    kinds = {leaf.kind for body, group in groups for leaf in body.shapes.leaves(group)}
    parts = []
    if any(len(group) > 1 for _, group in groups):
        parts.append(words("Cut the range where the least member changes."))
    if "other" in kinds:
        parts.append(words("On each half of the range, measure {} from the nearer end.", t))
    fast = [v for body, group in groups for v in body.shapes.leaves(group) if v.kind == "exp"]
    index = Form.of(readings[0].body.inside.index)
    if whole.is_discrete and fast and all(v.arguments[0].form.varying == index for v in fast):
        return sentences([*parts, words(_GEOMETRIC)])
    if fast:
        parts.append(
            words(
                "An exponential is of constant order until its exponent has moved by 1, and from "
                "there on it outweighs every power of {}.",
                t,
            )
        )
    if isinstance(whole, Sup | Inf):
        parts.append(words("A power of {} is monotone, so only the ends of a piece count.", t))
    elif kinds != {"exp"}:
        what = "sum" if whole.is_discrete else "integral"
        template = (
            f"The {what} of a power of {{}} has the order of {{}} times that power, at the end "
            "where this is larger; for {} it gains the log of the ratio of the ends."
        )
        parts.append(words(template, t, t, 1 / t))
    if "slow" in kinds:
        parts.append(words("A log varies more slowly than any power."))
    return sentences(parts)

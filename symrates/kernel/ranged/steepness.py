"""For an exponential exp(w), the order that both w and x*w'(x) have, in monomials of x."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from symrates.growth.exponents import POSITIVE
from symrates.growth.forms import Form, Variable
from symrates.growth.terms import UNIT, Term, Terms, is_difference
from symrates.kernel.ranged.body import Body
from symrates.kernel.ranged.sizes import MARGIN, bare, is_never_negative, magnitude


class Steepness(NamedTuple):
    """The least or the largest of some monomials, which all grow towards the `steep` end."""

    lines: Terms
    is_min: bool
    steep: int

    @property
    def alternatives(self) -> list[Terms]:
        """As a least of largest members."""
        return [(line,) for line in self.lines] if self.is_min else [self.lines]


def steepness(
    body: Body, exponential: Variable, x: Variable, ends: Mapping[int, Term], *, is_cutoff: bool
) -> Steepness | None:
    """If `is_cutoff`, then w may grow faster than that towards the steep end.

    w is a power of x times a power of one other factor. If that is a sum, a min or a max of
    monomials, as in Bernstein's t^2/(v + b*t), then x*w'/w lies between the slopes of its members.
    """
    inside, (w,) = body.inside, exponential.arguments
    others = inside.moving(w).without([x])
    if len(others) > 1:
        return None
    members, is_min = [w], False
    for factor, power in others.items():
        if factor.kind == "log" and power == 1 and x not in w.form:
            parts = _in_log(body, factor, x, ends, is_cutoff)
        elif factor.kind == "sum" and x not in w.form and (lead := _shifted(body, factor, x)):
            parts = lead
        elif factor.kind in ("sum", "min", "max") and not is_difference(factor.arguments):
            parts = factor.arguments
            is_min = (factor.kind == "min") == (body.algebra.point.weak_sign(power) > 0)
        else:
            return None
        members = [w * (part / Term.of(factor)) ** power for part in parts]
    if any(list(inside.moving(member)) != [x] for member in members):
        return None
    slopes = {body.shapes.slope(member, x) for member in members}
    if slopes not in ({1}, {-1}):
        return None
    return Steepness(tuple(map(bare, members)), is_min, slopes.pop())


def _shifted(body: Body, factor: Variable, x: Variable) -> Terms:
    """In a sum, t + 1 counts as t."""
    lead = tuple(t for t in factor.arguments if t.form.symbols or t.sign < 0)
    is_shift = len(lead) == 1 and lead[0].sign > 0 and lead[0].form.varying == Form.of(x)
    return lead if is_shift and body.span.is_discrete else ()


def _in_log(
    body: Body, log: Variable, x: Variable, ends: Mapping[int, Term], is_cutoff: bool
) -> Terms:
    """While m stays away from 1, log(1/(1 - m)) counts as m."""
    inside, algebra = body.inside, body.algebra
    m = inside.positive([UNIT, -UNIT / log.arguments[0]])
    if list(inside.moving(m)) != [x] or not (steep := body.shapes.slope(m, x)):
        return ()
    end = -steep if is_cutoff else steep
    if magnitude(ends[end]) == -steep:  # m is 0 there
        return (m,)
    if (top := inside.at(m, body.span.limit(end))) is None:
        return ()
    is_fixed = not top.form.symbols and algebra.signs((UNIT, -top)) == POSITIVE
    return (m,) if is_fixed or is_never_negative(algebra, [UNIT * (1 - MARGIN), -top]) else ()

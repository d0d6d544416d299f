"""Bounds on one positive term, each by one lemma about one of its quantities."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from flint import fmpq

from symrates.growth.exponents import NEGATIVE, ONE, POSITIVE
from symrates.growth.forms import Form, Variable
from symrates.growth.terms import UNIT, Term, Terms, number, scaled
from symrates.kernel.algebra import Algebra
from symrates.obstacles import Obstacle

_HALF = fmpq(1, 2)
_LARGEST_EXPANDED = 4
RISING, FALLING = POSITIVE, NEGATIVE


def quantities(terms: Iterable[Term], *, into_extremes: bool = True) -> Iterator[Variable]:
    """All their quantities, each before those inside it."""
    level = list(dict.fromkeys(v for member in terms for v in member.form))
    yield from level
    level = [v for v in level if into_extremes or v.kind not in ("min", "max")]
    if inner := [argument for v in level for argument in v.arguments]:
        yield from quantities(inner, into_extremes=into_extremes)


def holds_quantity(outer: Variable, inner: Variable) -> bool:
    if outer is inner or not inner.symbols <= outer.symbols:
        return outer is inner
    return any(holds_quantity(v, inner) for argument in outer.arguments for v in argument.form)


def trend(algebra: Algebra, whole: Term, x: Variable) -> int:
    """RISING or FALLING if the term is monotone in the quantity, 0 if it ignores it, else both.

    Each operator rises with its arguments.
    """
    found = 0
    for variable, exponent in whole.form.items():
        if not holds_quantity(variable, x):
            continue
        own = RISING if variable is x else 0
        for argument in () if variable is x else variable.arguments:
            own |= trend(algebra, argument, x)
        is_kept = algebra.point.weak_sign(exponent) * whole.sign > 0
        found |= own if is_kept or own not in (RISING, FALLING) else RISING + FALLING - own
    return found


def is_choice(algebra: Algebra, whole: Term, x: Variable) -> bool:
    """Whether any one member of the min, max or sum x may stand for it in a bound above."""
    wanted = {"min": RISING, "max": FALLING, "sum": FALLING}.get(x.kind)
    return wanted is not None and trend(algebra, whole, x) == wanted


def replaced(algebra: Algebra, whole: Term, x: Variable, value: Term) -> Term:
    """The term with a positive value for the quantity x. Each quantity must stay positive."""
    total = whole
    for variable, exponent in whole.form.items():
        if not holds_quantity(variable, x):
            continue
        new = value if variable is x else _rebuilt(algebra, variable, x, value)
        if new.sign <= 0:
            raise Obstacle("a quantity that must be positive is not")
        total *= (new / Term.of(variable)) ** exponent
    return total


def _rebuilt(algebra: Algebra, variable: Variable, x: Variable, value: Term) -> Term:
    arguments = [replaced(algebra, argument, x, value) for argument in variable.arguments]
    match variable.kind:
        case "sum":
            return algebra.summed(arguments)
        case "log":
            return algebra.log(arguments[0])
        case "exp":
            return algebra.exp(arguments)
        case "min" | "max":
            return algebra.extreme(arguments, variable.kind == "max")
    return algebra._rounded(arguments[0], variable.kind == "ceil")


def power_of_sum(algebra: Algebra, whole: Term, bracket: Variable) -> Terms:
    """A sum that is at least the term, in which a sum of k positive terms has a power c >= 0.

    A small whole power is multiplied out. Else `(a + b)^c <= a^c + b^c` if c <= 1, and in general
    `(a + b)^c <= k^c*(a^c + b^c)`, where k^(c - 1) serves if c >= 1.
    """
    c, members = whole.form[bracket], bracket.arguments
    if isinstance(c, fmpq) and c.q == 1 and c <= _LARGEST_EXPANDED:
        return scaled(members, whole / Term.of(bracket))
    excess = algebra.point.space.possible_signs(c - ONE)
    factor = UNIT
    if excess & POSITIVE:
        factor = number(len(members)) ** (c if excess & NEGATIVE else c - ONE)
    rest = Term(whole.coefficient, whole.form - Form.of(bracket, c))
    return tuple(rest * factor * member**c for member in members)


def around_rounding(algebra: Algebra, variable: Variable, above: bool) -> list[Term]:
    """Bounds on ceil(a) for a > 0, or on floor(a) for a > 1."""
    (a,) = variable.arguments
    if variable.kind == "floor":
        return [a] if above else [a * _HALF, UNIT]
    return (
        [algebra.positive([a, UNIT]), algebra.extreme([a * 2, UNIT], True)] if above else [a, UNIT]
    )

"""A proposed rate and tuning, and the constant factors that may make the tuning feasible."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from symrates.engine.proposing.calculus import Calculus
from symrates.growth.exponents import ONE, Exponent
from symrates.growth.forms import CONSTANT, Form, Order, Variable, mapped
from symrates.growth.rows import Row, at_most
from symrates.problem.operators import UpToConstant
from symrates.regions.linear import solve
from symrates.regions.simplex import Infeasible, minimise

Tuning = Mapping[Variable, Order]
#: The power of the large constant by which each tuned symbol is multiplied.
Rescaling = Mapping[Variable, Exponent]


@dataclass(frozen=True)
class Plan:
    #: The least value of the objective. It is 1/free if that can be made as small as one likes.
    rate: Order
    tuning: Tuning
    #: The monomials of the objective and the limits, under one way of resolving the mins.
    terms: Sequence[Form]
    limits: Sequence[Row]
    #: Longer tunings, which keep each constant of the limits.
    fallbacks: Sequence[Tuning] = ()
    #: Monomials in the kept symbols that must be at most 1.
    needs: Sequence[Form] = field(default=())


def is_binding(calculus: Calculus, limit: Form, tuning: Tuning) -> bool:
    """Whether it fails to tend to 0, for some values of the kept symbols."""
    value = calculus.order(calculus.at(limit, tuning))
    if isinstance(value, Form) and value.is_known:
        return bool(calculus.point.level(value) >= 0)
    return not calculus.refutes(at_most(Form(), value))


def variants(calculus: Calculus, plan: Plan) -> Iterator[tuple[Tuning, Rescaling]]:
    """Tunings to try, the simplest first."""
    context, exact = calculus.context, plan.tuning
    literal = [row.form for row in plan.limits if not isinstance(row.source, UpToConstant)]
    binding = [form for form in literal if is_binding(calculus, form, exact)]
    forms = [*plan.terms, *literal]
    in_exponents = frozenset().union(*(v.symbols for f in forms for v in f if v.kind == "exp"))
    bare = {
        x: order if x.symbols & in_exponents else mapped(order, calculus.bare)
        for x, order in exact.items()
    }
    if not binding:
        yield (exact if context.is_uniform else bare), {}
        yield exact, {}
    # An exponential in the bound must not grow either.
    steady = [
        t for t in plan.terms if any(v.kind == "exp" and context.is_tuned(Form.of(v)) for v in t)
    ]
    if not binding:
        # An exponent that is known only up to a constant factor needs a large one.
        if larger := _direction(calculus, steady, ()):
            yield exact, larger
        return
    # One rescaling for all the limits serves on the edges of the cell too, where more of them bind.
    moving = [form for form in literal if _slope(calculus, form)]
    whole = _direction(calculus, [*binding, *moving], steady) or _direction(
        calculus, binding, steady
    )
    if whole and not (context.is_uniform or in_exponents & context.tuned):
        yield bare, whole
    yield exact, {}
    if whole:
        # Beside a large constant, the other constants and the lesser terms of a sum say nothing.
        if not in_exponents & context.tuned:
            yield {x: mapped(order, calculus.leading) for x, order in exact.items()}, whole
        yield exact, whole
    else:
        free = [form for form in binding if _direction(calculus, [form], [*steady, *binding])]
        if partial := _direction(calculus, free, [*steady, *binding]):
            yield exact, partial
    for tuning in plan.fallbacks:
        yield tuning, {}


def _slope(calculus: Calculus, form: Form) -> Form:
    """How it moves, in the main, when the tuned symbols are multiplied by constants."""
    inside = form.only(lambda v: v.arguments and calculus.context.is_tuned(Form.of(v)))
    fast = inside.only(lambda v: v.kind == "exp")
    if not fast and (
        powers := form.only(lambda v: v.kind in ("tuned", "part") and calculus.point.peek(form[v]))
    ):
        return powers
    slopes = (
        _slope(calculus, argument.form) * (ONE * calculus.point.peek(c))
        for v, c in (fast or inside).items()
        for argument in v.arguments
    )
    return sum(slopes, Form())


def _direction(calculus: Calculus, lowered: Sequence[Form], steady: Sequence[Form]) -> Rescaling:
    """Powers of C that make some monomials tend to 0 as C grows, while the others do not rise."""
    context, point = calculus.context, calculus.point
    large = context.level(CONSTANT)
    rows = [Row(_slope(calculus, form) + large, Form()) for form in dict.fromkeys(lowered)]
    rows += [Row(_slope(calculus, form), Form()) for form in steady]
    if not lowered or isinstance(vertex := minimise(point, rows, Form()), Infeasible):
        return {}
    values = solve(point, [row.form for row in vertex.tight], vertex.values)
    powers = {x: next(iter(values[x].values())) for x in context.unknowns if values.get(x)}
    if not powers:
        return {}
    unit = min(powers.values(), key=lambda c: (not point.peek(c), point.value(c) * point.peek(c)))
    return {x: c / unit * point.peek(unit) for x, c in powers.items()} if point.peek(unit) else {}

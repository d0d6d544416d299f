"""`r(t + 1) <= q(t)*r(t) + b(t)`, with b >= 0.

The worst sequence meets each step with equality, and is 0 before a step whose q is negative. So

    r(N) = r(first) * P(first) + sum of b(t) * P(t + 1),

where P(s) is the product of max(q, 0) from s to N - 1.

A lemma that uses a germ holds its symbols fixed, so they must be settled (`Steps.are_settled`).
"""

from __future__ import annotations

from functools import cache

import sympy as sp

from symrates.growth.exponents import NEGATIVE, ONE, ZERO
from symrates.growth.terms import NOUGHT, UNIT, Term, scaled
from symrates.kernel.recursion import powers
from symrates.kernel.recursion.germs import FLAT, HARMONIC, CancelsTooFar, Germ, Growth
from symrates.kernel.recursion.phases import phases
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle
from symrates.problem.operators import Index, Prod, Sum
from symrates.problem.plain import plain


def unrolled(steps: Steps, start: Term, factor: sp.Expr, noise: sp.Expr) -> Term:
    """The largest r(end), if r(first) <= start."""
    if not steps.count:
        return start
    factor, noise = _on_the_boundary(steps, factor, noise)
    if not steps.are_settled(steps.moving(factor)) and (stretches := phases(steps, factor)):
        for part, choice in stretches:
            start = unrolled(part, start, factor.xreplace(choice), noise.xreplace(choice))
        return start
    steps.require_value(factor)
    steps.require_value(noise)
    parts, is_forgotten = [], not start
    for multiple, shape in steps.pieces(noise):
        added = shape if shape.has(steps.t) else shape * steps.algebra.setting.expression(multiple)
        steps.require_positive(added, "the added term", strictly=not steps.are_many)
        size, outgrows = _response(steps, factor, shape)
        parts.append(multiple * size)
        # The noise of one step does what a start does, and what outgrows that hides any constant.
        symbols = (start / multiple).form.symbols | steps.moving(factor, shape, steps.first)
        is_forgotten |= bool(size) and steps.are_settled(symbols) and (outgrows or not symbols)
    if not is_forgotten:
        parts.append(start * _product(steps, factor))
        if factor.has(steps.t) and not any(parts):
            raise Obstacle(
                f"the factor {plain(factor)} is not positive at {steps.t} = {plain(steps.first)}, "
                "so the sequence is 0 from there on: start it later"
            )
    return steps.algebra.summed(parts)


def _on_the_boundary(steps: Steps, factor: sp.Expr, noise: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """In the case theta = 1, with 1/t for t^-theta."""
    point = steps.algebra.point
    for power in sp.ordered(factor.atoms(sp.Pow)):
        multiple, theta = power.exp.as_coeff_Mul()
        if power.base.has(steps.t) and theta in steps.algebra.setting.problem.parameters:
            gap = point.exponent(abs(multiple) * theta - 1)
            if not point.peek(gap) and not point.sign(gap):
                value = {theta: 1 / abs(multiple)}
                return factor.xreplace(value), noise.xreplace(value)
    return factor, noise


def total(steps: Steps, summand: sp.Expr) -> Term:
    return unrolled(steps, NOUGHT, sp.S.One, summand)


def _product(steps: Steps, factor: sp.Expr) -> Term:
    """P(first)."""
    algebra, t = steps.algebra, steps.t
    is_fixed = factor.has(t) and not steps.moving(factor, steps.first)
    if is_fixed and steps.may_start_late:
        return _fixed_product(steps, factor)
    opening = steps.at(factor, steps.first)
    if opening.sign <= 0:
        return NOUGHT
    if not factor.has(t):
        return _raised(steps, opening, steps.end - steps.first)
    if is_fixed:
        steps.require_positive(factor, "the factor")
        try:
            return _fixed_product(steps, factor)
        except CancelsTooFar:
            return algebra.term(Prod(factor, t, steps.first, steps.end - 1))
    if slowing := powers.slowing(steps, factor):
        return opening * powers.later_product(steps, slowing)
    power, shift = _harmonic(steps, factor)
    ratio = algebra.term(steps.first + shift) / algebra.term(steps.end + shift)
    if steps.moving(power):
        # The first factor is positive, so the power is bounded.
        return opening * _decayed(steps, power)
    return opening * ratio ** algebra.point.exponent(power)


def _response(steps: Steps, factor: sp.Expr, shape: sp.Expr) -> tuple[Term, bool]:
    """The sum of shape(t)*P(t + 1), and whether it is known to outgrow P(first)."""
    t = steps.t
    if ratio_of(shape, t) is not None and not factor.has(t):
        return geometric(steps, factor, shape), False
    symbols = steps.moving(factor, shape, steps.first)
    has_germs = steps.are_settled(symbols) and (factor.has(t) or not _is_exponential(shape, t))
    if has_germs and (found := _chung(steps, factor, shape, is_fixed=not symbols)):
        return found
    if factor.has(t) and (slowing := powers.slowing(steps, factor)):
        return powers.response(steps, slowing, shape), False
    if factor.has(t):
        return _harmonic_response(steps, factor, shape), False
    if steps.algebra.term(factor).sign <= 0:
        return steps.at(shape, steps.end - 1), False
    return _sum(steps, shape * factor ** (steps.end - 1 - t)), False


def sum_over(steps: Steps, summand: sp.Expr) -> Sum:
    index = Index(steps.t.name, positive=True) if steps.first.is_positive else steps.t
    return Sum(summand.xreplace({steps.t: index}), index, steps.first, steps.end - 1)


def _sum(steps: Steps, summand: sp.Expr) -> Term:
    return steps.algebra.term(sum_over(steps, summand))


# A constant factor.


def _is_exponential(shape: sp.Expr, t: Index) -> bool:
    return any(part.as_base_exp()[1].has(t) for part in shape.atoms(sp.Pow, sp.exp))


@cache
def ratio_of(shape: sp.Expr, t: Index) -> sp.Expr | None:
    """The ratio of a geometric sequence."""
    ratio = sp.S.One
    for part in sp.Mul.make_args(shape):
        base, exponent = part.as_base_exp()
        if base.has(t) or (slope := exponent.diff(t)).has(t):
            return None
        ratio *= base**slope
    return ratio


def _raised(steps: Steps, base: Term, exponent: sp.Expr) -> Term:
    from symrates.kernel.ranged.sizes import is_bounded

    algebra = steps.algebra
    if not (steps.is_whole or all(is_bounded(algebra, x) for x in (base, UNIT / base))):
        raise Obstacle(
            f"the index {plain(steps.end)} may not be whole, and one step more changes the order "
            f"unless the factor {plain(algebra.setting.expression(base))} stays away from 0 and "
            "infinity"
        )
    if exponent.is_Integer:
        return base ** int(exponent)
    return algebra.exp(scaled(algebra.terms(exponent), algebra.log(base)))


def geometric(steps: Steps, factor: sp.Expr, shape: sp.Expr) -> Term:
    """For 0 < x <= 1, the sum of x^i over i < n is within a factor of 2 of min(n, 1/(1 - x))."""
    algebra, ratio = steps.algebra, ratio_of(shape, steps.t)
    q, rho = algebra.term(factor), algebra.term(ratio)
    if q.sign <= 0:
        return steps.at(shape, steps.end - 1)
    gap = algebra.term(ratio - factor)
    larger = rho if gap.sign > 0 else q
    length = algebra.extreme([steps.count, larger / abs(gap)], False) if gap else steps.count
    return (
        steps.at(shape, steps.first) * _raised(steps, larger, steps.end - steps.first - 1) * length
    )


# Steps c/(t + shift).


@cache
def harmonic_form(factor: sp.Expr, t: Index) -> tuple[sp.Expr, sp.Expr] | None:
    """c and the shift, if the factor is 1 - c/(t + shift)."""
    above, below = (1 - factor).as_numer_denom()
    above, below = sp.expand_mul(above), sp.expand_mul(below)
    slope = below.diff(t)
    if above.has(t) or slope.has(t) or slope == 0:
        return None
    return sp.factor_terms(above / slope), sp.expand_mul(below.xreplace({t: sp.S.Zero}) / slope)


@cache
def _quadratic_form(factor: sp.Expr, t: Index) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """c, the shift and d, if the factor is 1 - c/u + d/u^2 for u = t + shift."""
    if form := harmonic_form(factor, t):
        return *form, sp.S.Zero
    divisors = (x.base for x in sp.ordered(factor.atoms(sp.Pow)) if x.has(t) and x.exp == -1)
    if not (linear := powers.power_form(next(divisors, t), t)):
        return None
    v = sp.Dummy()
    polynomial = sp.cancel(factor.xreplace({t: 1 / v - linear[1]})).as_poly(v)
    if polynomial is None or polynomial.degree() != 2 or polynomial.nth(0) != 1:
        return None
    return -polynomial.nth(1), linear[1], polynomial.nth(2)


def _harmonic(steps: Steps, factor: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """c and the shift. One of the two must be fixed.

    From u = c + 1 on, a further d/u^2 changes the product by a constant factor if d = O(u).
    """
    from symrates.kernel.ranged.sizes import is_bounded

    form, algebra = _quadratic_form(factor, steps.t), steps.algebra
    if (
        form is None
        or (steps.moving(form[0]) and (form[2] != 0 or steps.moving(form[1], steps.first)))
        or algebra.term(form[0]).sign <= 0
    ):
        names = ", ".join(sorted(map(str, steps.moving(factor, steps.first))))
        raise Obstacle(
            f"no rule follows the product of the factors {plain(factor)} uniformly"
            f"{f' in {names}' if names else ''}: that takes a constant factor, or "
            f"1 - c/({steps.t} + shift)^theta with c > 0 and a fixed theta"
        )
    c, shift, d = form
    u = algebra.term(steps.first + shift)
    if u.sign <= 0 or (not steps.moving(c) and algebra.term(steps.first + shift - c).sign < 0):
        raise Obstacle(f"the first step in the factor {plain(factor)} may be too large")
    if (square := algebra.term(d)) and not (square.sign > 0 and is_bounded(algebra, square / u)):
        raise Obstacle(f"the squares in the factors {plain(factor)} may not have a bounded sum")
    return c, shift


def _harmonic_response(steps: Steps, factor: sp.Expr, shape: sp.Expr) -> Term:
    """Write u for t + shift. From u = c + 1 on, the product of 1 - c/u is a power of u."""
    algebra, t = steps.algebra, steps.t
    c, shift = _harmonic(steps, factor)
    if steps.moving(c):
        return _with_any_c(steps, c, shape)
    late = algebra.term(steps.end + shift) ** algebra.point.exponent(c)
    parts = sp.Mul.make_args(shape if powers.power_form(shape, t) else sp.factor(shape))
    forms = [powers.power_form(x, t) if x.has(t) else (x, shift, sp.S.Zero) for x in parts]
    near = [f for f in forms if f and not steps.moving(f[2]) and _is_near(steps, f[1], shift)]
    if len(near) < len(forms):
        return _sum(steps, shape * (t + shift) ** c) / late
    multiple, power = sp.Mul(*(f[0] for f in near)), sp.Add(*(f[2] for f in near))
    if algebra.point.sign(algebra.point.exponent(c + power) + 1) > 0:
        # The last half of the steps carries the sum.
        return steps.count * steps.at(shape, steps.end)
    return algebra.term(multiple) * _sum(steps, (t + shift) ** (c + power)) / late


def _is_near(steps: Steps, other: sp.Expr, shift: sp.Expr) -> bool:
    """Whether t + other has the order of t + shift, which is at least a constant."""
    gap, algebra = sp.cancel(other - shift), steps.algebra
    is_large = not algebra.signs(algebra.terms(steps.first + other - 1)) & NEGATIVE
    return gap == 0 or (is_large and not steps.moving(gap))


def _decayed(steps: Steps, c: sp.Expr) -> Term:
    """N^-c, for a bounded c."""
    algebra = steps.algebra
    return algebra.exp(scaled(algebra.terms(c), -algebra.log(steps.count)))


def _with_any_c(steps: Steps, c: sp.Expr, shape: sp.Expr) -> Term:
    """For b = t^-(k + 1), N^-k times the sum of `(t/N)^(c - k)/t`; or b, once c exceeds N."""
    algebra, germs = steps.algebra, steps.germs
    if steps.moving(shape) or algebra.point.sign(
        (growth := germs.lead(germs.of(shape)).growth).logs
    ):
        raise Obstacle(
            f"with steps {plain(c)}/{steps.t}, the added term must be a fixed power of {steps.t}"
        )
    gap = algebra.summed([*algebra.terms(c), algebra.constant(growth.power + 1)])
    length = algebra.extreme([steps.log, UNIT / abs(gap)], False) if gap else steps.log
    if gap.sign < 0:
        return length * _decayed(steps, c)
    return algebra.summed([length * steps.count, UNIT]) * steps.size(growth)


# Coefficients whose symbols are held fixed.


def _slow_product(steps: Steps, log: Germ) -> Growth | None:
    """The growth of the product of factors with this log, if it is a power of t and of log(t)."""
    germs, exponents = steps.germs, [ZERO, ZERO]
    while not all(map(germs.is_summable, log.sizes)):
        coefficient, growth, log = germs.lead(log)
        if not coefficient or germs.is_summable(growth):
            break
        if germs.compare(growth, HARMONIC) > 0:
            return None
        place = [not germs.compare(growth, g) for g in (HARMONIC, Growth(-ONE, -ONE))]
        if not any(place):
            raise Obstacle("the product of the factors lies between a power and a power of a log")
        if coefficient.form.symbols:
            raise Obstacle(
                "the exponent of the rate may be "
                f"{plain(steps.algebra.setting.expression(coefficient))}"
                ", and no rule is uniform in an exponent"
            )
        exponents[place.index(True)] = steps.algebra.exponent(coefficient)
    return Growth(*exponents)


def _fixed_product(steps: Steps, factor: sp.Expr) -> Term:
    """By the sum of the logs. A sum of t^p is its integral plus O(1), for p <= 0."""
    algebra, germs = steps.algebra, steps.germs
    log = germs.log(germs.of(factor))
    exponent: list[Term] = []
    while (slow := _slow_product(steps, log)) is None:
        coefficient, growth, log = germs.lead(log)
        if not germs.compare(growth, Growth(ZERO, ONE)):
            # Stirling, for the factors at t < end.
            end = algebra.term(steps.end)
            parts = [end * algebra.log(end), -end, algebra.log(end) * (-ONE / 2)]
            exponent += scaled(parts, coefficient)
        elif algebra.point.sign(growth.logs):
            raise Obstacle(f"no rule gives the product of the factors {plain(factor)}")
        else:
            integral = algebra.term(steps.end) ** (growth.power + 1)
            exponent.append(coefficient * integral / algebra.constant(growth.power + 1))
    return algebra.exp(exponent) * steps.size(slow)


def _chung(
    steps: Steps, factor: sp.Expr, shape: sp.Expr, *, is_fixed: bool
) -> tuple[Term, bool] | None:
    """Chung's lemma. None if the early steps set the constant, and that is not fixed."""
    algebra, germs = steps.algebra, steps.germs
    q = germs.of(factor)
    b, growth, _ = germs.lead(germs.of(shape))
    if not b:
        raise Obstacle(f"the added term {plain(shape)} is 0 for large {steps.t}")
    rest = Germ.of(UNIT) + -q
    is_fast = any(germs.compare(g, HARMONIC) > 0 for g in rest.sizes)
    a, speed, _ = germs.lead(rest) if is_fast else (NOUGHT, FLAT, None)
    if a and germs.compare(speed, HARMONIC) > 0:
        if a.sign < 0:
            # The product outgrows every power, so the sum of b/P converges.
            return (_fixed_product(steps, factor), False) if is_fixed else None
        # r follows b/a, where the step takes off what the noise adds, or b if a exceeds 1.
        if (trend := germs.compare(speed, FLAT)) >= 0:
            a, speed = UNIT if trend else algebra.extreme([a, UNIT], False), FLAT
        return b / a * steps.size(growth.times(speed.raised(-ONE))), True
    if (
        not is_fixed
        and (c := germs.lead(rest)).coefficient.form.symbols
        and not germs.compare(c.growth, HARMONIC)
    ):
        # Here c is named. The noise wins if c + p + 1 > 0, and r is then b*t/(c + p + 1).
        gap = algebra.summed([c.coefficient, algebra.constant(growth.power + 1)])
        return (b / gap * steps.size(growth.times(Growth(ONE))), True) if gap.sign > 0 else None
    product = _slow_product(steps, germs.log(q))
    assert product is not None
    summand = growth.times(product.raised(-ONE))
    if (side := algebra.point.sign(summand.power + 1)) > 0:
        return b * steps.size(growth.times(Growth(ONE))), True
    if not side and (side := algebra.point.sign(summand.logs + 1)) > 0:
        return b * steps.size(growth.times(Growth(ONE, ONE))), True
    if not side:
        return b * steps.size(product) * steps.log_log, True
    return (steps.size(product), False) if is_fixed else None

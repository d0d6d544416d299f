"""Sums and integrals in closed form, for an exponent or a difference, where constants count.

The body is a combination of powers (t + c)^p and of exponentials exp(r*t). An integral, a geometric
sum and the sum of a polynomial are exact. Any other sum is its integral plus a positive remainder,
which has the order of the larger end term.
"""

from __future__ import annotations

from contextlib import suppress

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.growth.exponents import NULL
from symrates.growth.terms import Term, Terms, collected, scaled
from symrates.kernel.algebra import Algebra
from symrates.kernel.ranged.pieces import is_empty
from symrates.kernel.ranged.span import HIGH, LOW, is_infinite, is_whole, rounded
from symrates.obstacles import Obstacle
from symrates.problem.nodes import substituted
from symrates.problem.operators import Integral, Ranged, Sum

_HIGHEST_DEGREE = 6


def closed_form(algebra: Algebra, node: Ranged) -> Terms:
    """Terms that add up to a node that is known to converge. It is empty if no rule applies."""
    if isinstance(node, Sum | Integral) and not node.has(AppliedUndef):
        with suppress(Obstacle):
            return expansion(algebra, node)
        factor, rest = node.body.as_independent(node.index, as_Add=False)
        if algebra.setting.varying(factor):
            with suppress(Obstacle):
                return (algebra.term(factor) * algebra.term(node.func(rest, *node.args[1:])),)
    return ()


def expansion(algebra: Algebra, node: Ranged) -> Terms:
    """As `closed_form`, but it raises Obstacle or UnknownSign."""
    if node.is_discrete and is_empty(algebra, node.low, node.high):
        return ()
    terms: list[Term] = []
    for part in sp.Add.make_args(sp.expand_mul(node.body, deep=False)):
        factor, rest = part.as_independent(node.index, as_Add=False)
        simple = node.func(rest, *node.args[1:])
        rule = _geometric if rest.as_base_exp()[1].has(node.index) else _power
        terms += scaled(rule(algebra, simple), algebra.term(factor))
    return collected(terms)


def linear(formula: sp.Expr, index: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    """a and b, if the formula is a*index + b. Raises Obstacle."""
    shift, moving = sp.expand_mul(formula).as_independent(index, as_Add=True)
    slopes = [part.as_independent(index, as_Add=False) for part in sp.Add.make_args(moving)]
    if any(rest != index for _, rest in slopes):
        raise Obstacle("it is not linear in the index")
    return sp.Add(*(slope for slope, _ in slopes)), shift


def _ends(algebra: Algebra, node: Ranged) -> tuple[sp.Expr, sp.Expr]:
    if not node.is_discrete:
        return node.low, node.high
    return rounded(algebra, node.low, LOW), rounded(algebra, node.high, HIGH)


def _between(algebra: Algebra, primitive: sp.Expr, index: sp.Symbol, *ends: sp.Expr) -> Terms:
    """The primitive at the second end, less that at the first. It must vanish at infinity."""
    low, high = (
        () if is_infinite(end) else algebra.terms(substituted(primitive, {index: end}))
        for end in ends
    )
    return collected([*high, *scaled(low, -1)])


def _geometric(algebra: Algebra, node: Ranged) -> Terms:
    base, exponent = node.body.as_base_exp()
    if base.has(node.index):
        raise Obstacle("its base holds the index")
    slope, _ = linear(exponent, node.index)
    first, last = _ends(algebra, node)
    divisor = algebra.term(base**slope - 1 if node.is_discrete else slope * sp.log(base))
    if not divisor or any(is_infinite(e) and (e > 0) == (divisor.sign > 0) for e in (first, last)):
        raise Obstacle("its terms do not vanish")
    ends = first, last + 1 if node.is_discrete else last
    return tuple(t / divisor for t in _between(algebra, node.body, node.index, *ends))


def _power(algebra: Algebra, node: Ranged) -> Terms:
    t, (first, last) = node.index, _ends(algebra, node)
    base, power = node.body.as_base_exp() if node.body.has(t) else (t, sp.S.Zero)
    slope, shift = linear(base, t)
    if algebra.setting.varying(power) or is_infinite(first):
        raise Obstacle("its exponent varies")
    growth = algebra.point.sign(algebra.point.exponent(power + 1))
    if is_infinite(last) and growth >= 0:
        raise Obstacle("its terms do not vanish")
    if node.is_discrete and power in range(_HIGHEST_DEGREE + 1):
        primitive = slope**power * sp.bernoulli(power + 1, t + shift / slope) / (power + 1)
        return _between(algebra, sp.expand(primitive), t, first, last + 1)
    if (
        algebra.term(slope).sign <= 0
        or algebra.term(base.subs(t, node.low)).sign < node.is_discrete
    ):
        raise Obstacle("its base is not positive and rising")
    is_plain = all(is_infinite(e) or is_whole(algebra, e) for e in (node.low, node.high))
    if growth:
        primitive = base ** (power + 1) / (power + 1) / slope
        integral = _between(algebra, primitive, t, node.low, node.high)
    else:
        # Where the limits of a sum may be equal, one step more keeps the log away from 0.
        is_tight = node.is_discrete and algebra.signs(algebra.terms(node.high - node.low)) & NULL
        high, is_plain = (node.high + 1, False) if is_tight else (node.high, is_plain)
        top, bottom = (algebra.term(base.subs(t, end)) for end in (high, node.low))
        if top.sign <= 0 or bottom.sign <= 0:
            raise Obstacle("its base is not positive")
        integral = (algebra.log(top / bottom) / algebra.term(slope),)
    if not node.is_discrete:
        return integral
    # The sum of a monotone body is within the larger end term of its integral. With whole limits,
    # the sum of a convex one exceeds the integral by at least half that term.
    rises = algebra.point.weak_sign(algebra.point.exponent(power)) > 0
    largest = substituted(node.body, {t: node.high if rises else node.low})
    if is_plain and not integral:  # the limits are equal
        return (algebra.term(largest),)
    main = integral if is_plain and not rises else (*integral, algebra.term(largest) * -2)
    remainder = algebra.setting.expression(*scaled(main, -1)) + with_tuning(algebra, node)
    return (*main, algebra.setting.atom(remainder, "comparable", (algebra.term(largest),)))


def with_tuning(algebra: Algebra, tree: sp.Basic) -> sp.Basic:
    return substituted(tree, algebra.values)

"""Positive terms up to constant factors, with 0 and infinity: the least, the greatest, the log."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp
from flint import fmpq

from symrates.growth.exponents import NEGATIVE, ONE, POSITIVE, Exponent
from symrates.growth.forms import Form, Variable
from symrates.growth.terms import UNIT, Term, Terms, collected, is_difference, number
from symrates.kernel.algebra import Algebra

_INFINITY = Variable(sp.oo, "other", None, frozenset([sp.Dummy("infinity")]))
#: The ends of the range from 0 to infinity. Either absorbs the finite factors of a product.
HUGE, TINY = Term.of(_INFINITY), Term(ONE, Form.of(_INFINITY, -ONE))
#: A quantity that is provably above this counts as bounded away from 0.
MARGIN = fmpq(1, 1000)
# A quick comparison opens at most this many sums, mins and maxes.
_DEEPEST = 3


def magnitude(size: Term) -> int:
    """1 if it is infinite, -1 if it is 0, and 0 otherwise."""
    power = size.form.get(_INFINITY, 0)
    return int(power > 0) - int(power < 0)


def bare(size: Term) -> Term:
    """Without its constant factors, and with the order of each inner sum in its place."""
    if side := magnitude(size):
        return HUGE if side > 0 else TINY
    form = size.form.varying
    inner = {v: bare(*v.arguments).form for v in form if v.kind == "comparable"}
    return Term(ONE, form.substitute(inner) if inner else form)


def raised(algebra: Algebra, size: Term, exponent: Exponent) -> Term:
    if side := magnitude(size):
        return (TINY, UNIT, HUGE)[side * algebra.point.sign(exponent) + 1]
    return bare(size) ** exponent


def is_below(algebra: Algebra, small: Term, large: Term) -> bool:
    """True proves `small = O(large)`, by a quick test that cuts on nothing."""
    if magnitude(small) or magnitude(large):
        return magnitude(small) <= magnitude(large)
    return _is_small(algebra, bare(small / large), _DEEPEST)


def _is_small(algebra: Algebra, ratio: Term, depth: int) -> bool:
    if ratio == UNIT:
        return True
    for variable, c in ratio.form.items() if depth else ():
        is_sum = variable.kind == "sum" and not is_difference(variable.arguments)
        if (is_sum or variable.kind in ("min", "max")) and isinstance(c, fmpq):
            rest = Term(ONE, ratio.form.without([variable]))
            parts = (_is_small(algebra, rest * bare(a) ** c, depth - 1) for a in variable.arguments)
            if (any if (variable.kind == "min") == (c > 0) else all)(parts):
                return True
    if all(_is_small_factor(algebra, *factor) for factor in ratio.form.items()):
        return True
    compound = [variable.kind for variable in ratio.form if variable.arguments]
    is_simple = compound in (["sum"], ["sum", "sum"]) or _is_of_the_scale(algebra, ratio)
    is_cheap = not compound or (depth == _DEEPEST and is_simple)
    return is_cheap and not algebra.signs((ratio, -UNIT), quickly=True) & POSITIVE


def _is_of_the_scale(algebra: Algebra, size: Term) -> bool:
    return size.form.symbols == {algebra.setting.problem.scale_symbol}


def _is_small_factor(algebra: Algebra, variable: Variable, exponent: Exponent) -> bool:
    signs = algebra.point.space.possible_signs(exponent)
    if signs & POSITIVE and signs & NEGATIVE:
        return False
    own = Term.of(variable)
    if variable.kind in ("kept", "tuned") and not isinstance(variable.quantity, sp.Dummy):
        return is_never_negative(
            algebra, [UNIT, -(own ** (1 if signs & POSITIVE else -1)) * MARGIN]
        )
    if signs & POSITIVE:
        return False
    if variable.kind == "log":
        return not algebra.signs((*variable.arguments, number(-2)), quickly=True) & NEGATIVE
    return variable.kind in ("level", "exp", "ceil")


def is_never_negative(algebra: Algebra, terms: Iterable[Term]) -> bool:
    return not algebra.signs(collected(terms)) & NEGATIVE


def is_bounded(algebra: Algebra, size: Term) -> bool:
    """As `is_below` with 1, but it uses all the facts."""
    if is_below(algebra, size, UNIT):
        return True
    return not magnitude(size) and is_never_negative(algebra, [UNIT, -size * MARGIN])


def least(algebra: Algebra, *sizes: Term) -> Term:
    return _extreme(algebra, sizes, is_max=False) if sizes else HUGE


def greatest(algebra: Algebra, *sizes: Term) -> Term:
    return _extreme(algebra, sizes, is_max=True) if sizes else TINY


def _extreme(algebra: Algebra, sizes: Terms, *, is_max: bool) -> Term:
    kind = "max" if is_max else "min"
    members: dict[Term, None] = {}
    for size in map(bare, sizes):
        inner = next((v for v, c in size.form.items() if v.kind == kind and c == 1), None)
        parts = (size / Term.of(inner) * a for a in inner.arguments) if inner else [size]
        members |= dict.fromkeys(map(bare, parts))
    kept = list(members)
    for member in reversed(members):
        others = (other for other in kept if other is not member)
        if any(is_below(algebra, *(member, o)[:: 1 if is_max else -1]) for o in others):
            kept.remove(member)
    return kept[0] if len(kept) == 1 else algebra.setting.applied(kind, *kept)  # type: ignore[arg-type]


def slow(algebra: Algebra, size: Term) -> Term:
    """The order of log(2 + size)."""
    size = bare(size)
    if size == HUGE:
        return HUGE
    if is_below(algebra, size, UNIT):
        return UNIT
    if all(variable.kind == "exp" for variable in size.form):
        exponent = [algebra.constant(c) * v.arguments[0] for v, c in size.form.items()]
        if is_never_negative(algebra, exponent):
            return greatest(algebra, UNIT, algebra.positive([UNIT, *exponent]))
    if all(isinstance(c, fmpq) for c in size.form.values()):
        size **= ONE / min(map(abs, size.form.values()))  # the log of a power has the same order
        if _is_of_the_scale(algebra, size) and size.form.is_known and is_below(algebra, UNIT, size):
            return bare(algebra.log(size))
    return bare(algebra.log(algebra.positive([number(2), size])))

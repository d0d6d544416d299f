"""Sums in which the first orders of `exp(w)` cancel near w = 0, above all `exp(w) - 1 - w`.

With w = log(1 + x) or log(1 - x), its multiples include `x - log(1 + x)`, `-log(1 - x) - x` and
`(1 + x)*log(1 + x) - x`. `cosh(w) - 1` is the other such sum.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import permutations
from typing import TYPE_CHECKING, NamedTuple

from symrates.growth.exponents import ONE
from symrates.growth.terms import Term, Terms, collected, scaled, sides
from symrates.obstacles import Obstacle

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra

_MOST_TERMS = 4


class Cancellation(NamedTuple):
    """A sum with the sign of `factor`, within a factor of 4 of `factor*min(1, near)^power`."""

    factor: Term
    near: Term
    power: int


def cancellation(algebra: Algebra, difference: Terms) -> Cancellation | None:
    """The size of a positive difference, in terms of what makes it vanish."""
    if log := algebra.log_of_ratio(difference):
        # For a > b, a - b is within a factor of 2 of a*min(1, log(a/b)).
        return Cancellation(sides(difference)[0][0], log, 1)
    return remainder(algebra, difference)


def remainder(algebra: Algebra, terms: Terms) -> Cancellation | None:
    """What is known of the sum, if it is a multiple of `exp(w) - 1 - w` or `cosh(w) - 1`."""
    if len(terms) > _MOST_TERMS:
        return None
    with suppress(Obstacle):
        for multiple, exponential, w in _guesses(algebra, terms):
            rest = collected([*terms, *scaled([-exponential, w], multiple), multiple])
            if w and not algebra.cancelled(rest)[1]:
                if w.sign > 0:
                    return Cancellation(multiple * exponential, w, 2)
                return Cancellation(multiple * -w, -w, 1)
    return cosh_less_one(algebra, terms)


def cosh_less_one(algebra: Algebra, terms: Terms) -> Cancellation | None:
    """For w > 0, exp(w) - 2 + exp(-w) is exp(w)*(1 - exp(-w))^2."""
    with suppress(Obstacle):
        for first, middle, last in _arrangements(algebra, terms):
            ratio = first * 2 / -middle
            is_square = _is_exponential(ratio) and ratio == -middle / (last * 2)
            if is_square and (w := algebra.log(ratio)).sign > 0:
                return Cancellation(first, w, 2)
    return None


def raised(algebra: Algebra, terms: Terms, vanishes: Callable[[Term], bool]) -> Terms:
    """A sum that is no smaller, with a polynomial for each exp(w) whose exponent tends to 0.

    For |w| <= 1, exp(w) is within |w|^3 of 1 + w + w^2/2.
    """
    found = []
    for member in terms:
        near_one = member.form.only(lambda v: v.kind == "exp" and vanishes(v.arguments[0]))
        if len(near_one) != 1:
            found.append(member)
            continue
        ((variable, power),) = near_one.items()
        rest, w = member / Term(ONE, near_one), algebra.constant(power) * variable.arguments[0]
        found += [rest, rest * w, rest * w * w * (ONE / 2), abs(rest * w * w * w)]
    return collected(found)


def _guesses(algebra: Algebra, terms: Terms) -> Iterator[tuple[Term, Term, Term]]:
    """A multiple, a positive term and its log."""
    logs = {v: None for t in terms for v, c in t.form.items() if v.kind == "log" and c == 1}
    for variable in (v for v in logs if v.symbols and len(logs) == 1):
        log, (argument,) = Term.of(variable), variable.arguments
        slope = [t / log for t in terms if variable in t.form]
        if len(slope) < len(terms) and len({t.sign for t in slope}) == 1:
            yield -algebra.summed(slope), argument, log
            yield algebra.summed(slope), argument**-1, -log
    for first, second, _ in _arrangements(algebra, terms):
        if _is_exponential(ratio := first / -second):
            yield -second, ratio, algebra.log(ratio)


def _arrangements(algebra: Algebra, terms: Terms) -> Iterator[Terms]:
    """Each order of the terms, if they are three once multiplied out and hold an exponential."""
    inner = (a for t in terms for v in t.form if v.kind == "sum" for a in v.arguments)
    if any(v.kind == "exp" and v.symbols for t in (*terms, *inner) for v in t.form):
        opened = algebra.expanded(terms)
        yield from permutations(opened) if len(opened) == 3 else ()


def _is_exponential(member: Term) -> bool:
    return member.coefficient == 1 and {v.kind for v in member.form} == {"exp"}

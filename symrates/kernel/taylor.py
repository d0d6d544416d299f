"""`exp(w) - 1 - w`, in which two orders cancel near w = 0.

With w = log(1 + x) or log(1 - x), its multiples include `x - log(1 + x)`, `-log(1 - x) - x` and
`(1 + x)*log(1 + x) - x`.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations
from typing import TYPE_CHECKING, NamedTuple

from symrates.growth.terms import Term, Terms, collected, scaled
from symrates.obstacles import Obstacle

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra

_MOST_TERMS = 4


class Remainder(NamedTuple):
    """It has the sign of `factor`, and is within a factor of 4 of `factor*min(1, near)^power`."""

    factor: Term
    near: Term
    power: int


def remainder(algebra: Algebra, terms: Terms) -> Remainder | None:
    """What is known of the sum, if it is a multiple of `exp(w) - 1 - w` with w not 0."""
    if len(terms) > _MOST_TERMS:
        return None
    with suppress(Obstacle):
        for multiple, exponential, w in _guesses(algebra, terms):
            rest = collected([*terms, *scaled([-exponential, w], multiple), multiple])
            if w and not algebra.cancelled(rest)[1]:
                if w.sign > 0:
                    return Remainder(multiple * exponential, w, 2)
                return Remainder(multiple * -w, -w, 1)
    return None


def _guesses(algebra: Algebra, terms: Terms) -> Iterator[tuple[Term, Term, Term]]:
    """A multiple, a positive term and its log."""
    logs = {v: None for t in terms for v, c in t.form.items() if v.kind == "log" and c == 1}
    for variable in (v for v in logs if v.symbols and len(logs) == 1):
        log, (argument,) = Term.of(variable), variable.arguments
        slope = [t / log for t in terms if variable in t.form]
        if len(slope) < len(terms) and len({t.sign for t in slope}) == 1:
            yield -algebra.summed(slope), argument, log
            yield algebra.summed(slope), argument**-1, -log
    inner = (a for t in terms for v in t.form if v.kind == "sum" for a in v.arguments)
    if any(v.kind == "exp" and v.symbols for t in (*terms, *inner) for v in t.form):
        opened = algebra.expanded(terms)
        for first, second in permutations(opened, 2) if len(opened) == 3 else ():
            ratio = first / -second
            if ratio.coefficient == 1 and {v.kind for v in ratio.form} == {"exp"}:
                yield -second, ratio, algebra.log(ratio)

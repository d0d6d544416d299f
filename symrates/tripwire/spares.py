"""The further sequences of a step that the bound does not name, each at its worst."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import sympy as sp
from flint import arb

from symrates.tripwire.balls import Balls
from symrates.tripwire.quadrature import NO_VALUE, summit
from symrates.tripwire.reading import STEP, changed, put, sequences, terms_in
from symrates.tripwire.sizes import Unsure

_SPARE = sp.Symbol("#spare", positive=True)
#: The log of the largest term that is tried, and of the reciprocal of the least.
_WIDEST = 100


class _Part(NamedTuple):
    """What one term adds, if it is `_SPARE` in place of 0."""

    formula: sp.Expr
    #: It takes off wherever none of these is positive.
    signs: tuple[sp.Expr, ...]
    #: Whether the search cannot miss its top.
    is_one_hump: bool


class Spares:
    """At step t they can raise the formula from `rest` to `rest + gain(t)`."""

    def __init__(self, at: Balls, formula: sp.Expr, *kept: type) -> None:
        #: `is_worst` says whether no other terms would have gained more, at any step so far.
        self.rest, parts, self.is_worst = _split(formula, *kept)
        self._parts = [
            (x, at.function(x.formula, [STEP, _SPARE]), [at.function(c, [STEP]) for c in x.signs])
            for x in parts
        ]
        self._moves = any(part.formula.has(STEP) for part in parts)
        self._gains: dict[int, arb] = {}

    def gain(self, t: int) -> arb:
        t *= self._moves
        if t not in self._gains:
            self._gains[t] = sum((self._most(arb(t), *x) for x in self._parts), arb(0))
        return self._gains[t]

    def _most(
        self, t: arb, part: _Part, added: Callable[..., arb], signs: list[Callable[..., arb]]
    ) -> arb:
        if all(sign(t) <= 0 for sign in signs):
            return arb(0)
        if not added(t, arb(1)).is_finite():
            return NO_VALUE
        log = summit(lambda u: added(t, arb(u).exp()), -_WIDEST, _WIDEST)
        if log > _WIDEST - 1:
            raise Unsure
        top = added(t, arb(log).exp())
        self.is_worst &= part.is_one_hump and log > 1 - _WIDEST and top > 0
        return top.max(0)


@sp.cacheit
def _split(formula: sp.Expr, *kept: type) -> tuple[sp.Expr, tuple[_Part, ...], bool]:
    """Its value where they are 0, the parts that may add to it, and whether these are all."""
    spare = {x for x in sequences(formula) if x.func not in kept}
    rest = changed(formula, lambda part: sp.S.Zero if part in spare else None)
    terms = terms_in(formula, lambda part: sequences(part) & spare)
    terms.pop(sp.S.One, None)
    is_alone = len({x.func for x in spare}) == len(spare)
    if not is_alone or any(len(sequences(key)) > 1 or sequences(c) for key, c in terms.items()):
        return rest, (), False
    groups: dict[sp.Expr, dict[sp.Expr, sp.Expr]] = defaultdict(dict)
    for key, coefficient in terms.items():
        (term,) = sequences(key)
        groups[term][put(key, term, _SPARE)] = coefficient
    parts = (_part(group) for group in groups.values())
    return rest, tuple(x for x in parts if not all(c.is_nonpositive for c in x.signs)), True


def _part(terms: dict[sp.Expr, sp.Expr]) -> _Part:
    idle = {key: put(key, _SPARE, sp.S.Zero).doit() for key in terms}
    formula = sp.Add(*(c * (key - idle[key]) for key, c in terms.items()))
    signs = (c if key.is_nonnegative and idle[key] == 0 else sp.S.One for key, c in terms.items())
    are_powers = all(key.as_base_exp()[0] == _SPARE for key in terms)
    return _Part(formula, tuple(signs), are_powers and len(terms) <= 2)

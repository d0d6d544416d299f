"""What the definition of a quantity says of it, as monomials that are at most 1."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import permutations
from typing import TYPE_CHECKING

from flint import fmpq

from symrates.growth.forms import Variable
from symrates.growth.terms import UNIT, Term, is_difference, number, scaled, sides
from symrates.kernel.explicit.lemmas import quantities
from symrates.kernel.explicit.means import Small
from symrates.kernel.explicit.numbers import ball
from symrates.obstacles import Obstacle

if TYPE_CHECKING:
    from symrates.kernel.explicit.known import Known

#: A larger denominator comes from rounding an irrational number, and not from the problem.
_LONGEST = 10**6


def _shortened(limit: fmpq, *, up: bool) -> fmpq:
    """A short decimal on the given side of a limit above 1. It is above 1 too."""
    if limit.q <= _LONGEST:
        return limit
    unit = fmpq(1)
    while limit - 1 < 1000 * unit:
        unit /= 10
    return unit * ((limit / unit).ceil() if up else (limit / unit).floor())


class Definitions:
    def __init__(self, known: Known) -> None:
        self._known, self._algebra = known, known.algebra
        self._facts: dict[object, list[Small]] = {}
        self._margins: dict[Variable, Term | None] = {}

    def forget(self) -> None:
        """A new condition may allow sharper bounds."""
        self._facts, self._margins = {}, {}

    def about(self, terms: Iterable[Term]) -> list[Small]:
        """The conditions, and the facts about their quantities and those of the terms."""
        facts = list(self._known.small)
        own = [v for v in dict.fromkeys(quantities(terms)) if v.arguments and ball(v) is None]
        given = (v for v in quantities(f.term for f in facts) if v.arguments and ball(v) is None)
        variables = list(dict.fromkeys([*own, *given]))
        for variable in variables:
            facts += self._cached(variable, self._of(variable))
        curved = [v for v in variables if v.kind in ("log", "exp")]
        for pair in permutations(curved, 2):
            if pair[0].kind == pair[1].kind and (pair[0] in own or pair[1] in own):
                facts += self._cached(pair, self._between(*pair))
        return list(dict.fromkeys(facts))

    def _cached(self, key: object, facts: Iterator[Small]) -> list[Small]:
        if key not in self._facts:
            # The facts that are found so far may serve to find the others.
            self._facts[key] = found = []
            with suppress(Obstacle):
                for fact in facts:
                    found.append(fact)
        return list(self._facts.get(key, ()))

    def _of(self, variable: Variable) -> Iterator[Small]:
        v, arguments, kind = Term.of(variable), variable.arguments, variable.kind
        if kind == "sum" and is_difference(arguments):
            yield from self._of_difference(variable)
        elif kind in ("sum", "max"):
            yield from (Small(a / v, kind == "sum") for a in arguments)
        elif kind == "min":
            yield from (Small(v / a) for a in arguments)
        elif kind == "ceil":
            yield from (Small(arguments[0] / v), Small(UNIT / v))
        elif kind == "floor":
            yield from (Small(v / arguments[0]), Small(UNIT / v), Small(arguments[0] / (v * 2)))
        elif kind == "exp":
            # For w > 0, exp(w) exceeds 1 and is at least e*w.
            yield from (Small(UNIT / v, True), Small(self._algebra.exp([UNIT]) * arguments[0] / v))
        elif kind == "log":
            yield from self._of_log(v, arguments[0])

    def _of_difference(self, variable: Variable) -> Iterator[Small]:
        """P - N lies below P, and N below P. If N >= c*P, then P - N <= (1 - c)*P."""
        v = Term.of(variable)
        plus, minus = map(self._algebra.positive, sides(variable.arguments))
        yield from (Small(v / plus, True), Small(minus / plus, True))
        if (margin := self.margin(variable)) is not None:
            yield Small(margin / v)
        if (most := self._known.shares.multiple([plus / minus])) is not None and most > 1:
            yield Small(v / (plus * (1 - 1 / most)))

    def margin(self, difference: Variable) -> Term | None:
        """If N <= s*P with s < 1, then P - N >= (1 - s)*P."""
        if difference not in self._margins:
            self._margins[difference] = None
            plus, minus = sides(difference.arguments)
            whole = self._algebra.positive(plus)
            share = self._known.shares.multiple(scaled(minus, UNIT / whole))
            if share is not None and share < 1:
                self._margins[difference] = whole * (1 - share)
        return self._margins.get(difference)

    def _of_log(self, v: Term, y: Term) -> Iterator[Small]:
        """For y > 1, `(y - 1)/y <= log(y) <= min(y - 1, y/e)`, and the log rises with y."""
        algebra, multiple = self._algebra, self._known.shares.multiple
        yield from (Small(UNIT / y, True), Small(v * algebra.exp([UNIT]) / y))
        excess = algebra.positive([y, -UNIT])
        yield from (Small(v / excess), Small(excess / (y * v)))
        for new in excess.form:
            if new.kind == "sum":
                yield from self._cached(new, self._of(new))
        if (inverse := multiple([UNIT / y])) is not None and inverse < 1:
            yield Small(algebra.log(number(_shortened(1 / inverse, up=False))) / v)
        if (most := multiple([y])) is not None and most > 1:
            yield Small(v / algebra.log(number(_shortened(most, up=True))))

    def _between(self, first: Variable, second: Variable) -> Iterator[Small]:
        """If a <= c*b, then exp(a) <= exp(b)^c. If a <= b^k, then log(a) <= k*log(b)."""
        (a,), (b,) = first.arguments, second.arguments
        multiple = self._known.shares.multiple
        if first.kind == "exp":
            if (c := multiple([a / b])) is not None:
                yield Small(Term.of(first) / Term.of(second) ** c)
            return
        for k in (1, 2, 4):
            if (c := multiple([a / b ** fmpq(k)])) is not None and c <= 1:
                yield Small(Term.of(first) / (Term.of(second) * k))
                return

"""Paying for positive terms with shares of others: `p <= sum(share_j * q_j)`.

The search may try the lemmas in any order, for each of them only makes a term larger.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from flint import fmpq

from symrates.growth.exponents import ANY_SIGN, NEGATIVE, NULL, ONE, POSITIVE, ZERO
from symrates.growth.forms import Form, Variable
from symrates.growth.terms import (
    UNIT,
    Term,
    Terms,
    collected,
    is_difference,
    number,
    product,
    scaled,
    sides,
)
from symrates.kernel.explicit.lemmas import (
    FALLING,
    RISING,
    around_rounding,
    is_choice,
    power_of_sum,
    quantities,
    replaced,
    trend,
)
from symrates.kernel.explicit.means import Mean, mean
from symrates.kernel.explicit.numbers import number_above
from symrates.obstacles import Obstacle
from symrates.regions.point import Point

if TYPE_CHECKING:
    from symrates.kernel.explicit.known import Known

_MOST_OPTIONS, _MOST_TRIED, _DEEPEST = 24, 600, 20
# The facts that one search needs start other searches, which may bring in new quantities forever.
_DEEPEST_NESTING = 4


class Effort(IntEnum):
    #: Only steps that hold at all parameters, so that one cell is enough.
    UNIFORM = 1
    #: Steps may depend on the signs of exponents.
    BY_CELLS = 2
    #: z3 is asked what else is open.
    THOROUGH = 3


class Price(NamedTuple):
    """A share of each q that pays for a term. If `strict`, something is left over."""

    shares: tuple[fmpq, ...]
    strict: bool = False


class Bound(NamedTuple):
    """A term is at most the sum of these terms, or if `largest` the largest of them."""

    terms: Terms
    largest: bool = False


def _cheapest(prices: Iterable[Price]) -> list[Price]:
    kept: list[Price] = []
    for price in sorted(set(prices), key=lambda p: (sum(p.shares), not p.strict, p.shares)):
        if not any(all(map(fmpq.__le__, other.shares, price.shares)) for other in kept):
            kept.append(price)
    return kept[:_MOST_OPTIONS]


class Shares:
    def __init__(self, known: Known) -> None:
        self._known, self._algebra, self._point = known, known.algebra, known.point
        self._nesting = 0

    def pay(self, difference: Terms, strict: bool) -> bool:
        """Whether the difference is proved to be positive, or unless `strict` at least 0."""
        plus, minus = sides(difference)
        if not (plus and minus):
            return bool(plus) or not (minus or strict)
        for uses_facts in (False, True):
            for price in _Search(self, plus, uses_facts, ONE).total(Bound(minus)):
                if not strict or price.strict or min(price.shares) < 1:
                    return True
            if not uses_facts and any(self.pay(d, strict) for d in self._unbracketed(plus, minus)):
                return True
        return False

    def _unbracketed(self, plus: Terms, minus: Terms) -> Iterator[Terms]:
        """Differences with fewer brackets, each of which has the sign of this one."""
        if len(plus) > 1:
            return
        ratios = scaled(minus, UNIT / plus[0])
        powers = {v: c for v, c in ratios[0].form.items() if v.kind == "sum" and v.symbols}
        tuned = {v: c for v, c in powers.items() if v.symbols & self._known.setting.tuned}
        c = next(iter((tuned or powers).values()), ZERO)
        if len(minus) == 1 and c and (sign := self._point.sign(c)):
            # (a + b)^c <= k*(d + e)^c compares the two brackets.
            root = ratios[0] ** (ONE / (c * sign))
            brackets = [v for v in powers if root.form[v] in (1, -1)]
            below = product(Term.of(v) for v in brackets if root.form[v] == -1)
            yield self._opened([below, -root * below], brackets)
        if any(v.arguments for v in plus[0].form):
            yield collected([UNIT, *scaled(ratios, -1)])

    def _opened(self, terms: Iterable[Term], brackets: Sequence[Variable]) -> Terms:
        for v in brackets:
            terms = [
                part
                for t in terms
                for part in (scaled(v.arguments, t / Term.of(v)) if t.form.get(v) == 1 else [t])
            ]
        return collected(terms)

    def multiple(self, terms: Iterable[Term]) -> fmpq | None:
        """A number that is at least the sum of these positive terms."""
        if self._nesting == _DEEPEST_NESTING:
            return None
        self._nesting += 1
        try:
            prices = _Search(self, (UNIT,), True, None).total(Bound(tuple(terms)))
        finally:
            self._nesting -= 1
        return prices[0].shares[0] if prices else None

    def mean(self, p: Term, qs: Terms) -> Mean | None:
        """The point remembers only what a success needs."""
        attempt = self._point.fork()
        found = mean(attempt, p, qs, self._known.definitions.about([p, *qs]))
        if found is None or (factor := number_above(attempt, found.exact)) is None:
            return None
        return found._replace(factor=factor) if self.relies_on(attempt) else None

    def relies_on(self, attempt: Point) -> bool:
        """Remember the signs that a step needs, unless only steps that need none are wanted."""
        if attempt.cube and self._known.effort is Effort.UNIFORM:
            return False
        self._point.remember(attempt.cube)
        return True

    def signs_of_pair(self, terms: Terms) -> int:
        """The signs that a difference of two terms can have, by one comparison each way."""
        if len(terms) == 2:
            (plus,), (minus,) = sides(terms)
            for small, large, sign in ((minus, plus, POSITIVE), (plus, minus, NEGATIVE)):
                if (found := self.mean(small, (large,))) and found.factor <= 1:
                    return sign if found.strict or found.factor < 1 else sign | NULL
        return ANY_SIGN

    def bounds(self, p: Term, x: Variable) -> Iterator[Bound]:
        """The bounds on p that a lemma about its quantity x gives."""
        algebra = self._algebra
        way = trend(algebra, p, x)
        if x.kind in ("min", "max") and not is_choice(algebra, p, x):
            # It is equal to one of its members.
            with suppress(Obstacle):
                yield Bound(tuple(replaced(algebra, p, x, m) for m in x.arguments), largest=True)
        elif x.kind == "sum" and way == RISING and not is_difference(x.arguments) and x in p.form:
            if self._point.weak_sign(p.form[x]) > 0:
                yield Bound(power_of_sum(algebra, p, x))
        elif way in (RISING, FALLING):
            for value in self.around(x, above=way == RISING):
                with suppress(Obstacle):
                    yield Bound((replaced(algebra, p, x, value),))

    def around(self, x: Variable, *, above: bool) -> list[Term]:
        """Positive terms that lie above the quantity, or below it."""
        algebra = self._algebra
        if x.kind in ("ceil", "floor"):
            return around_rounding(algebra, x, above)
        if x.kind == "sum" and is_difference(x.arguments):
            if above:
                return [algebra.positive(sides(x.arguments)[0])]
            margin = self._known.definitions.margin(x)
            return [margin] if margin else []
        if x.kind in (("min",) if above else ("max", "sum")):
            return list(x.arguments)
        # A condition such as log(1/h) <= 2*log(n), solved for its quantity.
        found = [
            Term.of(x) / fact.term if above else Term.of(x) * fact.term
            for fact in self._known.small
            if x.kind in ("log", "exp") and fact.term.form.get(x) == (1 if above else -1)
        ]
        if x.kind == "log" and not above:
            # log(1/(1 - u)) >= u
            (y,) = x.arguments
            if any(is_difference(v.arguments) for v in y.form):
                found.append(algebra.positive([UNIT, -(UNIT / y)]))
        return found


class _Search:
    """The prices of terms in the same qs."""

    def __init__(self, shares: Shares, qs: Terms, uses_facts: bool, limit: fmpq | None) -> None:
        self._shares, self._qs, self._uses_facts, self._limit = shares, qs, uses_facts, limit
        self._point = shares._point
        self._kept = set(quantities(qs))
        self._given = {v for fact in shares._known.small for v in fact.term.form}
        self._path: list[Form] = []
        self._prices: dict[Term, list[Price]] = {}

    def total(self, bound: Bound) -> list[Price]:
        join, strict = (max, all) if bound.largest else (fmpq.__add__, any)
        totals = [Price((ZERO,) * len(self._qs), bound.largest)]
        for member in bound.terms:
            totals = self._affordable(
                Price(tuple(map(join, a.shares, b.shares)), strict((a.strict, b.strict)))
                for b in self.of(member)
                for a in totals
            )
            if not totals:
                break
        return totals

    def _affordable(self, prices: Iterable[Price]) -> list[Price]:
        return _cheapest(p for p in prices if self._limit is None or max(p.shares) <= self._limit)

    def of(self, p: Term) -> list[Price]:
        if p not in self._prices:
            self._point.space.deadline.remaining()
            if (
                p.form in self._path
                or len(self._path) > _DEEPEST
                or len(self._prices) > _MOST_TRIED
            ):
                return []
            self._path.append(p.form)
            self._prices[p] = self._affordable(self._search(p))
            self._path.pop()
        return self._prices[p]

    def _only(self, j: int, share: fmpq, strict: bool = False) -> Price:
        return Price(tuple(share if i == j else ZERO for i in range(len(self._qs))), strict)

    def _search(self, p: Term) -> Iterator[Price]:
        varying = p.form.varying
        for j, q in enumerate(self._qs):
            if q.form.varying == varying:
                attempt = self._point.fork()
                share = number_above(attempt, p / q)
                if share is not None and self._shares.relies_on(attempt):
                    yield self._only(j, share)
                    if q.form == p.form and not (self._uses_facts and len(self._qs) > 1):
                        return
        by_means = list(self._by_means(p)) if self._uses_facts else []
        yield from by_means
        for x in self._to_open(p):
            if by_means and x in self._given:
                return
            if bounds := list(self._shares.bounds(p, x)):
                for bound in bounds:
                    yield from self.total(bound)
                return

    def _to_open(self, p: Term) -> Iterator[Variable]:
        """Its quantities, but for those of the qs. A choice is best made as late as possible."""
        algebra = self._shares._algebra
        inner = (v for v in quantities([p], into_extremes=False) if v.kind != "sum" or v in p.form)
        open_ = [
            v for v in dict.fromkeys(inner) if v.arguments and v.symbols and v not in self._kept
        ]
        yield from sorted(open_, key=lambda v: (v in self._given, is_choice(algebra, p, v)))

    def _by_means(self, p: Term) -> Iterator[Price]:
        if (found := self._shares.mean(p, self._qs)) is None:
            return
        weights, factor = found.weights, found.factor
        if all(isinstance(w, fmpq) for w in weights):
            yield Price(tuple(factor * w for w in weights), found.strict)
            # The mean of the q_j/w_j with these weights is at most the sum of the q_j.
            even = found.exact * product(number(w) ** w for w in weights if w)
            attempt = self._point.fork()
            factor = (
                better if (better := number_above(attempt, even)) and not attempt.cube else factor
            )
        yield Price(tuple(factor if w else ZERO for w in weights), found.strict)
        for j, q in enumerate(self._qs if len(self._qs) > 1 else ()):
            if weights[j] != 1 and (alone := self._shares.mean(p, (q,))):
                yield self._only(j, alone.factor, alone.strict)

"""The step-size lemma, for any number of symbols: Fourier-Motzkin elimination.

Over `lo <= x <= hi`, the largest of some falling and some rising terms is least at
`x = max(lo, min(hi, min over rising of max over falling of their crossing))`. The least value has
one term for each crossing and one for each end, and is free of x. Repeat for the next x.

This module only proposes, at one point of the parameter space; `uniform` proves what it proposes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from symrates.engine.linear import any_of, equal, exceeds, extreme
from symrates.engine.solving.refutation import is_contradictory
from symrates.engine.solving.witness import TOP
from symrates.growth.exponents import ONE
from symrates.growth.forms import (
    Constraint,
    Extreme,
    Form,
    Order,
    Row,
    Variable,
    leaves_of,
)
from symrates.regions.point import Point


@dataclass(frozen=True)
class System:
    """Minimise the largest term, while no limit is above 0."""

    terms: tuple[Form, ...]
    limits: tuple[Form, ...]


class Elimination:
    def __init__(
        self, point: Point, system: System, unknowns: Sequence[Variable], facts: list[Constraint]
    ) -> None:
        self._point, self._facts = point, facts
        self._steps: list[tuple[Variable, System]] = []
        remaining = list(unknowns)
        system = self._pruned(system)
        while remaining:
            parts = [v for v in remaining if v.kind != "tuned"]
            variable = min(parts or remaining, key=lambda v: self._growth(system, v))
            remaining.remove(variable)
            self._steps.append((variable, system))
            system = self._pruned(self._without(system, variable))
        self.result = system

    def _sort(self, forms: Sequence[Form], x: Variable) -> tuple[list[Form], ...]:
        """Those that fall with x, that ignore it, and that rise with it."""
        signs = [self._point.peek(form[x]) if x in form else 0 for form in forms]
        return tuple(
            [f if s else f.without([x]) for f, s in zip(forms, signs, strict=True) if s == wanted]
            for wanted in (-1, 0, 1)
        )

    def _growth(self, system: System, x: Variable) -> int:
        falling, _, rising = self._sort(system.terms + system.limits, x)
        return len(falling) * len(rising)

    def _without(self, system: System, x: Variable) -> System:
        falling, terms, rising = self._sort(system.terms, x)
        lower, limits, upper = self._sort(system.limits, x)
        terms += [r.substitute({x: _root(f - r, x)}) for r in rising for f in falling]
        terms += [f.substitute({x: _root(u, x)}) for f in falling for u in upper]
        terms += [r.substitute({x: _root(low, x)}) for r in rising for low in lower]
        limits += [_root(low, x) - _root(u, x) for low in lower for u in upper]
        return System(tuple(terms), tuple(limits))

    def _pruned(self, system: System) -> System:
        terms, limits = list(dict.fromkeys(system.terms)), list(dict.fromkeys(system.limits))
        for limit in reversed(limits):
            others = [Row(other, Form()) for other in limits if other is not limit]
            if is_contradictory(self._point, [Row(Form(), limit, True), *others, *self._facts]):
                limits.remove(limit)
        known = [*(Row(limit, Form()) for limit in limits), *self._facts]
        return System(tuple(undominated(self._point, terms, known)), tuple(limits))

    def tuning(self, rate: Order) -> dict[Variable, Order]:
        """A short min/max of monomials for each tuned symbol that attains the rate."""
        tuning: dict[Variable, Order] = {}
        given = [*self._facts, *(Row(limit, Form()) for limit in self.result.limits)]
        for x, system in reversed(self._steps):
            if x.kind != "tuned":
                break
            failure = any_of(
                [exceeds(term, rate) for term in system.terms]
                + [exceeds(limit, Form()) for limit in system.limits]
            )

            def attains(order: Order) -> bool:
                chosen = equal(Form.of(x), order, "tuning")  # noqa: B023
                return is_contradictory(self._point, [*failure, *chosen, *given])  # noqa: B023

            tuning[x] = _shortened(self._composed(self._minimiser(system, x), tuning), attains)
            given = [*equal(Form.of(x), tuning[x], "tuning"), *given]
        return tuning

    def _minimiser(self, system: System, x: Variable) -> Order:
        falling, flat, rising = self._sort(system.terms, x)
        lower, _, upper = self._sort(system.limits, x)
        floor, ceiling = [_root(f, x) for f in lower], [_root(f, x) for f in upper]

        def crossings(outer: list[Form], inner: list[Form], largest: bool) -> list[Order]:
            return [extreme((_root(a - b, x) for b in inner), largest=largest) for a in outer]

        if falling:
            # With nothing to push back, x need only sink the falling terms below a flat one.
            against = rising or ([] if ceiling else flat)
            core = extreme([*ceiling, *crossings(against, falling, True)], largest=False)
            return extreme([*floor, core], largest=True)
        if floor:
            return extreme(floor, largest=True)
        if rising:
            core = extreme(crossings(flat, rising, False), largest=True)
            return extreme([*ceiling, core], largest=False)
        return extreme(ceiling or [Form()], largest=False)

    def _composed(self, order: Order, tuning: Mapping[Variable, Order]) -> Order:
        """With each tuned symbol replaced by its own min/max."""
        if isinstance(order, Extreme):
            members = (self._composed(member, tuning) for member in order.members)
            return extreme(members, largest=order.largest)
        x = next((v for v in order if v in tuning), None)
        if x is None:
            return order
        flipped = self._point.peek(order[x]) < 0

        def spread(inner: Order) -> Order:
            if isinstance(inner, Form):
                return order.substitute({x: inner})
            return extreme(map(spread, inner.members), largest=inner.largest != flipped)

        return self._composed(spread(tuning[x]), tuning)


def undominated(point: Point, terms: Sequence[Form], facts: Sequence[Constraint]) -> list[Form]:
    """Without each term that the facts keep below the largest of the others."""
    kept = list(terms)
    top = Form.of(TOP)
    below = {term: Row(term, top) for term in terms}
    for term in sorted(terms, key=len, reverse=True):
        others = [below[other] for other in kept if other is not term]
        if others and is_contradictory(point, [Row(top, term, True), *others, *facts]):
            kept.remove(term)
    return kept


def _root(form: Form, x: Variable) -> Form:
    return form.without([x]) * (-ONE / form[x])


def _shortened(order: Order, attains: Callable[[Order], bool]) -> Order:
    if isinstance(order, Extreme):
        for leaf in sorted(dict.fromkeys(leaves_of(order)), key=len):
            if attains(leaf):
                return leaf
    failed: set[Order] = set()
    while candidate := next((c for c in _one_fewer(order) if c not in failed), None):
        if attains(candidate):
            order = candidate
        failed.add(candidate)
    return order


def _one_fewer(order: Order) -> Iterator[Extreme]:
    """Each way to leave out one member, at any depth, that leaves more than a single monomial."""
    for variant in _variants(order):
        if isinstance(variant, Extreme):
            yield variant


def _variants(order: Order) -> Iterator[Order]:
    if isinstance(order, Extreme):
        members = order.members
        for i in reversed(range(len(members))):
            yield extreme(members[:i] + members[i + 1 :], largest=order.largest)
        for i, member in enumerate(members):
            for variant in _variants(member):
                yield extreme([*members[:i], variant, *members[i + 1 :]], largest=order.largest)

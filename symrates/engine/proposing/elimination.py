"""The step-size lemma, for any number of symbols: Fourier-Motzkin elimination.

Over `lo <= x <= hi`, the largest of some falling and some rising terms is least at
`x = max(lo, min(hi, min over rising of max over falling of their crossing))`. The least value has
one term for each crossing and one for each end, and is free of x. Repeat for the next x.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from symrates.engine.proposing.calculus import VALLEY, Calculus
from symrates.engine.proposing.plan import Tuning
from symrates.engine.proposing.relaxation import ROUGH
from symrates.growth.exponents import ONE
from symrates.growth.forms import (
    Extreme,
    Form,
    Order,
    Variable,
    extreme,
    largest,
    leaves_of,
    mapped,
    smallest,
)
from symrates.growth.rows import Constraint, at_most
from symrates.kernel.algebra import UnknownSign
from symrates.obstacles import Obstacle, Undefined

_ONE = Form()


@dataclass(frozen=True)
class System:
    """Minimise the largest term, while no limit is above 1."""

    terms: tuple[Form, ...]
    limits: tuple[Form, ...]


class Elimination:
    def __init__(self, calculus: Calculus, system: System, unknowns: Sequence[Variable]) -> None:
        self._calculus = calculus
        self._steps: list[tuple[Variable, System]] = []
        remaining = list(unknowns)
        system = self._pruned(system)
        while remaining:
            parts = [v for v in remaining if v.kind != "tuned"]
            candidates = sorted(parts or remaining, key=lambda v: self._difficulty(system, v))
            for x in candidates:
                try:
                    before = self._monotone(system, x)
                    after = self._without(before, x)
                    break
                except Obstacle:
                    if x is candidates[-1]:
                        raise
            remaining.remove(x)
            self._steps.append((x, before))
            system = self._pruned(after)
        self.result = system

    def _sort(self, forms: Sequence[Form], x: Variable) -> tuple[list[Form], ...]:
        """Those that fall with x, that ignore it, and that rise with it."""
        trends = [self._calculus.trend(form, x) for form in forms]
        return tuple(
            [f if t else f.without([x]) for f, t in zip(forms, trends, strict=True) if t in wanted]
            for wanted in ((-1,), (0, VALLEY), (1,))
        )

    def _difficulty(self, system: System, x: Variable) -> tuple[int, int]:
        forms = system.terms + system.limits
        falling, _, rising = self._sort(forms, x)
        return sum(len(self._calculus.holding(f, x)) for f in forms), len(falling) * len(rising)

    def _monotone(self, system: System, x: Variable) -> System:
        """The system with terms that only rise or only fall, as far as that can be arranged."""
        calculus, terms, limits = self._calculus, list(system.terms), list(system.limits)
        for forms in (terms, limits):
            for form in list(forms):
                inside = calculus.holding(form, x)
                if calculus.trend(form, x) == VALLEY:
                    pin = Form.of(x) - self._clamped(calculus.bottom(form, x), system, x)
                    limits += [pin, -pin]
                    forms[forms.index(form)] = calculus.put(form, x, Form.of(x) - pin)
                    continue
                # An exponential or a log(2 + M) falls to 1, not to 0.
                floors = inside.only(lambda v: calculus.point.peek(inside[v]) > 0 and _has_floor(v))  # noqa: B023
                if floors and calculus.trend(form - floors, x) != calculus.trend(form, x):
                    forms.append(form - floors)
        return System(tuple(terms), tuple(limits))

    def _clamped(self, value: Form, system: System, x: Variable) -> Form:
        calculus = self._calculus
        lower, _, upper = self._sort(system.limits, x)
        floor, ceiling = ([calculus.root(f, x) for f in side] for side in (lower, upper))
        clamped = calculus.resolved(largest([*floor, smallest([value, *ceiling])]), constants=True)
        return calculus.as_term(clamped).logarithm

    def _crossing(self, first: Form, second: Form, x: Variable) -> tuple[Form, Form]:
        """Where two terms meet, and their value there."""
        calculus = self._calculus
        simple, other = sorted((first, second), key=lambda f: _complexity(calculus.holding(f, x)))
        fast = [c for v, c in calculus.holding(other, x).items() if v.kind == "exp"]
        generous = (
            len(fast) == 1
            and calculus.point.peek(fast[0]) < 0
            and not _complexity(calculus.holding(simple, x))[0]
        )
        root = calculus.root(first - second, x, generous=generous)
        # Of two equal values, the one with no sum in a denominator reads better.
        values = [
            calculus.put(term, x, root)
            for term in (
                [simple, other] if _complexity(calculus.holding(simple, x))[0] else [simple]
            )
        ]
        return root, min(values, key=_sums_in_exponents)

    def _without(self, system: System, x: Variable) -> System:
        calculus = self._calculus
        falling, terms, rising = self._sort(system.terms, x)
        lower, limits, upper = self._sort(system.limits, x)
        floor, ceiling = ([calculus.root(f, x) for f in side] for side in (lower, upper))
        terms += [self._capped(f, r, x, ceiling) for r in rising for f in falling]
        terms += [v for f in falling for end in ceiling for v in self._at_end(f, x, end)]
        terms += [v for r in rising for end in floor for v in self._at_end(r, x, end)]
        limits += [low - high for low in floor for high in ceiling]
        return System(tuple(map(calculus.bare, terms)), tuple(limits))

    def _capped(self, falling: Form, rising: Form, x: Variable, ceiling: Sequence[Form]) -> Form:
        """The value at the crossing, or at an end of x's range that comes before it.

        That end matters only for (1 - x)^T, which there may be far below the exp(-x*T) it is
        taken for.
        """
        calculus, value = self._calculus, self._crossing(falling, rising, x)[1]
        if not (calculus.style.capped and falling.only(calculus.originals.__contains__)):
            return value
        values = [value, *(v for end in ceiling for v in self._at_end(rising, x, end))]
        return calculus.as_term(smallest(map(calculus.bare, values))).logarithm

    def _at_end(self, form: Form, x: Variable, end: Form) -> list[Form]:
        """The value at an end of x's range; nothing if it is 0."""
        calculus, value = self._calculus, end.without([ROUGH])
        if not (calculus.context.is_tuned(end) or calculus.holding(end, x)):
            try:
                exact = calculus.put_exactly(form, x, value)
                return [exact.logarithm] if exact else []
            except UnknownSign as unknown:
                calculus.open_signs.append(unknown.terms)
            except Undefined:
                return []  # beyond the other ends, so that one of those decides
            except Obstacle:
                pass
        return [calculus.put(form, x, value)]

    def _given(self, limits: Sequence[Form]) -> list[Constraint]:
        return [c for form in limits for c in at_most(self._calculus.order(form), _ONE, "given")]

    def _pruned(self, system: System) -> System:
        calculus = self._calculus
        limits = [form for form in dict.fromkeys(system.limits) if form]
        limits = list(leaves_of(calculus.resolved(largest(limits))))
        for limit in reversed(limits):
            # A limit that only ties with the others stays, for its constant may be the tightest.
            others = self._given([other for other in limits if other is not limit])
            if calculus.refutes([*at_most(_ONE, calculus.order(limit)), *others]):
                limits.remove(limit)
        return System(
            tuple(undominated(calculus, system.terms, self._given(limits))), tuple(limits)
        )

    def tunings(self) -> list[Tuning]:
        """A short tuning that attains the rate; then with all its limits; then midway between."""
        found: list[Tuning] = []
        for style in ("short", "whole", "midway"):
            tuning: dict[Variable, Order] = {}
            for x, system in reversed(self._steps):
                order = self._calculus.at(self._minimiser(system, x, style == "midway"), tuning)
                order = mapped(order, lambda form: form.without([ROUGH]))
                # Under (1 - x)^T each constant end of the range gives another rate.
                is_base = any(x.symbols <= v.symbols for v in self._calculus.originals)
                order = self._calculus.resolved(order, constants=is_base)
                if style == "short" and isinstance(order, Extreme):
                    order = _shortened(order, self._attainer(system, x, tuning))
                tuning[x] = order
            found += [] if tuning in found else [tuning]
        return found

    def _attainer(self, system: System, x: Variable, tuning: Tuning) -> Callable[[Order], bool]:
        calculus, given = self._calculus, self._given(self.result.limits)
        rate = largest(self.result.terms)
        goals = [(rate, term) for term in system.terms] + [(_ONE, form) for form in system.limits]

        def attains(order: Order) -> bool:
            values = {x: order, **tuning}
            return all(calculus.dominates(top, calculus.at(f, values), given) for top, f in goals)

        return attains

    def _minimiser(self, system: System, x: Variable, midway: bool) -> Order:
        calculus = self._calculus
        falling, flat, rising = self._sort(system.terms, x)
        lower, _, upper = self._sort(system.limits, x)
        floor, ceiling = ([calculus.root(f, x) for f in side] for side in (lower, upper))
        if midway and floor and ceiling:
            ends = (
                calculus.as_term(calculus.resolved(e)) for e in (largest(floor), smallest(ceiling))
            )
            return sum((end.logarithm for end in ends), _ONE) * (ONE / 2)

        def crossings(outer: list[Form], inner: list[Form], is_max: bool) -> list[Order]:
            return [
                extreme((self._crossing(a, b, x)[0] for b in inner), largest=is_max) for a in outer
            ]

        if falling:
            # With nothing to push back, x need only sink the falling terms below a flat one.
            against = rising or ([] if ceiling else flat)
            return largest([*floor, smallest([*ceiling, *crossings(against, falling, True)])])
        if floor:
            return largest(floor)
        if rising and flat:
            return smallest([*ceiling, largest(crossings(flat, rising, False))])
        return smallest(ceiling or [_ONE])


def _sums_in_exponents(form: Form) -> int:
    inside = (v for base in form if base.kind == "exp" for v in base.arguments[0].form)
    return sum(v.kind == "sum" for v in inside if v.symbols)


def _has_floor(variable: Variable) -> bool:
    constants = (t for v in variable.arguments[0].form for t in v.arguments if not t.form)
    return variable.kind == "exp" or any(t.coefficient > 1 for t in constants)


def _complexity(inside: Form) -> tuple[int, int]:
    return sum(v.kind == "exp" for v in inside), len(inside)


def undominated(
    calculus: Calculus, terms: Sequence[Form], given: Sequence[Constraint]
) -> list[Form]:
    """Without each term that is O(the others). The longest is the first to go."""
    kept = list(dict.fromkeys(terms))
    if len(kept) > 1:
        kept = list(leaves_of(calculus.resolved(largest(kept))))
    for term in sorted(
        kept, key=lambda t: (_complexity(t.only(lambda v: v.arguments)), len(t)), reverse=True
    ):
        others = [other for other in kept if other is not term]
        if others and calculus.dominates(largest(others), term, given):
            kept.remove(term)
    return kept


def _shortened(order: Order, attains: Callable[[Order], bool]) -> Order:
    for leaf in sorted(dict.fromkeys(leaves_of(order)), key=len):
        if attains(leaf):
            return leaf
    failed: set[Order] = set()
    while shorter := next(
        (c for c in _one_fewer(order) if isinstance(c, Extreme) and c not in failed), None
    ):
        if attains(shorter):
            order = shorter
        failed.add(shorter)
    return order


def _one_fewer(order: Order) -> Iterator[Order]:
    """Each way to leave out one member, at any depth."""
    if isinstance(order, Extreme):
        members = order.members
        for i in reversed(range(len(members))):
            yield extreme(members[:i] + members[i + 1 :], largest=order.largest)
        for i, member in enumerate(members):
            for variant in _one_fewer(member):
                yield extreme([*members[:i], variant, *members[i + 1 :]], largest=order.largest)

"""Fewer and simpler cases. A group of cells takes another answer only with a new proof of it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations, islice, product

from flint import fmpq_mpoly

from symrates.engine.answers import Answer, Solution
from symrates.engine.cover import Cover
from symrates.engine.screening import Screen
from symrates.engine.solver import confirm
from symrates.growth.exponents import NULL, Cube, Exponent, Junction, RationalFunction, ratio
from symrates.growth.forms import SCALE, Form, Order, extreme, leaves_of, mapped
from symrates.obstacles import Obstacle
from symrates.regions.point import Point
from symrates.regions.sampling import EVERYWHERE
from symrates.regions.shapes import is_thin

# How many tunings are tried for two groups with one rate before they stay separate cases.
_MOST_TUNINGS = 40
# At how many known points of a group an answer is looked at before its proof is sought.
_MOST_SAMPLES = 10
# What each stage may spend on hard regions, and what a proof counts for, in ticks of `Reals.work`.
_MOST_WORK, _WORK_OF_A_PROOF = 20_000, 100


def merge(cover: Cover) -> None:
    _Merger(cover).merge()


class _Merger:
    def __init__(self, cover: Cover) -> None:
        self._cover, self._context = cover, cover.context
        self._screen = Screen(cover.context)
        self._samples: dict[Answer, list[Point]] = {}
        self._renew_allowance()

    def _renew_allowance(self) -> None:
        self._last_tick = _MOST_WORK + self._context.space.reals.work

    def _is_too_dear(self, cubes: Sequence[Cube]) -> bool:
        reals = self._context.space.reals
        return reals.work > self._last_tick and reals.is_hard(*cubes)

    def merge(self) -> None:
        groups = self._cover.groups
        weights = {answer: self._weight(answer) for answer in groups}
        for answer in sorted(groups, key=weights.__getitem__):
            if self._is_covered(answer):
                del groups[answer]
                continue
            thin = self._is_thin(answer)
            others = [a for a in groups if a != answer and (thin or a.rate == answer.rate)]
            candidates = sorted(others, key=lambda a: weights.get(a, (0, 0)), reverse=True)
            if thin:
                candidates += _on_boundary(self._cover, answer)
            any(self._adopt(candidate, [answer]) for candidate in candidates)
        self._renew_allowance()
        tried: set[tuple[Answer, ...]] = set()
        while pair := next((p for p in self._rivals() if p not in tried), None):
            tried.add(pair)
            if not self._is_too_dear(self._cover.cubes(pair)):
                self._unite(*pair)
        for answer in list(groups):
            self._close(answer)

    def _is_thin(self, answer: Answer) -> bool:
        return all(map(is_thin, self._cover.cubes([answer])))

    def _weight(self, answer: Answer) -> tuple[int, int]:
        region, pool = self._cover.region(answer), self._context.sampler.pool
        return not self._is_thin(answer), sum(point.lies_in(region) for point in pool)

    def _is_covered(self, answer: Answer) -> bool:
        cover = self._cover
        reals, others = self._context.space.reals, [a for a in cover.groups if a != answer]
        if is_hard := not self._is_thin(answer) and reals.is_hard(*cover.cubes()):
            # Solid cells overlap only where they give the same rate, or one gives half an answer.
            others = [a for a in others if a.rate == answer.rate or answer.obstacle]
        cubes = cover.cubes([a for a in others if not (a.regime or answer.outranks(a))])
        elsewhere, own = Junction(False, tuple(cubes)), [s.point for s in cover.groups[answer]]
        if not all(point.lies_in(elsewhere) for point in own):
            return False
        known = [*own, *self._samples_of(answer)]
        if not all(point.lies_in(elsewhere) for point in known):
            return False
        if is_hard:
            # Each further cube would lengthen the search, and most are far away.
            cubes = [cube for cube in cubes if any(point.lies_in(cube) for point in known)]
        return all(reals.is_empty(cube, cubes) for cube in cover.cubes([answer]))

    def _passes(self, answer: Answer, replaced: Sequence[Answer]) -> bool:
        """Whether it looks right at the points that are known in the groups."""
        own = (solution.point for other in replaced for solution in self._cover.groups[other])
        known = (point for other in replaced for point in self._samples_of(other))
        return self._screen.passes(answer, chain(own, known))

    def _samples_of(self, answer: Answer) -> list[Point]:
        if answer not in self._samples:
            sampler, region = self._context.sampler, self._cover.region(answer)
            inside = (p for p in (*sampler.frontier, *sampler.pool) if p.lies_in(region))
            self._samples[answer] = list(islice(inside, _MOST_SAMPLES))
        return self._samples[answer]

    def _adopt(self, answer: Answer, replaced: Sequence[Answer]) -> bool:
        if answer.obstacle or any(a.outcome != "rate" or a.regime for a in (answer, *replaced)):
            return False
        if any(answer.is_opaque > a.is_opaque for a in replaced):
            return False
        if not self._passes(answer, replaced):
            return False
        cover = self._cover
        solutions = [solution for other in replaced for solution in cover.groups[other]]
        if not self._extend(answer, cover.cubes(replaced), solutions, replaced):
            return False
        for other in replaced:
            del cover.groups[other]
        self._samples.pop(answer, None)
        return True

    def _extend(
        self,
        answer: Answer,
        cubes: Sequence[Cube],
        earlier: Sequence[Solution] = (),
        replaced: Sequence[Answer] = (),
    ) -> bool:
        """Prove the answer on all of the cubes, or change nothing. It starts at earlier points."""
        cover, context = self._cover, self._context
        group = list(cover.groups.get(answer, []))
        is_hard = context.space.reals.is_hard(*cubes)

        def prove(point: Point) -> Solution | None:
            if self._is_too_dear(cubes):
                return None
            self._last_tick -= _WORK_OF_A_PROOF
            return confirm(context, point, answer)

        def place(solution: Solution, cube: Cube) -> None:
            # Within a hard cube most signs are known to be implied, which saves proving that again.
            group.extend(cover.placed([solution], cube if is_hard else EVERYWHERE))

        proved: list[tuple[Solution, Cube]] = []
        for old in earlier:
            held = [s.region for s in group] + [s.point.cube for s, _ in proved if not is_hard]
            if not any(map(old.point.lies_in, held)):
                if (solution := prove(old.point.fork())) is None:
                    return False
                proved.append((solution, old.region))
        try:
            for solution, cube in proved:
                place(solution, cube)
            done = [solution.region for solution in group]
            for cube in cubes:
                for point in context.sampler.explore(cube, done, optional=True):
                    passes = self._screen.passes(answer, [point])
                    if not (passes and (solution := prove(point))):
                        for other in replaced:
                            if point.lies_in(cover.region(other)):
                                self._samples_of(other).insert(0, point)
                        return False
                    place(solution, cube)
                    done.append(group[-1].region)
        except (TimeoutError, Obstacle):
            context.deadline.remaining()
            return False
        extent = [*cover.cubes([answer] if answer in cover.groups else []), *cubes]
        cover.groups[answer], cover.extents[answer] = group, extent if is_hard else []
        return True

    def _close(self, answer: Answer) -> None:
        """A case that says `s < 2`, where `s <= 2` is assumed, reads better with that edge."""
        # (1 - a)^n is a true rate at a = 1 too, but there "the infimum is 0" says more.
        may_vanish = any(other.outcome == "vanishing" for other in self._cover.groups)
        if answer.outcome == "rate" and not (answer.regime or may_vanish):
            for cube in self._cover.cubes([answer]):
                for factor, signs in cube.items():
                    if not signs & NULL and self._context.space.known(factor) == signs | NULL:
                        self._extend(answer, [{**cube, factor: NULL}])

    def _rivals(self) -> Iterator[tuple[Answer, Answer]]:
        """Pairs of groups that differ only in their tuning."""
        alike = defaultdict(list)
        for answer in self._cover.groups:
            alike[answer.rate, answer.obstacle].append(answer)
        return (pair for answers in alike.values() for pair in combinations(answers, 2))

    def _unite(self, first: Answer, second: Answer) -> bool:
        for blend in self._likely_blends(first, second, [first, second]):
            # Taking in all further groups at once saves proving these cells again for each.
            grown, members = blend, [first, second]
            if self._screen.can_judge(self._cover.groups[first][0].point):
                for other in [b for a, b in self._rivals() if a == first and b != second]:
                    if wider := next(self._likely_blends(grown, other, [other, *members]), None):
                        grown, members = wider, [*members, other]
            if self._adopt(grown, members) or (
                len(members) > 2 and self._adopt(blend, members[:2])
            ):
                return True
        return False

    def _likely_blends(
        self, first: Answer, second: Answer, replaced: Sequence[Answer]
    ) -> Iterator[Answer]:
        blends = islice(_blends(first, second), _MOST_TUNINGS)
        return (b for b in blends if self._passes(b, replaced) and b not in self._cover.groups)


def _blends(first: Answer, second: Answer) -> Iterator[Answer]:
    """Mins and maxes of the two tunings, as in `max(1, n^a)`, the shortest first."""
    leaves = [
        f for answer in (first, second) for _, order in answer.tuning for f in leaves_of(order)
    ]
    is_pure_power = all(variable.height == SCALE for leaf in leaves for variable in leaf)
    if not (is_pure_power and isinstance(first.rate, Form) and first.rate.is_known):
        return
    options = [
        dict.fromkeys(
            (x, o) for o in (extreme([a, b], largest=True), extreme([a, b], largest=False), a, b)
        )
        for (x, a), (_, b) in zip(first.tuning, second.tuning, strict=True)
    ]
    tunings = islice(product(*options), _MOST_TUNINGS**2)
    for tuning in sorted(tunings, key=lambda t: sum(len([*leaves_of(o)]) for _, o in t)):
        for rescaling in dict.fromkeys([first.rescaling, second.rescaling]):
            yield replace(first, tuning=tuning, rescaling=rescaling)


def _on_boundary(cover: Cover, answer: Answer) -> list[Answer]:
    """The answer with its exponents simplified by the equations that hold on a thin group."""
    cubes = cover.cubes([answer])
    equations = [f.polynomial for f in cubes[0] if all(cube.get(f) == NULL for cube in cubes)]

    def simplest(exponent: Exponent) -> Exponent:
        for equation in equations:
            if isinstance(exponent, RationalFunction):
                shortest = min(_equivalents(exponent, equation), key=_length, default=exponent)
                exponent = shortest if 3 * _length(shortest) < 2 * _length(exponent) else exponent
        return exponent

    if answer.rate is None:
        return []
    tuning = tuple((x, _mapped(order, simplest)) for x, order in answer.tuning)
    simpler = replace(answer, rate=_mapped(answer.rate, simplest), tuning=tuning)
    return [] if simpler == answer else [simpler]


def _equivalents(exponent: RationalFunction, equation: fmpq_mpoly) -> Iterator[Exponent]:
    pairs = [(exponent.num % equation, exponent.den % equation)]
    for i, degree in enumerate(equation.degrees()):
        if degree == 1:
            # The resultant with a linear equation substitutes its root, times a power of its slope.
            slope, sides = equation.derivative(i), (exponent.num, exponent.den)
            top = max(side.degrees()[i] for side in sides)
            above, below = (
                equation.resultant(p, i) * slope ** (top - p.degrees()[i]) for p in sides
            )
            pairs.append((above, below))
    return (ratio(above, below) for above, below in pairs if below)


def _length(exponent: Exponent) -> int:
    if not isinstance(exponent, RationalFunction):
        return 0
    return sum(1 + sum(powers) for side in (exponent.num, exponent.den) for powers in side.monoms())


def _mapped(order: Order, change: Callable[[Exponent], Exponent]) -> Order:
    return mapped(order, lambda form: Form({v: new for v, c in form.items() if (new := change(c))}))

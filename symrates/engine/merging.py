"""Fewer and simpler cases. A group of cells takes another answer only with a new proof of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice, product

from flint import fmpq_mpoly

from symrates.engine.answers import Answer
from symrates.engine.cover import Cover
from symrates.engine.solver import confirm
from symrates.growth.exponents import NULL, Cube, Exponent, RationalFunction, ratio
from symrates.growth.forms import SCALE, Form, Order, extreme, leaves_of, mapped
from symrates.regions.shapes import is_thin

# How many tunings are tried for two groups with one rate before they stay separate cases.
_MOST_TUNINGS = 40


def merge(cover: Cover) -> None:
    for answer in sorted(cover.groups, key=lambda answer: _weight(cover, answer)):
        if _is_covered(cover, answer):
            del cover.groups[answer]
            continue
        thin = all(map(is_thin, cover.cubes([answer])))
        others = [a for a in cover.groups if a != answer and (thin or a.rate == answer.rate)]
        candidates = sorted(others, key=lambda other: _weight(cover, other), reverse=True)
        if thin:
            candidates += _on_boundary(cover, answer)
        any(_adopt(cover, candidate, [answer]) for candidate in candidates)
    tried: set[tuple[Answer, ...]] = set()
    while pair := next((p for p in _rivals(cover) if p not in tried), None):
        tried.add(pair)
        _unite(cover, *pair)
    for answer in list(cover.groups):
        _close(cover, answer)


def _weight(cover: Cover, answer: Answer) -> tuple[int, int]:
    region = cover.region(answer)
    is_solid = not all(map(is_thin, cover.cubes([answer])))
    return is_solid, sum(point.lies_in(region) for point in cover.context.sampler.pool)


def _is_covered(cover: Cover, answer: Answer) -> bool:
    others = [a for a in cover.groups if a != answer and not a.regime and not answer.outranks(a)]
    elsewhere = cover.cubes(others)
    return all(any(map(s.point.lies_in, elsewhere)) for s in cover.groups[answer]) and all(
        cover.context.space.reals.is_empty(cube, elsewhere) for cube in cover.cubes([answer])
    )


def _adopt(cover: Cover, answer: Answer, replaced: Sequence[Answer]) -> bool:
    if answer.obstacle or any(a.outcome != "rate" or a.regime for a in (answer, *replaced)):
        return False
    points = (solution.point for other in replaced for solution in cover.groups[other])
    if (
        cover.context.space.reals.is_hard(cover.region(*replaced))
        or not all(confirm(cover.context, point.fork(), answer) for point in points)
        or not _extend(cover, answer, cover.cubes(replaced))
    ):
        return False
    for other in replaced:
        del cover.groups[other]
    return True


def _extend(cover: Cover, answer: Answer, cubes: Sequence[Cube]) -> bool:
    """Prove the answer on all of the cubes, or change nothing."""
    group = list(cover.groups.get(answer, []))
    done = [solution.region for solution in group]
    try:
        for cube in cubes:
            for point in cover.context.sampler.explore(cube, done, optional=True):
                if (solution := confirm(cover.context, point, answer)) is None:
                    return False
                group += cover.placed([solution])
                done.append(group[-1].region)
    except TimeoutError:
        cover.context.space.deadline.remaining()
        return False
    cover.groups[answer] = group
    return True


def _close(cover: Cover, answer: Answer) -> None:
    """A case that says `s < 2`, where `s <= 2` is assumed, reads better with that edge added."""
    if answer.outcome == "rate" and not answer.regime:
        for cube in cover.cubes([answer]):
            for factor, signs in cube.items():
                if signs != NULL and cover.context.space.known(factor) == signs | NULL:
                    _extend(cover, answer, [{**cube, factor: NULL}])


def _rivals(cover: Cover) -> Iterator[tuple[Answer, Answer]]:
    """Pairs of groups that differ only in their tuning."""
    for first, second in combinations(cover.groups, 2):
        is_alike = (first.rate, first.obstacle) == (second.rate, second.obstacle)
        if is_alike and not cover.context.space.reals.is_hard(cover.region(first, second)):
            yield first, second


def _unite(cover: Cover, first: Answer, second: Answer) -> bool:
    tried = islice(_blends(first, second), _MOST_TUNINGS)
    return any(_adopt(cover, a, [first, second]) for a in tried if a not in cover.groups)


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

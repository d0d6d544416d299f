"""Short descriptions of regions. Nothing here changes a region within `assume`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import permutations

from symrates.growth.exponents import ANY_SIGN, NEGATIVE, NULL, POSITIVE, Cube, Factor
from symrates.regions.borders import borders_of
from symrates.regions.point import Point
from symrates.regions.polynomials import complexity
from symrates.regions.reals import wall_between
from symrates.regions.sampling import EVERYWHERE, Sampler
from symrates.regions.space import bit, intersection


def is_thin(cube: Cube) -> bool:
    return NULL in cube.values()


def irredundant(
    sampler: Sampler, cube: Cube, inner: Point | None = None, within: Cube = EVERYWHERE
) -> Cube:
    """The same cube without the conditions that the others imply. `inner` is a point of it.

    The conditions of `within` are added to it, and if it is hard they are kept in any case.
    """
    reals, cube = sampler.space.reals, intersection(within, cube)
    if not reals.is_hard(cube):
        return _widened(sampler, cube, [cube], complexity)
    return borders_of(sampler, cube, inner, kept=within)


def union(sampler: Sampler, cubes: Sequence[Cube]) -> list[Cube]:
    """Few cubes, with few conditions each, that have the same union as these irredundant ones."""
    space = sampler.space
    if len(cubes) == 1:
        return list(cubes)
    if space.reals.is_hard(*cubes):
        return _glued(sampler, list(cubes))
    members = [point for point in sampler.pool if any(map(point.lies_in, cubes))]
    borders = {f: s for cube in cubes for f, s in cube.items()}
    merged: list[Cube] = []
    for cube in sorted(cubes, key=is_thin):
        if merged and space.reals.is_empty(cube, merged):
            continue
        # The borders of the other cubes may bound the merged one, so they join the candidates.
        inside = [point for point in members if point.lies_in(cube)]
        start = dict(cube)
        for factor in (f for f in borders if f not in cube):
            seen = {point.factor_sign(factor) for point in inside} - {0}
            for sign in sorted({-1, 1} - {-s for s in seen}):
                for signs in (bit(sign), bit(sign) | NULL):
                    if space.reals.is_empty({**cube, factor: ANY_SIGN - signs}):
                        start.setdefault(factor, signs)
                        break
        start = {f: start[f] for f in borders if f in start}

        def inner_first(factor: Factor, start: Cube = start) -> tuple[int, ...]:
            crossed = sum(not point.lies_in({factor: start[factor]}) for point in members)
            return crossed > 0, *complexity(factor)

        merged.append(_widened(sampler, start, cubes, inner_first))
    for cube in reversed(merged):
        if len(merged) > 1 and space.reals.is_empty(cube, [c for c in merged if c is not cube]):
            merged = [c for c in merged if c is not cube]
    return merged


def _glued(sampler: Sampler, cubes: list[Cube]) -> list[Cube]:
    """Join neighbours two at a time, which takes only questions about single cubes."""
    is_empty = sampler.space.reals.is_empty
    known = (*sampler.pool, *sampler.frontier)
    points = {id(cube): {id(p) for p in known if p.lies_in(cube)} for cube in cubes}
    for first, second in permutations(cubes, 2):
        is_within = points[id(first)] <= points[id(second)] and is_empty(first, [second])
        whole = second if is_within else _envelope(sampler, first, second)
        if whole is not None:
            return _glued(
                sampler, [whole, *(c for c in cubes if c is not first and c is not second)]
            )
    return cubes


def _envelope(sampler: Sampler, first: Cube, second: Cube) -> Cube | None:
    """The union of two cubes that face each other across a wall, if it is a cube."""
    if (wall := wall_between(first, second)) is None or first[wall] < second[wall]:
        return None
    is_empty = sampler.space.reals.is_empty
    known = (*sampler.pool, *sampler.frontier)
    inside = [point for point in known if point.lies_in(first) or point.lies_in(second)]
    whole = {
        factor: signs
        for factor, signs in {**first, **second}.items()
        if factor is not wall and all(point.lies_in({factor: signs}) for point in inside)
    }
    if sum(point.lies_in(whole) for point in known) > len(inside):
        return None
    whole = {f: s for f, s in whole.items() if all(is_empty(c, [{f: s}]) for c in (first, second))}
    if not all(is_empty({**whole, wall: cube[wall]}, [cube]) for cube in (first, second)):
        return None
    whole = irredundant(sampler, whole)
    # Asked so that the proof is remembered for the checker.
    return whole if is_empty(whole, [first, second]) else None


def _widened(
    sampler: Sampler,
    cube: Cube,
    within: Sequence[Cube],
    rank: Callable[[Factor], tuple[int, ...]],
) -> Cube:
    """Drop each condition, highest rank first, or else relax it, while the cube stays `within`."""
    known = (*sampler.pool, *sampler.frontier)
    outside = [point for point in known if not any(map(point.lies_in, within))]
    alone = len(within) == 1
    cube = dict(cube)

    def may_add(factor: Factor, signs: int) -> bool:
        added = {**cube, factor: signs}
        if any(point.lies_in(added) for point in outside):
            return False
        return sampler.space.reals.is_empty(added, [] if alone else within)

    for factor in sorted(cube, key=rank, reverse=True):
        if may_add(factor, ANY_SIGN - cube[factor]):
            del cube[factor]
    for factor in [] if alone else list(cube):
        for sign in (NULL, NEGATIVE, POSITIVE):
            if not cube[factor] & sign and may_add(factor, sign):
                cube[factor] |= sign
    return {factor: signs for factor, signs in cube.items() if signs != ANY_SIGN}


def difference(sampler: Sampler, cubes: Sequence[Cube], removed: Sequence[Cube]) -> list[Cube]:
    is_empty = sampler.space.reals.is_empty
    rest = list(cubes)
    for hole in removed:
        pieces = []
        for cube in rest:
            if is_empty(intersection(cube, hole)):
                pieces.append(cube)
                continue
            outside = (intersection(cube, {f: ANY_SIGN - signs}) for f, signs in hole.items())
            pieces += [irredundant(sampler, piece) for piece in outside if not is_empty(piece)]
        rest = union(sampler, pieces) if pieces else []
    return rest

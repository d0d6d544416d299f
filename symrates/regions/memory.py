"""What has been proved about regions, and what follows from that by logic alone."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from symrates.growth.exponents import ANY_SIGN, Cube, Factor, Junction

Signs = frozenset[tuple[Factor, int]]


def frozen(cube: Cube) -> Signs:
    return frozenset(cube.items())


def key_of(region: Cube | Junction) -> Hashable:
    if isinstance(region, dict):
        return frozen(region)
    return region.every, frozenset(map(key_of, region.members))


def narrowed(cube: Cube, factor: Factor, signs: int) -> Cube:
    return {**cube, factor: cube.get(factor, ANY_SIGN) & signs}


def breaches(cube: Cube, other: Cube) -> Iterator[Cube]:
    """For each condition of the other, the part of the cube that breaks it."""
    return (narrowed(cube, factor, ANY_SIGN - signs) for factor, signs in other.items())


def implies(cube: Cube, other: Cube) -> bool:
    return not any(cube.get(factor, ANY_SIGN) & ~signs for factor, signs in other.items())


def _listed(cubes: Sequence[Cube]) -> dict[Signs, Cube]:
    """Copies in the order given, since the order of a set differs from run to run."""
    return {frozen(cube): dict(cube) for cube in cubes}


class Memory:
    def __init__(self) -> None:
        #: For each region, the sets of cubes that are proved to cover it.
        self._covers: dict[Hashable, list[dict[Signs, Cube]]] = {}
        #: The cubes that are proved empty, under each of their factors.
        self._empty: dict[Factor, list[Cube]] = {}

    def add(self, inside: Cube | Junction, outside: Sequence[Cube]) -> None:
        """Note that the cubes are proved to cover the region."""
        self._covers.setdefault(key_of(inside), []).append(_listed(outside))
        if isinstance(inside, dict) and len(outside) <= 1:
            for empty in breaches(inside, outside[0]) if outside else [dict(inside)]:
                for factor in empty if all(empty.values()) else ():
                    self._empty.setdefault(factor, []).append(empty)

    def covers(self, inside: Cube | Junction, outside: Sequence[Cube]) -> bool:
        """Whether it is known that the cubes cover the region."""
        key, cubes = key_of(inside), set(map(frozen, outside))
        if any(cover.keys() <= cubes for cover in self._covers.get(key, ())):
            return True
        if not isinstance(inside, dict):
            return False
        if (known := self.consequences(inside)) is None:
            return True
        if wider := [cube for cube in outside if implies(known, cube)][:1]:
            self._covers.setdefault(key, []).append(_listed(wider))
        return bool(wider)

    def still_to_cover(self, inside: Cube | Junction, outside: Sequence[Cube]) -> list[Cube] | None:
        """Of an earlier cover of the region, the cubes that are not known to be within these."""
        seen: dict[Signs, bool] = {}

        def is_within(cube: Cube) -> bool:
            if (key := frozen(cube)) not in seen:
                seen[key] = self.covers(cube, outside)
                covers = (cover.values() for cover in self._covers.get(key, ()))
                seen[key] = seen[key] or any(all(map(is_within, cover)) for cover in covers)
            return seen[key]

        earlier = self._covers.get(key_of(inside))
        return [cube for cube in earlier[0].values() if not is_within(cube)] if earlier else None

    def consequences(self, cube: Cube) -> Cube | None:
        """The cube with the signs that follow from cubes proved empty; None if it is empty."""
        known, pending = dict(cube), list(cube)
        if not all(known.values()):
            return None
        while pending:
            for empty in self._empty.get(pending.pop(), ()):
                # If all the conditions of an empty cube but one are met, that one is broken.
                last = None
                for factor, signs in empty.items():
                    if (possible := known.get(factor, ANY_SIGN)) & ~signs:
                        if last or not possible & signs:
                            break
                        last = factor
                else:
                    if last is None:
                        return None
                    known[last] = known.get(last, ANY_SIGN) & ~empty[last]
                    pending.append(last)
        return known

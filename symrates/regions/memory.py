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


class Memory:
    def __init__(self) -> None:
        #: For each region, the sets of cubes that are proved to cover it.
        self._covers: dict[Hashable, list[frozenset[Signs]]] = {}
        #: The cubes that are proved empty, under each of their factors.
        self._empty: dict[Factor, list[Cube]] = {}

    def add(self, inside: Cube | Junction, outside: Sequence[Cube]) -> None:
        """Note that the cubes are proved to cover the region."""
        self._covers.setdefault(key_of(inside), []).append(frozenset(map(frozen, outside)))
        if isinstance(inside, dict) and len(outside) <= 1:
            for empty in breaches(inside, outside[0]) if outside else [dict(inside)]:
                for factor in empty if all(empty.values()) else ():
                    self._empty.setdefault(factor, []).append(empty)

    def covers(self, inside: Cube | Junction, outside: Sequence[Cube]) -> bool:
        """Whether it is known that the cubes cover the region."""
        key, cubes = key_of(inside), set(map(frozen, outside))
        if any(cover <= cubes for cover in self._covers.get(key, ())):
            return True
        if not isinstance(inside, dict):
            return False
        if (known := self._consequences(inside)) is None:
            return True
        if wider := [frozen(cube) for cube in outside if implies(known, cube)][:1]:
            self._covers.setdefault(key, []).append(frozenset(wider))
        return bool(wider)

    def still_to_cover(self, inside: Cube | Junction, outside: Sequence[Cube]) -> list[Cube] | None:
        """Of an earlier cover of the region, the cubes that are not known to be within these."""
        seen: dict[Signs, bool] = {}

        def is_within(cube: Signs) -> bool:
            if cube not in seen:
                seen[cube] = self.covers(dict(cube), outside)
                covers = self._covers.get(cube, ())
                seen[cube] = seen[cube] or any(all(map(is_within, cover)) for cover in covers)
            return seen[cube]

        earlier = self._covers.get(key_of(inside))
        return [dict(cube) for cube in earlier[0] if not is_within(cube)] if earlier else None

    def _consequences(self, cube: Cube) -> Cube | None:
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

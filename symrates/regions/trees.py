"""Regions in a normal form: all, or any, of some signs and some further regions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from flint import fmpq

from symrates.growth.exponents import (
    ANY_SIGN,
    NEGATIVE,
    NULL,
    POSITIVE,
    ZERO,
    Cube,
    Factor,
    Junction,
)
from symrates.regions.algebraic import evaluated


class Tree(NamedTuple):
    every: bool
    signs: Cube
    subtrees: tuple[Tree, ...] = ()


ALL, NOTHING = Tree(True, {}), Tree(False, {})
Region = Cube | Junction | Tree


def joined(every: bool, members: Iterable[Tree]) -> Tree:
    """The intersection or the union. It is ALL or NOTHING itself where that is plain to see."""
    neutral, decisive = (ALL, NOTHING) if every else (NOTHING, ALL)
    signs: Cube = {}
    subtrees: list[Tree] = []
    for member in members:
        size = len(member.signs) + len(member.subtrees)
        if member.every != every and size != 1:
            if not size:
                return decisive
            subtrees.append(member)
            continue
        subtrees += member.subtrees
        for factor, own in member.signs.items():
            old = signs.get(factor, own)
            signs[factor] = both = old & own if every else old | own
            if both == (0 if every else ANY_SIGN):
                return decisive
    if not signs and len(subtrees) <= 1:
        return subtrees[0] if subtrees else neutral
    return Tree(every or len(signs) + len(subtrees) == 1, signs, tuple(subtrees))


def literal(factor: Factor, signs: int) -> Tree:
    return ALL if signs == ANY_SIGN else Tree(True, {factor: signs}) if signs else NOTHING


def mapped(region: Region, change: Callable[[Factor, int], Tree]) -> Tree:
    """The region with each condition on a sign replaced."""
    if isinstance(region, Junction):
        return joined(region.every, (mapped(member, change) for member in region.members))
    every, signs, subtrees = Tree(True, region) if isinstance(region, dict) else region
    members = [change(factor, own) for factor, own in signs.items()]
    return joined(every, members + [mapped(subtree, change) for subtree in subtrees])


def propagated(tree: Tree) -> Tree:
    """The same region, with the signs that hold on all of it put into its subtrees."""
    known: Cube = {}

    def narrowed(factor: Factor, signs: int) -> Tree:
        possible = known.get(factor, ANY_SIGN)
        return literal(factor, signs & possible) if possible & ~signs else ALL

    while tree.every and tree.subtrees and tree.signs != known:
        known = tree.signs
        tree = joined(True, [Tree(True, known), *(mapped(s, narrowed) for s in tree.subtrees)])
    return tree


def as_junction(tree: Tree) -> Junction:
    signs = [{factor: own} for factor, own in tree.signs.items()]
    signs = [tree.signs] if tree.every and signs else signs
    return Junction(tree.every, (*signs, *map(as_junction, tree.subtrees)))


def cubes_of(tree: Tree) -> Iterator[Cube]:
    """Cubes whose union is the region."""
    if not tree.every:
        yield from ({factor: signs} for factor, signs in tree.signs.items())
        yield from (cube for subtree in tree.subtrees for cube in cubes_of(subtree))
    elif not tree.subtrees:
        yield dict(tree.signs)
    else:
        first, *others = tree.subtrees
        for cube in cubes_of(first):
            yield from cubes_of(joined(True, [Tree(True, tree.signs), Tree(True, cube), *others]))


def literals(region: Region) -> Iterator[tuple[Factor, int]]:
    if isinstance(region, dict):
        yield from region.items()
        return
    members: Iterable[Region] = (
        region.members if isinstance(region, Junction) else [region.signs, *region.subtrees]
    )
    for member in members:
        yield from literals(member)


def factors_of(*regions: Region) -> set[Factor]:
    return {factor for region in regions for factor, _ in literals(region)}


def equations(tree: Tree) -> list[Factor]:
    """The factors that plainly vanish on all of the region."""
    return [factor for factor, signs in tree.signs.items() if signs == NULL and tree.every]


def holds(region: Tree, sign: Callable[[Factor], int]) -> bool:
    """Whether a point lies in the region, given the bit of each factor's sign there."""
    for factor, signs in region.signs.items():
        if bool(sign(factor) & signs) != region.every:
            return not region.every
    return (all if region.every else any)(holds(subtree, sign) for subtree in region.subtrees)


def holds_at(region: Tree, point: Sequence[Any]) -> bool:
    return holds(region, lambda factor: sign_bit(evaluated(factor.polynomial, point)))


def holds_strictly(region: Tree, point: Sequence[fmpq]) -> bool:
    """Whether the point lies in the region by strict inequalities."""
    return holds(region, lambda factor: sign_bit(factor.polynomial(*point)) & ~NULL)


def sign_bit(value: Any) -> int:
    return POSITIVE if value > ZERO else NEGATIVE if value else NULL

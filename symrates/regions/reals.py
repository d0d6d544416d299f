"""Questions about regions of the parameter space, always within `assume`.

`Memory` answers what follows from earlier proofs. `Polyhedra` settles most regions with few
monomials. `Strata` decides those in up to three generators, and *hard* ones in four, where several
surfaces of high degree meet and z3 can take minutes over their corners. `Products` cuts short most
of its searches of an empty cube. z3 gets the rest, and whatever `Strata` cannot finish.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from itertools import count

import sympy as sp
from flint import fmpq, fmpq_mpoly

from symrates.growth.exponents import ANY_SIGN, NEGATIVE, NULL, POSITIVE, Cube, Factor, Junction
from symrates.obstacles import Obstacle
from symrates.regions import smt
from symrates.regions.algebraic import in_one_field, resolved
from symrates.regions.facets import Sweep
from symrates.regions.memory import Memory, breaches, frozen, implies, key_of, narrowed
from symrates.regions.polyhedra import Polyhedra, TooMany
from symrates.regions.polynomials import Polynomials, TooLarge
from symrates.regions.products import Products
from symrates.regions.roots import Coincidence
from symrates.regions.strata import Coordinates, Effort, Strata
from symrates.regions.trees import (
    NOTHING,
    Region,
    Tree,
    equations,
    factors_of,
    holds_at,
    holds_strictly,
    joined,
    literal,
    mapped,
    propagated,
)

_SMT = {
    NEGATIVE: "(< {} 0)",
    NULL: "(= {} 0)",
    POSITIVE: "(> {} 0)",
    NEGATIVE | NULL: "(<= {} 0)",
    POSITIVE | NULL: "(>= {} 0)",
    NEGATIVE | POSITIVE: "(not (= {} 0))",
}
# The most that an optional question may use: lines and resultants, z3's steps and z3's seconds.
_OPTIONAL_TICKS, _OPTIONAL_STEPS, _OPTIONAL_SECONDS = 3000, 100_000, 1.0
# Beyond this many generators the covering is no faster than z3.
_MOST_COVERED = 4
# Loading NumPy takes about as long as this many ticks, so small problems do without it.
_WORK_BEFORE_NUMPY = 300
# At so many ticks of one search in space, products are tried whose degree is higher by so much.
_EXCESS_AT = {0: 1, 15: 2, 120: 3}


class _Refuted(Exception):
    """An identity shows that the search will find nothing."""


class _GivenUp(TimeoutError):
    """An optional question has used up its share."""


def outside_of(cube: Cube) -> Junction:
    return Junction(False, tuple({factor: ANY_SIGN - signs} for factor, signs in cube.items()))


def wall_between(first: Cube, second: Cube) -> Factor | None:
    """A factor of which each sign suits one of the two cubes, though neither allows all."""
    shared = (f for f in first if f in second)
    return next((f for f in shared if first[f] | second[f] == ANY_SIGN), None)


class Reals:
    def __init__(
        self,
        generators: Sequence[sp.Expr],
        assume: Junction,
        remaining: Callable[[], float],
        polynomials: Polynomials | None = None,
    ) -> None:
        """The last generator is epsilon. `remaining` gives the seconds left, or raises."""
        self._names = [f"g{i}" for i in range(len(generators))]
        self._polynomials = polynomials or Polynomials.of(generators)
        self._strata = Strata(self._polynomials)
        self._remaining = remaining
        #: The ticks of all searches so far: a measure of time that is the same in every run.
        self.work = 0
        self._asked_of_z3 = 0
        # A result may be printed from several threads, and printing asks about signs.
        self._lock = threading.RLock()
        self._polynomial = cache(self._polynomial_text)
        self._assume = self._independent_parts(self._tree(assume))
        self._memory = Memory()
        self._polyhedra = Polyhedra(self._polynomials)
        self._products = Products(self._polynomials)
        #: The point that refuted each question; None where an optional one was given up.
        self._found: dict[Hashable, Coordinates | None] = {}
        self._sweeps: dict[Hashable, Sweep] = {}

    def is_plainly_positive(self, polynomial: fmpq_mpoly) -> bool:
        return self._polynomials.is_plainly_positive(polynomial)

    def is_hard(self, *regions: Region) -> bool:
        factors = factors_of(*regions)
        curved = sorted(
            (d for f in factors if (d := f.polynomial.total_degree()) > 1), reverse=True
        )
        return len(curved) > 5 or (len(curved) > 2 and curved[0] * curved[1] > 6)

    def find(
        self, inside: Cube | Junction, outside: Iterable[Cube] = (), *, optional: bool = False
    ) -> Coordinates | None:
        """The coordinates of a point in `inside` and in no cube of `outside`, if there is one.

        An optional search raises TimeoutError once it has used up its share.
        """
        with self._lock:
            return self._find(inside, _relevant(inside, outside), insist=not optional)

    def _find(
        self, inside: Cube | Junction, outside: list[Cube], insist: bool
    ) -> Coordinates | None:
        if self._memory.covers(inside, outside):
            return None
        asked = self._asked_of_z3
        point = self._search(inside, outside, self._effort(insist))
        if point and self._asked_of_z3 > asked and not all(isinstance(c, fmpq) for c in point):
            # Which point z3 finds depends on all that it was asked before. Runs must be repeatable.
            point = self._search(inside, outside, self._effort(insist, afresh=True))
        if point is None:
            return None
        used = self._linked([inside, *outside])
        for generators, part in self._assume:
            if generators.isdisjoint(used):
                if (own := self._point(part, self._effort(insist=True))) is None:
                    return None
                point = [own[i] if i in generators else c for i, c in enumerate(point)]
        return [resolved(point, coordinate) for coordinate in point[:-1]]

    @property
    def is_large(self) -> bool:
        """Whether the problem has taken so long that loading NumPy pays."""
        return self.work >= _WORK_BEFORE_NUMPY

    def is_flat(self, *regions: Region) -> bool:
        """Whether they lie in a plane."""
        return len(self._linked([*regions, *self._assumed(regions)])) <= 2

    def unexplained(self, given: Cube, cube: Cube) -> Cube:
        """Conditions of the cube from which, with those given, its others quickly follow."""
        with self._lock:
            known = self._memory.consequences(given) or dict(given)
            rest, earlier, tick = {}, dict(given), self._effort(insist=True).tick
            for factor, signs in cube.items():
                breach = narrowed(earlier, factor, ANY_SIGN - signs)
                if not (implies(known, {factor: signs}) or self._has_identity(breach, 1, tick)):
                    rest[factor] = signs
                earlier = narrowed(earlier, factor, signs)
            return rest

    def counterexample(self, inside: Cube, other: Cube) -> list[fmpq | None] | None:
        """The rational point, if any, for which `is_empty(inside, [other])` answered False.

        None stands for each generator that has no bearing on the cubes.
        """
        point = self._found.get(_question(inside, _relevant(inside, [other])))
        if not (point and all(isinstance(coordinate, fmpq) for coordinate in point)):
            return None
        used = self._linked([inside, other, *self._assumed([inside, other])])
        return [c if i in used else None for i, c in enumerate(point[:-1])]

    def is_empty(
        self, inside: Cube | Junction, outside: Iterable[Cube] = (), *, insist: bool = False
    ) -> bool:
        """Whether `inside` lies within the cubes `outside`. True is always a proof.

        Unless the caller insists, a hard question may be answered False.
        """
        with self._lock:
            return self._is_empty(inside, _relevant(inside, outside), insist)

    def _is_empty(self, inside: Cube | Junction, outside: list[Cube], insist: bool) -> bool:
        if self._memory.covers(inside, outside):
            return True
        question = _question(inside, outside)
        if question not in self._found or (insist and not self._found[question]):
            try:
                is_hard = self.is_hard(inside, *outside)
                parts = self._parts(inside, outside, insist) if is_hard else None
                if parts is not None and all(parts):
                    self._memory.add(inside, outside)
                    return True
                if parts is None or len(outside) > 1:
                    if (point := self._search(inside, outside, self._effort(insist))) is None:
                        return True
                    self._found[question] = point
            except _GivenUp:
                self._found[question] = None
        # A search looks only at the parts of `assume` that bear on the region.
        return insist and self._is_void

    @cached_property
    def _is_void(self) -> bool:
        return self.find({}) is None

    def _parts(
        self, inside: Cube | Junction, outside: list[Cube], insist: bool
    ) -> Iterable[bool] | None:
        """The answers to smaller questions, which settle this one if all are True."""
        if isinstance(inside, dict) and len(outside) == 1:
            # In a plane, one search for all the ways out costs little more than that for one.
            if len(outside[0]) == 1 or self.is_flat(inside, *outside):
                return None
            return (self.is_empty(cube, insist=insist) for cube in breaches(inside, outside[0]))
        if isinstance(inside, dict) and len(outside) == 2 and (wall := wall_between(*outside)):
            return (
                self.is_empty(narrowed(inside, wall, c[wall]), [c], insist=insist) for c in outside
            )
        # The cases cover what their cells cover.
        rest = self._memory.still_to_cover(inside, outside) if outside else None
        effort = self._effort(insist)
        return (
            None
            if rest is None
            else (self._search(c, _relevant(c, outside), effort) is None for c in rest)
        )

    def _tree(self, region: Region) -> Tree:
        return mapped(region, self._polynomials.literal)

    def _independent_parts(self, assume: Tree) -> list[tuple[frozenset[int], Tree]]:
        """Conditions that share no generator, each with its generators."""
        members = [assume]
        if assume.every:
            members = [*(literal(f, signs) for f, signs in assume.signs.items()), *assume.subtrees]
        parts: list[tuple[frozenset[int], Tree]] = []
        for member in members:
            own = frozenset(self._strata.used(factors_of(member)))
            linked = [part for part in parts if part[0] & own]
            parts = [part for part in parts if not part[0] & own]
            whole = joined(True, [*(tree for _, tree in linked), member])
            parts.append((own.union(*(generators for generators, _ in linked)), whole))
        return parts

    def _linked(self, regions: Sequence[Region]) -> set[int]:
        return set(self._strata.used(factors_of(*regions)))

    def _assumed(self, regions: Sequence[Region]) -> list[Tree]:
        """The parts of `assume` that bear on the regions."""
        used = self._linked(regions) if self._assume else set()
        return [part for generators, part in self._assume if generators & used or not generators]

    def _effort(self, insist: bool, afresh: bool = False) -> Effort:
        ticks = iter(range(_OPTIONAL_TICKS))

        def tick() -> None:
            self._remaining()
            self.work += 1
            if not insist and next(ticks, None) is None:
                raise _GivenUp

        return Effort(tick, partial(self._ask_z3, insist=insist, afresh=afresh))

    def _search(
        self, inside: Cube | Junction, outside: list[Cube], effort: Effort
    ) -> Coordinates | None:
        point = self._sought(inside, outside, effort)
        if point is None:
            self._memory.add(inside, outside)
        return point

    def _sought(
        self, inside: Cube | Junction, outside: list[Cube], effort: Effort
    ) -> Coordinates | None:
        assumed = self._assumed([inside, *outside])
        within = joined(True, [self._tree(inside), *assumed])
        region = self._less(within, outside)
        with suppress(TooMany):
            point = self._polyhedra.candidate(region, effort.tick)
            # A point on a border gives a thin cell, so beside other cells it is the last resort.
            if point is None or (holds_strictly if outside else holds_at)(region, point):
                return point
        if len(outside) > 1 and self._suits_strata(within, *outside):
            with suppress(Coincidence, TooLarge):
                return self._uncovered((key_of(inside), *map(id, assumed)), within, outside, effort)
        return self._point(region, effort)

    def _less(self, region: Tree, cubes: Iterable[Cube]) -> Tree:
        return propagated(joined(True, [region, *(self._tree(outside_of(c)) for c in cubes)]))

    def _suits_strata(self, *regions: Region) -> bool:
        size = len(self._linked(regions))
        return size <= 3 or (size <= _MOST_COVERED and self.is_hard(*regions))

    def _point(self, region: Tree, effort: Effort) -> Coordinates | None:
        if self._suits_strata(region):
            try:
                return self._strata.point(region, self._with_products(region, effort))
            except _Refuted:
                return None
            except (Coincidence, TooLarge):
                pass
        return effort.ask_z3(region)

    def _with_products(self, region: Tree, effort: Effort) -> Effort:
        """The longer the search takes, the larger the identities that are tried beside it."""
        is_curved = sum(factor.polynomial.total_degree() > 1 for factor in region.signs) > 1
        is_solid = region.every and not (region.subtrees or equations(region))
        if not (self.is_large and is_curved and is_solid):
            return effort
        # In a plane the search is about as quick as a larger identity.
        ticks, schedule = count(), {0: 1} if self.is_flat(region) else _EXCESS_AT

        def tick() -> None:
            effort.tick()
            excess = schedule.get(next(ticks))
            if excess and self._has_identity(region.signs, excess, effort.tick):
                raise _Refuted

        return effort._replace(tick=tick)

    def _has_identity(self, cube: Cube, excess: int, tick: Callable[[], object]) -> bool:
        """Whether `Products` shows the cube to be empty."""
        if core := self.is_large and self._products.core(cube, excess, tick):
            self._memory.add(core, [])
        return bool(core)

    def _uncovered(
        self, key: Hashable, within: Tree, outside: list[Cube], effort: Effort
    ) -> Coordinates | None:
        """A point outside the closed cubes, or else on a border that one of them leaves out."""
        trees = [tree for cube in outside if (tree := self._tree(cube)) is not NOTHING]
        if equations(within) or any(tree.subtrees or not tree.every for tree in trees):
            return self._strata.point(self._less(within, outside), effort)
        outside = [tree.signs for tree in trees]
        if key not in self._sweeps:
            # Along the generator of the least degree, the slopes are simplest.
            *_, axis = 0, *self._strata.used(factors_of(within, *outside))
            self._sweeps[key] = Sweep(self._strata, self._polynomials, within, axis)
        if point := self._sweeps[key].uncovered_point(outside, effort):
            return point
        closed = [{f: signs | NULL for f, signs in cube.items()} for cube in outside]
        region = self._less(within, closed)
        search = self._strata.point if equations(region) else self._strata.border_point
        if point := search(region, effort):
            return point
        for cube, closure in zip(outside, closed, strict=True):
            for border in (f for f, signs in cube.items() if not signs & NULL):
                rim = {**closure, border: NULL}
                if any(implies(rim, other) for other in outside) or self.is_empty(rim):
                    continue
                if point := self._off(joined(True, [Tree(True, rim), within]), outside, effort):
                    return point
        return None

    def _off(self, region: Tree, cubes: list[Cube], effort: Effort) -> Coordinates | None:
        """A point of a small region in none of the cubes. Only those it meets are taken away."""
        met: list[Cube] = []
        while point := self._point(self._less(region, met), effort):
            try:
                numbers = in_one_field([resolved(point, coordinate) for coordinate in point])
            except Obstacle:
                return self._point(self._less(region, cubes), effort)
            if not (holding := [cube for cube in cubes if holds_at(Tree(True, cube), numbers)]):
                return point
            met += holding
        return None

    def _ask_z3(self, region: Tree, *, insist: bool, afresh: bool) -> Coordinates | None:
        if region is NOTHING:
            return None
        point: Coordinates = [fmpq(1)] * len(self._names)
        if not (used := sorted(self._linked([region]))):
            return point
        self._asked_of_z3 += 1
        names = [self._names[i] for i in used]
        positive = (f"(> {self._names[i]} 0)" for i in used if self._polynomials.is_positive[i])
        question = f"(assert (and {' '.join(positive)} {self._text(region)}))"
        seconds, steps = (math.inf, 0) if insist else (_OPTIONAL_SECONDS, _OPTIONAL_STEPS)
        try:
            seconds = min(seconds, self._remaining())
            values = smt.solution(names, question, seconds, steps=steps, afresh=afresh)
        except smt.Unknown:
            self._remaining()
            raise TimeoutError if insist else _GivenUp from None
        if values is None:
            return None
        for index, value in zip(used, values, strict=True):
            point[index] = value
        return point

    def _text(self, region: Tree) -> str:
        members = [_SMT[signs].format(self._polynomial(f)) for f, signs in region.signs.items()]
        members += map(self._text, region.subtrees)
        return f"({'and true' if region.every else 'or false'} {' '.join(members)})"

    def _polynomial_text(self, factor: Factor) -> str:
        """An irreducible factor has whole coefficients."""
        terms = []
        for powers, c in factor.polynomial.terms():
            symbols = "".join(f" {x}" * int(k) for x, k in zip(self._names, powers, strict=True))
            terms.append(f"(* 1 {c if c > 0 else f'(- {-c})'}{symbols})")
        return f"(+ 0 {' '.join(terms)})"


def _question(inside: Cube | Junction, outside: list[Cube]) -> Hashable:
    return key_of(inside), frozenset(map(frozen, outside))


def _relevant(inside: Cube | Junction, outside: Iterable[Cube]) -> list[Cube]:
    """The cubes that do not plainly miss `inside`."""
    known = inside if isinstance(inside, dict) else {}
    return [c for c in outside if all(known.get(f, ANY_SIGN) & signs for f, signs in c.items())]

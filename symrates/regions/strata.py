"""A point of a hard region: in its interior, or else on one of the borders that it includes.

`Covering` searches the interior. A border that is linear in some generator is solved for it, which
leaves a region of one dimension less. So is a remainder of two borders. z3 is asked only about the
points at which neither can be done.

Most borders need no search. If the polynomials that vanish at a point of the region have
independent gradients, a small step makes all their inequalities strict, so there is an interior.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import combinations, islice, permutations, product
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mpoly, fmpq_poly

from symrates.growth.exponents import ANY_SIGN, NEGATIVE, NULL, POSITIVE, Factor
from symrates.obstacles import Obstacle
from symrates.regions.algebraic import Algebraic, Quotient, in_one_field, resolved
from symrates.regions.corners import contains
from symrates.regions.covering import Covering
from symrates.regions.polynomials import Polynomials, TooLarge, by_powers, check_size, resultant
from symrates.regions.roots import Root, RootOf, real_roots
from symrates.regions.trees import (
    ALL,
    NOTHING,
    Tree,
    equations,
    factors_of,
    holds_strictly,
    joined,
    literal,
    literals,
    mapped,
    propagated,
)

Coordinates = list[Any]
# Each coefficient of a widened polynomial moves by one part in this many.
_WIDENING = 4096


class Effort(NamedTuple):
    """What one question may use. Either call may raise, and so end the search."""

    tick: Callable[[], object]
    ask_z3: Callable[[Tree], Coordinates | None]


class Strata:
    def __init__(self, polynomials: Polynomials) -> None:
        self._polynomials = polynomials
        #: The number of generators.
        self.size = len(polynomials.is_positive)
        self._covering = cache(partial(Covering, polynomials))
        self._restricted = cache(self._restricted_literal)
        self._widened = cache(self._widened_literal)
        self._roots = cache(self._real_roots)

    def used(self, factors: Iterable[Factor]) -> list[int]:
        """The generators that stand in the factors, those of the highest degree first."""
        columns = zip(*map(self._polynomials.degrees, set(factors)), strict=True)
        weights = [(max(column), sum(column)) for column in columns]
        used = [index for index, weight in enumerate(weights) if any(weight)]
        return sorted(used, key=weights.__getitem__, reverse=True)

    def point(self, region: Tree, effort: Effort) -> Coordinates | None:
        """A generator that does not stand in the region is given the value 1."""
        region = propagated(region)
        for _ in factors_of(region):
            effort.tick()
        surfaces = sorted(equations(region), key=self._difficulty)
        if surfaces and 1 in self._polynomials.degrees(surfaces[0]):
            return self._solved_for(surfaces[0], region, effort)
        if len(surfaces) > 1:
            return self._meeting_point(surfaces[0], surfaces[1], region, effort)
        weak = self.used(f for f, signs in literals(region) if signs & NULL)
        if len(weak) > 2 and not (surfaces or region.subtrees):
            # If a slightly wider open region is empty too, the borders need no search.
            found = self.interior_point(mapped(region, self._widened), effort)
            if found is None or holds_strictly(region, found):
                return found
        return self.interior_point(region, effort) or self.border_point(region, effort)

    def _widened_literal(self, factor: Factor, signs: int) -> Tree:
        if not signs & NULL:
            return literal(factor, signs)
        polynomial = factor.polynomial
        ring = polynomial.context()
        margin = ring.from_dict({powers: abs(c) for powers, c in polynomial.terms()})
        margin = margin if self._polynomials.is_plainly_positive(margin) else ring.constant(1)
        side = 1 if signs & POSITIVE else -1
        return (
            self._polynomials.signed(polynomial * side * _WIDENING + margin, POSITIVE)
            if signs != NULL
            else ALL
        )

    def interior_point(self, region: Tree, effort: Effort) -> Coordinates | None:
        """Within its surface, if the region has an equation. With two it has no interior."""
        if region is NOTHING or len(equations(region)) > 1:
            return None
        point: Coordinates = [fmpq(1)] * self.size
        if order := self.used(factors_of(region)):
            if on_surface := self.used(equations(region)):
                order.sort(key=on_surface[-1].__eq__)
            found = self._covering(tuple(order)).interior_point(region, effort.tick)
            if found is None:
                return None
            for index in order:
                point[index] = _coordinate(found[index])
        return point

    def border_point(self, region: Tree, effort: Effort) -> Coordinates | None:
        """A point of a region in which `interior_point` found none."""
        surfaces = equations(region)
        sides: dict[Factor, int] = {}
        for factor, signs in literals(region):
            if signs & NULL and factor not in surfaces:
                sides[factor] = sides.get(factor, ANY_SIGN) & signs
        # From these borders no step to one side keeps all the conditions.
        borders = [factor for factor, signs in sides.items() if signs == NULL]
        weak = sorted((f for f, signs in sides.items() if signs != NULL), key=self._difficulty)
        weak += surfaces
        if len(self.used(weak)) > 1:
            if len(plane := self.used(factors_of(region))) > 2:
                borders += weak[:-1]
                found = self._singular_point(weak[-1], region, effort)
            else:
                found = self._special_point(weak, plane, region, effort)
            if found:
                return found
        for border in borders:
            if found := self.point(joined(True, [region, literal(border, NULL)]), effort):
                return found
            region = propagated(joined(True, [region, literal(border, NEGATIVE | POSITIVE)]))
        return None

    def _singular_point(self, border: Factor, region: Tree, effort: Effort) -> Coordinates | None:
        polynomials = self._polynomials
        slopes = [border.polynomial.derivative(i) for i in self.used([border])]
        flat = [region, literal(border, NULL), *(polynomials.signed(s, NULL) for s in slopes)]
        # One factor at a time gives a second equation, or the same question would be asked again.
        for factor, _ in polynomials.factorise(slopes[-1])[1]:
            if point := self.point(
                joined(True, [*flat, polynomials.literal(factor, NULL)]), effort
            ):
                return point
        return None

    def _special_point(
        self, curves: list[Factor], plane: list[int], region: Tree, effort: Effort
    ) -> Coordinates | None:
        """A point of the region where plane curves are singular, touch, or meet in threes."""
        first, second = plane
        if not (across := self._special_values(curves, second, effort)):
            return None
        corners = product(across, self._special_values(curves, first, effort))
        return self._among(({first: x, second: y} for x, y in corners), region, effort)

    def _among(
        self, corners: Iterable[dict[int, Root]], region: Tree, effort: Effort
    ) -> Coordinates | None:
        for corner in corners:
            if contains(region, corner, effort.tick):
                return [
                    _coordinate(corner[i]) if i in corner else fmpq(1) for i in range(self.size)
                ]
        return None

    def _special_values(self, curves: list[Factor], index: int, effort: Effort) -> list[Root]:
        """With one generator eliminated, a special point counts twice among the resultants."""
        polynomials = self._polynomials
        slanted = [f for f in curves if polynomials.degrees(f)[index]]
        counts = Counter(f for f in curves if f not in slanted)
        for factor in slanted:
            counts.update(dict(polynomials.discriminant(factor, index)[1]))
        for first, second in combinations(slanted, 2):
            effort.tick()
            counts.update(dict(polynomials.resultant(first, second, index)[1]))
        return [root for line, count in counts.items() if count > 1 for root in self._roots(line)]

    def _real_roots(self, line: Factor) -> list[Root]:
        """Of a factor in one generator."""
        if self._polynomials.has_fixed_sign(line):
            return []
        (index,) = self.used([line])
        values = [c.leading_coefficient() if c else 0 for c in by_powers(line.polynomial, index)]
        is_positive = self._polynomials.is_positive[index]
        return real_roots(fmpq_poly(values).numer(), line, positive=is_positive, tick=int)

    def _difficulty(self, border: Factor) -> tuple[bool, int]:
        return 1 not in self._polynomials.degrees(border), len(border.polynomial)

    def _solved_for(self, border: Factor, region: Tree, effort: Effort) -> Coordinates | None:
        """A point of a region that lies on a border which is linear in some generator."""
        linear = [i for i, degree in enumerate(self._polynomials.degrees(border)) if degree == 1]
        index = min(linear, key=lambda i: border.polynomial.derivative(i).total_degree())
        if point := self._where_slanted(border, index, region, effort):
            return point
        # Where the slope vanishes, the border is the whole line on which the rest does too.
        off_it = mapped(region, lambda f, signs: ALL if f is border else literal(f, signs))
        return self.point(joined(True, [off_it, self._upright(border, index)]), effort)

    def _upright(self, border: Factor, index: int) -> Tree:
        parts = by_powers(border.polynomial, index)
        return joined(True, (self._polynomials.signed(part, NULL) for part in parts[::-1]))

    def _where_slanted(
        self, border: Factor, index: int, region: Tree, effort: Effort
    ) -> Coordinates | None:
        """A point of the region at which the border can be solved for the generator."""
        rest, slope = by_powers(border.polynomial, index)
        conditions = [mapped(region, partial(self._restricted, border, index))]
        conditions.append(self._polynomials.signed(slope, NEGATIVE | POSITIVE))
        if self._polynomials.is_positive[index]:
            conditions.append(self._polynomials.signed(rest * slope, NEGATIVE))
        if point := self.point(joined(True, conditions), effort):
            if all(isinstance(coordinate, fmpq) for coordinate in point):
                point[index] = -rest(*point) / slope(*point)
            else:
                point[index] = Quotient(-rest, slope)
        return point

    def _by_shadows(
        self, first: Factor, second: Factor, region: Tree, effort: Effort
    ) -> Coordinates | None:
        """A point of a region that lies on two surfaces, neither of which is linear in a generator.

        Along an axis their meeting casts a shadow, the zeros of the resultant. Over all but a few
        points of the shadow, a linear remainder gives the missing coordinate. Those points are
        tried along a second axis. What fails along both is singular, and is left to z3.
        """
        polynomials, used = self._polynomials, self.used([first, second])
        remainders = ((i, polynomials.linear_remainder(first, second, i)) for i in reversed(used))
        #: For some generators, a polynomial in that one alone which vanishes on what is left.
        left: dict[int, fmpq_mpoly] = {}
        for index, line in islice(((i, line) for i, line in remainders if line), 2):
            for shadow, _ in polynomials.resultant(first, second, index)[1]:
                above = joined(True, [region, polynomials.literal(shadow, NULL)])
                if point := self._where_slanted(line, index, above, effort):
                    return point
            region = joined(True, [region, self._upright(line, index)])
            rest, slope = by_powers(line.polynomial, index)
            for kept, other in permutations(set(used) - {index}):
                if rest and max(rest.degrees()[other], slope.degrees()[other]) > 0:
                    own = resultant(rest, slope, other)
                    left[kept] = own.gcd(left.get(kept, own))
        roots = (polynomials.signed(polynomial, NULL) for polynomial in left.values())
        return effort.ask_z3(joined(True, [*roots, region]))

    def _meeting_point(
        self, curve: Factor, other: Factor, region: Tree, effort: Effort
    ) -> Coordinates | None:
        plane = self.used([curve, other])
        if len(plane) == 3:
            return self._by_shadows(curve, other, region, effort)
        if len(plane) != 2:
            # On a line, two irreducible factors have no root in common.
            return None if len(plane) == 1 else effort.ask_z3(region)
        first, second = plane
        pairs = product(*(self._meetings(curve, other, index) for index in (second, first)))
        corners = ({first: x, second: y} for x, y in pairs)
        if len(self.used(factors_of(region))) == 2:
            return self._among(corners, region, effort)
        flat = {f: signs for f, signs in region.signs.items() if set(self.used([f])) <= set(plane)}
        for corner in corners:
            if contains(Tree(True, flat), corner, effort.tick) and (
                found := self._above(corner, region, effort)
            ):
                return found
        return None

    def _above(self, corner: dict[int, Root], region: Tree, effort: Effort) -> Coordinates | None:
        """A point of the region with two coordinates given. One root stands in for the two."""
        try:
            numbers = in_one_field([_coordinate(root) for root in corner.values()])
        except Obstacle:
            raise TooLarge from None
        ring = next(iter(region.signs)).polynomial.context()
        # The root is a sum of positive multiples of the two, so it is positive if both are.
        slot = min(corner, key=self._polynomials.is_positive.__getitem__)
        values, x = list(ring.gens()), ring.gen(slot)

        def in_ring(polynomial: Any) -> fmpq_mpoly:
            return sum((c * x**k for k, c in enumerate(polynomial.coeffs())), ring.constant(0))

        modulus, conditions = fmpq_poly([0, 1]), []
        for index, number in zip(corner, numbers, strict=True):
            values[index] = in_ring(
                fmpq_poly([number]) if isinstance(number, fmpq) else number.element
            )
        if isinstance(numbers[0], Algebraic):
            root = numbers[0].root
            modulus = fmpq_poly(root.polynomial)
            bounds = (in_ring(modulus), NULL), (x - root.low, POSITIVE), (x - root.high, NEGATIVE)
            conditions = [
                self._polynomials.signed(polynomial, signs) for polynomial, signs in bounds
            ]

        def substituted(factor: Factor, signs: int) -> Tree:
            effort.tick()
            powers = by_powers(factor.polynomial.compose(*values), slot)
            reduced = (
                c * in_ring(fmpq_poly([0] * k + [1]) % modulus) for k, c in enumerate(powers)
            )
            return self._polynomials.signed(sum(reduced, ring.constant(0)), signs)

        point = self.point(joined(True, [mapped(region, substituted), *conditions]), effort)
        if point:
            point = [resolved(point, coordinate) for coordinate in point]
            for index, root in corner.items():
                point[index] = _coordinate(root)
        return point

    def _meetings(self, curve: Factor, other: Factor, index: int) -> list[Root]:
        """Values that include the other coordinate of each point where two plane curves meet."""
        lines = [f for f in (curve, other) if not self._polynomials.degrees(f)[index]][:1]
        lines = lines or [f for f, _ in self._polynomials.resultant(curve, other, index)[1]]
        return [root for line in lines for root in self._roots(line)]

    def _restricted_literal(self, border: Factor, index: int, factor: Factor, signs: int) -> Tree:
        """The condition once the border is solved for a generator, where its slope is not 0."""
        polynomials = self._polynomials
        if not (degree := polynomials.degrees(factor)[index]):
            return literal(factor, signs)
        rest, slope = by_powers(border.polynomial, index)
        value = slope * 0
        for power, coefficient in enumerate(reversed(by_powers(factor.polynomial, index))):
            check_size(value := value * -rest + coefficient * slope**power)
        unit, factors = polynomials.factorise(value)
        if degree % 2 and unit:
            sign, below = polynomials.factorise(slope)
            powers = Counter(dict(factors))
            powers.update(dict(below))
            unit, factors = unit * sign, list(powers.items())
        return polynomials.where((unit, factors), signs)


def _coordinate(root: fmpq | Root) -> fmpq | RootOf:
    if isinstance(root, fmpq):
        return root
    if root.low is root.high:
        return root.low
    every = real_roots(root.polynomial, None, positive=False, tick=int)
    position = sum(other.is_below(root.low) for other in every)
    return RootOf(tuple(map(int, root.polynomial.coeffs())), position)

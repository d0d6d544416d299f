"""One point of the parameter space, which remembers the signs that an argument relied on.

The engine argues at a single point with the parameters left as symbols. Each sign it needs is read
off at the point and written into `cube`, so the same argument holds on the whole cube.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import sympy as sp
from flint import fmpq

from symrates.growth.exponents import (
    NULL,
    POSITIVE,
    SINGLE_SIGNS,
    ZERO,
    Cube,
    Exponent,
    Factor,
    Junction,
    RationalFunction,
    by_powers_of_epsilon,
    has_epsilon,
)
from symrates.growth.forms import Form, Order, Variable, leaves_of
from symrates.growth.rows import Row
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.plain import plain
from symrates.regions.algebraic import evaluated
from symrates.regions.atoms import is_rational_power
from symrates.regions.space import Space, bit, intersection, mirror
from symrates.regions.trees import sign_bit

# Numerical stand-ins for epsilon and for the ratio of one level to the next. They steer the search
# alone: every result is verified with the true orderings.
_EPSILON = fmpq(1, 2**64)
_level = cache(fmpq(2**640).__pow__)

NumericForm = tuple[dict[Variable, Any], Any]


class _Signs(dict[Factor, int]):
    """The bit of each factor's sign at some values, worked out when it is first looked up."""

    def __init__(self, values: Sequence[Any]) -> None:
        self._values = values

    def __missing__(self, factor: Factor) -> int:
        sign = self[factor] = sign_bit(evaluated(factor.polynomial, self._values))
        return sign


class Point:
    def __init__(self, space: Space, coordinates: Sequence[Any]) -> None:
        """`coordinates` are all `fmpq`, or all `Algebraic`."""
        self.space, self.coordinates = space, list(coordinates)
        self._values = *coordinates, _EPSILON
        self.is_rational = set(map(type, coordinates)) <= {fmpq}
        self.zero = ZERO if self.is_rational else coordinates[0] * 0
        self.cube: Cube = {}
        self._bits = _Signs(self._values)
        self._rows: dict[int, tuple[Row, NumericForm]] = {}

    def fork(self) -> Point:
        """The same point with nothing remembered, for an attempt that may be thrown away."""
        twin = object.__new__(Point)
        twin.__dict__.update(self.__dict__, cube={})
        return twin

    def moved(self, coordinates: Sequence[fmpq | None]) -> Point:
        """Another rational point. None keeps a coordinate."""
        pairs = zip(self.coordinates, coordinates, strict=True)
        return Point(self.space, [old if new is None else new for old, new in pairs])

    def remember(self, cube: Cube) -> None:
        for factor, signs in cube.items():
            if self.space.known(factor) & ~signs:
                self.cube[factor] = self.cube.get(factor, signs) & signs

    def lies_in(self, region: Cube | Junction) -> bool:
        if isinstance(region, Junction):
            return (all if region.every else any)(map(self.lies_in, region.members))
        for factor, signs in region.items():  # noqa: SIM110, since a loop is twice as fast
            if not signs & self._bits[factor]:
                return False
        return True

    def breaks(self, cube: Cube) -> Cube:
        """The conditions that it does not meet."""
        return {factor: signs for factor, signs in cube.items() if not signs & self._bits[factor]}

    def cube_in(self, region: Cube | Junction) -> Cube:
        """A cube that holds the point and lies in the region, as the point does."""
        if not isinstance(region, Junction):
            return region
        met = [self.cube_in(member) for member in region.members if self.lies_in(member)]
        return intersection(*met) if region.every else met[0]

    # Numbers at the point. These remember nothing.

    def value(self, exponent: Exponent) -> Any:
        if not isinstance(exponent, RationalFunction):
            return exponent if self.is_rational else self.zero + exponent
        if exponent.den.is_one():
            return evaluated(exponent.num, self._values)
        if not (below := evaluated(exponent.den, self._values)):
            raise Obstacle("an exponent divides by zero")
        return evaluated(exponent.num, self._values) / below

    def form(self, form: Form) -> NumericForm:
        """The coefficients of the unknowns, and the value of the levels."""
        coefficients, constant = {}, self.zero
        for variable, exponent in form.items():
            if variable.height is not None:
                constant += self.value(exponent) * _level(variable.height)
            elif coefficient := self.value(exponent):
                coefficients[variable] = coefficient
        return coefficients, constant

    def level(self, form: Form) -> Any:
        return self.form(form)[1]

    def row(self, row: Row) -> NumericForm:
        """As `form`. A strict row must hold with the lowest level to spare."""
        if id(row) not in self._rows:
            coefficients, constant = self.form(row.form)
            self._rows[id(row)] = row, (coefficients, constant + int(row.strict))
        return self._rows[id(row)][1]

    def factor_sign(self, factor: Factor) -> int:
        return SINGLE_SIGNS[self._bits[factor]]

    def peek(self, exponent: Exponent) -> int:
        value = self.value(exponent)
        return 1 if value > ZERO else -1 if value else 0

    # Signs that an argument relies on.

    def sign(self, exponent: Exponent) -> int:
        return self._first_sign(self._digits([exponent]))

    def compare(self, form: Form) -> int:
        """The sign of a combination of levels."""
        return self._first_sign(self._digits(self._by_height(form)))

    def are_defined(self, orders: Iterable[Order]) -> bool:
        """Whether no exponent has a pole. One may cancel in a row, so the rows do not show this."""
        exponents = (c for order in orders for leaf in leaves_of(order) for c in leaf.values())
        return all(
            self.sign(self.space.polynomial(exponent.den))
            for exponent in exponents
            if isinstance(exponent, RationalFunction) and not exponent.den.is_one()
        )

    def weak_sign(self, exponent: Exponent) -> int:
        """1 if the exponent is at least 0, else -1 for at most 0."""
        sign = self.peek(exponent) or (1 if self.space.possible_signs(exponent) & POSITIVE else -1)
        # `peek` gives epsilon a value, which may not be small enough.
        return sign if self.is_positive([exponent * sign], strictly=False) else self.sign(exponent)

    def is_positive(self, exponents: Iterable[Exponent], *, strictly: bool) -> bool:
        """Whether the first nonzero exponent is positive; if there is none, `not strictly`.

        Only the answer True is remembered in full.
        """
        digits = self._digits(exponents)
        for i, digit in enumerate(digits):
            sign = self.peek(digit)
            if sign < 0:
                return False
            may_vanish = sign == 0 or self._is_always_positive(digits[i + 1 :], strictly)
            self._rely_on(digit, POSITIVE | NULL if may_vanish else POSITIVE)
            if sign > 0:
                return True
        return not strictly

    def is_negative(self, form: Form, *, strictly: bool) -> bool:
        """As `is_positive`, for a combination of levels."""
        return self.is_positive(self._by_height(-form), strictly=strictly)

    def is_never_positive(self, form: Form) -> bool:
        """Whether `assume` alone keeps a combination of levels at or below 0."""
        return self._is_always_positive(self._by_height(-form), strictly=False)

    def exponent(self, node: sp.Expr) -> Exponent:
        """A constant expression, with each min and max replaced by the member that it selects."""
        return self.space.exponent(node, self._decide)

    def _decide(self, node: sp.Expr) -> Exponent:
        if not isinstance(node, sp.Min | sp.Max):
            # An atom has a value only where each of its arguments has.
            first, *_ = [self.exponent(argument) for argument in node.args]
            if isinstance(node, sp.Pow | sp.log):
                sign = self.sign(first)
                if is_rational_power(node) and sign:
                    return self.space.power(first, int(node.exp))
                is_power = node.is_Pow and (
                    node.exp.is_Integer if sign else self.sign(self.exponent(node.exp)) > 0
                )
                if sign <= 0 and not is_power:
                    raise Undefined(f"the exponent {plain(node)} has no real value")
            return self.space.exponent(node)
        members = [self.exponent(member) for member in node.args]
        direction = -1 if isinstance(node, sp.Min) else 1
        chosen = max(members, key=lambda member: self.value(member) * direction)
        for member in members:
            self.is_positive([(chosen - member) * direction], strictly=False)
        return chosen

    @staticmethod
    def _by_height(form: Form) -> list[Exponent]:
        return [form[v] for v in sorted(form, key=lambda v: v.height or 0, reverse=True)]

    def _digits(self, exponents: Iterable[Exponent]) -> list[Exponent]:
        """Exponents free of epsilon, the first nonzero of which has the same sign."""
        digits = []
        for exponent in exponents:
            if has_epsilon(exponent):
                above, below = (
                    [self.space.polynomial(c) for c in by_powers_of_epsilon(polynomial)]
                    for polynomial in (exponent.num, exponent.den)
                )
                if not (sign := self._first_sign(below)):
                    raise Obstacle("an exponent divides by zero")
                digits += [digit * sign for digit in above]
            elif exponent:
                digits.append(exponent)
        return digits

    def _first_sign(self, digits: list[Exponent]) -> int:
        for digit in digits:
            sign = self.peek(digit)
            self._rely_on(digit, bit(sign))
            if sign:
                return sign
        return 0

    def _is_always_positive(self, digits: list[Exponent], strictly: bool) -> bool:
        for digit in digits:
            signs = self.space.possible_signs(digit)
            if signs != POSITIVE | NULL:
                return signs == POSITIVE
        return not strictly

    def _rely_on(self, digit: Exponent, allowed: int) -> None:
        """Remember signs of factors under which `digit` is defined and has an allowed sign."""
        if not isinstance(digit, RationalFunction):
            return
        unit, factors = self.space.factorise(digit)
        zeros = [(f, power) for f, power in factors if not self.factor_sign(f)]
        crossing = allowed != NULL and len(zeros) == 1 and zeros[0][1] % 2
        cube = {}
        for factor, power in factors:
            sign = self.factor_sign(factor)
            unit *= sign ** abs(power) or 1
            if power < 0 or not allowed & NULL:
                cube[factor] = bit(sign)
            elif sign and power % 2 and (crossing or not zeros):
                cube[factor] = bit(sign) | NULL
        if zeros:
            oriented = allowed if unit > 0 else mirror(allowed)
            cube[zeros[0][0]] = oriented if crossing else NULL
        self.remember(cube)

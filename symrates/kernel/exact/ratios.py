"""Quotients of polynomials in numbered unknowns, in lowest terms."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import lru_cache

from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx

from symrates.obstacles import Obstacle

#: How many unknowns there are. The last generator of the ring is unknown 0, so that a later
#: unknown leads in the order of terms.
SIZE = 64
RING = fmpq_mpoly_ctx.get(("q", SIZE), "lex")
ONE = RING.constant(1)
_GENERATORS = RING.gens()[::-1]
_MOST_TERMS, _HIGHEST_POWER, _HIGHEST_DEGREE = 600, 24, 400


def unknown(index: int) -> fmpq_mpoly:
    if index >= SIZE:
        raise Obstacle("the formula has too many different parts")
    return _GENERATORS[index]


def degrees(polynomial: fmpq_mpoly) -> dict[int, int]:
    """The degree in each unknown that it holds, the latest first."""
    return {SIZE - 1 - i: int(d) for i, d in enumerate(polynomial.degrees()) if d and d > 0}


def grouped(polynomial: fmpq_mpoly, by: Collection[int]) -> list[tuple[fmpq_mpoly, fmpq_mpoly]]:
    """Each monomial in the given unknowns, with its coefficient."""
    places = {SIZE - 1 - index for index in by}
    groups: dict[tuple[int, ...], dict[tuple[int, ...], fmpq]] = {}
    for powers, coefficient in polynomial.terms():
        inside = tuple(p if i in places else 0 for i, p in enumerate(powers))
        outside = tuple(0 if i in places else p for i, p in enumerate(powers))
        groups.setdefault(inside, {})[outside] = coefficient
    return [(RING.from_dict({key: 1}), RING.from_dict(rest)) for key, rest in groups.items()]


class Ratio:
    __slots__ = ("den", "num")

    def __init__(self, num: fmpq_mpoly | fmpq | int, den: fmpq_mpoly = ONE) -> None:
        top = num if isinstance(num, fmpq_mpoly) else RING.constant(num)
        if den.is_zero():
            raise Obstacle("a divisor is 0")
        if not den.is_one():
            common = top.gcd(den) * den.leading_coefficient()
            top, den = top / common, den / common
        if len(top) + len(den) > _MOST_TERMS:
            raise Obstacle("the formula is too long once it is multiplied out")
        self.num: fmpq_mpoly = top
        self.den: fmpq_mpoly = den

    def __add__(self, other: Ratio) -> Ratio:
        return Ratio(self.num * other.den + other.num * self.den, self.den * other.den)

    def __neg__(self) -> Ratio:
        return Ratio(-self.num, self.den)

    def __sub__(self, other: Ratio) -> Ratio:
        return self + -other

    def __mul__(self, other: Ratio | fmpq | int) -> Ratio:
        if isinstance(other, Ratio):
            return Ratio(self.num * other.num, self.den * other.den)
        return Ratio(self.num * other, self.den)

    def __truediv__(self, other: Ratio) -> Ratio:
        return Ratio(self.num * other.den, self.den * other.num)

    def __pow__(self, power: int) -> Ratio:
        is_sum = len(self.num) > 1 or len(self.den) > 1
        if abs(power) > (_HIGHEST_POWER if is_sum else 2000):
            raise Obstacle("a power is too high to multiply out")
        if not is_sum or abs(power) < 2:
            top, bottom = (self.num, self.den) if power >= 0 else (self.den, self.num)
            return Ratio(top ** abs(power), bottom ** abs(power))
        # One factor at a time, so that a long result is refused before it is built.
        step = 1 if power > 0 else -1
        return self ** (power - step) * self**step

    def __bool__(self) -> bool:
        return not self.num.is_zero()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ratio) and self.num == other.num and self.den == other.den

    def __hash__(self) -> int:
        return hash((str(self.num), str(self.den)))

    def __repr__(self) -> str:
        return f"({self.num})/({self.den})"

    @property
    def number(self) -> fmpq | None:
        if not (self.num.is_constant() and self.den.is_one()):
            return None
        return self.num.leading_coefficient() if self else fmpq(0)

    @property
    def unknowns(self) -> list[int]:
        return sorted({*degrees(self.num), *degrees(self.den)}, reverse=True)

    def factors(self) -> tuple[fmpq, list[tuple[fmpq_mpoly, int]]]:
        """A number, and irreducible polynomials with their powers."""
        (top, above), (bottom, below) = _factors(Ratio(self.num)), _factors(Ratio(self.den))
        return top / bottom, [*above, *((factor, -power) for factor, power in below)]


@lru_cache(maxsize=4096)
def _factors(whole: Ratio) -> tuple[fmpq, tuple[tuple[fmpq_mpoly, int], ...]]:
    polynomial = whole.num
    if polynomial.is_zero():
        return fmpq(0), ()
    if len(polynomial) == 1:
        powers = tuple((unknown(index), k) for index, k in degrees(polynomial).items())
        return polynomial.leading_coefficient(), powers
    # No deadline can stop FLINT, which may take minutes over a high degree.
    if (polynomial / polynomial.term_content()).total_degree() > _HIGHEST_DEGREE:
        raise Obstacle("a polynomial has too high a degree")
    unit, factors = polynomial.factor()
    return unit, tuple((factor, int(power)) for factor, power in factors)


def combination(target: fmpq_mpoly, basis: Sequence[fmpq_mpoly]) -> list[fmpq] | None:
    """Rational weights with which the basis sums to the target."""
    columns = [polynomial.to_dict() for polynomial in (*basis, target)]
    rows = dict.fromkeys(powers for column in columns for powers in column)
    weights = [fmpq(0)] * len(basis)
    if rows:
        matrix, rank = fmpq_mat([[column.get(row, 0) for column in columns] for row in rows]).rref()
        for row in matrix.tolist()[:rank]:
            pivot = next(i for i, entry in enumerate(row) if entry)
            if pivot == len(basis):
                return None
            weights[pivot] = row[-1]
    return weights

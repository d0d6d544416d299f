"""The exact signs of polynomials at a point whose coordinates are roots.

The roots are narrowed until a value is seen to have a sign, or is smaller than any nonzero value
can be, by Liouville's inequality.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from itertools import accumulate
from operator import mul

from flint import arb, fmpq_mpoly

from symrates.growth.exponents import ANY_SIGN, NEGATIVE, NULL, POSITIVE, Factor
from symrates.precision import precision
from symrates.regions.polynomials import TooLarge
from symrates.regions.roots import Root
from symrates.regions.trees import Tree

_FIRST_BITS, _MOST_BITS, _SPARE_BITS = 24, 50_000, 64


def contains(region: Tree, corner: Mapping[int, Root], tick: Callable[[], object]) -> bool:
    """`corner` gives each generator of the region as a root of an irreducible polynomial."""
    signs: dict[Factor, int] = {}

    def holds(tree: Tree, bits: int, *, surely: bool) -> bool:
        for factor, allowed in tree.signs.items():
            if factor not in signs and (sign := _sign(factor, corner, bits)) != ANY_SIGN:
                signs[factor] = sign
            possible = signs.get(factor, ANY_SIGN)
            if (not possible & ~allowed if surely else bool(possible & allowed)) != tree.every:
                return not tree.every
        return (all if tree.every else any)(holds(s, bits, surely=surely) for s in tree.subtrees)

    bits = _FIRST_BITS
    while bits <= _MOST_BITS:
        tick()
        for root in corner.values():
            root.narrow(bits)
        if not holds(region, bits, surely=False):
            return False
        if holds(region, bits, surely=True):
            return True
        bits *= 3
    raise TooLarge


def _sign(factor: Factor, corner: Mapping[int, Root], bits: int) -> int:
    """ANY_SIGN if the roots are not yet narrow enough."""
    polynomial = factor.polynomial
    with precision(bits + _SPARE_BITS):
        value = _enclosure(polynomial, corner)
    if not value.contains(0):
        return POSITIVE if value > 0 else NEGATIVE
    # A nonzero f(x, y), with whole coefficients, is at least 1/(L(f) * H(x)^i * H(y)^j)^d. Here L
    # sums the sizes of the coefficients, d bounds the degree of the field, i and j are the degrees
    # of f, and the height of x to the power of its degree is at most L of its polynomial.
    field = math.prod(root.polynomial.degree() for root in corner.values())
    gap = field * int(sum(map(abs, polynomial.coeffs()))).bit_length()
    for index, root in corner.items():
        length = int(sum(map(abs, root.polynomial.coeffs()))).bit_length()
        gap += field // root.polynomial.degree() * int(polynomial.degrees()[index]) * length
    return NULL if abs(value) < arb((1, -gap)) else ANY_SIGN


def _enclosure(polynomial: fmpq_mpoly, corner: Mapping[int, Root]) -> arb:
    powers = {}
    for index, root in corner.items():
        ball = arb(root.low).union(arb(root.high))
        powers[index] = [*accumulate([ball] * polynomial.degrees()[index], mul, initial=arb(1))]
    terms = (
        math.prod((own[degrees[index]] for index, own in powers.items()), start=arb(coefficient))
        for degrees, coefficient in polynomial.terms()
    )
    return sum(terms, arb(0))

"""The exact signs of polynomials at a point whose coordinates are roots.

The roots are narrowed until a value is seen to have a sign, or is smaller than any nonzero value
can be, by Liouville's inequality.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping

from flint import fmpq

from symrates.growth.exponents import ANY_SIGN, NEGATIVE, NULL, POSITIVE, Factor
from symrates.regions.polynomials import TooLarge
from symrates.regions.roots import Root
from symrates.regions.trees import Tree

_FIRST_BITS, _MOST_BITS = 24, 50_000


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
    ring = polynomial.context()
    near, width = [fmpq(0)] * ring.nvars(), fmpq(1, 1 << bits)
    for index, root in corner.items():
        near[index] = root.low
    value = polynomial(*near)
    # No term moves farther within the box than it does when every coordinate moves away from 0.
    majorant = ring.from_dict({powers: abs(c) for powers, c in polynomial.terms()})
    error = majorant(*(abs(c) + width for c in near)) - majorant(*map(abs, near))
    if abs(value) > error:
        return POSITIVE if value > 0 else NEGATIVE
    # A nonzero f(x, y), with whole coefficients, is at least 1/(L(f) * H(x)^i * H(y)^j)^d. Here L
    # sums the sizes of the coefficients, d bounds the degree of the field, i and j are the degrees
    # of f, and the height of x to the power of its degree is at most L of its polynomial.
    field = math.prod(root.polynomial.degree() for root in corner.values())
    gap = field * int(sum(majorant.coeffs())).bit_length()
    for index, root in corner.items():
        length = int(sum(map(abs, root.polynomial.coeffs()))).bit_length()
        gap += field // root.polynomial.degree() * int(polynomial.degrees()[index]) * length
    return NULL if 2 * error * (1 << gap) < 1 else ANY_SIGN

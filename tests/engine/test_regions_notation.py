"""A region is printed in the atoms of its space, so that it reads back as the same region."""

import sympy as sp

from symrates.deadline import Deadline
from symrates.regions.notation import polynomial_expression
from symrates.regions.space import Space


def test_roots_of_one_number_are_not_multiplied_out():
    space = Space([sp.root(2, 4), sp.root(8, 4)], [], Deadline(60))
    first, second, _ = space.ring.gens()
    written = polynomial_expression(first * second, space.generators)
    assert space.exponent(written).num == first * second

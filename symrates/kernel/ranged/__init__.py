"""Sums, products, integrals, suprema and infima, up to constant factors. See docs/sums.md.

pieces.py    empty and negative ranges, and ranges on which the body has a zero
span.py      the ends and the length of one piece
inside.py    the body as an exact term, with one sign on the piece
body.py      its shape: one rule for each operator
shapes.py    shapes, which are maxima of minima of monomials
totals.py    the variable to plot a shape against, and what exponentials cut off
windows.py   the integral and the peak of one minimum of monomials
sizes.py     arithmetic up to constant factors
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from symrates.growth.terms import Term
    from symrates.kernel.algebra import Algebra
    from symrates.problem.operators import Ranged


def size_of(algebra: Algebra, node: Ranged) -> Term:
    """A term with the sign of the node, and within constant factors of it."""
    # The rules subclass Algebra, which imports this module; most problems need none of them.
    from symrates.kernel.ranged import rules

    return rules.size_of(algebra, node)

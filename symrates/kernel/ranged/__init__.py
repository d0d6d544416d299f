"""Sums, products, integrals, suprema and infima, up to constant factors. See docs/sums.md.

    rules.py       the order of each kind of node, and what divergence means
    pieces.py      empty and negative ranges, and ranges on which the body has a zero
    span.py        the ends and the length of one piece
    inside.py      the body as an exact term, with one sign on the piece
    body.py        its shape: one rule for each operator
    shapes.py      shapes, which are maxima of minima of monomials
    totals.py      the variable to plot a shape against, and what exponentials cut off
    steepness.py   how fast an exponent grows
    windows.py     the integral and the peak of one minimum of monomials
    sizes.py       arithmetic up to constant factors
    unrolled.py    sums of products, which are linear recursions
    classical.py   Gamma, Beta and Gaussian integrals, and two series
    filters.py     the product of a schedule, over a spectrum
    ratios.py      the ratio test, for factorials
    products.py    products, with a bounded error in the log
    expansions.py  closed forms, for where constants count
    explicit/      bounds with all their constants

They build on Algebra, which imports this module, and most problems need none of them. So they are
imported on first use.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp

from symrates.problem.counts import counts
from symrates.problem.operators import Ranged

if TYPE_CHECKING:
    from symrates.growth.forms import Variable
    from symrates.growth.terms import Term, Terms
    from symrates.kernel.algebra import Algebra


def size_of(algebra: Algebra, node: Ranged) -> Term:
    """A term with the sign of the node, and within constant factors of it."""
    from symrates.kernel.ranged import rules

    return rules.size_of(algebra, node)


def closed_form(algebra: Algebra, variable: Variable) -> Terms:
    """Terms that add up exactly to a "comparable" quantity. It is empty if none are known."""
    sign, node = variable.quantity.as_coeff_Mul()
    if not isinstance(node, Ranged):
        return ()
    from symrates.kernel.ranged import expansions

    return tuple(member * int(sign) for member in expansions.closed_form(algebra, node))


def explicit_bound(
    algebra: Algebra, node: Ranged, above: bool
) -> tuple[sp.Expr, tuple[sp.Basic, ...], str]:
    """A closed form on one side of a node that is not negative, its conditions, and its reason."""
    from symrates.kernel.ranged.explicit import Estimate
    from symrates.kernel.ranged.unrolled import unrolling
    from symrates.kernel.recursion.explicit import of_step

    if found := unrolling(algebra, node):
        formula, conditions, reason = of_step(algebra, found.step, found.end, above)
        late = () if found.late == 1 else (sp.Ge(found.late, 0, evaluate=False),)
        return formula * found.late, (*conditions, *late), reason
    whole = counts(algebra.setting.problem)
    estimate = Estimate(lambda formula: algebra.sign(algebra.terms(formula)), above, whole)
    estimate.is_fixed = lambda formula: not algebra.setting.varying(formula)
    return estimate.of(node), tuple(estimate.conditions), estimate.reason(node)

"""The effective dimension N(lambda) = sum of mu_i / (mu_i + lambda), from the decay of mu_i.

Each term is at most min(1, mu_i/lambda), and the kernel's explicit rules bound the sum of that.
For mu_i = C/i^p they give p/(p - 1) * (C/lambda)^(1/p).
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import sympy as sp

from symrates.errors import InputError, Undecided
from symrates.kernel.ranged.explicit import Estimate, NoClosedForm
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node, ranged
from symrates.problem.operators import Sum
from symrates.problem.plain import plain
from symrates.theory.formulas import Formulas


@dataclass(frozen=True)
class Dimension:
    """`N(lambda) <= bound` wherever `when` holds."""

    bound: sp.Expr
    when: sp.Basic


def effective_dimension(
    eigenvalue: Any, index: Any = "i", regulariser: Any = "lambda", *, rank: Any = None
) -> Dimension:
    """Bound N(lambda), if the i-th eigenvalue is at most `eigenvalue`, and 0 past any `rank`.

    >>> effective_dimension("C*exp(-c*i)")
    Dimension(bound=(log(C/lambda) + 1)/c, when=lambda <= C)
    """
    read = Formulas()
    mu, i = read.expression(eigenvalue, "eigenvalue"), read.symbol(index, "index")
    lam = read.expression(regulariser, "regulariser")
    most = None if rank is None else read.expression(rank, "rank")
    if not mu.has(i):
        if most is None:
            raise InputError(f"the eigenvalue does not depend on {i}: name its index, or a rank")
        return Dimension(read.result(most * mu / (mu + lam)), sp.true)

    conditions: list[sp.Basic] = []

    def sign(formula: sp.Expr) -> int:
        """An exponent of open sign is taken on the side where the sum converges."""
        if (known := sp.sign(formula)).is_Integer:
            return int(known)
        conditions.append(_negative(formula))
        return -1

    try:
        whole = ranged(Sum, node(sp.Min, [sp.S.One, mu / lam]), i, sp.S.One, sp.oo)
        bound = Estimate(sign, above=True, is_brief=True).of(whole)
    except NoClosedForm:
        if most is None:
            raise InputError(
                f"no finite bound follows from the eigenvalues {plain(mu)} at {plain(lam)}"
            ) from None
        return Dimension(read.result(most), sp.true)
    except Obstacle as obstacle:
        raise Undecided(str(obstacle)) from None
    # Up to the largest eigenvalue, max(0, log(mu_0/lambda)) is that log.
    for clipped in (part for part in bound.atoms(sp.Max) if 0 in part.args):
        (log,) = (member for member in clipped.args if member)
        conditions.append(lam <= lam * sp.exp(log))
        bound = bound.xreplace({clipped: log})
    bound = sp.together(sp.expand_power_base(bound.rewrite(sp.gamma)))
    bound = bound if most is None else sp.Min(most, bound)
    return Dimension(read.result(bound), read.result(sp.And(*conditions)))


def _negative(formula: sp.Expr) -> sp.Basic:
    """`formula < 0` as a person would write it: `p > 1` for `1 - p`."""
    above, below = sp.fraction(sp.together(formula))
    terms = sp.Add.make_args(above if below.is_positive else formula)
    minus = sp.Add(*(-term for term in terms if term.could_extract_minus_sign()))
    return minus > minus + sp.Add(*terms)

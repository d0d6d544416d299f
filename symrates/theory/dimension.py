"""The effective dimension N(lambda) = sum of mu_i / (mu_i + lambda), from the decay of mu_i.

Each term is at most min(1, mu_i/lambda), which falls with i, so the sum is at most its integral.
Let count(s) be the index at which mu falls to s. Slicing that integral by height gives

    N(lambda) <= integral over v > 0 of count(lambda * exp(-v)) * exp(-v).

For mu_i = C/i^p, count(s) = (C/s)^(1/p), and the integral is p/(p - 1) * (C/lambda)^(1/p).
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import sympy as sp

from symrates.errors import InputError, Undecided
from symrates.problem.plain import plain
from symrates.theory.formulas import Formulas
from symrates.theory.inverse import falls_to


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

    v = sp.Dummy("v", positive=True)
    count = falls_to(mu, i, lam * sp.exp(-v))
    # Split off v, and leave log(C/lambda) whole.
    count = count.replace(
        sp.log, lambda z: sp.log(z.subs(v, 0)) + sp.expand_log(sp.log(z / z.subs(v, 0)))
    )
    terms = sp.Add.make_args(sp.expand(count, log=False))
    integrals, conditions = zip(*(_integral(term, v, mu) for term in terms), strict=True)
    # Above the largest eigenvalue, a count in log(1/lambda) would turn negative.
    when = sp.And(
        *conditions, lam <= mu.subs(i, 0) if count.has(sp.log) and mu.subs(i, 0).is_finite else True
    )
    bound = sp.together(sp.Add(*integrals))
    if most is not None and when is sp.false:
        return Dimension(read.result(most), sp.true)
    if when is sp.false:
        raise InputError(
            f"no finite bound follows from the eigenvalues {plain(mu)} at {plain(lam)}"
        )
    return Dimension(read.result(bound if most is None else sp.Min(most, bound)), read.result(when))


def _integral(term: sp.Expr, v: sp.Symbol, mu: sp.Expr) -> tuple[sp.Expr, sp.Basic]:
    """The integral of `term * exp(-v)` for a term `c * v^k * exp(a*v)`, and when it converges."""
    c, shape = term.as_independent(v, as_Add=False)
    k = shape.as_powers_dict().get(v, sp.S.Zero)
    a = sp.expand_log(sp.log(shape / v**k), force=True) / v
    if a.has(v):
        raise Undecided(f"the effective dimension for {plain(mu)} has no elementary bound here")
    return c * sp.gamma(k + 1) / sp.together(1 - a) ** (k + 1), 1 / a > 1 if a else sp.true

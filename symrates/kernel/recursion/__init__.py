"""The worst case of a sequence that obeys a recursion, up to constant factors.

The sequences are not negative, and obey the recursion up to the term that is asked for. A tuned
schedule has its formula in `algebra.values`. Where it has none, the size is one that no schedule
beats, which is all that a lower bound needs.

    kinds.py       the kinds of recursion
    reading/       which kind the inequalities are, once further sequences are taken out
    use.py         the formulas in which a worst case may stand
    rules.py       which kind of rule a formula needs
    terms.py       which rule gives a term of a one-step recursion
    drawings.py    which rule gives a sum or an inf of what it takes off
    telescoped.py  the last term together with that sum
    exact_start.py when a start that is given exactly may be lowered
    steps.py       the signs of a coefficient at every step
    germs.py       a coefficient for large t
    linear.py      r(t + 1) <= q*r(t) + b
    chung.py       its fixed schedules
    harmonic.py    its factors 1 - c/(t + shift), uniformly
    powers.py      its factors 1 - a/t^theta, uniformly in a
    tracking.py    its factors that forget fast, uniformly in everything
    phases.py      its schedules in two phases
    descent.py     the linear step, less a multiple of a second sequence
    polynomial.py  r(t + 1) <= r(t) - c*r(t)^(1 + a) + b
    iteration.py   r(t + 1) <= F(r(t)), for any other fixed F
    best.py        lower bounds for every schedule
    averages.py    the same for a bound that holds sums of the schedule
    trajectory.py  a sum or an inf of the sequence itself
    delay.py       a memory of several steps
    divide.py      divide and conquer
    explicit/      bounds with every constant

Most problems need none of them, so they are imported on first use.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp

if TYPE_CHECKING:
    from symrates.growth.terms import Term
    from symrates.kernel.algebra import Algebra


def size_of(algebra: Algebra, node: sp.Expr) -> Term:
    """A term within constant factors of the worst case."""
    from symrates.kernel.recursion import rules

    return rules.size_of(algebra, node)


def explicit_bound(
    algebra: Algebra, node: sp.Expr, above: bool
) -> tuple[sp.Expr, tuple[sp.Basic, ...], str]:
    """A closed form on one side of the worst case, its conditions, and its reason."""
    from symrates.kernel.recursion.explicit import estimate

    return estimate(algebra, node, above)


def joint_part(algebra: Algebra, tree: sp.Expr) -> tuple[sp.Expr, tuple[sp.Expr, ...]] | None:
    """Parts of a sum that `explicit_bound` takes together, and the other parts."""
    from symrates.kernel.recursion import explicit

    return explicit.joint_part(algebra, tree)

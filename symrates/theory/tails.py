"""From a tail bound P(X >= epsilon) <= T(epsilon) to a deviation at confidence 1 - eta.

Solve T(epsilon) = eta. For Bernstein's tail that is a quadratic, and splitting its root by
sqrt(a + b) <= sqrt(a) + sqrt(b) gives the familiar two terms, one in log(1/eta) and one in its
root. The talk's C_eta is their sum.
"""

from __future__ import annotations

from typing import Any

import sympy as sp

from symrates.errors import InputError
from symrates.theory.formulas import Formulas
from symrates.theory.inverse import falls_to

_EPSILON = sp.Symbol("epsilon", positive=True)


def deviation(tail: Any, variable: Any = "epsilon", eta: Any = "eta") -> sp.Expr:
    """The least value of `variable` from which `tail` is at most `eta`.

    The tail is a power, or a multiple of exp(-g) where g is a power, a Bernstein ratio, or a min
    or max of those. It must start above eta, as any tail that starts at 1 or more does.

    >>> deviation("2*exp(-n*t^2)", "t")
    sqrt(log(2/eta))/sqrt(n)
    """
    read = Formulas()
    function, x = read.expression(tail, "tail"), read.symbol(variable, "variable")
    level = read.expression(eta, "eta")
    if not function.has(x):
        raise InputError(f"the tail does not depend on {x}: name its variable")
    if level.is_number and not 0 < level < 1:
        raise InputError("eta must lie between 0 and 1")
    return read.result(falls_to(function, x, level))


def split_roots(bound: sp.Expr) -> sp.Expr:
    """A larger, simpler bound than a `deviation`, by sqrt(a + b) <= sqrt(a) + sqrt(b).

    Logs count as positive, as log(2/eta) is. A root is split only where that raises the bound.
    """
    logs = {log: sp.Dummy(positive=True) for log in bound.atoms(sp.log)}
    positive = {x: sp.Dummy(positive=True) for x in bound.free_symbols}

    def split(tree: sp.Expr) -> sp.Expr:
        if tree.is_Add or (tree.is_Mul and all(factor.is_positive for factor in tree.args)):
            return tree.func(*map(split, tree.args))
        terms = sp.Add.make_args(tree.base) if tree.is_Pow and tree.exp == sp.S.Half else ()
        if terms and all(term.is_positive for term in terms):
            return sp.Add(*map(sp.sqrt, terms))
        return tree

    stand_ins = logs | positive
    return split(bound.xreplace(stand_ins)).xreplace({y: x for x, y in stand_ins.items()})


def mcdiarmid_tail(change: Any = "C", size: Any = "ell", *, sides: int = 2) -> sp.Expr:
    """The tail in `epsilon` of a function that each of `size` inputs moves by at most `change`."""
    read = Formulas()
    spread = read.expression(size, "size") * read.expression(change, "change") ** 2
    return read.result(sides * sp.exp(-2 * _EPSILON**2 / spread))


def bernstein_tail(
    change: Any = "C", variance: Any = "sigma^2", size: Any = "ell", *, sides: int = 2
) -> sp.Expr:
    """The tail where each input moves the function from its mean in that input by at most
    `change`, with at most the given `variance`."""
    read = Formulas()
    total = read.expression(size, "size") * read.expression(variance, "variance")
    spread = read.expression(change, "change") * _EPSILON / 3 + total
    return read.result(sides * sp.exp(-(_EPSILON**2) / (2 * spread)))


def confidence_constant(eta: Any = "eta", *, sides: int = 1) -> sp.Expr:
    """C_eta: Bernstein's deviation for a change of 2 and a total variance of 4.

    One side gives the talk's constant. Both give log(2/eta) in place of log(1/eta).
    """
    read, level = Formulas(), sp.Symbol("eta", positive=True)
    constant = split_roots(deviation(bernstein_tail(2, 4, 1, sides=sides), eta=level))
    return read.result(constant.xreplace({level: read.expression(eta, "eta")}))

"""An inequality on exp or log that is given as a reason. Some hold only for small arguments."""

from __future__ import annotations

import sympy as sp

from symrates.problem.nodes import is_plainly_positive, node
from symrates.problem.points import has_point

#: The limits under which authors use such lemmas, the widest first.
_LIMITS = (sp.S.One, sp.S.Half, sp.Rational(1, 4), sp.Rational(1, 10))
# Near 0 the sides of a Taylor bound differ by less than an error of rounding.
_MARGIN = sp.Rational(1, 10**9)


def range_of_lemma(small: sp.Expr, large: sp.Expr) -> sp.Basic | None:
    """`h*L <= 1` for `exp(h*L) <= 1 + h*L + (h*L)^2`; the lemma itself if no such limit will do.

    None if it never fails, or has more than one argument.
    """
    functions = sp.Tuple(small, large).atoms(sp.exp, sp.log)
    arguments = (x.args[0] - int(isinstance(x, sp.log)) for x in sorted(functions, key=str))
    argument = next(arguments).as_coeff_Mul()[1]
    if not (argument.free_symbols and is_plainly_positive(argument)) or argument.has(sp.Add):
        return None
    z, first = sp.Dummy(positive=True), min(argument.free_symbols, key=str)
    fails = node(sp.Gt, [(small - large).subs(first, z * first / argument), _MARGIN])
    if fails.free_symbols != {z} or not has_point([fails]):
        return None
    limit = next((c for c in _LIMITS if not has_point([fails, node(sp.Le, [z, c])])), None)
    return node(sp.Le, [small, large] if limit is None else [argument, limit])

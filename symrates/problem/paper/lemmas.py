"""An inequality on exp or log that is given as a reason. Some hold only for small arguments."""

from __future__ import annotations

from itertools import count

import sympy as sp
from mpmath import mpf

from symrates.problem.nodes import is_plainly_positive, node
from symrates.problem.points import holds

#: The arguments at which a lemma is tried, in hundredths, from 0.01 to about 1,000.
_HUNDREDTHS = sorted({round(1.25**k) for k in range(53)})
# Near 0 the sides of a Taylor bound differ by less than an error of rounding.
_MARGIN = sp.Rational(1, 10**9)


def range_of_lemma(small: sp.Expr, large: sp.Expr) -> sp.Basic | None:
    """`h*L <= 1.79` for `exp(h*L) <= 1 + h*L + (h*L)^2`, with the end rounded down.

    None unless it is about one product, and holds for its small values alone.
    """
    first = min(sp.Tuple(small, large).atoms(sp.exp, sp.log), key=str)
    factor, argument = (first.args[0] - int(isinstance(first, sp.log))).as_coeff_Mul()
    argument *= abs(factor)
    if not (argument.free_symbols and is_plainly_positive(argument)) or argument.has(sp.Add):
        return None
    z, symbol = sp.Dummy(positive=True), min(argument.free_symbols, key=str)
    excess = (small - large).subs(symbol, z * symbol / argument)

    divisors = [x.base for x in excess.atoms(sp.Pow) if x.exp.is_negative and x.base.is_Add]
    start = sp.Rational(_HUNDREDTHS[0], 100)
    before_poles = [node(sp.Gt, [x * x.xreplace({z: start}), sp.S.Zero]) for x in divisors]

    def is_met(relation: type, hundredths: int) -> bool:
        """Where the lemma has no value, or beyond a pole, no relation is."""
        condition = node(sp.And, [node(relation, [excess, _MARGIN]), *before_poles])
        return holds(condition, {z: mpf(hundredths) / 100})

    valid = [k for k in _HUNDREDTHS if is_met(sp.Le, k)]
    is_a_start = valid and valid == _HUNDREDTHS[: len(valid)]
    if not (is_a_start and any(is_met(sp.Gt, k) for k in _HUNDREDTHS)):
        return None
    end = next(k for k in count(valid[-1]) if not is_met(sp.Le, k + 1))
    return node(sp.Le, [argument, sp.Rational(end, 100)])

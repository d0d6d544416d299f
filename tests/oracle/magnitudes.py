"""The value of a formula at sizes such as n = exp(exp(400)), as a sign and a logarithm.

At that size a power of n, of log n and of log log n each move the logarithm by a different order
of magnitude.
"""

import contextlib
import math
from fractions import Fraction
from functools import reduce

import numpy as np
from mpmath import mp, mpf
from oracle import grid
from oracle.formulas import RANGED, RELATIONS, names, signed_terms
from oracle.logarithms import (
    ZERO,
    Undefined,
    exponential,
    from_real,
    larger,
    logarithm,
    negated,
    number,
    power,
    product,
    rounded,
    rounding,
    to_real,
    total,
)

#: The log of the factor by which `<~` may be missed: in a search, and by a reported tuning.
ALLOWANCE, WIDE_ALLOWANCE = 12, 150


def precision(loglog, height=0):
    """Enough bits for exp(-x*n) at x = log(n)/n, where log x is needed to within 1/log n.

    At the smallest sizes there are enough to tell 1 + n^-3 from 1, and for logs as large as
    n^height to cancel.
    """
    bits = (10 + 3 * height) * math.exp(loglog) if loglog < 6 else 3.3 * loglog
    return mp.workprec(int(bits) + 160)


def magnitude(node, logs, exact=False):
    """(sign, log of the absolute value) of `node`, given the log of each symbol.

    Unless `exact`, a sum of terms of one sign is good to 15 digits only.
    """
    if type(node) is not tuple:
        if not isinstance(node, str):
            return number(node)
        return ZERO if logs[node] is ZERO[1] else (1, logs[node])
    kind, *args = node
    if kind == "known":
        return node[1:]
    if kind == "pi":
        return from_real(+mp.pi)
    if kind in RANGED:
        with np.errstate(all="ignore"):
            log = float(grid.values(node, {x: float(log) for x, log in logs.items()})[1])
        if not log < math.inf:
            raise Undefined("divergence")
        return ZERO if log == -math.inf else (1, mpf(log))
    if kind == "pow" and type(args[1]) is Fraction:
        return power(magnitude(args[0], logs, exact), args[1])
    exact = exact or kind not in ("add", "mul", "min", "max")
    values = [magnitude(arg, logs, exact) for arg in args]
    match kind:
        case "add":
            return total(values, exact)
        case "mul":
            return product(values)
        case "min":
            return negated(reduce(larger, map(negated, values)))
        case "max":
            return reduce(larger, values)
        case "pow":
            return power(*values)
        case "exp":
            return exponential(*values)
        case "log":
            return logarithm(*values)
        case "factorial":
            return 1, mp.loggamma(to_real(*values) + 1)
    return rounded(*values, {"ceil": 1, "floor": -1}[kind])


def settled(node, logs):
    """`node` with the parts that `logs` determines worked out once, for speed."""
    if not isinstance(node, tuple):
        return node
    kind, *args = node
    if kind in RANGED:
        return node
    if kind not in ("and", "or", *RELATIONS) and names(node) <= logs.keys():
        with contextlib.suppress(Undefined):
            return "known", *magnitude(node, logs, exact=True)
    if kind == "mul" and len(fixed := [arg for arg in args if names(arg) <= logs.keys()]) < len(
        args
    ):
        args = [arg for arg in args if arg not in fixed] + [("mul", *fixed)] * bool(fixed)
    return kind, *(settled(arg, logs) for arg in args)


def _excess(terms):
    above, below = (total([v for v in terms if v[0] == sign], False) for sign in (1, -1))
    return above[1] - below[1] if above[0] or below[0] else mpf(0)


def holds(region, logs):
    """Whether given values lie in a region, in which an equation is meant exactly."""
    return violation(region, logs, True, ALLOWANCE) <= 0


def violation(condition, logs, reported=False, allowance=None):
    """The log of the factor by which `condition` fails; at most 0 where it holds.

    A `reported` tuning must meet an equation exactly, which a numerical search cannot.
    """
    kind, *args = condition
    if kind in ("and", "or"):
        parts = [violation(arg, logs, reported, allowance) for arg in args]
        return max(parts, default=-mp.inf) if kind == "and" else min(parts, default=mp.inf)
    try:
        terms = [magnitude(term, logs, reported) for term in signed_terms(condition)]
        if not reported and abs(_excess(terms)) < 1e-9:
            terms = [magnitude(term, logs, True) for term in signed_terms(condition)]
    except Undefined:
        return mp.inf
    excess = _excess(terms)
    if kind == "<~":
        return excess - (allowance or (WIDE_ALLOWANCE if reported else ALLOWANCE))
    if kind == "=" and not reported:
        return abs(excess) - (math.log(len(terms) - 1) + rounding())
    if abs(excess) > 1e-9:
        return {"!=": -abs(excess), "=": abs(excess)}.get(kind, excess)
    # The leading terms tie, so the others decide.
    return mpf(-1e-9 if RELATIONS[kind](total(terms)[0], 0) else 1e-9)

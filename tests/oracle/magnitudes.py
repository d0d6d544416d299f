"""The value of a formula at sizes such as n = exp(exp(400)), as a sign and a logarithm.

At that size a power of n, of log n and of log log n each move the logarithm by a different order
of magnitude. Nothing is dropped but what lies below the working precision.
"""

import contextlib
import math
from fractions import Fraction

import numpy as np
from mpmath import mp, mpf
from oracle import grid
from oracle.formulas import RANGED, RELATIONS, names, signed_terms

ZERO = (0, mpf("-inf"))
#: The log of the factor by which `<~` may be missed: in a search, and by a reported tuning.
ALLOWANCE, WIDE_ALLOWANCE = 12, 150


class Undefined(ArithmeticError):
    """The formula has no real value here."""


def precision(loglog):
    """Enough bits for exp(-x*n) at x = log(n)/n, where log x is needed to within 1/log n.

    At the smallest sizes there are enough to tell 1 + n^-3 from 1.
    """
    return mp.workprec(int(10 * math.exp(loglog) if loglog < 6 else 3.3 * loglog) + 160)


def real(fraction):
    return mpf(fraction.numerator) / fraction.denominator


def rounding():
    return mp.ldexp(1, -(mp.prec // 2))


def from_real(x):
    return ZERO if abs(x) == 0 else (1 if x > 0 else -1, mp.log(abs(x)))


def to_real(value):
    sign, log = value
    if sign and mp.mag(log) > mp.prec:
        if log > 0:
            raise Undefined("a tower of exponentials")
        return mpf(0)
    return sign * mp.exp(log)


_LOGS = {}


def _number(fraction):
    key = (fraction.numerator, fraction.denominator, mp.prec)
    if key not in _LOGS:
        _LOGS[key] = from_real(real(fraction))
    return _LOGS[key]


def _is_tiny(log):
    """A log far below the rounding errors is a true one, as that of exp(1/n)."""
    return log != 0 and mp.mag(log) < -2 * mp.prec


def _sum(values, exact):
    values = [value for value in values if value[0]]
    if len(values) < 2:
        return values[0] if values else ZERO
    if not exact and len({sign for sign, _ in values}) == 1:
        top = max(log for _, log in values)
        return values[0][0], top + math.log(sum(math.exp(log - top) for _, log in values))
    (sign, top), *rest = sorted(values, key=lambda value: value[1], reverse=True)
    for i, (s, log) in enumerate(rest):
        if s != sign and top - log < rounding():
            kept = 0 in (top, log) and _is_tiny(top - log)
            return _sum(rest[:i] + rest[i + 1 :] + [(sign, mp.log(top - log))] * kept, exact)
    # Terms far below the top one matter only next to 1, as in log(1 + x).
    ratio = sum(to_real((s * sign, log - top)) for s, log in rest if not top or top - log < mp.prec)
    if abs(ratio + 1) < rounding():
        return ZERO
    if ratio < -1:
        return -sign, top + mp.log(-1 - ratio)
    return sign, top + (ratio if abs(ratio) < mp.eps else mp.log1p(ratio))


def _power(base, exponent):
    sign, log = base
    if sign == 0:
        if exponent > 0:
            return ZERO
        raise Undefined("division by zero")
    if sign < 0 and not (isinstance(exponent, Fraction) and exponent.denominator == 1):
        raise Undefined("a root of a negative number")
    if isinstance(exponent, Fraction):
        top, bottom = exponent.as_integer_ratio()
        return sign ** (top % 2), log * top if bottom == 1 else log * top / bottom
    return 1, log * exponent


def _order(value):
    return value[0], value[0] and value[0] * value[1]


def magnitude(node, logs, exact=False):
    """(sign, log of the absolute value) of `node`, given the log of each symbol.

    Unless `exact`, a sum of terms of one sign is good to 15 digits only.
    """
    if type(node) is not tuple:
        return (1, logs[node]) if isinstance(node, str) else _number(node)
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
        return _power(magnitude(args[0], logs, exact), args[1])
    exact = exact or kind not in ("add", "mul", "min", "max")
    values = [magnitude(arg, logs, exact) for arg in args]
    sign, log = values[0]
    match kind:
        case "add":
            return _sum(values, exact)
        case "mul":
            return math.prod(s for s, _ in values), sum((log for _, log in values[1:]), log)
        case "min":
            return min(values, key=_order)
        case "max":
            return max(values, key=_order)
        case "pow":
            return _power(values[0], to_real(values[1]))
        case "exp":
            return 1, to_real(values[0])
        case "log":
            if sign <= 0:
                raise Undefined("the log of a number that is not positive")
            return from_real(log)
        case "factorial":
            return 1, mp.loggamma(to_real(values[0]) + 1)
    if log > 50:
        return sign, log
    x = to_real((sign, max(log, -50)))
    if _is_tiny(log):
        x += sign * mp.sign(log) / 2
    elif mp.nint(x) and abs(x - mp.nint(x)) < rounding():
        x = mp.nint(x)
    return from_real(mp.ceil(x) if kind == "ceil" else mp.floor(x))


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
    above, below = (_sum([v for v in terms if v[0] == sign], False) for sign in (1, -1))
    return above[1] - below[1] if above[0] or below[0] else mpf(0)


def violation(condition, logs, reported=False):
    """The log of the factor by which `condition` fails; at most 0 where it holds.

    A `reported` tuning must meet an equation exactly, which a numerical search cannot.
    """
    kind, *args = condition
    if kind in ("and", "or"):
        parts = [violation(arg, logs, reported) for arg in args]
        return max(parts, default=-mp.inf) if kind == "and" else min(parts, default=mp.inf)
    try:
        terms = [magnitude(term, logs, reported) for term in signed_terms(condition)]
        if not reported and abs(_excess(terms)) < 1e-9:
            terms = [magnitude(term, logs, True) for term in signed_terms(condition)]
    except Undefined:
        return mp.inf
    excess = _excess(terms)
    if kind == "<~":
        return excess - (WIDE_ALLOWANCE if reported else ALLOWANCE)
    if kind == "=" and not reported:
        return abs(excess) - (math.log(len(terms) - 1) + rounding())
    if abs(excess) > 1e-9:
        return {"!=": -abs(excess), "=": abs(excess)}.get(kind, excess)
    # The leading terms tie, so the others decide.
    return mpf(-1e-9 if RELATIONS[kind](_sum(terms, True)[0], 0) else 1e-9)

"""Formulas on arrays of floats, as signs and logs: for a search by grid, and for sums.

NaN stands for no value. Like the sketches, a grid only proposes points.
"""

import itertools
import math
from fractions import Fraction
from functools import reduce

import numpy as np
from oracle.formulas import INDEX, INFINITY, RANGED, operands, signed_terms
from scipy.special import gammaln


def _from_real(x):
    return np.sign(x), np.log(np.abs(x))


def _to_real(value):
    return value[0] * np.exp(value[1])


def _add(parts):
    top = reduce(np.maximum, (log for _, log in parts))
    finite = np.where(np.isinf(top), 0, top)
    sign, log = _from_real(sum(sign * np.exp(log - finite) for sign, log in parts))
    return sign, log + finite


def _larger(a, b):
    first = (a[0] > b[0]) | ((a[0] == b[0]) & (a[0] * a[1] >= b[0] * b[1]))
    log = np.where(np.isnan(a[1]), np.nan, np.where(first, a[1], b[1]))
    return np.where(first, a[0], b[0]), log


def _log(argument, logs):
    sign, log = values(argument, logs)
    found = _from_real(np.where(sign > 0, log, np.nan))
    terms = operands(argument, "add")
    rest = [term for term in terms if term != 1]
    if not len(terms) - 1 == len(rest) > 0:
        return found
    small = values(("add", *rest), logs)
    return tuple(np.where(small[1] < -20, *pair) for pair in zip(small, found, strict=True))


def values(node, logs):
    """(signs, logs of the absolute values) of `node`."""
    if isinstance(node, Fraction):
        # Its parts may be too large for a float.
        log = math.log(abs(node.numerator)) - math.log(node.denominator) if node else -math.inf
        return float((node > 0) - (node < 0)), log
    if node == INDEX or isinstance(node, str):
        return 1.0, logs[node]
    kind, *args = node
    if kind in ("pi", "oo"):
        return 1.0, math.log(math.pi) if kind == "pi" else math.inf
    if kind in RANGED:
        return 1.0, _ranged(*node, logs)
    if kind == "log":
        return _log(args[0], logs)
    if kind == "pow" and not isinstance(args[1], Fraction):
        (a, x), (b, y) = _log(args[0], logs), values(args[1], logs)
        vanishes = (values(args[0], logs)[0] == 0) & (b > 0)
        return 1.0 - vanishes, np.where(vanishes, -np.inf, _to_real((a * b, x + y)))
    parts = [values(arg, logs) for arg in args]
    sign, log = parts[0]
    match kind:
        case "pow":
            top, bottom = args[1].as_integer_ratio()
            undefined = ((sign < 0) & (bottom > 1)) | ((sign == 0) & (top < 0))
            return sign ** (2 - top % 2), np.where(undefined, np.nan, log * (top / bottom))
        case "add":
            return _add(parts)
        case "mul":
            return math.prod(s for s, _ in parts), sum(x for _, x in parts)
        case "max":
            return reduce(_larger, parts)
        case "min":
            sign, log = reduce(_larger, [(-s, x) for s, x in parts])
            return -sign, log
        case "exp":
            return 1.0, _to_real(parts[0])
        case "factorial":
            return 1.0, gammaln(_to_real(parts[0]) + 1)
    x = _to_real((sign, np.clip(log, -30, 30)))
    whole = _from_real(np.ceil(x) if kind == "ceil" else np.floor(x))
    return whole[0], np.where(log > 30, log, whole[1])


def _ranged(kind, body, low, high, logs):
    """The log of a sum, an integral or a supremum of a positive body, up to a constant.

    The body is sampled in u = log(index), ever closer to its peak, and taken as a power between
    samples. A sum is its integral and its two ends.
    """
    shape = np.broadcast(0, 0, *logs.values()).shape
    cut = 1000 * (1 + reduce(np.maximum, map(np.abs, logs.values())))
    first, last = (np.broadcast_to(values(end, logs)[1], shape) for end in (low, high))
    if kind == "sum":
        last = np.broadcast_to(
            values(("floor", ("mul", high, 1 + Fraction(1, 10**12))), logs)[1], shape
        )
    start = np.maximum(first, 0 if kind == "sum" else -cut)
    stop = np.maximum(start, np.minimum(last, cut))

    def at(u):
        return np.broadcast_to(values(body, {**logs, INDEX: u})[1], np.shape(u))

    weight = kind != "sup"
    steps = np.linspace(0, 1, 17).reshape(-1, *[1] * len(shape))
    places, heights, (left, right) = [], [], (start, stop)
    for _ in range(22):
        places.append(left + (right - left) * steps)
        heights.append(at(places[-1]) + weight * places[-1])
        peak = np.take_along_axis(places[-1], np.argmax(heights[-1], 0)[None], 0)[0]
        step = (right - left) / 16
        left, right = np.maximum(start, peak - step), np.minimum(stop, peak + step)
    u, height = np.concatenate(places), np.concatenate(heights)
    found = top = height.max(0)
    if weight:
        order = np.argsort(u, 0)
        u, height = (np.take_along_axis(a, order, 0) for a in (u, np.maximum(height, top - 1e300)))
        rise = np.maximum(np.abs(np.diff(height, axis=0)), 1e-9)
        upper = np.exp(np.maximum(height[1:], height[:-1]) - top)
        found = top + np.log((np.diff(u, axis=0) * upper * -np.expm1(-rise) / rise).sum(0))
    if kind == "sum":
        found = reduce(np.logaddexp, (found, at(first), np.where(last >= 0, at(stop), -np.inf)))
    for end, edge in ((high == INFINITY, -1), (low == 0 and kind != "sum", 0)):
        if end:
            found = np.where(heights[0][edge] > top - (30 if weight else -1e-9), np.nan, found)
    # A Gaussian tail may be too small even for the log of a float.
    found = np.where(top == -np.inf, top, found)
    return np.where(last < first, -np.inf if kind == "sum" else np.nan, found)


def violations(condition, logs):
    """The log of the factor by which `condition` fails; at most 0 where it holds."""
    kind, *args = condition
    if kind in ("and", "or"):
        parts = [violations(arg, logs) for arg in args]
        return reduce(
            *((np.maximum, parts, -np.inf) if kind == "and" else (np.minimum, parts, np.inf))
        )
    terms = [values(term, logs) for term in signed_terms(condition)]
    above, below = (
        reduce(np.logaddexp, (np.where(s * sign <= 0, -np.inf + 0 * s, x) for s, x in terms))
        for sign in (1, -1)
    )
    excess = np.where(above == below, 0.0, above - below)
    excess = {"=": np.abs(excess) - 1e-6, "!=": 1e-9 - np.abs(excess)}.get(kind, excess)
    return np.where(np.isnan(excess), np.inf, excess + 1e-12 * (kind == "<"))


def guesses(task):
    """The best points of grids in asinh(log x) that close in, the finest first."""
    logs = {x: float(log) for x, log in task.logs.items()}
    reach, count = math.asinh(float(task.box)), len(task.tune)
    axes = [np.linspace(-reach, reach, {1: 401, 2: 61}.get(count, 15))] * count
    points, shrink = {1: (65, 32), 2: (25, 4)}.get(count, (9, 2))
    step, found = axes[0][1] - axes[0][0], []
    with np.errstate(all="ignore"):
        while step > 1e-14:
            mesh = [axis.ravel() for axis in np.meshgrid(*axes)]
            at = logs | {x: np.sinh(t) for x, t in zip(task.tune, mesh, strict=True)}
            sign, log = values(task.bound, at)
            cost = np.where(sign > 0, log, task.if_not_positive) + 0 * mesh[0]
            miss = np.where(np.isnan(log), np.inf, violations(task.require, at)) + 0 * mesh[0]
            best = np.lexsort((np.abs(mesh).sum(0), cost, np.maximum(miss, 0)))[0]
            found.append({x: float(at[x][best]) for x in task.tune})
            axes = [
                t[best] + np.linspace(-1, 1, points) * step * (points - 1) / 2 / shrink
                for t in mesh
            ]
            step /= shrink
    return itertools.islice(reversed(found), 0, None, max(1, len(found) // 4))

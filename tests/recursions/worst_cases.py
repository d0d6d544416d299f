"""Worst cases found by running a recursion, or by a linear programme, without the kernel."""

import math
from functools import cache

import numpy as np
import sympy as sp
from scipy.optimize import linprog


def linear(q, b, start, first, end):
    r = start
    for t in range(first, end):
        r = max(q(t), 0) * r + b(t)
    return r


def polynomial(c, a, b, start, end, q=1):
    """A sequence may lie below its bound, so each step starts from the best point under it."""
    r = start
    for t in range(end):
        r = min(r, (c(t) * (1 + a) / q) ** (-1 / a))
        r = q * r + b(t) - c(t) * r ** (1 + a)
    return r


def greedy(gain, noise, cap, start, end, a=0):
    """The best size for each step in turn. Each step rises in r, so that is the best schedule."""
    r = start
    for _ in range(end):
        g = min(cap, gain * r ** (1 + a) / (2 * noise), 1 / (gain * (1 + a) * r**a))
        r += noise * g**2 - gain * g * r ** (1 + a)
    return r


def drained(q, c, b, start, first, end, weight=None, ceiling=None, kept=0):
    """The largest weighted sum of e plus `kept*r(end)`, or with no weight the largest least e."""
    n = end - first
    rows = np.zeros((2 * n, 2 * n + 2))  # r(first..end), e(first..end - 1), the least e
    for i, t in enumerate(range(first, end)):
        rows[i, [i, i + 1, n + 1 + i]] = -q(t), 1, c(t)
        rows[n + i, [n + 1 + i, -1]] = -1, 1
    limits = [*map(b, range(first, end)), *[0] * n]
    gains = [*map(weight, range(first, end)), 0] if weight else [*[0] * n, 1]
    bounds = [(0, min(start, ceiling or start))] + [(0, ceiling)] * n + [(0, None)] * (n + 1)
    found = linprog(-np.array([0] * n + [kept] + gains), rows, limits, bounds=bounds)
    assert found.success
    return -found.fun


def divided(step, base=8):
    """`step(n, W)` is the right side."""

    @cache
    def whole(n):
        return 1.0 if n <= base else step(n, whole)

    return whole


def number(formula, **values):
    symbols = {x: sp.Float(values[x.name], 30) for x in formula.free_symbols}
    return float(formula.xreplace(symbols).doit())


def spread(ratios):
    return max(ratios) / min(ratios)


def drawn(rng, decades=2, **ranges):
    """A value for each name: log-uniform in its range, or within some decades of 1."""
    wide = 10.0**-decades, 10.0**decades
    return {x: math.exp(rng.uniform(*map(math.log, span or wide))) for x, span in ranges.items()}

"""Sums, products, integrals and suprema that have no closed form here, in floats.

They are good to about 12 digits, with no proof. All work is on logarithms, of the index and of the
terms, so a range may span any number of orders of magnitude. A result that diverges is infinite.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import sympy as sp

from symrates.measure.argmin.evaluator import values_of
from symrates.measure.argmin.logspace import LOGSPACE, Signed, add, from_mpf, from_real, multiply
from symrates.measure.argmin.special import SignedLog, computed
from symrates.measure.argmin.task import Clock
from symrates.measure.numeric import walk
from symrates.problem.operators import Inf, Integral, Prod, Ranged, Sum, Sup

#: The terms at an array of indices.
Body = Callable[[Signed], Signed]

ZERO, INFINITE, NO_VALUE = Signed(1.0, -math.inf), Signed(1.0, math.inf), Signed(1.0, math.nan)
#: This log stands for the end of a range at 0 or at infinity.
_LAST_LOG = 4.0**18
_EDGES = np.concatenate([-(4.0 ** np.arange(18, -1, -1)), [0], 4.0 ** np.arange(19)])
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)
_MOST_PANELS = 20_000
#: A sum adds this many terms at each end, and takes those between from an integral. One whose
#: terms jump adds up to the second number.
_TERMS, _ROUGH_TERMS = 2048, 10**6


class Formula:
    """A formula in floats: its constant parts are worked out once, in Arb."""

    def __init__(self, tree: sp.Expr, values: Mapping[sp.Basic, Any], clock: Clock) -> None:
        self.tree, self.clock = tree, clock
        fixed = [*_constant_parts(tree, set(values))]
        self._constants = dict(
            zip(fixed, map(from_mpf, values_of(fixed, values, clock)), strict=True)
        )

    def at(self, known: Mapping[sp.Basic, Signed], part: sp.Expr | None = None) -> Signed:
        self.clock.check()
        with np.errstate(all="ignore"):
            value = walk(
                self.tree if part is None else part, {**self._constants, **known}, LOGSPACE
            )
        return Signed(*np.broadcast_arrays(*value, *(x.log for x in known.values()))[:2])


def _constant_parts(tree: sp.Basic, known: set[sp.Basic]) -> set[sp.Basic]:
    if tree.free_symbols <= known:
        return {tree}
    return set().union(*(_constant_parts(part, known) for part in tree.args))


def as_computed(ranged: Ranged, values: Mapping[sp.Basic, Any], clock: Clock) -> sp.Expr:
    """A function of the finite limits and of the symbols that have no value yet."""
    formula = Formula(ranged.body, values, clock)
    symbols = sorted(ranged.body.free_symbols - {ranged.index, *values}, key=str)
    limits = [ranged.low, ranged.high]
    finite = [limit for limit in limits if limit not in (sp.oo, -sp.oo)]
    terms = _ROUGH_TERMS if ranged.body.has(sp.floor, sp.ceiling) else _TERMS
    methods: dict[type, Callable[[Body, Signed, Signed], Signed]] = {
        Sum: partial(series, terms=terms),
        Prod: partial(product, terms=terms),
        Integral: integral,
        Sup: supremum,
        Inf: lambda body, low, high: _negated(supremum(lambda x: _negated(body(x)), low, high)),
    }

    def compute(*arguments: SignedLog) -> SignedLog:
        if any(math.isnan(log) for _, log in arguments):
            return 1.0, math.nan
        known = dict(zip([*finite, *symbols], (Signed(*x) for x in arguments), strict=True))
        low, high = (known.get(x) or Signed(1.0 if x > 0 else -1.0, math.inf) for x in limits)
        given = {x: known[x] for x in symbols}
        with np.errstate(all="ignore"):
            sign, log = methods[type(ranged)](
                lambda x: formula.at({**given, ranged.index: x}), low, high
            )
        return float(sign), float(log)

    return computed(compute, [*finite, *symbols])


def _negated(a: Signed) -> Signed:
    return Signed(-a.sign, a.log)


def _total(terms: Signed, weights: Any = 1.0) -> Signed:
    top = np.max(terms.log, initial=-np.inf)
    if not np.isfinite(top):
        return Signed(1.0, top)
    sign, log = from_real(np.sum(weights * terms.sign * np.exp(terms.log - top)))
    return Signed(float(sign), log + top)


def nearly_whole(x: Signed) -> float:
    """The real number, which is whole if it was before it went through its logarithm."""
    real = float(x.real())
    return float(np.round(real)) if abs(real - np.round(real)) <= 1e-13 * abs(real) else real


def _halves(body: Body, low: Signed, high: Signed) -> list[tuple[Body, float, float]]:
    """The range's positive part and its negative part, mirrored, each from one log to another."""
    halves: list[tuple[Body, float, float]] = []
    if high.sign > 0:
        halves.append((body, low.log if low.sign > 0 else -math.inf, high.log))
    if low.sign < 0:
        start = high.log if high.sign < 0 else -math.inf
        halves.append((lambda x: body(_negated(x)), start, low.log))
    return halves


def _is_reversed(low: Signed, high: Signed) -> bool:
    return bool((low.sign, low.sign * low.log) > (high.sign, high.sign * high.log))


def integral(body: Body, low: Signed, high: Signed) -> Signed:
    if _is_reversed(low, high):
        return _negated(integral(body, high, low))
    parts = [_integral_of_logs(*half) for half in _halves(body, low, high) if half[1] < half[2]]
    return reduce(add, parts, ZERO)


def _integral_of_logs(body: Body, start: float, end: float) -> Signed:
    """Gauss-Legendre on panels in log(t), each halved until its halves agree with it."""
    edges = np.unique(np.clip(_EDGES, start, end))
    lows, highs = edges[:-1], edges[1:]
    total, scale, error = 0.0, -np.inf, 0.0
    outermost = 0.0
    while 0 < len(lows) < _MOST_PANELS:
        middles = (lows + highs) / 2
        starts, ends = np.stack([lows, lows, middles]), np.stack([highs, middles, highs])
        logs = ((starts + ends)[..., None] + (ends - starts)[..., None] * _NODES) / 2
        signs, sizes = multiply(body(Signed(1.0, logs)), Signed(1.0, logs))
        top = max(np.max(sizes), scale) if not np.isnan(sizes).any() else np.nan
        if not np.isfinite(top):
            return Signed(1.0, top)
        total, error, outermost = (x * np.exp(scale - top) for x in (total, error, outermost))
        scale = top
        whole, left, right = (signs * np.exp(sizes - top)) @ _WEIGHTS * (ends - starts) / 2
        areas = left + right
        misses, size = np.abs(whole - areas), abs(total) + np.abs(areas).sum()
        noise = 1e-15 * np.abs(middles * areas)
        done = (misses <= 1e-14 * size + noise) | (highs - lows < 1e-13 * np.abs(middles) + 1e-30)
        total, error = total + areas[done].sum(), error + misses[done].sum()
        outermost += np.abs(areas[done & (np.abs(middles) > _LAST_LOG / 4)]).sum()
        lows, highs = starts[1:, ~done].ravel(), ends[1:, ~done].ravel()
    if len(lows):
        return NO_VALUE
    if max(error / 1000, outermost) > 1e-8 * size:
        return INFINITE
    sign, log = from_real(total)
    return Signed(float(sign), log + scale)


def series(body: Body, low: Signed, high: Signed, terms: int) -> Signed:
    """A limit that is not whole takes a share of a term, so the search sees no steps."""
    first, last = nearly_whole(low), nearly_whole(high)
    if first == -math.inf:
        cut = min(last, 0.0)
        mirrored = series(lambda x: body(_negated(x)), from_real(-cut), INFINITE, terms)
        return add(mirrored, series(body, from_real(cut + 1), high, terms))
    if first > 1e15:
        return ZERO if _is_reversed(low, high) else integral(body, low, high)
    count = max(last - first + 1, 0)
    if count <= 2 * terms:
        steps = np.arange(math.ceil(count))
        return _total(body(from_real(first + steps)), np.minimum(count - steps, 1))
    # Euler and Maclaurin's formula for the midpoint rule, with differences for derivatives.
    steps, weights = np.arange(_TERMS + 1), np.ones(_TERMS + 1)
    weights[-2:] = 23 / 24, 1 / 24
    total = _total(body(from_real(first + steps)), weights)
    if last < 1e15:
        total = add(total, _total(body(from_real(last - steps)), weights))
        high = from_real(last - _TERMS + 0.5)
    return add(total, integral(body, from_real(first + _TERMS - 0.5), high))


def product(body: Body, low: Signed, high: Signed, terms: int) -> Signed:
    """Only the first factors may be negative or 0."""
    first, last = nearly_whole(low), nearly_whole(high)
    count = int(min(max(last - first + 1, 0), terms)) if abs(first) < 1e15 else 0
    head = body(from_real(first + np.arange(count)))
    start = from_real(first + count) if count else low
    rest = series(lambda x: LOGSPACE[sp.log](body(x)), start, high, terms)
    return Signed(np.prod(head.sign), np.sum(head.log) + rest.real())


def supremum(body: Body, low: Signed, high: Signed) -> Signed:
    """The best points of a grid at all scales, each refined on finer and finer grids."""
    if _is_reversed(low, high):
        return NO_VALUE

    def highest(reach: float) -> Signed:
        peaks = [peak for half in _halves(body, low, high) for peak in _peaks(*half, reach)]
        return max(peaks, key=lambda a: (a.sign, a.sign * a.log), default=NO_VALUE)

    # Far out, a log has few digits left, so go there only if the terms still change.
    best = highest(1e3)
    if math.isfinite(low.log + high.log):
        return best
    far = highest(_LAST_LOG)
    if far.sign == best.sign and abs(far.log - best.log) < 1e-4:
        return best
    if abs(far.log) > _LAST_LOG / 1e4:
        return Signed(far.sign, far.log * math.inf)
    return far if abs(far.log - highest(_LAST_LOG / 4).log) < 1e-3 else NO_VALUE


def _peaks(body: Body, start: float, end: float, reach: float) -> Sequence[Signed]:
    """An open end is taken `reach` beyond the other one, in logs."""
    if start == -math.inf:
        start = min(end, 0) - reach if end > -math.inf else -reach
    end = max(start, 0) + reach if end == math.inf else max(end, start)
    even = end + np.log(np.linspace(np.exp(start - end), 1, 257))
    spread = np.sinh(np.linspace(np.arcsinh(start), np.arcsinh(end), 1025))
    logs = np.unique(np.clip([start, *even, *spread, end], start, end))
    ranks = _ranks(body(Signed(1.0, logs)))
    padded = np.pad(ranks, 1, constant_values=-1)
    tops = np.flatnonzero((ranks > padded[:-2]) & (ranks > padded[2:]))
    tops = tops[np.argsort(ranks[tops])[-4:]]
    lows, highs = logs[np.maximum(tops - 1, 0)], logs[np.minimum(tops + 1, len(logs) - 1)]
    rows = np.arange(len(tops))
    for _ in range(8):
        grid = np.linspace(lows, highs, 65, axis=1)
        values = body(Signed(1.0, grid))
        best = _ranks(values).argmax(axis=1)
        lows, highs = grid[rows, np.maximum(best - 1, 0)], grid[rows, np.minimum(best + 1, 64)]
    pairs = zip(values.sign[rows, best], values.log[rows, best], strict=True)
    return [Signed(sign, log) for sign, log in pairs if not np.isnan(log)]


def _ranks(values: Signed) -> Any:
    """0 for the least along the last axis. Points without a value come first."""
    order = np.lexsort([values.sign * values.log, np.where(np.isnan(values.log), -2, values.sign)])
    return np.argsort(order)

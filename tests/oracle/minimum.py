"""The numerical minimum of one bound at one size."""

import contextlib
import itertools
import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from mpmath import mp, mpf
from oracle import grid
from oracle.guesses import guesses
from oracle.logarithms import Undefined
from oracle.magnitudes import magnitude, settled, violation
from scipy.optimize import minimize


class _Reached(Exception):
    pass


@dataclass
class Task:
    """A bound and its conditions at log log n = `loglog`. A point holds the logs of the tuning."""

    bound: tuple
    require: tuple
    tune: tuple
    #: The logs of the scale and of the kept symbols.
    logs: dict
    loglog: float
    #: The search covers |log x| <= log(n)^reach, and more at small sizes.
    reach: float = 1.2
    #: The most convex pieces that the search looks at.
    sketches: int = 100
    #: The log that a bound of 0 or less counts as: the worst, if it is the inverse of a gain.
    if_not_positive: float = -math.inf
    constant_parts: dict = field(default_factory=dict)
    terms: dict = field(default_factory=dict)
    sizes_of_logs: dict = field(default_factory=dict)

    def __post_init__(self):
        self.size = mp.exp(self.loglog)
        self.box = self.size * max(mp.exp((self.reach - 1) * self.loglog), 200 * (self.reach - 1))
        if self.loglog < 6:
            self.box = mp.exp(self.size * self.reach**2)

    @cached_property
    def quick_bound(self):
        return settled(self.bound, self.logs)

    def at(self, point):
        return {**self.logs, **point}

    def log(self, node, point=None, exact=False):
        """The log of a formula; -inf if it is not positive, and +inf if it has no value."""
        try:
            sign, log = magnitude(node, self.at(point or {}), exact)
        except Undefined:
            return mp.inf
        return log if sign > 0 else mpf(self.if_not_positive)

    def value(self, point, exact=False):
        return self.log(self.quick_bound, point, exact or self.loglog < 6)

    def violation(self, point):
        return violation(self.require, self.at(point))

    def minimum(self, allowance=0):
        """(log of the bound, point) for the best few guesses, the best first.

        Each misses the conditions by a factor of at most exp(allowance).
        """
        if not self.tune:
            points = [{}]
        elif self.loglog < 20:
            points = ({x: mpf(u) for x, u in point.items()} for point in grid.guesses(self))
        else:
            points = guesses(self)
        feasible = (point for point in points if self.violation(point) <= allowance)
        values = ((self.value(point), point) for point in feasible)
        found = itertools.islice((entry for entry in values if entry[0] < mp.inf), 4)
        return sorted(found, key=lambda entry: entry[0])

    def descend(self, point):
        """Walk downhill along each axis, in steps of every order of magnitude."""
        best = self.value(point)
        steps = (self.size / 4, self.size / 50, self.loglog / 5, 2, 0.05)
        for step, x, way in itertools.product(steps, self.tune, (1, -1)):
            for _ in range(12 if self.loglog < 6 else 1):
                trial = {**point, x: point[x] + way * step}
                value = self.value(trial)
                if not value < best - 1e-9 or self.violation(trial) > 0:
                    break
                best, point = value, trial
        return best, point

    def polished(self, point):
        """The least value that constant factors on a feasible point were seen to give."""
        base = self.value(point)

        def cost(shifts):
            moved = self.moved(point, shifts)
            return self.value(moved) - base if self.violation(moved) <= 0 else math.inf

        return base + min(self.best_shifts(cost, step, 150)[0] for step in (-0.5, 0.5))

    def falls_further(self, point):
        """Whether the bound is still falling at the far end of an axis, or of some other ray."""
        value = self.value(point)
        ways = [{x: way} for x in self.tune for way in (1, -1)]
        for pair in itertools.combinations(self.tune, 2):
            slopes = itertools.product((-3, -2, -1, 1, 2, 3), repeat=2)
            ways += [dict(zip(pair, slope, strict=True)) for slope in slopes]
        if length := max(map(abs, point.values()), default=0):
            ways.append({x: u / length for x, u in point.items()})
        # A power of x needs a long way to get below a well as deep as exp(-log(n)^2).
        for way, reach in itertools.product(ways, {self.box, max(self.box, abs(value))}):
            near, far = (point | {x: u * k * reach for x, u in way.items()} for k in (10, 1000))
            if self.value(far) < min(value, self.value(near)) - 0.3 and self.violation(far) <= 0:
                return True
        return False

    def corners(self, point):
        """The feasible points that have a small whole number or its inverse in one place."""
        for x, k in itertools.product(self.tune, (1, 2, 3, 0.5, mpf(1) / 3)):
            trial = {**point, x: mp.log(k)}
            if self.violation(trial) <= 0 and self.value(trial) < mp.inf:
                yield self.value(trial), trial

    def moved(self, point, shifts):
        """A symbol that is not shifted keeps the tail of its log."""
        pairs = zip(self.tune, shifts, strict=True)
        return point | {x: point[x] + float(shift) for x, shift in pairs if shift}

    def best_shifts(self, cost, step, calls, enough=-math.inf):
        """The constant shifts of the logs of the tuning that make `cost` least (Nelder-Mead)."""
        best = [math.inf, np.zeros(len(self.tune))]

        def record(shifts):
            value = float(max(-1e200, min(1e200, cost(shifts))))
            if value < best[0]:
                best[:] = value, shifts.copy()
            if value <= enough:
                raise _Reached
            return value

        simplex = np.vstack([best[1], step * np.eye(len(self.tune))])
        options = {"initial_simplex": simplex, "maxfev": calls, "xatol": 3e-3, "fatol": 1e-3}
        with contextlib.suppress(_Reached):
            minimize(record, best[1], method="Nelder-Mead", options=options)
        return best

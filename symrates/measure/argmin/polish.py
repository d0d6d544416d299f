"""Refine a local minimum of a smooth piece with mpmath, by Newton's method on its active face.

Floats cannot place the minimum of `1/sqrt(n) + h^4 + 1/(n*h)` at n = 1e200, where the terms in h
are 1e-60 of the whole. So the precision rises until each direction shows its curvature, and each
conjugate direction has a line search of its own, since their scales may differ by as much.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

import mpmath
import sympy as sp

from symrates.measure.argmin.pieces import LOG_LIMIT, MAX_DIGITS, Constraint, Piece
from symrates.measure.argmin.special import Geometric, InverseGamma, PowerSum
from symrates.measure.numeric import mpmath_arithmetic, walk

Real: TypeAlias = Any
Vector: TypeAlias = Any

#: The digits to which slopes are resolved, in turn. Values carry twice as many.
DIGITS = (30, 120, MAX_DIGITS)
MAX_STEPS = 40
#: A constraint this near, in log(x), starts out as active.
NEAR = 1e-6


class _PerThread(threading.local):
    """The precision changes here, so mpmath's global context is left alone."""

    def __init__(self) -> None:
        mp = self.context = mpmath.MPContext()

        def power_sum(p: Real, a: Real) -> Real:
            return mp.nan if not a > 0 else mp.digamma(a) if p == -1 else -mp.zeta(-p, a)

        basic = mpmath_arithmetic(mp)
        self.arithmetic = {
            **basic,
            Geometric: lambda q, n: n if q == 1 else (1 - basic[sp.Pow](q, n)) / (1 - q),
            InverseGamma: lambda z: mp.zero if z <= 0 else mp.exp(-mp.loggamma(z)),
            PowerSum: power_sum,
        }


_per_thread = _PerThread()


class Polished(NamedTuple):
    logs: tuple[Real, ...]
    #: True if the bound does not change along some direction, at the highest precision.
    flat: bool


def polish(piece: Piece, start: Sequence[float], has_margins: bool) -> Polished:
    """With margins, the point stays far enough inside each inequality to survive rounding."""
    mp = _per_thread.context
    logs, heading = mp.matrix(list(start)), None
    # Spare digits keep 1 - x apart from 1, as in (1 - x)^n.
    spare = min(int(max(map(abs, start)) / 2.3), MAX_DIGITS)
    is_special = any(isinstance(node, InverseGamma | PowerSum) for node in piece.nodes)
    is_extreme = any(number and abs(mp.mag(number)) > 64 for number in piece.numbers.values())
    # Special functions are slow at many digits, and only extreme constants need the most.
    stages = DIGITS[: 1 if is_special else 3 if is_extreme else 2]
    for digits in stages:
        with mp.workdps(2 * digits + 10 + spare):
            newton = _Newton(piece, digits, logs, has_margins)
            flat = newton.run()
            if mp.norm(newton.logs - logs) > 10:
                heading = newton.logs - logs
            if flat and heading is not None and digits == stages[-1]:
                newton.leap(heading)
            logs = newton.logs
        if not flat or newton.escaped():
            break
    return Polished(tuple(logs), flat)


class _Newton:
    """An active-set method. Each active constraint is solved for one `basic` coordinate."""

    def __init__(self, piece: Piece, digits: int, logs: Vector, has_margins: bool) -> None:
        self.piece, self.logs, self.has_margins = piece, logs, has_margins
        self.mp, self.arithmetic = _per_thread.context, _per_thread.arithmetic
        self.constraints = [c for c in piece.constraints if isinstance(c, Constraint)]
        self.constants = {part: self.mp.mpf(value) for part, value in piece.numbers.items()}
        self.tiny = self.mp.mpf(10) ** -digits
        self.axes = _axes(self.mp, len(logs))
        self.active: list[int] = []
        self.basic: list[int] = []
        #: The excess at which each constraint is held while it is active.
        self.levels = [self.mp.mpf(0)] * len(self.constraints)
        self.inverse = self.mp.matrix(0, 0)
        self.value = self.mp.nan

    def run(self) -> bool:
        """Move to the minimum. Return whether more digits might move it further."""
        if not self._enter(()):
            return False
        flat = False
        for _ in range(MAX_STEPS):
            moved, flat = self._step()
            if self.escaped():
                break
            if not moved:
                released, unsure = self._release()
                if not released:
                    return flat or unsure
        return flat

    def escaped(self) -> bool:
        return self.mp.norm(self.logs, self.mp.inf) >= LOG_LIMIT / 2

    def leap(self, heading: Vector) -> None:
        """Follow a fall that has become too slight to see to the edge, if nothing rises there."""
        logs, value = self._on_face(
            self.logs + heading * (LOG_LIMIT / self.mp.norm(heading, self.mp.inf))
        )
        if value <= self.value + abs(self.value) * 1e-12 and not self._blocking(logs):
            self.logs, self.value = logs, value

    def _evaluate(self, logs: Vector, which: Sequence[int] | None = None) -> list[Real]:
        """The excess of the given constraints or, by default, the bound alone."""
        self.piece.clock.check()
        known = self.constants | dict(zip(self.piece.symbols, map(self.mp.exp, logs), strict=True))
        if which is None:
            return [walk(self.piece.bound, known, self.arithmetic, self.piece.aliases)]
        sums = (self.constraints[j].terms for j in which)
        return [
            _log_ratio(self.mp, [walk(t, known, self.arithmetic, self.piece.aliases) for t in s])
            for s in sums
        ]

    def _gradients(self, logs: Vector, which: Sequence[int]) -> list[list[Real]]:
        here = self._evaluate(logs, which)
        moved = [self._evaluate(logs + axis * self.tiny, which) for axis in self.axes]
        return [[(row[j] - here[j]) / self.tiny for row in moved] for j in range(len(which))]

    def _enter(self, first: Sequence[int]) -> bool:
        """Move onto the constraints that are near, taking `first` before other inequalities."""
        everything = range(len(self.constraints))
        gradients = self._gradients(self.logs, everything)
        near = []
        for j, excess in enumerate(self._evaluate(self.logs, everything)):
            steepness, constraint = self.mp.norm(gradients[j]), self.constraints[j]
            if 0 < steepness < self.mp.inf:
                self.levels[j] = (
                    -constraint.margin * self.has_margins * self.mp.mpf(float(steepness))
                )
                distance = (self.levels[j] - excess) / steepness
                if constraint.equality or distance < NEAR:
                    near.append((not constraint.equality, j not in first, distance, j))
        return self._hold([j for *_, j in sorted(near)])

    def _hold(self, wanted: list[int]) -> bool:
        """Make active as many of the wanted constraints as are independent."""
        rows: list[Vector] = []
        self.active, self.basic = [], []
        for j, gradient in zip(wanted, self._gradients(self.logs, wanted), strict=True):
            row = self.mp.matrix(gradient) / self.mp.norm(gradient)
            for earlier, i in zip(rows, self.basic, strict=True):
                row -= earlier * (row[i] / earlier[i])
            if self.mp.norm(row) > 1e-9:
                rows.append(row)
                self.active.append(j)
                self.basic.append(max(range(len(row)), key=[abs(x) for x in row].__getitem__))
        self.inverse = self._inverse_at(self.logs)
        logs, value = self._on_face(self.logs)
        if self.mp.isnan(value):
            return False
        self.logs, self.value = logs, value
        return True

    def _inverse_at(self, logs: Vector) -> Vector:
        if not self.active:
            return self.mp.matrix(0, 0)
        rows = self._gradients(logs, self.active)
        try:
            return self.mp.inverse(self.mp.matrix([[row[i] for i in self.basic] for row in rows]))
        except (ZeroDivisionError, TypeError):  # mpmath raises the latter if it finds no pivot.
            return self.mp.ones(len(rows)) * self.mp.nan

    def _on_face(self, logs: Vector, loosened: int | None = None) -> tuple[Vector, Real]:
        """Solve the active constraints; give the point and its bound, which is nan on failure."""
        levels = [self.levels[j] - self.tiny * (j == loosened) for j in self.active]
        logs, inverse, last = logs.copy(), self.inverse, self.mp.inf
        for _ in range(30 if self.active else 0):
            misses = self.mp.matrix(self._evaluate(logs, self.active)) - self.mp.matrix(levels)
            miss = self.mp.norm(misses)
            if miss < self.tiny**2:
                break
            if not miss < last or self.mp.norm(logs) > 10 * LOG_LIMIT:
                return logs, self.mp.nan
            if miss > self.tiny**0.25:
                inverse = self._inverse_at(logs)
            for i, change in zip(self.basic, inverse * misses, strict=True):
                logs[i] -= change
            last = miss
        return logs, self._evaluate(logs)[0]

    def _blocking(self, logs: Vector) -> list[int]:
        """The inactive constraints that a move to this point would break."""
        idle = [j for j in range(len(self.constraints)) if j not in self.active]
        pairs = zip(idle, self._evaluate(self.logs, idle), self._evaluate(logs, idle), strict=True)
        return [j for j, now, then in pairs if not then <= max(self.levels[j], now) + self.tiny]

    def _step(self) -> tuple[bool, bool]:
        """One line search in each conjugate direction: did the point move, and was one flat?"""
        moved = flat = False
        face = self.active
        for direction, slope, curvature in list(self._directions()):
            flat |= abs(curvature) < self.tiny * 1e20
            if abs(slope) > self.tiny * 1e5 or curvature < -self.tiny * 1e20:
                length = abs(slope) / curvature if curvature > abs(slope) else 1
                moved |= self._search(direction * (-length if slope > 0 else length))
            if self.active is not face or self.escaped():
                break
        return moved, flat

    def _directions(self) -> Iterator[tuple[Vector, Real, Real]]:
        """Conjugate directions, most curved first, with their relative slope and curvature."""
        free = [axis for i, axis in enumerate(self.axes) if i not in self.basic]
        if not free:
            return
        h, size = self.mp.sqrt(self.tiny), len(free)

        def differences(axis: Vector) -> tuple[Real, Real]:
            up, down = (self._on_face(self.logs + axis * t)[1] for t in (h, -h))
            return (up - down) / (2 * h), (up + down - 2 * self.value) / h**2

        slopes, curvatures = zip(*map(differences, free), strict=True)
        hessian = self.mp.diag(curvatures)
        for i, j in combinations(range(size), 2):
            both = differences(free[i] + free[j])[1]
            hessian[i, j] = hessian[j, i] = (both - curvatures[i] - curvatures[j]) / 2
        scale = abs(self.value) + self.mp.mnorm(hessian, "f")
        if not 0 < scale < self.mp.inf:
            return
        left = _axes(self.mp, size)
        while left:
            bends = [self.mp.fdot(d, hessian * d) / scale for d in left]
            curvature = max(bends, key=abs)
            d = left.pop(bends.index(curvature))
            direction = sum((axis * t for axis, t in zip(free, d, strict=True)), self.logs * 0)
            yield direction, self.mp.fdot(d, slopes) / scale, curvature
            if abs(curvature) > self.tiny * 1e5:
                left = [e - d * (self.mp.fdot(e, hessian * d) / scale / curvature) for e in left]

    def _search(self, step: Vector) -> bool:
        """Halve the step until it gains, or double it while it does not lose; stop at a wall."""
        origin = self.logs
        for _ in range(40):
            logs, value = self._on_face(origin + step)
            if self._blocking(logs):
                if self._meet_wall(origin, origin + step):
                    return True
            elif value < self.value:
                break
            step /= 4
        else:
            return False
        self.logs, self.value = logs, value
        while self.mp.norm(step) > 0.01 and not self.escaped():
            step *= 2
            logs, value = self._on_face(origin + step)
            if self._blocking(logs):
                self._meet_wall(self.logs, origin + step)
                break
            if not value <= self.value + abs(self.value) * self.tiny**2:
                break
            self.logs, self.value = logs, value
        return True

    def _meet_wall(self, inside: Vector, outside: Vector) -> bool:
        """Move onto the first wall between two points, unless the bound is higher there."""
        while self.mp.norm(outside - inside) > NEAR / 100:
            middle = (inside + outside) / 2
            if self._blocking(self._on_face(middle)[0]):
                outside = middle
            else:
                inside = middle
        logs, value = self._on_face(inside)
        if not value <= self.value + abs(self.value) * self.tiny**2:
            return False
        walls = self._blocking(self._on_face(outside)[0])
        self.logs, self.value = logs, value
        self._enter(walls)
        return True

    def _release(self) -> tuple[bool, bool]:
        """Free a constraint that the bound pulls away from: was there one, and was one in doubt?"""
        noise, unsure = abs(self.value) * self.tiny**2 * 1e5, False
        for j in self.active:
            if not self.constraints[j].equality:
                rise = self._on_face(self.logs, loosened=j)[1] - self.value
                if rise < -noise:
                    return self._hold([k for k in self.active if k != j]), False
                unsure |= rise < noise
        return False, unsure


def _log_ratio(mp: Any, terms: list[Real]) -> Real:
    """The measure of a constraint's excess that `descent` uses."""
    if len(terms) == 1 or any(map(mp.isnan, terms)):
        return mp.fsum(terms)
    above, below = (mp.fsum(abs(t) for t in terms if t * sign > 0) for sign in (1, -1))
    return mp.log(above) - mp.log(below) if above != below else mp.mpf(0)


def _axes(mp: Any, size: int) -> list[Vector]:
    return [mp.eye(size).column(i) for i in range(size)]

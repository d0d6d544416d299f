"""Points just outside a cube, found in floats by walking from within it in many directions.

They only propose. The generators are positive, and a walk is straight in their logs, so that it
reaches both their small and their large values.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from functools import cache

import numpy as np
from flint import fmpq, fmpq_mpoly
from numpy.typing import NDArray

from symrates.growth.exponents import NEGATIVE, POSITIVE, Cube

Array = NDArray[np.float64]
_ROUNDS, _WALKS, _REFINEMENTS, _SCATTERED = 3, 24, 2, 600
# A walk is first looked at after these distances, and then on ever finer grids near its exit.
_DISTANCES, _GRID = np.geomspace(1e-3, 8, 9), np.linspace(0, 1, 7)[1:]
# A large prime in the denominator keeps a point off the borders of other cells.
_GRAIN = 1009
# Floats must hold each start, and all that a walk reaches from it.
_FAR = fmpq(10**20)


def points_beyond(cube: Cube, inner: Sequence[fmpq]) -> list[list[fmpq]]:
    """For each condition that looks like a border, a point that breaks it and few others."""
    exits: dict[int, tuple[Array, float]] = {}
    with np.errstate(all="ignore"):
        walls = _Walls(cube)
        starts = np.tile(np.log([float(min(max(x, 1 / _FAR), _FAR)) for x in inner]), (_WALKS, 1))
        for directions in _directions(len(inner)):
            lengths, ends, broken = walls.exits(starts, directions)
            for i in np.flatnonzero(broken.sum(axis=1) == 1).tolist():
                exits.setdefault(int(broken[i].argmax()), (ends[i], lengths[i]))
            # A narrow cell shows its far borders only from its far parts.
            farthest = np.argsort(-lengths, kind="stable")[: _WALKS // 4].repeat(4)
            starts = (starts + directions * lengths[:, None] * 0.8)[farthest]
        # The borders of the cube may also enclose other parts, far from it.
        cloud = _cloud(len(inner))
        broken = walls.broken(cloud)
        while (left := broken.any(axis=1) & ~broken[:, [*exits]].any(axis=1)).any():
            i = int(np.where(left, broken.sum(axis=1), len(cube) + 1).argmin())
            exits[int(broken[i].argmax())] = cloud[i], 1
        return [_rounded(np.exp(end), length) for end, length in exits.values()]


class _Walls:
    """The conditions, as polynomials that are not negative on the cube."""

    def __init__(self, cube: Cube) -> None:
        monomials: dict[tuple[int, ...], int] = {}
        entries = [
            (monomials.setdefault(powers, len(monomials)), column, float(c) * _side(signs))
            for column, (factor, signs) in enumerate(cube.items())
            for powers, c in _scaled(factor.polynomial).terms()
        ]
        rows, columns, values = zip(*entries, strict=True)
        self._powers = np.array([[*map(int, powers[:-1])] for powers in monomials], dtype=float).T
        self._coefficients = np.zeros((len(monomials), len(cube)))
        self._coefficients[rows, columns] = values

    def broken(self, places: Array) -> NDArray[np.bool_]:
        return np.exp(places @ self._powers) @ self._coefficients < 0

    def exits(self, starts: Array, directions: Array) -> tuple[Array, Array, NDArray[np.bool_]]:
        """How far each walk stays inside, a place soon after that, and what is broken there."""
        each = np.arange(_WALKS)
        inside, distances = np.zeros(_WALKS), np.tile(_DISTANCES, (_WALKS, 1))
        for _ in range(1 + _REFINEMENTS):
            places = starts[:, None] + distances[..., None] * directions[:, None]
            broken = self.broken(places)
            is_out = broken.sum(axis=2) > 0
            is_out[:, -1] = True
            first = is_out.argmax(axis=1)
            inside = np.where(first, distances[each, first - 1], inside)
            distances = inside[:, None] + (distances[each, first] - inside)[:, None] * _GRID
        return inside, places[each, first], broken[each, first]


def _side(signs: int) -> int:
    return bool(signs & POSITIVE) - bool(signs & NEGATIVE)


def _scaled(polynomial: fmpq_mpoly) -> fmpq_mpoly:
    """With no coefficient too large for a float."""
    return polynomial * (1 / max(map(abs, polynomial.coeffs())))


@cache
def _directions(size: int) -> Array:
    rng = random.Random(0)
    vectors = np.array([rng.gauss() for _ in range(_ROUNDS * _WALKS * size)])
    vectors = vectors.reshape(_ROUNDS, _WALKS, size)
    return vectors / np.linalg.norm(vectors, axis=2, keepdims=True)


@cache
def _cloud(size: int) -> Array:
    rng = random.Random(0)
    return np.array([rng.gauss(0, 2.5) for _ in range(_SCATTERED * size)]).reshape(-1, size)


def _rounded(point: Array, length: float) -> list[fmpq]:
    """Fine enough for the last grid of a walk of this length."""
    grains = (_GRAIN << max(0, -math.frexp(x * max(length, 1e-4))[1]) for x in point)
    return [fmpq(round(x * grain), grain) for x, grain in zip(point.tolist(), grains, strict=True)]

"""Starting values for any formula, whatever the units of the data.

A search stalls if one term drowns the others, which then have no slope. So each start draws its
exponents at random, picks a row, and chooses the factors so that at that row the formula is about
y, the terms of each sum, min and max are comparable, and each exponential is near its knee.
"""

from __future__ import annotations

import numpy as np
import sympy as sp

from symrates.measure.curve import Floats
from symrates.measure.model.law import Law, values_at

_STEP = 1e-5


@np.errstate(all="ignore")
def balanced_starts(law: Law, signs: Floats, rng: np.random.Generator) -> Floats:
    """A row of coordinates for each row of `signs`."""
    count, size = signs.shape
    is_factor = signs != 0
    exponents = np.exp(rng.uniform(np.log(0.05), np.log(3), signs.shape))
    exponents *= rng.choice([1, 1, 1, -1], signs.shape)
    coordinates = np.where(is_factor, -rng.uniform(0.1, 1, signs.shape), exponents)
    single = law.rows(rng.integers(len(law), size=(count, 1)))

    def imbalance(point: Floats) -> Floats:
        return _imbalance(single, values_at(point, signs))

    target = rng.normal(size=imbalance(coordinates).shape)
    target[:, 0] = 0
    for _ in range(6):  # Gauss-Newton; most of the equations are linear in the coordinates.
        here = imbalance(coordinates)
        moved = [imbalance(coordinates + _STEP * unit * is_factor) for unit in np.eye(size)]
        slopes = (np.stack(moved, axis=-1) - here[..., None]) / _STEP
        usable = np.isfinite(slopes.sum(axis=-1))
        inverse = np.linalg.pinv(np.where(usable[..., None], slopes, 0), rcond=1e-4)
        step = (inverse @ np.where(usable, target - here, 0)[..., None])[..., 0]
        # A step that takes the formula's value away, as c > 1 does in (1 - c)^n, is cut short.
        for _ in range(4):
            defined = np.isfinite(imbalance(coordinates + step)).sum(axis=1)
            step[defined < np.isfinite(here).sum(axis=1)] /= 4
        coordinates = np.clip(coordinates + step, -600, 600)
    # A negative term that is balanced at one row may outweigh the others elsewhere.
    for _ in range(12 if (signs < 0).any() else 0):
        lost = ~(law.steps(values_at(coordinates, signs))[-1] > 0).all(axis=1, keepdims=True)
        coordinates -= 1.5 * (lost & (signs < 0))
    return coordinates


def _imbalance(law: Law, constants: Floats) -> Floats:
    """For each start, the logs of the ratios that should be near 1. The first is formula / y."""
    values = law.steps(constants)
    logs = [np.log(abs(value)) for value in values]
    ratios = [3 * (logs[-1] - law.log_y)]
    for node, arguments, names in law.program.steps:
        if node.func in (sp.Add, sp.Min, sp.Max) and not names.isdisjoint(law.columns):
            ratios += [logs[i] - logs[arguments[0]] for i in arguments[1:]]
        elif node.func is sp.exp:
            ratios.append(logs[arguments[0]])
        elif node.is_Pow and not law.program.steps[arguments[1]].names.isdisjoint(law.columns):
            ratios.append(logs[arguments[1]] + np.log(abs(logs[arguments[0]])))
    return np.hstack(np.broadcast_arrays(*ratios))

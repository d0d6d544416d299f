"""The constants of least loss: many starts, then SciPy from the best of them."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from scipy.optimize import least_squares

from symrates.errors import InputError
from symrates.measure.curve import Floats
from symrates.measure.model.descent import descend
from symrates.measure.model.law import WIDTH, Law, loss
from symrates.measure.model.starts import balanced_starts
from symrates.measure.time_limit import TimeLimit

#: Starts for each constant, the most rows that they are tried on, and those for the best of them.
_STARTS, _TRIAL_ROWS, _FURTHER_ROWS = 16, 400, 10_000
#: A negative factor must raise twice the log-likelihood (of Laplace noise) by this much.
_EVIDENCE = 10
#: The coordinate of a factor that is 0.
_NOTHING = -700


class Entangled(Exception):
    """The named constants can change together and leave the formula as it is, in every row."""


def best_fit(law: Law, rng: np.random.Generator, limit: TimeLimit) -> tuple[Floats, Floats]:
    """The coordinates and their signs. Factors are positive unless the data speak against it."""
    trial = law.rows(rng.permutation(len(law))[:_TRIAL_ROWS])
    positive = law.positive_signs()
    signs = np.tile(positive, (_STARTS * len(positive), 1))
    _check_determined(law, balanced_starts(law, signs[:_STARTS], rng), positive)
    point, chosen, least = _best_of(law, trial, signs, rng, limit)
    if (factors := np.flatnonzero(positive)).size:
        # One factor is turned negative in every start, and now and then others are too.
        signs = signs.copy()
        signs[np.arange(len(signs)), np.resize(factors, len(signs))] = -1
        signs[(signs > 0) & (rng.random(signs.shape) < 0.15)] = -1
        other, turned, lower = _best_of(law, trial, signs, rng, limit)
        rounding, spare = len(law) * 1e-12, len(law) - len(positive)
        if least + rounding > (lower + rounding) * np.exp(_EVIDENCE / (2 * spare)):
            point, chosen, least = other, turned, lower
    if not np.isfinite(least):
        raise InputError("no constants were found that make the model positive in every row")
    return _polished(law, point, chosen, limit), chosen


def _best_of(
    law: Law, trial: Law, signs: Floats, rng: np.random.Generator, limit: TimeLimit
) -> tuple[Floats, Floats, float]:
    """From a start for each row of `signs`: a few steps for all, and more for those that lead."""
    points = balanced_starts(trial, signs, rng)
    last = [(data, steps, 1) for data, steps in _last_stages(law, rng)]
    for data, steps, kept in (trial, 25, 8), (trial, 200, 2), *last:
        points, losses = descend(data, points, signs, np.ones(1), limit, steps)
        leaders = np.argsort(losses)[:kept]
        points, signs = points[leaders], signs[leaders]
    return points[0], signs[0], float(losses.min())


def _last_stages(law: Law, rng: np.random.Generator) -> list[tuple[Law, int]]:
    """The rows and the number of steps. On a long table, most steps take only part of it."""
    if len(law) <= _FURTHER_ROWS:
        return [(law, 100)]
    return [(law.rows(rng.permutation(len(law))[:_FURTHER_ROWS]), 100), (law, 25)]


def simpler_fits(
    law: Law, point: Floats, signs: Floats, confidence: float, limit: TimeLimit
) -> Floats:
    """The best fits with one factor at 0, where they are not significantly worse.

    If a term can be done without, the loss has a long curved valley, which refits do not follow.
    """
    points = np.tile(point, (len(point) + 1, 1))
    np.fill_diagonal(points[1:], _NOTHING)
    points = points[np.append(True, signs != 0)]
    for data, steps in _last_stages(law, np.random.default_rng(0)):
        if len(points) > 1:
            points, losses = descend(data, points, signs, np.ones(1), limit, steps)
            spare, rounding = len(data) - len(point), len(data) * 1e-12
            evidence = 2 * spare * np.log((losses + rounding) / (losses[0] + rounding))
            # With normal noise it is pi/2 times a chi-square, for the factor and its exponent.
            points = points[evidence <= -np.pi * np.log(1 - confidence)]
    return points[1:]


def _polished(law: Law, point: Floats, signs: Floats, limit: TimeLimit) -> Floats:
    @lru_cache(maxsize=1)
    def at(*coordinates: float) -> tuple[Floats, Floats]:
        limit.check()
        misfits, slopes = law.misfits(np.array([coordinates]), signs)
        return misfits[0], slopes[0].T

    with np.errstate(all="ignore"):
        found = least_squares(
            lambda x: at(*x)[0].copy(),
            point,
            lambda x: at(*x)[1].copy(),
            loss="huber",
            f_scale=WIDTH,
            ftol=1e-12,
            xtol=1e-12,
            gtol=None,
            max_nfev=60 if len(law) <= _FURTHER_ROWS else 12,
        )
    return found.x if loss(found.fun) <= loss(at(*point)[0]) else point


def _check_determined(law: Law, points: Floats, signs: Floats) -> None:
    """Raise Entangled if the slopes in the constants are linearly dependent at all the points."""
    blind = []
    for point in points:
        (misfits,), (slopes,) = law.misfits(point[None], signs)
        if not np.isfinite(misfits).all():
            continue
        lengths = np.linalg.norm(slopes, axis=1, keepdims=True)
        directions, sizes, _ = np.linalg.svd(slopes / np.where(lengths, lengths, 1), False)
        if sizes[-1] > 1e-10:
            return
        blind.append(np.linalg.norm(directions[:, sizes <= 1e-10], axis=1) > 1e-6)
    if blind:
        involved = min(blind, key=np.count_nonzero)
        raise Entangled(*(name for name, x in zip(law.constants, involved, strict=True) if x))

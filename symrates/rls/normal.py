"""The normal equations (G + lambda / mu) c = b of RLS in the Fourier basis, by CG.

G is the Gram matrix of the basis on the sample, and mu holds the eigenvalues. For evenly spread
points G is near a multiple of the identity, and the diagonal is a good preconditioner. Where the
points leave gaps it is not, and the low frequencies are then solved directly at each step.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve, hankel, toeplitz

from symrates.rls.fourier import inner
from symrates.rls.inputs import Complexes, Floats

Operator = Callable[[Complexes], Complexes]

_DIAGONAL_STEPS = 40
MAX_STEPS = 1500
DIRECT_MODES = 1024


@dataclass(frozen=True, eq=False)
class Equations:
    gram: Operator
    #: A Toeplitz matrix near G, as its entries from the diagonal outwards.
    design: Complexes
    #: lambda / mu.
    penalty: Floats
    response: Complexes
    #: A diagonal below the whole matrix, which bounds the error by the residual.
    lower_bound: Floats

    def apply(self, coefficients: Complexes) -> Complexes:
        return self.gram(coefficients) + self.penalty * coefficients


@dataclass(frozen=True, eq=False)
class Solution:
    coefficients: Complexes
    converged: bool
    #: False if the points leave gaps, into which the estimator extrapolates.
    evenly_spread: bool


def penalties(lam: float, eigenvalues: Floats) -> Floats:
    """lambda / mu, capped where it already forces the coefficient to 0."""
    return lam / np.maximum(eigenvalues, lam * 1e-100)


def solve(
    equations: Equations, target: float, steps: int = MAX_STEPS, start: Complexes | None = None
) -> Solution:
    """Iterate until the error in L2 is provably below `target`, rounding aside.

    If the diagonal preconditioner does not get there soon, up to `steps` more follow.
    """
    inverse_diagonal = 1 / (equations.design[0].real + equations.penalty)
    guess = np.zeros_like(equations.response) if start is None else start.copy()
    if _iterate(equations, guess, lambda r: inverse_diagonal * r, target, _DIAGONAL_STEPS):
        return Solution(guess, converged=True, evenly_spread=True)
    if not steps:
        return Solution(guess, converged=False, evenly_spread=False)
    try:
        preconditioner = _direct_on_low_frequencies(equations, inverse_diagonal)
    except LinAlgError:
        return Solution(guess, converged=False, evenly_spread=False)
    converged = _iterate(equations, guess, preconditioner, target, steps)
    return Solution(guess, converged, evenly_spread=False)


def _iterate(
    equations: Equations, guess: Complexes, precondition: Operator, target: float, steps: int
) -> bool:
    """Improve `guess` in place."""
    certainty = 1 / (equations.lower_bound * equations.lower_bound.min())
    residual = equations.response - (equations.apply(guess) if guess.any() else 0)
    direction, previous = np.zeros_like(residual), 1.0
    for _ in range(steps):
        if inner(residual, certainty * residual) <= target**2:
            return True
        preconditioned = precondition(residual)
        progress = inner(residual, preconditioned)
        direction *= progress / previous
        direction += preconditioned
        image = equations.apply(direction)
        curvature = inner(direction, image)
        if not (curvature > 0 and progress > 0):
            return False
        guess += progress / curvature * direction
        residual -= progress / curvature * image
        previous = progress
    return False


def _direct_on_low_frequencies(equations: Equations, inverse_diagonal: Floats) -> Operator:
    """Factorise the Toeplitz matrix wherever the penalty is too small to dominate it."""
    design = equations.design
    active = int(np.searchsorted(equations.penalty, 4 * design[0].real))
    m = max(1, min(active, DIRECT_MODES, equations.penalty.size - 1))
    # In real terms, the unknowns are Re c_0 / 2, Re c_1 .. Re c_m and Im c_1 .. Im c_m.
    minus = toeplitz(design[: m + 1])
    plus = hankel(design[: m + 1], design[m : 2 * m + 1])
    mixed = (plus + minus).imag[1:]
    matrix = np.block([[(minus + plus).real, mixed.T], [mixed, (minus - plus).real[1:, 1:]]])
    penalty = equations.penalty[: m + 1]
    matrix.flat[:: 2 * m + 2] += np.concatenate([2 * penalty[:1], penalty[1:], penalty[1:]])
    factor = cho_factor(matrix, overwrite_a=True, check_finite=False)

    def precondition(residual: Complexes) -> Complexes:
        low = np.concatenate([residual[: m + 1].real, residual[1 : m + 1].imag])
        solved = cho_solve(factor, low, check_finite=False)
        result = inverse_diagonal * residual
        result[0] = 2 * solved[0]
        result[1 : m + 1] = solved[1 : m + 1] + 1j * solved[m + 1 :]
        return result

    return precondition

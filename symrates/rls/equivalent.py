"""The deterministic equivalent of the mean risk of RLS, at any size.

With eigenvalues mu_k, target coefficients f_k and noise variance s2:

    t solves  lambda = t (1 - sum mu_k / (mu_k + t) / ell)
    d = sum (mu_k / (mu_k + t))^2 / ell
    mean risk = (sum f_k^2 (t / (mu_k + t))^2 + s2 d) / (1 - d)

It uses no bound and no claimed rate. It is computed in logs, so that sizes such as 1e170 can show
the limit of its slope.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from symrates.rls.inputs import Floats
from symrates.rls.kernel import frequencies
from symrates.rls.model import CUT, NOISE_VARIANCE, Model

#: The sums stop this many e-folds above the size, where only their leading term is left.
_BEYOND = 10.0


class Equivalent:
    """The equivalent at one size. Without `cut`, the target has every frequency."""

    def __init__(self, model: Model, log_size: float, *, cut: bool = True) -> None:
        p, decay = model.p, model.decay
        self._p, self._log_size = p, log_size
        top = log_size + _BEYOND
        log_k, weights = frequencies(1, top, p)
        self._eigenvalues, self._weights = np.append(0, -p * log_k), np.append(0, weights)
        self._trace_beyond = _log_sum_beyond(top, p)
        self._energy_beyond = -np.inf if cut else _log_sum_beyond(top, 2 * decay)
        if cut:
            log_k, weights = frequencies(1, np.log(CUT + 0.5), p)
        self._target_eigenvalues, self._energies = -p * log_k, weights - 2 * decay * log_k

    def log_risk(self, log_lam: float) -> float:
        def excess(log_t: float) -> float:
            kept = self._weights - np.logaddexp(0, log_t - self._eigenvalues)
            dimension = np.logaddexp(_log_sum(kept), self._trace_beyond - log_t)
            return np.logaddexp(log_lam - log_t, dimension - self._log_size)

        trace = np.logaddexp(_log_sum(self._weights + self._eigenvalues), self._trace_beyond)
        highest = np.logaddexp(log_lam, trace - self._log_size)
        log_t = brentq(excess, log_lam - 1, highest + 1, xtol=1e-9)
        d = _log_sum(self._weights - 2 * np.logaddexp(0, log_t - self._eigenvalues))
        d -= self._log_size
        lost = self._energies - 2 * np.logaddexp(0, self._target_eigenvalues - log_t)
        errors = np.array([_log_sum(lost), self._energy_beyond, np.log(NOISE_VARIANCE) + d])
        return _log_sum(errors) - float(np.log1p(-np.exp(d)))

    def best_log_lambda(self) -> float:
        """The minimiser of the risk, among the lambdas that do not interpolate."""
        bounds = (-self._p * (self._log_size - 1), 3.0)
        return float(minimize_scalar(self.log_risk, bounds=bounds, options={"xatol": 0.01}).x)


def _log_sum(logs: Floats) -> float:
    # SciPy's logsumexp costs several times as much on arrays this short.
    top = logs.max()
    return float(top + np.log(np.exp(logs - top).sum()))


def _log_sum_beyond(log_k: float, power: float) -> float:
    """The log of the sum of |k|^-power over the frequencies above a large one."""
    return float(np.log(2 / (power - 1)) + (1 - power) * log_k)

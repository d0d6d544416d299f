"""The excess risk of RLS on one sample of a `Model`, by Parseval's identity.

Most of the risk's randomness is shared by the linearised estimator

    f_lambda + (L_K + lambda)^-1 (the sample mean of (y - f_lambda(x)) K_x, less its expectation),

whose mean risk has a closed form. So it serves as a control variate.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from symrates.errors import InputError, Undecided
from symrates.rls import moments, normal
from symrates.rls.fourier import inner
from symrates.rls.inputs import as_decay, as_number
from symrates.rls.kernel import frequencies
from symrates.rls.model import CUT, NOISE_VARIANCE, Model
from symrates.rls.toeplitz import LADDER, Truncation

T = TypeVar("T")

#: Frequencies are solved for up to this multiple of lambda^(-1/p), where the penalty takes over.
#: Those above add their mean risk.
OVERSHOOT = 16
MAX_MODES = CUT // 2 - 1
#: The error that CG may leave, as a fraction of the root of the risk.
_PRECISION = 3e-3


class Risks(NamedTuple):
    exact: float
    linearised: float
    linearised_mean: float


def smallest_lambda(modes: float, p: float) -> float:
    """The smallest lambda that so many frequencies can solve."""
    return (modes / OVERSHOOT) ** -p


def risks(
    model: Model,
    size: int,
    lams: Sequence[float],
    rng: np.random.Generator,
    check: Callable[[], None] = lambda: None,
) -> list[Risks]:
    """Draw one sample, and solve it for each lambda, none below that of `MAX_MODES`.

    `check` is called often, and may raise to stop the work.
    """

    def checked(steps: Iterable[T]) -> Iterator[T]:
        for step in steps:
            check()
            yield step

    needed = [
        int(LADDER[np.searchsorted(LADDER, OVERSHOOT * lam ** (-1 / model.p))]) for lam in lams
    ]
    sums = moments.by_binning(checked(model.sample(size, rng)), max(needed))
    systems = {modes: Truncation(sums, modes, model.p) for modes in set(needed)}
    pairs = checked(zip(lams, needed, strict=True))
    return [_risks(model, systems[modes], lam) for lam, modes in pairs]


def experiment(
    r: float, p: float
) -> Callable[[int, Mapping[str, float], np.random.Generator], float]:
    """RLS as an experiment for `symrates.sweep`: its excess risk at the tuning "lambda"."""
    if not as_number(r, "r") > 0:
        raise InputError(f"r is {r}, but must be positive")
    return partial(_excess_risk, Model(float(r), as_decay(p)))


def _excess_risk(
    model: Model, size: int, tuning: Mapping[str, float], rng: np.random.Generator
) -> float:
    least = smallest_lambda(MAX_MODES - 1, model.p)
    if not tuning.get("lambda", 0) >= least:
        raise InputError(f"RLS at p = {model.p:g} needs a tuned lambda of at least {least:.3g}")
    return risks(model, int(size), [tuning["lambda"]], rng)[0].exact


def _risks(model: Model, system: Truncation, lam: float) -> Risks:
    equations = system.equations(lam)
    target = model.coefficients[: system.modes + 1].astype(complex)
    gain = 1 / (1 + equations.penalty)
    limit = gain * target
    lost = (1 - gain) * target
    high_bias, high_gain = _above(model, system.modes, lam + system.nugget)
    bias = inner(lost, lost) + high_bias
    # Each coefficient of the sample mean has this variance, less the square of its own mean.
    variance = (NOISE_VARIANCE + bias) / system.moments.size
    high = high_bias + high_gain * variance
    gains = gain.astype(complex)
    mean = bias + variance * (inner(gains, gains) + high_gain)
    mean -= inner(gain * lost, gain * lost) / system.moments.size

    linearised = gain * (equations.response - equations.apply(limit)) - lost
    solution = normal.solve(equations, _PRECISION * np.sqrt(mean))
    if not solution.converged:
        raise Undecided(
            f"RLS did not converge at lambda = {lam:g} on {system.moments.size} samples"
        )
    error = solution.coefficients - target
    return Risks(inner(error, error) + high, inner(linearised, linearised) + high, mean)


def _above(model: Model, modes: int, lam: float) -> tuple[float, float]:
    """Above `modes`: the squared bias, and the sum of the squared gains mu / (mu + lambda)."""
    log_k, weights = frequencies(modes + 1, np.log(CUT + 0.5), model.p)
    eigenvalues = np.exp(-model.p * log_k)
    gain = eigenvalues / (eigenvalues + lam)
    bias = np.exp(weights - 2 * model.decay * log_k) * (1 - gain) ** 2
    beyond_cut = 2 * (CUT * gain[-1] ** 2) / (2 * model.p - 1)
    return float(bias.sum()), float((np.exp(weights) * gain**2).sum() + beyond_cut)

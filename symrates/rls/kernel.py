"""The kernel K(x, x') = 1 + 2 sum_k k^-p cos(2 pi k (x - x')), to double precision.

The Fourier series converges slowly for p near 1. Its expansion about the diagonal, with
theta = 2 pi |x - x'| <= pi, gains a factor of 4 a term for every p:

    sum_k k^-p cos(k theta) = pi theta^(p-1) / (2 Gamma(p) cos(pi p / 2))
                              + sum_j (-1)^j zeta(p - 2j) theta^(2j) / (2j)!

At odd p the first term and one term of the sum have opposite poles, so they are kept together.
"""

from __future__ import annotations

from functools import lru_cache

import mpmath
import numpy as np
from numpy.polynomial.polynomial import polytrim
from numpy.typing import ArrayLike
from scipy.special import zeta

from symrates.rls.inputs import Floats, as_decay

_TERMS = 28
#: Entries evaluated at a time, so that Horner's rule stays in the cache.
_BLOCK = 1 << 14
#: Sums over frequencies are taken term by term up to here, and as integrals beyond.
_EXPLICIT = 512
_GAUSS_NODES, _GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(4)


def eigenvalues(modes: int, p: float) -> Floats:
    """The eigenvalue of each frequency from 0 to `modes`."""
    return np.maximum(np.arange(modes + 1.0), 1.0) ** -p


def tail_trace(modes: int, p: float) -> float:
    """What the frequencies above `modes` add to K(x, x)."""
    return 2 * float(zeta(p, modes + 1))


def frequencies(first: int, log_last: float, p: float) -> tuple[Floats, Floats]:
    """log(k) and log(weight) of a rule for sums over first <= |k| <= exp(log_last)."""
    explicit = np.log(np.arange(first, _EXPLICIT + 1))
    start = np.log(max(first, _EXPLICIT + 1) - 0.5)
    edges = np.linspace(start, log_last, 2 + int(p * max(log_last - start, 0)))
    half = (edges[1] - edges[0]) / 2
    nodes = (edges[:-1, None] + half * (1 + _GAUSS_NODES)).ravel()
    weights = nodes + np.tile(np.log(half * _GAUSS_WEIGHTS), edges.size - 1)
    return np.append(explicit, nodes), np.log(2) + np.append(np.zeros_like(explicit), weights)


def diagonal(p: float) -> float:
    """K(x, x), the talk's kappa^2."""
    return 1 + tail_trace(0, p)


def kernel_matrix(x: ArrayLike, other: ArrayLike, p: float = 2) -> Floats:
    """The matrix of K(x[i], other[j])."""
    differences = np.subtract.outer(np.ravel(x), np.ravel(other), dtype=float)
    return at_distance(differences, as_decay(p))


def circular_distance(differences: Floats) -> Floats:
    return np.abs(differences - np.rint(differences))


def at_distance(differences: Floats, p: float) -> Floats:
    """K as a function of x - x'."""
    series, power, excess, weight = _expansion(p)
    flat = differences.ravel()
    values = np.empty(flat.size)
    for start in range(0, flat.size, _BLOCK):
        theta = 2 * np.pi * circular_distance(flat[start : start + _BLOCK])
        square = theta * theta
        total = np.full_like(theta, series[-1])
        for coefficient in series[-2::-1]:
            total *= square
            total += coefficient
        if weight:
            # Only a negative excess needs the floor, and there the factor square**power is 0.
            with np.errstate(divide="ignore"):
                logarithm = np.log(np.maximum(theta, 1e-200) if power else theta)
            total += weight * square**power * np.expm1(excess * logarithm)
        values[start : start + _BLOCK] = 1 + 2 * total
    return values.reshape(differences.shape)


@lru_cache(maxsize=64)
def _expansion(p: float) -> tuple[Floats, int, float, float]:
    """The sum is series(theta^2) + weight * theta^(2 power) * (theta^excess - 1)."""
    mp = mpmath.mp.clone()
    mp.dps = 50
    order = mp.mpf(p) + (mp.mpf("1e-25") if p % 2 == 1 else 0)
    series = [(-1) ** j * mp.zeta(order - 2 * j) / mp.factorial(2 * j) for j in range(_TERMS)]
    power = round((p - 1) / 2)
    weight = 0
    if power < _TERMS:
        weight = mp.pi / (2 * mp.gamma(order) * mp.cospi(order / 2))
        series[power] += weight
    return polytrim(np.array(series, float)), power, float(order - 1 - 2 * power), float(weight)

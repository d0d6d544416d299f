"""Regularized least squares on the circle, and test problems with known r and p.

    fit = rls.solve(x, y, lams, p=2)
    fit.predict(x_new)    # shape (len(lams), len(x_new))

`path` picks among the solvers `toeplitz`, `spline`, `split` and `dense`. Nothing here imports
SymPy or depends on a bound.
"""

from symrates.rls.dense import solve_dense
from symrates.rls.fit import Fit
from symrates.rls.kernel import kernel_matrix
from symrates.rls.path import solve, solve_stream
from symrates.rls.reference import reference
from symrates.rls.risk import experiment

__all__ = [
    "Fit",
    "experiment",
    "kernel_matrix",
    "reference",
    "solve",
    "solve_dense",
    "solve_stream",
]

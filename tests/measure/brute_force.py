"""An optimiser that shares nothing with symrates.measure: lambdify, a grid, and zooming."""

import numpy as np
import sympy as sp

from symrates.problem import fix


def _function(symbols, formula):
    """NumPy makes 1/0 and log(0) infinite. Here they have no value."""
    nonzero = sp.Function("nonzero", real=True)
    guarded = formula.replace(
        lambda part: isinstance(part, sp.log) or (part.is_Pow and part.exp.is_negative),
        lambda part: part.func(nonzero(part.args[0]), *part.args[1:]),
    )
    modules = [{"nonzero": lambda x: np.where(x == 0, np.nan, x)}, "numpy"]
    return sp.lambdify(symbols, guarded, modules, dummify=True)


def brute_force(problem, values, reach=40.0, points=40_000, rounds=25):
    """The least bound found with every |log(x)| below `reach`; inf if nothing is feasible."""
    fixed = fix(problem, values)
    size = len(fixed.tune)
    bound = _function(fixed.tune, fixed.bound.value)
    conditions = [_function(fixed.tune, c.value) for c in fixed.require]
    rng = np.random.default_rng(0)
    centres, width, least = np.zeros((1, size)), reach, np.inf
    for _ in range(rounds):
        logs = centres[rng.integers(len(centres), size=points)]
        logs = np.vstack([centres, logs + width * rng.uniform(-1, 1, (points, size))])
        with np.errstate(all="ignore"):
            heights = bound(*np.exp(logs.T)) + np.zeros(len(logs))
            for condition in conditions:
                heights = np.where(condition(*np.exp(logs.T)), heights, np.inf)
        heights = np.nan_to_num(heights, nan=np.inf, posinf=np.inf)
        best = np.argsort(heights)[:20]
        if np.isfinite(heights[best[0]]):
            centres, least = logs[best], heights[best[0]]
            width, points = width * 0.55, 2000
    return least


def literal_bound(problem, values, tuning):
    """The bound at a tuning, by SymPy; the test fails if the tuning misses a condition."""
    fixed = fix(problem, values)
    point = {x: sp.Float(tuning[x.name], 40) for x in fixed.tune}
    for condition in fixed.require:
        assert condition.value.xreplace(point).doit(), condition.written
    return float(fixed.bound.value.xreplace(point))

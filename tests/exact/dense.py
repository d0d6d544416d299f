"""Random problems, and their optima from a dense grid. Nothing here uses the engine."""

import numpy as np
import sympy as sp
from scipy.optimize import minimize

TERMS = ["x", "1/x", "x^2", "1/x^2", "sqrt(x)", "1/sqrt(x)", "x^p", "x^(-p)", "exp(-x)", "exp(x)"]
TERMS += ["log(x)", "log(1 + x)", "1/(1 + x)", "abs(x - c)", "(x - c)^2", "x*log(x)", "1"]
PLANE = ["x", "y", "1/x", "1/y", "x*y", "1/(x*y)", "x/y", "y^2", "(x - y)^2", "1/sqrt(x)"]
LINEAR = ["x", "y", "c - x", "2 - y", "x + y - a", "b - x - 2*y", "2*x - y", "a", "1 - 3*x + y"]
RANGES = [[], [], ["x <= u"], ["x >= u"], ["x < u"], ["x > u"], ["1 <= x <= u"], ["x^2 <= u"]]
REGIONS = [[], [], ["x <= u"], ["x + y <= u"], ["x*y >= u"], ["y <= x"], ["x + y == u"]]


def random_problem(rng):
    kind = rng.choice(["line", "line", "line", "plane", "linear"])
    if kind == "linear":
        bound = f"max({', '.join(rng.sample(LINEAR, rng.choice([3, 4])))})"
        return {"bound": bound, "tune": ["x", "y"], "require": rng.choice(REGIONS)}
    if kind == "plane":
        terms = [f"{c}*{t}" for c, t in zip("ab1", rng.sample(PLANE, 3), strict=True)]
        return {"bound": " + ".join(terms), "tune": ["x", "y"], "require": rng.choice(REGIONS)}
    first, second = rng.sample(TERMS, 2)
    shape = rng.choice(
        ["a*{} + b*{}"] * 3
        + ["max(a*{}, b*{})", "min(a*{}, b*{})", "a*{} - b*{}", "exp(a*{} - b*{})", "(a + {})*{}"]
    )
    return {
        "bound": shape.format(first, second),
        "tune": ["x"],
        "require": rng.choice(RANGES),
        "goal": rng.choice(["min", "min", "min", "max"]),
    }


def dense_optimum(problem, values):
    """The best value that a feasible tuning was seen to give; None if none was feasible."""
    sense = 1 if problem.goal == "min" else -1
    bound = sp.lambdify(problem.tune, problem.bound.value.xreplace(values), "numpy")
    sides = [sp.lambdify(problem.tune, f.value.xreplace(values), "numpy") for f in problem.require]
    total = next((f.value.rhs for f in problem.require if f.value.is_Equality), None)

    def objective(logs):
        point = list(np.exp(logs))
        if total is not None:
            point[1] = float(total.xreplace(values)) - point[0]
        found = sense * bound(*point) + 0 * point[0]
        is_feasible = (point[-1] > 0) & (point[0] > 0) & np.isfinite(found)
        for side in sides if total is None else ():
            is_feasible = is_feasible & side(*point)
        return np.where(is_feasible, found, np.inf)

    count = len(problem.tune)
    axis = np.sinh(np.linspace(-4, 4, 20001 if count == 1 else 301)) * 1.5
    with np.errstate(all="ignore"):
        grid = np.array(np.meshgrid(*[axis] * count)).reshape(count, -1)
        found = objective(grid)
        if not np.isfinite(found.min()):
            return None
        best = grid[:, found.argmin()]
        for _ in range(3):
            options = {"xatol": 1e-10, "fatol": 1e-12, "maxfev": 400}
            best = minimize(objective, best, method="Nelder-Mead", options=options).x
        return sense * float(objective(best))


def fault(problem, optima, rng):
    """A sentence, if the cases and the grid disagree at some random values."""
    trees = [problem.bound.value, *(f.value for f in problem.require)]
    symbols = sorted(set().union(*(t.free_symbols for t in trees)) - set(problem.tune), key=str)
    for _ in range(3):
        values = {x: sp.Rational(rng.randint(1, 12), 4) for x in symbols}
        here = [o for o in optima if holds(o.when, values)]
        seen = dense_optimum(problem, values)
        if not here:
            return f"no case holds at {values}"
        for optimum in here if seen is not None else ():
            if optimum.exact is None:
                return f"a tuning is feasible at {values}"
            value = float(optimum.exact.value.xreplace(values))
            lead = (seen - value) * (1 if problem.goal == "min" else -1) / (1 + abs(value))
            if (
                not -1e-9
                < lead
                < (1e-5 if len(problem.tune) == 1 and optimum.exact.attained else 0.03)
            ):
                return f"at {values} the grid gives {seen}, and the formula {value}"
    return None


def holds(when, values):
    """A later part of a condition may have a value only where the earlier ones hold."""
    parts = when.args if isinstance(when, sp.And) else [when]
    try:
        return all(part.xreplace(values).doit() == sp.true for part in parts)
    except TypeError:
        return False

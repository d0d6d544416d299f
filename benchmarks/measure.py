"""CPU time of `optimize` and `fit`, each beside what one would write without them.

python benchmarks/measure.py
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import sympy as sp
from scipy.optimize import NonlinearConstraint, differential_evolution
from scipy.stats import linregress

import symrates
from symrates.problem import fix

CORPUS = Path(__file__).parents[1] / "tests" / "corpus"
TALK = {"r": "3/4", "p": 2, "eta": "0.05", "kappa": 1, "M": 1, "C_r": 1, "C_p": 1}
PROBLEMS = [
    ("improved", {**TALK, "ell": 10**6}),
    (CORPUS / "power/kennedy-cate-higher-order.toml", {"n": 10**6, "s": 1, "d": 4, "gamma": 2}),
    (CORPUS / "power/quantum-triangle-le-gall.toml", {"n": 10**6}),
    (CORPUS / "power/two-level-monte-carlo.toml", {"epsilon": "1e-3", "alpha": 1}),
]


def timed(work):
    """The result, and the least CPU time of three runs."""
    seconds = []
    for _ in range(3):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def by_evolution(problem, values):
    """SciPy's global optimiser, on the logs of the symbols and of the bound."""
    fixed = fix(problem, values)
    ratios = [formula.value.lts / formula.value.gts for formula in fixed.require]
    bound = sp.lambdify([fixed.tune], fixed.bound.value, dummify=True)
    sides = sp.lambdify([fixed.tune], ratios, dummify=True)
    result = differential_evolution(
        lambda logs: np.log(bound(np.exp(logs))),
        [(-40, 40)] * len(fixed.tune),
        constraints=NonlinearConstraint(lambda logs: np.log(sides(np.exp(logs))), -np.inf, 0),
        tol=1e-8,
        polish=False,
        seed=0,
    )
    return np.exp(result.fun)


def by_pandas(path, **options):
    means = pd.read_csv(path, **options).groupby("n")["error"].mean()
    return -linregress(np.log(means.index), np.log(means)).slope


def time_optimize():
    print("| problem | tuned | optimize | differential evolution | its bound over ours |")
    print("| --- | --- | --- | --- | --- |")
    for source, values in PROBLEMS:
        problem = symrates.load(source)
        ours, fast = timed(lambda p=problem, v=values: symrates.optimize(p, set=v, rule=False))
        theirs, slow = timed(lambda p=problem, v=values: by_evolution(p, v))
        cells = problem.name, len(problem.tune), f"{fast:.3f} s", f"{slow:.3f} s"
        print("|", " | ".join(map(str, cells)), f"| {theirs / ours.bound:.9f} |")


def time_fit():
    print("| a million rows | fit | pandas and linregress, with no checks |\n| --- | --- | --- |")
    rng = np.random.default_rng(0)
    sizes = 2 ** rng.integers(6, 20, 10**6)
    frame = pd.DataFrame({"n": sizes, "error": rng.lognormal(0, 0.5, len(sizes)) / sizes})
    forms = {"commas": {}, "semicolons and decimal commas": {"sep": ";", "decimal": ","}}
    with tempfile.TemporaryDirectory() as folder:
        for name, options in forms.items():
            frame.to_csv(path := Path(folder, "table.csv"), index=False, **options)
            ours = timed(lambda path=path: symrates.fit(path, x="n", y="error"))[1]
            theirs = timed(lambda path=path, options=options: by_pandas(path, **options))[1]
            print(f"| {name} | {ours:.2f} s | {theirs:.2f} s |")


if __name__ == "__main__":
    time_optimize()
    print()
    time_fit()

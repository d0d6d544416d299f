"""`fit --model`: how often its intervals cover, and its CPU time beside SciPy and lmfit.

python benchmarks/fit_model.py coverage [TRIALS]
python benchmarks/fit_model.py time
"""

import sys
import time
from itertools import product

import numpy as np
from scipy.optimize import least_squares

import symrates

SCALING = "E + A/N^alpha + B/D^beta"
TRUTH = {"E": 1.7, "A": 400, "alpha": 0.34, "B": 1500, "beta": 0.35}
NOISES = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "5% wild": lambda rng, rows: rng.normal(size=rows) * np.where(rng.random(rows) < 0.05, 20, 1),
    "growing 8-fold": lambda rng, rows: rng.normal(size=rows) * np.geomspace(1 / 3, 8 / 3, rows),
}


def scaling_law(N, D, E, A, alpha, B, beta):
    return E + A / N**alpha + B / D**beta


def scaling_table(rng, rows, noise):
    """The model, its constants, a table with noise of 0.5%, a point outside it and y there."""
    N, D = np.geomspace(5e7, 2e10, rows), np.exp(rng.uniform(np.log(5e8), np.log(3e11), rows))
    table = {"N": N, "D": D, "y": scaling_law(N, D, **TRUTH) * np.exp(0.005 * noise(rng, rows))}
    point = {"N": 1e11, "D": 2e12}
    return SCALING, TRUTH, table, point, scaling_law(**point, **TRUTH)


def learning_curve(rng, rows, noise):
    """Likewise, with noise of 3%."""
    n = np.geomspace(100, 1e6, rows)
    table = {"n": n, "y": (0.05 + 4 / n**0.5) * np.exp(0.03 * noise(rng, rows))}
    return "E + A/n^b", {"E": 0.05, "A": 4, "b": 0.5}, table, {"n": 1e7}, 0.05 + 4 / 1e7**0.5


def coverage(make, rows, noise, trials):
    """The share of the intervals that cover, for each constant and then for the prediction."""
    rng, covered = np.random.default_rng(rows), []
    for _ in range(trials):
        model, truth, table, point, y = make(rng, rows, noise)
        fit = symrates.fit(table, y="y", model=model)
        pairs = [(fit.constants[name], value) for name, value in truth.items()]
        pairs.append((fit.predict(point), y))
        covered.append([x.interval[0] <= value <= x.interval[1] for x, value in pairs])
    return np.mean(covered, axis=0)


def print_coverage(trials):
    print(f"Constants, least to most (prediction), {trials} trials each\n")
    print("| model | rows |", " | ".join(NOISES), "|\n" + "| --- " * (len(NOISES) + 2) + "|")
    designs = [(learning_curve, rows) for rows in (8, 20, 3000)]
    for make, rows in [*designs, (scaling_table, 20), (scaling_table, 100)]:
        shares = [coverage(make, rows, noise, trials) for noise in NOISES.values()]
        cells = [f"{s[:-1].min():.0%} to {s[:-1].max():.0%} ({s[-1]:.0%})" for s in shares]
        print(f"| {make.__name__} | {rows} |", " | ".join(cells), "|", flush=True)


def misfit(x, N, D, y):
    return np.log(scaling_law(N, D, np.exp(x[0]), np.exp(x[1]), x[2], np.exp(x[3]), x[4]) / y)


def by_scipy(start, *data):
    found = least_squares(misfit, start, args=data, loss="huber", f_scale=1e-3)
    return found.cost, found.x


def by_lmfit(start, *data):
    import lmfit

    parameters = lmfit.create_params(**{f"x{i}": value for i, value in enumerate(start)})
    found = lmfit.minimize(
        lambda p: misfit(list(p.valuesdict().values()), *data),
        parameters,
        method="least_squares",
        loss="huber",
        f_scale=1e-3,
    )
    return found.cost, list(found.params.valuesdict().values())


def rival_seconds(solve, table, refits=600, timed=60):
    """16 starts chosen for this model, and the same loss. The refits are timed on a tenth."""
    data, rng = np.array(list(table.values())), np.random.default_rng(0)
    begin = time.process_time()
    starts = product([0], [5, 10], [0.2, 0.5], [5, 10], [0.2, 0.5])
    _, best = min((solve(start, *data) for start in starts), key=lambda found: found[0])
    middle = time.process_time()
    for _ in range(timed):
        solve(best, *data[:, rng.integers(data.shape[1], size=data.shape[1])])
    return middle - begin + (time.process_time() - middle) * refits / timed, best[2]


def print_times():
    print("| rows | fit | SciPy | lmfit | alpha of each |\n" + "| --- " * 5 + "|")
    for rows in (30, 240, 10_000):
        table = scaling_table(np.random.default_rng(1), rows, NOISES["5% wild"])[2]
        symrates.fit(table, y="y", model=SCALING)
        begin = time.process_time()
        alpha = symrates.fit(table, y="y", model=SCALING).constants["alpha"].value
        results = [(time.process_time() - begin, alpha)]
        with np.errstate(all="ignore"):
            results += [rival_seconds(solve, table) for solve in (by_scipy, by_lmfit)]
        times = " | ".join(f"{seconds:.2f} s" for seconds, _ in results)
        print(f"| {rows:,} | {times} |", ", ".join(f"{a:.4f}" for _, a in results), "|", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["time"]:
        print_times()
    else:
        print_coverage(int(sys.argv[2]) if len(sys.argv) > 2 else 200)

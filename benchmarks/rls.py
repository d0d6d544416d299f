"""Exact RLS against scikit-learn and celerite2: CPU time, one thread, side by side.

    python benchmarks/rls.py        # needs the `bench` extra; takes about a minute
    python benchmarks/rls.py ridge  # only against scikit-learn

KernelRidge is handed the kernel matrix ready made. celerite2 has no periodic kernel, so it shows
the cost of a linear-time solver only: it is handed sorted points, and asked only for the weights.
"""

import resource
import subprocess
import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

from symrates import rls

LAMS = np.logspace(-5, -1, 30)


def seconds(work, repeats=5):
    """The least CPU time of several runs, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def sample(size, rng):
    x = rng.random(size)
    return x, np.sin(2 * np.pi * x) + rng.standard_normal(size)


def against_scikit_learn():
    from sklearn.kernel_ridge import KernelRidge

    rng = np.random.default_rng(0)
    (x, y), x_new = sample(4000, rng), rng.random(200)
    for p in (2, 4, 1.5):
        gram, cross = rls.kernel_matrix(x, x, p), rls.kernel_matrix(x_new, x, p)
        models = [KernelRidge(alpha=x.size * lam, kernel="precomputed") for lam in LAMS]
        theirs, _ = seconds(lambda g=gram, ms=models: [model.fit(g, y) for model in ms], 1)
        ours, fit = seconds(lambda p=p: rls.solve(x, y, LAMS, p))
        gap = np.abs(fit.predict(x_new) - [model.predict(cross) for model in models]).max()
        print(
            f"4,000 points, 30 lambdas, p = {p}: {ours:.4f} s, KernelRidge {theirs:.1f} s, "
            f"{theirs / ours:,.0f} times; predictions differ by at most {gap:.0e}"
        )


def against_celerite():
    from celerite2 import GaussianProcess, terms

    x, y = sample(10**6, np.random.default_rng(0))
    order = np.argsort(x)
    sorted_x, sorted_y = x[order], y[order]
    kernels = {
        "exponential": terms.RealTerm(a=1, c=2 * np.pi),
        "Matern 3/2": terms.Matern32Term(sigma=1, rho=0.2),
    }

    def celerite(kernel, lams):
        process = GaussianProcess(kernel)
        for lam in lams:
            process.compute(sorted_x, diag=x.size * lam)
            process.apply_inverse(sorted_y)

    for lams in (LAMS, np.logspace(-6, -1, 30), [1e-3], [1e-5]):
        ours, fit = seconds(lambda lams=lams: rls.solve(x, y, lams))
        line = f"10^6 points, {len(lams)} lambdas from {min(lams):.0e}: {ours:.4f} s"
        for name, kernel in kernels.items():
            theirs, _ = seconds(lambda k=kernel, lams=lams: celerite(k, lams), 2)
            line += f"; celerite2 {name} {theirs:.3f} s, {theirs / ours:.1f} times"
        print(f"{line}; estimated error {fit.errors.max():.0e}")


def stream(size):
    rng = np.random.default_rng(0)
    chunks = (sample(250_000, rng) for _ in range(size // 250_000))
    elapsed, _ = seconds(lambda: rls.solve_stream(chunks, LAMS), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"stream of {size:.0e} points, 30 lambdas, with sampling: {elapsed:.2f} s, {peak:.0f} MB")


if __name__ == "__main__":
    with threadpool_limits(1):
        if sys.argv[1:] == ["ridge"]:
            sys.exit(against_scikit_learn())
        if len(sys.argv) > 1:
            stream(int(sys.argv[1]))
            sys.exit()
    # Each in a process of its own, while this one is small, so that the peak memory is its own.
    for size in (10**6, 10**7, 10**8):
        subprocess.run([sys.executable, __file__, str(size)], check=True)
    with threadpool_limits(1):
        against_celerite()
        against_scikit_learn()

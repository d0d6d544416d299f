"""How often the intervals of `diagnose` cover, how well it predicts, and what it costs.

    python benchmarks/diagnose.py coverage [DRAWS] [SEED]    # about a second a draw, in 4 families
    python benchmarks/diagnose.py public                     # scikit-learn's digits and diabetes
    python benchmarks/diagnose.py large [ROWS]

Each draw has its own r, p, size and noise. The intervals were tuned on other problems: normal
coefficients on the circle at 1,000 points, and the exponential kernel on a cube.
"""

import resource
import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

import symrates
from symrates import rls
from symrates.rls.model import Model

MODES = 4000


def from_features(features, eigenvalues, r, rng, tail=0.0):
    """A kernel and a target at the edge of the range of L^r. `tail` is the trace omitted."""
    index = np.arange(1, eigenvalues.size + 1)
    coefficients = rng.standard_normal(index.size) * eigenvalues**r / np.sqrt(index)
    scaled = features * np.sqrt(eigenvalues)
    return scaled @ scaled.T + tail * np.eye(len(features)), features @ coefficients


def test_problem(size, r, p, rng):
    """That of `simulate`, whose coefficients are exact but for their signs."""
    x = rng.random(size)
    return rls.kernel_matrix(x, x, p), Model(r, p).target(x), p


def normal_features(size, r, p, rng):
    """Independent features, with a law that starts late: (i + shift)^-p."""
    shift = rng.uniform(0, 3)
    eigenvalues = (np.arange(1, MODES + 1) + shift) ** -p
    tail = (MODES + shift + 0.5) ** (1 - p) / (p - 1)
    return *from_features(rng.standard_normal((size, MODES)), eigenvalues, r, rng, tail), p


def torus(size, r, p, rng):
    """Fourier features in two dimensions, whose eigenvalues come in uneven steps."""
    k = np.indices((81, 81)).reshape(2, -1).T - 40
    squares = (k**2).sum(axis=1)
    order = np.argsort(squares, kind="stable")[1:MODES]
    phases = 2 * np.pi * rng.random((size, 2)) @ k[order].T
    tail = np.pi * (MODES / np.pi) ** (1 - p) / (p - 1)
    features = np.sqrt(2) * np.cos(phases - np.pi / 4)
    return *from_features(features, squares[order] ** -p, r, rng, tail), p


def brownian(size, r, _, rng):
    """The kernel min(x, x'), whose p is 2."""
    x, frequencies = rng.random(size), np.pi * (np.arange(MODES) + 0.5)
    features = np.sqrt(2) * np.sin(np.outer(x, frequencies))
    return np.minimum.outer(x, x), from_features(features, frequencies**-2.0, r, rng)[1], 2.0


def draw(family, rng):
    r, p, size = rng.uniform(0.2, 1), rng.uniform(1.25, 4), rng.choice([400, 800, 1400])
    gram, target, p = family(size, r, p, rng)
    # Heavy-tailed, and stronger in some rows than in others.
    noise = rng.standard_t(5, size) * rng.uniform(0.3, 1.7, size)
    y = target + noise / noise.std() * target.std() * 10 ** rng.uniform(-2, 0)
    return r, p, symrates.diagnose(gram, y, kernel="precomputed")


def talk_beta(r, p):
    return 2 * r * p / (2 * r * p + 1) if r > 0.5 else 2 * r * p / (p + 1)


def coverage(draws=40, seed=1):
    for number, family in enumerate((test_problem, normal_features, torus, brownian)):
        rng = np.random.default_rng([seed, number])
        runs = [draw(family, rng) for _ in range(draws)]
        truths = {
            "p": [p for _, p, _ in runs],
            "r": [r for r, _, _ in runs],
            "beta": [talk_beta(r, p) for r, p, _ in runs],
        }
        print(family.__name__)
        for name, values in truths.items():
            given = np.array(
                [
                    (truth, getattr(found, name), *getattr(found, f"{name}_interval"))
                    for truth, (_, _, found) in zip(values, runs, strict=True)
                    if getattr(found, name) is not None
                ]
            )
            truth, value, low, high = given.T
            print(
                f"  {name}: given in {len(given)} of {draws}, "
                f"covered in {np.sum((low <= truth) & (truth <= high))}; "
                f"median error {np.median(abs(value - truth)):.3f}, "
                f"median width {np.median(high - low):.2f}"
            )
        errors = [found.curve_error for _, _, found in runs]
        print(f"  worst error of a curve: median {np.median(errors):.0%}, most {max(errors):.0%}")


def public():
    """The whole set; then a quarter of it, to predict the error on three times as many rows."""
    from sklearn.datasets import load_diabetes, load_digits
    from sklearn.kernel_ridge import KernelRidge

    def ridge_error(X, y, train, test, found, lam):
        model = KernelRidge(alpha=train.size * lam, kernel=found.kernel, **found.settings)
        mean = y[train].mean()
        return np.mean(
            (model.fit(X[train], y[train] - mean).predict(X[test]) + mean - y[test]) ** 2
        )

    digits, labels = load_digits(return_X_y=True)
    sets = {
        "digits, the label as a number": (digits, labels * 1.0),
        "digits, even or odd": (digits, (-1.0) ** labels),
        "diabetes": load_diabetes(return_X_y=True),
    }
    for name, (X, y) in sets.items():
        for kernel in ("rbf", "laplacian"):
            found = symrates.diagnose(X, y, kernel)
            print(f"{name}, {kernel}: {found!r}")
            print(f"  intervals {found.r_interval} {found.p_interval} {found.beta_interval}")
            print(f"  worst error of the curve: {found.curve_error:.1%}")
            rng, ratios, losses = np.random.default_rng(0), [], []
            for _ in range(10):
                train, test = np.split(rng.permutation(len(y)), [len(y) * 3 // 4])
                quarter = train[: len(y) // 4]
                small = symrates.diagnose(X[quarter], y[quarter], kernel)
                if small.beta is not None:
                    lam, predicted = small.predict(train.size)
                    lams = [lam, *np.logspace(-7, 0, 15)]
                    errors = [ridge_error(X, y, train, test, small, each) for each in lams]
                    ratios.append(predicted / errors[0])
                    losses.append(errors[0] / min(errors))
            if not ratios:
                print("  a quarter of the rows is too few for r and p")
            else:
                print(
                    f"  from a quarter, in {len(ratios)} of 10 splits: predicted over measured "
                    f"{np.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}); "
                    f"error at that lambda over the least {np.median(losses):.3f}"
                )


def large(rows=100_000):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, 20))
    y = np.abs(X[:, 0]) + np.sin(X[:, 1] + X[:, 2]) + 0.3 * rng.standard_normal(rows)
    start = time.process_time()
    found = symrates.diagnose(X, y, "laplacian")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{found}\n\n{rows:,} rows: {time.process_time() - start:.1f} s, {peak:.0f} MB")


if __name__ == "__main__":
    with threadpool_limits(1):
        {"coverage": coverage, "public": public, "large": large}[sys.argv[1]](
            *map(int, sys.argv[2:])
        )

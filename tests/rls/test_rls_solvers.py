import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from threadpoolctl import threadpool_info, threadpool_limits

from symrates import InputError, Undecided, rls
from symrates.rls import dense, fourier, moments, spline, split, toeplitz

DESIGNS = {
    "uniform": lambda rng, n: rng.random(n),
    "grid": lambda rng, n: np.linspace(0, 1, n),
    "repeated": lambda rng, n: rng.integers(20, size=n) / 20,
    "gap": lambda rng, n: 0.4 * rng.random(n),
    "wrapped cluster": lambda rng, n: 0.02 * rng.standard_normal(n) % 1,
}


def sample(size, design="uniform"):
    rng = np.random.default_rng(size)
    x = DESIGNS[design](rng, size)
    x_new = np.concatenate([rng.random(40), x[:40], [0, 1]])
    return x, np.sin(7 * x) + rng.standard_normal(size), x_new


def bernoulli_kernel(x, other, p):
    d = np.abs(np.subtract.outer(x, other))
    if p == 2:
        return 1 + 2 * np.pi**2 * (d**2 - d + 1 / 6)
    return 1 - 2 * np.pi**4 / 3 * (d**2 * (d - 1) ** 2 - 1 / 30)


def predictions(batch, x_new):
    return batch.evaluate(x_new, list(range(batch.errors.size)))


def by_matrix(x, y, lams, x_new, p):
    return rls.solve_dense(rls.kernel_matrix(x, x, p), y, lams) @ rls.kernel_matrix(x, x_new, p)


@pytest.mark.parametrize("p", [1.001, 1.25, 2, 2.9999999, 3, 5.5, 80])
def test_kernel_is_the_real_part_of_a_polylogarithm(p):
    distances = [0, 1e-9, 0.3, 0.98]
    with mpmath.workdps(30):
        sums = [mpmath.polylog(p, mpmath.expjpi(2 * mpmath.mpf(d))).real for d in distances]
    expected = [float(1 + 2 * value) for value in sums]
    assert rls.kernel_matrix([0], distances, p)[0] == pytest.approx(expected, rel=1e-12, abs=1e-12)


@pytest.mark.parametrize("p", [2, 3.5])
def test_every_solver_agrees_with_mpmath(p):
    x, y, x_new = sample(8)
    lams, x_new = np.array([0.1, 2]), np.array([0.123, x[0]])
    expected = rls.reference(x, y, lams, x_new, p)
    batches = [
        dense.solve(x, y, lams, p),
        split.solve(x, y, lams, p, 1e-7),
        toeplitz.solve(moments.by_nufft([(x, y)], 1 << 15, 1e-12), lams, p, 1e-3),
        *([spline.solve(x, y, lams)] if p == 2 else []),
    ]
    for batch in batches:
        assert batch.errors.max() <= (1e-3 if batch.method == "toeplitz" else 1e-7)
        error = np.abs(predictions(batch, x_new) - expected).max(axis=1)
        assert (error <= 3 * batch.errors + 1e-13).all(), batch.method


@pytest.mark.parametrize("p", [2, 4])
@pytest.mark.parametrize("size", [1, 2, 3, 700])
def test_agrees_with_scikit_learn(size, p):
    x, y, x_new = sample(size)
    lams = [1e-2, 1e-6, 10, 1e-2]
    gram, cross = bernoulli_kernel(x, x, p), bernoulli_kernel(x_new, x, p)
    expected = [
        KernelRidge(alpha=size * lam, kernel="precomputed").fit(gram, y).predict(cross)
        for lam in lams
    ]
    assert rls.solve(x, y, lams, p).predict(x_new) == pytest.approx(np.array(expected), abs=1e-5)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("p", [1.05, 2, 3])
def test_reported_error_covers_the_true_one(design, p):
    x, y, x_new = sample(620, design)
    lams = np.array([100, 1e-1, 1e-4, 1e-8])
    fit = rls.solve(x, y, lams, p)
    error = np.sqrt(np.mean((fit.predict(x_new) - by_matrix(x, y, lams, x_new, p)) ** 2, axis=1))
    assert fit.methods[0] != "dense"
    assert (fit.errors <= 1e-3).all()
    assert (error <= 2 * fit.errors + 1e-7).all()


@pytest.mark.parametrize("design", DESIGNS)
def test_splitting_is_exact(design):
    x, y, x_new = sample(300, design)
    lams = np.array([1e-2, 1e-8])
    found = predictions(split.solve(x, y, lams, 1.25, 1e-5), x_new)
    assert found == pytest.approx(by_matrix(x, y, lams, x_new, 1.25), abs=3e-6)


@pytest.mark.parametrize("design", DESIGNS)
def test_a_long_path_is_interpolated_within_its_reported_error(design, monkeypatch):
    solved = []
    solve = split._System.solve
    monkeypatch.setattr(split._System, "solve", lambda *a: solved.append(a) or solve(*a))
    x, y, x_new = sample(620, design)
    lams = np.append(np.logspace(-5, -1, 60), 1e-5)
    fit = rls.solve(x, y, lams, 1.5)
    error = np.sqrt(np.mean((fit.predict(x_new) - by_matrix(x, y, lams, x_new, 1.5)) ** 2, axis=1))
    assert set(fit.methods) == {"split"} and len(solved) <= 15
    assert (error <= fit.errors).all() and fit.errors.max() <= 1e-3


@pytest.mark.parametrize("accuracy", [1e-5, 1e-12])
def test_the_transform_without_finufft(monkeypatch, accuracy):
    monkeypatch.setattr(fourier, "finufft", None)
    monkeypatch.setattr(fourier, "_POINTS_AT_A_TIME", 100)
    x, y, _ = sample(250, "grid")
    values, waves = y + 1j * x, np.exp(-2j * np.pi * np.outer(np.arange(-40, 41), x))
    transform = fourier.Transform(40, accuracy).at(x)
    sums = transform.sums(values)
    assert np.abs(sums - waves @ values).max() < accuracy * np.linalg.norm(values)
    coefficients = waves @ y
    error = transform.values([coefficients[40:]])[0] - (coefficients @ waves.conj()).real
    assert np.abs(error).max() < accuracy * np.linalg.norm(coefficients)


def test_every_solver_works_where_finufft_is_not_installed():
    script = """
import sys
sys.modules["finufft"] = None
import numpy as np
from symrates import rls
x, lams = np.random.default_rng(0).random(700), [10, 1e-7]
y = np.sin(7 * x)
gram = rls.kernel_matrix(x, x, 1.5)
expected = rls.solve_dense(gram, y, lams) @ gram
fit, streamed = rls.solve(x, y, lams, 1.5), rls.solve_stream([(x, y)], 10, 1.5, modes=10**4)
assert fit.methods == ("toeplitz", "split"), fit.methods
assert abs(fit.predict(x) - expected).max() < 2e-3
assert abs(streamed.predict(x) - expected[0]).max() < 2e-3
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_threads_agree_and_give_blas_its_threads_back():
    x, y, x_new = sample(700)

    def solve(p):
        return rls.solve(x, y, [1e-2, 1e-6], p).predict(x_new)

    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        found = [*pool.map(solve, [1.5, 3] * 8)]
        assert threadpool_info() == before
    assert all((each == solve(p)).all() for each, p in zip(found[:4], [1.5, 3] * 2, strict=True))


def test_splitting_declines_work_that_would_not_end():
    x, y, _ = sample(50_000)
    assert split.solve(x**16, y, np.array([1e-6]), 1.5, 1e-3) is None


@pytest.mark.parametrize("design", DESIGNS)
def test_large_samples_agree_with_the_spline(design):
    x, y, x_new = sample(60_000, design)
    y += np.cos(2 * np.pi * 5000 * x)  # a signal among the dropped frequencies
    lams = np.array([1e-2, 1e-4, 1e-11])
    fit = rls.solve(x, y, lams)
    error = np.abs(fit.predict(x_new) - predictions(spline.solve(x, y, lams), x_new))
    assert fit.methods[0] == ("spline" if design == "repeated" else "toeplitz")
    assert (error.max(axis=1) <= 2 * fit.errors).all()


def test_a_smaller_tolerance_is_met():
    x, y, x_new = sample(700)
    fit = rls.solve(x, y, [1e-2], 1.5, tol=1e-7)
    assert fit.predict(x_new) == pytest.approx(by_matrix(x, y, [1e-2], x_new, 1.5), abs=3e-7)


@pytest.mark.parametrize("unit", [0, 1e-200, 1e200])
def test_the_unit_of_y_does_not_matter(unit):
    x, y, x_new = sample(700)
    expected = unit * rls.solve(x, y, 1e-3, 3).predict(x_new)
    assert rls.solve(x, unit * y, 1e-3, 3).predict(x_new) == pytest.approx(expected, 1e-5, 0)


def test_a_path_by_eigendecomposition_matches_single_lambdas():
    x, y, _ = sample(30)
    gram, lams = np.exp(-np.abs(np.subtract.outer(x, x))), np.logspace(-6, 0, 20)
    expected = [np.linalg.solve(gram + 30 * lam * np.eye(30), y) for lam in lams]
    assert rls.solve_dense(gram, y, lams) == pytest.approx(np.array(expected))
    with pytest.raises(Undecided, match="not positive definite"):
        rls.solve_dense(-gram, y, lams)


def test_a_fit_keeps_no_reference_to_its_input():
    x, y, x_new = sample(20)
    fit = rls.solve(x, y, 1e-3, 1.5)
    before = fit.predict(x_new)
    x[:], y[:] = 0, 0
    assert (fit.predict(x_new) == before).all()


def test_a_stream_is_solved_in_constant_memory():
    x, y, x_new = sample(10_000)
    tracemalloc.start()
    fit = rls.solve_stream(((x, y) for _ in range(100)), [1e-2, 1e-3])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4_000_000  # the stream holds 16 MB
    # Repeating the whole sample changes nothing.
    assert fit.predict(x_new) == pytest.approx(rls.solve(x, y, fit.lams).predict(x_new), abs=1e-3)


def test_what_cannot_be_solved_accurately_is_refused():
    x, y, _ = sample(50)
    with pytest.raises(Undecided, match="lambda = 1e-40 cannot be solved"):
        rls.solve(x, y, [1e-2, 1e-40], p=12)
    with pytest.raises(Undecided):
        rls.solve(x, y, 1e-200, p=300)
    with pytest.raises(Undecided, match="more than the 100 modes"):
        rls.solve_stream([(x, y)], [1e-6], modes=100)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": [0.1, 1.5]}, r"x\[1\] is 1.5: points must lie in \[0, 1\)"),
        ({"x": [[0.1, 0.2], [0.3, 0.4]]}, "one-dimensional"),
        ({"x": [], "y": []}, "no samples"),
        ({"y": [1, np.nan]}, r"y\[1\] is nan"),
        ({"y": np.ma.array([1, 2], mask=[0, 1])}, r"y\[1\] is nan"),
        ({"y": [1j, 2]}, "real numbers"),
        ({"y": ["a", "b"]}, "real numbers"),
        ({"y": [1]}, "2 points but 1 values"),
        ({"lams": [0.1, 0]}, r"lams\[1\] is 0"),
        ({"lams": []}, "at least one lambda"),
        ({"p": 1}, "p > 1"),
        ({"tol": 0}, "between 0 and 1"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        rls.solve(**{"x": [0.1, 0.2], "y": [1, 2], "lams": [0.1], **change})


def test_a_bad_chunk_is_named():
    with pytest.raises(InputError, match="chunk 1: x is 2"):
        rls.solve_stream([([0.5], [1]), ([2], [1])], [0.1])


def test_sympy_is_not_imported():
    script = "import sys; from symrates import rls; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

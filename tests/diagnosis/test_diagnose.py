import dataclasses
import json
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import laplacian_kernel
from threadpoolctl import threadpool_limits

import symrates
from symrates import InputError, Undecided, rls
from symrates.cli import main
from symrates.measure.diagnosis import holdout, spectrum
from symrates.measure.time_limit import TimeLimit
from symrates.rls.model import Model

FREQUENCIES = np.arange(1, 1001)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def circle(r, p, noise, size=600):
    """The kernel matrix and the labels of a problem with known r and p."""
    rng = np.random.default_rng(0)
    x, phases = rng.random(size), rng.random(FREQUENCIES.size)
    target = np.cos(2 * np.pi * (np.outer(x, FREQUENCIES) + phases)) @ FREQUENCIES ** -(r * p + 0.5)
    return rls.kernel_matrix(x, x, p), target + noise * rng.standard_normal(size)


def cloud(size=150, columns=3):
    rng = np.random.default_rng(1)
    X = rng.random((size, columns))
    return X, np.sin(5 * X[:, 0]) + 0.1 * rng.standard_normal(size)


def errors(diagnosis):
    return [row.measured for row in diagnosis.curve if row.measured]


def command(*arguments):
    return CliRunner().invoke(main, ["diagnose", *map(str, arguments)])


@pytest.fixture(scope="module")
def known():
    return symrates.diagnose(*circle(0.75, 2, 0.05), kernel="precomputed")


@pytest.mark.parametrize(("r", "p", "noise"), [(0.3, 1.5, 0.1), (0.7, 3, 0.01), (0.45, 2.5, 0)])
def test_r_and_p_are_found(r, p, noise):
    found = symrates.diagnose(*circle(r, p, noise), kernel="precomputed")
    assert found.p == pytest.approx(p, rel=0.03) and found.r == pytest.approx(r, abs=0.1)
    assert found.p_interval[0] < p < found.p_interval[1] < 1.15 * p
    assert r - 0.3 < found.r_interval[0] < r < found.r_interval[1] < r + 0.3
    denominator = 2 * found.r * found.p + 1 if r > 0.5 else found.p + 1
    assert found.beta == pytest.approx(2 * found.r * found.p / denominator)
    assert found.alpha == pytest.approx(found.p / denominator)


def test_beta_comes_from_the_derivation(monkeypatch):
    derive = symrates.derive

    def halved(problem, **options):
        found = derive(problem, **options)
        cases = tuple(dataclasses.replace(case, beta=case.beta / 2) for case in found.cases)
        return dataclasses.replace(found, cases=cases)

    monkeypatch.setattr(symrates, "derive", halved, raising=False)
    found = symrates.diagnose(*circle(0.75, 2, 0.01, 300), kernel="precomputed")
    assert found.beta == pytest.approx(found.r * found.p / (2 * found.r * found.p + 1))


def test_a_smoother_target_saturates():
    found = symrates.diagnose(*circle(1.6, 2, 0.001, 400), kernel="precomputed")
    assert found.r_interval == (1, np.inf)
    assert found.beta == pytest.approx(2 * found.p / (2 * found.p + 1))


def test_the_curve_holds_far_beyond_the_sample(known):
    rng = np.random.default_rng(0)
    _, phases = rng.random(600), rng.random(FREQUENCIES.size)
    x, k = rng.random(8000), FREQUENCIES[:200]
    y = np.cos(2 * np.pi * (np.outer(x, k) + phases[:200])) @ k**-2.0
    y += 0.05 * rng.standard_normal(x.size)
    lam, predicted = known.predict(6000)
    fit = rls.solve(x[:6000], y[:6000], lam * np.array([1, 0.03, 30]))
    measured = np.mean((fit.predict(x[6000:]) - y[6000:]) ** 2, axis=1)
    assert predicted == pytest.approx(measured[0], rel=0.2) and measured.argmin() == 0


def test_diabetes_is_predicted():
    found = symrates.diagnose(*load_diabetes(return_X_y=True))
    assert found.curve_error < 0.06 and errors(found)[0] > 1.2 * errors(found)[-1]


def test_the_measured_estimator_is_kernel_ridge_with_an_intercept():
    X, y = cloud()
    gram, train = laplacian_kernel(X), np.arange(100)
    # A large constant in the kernel leaves the intercept all but free.
    model = KernelRidge(alpha=100 * 1e-3, kernel="precomputed")
    expected = model.fit(gram[:100, :100] + 1e6, y[:100] + 7).predict(gram[:, :100] + 1e6)
    found = holdout.fit_and_predict(spectrum.centre(gram), y[:, None] + 7, train, 1e-3)
    assert found[:, 0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"kernel": "rbf"}, "fall ever faster"),
        ({"kernel": "linear"}, "rank 2"),
        ({"kernel": "rbf", "gamma": 1e7}, "wider kernel"),
    ],
)
def test_no_power_law_gives_no_rate(options, reason):
    found = symrates.diagnose(*cloud(300, 2), **options)
    assert found.p is found.beta is None and "no power law" in found.p_reason
    assert reason in str(found) and found.curve_error < 0.5
    with pytest.raises(Undecided, match="the curve ends at 300 rows"):
        found.predict(1000)


def test_noise_gives_no_r():
    gram, y = circle(0.75, 2, 100, 300)
    found = symrates.diagnose(gram, y, "precomputed")
    assert found.p and found.r is found.beta is None and "too much noise" in found.r_reason


def test_every_way_to_give_a_kernel_agrees():
    X, y = cloud(60)
    expected = errors(symrates.diagnose(X, y, "laplacian", gamma=2))
    for inputs, kernel, options in [
        (laplacian_kernel(X, gamma=2), "precomputed", {}),
        (X, lambda A, B: laplacian_kernel(A, B, gamma=2), {}),
        (X, lambda a, b: np.exp(-2 * np.abs(a - b).sum()), {}),
        (sparse.csr_matrix(X), "laplacian", {"gamma": 2}),
    ]:
        assert errors(symrates.diagnose(inputs, y, kernel, **options)) == pytest.approx(expected)
    assert "Matern" in str(symrates.diagnose(X, y, Matern(nu=0.5)))


def test_units_do_not_matter():
    X, y = cloud()
    plain = symrates.diagnose(X, y, standardize=True)
    moved = symrates.diagnose(X * [1e6, 1, 1e-3] + 1e3, 1e-9 * y + 1e-6, standardize=True)
    assert moved.r == plain.r
    assert 1e18 * np.array(errors(moved)) == pytest.approx(errors(plain), rel=1e-3)
    assert "column 0 has 100%" in symrates.diagnose(X * [1e3, 1, 1], y).notes[0]


def test_copied_rows_are_noted_and_an_outlier_does_not_set_gamma():
    X, y = cloud()
    clean = symrates.diagnose(X, y)
    X[0], X[1:11], y[1:11] = 1e5, X[11:21], y[11:21]
    found = symrates.diagnose(X, y)
    assert not clean.notes and found.notes[0].startswith("10 rows of the sample repeat")
    assert found.settings["gamma"] == pytest.approx(clean.settings["gamma"], rel=0.1)


def test_many_rows_take_little_memory():
    X, y = cloud(100_000, 50)
    X[7, 3] = y[99_999] = np.nan
    symrates.diagnose(*cloud(60), "laplacian")  # Its imports are not counted.
    tracemalloc.start()
    found = symrates.diagnose(X, y, "laplacian", sample=200)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    assert (found.rows, found.sample, found.fresh_rows) == (99_998, 200, True)
    assert [entry.rows for entry in found.skipped] == [(99_999,), (7,)]


def test_a_table_accounts_for_its_rows_and_columns(tmp_path):
    X, y = cloud(80)
    frame = pd.DataFrame(X, columns=[*"abc"]).assign(id=range(80), site="north", dose=y)
    frame.loc[4, "b"] = np.nan
    frame.to_csv(path := tmp_path / "data.csv", sep=";", decimal=",")
    run = command(path, "--y", "dose", "--json", "--plot", tmp_path / "data.svg")
    data = json.loads(run.stdout)
    assert data["columns"] == [*"abc"] and data["columns_left_out"].keys() == {"id", "site"}
    assert data["skipped"] == [{"reason": "b is missing or not a finite number", "lines": [6]}]
    expected = errors(symrates.diagnose(np.delete(X, 4, 0), np.delete(y, 4)))
    assert [row["measured"] for row in data["curve"][:-1]] == pytest.approx(expected)
    assert (tmp_path / "data.svg").read_bytes().startswith(b"<?xml")
    assert "line 6" not in command(path, "--y", "dose", "--x", "a").stdout


def test_it_is_shown_briefly(known):
    assert len(repr(known)) < 100 and r"\beta" in known._repr_markdown_()
    assert known.plot().png.startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kernel": "rfb"}, "rbf"),
        ({"kernel": np.eye(60)}, "pass a matrix as X"),
        ({"kernel": "precomputed"}, "60 rows and 3 columns"),
        ({"kernel": "linear", "gamma": 1}, "takes no gamma"),
        ({"gamma": -1}, "gamma must be positive"),
        ({"kernel": lambda a, b: np.abs(a - b).sum()}, "a distance"),
        ({"kernel": lambda a, b: a[0] * b[1]}, "not symmetric"),
        ({"kernel": lambda a, b: np.nan}, "not finite between rows"),
        ({"kernel": lambda a, b: a - b}, "two rows to a number"),
        ({"kernel": "chi2", "standardize": True}, "does not take these inputs"),
        ({"X": np.ones((60, 2))}, "the same in every row"),
        ({"X": [["a"]] * 60}, "real numbers"),
        ({"y": np.ones(60)}, "y is the same"),
        ({"y": np.ones(59)}, "60 rows, but y has 59"),
        ({"y": np.append(np.arange(45), [np.nan] * 15)}, "not 45; 15 skipped"),
        ({"sample": 10**6}, "from 50 to 10,000"),
        ({"timeout": 0}, "positive"),
    ],
)
def test_bad_input_is_refused(change, message):
    X, y = cloud(60)
    with pytest.raises(InputError, match=message):
        symrates.diagnose(**{"X": X, "y": y, **change})


def test_the_timeout_does_not_wait_for_a_call_that_cannot_be_stopped():
    released = threading.Event()
    with pytest.raises(Undecided, match=r"out of time after 0\.05 s"):
        TimeLimit(0.05, "wait").wait_for(lambda: released.wait(60))
    released.set()


def test_threads_get_the_same_answer():
    X, y = cloud(100)
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: str(symrates.diagnose(X, y)), range(3))
    assert others == [first, first]


def test_the_curve_allows_for_the_gaps_between_points_on_a_line():
    rng = np.random.default_rng(0)
    x = rng.random(400)
    y = Model(0.75, 2).target(x) + 0.001 * rng.standard_normal(x.size)
    found = symrates.diagnose(rls.kernel_matrix(x, x, 2), y, "precomputed")
    ratios = [row.predicted / row.measured for row in found.curve[:3]]
    assert min(ratios) > 0.6 and max(ratios) < 2.5


def test_a_target_in_a_few_late_eigenfunctions_is_not_taken_for_noise():
    X, y = make_friedman1(1000, noise=1, random_state=0)
    found = symrates.diagnose(X, y)
    assert found.evidence.noise * len(y) < y.var() / 2
    assert found.floor == pytest.approx(1, abs=0.3)

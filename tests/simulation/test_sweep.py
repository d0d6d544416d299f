import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import symrates
from symrates import InputError, rls
from symrates.measure import cluster
from symrates.measure.runs import Workers

SIZES = [4**k for k in range(3, 10)]


def problem(bound="h^(2*s) + 1/(n*h)", scale="n", **entries):
    return symrates.build_problem(bound, tune="h", scale=scale, **entries)


def smoother(size, tuning, rng):
    """An estimator whose error has a second-order bias: its best rate is 4/5."""
    return (tuning["h"] ** 4 + 1 / (size * tuning["h"])) * rng.gamma(50) / 50


def sweep(experiment=smoother, bound=None, **options):
    options = {"set": {"s": 2}, "sizes": SIZES, **options}
    return symrates.sweep(experiment, bound or problem(), **options)


def test_the_true_rate_is_sharp():
    result = sweep()
    assert (result.verdict, result.beta) == ("sharp", 0.8)
    assert result.measured_beta == pytest.approx(0.8, abs=0.01)
    assert result.best.tunings[-1]["h"] == pytest.approx((4 * SIZES[-1]) ** -0.2, rel=0.15)
    assert "sharp" in str(result)


def test_a_loose_bound_is_slack_though_it_looks_sharp_at_its_own_tuning():
    assert sweep(set={"s": 1}, search=False).verdict == "sharp"
    result = sweep(set={"s": 1})
    assert result.verdict == "slack"
    assert result.best.slope.beta == pytest.approx(0.8, abs=0.01)


def test_a_false_rate_is_violated():
    assert sweep(set={"s": 4}, factors={"h": 3}).verdict == "violated"
    assert sweep(beta=0.9, repeats=100, search=False).verdict == "violated"


def test_a_curve_that_bends_is_inconclusive():
    result = sweep(lambda size, tuning, rng: smoother(size, tuning, rng) + 3e-4)
    assert result.verdict == "inconclusive" and "bends" in result.reason


def test_a_lower_order_term_is_not_taken_for_a_violation():
    def density_estimate(size, tuning, rng):
        """The mean integrated squared error of a Gaussian kernel on Gaussian data, with noise."""
        h = tuning["h"]
        variance = (1 / h - (1 + h**2) ** -0.5) / size
        bias = 1 + (1 + h**2) ** -0.5 - 2 * (1 + h**2 / 2) ** -0.5
        return (variance + bias) * rng.gamma(3) / 3

    sizes = [2**k for k in range(7, 15)]
    for seed in range(4):
        result = sweep(density_estimate, sizes=sizes, repeats=128, search=False, seed=seed)
        assert result.measured_beta < 0.78 and result.verdict != "violated"


def test_a_log_factor_is_divided_out():
    def experiment(size, tuning, rng):
        return tuning["h"] ** 4 + np.log(size) / (size * tuning["h"])

    result = sweep(experiment, problem("h^(2*s) + log(n)/(n*h)"), repeats=1)
    assert result.verdict == "sharp" and result.measured_beta == pytest.approx(0.8)


def test_the_search_keeps_to_the_conditions():
    def falling(size, tuning, rng):
        assert tuning["h"] <= 1
        return 1 / (size * tuning["h"])

    result = sweep(falling, problem(require="h <= 1"), repeats=1)
    assert all(0.5 < tuning["h"] <= 1 for tuning in result.best.tunings)
    assert sweep(lambda size, tuning, rng: 1 / (size * tuning["h"]), repeats=1).best is None


def test_a_derivation_and_a_scale_that_goes_to_zero():
    derivation = symrates.derive(problem("h^(2*s) + epsilon/h", "1/epsilon"))
    assert sweep(bound=derivation).derived.errors == sweep().derived.errors


def test_rls_is_one_such_experiment():
    result = symrates.sweep(
        rls.experiment(r=0.75, p=2),
        "improved",
        set={"r": 0.75, "p": 2},
        sizes=[256, 1024, 4096, 16384],
        search=False,
    )
    assert result.interval[0] - 0.02 < 0.75 < result.interval[1] + 0.02


def test_a_seed_gives_the_same_numbers_with_any_workers():
    distributed = pytest.importorskip("distributed")

    def errors(**options):
        def experiment(size, tuning, rng):
            return rng.random() * tuning["h"]

        return sweep(experiment, repeats=3, search=False, **options).derived.errors

    expected = errors()
    assert errors(seed=1) != expected
    assert len(set(np.ravel(expected))) == 3 * len(SIZES)
    assert errors(sizes=SIZES[2:]) == expected[2:]
    assert errors(jobs=2) == expected
    with distributed.LocalCluster(
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        n_workers=1,
        threads_per_worker=2,
    ) as local:
        assert errors(scheduler=local.scheduler_address) == expected


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "ANSWER_SECONDS", 0.1)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            sweep(scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")


def test_progress_rises_to_one():
    seen = []
    sweep(progress=seen.append, repeats=2)
    assert seen == sorted(seen) and seen[0] > 0 and seen[-1] == 1


def test_an_interrupt_stops_the_runs():
    calls = []

    def interrupt(done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(lambda *arguments: calls.append(arguments) or 1.0, progress=interrupt)
    assert len(calls) == 1


def test_a_failure_names_its_run():
    with pytest.raises(ZeroDivisionError) as caught:
        sweep(lambda size, tuning, rng: 1 / (size - 256))
    assert "at size 256 with h = 0.329877" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"set": {}}, "the rate depends on s"),
        ({"factors": {"k": 2}}, "k.* is not tuned"),
        ({"factors": {"h": -1}}, "must be positive"),
        ({"sizes": range(2, 10**12)}, "at most 64 sizes"),
        ({"sizes": [10, 100, float("inf")]}, "finite"),
        ({"repeats": 0}, "repeats must be"),
        ({"jobs": 2, "scheduler": "inproc://unused"}, "not both"),
        ({"experiment": lambda *_: None}, "must return one number"),
        ({"experiment": lambda *_: float("nan")}, "returned nan at size 64"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        sweep(**options)


def noisy_labels(size, tuning, rng):
    """A test error: the excess risk on top of the noise in the labels."""
    return 1 + smoother(size, tuning, rng)


def test_a_noise_floor_is_noticed_then_subtracted_or_estimated(tmp_path):
    blind = sweep(lambda *run: 20 + smoother(*run), search=False)
    assert blind.verdict == "inconclusive" and 'floor="auto"' in str(blind)
    assert sweep(lambda *run: 20 + smoother(*run), search=False, floor=0).verdict == "violated"
    known, estimated = sweep(noisy_labels, floor=1), sweep(noisy_labels, floor="auto")
    assert known.verdict == estimated.verdict == "sharp"
    assert estimated.derived.rate.floor.value == pytest.approx(1, abs=1e-3)
    assert sweep(noisy_labels, floor=1, beta=0.95, search=False).verdict == "violated"
    assert "clear of the floor" in sweep(noisy_labels, floor=2, search=False).reason
    known.plot(tmp_path / "sweep.svg")
    assert "best tuning" in (tmp_path / "sweep.svg").read_text("utf-8")


def test_sweeps_in_two_threads_leave_blas_as_it_was():
    entered, left = threading.Event(), threading.Event()

    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def outlasting():
        entered.set()
        return left.wait(10)

    with threadpool_limits(2), ThreadPoolExecutor(1) as pool:
        before, later = threads(), []

        def start_the_other():
            later.append(pool.submit(Workers().map, outlasting, [()], [1], None))
            entered.wait(10)

        Workers().map(start_the_other, [()], [1], None)
        left.set()
        assert later[0].result() == [True] and threads() == before


@pytest.fixture
def idle_cluster(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CHECK_SECONDS", 0.05)
    with distributed.LocalCluster(
        host="127.0.0.1",
        protocol="tcp",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        n_workers=0,
        processes=False,
    ) as local:
        yield local


def test_a_scheduler_with_no_workers_says_so(idle_cluster, monkeypatch, caplog):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.1)
    with pytest.raises(InputError, match="has no workers"):
        Workers(scheduler=idle_cluster.scheduler_address).map(abs, [(1,)], [1], None)
    assert "waiting" in caplog.text


def test_a_scheduler_that_is_lost_is_named(idle_cluster):
    (closing := threading.Timer(0.5, idle_cluster.close)).start()
    with pytest.raises(InputError, match="was lost"):
        Workers(scheduler=idle_cluster.scheduler_address).map(abs, [(1,)], [1], None)
    closing.join()


def test_a_worker_may_come_late_and_a_run_may_fail_there(idle_cluster):
    threading.Timer(0.2, idle_cluster.scale, [1]).start()
    workers = Workers(scheduler=idle_cluster.scheduler_address)
    assert workers.map(abs, [(-1,), (-2,)], [1, 1], None) == [1, 2]
    with pytest.raises(FileNotFoundError):
        workers.map(open, [("",)], [1], None)


def test_a_bound_with_nothing_to_tune_is_swept():
    bound = symrates.build_problem("1/n + 1/n^2", scale="n")
    assert symrates.sweep(lambda size, tuning, rng: 1 / size, bound).verdict == "sharp"


@pytest.mark.parametrize("require", ["h <~ 1", "sum(h/i^2, i, 1, oo) <= 1"])
def test_the_search_passes_over_conditions_that_it_cannot_test(require):
    assert sweep(bound=problem(require=require)).verdict == "sharp"


def test_above_a_floor_the_claim_is_the_bound_less_its_constant_term():
    result = sweep(lambda *run: 1 + smoother(*run), problem("E + h^(2*s) + 1/(n*h)"), floor=1)
    assert (result.beta, result.verdict) == (0.8, "sharp")


def test_hidden_log_factors_are_no_violation():
    bounds = (problem(f"{factor}*(h^(2*s) + 1/(n*h))") for factor in ("C", "polylog(n)"))
    found = [sweep(lambda size, *_: size**-0.6, bound, search=False).verdict for bound in bounds]
    assert found == ["violated", "inconclusive"]


def test_a_lower_bound_is_refused():
    with pytest.raises(InputError, match="maximised"):
        sweep(bound=problem("min(h^s*n, 1/h)", goal="max"))

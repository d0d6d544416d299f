import dataclasses
import json

import numpy as np
import pytest
from click.testing import CliRunner

import symrates
from symrates import InputError
from symrates.cli import main
from symrates.measure.simulation import exponents
from symrates.render.figures.simulation import draw
from symrates.rls.model import Model

SIZES = [2**10, 2**12, 2**14, 2**16]
TALK = {"r": "3/4", "p": 2}
OPTIONS = ["--set", "r=3/4", "--set", "p=2", "--sizes", "1024,8192,65536"]
PLAIN_BOUND = "lambda^(2*r) + 1/(n*lambda^(1/p))"


def own(bound, scale="n", values=TALK, **entries):
    problem = symrates.build_problem(bound, tune="lambda", scale=scale, **entries)
    return symrates.simulate(problem, set=values, sizes=[2**10, 2**12, 2**14], repeats=8)


def command(*arguments):
    return CliRunner().invoke(main, ["simulate", *arguments])


@pytest.fixture(scope="module")
def improved():
    return symrates.simulate("improved", set=TALK, sizes=SIZES)


def test_the_improved_bound_is_sharp_and_holds(improved):
    assert improved.verdict == "sharp"
    assert (improved.beta, improved.alpha) == (0.75, 0.5)
    assert improved.measured_beta == pytest.approx(0.75, abs=0.01)
    assert improved.best_alpha.value == pytest.approx(0.5, abs=0.01)
    coverage = improved.coverage
    assert (coverage.held, coverage.runs, coverage.promised) == (64, 64, 0.95)
    assert not coverage.broken and coverage.bound_to_risk[0] > 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        improved.verdict = "slack"


def test_the_bound_has_the_true_constants(improved):
    row = improved.rows[-1]
    values = {**TALK, **improved.constants, "eta": 0.05, "ell": row.size}
    optimum = symrates.optimize(symrates.load("improved"), set=values, timeout=0)
    assert row.bound.value == pytest.approx(optimum.bound)
    assert improved.constants["kappa"] == pytest.approx(np.sqrt(1 + np.pi**2 / 3), rel=1e-5)


def test_the_basic_bound_is_slack_and_the_drift_is_removed():
    result = symrates.simulate("basic", set={"r": "1/4", "p": "3/2"}, sizes=SIZES[:3], repeats=8)
    assert result.verdict == "slack"
    assert abs(result.raw_beta - 2 / 7) > 0.02
    assert result.measured_beta == pytest.approx(2 / 7, abs=0.01)
    assert result.best.value == pytest.approx(3 / 7, abs=0.01)


def test_a_claim_too_good_is_violated(tmp_path):
    run = command(
        "--bound",
        PLAIN_BOUND,
        "--tune=lambda",
        "--scale=n",
        *OPTIONS,
        "--beta=4/5",
        f"--plot={tmp_path / 'risk.png'}",
        "--json",
    )
    data = json.loads(run.stdout)
    assert (run.exit_code, data["verdict"], data["beta"]) == (1, "violated", 0.8)
    assert data["measured_beta"] == pytest.approx(0.75, abs=0.01)
    assert data["raw_beta"] == pytest.approx(0.75, abs=0.04)
    assert (tmp_path / "risk.png").read_bytes().startswith(b"\x89PNG")


def test_a_false_bound_is_violated_and_fails():
    result = own("(lambda^(2*r) + log(1/eta)/(n*lambda^(1/(2*p))))/100")
    assert result.verdict == "violated"
    # Its lambda is n^(-4/7), where the variance is of order n^(-5/7).
    assert result.measured_beta == pytest.approx(5 / 7, abs=0.01)
    assert result.coverage.broken and "too seldom" in str(result)


def test_any_scale_and_unset_constants():
    bound = "R*lambda^(2*r) + M^2*epsilon/lambda^(1/p)"
    result = own(bound, scale="1/epsilon", keep="R")
    assert result.beta == 0.75 and result.coverage is None
    assert "no value until you set R: add --set R=..." in str(result)
    last = own(bound, scale="1/epsilon", values={**TALK, "R": 9}).rows[-1]
    expected = (
        9 * last.bound.lam**1.5 + result.constants["M"] ** 2 / last.size / last.bound.lam**0.5
    )
    assert last.bound.value == pytest.approx(expected)


def test_a_fault_in_the_sampler_is_not_hidden_by_the_control_variate(monkeypatch):
    sample = Model.sample

    def noisier(model, size, rng):
        return ((x, y + rng.standard_normal(x.size)) for x, y in sample(model, size, rng))

    monkeypatch.setattr(Model, "sample", noisier)
    result = own("c*" + PLAIN_BOUND)
    assert result.verdict == "inconclusive" and "suspect" in result.reason


def test_risks_that_stray_from_the_equivalent_get_no_verdict(monkeypatch):
    controlled = exponents.controlled
    monkeypatch.setattr(exponents, "controlled", lambda risks: 1.2 * controlled(risks))
    result = own("c*" + PLAIN_BOUND)
    assert result.verdict == "inconclusive" and "equivalent" in result.reason


@pytest.mark.parametrize(("kind", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_the_figure_is_reproducible(improved, tmp_path, kind, start):
    first, second = tmp_path / f"first.{kind}", tmp_path / f"second.{kind}"
    draw(improved, first)
    draw(improved, second)
    assert first.read_bytes().startswith(start)
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--case basic --set r=1", "needs p, as in --set p=2"),
        ("--case basic --set r=1 --set p=1", "p from 1.01 to 16"),
        ("--case basic --set r=1 --set p=q", "expected a number"),
        ("--case basic --set r=2 --set p=2", "r <= 1"),
        ("--case basic --set r=1 --set p=2 --set ell=100", "ell is the size"),
        ("--bound h+1/(n*h) --tune h --scale n", "symrates.sweep"),
        (
            "--bound lambda^s+1/(n*lambda) --tune lambda --scale n --set r=1 --set p=2",
            "depends on s",
        ),
        ("--case exponential --set r=3/4", "eigenvalues that fall exponentially"),
        ("--case exponential --set r=1/4 --set p=2", "eigenvalues that fall exponentially"),
        (
            "--bound (lambda/n)^2+(n/lambda)^(1/p)/n --tune lambda --scale n --set r=1 --set p=2",
            "against the sum",
        ),
        (
            "--bound lambda+log(1/lambda)^(1/p)/n --tune lambda --scale n --set r=1 --set p=2",
            "eigenvalues that fall exponentially",
        ),
        ("--bound lambda-n*lambda^2 --tune lambda --scale n --goal max", "to be minimised"),
        ("--case basic --plot risk.gif", ".png, .pdf or .svg"),
        ("--case basic --plot missing/risk.png", "folder does not exist"),
        ("--case basic --sizes 1e3..1e12", "from 64 to 1,000,000,000"),
        ("--case basic --sizes 1e3..1e9 --repeats 1000", "the limit is 1e+11"),
        ("--case basic --sizes 100,200", "at least 3"),
        ("--case basic --sizes many", "expected a range"),
        ("--case basic --repeats 1000000", "from 4 to 10,000"),
        ("--case basic --seed -1", "seed must be"),
        ("--case basic --jobs 0", "jobs must be"),
        ("--case basic --beta fast", "expected a number"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    run = command(*arguments.split())
    assert run.exit_code == 2 and message in run.stderr


def test_a_log_factor_is_neither_sharp_nor_drift():
    result = symrates.simulate("almost-sure", set=TALK, sizes=SIZES[:3], repeats=8)
    assert result.verdict == "slack" and "no log factor" in result.reason
    first, last = result.advantage
    assert last > 1.5 * first > 10
    # Most of the gap between the raw slope and 3/4 is the log's.
    assert result.log_free.value - result.raw_beta > 0.15 > 0.75 - result.log_free.value
    assert "before the rate's log factor is divided out" in str(result)
    tex = symrates.report("almost-sure", simulate=True, sizes=SIZES[:3], figures=False).tex
    assert r"\emph{slack}" in tex and "logarithmic factor of that rate divided out" in tex


def test_a_log_that_the_rate_leaves_out_is_violated():
    # The rate is n^(-3/4), at a lambda that is too large by a log.
    result = own("lambda^(2*r)/log(n)^3 + log(n)/(n*lambda^(1/p))")
    assert result.case.log_power == 0
    assert result.verdict == "violated" and "power of log" in result.reason


@pytest.mark.parametrize(
    ("bound", "values", "verdict", "cause"),
    [
        ("lambda^(2*r) + 1/(n*lambda^(1/b))", {"b": 4}, "inconclusive", "depends on b"),
        ("lambda^(2*r) + 1/(n*lambda^(1/b))", {"b": 2}, "sharp", ""),
        ("lambda^r + 1/sqrt(n*lambda^(1/p))", {}, "inconclusive", "square the bound"),
        ("lambda^(2*r) + 1/(n*lambda^(1/4))", {}, "violated", "the bound has no p"),
    ],
)
def test_a_miss_is_blamed_on_its_cause(bound, values, verdict, cause):
    result = own(f"c*({bound})", values=TALK | values)
    assert result.verdict == verdict and cause in result.reason


def test_the_noise_in_a_bound_on_the_test_error_is_left_out():
    assert own(f"sigma^2 + {PLAIN_BOUND}").verdict == "sharp"


def test_a_bound_is_not_broken_by_a_constant_that_is_set_too_low():
    result = own(f"M^2*log(1/eta)*({PLAIN_BOUND})", values=TALK | {"M": 0.01})
    assert result.coverage.held == 0 and not result.coverage.broken
    assert "M set below the problem's own" in str(result)


def test_the_timeout_stops_a_single_long_run():
    with pytest.raises(symrates.Undecided, match="out of time"):
        symrates.simulate("basic", set=TALK, sizes=[10**8, 10**8 + 1, 10**9], timeout=1)


def test_too_many_frequencies_are_refused():
    with pytest.raises(InputError, match="take smaller sizes"):
        symrates.simulate("basic", set={"r": 0.1, "p": 1.1}, sizes=[10**3, 10**6, 10**9], repeats=4)

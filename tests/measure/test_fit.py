import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import symrates
from symrates.cli import main

SIZES = np.repeat(np.geomspace(100, 1e5, 7), 8)
NOISE = np.random.default_rng(0).lognormal(0, 0.03, len(SIZES))
COVERAGE = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "fit_coverage.py"))


@pytest.fixture
def methods():
    fast = pd.DataFrame({"method": "fast", "n": SIZES, "error": NOISE / SIZES})
    slow = pd.DataFrame({"method": "$slow^$ [b]", "n": SIZES, "error": NOISE / SIZES**0.5})
    return pd.concat([fast, slow])


@pytest.fixture
def run(methods, tmp_path):
    methods.to_csv(table := tmp_path / "runs.csv", index=False)
    start = ["fit", str(table), "--x", "n", "--y", "error"]
    return lambda *more: CliRunner().invoke(main, [*start, *more])


@pytest.mark.parametrize(
    ("design", "noise", "floor"),
    [
        ("8 x 1", "lognormal, sigma 0.2", 0),
        ("8 x 5", "squared normal", 0),
        ("8 x 30", "falling 16-fold with size", 0),
        ("8 x 5", "shared by a size's repeats", 0),
        ("8 x 5", "lognormal, sigma 0.2", 1e-3),
    ],
)
def test_the_interval_covers_as_often_as_it_says(design, noise, floor):
    sizes, factors = COVERAGE["DESIGNS"][design], COVERAGE["NOISES"][noise]
    coverage, verdicts = COVERAGE["simulate"](sizes, factors, 200, floor=floor)
    assert 0.9 <= coverage <= 0.99
    assert verdicts["violated"] + verdicts["slack"] <= 0.05


@pytest.mark.parametrize(
    ("law", "experiment", "allowed"),
    [
        ("true: kernel density estimate", 0, {"sharp", "inconclusive"}),
        ("true: +50% fading as n^-0.2", 2, {"sharp", "inconclusive"}),
        ("true: a pure power", 0, {"sharp"}),
        ("too good by 0.1", 2, {"violated"}),
        ("too good by 0.05", 3, {"violated"}),
        ("too modest by 0.05", 3, {"slack"}),
    ],
)
def test_a_lower_order_term_is_told_from_a_wrong_claim(law, experiment, allowed):
    design = [*COVERAGE["EXPERIMENTS"].values()][experiment]
    counts = COVERAGE["verdicts_on"](COVERAGE["LAWS"][law], *design, 100)
    assert sum(counts[verdict] for verdict in allowed) >= 90


def test_every_form_of_data_gives_the_same_fit():
    errors = NOISE / SIZES
    fits = [
        symrates.fit(SIZES, errors),
        symrates.fit(x=list(SIZES), y=list(errors)),
        symrates.fit(SIZES[::8], errors.reshape(-1, 8)),
        symrates.fit({"N": SIZES, "risk": errors}, x="n", y="risk"),
        symrates.fit(pd.DataFrame({0: SIZES, 1: errors}, index=SIZES[::-1]), x=0, y=1),
        symrates.fit(np.rec.fromarrays([SIZES, errors], names="n,e"), x="n", y="e"),
    ]
    assert len({(fit.measured_beta, fit.interval) for fit in fits}) == 1
    assert fits[0].interval[0] < 1 < fits[0].interval[1]
    assert fits[0].verdict is None


def test_groups_are_judged_apart_and_a_thin_one_spoils_nothing(methods):
    thin = pd.DataFrame({"method": ["thin", None], "n": 10, "error": 1.0})
    fit = symrates.fit(pd.concat([methods, thin]), x="n", y="error", by="method", beta="1/2")
    assert [group.verdict for group in fit.groups] == ["slack", "sharp", "inconclusive"]
    assert fit["fast"].measured_beta == pytest.approx(1, abs=0.01)
    assert [(s.reason, s.rows) for s in fit.skipped] == [("method is missing", (113,))]


def test_a_floor_is_noticed_then_subtracted_or_estimated():
    errors = 0.05 + NOISE / SIZES**0.5
    assert symrates.fit(SIZES, errors, beta=0.5).only.slope.shape == "floor"
    assert symrates.fit(SIZES, errors, beta=0.5, floor=0.05).verdict == "sharp"
    estimated = symrates.fit(SIZES, errors, beta=0.5, floor="auto")
    assert estimated.verdict == "sharp"
    assert estimated.only.floor.value == pytest.approx(0.05, abs=0.001)
    assert symrates.fit(SIZES, errors, beta=0.7, floor="auto").verdict == "violated"


def test_too_large_a_floor_shows_as_a_bend():
    assert symrates.fit(SIZES, NOISE / SIZES, beta=1, floor=6e-6).only.slope.shape == "bending"


def test_an_estimated_floor_does_not_hide_a_bend():
    errors = 1e-3 + SIZES**-0.5 + 1e3 * SIZES**-1.5
    assert symrates.fit(SIZES, errors, beta=0.5, floor="auto").verdict == "inconclusive"


def test_sizes_that_are_lost_in_the_floor_are_named():
    errors = np.maximum(1 / SIZES, 5e-5)
    fit = symrates.fit(SIZES, errors, floor=5e-5)
    assert fit.skipped[0].rows == tuple(range(40, 56))


def test_a_zero_error_counts_in_its_mean_unless_all_are_zero():
    fit = symrates.fit([1, 1, 10, 100, 1000], [2, 0, 0.1, 0.01, 0])
    assert fit.only.slope.curve.means.tolist() == [1, 0.1, 0.01]
    assert fit.skipped[0].rows == (4,)


def test_a_step_is_the_reciprocal_of_a_size():
    steps = 2.0 ** -np.arange(2, 8)
    assert symrates.fit(steps, steps**4, reciprocal=True).measured_beta == pytest.approx(4)


def test_the_command_prints_json_and_fails_on_a_violated_rate(run):
    result = run("--by", "method", "--beta", "1", "--json")
    data = json.loads(result.stdout)
    assert (result.exit_code, data["verdict"]) == (1, "violated")
    assert [group["verdict"] for group in data["groups"]] == ["sharp", "violated"]


def test_the_plot_takes_names_as_text(run, tmp_path):
    result = run("--by", "method", "--beta", "1/2", "--plot", str(tmp_path / "fit.svg"))
    assert result.exit_code == 0
    assert "$slow^$ [b]: β = 0." in (tmp_path / "fit.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--beta", "fast"], "expected a number"),
        (["--confidence", "95"], "between 0 and 1"),
        (["--floor", "1"], "cannot be told from the floor"),
        (["--by", "methd"], "did you mean method"),
        (["--plot", "fit.txt"], ".png"),
    ],
)
def test_bad_options(run, options, message):
    result = run(*options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_derivation_brings_its_log_factor():
    errors = NOISE * (np.log(SIZES) ** 2 / SIZES) ** 0.8
    values = {"r": 1, "p": 2}
    assert symrates.fit(SIZES, errors, problem="almost-sure", set=values).verdict == "sharp"
    assert symrates.fit(SIZES, errors, problem="improved", set=values).verdict != "sharp"


def test_a_scale_that_vanishes_is_turned_over():
    table = {"u": 1 / SIZES, "error": NOISE * SIZES ** (-2 / 3)}
    fit = symrates.fit(table, x="u", y="error", problem="finite-difference", set={"q": 2, "m": 1})
    assert (fit.size, fit.verdict) == ("1/u", "sharp")


def test_the_command_needs_no_sympy_without_a_problem(methods, tmp_path):
    methods.to_csv(table := tmp_path / "runs.csv")
    command = [sys.executable, "-X", "importtime", "-m", "symrates", "fit", table]
    result = subprocess.run([*command, "--x=n", "--y=error"], capture_output=True, check=True)
    assert b"pandas" in result.stderr and b"sympy" not in result.stderr

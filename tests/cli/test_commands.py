"""derive, check, compare and new, from the command line to the engine and back."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from symrates.cli import main

INLINE = ["--tune", "h", "--scale", "n"]
BOUND = 'scale = "n"\ntune = "h"\nbound = "h^(2*s) + 1/(n*h)"\n'


def run(*arguments):
    result = CliRunner().invoke(main, [*map(str, arguments), "--json"])
    return result.exit_code, json.loads(result.stdout)


def test_derive_takes_every_inline_option():
    status, data = run(
        *["derive", "--bound", "bias + 1/(n*h^d)", *INLINE, "--define", "bias=h^(2*s)"],
        *["--assume", "s <= 1", "--require", "h <= 1", "--set", "d=1"],
    )
    (case,) = data["cases"]
    assert (status, case["when"], case["beta"], case["log_power"]) == (
        0,
        "true",
        "2*s/(2*s + 1)",
        "0",
    )
    assert case["tuning"]["h"]["alpha"] == "1/(2*s + 1)"
    assert {"term": "h^(2*s)", "names": ["bias"]} in case["balance"]


def test_a_uniform_answer_has_no_beta():
    _, data = run("derive", "--bound", "L*h + 1/(n*h)", *INLINE, "--keep", "L")
    assert data["cases"][0]["rate"] == "sqrt(L/n)" and "beta" not in data["cases"][0]


def test_an_undecided_bound_has_status_3_and_its_gaps():
    status, data = run("derive", "--case", "improved", "--timeout", "1e-9")
    assert status == data["status"] == 3
    assert data["cases"] == [] and "time" in data["gaps"][0]["reason"]


@pytest.mark.parametrize(
    ("rate", "options", "verdict", "status"),
    [
        ("n^(-2*s/(2*s + 1))", [], "tight", 0),
        ("1", [], "loose", 0),
        ("n^(-1/2)", [], "false", 1),
        ("n^(-1/2)", ["--timeout", "1e-9"], "undecided", 3),
    ],
)
def test_the_status_of_check_follows_the_verdict(tmp_path, rate, options, verdict, status):
    path = tmp_path / "claim.toml"
    path.write_text(f'{BOUND}[[claim]]\nrate = "{rate}"')
    code, data = run("check", path, *options)
    (claim,) = data["claims"]
    assert (code, claim["verdict"]) == (status, verdict)
    assert (claim["counterexample"] is not None) == (verdict == "false")


@pytest.mark.parametrize(
    ("problems", "better"),
    [(["--case", "improved", "basic"], "first"), (["basic", "--case=improved"], "second")],
)
def test_compare_keeps_the_order_of_the_command_line(problems, better):
    _, data = run("compare", *problems, "--set", "p=2", "--set", "r=1")
    assert [region["better"] for region in data["regions"]] == [better]


def test_the_starter_checks_as_tight(tmp_path):
    assert run("new", tmp_path / "start.toml")[0] == 0
    assert run("check", tmp_path / "start.toml")[1]["claims"][0]["verdict"] == "tight"


def test_piped_derive_is_plain_survives_ascii_and_loads_no_heavy_library():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "symrates", "derive", "--case", "improved"],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        check=True,
        encoding="ascii",
    )
    assert "lambda ~ ell^(-p/(2*p*r + 1))" in result.stdout and "\x1b" not in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "sympy" in imported
    assert not imported & {"numpy", "scipy", "matplotlib", "jinja2", "rich"}

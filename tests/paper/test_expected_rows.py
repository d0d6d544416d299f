"""Each row of displays/expected.toml, as it is read and through the command line."""

import json
import shlex
import tomllib
from pathlib import Path

import pytest
import sympy as sp
from click.testing import CliRunner

from symrates.cli import main
from symrates.cli.options import problem_from_words
from symrates.problem.evaluate import value_of
from symrates.problem.plain import plain
from symrates.problem.syntax import parse

FOLDER = Path(__file__).parent / "displays"
ROWS = {
    row.get("eq", "references"): row
    for row in tomllib.loads((FOLDER / "expected.toml").read_text("utf-8"))["displays"]
}


def words(row):
    where = ["--eq", row["eq"]] if "eq" in row else ["--bound", row["bound"]]
    return [*where, *shlex.split(row["options"])]


def run(command, row):
    paper = str(FOLDER / row.get("file", "notes.tex"))
    result = CliRunner().invoke(main, [command, "--paper", paper, *words(row), "--json"])
    return result.exit_code, json.loads(result.stdout)


def problem(name):
    return problem_from_words(words(ROWS[name]), FOLDER / ROWS[name].get("file", "notes.tex"))


def written(formula):
    return plain(formula.written, written=True)


@pytest.mark.parametrize("name", ROWS)
def test_the_row_gives_its_answer(name):
    row = ROWS[name]
    status, data = run("derive", row)
    assert status == row.get("status", 0), data.get("error")
    if status:
        assert "--define" in data["error"] and "notes.tex, line" in data["error"]
        return
    key = "rate" if "rate" in row else "beta"
    assert data["cases"]
    for case in data["cases"]:
        assert sp.simplify(value_of(parse(case[key])) / value_of(parse(row[key]))) == 1
        assert case.get("up_to_logs", False) == (row.get("note") == "up to logs")


@pytest.mark.parametrize("name", ["with-result", "with-false-result"])
def test_the_last_member_is_judged(name):
    status, data = run("check", ROWS[name])
    assert len(data["claims"]) == 1
    assert status == (name == "with-false-result") == (data["claims"][0]["verdict"] == "false")


@pytest.mark.parametrize(
    ("name", "bound"),
    [
        ("lower-bound", "n^2*p - n^4*p^4"),
        ("integral", "4*alpha + 12/sqrt(n)*integral(sqrt(epsilon^(-3)), epsilon, alpha, 1)"),
        ("sum", "O(z + sum(sqrt(n/x), x, 1, n/z))"),
        ("recursion", "r(T)"),
        ("12", "O(B + sqrt(2^n/B))"),
        ("tilde-o", "softO(h^(2*s) + 1/(n*h))"),
        ("polylog", "h^2 + polylog(n)/(n*h)"),
    ],
)
def test_how_the_row_is_read(name, bound):
    read = problem(name)
    assert written(read.bound) == bound
    assert read.goal == ("max" if name == "lower-bound" else "min")
    assert read.up_to_logs == (ROWS[name].get("note") == "up to logs")


def test_a_recursion_has_its_step_and_a_constant_start():
    step = "r(t + 1) <= (1 - mu*gamma(t))*r(t) + gamma(t)^2*B^2"
    assert [*map(written, problem("recursion").recursion)] == [step, "r(0) <= r_0"]


def test_a_result_after_a_literal_inequality_is_a_literal_claim():
    (claim,) = problem("with-result").claims
    assert claim.rate is None and written(claim.at_most) == "A*B/sqrt(n)"

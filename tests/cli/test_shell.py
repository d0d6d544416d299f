"""What all commands share: options, errors, exit statuses and completion."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

import symrates
from symrates.cli import main

INLINE = ["--bound", "h + 1/(n*h)", "--tune", "h", "--scale", "n"]


def run(*arguments, **options):
    return CliRunner().invoke(main, arguments, **options)


def test_version_and_list():
    assert run("--version").stdout == f"symrates {symrates.__version__}\n"
    cases = json.loads(run("list", "--json").stdout)["cases"]
    assert [case["name"] for case in cases] == symrates.list()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["derive"], "no problem is given"),
        (["derve"], "derve"),
        (["derive", "--cse", "basic"], "--case"),
        (["derive", "--case", "imprved"], "did you mean improved"),
        (["derive", "missing.toml"], "no such file"),
        (["derive", "basic", "--case", "improved"], "one problem"),
        (["derive", "basic", "--assume", "r > 1/2"], "goes with --bound"),
        (["derive", "basic", "--set", "r"], "NAME=VALUE"),
        (["derive", "basic", "--set", "r=2"], "goes against"),
        (["derive", "basic", "--set", "r=1", "--set", "r=1/2"], "two values"),
        (["derive", "basic", "--timeout", "nan"], "positive number"),
        (["derive", *INLINE, "--scale", "m"], "twice"),
        (["check", *INLINE], "no claim"),
        (["compare", "basic"], "two problems"),
        (["compare", "basic", "improved", "--set", "kapa=1"], "did you mean kappa"),
        (["new", __file__], "already exists"),
    ],
)
def test_bad_input_has_status_2_and_under_json_one_object(arguments, message):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr and "Traceback" not in result.stderr
    data = json.loads(run(*arguments, "--json").stdout)
    assert data["status"] == 2 and message in data["error"]


@pytest.mark.parametrize(("fault", "status"), [(KeyboardInterrupt, 130), (ZeroDivisionError, 70)])
def test_an_interruption_or_a_fault_never_looks_like_a_verdict(monkeypatch, fault, status):
    def fail(*arguments, **options):
        raise fault

    monkeypatch.setattr("symrates.cli.list.case_titles", fail)
    result = run("list", "--json")
    assert result.exit_code == json.loads(result.stdout)["status"] == status


def test_a_closed_pipe_is_quiet():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "symrates", "list"]
    result = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("words", "completion"),
    [("de", "derive"), ("derive --case impr", "improved"), ("compare basic impr", "improved")],
)
def test_completion(words, completion):
    environment = {
        "_SYMRATES_COMPLETE": "bash_complete",
        "COMP_WORDS": f"symrates {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    assert run(env=environment).stdout.split() == [f"plain,{completion}"]

"""A command ends on time, on Ctrl-C and on a lost output, whatever it is doing."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs signals")

# `sum(range(...))` holds the interpreter and heeds no signal, like a long call into FLINT.
PROGRAM = """
import sys, types, click
@click.command()
@click.option("--timeout", default=30.0)
@click.option("--json", is_flag=True)
def command(**options):
    sys.stderr.write("started\\n")
    {work}
sys.modules["symrates.cli.derive"] = types.SimpleNamespace(command=command)
from symrates.cli import main
main()
"""


def start(work, *options):
    command = [sys.executable, "-c", PROGRAM.format(work=work), "derive", *options]
    process = subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert os.read(process.stderr.fileno(), 8) == b"started\n"
    return process


@pytest.mark.parametrize("work", ["sum(range(10**13))", "__import__('time').sleep(60)"])
def test_the_timeout_ends_it_with_one_json_object(work):
    output, errors = (process := start(work, "--timeout", "0.1", "--json")).communicate(timeout=10)
    assert process.returncode == json.loads(output)["status"] == 3
    assert errors == "not decided: out of time; raise the timeout\n"


@pytest.mark.parametrize("work", ["sum(range(10**13))", "__import__('time').sleep(60)"])
def test_an_interrupt_ends_it(work):
    process = start(work, "--json")
    time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=10)
    assert (process.returncode, json.loads(output)["status"], errors) == (130, 130, "interrupted\n")


def test_a_slow_reader_gets_all_the_output():
    process = start("click.echo('x' * 10**6)", "--timeout", "0.01")
    time.sleep(1.9)
    assert (len(process.communicate()[0]), process.returncode) == (10**6 + 1, 0)


def test_a_crash_never_looks_like_a_verdict():
    process = start("__import__('os').abort()")
    assert "a fault in symrates" in process.communicate()[1] and process.returncode == 70


@pytest.mark.parametrize("arguments", ["list", "list --json", "--help"])
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_an_output_that_cannot_be_written_is_one_line_of_error(arguments, redirection):
    if "full" in redirection and not os.path.exists("/dev/full"):
        pytest.skip("no /dev/full")
    command = ["sh", "-c", f'"$0" -m symrates {arguments} {redirection}', sys.executable]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.startswith("error: cannot write") and result.stderr.count("\n") == 1


def test_wildcards_are_not_expanded_on_windows(monkeypatch):
    from symrates.cli import main

    monkeypatch.setattr("click.Group.main", lambda self, *args, **options: options)
    assert main([])["windows_expand_args"] is False

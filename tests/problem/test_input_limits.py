"""Input past a limit is refused, in a process whose memory and CPU time are capped."""

import json
import subprocess
import sys

import pytest

pytest.importorskip("resource")


def problem(bound, more=""):
    return f'scale = "n"\ntune = "h"\nbound = "h + 1/(n*h) + {bound}"\n{more}'


def chain(step, length):
    parts = [f'a{i} = "{step.replace("@", f"a{i + 1}")}"' for i in range(length)]
    return problem("a0", "[define]\n" + "\n".join(parts))


EXCESSES = {
    "file": (problem("1", "#" * 200_000), "bytes"),
    "formula": (problem("h + " * 10_000 + "1"), "characters"),
    "brackets": (problem("(" * 5000 + "h" + ")" * 5000), "nested"),
    "signs": (problem("-" * 9000 + "h"), "nested"),
    "powers": (problem("h^" * 5000 + "h"), "nested"),
    "lists": (problem("1", "keep = " + "[" * 5000 + "]" * 5000), "nest"),
    "roots": (problem("(2 - " * 22 + "1/2" + ")^(1/3)" * 22), "nested"),
    "roots of a number": (problem("(2 - " * 10 + "1/2" + ")^(1/3)" * 10), "nested"),
    "many roots": (problem("+".join(f"sqrt(10^690 + {i})" for i in range(900))), "digits in all"),
    "many names": (chain("h/n", 4500), "characters in all"),
    "names": (chain("@", 3000), "nested"),
    "doubling": (chain("@*h + @", 25), "operations"),
    "tower": (problem("9^9^9^9"), "digits"),
    "literal": (problem("1e999999999"), "digits"),
    "integer": (problem("1", "format = " + "9" * 9000), "too long"),
    "coefficient": (problem("(2*h)^(10^12)"), "digits"),
    "squaring": (chain("@^20", 8) + "\na8 = 7", "digits"),
    "product": (problem("*".join(["9^2000"] * 2000)), "digits"),
    "merged powers": (problem("2^(h + 10^12)/2^h"), "digits"),
    "exponent": (problem("sqrt(exp((h + 1)^(9^99)))"), "exponent"),
    "root": (problem("sqrt(10^1500 + 7)"), "digits"),
    "fine root": (problem("exp(0.98765432198*log(24))"), "digits"),
    "near tie": (problem("ceil(0.3^1e-300)"), "decimals"),
    "exp tower": (problem("ceil(exp(exp(exp(exp(9)))))"), "digits"),
    "exp of log": (problem("exp(9^12*log(9))"), "digits"),
    "pi tower": (problem("min(1, pi^pi^pi^pi^pi)"), "digits"),
}
RUNNER = """
import json, pathlib, resource, sys, symrates
symrates.load("basic")
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
messages = {}
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        messages[path.name] = symrates.load(path) and "accepted"
    except symrates.InputError as error:
        messages[path.name] = str(error).replace(path.name, "", 1)
print(json.dumps(messages))
"""


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("excess")
    for name, (text, _) in EXCESSES.items():
        (folder / name).write_text(text)
    return json.loads(subprocess.check_output([sys.executable, "-c", RUNNER, folder]))


@pytest.mark.parametrize("name", EXCESSES)
def test_excess_is_refused_in_a_short_message(messages, name):
    assert EXCESSES[name][1] in messages[name]
    assert len(messages[name]) < 500

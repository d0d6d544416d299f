"""Any input gives a Problem or an InputError, and what is accepted prints and reads back."""

import contextlib

import mpmath
import sympy as sp
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import symrates
from symrates import InputError
from symrates.problem import build_problem
from symrates.problem.evaluate import Evaluator
from symrates.problem.plain import plain
from symrates.problem.syntax import parse

quick = settings(
    max_examples=200,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
WORDS = [*"hnr029+-*/^(),.<>=!_ λℓ²₁√∧∨½⌈⌉\\{\n", "and", "or", "log", "min(", "exp(", "1e9", "true"]
soup = st.lists(st.sampled_from(WORDS) | st.characters(), max_size=14).map("".join)
SHAPES = [
    *["{} + {}", "{} - {}", "{}*{}", "{}/{}", "({})/({})", "({})^({})", "-({})*({})", "-({})"],
    *["({})^-2", "sqrt({})", "log({})", "exp({})", "min({}, {})", "max({}, {})", "({})*({})"],
]
LEAVES = ["h", "n", "r", "0", "1", "2", "3/2", "0.3", "pi"]


def formulas(shapes, leaves):
    return st.recursive(
        st.sampled_from(leaves),
        lambda inner: st.builds(str.format, st.sampled_from(shapes), inner, inner),
        max_leaves=12,
    )


wild = formulas([*SHAPES, "ceil({})", "floor({})"], [*LEAVES, "1e300", "-1", "9^99", "1e-300"])


@quick
@given(soup | wild, soup | st.builds("{} <= {}".format, wild, wild))
def test_no_text_escapes_as_another_error(bound, fact):
    with contextlib.suppress(InputError):
        build_problem(bound, tune=[], scale="n")
    with contextlib.suppress(InputError):
        build_problem("n^r", tune=[], scale="n", assume=fact)


FILE = """\
scale = "n"
tune = ["h"]
bound = "A + 1/(n*h)"
assume = ["r > 0"]
latex = { h = 'b' }
[define]
A = "h^r"
[[claim]]
when = "r = 1"
rate = "1/n"
tuning = { h = "1" }
"""
VALUES = ["1", "-0.5", "inf", "true", "[]", "[[]]", "{}", "{a = 1}", '""', "[1]", "07:32:00", '"h"']


@quick
@given(st.data())
def test_no_file_escapes_as_another_error(tmp_path_factory, data):
    lines = FILE.splitlines()
    i = data.draw(st.integers(0, len(lines) - 1))
    key = lines[i].partition("=")[0].strip("[] ")
    cut = data.draw(st.integers(0, len(lines[i])))
    lines[i] = data.draw(
        st.sampled_from(VALUES).map(f"{key} = ".__add__)
        | (soup | st.sampled_from("\"'[]{}#")).map(
            lambda x: lines[i][:cut] + x + lines[i][cut + 1 :]
        )
    )
    path = tmp_path_factory.getbasetemp() / "fuzzed.toml"
    path.write_bytes("\n".join(lines).encode(errors="surrogatepass"))
    with contextlib.suppress(InputError):
        symrates.load(path)


def python_value(text):
    """The test's own formula at one point, by Python's parser. None if it is not real there."""
    point = {"h": mpmath.mpf("0.7"), "n": mpmath.mpf("1.9"), "r": mpmath.mpf("1.3")}
    functions = {name: getattr(mpmath, name) for name in ("sqrt", "log", "exp", "pi")}
    with contextlib.suppress(ArithmeticError, TypeError):
        value = +mpmath.mpmathify(eval(text.replace("^", "**"), point | functions))
        if isinstance(value, mpmath.mpf) and abs(value) < 1e6:
            return value
    return None


@quick
@given(formulas(SHAPES, LEAVES))
def test_printing_keeps_the_value(text):
    try:
        written = parse(text)
        value = Evaluator({}).value(written)
    except InputError:
        return
    assert not value.has(sp.zoo, sp.nan, sp.I)
    if (expected := python_value(text)) is not None:
        for printed in (plain(written), plain(value)):
            parse(printed)
            assert mpmath.almosteq(python_value(printed), expected, 1e-7, 1e-7), printed

import copy
import pickle
from pathlib import Path

import pytest

import symrates
from symrates import InputError
from symrates.render.wording import stated

CLEAN = """\
scale  = "n"
tune   = ["lambda"]
bound  = "A + 1/(n*lambda)"
assume = [
    "r > 0",  # "a comment"
    "r <= 1",
]

[define]
A = "lambda^r"

[[claim]]
rate = "n^(-1/2)"

[[claim]]
when   = "r = 1"
rate   = "1/sqrt(n)"
tuning = { lambda = "1/sqrt(n)" }
"""


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "mine.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return symrates.load(path)

    return load


def meaning(problem):
    return problem.tune, problem.scale, [(key, f.value) for key, f in problem.formulas()]


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace('["lambda"]', '"λ"').replace("n*lambda", "n·𝜆").replace("<=", "≤"),
        CLEAN.replace('"A + 1/(n*lambda)"', '"""\n  A\n\t+ 1/(\nn*lambda)\n"""'),
        CLEAN.replace("{ lambda", '{ "λ"'),
        "format = 1\n" + CLEAN,
    ],
)
def test_files_as_people_save_them(load, variant):
    assert meaning(load(variant)) == meaning(load(CLEAN))


@pytest.mark.parametrize(
    ("old", "new", "line", "advice"),
    [
        ('"lambda^r"', '"lambda^(2r)"', 10, "define A: an operator is missing"),
        ('"r <= 1"', '"r <= (1"', 6, "assume 2: this bracket is never closed"),
        ('rate   = "1/sqrt(n)"', 'rate = "1/sqrt n"', 17, "claim 2 rate: sqrt needs brackets"),
        ("{ lambda", "{ lamda", 18, "did you mean lambda"),
        ("when ", "wen ", 16, "did you mean when"),
        ("assume", "assumes", 4, "did you mean assume"),
        ('"lambda^r"', r'"$\lambda^r$"', 10, "single quotes"),
        ('"lambda^r"', r'"$\upsilon$"', 10, "single quotes"),
        *[
            ('"lambda^r"', rf'"$x \{command}$"', 10, "single quotes")
            for command in ("frac12", "beta", "tau", "nu", "rho", "theta", "nabla", "tfrac12")
        ],
        ('"lambda^r"', '"2*A"', 10, "A -> A"),
        ('"lambda^r"', '"lambda^r', 10, "closing quote"),
        ('"n"', "n", 1, "in quotes"),
        ('"n"', "“n”", 1, "curly quotes"),
        ('"n"', "2024-01-01", 1, "not a date"),
        ("A = ", "λ = ", 10, "needs quotes"),
        ("[define]", '[define]\nrequire = "lambda <= 1"', 10, "move require above"),
        ("[define]", '[latex]\nA = "\\tau"\n[define]', 10, "single quotes"),
        ("[define]", "[latex]\nA = '\\input{x}'\n[define]", 10, "latex A: cannot use"),
        ('rate   = "1/sqrt(n)"', 'rate = "n^(-R)"', 17, "did you mean r?"),
        ('rate   = "1/sqrt(n)"', 'rate = "1/sqrt(N)"', 17, "did you mean n?"),
        ("scale ", "format = 2\nscale ", 1, "format 1"),
    ],
)
def test_an_error_names_the_line_and_the_fix(load, old, new, line, advice):
    with pytest.raises(InputError) as caught:
        load(CLEAN.replace(old, new))
    assert f"mine.toml, line {line}: " in str(caught.value)
    assert advice in str(caught.value)


def test_files_that_cannot_be_read(load, tmp_path):
    with pytest.raises(InputError, match="save the file as UTF-8"):
        load(CLEAN.encode("utf-16"))
    with pytest.raises(InputError, match="bound: missing"):
        load("")
    with pytest.raises(InputError, match="cannot be read"):
        symrates.load(tmp_path)
    with pytest.raises(InputError, match="did you mean improved"):
        symrates.load("improoved")


def test_a_symbol_may_have_its_own_latex(load):
    assert load(CLEAN + "[latex]\n'λ' = '\\lambda_n'").latex == {"lambda": "\\lambda_n"}


def test_every_built_in_case_and_corpus_file_loads():
    corpus = sorted(Path(__file__).parents[1].glob("corpus/*/*.toml"))
    assert corpus and {"basic", "improved"} <= set(symrates.list())
    for source in (*symrates.list(), *corpus):
        problem = symrates.load(source)
        assert problem.name == Path(source).stem and problem.title


def test_a_claim_may_have_a_constant_of_its_own_but_no_parameter(load):
    assert len(load(CLEAN + '[[claim]]\nrate = "C*n^(-r)"').claims) == 3
    with pytest.raises(InputError, match="claim 3 when: q is not a symbol of the problem"):
        load(CLEAN + '[[claim]]\nwhen = "q < 1"\nrate = "n^(-r)"')


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_keeps_the_formulas_as_written(duplicate):
    problem = symrates.load("improved", set={"p": 2})
    twin = duplicate(problem)
    assert twin == problem
    assert [stated(f) for _, f in twin.formulas()] == [stated(f) for _, f in problem.formulas()]
    assert twin.evaluate(twin.bound.written) == problem.bound.value


def test_new_writes_a_problem_and_never_overwrites(tmp_path):
    path = symrates.new(tmp_path / "start.toml")
    assert symrates.load(path).claims
    path.write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        symrates.new(path)
    assert path.read_text() == "mine"

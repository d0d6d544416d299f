"""Files of the first release still open, and files as people save them read like clean ones."""

import json

import pytest
from click.testing import CliRunner

import symrates
from symrates import InputError
from symrates.cli import main
from symrates.cli.options import problem_from_words
from symrates.problem import as_problem
from symrates.problem.plain import plain

HEAD = 'scale = "n"\ntune = "h"\n'
LATER_WORDS = """sum prod integral sup inf oo O Theta Omega softO polylog abs factorial binomial lg
cost target goal constant recursion paper eq value excess"""


@pytest.fixture
def load(tmp_path):
    def written(text):
        (tmp_path / "a.toml").write_text(text, encoding="utf-8")
        return symrates.load(tmp_path / "a.toml")

    return written


@pytest.mark.parametrize("word", LATER_WORDS.split())
def test_a_later_word_is_still_a_name(load, word):
    problem = load(f'{HEAD}bound = "h + {word}/(n*h)"\nrequire = "h < {word}"')
    assert [x.name for x in problem.constants] == [word]
    assert plain(problem.require[0].value) == f"h < {word}"
    defined = load(f'{HEAD}bound = "{word}"\n[define]\n{word} = "h + 1/n"')
    assert plain(defined.bound.value) == "h + 1/n"


def test_double_bars_still_join_conditions(load):
    problem = load(f'{HEAD}bound = "h^a"\nassume = "a > 2 || a < 1||a = 3/2"')
    assert plain(problem.assume[0].written) == "a > 2 or a < 1 or a = 3/2"


@pytest.mark.parametrize(
    "bound", ['"min(h, n, 1,000)"', '"𝒩*h + N*n"', r'"$h + \tr A/n$"', r"'$C_h h + 1/n$'"]
)
def test_a_file_with_two_readings_opens_but_gets_no_answer(load, bound):
    problem = load(f"{HEAD}bound = {bound}")
    with pytest.raises(InputError, match=r"a\.toml"):
        as_problem(problem)


def test_special_spaces_are_spaces(load):
    text = f'title = "a\xa0b" # it\'s\n{HEAD}bound = "h + A"\n[define]\n  A = "1/(n * h)"\n'
    pasted = load(text.replace(" ", "\xa0").replace("\n", "\u200b\n"))
    assert (pasted.bound.value, pasted.title) == (load(text).bound.value, "a\xa0b")


@pytest.mark.parametrize("line", ['goal = "max"', 'recursion = ["r(t+1) <= r(t)"]'])
def test_a_new_key_below_a_heading_is_not_lost(load, line):
    with pytest.raises(InputError, match=r"line 5.*above the first"):
        load(f'{HEAD}bound = "h"\n[define]\n{line}')


def test_options_state_what_a_file_does(load, tmp_path):
    (tmp_path / "main.tex").write_text(r"\newcommand{\step}{h} \[ R \le h + a/h \label{b} \]")
    stated = load(
        f'{HEAD}paper = "main.tex"\neq = "b"\ncost = \'$1/\\step$\'\ntarget = "eps"\n'
        '[[claim]]\nwhen = "a > 1"\nat_most = "2*a"\ntuning = { h = "a" }'
    )
    words = ["--eq", "b", "--tune", "h", "--scale", "n", "--cost", r"$1/\step$", "--target", "eps"]
    words += ["--at-most", "2*a", "--when", "a > 1", "--tuning", "h=a"]
    given = problem_from_words(words, tmp_path / "main.tex")
    assert (given.formulas(), given.target) == (stated.formulas(), stated.target)
    with pytest.raises(InputError, match="no file"):
        problem_from_words([*words, str(tmp_path / "a.toml")], tmp_path / "main.tex")


def test_claim_adds_to_a_case():
    result = CliRunner().invoke(main, ["check", "amise", "--claim", "1/n", "--json"])
    claim = json.loads(result.stdout)["claims"][-1]
    assert (result.exit_code, claim["rate"], claim["verdict"]) == (1, "1/n", "false")

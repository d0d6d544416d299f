"""Runs the examples of the README and of docs/, page by page, in an empty folder.

A `toml` or `csv` block with `title="NAME"` is saved as that file. Each `$ symrates` line of a
`console` block must print what follows it, where `...` matches anything. A `python` block runs as
a doctest if it has prompts.
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from symrates.cli import main
from symrates.render.latex.pdf import tex_command

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_console(text):
    for example in re.split(r"^\$ ", text.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        line, _, expected = example.partition("\n")
        program, *arguments = shlex.split(line)
        assert program == "symrates", line
        if "report" in arguments and ".pdf" in line and tex_command() is None:
            continue
        result = CliRunner().invoke(main, arguments, prog_name="symrates")
        assert result.exit_code in (0, 1, 2, 3), f"{line}\n{result.output}"
        if expected.strip():
            parts = (re.escape(" ".join(part.split())) for part in expected.split("..."))
            shown = " ".join(result.output.split())
            assert re.fullmatch(".*".join(parts), shown), f"{line}\n{result.output}"
        else:
            assert result.exit_code == 0, f"{line}\n{result.output}"


def run_python(text, names, page):
    if ">>>" not in text:
        exec(text, names)
        return
    test = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
    assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
    names.update(test.globs)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, title, text in BLOCK.findall(page.read_text("utf-8")):
        if title:
            Path(title).write_text(text, "utf-8")
        elif language == "console":
            run_console(text)
        elif language == "python":
            run_python(text, names, page)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_a_wrong_example_is_caught():
    with pytest.raises(AssertionError):
        run_console('$ symrates derive --bound "h + 1/(n*h)" --tune h --scale n\n...n^(-1/3)...\n')

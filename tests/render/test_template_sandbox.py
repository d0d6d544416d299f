"""A template cannot make SymPy, or anything else, run its text."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import symrates
from symrates.appendix import templates
from symrates.appendix.findings import Findings
from symrates.appendix.sections import sections_of
from symrates.appendix.style import Style

STYLE = Style.of(False, 32, None)


@pytest.fixture(scope="module")
def derivation():
    return symrates.derive("h^(2*s) + 1/(n*h)", tune="h", scale="n")


@pytest.fixture
def render(derivation, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sections = sections_of([Findings(derivation)], "a", False, STYLE)
    names = "<% set section = sections[0] %><% set problem = section.problem %>"
    names += """<% set x = problem.tune[0] %><% set code = "open('ran', 'w')" %>"""

    def run(text):
        (tmp_path / "body.tex.j2").write_text(names + text)
        return templates.Templates(tmp_path).render("body.tex.j2", sections, STYLE)

    return run


@pytest.mark.parametrize(
    "text",
    [
        "x.subs(x, code)",
        "x['subs'](x, code)",
        "(x | attr('subs'))(x, code)",
        "([x] | map(attribute='subs') | first)(x, code)",
        "problem.bound.value.func(code)",
        "always.subs(code, code)",
        "problem.evaluate(code)",
        "problem.evaluator.value(code)",
        "section.prose.words([code])",
        "section.choices({x: code})",
        "[code].sort(key=x.has)",
        "times(x, code)",
        "times(x, rest=code)",
        "say('{}', chain(code, '=', x))",
        "say('{}', display(namespace(written=code)))",
        "symbol(code)",
    ],
)
def test_a_way_to_sympy_is_refused(render, tmp_path, text):
    with pytest.raises(symrates.InputError, match=r"body\.tex\.j2, line 1"):
        render(f"<< {text} >>")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", templates._TAKING_TEXT)
def test_no_function_that_takes_text_runs_it(render, tmp_path, name):
    tries = [
        "code",
        "[code]",
        "code, problem",
        "x, code",
        "x, code, x",
        "'{}', code",
        "{x: code}, '='",
    ]
    for arguments in tries:
        try:
            render(f"<< say('{{}}', {name}({arguments})) >>")
        except symrates.InputError as error:
            assert "line 1" in str(error)
    assert not (tmp_path / "ran").exists()


def test_jinja_itself_still_works(render):
    text = """<% macro twice(a) %><< a >><< caller() >><% endmacro %><% set all = namespace(n=0) %>
<% for i in range(2) %><% set all.n = all.n + 1 %><< loop.cycle("a", "b") >><% endfor %>
<% call twice(x.name.upper()) %><< "{:.1f}".format(all.n) >><% endcall %>
<< say("We tune {} as {}.", problem.tune, limit(problem)) >>"""
    assert render(text).startswith("abH2.0We tune $h$")


def test_threads_draw_the_same_picture(derivation, tmp_path):
    paths = [tmp_path / f"{i}.svg" for i in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda path: symrates.plot(derivation, path), paths))
    assert len({path.read_bytes() for path in paths}) == 1

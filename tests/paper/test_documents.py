"""Papers as files: macros, included files, Markdown, `scan` and `check PAPER`."""
# ruff: noqa: E501, SIM905

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import symrates
from symrates.cli import main
from symrates.errors import InputError
from symrates.problem.plain import plain

# Each line: a preamble, a formula, and how it is read.
MACROS = r"""
\newcommand{\a}[2][h]{#1^{#2}} :: \a{2} + \a[k]3 :: h^2 + k^3
\newcommand*\nh{nh} :: \frac1\nh + \frac\nh2 :: 1/(n*h) + n*h/2
\newcommand{\s}{a+b} :: 2\s :: 2*a + b
\newcommand{\a}{a}\newcommand{\l}{l}\newcommand{\o}{o} :: \a\l\o\l :: a*l*o*l
\def\f#1/#2.{\frac{#1}{#2}} :: \f a+b/c. :: (a + b)/c
\let\old\eta \renewcommand{\eta}{\old_0} :: \eta + \old :: eta_0 + eta
\def\a{x} \let\b\a \edef\c{\a} \def\a{y} :: \a + \b + \c :: y + x + x
\def\a{x} \providecommand{\a}{y} \providecommand{\b}{z} :: \a + \b :: x + z
\DeclareMathOperator*{\Tr}{Tr} \DeclareMathOperator{\Log}{log} :: \Tr A + \Log n :: Tr_A + log(n)
\DeclarePairedDelimiter\fl\lfloor\rfloor :: \fl{x} + \fl*{y} + \fl[\big]{z} :: floor(x) + floor(y) + floor(z)
\DeclarePairedDelimiterX\ip[2]\langle\rangle{#1, #2} :: \ip ab :: inner_a_b
\DeclarePairedDelimiter\abs\lvert\rvert \makeatletter \let\old\abs \def\abs{\@ifstar{\old}{\old*}} \makeatother :: \abs{S} + \abs*{V} :: abs_S + abs_V
\NewDocumentCommand{\p}{s O{2} m o}{#3^{#2} \IfBooleanT{#1}{+ 1} \IfNoValueF{#4}{+ #4}} :: \p x + \p*[3]{y}[z] :: x^2 + y^3 + 1 + z
\newcommand{\n}[1][]{n\ifthenelse{\equal{#1}{}}{}{_{#1}}} :: \n + \n[0] :: n + n_0
\def\loop#1{\ifx\loop#1\else\expandafter\def\csname c#1\endcsname{\mathcal{#1}}\expandafter\loop\fi}\loop AB\loop :: \cA + \cB :: A_cal + B_cal
\newif\iflong \longtrue \iflong\def\a{x}\else\def\a{y}\fi :: \a :: x
\def\a{x} \iffalse \def\a{y} \fi :: \a :: x
\def\a{x} \newcommand{\hide}[1]{} \hide{\def\a{y}} :: \a :: x
\def\a{x} \begin{document} \begin{proof} \def\a{y} \end{proof} {\def\a{z}} :: \a :: x
\def\a{x} \verb|\def\a{y}| \begin{verbatim} \def\a{z} $ \end{verbatim} \url{a%20b} :: \a :: x
\def\a{x} \makeatletter \def\a@b{y} \makeatother :: \a :: x
\let\l\left \renewcommand{\left}{\mathopen{}\mathclose\bgroup\l} :: 2\left( a + b \right) :: 2*(a + b)
\NewDocumentCommand{\E}{e{_} m}{\mathbb E\IfValueT{#1}{_{#1}}[#2]} :: \E{X} + \E_\mu{X} :: E_X + E_mu_X
\usepackage{physics} :: \norm{x} + \order{h} :: norm_x + O(h)
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "paper").mkdir()
    monkeypatch.chdir(tmp_path / "paper")


def write(text, name="main.tex"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, "utf-8")
    return name


def readings(text, name="main.tex"):
    return [x.read or x.error for x in symrates.scan(write(text, name)).displays]


def bound(eq, paper="main.tex", **entries):
    problem = symrates.build_problem(paper=paper, eq=eq, tune="h", **entries)
    return plain(problem.bound.written, written=True)


def run(*words):
    return CliRunner().invoke(main, words)


@pytest.mark.parametrize(
    ("preamble", "formula", "read"), [line.split(" :: ") for line in MACROS.strip().splitlines()]
)
def test_macros(preamble, formula, read):
    assert readings(f"{preamble}\n\\[ {formula} \\]") == [read]


@pytest.mark.parametrize(
    ("preamble", "opening", "closing"),
    [
        ("", "$$", "$$"),
        ("", r"\begin{alignat*}{2}", r"\end{alignat*}"),
        ("", r"\begin{IEEEeqnarray}{rCl}", r"\end{IEEEeqnarray}"),
        (
            "",
            r"\begin{subequations}\begin{equation}\begin{split}",
            r"\end{split}\end{equation}\end{subequations}",
        ),
        ("", r"\[\begin{array}{rcl}", r"\end{array}\]"),
        (r"\def\be{\begin{equation}}\def\ee{\end{equation}}", r"\be", r"\ee"),
        (r"\def\ba#1\ea{\begin{align}#1\end{align}}", r"\ba", r"\ea"),
        (r"\newenvironment{eq}{\begin{equation}}{\end{equation}}", r"\begin{eq}", r"\end{eq}"),
        (r"\NewEnviron{eq}{\begin{align}\BODY\end{align}}", r"\begin{eq}", r"\end{eq}"),
    ],
)
def test_ways_to_open_a_display(preamble, opening, closing):
    assert readings(f"{preamble}\n{opening} R &\\le h % + k\n + 1/h {closing} $a$ \\[ x \\]") == [
        "h + 1/h",
        "x",
    ]


def test_a_display_has_the_macros_of_its_own_place():
    assert readings(r"\def\a{x} \[ \a \] \def\a{y} \[ \a \]") == ["x", "y"]


def test_a_macro_under_an_unknown_condition_is_not_guessed():
    (error,) = readings(r"\ifnum\v=1 \def\a{x} \else \def\a{y} \fi \[ \a \]")
    assert "defined in two ways" in error


@pytest.mark.parametrize(
    "preamble",
    [
        r"\def\a{\a}",
        r"\def\a{x\a}",
        r"\def\a{\b{x}}\def\b#1{\b{#1#1}}",
        r"\def\a{\csname\a\endcsname}",
        r"\def\a{\[\a\a}\a",
    ],
)
def test_an_endless_macro_blocks_no_other_display(preamble):
    found = readings(preamble + "\n\n" + r"\[ \a \label{bad} \] $$ h + 1/h $$")
    assert found[-1] == "h + 1/h"
    with pytest.raises(InputError, match=r"without end|never closed|is missing"):
        bound("bad")


@pytest.mark.parametrize(
    "broken",
    [r"\[ a + ", r"$$ a + ", r"\begin{equation} {a \end{equation}", "$5", r"\newcommand{\x}{"],
)
def test_a_broken_formula_blocks_no_other_display(broken):
    assert readings(broken + "\n\n" + r"\begin{equation} h + 1/h \end{equation}")[-1] == "h + 1/h"


def test_an_error_quotes_what_the_author_wrote():
    write(
        "\\newcommand{\\la}{\\lambda}\n\\begin{equation}\\label{a}\n  h + \\log \\la h\n\\end{equation}"
    )
    with pytest.raises(InputError) as error:
        bound("a")
    cause, line, caret = str(error.value).splitlines()
    assert "main.tex, line 2" in cause and r"\log(\la h)" in cause
    assert line[: caret.index("^")].endswith(r"\log \la ")


def test_included_files_and_packages():
    write(r"\newcommand{\a}{h}", "own.sty")
    write(r"\input{parts/two} \[ \a + 1/\a \label{one} \]", "parts/one.tex")
    write("\n\\[ \\a + 2/\\a \\]", "parts/two.tex")
    write(r"\usepackage{amsmath, own} \include{parts/one} \input main \input{gone}")
    assert (bound("one"), bound("two.tex:2")) == ("h + 1/h", "h + 2/h")
    scan = symrates.scan("main.tex")
    assert [x.eq for x in scan.displays] == [f"{Path('parts/two.tex')}:2", "one"]
    assert [x.partition(": ")[2] for x in scan.unread] == [
        "main includes itself",
        "gone is not there",
    ]


def test_nothing_outside_the_folder_is_read(tmp_path):
    outside = tmp_path / "outside.tex"
    outside.write_text(r"\[ x \]")
    (tmp_path / "outside.sty").write_text(r"\def\a{x}")
    Path("link.tex").symlink_to(outside)
    write(
        rf"\input{{../outside}} \input{{{outside.as_posix()}}} \input{{link.tex}} \usepackage{{../outside}} \[ \a \]"
    )
    scan = symrates.scan("main.tex")
    assert [x.read for x in scan.displays] == [None]
    assert len(scan.unread) == 4 and all("outside the paper's folder" in x for x in scan.unread)


ROWS = r"""\begin{align}
  R &\le 1/h + h \label{first} \\
    &\le 2/h + h \label{second} \\
    &\le 3 \nonumber \\
  S &\le 3/h + h
\end{align}
\begin{equation}\label{pair} B \le h^2, \qquad V \le 1/h \end{equation}
\[ h \le 1 \label{small} \] \[ L \ge h - h^2 \label{lower} \] \[ x \le \eqref{loop} \label{loop} \]
\[ a \label{twice} \]
\[ b \label{twice} \]
\begin{align}\label{early} x &= y \nonumber \\ R &\le 4/h + h \end{align}
\begin{align}\label{stacked} \sum_{\substack{i \\ j}} a_{ij} &\le 5/h + h \\ &\le 6/h \label{b} \end{align}
\[ \|f_h - f\| \lesssim n^{-1/2} \label{corollary} \]
"""


@pytest.mark.parametrize(
    ("eq", "read"),
    [
        ("first", "1/h + h"),
        ("second", "2/h + h"),
        (3, "2/h + h"),
        ("5", "3/h + h"),
        ("pair#2", "1/h"),
        ("early", "4/h + h"),
        ("stacked", "5/h + h"),
    ],
)
def test_labels_and_lines(eq, read):
    assert bound(eq, write(ROWS)) == read


@pytest.mark.parametrize(
    ("eq", "said"),
    [
        ("pair", "pair#2"),
        ("pair#3", "no number 3"),
        ("frist", "did you mean first"),
        ("99", "no formula on line 99"),
        ("twice", "main.tex:9 and main.tex:10"),
        ("loop", "refers to itself"),
    ],
)
def test_what_names_no_one_bound(eq, said):
    with pytest.raises(InputError, match=said):
        bound(eq, write(ROWS))


def test_references():
    entries = {"paper": write(ROWS), "tune": "h"}
    problem = symrates.build_problem(r"$2\eqref{first}$", require=r"$\eqref{small}$", **entries)
    assert [plain(x.written, written=True) for x in (problem.bound, *problem.require)] == [
        "2*(1/h + h)",
        "h <= 1",
    ]
    assert symrates.build_problem(r"$\eqref{lower}$", **entries).goal == "max"
    (claim,) = symrates.build_problem("h + 1/(n*h)", claim=r"$\eqref{corollary}$", **entries).claims
    assert plain(claim.rate.value) == "n^(-1/2)"
    with pytest.raises(InputError, match="both sides"):
        symrates.build_problem(r"$\eqref{first} + \eqref{lower}$", **entries)


MARKDOWN = r"""It costs $5 or $10. `$$ no $$` <!-- $$ no $$ -->

$\newcommand{\a}{h}$

```python
x = "$$ no $$"
```

> $$
> R \le \a + 1/h
> $$ {#eq-quoted}

```{math}
:label: fenced
R \le h + 2/h
```

So $x$ is $`O(h + 3/h)`$, and \[ h + 4/h \]
"""


def test_markdown():
    assert readings(MARKDOWN, "notes.md") == ["h + 1/h", "h + 2/h", "O(h + 3/h)", "h + 4/h"]
    assert [bound(eq, "notes.md") for eq in ("eq-quoted", "fenced", 10)] == [
        "h + 1/h",
        "h + 2/h",
        "h + 1/h",
    ]


@pytest.mark.parametrize(
    "encode", [lambda t: t.replace("\n", "\r\n").encode("utf-8-sig"), lambda t: t.encode("latin-1")]
)
def test_a_file_as_people_save_it(encode):
    Path("main.tex").write_bytes(
        encode("Poincaré\n\\[ h +\xa0% c\n 1/h \\]\n".replace("\xa0", " "))
    )
    assert bound(2) == "h + 1/h"


def test_each_name_that_scan_gives_leads_to_that_display():
    folder = Path(__file__).parent / "displays"
    for paper in (folder / "notes.tex", folder / "notes.md"):
        displays = json.loads(run("scan", str(paper), "--json").stdout)["displays"]
        assert len(displays) == (24 if paper.suffix == ".tex" else 3)
        for display in displays:
            assert "error" not in display and display["symbols"]
            tune = "gamma(t)" if display["label"] == "recursion" else None
            notes = symrates.build_problem(paper=paper, eq=display["eq"], tune=tune).notes
            assert f"line {display['line']})" in notes[0]


def test_scan_tells_formulas_on_one_line_apart():
    scan = symrates.scan(write(r"If $h > 0$, then $R \le h + 1/h$ and $S \le h + 2/h$."))
    assert [bound(x.eq) for x in scan.displays] == ["h + 1/h", "h + 2/h"]


def test_scan_shows_what_it_cannot_read():
    result = run("scan", write(r"\[ 1/2n \label{a} \] \[ h + 1/h \]"))
    assert result.exit_code == 0
    assert "this is ambiguous" in result.stdout and "2, of which 1 can be read" in result.stdout


LEMMA = r"""\newcommand{\rate}{n^{-1/2}}
\begin{equation}\label{lemma}
  R \lesssim h + \frac{1}{nh}
  % symrates: --tune h --scale n --claim $\rate$
\end{equation}
\iffalse
% symrates: --eq lemma --tune h --scale n --claim 1/n
\fi
\input{corollary}
"""


@pytest.mark.parametrize(
    ("options", "status", "said"),
    [
        ("--eq lemma --tune h --scale n --claim 'n^(-1/3)'", 0, "claim 1 is loose"),
        ("--eq lemma --tune h --scale n --claim 1/n", 1, "claim 1 is false"),
        ("--eq lemma --tune h --scale n", 2, "nothing to judge"),
        ("--tune h --claim 1", 2, "name the display"),
        ("--eq 'lemma", 2, "never closed"),
        ("--eq lemma --tune h --claim 1 --plot out.png", 2, "--plot"),
        ("other.toml --eq lemma", 2, "no file"),
    ],
)
def test_check_runs_the_comments(options, status, said):
    write(f"\n% symrates: {options}\n", "corollary.tex")
    result = run("check", write(LEMMA))
    assert result.exit_code == status and said in result.stdout
    assert [line.split()[0] for line in result.stdout.splitlines()[-2:]] == [
        "main.tex:4:",
        "corollary.tex:2:",
    ]
    data = json.loads(run("check", "main.tex", "--json").stdout)
    assert [(x["file"], x["line"], x["status"]) for x in data["comments"]] == [
        ("main.tex", 4, 0),
        ("corollary.tex", 2, status),
    ]
    assert (data["claims"][0]["line"], data["claims"][0]["verdict"]) == (4, "tight")
    assert sorted(path.name for path in Path().iterdir()) == ["corollary.tex", "main.tex"]


def test_check_in_markdown():
    write(
        "$$ h + 1/(nh) $$\n\n<!-- symrates: --eq 1 --tune h\n  --scale n --claim 1/n -->\n", "a.md"
    )
    result = run("check", "a.md")
    assert result.exit_code == 1 and "a.md:3:" in result.stdout


def test_a_paper_with_no_comment_does_not_pass():
    assert run("check", write(r"\[ h \]")).exit_code == 2


PIECES = r"""h n x _t _{t+1} ^2 + - / = \le \ge , . & \\ \quad { } ( ) [ ] | \| $ $$ \[ \] \label{a} \frac \log
\min_h \sum_{t=1}^n \int_0^1 dx O f \mathbb{E} \text{if} \text{$h$} \def\a \a #1 \newcommand \let \ifx \iffalse
\else \fi \csname \endcsname \expandafter \begin{align} \end{align} \begin \end \input \eqref{a} % ``` > \forall""".split()


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*PIECES, "\n", "\n\n"]), max_size=14).map(" ".join),
    st.sampled_from(["a.tex", "a.md"]),
)
def test_any_document_is_read_or_refused(tmp_path_factory, text, name):
    path = tmp_path_factory.getbasetemp() / name
    path.write_text(f"$$ {text} $$\n\n{text}", "utf-8")
    assert all(bool(x.read) != bool(x.error) for x in symrates.scan(path).displays)
    try:
        assert symrates.build_problem(paper=path, eq=1, tune="h").tune
    except InputError as error:
        assert str(error)


def test_the_label_of_a_lemma_names_its_display():
    write(
        r"\begin{lemma}\label{lem} If $h \le 1 + c$, \begin{enumerate}\item \[ R \le h + 1/h \]"
        r"\end{enumerate}\end{lemma} \[ R \le h^2 + 1/h \]"
    )
    assert bound("lem") == "h + 1/h"


def test_a_scaled_left_side_is_refused_with_a_way_on():
    write(r"\begin{equation}\label{a} 2 h R \le 1 + h^2 T \end{equation}")
    with pytest.raises(InputError, match=r"--bound '\$\\eqref\{a\}/"):
        bound("a")
    assert bound(None, bound=r"$\eqref{a}/h$") == "(1 + h^2*T)/h"


def test_a_comment_may_go_on_in_the_next_line_and_have_a_remark():
    write(
        "\\[ R \\le h + 1/(nh) \\label{a} \\]\n"
        "% symrates: --eq a --tune h --scale n --claim 'n^(-1/4)' % the corollary\n"
        "%   --require 'h >= n^(-1/4)'\n% --- prose\n"
    )
    assert "main.tex:2:   claim 1 is tight" in run("check", "main.tex").output


def test_markdown_may_escape_signs_and_name_prices():
    assert readings(r"$$ R \le h\_{n}^\* + 1/n $$", "notes.md") == ["h_n_star + 1/n"]
    assert readings(r"It costs $5, or $O(h + 1/h)$.", "notes.md") == ["O(h + 1/h)"]

import json
import re
import shutil
import subprocess
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
import sympy as sp
from click.testing import CliRunner
from report_support import CORPUS as FOLDER
from report_support import derived

import symrates
from symrates.cli import main
from symrates.render.latex.pdf import compile_pdf, tex_command
from symrates.render.proof.terminal import proof_text

LONG = ["uniform/local-sgd-heterogeneous", "mixed/langevin-steps"]
KDE = ["--bound", "h^(2*s) + 1/(n*h)", "--tune", "h", "--scale", "n"]
HOSTILE = r"""
title  = '100% & _ # \input{/etc/passwd} } ~ ^ $x$ Größe 中'
source = '\end{document} %'
scale  = "n"
tune   = ["step_size"]
bound  = "B + R*step_size^D + 1/(n*step_size)"
[define]
B = "1/n"
[[claim]]
when = "D = 1"
rate = "n^(-2/3)"
tuning = { step_size = "n^(-1/3)" }
[[claim]]
rate = "n^(-D/(2*D+2))"
"""
needs_tex = pytest.mark.skipif(tex_command() is None, reason="TeX is not installed")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(main, arguments)


def host(body, preamble=""):
    """The narrowest of the standard classes, measured in em, with the packages that we name."""
    packages = r"\usepackage{amsmath,amssymb,amsthm,booktabs,graphicx}"
    return rf"\documentclass[12pt]{{article}}{packages}{preamble}\begin{{document}}" + (
        f"\n{body}\n" + r"\end{document}"
    )


def proof(bound, **entries):
    return " ".join(proof_text(symrates.derive(bound, **entries), greek=False).split())


def test_the_proof_of_a_complexity_asks_for_a_small_target():
    entries = {"tune": "g", "scale": "T", "keep": "mu, L", "assume": "mu <= L", "target": "eps"}
    text = proof("(1 - g*mu + g^2*L^2)^T", **entries)
    assert re.search(r"If C\*eps \S+ 1 for a large constant C, the optimum", text)


def test_the_proof_of_the_talk():
    text = " ".join(run("derive", "--case", "improved", "--proof").output.split())
    assert "λ^(2*r) ≍ R" in text and "(1 - Θ)^2" in text
    assert "Take λ = C * ℓ^(-p/(p + 1)), where C is a large constant" in text
    assert "(λ^(2*r))^(1/(2*p*r + 1))" in text and "AM–GM" in text
    assert not {"level", "row", "cell", "piece", "epsilon"} & set(text.split())


def test_each_case_has_a_proof_of_its_own_in_json():
    first, second = json.loads(run("derive", "basic", "--proof", "--json").stdout)["cases"]
    assert "(lambda^(2*r))^(3/(2*r + 3))" in first["proof"] and first["proof"].isascii()
    assert "(lambda^(2*r))^(1/(2*r + 1))" in second["proof"] and "2*r + 3" not in second["proof"]
    assert "proof" not in json.loads(run("derive", "basic", "--json").stdout)["cases"][0]


def test_proofs_where_there_is_no_rate():
    text = proof("h + 1/(n*h)", tune="h", scale="n", require=["h <= 1/n", "h >= n^(-1/2)"])
    assert "gives sqrt(n) <~ 1, which is false" in text
    assert "the infimum is 0" in proof("n*h", tune="h", scale="n")
    assert "take x = Q*n. We get B ~ Q." in proof("x/n", tune="x", scale="n", goal="max")


def test_a_proof_supposes_the_sign_of_a_difference():
    text = proof("(x - n)^2 + x^3", tune="x", scale="n")
    assert "If x > n, then" in text and "If x < n, then" in text


def test_a_lower_bound_with_a_log_compares_the_tuning_with_a_threshold():
    text = proof("exp(-x) + x/n", tune="x", scale="n")
    assert "If x <= log(n)/2, then B >~ exp(-x) >~ R. If x > log(n)/2, then B >~ x/n >~ R." in text


def test_a_long_refutation_is_summarised():
    text = proof("x^x/n + 1/x", tune="x", scale="n")
    assert "checked by machine and is not reproduced" in text and "condition" not in text


def test_half_an_answer_claims_no_lower_bound():
    whole = symrates.derive("h^2 + 1/(n*h)", tune="h", scale="n")
    (case,) = whole.cases
    cells = tuple(replace(cell, proofs=cell.proofs[:-1]) for cell in case.certificate.cells)
    certificate = replace(case.certificate, cells=cells)
    case = replace(case, optimal=False, doubt="why not", sharp=None, certificate=certificate)
    half = replace(whole, cases=(case,))
    assert "may not be the best" in proof_text(half) and "Lower bound" not in proof_text(half)
    report = symrates.report(half)
    assert "We do not claim" in report.tex and "infimum" not in report.tex
    assert not report.findings[0].is_complete


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("questions/fewest-centres", ["least order of the cost", "The cost."]),
        ("questions/sgd-iterations", [r"The least $T$ that allows $B \lesssim", "The complexity."]),
        ("questions/irreducible-loss", ["The tuned terms of $F$ alone", "The excess."]),
        ("questions/deletion-method", ["The supremum of $B$"]),
    ],
)
def test_the_appendix_states_each_kind_of_answer(name, phrases):
    tex = symrates.report(derived(FOLDER / f"{name}.toml")[0], figures=False).tex
    assert all(phrase in tex for phrase in phrases)


def test_the_appendix_states_exact_optima_sums_and_recursions():
    def tex(bound, **entries):
        return symrates.report(symrates.derive(bound, **entries)).tex

    assert "is exactly" in tex("max(abs(1 - g*mu), abs(1 - g*L))", tune="g", assume="mu < L")
    spectral = {"define": {"N(x)": "sum(1/(1 + x*i^2), i, 1, oo)"}, "tune": "h", "scale": "n"}
    assert r"N(x) = \sum" in tex("h + N(h)/n", **spectral)
    steps = ["r(t+1) <= (1 - g(t))*r(t) + g(t)^2", "r(0) <= 1"]
    text = tex("r(T)", recursion=steps, tune="g(t)", require="g(t) <= 1", scale="T")
    # Only the chosen schedule gives the sequence an order. Any other is no better.
    assert text.count(r"r(T) \asymp") == text.count(r"r(T) \gtrsim") == 1


def test_the_appendix_states_the_explicit_inequality():
    tex = symrates.report("sgd-step").tex
    assert r"B \le \frac{2 D^2 L}{T} + \frac{2 D \sigma}{\sqrt{T}}" in tex


def test_a_brief_appendix_is_a_corollary_and_its_upper_bound():
    assert run("report", "sgd-step", "--brief", "--fragment", "-o", "a.tex").exit_code == 0
    tex = Path("a.tex").read_text()
    assert r"\begin{corollary}" in tex and r"B \le \frac{2 D^2 L}{T}" in tex
    assert r"\section" not in tex and r"B \ge" not in tex and "Stated" not in tex


def test_the_theorem_environment_is_the_authors():
    tex = symrates.report(showpieces()[0].derivation, theorem="lem", fragment=True).tex
    assert r"\begin{lem}" in tex and r"Lemma~\ref" in tex and "roposition" not in tex


def test_how_a_paper_was_read_is_a_comment_that_names_no_folder():
    Path("my drafts").mkdir()
    display = r"\begin{equation}\label{eq:risk} E \le h^2 + \frac{1}{nh} \end{equation}"
    Path("my drafts/main.tex").write_text(display)
    result = symrates.derive(paper="my drafts/main.tex", eq="eq:risk", tune="h", scale="n")
    tex = symrates.report(result).tex
    assert [line[0] for line in tex.splitlines() if "main.tex" in line] == ["%"]
    assert "drafts" not in tex


def test_a_single_case_has_no_picture():
    assert run("report", *KDE, "-o", "a.tex").exit_code == 0
    assert [path.name for path in Path().iterdir()] == ["a.tex"]


def test_a_proof_is_written_after_the_timeout_has_passed(monkeypatch):
    derivation = symrates.derive(symrates.load("improved"))
    later = time.monotonic() + 3600
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert "in which λ cancels" in proof_text(derivation)


def test_a_result_in_the_callers_own_symbols():
    lam, n, r = sp.symbols(r"\lambda n r", positive=True)
    result = symrates.derive(lam ** (2 * r) + 1 / (n * lam), tune=[lam], scale=n)
    tex = symrates.report(result, figures=False).tex
    assert r"\lambda \asymp n^{-\frac{1}{2r+1}}" in tex and r"\lambda = n^{-\frac{1}{2r+1}}" in tex


def test_the_appendix_states_the_talks_result():
    assert run("report", "--case", "improved", "-o", "talk.tex").exit_code == 0
    tex = Path("talk.tex").read_text()
    assert tex.startswith(r"\documentclass") and r"B = (A + S)^2" in tex
    assert r"R = \ell^{-\frac{2rp}{2rp+1}}" in tex and r"R = \ell^{-\frac{2rp}{p+1}}" in tex
    assert tex.count(r"\emph{Tight:}") == 2 and "Leading constants" in tex
    assert "the rate and choice of case~(ii)." in tex and "against $r$.}" in tex
    assert "{talk-improved-phases.pdf}" in tex
    assert Path("talk-improved-phases.pdf").read_bytes().startswith(b"%PDF")


def test_a_section_refers_to_an_earlier_one_only_for_formulas_that_are_the_same():
    names = {"A": "c*h", "S": "(1 + k + 2*k^2 + 3*k^3 + 4*k^4 + 5*k^5)/(n*h)"}
    problems = [
        symrates.build_problem("A + S", tune="h", scale="n", define=names | change)
        for change in ({}, {"c": "2"}, {"A": "c*h^2"})
    ]
    report = symrates.report(problems)
    _, second, third = " ".join(report.tex.split()).split(r"\section")[1:]
    earlier = r"Section~\ref{symrates:appendix-bound-1}"
    assert f"$B$ of {earlier}, now with $c = 2$." in second
    assert f"with $S$ given by the formula of {earlier}, and $A = c h^2$." in third
    results = [found.derivation for found in report.findings]
    assert "Section" not in symrates.report(results, brief=True).tex


def test_a_formula_is_not_shared_if_a_name_in_it_had_another_meaning():
    names = {"S": "(1 + k + 2*k^2 + 3*k^3 + 4*k^4 + 5*k^5)/(n*h)"}
    problems = [
        symrates.build_problem("h + S", tune="h", scale="n", define=names | change)
        for change in ({"k": "1/n"}, {})
    ]
    assert "Section" not in symrates.report(problems, figures=False).tex


def test_an_inequality_is_not_shared_if_a_name_in_it_has_another_value():
    basic = symrates.load("basic")
    names = {name.name: formula.text for name, formula in basic.define.items()}
    entries = {"tune": "lambda", "scale": "ell", "assume": "0 < r <= 1"}
    problems = [
        symrates.build_problem(basic.bound.text, define=names | {"eta": eta}, **entries)
        for eta in ("ell^(-2)", "ell^(-10)")
    ]
    tex = symrates.report(problems, figures=False).tex
    assert tex.count("With all constants") == 2 and "bound too" not in tex


def test_a_claim_that_hides_logs_is_not_called_the_rate_of_a_case():
    claim = {"when": "a = 1", "rate": "polylog(T)/T"}
    problem = symrates.build_problem("sum(t^(-a), t, 1, T)/T", scale="T", claim=claim)
    assert "polylog" in symrates.report([problem], figures=False).tex.partition("Tight")[2]


def test_an_inequality_is_stated_once_only_if_it_is_the_same_at_the_same_sizes():
    first = showpieces()[0].derivation
    n = first.problem.scale

    def changed(change):
        cases = (replace(c, explicit=change(c.explicit)) for c in first.cases)
        return replace(first, cases=tuple(cases))

    later = changed(lambda e: replace(e, valid=sp.And(e.valid, n >= 7)))
    weaker = changed(lambda e: replace(e, upper=2 * e.upper))
    tex = symrates.report([first, later, weaker], figures=False).tex
    assert tex.count("holds for this bound too") == 1 and r"too, if also $\ell \ge 7$." in tex
    assert tex.count("too long to reproduce") == 1
    assert "bound too" not in symrates.report([later, first], figures=False).tex


def test_a_term_that_another_dominates_at_the_tuning_gets_no_line():
    text = proof_text(derived("basic")[0], greek=False).partition("Upper bound")[2]
    assert "Omitting dominated terms" in text and "lambda^4" not in text


def test_a_constant_that_matters_is_stated_with_an_equals_sign():
    problem = symrates.build_problem("exp(-mu*g*T) + g", tune="g", scale="T")
    statement = symrates.report(problem).tex.partition(r"\begin{proof}")[0]
    assert "with $g = " in statement


def test_set_reaches_the_problems_that_have_the_symbol_and_may_leave_no_claim():
    Path("kde.toml").write_text(
        'scale = "n"\ntune = "h"\nbound = "h^(2*s) + 1/(n*h^d)"\nassume = "d >= 1"\n'
        '[[claim]]\nwhen = "d < s"\nrate = "1/n"'
    )
    tex = symrates.report(["kde.toml", "amise"], set={"s": "1/2"}, figures=False).tex
    assert r"We set $s = \frac12$." in tex and "Stated result" not in tex.split(r"\section")[1]


def test_no_tex_is_needed_but_for_a_pdf(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert run("report", *KDE, "--no-figures", "-o", "a.tex").exit_code == 0
    result = run("report", *KDE, "-o", "a.pdf")
    assert result.exit_code == 2 and "TeX Live" in result.stderr and not Path("a.pdf").exists()


def test_an_undecided_bound_is_reported_as_such():
    bound = ["--bound", "sum(exp(-i^h*log(i + n)), i, 1, oo) + h", "--tune", "h", "--scale", "n"]
    result = run("report", *bound, "-o", "a.tex")
    tex = Path("a.tex").read_text()
    assert result.exit_code == 3 and "not decided" in result.stderr
    assert "No rate has been established" in tex and r"\begin{proof}" not in tex


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "a.toml"], "must end in .tex or .pdf"),
        (["-o", "missing/a.tex"], "folder does not exist"),
        (["-o", "a.pdf", "--fragment"], "cannot be a PDF"),
        (["-o", "a.tex", "--at", "r=1"], "--simulate"),
        (["-o", "a.tex", "--simulate"], "tunes lambda"),
        (["-o", "a.tex", "--width", "300"], "width of a line in em"),
        (["-o", "a.tex", "--width", "nan"], "width of a line in em"),
        (["-o", "a.tex", "--theorem", "lem}"], "name an environment"),
        (["-o", "a.tex", "--brief", "--simulate"], "no room"),
        (["-o", "a.tex", "--timeout", "0"], "positive number of seconds"),
        (["-o", "a.tex", "--set", "q=1"], "no symbol"),
        (["-o", "a.tex", "--templates", "missing"], "no such folder"),
        (["-o", "a.tex", "--templates", "."], "no template of a known name"),
    ],
)
def test_bad_options_leave_the_output_alone(arguments, message):
    Path("a.tex").write_text("mine")
    result = run("report", *KDE, *arguments)
    assert result.exit_code == 2 and message in result.stderr
    assert [p.name for p in Path().iterdir()] == ["a.tex"] and Path("a.tex").read_text() == "mine"


def with_template(name, text):
    Path("own").mkdir(exist_ok=True)
    Path("own", name).write_bytes(text.encode())
    return run("report", *KDE, "--no-figures", "--templates", "own", "-o", "a.tex")


def test_a_template_overrides_its_namesake_and_may_include_it():
    text = '\ufeff<< say("Mine, 100% in {}.", problem.tune) >>\r\n'
    text += '<% include "symrates/proof.tex.j2" %>'
    assert with_template("proof.tex.j2", text).exit_code == 0
    assert "\nMine, 100\\% in $h$.\n\\begin{proof}" in Path("a.tex").read_text()


@pytest.mark.parametrize("text", ["\n<< nothing >>", "\n<% if %>", "\n<< B.__class__.__mro__ >>"])
def test_a_faulty_template_is_named_with_its_line(text):
    result = with_template("proof.tex.j2", text)
    assert result.exit_code == 2 and "proof.tex.j2, line 2" in result.stderr
    assert not Path("a.tex").exists()


@needs_tex
def test_users_text_stays_text_and_each_verdict_is_explained():
    Path("my bound.toml").write_text(HOSTILE, encoding="utf-8")
    result = run("report", "my bound.toml", "-o", "a.pdf")
    assert result.exit_code == 1 and "claim 1 is false" in result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["a.pdf", "my bound.toml"]
    report = symrates.report("my bound.toml", "b.pdf")
    assert Path("a.pdf").read_bytes() == Path("b.pdf").read_bytes()
    assert r"100\% \& \_ \# \textbackslash{}input\{" in report.tex
    assert r"F = B + R \, \mathrm{step\_size}^D" in report.tex and r"\rho = " in report.tex
    assert r"\emph{False:}" in report.tex and "Take $D = 1$" in report.tex
    assert "It holds, but the bound gives $" in report.tex


@needs_tex
@pytest.mark.parametrize(("width", "options"), [(None, "12pt"), (23, "10pt,twocolumn")])
def test_appendices_fit_the_page(width, options):
    results = [found.derivation for found in showpieces()]
    report = symrates.report(results, fragment=True, figures=False, width=width)
    compiled = compile_pdf(host(report.tex).replace("12pt", options))
    assert compiled.overfull == []
    assert "multiply defined" not in compiled.log and "undefined" not in compiled.log


@cache
def showpieces():
    """Long formulas of each kind. Their claims are left out, since other tests judge them."""
    names = ["basic", "sgd-step", *(FOLDER / f"{name}.toml" for name in LONG)]
    problems = [replace(symrates.load(name), claims=()) for name in names]
    return symrates.report(problems, figures=False).findings


@needs_tex
def test_two_fragments_in_a_folder_join_a_paper_with_its_own_theorems():
    Path("parts").mkdir()
    for name in ("one", "two"):
        assert run("report", *KDE, "--fragment", "-o", f"parts/{name}.tex").exit_code == 0
    body = r"\appendix\input{parts/one}\input{parts/two}"
    Path("paper.tex").write_text(host(body, r"\newtheorem{proposition}{Statement}"))
    command = [shutil.which("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "paper"]
    for _ in range(2):
        log = subprocess.run(command, capture_output=True, check=True).stdout
    assert b"Warning" not in log and b"Overfull" not in log


@needs_tex
def test_simulations_and_strips_share_their_floats():
    problems = [showpieces()[0].derivation] * 2
    report = symrates.report(problems, simulate=True, sizes=[250, 500, 1000])
    assert report.tex.count(r"\begin{table}") == 1 and report.tex.count(r"\begin{figure}") == 2
    compiled = compile_pdf(report.tex, report.figures)
    assert compiled.overfull == [] and "undefined" not in compiled.log


def test_the_numerical_check():
    options = ["--simulate", "--sizes", "1e3,4e3,16e3", "--at", "r=1", "--no-figures", "--json"]
    result = run("report", "improved", "exponential", *options, "-o", "a.tex")
    improved, exponential = json.loads(result.stdout)["problems"]
    measured = improved["simulation"]
    assert "simulation" not in exponential  # its eigenvalues are not the test problem's
    assert len(improved["cases"]) == 2 and (measured["r"], measured["p"]) == ("1", "2")
    tex = Path("a.tex").read_text()
    assert f"${measured['measured_beta']:.3f} \\pm" in tex and "\n16,000 & " in tex
    assert rf"\emph{{{measured['verdict']}}}" in tex
    if tex_command():
        assert compile_pdf(tex).overfull == []


def test_a_corollary_gives_awkward_constants_in_decimals_too():
    problem = "--bound 406.4/N^0.34+410.7/D^0.28 --tune N,D --scale C --require 6*N*D<=C"
    result = CliRunner().invoke(main, ["report", *problem.split(), "--brief", "-o", "a.tex"])
    assert result.exit_code == 0
    assert r"$N \approx 0.59869 C^{14/31}$" in Path("a.tex").read_text(encoding="utf-8")

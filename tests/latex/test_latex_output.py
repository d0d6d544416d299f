"""Formulas print as a mathematician writes them, read back unchanged, and fit the page."""
# ruff: noqa: SIM905

import contextlib
import random
import shutil
import subprocess
from pathlib import Path

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import symrates
from symrates.errors import InputError, SymratesError
from symrates.problem.latex.translate import latex_to_plain
from symrates.problem.model import Formula
from symrates.problem.syntax import parse
from symrates.render.latex import pdf
from symrates.render.latex.notation import Notation, latex
from symrates.render.latex.symbols import symbol_latex
from symrates.render.latex.text import escape

CORPUS = sorted((Path(__file__).parents[1] / "corpus").glob("*/*.toml"))
needs_tex = pytest.mark.skipif(pdf.tex_command() is None, reason="TeX is not installed")


def written(text):
    tree = parse(text, condition=any(sign in text for sign in "<>="))
    return Formula(tree, tree)


def evaluated(text):
    def value(tree):
        return tree.func(*map(value, tree.args)) if tree.args else tree

    return value(written(text).written)


def document(body, preamble=r"\usepackage[T1]{fontenc}\usepackage{lmodern}"):
    return (
        rf"\documentclass[11pt]{{article}}{preamble}\usepackage{{amsmath,amssymb}}"
        f"\n\\begin{{document}}\n{body}\n\\end{{document}}\n"
    )


@pytest.mark.parametrize(
    ("text", "tex"),
    [
        ("ell^(-2*p*r/(1 + 2*p*r))", r"\ell^{-\frac{2rp}{2rp+1}}"),
        ("n^(-r/(r+1))*log(n)^(r/(r+1))", r"(\log n/n)^{\frac{r}{r+1}}"),
        ("n^((p-r)/d)*log(n)^((r-p)/d)", r"(n/\log n)^{\frac{p-r}{d}}"),
        ("log(n)^2/n", r"\frac{\log^2 n}{n}"),
        ("n^(-1/2)*log(n)^r", r"\frac{\log^r n}{\sqrt{n}}"),
        ("n^(-1/2)", "n^{-1/2}"),
        ("n^(1-r)*log(log(n))*log(n)", r"n^{1-r} \log n \log\log n"),
        ("B/sqrt(K)/sqrt(R)", r"\frac{B}{\sqrt{K R}}"),
        ("A^(4/3)*B^(2/3)", "(A^2 B)^{2/3}"),
        ("sqrt(x/(3*y))", r"\sqrt{\frac{x}{3 y}}"),
        ("(M/(2*r))**(2*p)*n^-p", r"\left(\frac{M^2}{4 r^2 n}\right)^p"),
        ("n^(-r/2 - 1/2)", r"n^{-\frac{r+1}{2}}"),
        ("n^(-1/2)*log(n)^(1/p)", r"n^{-1/2} (\log n)^{1/p}"),
        ("r <= 1 and r >= 1/2", r"\frac12 \le r \le 1"),
        ("1 < p", "p > 1"),
    ],
)
def test_results(text, tex):
    assert latex(evaluated(text), ["r", "p"]) == tex


@pytest.mark.parametrize(
    ("text", "tex"),
    [
        ("z + 1/(n*h^d) - a", r"z + \frac{1}{n h^d} - a"),
        ("p/(p-1)*(C_p/lambda)^(1/p)", r"\frac{p}{p - 1} (C_p/\lambda)^{1/p}"),
        ("log(n)*h + log(1/eta)*2^x", r"\log(n) h + \log(1/\eta) \cdot 2^x"),
        ("R^2*exp(-mu*T)", r"R^2 e^{-\mu T}"),
        ("m*x_star^2", r"m \cdot (x^*)^2"),
        ("Theta*(1 + x)", r"\Theta \cdot (1 + x)"),
        ("1 >= r > 0 and (p = 1 or p > 2)", r"1 \ge r > 0 \text{ and } (p = 1 \text{ or } p > 2)"),
    ],
)
def test_written_formulas_keep_their_order(text, tex):
    assert latex(written(text)) == tex


@pytest.mark.parametrize(
    ("name", "tex"),
    [
        ("step_size", r"\mathrm{step\_size}"),
        ("C_eta", r"C_\eta"),
        ("N_eff", r"N_{\mathrm{eff}}"),
        ("h12", "h_{12}"),
        ("lambda_hat_n", r"\hat{\lambda}_n"),
        ("x_cal", r"x_{\mathrm{cal}}"),
        ("a__b", r"\mathrm{a\_\_b}"),
        (r"\input{x}", r"\text{\textbackslash{}input\{x\}}"),
    ],
)
def test_names(name, tex):
    assert symbol_latex(name) == tex


def test_different_names_look_different():
    names = ["h1", "h_1", "eps", "epsilon"]
    assert len({Notation(names).symbol(name) for name in names}) == len(names)


def test_own_latex_holds_together():
    notation = Notation(own={"a": r"\lambda^\star", "g": r"1-\gamma", "F": r"\|f\|_{\mathcal H}"})
    assert notation.math(written("a^2*g*F")) == r"(\lambda^\star)^2 (1-\gamma) \|f\|_{\mathcal H}"


@pytest.mark.parametrize(
    "tex",
    [
        *r"""\input{x} \write18{x} \def\a{b} \csname {x x} }x{ x^ x_a_b x$ x% a&b #1 ^^5c \hat
        \frac{a} \text{\input} \left(x \\ x^'""".split(),
        "x\\ ",
    ],
)
def test_unsafe_own_latex_is_refused(tex):
    with pytest.raises(InputError, match="latex x: cannot use"):
        Notation(own={"x": tex})


NAMES = "n l a s h e f O m u p i lambda Gamma C_eta h_1 step_size bias N_cal x_star c_prime".split()
FORMS = """({})+({}) ({})-({}) ({})*({}) ({})/({}) {}*{} {}/{} {}+{} ({})^({}) min({},{}) max({},{})
log({}) log({})^2 sqrt({}) exp(-({})) ({})^(-2/3) ({})^3 -({}) ceil({}+1/7)""".split()
EXPRESSIONS = st.recursive(
    st.sampled_from([*NAMES, "1", "2", "12", "1/2", "pi", "log(n)"]),
    lambda parts: st.builds(str.format, st.sampled_from(FORMS), parts, parts),
    max_leaves=8,
)
_NUMERIC = {
    sp.Add: lambda *terms: mpmath.fsum(terms),
    sp.Mul: lambda *factors: mpmath.fprod(factors),
    sp.Pow: lambda base, exponent: base**exponent,
    sp.log: mpmath.log,
    sp.exp: mpmath.exp,
    sp.Min: min,
    sp.Max: max,
    sp.ceiling: mpmath.ceil,
    sp.floor: mpmath.floor,
}


def at_a_point(tree):
    """The value where each symbol is a number of its own; ArithmeticError if it is not tame."""
    if tree.is_Symbol:
        spelling = tree.name.replace("_", "").replace("epsilon", "eps")
        size = 0.3 if spelling in ("h", "lambda", "eta", "eps") else 1
        return mpmath.mpf(size * random.Random(spelling).uniform(1.1, 1.9))
    if tree.is_Rational or tree in (sp.pi, sp.E):
        return mpmath.mpf(float(tree))
    if tree.func not in _NUMERIC:
        raise ArithmeticError
    value = _NUMERIC[tree.func](*map(at_a_point, tree.args))
    if not isinstance(value, mpmath.mpf) or not (value == 0 or 1e-30 < abs(value) < 1e30):
        raise ArithmeticError
    return value


def assert_reads_back(formula, notation, width):
    value = at_a_point(formula.written if isinstance(formula, Formula) else formula)
    for tex in (notation.math(formula, inline=True), notation.display(formula, width=width)):
        back = parse(latex_to_plain(tex, ["i"]))  # no imaginary unit
        assert float(at_a_point(back)) == pytest.approx(float(value), rel=1e-6), tex


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(EXPRESSIONS, st.sampled_from([9, 30]))
def test_what_is_printed_reads_back(text, width):
    try:
        at_a_point(written(text).written)
        forms = [written(text), evaluated(text)]
        at_a_point(forms[1])
    except ArithmeticError:
        return
    for formula in forms:
        assert_reads_back(formula, Notation(NAMES), width)


@pytest.fixture(scope="module")
def problems():
    return [symrates.load(path) for path in (*CORPUS, "basic", "improved")]


def test_the_corpus_reads_back(problems):
    for problem in problems:
        notation = Notation.of(problem)
        stated = (f.value for claim in problem.claims for f in claim.statements.values())
        for formula in (*stated, problem.bound):
            # A log of a log has no value at the test's point.
            with contextlib.suppress(ArithmeticError):
                assert_reads_back(formula, notation, 14)


def test_conditions_read_back(problems):
    for problem in problems:
        notation = Notation.of(problem)
        for condition in (*problem.assume, *problem.require, *(c.when for c in problem.claims)):
            back = parse(latex_to_plain(notation.display(condition, width=14), ()), condition=True)
            assert gaps(back) == gaps(condition.written)


def gaps(condition):
    """Each comparison's strictness and its larger side minus its smaller, at one point."""
    relations = condition.atoms(sp.core.relational.Relational)
    sides = [(r, r.args[:: -1 if r.rel_op[0] == "<" else 1]) for r in relations]
    return sorted(
        (len(r.rel_op), round(float(at_a_point(a) - at_a_point(b)), 8)) for r, (a, b) in sides
    )


TERMS = [f"W_{i}^(a+{i})*M" for i in range(1, 25)]
SUM = "+".join(TERMS)
HUGE = [
    SUM,
    "*".join(f"(1+{term})" for term in TERMS),
    f"min({','.join(TERMS)})^2",
    f"({SUM})/(1+{SUM})",
    f"x*({SUM})/n*y",
    f"n^(-({SUM})/(1+{SUM}))",
    f"sqrt(log({SUM}))*exp(-({SUM}))",
    "(1+" * 20 + "x" + ")^2" * 20,
    "exp(-1/" * 20 + "x" + ")" * 20,
    f"x/{7**200}",
]


@pytest.mark.parametrize("text", HUGE[:5] + HUGE[-1:], ids=range(6))
def test_broken_formulas_read_back(text):
    tex = Notation().display(written(text))
    assert "\\\\" in tex
    point = {symbol: sp.Rational(5, 4) for symbol in parse(text).free_symbols}
    ratio = (parse(latex_to_plain(tex, ())).xreplace(point) / parse(text).xreplace(point)).evalf()
    assert float(ratio) == pytest.approx(1)


@needs_tex
def test_nothing_runs_off_the_page(problems):
    displays = [
        Notation().display(written(t), "B =", ".", label=f"{i}") for i, t in enumerate(HUGE)
    ]
    for problem in problems:
        notation = Notation.of(problem)
        displays.append(rf"\par {escape(problem.title)}")
        for _, formula in problem.formulas():
            displays += [notation.display(x, "B =", ",") for x in (formula, formula.value)]
    body = "\\raggedright\n" + "\n".join(displays)
    assert pdf.compile_pdf(document(body)).overfull == []


@needs_tex
def test_an_unbroken_formula_is_reported_as_overfull():
    assert pdf.compile_pdf(document(rf"\[{latex(written(SUM))}\]")).overfull


@needs_tex
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_text_stays_text():
    text = r"50% & a_b #1 \input{x} ~ ^ $ < > | -- [Hölder] Erdős ß ç"
    made = pdf.compile_pdf(document(rf"\pagestyle{{empty}}\section*{{{escape(text)}}}"))
    shown = subprocess.run(["pdftotext", "-", "-"], input=made.pdf, capture_output=True, check=True)
    assert shown.stdout.decode().split() == text.split()


@needs_tex
def test_any_character_compiles():
    codes = [*range(0x500), *range(0x1E00, 0x2300), 0x4E2D, 0xD800, 0xFB01, 0x1D53C, 0x1F600]
    text = escape(" ".join(map(chr, codes)) + " " + "中文" * 40 + " x" + "/long" * 40)
    assert text.isascii()
    assert not pdf.compile_pdf(document(rf"\raggedright {text}")).overfull
    assert escape("λ ≤ x² 中") == (
        r"\ensuremath{\lambda} \ensuremath{\le} x\textsuperscript{2} {[}U+4E2D{]}"
    )


@needs_tex
def test_a_pdf_is_deterministic_and_has_its_references_and_files():
    source = document(r"\section{A}\label{a}\ref{a} \input{part}")
    first, second = (pdf.compile_pdf(source, {"part.tex": b"text"}) for _ in range(2))
    assert first.pdf == second.pdf
    assert "undefined" not in first.log


@needs_tex
def test_tex_runs_no_commands_and_fails_briefly():
    probe = r"\ifnum\pdfshellescape=0 \nosuchcommand\fi x"
    with pytest.raises(SymratesError, match=r"Undefined control sequence.*line 3.*nosuchcommand"):
        pdf.compile_pdf(document(probe))


def test_without_tex_the_error_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SymratesError, match="install TeX Live"):
        pdf.compile_pdf("")


OPERATORS = [
    ("sum(1/i + x, i, 1, oo)", r"\sum_{i=1}^{\infty} \left(\frac{1}{i} + x\right)"),
    ("prod(1 - x/t, t, 2, T)*D", r"\left(\prod_{t=2}^{T} \left(1 - \frac{x}{t}\right)\right) D"),
    ("12*integral(t^a, t, delta, 1)", r"12 \int_{\delta}^{1} t^a \,\mathrm{d}t"),
    ("sup(s*x, s, 0, oo) + x", r"\sup_{0 \le s < \infty} \{s x\} + x"),
    ("inf(log(t), t, 1, T - 1)^2", r"\left(\inf_{1 \le t \le T-1} \log t\right)^2"),
    ("abs(1 - x)^2", r"\lvert 1 - x\rvert^2"),
    ("n*factorial(n - 1)*k!", r"n \cdot (n - 1)! \, k!"),
    ("binomial(n, k)^2", r"\binom{n}{k}^2"),
    ("O(x) + Theta(y) + softO(z)", r"O(x) + \Theta(y) + \tilde{O}(z)"),
    ("polylog(n, d)/n", r"\frac{\operatorname{polylog}(n, d)}{n}"),
    ("a <~ b ~ c", r"a \lesssim b \text{ and } b \asymp c"),
]


@pytest.mark.parametrize(("text", "tex"), OPERATORS)
def test_operators(text, tex):
    assert latex(written(text)) == tex


def test_sequences_functions_and_quantities():
    problem = symrates.build_problem(
        "r(T) + N_cal(1/T)*‖x_0 - x^*‖^2",
        tune="gamma(t)",
        scale="T",
        recursion="r(t+1) <= r(t) - gamma(t)^2",
        define={"N_cal(x)": "1/x"},
    )
    notation = Notation.of(problem)
    assert notation.math(problem.bound) == r"r(T) + \mathcal{N}(1/T) \|x_0 - x^{*}\|^2"
    assert notation.math(problem.recursion[0]) == r"r(t + 1) \le r(t) - \gamma(t)^2"


@needs_tex
def test_long_operators_fit_the_page():
    forms = ["sum({}, i, 1, oo)*x", "integral({}, t, 0, 1)", "sup({}, s, 0, 1)", "abs({})"]
    forms += ["factorial({})", "binomial({}, k)", "softO({})"]
    texts = [*(form.format(SUM) for form in forms), *(text for text, _ in OPERATORS)]
    body = "\n".join(Notation().display(written(text), "B =") for text in texts)
    assert pdf.compile_pdf(document(body)).overfull == []

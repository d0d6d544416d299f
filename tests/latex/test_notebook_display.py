"""Results as Markdown for Jupyter."""

from dataclasses import replace

import sympy as sp
from markdown_it import MarkdownIt

from symrates.problem import build_problem
from symrates.render.notebook import markdown
from symrates.results import (
    Case,
    Check,
    Comparison,
    Counterexample,
    Derivation,
    Gap,
    Judgement,
    Region,
    SharpConstants,
    Term,
    Tuning,
)

n, h, s = sp.symbols("n h s", positive=True)
PROBLEM = build_problem(
    "bias + 1/(n*h)",
    tune="h",
    scale="n",
    define={"bias": "h^s"},
    require="h < 1",
    claims=[{"rate": "1/n"}],
)
RATE = n ** (-s / (s + 1))
CASE = Case(
    s < 2,
    "rate",
    RATE,
    tuning={h: Tuning(n ** (-1 / (s + 1)))},
    balance=(Term(h**s, ("bias",)),),
    sharp=SharpConstants(sp.true, s + 1, {h: s}),
)
DERIVATION = Derivation(PROBLEM, (CASE,), (Gap(s >= 2, "out of *time*"),))


def html(result):
    return MarkdownIt().enable("table").render(markdown(result))


def test_a_derivation_shows_its_problem_cases_and_gaps():
    text = markdown(DERIVATION)
    assert r"\mathrm{bias} + \frac{1}{n h}$" in text
    assert r"| $\displaystyle s \lt  2$ | $\displaystyle n^{-\frac{s}{s+1}}$ |" in text
    assert "out of *time*" in html(DERIVATION)
    assert "Binding" not in text


def test_a_case_stands_alone():
    assert r"h \asymp n^{-\frac{1}{s+1}}" in markdown(CASE)
    assert "no tuning meets" in markdown(Case(sp.true, "infeasible"))


def test_a_false_claim_shows_its_counterexample():
    example = Counterexample({s: sp.S.One}, "It is too small.", None, 1 / n, 1 / sp.sqrt(n))
    text = markdown(Check(DERIVATION, (Judgement(PROBLEM.claims[0], "false", example),)))
    assert "**false**" in text
    assert r"fails at $\displaystyle s = 1$" in text
    assert r"the right rate is $\displaystyle n^{-1/2}$" in text


def test_a_comparison_names_the_better_bound():
    text = markdown(Comparison(DERIVATION, DERIVATION, (Region(sp.true, "second", None, RATE),)))
    assert text.endswith(r"| always | no rate | $\displaystyle n^{-\frac{s}{s+1}}$ | second |")


def test_users_text_stays_text():
    problem = replace(PROBLEM, title="<b>$x$</b> [a](b) _c_", latex={"h": r"<i>|h|\|"})
    page = html(replace(DERIVATION, problem=problem))
    assert "&lt;b&gt;<span>$</span>x<span>$</span>&lt;/b&gt; [a](b) _c_" in page
    assert "<i>" not in page
    assert page.count("<td") == 4


def test_a_tuning_that_needs_a_large_constant_says_so():
    case = replace(CASE, tuning={h: Tuning(1 / n, rescaling=sp.S.One)})
    assert "times a large constant" in markdown(case)

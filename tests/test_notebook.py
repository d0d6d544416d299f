"""Results and plots in a real Jupyter kernel."""

import re

import pytest
from markdown_it import MarkdownIt

import symrates
from symrates.render.markdown import page_markdown
from symrates.render.page import Fields, Math, Page, Pasteable, Strong

SETUP = """
import numpy as np, symrates
n = np.geomspace(100, 1e5, 12)
table = {"n": n, "error": 0.01 + 3/n**0.8 * np.random.default_rng(0).lognormal(0, 0.02, 12)}
derivation = symrates.derive(symrates.load("amise"))
fit = symrates.fit(table, x="n", y="error", beta=0.8, floor=0.01)
law = symrates.fit(table, y="error", model="E + A/n^b")
sweep = symrates.sweep(lambda size, tuning, rng: size**-0.8, "amise", repeats=1, search=False)
optimum = symrates.optimize("h^2 + 1/(n*h)", tune="h", scale="n", set={"n": 1000})
simulation = symrates.simulate("improved", set={"r": 1, "p": 2}, sizes=[64, 128, 256], repeats=4)
"""
RESULTS = ["fit", "fit.only", "law", "law.predict(n=1e6)", "sweep", "optimum", "simulation"]
PLOTS = {
    "fit.plot()": 1,
    "symrates.plot(derivation)": 1,
    "for result in (law, sweep, simulation):\n    picture = result.plot()": 3,
    "picture": 1,
}


@pytest.fixture(scope="module")
def outputs():
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    pytest.importorskip("ipykernel")
    cells = [nbformat.v4.new_code_cell(code) for code in (SETUP, *RESULTS, *PLOTS)]
    nbclient.NotebookClient(nbformat.v4.new_notebook(cells=cells), timeout=120).execute()
    return {cell.source: [out.data for out in cell.outputs if "data" in out] for cell in cells}


@pytest.mark.parametrize("code", RESULTS)
def test_a_result_is_typeset_and_has_a_short_repr(outputs, code):
    (shown,) = outputs[code]
    assert r"$\displaystyle" in shown["text/markdown"]
    assert "<table>" in MarkdownIt().enable("table").render(shown["text/markdown"])
    assert len(shown["text/plain"]) < 300


@pytest.mark.parametrize("code", PLOTS)
def test_a_plot_shows_once_without_a_path(outputs, code):
    assert ["image/png" in shown for shown in outputs[code]] == [True] * PLOTS[code]


def test_a_picture_can_be_saved_later(tmp_path):
    picture = symrates.fit([10, 100, 1000], [1, 0.1, 0.01]).plot()
    picture.save(tmp_path / "rate.pdf")
    assert picture.png.startswith(b"\x89PNG") and (tmp_path / "rate.pdf").stat().st_size


@pytest.mark.parametrize(
    ("piece", "tex"),
    [
        (Math("beta = 0.75"), r"\beta = {0.75}"),
        (Math("h ~ n^(-1/5), x -> infinity"), r"h \asymp n^{-1/5} ,\  x \to \infty"),
        (Math("2.5e-07*min(a, b)"), r"{2.5 \times 10^{-7}}"),
        (Pasteable("lambda/n"), r"\frac{\lambda}{n}"),
        (Strong("inconclusive"), "<b>inconclusive</b>"),
        (Math("best lambda"), "best λ"),
    ],
)
def test_formulas_keep_their_decimals_and_words_stay_words(piece, tex):
    assert tex in page_markdown(Page([Fields([("label", [piece])])]))


def test_a_column_or_group_name_stays_text():
    name = "<b>$x$</b> | [a](b)"
    table = {name: [10, 100, 1000], "e": [1, 0.1, 0.01], "g": [name] * 3}
    html = (
        MarkdownIt()
        .enable("table")
        .render(symrates.fit(table, x=name, y="e", by="g")._repr_markdown_())
    )
    assert html.count("&lt;b&gt;<span>$</span>x<span>$</span>&lt;/b&gt; | [a](b)") == 2
    assert not re.search("<a |<b>", html)

"""Two ways to write one problem are both decided, rightly, and alike."""

import random

import pytest
from oracle.audit import answer_of
from oracle.lenses import MIDDLE
from oracle.restatements import disagreements
from oracle.statement import Statement
from oracle.trials import try_derive

SCALE = {"scale": "n", "tune": ["x"]}
KEPT = {"keep": ["A", "B"], "tune": ["x"]}


@pytest.mark.parametrize(
    ("template", "first", "second", "entries"),
    [
        ("x*({}) + 1/x", "n^max(a, b)", "n^a + n^b", SCALE),
        ("x*({}) + 1/x", "n^min(a, 1)", "min(n, n^a)", SCALE),
        ("x*{} + 1/x", "log((2 + A)^B)", "B*log(2 + A)", KEPT),
        ("x*{} + 1/x", "log((3*n)^n)", "n*log(3*n)", SCALE),
        ("n*{} + x", "exp(x - x*log(x))", "(exp(1)/x)^x", SCALE | {"require": ["x >= 3"]}),
        ("{} + x/n", "2^(-x)", "exp(-x*log(2))", SCALE),
        ("A*{} + B*x", "exp(-x - 1)", "exp(-x)/exp(1)", KEPT),
        ("A/x + x/B | {}", "A*x^2 <= 1", "log(A) + 2*log(x) <= 0", KEPT),
        ("1/x + x/n | {}", "x^3 <= n", "3*log(x) <= log(n)", SCALE),
        ("1/x + x/n | {}", "x^3 <= n", "x^3/n - 1 <= 0", SCALE),
    ],
)
def test_forms(template, first, second, entries):
    answers = []
    for form in (first, second):
        bound, *require = template.format(form).split(" | ")
        problem = {"bound": bound, "require": require} | entries
        trial = try_derive(problem, MIDDLE)
        assert trial.result == "right", (form, trial.notes)
        statement = Statement(problem, MIDDLE)
        answers.append([answer_of(case, statement) for case in trial.derivation.cases])
    assert list(disagreements(statement, *answers, random.Random(0))) == []

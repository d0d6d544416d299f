import json
import runpy
from pathlib import Path

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
import sympy as sp
from click.testing import CliRunner

import symrates
from symrates.cli import main
from symrates.measure.model.arrays import Program
from symrates.measure.model.descent import descend
from symrates.measure.model.law import Law
from symrates.measure.time_limit import TimeLimit
from symrates.problem.syntax import parse

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "fit_model.py"))
MODEL, TRUTH, RUNS, _, _ = BENCHMARK["scaling_table"](
    np.random.default_rng(0), 120, BENCHMARK["NOISES"]["normal"]
)
TABLE = pd.DataFrame({"N": RUNS["N"], "C": 6 * RUNS["N"] * RUNS["D"], "loss": RUNS["y"]})
DEFINE = {"D": "C/(6*N)"}
n = np.geomspace(10, 1e6, 30)
h = np.random.default_rng(0).permutation(np.geomspace(0.01, 1, 30))


def fit(table=TABLE, **options):
    return symrates.fit(table, **{"y": "loss", "model": MODEL, "define": DEFINE, **options})


@pytest.fixture(scope="module")
def law():
    return fit()


def best_size(budget, E, A, alpha, B, beta):
    return (alpha * A / (beta * B) * (budget / 6) ** beta) ** (1 / (alpha + beta))


@pytest.mark.parametrize(
    ("model", "y", "truth"),
    [
        ("y = A*n^b", 5e-12 * n**-1.7, {"A": 5e-12, "b": -1.7}),
        (r"$E + \frac{A}{n^\alpha}$", 3 / n**0.5, {"E": 0, "A": 3, "alpha": 0.5}),
        ("a + b/n^c", 0.95 - 2 / n**0.4, {"a": 0.95, "b": -2, "c": 0.4}),
        ("a*h^p + b/(n*h^q)", 3 * h**4 + 0.3 / (n * h), {"a": 3, "p": 4, "b": 0.3, "q": 1}),
        ("A*exp(-c*n) + s/n", 10 * np.exp(-1e-3 * n) + 3 / n, {"A": 10, "c": 1e-3, "s": 3}),
        ("(1 - mu*h)^n + s*h", (1 - 0.02 * h) ** n + h / 9, {"mu": 0.02, "s": 1 / 9}),
        ("max(A/n, B/n^b)", np.maximum(100 / n, n**-0.4), {"A": 100, "B": 1, "b": 0.4}),
        ("A*(n + m)^(-a)", 9 * (n + 300) ** -0.7, {"A": 9, "m": 300, "a": 0.7}),
    ],
)
def test_exact_data_give_their_constants_with_no_starting_values(model, y, truth):
    found = symrates.fit({"n": n, "h": h, "y": y}, y="y", model=model)
    assert found.values == pytest.approx(truth, rel=1e-5, abs=0)
    assert found.outliers == found.trends == ()


def test_the_fit_is_scipys_minimum_of_the_same_loss(law):
    _, x = BENCHMARK["by_scipy"]([0.5, 6, 0.34, 7.3, 0.35], *RUNS.values())
    expected = np.where([1, 1, 0, 1, 0], np.exp(x), x)
    assert list(law.values.values()) == pytest.approx(expected, rel=1e-3)
    assert all(c.interval[0] < TRUTH[k] < c.interval[1] for k, c in law.constants.items())


def test_each_refit_is_scipys_minimum_on_its_rows():
    data = np.array(list(RUNS.values()))
    rows = np.random.default_rng(1).integers(120, size=(8, 120))
    whole = Law(Program(parse(MODEL), {}), [*TRUTH], {"N": data[0], "D": data[1]}, np.log(data[2]))
    start, signs = np.array([0.5, 6, 0.34, 7.3, 0.35]), np.array([1.0, 1, 0, 1, 0])
    _, losses = descend(
        whole.rows(rows), np.tile(start, (8, 1)), signs, np.ones(1), TimeLimit(None, "")
    )
    costs = [BENCHMARK["by_scipy"](start, *data[:, chosen])[0] for chosen in rows]
    assert 1e-3 * losses == pytest.approx(costs, rel=1e-4)


def test_derivatives_agree_with_mpmath():
    a, x = sp.symbols("a x")
    tree = (
        sp.log(a + x) ** a * sp.exp(-a / x)
        + sp.Min(a, x) * sp.Abs(1 - a) * sp.floor(x)
        + sp.factorial(a) * sp.binomial(x + a, a)
    )
    program, formula = Program(tree, {}), sp.lambdify([a, x], tree, "mpmath")
    values = program.values({"a": np.float64(1.3), "x": np.array([0.7, 2.5])})
    assert values[-1] == pytest.approx([float(formula(1.3, at)) for at in (0.7, 2.5)])
    slopes = [float(mp.diff(formula, (1.3, at), (1, 0))) for at in (0.7, 2.5)]
    assert program.derivatives(values, ["a"], 1.0)["a"] == pytest.approx(slopes)


def test_the_intervals_cover():
    noise = BENCHMARK["NOISES"]["normal"]
    shares = BENCHMARK["coverage"](BENCHMARK["learning_curve"], 20, noise, 30)
    assert shares.min() >= 0.85


def test_a_long_table_has_narrower_intervals():
    def width(rows):
        noise = BENCHMARK["NOISES"]["normal"]
        model, _, table, _, _ = BENCHMARK["learning_curve"](np.random.default_rng(0), rows, noise)
        return np.ptp(symrates.fit(table, y="y", model=model).constants["b"].interval)

    assert width(500) / width(50_000) == pytest.approx(10, rel=0.4)


def test_many_rows_at_one_size_do_not_hide_how_few_there_are_at_another():
    rng = np.random.default_rng(0)
    few, many = rng.lognormal(0, 0.1, 6) / 1e4, rng.lognormal(0, 0.1, 12_000) / 10

    def width(rows):
        table = {"n": np.repeat([1e4, 10], [6, rows]), "y": np.append(few, many[:rows])}
        return np.ptp(symrates.fit(table, y="y", model="A/n^b").constants["b"].interval)

    assert width(12_000) == pytest.approx(width(1000), rel=0.3)


def test_wild_rows_are_named_and_move_the_fit_little(law):
    spoilt = fit(TABLE.assign(loss=TABLE.loss * np.where(TABLE.index % 30 == 7, 3, 1)))
    assert spoilt.outliers == (7, 37, 67, 97)
    assert spoilt.values["alpha"] == pytest.approx(law.values["alpha"], abs=0.01)


def test_a_model_that_lacks_a_term_is_called_poor(law):
    assert "poor fit" in str(symrates.fit({"n": n, "y": 0.01 + 1 / n}, y="y", model="A/n^b"))
    assert law.trends == ()


def test_a_term_that_is_absent_leaves_its_exponent_unknown():
    table = {"n": n, "h": h, "y": 2 / n}
    found = symrates.fit(table, y="y", model="A/n + B*h^p")
    assert found.values["B"] == 0 or abs(found.values["B"]) < 1e-9
    assert "not determined" in str(found)


def test_a_prediction_takes_a_defined_name_or_what_it_hides(law):
    by_tokens, by_compute = law.predict(N=1e11, D=2e12), law.predict({"N": 1e11, "C": 1.2e24})
    expected = BENCHMARK["scaling_law"](1e11, 2e12, **law.values)
    assert by_tokens.value == pytest.approx(expected) == by_compute.value
    assert by_tokens.interval[0] < BENCHMARK["scaling_law"](1e11, 2e12, **TRUTH)
    assert by_tokens.beyond["N"] == pytest.approx(5)
    with pytest.raises(symrates.InputError, match="needs a value of C"):
        law.predict(N=1e9)
    with pytest.raises(symrates.InputError, match="C plays no part"):
        law.predict(N=1e9, D=1e9, C=1e9)


@pytest.mark.parametrize("tune", ["N", ["N", "D"]])
def test_the_fit_becomes_the_best_split_of_a_budget(law, tune):
    optimum = symrates.optimize(law.problem(tune, "C"), set={"C": 1e24}, timeout=0)
    assert optimum.tuning["N"] == pytest.approx(best_size(1e24, **law.values), rel=1e-3)


def test_the_fit_feeds_derive():
    table = {"n": n, "h": h, "y": 3 * h**4 + 0.3 / (n * h)}
    found = symrates.fit(table, y="y", model="a*h^p + b/(n*h^q)")
    assert symrates.derive(found.problem("h", "n")).cases[0].beta == sp.Rational(4, 5)


def test_a_problem_serves_as_a_model_and_set_fixes_a_constant():
    problem = symrates.build_problem(
        "bias + b/(n*h)", tune="h", scale="n", define={"bias": "a*h^p"}
    )
    table = {"n": n, "h": h, "y": 3 * h**4 + 0.3 / (n * h)}
    found = symrates.fit(table, y="y", model=problem, set={"p": 4})
    assert found.values == pytest.approx({"a": 3, "b": 0.3, "p": 4})
    assert found.predict(n=1, h=1).value == pytest.approx(3.3)


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("n > 100", [2, 3, 4, 5]),
        ("10 <= n <= 1000 or lr = 0.3", [0, 1, 2, 3, 5]),
        ("method = ridge", [0, 2, 4, 5]),
        ("Method != 'kernel ridge'", [0, 2, 4, 5]),
        (["lr != 0.1", "twice > 0"], [1, 2, 3, 5]),
    ],
)
def test_where_selects_rows_and_accounts_for_the_others(where, rows):
    table = {
        "n": [10, 100, 300, 1000, 3000, 10000],
        "lr": [0.1, 0.2, 0.2, 0.2, np.nan, 0.3],
        "method": ["ridge", "kernel  ridge", "ridge", "kernel ridge", "ridge", "ridge"],
        "test error": [1, 0.1, 0.03, 0.01, 0.003, 0.001],
    }
    for options in ({"x": "twice"}, {"model": "A/twice^b"}):
        found = symrates.fit(table, y="test error", where=where, define={"twice": "2*n"}, **options)
        assert sorted({*range(6)} - {i for s in found.skipped for i in s.rows}) == rows


def test_a_defined_function_is_written_out():
    table = {"n": n, "h": h, "y": 2 * np.log2(n) / n**0.5 + 3 * h}
    found = symrates.fit(table, y="y", model="log(n, 2)*f(n, A) + B*h", define={"f(x, c)": "c/x^b"})
    assert found.values == pytest.approx({"A": 2, "b": 0.5, "B": 3})


def test_titles_become_symbols_and_unusable_rows_are_named():
    table = {"model size": [0, 10, 100, 1000, 1e4, 1e5], "y": [1, 1, 0.1, 0.01, -1, None]}
    found = symrates.fit(table, y="y", model="A/model_size^b")
    assert found.values == pytest.approx({"A": 10, "b": 1})
    assert {s.reason: s.rows for s in found.skipped} == {
        "y is missing or not a finite number": (5,),
        "y is not positive": (4,),
        "model_size is not positive": (0,),
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"define": {}}, "do not determine E, B, D, beta"),
        ({"model": "A*B/N^a"}, "do not determine A, B:"),
        ({"model": "A/n^a"}, "uses no column; the columns are N, C, loss"),
        ({"model": "A*loss"}, "cannot use that column"),
        ({"model": "1/N"}, "no constant to fit"),
        ({"model": "__import__('os')"}, "model: "),
        ({"define": {"D": "C/D"}}, "defined through itself"),
        ({"define": {"N": "C"}}, "has such a column"),
        ({"where": "los < 3"}, "did you mean loss"),
        ({"where": "loss < 0"}, "at least 6 rows, and 0 can be used; 120 skipped"),
        ({"set": {"alfa": 1}}, "did you mean alpha"),
        ({"model": "O(1/N^a)"}, "hides its constant"),
        ({"model": "sum(A/i, i, 1, N)"}, "cannot be evaluated over a table"),
        ({"floor": 1}, "does not go with a model"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(symrates.InputError, match=message):
        fit(**options)


def test_the_time_limit():
    with pytest.raises(symrates.Undecided, match="out of time"):
        fit(timeout=1e-9)


def test_the_command_predicts_draws_and_saves(law, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("runs.csv", index=False)
    words = "--y loss --define D=C/(6*N) --at N=1e11 --at D=2e12 --tune N --scale C --save law.toml"
    command = ["fit", "runs.csv", "--model", MODEL, *words.split(), "--plot", "law.svg", "--json"]
    data = json.loads(CliRunner().invoke(main, command).stdout)
    assert data["constants"]["beta"]["value"] == pytest.approx(law.values["beta"])
    assert data["prediction"]["value"] == pytest.approx(law.predict(N=1e11, D=2e12).value)
    assert "above the fit" in Path("law.svg").read_text("utf-8")
    optimum = symrates.optimize(symrates.load("law.toml"), set={"C": 1e24}, timeout=0)
    assert optimum.tuning["N"] == pytest.approx(best_size(1e24, **law.values), rel=1e-3)
    assert "already exists" in CliRunner().invoke(main, command).stderr


def test_a_term_that_is_not_needed_leaves_the_others_undetermined():
    n = np.geomspace(1e3, 1e6, 20)
    for seed in range(4):
        y = np.random.default_rng(seed).lognormal(0, 0.01, n.size)
        found = symrates.fit({"n": n, "y": y}, y="y", model="E + A/n^b").constants
        assert found["A"].interval[0] == 0 and found["E"].interval[1] > 0.99
        assert found["b"].interval == (-np.inf, np.inf)


def test_exact_data_are_covered_and_a_constant_under_ceil_is_refused():
    table = {"n": (n := np.geomspace(10, 1e5, 30)), "y": 3 / n**0.5}
    low, high = symrates.fit(table, y="y", model="a*n^b").constants["a"].interval
    assert 2.999 < low <= 3 <= high < 3.001
    with pytest.raises(symrates.InputError, match="b cannot be fitted inside"):
        symrates.fit(table, y="y", model="a*ceil(n/b)")

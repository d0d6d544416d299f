import json
import math
import random
from pathlib import Path

import mpmath as mp
import pytest
import sympy as sp
from brute_force import brute_force, literal_bound
from click.testing import CliRunner

import symrates
from symrates.cli import main
from symrates.measure.numeric import holds

# The brute force works in floats, on a minimum at a given scale.
KINDS = ("exp", "log", "power", "uniform")
CORPUS = sorted(
    f for f in Path(__file__).parents[1].glob("corpus/*/*.toml") if f.parent.name in KINDS
)
TALK = {"r": "3/4", "eta": "0.05", "kappa": 1, "M": 1, "C_r": 1}
CONSTANTS = {"basic": TALK, "improved": {**TALK, "p": 2, "C_p": 1}}


def optimum(bound, tune, size, *require):
    return symrates.optimize(
        bound, tune=tune, scale="n", require=require, set={"n": size}, timeout=0
    )


def run(*arguments):
    return CliRunner().invoke(main, ["optimize", *arguments])


@pytest.mark.parametrize(
    ("case", "ell", "best", "bound"),
    [
        ("basic", "1e4", "0.2076805253", "0.3508526460"),
        ("basic", "1e6", "0.02832659033", "0.01928086553"),
        ("improved", "1e4", "0.1802936073", "0.3713475714"),
        ("improved", "1e6", "0.01127542841", "0.00750584491"),
    ],
)
def test_reference_values_of_the_talk(case, ell, best, bound):
    found = symrates.optimize(symrates.load(case), set={**CONSTANTS[case], "ell": ell}, timeout=0)
    assert round(found.tuning["lambda"], len(best) - 2) == float(best)
    assert round(found.bound, len(bound) - 2) == float(bound)


def test_shares_at_a_huge_size_are_the_dual_weights():
    problem = symrates.load("improved", set={**CONSTANTS["improved"], "ell": "1e200"})
    shares = {str(s.term): s.share for s in symrates.optimize(problem, timeout=0).shares}
    assert shares == pytest.approx({"A": 1 / 4, "S": 3 / 4})


def admissible_values(problem, size):
    rng = random.Random(problem.name)
    scale = problem.scale_symbol
    while True:
        values = {
            x: sp.Rational(rng.choice([1, 2, 3, 4, 5, 6, 8, 12, 24]), 4)
            for x in (*problem.parameters, *problem.constants, *problem.keep)
        }
        values[scale] = sp.Integer(size) ** (1 if problem.scale == scale else -1)
        if all(holds(fact.value, values) for fact in problem.assume):
            return values


@pytest.mark.parametrize("path", CORPUS, ids=lambda path: path.stem)
def test_brute_force_finds_nothing_better_in_the_corpus(path, tmp_path):
    literal = tmp_path / path.name
    literal.write_text(path.read_text("utf-8").replace("<~", "<=").replace(">~", ">="), "utf-8")
    problem = symrates.load(literal)
    values = admissible_values(problem, 1000)
    found = symrates.optimize(problem, set=values, timeout=3, rule=False)
    reference = brute_force(problem, values)
    if found.outcome == "infeasible":
        assert reference == math.inf
        return
    assert reference * 0.98 <= found.bound <= reference * (1 + 1e-9)
    if found.outcome == "minimum":
        assert literal_bound(problem, values, found.tuning) == pytest.approx(found.bound, rel=1e-9)


@pytest.mark.parametrize(
    ("bound", "size", "require", "tuning"),
    [
        ("x + n/x", 100, ["x <= 2 or x >= 30"], {"x": 30}),
        ("x + n/x", 100, ["x = 3 or x = 12 or x = 50"], {"x": 12}),
        ("x + n/x", 120, ["x = floor(x)"], {"x": 11}),
        ("x + n/x", 100, ["x >= 1/3", "x <= 1/3"], {"x": 1 / 3}),
        ("1/x + 4/y", "9e200", ["x + y = n"], {"x": 3e200, "y": 6e200}),
        ("x", 100, ["(x - 50)^2 <= 1/n^2"], {"x": 49.99}),
        ("x", 100, ["log(x) >= n"], {"x": math.exp(100)}),
        ("max(x, y, n/(x*y))", "1e150", [], {"x": 1e50, "y": 1e50}),
        # The deeper valley is narrow and far away.
        ("min(x + n/x, 3 + x^2/n^3 + n^3/x^2)", "1e100", [], {"x": 1e150}),
        # 2^6 pieces, too many to visit. All six kinks are at x = 10.
        (" + ".join(f"max({i}*x, {i}*n/x)" for i in range(1, 7)), 100, [], {"x": 10}),
        ("ceil(x) + n/ceil(x)", 120, [], {"x": 11}),
        ("ceil(log(1/x)/log(2)) + n*x", 1000, [], {"x": 2**-9}),
        ("2^ceil(x) + n/4^ceil(x)", "1e200", [], {"x": 222}),
        ("ceil(x) + n/x", "1e200", [], {"x": 1e100}),
        ("x^2 - n*x", 10, [], {"x": 5}),
        ("sqrt(log(1/x)) + x/n", 10, [], {"x": 1}),
        ("(1 - x)^n + x", "1e200", ["x < 1"], {"x": math.log(1e200) / 1e200}),
        # In these, the terms that decide the tuning are lost in a float.
        ("1/sqrt(n) + x^4 + 1/(n*x)", "1e200", [], {"x": 4e200**-0.2}),
        ("x*y + 1/(x*y) + (x + 4/x)/n", "1e200", [], {"x": 2, "y": 0.5}),
        ("1 + 1/x", "1e200", ["x <= n"], {"x": 1e200}),
    ],
)
def test_known_minima(bound, size, require, tuning):
    found = optimum(bound, list(tuning), size, *require)
    assert found.tuning == pytest.approx(tuning, rel=1e-12, abs=0)


def test_two_whole_numbers_against_enumeration():
    found = optimum("ceil(x)*ceil(y)", "x, y", 100, "1/x + 3/y <= 13/n")
    pairs = [
        (x, y) for x in range(1, 200) for y in range(1, 200) if 100 * (y + 3 * x) <= 13 * x * y
    ]
    assert found.bound == min(x * y for x, y in pairs)


def test_a_strict_condition_holds_in_floats_and_is_named():
    found = optimum("x + n/x", "x", 100, "1 <= x < 5")
    assert 5 - 1e-10 < found.tuning["x"] < 5
    assert [str(comparison) for comparison in found.binding] == ["x < 5"]


def test_a_minimum_that_is_not_unique_says_so():
    assert not optimum("x*y + n/(x*y)", "x, y", 100).unique
    assert optimum("x + y + n/(x*y)", "x, y", 100).unique


@pytest.mark.parametrize(
    ("bound", "tuning", "infimum"),
    [
        ("x/n", {"x": 0}, 0),
        ("1 + n/x", {"x": math.inf}, 1),
        ("n/(x*y) + x*y + x", {"x": 0, "y": math.inf}, 20),
        ("(y - 5)^2 + n*x", {"x": 0, "y": 5}, 0),
        ("1/log(n + x)", {"x": math.inf}, 0),
        ("1/log(log(n + x))", {"x": math.inf}, None),
    ],
)
def test_an_infimum_that_is_not_attained(bound, tuning, infimum):
    found = optimum(bound, list(tuning), 100)
    assert (found.outcome, found.tuning) == ("unattained", tuning)
    assert found.bound == pytest.approx(infimum)


@pytest.mark.parametrize(
    ("require", "size"),
    [(["x >= 50", "x^2 <= n"], 2500), (["x >= n", "x <= 7"], 7), (["x >= 2", "x <= 1"], None)],
)
def test_the_nearest_feasible_size(require, size):
    found = optimum("x + n/x", "x", 100, *require)
    assert (found.outcome, found.tuning, found.bound) == ("infeasible", {}, None)
    assert found.feasible_from == pytest.approx(size)


def test_a_tuning_beyond_the_search_is_not_called_infeasible():
    with pytest.raises(symrates.Undecided, match="search ends"):
        optimum("x", "x", "1e200", "log(x) >= n")


@pytest.mark.parametrize(
    ("bound", "size", "message"),
    [
        ("a*x + b/(n*x)", 10, "set a, b"),
        ("x + n/x", -1, "not positive"),
        ("x + n/x", "m", "set m"),
        ("1/(n*x) - 1/(1 - x)", 10, "without limit near x = 1"),
        ("x + log(1 - n)", 10, "no real value"),
    ],
)
def test_bad_input(bound, size, message):
    with pytest.raises(symrates.InputError, match=message):
        optimum(bound, "x", size)


def test_the_size_must_meet_the_assumptions():
    with pytest.raises(symrates.InputError, match="assumption d <= n"):
        symrates.optimize(
            "d*x + n/x", tune="x", scale="n", keep="d", assume="d <= n", set={"d": 20, "n": 10}
        )


def test_json_keeps_numbers_beyond_floats():
    problem = "--bound", "x + n^(-4)/x", "--tune", "x", "--scale", "n"
    data = json.loads(run(*problem, "--set", "n=1e200", "--no-rule", "--json").stdout)
    assert mp.almosteq(mp.mpf(data["tuning"]["x"]), mp.mpf("1e-400"), 1e-14, 0)
    assert mp.almosteq(mp.mpf(data["bound"]), mp.mpf("2e-400"), 1e-14, 0)
    assert data["values"] == {"n": 1e200}


def test_the_command_names_what_is_missing():
    result = run("--case", "improved", "--set", "r=3/4")
    assert result.exit_code == 2
    assert "ell, C_p, C_r, eta, kappa, M, p" in result.stderr


def test_a_rule_with_sharp_constants_reaches_the_optimum():
    found = symrates.optimize(
        symrates.load("nearest-neighbours"), set={"n": "1e200", "s": 1, "d": 3, "L": 2, "sigma": 5}
    )
    assert found.rule.sharp
    assert found.rule.tuning == pytest.approx(found.tuning, rel=1e-9, abs=0)
    assert found.rule.bound == pytest.approx(found.bound, rel=1e-9, abs=0)


def test_a_rule_may_use_a_named_constant():
    values = dict.fromkeys(["kappa", "M", "C_r"], 1) | {"ell": "1e200", "r": "3/4", "eta": 0.05}
    found = symrates.optimize(symrates.load("basic"), set=values)
    assert found.rule.tuning == pytest.approx(found.tuning, rel=1e-9, abs=0)
    assert "from 4.152*ℓ^(-2/5)" in str(found)


def test_a_rule_that_breaks_a_condition_has_no_bound():
    found = symrates.optimize("x + n/x", tune="x", scale="n", require="x >= 50", set={"n": 100})
    assert (found.tuning, found.rule.tuning, found.rule.bound) == ({"x": 50}, {"x": 10}, None)


def test_the_optimum_stands_where_the_engine_cannot_decide(monkeypatch):
    def give_up(*arguments, **options):
        raise symrates.Undecided("too hard")

    monkeypatch.setattr("symrates.engine.derive.derive", give_up)
    result = run(
        "--bound",
        "exp(-1/x) + exp(-n*x)",
        "--tune",
        "x",
        "--scale",
        "n",
        "--set",
        "n=100",
        "--json",
    )
    data = json.loads(result.stdout)
    x = data["tuning"]["x"]
    assert math.exp(-1 / x) / x**2 == pytest.approx(100 * math.exp(-100 * x), rel=1e-9)
    assert (result.exit_code, data["rule"]) == (0, None)
    assert data["no_rule"]


@pytest.mark.parametrize(
    ("bound", "limit", "infimum"),
    [
        ("exp(-30*x)*(1/2 + exp(x)/2)^n", 0, 1),  # Chernoff's bound below the mean
        ("exp(-n*x)*(1/2 + exp(x)/2)^n", math.inf, 2.0**-100),
        ("sqrt(x^2 + n) - x + 1", math.inf, 1),
    ],
)
def test_the_end_of_the_precision_is_no_minimum(bound, limit, infimum):
    found = symrates.optimize(bound, tune="x", set={"n": 100}, rule=False, timeout=1)
    assert (found.outcome, found.tuning) == ("unattained", {"x": limit})
    assert found.bound == pytest.approx(infimum, rel=1e-9, abs=0)


def test_a_bound_that_vanishes_at_an_open_edge_is_tuned_on_the_right_side():
    strict = symrates.optimize("x - 1", tune="x", require="x > 1")
    jump = symrates.optimize("floor(x)*x + (1/x - 1)^2", tune="x")
    assert strict.bound == jump.bound == 0
    assert 1 - 1e-9 < jump.tuning["x"] < 1 < strict.tuning["x"] < 1 + 1e-9
    assert "x = 0.999999999999" in str(jump)


def test_the_rule_has_sharp_constants_beside_a_constant_term():
    found = symrates.optimize("2 + 5/x^0.35 + (x/n)^0.37", tune="x", scale="n", set={"n": 1e9})
    by_calculus = (5 * 0.35 / 0.37 * 1e9**0.37) ** (1 / 0.72)
    assert found.rule.tuning["x"] == pytest.approx(by_calculus)

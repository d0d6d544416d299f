from fractions import Fraction

import pytest
import sympy as sp

import symrates
from symrates import InputError
from symrates.problem import as_problem, build_problem, fix

h, n, s = sp.symbols("h n s", positive=True)


def kde(**entries):
    return build_problem(
        entries.pop("bound", "L*h^s + 1/(n*h^d)"), **{"tune": "h", "scale": "n", **entries}
    )


def names(symbols):
    return " ".join(symbol.name for symbol in symbols)


def test_roles_follow_names_and_conditions_but_not_exp_or_claims():
    problem = kde(
        bound="K*A + exp(-mu*n*h)",
        define={"A": "h^t", "t": "2*s", "unused": "n^u"},
        require="h >= c*n^(-g)",
        assume="q <= n^w",
        keep="K",
        claims=[{"rate": "n^(-mu)"}],
    )
    assert names(problem.parameters) == "g s w"
    assert names(problem.constants) == "c mu q"
    assert problem.evaluate(problem.bound.written.args[0]) == problem.keep[0] * h ** (2 * s)


@pytest.mark.parametrize(
    "fact",
    [
        *["s >= 0", "0 <= s <= 1", "s > -1", "2*s + 1 > 0", "s < 0", "s = 0", "1 - s < 2"],
        *["s > -d", "-d/2 < s", "s < -d", "s > 1 or s < -1", "t > 0", "s > -pi", "-s <= 0"],
    ],
)
def test_assume_can_give_a_symbol_another_lower_limit(fact):
    problem = kde(assume=fact, define={"t": "s + 1"})
    assert [x.is_positive for x in problem.parameters] == [True, None]
    assert problem.bound.value.has(sp.Symbol("s", real=True))


@pytest.mark.parametrize(
    "fact", ["s > 0", "s >= 1", "s <= 1", "s > d", "s + d > 0", "s != 0", "s^2 >= 0", "s > 1 - d"]
)
def test_other_facts_leave_symbols_positive(fact):
    assert all(x.is_positive for x in kde(assume=fact).parameters)


def test_comparisons_stay_unevaluated():
    assert kde(assume="s > 0").assume[0].value.args == (s, 0)


def test_sympy_objects_mix_with_text():
    lam, size, a = sp.Symbol(r"\lambda"), sp.Symbol("n"), sp.Symbol("a", nonnegative=True)
    problem = build_problem(
        lam ** (0.1 * s) + size**a / lam, tune=lam, scale="n", assume=[s > 0, "s <= 1"]
    )
    ours = {theirs: symbol for symbol, theirs in problem.own_symbols.items()}
    assert set(ours) == {lam, size, a}
    assert ours[lam].is_positive and ours[size] == n and not ours[a].is_positive
    assert problem.bound.value == ours[lam] ** (s / 10) + n ** ours[a] / ours[lam]
    assert problem.assume[-1].value.args == (ours[a], 0)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"bound": sp.sin(h) + n}, "sin.* not supported"),
        ({"bound": h + sp.oo * n}, "not supported"),
        ({"bound": h + n + sp.Symbol("n")}, "two different SymPy symbols"),
        ({"bound": "h + \frac{1}{n}"}, "raw string"),
        ({"bound": "h + e^(-n*h)"}, r"write exp\(-n\*h\)"),
        ({"tune": "H"}, "H occurs in neither.*did you mean h"),
        ({"scale": "N"}, "did you mean n"),
        ({"scale": "n^2"}, "1/epsilon"),
        ({"keep": "h"}, "one role"),
        ({"assume": "h <= 1"}, "move h <= 1 to require"),
        ({"assume": "s"}, "expected a condition"),
        ({"assume": "1 > 2"}, "is false"),
        ({"define": {"L": "2*d", "d": "L + 1"}}, "L -> d -> L"),
        ({"define": {"log": "2"}}, "another name"),
        ({"set": {"h": 1}}, "h is tuned"),
        ({"set": {"S": 1}}, "did you mean s"),
        ({"set": {"s": 0}}, "s >= 0"),
        ({"set": {"s": "2*s"}}, "through itself"),
        ({"set": {"s": "h"}}, "tuned"),
        ({"set": {"s": float("nan")}}, "finite"),
        ({"set": {"s": 2}, "assume": "s <= 1"}, "s = 2 goes against the assumption s <= 1"),
        ({"set": {"s": 1}, "bound": "h + n/(s - 1)"}, "with s = 1, .* divides by zero"),
    ],
)
def test_bad_entries(entries, message):
    with pytest.raises(InputError, match=message):
        kde(**entries)


def test_set_is_exact_and_may_bring_new_parameters():
    problem = kde(bound="L*h^s + d/(n*h)", set={"s": 0.75, "L": Fraction(1, 3), "d": "n^gamma"})
    assert names(problem.parameters) == "gamma" and not problem.constants
    assert fix(problem, {"gamma": "1/2"}).bound.value == h ** sp.Rational(3, 4) / 3 + 1 / (
        sp.sqrt(n) * h
    )
    assert problem.bound.written == kde(bound="L*h^s + d/(n*h)").bound.written


@pytest.mark.parametrize("size", [5000, 3e200, 1e200, 1234567, 0.024])
def test_a_long_decimal_power_of_a_set_size_keeps_its_value(size):
    problem = kde(bound="(n*h)^s*n^(s/7)", set={"n": size, "s": 0.987654321, "h": 1}, tune=[])
    assert float(problem.bound.value) == pytest.approx(size ** (0.987654321 * 8 / 7))


def test_set_overrides_a_name_and_ends_a_kept_role():
    problem = kde(define={"d": "2*q"}, keep="L", set={"d": 1, "L": 1})
    assert problem.bound.value == h**s + 1 / (n * h)
    assert not problem.keep and not problem.define


def test_a_claim_about_other_values_does_not_stop_set():
    problem = kde(claims=[{"when": "s > 1", "rate": "n^(-1/(s - 1))"}], set={"s": 1})
    assert problem.claims[0].when.value is sp.false


def test_as_problem_passes_a_problem_through():
    problem = symrates.load("basic")
    assert as_problem(problem, tune=None, assume=(), define=None, title="") is problem
    assert not as_problem(problem, set={"r": 1}).parameters
    with pytest.raises(InputError, match="its own assume"):
        as_problem(problem, assume="r > 1/2")
    with pytest.raises(InputError, match="did you mean improved"):
        as_problem("improvd")


def test_symbols_run_together_are_noticed():
    with pytest.raises(InputError, match=r"write n\*h in place of nh"):
        kde(bound="h^2 + 1/(nh)")

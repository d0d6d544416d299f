"""Claims that are easily misread. Each must get the verdict on what its author means."""

import pytest

import symrates
from symrates.problem.plain import plain
from symrates.render.json import to_json

SGD = "D^2/(gamma*T) + gamma*sigma^2"
STEP = {"scale": "T", "tune": "gamma", "require": "gamma <= 1/L", "target": "eps"}
N, T, X = {"scale": "n"}, {"scale": "T"}, {"scale": "n", "tune": "x"}
D = {**N, "keep": "d", "assume": "d >= 1"}
SPARSE = {**N, "keep": "d, s", "assume": ["d >= 2*s", "s >= 1"]}
FLOOR = "F + 1/(n*x) + x"


def judge(bound, entries, claim):
    (judgement,) = symrates.check(bound, claim=claim, **entries).claims
    return judgement


@pytest.mark.parametrize(
    ("bound", "entries", "complexity", "when", "verdict"),
    [
        (SGD, STEP, "sqrt(L*D^2/eps)", "eps >= sigma^2/L", "false"),
        (SGD, STEP, "L*D^2/eps", "eps >= sigma^2/L", "tight"),
        ("L/T + sigma^2/T", T, "L/eps", "eps <= L/sigma^2", "false"),
        ("1/T", T, "eps", "eps >= 1/100", "undecided"),
        ("1/T", T, "eps", "eps >~ 1", "undecided"),
        ("1/T^s", T, "eps^(-1/s)", "eps >= s - 1", "undecided"),
        ("1/T", T, "1/eps", "eps <= 1/100", "tight"),
    ],
)
def test_a_complexity_is_judged_at_the_targets_it_names(bound, entries, complexity, when, verdict):
    claim = {"complexity": complexity, "when": when}
    assert judge(bound, {**entries, "target": "eps"}, claim).verdict == verdict


@pytest.mark.parametrize(
    ("bound", "entries", "claim", "verdict"),
    [
        (FLOOR, X, "F + O(1/n)", "false"),
        (FLOOR, X, "F*(1 + O(1/n))", "false"),
        (FLOOR, X, "F + O(1/sqrt(n))", "tight"),
        ("s^2/n + 1/n^2", N, "s^2/n*(1 + O(1/n))", "tight"),
        ("D/x + x*n + 1", X, "2*sqrt(D*n)*(1 + O(1/sqrt(n)))", "tight"),
        (FLOOR, X, "F + softO(1/sqrt(n))", "tight"),
        (FLOOR, X, "F + O(n^(-1/4))", "loose"),
        (FLOOR, X, "F + Theta(n^(-1/4))", "false"),
        (FLOOR, X, "F + 1/sqrt(n) + O(1/n)", "false"),
        (FLOOR, X, "F + 2/sqrt(n) + O(1/n)", "tight"),
        (FLOOR, X, "F + 3/sqrt(n) + O(1/n)", "loose"),
        (FLOOR, X, "F + C/sqrt(n) + O(1/n)", "tight"),
        (FLOOR, X, {"rate": "F + O(1/sqrt(n))", "tuning": {"x": "n^(-1/3)"}}, "false"),
        (FLOOR, X, {"rate": "F + O(1/sqrt(n))", "tuning": {"x": "n^(-1/2)"}}, "tight"),
        ("F + O(1/(n*x) + x)", X, "F + O(1/sqrt(n))", "tight"),
        ("F + O(1/(n*x) + x)", X, "F + 2/sqrt(n) + O(1/n)", "undecided"),
        ("2*sqrt(n) + n^(1/3)", N, "2*sqrt(n) + O(1)", "false"),
        ("2*sqrt(n) + n^(1/3)", N, "sqrt(4*n + O(1))", "false"),
        ("2*sqrt(n) + n^(1/3)", N, "min(n, 2*sqrt(n) + O(1))", "undecided"),
        ("x + 1/(n*x) + L/n", {**X, "require": "x <= 1/L"}, "2/sqrt(n) + O(1/n)", "tight"),
        (FLOOR, {**X, "require": "x <~ n^(-2/3)"}, "F + n^(-1/3) + O(1/n)", "undecided"),
        ("F", N, "F + 1/O(n)", "false"),
        ("F + 1/n", N, "F + 1/Omega(n)", "tight"),
        ("5*F + 1/sqrt(n)", N, "F + O(1/n)", "false"),
        ("(2*a + b)/n", N, "a/n + O(b/n)", "false"),
        ("L + sqrt(L*d/n) + d/n", {**N, "keep": "d, L"}, "L + O(d/n)", "false"),
        ("L + sqrt(L*d/n) + d/n", {**N, "keep": "d, L"}, "2*L + O(d/n)", "loose"),
        ("x - x^2/n", {**X, "goal": "max"}, "n/2 + O(1)", "false"),
        ("2/n", {**N, "target": "eps"}, {"complexity": "1/eps + O(1)"}, "undecided"),
        ("2/n", {**N, "target": "eps"}, {"complexity": "1 + O(1/eps)"}, "tight"),
    ],
)
def test_an_error_term_is_judged_beside_its_main_term(bound, entries, claim, verdict):
    assert judge(bound, entries, claim).verdict == verdict


def test_a_false_error_term_comes_with_the_right_one():
    assert plain(judge(FLOOR, X, "F + O(1/n)").counterexample.rate) == "F + O(n^(-1/2))"


@pytest.mark.parametrize(
    ("bound", "value"), [("x^2 - n*x", "-n^2/4"), ("exp(v*x^2/2 - n*x)", "exp(-n^2/(2*v))")]
)
def test_a_value_must_hold_at_small_scales_too(bound, value):
    assert judge(bound, {**X, "require": "x >= 1"}, {"value": value}).verdict == "false"


@pytest.mark.parametrize(
    ("bound", "entries", "claim", "verdict"),
    [
        ("log(1 + n^d)/n", D, "softO(d/n)", "tight"),
        ("log(1 + n^d)/n", D, "softO(sqrt(d)/n)", "false"),
        ("log(1 + n^d)/n + 1/n", D, "1/n + softO(d/n)", "tight"),
        ("log(n + 2^d)/n", D, "softO(d/n)", "tight"),
        ("log(1 + 2^n)", N, "softO(1)", "false"),
        ("log(binomial(2^n, k))", {**N, "assume": "k >= 1"}, "softO(1)", "false"),
        ("log(factorial(d))/n", {**D, "assume": "d >= 2"}, "softO(d/n)", "tight"),
        ("log(binomial(d, s))/n", SPARSE, "softO(s/n)", "tight"),
        ("sqrt(log(binomial(d, s))/n)", SPARSE, "softO(1/sqrt(n))", "false"),
        ("d*log(n/d)/n", {**D, "assume": "n >= 3*d"}, "softO(d*(log(n) - log(d))/n)", "tight"),
        ("softO(1/n)", N, "(log(n) - 1)/n", "tight"),
        ("n", N, "softO(n*ceil(log(n)))", "tight"),
        ("1/eps", {"scale": "1/eps"}, "softO(abs(log(eps))/eps)", "tight"),
        ("d^2/n", {**D, "assume": "1 <= d <= log(n)"}, "softO(1/n)", "tight"),
        ("d/n", {**D, "assume": "log(n) <= d"}, "softO(1/n)", "false"),
    ],
)
def test_only_a_gap_beyond_all_logs_refutes_a_soft_claim(bound, entries, claim, verdict):
    assert judge(bound, entries, claim).verdict == verdict


def test_compare_ignores_the_logs_inside_a_log():
    first, second = (symrates.build_problem(b, **D) for b in ("softO(d/n)", "log(1 + n^d)/n"))
    assert [region.better for region in symrates.compare(first, second).regions] == ["equal"]


@pytest.mark.parametrize(
    ("bound", "entries", "claim", "verdict"),
    [
        (
            "exp(-x/4) + x/n",
            X,
            {"rate": "log(n)/n", "tuning": {"x": "ceil(c*log(n))"}},
            "undecided",
        ),
        ("(3*d/n)^d", D, "(C*d/n)^d", "undecided"),
        ("1/n", N, "C/n^2", "false"),
        ("1/n", N, "log(C*n)/n^2", "false"),
        ("x + 1/(n*x)", X, {"rate": "C/sqrt(n)", "tuning": {"x": "c/n"}}, "false"),
    ],
)
def test_a_claim_is_false_only_for_all_values_of_its_own_constant(bound, entries, claim, verdict):
    assert judge(bound, entries, claim).verdict == verdict


@pytest.mark.parametrize(
    ("bound", "entries", "verdict"),
    [
        ("E/(1 - x) + 1/(n*x)", {"require": "x <= 1/2"}, "tight"),
        ("(1 + x)^4*E + 1/(n*x)", {}, "tight"),
        ("x + 1/(n*x) + 1/sqrt(n)", {}, "tight"),
        ("E + x + 1/(n*x)", {"require": "x >= 1"}, "undecided"),
        ("sqrt(E + 1/x + x/n)", {}, "undecided"),
        ("E + L*exp(x) + 1/(n*x)", {"keep": "E, L"}, "undecided"),
    ],
)
def test_a_fixed_part_inside_a_term_is_no_excess(bound, entries, verdict):
    assert judge(bound, X | entries, {"excess": "n^(-1/2)"}).verdict == verdict


def test_an_excess_no_smaller_than_the_rate_is_left_out():
    assert symrates.derive("E + sqrt(1 + x) + 1/(n*x)", **X).cases[0].excess is None


def test_an_excess_says_what_it_is_over():
    derivation = symrates.derive("s^2 + x^4 + 1/(n*x) + 1/sqrt(n)", **X)
    assert to_json(derivation)["cases"][0]["excess_over"] == "s^2 + n^(-1/2)"
    assert "n^(-4/5) over s^2 + n^(-1/2)" in str(derivation)


@pytest.mark.parametrize(
    ("bound", "assume", "claimed"),
    [("1/factorial(k)", "k >= 1", "2^(1 - k)"), ("binomial(n, k)", "1 <= k <= n", "2^(n - 1)")],
)
def test_only_whole_arguments_of_a_factorial_refute_a_claim(bound, assume, claimed):
    assert judge(bound, {"assume": assume}, {"at_most": claimed}).verdict != "false"
    example = judge(bound, {"assume": assume}, {"at_most": f"{claimed}/2"}).counterexample
    assert all(value.is_Integer for value in example.values.values())


@pytest.mark.parametrize(
    ("claim", "is_remarked"),
    [
        ("L*D^2/T^2 + sigma*D/sqrt(T)", True),
        ({"complexity": "sqrt(L*D^2/eps) + sigma^2*D^2/eps^2"}, True),
        ("sigma*D/sqrt(T)", False),
    ],
)
def test_a_term_of_lower_order_is_said_not_to_be_judged(claim, is_remarked):
    found = judge(SGD, STEP, claim)
    assert (found.verdict, "--keep D,L,sigma" in found.reason) == ("tight", is_remarked)


@pytest.mark.parametrize(
    ("bound", "require", "excess"),
    [
        ("E + s/(n*(1 - x)) + 1/(n^2*x)", "x <= 1/2", "Theta(1/n)"),
        ("E + F*(1 - x)^4 + 1/(n*(1 - x))", "x < 1", "n^(-4/5)"),
        ("1/n + max(x^2, 1/(n*x))", [], "n^(-2/3)"),
    ],
)
def test_an_excess_is_counted_over_the_typed_constant(bound, require, excess):
    assert judge(bound, {**X, "require": require}, {"excess": excess}).verdict == "tight"

import pytest
import sympy as sp
from engine_support import at, same

import symrates
from symrates.problem.plain import plain


def judge(claim, bound="x^(2*s) + 1/(n*x)", **entries):
    entries = {"tune": "x", "scale": "n", **entries}
    (judgement,) = symrates.check(bound, claims=[claim], **entries).claims
    return judgement


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ({"rate": "n^(-2*s/(2*s+1))", "tuning": {"x": "3*n^(-1/(2*s+1))"}}, "tight"),
        ({"rate": "n^(-2*s/(2*s+1))*log(n)"}, "loose"),
        ({"rate": "n^(-2*s/(2*s+1))/log(log(n))"}, "false"),
        ({"rate": "n^(-2/3)", "when": "s >= 1"}, "loose"),
        ({"rate": "n^(-2/3)", "when": "s = 1"}, "tight"),
        ({"rate": "n^(-2/3)", "when": "s >= 0.999"}, "false"),
        ({"rate": "n^(-2*s/(2*s+1))", "tuning": {"x": "n^(-1/3)"}}, "false"),
    ],
)
def test_verdicts(claim, verdict):
    assert judge(claim).verdict == verdict


def test_a_false_claim_gets_exact_values_the_term_and_the_right_rate():
    found = judge({"rate": "n^(-2/3)", "tuning": {"x": "n^(-1/3)"}}).counterexample
    (s,) = found.values.values()
    assert s.is_Rational and 0 < s < 1
    assert same(found.term.monomial, "x^(2*s)")
    assert same(found.rate, f"n^(-2*({s})/(2*({s}) + 1))")


def test_a_claim_that_fails_only_at_an_irrational_point():
    bound = "x + 1/(n*x) + log(n)*n^(-1/2 - (a^2 - 2)^2)"
    found = judge({"rate": "n^(-1/2)"}, bound).counterexample
    assert [sp.simplify(value - sp.sqrt(2)) for value in found.values.values()] == [0]


def test_a_tuning_that_breaks_a_condition_is_false_even_if_a_log_depends_on_it():
    claim = {"rate": "n^9", "tuning": {"x": "n"}}
    found = judge(claim, "x + log(1/x)/n", require="x <= 1/2").counterexample
    assert "breaks x <= 1/2" in found.reason


@pytest.mark.parametrize(
    ("bound", "order", "verdict"),
    [
        ("exp(-mu*x*n)/x + x", "2*log(n)/(mu*n)", "tight"),
        ("exp(-mu*x*n)/x + x", "log(n)/(mu*n)", "false"),
        ("exp(-mu*x*n)/x + x", "2*log(n)/n", "false"),
        ("x + n^2*(1 - x)^n/sqrt(x)", "7*log(n)/n", "tight"),
        ("x + n^2*(1 - x)^n/sqrt(x)", "3*log(n)/n", "false"),
    ],
)
def test_the_constant_in_an_exponential_counts(bound, order, verdict):
    claim = {"rate": "log(n)/n", "tuning": {"x": order}}
    assert judge(claim, bound, require="x <= 1/2").verdict == verdict


def test_a_root_of_a_squared_log_in_an_exponential():
    claim = {"rate": "log(n)^2", "tuning": {"x": "log(1/n)^2"}}
    assert judge(claim, "x", require="exp(-2*sqrt(x)) <= 1/n").verdict == "tight"


def test_a_missing_monomial_is_refuted_at_values_that_meet_assume():
    entries = {"keep": "B", "assume": "2 <= B <= n", "require": "x <= 1/2"}
    found = judge({"rate": "B^3/n"}, "x^(3/2)*sqrt(log(B)) + B^3/(n*x)", **entries).counterexample
    (kept,) = found.values.values()
    assert 2 <= at(kept, n=10**12) <= 10**12
    assert at(found.rate / found.claimed, n=10**60) > 1000


def test_a_tuning_of_some_symbols_leaves_the_others_free():
    entries = {"bound": "x + y + 1/(n*x*y)", "tune": ["x", "y"]}
    assert judge({"rate": "n^(-1/3)", "tuning": {"x": "n^(-1/3)"}}, **entries).verdict == "tight"
    assert judge({"rate": "n^(-1/3)", "tuning": {"x": "n^(-1/2)"}}, **entries).verdict == "false"


def test_a_tuning_of_some_symbols_counts_up_to_constants():
    entries = {"bound": "1/x + y + 1/(n*y)", "tune": ["x", "y"], "require": "x <= 1/2"}
    assert judge({"rate": "1", "tuning": {"x": "1"}}, **entries).verdict == "tight"


def test_a_value_that_a_power_cannot_take_makes_no_claim_loose():
    claim = {"when": "d <= 1", "rate": "n^(-2)"}
    assert judge(claim, "min(n^(-2^d), n^(-2)) + x").verdict != "loose"


def test_a_tuning_that_makes_a_difference_small():
    claim = {"rate": "1/n", "tuning": {"x": "1 - 1/n"}}
    assert judge(claim, "1/n + (1 - x)", require="x <= 1").verdict != "false"
    claim = {"rate": "1/n", "tuning": {"x": "n - 1"}}
    assert judge(claim, "1/x + 1/(n - x)", require="x < n").verdict == "false"


@pytest.mark.parametrize("fact", ["log(d) <= log(n)/2", "1/(1 + sqrt(n)/d) <= 1/2"])
def test_no_counterexample_lies_outside_assume(fact):
    assert judge({"rate": "n^(-1/4)"}, "x + d/(n*x)", keep="d", assume=fact).verdict != "false"


@pytest.mark.parametrize("when", ["d < n", "d <= n/2"])
def test_a_claim_is_not_judged_where_its_condition_fails_by_a_constant(when):
    claim = {"when": when, "rate": "1/log(n)"}
    assert judge(claim, "x + d/(n*x)", define={"d": "n^g"}).verdict == "loose"


@pytest.mark.parametrize("bound", ["x^(2^(2^(2^d))) + 1/(n*x)", "(1 - x)^n + x^d"])
def test_values_that_cannot_be_worked_out_do_not_stop_the_check(bound):
    claim = {"rate": "1/n", "tuning": {"x": "1"}}
    assert judge(claim, bound, assume="d >= 5", require="x <= 1").verdict in ("false", "undecided")


def test_kept_symbols_that_need_a_constant_together():
    entries = {"keep": ["s", "d"], "assume": "2 <= s <= d <= n"}
    assert judge({"rate": "1"}, "x + s*d/(n*x*s)", **entries).verdict == "loose"


@pytest.mark.parametrize("order", ["1 - 1/n", "n/(n + 1)", "exp(-1/n)"])
def test_a_tuning_that_nearly_reaches_a_pole(order):
    claim = {"rate": "1", "tuning": {"x": order}}
    assert judge(claim, "1/(1 - x^2) + 1/(n*x)", require="x < 1").verdict != "tight"


def test_claims_where_there_is_no_rate():
    assert judge({"rate": "1"}, "x/n").verdict == "loose"
    assert judge({"rate": "1"}, "x", require=["x <= 1", "x >= n"]).verdict == "false"
    assert judge({"rate": "1"}, "x - 1/(x - n)").verdict == "undecided"


def test_a_claim_on_the_feasible_side_of_a_kept_symbol():
    entries = {"keep": "A", "require": ["x >= 1", "x <= A"]}
    assert judge({"rate": "1/A", "when": "A >= 1"}, "1/x", **entries).verdict == "tight"
    assert judge({"rate": "1/A"}, "1/x", **entries).verdict == "false"


def test_set_leaves_out_the_claims_that_it_excludes():
    result = symrates.check(symrates.load("improved"), set={"r": "3/4"})
    assert [(j.claim.when.text, j.verdict) for j in result.claims] == [("r > 1/2", "tight")]
    with pytest.raises(symrates.InputError, match="claim 1: no values meet"):
        judge({"rate": "1", "when": "s > 2"}, assume="s < 1")


def problem(bound, **entries):
    return symrates.build_problem(bound, **{"tune": "x", "scale": "n", **entries})


def test_compare_splits_where_the_rates_cross():
    result = symrates.compare(problem("x + 1/(n*x)"), problem("x^s + 1/(m*x)", scale="m"))
    regions = {plain(region.when): region.better for region in result.regions}
    assert regions == {"s < 1": "first", "s = 1": "equal", "s > 1": "second"}


def test_compare_needs_a_name_to_mean_one_thing():
    with pytest.raises(symrates.InputError, match="d has a value in only one"):
        symrates.compare(problem("x + 1/(n*x^d)", set={"d": 2}), problem("x + 1/(n*x^d)"))


def test_uniform_bounds_may_not_be_comparable():
    first, second = problem("L*x + 1/(n*x)", keep="L"), problem("L^2*x + 1/(n*x)", keep="L")
    assert [region.better for region in symrates.compare(first, second).regions] == ["neither"]


@pytest.mark.parametrize(
    ("rate", "verdict"),
    [
        ("sigma^2*log(n)/(mu^2*n)", "tight"),
        ("log(n)/n", "tight"),
        ("mu^5*log(n)/(sigma^2*n)", "false"),
        ("sigma^2*log(n)/(mu*n)", "false"),
    ],
)
def test_a_claim_is_judged_in_each_constant_that_it_names(rate, verdict):
    assert judge({"rate": rate}, "exp(-mu*x*n)*D^2 + x*sigma^2/mu").verdict == verdict


def test_a_constant_that_when_ties_to_the_scale_is_kept():
    assert judge({"rate": "n^(-1/2)", "when": "d <= n"}, "x + d/(n*x)").verdict == "false"
    assert judge({"rate": "sqrt(d/n)", "when": "d <= n"}, "x + d/(n*x)").verdict == "tight"


def test_a_parameter_as_a_factor_is_not_called_tight():
    assert judge({"rate": "s*n^(-2*s/(2*s + 1))"}).verdict == "undecided"


def test_a_claimed_tuning_must_have_a_value():
    claim = {"rate": "1/n", "tuning": {"x": "2/L"}}
    found = judge(claim, "1/(n*x*(2 - L*x))", require="x <= 2/L")
    assert found.verdict == "false" and "no value" in found.counterexample.reason


def test_a_tuning_with_numbers_is_held_to_them():
    claim = {"rate": "log(n)/n", "tuning": {"x": "log(n)/(100*n)", "y": "log(n)"}}
    found = judge(claim, "exp(-y) + x", tune="x, y", require="y <= x*n")
    assert found.verdict == "false"
    assert found.counterexample.reason.endswith("breaks y <= x*n; it works only times a constant")


def test_an_order_that_works_only_times_a_constant_is_tight_and_says_so():
    found = judge({"rate": "1", "tuning": {"x": "1"}}, "1/x", require="x <= 1/2")
    assert found.verdict == "tight" and "only times a suitable constant" in found.reason


@pytest.mark.parametrize(
    ("when", "verdict"),
    [("s >= 0", "undecided"), ("s > -1", "undecided"), ("s <= 5", "undecided"), ("s > 0", "tight")],
)
def test_a_when_that_reaches_outside_the_domain(when, verdict):
    assert judge({"rate": "n^(-2*s/(2*s + 1))", "when": when}, assume="s <= 2").verdict == verdict


def test_whether_one_expression_is_at_most_a_multiple_of_another():
    entries = {"bound": "sqrt(a*b) + b", "tune": None, "scale": None}
    assert judge({"rate": "a + b"}, **entries).verdict == "loose"
    assert judge({"rate": "b"}, **entries).verdict == "false"


@pytest.mark.parametrize(
    ("key", "entries", "right", "wrong"),
    [
        ("cost", {"cost": "x"}, "sqrt(n)", "n^(1/3)"),
        ("complexity", {"target": "eps"}, "eps^(-2)", "1/eps"),
        ("excess", {}, "1/n", "n^(-2)"),
    ],
)
def test_further_claims(key, entries, right, wrong):
    entries |= {"bound": "1/x + 1/sqrt(n)", "require": "x <= n"}
    assert judge({key: right}, **entries).verdict == "tight"
    assert judge({key: wrong}, **entries).verdict == "false"

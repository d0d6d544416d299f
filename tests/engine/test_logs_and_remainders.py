"""Logs that a tuning could make vanish, Euler's number, and differences that cancel near 0."""

import mpmath
import pytest
import sympy as sp

import symrates
from symrates.certificate.checker import verify
from symrates.problem.plain import plain


def problem(bound, **entries):
    return symrates.build_problem(bound, **{"tune": "x", "scale": "n", **entries})


def rate_of(bound, **entries):
    derivation = symrates.derive(problem(bound, **entries))
    verify(derivation)
    (case,) = derivation.cases
    return plain(case.rate)


def notes_on(bound, **entries):
    return symrates.derive(problem(bound, **entries)).problem.notes


def judged(bound, claim, **entries):
    (judgement,) = symrates.check(problem(bound, claims=[claim], **entries)).claims
    return judgement


@pytest.mark.parametrize(
    ("bound", "far"),
    [
        ("sqrt(log(x)/x) + x/n", "x >= 3"),
        ("x*log(1/x) + 1/(n*x)", "x <= 1/3"),
        ("x*sqrt(log(1/x)) + 1/sqrt(n*x)", "x <= 1/3"),
        ("min(1, sqrt(log(x)/x)) + x/n", "x >= 3"),
        ("sqrt(log(x)/2^x) + x/n", "x >= 3"),
        ("x*log(n/x)/n + 1/x^2", "x <= n/3"),
        ("sqrt(log(e*x)/x) + x/n", "x >= 1"),
        ("sqrt((1 + log(x))/x) + x/n", "x >= 1"),
        ("sqrt(log(log(x))/x) + x/n", "x >= 3"),
        ("x*log(log(1/x)) + 1/(n*x)", "x <= 1/3"),
        ("sqrt(log(log2(x))/x) + x/n", "x >= 3"),
        ("sqrt(log(1 + log(x))/x) + x/n", "x >= 3"),
        ("log(x)*log(log(x))/x + x/n", "x >= 3"),
        ("log(log(x))/log(x) + x/n", "x >= 3"),
        ("sqrt(log(log(x))/log(x)) + x/n", "x >= 3"),
        ("-x*log(x) + 1/(n*x)", "x <= 1/3"),
        ("x*sqrt(-log(x)) + 1/(n*x)", "x <= 1/3"),
        ("x*(1 - log(x)) + 1/(n*x)", "x <= 1/3"),
        ("ceil(log2(x))/x + x/n", "x >= 3"),
        ("log(x - 1)/x + x/n", "x >= 3"),
        ("log(x!)/x^2 + x/n", "x >= 3"),
        ("sqrt(log(x)/x) + 1 - exp(-x/n)", "x >= 3"),
    ],
)
def test_a_log_with_no_range_is_large(bound, far):
    assert rate_of(bound) == rate_of(bound, require=far)
    assert "is taken to be at least 1" in notes_on(bound)[0]
    assert not notes_on(bound, require=far)


def test_a_sum_of_logs_does_not_vanish_with_a_kept_symbol():
    bound = "sqrt((log(log(x)) + log(1/delta))/x) + x/n"
    assert rate_of(bound) == "(log(log(n))/n)^(1/3)"
    assert "log(log(" in rate_of(bound, keep="delta")


@pytest.mark.parametrize(
    ("bound", "added", "rate"),
    [
        ("r(n)", "sqrt(log(x)/x) + x/n", "(log(n)/n)^(1/3)"),
        ("r(n) + x/n", "sqrt(log(log(x))/x)", "(log(log(n))/n)^(1/3)"),
        ("sqrt(log(x))*r(n) + x/n", "1/x", "log(n)^(1/4)/sqrt(n)"),
    ],
)
def test_a_log_in_or_beside_a_recursion_is_large(bound, added, rate):
    assert rate_of(bound, recursion=[f"r(t+1) <= r(t)/2 + {added}", "r(0) <= 1"]) == rate


def test_a_log_beside_a_growing_term_may_be_negative():
    with pytest.raises(symrates.Undecided, match="negative"):
        symrates.derive(problem("x*(log(n) + log(1/x))/n + 1/x"))
    with pytest.raises(symrates.InputError, match="vanish"):
        symrates.derive(problem("sqrt(x*(log(n) + log(1/x))/n) + 1/x"))


def test_optimize_refuses_the_zero_of_an_iterated_log():
    with pytest.raises(symrates.InputError, match=r"log\(log\(x\)\) vanish"):
        symrates.optimize(problem("sqrt(log(log(x))/x) + x/n"), set={"n": 1000})


def test_optimize_takes_a_log_beside_an_index():
    bound = "sum(sqrt((t + log(x))/x), t, 1, n)/n + x/n"
    assert symrates.optimize(problem(bound, require="x >= 1/100"), set={"n": 100}).tuning


def test_an_iterated_log_is_not_negative_at_the_end_of_its_range():
    assert rate_of("log(log(x))/x + x/n", require="x >= 2") == "sqrt(log(log(n))/n)"
    with pytest.raises(symrates.InputError, match="vanish"):
        symrates.optimize(problem("log(log(x))/x + x/n", require="x >= 2"), set={"n": 1000})


def test_a_log_in_a_condition_is_large():
    assert rate_of("x", require="log(log(x))/x <= 1/n") == "n*log(log(n))"
    assert rate_of("x", require="log(x)/x <= 1/n") == "n*log(n)"
    assert rate_of("x", require="sqrt(log(x)/x) <= 1/n") == "n^2*log(n)"


def test_nested_searches_for_a_share_end():
    claim = {"at_most": "sqrt(2*V*log(N)) + log(N)/3"}
    read = problem("log(N)/x + (exp(x) - 1 - x)*V/x", scale=None, claims=[claim])
    assert symrates.check(read, timeout=4).claims[0].verdict != "false"


def test_a_range_that_ends_at_the_zero_of_a_log_is_ambiguous():
    ranged = {"require": "1 <= x <= n"}
    for call in (symrates.derive, lambda p: symrates.optimize(p, set={"n": 1000})):
        with pytest.raises(symrates.InputError, match=r"can make log\(n/x\) vanish"):
            call(problem("x*log(n/x) + n/x", **ranged))
    assert rate_of("x*max(0, log(n/x)) + n/x", **ranged) == "1"
    assert rate_of("x*max(1, log(n/x)) + n/x", **ranged) == "sqrt(n*log(n))"
    assert rate_of("x*log(n/x) + n/x + x", **ranged) == "sqrt(n*log(n))"


def test_a_log_whose_zero_is_meant_stays():
    assert not notes_on("(n*log(1/x) + 1)/(1 - x)", require="x < 1")
    assert not notes_on("x*log(1/x)", goal="max")
    assert rate_of("x*log(x)^2 + 1/n", require="1/2 <= x <= 2") == "1/n"


@pytest.mark.parametrize(
    ("bound", "entries"),
    [
        ("x^2*log(1/x) + 1/(n*x)", {"require": "x < 1"}),
        ("sqrt(log(x)/x) + 1/n", {"require": "x >= 1", "cost": "x"}),
        ("x + (n - x)*sqrt(log(x)/x)", {"require": "1 <= x <= n/2"}),
        ("log(x)^2/x + x/n", {}),
        ("(1 + log(x))^2/x + x/n", {}),
        ("sqrt(log(log(x))/x) + x/n", {"require": "x >= exp(1)"}),
        (
            "r(n)",
            {
                "require": "x <= 1",
                "recursion": ["r(t+1) <= (1-x)*r(t) + x^2*log(1/x)", "r(0) <= 1"],
            },
        ),
        ("x^2*abs(log(x)) + 1/(n*x)", {}),
        ("f(x) + x/n", {"define": {"f(y)": "sqrt(log(y)/y)"}}),
    ],
)
def test_the_zero_of_a_log_is_not_taken_unasked(bound, entries):
    with pytest.raises(symrates.InputError, match="vanish"):
        symrates.derive(problem(bound, **entries))


def test_a_shifted_log_is_large_and_a_rising_factorial_stays():
    assert notes_on("sqrt(log(2*x - 1)/x) + x/n")
    assert rate_of("log(x!)/x + 1/(x*n)", require="x >= 1") == "1/n"


def test_a_large_log_keeps_its_domain():
    assert rate_of("sqrt(x*log(n^(1/4)/x)/n) + 1/x") == "n^(-1/4)"
    assert rate_of("x*log(p/x)/n + 1/x") == "1"


def test_a_log_of_a_large_log_does_not_vanish():
    assert judged("log(x)*log(log(x))/x + x/n", {"rate": "1/n"}).verdict == "false"


def test_a_claimed_tuning_may_choose_the_zero():
    assert judged("n*x*log(x)^2 + 1/x", {"rate": "1", "tuning": {"x": "1"}}).verdict == "tight"


def test_only_the_case_at_the_zero_is_lost():
    with pytest.raises(symrates.Undecided, match="vanish") as stop:
        symrates.derive(problem("sqrt(log(d*x)/x) + x/n", require="x >= 1", assume="d >= 1"))
    assert [plain(case.rate) for case in stop.value.derivation.cases] == ["(log(n)/n)^(1/3)"]


def test_a_large_log_refutes_no_constant():
    claim = {"at_most": "(1 + sqrt(log(n)))/n^(1/3)"}
    for own in (claim, claim | {"tuning": {"x": "n^(2/3)"}}):
        assert judged("sqrt(log(x)/x) + x/n", own, assume="n >= 2").verdict != "false"


def test_a_log_stays_as_typed_at_a_fixed_size():
    read = problem("x*log(d/x)/n + 1/x", require="1 <= x <= s")
    best = symrates.optimize(read, set={"d": 100, "s": 50, "n": 10000})
    assert best.bound == pytest.approx(50 * float(mpmath.log(2)) / 10000 + 1 / 50)


@pytest.mark.parametrize(
    ("factor", "claimed", "verdict"),
    [
        ("(e - 1)", "2.63", "tight"),
        ("(e - 1)", "2.62", "false"),
        ("(1 - 1/e)", "1.6", "tight"),
        ("exp(2)", "2*e", "tight"),
        ("2*e", "5", "undecided"),
        ("(1 + e)", "2*sqrt(e)", "false"),
    ],
)
def test_eulers_number_is_no_free_constant(factor, claimed, verdict):
    claim = {"at_most": f"{claimed}/sqrt(n)"}
    assert judged(f"{factor}*x + 1/(n*x)", claim).verdict == verdict


def test_an_e_in_the_place_of_an_epsilon_is_not_eulers_number():
    for factor in ("1 + e", "3/2 + e/2"):
        assert judged("x + 1/(n*x)", {"at_most": f"({factor})/sqrt(n)"}).verdict == "undecided"


def test_an_e_in_an_exponent_may_count_edges():
    assert [x.name for x in problem("x*n^((v - 2)/(e - 1)) + 1/x").parameters] == ["e", "v"]


def test_an_e_with_a_role_is_a_symbol():
    claim = {"at_most": "2.63/sqrt(n)"}
    assert judged("(e - 1)*x + 1/(n*x)", claim, constant="e").verdict == "false"


@pytest.mark.parametrize(
    "remainder",
    ["exp(x) - 1 - x", "exp(-x) - 1 + x", "x - log(1 + x)", "(1 + x)*log(1 + x) - x"],
)
@pytest.mark.parametrize("weights", [("1", "n"), ("n", "1"), ("1/n", "1")])
def test_a_taylor_remainder_has_the_rate_that_mpmath_finds(remainder, weights):
    bound = "{}/x + {}*({})".format(*weights, remainder)
    x, n = sp.symbols("x n")
    value = sp.lambdify([x, n], sp.sympify(bound), "mpmath")
    rate = sp.lambdify([n], sp.sympify(rate_of(bound)), "mpmath")
    with mpmath.workdps(120):
        grid = [mpmath.mpf(2) ** (k / 4) for k in range(-200, 40)] + [*range(1, 120)]
        grid += [] if "exp(x)" in remainder else [mpmath.mpf(2) ** k for k in range(10, 90)]
        for size in (mpmath.mpf(10) ** 6, mpmath.mpf(10) ** 40):
            assert 1 / 3 < min(value(t, size) for t in grid) / rate(size) < 3


def test_a_wrong_power_of_the_horizon_is_refuted_as_the_discount_tends_to_one():
    bound = "x/(1 - g)^2 + 1/(n*x*(1 - g))"
    (value,) = judged(bound, "1/((1 - g)*sqrt(n))").counterexample.values.values()
    assert plain(value) == "1 - 1/C"
    assert judged(bound, "1/sqrt((1 - g)^3*n)").verdict == "tight"


def test_a_log_over_a_tuned_log_is_positive():
    read = problem("log(K)/log(1 + x) + x*n")
    assert [plain(fact.value) for fact in read.implied] == ["K > 1"]


@pytest.mark.parametrize(
    ("condition", "binds"),
    [
        ("log(1 + x) >= x/2", False),
        ("exp(x) <= 1 + 2*x", False),
        ("exp(x) <= 1 + 2*x + 1/n", False),
        ("exp(x) - 1 <~ x", False),
        ("exp(n*x) <= 1 + 2*n*x", True),
        ("exp(x) <= 1 + 1/n", True),
    ],
)
def test_a_condition_does_not_bind_just_because_its_sides_share_their_order(condition, binds):
    (case,) = symrates.derive(problem("1/x + x*n", require=condition)).cases
    assert bool(case.binding) == binds


@pytest.mark.parametrize(
    ("bound", "require", "terms"),
    [
        ("log(x)/x + x/n", "x >= 3", {"log(x)/x", "x/n"}),
        ("log(log(x))/x + x/n", "x >= 3", {"log(log(x))/x", "x/n"}),
        ("1/(n*x) + exp(x) - 1", [], {"x", "1/(n*x)"}),
        ("1/(n*x) + x*exp(x) - 1/n^2", [], {"x*exp(x)", "1/(n*x)"}),
        ("(1 - x)^n/n + x", "x <= 1", {"(1 - x)^n/n", "x"}),
        ("(1 + x)^n/n + 1/(n^2*x)", [], {"(x + 1)^n/n", "1/(n^2*x)"}),
    ],
)
def test_the_balance_shows_no_estimate_in_place_of_a_term(bound, require, terms):
    (case,) = symrates.derive(problem(bound, require=require)).cases
    assert {plain(term.monomial) for term in case.balance} == terms


@pytest.mark.parametrize(
    "difference",
    [
        "1 - sqrt(1 - x)",
        "1/(1 - x)^2 - 1",
        "(1 + x)^s - 1",
        "(exp(x) - 1)/x - 1",
        "sqrt((1 + x)/(1 - x)) - 1",
    ],
)
def test_a_difference_of_the_first_order_needs_no_brackets(difference):
    assert rate_of(f"{difference} + 1/(n*x)", require="x < 1") == "n^(-1/2)"


@pytest.mark.parametrize(
    ("condition", "rate"),
    [
        ("exp(x) <= 1 + x + x^2", "n^(-1/2)"),
        ("exp(x) <= 1 + x + (e - 2)*x^2", "n^(-1/2)"),
        ("1 - exp(-L*x) >= L*x/2", "n^(-1/2)"),
        ("exp(n*x) <= 1 + n*x + (n*x)^2", "1"),
    ],
)
def test_a_taylor_bound_as_a_condition_holds_only_for_small_exponents(condition, rate):
    assert rate_of("x + 1/(n*x)", require=condition) == rate


@pytest.mark.parametrize(
    "remainder", ["exp(x) - 1 - x", "x - log(1 + x)", "(1 + x)*log(1 + x) - x", "cosh(x) - 1"]
)
def test_a_remainder_in_a_condition_is_inverted(remainder):
    assert rate_of("x", require=f"n*({remainder}) >= 1") == "n^(-1/2)"
    assert rate_of("1/x", require=f"{remainder} <= 1/n") == "sqrt(n)"


def test_bennetts_inequality_is_inverted_in_both_regimes():
    read = problem("x", require="n*((1 + x)*log(1 + x) - x) >= L", keep="L")
    (case,) = symrates.derive(read).cases
    rate = sp.lambdify(sp.symbols("n L"), sp.sympify(plain(case.rate)), "mpmath")
    with mpmath.workdps(60):
        for level in (mpmath.mpf(10) ** k for k in range(-30, 31, 10)):
            root = mpmath.findroot(
                lambda x, level=level: ((1 + x) * mpmath.log1p(x) - x) / level - 1,
                (rate(1, level) / 4, rate(1, level) * 4),
                solver="anderson",
            )
            assert 1 / 3 < root / rate(1, level) < 3


@pytest.mark.parametrize(
    ("bound", "rate"),
    [("cosh(x) - 1 + 1/(n*x)", "n^(-2/3)"), ("(n*log(cosh(x)) + log(2))/x", "sqrt(n)")],
)
def test_a_cosh_is_quadratic_near_0(bound, rate):
    assert rate_of(bound) == rate


def test_advanced_composition_allows_a_root_of_the_number_of_rounds():
    budget = "sqrt(2*n*log(1/delta))*x + n*x*(exp(x) - 1) <= eps"
    assert rate_of("x", goal="max", require=budget, assume="delta < 1") == "n^(-1/2)"


def test_no_case_splits_on_the_larger_of_two_numbers():
    cases = symrates.derive(problem("x + 1/(n*x)", require="log(max(x, 2, exp(1))) <= 1")).cases
    assert [case.when for case in cases] == [sp.true]


def test_no_tuning_is_a_term_of_the_sequence():
    recursion = ["r(t + 1) <= r(t)/2 + 1", "r(0) <= 1"]
    with pytest.raises(symrates.Undecided, match="may be 0 or negative"):
        symrates.derive(problem("(r(n) + log(x))/x + x/n", recursion=recursion))


@pytest.mark.parametrize(
    ("bound", "require", "rate"),
    [
        ("(exp(x) - 1) + x + 1/(n*x)", None, "n^(-1/2)"),
        ("exp(x) - 1 - x + x^3 + 1/(n*x)", None, "n^(-2/3)"),
        ("exp(x) - x + 1/(n*x)", "exp(x) > x", "1"),
        ("2^(-s*x)", "d*(2^x + 1) <= n", "n^(-s)"),
        ("1/(sqrt(1 + x) - x) + 1/(n*x)", "sqrt(1 + x) - x >= 1/2", "1"),
    ],
)
def test_a_difference_keeps_its_order_beside_other_terms(bound, require, rate):
    assert rate_of(bound, require=require) == rate


@pytest.mark.parametrize(
    "bound", ["x*log(n) - x*log(x) + sqrt(n)/x", "x*(log(n) - log(x)) + sqrt(n)/x"]
)
def test_a_log_that_is_taken_off_another_may_be_positive(bound):
    with pytest.raises(symrates.Undecided, match="may be 0 or negative"):
        symrates.derive(problem(bound))


def test_a_tuning_just_beside_the_zero_counts_as_the_zero():
    with pytest.raises(symrates.InputError, match=r"make log\(x\) vanish"):
        symrates.derive(problem("sqrt(log(x)/x) + 1 - (1 - 1/n)^x", require="x >= 1"))


@pytest.mark.parametrize(
    ("bound", "limit"),
    [("x*exp(-x) + x/n", "x → 0"), ("x^2*exp(-x) + sqrt(x/n)", "x → 0"), ("n/x", "x → ∞")],
)
def test_an_infimum_of_0_says_where_the_tuning_goes(bound, limit):
    assert f"that is as {limit};" in str(symrates.derive(problem(bound)))

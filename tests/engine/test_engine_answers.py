"""Small bounds whose answers are known by hand, one kind of structure each."""

import copy
import gc
import pickle
import time

import pytest
import sympy as sp
from engine_support import at, cases_at, derive, same, tuning, undecided

import symrates
from symrates.problem.plain import plain

# bound, further entries, rate, tuning of x (None where it is not unique)
RATES = [
    ("x^4 + 1/(n*x) - 1/n", {}, "n^(-4/5)", "n^(-1/5)"),
    ("floor(x)/n + 1/x", {}, "n^(-1/2)", "n^(1/2)"),
    ("1/x + 4/(n - x)", {"require": "1 <= x < n"}, "1/n", "n"),
    ("x^(2^s) + 1/(n*x^sqrt(2))", {}, "n^(-2^s/(2^s + sqrt(2)))", "n^(-1/(2^s + sqrt(2)))"),
    ("x^2 + log(1/x)/(n*x)", {}, "(log(n)/n)^(2/3)", "(log(n)/n)^(1/3)"),
    ("x^2 + log(x)^2/(n*x)", {}, "(log(n)^2/n)^(2/3)", "(log(n)^2/n)^(1/3)"),
    ("x*log((n + 1)/n) + 1/x", {}, "n^(-1/2)", "n^(1/2)"),
    ("x + log(n)^5/log(x)", {"require": "x >= 3"}, "log(n)^5/log(log(n))", None),
    ("x + n/log(log(x))", {"require": "x >= 3"}, "n/log(log(n))", None),
    ("2^(-2*x*s) + 2^(x*d)/n", {}, "n^(-2*s/(2*s + d))", "log(n)/((2*s + d)*log(2))"),
    ("4^(-x) + x*2^x/n", {"require": "x >= 1"}, "(log(n)/n)^(2/3)", "log(n/log(n))/(3*log(2))"),
    ("exp(-a*x) + exp(b*x)/n", {}, "n^(-a/(a + b))", "log(n)/(a + b)"),
    ("rho^x + x/n", {"assume": "rho < 1"}, "log(n)/n", "log(n)/log(1/rho)"),
    ("(1 - mu*x)^n + x", {"require": "x <= 1/(2*mu)"}, "log(n)/n", "log(n)/(mu*n)"),
    ("(1 - x)^n + 1/(n*x)", {"require": "x <= 1/2"}, "1/n", "1/2"),
    ("x + log(1 + d)/(n*x)", {"keep": "d", "assume": "d >= 1"}, "sqrt(log(1 + d)/n)", None),
    ("x + 1/(n*x*(1 + B))", {"keep": "B", "assume": "B <= 1/2"}, "n^(-1/2)", "n^(-1/2)"),
    ("(exp(x) - 1)*n + 1/x", {}, "n^(1/2)", None),
    ("1/(1 - exp(-x)) + x*n", {}, "n^(1/2)", "n^(-1/2)"),
    ("x + exp(-n/L) + 1/(n*x)", {}, "n^(-1/2)", "n^(-1/2)"),
    ("x", {"scale": "1/eps", "require": "1/sqrt(x) <= eps"}, "eps^(-2)", "eps^(-2)"),
    ("L*x + 1/(n*x)", {"keep": "L", "require": "x <= 1"}, "sqrt(L/n) + 1/n", None),
    ("L*x + M/x", {"keep": ["L", "M"], "scale": None}, "sqrt(L*M)", "sqrt(M/L)"),
    ("min(L*x + 1/(n*x), d/n)", {"keep": ["L", "d"]}, "min(sqrt(L/n), d/n)", None),
    ("x + 1/(n*x*(K + M))", {"keep": ["K", "M"]}, "min((K*n)^(-1/2), (M*n)^(-1/2))", None),
    ("K*log(K)*x + 1/(x*n)", {"keep": "K", "assume": "K >= 2"}, "sqrt(K*log(K)/n)", None),
]


@pytest.mark.parametrize(("bound", "entries", "rate", "order"), RATES, ids=[r[0] for r in RATES])
def test_rate_and_tuning(bound, entries, rate, order):
    (case,) = derive(bound, **entries).cases
    assert same(case.rate, rate)
    assert order is None or same(tuning(case).order, order)


@pytest.mark.parametrize(
    ("bound", "entries"),
    [
        ("x/n", {}),
        ("1/log(x)", {"require": "x >= 2"}),
        ("exp(-x)", {}),
        ("L*x", {"keep": "L"}),
    ],
)
def test_no_positive_infimum(bound, entries):
    (case,) = derive(bound, **entries).cases
    assert (case.outcome, case.rate) == ("vanishing", None)


def test_feasible_then_pinched_then_infeasible():
    derivation = derive("x + 1/(n*x)", require=["x <= n^(-a)", "x >= n^(-1/2)"])
    assert [(plain(c.when), c.outcome) for c in derivation.cases] == [
        ("a <= 1/2", "rate"),
        ("a > 1/2", "infeasible"),
    ]


def test_feasibility_that_depends_on_a_kept_symbol():
    derivation = derive("x + 1/(n*x)", keep="M", require=["x <= M", "x >= 1/n"])
    assert [case.outcome for case in cases_at(derivation, n=100, M=1)] == ["rate"]
    assert [case.outcome for case in cases_at(derivation, n=100, M="1/1000")] == ["infeasible"]


# An exponent or a coefficient vanishes on the boundary, where the answer is of another kind.
@pytest.mark.parametrize(
    ("bound", "entries", "point", "beta"),
    [
        ("(x/n + y)^a", {"tune": ["x", "y"], "assume": "a >= 0"}, {"a": 0}, 0),
        ("(x/n + x^2)^(a - 1)", {"assume": "a >= 1"}, {"a": 1}, 0),
        ("x^(b - 1/2) + a^2/(x*n)", {"assume": ["a > -1", "b >= 0"]}, {"a": 0, "b": "1/2"}, 0),
        ("x^(1 - a) + min(x*n^a, n^(-a/2))", {"assume": "a >= 1"}, {"a": 1}, 0),
        ("x^(-a)/(x^(-2*a)*n + 1) + x^(a - 1/2)/n", {"assume": "a >= 1/2"}, {"a": "1/2"}, 1),
    ],
)
def test_boundaries_get_their_own_answer(bound, entries, point, beta):
    for case in cases_at(derive(bound, **entries), **point):
        assert case.outcome == "rate"
        assert at(case.beta, **point) == beta


def test_a_condition_that_no_rescaling_meets_on_a_boundary():
    derivation = derive("1/x + x/n", assume="b >= 0", require="2 <= x^b")
    assert [case.outcome for case in cases_at(derivation, b=0)] == ["infeasible"]
    assert [case.outcome for case in cases_at(derivation, b=1)] == ["rate"]


@pytest.mark.parametrize(
    ("bound", "condition", "beta"),
    [
        ("x + 1/(n*x)", "x - 1 >= 0", 0),
        ("x + 1/(n*x)", "log(x) >= 0", 0),
        ("x + 1/(n*x)", "x*log(x) > 0", 0),
        ("1/x + x/n", "1 - 2*L*x >= 0", 0),
        ("1/x + x/n", "x*(1 - L*x) > 0", 0),
        ("1/x", "n - x >= 0", 1),
        ("1/x", "x - n = 0", 1),
        ("1/x + x/n", "exp(x) - 1 <= 1/n", -1),
        ("x", "log(1 + x) >= log(1 + 1/n)", 1),
        ("x + 1/(n*x)", "log(1 + x) >= 1", 0),
        ("x", "exp(-n*x) <= 1/20", 1),
        ("x", "1 - exp(-n*x) >= 0.95", 1),
        ("x + 1/(n*x)", "floor(x) >= 0", "1/2"),
        ("1/x + x/n", "log(x/n) = 0", 0),
        ("1/x + x/n", "log(x) >= 0.9*log(n)", "1/10"),
        ("1/x + x/n", "x + n <= n + 1", 0),
    ],
)
def test_a_condition_counts_however_it_is_arranged(bound, condition, beta):
    (case,) = derive(bound, require=condition).cases
    assert case.beta == sp.Rational(beta)


@pytest.mark.parametrize("fact", ["d <= n", "n - d >= 0", "log(n/d) >= 0", "d*(n - d) > 0"])
def test_so_does_an_assumption(fact):
    (case,) = derive("x + d/(n*x) + 1", keep="d", assume=fact).cases
    assert case.rate == 1


def test_a_difference_of_kept_symbols_in_a_condition_stays_whole():
    (case,) = derive("1/x", keep="d", assume="d < n", require="x <= n - d").cases
    assert same(case.rate, "1/(n - d)")


def test_zero_is_at_most_zero():
    derivation = derive("1/x + x/n", assume=["s >= 0", "t >= 0"], require="s*x <= t*n")
    assert {case.outcome for case in cases_at(derivation, s=0, t=0)} == {"rate"}
    assert {case.outcome for case in cases_at(derivation, s=1, t=0)} == {"infeasible"}


def test_a_condition_with_nothing_left_to_tune_is_taken_literally():
    (case,) = derive("x + 1/(n*x)", require="10*x/x <= 1/2").cases
    assert case.outcome == "infeasible"


def test_a_log_that_lives_on_an_irrational_boundary():
    derivation = derive("x + 1/(n*x) + n^(-a^2) + log(n)*n^(-1/2)*x^(a^2 - 1/2)")
    (case,) = [case for case in derivation.cases if plain(case.when) == "2*a^2 = 1"]
    assert (case.beta, case.log_power) == (sp.Rational(1, 2), 1)


def test_assumptions_on_the_scale_restrict_the_parameters():
    (case,) = derive("x + d/(n*x) + n^(g - 2)", define={"d": "n^g"}, assume="d <= n").cases
    assert same(case.beta, "(1 - g)/2")


def test_range_where_the_optimum_is_not_unique():
    (case,) = derive("1/x^2 + x/n^3 + 1/n").cases
    low, high = tuning(case).range
    assert same(low, "n^(1/2)")
    assert same(high, "n^2")
    assert case.sharp is None


def test_no_range_where_the_cells_of_a_case_disagree_on_it():
    bound = "x^(-1/(a + 2)) + x^3/n + y + max(a - 1, 0)*y^(-2/3)*n^(-2*a)"
    derivation = derive(bound, tune=["x", "y"], assume="a > -1", require=["x >= 2", "y <= 1/3"])
    for case in cases_at(derivation, a=0):
        ends = tuning(case, "y").range
        assert ends is None or at(ends[0], a=0, n=10**6) <= at(ends[1], a=0, n=10**6)


def test_a_uniform_tuning_stays_where_the_bound_has_a_value():
    for case in cases_at(derive("d + d*n^(a - 1)/floor(x)", keep="d"), a="1/2"):
        assert at(tuning(case).order, a="1/2", n=100) >= 1


def test_a_floor_that_must_be_zero_needs_a_small_constant():
    (case,) = derive("3/sqrt(x) + n*floor(x)").cases
    assert (tuning(case).order, tuning(case).rescaling) == (1, -1)


def test_a_constant_that_is_needed_only_on_the_edge_of_a_case():
    for case in cases_at(derive("floor(1/x) + x/n + n^(a - 2)/x"), a=1):
        assert at(tuning(case).rescaling, a=1) > 0


def test_a_derivation_can_be_copied_and_pickled():
    derivation = derive("x^s + 1/(n*x)")
    for twin in (pickle.loads(pickle.dumps(derivation)), copy.deepcopy(derivation)):
        assert twin.cases == derivation.cases
        assert twin.cases[0].certificate == derivation.cases[0].certificate


def test_one_rate_with_two_tunings_is_one_case():
    derivation = derive("1/n + x/n + n^(a - 2)/x", assume="a <= 1")
    assert len(derivation.cases) == 1


def test_amise_has_its_five_quarters():
    (case,) = derive("R/(n*x) + x^4*m^2*F/4").cases
    assert same(case.sharp.rate, "5/4*(m^2*F*R^4)^(1/5)")
    assert same(next(iter(case.sharp.tuning.values())), "(R/(m^2*F))^(1/5)")


def test_sharp_constants_with_a_kept_log_and_with_an_irrational_coefficient():
    (hedge,) = derive("log(K)/x + x*n", keep="K", assume="K >= 2").cases
    assert hedge.sharp.rate == 2
    (case,) = derive("x + (log(20) + sqrt(log(20)))/(n*x)").cases
    assert same(case.sharp.rate, "2*sqrt(log(20) + sqrt(log(20)))")


@pytest.mark.parametrize(
    ("bound", "entries", "cause"),
    [
        ("x - 1/(x - n)", {}, "the bound may be 0 or negative where x > n"),
        ("x^sqrt(a - 1) + 1/(n*x)", {}, "where a < 1: the exponent sqrt(a - 1) has no real value"),
        ("exp(-x)", {"require": "x <~ log(n)"}, "may depend on constant factors in exp(-x)"),
        ("x + 1/(n*x)", {"require": "x^2 + 1/x <= 1.9"}, "write <~"),
    ],
)
def test_what_cannot_be_proved_is_refused_with_its_cause(bound, entries, cause):
    assert cause in str(undecided(bound, **entries))


def test_the_cases_that_are_proved_come_with_the_gap():
    derivation = undecided("x^a + sqrt((a - 1)/(n*x))").derivation
    assert plain(derivation.cases[0].when) == "a > 1"
    assert [plain(gap.when) for gap in derivation.gaps] == ["a < 1"]


def test_a_tuning_whose_optimality_is_not_proved_is_half_an_answer():
    error = undecided("A*exp(-a*x) + B*exp(-b/x)", scale=None)
    (case,) = error.derivation.cases
    assert not case.optimal and "none does better" in str(error)
    assert same(case.rate, "(A + B)*exp(-sqrt(a*b))")


def test_running_out_of_time_is_undecided(monkeypatch):
    ticks = iter(range(10**9))
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks))
    error = undecided("x^a + x^b/n + 1/(n*x)", timeout=10)
    assert "out of time after 10 s" in str(error)
    assert error.derivation.gaps


def test_contradictory_assumptions_are_named():
    with pytest.raises(symrates.InputError, match='no values meet "s > 2" and "s < 1"'):
        derive("x^s + c/(n*x)", assume=["s > 2", "c > 1", "s < 1"])


@pytest.mark.parametrize("assumptions", [{"positive": True}, {}])
def test_results_are_in_the_callers_own_symbols(assumptions):
    lam, n, r = sp.symbols("lambda n r", **assumptions)
    result = symrates.derive(lam ** (2 * r) + 1 / (n * lam), tune=[lam], scale=n, assume=[r <= 1])
    assert result.cases[0].beta == 2 * r / (2 * r + 1)
    assert result.cases[0].tuning[lam].order == n ** (-1 / (2 * r + 1))
    assert "rate" in str(result)
    assert "$" in result._repr_markdown_()


def test_a_run_leaves_the_garbage_collector_as_it_was():
    before = gc.get_threshold()
    gc.set_threshold(555)
    try:
        with pytest.raises(symrates.Undecided):
            symrates.derive("improved", timeout=1e-3)
        symrates.derive("basic")
        assert gc.get_threshold() == (555, *before[1:])
    finally:
        gc.set_threshold(*before)


def test_an_exponent_that_is_constant_on_a_boundary_spares_the_other_cases():
    bound = "x^(-1/3)*(1 - C/x)^(-x^(a - 1/2)) + n^(-2/3)"
    with pytest.raises(symrates.Undecided, match="where a = 3/2") as caught:
        symrates.derive(bound, tune="x", scale="n", assume="a >= 1", require="C/x <= 1/2")
    assert [case.beta for case in caught.value.derivation.cases] == [sp.Rational(2, 3), 0]

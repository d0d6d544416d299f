"""Inputs whose meaning a reader, `check` or `compare` could miss without a word."""

import pytest
import sympy as sp

import symrates
from symrates.deadline import Deadline
from symrates.problem.plain import plain
from symrates.regions.notation import polynomial_expression
from symrates.regions.space import Space

BALANCE = "x + 1/(n*x)"


def problem(bound, **entries):
    return symrates.build_problem(bound, **{"tune": "x", "scale": "n", **entries})


def case_of(bound, **entries):
    (case,) = symrates.derive(problem(bound, **entries)).cases
    return case


def verdicts(bound, *claims, **entries):
    return [j.verdict for j in symrates.check(problem(bound, claims=claims, **entries)).claims]


@pytest.mark.parametrize(
    ("term", "assume", "stays"),
    [
        ("1/d", "d = O(n)", True),
        ("1/d", "d = softO(n)", True),
        ("d/n^2", "d = Omega(n)", True),
        ("1/d", "d = Theta(n)", False),
        ("1/(n*(1 + d))", "abs(d) < 1", True),
    ],
)
def test_an_assumption_allows_all_that_it_says(term, assume, stays):
    rate = case_of(f"{BALANCE} + {term}", keep="d", assume=assume).rate
    assert ("d" in map(str, rate.free_symbols)) == stays


@pytest.mark.parametrize(
    ("bound", "entries", "message"),
    [
        ("exp(-x) + 1/n", {"require": "x <= polylog(n)"}, "could change a power"),
        (BALANCE, {"require": "log(n) <= x <= polylog(n)"}, "could change a power"),
        (BALANCE, {"require": "x = 1 + O(1/n)"}, "is no equation"),
        ("exp(x*n) + x^2", {"require": "x < 0"}, "0 or negative"),
        (BALANCE, {"require": "x = 0 or x >= 1"}, "0 or negative"),
        (BALANCE, {"claims": [{"rate": "1/sqrt(n)", "when": "x >= 1"}]}, "tuned symbol x"),
        (BALANCE, {"claims": [{"complexity": "n"}], "target": "eps"}, "write it in eps"),
    ],
)
def test_refusals(bound, entries, message):
    with pytest.raises(symrates.InputError, match=message):
        symrates.check(problem(bound, **{"claim": "1", **entries}))


def test_a_lower_bound_in_a_denominator_is_an_upper_bound():
    assert case_of("x + 1/Omega(n*x)").beta == sp.S.Half


def test_e_that_pads_a_log_is_eulers_number():
    bound = "x + log(e/delta)/(n*x) + 1/sqrt(n)"
    assert verdicts(bound, "sqrt(log(e/delta)/n)", keep="delta", assume="delta <= 1") == ["tight"]
    assert "e" in map(str, problem("x + log(1/e)/(n*x)").constants)
    assert "e" in map(str, problem("e*x + log(e*n)/(n*x)").constants)


def test_an_exponent_under_a_log_is_a_factor():
    one, other = (case_of(f"x*{f} + 1/x", scale=None).rate for f in ("log(A^H)", "H*log(A)"))
    assert one == other
    assert [*map(str, problem("x*log(1 + A^H) + 1/(n*x)").parameters)] == ["H"]


@pytest.mark.parametrize("bound", ["(1 + x)^2 + 1/(n*x)", "1 + (1 + x)*(1 + 1/(n*x))"])
def test_a_product_does_not_hide_the_excess(bound):
    assert plain(case_of(bound).excess) == "n^(-1/2)"


def test_one_claim_up_to_logs_changes_neither_the_others_nor_the_rate():
    bound, claims = "x + log(n)/(n*x)", ["softO(n^(-1/2))", "n^(-1/2)"]
    assert verdicts(bound, *claims) == ["tight", "false"]
    assert not case_of(bound, claims=claims).up_to_logs


def test_the_log_of_an_exponential_is_no_log():
    claims = "softO(1/n)", "softO(1/sqrt(n))"
    assert verdicts("x + log(1 + 2^n)/(n^2*x)", *claims) == ["false", "tight"]


def test_a_tuning_up_to_logs():
    tunings = "2/sqrt(n)", "softO(n^(-1/2))", "softO(n^(-1/3))"
    claims = ({"rate": "softO(n^(-1/2))", "tuning": {"x": x}} for x in tunings)
    assert verdicts("x + log(n)/(n*x)", *claims) == ["tight", "tight", "false"]


def test_a_tuning_in_an_exponent_may_leave_a_factor_open():
    claims = ({"rate": "log(n)/n", "tuning": {"x": x}} for x in ("c*log(n)/n", "softO(1/n)"))
    assert verdicts("exp(-n*x) + x", *claims) == ["tight", "undecided"]


def test_theta_and_omega_claim_a_lower_bound():
    claims = "Theta(n^(-1/3))", "Omega(n^(-1/3))", "Omega(1/n)", "Theta(n^(-1/2))"
    assert verdicts(BALANCE, *claims) == ["false", "false", "loose", "tight"]
    assert verdicts("min(x, 1/(n*x))", "O(1)", "O(1/n)", goal="max") == ["loose", "false"]


def test_a_symbol_in_the_exponent_of_a_factor_is_judged():
    assert verdicts("x + sigma/(n*x)", "2^sigma/sqrt(n)") == ["loose"]
    assert verdicts("x^s + 1/(n*x)", "2^s*n^(-s/(s + 1))") == ["undecided"]


def test_a_when_in_several_symbols_may_reach_outside():
    whens = "s >= d/2", "s >= -d", "s >= 2*d", "s <= 2*d"
    claims = ({"rate": "n^(-s/(s + d))", "when": when} for when in whens)
    found = verdicts("x^s + 1/(n*x^d)", *claims, assume="s >= d")
    assert found == ["undecided", "undecided", "tight", "tight"]


def test_when_ties_a_constant_through_another():
    claim = {"rate": "1/sqrt(n)", "when": "a >= n and b >= a"}
    assert verdicts("x + b/(n*x) + 1/(a*n)", claim) == ["false"]


def test_a_complexity_is_not_tight_where_none_was_derived():
    claim = {"complexity": "kappa^7", "when": "eps >= 1"}
    assert verdicts("exp(-n/kappa)", claim, tune=None, keep="kappa", target="eps") == ["undecided"]


def test_a_tuning_beside_a_cost_keeps_the_rate_in_the_named_constants():
    claims = ({"cost": "n*A^2/B^2", "tuning": {"x": x}} for x in ("sqrt(n)*A/B", "sqrt(n)"))
    assert verdicts("A/x + B/sqrt(n)", *claims, cost="x^2") == ["tight", "false"]


def test_compare_knows_what_it_cannot_tell():
    hidden, written = problem("x + polylog(n)/(n*x)"), problem("x + log(n)/(n*x)")
    assert [region.better for region in symrates.compare(hidden, written).regions] == ["equal"]
    with pytest.raises(symrates.Undecided, match="positive"):
        symrates.compare(problem("n*x^2 - x"), problem("x/n"))
    with pytest.raises(symrates.InputError, match="only one"):
        symrates.compare(problem("x + d/(n*x)", set={"d": "n^(1/2)"}), problem("x + d^2/(n*x)"))


def test_an_order_inside_a_claim_gives_its_side():
    claims = "2*Theta(n^(-1/3))", r"$\tilde\Omega(n^{-1/3})$", "1/O(n^(1/3))", "1/Omega(n^(1/3))"
    assert verdicts(BALANCE, *claims) == ["false", "false", "false", "loose"]
    assert verdicts(BALANCE, "Omega(n^(-1/3)) + O(1/n)") == ["undecided"]


def test_logs_count_in_the_terms_that_hide_none():
    claims = (
        f"{term} + polylog(n)/n" for term in ("1/sqrt(n)", "sqrt(log(n)/n)", "log(n)/sqrt(n)")
    )
    assert verdicts("x + log(n)/(n*x)", *claims) == ["false", "tight", "loose"]


def test_an_open_constant_in_an_exponent():
    claims = "exp(-c*n)", "2^(-Omega(n))", "exp(-c*sqrt(n))", "exp(-c*n^2)", "exp(-O(sqrt(n)))"
    found = verdicts("exp(-n*x/3) + exp(-n/x)", *claims)
    assert found == ["tight", "tight", "loose", "false", "false"]


def test_a_new_constant_is_not_refuted_by_one_value():
    claims = ({"at_most": formula} for formula in ("C/sqrt(n)", "C/n"))
    assert verdicts(BALANCE, *claims) == ["undecided", "false"]


def test_no_inequality_rests_on_a_hidden_constant():
    assert verdicts("1/x + 1/n", {"at_most": "2/n"}, require="x <~ n") == ["undecided"]


def test_a_claim_is_judged_where_it_has_a_value():
    tail = "exp(-2*t^2/(b - a)^2)"
    claims = {"at_most": tail}, {"value": tail}
    found = symrates.check(problem("exp(-x*t + x^2*(b - a)^2/8)", scale=None, claims=claims))
    assert [(j.verdict, "b != a" in j.reason) for j in found.claims] == [("tight", True)] * 2


def test_a_tuning_in_the_target():
    tunings = "eps/(2*G)", "2*eps/G", "eps^2", "sqrt(eps)"
    claims = [{"complexity": "G/eps^2", "tuning": {"x": x}} for x in tunings]
    found = symrates.check(problem("1/(n*x) + G*x", target="eps", claims=claims)).claims
    assert [j.verdict for j in found] == ["tight", "tight", "false", "false"]
    assert [bool(j.reason) for j in found[:2]] == [False, True]


def test_a_when_without_a_lower_limit():
    claims = ({"rate": "n^(-s/(s + 1))", "when": when} for when in ("-oo < s", "0 < s < oo"))
    assert verdicts("x^s + 1/(n*x)", *claims) == ["undecided", "tight"]


def test_e_in_a_claim_alone_and_a_claim_that_may_be_0():
    entries = {"scale": None, "assume": "1 <= d <= n", "require": "x <= 1"}
    claims = "sqrt(d*log(e*n/d)/n)", "sqrt(d*log(n/d)/n)"
    assert verdicts("x + sqrt(d*log(3/x)/n)", *claims, **entries) == ["tight", "false"]


def test_a_claim_that_fails_only_at_small_counts_says_so():
    claims = "sqrt(T*log(K))", "1"
    found = symrates.check(problem("1 + x*T + log(K)/x", scale=None, claims=claims)).claims
    remedies = ["holds if K >= 2 and T >= 1" in j.counterexample.reason for j in found]
    assert remedies == [True, False]


def test_the_tuning_is_read_off_the_claim():
    claim = {"at_most": "2/sqrt(n) + sqrt(log(3*B*sqrt(n))/n)"}
    assert verdicts("2*x + sqrt(log(3*B/x)/n)", claim, assume="B >= 1") == ["tight"]


def test_a_refined_case_compares_two_symbols_once():
    cases = symrates.derive("(1 - mu*x)^T", tune="x", require="x <= 1/L").cases
    assert sorted(plain(case.when) for case in cases) == ["L < mu", "L = mu", "L > mu"]


def test_polylog_hides_only_its_own_logs():
    claims = "polylog(d)/sqrt(n)", "sqrt((1 + polylog(n)/n)/n)", "polylog(n)/sqrt(n)"
    assert verdicts("x + log(n)/(n*x)", *claims) == ["false", "false", "tight"]
    found = verdicts("x + log(d)/(n*x)", claims[2], keep="d", assume="2 <= d <= n")
    assert found == ["tight"]


def test_a_contraction_against_its_exponential():
    claims = "exp(-mu*n/L)", "exp(-2*mu*n/L)"
    found = verdicts("(1 - mu*x)^n", *claims, require="x <= 1/L", assume="L > mu")
    assert found == ["loose", "false"]


def test_no_stand_in_is_shown_as_a_term_of_an_exponential_rate():
    assert case_of("(n/x)^x", goal="max").balance == ()
    assert [plain(term.monomial) for term in case_of("(1 + x)^(-n) + x").balance] == ["x"]


@pytest.mark.parametrize(
    "lead", ["x*polylog(n) - x*polylog(n)", "(x + 1/n)*polylog(n) - x", "P - x", "softO(P - x)"]
)
def test_a_polylog_does_not_cancel(lead):
    define = {"P": "x*polylog(n)"} if "P" in lead else {}
    with pytest.raises(symrates.Undecided):
        case_of(f"{lead} + 1/(n*x)", define=define)


@pytest.mark.parametrize("divisor", ["polylog(n)", "O(1)"])
def test_a_hidden_divisor_is_no_error_term(divisor):
    assert plain(case_of(f"n + n^2*x/{divisor} - n^4*x^4", goal="max").rate) == "n^(4/3)"


def test_a_subtracted_polylog_of_lower_order_is_harmless():
    assert plain(case_of(f"{BALANCE} - polylog(n)/n").rate) == "n^(-1/2)"


def test_a_complexity_that_rests_on_an_unknown_factor_says_so():
    with pytest.raises(symrates.Undecided, match="its constant factor counts"):
        symrates.derive("sum(1/t^2, t, 1, n)*D*n^(-1/K)", scale="n", keep="K, D", target="eps")


@pytest.mark.parametrize(
    ("bound", "require", "counts"),
    [
        ("exp(-n*x) + exp(-1/x)", [], True),
        ("x*max(0, log(n/x)) + n/x", "1 <= x <= n", True),
        ("x + log(n/x)/(n*x)", "x <= 1", False),
    ],
)
def test_a_tuning_says_when_its_constant_of_1_counts(bound, require, counts):
    assert case_of(bound, require=require).tuning["x"].has_constants == counts


def test_a_negative_exponent_is_written_without_two_minus_signs():
    (case,) = symrates.derive("n^(1/a)", scale="n", assume="a < 0").cases
    assert plain(case.rate) == "n^(1/a)"


def test_the_balance_shows_no_stand_in_for_a_power():
    assert case_of("n*x*(1 - x)^(n - 1)", goal="max", require="x < 1").balance == ()


@pytest.mark.parametrize(
    "bound",
    [
        "1/x + n*x/(1 - x)^4",
        "x + 1/(n*(x - 1)^2)",
        "1/x + x*n/(n - x)^2",
        "1/(x*n) + x/(x - 1)^2",
        "1/(x*n) + sqrt(x/(1 - x)^2)",
        "1/(x*n) + x*(2/(1 - 3*x))^2",
        "1/(x*n) + x/(1 - x)/(1 - x)",
        "1/(x*n) + x/((1 - x)*(1 - x^2))",
        "1/(x*n) + sum(x/(t*(1 - x)^2), t, 1, n)/n",
    ],
)
def test_an_optimum_beyond_a_pole_is_not_given_unasked(bound):
    for call in (symrates.derive, lambda p: symrates.optimize(p, set={"n": 100})):
        with pytest.raises(symrates.InputError, match="cross the pole"):
            call(problem(bound))
    with pytest.raises(symrates.InputError, match="cross the pole"):
        verdicts(bound, "1")


def test_a_pole_in_a_condition_is_not_crossed_unasked():
    with pytest.raises(symrates.InputError, match="cross the pole"):
        case_of("1/(x*n)", require="x/(1 - x)^2 <= 1/sqrt(n)")


def test_a_pole_is_crossed_where_that_is_meant_or_harmless():
    assert case_of("1/x + n*x/(1 - x)^4", require="1 - x > 0").beta == -sp.S.Half
    assert case_of("1/x + n*x/abs(1 - x)^4").outcome == "vanishing"
    assert case_of("1/x + n*x/(1 - x)^4", require="x >= 2").outcome == "vanishing"
    assert case_of("1/(n*x) + x/(1 - x)^2 + x^2").beta == sp.S.Half


@pytest.mark.parametrize("term", ["sqrt(t^2) - t", "sqrt((t + 1)^2) - t - 1"])
def test_a_root_of_a_square_is_not_undone_at_a_negative_index(term):
    with pytest.raises(symrates.InputError, match="negative index"):
        symrates.derive("r(n)", scale="n", recursion=[f"r(t+1) <= r(t) + {term}", "r(-2) <= 1/n"])


def test_a_discount_under_a_square_is_below_one():
    assert verdicts("x/(1 - b)^2 + 1/(n*x)", "1/((1 - b)*sqrt(n))") == ["tight"]
    assert verdicts("x/(1 - b)^2 + 1/(n*x)", "1/((1 - b)*sqrt(n))", assume="b != 1") == ["false"]


def test_a_claim_that_fails_only_where_it_is_negative_says_so():
    (judgement,) = symrates.check(problem("x*(b - a)^2 + 1/(n*x)", claim="(b - a)/sqrt(n)")).claims
    assert judgement.counterexample.reason.endswith("the claim holds if b > a")


def test_a_claim_that_fails_only_where_its_log_vanishes_says_so():
    read = problem("x + log(2/d)/(n*x)", claim="sqrt(log(1/d)/n)")
    (judgement,) = symrates.check(read).claims
    assert judgement.counterexample.reason.endswith("the claim holds if d <= 1/2")


def test_a_count_below_one_alone_refutes_no_claim():
    def judged(factor):
        claim = {"at_most": f"{factor}*sqrt(K*p/n)"}
        read = problem("x + (1 - (1 - p)^K)/(n*x)", scale=None, assume="p < 1", claims=[claim])
        return symrates.check(read).claims[0]

    assert judged(2).verdict != "false"  # by Bernoulli's inequality
    counts = {str(x): value for x, value in judged(1).counterexample.values.items()}
    assert min(counts["K"], counts["n"]) >= 1


def test_a_geometric_sum_has_a_ratio_below_one_whatever_its_length_is():
    read = problem("x + (1 - g^H)/((1 - g)*n*x)")
    assert [plain(fact.value) for fact in read.implied] == ["g < 1"]


@pytest.mark.parametrize(("exponent", "factor"), [("2*n - 2", "1"), ("2*n", "log(1/d)")])
def test_competing_even_powers_may_have_a_factor_or_a_shift(exponent, factor):
    bound = f"max((1 - x)^({exponent}), (1 - 3*x)^({exponent}))*{factor}"
    assert verdicts(bound, "4^(-n)") == ["tight"]


def test_a_relative_error_keeps_the_constants_that_it_names():
    assert verdicts("s*d/n*(1 + d/n)", "s*d/n*(1 + O(d/n))", tune=None) == ["tight"]
    # The optimum is L + 2*sqrt(L/n).
    claims = "L*(1 + O(1/sqrt(L*n)))", "L*(1 + O(sqrt(L/n)))"
    assert verdicts("(1 + x)*L + 1/(x*n)", *claims) == ["tight", "false"]


def test_a_maximum_may_fall_short_by_an_order():
    claims, entries = ("1 - O(1/sqrt(n))", "1 - O(1/n)"), {"goal": "max", "require": "x <= 1"}
    assert verdicts("(1 - x)*(1 - 1/(n*x))", *claims, **entries) == ["tight", "false"]


@pytest.mark.parametrize(
    ("bound", "keep", "complexity", "verdict"),
    [
        ("D*exp(-n/k)", "k", "k*log(D/eps)", "tight"),
        ("G*log(n)/sqrt(n)", "G", "softO(G^2/eps^2)", "tight"),
        ("G*log(n)/sqrt(n)", "G", "softO(G/eps)", "false"),
        ("L/(n - 1)", "L", "1 + L/eps", "tight"),
    ],
)
def test_a_complexity_is_not_refuted_at_a_small_scale(bound, keep, complexity, verdict):
    claim = {"complexity": complexity}
    assert verdicts(bound, claim, tune=None, keep=keep, target="eps") == [verdict]


@pytest.mark.parametrize(
    ("bound", "kept"),
    [
        ("D*(mu/L)^T + x", "T"),
        ("2^T*rho^T + x", "T"),
        ("(1 - x)^k + x^k", "k"),
        ("(1 - x)^R + rho^R + x", "R"),
        ("n^k/x + x", ""),
        ("2^k*x^k + 1/(n*x)", ""),
    ],
)
def test_which_exponents_are_counts(bound, kept):
    found = {x.name for x in problem(bound, scale=None).keep}
    assert found & {*"TkR"} == {*kept}


def test_a_log_that_stays_small_is_no_mere_log():
    assert verdicts("n*log(1 + p)", "softO(n)", tune=None, scale=None, assume="p <= 1") == ["loose"]


def test_an_added_polylog_is_said_to_be_unjudged():
    (judgement,) = symrates.check(problem("n*x + n + 1/x", claim="n + polylog(n)")).claims
    assert "polylog(n) is of lower order" in judgement.reason


def test_a_kept_confidence_is_below_one_beside_a_log_of_the_scale():
    read = problem("sqrt((log(n) + log(1/d))/n)", tune=None, keep="d")
    assert [plain(fact.written) for fact in read.implied] == ["d < 1"]


def test_e_is_eulers_number_in_stirlings_power():
    assert verdicts("factorial(n)", "sqrt(n)*(n/e)^n", tune=None) == ["tight"]


def test_a_border_may_divide_by_a_power_of_two():
    bound = "x^(2^a) + x^((1 - a)/b)/n + x^(-a/(a + 1))*n^(-b)"
    derivation = symrates.derive(problem(bound, assume="a > b", require="n^(-3) <= x <= 1"))
    assert len(derivation.cases) == 2


def test_a_true_claim_of_open_tightness_is_said_to_be_proved():
    def reason(claim):
        (judgement,) = symrates.check(problem("n/x + x + log(n)", scale=None, claim=claim)).claims
        return judgement.reason

    assert reason("sqrt(n)").startswith("it is proved")
    assert "it is proved" not in reason("Theta(sqrt(n))")


def test_a_scale_that_only_suffices_is_named():
    with pytest.raises(symrates.Undecided, match=r"s\*log\(D/eps\^2 \+ 2\)/eps\^2 suffices"):
        case_of("sqrt(D*exp(-x*n) + x*s)", keep="D, s", target="eps")


def test_no_sign_is_guessed_against_a_claims_region():
    claim = {"value": "2/sqrt(n*p)", "when": "p = 1"}
    assert verdicts("1/(x*n) + x + x*(1/p - 1)", claim, scale=None) == ["tight"]


def test_no_sign_is_guessed_in_a_chernoff_exponent():
    assert not problem("exp(x^2/(2*(1 - x)) + x*(1 - t))", require="x < 1", scale=None).implied


def test_a_multiple_of_a_power_is_written_on_the_same_atom():
    a = sp.Symbol("a", positive=True)
    space = Space([a, sp.exp(a)], [], Deadline(10))
    atom = space.exponent(sp.exp(a))
    for exponent in (4 * atom**5 + 2, 3 * atom**2 * space.exponent(a) - atom):
        written = polynomial_expression(exponent.num, space.generators)
        assert space.exponent(written) == exponent

"""Problems from several fields with their known answers, and what is reported without one."""

import pickle
from dataclasses import replace
from pathlib import Path

import pytest
import sympy as sp

import symrates
from symrates.certificate.checker import verify
from symrates.cli import main
from symrates.problem.counts import counts
from symrates.problem.plain import plain

CORPUS = sorted((Path(__file__).parent / "corpus").glob("*.toml"))
N, EPSILON = {"scale": "n"}, {"scale": "1/epsilon"}
# The bound, its other entries, and the rate of each case.
PROBLEMS = {
    "coupon-collector": ("sum(n/(n - k), k, 0, n - 1)", N, {"true": "n*log(n)"}),
    "heap-building": ("sum(h*n/2^h, h, 0, log(n, 2))", N, {"true": "n"}),
    "doubling-trick": (
        "sum(sqrt(K*2^i), i, 0, ceil(log(T, 2)))",
        {"keep": ["T", "K"], "assume": "T >= 2"},
        {"true": "sqrt(K*T)"},
    ),
    "debye": ("integral(x^2/(exp(x/T) - 1), x, 0, 1)", {"keep": "T"}, {"true": "min(T, T^3)"}),
    "infrared-cutoff": (
        "integral(k^(d - 1)/(k^2 + m^2), k, 0, 1)",
        {"scale": "1/m"},
        {"d < 2": "m^(d - 2)", "d = 2": "log(1/m)", "d > 2": "1"},
    ),
    "duhamel": ("integral(exp(s - n)*(1 + s)^(-a), s, 0, n)", N, {"true": "n^(-a)"}),
    "returns-of-a-walk": (
        "integral(min(1, t^(-d/2)), t, 0, n)",
        N,
        {"d < 2": "n^(1 - d/2)", "d = 2": "log(n)", "d > 2": "1"},
    ),
    "missing-mass": (
        "sum(k^(-a)*(1 - k^(-a))^n, k, 1, oo)",
        {**N, "assume": "a > 1"},
        {"true": "n^(1/a - 1)"},
    ),
    "depth-of-a-trie": ("sum(1 - (1 - 2^(-k))^n, k, 1, oo)", N, {"true": "log(n)"}),
    "mixing-on-a-cycle": (
        "t",
        {**N, "tune": "t", "require": "sum(exp(-t*k^2/n^2), k, 1, n) <= 1/4"},
        {"true": "n^2"},
    ),
    "deconvolution": (
        "h^(2*s) + integral(exp(u^2), u, -1/h, 1/h)/n",
        {**N, "tune": "h"},
        {"true": "log(n)^(-s)"},
    ),
    "truncated-mean": (
        "integral(x^(-a), x, M, oo) + sqrt(integral(x^(1 - a), x, 1, M)/n)",
        {**N, "tune": "M", "assume": "a > 1", "require": "M >= 1"},
        {"a < 2": "n^(1/a - 1)", "a = 2": "sqrt(log(n)/n)", "a > 2": "n^(-1/2)"},
    ),
    "sieve-level": (
        "n/Q + sum(sqrt(n)*log(q), q, 1, Q)",
        {**N, "tune": "Q", "require": "Q >= 2"},
        {"true": "n^(3/4)*sqrt(log(n))"},
    ),
    "divisor-sum": ("sum(sum(1/(i*j), j, 1, n/i), i, 1, n)", N, {"true": "log(n)^2"}),
    "long-memory": (
        "sum(sum((1 + abs(i - j))^(-a), j, 1, n), i, 1, n)/n^2",
        N,
        {"a < 1": "n^(-a)", "a = 1": "log(n)/n", "a > 1": "1/n"},
    ),
    "truncated-horizon": (
        "sum(g^t, t, H, oo) + H^2/sqrt(n)",
        {**N, "tune": "H", "assume": "g < 1"},
        {"true": "log(n)^2/sqrt(n)"},
    ),
    "maximum-of-gaussians": (
        "integral(min(1, K*exp(-t^2/(2*sigma^2))), t, 0, oo)",
        {"keep": ["K", "sigma"], "assume": "K >= 2"},
        {"true": "sigma*sqrt(log(K))"},
    ),
    "landweber": (
        "sup(s^r*(1 - s)^t, s, 0, 1) + epsilon*sqrt(t)",
        {**EPSILON, "tune": "t", "require": "t >= 1"},
        {"true": "epsilon^(2*r/(2*r + 1))"},
    ),
    "gaussian-kernel": (
        "x + sum(exp(-i^2)/(exp(-i^2) + x), i, 1, oo)/n",
        {**N, "tune": "x"},
        {"true": "sqrt(log(n))/n"},
    ),
    "birthday": (
        "m + n*prod(1 - i/n, i, 1, m)",
        {**N, "tune": "m", "require": "1 <= m <= n/2"},
        {"true": "sqrt(n*log(n))"},
    ),
    "unrolled-sgd": (
        "sum(t^(-2*a)*prod(1 - 1/(2*j^a), j, t + 1, n), t, 1, n)",
        N,
        {"a < 1": "n^(-a)", "a = 1": "n^(-1/2)", "a > 1": "1"},
    ),
    "information-gain": ("sum(log(1 + n*exp(-j^(1/d))), j, 1, oo)", N, {"true": "log(n)^(d + 1)"}),
    "gaussian-moments": (
        "n^(1/p)*integral(2*p*t^(p - 1)*exp(-t^2/2), t, 0, oo)^(1/p)",
        {**N, "tune": "p", "require": "p >= 2"},
        {"true": "sqrt(log(n))"},
    ),
    "poisson": ("sum(n^k/factorial(k), k, 0, oo)", N, {"true": "exp(n)"}),
    "sauer": ("sum(binomial(n, k), k, 0, d)", N, {"true": "n^d"}),
    "harmonic-steps": ("exp(-c*sum(1/t, t, 1, n))", N, {"true": "n^(-c)"}),
    "cancellation": ("sum(k, k, 1, n) - n^2/2", N, {"true": "n"}),
    "a-zero-factor": (
        "prod(1 - x/i, i, 1, n) + 1/n^5",
        {**N, "tune": "x", "require": "x <= 1"},
        {"true": "1/n^5"},
    ),
    "some-tunings-diverge": ("sum(q^k, k, 0, oo) + 1/(q*n)", {**N, "tune": "q"}, {"true": "1"}),
}  # fmt: skip


@pytest.mark.parametrize("path", CORPUS, ids=lambda path: path.stem)
def test_a_file_is_derived_without_its_claims_and_checks_as_tight(path):
    problem = symrates.load(path)
    derivation = symrates.derive(replace(problem, claims=()))
    verify(pickle.loads(pickle.dumps(derivation)))
    assert len(derivation.cases) == len(problem.claims)
    assert {judgement.verdict for judgement in symrates.check(problem).claims} == {"tight"}


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_known_answer_is_tight(name):
    bound, entries, rates = PROBLEMS[name]
    claims = [{"when": when, "rate": rate} for when, rate in rates.items()]
    result = symrates.check(symrates.build_problem(bound, claims=claims, **entries))
    assert [judgement.verdict for judgement in result.claims] == ["tight"] * len(claims)
    assert len(result.derivation.cases) == len(claims)


def test_a_claim_without_the_log_of_a_boundary_is_false():
    claim = {"when": "a = 1", "rate": "1"}
    problem = symrates.build_problem("sum(k^(-a), k, 1, n)", scale="n", claims=[claim])
    assert symrates.check(problem).claims[0].verdict == "false"


def gaps_of(bound, **entries):
    with pytest.raises(symrates.Undecided) as raised:
        symrates.derive(bound, **entries)
    return raised.value.derivation.gaps


def test_divergence_is_reported_with_its_parameters():
    (gap,) = gaps_of("sum(k^(-p), k, 1, oo)/n", scale="n")
    assert (plain(gap.when), gap.reason) == ("p <= 1", "sum(k^(-p), k, 1, oo) diverges")


def test_a_rounded_limit_does_not_hide_divergence():
    with pytest.raises(symrates.Undecided, match=r"where p <= 1: .* diverges"):
        symrates.derive("sum(k^(-p), k, floor(m) + 1, oo) + m/n", scale="n", tune="m")


def test_a_divergent_sum_under_a_min_rules_out_no_tuning():
    # The infimum is at q = oo, where the sum diverges.
    (gap,) = gaps_of("min(sum(q^k, k, 0, oo), 1/n) + 1/q", scale="n", tune="q")
    assert gap.when is sp.true and "diverges" in gap.reason


@pytest.mark.parametrize(
    ("bound", "cause"),
    [
        ("integral(log(t), t, 0, n)", "changes sign"),
        ("prod(1 - 3/(2*k), k, 1, n)", "factor may be negative"),
        ("integral(exp(n*t - t^4), t, 0, oo)", "no rule covers"),
    ],
)
def test_what_has_no_rule_is_named(bound, cause):
    (gap,) = gaps_of(bound, scale="n")
    assert cause in gap.reason


def test_a_fraction_of_the_scale_is_not_taken_to_be_whole():
    (case,) = symrates.derive("sum(exp(-i^2), i, c*n, oo)", scale="n").cases
    assert case.rate.has(sp.ceiling)


@pytest.mark.parametrize(
    ("bound", "reason"),
    [
        ("sum(1/(k + k^2/n), k, 1, oo)", "Cut the range where the least member changes"),
        ("sum(1/(k*(n - k)), k, 1, n - 1)", "from the nearer end"),
        ("sup(t*exp(-n*t), t, 0, 1)", "outweighs every power"),
        ("sum(k*2^k, k, 1, n)", "geometrically"),
        ("prod(1 - 1/(2*k), k, 1, n)", "Take logs"),
        ("integral(t^n*exp(-t), t, 0, oo)", "Gamma function"),
        ("sum(prod(1 - 1/j, j, k + 1, n)/k^2, k, 1, n)", "S(k + 1) ="),
    ],
)
def test_the_proof_says_how_the_order_is_found(bound, reason, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["derive", "--bound", bound, "--scale", "n", "--proof"])
    assert reason in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize("factor", ["1 - 2/t^2", "1 - 4/t^3", "1 - 2/t^(3/2)"])
def test_a_product_with_one_negative_factor_is_not_taken_for_positive(factor):
    with pytest.raises(symrates.Undecided, match="may be negative"):
        symrates.derive(f"1/n + max(0, prod({factor}, t, 1, n))", scale="n")


def test_a_limit_that_lies_between_0_and_1_is_no_count():
    (case,) = symrates.derive("sum(exp(-k/epsilon), k, epsilon, oo)", **EPSILON).cases
    assert plain(case.rate) == "exp(-1/epsilon)"


@pytest.mark.parametrize("assume", ["m = 3/2", "1 < m < 2", "1 < m < 2 < d"])
def test_a_limit_that_cannot_be_whole_is_no_count(assume):
    derivation = symrates.derive("sum(n^k, k, 0, m)", assume=assume, **N)
    assert [plain(case.rate) for case in derivation.cases] == ["n^floor(m)"]


def test_the_answer_says_that_a_count_is_whole():
    assert "x is a whole number" in str(symrates.derive("sum(exp(-a*k), k, x, oo)", keep="a, x"))


@pytest.mark.parametrize(
    ("bound", "entries", "rate"),
    [
        ("prod(1 + n/k^2, k, 1, d)", {}, "n^d"),
        ("prod(1 + 1/(h*k^2), k, 1, 3)/n + h", {"tune": "h"}, "n^(-1/4)"),
        ("prod(1 + L/k^2, k, 1, 3)/n", {"keep": "L"}, "(1 + L^3)/n"),
    ],
)
def test_a_few_large_factors(bound, entries, rate):
    assert symrates.check(bound, claim=rate, **N, **entries).claims[0].verdict == "tight"


def test_a_few_factors_of_different_orders_are_not_taken_for_bounded():
    with pytest.raises(symrates.Undecided, match="no closed form"):
        symrates.derive("prod(1 + n^k, k, 1, 3)", **N)


def test_no_case_is_made_for_a_negative_sum_of_positive_terms():
    with pytest.raises(symrates.Undecided, match="half decided:") as caught:
        symrates.derive("prod(1 + 1/(h*k^2), k, 1, oo)/n + h", tune="h", **N)
    assert len(caught.value.derivation.cases) == 1


@pytest.mark.parametrize(
    ("bound", "rate"),
    [
        ("sup(sum(n, k, 1, t), t, 0, 1) + 1", "n"),
        ("sup(sum(1/k^2, k, t, n), t, n, 2*n) + 1/n^3", "1/n^2"),
        ("inf(prod(1/n, k, 1, t), t, 0, 1)", "1/n"),
        ("sup(sup(sum(n, k, 1, s), s, 0, t), t, 0, 1) + 1", "n"),
    ],
)
def test_an_inner_sum_gains_a_term_at_the_end_of_a_supremum(bound, rate):
    assert symrates.check(bound, claim=rate, **N).claims[0].verdict == "tight"


@pytest.mark.parametrize(
    ("bound", "entries", "reason"),
    [
        ("sup(sum(n, j, t, 1)*sum(n, j, 1, t), t, 0, 2) + 1", {}, "must all widen"),
        ("prod(1 + prod(n, j, 2, k), k, 1, 2)", {}, "no closed form"),
        ("1/x + 1/n", {"tune": "x", "cost": "sum(x^k, k, 0, oo)"}, "the cost: it has no value"),
    ],
)
def test_what_stops_a_rate_is_named(bound, entries, reason):
    with pytest.raises(symrates.Undecided, match=reason):
        symrates.derive(bound, **N, **entries)


@pytest.mark.parametrize("small", ["x <= 1", "x <= 1/n", "x <= d <= 1"])
def test_a_small_symbol_in_a_limit_is_no_count(small):
    entries = {"keep": "x", "assume": small, "claim": "1/x + log(n)"}
    checked = symrates.check("sum(1/(k + x), k, 0, n + x)", **N, **entries)
    assert checked.claims[0].verdict == "tight"
    assert not checked.derivation.problem.implied


@pytest.mark.parametrize(
    "small",
    ["m <= d/n", "m <= n^(-a)", "m = 1/n", "m <~ 1/n", "m <= d/log(n)", "m <~ 1", "0 <= m <= 1"],
)
def test_a_limit_that_assume_keeps_below_2_is_real(small):
    problem = symrates.build_problem("sum(1, k, 1, m) + 1/n", keep="m", assume=small, **N)
    assert not counts(problem)
    assert not problem.implied


def test_a_sum_up_to_a_small_limit_is_empty():
    (case,) = symrates.derive("sum(1, k, 1, m) + 1/n^3", keep="m", assume="m <= d/n", **N).cases
    assert plain(case.rate) == "1/n^3"


@pytest.mark.parametrize(
    "wide",
    ["m = n/2", "n/3 <= m <= n/2", "m <= d/1000", "m <= log(log(n))", "m <= 2^(2^n)", "m = 1"],
)
def test_a_limit_that_may_be_large_is_a_count(wide):
    problem = symrates.build_problem("sum(1, k, 1, m) + 1/n", keep="m", assume=wide, **N)
    assert [x.name for x in counts(problem)] == ["m"]


def test_no_log_is_assumed_positive_against_a_large_scale():
    problem = symrates.build_problem("sqrt(log(K)/n)", keep="K", assume="K <= 1/n", **N)
    assert not problem.implied


def test_a_supremum_has_the_end_at_which_a_power_of_zero_is_one():
    bound = "1/n + sup((1 - x)^t, t, 0, n)"
    (case,) = symrates.derive(bound, tune="x", require="x <= 1", **N).cases
    assert case.rate == 1


@pytest.mark.parametrize("outer", ["sup", "inf", "integral"])
def test_an_outer_range_is_not_centred_on_an_inner_index(outer):
    with pytest.raises(symrates.Undecided, match="was not found"):
        symrates.derive(f"{outer}(sum(exp(-abs(i - j)), j, 1, T), i, 1, T)", scale="T")


@pytest.mark.parametrize("term", ["exp(x*t^(-a)) - 1", "sqrt(1 + x*t^(-a)) - 1"])
def test_a_term_that_does_not_move_at_an_exponent_of_0_is_not_0(term):
    entries = {"tune": "x", "scale": "n", "assume": "a = 0", "require": "x <= 1"}
    try:
        cases = symrates.derive(f"1/x + sum({term}, t, 1, n)", **entries).cases
    except symrates.Undecided as gap:
        cases = gap.derivation.cases
    assert cases or "sqrt" in term
    assert all(case.beta.subs(dict.fromkeys(case.beta.free_symbols, 0)) * 2 == -1 for case in cases)

"""What `softO`, `O` and an open constant make of a claim, and where a claim is judged."""

import pytest

import symrates

GD = {"scale": "T", "keep": "D, kappa", "assume": "kappa >= 2", "target": "eps"}
DECAY = {"scale": "n", "keep": "A, K", "target": "eps"}
N, TUNED = {"scale": "n"}, {"scale": "n", "tune": "h"}


@pytest.mark.parametrize(
    ("bound", "entries", "claim", "verdicts"),
    [
        ("D*(1 - 1/kappa)^T", GD, {"complexity": "softO(1)"}, "false"),
        ("D*(1 - 1/kappa)^T", GD, {"complexity": "softO(sqrt(kappa))"}, "false"),
        ("D*(1 - 1/kappa)^T", GD, {"complexity": "softO(kappa)"}, "tight"),
        ("sqrt(d*T*log(1 + T/d))", {"keep": "d, T", "assume": "d >= 1"}, "softO(T)", "loose"),
        ("d*sqrt(T)*log(1 + T/d)", {"scale": "T", "keep": "d"}, "softO(d*sqrt(T))", "tight"),
        ("sqrt(K*T)", {"keep": "K, T", "assume": "K >= 1"}, "softO(sqrt(K*T*log(K)))", "tight"),
        ("log(K)/h + h*K*n", {**TUNED, "keep": "K"}, "softO(sqrt(K*n))", "tight"),
        ("sqrt(log(1/delta)/n)", {**N, "keep": "delta"}, "softO(1/sqrt(n))", "tight"),
        ("log(1 + K/n)", {**N, "keep": "K"}, "softO(K/n)", "loose"),
        ("log(1 + K)/n", {**N, "keep": "K"}, "K*polylog(n)/n", "loose"),
        ("sqrt(K*log(K)/n)", {**N, "keep": "K", "assume": "K >= 2"}, "softO(sqrt(K/n))", "tight"),
        ("h + 1/(n*h)", TUNED, "1/(n + O(1))", "false"),
        ("h + 1/(n*h)", TUNED, "1/(n + 2*O(1))", "false"),
        ("h + 1/(n*h)", TUNED, "1/max(n, softO(sqrt(n)))", "false"),
        ("h + 1/(n*h)", TUNED, "1/(n^(1/4) + O(1))", "loose"),
        ("h + 1/(n*h)", TUNED, "2/(sqrt(n)*(1 + O(1/n)))", "tight"),
        ("h + 1/(n*h)", TUNED, "1/(1 + O(n))", "undecided"),
        ("h - h^2/n", {**TUNED, "goal": "max"}, "n/4 + O(1)", "tight"),
        ("h - h^2/n", {**TUNED, "goal": "max"}, "n^2 + softO(sqrt(n))", "false"),
        ("exp(-n)", N, "exp(-n*(2 + c)/c)", "false undecided"),
        ("h + 1/(n*h)", TUNED, "2/sqrt(n) + O(1/n)", "tight"),
        ("h - h^2/n", {**TUNED, "goal": "max"}, "softO(1)", "false"),
        ("exp(-n)", N, "exp(-(2 + c)*n)", "false undecided"),
        ("exp(-n)", N, "exp(-c^2*n/8)", "tight"),
        ("sum(n^k, k, 0, m)", N, "n^floor(m)", "tight undecided"),
        ("sum(n^k, k, 0, m)", N, {"rate": "n^2", "when": "m < 3"}, "loose undecided"),
        ("sum(n^k, k, 0, m)", N, "n^2", "false"),
        ("A*exp(-n/K)", DECAY, {"complexity": "K*log(A/eps)", "when": "eps <= 100*A"}, "undecided"),
        ("A*exp(-n/K)", DECAY, {"complexity": "K*log(A/eps)", "when": "eps <= A/3"}, "tight"),
    ],
)
def test_verdict(bound, entries, claim, verdicts):
    (judgement,) = symrates.check(bound, claim=claim, **entries).claims
    assert judgement.verdict in verdicts.split()


def test_compare_keeps_a_log_that_may_be_small():
    first, second = (
        symrates.build_problem(bound, scale="n", keep="kappa", assume="kappa >= 1")
        for bound in ("softO(1/log(1 + 1/kappa))", "softO(kappa)")
    )
    assert [region.better for region in symrates.compare(first, second).regions] == ["equal"]


def test_a_counterexample_is_shown_where_a_member_of_a_min_has_no_value():
    claim = {"rate": "min(1/n, 1/max(K - 1, 0))", "tuning": {"h": "1/max(K - 1, 0)"}}
    checked = symrates.check("h + 1/(n*h)", keep="K", claim=claim, **TUNED)
    assert checked.claims[0].verdict == "false"

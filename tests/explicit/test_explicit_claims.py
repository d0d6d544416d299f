"""A claim's `at_most` is judged with every constant counted."""

import pytest
from explicit_support import holds, mp, value

import symrates

RIDGE = {"bound": "B^2/(lambda*n) + lambda*A^2/4", "tune": "lambda", "scale": "n"}
SGD = {
    "bound": "D^2/(gamma*T) + gamma*sigma^2",
    "tune": "gamma",
    "scale": "T",
    "require": "gamma <= 1/(2*L)",
}
CUBIC = {"bound": "a/x + b*x^2", "tune": "x"}
KERNEL = {"bound": "h^(2*s) + 1/(n*h)", "tune": "h", "scale": "n"}
POISSON = {"bound": "exp(v*(exp(lambda) - 1 - lambda) - lambda*t)", "tune": "lambda"}
STRONG = {"bound": "exp(-gamma*T) + gamma", "tune": "gamma", "scale": "T", "assume": "T >= 2"}
HILL = {"bound": "p - p^2", "tune": "p", "goal": "max"}


def judged(entries, at_most, **claim):
    check = symrates.check(**entries, claims=[{"at_most": at_most, **claim}])
    return check.derivation.problem, check.claims[0]


@pytest.mark.parametrize(
    ("entries", "at_most", "claim", "verdict"),
    [
        (RIDGE, "A*B/sqrt(n)", {}, "tight"),
        (RIDGE, "5/4*A*B/sqrt(n)", {"tuning": {"lambda": "B/(A*sqrt(n))"}}, "tight"),
        (RIDGE, "A*B/sqrt(n) + 1", {}, "loose"),
        (SGD, "4*max(L*D^2/T, D*sigma/sqrt(T))", {}, "tight"),
        (SGD, "2*D*sigma/sqrt(T)", {"when": "T >= 4*L^2*D^2/sigma^2"}, "tight"),
        (
            SGD,
            "2*L*D^2/T + 2*D*sigma/sqrt(T)",
            {"tuning": {"gamma": "1/(2*L + sigma*sqrt(T)/D)"}},
            "tight",
        ),
        (CUBIC, "3*(a^2*b/4)^(1/3)", {}, "tight"),
        (KERNEL, "2*n^(-2*s/(2*s + 1))", {}, "tight"),
        (KERNEL, "(2*s + 1)*(2*s*n)^(-2*s/(2*s + 1))", {}, "tight"),
        ({"bound": "sum(1/sqrt(t), t, 1, T)", "scale": "T"}, "2*sqrt(T)", {}, "tight"),
        (POISSON, "exp(-t^2/(2*(v + t/3)))", {}, "loose"),
        (STRONG, "1/T^2 + 2*log(T)/T", {}, "tight"),
        (HILL, "1/4", {}, "tight"),
        ({"bound": "(a + b)^2"}, "2*a^2 + 2*b^2", {}, "tight"),
        (
            {"bound": "x + y + n/(x*y)", "tune": ["x", "y"], "scale": "n"},
            "1 + 2*sqrt(n)",
            {"tuning": {"x": "1"}},
            "loose",
        ),
    ],
)
def test_true_claims(entries, at_most, claim, verdict):
    assert judged(entries, at_most, **claim)[1].verdict == verdict


@pytest.mark.parametrize(
    ("entries", "at_most"),
    [
        (RIDGE, "0.99*A*B/sqrt(n)"),
        (SGD, "L*D^2/T + 2*D*sigma/sqrt(T)"),
        (SGD, "max(3.5*L*D^2/T, 2*D*sigma/sqrt(T))"),
        (CUBIC, "1.88*(a^2*b)^(1/3)"),
        (KERNEL, "1.5*n^(-2*s/(2*s + 1))"),
        (HILL, "1/3"),
        (POISSON, "exp(-t^2/(2*(v + t/4)))"),
    ],
)
def test_no_tuning_on_a_fine_grid_meets_a_false_claim_at_its_counterexample(entries, at_most):
    problem, judgement = judged(entries, at_most)
    assert judgement.verdict == "false"
    at, sign = dict(judgement.counterexample.values), 1 if problem.goal == "min" else -1
    grid = (at | {problem.tune[0]: mp.mpf(1.02) ** k} for k in range(-400, 200))
    feasible = (x for x in grid if all(holds(f.value, x) for f in problem.require))
    best = min(value(problem.bound.value, x) * sign for x in feasible)
    assert best > value(problem.claims[0].at_most.value, at) * sign
    assert abs(best * sign / float(judgement.counterexample.rate) - 1) < 0.03


def test_a_claimed_tuning_must_be_feasible_as_written():
    problem, judgement = judged(SGD, "2*D*sigma/sqrt(T)", tuning={"gamma": "D/(sigma*sqrt(T))"})
    assert judgement.verdict == "false" and "breaks gamma" in judgement.counterexample.reason
    tuning = {x: formula.value for x, formula in problem.claims[0].tuning.items()}
    assert not holds(problem.require[0].value, {**judgement.counterexample.values, **tuning})


def test_a_threshold_that_is_a_little_too_low_is_found_out():
    claim = {"when": "T >= 3*L^2*D^2/sigma^2", "tuning": {"gamma": "D/(sigma*sqrt(T))"}}
    _, judgement = judged(SGD, "2*D*sigma/sqrt(T)", **claim)
    at = {x.name: number for x, number in judgement.counterexample.values.items()}
    assert 3 <= at["T"] * (at["sigma"] / at["L"] / at["D"]) ** 2 < 4


def test_a_count_that_is_not_whole_is_no_counterexample():
    entries = {"bound": "x/n + sum(k, k, 1, K)/x", "tune": "x", "scale": "n", "keep": "K"}
    entries |= {"require": "x >= 2*K", "timeout": 4}
    assert judged(entries, "2^K/n + K^2/2^K", tuning={"x": "2^K"})[1].verdict != "false"


def test_a_scale_below_one_is_no_counterexample():
    entries = {"bound": "K + T/sqrt(K)", "tune": "K", "scale": "T"}
    _, judgement = judged(entries, "3*T^(2/3)", tuning={"K": "ceil(T^(2/3))"})
    assert (judgement.verdict, judgement.reason) == ("tight", "it is proved only for T >= 1")


def test_a_claim_is_not_tight_unless_that_is_shown(monkeypatch):
    def undecided(hearing, _):
        yield hearing.finding("undecided", "no proof")

    monkeypatch.setattr("symrates.engine.checking.at_most.at_fixed_parameters", undecided)
    assert judged(RIDGE, "A*B/sqrt(n)")[1].verdict == "tight"
    _, judgement = judged(RIDGE, "2*A*B/sqrt(n)")
    assert (
        judgement.verdict == "loose" and "0.3162, where the claim gives 0.6325" in judgement.reason
    )
    _, judgement = judged(KERNEL, "2*n^(-2*s/(2*s + 1))", tuning={"h": "n^(-1/(2*s + 1))"})
    assert judgement.verdict != "tight"

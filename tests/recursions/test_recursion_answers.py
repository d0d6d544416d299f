"""Known results from their recursions, and what the rules refuse."""

import pickle
from dataclasses import replace
from pathlib import Path

import pytest
import sympy as sp

import symrates
from symrates.certificate.checker import verify
from symrates.obstacles import Rejected
from symrates.problem.plain import plain

FILES = sorted(Path(__file__).with_name("corpus").glob("*.toml"))
SGD = ["r(t+1) <= (1 - mu*gamma(t))*r(t) + gamma(t)^2*sigma^2", "r(0) <= D^2"]
DESCENT = ["r(t+1) <= r(t) - gamma(t)*e(t)/2 + L*gamma(t)^2*sigma^2/2", "r(0) <= Delta"]
STRONG = ["r(t+1) <= (1 - mu*gamma(t))*r(t) - 2*gamma(t)*e(t) + G^2*gamma(t)^2", "r(1) <= D"]
LEAST = "inf(e(t), t, 0, T - 1)"
BEST = {"tune": ["gamma(t)"]}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_each_file_is_tight(path):
    checked = symrates.check(symrates.load(path))
    assert {judgement.verdict for judgement in checked.claims} == {"tight"}
    verify(pickle.loads(pickle.dumps(checked.derivation)))


def steps(formula):
    return {"define": {"gamma(t)": formula}}


#: The recursion, the other entries, and the rate in each case.
KNOWN = {
    "Chung's lemma": (
        ["r(t+1) <= (1 - c/t)*r(t) + d/t^(p + 1)"],
        {},
        {"c > p": "T^(-p)", "c = p": "log(T)/T^p", "c < p": "T^(-c)"},
    ),
    "slow steps": (
        ["r(t+1) <= (1 - c/t^s)*r(t) + d/t^u"],
        {"assume": ["s < 1", "s < u"]},
        "d*T^(s - u)/c",
    ),
    "a shifted index": (
        ["r(t) <= (1 - 2*mu*gamma(t) + L^2*gamma(t)^2)*r(t-1) + gamma(t)^2", "r(0) <= D"],
        steps("c/t^a") | {"assume": ["a < 1"]},
        "c/(mu*T^a)",
    ),
    "no start, and an early factor below 0": (["r(t+1) <= (1 - 2/t)*r(t)"], {}, "1/T^2"),
    "a step that is cut off": (SGD, steps("min(1/L, 2/(mu*(t + 1)))"), "sigma^2/(mu^2*T)"),
    "a named constant in the steps": (
        SGD,
        steps("eta/(t + 1)"),
        {"mu*eta >= 2": "sigma^2*eta/(mu*T)"},
    ),
    "a tuned constant in the steps": (SGD, steps("eta/(t + 1)") | {"tune": ["eta"]}, "1/T"),
    "a squared distance": (["r(t+1)^2 <= (1 - 2/(t + 2))*r(t)^2 + 1/(t + 2)^2"], {}, "T^(-1/2)"),
    "Frank-Wolfe in its constants": (
        ["r(t+1) <= (1 - gamma(t))*r(t) + C*gamma(t)^2", "r(0) <= D"],
        BEST | {"keep": ["C", "D"], "require": ["gamma(t) <= 1"]},
        "min(D, C/T)",
    ),
    "a Hoelder gradient": (
        ["r(t+1) <= (1 - gamma(t))*r(t) + gamma(t)^(1 + nu)"],
        BEST | {"require": ["0 <= gamma(t) <= 1"]},
        "T^(-nu)",
    ),
    "the best schedule for a descent lemma": (
        DESCENT,
        BEST | {"bound": LEAST, "keep": ["L", "Delta", "sigma"], "require": ["gamma(t) <= 1/L"]},
        "L*Delta/T + sigma*sqrt(L*Delta/T)",
    ),
    "the mean weighted by the steps": (
        DESCENT,
        BEST | {"bound": "sum(gamma(t)*e(t), t, 0, T - 1)/sum(gamma(t), t, 0, T - 1)"},
        "sigma*sqrt(L*Delta/T)",
    ),
    "the subgradient method": (
        [],
        BEST | {"bound": "(R^2 + G^2*sum(gamma(t)^2, t, 1, T))/sum(gamma(t), t, 1, T)"},
        "R*G/sqrt(T)",
    ),
    "the plain mean loses a log": (
        STRONG,
        steps("1/(mu*t)") | {"bound": "sum(e(t), t, 1, T)/T"},
        "G^2*log(T)/(mu*T)",
    ),
    "a weighted mean does not": (
        STRONG,
        steps("2/(mu*(t + 1))") | {"bound": "sum(t*e(t), t, 1, T)/T^2"},
        "G^2/(mu*T)",
    ),
    "the best iterate, with the best schedule": (
        STRONG,
        BEST | {"bound": "inf(e(t), t, 1, T)"},
        "G^2/(mu*T)",
    ),
    "regret": (
        ["e(t) <= (r(t) - r(t+1))/(2*eta) + eta*G^2/2", "r(1) <= D^2"],
        {"bound": "sum(e(t), t, 1, T)", "tune": ["eta"]},
        "D*G*sqrt(T)",
    ),
    "a KL inequality": (
        ["r(t) - r(t+1) >= c*r(t+1)^(2*theta)", "r(0) <= 1"],
        {"assume": ["1/2 < theta < 1"]},
        "T^(-1/(2*theta - 1))",
    ),
    "Newton's method": (["r(t+1) <= r(t)^2", "r(0) <= 1/2"], {}, "2^(-2^T)"),
    "the master theorem": (
        ["r(T) <= a*r(T/b) + T^k"],
        {"assume": ["b > 1", "a >= 1"]},
        {"k*log(b) > log(a)": "T^k", "k*log(b) < log(a)": "T^(log(a)/log(b))"},
    ),
    "any split in two": (["r(T) <= r(x*T) + r((1 - x)*T) + T"], {"assume": ["x < 1"]}, "T*log(T)"),
    "a proximal step": (
        ["(1 + mu*gamma(t))*r(t+1) <= r(t) + gamma(t)^2*sigma^2", "r(0) <= D"],
        BEST,
        "sigma^2/(mu^2*T)",
    ),
    "noise that rises": (
        ["r(t+1) <= (1 - gamma(t))*r(t) + gamma(t)^2*(t + 1)^b"],
        BEST,
        {"b < 1": "T^(b - 1)", "b = 1": "1/log(T)", "b > 1": "1"},
    ),
    "batches that grow": (
        ["r(t+1) <= (1 - mu*gamma(t))*r(t) + gamma(t)^2*sigma^2/(t + 1)", "r(0) <= D^2"],
        BEST | {"require": ["gamma(t) <= 1/L"]},
        "sigma^2/(mu*T)^2",
    ),
    "batches that double": (["r(t+1) <= (1 - gamma(t))*r(t) + gamma(t)^2/2^t"], BEST, "2^(-T)"),
    "batches that grow in a descent lemma": (
        ["r(t+1) <= r(t) - gamma(t)*e(t) + gamma(t)^2/(t + 1)"],
        BEST | {"bound": LEAST},
        "1/T",
    ),
    "a squared contraction": (["r(t+1) <= (1 - gamma(t))^2*r(t) + gamma(t)^2"], BEST, "1/T"),
    "a weight that limits the steps": (
        ["r(t+1) <= r(t) - gamma(t)*(1 - L*gamma(t))*e(t) + gamma(t)^2", "r(0) <= D"],
        BEST | {"bound": LEAST, "keep": ["L", "D"]},
        "L*D/T + sqrt(D/T)",
    ),
    "a bias": (
        ["r(t+1) <= (1 - gamma(t))*r(t) + gamma(t)^2 + gamma(t)*b", "r(0) <= 1"],
        BEST | {"keep": ["b"], "require": ["gamma(t) <= 1"]},
        "min(1, b + 1/T)",
    ),
    "regret on a bounded domain": (
        ["e(t) <= (r(t) - r(t+1))/(2*gamma(t)) + gamma(t)*g(t)^2/2", "r(t) <= D^2", "g(t) <= G"],
        steps("c/sqrt(t)") | {"bound": "sum(e(t), t, 1, T)", "tune": ["c"], "keep": ["D", "G"]},
        "D*G*sqrt(T)",
    ),
    "the last iterate of a monotone method": (
        ["r(t+1) <= r(t) - e(t+1)/L", "e(t+1) <= e(t)", "r(0) <= D"],
        {"bound": "e(T)"},
        "L*D/T",
    ),
    "a further term that limits the step": (
        ["r(t+1) <= r(t) - x*e(t) - (1/x - L)*u(t) + x^2", "r(0) <= 1"],
        {"bound": LEAST, "tune": ["x"], "keep": ["L"]},
        "L/T + 1/sqrt(T)",
    ),
    "Frank-Wolfe with a line search": (["r(t+1) <= r(t) - min(r(t)/2, r(t)^2/C)"], {}, "C/T"),
    "reciprocals that grow": (["1/sqrt(r(t+1)) >= 1/sqrt(r(t)) + c"], {}, "1/(c*T)^2"),
    "a KL inequality with a root": (["r(t+1) <= c*sqrt(r(t) - r(t+1))"], {}, "c^2/T"),
    "the mean of a lower power": (
        DESCENT,
        BEST | {"bound": "sum(sqrt(e(t)), t, 0, T - 1)/T"},
        "(sigma^2*L*Delta/T)^(1/4)",
    ),
    "a mean with geometric weights": (
        STRONG,
        steps("x")
        | {
            "bound": "sum((1 - mu*x)^(-t)*e(t), t, 1, T)/sum((1 - mu*x)^(-t), t, 1, T)",
            "tune": ["x"],
            "require": ["2*mu*x <= 1"],
        },
        "log(T)/T",
    ),
    "a tuned constant in slow steps": (
        SGD,
        steps("x/sqrt(t + 1)") | {"tune": ["x"], "require": ["2*mu*x <= 1"]},
        "log(T)/T",
    ),
    "a batch size beside the schedule": (
        ["r(t+1) <= (1 - gamma(t))*r(t) + gamma(t)^2 + gamma(t)/sqrt(b)"],
        {"bound": "r(T/b)", "tune": ["b", "gamma(t)"], "require": ["1 <= b <= T", "gamma(t) <= 1"]},
        "T^(-1/3)",
    ),
    "Euler's method with roundoff": (
        ["r(t+1) <= (1 + L/N)*r(t) + 1/N^2 + 1/T", "r(0) = 0"],
        {"bound": "r(N)", "tune": ["N"], "require": ["N >= 1"]},
        "T^(-1/2)",
    ),
    "quicksort": (["r(T) <= T + sum(r(k - 1) + r(T - k), k, 1, T)/T"], {}, "T*log(T)"),
    "a function above its least value": (
        ["f(t+1) <= f(t) - e(t+1)^2/L", "f(t) >= m", "f(0) - m <= D"],
        {"bound": LEAST},
        "sqrt(L*D/T)",
    ),
    "weights that grow": (["A(t+1) >= A(t) + sqrt(A(t)/L)"], {"bound": "1/A(T)"}, "L/T^2"),
    "the momentum of FISTA": (["r(t+1) = (1 + sqrt(1 + 4*r(t)^2))/2", "r(1) = 1"], {}, "T"),
    "a reciprocal": (["r(t+1) = r(t) - r(t)^2/4", "r(0) = 1"], {"bound": "1/r(T)"}, "T"),
    "the size of a balanced tree": (
        ["r(T) >= r(T - 1) + r(T - 2) + 1"],
        {"goal": "max"},
        "((1 + sqrt(5))/2)^T",
    ),
    "De Giorgi's lemma": (["r(t+1) <= 2^t*r(t)^2", "r(0) <= 1/4"], {}, "2^(-T - 2^T)"),
    "a biased step in a squared distance": (
        ["r(t+1)^2 <= ((1 - h)*r(t) + h^2)^2 + h^3", "r(0) <= 1"],
        {"tune": ["h"], "require": ["h <= 1/2"]},
        "log(T)/T",
    ),
    "a doubled size": (["r(2*T) <= 3*r(T) + T"], {}, "T^(log(3)/log(2))"),
    "a branching factor with a name": (
        ["r(T) <= r(T - 1) + r(T - 4)"],
        {"assume": ["x^4 = x^3 + 1"]},
        "x^T",
    ),
    "an exponent with a name": (
        ["r(T) <= r(T/2) + r(T/3) + 1"],
        {"assume": ["(1/2)^p + (1/3)^p = 1"]},
        "T^p",
    ),
}


def verdicts(recursion, entries, rates):
    cases = rates.items() if isinstance(rates, dict) else [(None, rates)]
    claims = [{"rate": rate} | ({"when": when} if when else {}) for when, rate in cases]
    entries = {"bound": "r(T)", "scale": "T", **entries}
    checked = symrates.check(recursion=recursion, claims=claims, **entries)
    return {judgement.verdict for judgement in checked.claims}


@pytest.mark.parametrize("name", KNOWN)
def test_a_known_result_is_tight(name):
    assert verdicts(*KNOWN[name]) == {"tight"}


@pytest.mark.parametrize("rate", ["sigma^2/(mu*T)", "sigma^2/(mu^2*T*log(T))", "sigma/(mu^2*T)"])
def test_a_claim_that_is_wrong_in_a_constant_is_false(rate):
    assert verdicts(SGD, BEST, rate) == {"false"}


@pytest.mark.parametrize(
    ("recursion", "entries", "reason"),
    [
        (SGD, steps("1/(t + 1)") | {"bound": "1/r(T)"}, "need not be where"),
        (SGD, steps("1/(t + 1)") | {"bound": "(r(T) - 1)^2"}, "need not be where"),
        (DESCENT, steps("1") | {"bound": f"r(T)*{LEAST}"}, "need not be where"),
        (SGD, steps("1/t"), "has no value at t = 0"),
        (DESCENT, steps("t + 1") | {"bound": LEAST}, "an early term may be the least"),
        (["r(t+1) <~ r(t)/2"], {}, "multiplied at each step"),
        (["r(t+1) <= r(t)^2/2"], {}, "the exact start decides"),
        (["r(t+1) <= r(t)^2", "r(0) <~ 1/2"], {}, "the exact start decides"),
        (["r(t+1) >= r(t)/2"], {}, "from above"),
        (["r(t+1) >= r(t) - r(t)^2", "r(0) = 1/2"], {"bound": "1/r(T)"}, "for a lower bound"),
        (["r(t+1) >= r(t)/2", "r(0) <= 1"], {"bound": "1/r(T)"}, "need not be where"),
        (["r(t+1) = r(t) + O(t)"], {"bound": "1/r(T)"}, "need not be where"),
        (["r(t+1) = 1 - 2*r(t)"], {}, "at least 0"),
        (["r(t+1) <= (1 - 2/t)*r(t)", "r(1) <= 1"], {}, "0 from there on"),
        (["r(t+1) <= r(t) - sqrt(r(t+1))"], {}, "superlinearly"),
        (["r(T) <= r(T/2) + r(T/3) + 1"], {}, "about 0.7879"),
        (["r(T) <= r(T - 1) + r(T - 2) + r(T - 3)"], {}, "about 1.8393"),
        (["r(t+1) <= r(t)/2 + r(t)^2", "r(0) <= 1/2"], {}, "< x was not proved"),
        (["r(t+1) <= r(t)/2 + r(t)^2", "r(0) <~ 1/4"], {}, "< x was not proved"),
        (["r(t+1) = r(t) - r(t)^2", "r(0) = 1"], {}, "> 0 was not proved"),
        (["r(t+1) <= r(t) - min(e(t), e(t)^2) + e(t)/2"], {"bound": LEAST}, "sums of powers"),
        (["1/r(t+1) <= 1/r(t) + 1"], {}, "from above"),
        (["r(t+1) <= r(t) - e(t) + u(t)"], {"bound": LEAST}, "nothing bounds u"),
        (["r(t+1) <= r(t) - e(t)", "e(t) <= 1/T^2"], {"bound": LEAST}, "no rule uses the bound"),
        ([*DESCENT, "r(t) <= 1"], steps("1/sqrt(t + 1)") | {"bound": LEAST}, "every term of r"),
        (["r(t+1) <= r(t)/T"], {"bound": "r(x) + T^(x - 3)", "tune": ["x"]}, "may not be whole"),
        (SGD, BEST | {"require": ["gamma(t) >= 1/10"]}, "no schedule"),
    ],
)
def test_what_is_not_proved_is_refused(recursion, entries, reason):
    with pytest.raises(symrates.Undecided, match=reason):
        symrates.derive(recursion=recursion, **{"bound": "r(T)", "scale": "T", **entries})


@pytest.mark.parametrize(("c", "is_met"), [("1", True), ("3/2", False)])
def test_a_condition_must_hold_at_every_step(c, is_met):
    entries = steps("c*(t + 1)/(t + 2)") | {"tune": ["c"], "require": ["gamma(t) <= 1"]}
    claims = [{"rate": "T", "tuning": {"c": c}}]
    recursion = ["r(t+1) <= r(t) + gamma(t)", "r(0) <= 1"]
    checked = symrates.check("r(T) + T/c", scale="T", recursion=recursion, claims=claims, **entries)
    assert (checked.claims[0].verdict == "tight") == is_met


def test_a_power_below_one_ends_the_descent():
    (case,) = symrates.derive("r(T)", scale="T", recursion=["r(t+1) <= r(t) - sqrt(r(t))"]).cases
    assert case.outcome == "vanishing"


def test_with_nothing_tuned_a_bound_that_vanishes_is_called_zero():
    assert "is 0" in str(symrates.derive("r(T)", scale="T", recursion=["r(t+1) <= -r(t)"]))


def test_a_tuned_count_of_terms_is_at_least_one():
    recursion = ["r(t+1) <= r(t) - e(t) + 1", "r(0) <= 1/n"]
    derivation = symrates.derive("sum(e(t), t, 0, K)", scale="n", tune="K", recursion=recursion)
    assert derivation.cases[0].rate == 1


def test_under_a_cap_with_all_kept_two_phases_are_half_an_answer():
    entries = {"keep": ["L", "mu", "D", "sigma"], "require": "gamma(t) <= 1/L", **BEST}
    with pytest.raises(symrates.Undecided) as raised:
        symrates.derive("r(T)", scale="T", recursion=SGD, assume="2*mu <= L", **entries)
    (case,) = raised.value.derivation.cases
    assert not case.optimal
    assert plain(case.rate) == "D^2*(1 - mu/L)^floor(T/2) + sigma^2/(T*mu^2)"


@pytest.mark.parametrize(
    ("step", "complexities"),
    [
        ("r(t) - r(t)^2/L", {"L/epsilon"}),
        ("(1 - 1/L)*r(t)", {"log(1/epsilon)/log(L/(L - 1)) + 1", "1"}),
    ],
)
def test_the_number_of_iterations(step, complexities):
    entries = {"scale": "T", "keep": "L", "assume": "L >= 1", "target": "epsilon"}
    derivation = symrates.derive("r(T)", recursion=[f"r(t+1) <= {step}"], **entries)
    assert {plain(case.complexity) for case in derivation.cases} == complexities
    verify(pickle.loads(pickle.dumps(derivation)))


def test_a_start_up_to_a_constant_gives_no_inequality():
    recursion, claims = ["r(t+1) <= r(t)/2", "r(0) <~ D"], [{"at_most": "D/2^T"}]
    checked = symrates.check("r(T)", scale="T", recursion=recursion, claims=claims)
    assert checked.claims[0].verdict in ("false", "undecided")


def test_the_checker_rejects_another_schedule():
    derivation = symrates.derive(symrates.load(FILES[0]))
    (case,) = derivation.cases
    ((schedule, choice),) = case.tuning.items()
    assert plain(choice.order) == "2/(mu*t + 2*L)"
    for wrong in (4 * choice.order, choice.order / 2, choice.order / sp.sqrt(1 + schedule.args[0])):
        changed = replace(case, tuning={schedule: replace(choice, order=wrong)})
        with pytest.raises(Rejected):
            verify(replace(derivation, cases=(changed,)))

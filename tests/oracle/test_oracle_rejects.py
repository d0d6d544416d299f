"""The oracle itself: it evaluates formulas rightly, and it rejects wrong answers."""

import random
from dataclasses import replace
from fractions import Fraction

import pytest
import sympy as sp
from mpmath import ceil, exp, floor, log, mp, mpf, sqrt
from oracle.audit import Answer, Probe, audit
from oracle.formulas import parse
from oracle.lenses import MIDDLE, NEAR
from oracle.logarithms import to_real
from oracle.magnitudes import magnitude, precision
from oracle.points import sample
from oracle.statement import Statement
from oracle.trials import faults_of

import symrates


@pytest.mark.parametrize(
    ("text", "direct"),
    [
        ("(x + 1/n)^(3/2) / (1 - x)", lambda x, n: (x + 1 / n) ** 1.5 / (1 - x)),
        ("log(x)^3 - sqrt(n*x)", lambda x, n: log(x) ** 3 - sqrt(n * x)),
        ("(1 - x)^n * 2^(1/x) + exp(-n*x)", lambda x, n: (1 - x) ** n * 2 ** (1 / x) + exp(-n * x)),
        ("min(x, 1/n) * max(-n, -1/x)", lambda x, n: min(x, 1 / n) * max(-n, -1 / x)),
        (
            "ceil(n*x) + floor(x) + log(1 + x/n)",
            lambda x, n: ceil(n * x) + floor(x) + log(1 + x / n),
        ),
    ],
)
def test_magnitudes_agree_with_direct_evaluation(text, direct):
    with precision(100):
        x, n = mpf(3) / 7, mpf(50)
        found = to_real(magnitude(parse(text), {"x": log(x), "n": log(n)}))
        assert abs(found / direct(x, n) - 1) < 1e-12


def test_a_tiny_step_is_not_rounded_away():
    with precision(100):
        _, found = magnitude(parse("(1 - 1/n)^n"), {"n": mp.exp(100)})
        assert abs(found + 1) < 1e-12


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("n - (n - n^(-3))", "n^(-3)"),
        ("n - 1/(1/(n - 3 - 1/n)) - 3", "1/n"),
        ("2 - max(2 - 1/n, 2 - 2/n)", "1/n"),
        ("3*n - 3*sqrt(n^2 - 1)", "3/(2*n)"),
        ("log(n + 1) - log(n)", "1/n"),
        ("exp(1 + 1/n) - exp(1)", "exp(1)/n"),
        ("((3 - 3/n)/3)^n", "exp(-1)"),
        ("(1 - 1/n)^n/exp(-1) - 1/2", "1/2"),
        ("ceil(2 + 1/n) + floor(3 - 1/n) + ceil(6*(1/3)) + floor(-1/n)", "6"),
        ("1/2 + 1/3 - 5/6 + (1 + 1/n)*(1 - 2/n) - 1", "-1/n"),
    ],
)
def test_a_small_summand_outlasts_the_large_ones(text, same):
    with precision(100):
        found, expected = (magnitude(parse(f), {"n": mp.exp(100)}, True) for f in (text, same))
        assert found[0] == expected[0] and abs(found[1] - expected[1]) < 1e-12


def answer(rate, when="true", **tuning):
    return Answer(parse(when), rate=parse(rate), tuning={x: parse(f) for x, f in tuning.items()})


def faults(problem, *answers, lens=None):
    statement = Statement({"scale": "n", "tune": ["h"], **problem}, lens)
    answers = [replace(a, rate=a.rate and statement.oriented(a.rate)) for a in answers]
    return " ".join(audit(statement, answers, random.Random(0), count=4, shortest=True))


KDE = {"bound": "h^(2*s) + 1/(n*h)"}
KDE_RATE, KDE_H = "n^(-2*s/(2*s + 1))", "n^(-1/(2*s + 1))"
SLIGHT = ["n^(1/100)", "log(n)^(1/20)", "log(log(n))"]


@pytest.mark.parametrize("factor", SLIGHT)
def test_a_rate_that_is_slightly_off_either_way(factor):
    assert not faults(KDE, answer(KDE_RATE, h=KDE_H))
    assert "does not attain" in faults(KDE, answer(f"{KDE_RATE}/{factor}", h=KDE_H))
    assert "beats the rate" in faults(KDE, answer(f"{KDE_RATE}*{factor}", h=KDE_H))


@pytest.mark.parametrize("factor", ["n^(1/100)", "log(n)^(1/20)", "log(log(n))"])
def test_a_poor_tuning_is_found_out_even_with_its_own_rate(factor):
    problem = {"bound": "h + k + 1/(n*h*k)", "tune": ["h", "k"]}
    h, k = f"n^(-1/3)*{factor}", "n^(-1/3)"
    assert "does not attain" in faults(problem, answer("n^(-1/3)", h=h, k=k))
    assert "beats the rate" in faults(problem, answer(h, h=h, k=k))


def test_a_local_minimum_is_not_taken_for_the_global_one():
    problem = {"bound": "min(h + 1/(n*h), h/n^3 + n/h)"}
    assert not faults(problem, answer("1/n", h="n^2"))
    assert "beats the rate" in faults(problem, answer("n^(-1/2)", h="n^(-1/2)"))


@pytest.mark.parametrize("factor", ["1", "9/10"])
def test_the_search_gets_past_a_tie(factor):
    problem = {"bound": f"h + 1/(n*h) + max({factor}*h^3 - h^3, 0)"}
    assert not faults(problem, answer("n^(-1/2)", h="n^(-1/2)"))
    assert "beats the rate" in faults(problem, answer("n^(-1/3)", h="n^(-1/3)"))


def test_a_tuning_that_breaks_a_condition():
    problem = {"bound": "h + 1/(n*h)", "require": ["h >= 5*log(n)/sqrt(n)"]}
    order = answer("log(n)/sqrt(n)", h="log(n)/sqrt(n)")
    assert "not feasible" in faults(problem, order)
    assert not faults(problem, replace(order, rescaling={"h": Fraction(1)}))
    assert not faults({**problem, "require": ["h >~ 5*log(n)/sqrt(n)"]}, order)
    assert not faults(
        {**problem, "require": ["h >~ 10^99*log(n)/sqrt(n)"]}, replace(order, optimal=False)
    )
    assert "not feasible" in faults({**problem, "require": ["h >~ log(n)^2/sqrt(n)"]}, order)
    assert "not feasible" in faults(problem, answer("1/sqrt(n)", h="1/sqrt(n)"))


def test_the_room_in_a_condition_hides_no_log_log():
    problem = {"bound": "h", "require": ["h >~ 1/n"]}
    assert not faults(problem, answer("1/n", h="1/n"))
    assert "beats the rate" in faults(problem, answer("log(log(n))/n", h="log(log(n))/n"))


def test_a_tuning_just_below_its_limit():
    problem = {"bound": "1/h^2 + h*sqrt(n - h)/n^(3/2)", "require": ["1 <= h < n"]}
    assert not faults(problem, answer("n^(-2)", h="n - n^(-3)"))
    assert "does not attain" in faults(problem, answer("n^(-2)", h="n - log(log(n))/n^3"))
    assert "not feasible" in faults(problem, answer("n^(-2)", h="n + n^(-3)"))
    assert "not feasible" in faults(
        {"bound": "1/h", "require": ["h < n"]}, answer("1/n", h="n + 1")
    )


def test_a_tuning_whose_log_dwarfs_the_rate():
    problem = {"bound": "h*2^(n^30) + 1/n"}
    assert not faults(problem, answer("1/n", h="2^(-n^30)/n"))
    assert "does not attain" in faults(problem, answer("1/n", h="2^(-n^30)*log(n)/n"))


def test_a_large_constant_is_small_beside_log_log_n():
    problem = {"bound": "n^(1/h) + h*log(n)", "require": ["h <= log(n)"]}
    right = answer("log(n)^2/log(log(n))", h="log(n)/log(log(n))")
    right = replace(right, rescaling={"h": Fraction(1)}, optimal=False)
    assert not faults(problem, right)
    assert "not feasible" in faults(problem | {"require": ["h <= sqrt(log(n))"]}, right)


@pytest.mark.parametrize(
    ("h", "fails"),
    [
        ("n^(-1/2)*log(log(n))^(1/100)", True),
        ("n^(-1/2)*(2 - 9/log(log(n)))", False),
        ("n^(-1/2)", False),
    ],
)
@pytest.mark.parametrize(
    "problem", [{"bound": "h + 1/(n*h)"}, {"bound": "1/(n*h)", "require": ["h <= 10^9/sqrt(n)"]}]
)
def test_a_claim_that_fails_only_far_beyond_the_sizes(problem, h, fails):
    probe = Probe(Statement({"scale": "n", "tune": ["h"], **problem}), {}, {})
    assert probe.creeps(answer("n^(-1/2)", h=h)) == fails


def test_the_constant_in_an_exponent_counts():
    problem = {"bound": "exp(-n*h) + h"}
    assert not faults(problem, answer("log(n)/n", h="log(n)/n"))
    assert "does not attain" in faults(problem, answer("log(n)/n", h="0.9*log(n)/n"))


def test_a_range_that_is_too_wide():
    right = answer("n^(-1/4)", h="n^(-1/2)")
    problem = {"bound": "h + 1/(n*h) + n^(-1/4)"}
    assert not faults(problem, replace(right, ends=[{"h": parse("n^(-1/4)")}]))
    assert "range" in faults(problem, replace(right, ends=[{"h": parse("log(n)*n^(-1/4)")}]))


@pytest.mark.parametrize(
    ("constant", "factor", "fault"),
    [("4", "2", None), ("3.5", "2", "off the sharp rate"), ("5", "1", "below the sharp constant")],
)
def test_sharp_constants(constant, factor, fault):
    sharp = parse("true"), parse(constant), {"h": parse(factor)}
    found = faults({"bound": "h + 4/(n*h)"}, replace(answer("n^(-1/2)", h="n^(-1/2)"), sharp=sharp))
    assert fault in found if fault else not found


def test_cases_must_cover_their_boundary_and_be_right_on_it():
    problem = {"bound": "h + 1/(n*h) + log(n)*n^(-7*a)"}
    below = answer("log(n)*n^(-7*a)", "14*a <= 1", h="n^(-1/2)")
    above = answer("n^(-1/2)", "14*a > 1", h="n^(-1/2)")
    assert not faults(problem, below, above)
    assert "no case holds" in faults(problem, replace(below, when=parse("14*a < 1")), above)
    assert "a=1/14" in faults(problem, below, replace(above, when=parse("14*a >= 1")))


def test_points_fall_on_corners():
    statement = Statement({"bound": "h^a + h^(-b)/n", "tune": ["h"], "scale": "n"})
    corner = parse("a + 3*b = 2 and 11*a = b")
    points = sample(statement, [corner], random.Random(0), 20)
    assert {"a": Fraction(1, 17), "b": Fraction(11, 17)} in points


def test_outcomes_without_a_rate():
    infeasible, vanishing = (Answer(parse("true"), kind) for kind in ("infeasible", "vanishing"))
    assert not faults({"bound": "h", "require": ["n <= h <= n/log(n)"]}, infeasible)
    assert "is feasible" in faults({"bound": "h", "require": ["n <= h <= 2*n"]}, infeasible)
    assert not faults({"bound": "n/log(h)", "require": ["h >= 2"]}, vanishing)
    assert "the minimum stays" in faults({"bound": "h + n^(-9)"}, vanishing)
    well = "exp(h^2 - h*log(n))"
    assert not faults({"bound": f"h*{well}"}, vanishing, lens=MIDDLE)
    assert "the minimum stays" in faults({"bound": f"(1 + h)*{well}"}, vanishing, lens=MIDDLE)
    coupled = {"tune": ["h", "k"], "require": ["k*log(2*h) + 1/h <= 1/n"]}
    assert not faults(coupled | {"bound": "sqrt(h)*log(2 + n/h)"}, vanishing)
    assert "the minimum stays" in faults(coupled | {"bound": "sqrt(h) + n^(-9)"}, vanishing)


def test_zero_agrees_with_zero_alone():
    probe = Probe(Statement({"bound": "K*h", "tune": ["h"]}), {}, {"K": Fraction(1)})
    assert not probe.confirmed(Probe.differs, parse("1 - K"), parse("log(K)"))
    assert probe.confirmed(Probe.differs, parse("1 - K"), parse("K"))
    assert probe.confirmed(Probe.differs, parse("1 - K"), parse("-K"))


def test_a_uniform_rate_has_each_monomial_that_it_needs_and_no_other():
    problem = {"bound": "A/(n*h) + h", "require": ["h <= 1/B"], "keep": ["A", "B"]}
    h = "min(1/B, sqrt(A/n))"
    assert not faults(problem, answer("sqrt(A/n) + A*B/n", h=h))
    assert "does not attain" in faults(problem, answer("sqrt(A/n)", h=h))
    assert "beats the rate" in faults(problem, answer("sqrt(A/n) + A*B/n + 1/n", h=h))
    between = "(A/n)^(3/4)*sqrt(B)"
    assert "redundant" in faults(problem, answer(f"sqrt(A/n) + A*B/n + {between}", h=h))


def test_a_kept_symbol_reaches_its_edge_and_closes_in_on_it():
    problem = {"bound": "(K - 1)*h + 1/n", "require": ["h >= 1"], "keep": ["K"]}
    problem["assume"] = ["1 <= K <= 2"]
    assert not faults(problem, answer("max(K - 1, 1/n)", h="1"))
    assert "beats the rate" in faults(
        problem, answer("1", "K > 1", h="1"), answer("1/n", "K = 1", h="1")
    )
    problem = {"bound": "K*h + 1/(n*h)", "keep": ["K"], "assume": ["0 <= K <= 1"]}
    assert "K=(0)]: no case holds" in faults(problem, answer("sqrt(K/n)", "K > 0", h="1/sqrt(K*n)"))


MIXED = {"bound": "A*exp(-h) + B*h", "keep": ["A", "B"], "require": ["h >= 1"]}
CORNER = {"bound": "n*ceil(log(h)) + sqrt(n)/h + h", "require": ["h >= 1"]}
TIGHT = {"bound": "h", "require": ["h/(1 + h) >= 1 - 1/n"]}
SERIES = {"bound": "sum(j^(-3), j, h, oo) + h/n", "require": ["h >= 1"]}
ENTROPY = {"bound": "h + integral(1/j, j, h, 1)/n", "require": ["h <= 1"]}


@pytest.mark.parametrize(
    ("problem", "lens", "best", "poor"),
    [
        (MIXED, MIDDLE, ("B*log(3 + A/B)", "log(3 + A/B)"), ("A + B", "1")),
        (CORNER, None, ("sqrt(n)", "1"), ("n", "2")),
        (TIGHT, NEAR, ("n", "n"), ("n^2", "n^2")),
        (SERIES, None, ("n^(-2/3)", "n^(1/3)"), ("log(n)*n^(-2/3)", "log(n)*n^(1/3)")),
        (ENTROPY, None, ("log(n)/n", "1/n"), ("log(n)^2/n", "log(n)^2/n")),
        ({"bound": "h + sqrt(2^n/h)"}, None, ("2^(n/3)", "2^(n/3)"), ("2^(n/2)", "1")),
        ({"bound": "n^(2/h) + n^(h/8)"}, MIDDLE, ("sqrt(n)", "4"), ("n^(2/3)", "3")),
        (
            {"bound": "n^2*h - n^4*h^4", "goal": "max"},
            MIDDLE,
            ("n^(4/3)", "n^(-2/3)/2"),
            ("n", "1/n"),
        ),
    ],
)
def test_wider_problems(problem, lens, best, poor):
    assert not faults(problem, answer(best[0], h=best[1]), lens=lens)
    assert "does not attain" in faults(problem, answer(best[0], h=poor[1]), lens=lens)
    assert "beats the rate" in faults(problem, answer(poor[0], h=poor[1]), lens=lens)
    assert not faults(problem, replace(answer(poor[0], h=poor[1]), optimal=False), lens=lens)


STEP = {"bound": "A/(n*x) + B*x", "tune": ["x"], "scale": "n", "keep": ["A", "B"]}
ROOMY = {"bound": "1/x + x/n + n^(-1/4)", "tune": ["x"], "scale": "n"}
HARMONIC = ["r(t+1) <= (1 - 2/(t + 2))*r(t) + 1/t^2", "r(1) <= 1"]


def scaled(case, key, factor):
    """The case with one of its formulas, such as `explicit.upper`, multiplied."""
    first, _, rest = key.partition(".")
    value = getattr(case, first)
    return replace(case, **{first: scaled(value, rest, factor) if rest else value * factor})


@pytest.mark.parametrize(
    ("entries", "key", "factor"),
    [
        (ROOMY | {"cost": "x"}, "cost", "log(n)"),
        (ROOMY | {"cost": "x"}, "cost", "1/log(n)"),
        (ROOMY, "excess", "log(n)"),
        (ROOMY | {"bound": "x + n*(1 + 1/(x*n))^2"}, "excess", "log(n)"),
        (STEP | {"target": "epsilon"}, "complexity", "log(1/epsilon)"),
        (STEP | {"explicit": True}, "explicit.upper", "49/100"),
        (STEP | {"explicit": True}, "explicit.lower", "201/100"),
        ({"bound": "A/x + B*x", "tune": ["x"]}, "exact.value", "1001/1000"),
        ({"bound": "A/x + B*x", "tune": ["x"]}, "exact.value", "999/1000"),
        ({"bound": "r(n)", "scale": "n", "recursion": HARMONIC}, "rate", "log(n)"),
        ({"bound": "r(n)", "scale": "n", "recursion": HARMONIC}, "rate", "1/log(n)"),
    ],
)
def test_the_further_answers(entries, key, factor):
    derivation = symrates.derive(**entries)
    assert faults_of(entries, derivation) == []
    factor = sp.sympify(factor, derivation.problem.symbols)
    cases = tuple(scaled(case, key, factor) for case in derivation.cases)
    assert faults_of(entries, replace(derivation, cases=cases))

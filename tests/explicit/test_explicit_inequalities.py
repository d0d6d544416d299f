"""What `derive --explicit` prints, held against the original formula at ordinary sizes."""

import itertools
import pickle
import random
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
import sympy as sp
from explicit_support import SLACK, audit, holds, mp, points, random_problem, value

import symrates
from symrates.certificate.checker import verify
from symrates.deadline import Deadline
from symrates.engine.derive import derivation_of
from symrates.engine.explicit import with_explicit
from symrates.engine.explicit.numerics import Evaluation, disagreement
from symrates.engine.explicit.words import paragraphs
from symrates.kernel.explicit import on_every_cell, verify_explicit
from symrates.obstacles import Rejected
from symrates.problem import as_problem
from symrates.problem.plain import plain
from symrates.prose import Display, Letters, Lines
from symrates.regions.algebraic import in_one_field
from symrates.regions.point import Point
from symrates.regions.sampling import Sampler
from symrates.render.explicit import explicit_fields
from symrates.render.page import Page

ROOT = Path(__file__).parents[2]
SGD = {
    "bound": "D^2/(gamma*T) + gamma*sigma^2",
    "tune": "gamma",
    "scale": "T",
    "require": "gamma <= 1/(2*L)",
}


def derived(problem, **options):
    return with_explicit(derivation_of(problem, Deadline(60)), Deadline(60), **options)


@cache
def from_file(name):
    return derived(symrates.load(ROOT / f"{name}.toml"))


@pytest.mark.parametrize("keep", [[], ["L", "D", "sigma"]])
def test_the_step_size_lemma_is_as_an_author_writes_it(keep):
    (case,) = symrates.derive(**SGD, keep=keep, explicit=True).cases
    assert case.explicit.valid is sp.true
    (choice,) = case.explicit.tuning.values()
    assert (choice.func, {*map(plain, choice.args)}) == (sp.Min, {"1/(2*L)", "D/(sqrt(T)*sigma)"})
    assert plain(case.explicit.upper) == "2*D*sigma/sqrt(T) + 2*D^2*L/T"
    assert case.explicit.lower == sp.Max(*case.explicit.upper.args)


@pytest.mark.parametrize(
    ("name", "factor"),
    [
        ("derivations/amise", 1.25),
        ("derivations/sgd-step", 2),
        ("derivations/nearest-neighbours", 4),
        ("derivations/euler-monte-carlo", 32),
        ("tests/corpus/uniform/local-sgd-heterogeneous", 6),
        ("tests/corpus/uniform/dp-sgd-population-risk", 8),
        ("tests/corpus/mixed/sgd-strongly-convex", 5),
        ("tests/corpus/mixed/explore-then-commit", 6),
        ("tests/corpus/questions/deletion-method", 3),
    ],
)
def test_the_two_sides_lie_within_a_small_factor(name, factor):
    derivation = from_file(name)
    ratios = [r for case in derivation.cases for r in audit(derivation.problem, case)]
    assert len(ratios) >= 8 and 1 <= min(ratios) <= max(ratios) <= factor


@pytest.mark.parametrize(
    ("bound", "entries", "factor"),
    [
        ("x^0.37 + 1/(n*x^1.21)", {}, 1 + 1e-9),
        ("2.5*x^0.37 + 1/(n*x^1.21)", {"require": "x <= 1/2"}, 2),
        ("log(x)/x + x/n", {"require": "x >= 2"}, 3),
        ("x*log(1/x) + 1/(n*x)", {"require": "x <= 1/2"}, 3),
        ("log(1 + x)/x + x/n", {"require": "x >= 1"}, 4),
        ("log(x)/x^s + x/n", {"require": "x >= 2"}, 12),
        ("a*log(x)/x + x/n", {"require": "x >= 2", "keep": "a"}, 12),
    ],
)
def test_decimal_powers_and_terms_that_rise_and_fall_have_a_lower_side(bound, entries, factor):
    derivation = symrates.derive(bound, tune="x", scale="n", explicit=True, **entries)
    (case,) = derivation.cases
    ratios = audit(derivation.problem, case)
    assert len(ratios) == 8 and 1 <= min(ratios) <= max(ratios) <= factor
    verify(derivation)


@pytest.mark.parametrize(
    ("more", "require", "factor"),
    [
        ("", ["gamma <= min(1/d, 1/L)"], 5),
        ("", ["gamma <= 1/d", "gamma <= 1/L"], 5),
        ("+ f*gamma^3", ["gamma <= 1/d"], 5),
        ("", ["gamma*L + gamma*mu + gamma*tau <= 1"], 4),
        ("", ["1/T <= gamma <= 1/d"], 6),
    ],
)
def test_a_longer_step_size_lemma_has_two_sides_at_every_size(more, require, factor):
    entries = SGD | {"bound": f"r/(gamma*T) + b*gamma + c*gamma^2 {more}", "require": require}
    derivation = symrates.derive(**entries, explicit=True)
    (case,) = derivation.cases
    assert plain(case.explicit.valid) == ("T >= d" if "1/T" in require[0] else "true")
    ratios = audit(derivation.problem, case, count=40, largest=3)
    assert len(ratios) == 40 and 1 <= min(ratios) <= max(ratios) <= factor
    verify(derivation)


def test_a_threshold_says_that_its_base_is_positive():
    entries = {"tune": "x", "scale": "n", "require": "3/n + x*n^(-1/(a + 2)) < n^(2*a + 1)"}
    derivation = symrates.derive("x^a/n^(2*a) + 1/x + x", explicit=True, **entries)
    problem, (case,) = derivation.problem, derivation.cases
    at = {problem.symbols["a"]: mp.one, problem.scale: mp.one}
    assert not holds(case.explicit.valid, at)
    assert audit(problem, case)


def test_a_boundary_of_the_parameters_does_not_widen_the_range_of_the_tuning():
    bound = "C^2*x^2*log(1/x)^(a - 2) + 10/(n*x^2) + x^(2 - a)*sqrt(n)*log(1/x)"
    derivation = symrates.derive(bound, tune="x", scale="n", assume="a >= 2", explicit=True)
    (case,) = (c for c in derivation.cases if isinstance(c.when, sp.Eq))
    assert [*case.explicit.tuning.values()] == [1]


def test_a_barrier_must_hold_on_both_sides_of_its_cut():
    derivation = derived(as_problem("log(x)/x + x/n", tune="x", scale="n", require="x >= 2"))
    problem, (case,) = derivation.problem, derivation.cases
    (barrier,) = case.explicit.proof.barriers
    assert barrier.cut and isinstance(barrier.bound, sp.Min)
    # One member alone, or a multiple, is false at some sizes, whatever the cut.
    below = min(barrier.bound.args, key=lambda member: member.has(sp.log(problem.scale)))
    for bound, cut in itertools.product(
        (below, 2 * barrier.bound), (barrier.cut, barrier.cut[::-1])
    ):
        proof = replace(case.explicit.proof, barriers=(replace(barrier, bound=bound, cut=cut),))
        forgery = replace(case.explicit, lower=bound, proof=proof)
        with pytest.raises(Rejected):
            verify_explicit(problem, replace(case, explicit=forgery))


def test_an_entailment_is_reused_only_on_its_own_cube():
    problem = as_problem("x^s + y", keep=["x", "y"], assume="x <= 1")
    (s,), (x, _) = problem.parameters, problem.keep
    answers = {}

    def test(kernel):
        answers[kernel.point.sign(kernel.point.exponent(s - 1))] = kernel.entails((), [x**s <= x])
        return True

    assert on_every_cell(problem, [], test, Deadline(20), thorough=False)
    assert answers == {-1: False, 0: True, 1: True}


@pytest.mark.parametrize(
    "name",
    [
        "derivations/basic",
        "derivations/improved",
        "derivations/covering",
        "tests/corpus/power/quantum-triangle-le-gall",
        "tests/corpus/mixed/langevin-steps",
        "tests/corpus/questions/order-only",
    ],
)
def test_each_case_holds_on_its_formula_and_is_verified(name):
    derivation = from_file(name)
    for case in derivation.cases:
        assert len(audit(derivation.problem, case, count=4, largest=30)) == 4
        assert len(paragraphs(derivation.problem, case)) == 1 + bool(case.explicit.proof.barriers)
    verify(pickle.loads(pickle.dumps(derivation)))


@pytest.mark.parametrize("name", ["basic", "improved"])
def test_the_talk_has_a_threshold_on_ell_and_keeps_its_rate(name):
    derivation = from_file(f"derivations/{name}")
    problem = derivation.problem
    for case in derivation.cases:
        assert {c.lhs for c in sp.And.make_args(case.explicit.valid)} == {problem.scale}
        (at,) = points(problem, case, 1, largest=30)
        far = [at | {problem.scale: mp.mpf(10) ** k} for k in (2000, 4000)]
        first, second = (value(case.explicit.upper, at) / value(case.rate, at) for at in far)
        assert abs(first / second - 1) < 1e-6


def test_random_problems_hold_on_their_formulas():
    audited = 0
    for seed in range(6):
        derivation = derived(as_problem(**random_problem(random.Random(seed))))
        cases = [case for case in derivation.cases if case.explicit]
        audited += sum(bool(audit(derivation.problem, case, 4, seed)) for case in cases)
    assert audited >= 5


@pytest.mark.parametrize(
    ("entries", "optimum"),
    [
        ({"bound": "exp(l^2*v/2 - l*t)"}, "exp(-t^2/(2*v))"),
        ({"bound": "V^2*l/(l + r)^2", "goal": "max"}, "V^2/(4*r)"),
        ({"bound": "exp(n*l^2/8 - n*l*t)", "scale": "n"}, "exp(-2*n*t^2)"),
        (
            {"bound": "l*v/(2*n - 2*b*l) + x/l", "require": "l < n/b", "keep": ["b", "v", "x"]},
            "b*x/n + sqrt(2*v*x/n)",
        ),
    ],
)
def test_an_exact_optimum_is_both_sides(entries, optimum):
    entries = {"scale": "n"} | entries if "keep" in entries else entries
    derivation = symrates.derive(**entries, tune="l", explicit=True)
    (case,) = derivation.cases
    assert plain(case.explicit.upper) == plain(case.explicit.lower) == optimum
    assert audit(derivation.problem, case, count=3, largest=2)
    verify(derivation)
    forgery = replace(case.explicit, upper=case.explicit.upper / 2)
    with pytest.raises(Rejected):
        verify_explicit(derivation.problem, replace(case, explicit=forgery))


@pytest.mark.parametrize(
    ("bound", "require"), [("(x - 2*A)^2 + B*x", "x <= 1"), ("exp(2*B*x^2 - 3*A*x)", "x < K")]
)
def test_an_optimum_that_is_only_a_limit_gives_no_tuning(bound, require):
    derivation = symrates.derive(bound, tune="x", require=require, explicit=True)
    (case,) = (case for case in derivation.cases if not case.exact.attained)
    assert not (case.tuning or case.explicit) and "only a limit" in case.no_explicit
    verify(derivation)


def test_a_limit_is_the_side_that_no_tuning_beats():
    derivation = symrates.derive("a*x + b", tune="x", require="x > 1", explicit=True)
    (case,) = derivation.cases
    assert plain(case.explicit.lower) == "a + b" and max(audit(derivation.problem, case)) <= 2
    verify(derivation)


@pytest.mark.parametrize(
    ("entries", "tuning"),
    [
        ({"bound": "a*x + b*x + 1/(n*x)"}, "min(1, (n*(a + b))^(-1/2))"),
        (
            {"bound": "L*x + sqrt(d*log(3/x)/n)", "keep": ["L", "d"]},
            "min(1, sqrt(d/n)/L)",
        ),
    ],
)
def test_a_tuning_joins_like_terms_and_has_no_needless_log(entries, tuning):
    derivation = derived(as_problem(**entries, tune="x", scale="n", require="x <= 1"))
    (case,) = derivation.cases
    assert plain(case.explicit.tuning["x"]) == tuning
    assert max(audit(derivation.problem, case)) <= 3


@pytest.mark.parametrize(
    "entries",
    [
        {"bound": "max(a*x, b/(n*x), 1/(n*x^2))", "require": "x <= 1", "keep": ["a", "b"]},
        {"bound": "max(n^s*x, n/x, n^(3/4))", "assume": "s < 1"},
        {"bound": "a*x^2", "require": ["n*x^3 <= 1", "x <= 1"], "goal": "max", "keep": "a"},
    ],
)
def test_a_balance_of_maxima_loses_nothing(entries):
    derivation = derived(as_problem(**entries, tune="x", scale="n"))
    ratios = [r for case in derivation.cases for r in audit(derivation.problem, case)]
    assert ratios and max(ratios) < 1 + SLACK


def test_a_condition_that_holds_at_some_parameters_gets_its_threshold():
    problem = as_problem("2^(-2*j*s) + j*2^j/n", tune="j", scale="n", require="j >= 1")
    assert len(audit(problem, *derived(problem).cases)) == 8


@pytest.mark.parametrize(
    "entries",
    [
        {"bound": "exp(-mu*x*n)*D + x*s/mu", "require": "x <= 1/L", "keep": ["mu", "D", "s", "L"]},
        {"bound": "a/(n*x) + b*x + x^2", "require": "x <= 1/L"},
        {"bound": "2*x + sqrt(d*log(3/x)/n)", "require": "x <= 1"},
        {"bound": "x + n/(x*y) + y/(1 - x/n)", "require": "x < n", "tune": ["x", "y"]},
    ],
)
def test_each_printed_step_holds_at_the_tuning(entries):
    problem = as_problem(**{"tune": "x", "scale": "n"} | entries)
    (case,), tested = derived(problem).cases, 0
    (argument, *_), letter = paragraphs(problem, case), Letters.of(problem).bound
    shown = [p.math for p in argument.words if isinstance(p, Display)]
    shown += [line for p in argument.words if isinstance(p, Lines) for line, _ in p.rows]
    for at in points(problem, case, 6):
        at |= {**case.explicit.tuning, letter: problem.bound.value}
        for step in shown:
            assert holds(sp.Rel(*step.parts, *step.relations, evaluate=False), at, SLACK), step
            tested += 1
    assert tested >= 6


def test_a_sum_may_stand_in_a_difference():
    total = "sum(1/(1 + x*i^2), i, 1, 40)"
    problem = as_problem(f"x + 1/(n - {total})", tune="x", scale="n", require="x >= 1/n")
    assert audit(problem, *derived(problem).cases, count=3)


@pytest.mark.parametrize("q", ["1", "2", "3"])
def test_an_integral_is_really_worked_out(q):
    bound = f"4*delta + 12*integral(sqrt(t^(-{q})/n), t, delta, 1)"
    derivation = derived(as_problem(bound, tune="delta", scale="n", require="delta <= 1"))
    assert len(audit(derivation.problem, *derivation.cases, count=1, largest=4)) == 1


def test_a_schedule_is_really_run():
    steps = ["r(t+1) <= (1 - mu*gamma(t))*r(t) + gamma(t)^2*sigma^2", "r(0) <= D^2"]
    problem = as_problem(
        "r(T)",
        tune="gamma(t)",
        scale="T",
        assume="2*mu <= L",
        require="gamma(t) <= 1/L",
        recursion=steps,
    )
    (case,) = derived(problem).cases
    (schedule,), found = case.explicit.tuning.values(), points(problem, case, 6, largest=2)
    assert len(found) == 6
    for at in found:
        mu, sigma, r, size, most = (at[problem.symbols[x]] for x in ("mu", "sigma", "D", "T", "L"))
        r *= r
        for t in range(int(size)):
            gamma = value(schedule, at | {problem.index: mp.mpf(t)})
            assert 0 < gamma * most <= 1 + 1e-20
            r = (1 - mu * gamma) * r + (gamma * sigma) ** 2
        assert r <= value(case.explicit.upper, at)


def test_a_condition_with_alternatives_becomes_a_threshold():
    require = "sqrt(1/x - 1) >= 1 or x = 1"
    derivation = derived(as_problem("x + 1/(n*x)", tune="x", scale="n", require=require))
    assert len(audit(derivation.problem, *derivation.cases)) == 8


def test_a_huge_power_is_not_worked_out_exactly():
    problem = as_problem("x/n", tune="x", scale="n", require="(1 - 1/x)^n >= 1/2")
    at = Evaluation(
        problem, {problem.scale: sp.Integer(10**60), problem.tune[0]: sp.Integer(10**60)}
    )
    assert at.holds(problem.require[0].value) in (None, False)


def test_a_tuning_may_be_rounded():
    derivation = derived(as_problem("a*ceil(k) + n/k", tune="k", scale="n", keep="a"))
    assert max(audit(derivation.problem, *derivation.cases)) <= 3


def forged(change):
    """The inequality of SGD, with one formula changed both in it and in its proof."""
    derivation = from_file("derivations/sgd-step")
    (case,), names = derivation.cases, derivation.problem.symbols
    explicit, proof = case.explicit, case.explicit.proof
    *first, last = proof.stages
    last = replace(last, lemmas=())
    if change == "upper":
        last = replace(last, bound=explicit.upper - names["L"] * names["D"] ** 2 / names["T"] / 100)
    if change == "tuning":
        ((x, choice),) = last.values
        last = replace(
            last,
            values=((x, choice.xreplace({names["L"]: names["L"] / 2})),),
            bound=explicit.upper * 10,
        )
    barriers = [
        replace(b, bound=b.bound * (sp.Rational(101, 100) if change == "lower" else 1))
        for b in proof.barriers
    ]
    explicit = replace(
        explicit,
        tuning=dict(last.values),
        upper=last.bound,
        lower=sp.Max(*(barrier.bound for barrier in barriers)),
        proof=replace(proof, stages=(*first, last), barriers=tuple(barriers)),
    )
    return derivation.problem, replace(case, explicit=explicit)


@pytest.mark.parametrize("change", ["upper", "lower", "tuning"])
def test_the_kernel_and_the_numerical_check_reject_a_forgery(change):
    verify_explicit(*forged(None))
    problem, case = forged(change)
    with pytest.raises(Rejected):
        verify_explicit(problem, case)
    values = [
        {**dict.fromkeys(problem.keep, sp.S.One), problem.scale: sp.Rational(t)}
        for t in ("1/10000000", "100")
    ]
    assert disagreement(problem, case.explicit, values)
    assert not disagreement(problem, forged(None)[1].explicit, values)


@pytest.mark.parametrize("field", ["upper", "lower", "tuning", "valid"])
def test_what_is_printed_must_be_what_is_proved(field):
    derivation = from_file("derivations/basic")
    case = derivation.cases[0]
    changes = {
        "upper": case.explicit.upper / 2,
        "lower": case.explicit.lower * 2,
        "tuning": {x: 2 * choice for x, choice in case.explicit.tuning.items()},
        "valid": sp.true,
    }
    explicit = replace(case.explicit, **{field: changes[field]})
    with pytest.raises(Rejected):
        verify_explicit(derivation.problem, replace(case, explicit=explicit))


@pytest.mark.parametrize("change", ["void", "small scales", "order"])
def test_a_true_inequality_must_hold_at_large_scales_and_keep_the_rate(change):
    derivation = from_file("derivations/sgd-step")
    (case,), size = derivation.cases, derivation.problem.scale
    verify(derivation)
    changes = {
        "void": {"valid": sp.false},
        "small scales": {"valid": size <= 10**6},
        "order": {"upper": case.explicit.upper + 1},
    }
    case = replace(case, explicit=replace(case.explicit, **changes[change]))
    verify_explicit(derivation.problem, case)
    with pytest.raises(Rejected):
        verify(replace(derivation, cases=(case,)))


def test_the_sampler_is_not_trusted_to_cover_the_parameters(monkeypatch):
    problem = as_problem("x^s", scale="x", assume="x >= 1")
    goal = problem.bound.value <= problem.scale

    def explore(sampler, *_):
        yield Point(sampler.space, in_one_field([sp.S.Half]))

    monkeypatch.setattr(Sampler, "explore", explore)
    seen = []

    def test(checker):
        seen.append(checker.entails((), [goal]))
        return seen[-1]

    assert not on_every_cell(problem, [], test, Deadline(60)) and seen == [True]


@pytest.mark.parametrize(
    "change", [{"require": "gamma <= 1/(3*L)"}, {"bound": "D^2/(gamma*T) + 2*gamma*sigma^2"}]
)
def test_a_proof_does_not_fit_another_problem(change):
    (case,) = derived(as_problem(**SGD)).cases
    with pytest.raises(Rejected):
        verify_explicit(as_problem(**SGD | change), case)


@pytest.mark.parametrize(
    ("entries", "reason"),
    [
        ({"bound": "O(h + 1/(n*h))"}, "hides a constant"),
        ({"bound": "h + 1/(n*h)", "require": "h <~ 1/n"}, "only up to a constant"),
        ({"bound": "h/n"}, "no rate"),
    ],
)
def test_it_says_why_there_is_none(entries, reason):
    derivation = derived(as_problem(**entries, tune="h", scale="n"))
    (case,) = derivation.cases
    assert case.explicit is None
    assert reason in Page(explicit_fields(case, derivation.problem)).text()


def test_only_a_short_inequality_comes_unasked():
    assert derived(as_problem(**SGD), only_if_short=True).cases[0].explicit
    for name in ("basic", "covering"):
        derivation = derived(symrates.load(ROOT / f"derivations/{name}.toml"), only_if_short=True)
        assert not any(case.explicit or case.no_explicit for case in derivation.cases)


@cache
def strongly_convex():
    bound = "D*exp(-mu*x*T) + x*s^2/mu"
    return symrates.derive(bound, tune="x", scale="T", require="x <= 1/(2*L)", explicit=True)


def test_an_optimum_beyond_a_threshold_is_both_sides():
    (case,) = (derivation := strongly_convex()).cases
    assert case.explicit.valid is not sp.true
    assert {*audit(derivation.problem, case)} == {1}
    verify(derivation)


@pytest.mark.parametrize("is_wider", [True, False])
def test_the_threshold_of_an_optimum_is_checked(is_wider):
    (case,) = (derivation := strongly_convex()).cases
    small = derivation.problem.scale <= 10**6
    valid = sp.true if is_wider else sp.And(case.explicit.valid, small)
    changed = replace(case, explicit=replace(case.explicit, valid=valid))
    with pytest.raises(Rejected):
        verify(replace(derivation, cases=(changed,)))


@pytest.mark.parametrize(
    ("bound", "require", "factor"),
    [
        ("478/x^0.347 + 2143*(6*x/n)^0.367", [], 1.01),
        ("sqrt(x/n) + x^(-a)", ["x >= 1", "x <= n"], 2.001),
        ("x^(2*a) + y^(2*b) + 1/(n*x*y)", [], 3.001),
    ],
)
def test_no_constant_is_wasted(bound, require, factor):
    tune = [x for x in "xy" if x in bound]
    derivation = symrates.derive(bound, tune=tune, scale="n", require=require, explicit=True)
    assert max(audit(derivation.problem, derivation.cases[0])) <= factor


@pytest.mark.parametrize(
    ("bound", "require"), [("max(1, log(x))/x + x/n", []), ("log(x)/x + x/n", ["x >= sqrt(2)"])]
)
def test_a_limit_on_a_log_is_a_short_number(bound, require):
    derivation = symrates.derive(bound, tune="x", scale="n", require=require, explicit=True)
    (case,) = derivation.cases
    audit(derivation.problem, case)
    assert max(number.q for number in case.explicit.lower.atoms(sp.Rational)) <= 10**4

"""`verify` accepts each kind of answer after pickling, and rejects it once it is made wrong."""

import copy
import pickle
from dataclasses import replace
from functools import cache

import pytest
import sympy as sp
from kernel_support import a, formula, n, x

import symrates
from symrates.certificate.checker import verify
from symrates.growth.exponents import NULL, POSITIVE
from symrates.kernel.branch import Absurd, Cut
from symrates.obstacles import Rejected
from symrates.problem import as_problem
from symrates.regions.refutation import Contradiction, Split
from symrates.results import Gap

PROBLEMS = {
    "plain": {"bound": "x + 1/(n*x)"},
    "cases": {"bound": "x^a + 1/(n*x)", "require": "x >= n^(-1/2)"},
    "constant": {"bound": "c*x + 1/(n*x)", "assume": "c >= 0"},
    "logs": {"bound": "exp(-n*x) + x"},
    "infeasible": {"bound": "x", "require": ["x <= 1", "x >= 2"]},
    "vanishing": {"bound": "x/n"},
    "unbounded": {"bound": "x/n", "goal": "max"},
    "maximum": {"bound": "x*n - x^2", "goal": "max"},
    "excluded": {"bound": "x + n^a/x", "assume": "n^a <= n"},
    "regimes": {"bound": "x*log(K) + 1/(n*x)", "keep": "K", "assume": "K >= 1"},
    "cut": {"bound": "n*ceil(log(x)/log(2)) + sqrt(n)/x + x", "require": "x >= 1"},
    "range": {"bound": "1/n + x/n^5", "require": "x/(1 + x) >= 1 - 1/n"},
    "cost": {"bound": "x + 1/(n*x) + n^(-1/4)", "cost": "1/x"},
    "complexity": {"bound": "x + 1/(n*x)", "target": "epsilon"},
    "decay": {"bound": "D*exp(-n*x)", "require": "x <= 1", "keep": "D", "target": "epsilon"},
    "excess": {"bound": "1 + x + 1/(n*x)"},
}


def problem(name, **changes):
    return as_problem(**{"tune": "x", "scale": "n", **PROBLEMS[name], **changes})


@cache
def derived(name):
    return pickle.loads(pickle.dumps(symrates.derive(problem(name))))


def first(name):
    return derived(name).cases[0]


def with_case(name, **changes):
    return replace(derived(name), cases=(replace(first(name), **changes), *derived(name).cases[1:]))


def with_tuning(name, **changes):
    return with_case(name, tuning={x: replace(first(name).tuning[x], **changes)})


def with_certificate(name, **changes):
    return with_case(name, certificate=replace(first(name).certificate, **changes))


def assert_rejected(derivation):
    with pytest.raises(Rejected):
        verify(derivation)


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_derivation_is_accepted_after_pickling(name):
    verify(derived(name))


def test_the_problems_have_every_kind_of_answer():
    assert all(first(name).outcome == name for name in ("infeasible", "vanishing", "unbounded"))
    assert all(getattr(first(name), name) for name in ("cost", "complexity", "excess"))
    assert first("plain").sharp and first("range").tuning[x].range
    assert first("excluded").certificate.excluded
    assert first("regimes").certificate.cells[0].regimes
    assert first("decay").complexity_when is not sp.true


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("plain", {"bound": "x^5 + n/x^7"}),
        ("plain", {"bound": "x + log(n)/(n*x)"}),
        ("plain", {"bound": "x + 1/(n*x) - 2/sqrt(n)"}),
        ("plain", {"bound": "2*x + 1/(n*x)"}),  # only the sharp constants change
        ("plain", {"require": "x <= 1/n"}),
        ("plain", {"require": "x < 1/sqrt(n)"}),
        ("plain", {"goal": "max"}),
        ("plain", {"tune": "n", "scale": "x"}),
        ("plain", {"scale": "1/n"}),
        ("cases", {"require": []}),
        ("cases", {"require": "x >= n^(-1/3)"}),
        ("constant", {"keep": "c"}),
        ("constant", {"tune": "x, c", "assume": []}),
        ("logs", {"bound": "exp(-n*x/2) + x"}),
        ("infeasible", {"require": ["x <= 2", "x >= 2"]}),
        ("infeasible", {"require": ["x <~ 1", "x >= 2"]}),
        ("vanishing", {"bound": "x/n + 1/n^9"}),
        ("vanishing", {"goal": "max"}),
        ("unbounded", {"require": "x <= n^9"}),
        ("maximum", {"goal": "min"}),
        ("excluded", {"assume": []}),
        ("regimes", {"assume": []}),
        ("cut", {"require": "x > 1"}),
        ("cost", {"cost": "x"}),
        ("excess", {"bound": "1 + x + 1/(n^2*x)"}),
    ],
    ids=str,
)
def test_the_answer_to_another_problem_is_rejected(name, changes):
    assert_rejected(replace(derived(name), problem=problem(name, **changes)))


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("plain", {"rate": "n^(-1/3)", "beta": "1/3"}),
        ("plain", {"rate": "1/(sqrt(n)*log(n))", "log_power": "-1"}),
        ("plain", {"rate": "x"}),
        ("plain", {"beta": "1/3"}),
        ("plain", {"rate": "1/sqrt(n) + 1/n", "beta": "0"}),
        ("logs", {"log_power": "2"}),
        ("logs", {"loglog_power": "1"}),
        ("cases", {"when": "a > 0"}),
        ("cases", {"when": "a = 1"}),
        ("regimes", {"when": "K >= 1"}),
        ("regimes", {"when": "K > 2"}),
        ("cost", {"cost": "n^(1/5)"}),
        ("complexity", {"complexity": "1/epsilon"}),
        ("complexity", {"cost": "1"}),
        ("decay", {"complexity_when": "true"}),
        ("excess", {"excess": "1/n"}),
    ],
    ids=str,
)
def test_a_changed_case_is_rejected(name, changes):
    assert_rejected(with_case(name, **{key: formula(text) for key, text in changes.items()}))


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("plain", "infeasible"),
        ("plain", "vanishing"),
        ("vanishing", "infeasible"),
        ("vanishing", "unbounded"),
        ("infeasible", "rate"),
    ],
)
def test_a_changed_outcome_is_rejected(name, outcome):
    assert_rejected(with_case(name, outcome=outcome))


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("plain", {"order": 1 / n, "alpha": sp.S.One}),
        ("plain", {"alpha": sp.S.One}),
        ("logs", {"order": sp.log(n) / (2 * n)}),
        ("maximum", {"rescaling": None}),
        ("range", {"range": (n, n**5)}),
        ("range", {"range": (sp.S.One, n**4)}),
        ("range", {"range": (n**4, n)}),
        ("plain", {"range": (1 / n, sp.S.One)}),
    ],
    ids=str,
)
def test_a_changed_tuning_is_rejected(name, changes):
    assert_rejected(with_tuning(name, **changes))


@pytest.mark.parametrize("changes", [{"rate": sp.S.One}, {"tuning": {x: sp.Integer(2)}}], ids=str)
def test_a_changed_sharp_constant_is_rejected(changes):
    assert_rejected(with_case("plain", sharp=replace(first("plain").sharp, **changes)))


def test_sharp_constants_are_rejected_where_one_more_term_ties():
    case = next(
        c for c in derived("cases").cases if c.beta.has(a) and c.sharp and c.sharp.when != c.when
    )
    wider = replace(case, sharp=replace(case.sharp, when=sp.Ge(a, sp.S.Half)))
    assert_rejected(
        replace(
            derived("cases"), cases=tuple(wider if c is case else c for c in derived("cases").cases)
        )
    )


@pytest.mark.parametrize("name", ["cases", "regimes"])
def test_a_missing_case_is_rejected(name):
    assert_rejected(replace(derived(name), cases=derived(name).cases[1:]))


def test_a_regime_that_is_printed_for_too_few_parameters_is_rejected():
    derivation = symrates.derive(problem("regimes", bound="x^a*log(K) + 1/(n*x)"))
    narrowed = (replace(case, when=sp.And(case.when, a > 1)) for case in derivation.cases)
    assert_rejected(replace(derivation, cases=tuple(narrowed)))


def weakened(proof):
    """The proof with one step left out, in each way."""
    if isinstance(proof, Contradiction):
        yield from (
            Contradiction(proof.rows[:i] + proof.rows[i + 1 :]) for i in range(len(proof.rows))
        )
    elif isinstance(proof, Split):
        yield replace(proof, branches=proof.branches[1:])
        yield from (
            replace(proof, branches=(p, *proof.branches[1:])) for p in weakened(proof.branches[0])
        )
    elif isinstance(proof, Cut):
        yield replace(proof, cases=proof.cases[1:])
        yield replace(proof, question=99)
        yield Cut(x, ((POSITIVE | NULL, Absurd()),))


@pytest.mark.parametrize("name", ["plain", "cut"])
def test_a_proof_with_a_step_left_out_is_rejected(name):
    cell, *others = first(name).certificate.cells
    *upper, lower = cell.proofs
    forgeries = [upper, [*upper, Absurd()], *([*upper, proof] for proof in weakened(lower))]
    assert len(forgeries) > 3
    for proofs in forgeries:
        assert_rejected(
            with_certificate(name, cells=(replace(cell, proofs=tuple(proofs)), *others))
        )


def test_a_cell_that_is_widened_or_missing_is_rejected():
    cells = first("cases").certificate.cells
    assert_rejected(with_certificate("cases", cells=(replace(cells[0], region=()),)))
    assert_rejected(with_certificate("cases", cells=()))
    assert_rejected(with_case("plain", certificate=None))


def test_a_certificate_cannot_hold_a_tuned_symbol_fixed():
    assert_rejected(with_certificate("plain", named=(x,)))


def test_a_negated_condition_is_not_read_as_the_condition():
    negated = sp.Basic.__new__(sp.Not, first("regimes").when)
    assert_rejected(replace(with_case("regimes", when=negated), gaps=(Gap(sp.true, ""),)))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize(
    ("bound", "entries"),
    [
        ("x + log(1+K)*exp(-n*x)", {"keep": "K", "require": ["x*(c + d) <= 1", "x <= 1/(2*c)"]}),
        ("sqrt(2*K)*log(1 + x) + (K + 1)/(n*x^3)", {"keep": "K, L", "require": "x*(K + L) <= 1"}),
        ("c^a*n + x + 1/(n*x)", {"assume": ["a >= 0", "c >= 0"]}),
    ],
)
def test_a_copy_keeps_the_trees_deep_inside_a_case(bound, entries, duplicate):
    verify(duplicate(symrates.derive(bound, tune="x", scale="n", **entries)))


def test_a_rate_beside_another_outcome_is_rejected():
    assert_rejected(with_case("vanishing", rate=sp.S.One))


def test_a_rate_that_holds_up_to_logs_must_say_so():
    derivation = symrates.derive("x + softO(1/(n*x))", tune="x", scale="n")
    verify(derivation)
    assert_rejected(replace(derivation, cases=(replace(derivation.cases[0], up_to_logs=False),)))

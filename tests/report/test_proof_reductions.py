"""A proof says how the recursion as it is given became the step that it unrolls."""

import random

import pytest
import sympy as sp
from sympy.core.function import AppliedUndef

import symrates
from symrates.engine.explain.sequences.reductions import reduction
from symrates.prose import Chain, Display
from symrates.render.proof.terminal import proof_text

LEAST = "inf(e(t), t, 0, T - 1)"
BIASED = ["r(t+1) <= r(t) - gamma*e(t) + gamma*zeta*sqrt(e(t)) + gamma^2", "r(0) <= D"]


def test_equality_is_claimed_only_for_the_step_after_youngs_inequality():
    result = symrates.derive(LEAST, scale="T", tune="gamma", recursion=BIASED, explicit=True)
    full, brief = (symrates.report(result, figures=False, brief=x).tex for x in (False, True))
    assert full.count("obey the given step") == 1 and full.count("Young's inequality") == 2
    assert "each new step is met" in full and "each step is met" not in full
    assert "Young's inequality" in brief and "obey the given step" not in brief


@pytest.mark.parametrize(("low", "high", "degree"), [("1/2", 1, 1), (1, 2, 2), (2, 3, 1)])
def test_the_printed_sequences_obey_the_given_step(low, high, degree):
    step = f"r(t+1)^{degree} <= r(t)^{degree} - c*e(t)^{high} + a*e(t)^({low}) + b"
    problem = symrates.build_problem(bound=LEAST, scale="T", recursion=[step, "r(0) <= 1"])
    text = reduction(problem, [problem.bound.value], above=False, below=True)
    young = next(x for x in text if isinstance(x, sp.Le))
    definition = next(x for x in text if isinstance(x, Chain))
    (shown,) = (x.math for x in text if isinstance(x, Display))
    scaled = text[text.index(" obey the given step") - 3]
    low, rng = sp.S(low), random.Random(0)
    share = float(scaled.replace(AppliedUndef, lambda _: sp.S.One)) ** degree

    def at(formula, **values):
        terms = {x: values[x.func.__name__] for x in formula.atoms(AppliedUndef)}
        formula = formula.xreplace(terms)
        return float(formula.xreplace({x: values[x.name] for x in formula.free_symbols}))

    def room(share):
        a, b, c, e, r = (sp.Float(10 ** rng.uniform(-2, 2)) for _ in range(5))
        values = {"a": a, "c": c, "e": e}
        following = r - c * e**high + at(young.rhs, **values) + b
        w = sp.Float(at(definition.parts[1], **values) ** (1 / high))
        left, right = (at(x, w=w, **values) for x in shown.parts)
        assert left >= right - 1e-9 * abs(right)
        return share * r - c * w**high + a * w**low + b - share * following

    assert min(room(share) for _ in range(40)) >= 0
    assert min(room(1.5 * share) for _ in range(40)) < 0


def test_links_and_the_net_weight_under_a_tuned_schedule():
    step = "r(t+1) <= r(t) - x(t)*e(t) + x(t)^2*g(t)/2"
    recursion = [step, "g(t) <= e(t) + 1", "r(0) <= 1"]
    entries = {"tune": "x(t)", "require": "x(t) <= 1", "explicit": True}
    result = symrates.derive(LEAST, scale="T", recursion=recursion, **entries)
    text = " ".join(proof_text(result, greek=False).split())
    assert text.count("At worst g(t) meets") == text.count("net weight of e(t) is") == 2
    assert text.count("Let g(t) meet") == 1


@pytest.mark.parametrize(
    ("claim", "is_said"), [({"at_most": "2*T + 2"}, True), ({"rate": "T"}, False)]
)
def test_a_tight_inequality_is_tight_in_its_order(claim, is_said):
    checked = symrates.check("T + 1", scale="T", claims=[claim])
    assert [judgement.verdict for judgement in checked.claims] == ["tight"]
    assert ("refers to its order" in symrates.report(checked, figures=False).tex) == is_said

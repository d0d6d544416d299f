"""The layout of results, made by hand so that every kind of row is present."""

import io
import random
from dataclasses import replace

import pytest
import sympy as sp
from rich.console import Console

import symrates
from symrates.problem import build_problem
from symrates.problem.syntax import parse
from symrates.render.gathering import gathered
from symrates.render.json import to_json
from symrates.render.styled import styled
from symrates.render.terminal import page, text
from symrates.results import Case, Derivation, Gap, SharpConstants, Term, Tuning

lam, ell, r, c = sp.symbols("lambda ell r C", positive=True)
PROBLEM = build_problem(
    "A + 1/(ell*lambda)",
    tune="lambda",
    scale="ell",
    define={"A": r"$C \lambda^r$"},
    require="lambda <= 1",
    title="[red]alpha[/red] \x1b[2J",
)


def case(when, rate=1 / ell):
    return Case(
        when,
        "rate",
        rate,
        tuning={lam: Tuning(ell**-r, alpha=r, range=(1 / ell, sp.oo))},
        balance=(Term(lam**r, ("A",)), Term(1 / (ell * lam))),
        binding=PROBLEM.require,
        up_to_constants=True,
        sharp=SharpConstants(when, c + 1, {lam: 2 / c}),
    )


MIXED = Derivation(
    PROBLEM,
    (case(r < 1), Case(r > 2, "infeasible")),
    (Gap(sp.And(r >= 1, r <= 2), "out of time"),),
)


def on_terminal(result, width=80, **options):
    console = Console(file=io.StringIO(), width=width, **options)
    return styled(page(result), greek=True, console=console)


@pytest.mark.parametrize("render", [text, on_terminal])
@pytest.mark.parametrize(
    "phrase",
    [
        *["ℓ → ∞", "parameters r", "constants C", r"define A $C \lambda^r$ as C*λ^r"],
        *["λ ~ ℓ^(-r)", "λ^r from A", "binding λ ≤ 1", "any λ well above 1/ℓ"],
        *["up to a constant factor", "no tuning meets"],
        "Sharp constants if r < 1 minimum ≈ (C + 1)/ℓ λ ≈ 2/C * ℓ^(-r)",
        *["if 1 ≤ r ≤ 2 not decided out of time", "[red]alpha[/red] ?[2J"],
    ],
)
def test_each_part_of_a_result_is_shown(render, phrase):
    assert phrase in " ".join(render(MIXED).split())


def test_only_a_terminal_gets_colour_and_rules():
    coloured = on_terminal(MIXED, force_terminal=True, color_system="standard", no_color=False)
    assert "\x1b[1;36m1/ℓ" in coloured and "─" in coloured
    assert "\x1b" not in text(MIXED) and "─" not in text(MIXED)


@pytest.mark.parametrize("width", [40, 80])
def test_long_formulas_fold_and_lose_nothing(width):
    long = ell ** -(sp.prod(sp.symbols("k:40")) + sp.Add(*sp.symbols("q:30")))
    result = Derivation(PROBLEM, tuple(case(r > i, long) for i in range(4)))
    shown = on_terminal(result, width)
    assert max(map(len, shown.splitlines())) <= width
    rate = "".join(to_json(result)["cases"][0]["rate"].replace("ell", "ℓ").split())
    assert "".join(shown.split()).count(rate) == 4


def test_a_long_sharp_constant_is_left_to_json():
    sharp = SharpConstants(r < 1, sp.Add(*sp.symbols("q:30")), {lam: c})
    result = Derivation(PROBLEM, (replace(case(r < 1), sharp=sharp),))
    assert "q29" not in text(result) and "--json" in text(result)
    assert "q29" in to_json(result)["cases"][0]["sharp"]["rate"]


def test_a_shared_exponent_is_written_once():
    power = r / (2 * r + 1)
    assert gathered(ell**-power * sp.log(ell) ** power) == "(log(ell)/ell)^(r/(2*r + 1))"


@pytest.mark.parametrize("seed", range(30))
def test_gathered_powers_read_back_with_the_same_value(seed):
    choice = random.Random(seed).choice
    bases = [ell, sp.log(ell), c / 3, sp.Integer(2), 2 * r + 1, c * lam]
    above = [1, -2, r, -4 * r, r - c, 2 * r * c, sp.Rational(3, 4)]
    below = [2 * r + 1, 2 * r + 1, 2 * (2 * r + 1), r, sp.S.One]
    powers = [choice(bases) ** (choice(above) / choice(below)) for _ in range(7)]
    formula = sp.Max(-3 * sp.Mul(*powers[:4]) + sp.Mul(*powers[4:]), -(10**9), evaluate=False)
    values = {ell: 7.3, c: 1.7, r: 0.6, lam: 0.4}
    assert float(parse(gathered(formula)).subs(values)) == pytest.approx(
        float(formula.subs(values))
    )


def test_json_holds_formulas_as_plain_text():
    data = to_json(MIXED)
    solved, infeasible = data["cases"]
    assert solved["tuning"] == {
        "lambda": {"order": "ell^(-r)", "alpha": "r", "range": ["1/ell", None]}
    }
    assert "beta" not in solved and solved["sharp"]["rate"] == "C + 1"
    assert infeasible["rate"] is None and "no tuning" in infeasible["statement"]
    assert data["gaps"] == [{"when": "1 <= r <= 2", "reason": "out of time"}]
    assert data["problem"]["latex_read"][0]["read"] == "C*lambda^r"


def test_what_all_cases_share_stands_once():
    split = str(symrates.derive("D^2/(x*T) + x", tune="x", require="x <= 1/L"))
    assert split.count("x ~ ") == 1
    assert split.count("x = ") >= 2
    assert str(symrates.derive(symrates.load("multilevel"))).count("need not be the best") == 1


def test_a_needed_constant_is_named_where_the_sharp_ones_do_not_reach():
    found = symrates.derive("x + x^a/n", tune="x", scale="n", require="2/x <= n", assume="a >= 0")
    (case,) = found.cases
    assert case.sharp.when != case.when and "x times a large constant" in str(found)

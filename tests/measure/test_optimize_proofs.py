"""What `optimize` calls proved, held against mpmath on the formula as it was typed."""

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import flint
import mpmath as mp
import numpy as np
import pytest
import sympy as sp
from brute_force import brute_force
from flint import arb

import symrates
from symrates.measure.argmin import convexity
from symrates.measure.argmin.boxes import BranchAndBound
from symrates.measure.argmin.evaluator import Evaluator, as_mpf
from symrates.measure.argmin.special import Geometric
from symrates.measure.argmin.survey import Box
from symrates.measure.argmin.tail import Tail
from symrates.measure.argmin.task import Clock, Task
from symrates.precision import precision

#: A longer search for faults: SYMRATES_TRIALS=50 pytest tests/measure/test_optimize_proofs.py
TRIALS = int(os.environ.get("SYMRATES_TRIALS", 1))
WHOLE = ["x = floor(x)", "y = floor(y)"]


def optimum(bound, tune="x", *require, n=1000, **options):
    values = {"n": n} if " n" in f" {bound} {require}".replace("/", " ").replace("*", " ") else {}
    return symrates.optimize(bound, tune=tune, require=require, set=values, rule=False, **options)


@pytest.mark.parametrize(
    ("bound", "tune", "require", "least"),
    [
        ("x*floor(n/x)/n + 1/x", "x", ["x <= n"], 0.502),
        ("1 + x/100 + 1/(100*x) - exp(-100*(x - 20)^2)", "x", [], 0.2004997512),
        ("x + y", "x, y", [*WHOLE, "x*y = 10007"], 10008),
        ("ceil(x)*ceil(y)", "x, y", ["ceil(x) + ceil(y) >= 30", "ceil(x) <= 20"], 29),
        # Both jump at x = 10, and no x has the lower side of both.
        ("ceil(x) + floor(100/x)", "x", [], 20),
        ("floor(x) + 1/n", "x", [], 0.001),
        ("sqrt(x - 1) + 1/n", "x", [], 0.001),
        ("(x - pi)^2", "x", [], 0),
        ("max(abs(1 - x), abs(1 - 3*x))", "x", [], 0.5),
        ("x + y + n/(x*y) - 200*exp(-100*(x - 50)^2 - 100*(y - 3)^2)", "x, y", [], -140.3333614),
        ("max(x + y, n - 2*x, n - 3*y)", "x, y", [], 5000 / 11),
        ("x/n + 1/y + 1/z", "x, y, z", ["y + z <= x"], 4 / 1000**0.5),
        ("x + y", "x, y", ["x*y <= 4", "x*y >= 4"], 4),
        ("x + y", "x, y", ["x + y <= 2", "x*y >= 1"], 2),
        ("3/(1 - x - y) + 1/x + 2/y", "x, y", ["x + y < 1"], (3**0.5 + 1 + 2**0.5) ** 2),
        ("1/(x*n*(1 - 3*x*y)) + x/y + z/x + 1/(z*n)", "x, y, z", ["3*x*y <= 1/2"], 0.28),
        ("2^x*4096/x + 4096^2/x", "x", WHOLE[:1], 2**21),
        ("exp(-70*x)*(1/2 + exp(x)/2)^100", "x", [], (0.5 / 0.7) ** 70 * (0.5 / 0.3) ** 30),
        ("(1 - exp(-50*x))/x + 100*x", "x", [], 19.92804089540202),
        # The closed form of the sum has a gap at x = 1, which is the minimum.
        ("sum(x^i, i, 0, 50) + 1275/x", "x", [], 1326),
        ("x + 1/y", "x, y", ["x >= y*log(2*y)", "y >= 1"], 1 + np.log(2)),
    ],
)
def test_the_global_minimum_is_proved(bound, tune, require, least):
    found = optimum(bound, tune, *require)
    assert (found.outcome, found.proved) == ("minimum", True)
    assert found.bound == pytest.approx(least, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("tune", "require"),
    [
        ("x", ["x < 1/3", "3*x > 1"]),
        ("x", ["x = floor(x)", "x^2 = 50"]),
        ("x, y", [*WHOLE, "x*y = 10007", "x >= 2", "y >= 2"]),
        ("x, y", ["x*y > 1", "x*y <= 1"]),
        ("x, y", ["x*y = 1", "x*y = 1 + 1e-12"]),
        ("x, y", ["x*y >= 26", "x + y <= 10"]),
    ],
)
def test_infeasibility_is_proved(tune, require):
    found = optimum(tune.replace(",", " +"), tune, *require)
    assert (found.outcome, found.proved) == ("infeasible", True)


def test_a_tuning_beside_a_jump_is_printed_with_the_digits_that_it_needs():
    assert "x = 500.0000000005" in str(optimum("x*floor(n/x)/n + 1/x", "x", "x <= n"))


@pytest.mark.parametrize("bound", ["1/x - 1/(1 - x)", "log(x - 1) + x + 1000", "x - 1/(x - 2)^2"])
def test_a_pole_is_no_minimum(bound):
    with pytest.raises(symrates.InputError, match="without limit"):
        optimum(bound)


def test_the_search_ends_on_the_kinks_of_abs():
    found = optimum("abs(x - 2*y) + abs(x*y - 8) + 1 + x/100", "x, y", timeout=2)
    assert found.tuning == pytest.approx({"x": 4, "y": 2}, rel=1e-12)


def test_a_denominator_that_may_be_negative_is_not_taken_as_positive():
    found = optimum(
        "1/(1 - x*y) + x + 1/x + y", "x, y", "x*y >= 2 or x*y <= 1/2", "y >= 1/4", timeout=2
    )
    assert found.bound <= 1 / (1 - 2) + 2 + 1 / 2 + 1 + 1e-9


def test_a_hole_is_no_pole():
    found = optimum("(x^2 - 1)/(x - 1) + 2/x")
    assert found.bound == pytest.approx(1 + 8**0.5) and "x near 1" in found.no_proof


def test_a_near_miss_is_not_feasible():
    assert optimum("x + y", "x, y", "x + y <= 2", "x*y >= 1 + 1e-12", timeout=2).tuning == {}


def test_a_limit_that_floats_cannot_see_is_not_attained():
    found = optimum("x/(x + n)", goal="max")
    assert (found.outcome, found.tuning, found.bound) == ("unattained", {"x": mp.inf}, 1)


def test_a_part_that_cannot_be_settled_does_not_hide_the_rest():
    found = optimum("ceil(1/x) + x", "x", "min(x, 3) < x", timeout=2)
    assert found.bound == pytest.approx(4)


def test_a_tuning_at_the_edge_of_a_root_stays_inside_it():
    assert optimum("sqrt(x - 2/3) + 1").tuning["x"] > 2 / 3


def test_shares_are_left_out_where_a_term_is_negative():
    assert optimum("x^2 - n*x").shares == ()


def test_what_is_only_found_says_so():
    found = optimum("sup(t*exp(-x*t), t, 0, oo) + x")
    assert not found.proved and "not proved" in str(found)


def test_both_proofs_reject_a_point_that_is_slightly_off():
    x, y = sp.symbols("x y", positive=True)
    evaluator = Evaluator(Task(x + y + 1 / (x * y), (), (x, y), {}, Clock(60)))
    for first, is_best in ((1, True), (1.001, False)):
        with evaluator.precision():
            point = evaluator.point([(arb(first),) * 2, (arb(1),) * 2])
        assert convexity.proves(evaluator, point, chords=True) == is_best
        boxes = BranchAndBound(evaluator, point)
        boxes.run(3000)
        assert boxes.proves(point) == is_best


def test_the_timeout_holds_over_whole_numbers():
    start = time.monotonic()
    with pytest.raises(symrates.Undecided, match="out of time"):
        optimum(
            "x + y", "x, y", *WHOLE, "x*y = 1000000007*2000000011", "x >= 2", "y >= 2", timeout=1
        )
    assert time.monotonic() - start < 3


def test_the_timeout_holds_while_sums_are_written_out():
    nested = "sum(sum(sum(sum(1/(x + i*j + k*l), l, 1, 39), k, 1, 39), j, 1, 39), i, 1, 39) + x"
    with pytest.raises(symrates.Undecided, match="out of time"):
        optimum(nested, timeout=1)


def test_threads_get_their_own_answers_and_leave_the_precision_alone():
    before = mp.mp.prec, flint.ctx.prec
    sizes = [10**k for k in (3, 30, 90, 150)]

    def solve(n):
        return optimum("x + y + n/(x*y)", "x, y", n=n).bound, optimum("x + n/x", n=n).bound

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(solve, sizes))
    assert found == [pytest.approx((3 * n ** (1 / 3), 2 * n**0.5), rel=1e-12) for n in sizes]
    assert (mp.mp.prec, flint.ctx.prec) == before


def random_formula(rng, names, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice([*names, *names, *names, "1", "2", "3", "(1/3)", "10"])
    a, b = (random_formula(rng, names, depth - 1) for _ in "ab")
    shapes = ["{}+{}", "{}+{}", "{}*{}", "{}/{}", "{}/{}", "{}-{}", "min({},{})", "max({},{})"]
    shapes += ["log({})", "log(1+{})", "exp(-{})", "sqrt({})", "{}^2", "{}^3", "{}^(-1/3)"]
    shapes += ["ceil({})", "floor({})", "abs({}-{})", "2^{}", "0.9*(1-exp(-{}))", "log(1-{})"]
    return f"({rng.choice(shapes).format(a, b)})"


def random_problems(seed, count, names, template):
    rng = random.Random(seed)
    while count:
        bound, *require = (
            t.format(*(random_formula(rng, names, 3) for _ in "ab")) for t in template
        )
        try:
            problem = symrates.build_problem(bound, tune=names, require=require)
        except symrates.InputError:
            continue
        count -= 1
        yield rng, problem


def test_each_range_holds_the_values_that_mpmath_finds_in_its_box():
    seen = 0
    for rng, problem in random_problems(0, 60 * TRIALS, ["x", "y"], ["{} + {}"]):
        formula = sp.lambdify(problem.tune, problem.bound.value, "mpmath")
        evaluator = Evaluator(Task(problem.bound.value, (), problem.tune, {}, Clock(60)))
        for width in (0.01, 0.3, 3):
            lows = [np.exp(rng.uniform(-3, 2)) for _ in "xy"]
            ranges = tuple((arb(low), arb(low * np.exp(width))) for low in lows)
            with evaluator.precision():
                centre = [arb(low * np.exp(width * rng.random())) for low in lows]
                form = evaluator.survey(Box(ranges), centre).bound
            for _ in range(6):
                try:
                    with mp.workdps(120):
                        value = formula(*(mp.mpf(x * np.exp(width * rng.random())) for x in lows))
                except (ZeroDivisionError, TypeError, OverflowError, ValueError):
                    continue
                if form and form.total:
                    with evaluator.precision():
                        low, high = (as_mpf((end, end)) for end in form.range)
                    slack = 1e-12 * abs(value)
                    assert low - slack <= value <= high + slack, problem.bound.text
                    seen += 1
    assert seen > 500


def test_a_geometric_sum_has_the_range_and_the_slopes_of_its_terms():
    q, n = sp.symbols("q n", positive=True)
    evaluator = Evaluator(Task(Geometric(q, n), (), (q, n), {}, Clock(60)))
    for qs, ns in product([(0.5, 1), (1, 1.01), (0.9, 3), (1e-9, 0.1)], [(1, 2), (7, 7), (5, 90)]):
        with evaluator.precision():
            ranges = tuple((arb(low), arb(high)) for low, high in (qs, ns))
            form = evaluator.survey(Box(ranges), [low for low, _ in ranges]).bound
        for ratio, count in product(np.linspace(*qs, 5), ns):
            terms = ratio ** np.arange(count)
            mean_index = terms @ np.arange(count) / terms.sum()
            for value, (low, high) in (terms.sum(), form.range), (mean_index, form.slopes[0]):
                assert float(low) * (1 - 1e-12) <= value <= float(high) * (1 + 1e-12)


def test_a_tail_is_bounded_from_below():
    x = sp.Symbol("x", positive=True)
    for bound in (1 + sp.exp(x)) ** 3 / 20**x, (1 + sp.exp(x)) ** 3 / 21**x, 2 ** (x + 1) / x**9:
        with precision(256):
            least = float(Tail(Task(bound, (), (x,), {}, Clock(60))).least(arb(20)))
        values = [bound.subs(x, sp.Float(far)) for far in (20, 21, 100, 10**4)]
        assert least <= min(values) * (1 + 1e-12)
        assert (least > 0) == (values[-1] > values[0])


@pytest.mark.parametrize(("names", "count"), [(["x"], 12), (["x", "y"], 2)])
def test_brute_force_never_beats_a_proof(names, count):
    tails = "".join(f" + {x}/50 + 1/(50*{x})" for x in names)
    proved = 0
    for _, problem in random_problems(1, count * TRIALS, names, ["{}" + tails, "{} <= 2*{}"]):
        try:
            found = symrates.optimize(problem, rule=False, timeout=3)
        except symrates.SymratesError:
            continue
        if found.proved and found.bound != -mp.inf:
            proved += 1
            least = np.inf if found.bound is None else found.bound - 1e-7 * abs(found.bound)
            reference = brute_force(problem, {}, reach=5, points=4000, rounds=12)
            assert reference >= least - 1e-12, (problem.bound.text, problem.require[0].text)
    assert proved >= count / 2

"""A formula keeps its domain, whatever cancels in it."""

import pytest

import symrates
from symrates.problem.plain import plain


def derived(bound, **entries):
    return symrates.derive(bound, **{"tune": "x", "scale": "n", **entries})


@pytest.mark.parametrize(
    ("bound", "entries", "rate"),
    [
        ("1/n + ceil(exp(log(x - 1)/2))", {}, "1"),
        ("1/n + ceil(sqrt(x - 1) + log(x - 1) - log(x - 1))", {}, "1"),
        ("1/x + sum(sqrt(n - t)^2 + t, t, 1, x)/(x*n^5)", {}, "1/n"),
        ("1/x + 1/n + integral(sqrt(t - x)^2, t, x, 1)/n^3", {}, "1"),
        ("1/x + 1/n + integral(sqrt(log(1/t))^2, t, x, 1)/n^3", {}, "1"),
        ("x + 1/n + integral(sqrt(t)^2, t, x - 1, 2)/n", {"require": "x <= 2"}, "1"),
        ("x + 1/n + sum(sqrt(x - 1)^2, t, 1, x)", {}, "1/n"),
        ("1/x + binomial(n, x)/binomial(n, x)/n^2", {}, "1/n"),
        ("1/x + factorial(n - x)/factorial(n - x)/n^2", {}, "1/n"),
        ("x + 1/n + s*sum(sqrt(x - 1), t, 1, n)", {"set": {"s": 0}, "assume": "s >= 0"}, "1"),
        ("x + 1/n + sum(sqrt((t - 1)^2*(x - t)), t, 1, 1)", {}, "1/n"),
        ("1/n + x/n + x*sum(sqrt((x - 1)^2*(x - 1 - t)), t, 1, n)", {}, "1/n"),
        ("x + 1/n", {"require": "sqrt((x - 1)^2*b) <= 1", "assume": "b < 0"}, "1"),
        ("x + 1/n", {"require": "sqrt((x - 1)^2*(b - 2)) <= 1", "assume": "b < 1"}, "1"),
        ("x + 1/n", {"require": "sqrt((x - 1)^2*log(b)) <= 1", "assume": "b < 1"}, "1"),
        ("x + 1/n", {"require": "sqrt((x - 1)^2*(1 - n)) <= 1"}, "1"),
        ("x + 1/n", {"require": "sqrt(1 - n)^2*x <= 1 or x >= 1"}, "1"),
        ("x + 1/n", {"require": "sqrt(1 - a)^2*x <= 1 or x >= 1", "assume": "a > 2"}, "1"),
        ("x + 1/n + 1/n^K", {"assume": "sqrt(K - 1)^2 <= 2"}, "1/n"),
    ],
)
def test_the_rate_is_that_of_the_written_formula(bound, entries, rate):
    assert [plain(case.rate) for case in derived(bound, **entries).cases] == [rate]


@pytest.mark.parametrize(
    ("bound", "require"), [("1/n + exp(log(x - 1)/2)", "x <= 1"), ("x + sqrt(1 - n)^2 + n", [])]
)
def test_with_no_value_nothing_is_feasible(bound, require):
    assert [case.outcome for case in derived(bound, require=require).cases] == ["infeasible"]


def test_what_the_constants_must_meet_is_assumed():
    bound = "x + (sqrt(K - 1)^2 + 1 + 1/K)/n"
    checked = symrates.check(bound, tune="x", scale="n", keep="K", claim="K/n")
    assert checked.claims[0].verdict == "tight"
    assert [plain(fact.value) for fact in checked.derivation.problem.implied] == ["K - 1 >= 0"]


@pytest.mark.parametrize(
    "error", ["sqrt(log(n/delta)/n)", "sum(sqrt(log(n/t))^2, t, 1, n)", "sqrt(n - d)"]
)
def test_what_holds_at_every_large_scale_is_no_condition(error):
    problem = symrates.build_problem(f"x + {error}^2/x", tune="x", scale="n")
    assert not (problem.require or problem.assume)


def test_a_root_that_stands_over_fewer_terms_does_not_do():
    bound, define = "sum(g(t)^2, t, 0, n) + sum(g(t), t, 1, n)", {"g(t)": "sqrt(t + x - 1)"}
    problem = symrates.build_problem(bound, define=define, tune="x", scale="n")
    assert [plain(f.value) for f in problem.require] == ["x - 1 >= 0"]


def test_a_limit_on_each_step_size_is_required():
    recursion = ["r(t+1) <= sqrt(1 - L*g(t))^2*r(t) + g(t)^2", "r(0) <= 1"]
    problem = derived("r(n)", tune="g(t)", recursion=recursion).problem
    assert [plain(f.value) for f in problem.require] == ["1 - L*g(t) >= 0"]


@pytest.mark.parametrize(
    ("bound", "entries"),
    [
        ("r(n)", {"recursion": ["r(t+1) <= r(t) + 1 - sqrt(1 - r(t))^2", "r(0) <= 1"]}),
        ("sum(g(t)^2 + sqrt(1 - g(t))^2, t, 1, n)/sum(g(t), t, 1, n)", {"tune": "g(t)"}),
        ("x + sum(sqrt((t - 3)^2 - x)^2, t, 1, n)", {"tune": "x"}),
        ("x + 1/n", {"tune": "x", "cost": "sum(sqrt((t - 3)^2 - x)^2, t, 1, n)"}),
    ],
)
def test_a_limit_that_no_condition_states_is_refused(bound, entries):
    with pytest.raises(symrates.InputError, match="on each term"):
        symrates.derive(bound, scale="n", **entries)


def test_a_file_with_such_a_limit_opens_and_a_set_value_may_settle_it(tmp_path):
    path = tmp_path / "lost.toml"
    path.write_text('bound = "x + sum(sqrt(x + (1 - c)*t^2*(t - 5))^2, t, 1, n)"\ntune = "x"\n')
    assert symrates.load(path).doubts
    assert not symrates.load(path, set={"c": 1}).doubts


def test_the_index_of_an_integral_that_runs_backwards_may_be_negative():
    problem = symrates.build_problem("integral(sqrt(t^2), t, 0, 1 - n)", scale="n")
    assert plain(problem.bound.value.body) == "max(t, -t)"


@pytest.mark.parametrize(
    ("bound", "recursion"),
    [("r(n)", ["r(t+1) <= r(t) + q^t", "r(0) <= 0"]), ("sup(q^t, t, 0, n)", [])],
)
def test_a_power_of_zero_does_not_vanish_at_the_index_zero(bound, recursion):
    entries = {"scale": "n", "recursion": recursion, "assume": "0 <= q < 1"}
    assert [case.rate for case in symrates.derive(f"{bound} + 1/n", **entries).cases] == [1]
    with pytest.raises(symrates.InputError, match="at the index 0"):
        symrates.derive(f"{bound} + 1/n", set={"q": 0}, **entries)


def test_roots_that_would_cancel_are_printed_apart():
    bound = symrates.build_problem("sqrt(1/(x - 1))*sqrt(x - 1)", tune="x", scale="n").bound
    assert plain(bound.value).count("x - 1") == 2


def test_an_even_power_has_a_value_at_a_negative_base():
    (case,) = derived("max((1 - x)^(2*n), (1 - 3*x)^(2*n))").cases
    assert plain(case.tuning["x"].order) == "1/2"
    assert {c.outcome for c in derived("(1 - x*L)^(2*n) + x", require="2*x >= 1").cases} == {"rate"}


@pytest.mark.parametrize(
    ("bound", "goal", "rate"),
    [
        ("D*(1 - x*mu)^(2*n) + x", "min", "log(n)/n"),
        ("1/x + n*x/(1 - x)^(2*K)", "min", "sqrt(n)"),
        ("n*x*(1 - x)^(2*(n - 1))", "max", "1"),
    ],
)
def test_a_lone_even_power_keeps_its_base_positive_and_says_so(bound, goal, rate):
    derivation = derived(bound, goal=goal)
    assert [plain(case.rate) for case in derivation.cases] == [rate]
    assert "kept at least 0" in derivation.problem.notes[0]


@pytest.mark.parametrize(
    "power",
    ["abs(1 - x)^T", "(1 - x)^T + b^T", "((x - 1)/x)^T", "sqrt(1 - x)^T", "((1 - x)^T)^R"],
)
def test_a_number_of_steps_is_no_parameter(power):
    assert symrates.build_problem(f"{power} + x", tune="x").parameters == ()


@pytest.mark.parametrize("power", ["x^k + (1 + d)^k", "((1 + L)*x)^k", "(L/(x + 1))^k"])
def test_an_order_of_smoothness_is_a_parameter(power):
    assert [*map(str, symrates.build_problem(f"{power} + 1/x", tune="x").parameters)] == ["k"]

"""Sums, functions, recursions, O(...) and quantities are read as a mathematician means them."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import mpmath
import pytest
import sympy as sp

import symrates
from symrates import InputError
from symrates.problem import as_problem, build_problem
from symrates.problem.operators import Asymp, Index, Lesssim, Ranged, Sum
from symrates.problem.plain import plain
from symrates.problem.syntax import parse


def read(bound, **entries):
    return build_problem(bound, **{"tune": "x", "scale": "n", **entries})


def value(bound, **entries):
    return plain(read(bound, **entries).bound.value)


def names(symbols):
    return " ".join(map(str, symbols))


def number(tree, point):
    """The value at a point, with each sum really added up."""
    if isinstance(tree, Sum):
        low, high = (int(number(limit, point)) for limit in (tree.low, tree.high))
        terms = ({**point, tree.index: sp.Integer(i)} for i in range(low, high + 1))
        return sum(number(tree.body, at) for at in terms)
    if tree.is_Symbol:
        return point[tree] if isinstance(tree, Index) else sp.Integer(point[tree.name])
    return tree.func(*(number(arg, point) for arg in tree.args)) if tree.args else tree


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("abs(x - 1) + abs(-3)", "max(x - 1, 1 - x) + 3"),
        ("|1 - a*x|", "max(a*x - 1, 1 - a*x)"),
        ("x*5! + binomial(10, 3)", "120*x + 120"),
        ("x*n!^2", "x*factorial(n)^2"),
        ("x*log(n, 3)", "x*log(n)/log(3)"),
        ("x*log₂(n)", "x*log(n)/log(2)"),
        ("x*lg(n)", "x*log(n)/log(2)"),
        ("sum(x/i^2, i, 1, ∞)", "sum(x/i^2, i, 1, oo)"),
        ("integral(exp(-t^2), t, -inf, x)", "integral(exp(-t^2), t, -oo, x)"),
        ("min(1,100/x)", "min(1, 100/x)"),
    ],
)
def test_values(text, expected):
    problem = read(text)
    assert plain(problem.bound.value) == expected
    assert value(plain(problem.bound.written, written=True)) == expected
    assert pickle.loads(pickle.dumps(problem)) == problem


@pytest.mark.parametrize(
    ("bound", "define", "expected"),
    [
        ("f(n, x)", {"f(x, n)": "x/n^2"}, sp.Rational(3, 4)),
        ("x*N(i)", {"N(y)": "sum(i*y, i, 1, 2)"}, 2 * (1 + 2) * 5),
        ("x*sum(N(i), i, 1, n)", {"N(y)": "sum(i + y, i, 1, 2)"}, 2 * (5 + 7 + 9)),
        ("x*sum(a, j, 1, n)", {"a": "b^2", "b": "j"}, 2 * (1 + 4 + 9)),
        ("x*sum(n, n, 1, n)", {}, 2 * 6),
        ("B(x)", {"B(x)": "a + 1", "a": "x^2"}, 5),
        ("sum(x)", {"sum(y)": "y + 1"}, 3),
    ],
)
def test_a_variable_binds_what_it_should_and_no_more(bound, define, expected):
    first = read(bound, define=define).bound.value
    for tree in (first, read(plain(first)).bound.value):
        assert number(tree, {"x": 2, "n": 3, "i": 5}) == expected


def test_sympy_can_print_the_operators():
    bound = read("sum(x/i, i, 1, n) + O(integral(t, t, 0, x))").bound
    assert "sum(x/i, i, 1, n)" in str(bound.value)
    assert all("integral" in show(bound.written) for show in (repr, sp.latex, sp.pretty))


def test_an_index_has_no_role_and_takes_its_sign_from_its_range():
    problem = read("sum(x*2^j, j, 0, n) + sum(i^p, i, 1, n) + integral(t, t, 0, x)")
    assert (names(problem.parameters), problem.constants) == ("p", ())
    for view in (problem.bound.written, problem.bound.value):
        signs = {part.index.name: part.index.is_positive for part in view.atoms(Ranged)}
        assert signs == {"j": None, "i": True, "t": True}


def test_a_recursion_and_its_schedule():
    problem = build_problem(
        "r(T)",
        scale="T",
        tune="gamma(t), h",
        require="gamma(t) <= h",
        recursion=["r(t+1) <= (1 - mu*gamma(t))*r(t) + gamma(t)^2", "r(0) <= D"],
        claim={"rate": "1/T", "tuning": {"gamma(t)": "1/(mu*t)"}},
    )
    assert (str(problem.index), names(problem.schedules)) == ("t", "gamma(t)")
    assert (names(problem.tune), names(problem.constants)) == ("h", "D mu")
    assert list(problem.claims[0].tuning) == list(problem.schedules)
    halving = build_problem("W(n)", recursion="W(n) <= 2*W(n/b) + n^k")
    assert (str(halving.index), names(halving.keep)) == ("n", "b n")


def test_sympy_input_is_read_like_text():
    i, n, x, y = sp.symbols("i n x y")
    f, r = sp.Function("f"), sp.Function("r")
    bound = sp.Sum(f(i), (i, 1, sp.oo)) + sp.Product(i, (i, 1, n)) * sp.Integral(y, (y, 0, x))
    bound += sp.Abs(x - 1) + sp.binomial(n, 2) / sp.factorial(n) + r(n)
    ours = read(bound, define={f(y): x / y**2}, recursion=r(i + 1) <= r(i) / 2)
    text = "sum(x/i^2, i, 1, oo) + prod(i, i, 1, n)*integral(y, y, 0, x) + abs(x - 1)"
    theirs = read(f"{text} + binomial(n, 2)/n! + r(n)", recursion="r(i+1) <= r(i)/2")
    assert ours.bound.value == theirs.bound.value
    assert ours.recursion[0].value == theirs.recursion[0].value


def test_relations_up_to_a_constant_never_evaluate():
    problem = read("x", require=["2 ≲ 1", "1/n <~ x ≍ a"])
    assert isinstance(problem.require[0].value, Lesssim)
    assert [type(link) for link in problem.require[1].value.args] == [Lesssim, Asymp]
    assert len(sp.And(*problem.require[1].value.args, problem.require[0].value).args) == 3
    assert plain(parse("a ≳ b", condition=True)) == "a >~ b"


@pytest.mark.parametrize(
    ("bound", "goal", "expected"),
    [
        ("O(x) + sqrt(Theta(1/(n*x)))*a", "min", "a/sqrt(n*x) + x"),
        ("exp(-O(n*x)) + O(x)", "min", "x + exp(-C_1*n*x)"),
        ("n^O(1)/x + C_1*x", "min", "C_1*x + n^C_2/x"),
        ("n*x + O(x^2)", "max", "n*x - C_1*x^2"),
        ("n*x - O(x^2)", "max", "n*x - C_1*x^2"),
        ("O(x) + 2*(a - x)", "min", "C_1*x + 2*(a - x)"),
        ("O(n*x)", "max", "n*x"),
        ("softO(x) + polylog(n)/x", "min", "x + 1/x"),
    ],
)
def test_big_o_hides_a_constant_only_where_it_matters(bound, goal, expected):
    problem = read(bound, goal=goal)
    assert problem.bound.value == read(expected).bound.value
    assert problem.hides_constants
    assert problem.up_to_logs == ("soft" in bound)


@pytest.mark.parametrize(
    ("bound", "assume", "implied"),
    [
        ("x + log(1/d)/(n*x)", [], ["d < 1"]),
        ("x + sqrt(log(2/d)/n)/x", ["d < 5"], ["d < 2"]),
        ("x*n + log(|V|)*log(n)/x", [], ["abs_V > 1"]),
        ("x - log(d)/x", [], ["d < 1"]),
        ("x + log(1/d)/x", ["d <= 1/2"], []),
        ("x + log(a/b)/x", ["a < c", "c < b"], []),
        ("x*log(a) + log(1/a)/x", [], []),
        ("x^2 - x*log(a)", [], []),
        ("x + 1/x + log(a)", [], []),
        ("(x*L + log(K))/(1 - exp(-x))", [], ["K > 1"]),
        ("(n + log(a))/x + x", [], []),
        ("x + log(1/d)/(x - 1)", [], ["d < 1"]),
        ("x/(1 - b) + 1/(n*x)", [], ["b < 1"]),
        ("x + sqrt(L - m)/(n*x)", [], ["L > m"]),
        ("x/(1 - b)^2 + 1/(n*x)", [], ["b < 1"]),
        ("x/(1 - b)^2 + 1/(n*x)", ["b != 1"], []),
        ("x/(1 - b)^2 + 1/(n*x)", ["b > 2"], []),
        ("x/(1 - b)^2 + 1/(n*x)", ["b < 1"], []),
        ("x^(1 - p)/(1 - p) + 1/(n*x)", [], []),
        ("x*(1 - b) + 1/(n*x)", [], ["b < 1"]),
        ("x*(a - b) + 1/(n*x)", [], []),
        ("x*(K - 1) + log(1/d)/((1 - g)^3*n*x)", [], ["K > 1", "d < 1", "g < 1"]),
        ("x/(a - b)^2 + 1/(n*x)", [], ["a != b"]),
        ("x/(2*p - 1)^2 + 1/(n*x)", [], ["2*p != 1"]),
        ("x*max(b, 2)/(1 - b)^2 + 1/(n*x)", [], ["b != 1"]),
        ("x*(x*n + log(d))", [], []),
        ("x^2*n + x*log(d)", [], []),
        ("x*log(1/d)/n + x^(1 - p)", ["p > 1"], ["d < 1"]),
        ("x*log(1/d)/n + exp(-x*log(2))", [], ["d < 1"]),
        ("x^2*n/(1 - x) + x*(1 - t)", [], []),
        ("1/(n*x) + x*(r^3 - 1)/(r - 1)", [], []),
        ("1/(n*x) + x*(1 - r^3)/(1 - r)", [], ["r < 1"]),
        ("x*log(a)^2 + log(b)*log(c)/x", [], []),
        ("x*(1 + log(a)) + max(1, log(b))/x + exp(x*log(c))", [], []),
    ],
)
def test_a_log_is_assumed_positive_only_where_the_bound_needs_it(bound, assume, implied):
    problem = read(bound, assume=assume)
    assert [plain(fact.written) for fact in problem.implied] == implied
    assert problem.assume[len(assume) :] == problem.implied


def test_a_condition_may_leave_the_sign_of_a_term_to_its_log():
    problem = read("x + log(1/d)/(x - 1)", require="x > 1")
    assert [plain(fact.written) for fact in problem.implied] == ["d < 1"]


def test_what_was_implied_does_not_stop_set():
    assert as_problem(read("x^2 + x*log(a)"), set={"a": "1/2"}).assume == ()


def test_without_scale_or_keep_all_is_kept():
    problem = build_problem("C*x^s + D/(n*x)", tune="x", constant="C")
    assert (names(problem.keep), names(problem.constants)) == ("D n", "C")
    assert names(as_problem(problem, set={"D": "a*b"}).keep) == "a b n"


@pytest.mark.parametrize("fact", ["-oo < s", "-∞ < s < ∞", "s > -oo and s <= 1"])
def test_minus_infinity_is_a_lower_limit(fact):
    problem = read("x^s + a/(n*x)", assume=fact)
    assert (names(problem.positive), names(problem.constants)) == ("a n x", "a")


def test_a_quantity_is_one_symbol_however_it_is_spelt():
    latex = read(r"$\|w_0 - w^\star\|_2^2/x + x/n$", keep="||w_0 - w*||_2")
    pasted = read("‖w₀ − w^*‖₂²/x + x/n", keep=r"$\|w_0 - w^\star\|_2$")
    assert (latex.bound.value, latex.keep) == (pasted.bound.value, pasted.keep)
    assert list(pasted.quantities.values()) == ["‖w₀ − w^*‖₂"]
    assert value("‖f_x - f‖^2 + 1/x", define={"‖f_x - f‖": "x"}) == "x^2 + 1/x"
    assert len(read("x*D(u, x) + E[Y^2]/x", constant="D(u, x)").constants) == 2
    assert names(read("x + aₙ/x").keep) == "a_n"


@pytest.mark.parametrize(
    ("bound", "entries", "message"),
    [
        ("x*sum(a_i, i, 1, n)", {}, "a_i may depend on i"),
        ("x*sum(a, i, 1, n) + i", {"define": {"a": "1/i"}}, "rename one"),
        ("x*sum(x, i, 1)", {}, r"sum\(body, index, low, high\)"),
        ("N(t) + x", {"define": {"N": "1/x"}}, "without arguments"),
        ("f(x)", {"define": {"f(y)": "f(y/2)"}}, "under recursion"),
        ("f(x, n)", {"define": {"f(y)": "y"}}, "takes 1 argument"),
        ("x*r(n)", {"recursion": "r(t+1) <= L(1 + a)*r(t)"}, "for a product"),
        ("x*r(n)", {"recursion": "r(t+1) <= g_t*r(t)"}, r"is written g\(t\)"),
        ("x*r(t)", {"recursion": "r(t+1) <= r(t)/2"}, "take the term at n"),
        ("r(n)", {"recursion": "r(t+1) <= x(t)*r(t)"}, r"tune x\(t\)"),
        ("Theta(1 + x)/Theta", {}, "a symbol too"),
        ("x*sum(e^(-i), i, 1, n)", {}, r"write exp\(-i\)"),
        ("x + e^(-T)/x", {"scale": None}, r"write exp\(-T\)"),
        ("x*sum(a, i, 1, n)", {"define": {"a": "1/i"}, "set": {"a": 1}}, "no symbol a"),
        ("x^polylog(n)", {}, "could change a power"),
        ("Omega(x) + 1/x", {}, "lower bound"),
        ("x", {"claim": {"at_most": "O(1/n)"}}, "claim only a rate"),
        ("x", {"claim": {"complexity": "1/n"}}, "needs the problem's target"),
        ("x*a", {"target": "a"}, "choose a new name"),
        ("x", {"goal": "maximum"}, '"min" or "max"'),
        ("x*C_eta", {"constant": "Ceta"}, "did you mean C_eta"),
        ("x", {"require": "x ≪ 1"}, "write <~"),
        ("x*factorial(10^9)", {}, "digits"),
        ("‖f_x - f‖ + 1/x", {}, "may depend on x"),
        ("Cₓ*x + 1/x", {}, "Cₓ may depend on x"),
        ("Max(a, b)*x", {}, "did you mean max"),
        ("min(x, 1,000)", {}, "the number 1000"),
        ("min(x, 12,500)", {}, "the number 12500"),
        ("𝒩*x + N*n", {}, "both be read as N"),
        ("ϵ*x", {"assume": "ε < 1"}, "both be read as epsilon"),
        ("x*hₙ₊₁", {}, "subscript"),
        ("x⁽²⁾", {}, "a label"),
        ("⌊x⌉", {}, "is closed by"),
        ("$x + \x1bll$", {}, r"\\e was read as an escape"),
    ],
)
def test_what_has_two_readings_or_none_is_refused(bound, entries, message):
    with pytest.raises(InputError, match=message):
        read(bound, **entries)


def test_calls_that_multiply_are_refused():
    define = {"f0(y)": "x", **{f"f{k}(y)": f"f{k - 1}(f{k - 1}(y))" for k in range(1, 30)}}
    with pytest.raises(InputError, match="calls of functions"):
        read("f29(x)", define=define)


def test_a_case_takes_further_questions_and_a_word_may_be_a_bound():
    problem = as_problem("improved", claim="ell^(-r)", cost="1/lambda", target="accuracy")
    assert problem.claims[:-1] == symrates.load("improved").claims
    assert problem.claims[-1].rate.value.free_symbols <= {problem.scale, *problem.parameters}
    assert (plain(problem.cost.value), str(problem.target)) == ("1/lambda", "accuracy")
    assert str(as_problem("basic", tune="basic", scale="n").bound.value) == "basic"
    assert str(as_problem("n", scale="n").bound.value) == "n"


def test_threads_read_alike():
    def job(k):
        return value(f"sum(x/i, i, 1, n) + ceil(log({k % 4 + 2})*10^40)*x + sqrt(log(1/d))/x")

    precision = mpmath.mp.prec
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(16))) == [job(k) for k in range(4)] * 4
    assert mpmath.mp.prec == precision

"""Explicit inequalities held against the original formula, by mpmath alone."""

import itertools
import random

import mpmath
import sympy as sp

from symrates.problem.operators import Integral, Sum

mp = mpmath.MPContext()
mp.dps = 40
SLACK = mp.mpf(10) ** -25
OPERATORS = {
    "Add": lambda *terms: mp.fsum(terms),
    "Mul": lambda *factors: mp.fprod(factors),
    "Pow": mp.power,
    "Min": min,
    "Max": max,
    "log": mp.log,
    "exp": mp.exp,
    "ceiling": mp.ceil,
    "floor": mp.floor,
    "factorial": mp.factorial,
    "binomial": mp.binomial,
    "Pi": lambda: +mp.pi,
    "Exp1": lambda: +mp.e,
}


class NoValue(ArithmeticError):
    pass


def value(tree, at):
    """`at` maps a symbol to a number, or to a formula."""
    if tree.is_Rational:
        return mp.mpf(tree.p) / tree.q
    if tree in at:
        return value(at[tree], at) if isinstance(at[tree], sp.Basic) else at[tree]
    if isinstance(tree, Sum | Integral):
        low, high = value(tree.low, at), value(tree.high, at)

        def body(t):
            return value(tree.body, at | {tree.index: mp.mpf(t)})

        if isinstance(tree, Integral):
            return mp.quad(body, [low, high])
        return mp.fsum(map(body, range(int(mp.ceil(low)), int(mp.floor(high)) + 1)))
    found = OPERATORS[type(tree).__name__](*(value(member, at) for member in tree.args))
    if not (isinstance(found, mp.mpf) and mp.isfinite(found)):
        raise NoValue(tree)
    return found


def holds(condition, at, slack=0):
    """With `slack`, a condition that is not strict may fail by a rounding error."""
    if not condition.is_Relational:
        every = condition is sp.true or isinstance(condition, sp.And)
        return (all if every else any)(holds(part, at, slack) for part in condition.args)
    try:
        left, right = (value(side, at) for side in condition.args)
    except ArithmeticError:
        return False
    gap, room = right - left, slack * (abs(left) + abs(right))
    return {
        "<": gap > 0,
        ">": gap < 0,
        "!=": gap != 0,
        "==": abs(gap) <= room,
        "<=": gap >= -room,
        "<~": gap >= -room,
        ">=": gap <= room,
        ">~": gap <= room,
    }[condition.rel_op]


def points(problem, case, count, seed=0, largest=12):
    """Ordinary values at which `assume`, `when` and `valid` hold. The scale is whole."""
    rng = random.Random(seed)
    conditions = [*(f.value for f in problem.assume), case.when, case.explicit.valid]
    names = {name: part.value for name, part in problem.define.items()}

    def draws():
        for _ in range(count * 300):
            spread = rng.choice([0.3, 1, 3])
            at = {
                x: mp.mpf(10 ** rng.uniform(-spread, spread))
                for x in (*problem.keep, *problem.constants)
            }
            at |= {x: mp.mpf(rng.randint(1, 24)) / 8 for x in problem.parameters}
            at |= {x: v * rng.choice([1, 0, -1]) for x, v in at.items() if not x.is_positive}
            if problem.scale is not None:
                size = mp.mpf(int(10 ** rng.uniform(0, largest)))
                at[problem.scale_symbol] = size if problem.scale.is_Symbol else 1 / size
            if all(holds(c, at | names) for c in conditions):
                yield at | names

    return list(itertools.islice(draws(), count))


def audit(problem, case, count=8, seed=0, largest=12):
    """Asserts the inequality at some points, and returns the ratios of its two sides there."""
    explicit, rng, ratios = case.explicit, random.Random(seed), []
    sign = 1 if problem.goal == "min" else -1
    attained, unbeaten = (explicit.upper, explicit.lower)[::sign]
    for at in points(problem, case, count, seed, largest):
        tuning = {x: value(choice, at) for x, choice in explicit.tuning.items()}
        assert all(x > 0 for x in tuning.values()), at
        assert all(holds(f.value, at | tuning, SLACK) for f in problem.require), at
        reached, promised = value(problem.bound.value, at | tuning), value(attained, at)
        assert (promised - reached) * sign >= -SLACK * abs(promised), at
        if unbeaten is None:
            ratios.append(None)
            continue
        limit = value(unbeaten, at)
        for spread in (0, 0.02, 0.1, 0.1, 0.3, 0.3, 1, 1, 4):
            rival = at | {x: v * 10 ** rng.uniform(-spread, spread) for x, v in tuning.items()}
            if all(holds(f.value, rival) for f in problem.require) and holds(
                sp.Eq(problem.bound.value, problem.bound.value, evaluate=False), rival
            ):
                assert (value(problem.bound.value, rival) - limit) * sign >= -SLACK * abs(limit), (
                    rival
                )
        ratios.append((promised / limit) ** sign if limit and promised else None)
    return ratios


def random_problem(rng):
    """The entries of a problem: powers of one or two tuned symbols, with an operator or two."""
    tune = ["x", "y"][: rng.choice([1, 1, 1, 2])]

    def power():
        return rng.choice(["1", "1", "2", "(1/2)", "3", "(3/2)", "s"])

    def factor():
        return rng.choice(["1", "a", "b", "2*a", "a*b/3", "5*b^2", "(a + b)"])

    def rising(x):
        plain = f"{factor()}*{x}^{power()}"
        others = [
            f"{factor()}*ceil({x})",
            f"max({plain}, 1/n)",
            f"{plain}*(1 + {x})",
            f"{x}/(1 - {x})",
        ]
        return plain if rng.random() < 0.75 else rng.choice(others)

    def falling(x):
        plain = f"{factor()}/(n^{rng.choice(['1', '2', '(1/2)'])}*{x}^{power()})"
        others = [
            f"{factor()}*exp(-n*{x})",
            f"log(2 + 1/{x})/n",
            f"1/(1 + n*{x})",
            f"min({plain}, b)",
            f"{plain}*log(2 + n)",
        ]
        return plain if rng.random() < 0.7 else rng.choice(others)

    terms = [
        make(x)
        for x in tune
        for make in (rising, falling, *rng.sample([rising, falling], rng.randint(0, 1)))
    ]
    terms += [f"1/(n*{'*'.join(tune)})"] * (rng.random() < 0.3)
    bound = " + ".join(terms)
    limits = ["{} <= 1/2", "{} < 1/(2*a)", "{} >= 1/n", "a*{0} + {0}^2 <= b", "n*{}^3 >= 1"]
    require = [rng.choice(limits).format(x) for x in tune if rng.random() < 0.6]
    require += [f"{x} < 1" for x in tune if f"(1 - {x})" in bound]
    entries = {
        "bound": rng.choice(["{}", "{}", "({})^2", "sqrt({})"]).format(bound),
        "tune": tune,
        "require": require,
    }
    symbols = [x for x in "ab" if any(x in text.replace("max", "") for text in (bound, *require))]
    return entries | {"scale": "n"} | ({"keep": symbols} if rng.random() < 0.4 else {})

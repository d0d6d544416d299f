"""Rates that are not products of powers, and questions other than the least bound."""

from oracle.families.draft import KINKED, POSITIVE, Draft
from oracle.families.shapes import kept_draft


def _positive(rng, **options):
    draft = Draft(rng, **{"tuned": (1,), "parameters": (0, 0, 1)} | options)
    draft.exponents = POSITIVE
    draft.ranges = dict.fromkeys(draft.ranges, "{} > 0")
    return draft


def mixed(rng):
    """Kept symbols, with a tuned symbol in a log or an exponential."""
    draft = _positive(rng, parameters=(0, 0, 0, 0, 1), kept=(2, 2, 3))
    x, (A, B), K = draft.large(), draft.keep[:2], draft.keep[-1]
    rising, falling = draft.dressed(draft.power(x)), draft.dressed(draft.power(x, -1))
    speed = draft.pick((f"{x}", f"{K}*{x}", f"{x}/{K}", f"{K}*{x}/4", f"{K}*{x}^2"))
    log = draft.pick((f"log(2 + {x})", f"log(1 + {x})", f"log(2 + {K}*{x})", f"log(3*{x})"))
    if "3*" in log or draft.chance(0.4):
        draft.require.append(f"{x} >= 1")
    if draft.chance(0.25):
        draft.require.append(f"{x} <= {draft.pick((K, f'1 + {K}', f'1 + {B}'))}")
    match rng.randrange(8):
        case 0 | 1:
            draft.terms = [f"{A}*{draft.pick(('exp', '2^'))}(-{speed})", f"{B}*{rising}"]
        case 2:
            draft.terms = [f"{A}*{draft.power(log)}", f"{B}*{falling}"]
        case 3:
            draft.terms = [f"{A}*{rising}*{log}", f"{B}*{falling}"]
        case 4:
            draft.terms = [f"({A} + {B}*{rising})/{log}"]
        case 5:
            draft.terms = [x]
            error = draft.pick((f"exp(-{speed})", f"{log}/{x}", f"(1 - 1/(2 + {K}))^{x}"))
            draft.require = [f"{x} >= 1", f"{A}*{error} <= {B}"]
        case 6:
            draft.terms = [f"{A}*exp(-{K}/{x})", f"{B}*{falling}"]
        case 7:
            draft.terms = [f"{A}*exp({speed})", f"{B}*{falling}"]
    facts = ("{} >= 1", "{} >= 2", "{} <= 1", "{} <= 1/2")
    draft.assume = [draft.pick(facts).format(k) for k in draft.keep if draft.chance(0.3)]
    entries = draft.entries()
    del entries["scale"]
    return entries


def exact(rng):
    """Neither a scale nor kept symbols, and a stationary point in closed form."""
    c, d = rng.choices(("1", "1", "2", "3", "1/2"), k=2)
    p, q = rng.choices(("1", "1", "2", "1/2", "3"), k=2)
    bound = rng.choice(
        (
            f"{c}*A*x^({p}) + {d}*B/x^({q})",
            f"{c}*A*x^({p}) + {d}*B/x^({q}) + K",
            f"max({c}*A*x^({p}), {d}*B/x^({q}))",
            f"max(x + {c}*A, B - {d}*x)",
            f"max(abs(1 - x*A), abs({c} - x*B))",
            f"exp(-{c}*A*x + {d}*B*x^2)",
            f"exp(B*(exp(x) - 1 - {c}*x) - A*x)",
            f"(x - {c}*A)^2 + B*x",
            f"A/x + {d}*B/(K - x)",
            f"K + A/(x*({c} - B*x))",
            f"A*exp(-x) + {d}*B*x",
        )
    )
    require = ["x < K"] * ("K - x" in bound) + [f"B*x < {c}"] * (" - B*x" in bound)
    require += rng.sample(("x <= K", "x < K", "x >= 1", "x <= 1"), rng.choice((0, 0, 1)))
    return {"bound": bound, "tune": ["x"]} | ({"require": require} if require else {})


def exponential_rates(rng):
    draft = _positive(rng, parameters=(0,))
    x = draft.large()
    c, d = rng.choices(("1", "1", "2", "3", "1/2", "C"), k=2)
    base, other = rng.choices(("2", "2", "3", "exp(1)"), k=2)
    size = draft.pick(("n", "n", "sqrt(n)", "log(n)", "log(n)^2"))
    factor = draft.pick(("", "", f"{x}*", "n*", f"1/{x}*"))
    draft.terms = draft.pick(
        (
            [draft.power(x), f"{factor}{base}^({c}*{size})*{draft.power(x, -1)}"],
            [f"{factor}{base}^({c}*{x})*{other}^({d}*{size}/{x})"],
            [f"{factor}{base}^({c}*{x})", f"{other}^({d}*{size}/{x})"],
            [f"{factor}exp(-{c}*{x})", f"exp(-{d}*{size}/{draft.power(x)})"],
            [f"{factor}exp(-{c}*{x}*{size} + {d}*{x}^2)"],
            [f"{factor}exp(({c}*{x} + {d}/{x})*{size})"],
            [f"{base}^(-{size})*{draft.bias()}", f"{other}^(-{c}*{size})*{draft.variance()}"],
            [f"{base}^({x})", f"{other}^({size} - {c}*{x})"],
            [f"{factor}n^(-{c}/log({x}))", f"1/{x}"],
        )
    )
    if "log(" + x in draft.terms[0] or draft.chance(0.4):
        draft.require.append(f"{x} >= {draft.pick(('2', '3'))}")
    return draft.entries()


def tuned_exponents(rng):
    draft = _positive(rng)
    c, d = draft.exponent(), draft.exponent()
    up = draft.pick((f"n^(({c})*x)", f"n^(x - {c})", "x", "2^x", "x*log(n)", "x^x", "factorial(x)"))
    down = draft.pick((f"n^(({d})/x)", f"n^({d} - 3*x/4)", f"n^(({d})/(1 + x))", "n^(1 - 5*x/2)"))
    draft.terms = draft.pick(([up, down], [up, down], [f"{up}*{down}"], [up, down, "sqrt(n)"]))
    draft.require += draft.some(lambda: draft.pick(("x >= 1", "x <= 1", "x <= log(n)")), 0, 1)
    return draft.entries()


def maxima(rng):
    draft = _positive(rng, tuned=(1, 1, 1, 2), kept=(0, 0, 0, 1, 2))
    x = draft.large()
    gain = draft.dressed(*(draft.power(draft.large(y)) for y in draft.tune), draft.power("n"))
    k = draft.pick((2, 3, 4))
    match rng.randrange(6):
        case 0 | 1:
            draft.terms = [f"{gain} - {gain}*{draft.variance()}"]
        case 2:
            draft.terms = [
                f"binomial(n, 2)/{x} - binomial(n, {k + 1})/{x}^{k + draft.pick((1, 2))}"
            ]
        case 3:
            draft.terms = [f"min({gain}, {draft.bias()})"]
        case 4:
            draft.terms = [f"{gain}*{draft.pick(('exp(-%s)', '1/(1 + %s)^3')) % draft.variance()}"]
        case 5:
            draft.terms = [gain]
            draft.require += [f"{draft.variance(y)} <= 1" for y in draft.tune]
    return draft.boxed(0.4).entries() | {"goal": "max"}


def untuned(rng):
    draft = Draft(rng, tuned=(0,), parameters=(1, 1, 2), kept=(0, 0, 0, 1))
    draft.exponents += KINKED

    def term():
        logs = draft.pick(("", "", "*log(n)", "/log(n)", "*" + draft.power("log(n)")))
        return draft.dressed(draft.power("n", draft.pick((1, -1)))) + logs

    shapes = (
        "%s + %s",
        "min(%s, %s)",
        "max(%s, %s)",
        "%s/(1 + %s)",
        "%s*log(1 + %s)",
        "%s*(1 + %s)^2",
    )
    draft.terms = draft.some(lambda: draft.pick(shapes) % (term(), term()), 1, 1, 2)
    return draft.entries()


def cheapest(rng):
    """A bound that leaves room, and a cost to choose by."""
    draft = _positive(rng, tuned=(1, 2, 2)).balanced().boxed(0.7)
    draft.terms += [draft.power("n", -1)] * draft.chance(0.6)
    if draft.chance(0.4):
        draft.require.append(f"{draft.large()}*{draft.pick(('1', draft.log()))} <= n")
    work = "*".join(draft.power(draft.large(x)) for x in draft.tune)
    cost = draft.pick((work, f"n*{work}", f"{work} + {draft.power(draft.large())}", f"{work} + n"))
    return draft.entries() | {"cost": cost}


def target(rng):
    if draft := rng.random() < 0.6 and kept_draft(rng):
        draft.assume = [fact for fact in draft.assume if "n" not in fact]
    else:
        draft = _positive(rng, tuned=(1, 1, 2)).balanced().boxed(0.5)
        draft.change("{}*" + draft.pick(("1", "log(n)", "log(n)^2")))
    return draft.entries() | {"target": "epsilon"}


def excess(rng):
    draft = _positive(rng, tuned=(1, 1, 2)).balanced().boxed(0.4)
    if draft.chance(0.4):
        draft.terms = [draft.bias(x) for x in draft.tune]
        draft.require.append(f"6*{'*'.join(map(draft.large, draft.tune))} <= n")
    draft.terms.append(draft.pick(("1", "C", "C", "1/log(n)", draft.power("n", -1))))
    return draft.entries()


def sums(rng):
    draft = _positive(rng, parameters=(0, 1, 1))
    draft.way["x"] = 1
    p = draft.exponent()
    tail, head = draft.pick(
        (
            (f"sum(j^(-1 - ({p})), j, x, oo)", None),
            (f"sum(exp(-({p})*j), j, x, oo)", None),
            (f"integral(j^(-1 - ({p})), j, x, oo)", None),
            ("integral(exp(-j^2/2), j, x, oo)", None),
            (f"sup(j^({p})/(1 + x*j), j, 0, 1)", None),
            (f"integral(j^(({p}) - 1), j, 0, 1/x)", None),
            (None, f"sum(j^(-({p})), j, 1, x)"),
            (None, f"sum(j^({p})*log(1 + j), j, 1, x)"),
            (None, f"integral(j^(-({p})), j, 1/x, 1)"),
            (None, f"sum(1/(1 + j^(1 + {p})/x), j, 1, oo)"),
            (None, f"sum(min(1, x*j^(-1 - ({p}))), j, 1, oo)"),
            (None, f"sum(min(1, x*j^(-({p}))), j, 1, n)"),
            (None, f"sum(2^(({p} - 1)*j), j, 0, x)"),
            (None, "sum(min(2^j, x*2^(-j)), j, 0, oo)"),
            (None, f"integral(1/(1/x + j)^({p}), j, 0, 1)"),
        )
    )
    draft.terms = [
        tail or draft.bias(),
        f"{head}*{draft.power('n', -1)}" if head else draft.variance(),
    ]
    draft.require.append(draft.pick(("x >= 1", "x >= 2", "1 <= x <= n")))
    return draft.entries()


def averages(rng):
    """Mostly with no lower limit on the number of terms, so that the sum could be empty."""
    draft = _positive(rng, parameters=(0, 1, 1))
    draft.way["x"] = 1
    p = draft.exponent()
    body = draft.pick((f"j^(-({p}))", f"log(1 + j)*j^(-({p}))", f"2^(-({p})*j)", "1/j"))
    total = f"sum({body}, j, {draft.pick(('1', '1', '2'))}, {draft.pick(('x', 'x', 'x - 1'))})"
    average = draft.pick((f"{total}/x", f"{total}/(1 + x)", f"sqrt({total})/x", f"{total}/x^2"))
    draft.terms = [average, draft.variance()]
    draft.require += draft.pick(([], [], ["x >= 1"], ["x <= n"]))
    return draft.entries()


def recursions(rng):
    """Each step is monotone in the last term, so that equality is the worst case."""
    c, k = rng.choice(("1", "2", "3", "1/2", "a")), rng.choice(("1", "2", "3", "3/2", "a"))
    noise = rng.choice(
        (f"t^(-({k}))", f"t^(-1 - {k})", "log(1 + t)/t^2", f"1/(t + 1)^({k})", "2^(-t)")
    )
    theta = rng.choice(("1/2", "1/2", "1", "2"))
    entries = {"bound": "r(n)", "scale": "n"}
    match rng.randrange(7):
        case 0:
            rule = f"(1 - ({c})/(t + {c}))*r(t) + {noise}"
        case 1:
            rule = f"(1 - t^(-{theta})/2)*r(t) + {noise}"
        case 2:
            rule = f"{rng.choice(('1/2', '1', f'(1 + ({c})/t)', '(1 + 1/t^2)'))}*r(t) + {noise}"
        case 3:
            power = rng.choice(("2", "3", "3/2"))
            rule = f"r(t) - r(t)^({power})/4" + rng.choice(("", f" + t^(-1 - {k})/10"))
        case 4:
            rule = f"(1 - {rng.choice(('x', 'x/2', 'x^2'))})*r(t) + x^(2 + {k})"
            entries |= {"tune": ["x"], "require": ["x <= 1/2"]}
        case _:
            parts = (f"{rng.choice((1, 1, 2, 3, 4))}*W(n/{b})" for b in rng.sample((2, 4, 8), 2))
            calls = " + ".join(list(parts)[: rng.choice((1, 1, 2))])
            work = rng.choice(("1", f"n^({k})", f"n^({k})*log(n)", "n/log(2*n)", "log(n)^2"))
            return entries | {"bound": "W(n)", "recursion": [f"W(n) <= {calls} + {work}"]}
    return entries | {"recursion": [f"r(t+1) <= {rule}", "r(1) <= 1"]}

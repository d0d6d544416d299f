"""Problems whose answer is decided at a special point: a zero, a pole, a tie, a whole number."""

from fractions import Fraction

from oracle.families.draft import Draft


def _single(rng, parameters=(0, 0, 0, 1)):
    """A balanced bound in one symbol, and the form of that symbol which is meant to be large."""
    draft = Draft(rng, tuned=(1,), parameters=parameters).balanced()
    return draft, draft.large()


def zeros(rng):
    """A base, a factor or the argument of a log that may be exactly 0 or 1."""
    draft, x = _single(rng)
    draft.require.append(f"{x} {draft.pick(('>= 1', '>= 1', '>= 1', '> 1', '>= 2'))}")
    vanishing = draft.pick(
        (
            f"(1 - 1/{x})",
            f"(1 - 1/sqrt({x}))",
            f"log({x})",
            f"({x} - 1)",
            f"max({x} - 2, 0)",
            f"abs({x} - 2)",
            f"min(1, log({x}))",
            "(1 - 1/K)",
            "(1 - 1/K)",
            "log(K)",
            "(K - 1)",
        )
    )
    draft.assume.append(draft.pick(("K >= 1", "K >= 1", "K = 1", "K > 1", "1 <= K <= 2")))
    if vanishing.startswith("(1 -") and draft.chance(0.7):
        term = f"{draft.pick(('1', 'n', draft.power('n', -1)))}*{vanishing}^{draft.pick(('n', x))}"
        draft.terms[draft.pick((0, 1))] = term
        draft.terms += draft.some(draft.term, 0, 1)
    elif draft.chance(0.5):
        draft.terms.append(f"{draft.monomial()}*{draft.power(vanishing)}")
    else:
        draft.change("{}*" + draft.power(vanishing))
    return draft.entries()


def poles(rng):
    draft, x = _single(rng)
    small = draft.pick((f"1/{x}", f"1/{x}", f"{x}/n", f"{x}/sqrt(n)", f"C/{x}"))
    pole, fact = draft.pick(
        (
            (f"1/(1 - {small})", f"{small} {draft.pick(('< 1', '<= 1', '<= 1/2'))}"),
            (f"1/(2 - {small})", f"{small} {draft.pick(('< 2', '<= 1'))}"),
            (f"1/sqrt(1 - {small})", "true"),
            (f"1/log({x})", f"{x} {draft.pick(('> 1', '>= 1', '>= 2'))}"),
            (f"1/(2^{x} - 2)", f"{x} {draft.pick(('> 1', '>= 2'))}"),
            (f"1/(exp({small}) - 1)", "true"),
            (f"1/(1 - exp(-{small}))", "true"),
            (f"1/log(1 + {small})", "true"),
            (f"log(1/(1 - {small}))", f"{small} < 1"),
            (f"(1 - {small})^(-{draft.power(x)})", f"{small} {draft.pick(('< 1', '<= 1/2'))}"),
            (f"1/abs({x} - 2)", "true"),
        )
    )
    draft.change("{}*" + pole)
    draft.require += [fact] * (fact != "true")
    return draft.entries()


def cancellations(rng):
    """A difference whose first orders cancel at 0: among the terms, or as a condition."""
    y = rng.choice(("x", "x", "2*x", "c*x", "x^2", "sqrt(x)"))
    difference = rng.choice(
        (
            "exp({0}) - 1 - {0}",
            "exp(-{0}) - 1 + {0}",
            "{0} - log(1 + {0})",
            "(1 + {0})^s - 1",
            "1 - sqrt(1 - {0})",
            "1 - (1 - {0})^s",
            "1/(1 - {0})^2 - 1",
            "sqrt((1 + {0})/(1 - {0})) - 1",
            "(exp({0}) - 1)/({0}) - 1",
            "2 - sqrt(1 + {0})",
            "(1 + {0})*log(1 + {0}) - {0}",
        )
    ).format(y)
    share = rng.choice(("1/3", "1/2", "3/5", "1", "2"))
    condition = rng.choice(
        (
            "exp({0}) <= 1 + {0} + {1}*({0})^2",
            "exp({0}) >= 1 + {0} + {1}*({0})^2",
            "exp(-{0}) <= 1 - {0} + {1}*({0})^2",
            "1 - exp(-{0}) >= {1}*{0}",
            "exp({0}) <= 1 + 2*{1}*{0}",
            "x*sqrt(n) + n*x*(exp({0}) - 1) <= {1}",
        )
    ).format(y, share)
    falling = f"1/(n^({rng.choice(('1/2', '1', '2'))})*x^({rng.choice(('1/2', '1', '3'))}))"
    if rng.random() < 0.3:
        return {"bound": f"x + {falling}", "tune": ["x"], "scale": "n", "require": [condition]}
    require = [f"{y} < 1"] * ("1 - " in difference or "2 - " in difference)
    entries = {"tune": ["x"], "scale": "n", "require": require}
    if rng.random() < 0.3:
        bound, relation = rng.choice((("x", ">="), ("1/x", "<=")))
        require.append(
            rng.choice(("n*({}) {} {}", "{} {} {}/n")).format(difference, relation, share)
        )
        return {"bound": bound, **entries}
    bound = rng.choice(("{} + {}", "{} + {}", "n*({}) + n^2*{}", "x + {1}/({0})"))
    return {"bound": bound.format(difference, falling), **entries}


def steps(rng):
    """Floors and ceilings of quantities that may be 0, tiny or just whole."""
    draft, x = _single(rng)
    inside = draft.pick(
        (
            f"log({x})",
            f"log({x})/log(2)",
            f"{x} - 1",
            f"{x}/2",
            f"1/{x}",
            f"2/{x}",
            f"{x}/n",
            f"n/{x}",
            f"1 - 1/{x}",
            "n*exp(-n)",
            "1/n",
            "1 + 1/n",
            "1 - 1/n",
        )
    )
    step = f"{draft.pick(('ceil', 'ceil', 'floor'))}({inside})"
    draft.require.append(f"{x} {draft.pick(('>= 1', '>= 1', '> 1', '>= 2'))}")
    match rng.randrange(5):
        case 0 | 1:
            draft.terms.append(f"{draft.monomial()}*{step}")
        case 2:
            draft.change(f"{{}}*(1 + {step})")
        case 3:
            draft.change("{}*" + draft.power(step, draft.pick((1, 1, -1))))
        case 4:
            inside = draft.pick((x, f"{x}/n", f"2/{x}", f"n/{x}", f"log({x})"))
            limit = draft.pick(("!= 1", "!= 0", "= 1", "<= 1", "< 2", ">= 2", "> 0"))
            draft.require.append(f"{draft.pick(('ceil', 'floor'))}({inside}) {limit}")
    return draft.entries()


def ties(rng):
    """Terms of one order, so that only their constants tell a difference or a log its sign."""
    draft = Draft(rng, tuned=(1, 1, 2), parameters=(0, 0, 1)).balanced().boxed(0.5)
    term, other = draft.monomial(), draft.term()
    a, b = rng.choices(("1", "1", "2", "3", "1/2"), k=2)
    match rng.randrange(6):
        case 0:
            draft.terms.append(f"max({a}*{term} - {b}*{term}, 0)")
        case 1:
            draft.terms.append(f"({a}*{term} + {other} - min({a}, {b})*{term})")
        case 2:
            draft.change(f"{{}}*(1 + n*max(0, log({Fraction(a) / Fraction(b)}*(1 + 1/n))))")
        case 3:
            draft.require.append(f"{a}*{term} {draft.pick(('<', '<='))} {b}*{term} + {other}")
        case 4:
            draft.terms.append(f"{draft.monomial()}*({a}/({b}))^log(n)")
        case 5:
            draft.terms.append(f"({a}*max({term}, {other}) - {a}*{term}/2)")
    return draft.entries()


def pinched(rng):
    """Limits of one order on both sides, which may leave a range, a point or nothing."""
    draft = Draft(rng, tuned=(1, 1, 2), parameters=(0, 0, 1)).balanced()
    x = draft.pick((draft.large(), draft.large(), "*".join(map(draft.large, draft.tune))))
    size = draft.pick(("1", "1", "n", draft.power("n"), "log(n)"))
    low, high = rng.choices(("1", "1", "2", "3", "1/2", "C"), k=2)
    signs = ("<=", "<=", "<=", "<", "<~")
    match rng.randrange(6):
        case 0:
            draft.require.append(f"{x} {draft.pick(('=', '~'))} {low}*{size}")
        case 1:
            draft.require += [f"{x} + {low}*{size} {draft.pick(signs)} {high}*{size}"]
        case 2:
            draft.require += [f"{x}/({size}) + {low}*{size}/({x}) {draft.pick(signs)} 2*{high}"]
        case _:
            draft.require.append(f"{low}*{size} {draft.pick(signs)} {x}")
            draft.require.append(f"{x} {draft.pick(signs)} {high}*{size}")
    return draft.entries()


def tight(rng):
    """Conditions whose sides agree to first order, so that a constant factor moves an exponent."""
    draft, x = _single(rng, parameters=(0,))
    gap = draft.pick(("1/n", "1/sqrt(n)", "2/n", "1/2"))
    c = draft.pick(("1", "2", "1/2"))
    draft.require.append(
        draft.pick(
            (
                f"{x}/(1 + {x}) >= 1 - {gap}",
                f"{x}/(1 + {x}) <= 1 - {gap}",
                f"1 + 1/{x} <= 1 + {gap}",
                f"(1 + 1/{x})^2 <= 1 + {gap}",
                f"exp(1/{x}) <= 1 + {gap}",
                f"exp(-1/{x}) >= 1 - {gap}",
                f"{x} + n <= n + sqrt(n)",
                f"{x} + n <= {c}*n",
                f"sqrt({x} + 1) - sqrt({x}) <= {gap}",
                f"log({x}) <= {c}*log(n)",
                f"log({x}) >= {c}*log(n)",
                f"log({x}) + 1 <= log(n)/3",
                f"{x}^log({x}) <= {c}*{x}",
                f"2^{x} <= n^({c})",
                f"(1 - 1/{x})^n >= 1/2 and {x} >= 1",
            )
        )
    )
    return draft.entries()


def alternatives(rng):
    """`or` and `!=`, with branches that have no value everywhere."""
    draft = Draft(rng, tuned=(1, 1, 2), parameters=(0, 0, 1)).balanced().boxed(0.3)
    x = draft.large()

    def branch():
        partial = (f"sqrt({x} - 1) >= 1", f"log({x} - 2) >= 0", f"sqrt(1 - {x}) <= 1")
        points = (f"{x} = 1", f"{x} = n", f"{x} <= 1/n", f"{x} >= n^2", "n <= 5", "C <= 1")
        return draft.pick((draft.condition(), draft.pick(partial), draft.pick(points)))

    match rng.randrange(4):
        case 0 | 1:
            draft.require.append(f"{branch()} or {branch()}")
        case 2:
            draft.require.append(f"{branch()} and {branch()} or {branch()}")
        case 3:
            edge = draft.pick(("1", "n", "2", "sqrt(n)"))
            draft.require.append(f"{x} != {edge}")
            draft.require += rng.sample((f"{x} >= {edge}", f"{x} <= {edge}"), rng.randrange(3))
    return draft.entries()


def _special(draft, k):
    """A factor in `k` with a zero or a pole, or a tie or a limit that `k` decides."""
    x = draft.large()
    gap, fact = draft.pick(
        (
            (k, f"{k} >= 0"),
            (f"({k} - 1)", f"{k} >= 1"),
            (f"(1 - {k})", f"0 < {k} <= 1"),
            (f"(1 - 1/{k})", f"{k} >= 1"),
            (f"log({k})", f"{k} >= 1"),
            (f"max({k} - 1, 0)", f"{k} > 0"),
            (f"abs({k} - 2)", f"{k} > 0"),
        )
    )
    draft.assume.append(fact)
    match draft.rng.randrange(7):
        case 0 | 1:
            draft.change("{}*" + draft.power(gap))
        case 2:
            draft.change("{}*" + draft.power(gap, -1))
            draft.assume.append(f"{gap} > 0")
        case 3:
            draft.change(f"{{}}/({gap} + 1/{x})")
        case 4:
            term = draft.term()
            draft.terms.append(f"max({k}*{term} - {term}, 0)")
        case 5:
            draft.require.append(f"{gap}*{x} {draft.pick(('<', '<='))} {draft.pick(('1', 'n'))}")
        case 6:
            size = draft.pick(("1", "n", draft.power("n")))
            draft.require.append(f"{size} <= {x} {draft.pick(('<', '<='))} {k}*{size}")
    return draft.entries()


def special_constants(rng):
    """A constant, or a parameter that is also an exponent, decides a zero, a pole or a tie."""
    draft = Draft(rng, tuned=(1, 1, 2), parameters=(0, 1, 1)).balanced().boxed(0.5)
    k = draft.pick(("K", *draft.ranges))
    draft.ranges |= {k: "{} >= 0"} if k in draft.ranges else {}
    return _special(draft, k)


def special_kept(rng):
    """The same of a kept symbol, which may also come ever closer to its special value."""
    draft = Draft(rng, tuned=(1,), parameters=(0, 0, 0, 1)).balanced().boxed(0.5)
    draft.keep = ["K"]
    return _special(draft, "K")

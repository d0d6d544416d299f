"""Random problems, by family, as the entries that `symrates.derive` takes.

Exponents come from a few small numbers, so that ties and zeros are common. Most bounds are built
to have a rate, with a rising and a falling term for each tuned symbol; the rest is left to chance.
"""

import random
import re

_NUMBERS = ["1", "1", "1", "2", "2", "1/2", "1/2", "3", "3/2", "1/3", "2/3"]
_RANGES = ["{} > 0", "{} > 0", "0 < {} <= 1", "{} >= 0", "{} >= 1", "1/2 <= {} <= 2", "{} > -1"]
_POSITIVE = ["{a}", "{a}", "2*{a}", "{a}/2", "{a} + 1", "2*{a} + 1", "1/({a} + 2)", "{a} + {b}"]
_ANY_SIGN = ["{a} - 1", "1 - 2*{a}", "{a} - {b}", "2 - {a}", "{a}*{b} - 1", "{a} - 1/2"]
_KINKED = ["min({a}, 1)", "max({a} - 1, 0)", "min({a}, {b})", "max(1/2, {a})", "2*min({a}, 1/2)"]
_COEFFICIENTS = [""] * 6 + ["2*", "3*", "1/2*", "C*", "10*", "C^2*"]


class Draft:
    """A problem under construction."""

    def __init__(self, rng, tuned=(1, 1, 2, 2, 3), parameters=(0, 1, 1, 1, 2), kept=(0,)):
        self.rng, self.pick = rng, rng.choice
        self.tune = ["x", "y", "z"][: self.pick(tuned)]
        self.keep = ["A", "B", "K"][: self.pick(kept)]
        self.ranges = {a: self.pick(_RANGES) for a in ["a", "b"][: self.pick(parameters)]}
        #: 1 for a symbol that is meant to be large, -1 for one that is meant to be small.
        self.way = {x: self.pick((1, -1)) for x in self.tune}
        self.exponents = _POSITIVE * 2 + _ANY_SIGN
        self.terms, self.require, self.assume, self.define = [], [], [], {}

    def chance(self, probability):
        return self.rng.random() < probability

    def some(self, make, *counts):
        return [make() for _ in range(self.pick(counts))]

    def exponent(self):
        if self.ranges and self.chance(0.35):
            a, b = self.rng.choices(list(self.ranges), k=2)
            return self.pick(self.exponents).format(a=a, b=b)
        return self.pick(_NUMBERS)

    def power(self, base, sign=1):
        exponent = self.exponent()
        if exponent == "1":
            return base if sign > 0 else f"(1/{base})"
        return f"{base}^({exponent})" if sign > 0 else f"{base}^(-({exponent}))"

    def large(self, x=None):
        x = x or self.pick(self.tune)
        return x if self.way[x] > 0 else f"(1/{x})"

    def dressed(self, *factors):
        kept = [self.power(k, self.pick((1, 1, -1))) for k in self.keep if self.chance(0.4)]
        return self.pick(_COEFFICIENTS) + "*".join([*factors, *kept])

    def others(self, x):
        return [self.power(y, self.pick((1, -1))) for y in self.tune if y != x and self.chance(0.3)]

    def bias(self, x=None):
        x = x or self.pick(self.tune)
        return self.dressed(self.power(x, -self.way[x]), *self.others(x)[: self.chance(0.4)])

    def variance(self, x=None):
        x = x or self.pick(self.tune)
        return self.dressed(self.power(x, self.way[x]), self.power("n", -1), *self.others(x))

    def monomial(self):
        bases = [x for x in (*self.tune, "n") if self.chance(0.6)] or ["n"]
        return self.dressed(*(self.power(x, self.pick((1, -1))) for x in bases))

    def term(self):
        return self.pick((self.bias, self.variance, self.variance, self.monomial))()

    def sum(self):
        return f"({self.pick((self.term(), self.term(), '1'))} + {self.term()})"

    def balanced(self):
        self.terms += [make(x) for x in self.tune for make in (self.bias, self.variance)]
        self.terms += self.some(self.term, 0, 0, 1, 2)
        return self

    def change(self, pattern):
        """Put one term in the place of `{}`."""
        i = self.rng.randrange(len(self.terms))
        self.terms[i] = pattern.replace("{}", f"({self.terms[i]})")

    def boxed(self, probability, edges=("1", "1", "2", "3")):
        for x in self.tune:
            if self.chance(probability):
                edge = self.pick(edges)
                self.require.append(f"{x} >= {edge}" if self.way[x] > 0 else f"{x} <= 1/{edge}")
        return self

    def condition(self):
        relation = self.pick(("<=", "<=", "<"))
        left = self.pick((self.large(), self.power(self.large()), self.variance(), self.sum()))
        right = self.pick(("n", self.power("n"), "1", self.monomial(), self.sum()))
        return f"{left} {relation} {right}" if self.chance(0.8) else f"{right} {relation} {left}"

    def log(self):
        x = self.large()
        inside = self.pick(("n", "n", x, x, x, f"2*{x}", f"1 + {x}", f"2 + {x}", f"n*{x}"))
        if self.chance(0.15):
            inside = self.pick(("log(n)", f"2 + n/{x}", f"1 + {x}/n", f"n + {x}", f"1 + 1/{x}"))
        log = f"(1 + log({inside}))" if self.chance(0.1) else f"log({inside})"
        return self.pick((log, log, self.power(log), self.power(log, self.pick((1, -1)))))

    def entries(self):
        bound = " + ".join(self.terms)
        used = set(re.findall(r"\w+", " ".join([bound, *self.require, *self.define.values()])))
        assume = [text.format(a) for a, text in self.ranges.items() if a in used]
        entries = {
            "bound": bound,
            "tune": [x for x in self.tune if x in used],
            "scale": "n",
            "assume": assume + [t for t in self.assume if set(re.findall("[A-Z]", t)) <= used],
            "require": self.require,
            "keep": [k for k in self.keep if k in used],
            "define": self.define,
        }
        return {key: value for key, value in entries.items() if value}


def powers(rng):
    draft = Draft(rng, parameters=(1, 1, 2)).balanced().boxed(0.5)
    if draft.ranges and draft.chance(0.15):
        draft.change(draft.pick(("a^2*{}", "(a - 1)^2*{}", "max(a - 1, 0)*{}", "{}/(a + 2)")))
    return draft.entries()


def products(rng):
    draft = Draft(rng, tuned=(1, 1, 2)).balanced().boxed(0.4)
    for _ in range(draft.pick((1, 2, 3))):
        factor = draft.sum()
        draft.change("{}*" + draft.pick((factor, draft.power(factor), f"sqrt{factor}")))
    if draft.chance(0.3):
        draft.terms = [draft.power(f"({' + '.join(draft.terms)})")]
    return draft.entries()


def branches(rng):
    draft = Draft(rng, tuned=(1, 1, 2))
    draft.exponents += _KINKED * 2
    draft.balanced().boxed(0.5)
    for _ in range(draft.pick((1, 1, 2))):
        other = draft.pick((draft.term(), draft.term(), "1", draft.sum()))
        shapes = (f"min({{}}, {other})", f"max({{}}, {other})", f"{{}}/{draft.sum()}")
        draft.change(draft.pick(shapes))
    return draft.entries()


def differences(rng):
    draft = Draft(rng, tuned=(1, 1, 2)).balanced().boxed(0.7, ("2", "3", "1"))
    small = draft.pick((draft.variance(), draft.variance(), draft.bias(), draft.power("n", -1)))
    match rng.randrange(5):
        case 0 | 1:
            draft.change(draft.pick(("{}/(1 - Theta)", "{}*(1 + Theta/(1 - Theta))")))
            draft.define["Theta"] = small
            draft.require.append(draft.pick(("Theta < 1", "Theta <= 1/2")))
        case 2:
            x = draft.large()
            draft.change(f"{{}}*{draft.power(f'(n/(n - {x}))', draft.pick((1, 1, -1)))}")
            draft.require.append(draft.pick((f"{x} <= n/2", f"{x} <= sqrt(n)", f"{x} < n")))
        case 3:
            draft.change(f"{{}}*(1 - {small})")
            draft.require.append(f"{small} <= {draft.pick(('1/2', '1/2', '9/10', '1'))}")
        case 4:
            x = draft.large()
            draft.change(f"{{}}*{draft.power(f'({x} - 1)', draft.pick((1, -1)))}")
            draft.require.append(f"{x} {draft.pick(('>= 2', '>= 2', '> 1', '>= 1'))}")
    return draft.entries()


def rounding(rng):
    draft = Draft(rng, tuned=(1, 1, 2)).balanced().boxed(0.7)
    for _ in range(draft.pick((1, 1, 2))):
        x = draft.large()
        inside = draft.pick((x, f"n/{x}", draft.power(x), draft.monomial(), draft.power("n")))
        function = draft.pick(("ceil", "ceil", "floor"))
        draft.change("{}*" + draft.power(f"{function}({inside})", draft.pick((1, 1, -1))))
        if function == "floor" and draft.chance(0.7) and set(inside) & set(draft.tune):
            draft.require.append(f"{inside} >= 1")
    return draft.entries()


def conditions(rng):
    draft = Draft(rng).balanced().boxed(0.4)
    draft.require += draft.some(draft.condition, 1, 1, 2)
    match rng.randrange(6):
        case 0:
            draft.require[-1] += f" or {draft.condition()}"
        case 1:
            joint = draft.pick(("*", " + ")).join(draft.large(x) for x in draft.tune)
            draft.require[-1] = f"{joint} = {draft.power('n')}"
        case 2:
            draft.define["d"] = "n^g"
            draft.assume.append(draft.pick(("g > 0", "g >= 0", "0 < g < 1")))
            draft.change("{}*" + draft.power("d", draft.pick((1, -1))))
            draft.require[-1] = f"{draft.large()} <= d"
    return draft.entries()


def costs(rng):
    draft = Draft(rng).boxed(0.7, ("1", "2", "3"))
    errors = [draft.bias(x) for x in draft.tune] + draft.some(draft.bias, 0, 0, 1)
    work = "*".join(draft.power(x, draft.way[x]) for x in draft.tune)
    draft.terms = [work, *draft.some(lambda: draft.power(draft.large()), 0, 1, 2)]
    if draft.chance(0.3):
        draft.change("{}*" + draft.log())
    if draft.chance(0.3):
        errors[0] += "*" + draft.log()
    if draft.chance(0.15):
        errors[-1] = f"exp(-{draft.dressed(draft.power(draft.large(draft.tune[-1])))})"
    draft.require.append(f"{' + '.join(errors)} <= {draft.power('epsilon')}")
    draft.terms, draft.require = (
        [re.sub(r"\bn\b", "(1/epsilon)", text) for text in texts]
        for texts in (draft.terms, draft.require)
    )
    return draft.entries() | {"scale": "1/epsilon"}


def logs(rng):
    draft = Draft(rng, tuned=(1, 1, 1, 2), parameters=(0, 0, 1, 1, 2)).balanced()
    draft.boxed(0.9, ("2", "2", "3", "3", "1"))
    for _ in range(draft.pick((1, 1, 2))):
        match rng.randrange(7):
            case 0:
                draft.require.append(f"{draft.large()}*{draft.log()} <= {draft.power('n')}")
            case 1:
                draft.terms[rng.randrange(2)] = f"{draft.log()}*{draft.power('n', -1)}"
            case _:
                draft.change("{}*" + draft.log())
    return draft.entries()


def exponentials(rng):
    draft = Draft(rng, tuned=(1, 1, 1, 2), parameters=(0, 0, 1)).balanced().boxed(0.6)
    for _ in range(draft.pick((1, 1, 1, 2))):
        x = draft.large()
        rising = draft.dressed(draft.power(x))
        falling = draft.dressed(draft.power("n"), draft.power(x, -1))
        factor = draft.pick((draft.monomial(), draft.power("n"), "1", "C"))
        match rng.randrange(7):
            case 0 | 1:
                draft.terms[0] = f"{factor}*{draft.pick(('exp', '2^'))}(-{rising})"
            case 2:
                draft.terms[1] = f"{factor}*exp(-{falling})"
            case 3:
                draft.terms[1] = f"{draft.pick(('exp', '2^'))}({rising})*{draft.variance()}"
            case 4:
                draft.terms[1] = f"{factor}*(1 - 1/{x})^n"
                draft.require.append(f"{x} >= 2")
            case 5:
                draft.require.append(f"{factor}*exp(-{rising}) <= {draft.power('n', -1)}")
            case 6:
                draft.change(f"{{}}*exp({draft.pick(('', '-'))}{draft.variance()})")
    return draft.entries()


def _kept_draft(rng):
    draft = Draft(rng, tuned=(1, 1, 1, 2), parameters=(0, 0, 0, 1), kept=(1, 2, 2, 3))
    draft.exponents = _POSITIVE * 4 + _ANY_SIGN
    draft.balanced().boxed(0.5)
    facts = ("{} >= 1", "{} >= 2", "{} <= 1", "1 <= {} <= n", "{} <= sqrt(n)", "1/n <= {} <= 1/2")
    draft.assume += [draft.pick(facts).format(k) for k in draft.keep if draft.chance(0.5)]
    if draft.chance(0.3):
        draft.require.append(f"{draft.large()} {draft.pick(('<=', '>='))} {draft.pick(draft.keep)}")
    return draft


def uniform(rng):
    draft = _kept_draft(rng)
    if draft.chance(0.3):
        other = draft.pick(("1", draft.term(), draft.pick(draft.keep)))
        shapes = ("min({}, %s)", "min({}, %s)", "max({}, %s)", "{}*(1 + %s)", "{}/(1 + %s)")
        draft.change(draft.pick(shapes) % other)
    return draft.entries()


def uniform_logs(rng):
    draft = _kept_draft(rng)
    for k in rng.sample(draft.keep, draft.pick((1, len(draft.keep)))):
        log, fact = draft.pick(
            [
                ("log(k)", "k >= 2"),
                ("log(k)", "2 <= k <= n"),
                ("log(1/k)", "k <= 1/2"),
                ("log(n/k)", "1/n <= k <= 1/2"),
                ("log(2*k)", "k >= 1"),
                ("log(1 + k)", "k > 0"),
                ("log(n)", "k >= 1"),
                ("log(n*k)", "k >= 1"),
            ]
        )
        draft.assume = [text for text in draft.assume if k not in text] + [fact.replace("k", k)]
        draft.change("{}*" + draft.power(log.replace("k", k)))
    return draft.entries()


FAMILIES = {
    family.__name__: family
    for family in (
        powers,
        products,
        branches,
        differences,
        rounding,
        conditions,
        costs,
        logs,
        exponentials,
        uniform,
        uniform_logs,
    )
}


def problem(family, seed):
    return FAMILIES[family](random.Random(f"{family} {seed}"))

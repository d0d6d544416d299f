"""A random problem under construction.

Exponents come from a few small numbers, so that ties and zeros are common. Most bounds are built
to have a rate, with a rising and a falling term for each tuned symbol; the rest is left to chance.
"""

import re

_NUMBERS = ["1", "1", "1", "2", "2", "1/2", "1/2", "3", "3/2", "1/3", "2/3"]
_RANGES = ["{} > 0", "{} > 0", "0 < {} <= 1", "{} >= 0", "{} >= 1", "1/2 <= {} <= 2", "{} > -1"]
POSITIVE = ["{a}", "{a}", "2*{a}", "{a}/2", "{a} + 1", "2*{a} + 1", "1/({a} + 2)", "{a} + {b}"]
ANY_SIGN = ["{a} - 1", "1 - 2*{a}", "{a} - {b}", "2 - {a}", "{a}*{b} - 1", "{a} - 1/2"]
KINKED = ["min({a}, 1)", "max({a} - 1, 0)", "min({a}, {b})", "max(1/2, {a})", "2*min({a}, 1/2)"]
_COEFFICIENTS = [""] * 6 + ["2*", "3*", "1/2*", "C*", "10*", "C^2*"]


class Draft:
    def __init__(self, rng, tuned=(1, 1, 2, 2, 3), parameters=(0, 1, 1, 1, 2), kept=(0,)):
        self.rng, self.pick = rng, rng.choice
        self.tune = ["x", "y", "z"][: self.pick(tuned)]
        self.keep = ["A", "B", "K"][: self.pick(kept)]
        self.ranges = {a: self.pick(_RANGES) for a in ["a", "b"][: self.pick(parameters)]}
        #: 1 for a symbol that is meant to be large, -1 for one that is meant to be small.
        self.way = {x: self.pick((1, -1)) for x in self.tune}
        self.exponents = POSITIVE * 2 + ANY_SIGN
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

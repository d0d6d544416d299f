"""A problem as the oracle reads it, from the same entries that `symrates.derive` takes."""

import math
from fractions import Fraction

from mpmath import mp
from oracle.formulas import MINUS_ONE, RANGED, names, parse, substitute, uses, walk
from oracle.lenses import FAR, MIDDLE
from oracle.magnitudes import holds, magnitude, precision
from oracle.minimum import Task
from oracle.points import truth

_SIZE = "scale of the oracle"


def real_powers(node):
    """Keep log(x)^a undefined for x < 1 even at the values of `a` that are whole numbers."""
    if not isinstance(node, tuple):
        return node
    kind, *args = node[0], *map(real_powers, node[1:])
    if kind == "pow" and names(args[1]) and isinstance(args[0], tuple) and args[0][0] == "log":
        return "pow", ("pow", args[0], Fraction(1, 2)), ("mul", Fraction(2), args[1])
    if kind == "pow" and args[1] == MINUS_ONE and uses(args[0], "pow"):
        return _inverse(args[0])
    return kind, *args


def _inverse(node):
    """1/(a/b) is b/a, also where b is 0: a pole that cancels as it is written is removed."""
    if isinstance(node, tuple) and node[0] == "mul":
        return "mul", *map(_inverse, node[1:])
    is_inverse = isinstance(node, tuple) and node[0] == "pow" and node[2] == MINUS_ONE
    return node[1] if is_inverse else ("pow", node, MINUS_ONE)


class Statement:
    """A bound to minimise. One that is to be maximised is held as its inverse."""

    def __init__(self, entries, lens=None):
        self.entries = entries
        self.define = {x: parse(text) for x, text in entries.get("define", {}).items()}
        self.bound = self.read(entries["bound"])
        self.maximising = entries.get("goal") == "max"
        self.bound = self.oriented(self.bound)
        self.require = ("and", *map(self.read, entries.get("require", ())))
        self.assume = ("and", *map(self.read, entries.get("assume", ())))
        self.tune, self.keep = tuple(entries.get("tune", ())), tuple(entries.get("keep", ()))
        scale = entries.get("scale", _SIZE)
        self.scale, self.direction = scale.removeprefix("1/"), -1 if "/" in scale else 1
        cost = self.read(entries.get("cost", "1"))
        used = names(("and", self.bound, self.require, self.assume, cost))
        if "scale" not in entries and not self.keep:
            self.keep = tuple(sorted(used - {*self.tune, "a", "b"}))
        #: The parameters and the constants.
        self.free = sorted(used - {self.scale, *self.tune, *self.keep})
        self.logs_of_kept = any(
            node[0] == "log" and names(node) & set(self.keep)
            for node in walk(self.bound)
            if isinstance(node, tuple)
        )
        self.exponents = [
            node[-1]
            for node in walk(substitute(("and", self.bound, self.require), {}))
            if isinstance(node, tuple) and node[0] in ("exp", "pow")
        ]
        #: Tuned symbols that stand in an exponent, so that their constant factor matters.
        self.rigid = names(("and", *self.exponents)) & set(self.tune)
        sketchable = not uses(("and", self.bound, self.require), "factorial", *RANGED)
        self.lens = lens or (FAR if sketchable else MIDDLE)
        self.signed = {
            node[2]
            for node in walk(substitute(self.assume, {}))
            if isinstance(node, tuple)
            and node[0] in ("<", "<=")
            and isinstance(node[1], Fraction)
            and node[1] <= 0
        }

    def read(self, text):
        node = parse(text)
        while names(node) & self.define.keys():
            node = substitute(node, self.define)
        return node

    def oriented(self, node):
        return ("pow", node, Fraction(-1)) if self.maximising else node

    def allows(self, point):
        positive = all(value > 0 for x, value in point.items() if x not in self.signed)
        return positive and truth(self.assume, point) is not False

    @property
    def growing(self):
        """The formula that goes to infinity."""
        return ("pow", self.scale, Fraction(self.direction))

    def task(self, point, kept, loglog, **options):
        """The problem at `point`, with each kept symbol a formula in the scale."""
        logs = {self.scale: self.direction * mp.exp(loglog)}
        logs |= {x: magnitude(substitute(f, point), logs, True)[1] for x, f in kept.items()}
        bound, require = (substitute(real_powers(f), point) for f in (self.bound, self.require))
        options["if_not_positive"] = math.inf if self.maximising else -math.inf
        return Task(bound, require, self.tune, logs, loglog, **options)

    def admits(self, point, kept):
        assume = substitute(self.assume, point)
        if any(value == 0 and x not in self.signed for x, value in kept.items()):
            return False
        with precision(self.lens.sizes[0]):
            return holds(assume, self.task(point, kept, self.lens.sizes[0]).logs)

    def spread(self, point, rng, count):
        """Values of the kept symbols: constants, and powers of the scale and of its log."""
        found = []
        for _ in range(60 * count if self.keep else 0):
            kept = {x: self._kept_value(rng) for x in self.keep}
            if rng.random() < 0.25:
                kept[rng.choice(self.keep)] = self._edge_value(rng)
            if self.logs_of_kept and self.lens is FAR and rng.random() < 0.3:
                # The scale is small beside the kept symbols, so that their logs rival its powers.
                power = Fraction(self.direction * rng.choice((3, 6, 12, 30)), 2)
                kept[self.scale] = ("pow", ("log", self.growing), power)
            if len(found) == count:
                break
            if self.admits(point, kept):
                found.append(kept)
        return found if self.keep else [{}]

    def _edge_value(self, rng):
        """A value at which a difference or a log may vanish, or one that closes in on it."""
        base = rng.choice((self.growing, self.growing, ("log", self.growing)))
        gap = ("mul", Fraction(rng.choice((1, -1))), ("pow", base, Fraction(-rng.randint(1, 6), 2)))
        edge = Fraction(rng.choice((1, 1, 1, 2)))
        return rng.choice((("add", edge, gap), ("add", edge, gap), edge, Fraction(0)))

    def _kept_value(self, rng):
        if self.lens is not FAR:
            # An exponential matters where the powers in its argument cancel, so draw few powers.
            n, log = (Fraction(rng.choice(ks)) for ks in ((0, 0, 1, -1, 0.5, -0.5), (0, 0, 1, -1)))
            factor = Fraction(rng.choice((1, 1, 3, 0.25, 0.75)))
            return ("mul", factor, ("pow", self.growing, n), ("pow", ("log", self.growing), log))
        base = rng.choice([self.growing] * 5 + [("log", self.growing), Fraction(2)])
        power = Fraction(rng.randint(-6, 8), rng.choice((1, 2, 6, 6)))
        return ("pow", base, power)

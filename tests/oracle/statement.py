"""A problem as the oracle reads it, from the same entries that `symrates.derive` takes."""

from fractions import Fraction

from mpmath import mp
from oracle.formulas import names, parse, substitute, walk
from oracle.magnitudes import magnitude, precision, violation
from oracle.minimum import Task
from oracle.points import truth

#: Values of log log n. Between the two, a stray factor (log log n)^q moves a log by 1.39 q.
SIZES = (100, 400)
#: Where a suspected fault is looked at again, in case it was slow convergence.
LARGER_SIZES = (500, 2000)
#: The change between the two sizes that still counts as constant.
DRIFT = 0.15
_SIZE = "scale of the oracle"


def _real_powers(node):
    """Keep log(x)^a undefined for x < 1 even at the values of `a` that are whole numbers."""
    if not isinstance(node, tuple):
        return node
    kind, *args = node[0], *map(_real_powers, node[1:])
    if kind == "pow" and names(args[1]) and isinstance(args[0], tuple) and args[0][0] == "log":
        return "pow", ("pow", args[0], Fraction(1, 2)), ("mul", Fraction(2), args[1])
    return kind, *args


class Statement:
    def __init__(self, entries):
        self.define = {x: parse(text) for x, text in entries.get("define", {}).items()}
        self.bound = self.read(entries["bound"])
        self.require = ("and", *map(self.read, entries.get("require", ())))
        self.assume = ("and", *map(self.read, entries.get("assume", ())))
        self.tune, self.keep = tuple(entries["tune"]), tuple(entries.get("keep", ()))
        scale = entries.get("scale", _SIZE)
        self.scale, self.direction = scale.removeprefix("1/"), -1 if "/" in scale else 1
        used = names(("and", self.bound, self.require, self.assume))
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
        logs |= {x: magnitude(substitute(f, point), logs)[1] for x, f in kept.items()}
        bound, require = (substitute(_real_powers(f), point) for f in (self.bound, self.require))
        return Task(bound, require, self.tune, logs, loglog, **options)

    def admits(self, point, kept):
        with precision(SIZES[0]):
            logs = self.task(point, kept, SIZES[0]).logs
            return violation(substitute(self.assume, point), logs) <= 0

    def spread(self, point, rng, count):
        """Values of the kept symbols: constants, and powers of the scale and of its log."""
        found = []
        for _ in range(60 * count if self.keep else 0):
            kept = {x: self._kept_value(rng) for x in self.keep}
            if self.logs_of_kept and rng.random() < 0.3:
                # The scale is small beside the kept symbols, so that their logs rival its powers.
                power = Fraction(self.direction * rng.choice((3, 6, 12, 30)), 2)
                kept[self.scale] = ("pow", ("log", self.growing), power)
            if len(found) == count:
                break
            if self.admits(point, kept):
                found.append(kept)
        return found if self.keep else [{}]

    def _kept_value(self, rng):
        base = rng.choice([self.growing] * 5 + [("log", self.growing), Fraction(2)])
        power = Fraction(rng.randint(-6, 8), rng.choice((1, 2, 6, 6)))
        return ("pow", base, power)

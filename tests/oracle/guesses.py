"""Starting points for the minimisation at one size.

With u = log(tuning), the log of a bound is nearly piecewise linear. A `Sketch` picks one convex
piece: an argument of each min, the larger side of each difference, the size of each log and of
each exponent. Its minimum is a guess. Guesses are judged on the original formula alone, so a poor
sketch can miss a fault but cannot invent one.
"""

import contextlib
import itertools
import math
import random
from fractions import Fraction

from flint import fmpq
from mpmath import mp, mpf
from oracle.formulas import MINUS_ONE, names, operands, signed_terms, walk
from oracle.logarithms import Undefined
from oracle.magnitudes import magnitude
from oracle.programmes import minimise

_PLAIN = ("<", "<=", "<~", "mul", "pow")


def _exact(x):
    limit = mp.ldexp(1, mp.prec // 2)
    return fmpq(int(mp.ldexp(max(-limit, min(limit, x)), mp.prec)), 1 << mp.prec)


def _over(a, b):
    return ("mul", a, ("pow", b, -1))


class Sketch:
    """Shapes are rows of `programmes`, joined by "mul", "pow", "max" and "min"."""

    def __init__(self, task, script, rng=None, near=None, ties=False):
        self.task, self.script, self.rng, self.near = task, list(script), rng, near
        self.widths, self.chosen = [], {}
        #: Whether the sides of a difference may be alike, which makes its size a poor guess.
        self.ties = ties
        #: Shapes that must be at most 0: those that define the piece, and the side conditions.
        self.limits, self.conditions = [], []
        self.has_logs = False

    def choose(self, key, options):
        if key not in self.chosen:
            if len(self.script) == len(self.widths):
                self.script.append(self.rng.randrange(len(options)) if self.rng else 0)
            self.chosen[key] = self.script[len(self.widths)] % len(options)
            self.widths.append(len(options))
        return options[self.chosen[key] % len(options)]

    def flat(self, log):
        return ("row", (_exact(mpf(log)), *[fmpq(0)] * len(self.task.tune)))

    def between(self, shape, low, high):
        if low is not None:
            self.limits.append(_over(self.flat(low), shape))
        if high is not None:
            self.limits.append(_over(shape, self.flat(high)))

    def shape(self, node):
        """(sign, shape of log |node|)."""
        task = self.task
        if node in task.tune:
            return 1, ("row", (fmpq(0), *(fmpq(int(x == node)) for x in task.tune)))
        if id(node) not in task.constant_parts:
            task.constant_parts[id(node)] = node, self._constant(node)
        if constant := task.constant_parts[id(node)][1]:
            return constant
        kind, *args = node
        if kind == "pow" and isinstance(args[1], Fraction):
            top, bottom = args[1].numerator, args[1].denominator
            sign, base = self.shape(args[0])
            if (sign == 0 and top < 0) or (sign < 0 and bottom > 1):
                raise Undefined
            return sign and sign ** (top % 2), ("pow", base, fmpq(top, bottom))
        if kind == "pow":
            return self._exp(("mul", args[1], ("log", args[0])))
        if kind == "exp":
            return self._exp(args[0])
        if kind == "log":
            return self._log(args[0])
        parts = [self.shape(arg) for arg in args]
        if kind == "mul":
            return math.prod(sign for sign, _ in parts), ("mul", *(shape for _, shape in parts))
        if kind == "add":
            return self._sum(node, parts)
        if kind == "ceil":
            return parts[0][0], ("max", parts[0][1], self.flat(0))
        if kind == "floor":
            whole = self.choose(node, (True, False))
            self.between(parts[0][1], *((0, None) if whole else (None, -0.1)))
            return int(whole), parts[0][1]
        sign = (min if kind == "min" else max)(sign for sign, _ in parts)
        outer = kind if sign > 0 else {"min": "max", "max": "min"}[kind]
        return sign, (outer, *(shape for s, shape in parts if s == sign))

    def _constant(self, node):
        if names(node).isdisjoint(self.task.tune):
            sign, log = magnitude(node, self.task.logs)
            return sign, self.flat(log if sign else 0)
        return None

    def _sum(self, node, parts):
        sides = {sign: ("max", *(p for s, p in parts if s == sign)) for sign, _ in parts if sign}
        if len(sides) < 2:
            return next(iter(sides.items()), (0, self.flat(0)))
        sign = self.choose(node, (1, -1))
        margin = math.log(len(parts))
        self.between(_over(sides[-sign], sides[sign]), None, margin if self.ties else -margin)
        return sign, sides[sign]

    def _sizes_of_log(self, argument):
        """(sign, least, most) for log(argument), without what the plain conditions rule out."""
        task = self.task
        size, loglog = task.size, task.loglog
        ranges = [(size / 10**4, size * 10**4), (0.5, 30), (loglog / 10, loglog * 100)]
        options = [(sign, *r) for sign in (1, -1) for r in (*ranges, (task.box / 10, None))]
        plain = Sketch(task, ())
        with contextlib.suppress(Undefined):
            _, shape = plain.shape(argument)
            for condition in operands(task.require, "and"):
                if all(node[0] in _PLAIN for node in walk(condition) if isinstance(node, tuple)):
                    plain.require(condition)
            sides = [row for side, _ in plain.conditions for row in plain.rows(side)]
            for sign in (1, -1):
                rows = plain.rows(shape, -sign)
                found = minimise(rows, sides, _exact(task.box))
                if found and not plain.widths:
                    options = [o for o in options if o[0] != sign or _exact(o[1]) <= -found[0]]
        return options

    def _log(self, argument):
        if argument not in self.task.sizes_of_logs:
            self.task.sizes_of_logs[argument] = self._sizes_of_log(argument)
        terms = operands(argument, "add")
        rest = tuple(term for term in terms if term != 1)
        special = "near 1" if len(rest) == len(terms) - 1 else "zero"
        options = [*self.task.sizes_of_logs[argument], special]
        falls = len(rest) == 1 < len(terms) and MINUS_ONE in operands(rest[0], "mul")
        option = self.choose(("log", argument), ["near 1"] if falls else options)
        sign, shape = self.shape(("add", *rest) if option == "near 1" else argument)
        if option == "near 1":
            self.between(shape, None, -0.7)
            return sign, shape
        if sign <= 0:
            raise Undefined
        if option == "zero":
            self.between(shape, 0, 0)
            return 0, shape
        sign, low, high = option
        self.between(("pow", shape, sign), low, high)
        self.has_logs = True
        if self.near:
            found, log = magnitude(("log", argument), self.near)
            if found:
                return sign, self.flat(log)
        return sign, self.flat(math.log(low * (high or low)) / 2 if low < 1e9 else mp.log(low) + 9)

    def _exp(self, argument):
        sign, shape = self.shape(argument)
        sizes = (self.task.size, mpf(self.task.loglog))
        options = [(size * 1000, True) for size in sizes] + [(size / 1000, False) for size in sizes]
        extremes = [(mpf(1), False), (self.task.box * 1000, True)]
        level, at_least = self.choose(("exp", argument), [*options, *extremes])
        if sign:
            self.between(shape, *((mp.log(level), None) if at_least else (None, mp.log(level))))
        return 1, self.flat(sign * level)

    def require(self, condition):
        kind, *args = condition
        if kind == "or" and not args:
            raise Undefined
        if kind in ("and", "or"):
            for part in args if kind == "and" else [self.choose(condition, args)]:
                self.require(part)
        elif kind != "!=":
            if id(condition) not in self.task.terms:
                self.task.terms[id(condition)] = signed_terms(condition)
            parts = [self.shape(term) for term in self.task.terms[id(condition)]]
            above, below = ([shape for s, shape in parts if s == sign] for sign in (1, -1))
            if above and not below:
                raise Undefined
            if above:
                ratio = _over(("max", *above), ("max", *below))
                room = math.log(len(above)) + 0.2 if len(above) > 1 or kind == "<" else 0
                if kind == "=":
                    self.between(ratio, 0, 0)
                elif kind == "<~":
                    # Sides that tie are given the same room at each size, whatever the rounding.
                    self.conditions.append((_over(ratio, self.flat(3.9)), 0))
                else:
                    self.conditions.append((ratio, room))

    def rows(self, shape, power=1):
        """Rows whose maximum is at least `power * shape`."""
        kind, *args = shape
        if kind == "row":
            return [args[0] if power == 1 else tuple(entry * power for entry in args[0])]
        if kind == "pow":
            return self.rows(args[0], power * args[1])
        if kind == "mul":
            rows = self.rows(args[0], power)
            for arg in args[1:]:
                pairs = itertools.product(rows, self.rows(arg, power))
                rows = [tuple(map(fmpq.__add__, a, b)) for a, b in pairs]
                if len(rows) > 30:
                    rows = list({str(row[1:]): row for row in sorted(rows)}.values())
            return rows
        if (kind == "max") == (power > 0) or len(args) == 1:
            return [row for arg in args for row in self.rows(arg, power)]
        return self.rows(self.choose(len(self.widths), args), power)

    def solve(self):
        """(the sketch's value, the log of each tuned symbol), or None if the piece is empty."""
        try:
            sign, shape = self.shape(self.task.bound)
            self.require(self.task.require)
        except Undefined:
            return None
        objective = self.rows(shape if sign > 0 else self.flat(-self.task.box))
        limits = [row for limit in self.limits for row in self.rows(limit)]
        sides = [(row, room) for side, room in self.conditions for row in self.rows(side)]
        extra = 0.3 if self.has_logs else 0
        for share in (1, 0, -1):
            margins = [share * (room + extra) if share >= 0 else -8 for _, room in sides]
            rows = [
                (row[0] + fmpq(round(1000 * margin), 1000), *row[1:])
                for (row, _), margin in zip(sides, margins, strict=True)
            ]
            if found := minimise(objective, limits + rows, _exact(self.task.box)):
                value, *point = (mpf(int(x.p)) / int(x.q) for x in (found[0], *found[1]))
                return value, dict(zip(self.task.tune, point, strict=True))
            if not sides:
                break
        return None


def _minima(task, ties):
    """The minima of the best sketches: of all if they are few, else of a random sample."""
    found, script, rng = [], [], random.Random(0)
    for count in range(task.sketches):
        sketch = Sketch(task, script, rng if count >= task.sketches // 2 else None, ties=ties)
        if solution := sketch.solve():
            found.append((*solution, sketch))
        if sketch.rng or count + 1 == task.sketches // 2:
            script = []
            continue
        script = sketch.script[: len(sketch.widths)]
        while script and script[-1] + 1 >= sketch.widths[len(script) - 1]:
            script.pop()
        if not script:
            break
        script[-1] += 1
    return sorted(found, key=lambda entry: entry[0])


def guesses(task):
    for _, point, sketch in _minima(task, ties=False) or _minima(task, ties=True):
        yield point
        again = Sketch(task, sketch.script, near=task.at(point), ties=sketch.ties)
        if sketch.has_logs and (solution := again.solve()):
            yield solution[1]

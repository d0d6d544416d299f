"""Hold an answer against the numerical minimum of the original formula.

Two quantities have the same order if the log of their ratio is the same at two very different
sizes. Each function yields a sentence for each fault that it finds.
"""

import itertools
from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction

from mpmath import mp
from oracle.formulas import RANGED, operands, parse, substitute, uses, walk, write
from oracle.guesses import guesses
from oracle.lenses import FAR, FARTHEST, NEAR
from oracle.magnitudes import ALLOWANCE, WIDE_ALLOWANCE, holds, precision, violation
from oracle.minimum import Task
from oracle.monomials import redundant, strongholds
from oracle.points import sample, truth

from symrates.problem.plain import plain

#: The relative error allowed in a sharp constant.
SHARPNESS = 0.03


@dataclass
class Answer:
    """One case, in the oracle's own formulas."""

    when: tuple
    outcome: str = "rate"
    rate: tuple | None = None
    tuning: dict = field(default_factory=dict)
    #: The power of a large constant that multiplies a tuning.
    rescaling: dict = field(default_factory=dict)
    #: Further tunings that are said to keep the rate, with the right constant factors.
    ends: list = field(default_factory=list)
    optimal: bool = True
    #: An exact optimum may be negative or only approached, and ordinary.py looks at it.
    exact: bool = False
    #: (where, the constant of the rate, the constants of the tuning)
    sharp: tuple | None = None
    #: The rate and the tuning, rebuilt from the reported exponents.
    rebuilt: list = field(default_factory=list)

    @property
    def orders(self):
        return self.rate, *self.tuning.values()

    def rescaled(self, constant):
        factors = {x: ("pow", Fraction(constant), power) for x, power in self.rescaling.items()}
        return {x: ("mul", f, factors[x]) if x in factors else f for x, f in self.tuning.items()}


def answer_of(case, statement):
    def read(expression):
        # Through the printed form, since that is what users copy.
        return statement.read(plain(expression))

    outcome = "vanishing" if case.outcome == "unbounded" else case.outcome
    answer = Answer(read(case.when), outcome, optimal=case.optimal)
    if outcome != "rate":
        return answer
    answer.rate = statement.oriented(read(case.rate))
    answer.exact = case.exact is not None
    answer.tuning = {x.name: read(t.order) for x, t in case.tuning.items()}
    answer.rescaling = {x.name: read(t.rescaling) for x, t in case.tuning.items() if t.rescaling}
    reported = [(read(case.rate), case.beta, case)]
    for x, tuning in case.tuning.items():
        reported.append((answer.tuning[x.name], tuning.alpha, tuning))
        for end, far in zip(tuning.range or (), ("-20", "20"), strict=False):
            beyond = ("mul", answer.tuning[x.name], ("pow", statement.growing, parse(far)))
            order = beyond if end.is_zero or end.is_infinite else read(end)
            answer.ends.append({**answer.tuning, x.name: order})
    n = statement.growing
    for order, power, source in reported:
        if power is not None:
            powers = map(read, (-power, source.log_power, source.loglog_power))
            factors = zip((n, ("log", n), ("log", ("log", n))), powers, strict=True)
            answer.rebuilt.append((order, ("mul", *(("pow", *factor) for factor in factors))))
    if case.sharp:
        constants = {x.name: read(constant) for x, constant in case.sharp.tuning.items()}
        answer.sharp = read(case.sharp.when), statement.oriented(read(case.sharp.rate)), constants
    return answer


class Probe:
    """The problem at one point of the parameters and the kept symbols, at two sizes."""

    def __init__(self, statement, point, kept, lens=None, counts=None, **search):
        self.statement, self.point, self.kept = statement, point, kept
        self.lens = lens or statement.lens
        self.sizes = sizes = self.lens.sizes
        self.counts = Counter() if counts is None else counts
        with self.precision():
            self.tasks = [statement.task(point, kept, size, **search) for size in sizes]
        self.large = self.tasks[1]

    def __str__(self):
        values = {**self.point, **{x: write(value) for x, value in self.kept.items()}}
        return ", ".join(f"{x}={value}" for x, value in values.items())

    def precision(self):
        return precision(self.sizes[1], self.lens.height)

    def farther(self):
        lens = self.lens._replace(sizes=self.lens.larger)
        return Probe(self.statement, self.point, self.kept, lens, sketches=600)

    def confirmed(self, method, *args):
        """The faults that a method finds at these sizes and again, harder, at larger ones."""
        with self.precision():
            if not any(method(self, *args)):
                return []
        again = self.farther()
        with again.precision():
            return [f"at [{self}]: {fault}" for fault in method(again, *args)]

    def focused(self, *orders):
        """The same point, at smaller sizes if an order is as large or as small as 2^n."""
        size = self.large.size
        with self.precision():
            logs = [abs(self.logs(f)[1]) for f in orders if f and uses(f, "exp", "pow")]
            if self.sizes == NEAR.sizes or all(log < size**1.9 for log in logs):
                return self
            height = max((mp.ln(log) / size for log in logs if 1 < log < mp.inf), default=0)
        lens = NEAR._replace(height=float(min(height, 60)))
        return Probe(self.statement, self.point, self.kept, lens, self.counts)

    def creeps(self, answer):
        """Whether the tuning loses on the rate or on a condition, however slowly, with no let-up.

        A small power of log log n does so, while a ratio that converges slows down.
        """
        near, far = self._losses(answer), self.farther()._losses(answer)
        return any(1e-6 < 0.999 * a < b < mp.inf for a, b in zip(near, far, strict=False))

    def _losses(self, answer):
        with self.precision():
            if (points := self.points(answer.tuning)) is None:
                return []
            places = list(map(Task.at, self.tasks, points))
            sides = operands(self.large.require, "and")
            misses = ([violation(side, logs, True) for logs in places] for side in sides)
            return [self.drift(self.values(points), answer.rate), *(b - a for a, b in misses)]

    def within(self, region):
        known = truth(region, self.point)
        if known is not None:
            return known
        with self.precision():
            return holds(substitute(region, self.point), self.large.logs)

    def logs(self, node):
        node = substitute(node, self.point)
        return [task.log(node, exact=True) for task in self.tasks]

    def drift(self, values, rate):
        """How much log(value/rate) grows from the smaller size to the larger."""
        small, large = (a - b for a, b in zip(values, self.logs(rate), strict=True))
        return large - small if mp.isfinite(large) else mp.inf if mp.isnan(large) else large

    def differs(self, first, second):
        # An exact optimum may be 0, which has no log.
        zero = ("and", *(("=", formula, Fraction(0)) for formula in (first, second)))
        drift = self.drift(self.logs(first), second)
        if not mp.isfinite(drift) and holds(substitute(zero, self.point), self.large.logs):
            return
        if not abs(drift) <= self.lens.drift:
            yield f"{write(first)} and {write(second)} differ in order ({mp.nstr(drift, 3)})"

    def exceeds(self, first, second):
        if self.drift(self.logs(first), second) > self.lens.drift:
            yield f"{write(first)} is of larger order than {write(second)}"

    def points(self, tuning):
        """The tuning at both sizes; None if it has no positive value."""
        logs = {x: self.logs(tuning[x]) for x in self.statement.tune}
        if not all(mp.isfinite(log) for pair in logs.values() for log in pair):
            return None
        return [{x: pair[i] for x, pair in logs.items()} for i in (0, 1)]

    def feasible(self, tuning):
        """The tuning at both sizes, if it meets the conditions as it stands."""
        points = self.points(tuning)
        # Tails are of first order, so the x^2 in (1 - x)^n or in 1/(1 + x) cannot decide a tie.
        lossy = bool(self.statement.rigid) or uses(("and", *self.kept.values()), "add")
        for side in operands(self.large.require, "and") if points else ():
            places = map(Task.at, self.tasks, points)
            a, b = (violation(side, logs, reported=True) for logs in places)
            # A condition that holds only up to a constant must not need a growing one.
            grows = uses(side, "<~") and b > max(a + self.lens.drift, -WIDE_ALLOWANCE)
            if grows or (b == mp.inf if side[0] == "<~" else b > 1e-9 * lossy):
                return None
        return points

    def as_reported(self, answer):
        """The feasible points of the reported tuning, for each value of its constant."""
        constants = self.lens.constants if answer.rescaling else (1,)
        logs = (n for f in answer.tuning.values() for n in walk(f) if uses(n, "log"))
        if answer.rescaling and any(n[0] == "log" and uses(n[1], "log") for n in logs):
            # The constant is large, but log log n must still outgrow it.
            constants = (*constants, 30)
        return filter(None, (self.feasible(answer.rescaled(c)) for c in constants))

    def up_to_factors(self, tuning):
        """The tuning at both sizes, times constants under which the conditions hold or nearly."""
        points = self.points(tuning)
        if points is None:
            return
        steps = (0, -2, 2, -6, 6, -40, 40) if len(tuning) < 3 else (0, -6, 6)
        sides = operands(self.large.require, "and")
        for shifts in itertools.product(steps, repeat=len(tuning)):
            moved = [self.large.moved(point, shifts) for point in points]
            places = list(map(Task.at, self.tasks, moved))
            misses = ([violation(side, logs) for logs in places] for side in sides)
            if all(b < min(60, max(a, 0) + self.lens.drift) for a, b in misses):
                yield moved

    def misses(self, candidates, tuning, rate):
        """Faults of the upper bound: no candidate is feasible, or none attains the rate."""
        drifts = []
        for points in candidates:
            drifts.append(self.drift(self.values(points), rate))
            if drifts[-1] <= self.lens.drift:
                return
        shown = ", ".join(f"{x}={write(f)}" for x, f in tuning.items()) or "the bound"
        if drifts:
            yield f"{shown} does not attain the rate ({float(min(drifts)):.3g})"
        else:
            yield f"{shown} is not feasible"

    def misses_as_reported(self, answer):
        return self.misses(self.as_reported(answer), answer.tuning, answer.rate)

    def misses_up_to_factors(self, tuning, rate):
        return self.misses(self.up_to_factors(tuning), tuning, rate)

    def values(self, points):
        return [task.value(p, exact=True) for task, p in zip(self.tasks, points, strict=True)]

    def undercut(self, answer):
        points = next(self.as_reported(answer), None)
        if points and self.drift(self.values(points), answer.rate) < -self.lens.drift:
            yield "the reported tuning beats the rate"

    def beaten(self, answer):
        """Faults of the lower bound: some feasible tuning does better than the rate."""
        points = next(self.as_reported(answer), None)
        rate = self.logs(answer.rate)[1]
        own = self.large.value(points[1], exact=True) if points else rate

        # Without exponentials the guesses are as good as a descent.
        rough = bool(self.statement.rigid) or self.sizes[1] < 20

        def lowest(i):
            task = self.tasks[i]
            found = task.minimum()
            if i:
                self.counts["searches"] += 1
                self.counts["reached"] += bool(found and found[0][0] < own + ALLOWANCE)
            starts = [point for _, point in found[:1]] + ([points[i]] if points else [])
            found = [task.descend(p) if rough else (task.value(p), p) for p in starts]
            found += task.corners(starts[-1]) if starts else ()
            return min(found, key=lambda e: e[0], default=(mp.inf, {}))

        large, point = lowest(1)
        if large < own - 1:
            small, start = lowest(0)
            if rough and start and self.drift([small, large], answer.rate) < -self.lens.drift:
                # Beside a difference that nearly cancels, a grid may miss a constant factor.
                small = min(small, self.tasks[0].polished(start))
            drift = self.drift([small, large], answer.rate)
            # How much of the room in a `<~` a descent uses may differ between the sizes.
            if drift < -self.lens.drift - 5 * ALLOWANCE * rough * uses(self.large.require, "<~"):
                yield f"{self.describe(point)} beats the rate ({mp.nstr(drift, 3)})"

    def describe(self, point):
        size = self.large.size
        return ", ".join(
            f"{x}=scale^{mp.nstr(u / size, 4)}"
            if abs(u) > size / 10**9
            else f"log {x}={float(u):.4g}"
            for x, u in point.items()
        )

    def wrong_outcome(self, answer):
        found = self.large.minimum()
        if answer.outcome == "infeasible":
            found = found or list(self.large.corners(dict.fromkeys(self.statement.tune, mp.zero)))
            # The search meets an equation only roughly.
            found = [
                e for e in found if violation(self.large.require, self.large.at(e[1]), True) <= 0
            ]
            if found:
                yield f"said to be infeasible, but {self.describe(found[0][1])} is feasible"
            return
        found = found or self.large.minimum(ALLOWANCE)
        options = {"reach": 1.05, "sketches": self.large.sketches}
        nearer = self.statement.task(self.point, self.kept, self.sizes[1], **options)
        near = nearer.minimum() or nearer.minimum(ALLOWANCE)
        if not found:
            yield "said to vanish, but no feasible tuning was found"
        elif near and -mp.inf < found[0][0] > near[0][0] - self.lens.drift:
            falls = (self.large.falls_further(best[0][1]) for best in (found, near))
            falls = itertools.chain(
                falls, (v == -mp.inf for v, _ in self.large.corners(found[0][1]))
            )
            # The floats of a grid lose exp(x) - 1, and a tower hides a slow descent.
            is_level = found[0][0] > -(self.large.size**3) and not any(falls)
            if is_level and not self._has_falling_valley(nearer):
                yield f"said to vanish, but the minimum stays at {self.describe(near[0][1])}"

    def _has_falling_valley(self, nearer):
        """A grid steps over a narrow valley, which a linear programme follows to its end."""
        formulas = ("and", self.large.bound, self.large.require)
        if self.statement.rigid or uses(formulas, "factorial", *RANGED):
            return False
        far, near = (
            min((task.value(p) for p in guesses(task) if task.violation(p) <= 0), default=mp.inf)
            for task in (self.large, nearer)
        )
        return far + self.large.size / 100 < near < mp.inf

    def wrong_constants(self, answer):
        _, constant, factors = answer.sharp
        task, target = self.large, self.logs(("mul", constant, answer.rate))[1]
        start = {
            x: self.logs(("mul", factors.get(x, parse("1")), f))[1]
            for x, f in answer.tuning.items()
        }

        def cost(point, shifts, penalty):
            point = task.moved(point, shifts)
            return task.value(point) - target + penalty * max(0, task.violation(point))

        # The reported point may sit on the edge of the feasible set, or on a jump.
        near = itertools.product((0, 1e-3, -1e-3), repeat=len(start))
        if not any(abs(cost(start, shifts, 10)) < 2 * SHARPNESS for shifts in near):
            if self._closes_in(answer):
                return
            error = mp.nstr(task.value(start) - target, 3), mp.nstr(task.violation(start), 3)
            yield "the sharp tuning is off the sharp rate by {} and the conditions by {}".format(
                *error
            )
            return
        others = [point for value, point in task.minimum() if value < target + 5]
        far = [p for p in others if max(abs(p[x] - start[x]) for x in p) > 5]
        for point in (start, *(far or others)[:1]):
            gain, _ = task.best_shifts(lambda s, p=point: cost(p, s, 10**5), 0.4, 25 * len(start))
            if gain < -SHARPNESS:
                yield f"the minimum lies below the sharp constant, by {gain:.3g} in the log"
                return

    def _closes_in(self, answer):
        """Beside a power of log log n, the other terms fade too slowly for any size here."""
        _, constant, factors = answer.sharp
        tuning = {x: ("mul", factors.get(x, parse("1")), f) for x, f in answer.tuning.items()}
        values, targets = (
            self.values(self.points(tuning)),
            self.logs(("mul", constant, answer.rate)),
        )
        small, large = (abs(a - b) for a, b in zip(values, targets, strict=True))
        return abs(targets[1]) < self.sizes[1] / 10 and large < 0.9 * small

    def seen_from_afar(self, method, answer):
        """A fault of the reported tuning needs no search, so it must last at far larger sizes."""
        found = self.confirmed(method, answer)
        if found and not uses(self.statement.bound, *RANGED):
            far = Probe(self.statement, self.point, self.kept, FARTHEST).focused(*answer.orders)
            if far.lens is FARTHEST and far.within(answer.when):
                with far.precision():
                    return found if any(method(far, answer)) else []
        return found

    def faults(self, answer, search):
        if answer.outcome != "rate":
            return self.confirmed(Probe.wrong_outcome, answer)
        if answer.exact:
            return []
        found = self.seen_from_afar(Probe.misses_as_reported, answer)
        for end in answer.ends:
            faults = self.confirmed(Probe.misses_up_to_factors, end, answer.rate)
            found += [f"range: {fault}" for fault in faults]
        for pair in answer.rebuilt:
            found += self.confirmed(Probe.differs, *pair)
        if answer.optimal and not found:
            found += self.seen_from_afar(Probe.undercut, answer)
        if search and answer.optimal and not found:
            found += self.confirmed(Probe.beaten, answer)
            if answer.sharp and self.lens is FAR and answer.tuning and self.within(answer.sharp[0]):
                self.counts["sharp constants"] += 1
                found += self.confirmed(Probe.wrong_constants, answer)
        return found


def audit(statement, answers, rng, *, gaps=(), count=3, counts=None, shortest=False):
    """The faults of `answers`, which with the regions `gaps` should cover the assumptions.

    With `shortest`, a monomial that a uniform rate does not need is a fault too.
    """
    regions = [answer.when for answer in answers]
    edges = [answer.sharp[0] for answer in answers if answer.sharp]
    points = sample(statement, regions + edges, rng, count)
    if not points:
        return ["the oracle found no point that meets the assumptions"]
    found = []
    sums = statement.keep and statement.lens is FAR
    sums = sums and not any(uses(answer.rate, "exp") for answer in answers)
    for point in points:
        rates = [a.rate for a in answers if a.rate and truth(a.when, point) is not False]
        chosen = list(strongholds(statement, rates[0], point)) if rates and sums else []
        for i, kept in enumerate(
            chosen + statement.spread(point, rng, 5 if statement.free else 12)
        ):
            probe = Probe(statement, point, kept, counts=counts)
            probe.counts["points"] += 1
            holding = [answer for answer in answers if probe.within(answer.when)]
            probe = probe.focused(*(order for answer in holding for order in answer.orders))
            holding = [answer for answer in holding if probe.within(answer.when)]
            holding.sort(key=lambda answer: not answer.optimal)
            if not holding and not any(map(probe.within, gaps)):
                found.append(f"at [{probe}]: no case holds")
            for answer in holding:
                found += probe.faults(answer, search=i < len(chosen) + 2 and answer is holding[0])
                if not answer.optimal:
                    continue
                if answer.outcome != holding[0].outcome:
                    found.append(f"at [{probe}]: two cases differ in outcome")
                elif answer is not holding[0] and answer.rate:
                    found += probe.confirmed(Probe.differs, answer.rate, holding[0].rate)
            if found:
                return found

    def idle(answer, points):
        inside = [point for point in points if truth(answer.when, point) is not False]
        return redundant(statement, answer.rate, inside)

    for answer in answers if sums and shortest else ():
        if answer.rate and idle(answer, points):
            more = idle(answer, sample(statement, regions, rng, 40))
            found += [f"{write(term)} is redundant" for term in more]
    return found


def audit_derivation(statement, derivation, rng, **options):
    answers = [answer_of(case, statement) for case in derivation.cases]
    gaps = [statement.read(plain(gap.when)) for gap in derivation.gaps]
    return audit(statement, answers, rng, gaps=gaps, **options)

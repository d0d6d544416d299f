"""Hold an answer against the numerical minimum of the original formula.

Two quantities have the same order if the log of their ratio is the same at two very different
sizes. Each function yields a sentence for each fault that it finds.
"""

import itertools
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from mpmath import mp
from oracle.formulas import operands, parse, substitute, write
from oracle.magnitudes import precision, violation
from oracle.minimum import Task
from oracle.monomials import redundant, strongholds
from oracle.points import sample, truth
from oracle.statement import DRIFT, LARGER_SIZES, SIZES

from symrates.problem.plain import plain

#: The relative error allowed in a sharp constant.
SHARPNESS = 0.03
#: The log of the factor by which a condition that is read up to constants may be missed.
ALLOWANCE = 12


@dataclass
class Answer:
    """One case, in the oracle's own formulas."""

    when: tuple
    outcome: str = "rate"
    rate: tuple | None = None
    tuning: dict = field(default_factory=dict)
    #: Further tunings that are said to keep the rate.
    ends: list = field(default_factory=list)
    up_to_constants: bool = False
    #: (where, the constant of the rate, the constants of the tuning)
    sharp: tuple | None = None
    #: The rate and the tuning, rebuilt from the reported exponents.
    rebuilt: list = field(default_factory=list)


def answer_of(case, statement):
    def read(expression):
        # Through the printed form, since that is what users copy.
        return statement.read(plain(expression))

    answer = Answer(read(case.when), case.outcome, up_to_constants=case.up_to_constants)
    if case.outcome != "rate":
        return answer
    answer.rate = read(case.rate)
    # Sharp constants multiply the bare order. Without them, take the stated rescaling with C = 50.
    answer.tuning = {
        x.name: read(t.order * 50**t.rescaling if t.rescaling and not case.sharp else t.order)
        for x, t in case.tuning.items()
    }
    reported = [(answer.rate, case.beta, case)]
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
        answer.sharp = read(case.sharp.when), read(case.sharp.rate), constants
    return answer


class Probe:
    """The problem at one point of the parameters and the kept symbols, at two sizes."""

    def __init__(self, statement, point, kept, sizes=SIZES, counts=None, **search):
        self.statement, self.point, self.kept, self.sizes = statement, point, kept, sizes
        self.counts = Counter() if counts is None else counts
        with precision(sizes[1]):
            self.tasks = [statement.task(point, kept, size, **search) for size in sizes]
        self.large = self.tasks[1]

    def __str__(self):
        values = {**self.point, **{x: write(value) for x, value in self.kept.items()}}
        return ", ".join(f"{x}={value}" for x, value in values.items())

    def confirmed(self, method, *args):
        """The faults that a method finds at these sizes and again, harder, at larger ones."""
        with precision(self.sizes[1]):
            if not any(method(self, *args)):
                return []
        again = Probe(self.statement, self.point, self.kept, LARGER_SIZES, sketches=600)
        with precision(LARGER_SIZES[1]):
            return [f"at [{self}]: {fault}" for fault in method(again, *args)]

    def within(self, region):
        known = truth(region, self.point)
        if known is not None:
            return known
        with precision(self.sizes[1]):
            return violation(substitute(region, self.point), self.large.logs) <= 0

    def logs(self, node):
        node = substitute(node, self.point)
        return [task.log(node, exact=bool(self.statement.rigid)) for task in self.tasks]

    def drift(self, values, rate):
        """How much log(value/rate) grows from the smaller size to the larger."""
        small, large = (a - b for a, b in zip(values, self.logs(rate), strict=True))
        return large - small if mp.isfinite(large) else mp.inf if mp.isnan(large) else large

    def differs(self, first, second):
        drift = self.drift(self.logs(first), second)
        if not abs(drift) <= DRIFT:
            yield f"{write(first)} and {write(second)} differ in order ({mp.nstr(drift, 3)})"

    def exceeds(self, first, second):
        if self.drift(self.logs(first), second) > DRIFT:
            yield f"{write(first)} is of larger order than {write(second)}"

    def realise(self, tuning, up_to_constants, rigid=()):
        """The tuning at both sizes, rescaled if the conditions need it; None if that fails."""
        columns = zip(*(self.logs(tuning[x]) for x in self.statement.tune), strict=True)
        points = [dict(zip(self.statement.tune, logs, strict=True)) for logs in columns]
        if not all(mp.isfinite(log) for point in points for log in point.values()):
            return None

        movable = np.array([x not in rigid for x in self.statement.tune])

        def shifted(shifts):
            return [self.large.moved(point, shifts * movable) for point in points]

        def violations(moved):
            """(at the smaller size, at the larger) for each condition."""
            places = list(map(Task.at, self.tasks, moved))
            sides = operands(self.large.require, "and")
            return [[violation(side, logs) for logs in places] for side in sides]

        def excess(shifts):
            moved = shifted(shifts)
            # A condition that still holds, but by a shrinking factor, fails later on.
            worst = max(
                (max(a, b, 1 if b > max(a + DRIFT, -50) else a) for a, b in violations(moved)),
                default=0,
            )
            usable = worst > 0 or mp.isfinite(self.large.value(moved[1]))
            return (worst if usable else 5) + mp.mpf(max(0, max(abs(shifts)) - 200))

        def worsens(moved):
            return any(b > max(a, 0) + DRIFT for a, b in violations(moved))

        if not self.statement.rigid and worsens(points):
            return None
        for step in (1, -1, 6, -6, 40, -40):
            least, shifts = self.large.best_shifts(excess, step, 70 * len(movable), enough=0)
            if least <= 0:
                return shifted(shifts)
            if up_to_constants:
                for shifts in itertools.product((0, -2, 2, -6, 6), repeat=len(movable)):
                    moved = shifted(np.array(shifts))
                    bounded = self.large.violation(moved[1]) < 60 and not worsens(moved)
                    if bounded and mp.isfinite(self.large.value(moved[1])):
                        return moved
        return None

    def misses(self, tuning, answer):
        """Faults of the upper bound: the tuning is not feasible, or does not attain the rate."""
        shown = ", ".join(f"{x}={write(f)}" for x, f in tuning.items())
        readings = [(answer.up_to_constants, ())]
        if self.statement.rigid:
            readings.append((True, self.statement.rigid))
        for reading in readings:
            points = self.realise(tuning, *reading)
            if points is None:
                yield f"{shown} is not feasible" + (
                    " as given" if reading[1] else ", even rescaled"
                )
            elif not (drift := self.drift(self.values(points), answer.rate)) <= DRIFT:
                yield f"{shown} does not attain the rate ({mp.nstr(drift, 3)})"

    def values(self, points):
        return list(map(Task.value, self.tasks, points))

    def beaten(self, answer):
        """Faults of the lower bound: some feasible tuning does better than the rate."""
        points = self.realise(answer.tuning, answer.up_to_constants) if answer.tuning else None
        rate = self.logs(answer.rate)[1]
        own = self.large.value(points[1]) if points else rate
        if points and self.drift(self.values(points), answer.rate) < -DRIFT:
            yield "the reported tuning beats the rate"
            return

        def lowest(i):
            task = self.tasks[i]
            found = task.minimum() or task.minimum(ALLOWANCE * answer.up_to_constants)
            if i:
                self.counts["searches"] += 1
                self.counts["reached"] += bool(found and found[0][0] < own + ALLOWANCE)
            starts = [point for _, point in found[:1]] + ([points[i]] if points else [])
            # Without exponentials the guesses are as good as a descent.
            improve = task.descend if self.statement.rigid else lambda p: (task.value(p), p)
            return min(map(improve, starts), key=lambda e: e[0], default=(mp.inf, {}))

        large, point = lowest(1)
        if large < own - 1:
            drift = self.drift([lowest(0)[0], large], answer.rate)
            if drift < -DRIFT:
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
            if found:
                yield f"said to be infeasible, but {self.describe(found[0][1])} is feasible"
            return
        found = found or self.large.minimum(ALLOWANCE)
        options = {"reach": 1.05, "sketches": self.large.sketches}
        nearer = self.statement.task(self.point, self.kept, self.sizes[1], **options)
        near = nearer.minimum() or nearer.minimum(ALLOWANCE)
        if not found:
            yield "said to vanish, but no feasible tuning was found"
        elif near and -mp.inf < found[0][0] > near[0][0] - DRIFT:
            yield f"said to vanish, but the minimum stays at {self.describe(near[0][1])}"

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
            error = mp.nstr(task.value(start) - target, 3), mp.nstr(task.violation(start), 3)
            yield "the sharp tuning is off the sharp rate by {} and the conditions by {}".format(
                *error
            )
            return
        others = [point for value, point in task.minimum() if value < target + 5]
        far = [p for p in others if max(abs(p[x] - start[x]) for x in p) > 5]
        for point in (start, *(far or others)[:1]):
            gain, _ = task.best_shifts(lambda s, p=point: cost(p, s, 300), 0.4, 25 * len(start))
            if gain < -SHARPNESS:
                yield f"the minimum lies below the sharp constant, by {gain:.3g} in the log"
                return

    def faults(self, answer, search):
        if answer.outcome != "rate":
            return self.confirmed(Probe.wrong_outcome, answer)
        found = self.confirmed(Probe.misses, answer.tuning, answer)
        for end in answer.ends:
            found += [f"range: {fault}" for fault in self.confirmed(Probe.misses, end, answer)]
        for pair in answer.rebuilt:
            found += self.confirmed(Probe.differs, *pair)
        if search and not found:
            found += self.confirmed(Probe.beaten, answer)
            if answer.sharp and self.within(answer.sharp[0]):
                self.counts["sharp constants"] += 1
                found += self.confirmed(Probe.wrong_constants, answer)
        return found


def audit(statement, answers, rng, *, gaps=(), count=3, counts=None):
    """The faults of `answers`, which with the regions `gaps` should cover the assumptions."""
    regions = [answer.when for answer in answers]
    edges = [answer.sharp[0] for answer in answers if answer.sharp]
    points = sample(statement, regions + edges, rng, count)
    if not points:
        return ["the oracle found no point that meets the assumptions"]
    found = []
    for point in points:
        rates = [a.rate for a in answers if a.rate and truth(a.when, point) is not False]
        chosen = list(strongholds(statement, rates[0], point)) if rates and statement.keep else []
        for i, kept in enumerate(
            chosen + statement.spread(point, rng, 5 if statement.free else 12)
        ):
            probe = Probe(statement, point, kept, counts=counts)
            probe.counts["points"] += 1
            holding = [answer for answer in answers if probe.within(answer.when)]
            if not holding and not any(map(probe.within, gaps)):
                found.append(f"at [{probe}]: no case holds")
            for answer in holding:
                found += probe.faults(answer, search=i < len(chosen) + 2 and answer is holding[0])
                if answer.outcome != holding[0].outcome:
                    found.append(f"at [{probe}]: two cases differ in outcome")
                elif answer is not holding[0] and answer.rate:
                    found += probe.confirmed(Probe.differs, answer.rate, holding[0].rate)
            if found:
                return found

    def idle(answer, points):
        inside = [point for point in points if truth(answer.when, point) is not False]
        return redundant(statement, answer.rate, inside)

    for answer in answers if statement.keep else ():
        if answer.rate and idle(answer, points):
            more = idle(answer, sample(statement, regions, rng, 40))
            found += [f"{write(term)} is redundant" for term in more]
    return found


def audit_derivation(statement, derivation, rng, **options):
    answers = [answer_of(case, statement) for case in derivation.cases]
    gaps = [statement.read(plain(gap.when)) for gap in derivation.gaps]
    return audit(statement, answers, rng, gaps=gaps, **options)

"""Answers about a recursion, held against the recursion itself, run at equality in floats."""

import math
from fractions import Fraction
from functools import cache

from oracle.formulas import parse
from oracle.points import truth

from symrates.problem.plain import plain

_FUNCTIONS = {name: getattr(math, name) for name in ("exp", "log", "sqrt", "ceil", "pi")}
#: Coarse values, since a run of 10^5 steps cannot tell close exponents apart.
_VALUES = [Fraction(k, 2) for k in (1, 2, 4, 6)]
_CONSTANTS = (2, 8, 100)


def _function(text, point, *arguments):
    source = f"lambda {', '.join(arguments)}: {text.replace('^', '**')}"
    return eval(source, _FUNCTIONS | {x: float(value) for x, value in point.items()})


def _runner(entries, point):
    """(sizes to look at, larger ones, the bound as a function of the size and the step x)."""
    rule, *start = (line.split("<=")[1] for line in entries["recursion"])
    if not start:
        split = _function(rule, point, "n", "W")
        work = cache(lambda n: 1.0 if n < 2 else split(n, work))
        return (2.0**20, 2.0**40, 2.0**80), (2.0**50, 2.0**100, 2.0**200), lambda n, x: work(n)
    step = _function(rule.replace("r(t)", "r"), point, "r", "t", "x")

    def run(size, x):
        r = _function(start[0], point)()
        for t in range(1, size):
            r = step(r, t, x)
        return r

    return (10**3, 10**4, 10**5), (10**5, 10**6, 10**7), run


def _drifts(ratios):
    """1 or -1 if the ratios rise or fall, without slowing down much; else 0."""
    if not all(0 < ratio < math.inf for ratio in ratios):
        return 0
    first, second = (math.log(ratios[i + 1] / ratios[i]) for i in (0, 1))
    return math.copysign(1, first) if abs(second) > 0.12 and 0 < first / second < 1.5 else 0


def faults(entries, derivation, rng, counts):
    assume = ("and", *map(parse, entries.get("assume", ())))
    for case in derivation.cases:
        region = ("and", assume, parse(plain(case.when)))
        points = [{"a": value} for value in _VALUES if truth(region, {"a": value})]
        if points and case.outcome == "rate":
            counts["runs"] += 1
            point = rng.choice(points)
            yield from (f"at a={point['a']}: {fault}" for fault in _faults(entries, case, point))


def _faults(entries, case, point):
    small, large, run = _runner(entries, point)
    tuning = next(iter(case.tuning.values()), None)
    steps = [tuning.order * c ** (tuning.rescaling or 0) for c in _CONSTANTS] if tuning else [None]

    def at(formula, n):
        return None if formula is None else _function(plain(formula), point, "n")(n)

    def drift(sizes):
        runs = (
            [run(n, at(x, n)) / max(at(case.rate, n), 1e-300) for n in sizes]
            for x in dict.fromkeys(steps)
        )
        found = min(map(_drifts, runs), key=abs)
        return found if found > 0 or case.optimal else 0

    # A start that fades slowly looks like a drift, so a longer run must confirm it.
    if drift(small) and (way := drift(large)):
        yield f"the run {'exceeds' if way > 0 else 'beats'} the rate {plain(case.rate)}"
    explicit = case.explicit
    for n in (1, 2, 3, 8, 64, 1024) if explicit and explicit.upper is not None else ():
        if truth(parse(plain(explicit.valid)), point | {"n": Fraction(n)}):
            x = next((at(x, n) for x in explicit.tuning.values()), None)
            # A recursion that divides its argument has base cases of unknown size.
            if len(entries["recursion"]) > 1 and run(n, x) > at(explicit.upper, n) * (1 + 1e-9):
                yield f"the run exceeds {plain(explicit.upper)} at n = {n}"

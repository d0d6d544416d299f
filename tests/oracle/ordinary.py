"""Explicit inequalities and exact optima, held against the formula at ordinary sizes."""

import math
from fractions import Fraction

from mpmath import mp
from oracle.formulas import RANGED, substitute, uses
from oracle.logarithms import Undefined
from oracle.magnitudes import magnitude, precision, violation
from oracle.minimum import Task
from oracle.points import sample
from oracle.statement import real_powers

from symrates.problem.plain import plain

#: The value of log log n at which a search has the reach and the digits that are needed here.
_SIZE = 1.5
_SLACK = 1e-7
_KEPT = [Fraction(k) for k in ("1/1000", "1/20", "1/3", "1/2", "1", "1", "2", "3", "10", "500")]
_SCALES = [Fraction(k) for k in (1, 2, 3, 10, 100, 10**4, 10**9)]


def faults(statement, derivation, rng, counts):
    # The oracle knows a sum only up to a constant.
    if uses(("and", statement.bound, statement.require), *RANGED):
        return
    for case in derivation.cases:
        for key, examine in (("explicit", _explicit), ("exact", _exact)):
            if (stated := getattr(case, key)) is None:
                continue
            region = [case.when, stated.valid] if key == "explicit" else [case.when]
            with precision(_SIZE):
                for values, task in _tasks(statement, [_read(statement, r) for r in region], rng):
                    counts[f"{key} points"] += 1

                    def read(formula, values=values):
                        return substitute(_read(statement, formula), values)

                    if found := list(examine(statement, stated, task, read)):
                        where = ", ".join(f"{x}={value}" for x, value in values.items())
                        yield f"{key}: at [{where}]: {found[0]}"
                        break


def _read(statement, formula):
    return statement.read(plain(formula))


def _tasks(statement, region, rng, count=3):
    """The problem at exact values of every symbol that is not tuned."""
    condition = ("and", statement.assume, *region)
    for point in sample(statement, region, rng, 2):
        found = 0
        for _ in range(10 * count):
            values = point | {x: rng.choice(_KEPT) for x in statement.keep}
            if "scale" in statement.entries:
                values[statement.scale] = rng.choice(_SCALES) ** statement.direction
            if found < count and violation(substitute(condition, values), {}, True) <= 0:
                found += 1
                stated = map(real_powers, (statement.bound, statement.require))
                formulas = (substitute(formula, values) for formula in stated)
                worst = math.inf if statement.maximising else -math.inf
                yield values, Task(*formulas, statement.tune, {}, _SIZE, 2, if_not_positive=worst)


def _point(tuning, read):
    if any(formula.is_infinite for formula in tuning.values()):
        return None
    try:
        found = {x.name: magnitude(read(formula), {}, True) for x, formula in tuning.items()}
    except Undefined:
        return None
    return (
        {x: log for x, (_, log) in found.items()} if all(s > 0 for s, _ in found.values()) else None
    )


def _above(a, b):
    return a > b and not mp.almosteq(a, b, _SLACK, _SLACK)


def _beaten(task, floor):
    for value, point in task.minimum()[:1]:
        if _above(floor, value) and violation(task.require, point, True) <= 0:
            where = ", ".join(f"{x}={mp.nstr(mp.exp(u), 8)}" for x, u in point.items())
            yield f"{where} does better, by {mp.nstr(floor - value, 3)} in the log"


def _explicit(statement, stated, task, read):
    reached, limit = (
        (stated.lower, stated.upper) if statement.maximising else (stated.upper, stated.lower)
    )
    point = _point(stated.tuning, read)
    if point is None or violation(task.require, point, True) > 0:
        yield "the tuning is not feasible"
    elif _above(task.value(point), task.log(statement.oriented(read(reached)), exact=True)):
        yield "the tuning does not give the stated bound"
    if limit is not None:
        yield from _beaten(task, task.log(statement.oriented(read(limit)), exact=True))


def _exact(statement, stated, task, read):
    optimum = task.log(statement.oriented(read(stated.value)), exact=True)
    yield from _beaten(task, optimum)
    # The optimum may lie at an open end, where the tuning is not feasible.
    point = _point(stated.tuning, read) if stated.tuning else None
    if point and mp.isfinite(value := task.value(point)):
        if _above(value, optimum) or _above(optimum, value):
            yield "the tuning does not give the value"
        if violation(task.require, point, True) > _SLACK:
            yield "the tuning is not feasible"

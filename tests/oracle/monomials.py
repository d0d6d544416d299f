"""Where each monomial of a uniform rate is the largest, if anywhere."""

import math
from fractions import Fraction

from mpmath import mp
from oracle.formulas import operands, quotient, substitute
from oracle.lenses import FAR
from oracle.magnitudes import precision
from oracle.minimum import Task


def _against_the_rest(rate):
    """(monomial, the sum of the others over it) for a rate that is a sum."""
    terms = operands(substitute(rate, {}), "add")
    for i, term in enumerate(terms if len(terms) > 1 else ()):
        yield term, quotient(("add", *terms[:i], *terms[i + 1 :]), term)


def _least(statement, point, ratio, size, log_of_scale, **options):
    """The least `ratio` over the kept symbols, and where it is taken."""
    formulas = (substitute(formula, point) for formula in (ratio, statement.assume))
    logs = {statement.scale: statement.direction * log_of_scale(mp.mpf(size))}
    found = Task(*formulas, statement.keep, logs, size, **options).minimum()
    return found[0] if found else (mp.inf, None)


def redundant(statement, rate, points):
    """The monomials that are at most a constant times the others, at each of `points`."""

    def needed(ratio, point, log_of_scale, sketches):
        with precision(FAR.sizes[1]):
            small, large = (
                _least(statement, point, ratio, size, log_of_scale, sketches=sketches)[0]
                for size in FAR.sizes
            )
        return large < small - FAR.drift

    # In the later regimes the logs of the kept symbols are powers of the scale.
    powers = (30, 12, 6, 3, 1.5, 0.7, 0.3) if statement.logs_of_kept else ()
    regimes = [mp.exp, *(lambda size, power=power: size / power for power in powers)]
    tries = [(p, regime, effort) for effort in (4, 100) for regime in regimes for p in points]
    return [
        term
        for term, ratio in _against_the_rest(rate)
        if points and not any(needed(ratio, *attempt) for attempt in tries)
    ]


def strongholds(statement, rate, point):
    """For each monomial, values of the kept symbols at which it leads by most."""
    size, n = FAR.sizes[0], statement.growing
    reach = 1 + math.log(12) / size

    def formula(log):
        if abs(log) < 12:
            return Fraction(math.exp(log)).limit_denominator(10**6)
        base, unit = (("log", n), size) if abs(log) < 1e6 else (n, math.exp(size))
        return "pow", base, Fraction(float(log / unit)).limit_denominator(1000)

    for _, ratio in _against_the_rest(rate):
        with precision(size):
            _, logs = _least(statement, point, ratio, size, mp.exp, reach=reach, sketches=10)
        if logs and statement.admits(point, kept := {x: formula(log) for x, log in logs.items()}):
            yield kept

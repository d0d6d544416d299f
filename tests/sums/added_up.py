"""Formulas evaluated by really adding their terms, and the kernel's algebra at given values."""

import functools
import math

import numpy as np
import sympy as sp
from flint import fmpq

import symrates
from symrates.deadline import Deadline
from symrates.engine.context import within_context
from symrates.kernel.algebra import UnknownSign
from symrates.kernel.branch import Kernel, Statement
from symrates.kernel.literal import Comparison
from symrates.problem.operators import Inf, Integral, Prod, Ranged, Sup
from symrates.regions.point import Point
from symrates.regions.space import bit

REAL = np.longdouble
STEP = REAL(1) / 16
LOGITS = np.arange(-4000, 4000) * STEP
ODDS, SHARES = np.exp(LOGITS), 1 / (1 + np.exp(-LOGITS))
EDGE = 3000
FOLDS = {sp.Add: np.add, sp.Mul: np.multiply, sp.Min: np.minimum, sp.Max: np.maximum}
CALLS = {sp.log: np.log, sp.exp: np.exp, sp.floor: np.floor, sp.ceiling: np.ceil, sp.Pow: np.power}


def value(tree, at):
    with np.errstate(all="ignore"):
        if tree.is_Symbol:
            return at[tree] if tree in at else REAL(at[tree.name])
        if isinstance(tree, Ranged):
            return _ranged(tree, at)
        if not tree.args:
            return REAL(tree.p) / REAL(tree.q) if tree.is_Rational else REAL(float(tree))
        if tree.func is sp.log and 1 in sp.Add.make_args(tree.args[0]):
            return np.log1p(value(tree.args[0] - 1, at))
        parts = [value(part, at) for part in tree.args]
        if tree.func is sp.factorial:
            return _factorial(*parts)
        if tree.func is sp.binomial:
            n, k = parts
            return _factorial(n) / _factorial(k) / _factorial(n - k)
        if tree.is_Relational:
            return bool(tree.func(*map(float, parts)))
        if tree.func in FOLDS:
            return functools.reduce(FOLDS[tree.func], parts)
        return CALLS[tree.func](*parts)


def _factorial(z):
    return np.exp(np.vectorize(math.lgamma)(np.float64(z) + 1).astype(REAL))


def _nodes(low, high):
    """Points and weights that crowd towards both ends, down to exp(-250) of the range."""
    if low < 0 < high:
        return map(np.concatenate, zip(_nodes(low, REAL(0)), _nodes(REAL(0), high), strict=True))
    if high <= 0:
        points, weights = _nodes(-high, -low)
        return -points, weights
    if np.isinf(high):
        points, weights = low + ODDS, ODDS * STEP
    else:
        points, weights = low + (high - low) * SHARES, (high - low) * SHARES / (1 + ODDS) * STEP
    inside = (low < points) & (points < high)
    return points[inside], weights[inside]


def _ranged(node, at):
    def body(points):
        if node.body.has(Ranged):
            return np.array([value(node.body, {**at, node.index: x}) for x in points], REAL)
        values = value(node.body, {**at, node.index: points}) + 0 * points
        return np.where(np.isinf(values) & (points > EDGE / 2), np.nan, values)  # an overflow

    def integral(f, low, high):
        points, weights = _nodes(low, high)
        return np.nansum(f(points) * weights)

    low, high = value(node.low, at), value(node.high, at)
    if isinstance(node, Integral):
        return integral(body, low, high) if low < high else -integral(body, high, low)
    if isinstance(node, Sup | Inf):
        values = body(next(iter(_nodes(low, high))) if low < high else np.array([low]))
        return np.nanmax(values) if isinstance(node, Sup) else np.nanmin(values)
    term = (lambda points: np.log(body(points))) if isinstance(node, Prod) else body
    low, high = np.ceil(low), np.floor(high)
    if high - low < 2 * EDGE:
        total = term(np.arange(low, high + 1)).sum()
    else:
        # The terms near the ends and near 0 are added one by one, and the others integrated.
        total, edge = 0, np.arange(EDGE, dtype=REAL)
        for side, first, last in ((1, max(low, 0), high), (-1, max(-high, 1), -low)):
            if first <= last:
                f = lambda points: term(side * points)  # noqa: B023, E731
                total += np.nansum(f(first + edge))
                total += np.nansum(f(last - edge)) if np.isfinite(last) else 0
                total += integral(f, first + EDGE - 0.5, last - EDGE + 0.5)
    return np.exp(total) if isinstance(node, Prod) else total


def in_kernel(problem, parameters, samples, rule):
    """`rule(algebra)` for each sample of the kept symbols, with each cut taken on its true side."""

    def run(context):
        atoms = [sp.Rational(a.subs({x: parameters[x.name] for x in a.free_symbols}).evalf(12))
                 if not a.is_Symbol else sp.Rational(parameters[a.name])
                 for a in context.space.atoms]  # fmt: skip
        kernel = Kernel(context, Point(context.space, [fmpq(a.p, a.q) for a in atoms]))

        @functools.cache
        def attempt(hypotheses):
            try:
                return rule(kernel.branch(Statement((), sp.false), hypotheses).facts.algebra)
            except UnknownSign as unknown:
                return unknown

        results = []
        for sample in samples:
            hypotheses = ()
            while isinstance(found := attempt(hypotheses), UnknownSign):
                sign = int(np.sign(value(context.expression(*found.terms), sample)))
                assert len(hypotheses) < 12, context.expression(*found.terms)
                hypotheses += (Comparison(found.terms, bit(sign)),)
            results.append(found)
        return results

    return within_context(problem, Deadline(60), run)


def samples_of(problem, parameters, ranges, count, seed=0):
    """Values that meet `assume`. A range is `(low, high)` in powers of 10, or with "whole"."""
    random, found = np.random.default_rng(seed), []
    while len(found) < count:
        sample = {name: float(sp.Rational(x)) for name, x in parameters.items()}
        last = REAL(1)
        for name, (low, high, *kind) in ranges.items():
            # Wide, moderate and nearly equal values are all likely.
            near = last * (1 + random.choice((-1, 1)) * 10 ** random.uniform(-5, -0.1))
            wide = REAL(10) ** (random.uniform(low, high) * random.choice((1, 1, 0.2, 0.04)))
            drawn = near if random.random() < 0.25 and 10**low <= near <= 10**high else wide
            last = sample[name] = np.ceil(drawn - 0.5) if kind else drawn
        if all(value(fact.value, sample) for fact in problem.assume if fact.value.is_Relational):
            found.append(sample)
    return found


def posed(formula, ranges, assume=()):
    return symrates.build_problem(formula, keep=list(ranges), assume=list(assume))

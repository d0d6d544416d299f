"""The worst case of a short one-step recursion, by running it in ball arithmetic.

It shares only the reading of the recursion with the kernel.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from typing import TYPE_CHECKING

import sympy as sp
from flint import arb

from symrates.kernel.recursion.kinds import Drawing, Step, drawing_of, scheduled
from symrates.kernel.recursion.reading import (
    has_exact_start,
    has_rough_start,
    recursion_of,
    sequence_terms,
)
from symrates.kernel.recursion.telescoped import Telescoped, telescoped_bound
from symrates.kernel.recursion.use import has_one_worst_sequence, last_indices, uses
from symrates.obstacles import Obstacle
from symrates.problem.model import Problem

if TYPE_CHECKING:
    from symrates.engine.explicit.numerics import Evaluation, Values

_MOST_STEPS = 100


def worst_case(problem: Problem, values: Values, at: Evaluation, tree: sp.Expr) -> arb:
    """Of a term, or of a sum or an inf of terms, along a sequence that is the worst for them all.

    It is not finite where it is not known.
    """
    plain = scheduled(tree, values, evaluate=True)
    if not sequence_terms(problem, tree):
        return at(plain) if plain != tree else arb("nan")
    with suppress(Obstacle):
        step = recursion_of(problem)
        is_exact = not (problem.hidden or has_rough_start(problem))
        if is_exact and isinstance(step, Step) and step.has_start:
            step = step.with_schedules(values)
            run = _Run(at, step, has_exact_start(problem))
            # A term must leave room for those that a condition speaks of, so all count together.
            formulas = sp.Tuple(*(f.value for f in (problem.bound, *problem.require)))
            lasts = last_indices(problem, step.sequence, sp.S.One)
            _require(tree in uses(problem, formulas))
            bound = scheduled(problem.bound.value, values, evaluate=True)
            is_free = not any(sequence_terms(problem, f.value) for f in problem.require)
            if is_free and (both := telescoped_bound(problem, step, bound)):
                left, total = run.telescoped(both)
                return left ** at(1 / step.degree) if plain.func == step.sequence else total
            _require(
                has_one_worst_sequence(
                    problem, formulas, step.sequence, lambda: all(map(run.rises_until, lasts))
                )
            )
            if plain.func == step.sequence:
                return run.term(plain.args[0]) ** at(1 / step.degree)
            return run.drained(drawing_of(step, plain))
    return arb("nan")


def _require(holds: bool) -> None:
    if not holds:
        raise Obstacle("this recursion is not run")


class _Run:
    def __init__(self, at: Evaluation, step: Step, starts_exactly: bool) -> None:
        _require(step.ceiling is None and not (step.is_implicit or step.is_relaxed))
        _require(all(spare.lemma is not None for spare in step.spares))
        _require(step.drain is None or not (step.drain.rivals or step.is_equality))
        self._at, self._step, self._starts_exactly = at, step, starts_exactly

    def _each_step(self, first: sp.Expr, end: sp.Expr, *formulas: sp.Expr) -> Iterator[list[arb]]:
        """The factor and the added term, and then the formulas."""
        at, step = self._at, self._step
        low, high = (at(x).unique_fmpz() if at(x).is_exact() else None for x in (first, end))
        if low is None or high is None or not 0 <= high - low <= _MOST_STEPS:
            raise Obstacle("this is no small whole number of steps")
        formulas = (step.factor, step.noise, *formulas)
        positive = (step.divisor, step.drain.weight if step.drain else sp.S.One)
        not_negative = (step.noise, *(x for s in step.spares for x in (s.weight, *s.multiples)))
        is_steady = not any(x.has(step.t) for x in (*formulas, *positive, *not_negative))
        for t in range(int(low), int(high)):
            now = at if is_steady else at.at({step.t: sp.Integer(t)})
            _require(all(now(x) >= 0 for x in not_negative) and all(now(x) > 0 for x in positive))
            yield [now(x) for x in formulas]

    def rises_until(self, end: sp.Expr) -> bool:
        rows = self._each_step(self._step.first, end, self._step.pull, self._step.power)
        return all(q >= 0 and c <= 0 and m > 0 for q, _, c, m in rows)

    def term(self, index: sp.Expr) -> arb:
        step, r = self._step, self._at(self._step.start)
        _require(r >= 0)
        for i, (q, b, c, m) in enumerate(self._each_step(step.first, index, step.pull, step.power)):
            if self._starts_exactly and not i:
                r = q * r + b - (c * r**m if c != 0 else 0)
                _require(r >= 0)
                continue
            if c > 0:  # a sequence may lie under its bound, at the top of the step
                _require(q > 0 and m > 1 and not step.is_equality)
                r = r.min((q / (c * m)) ** (1 / (m - 1)))
            else:
                _require(c <= 0 and m > 0 and (q >= 0 or (c == 0 and not step.is_equality)))
            r = q.max(0) * r + b - (c * r**m if c != 0 else 0)
        return r

    def telescoped(self, both: Telescoped) -> tuple[arb, arb]:
        """The last term and the sum, if each unit goes where it is worth most."""
        drawing, kept, share = both.drawing, self._at(both.kept), self._at(both.share)
        rows = list(self._each_step(drawing.first, drawing.end, drawing.weight / both.cost))
        _require(bool(rows) and kept >= 0 and share >= 0 and all(q >= 0 for q, _, _ in rows))
        # What a unit that a step has left adds to each of the two.
        to_last, to_sum, left, total = arb(1), arb(0), arb(0), arb(0)
        for q, b, worth in reversed(rows):
            _require(worth.is_finite())
            if share * worth > kept * to_last + share * to_sum:
                to_last, to_sum = arb(0), worth
            left, total = left + b * to_last, total + b * to_sum
            to_last, to_sum = q * to_last, q * to_sum
        stock = self.term(drawing.first)
        return left + stock * to_last, total + stock * to_sum

    def drained(self, drawing: Drawing) -> arb:
        step = self._step
        assert step.drain is not None
        power = drawing.power / step.drain.power
        price = step.drain.weight / drawing.weight ** (1 / power)
        rows = list(self._each_step(drawing.first, drawing.end, price))
        _require(step.pull == 0 and bool(rows) and self._at(power) > 0)
        _require(all(q >= 0 and cost > 0 for q, _, cost in rows))
        stock = self.term(drawing.first)
        if drawing.is_sum:
            _require(power == 1)
            # A unit is worth the better of spending it now and keeping it.
            total = worth = arb(0)
            for q, b, cost in reversed(rows):
                worth = worth.max(1 / cost)
                total, worth = total + b * worth, q * worth
            return total + stock * worth
        spent, levels = arb(0), []
        for q, b, cost in rows:
            stock, spent = q * stock + b, q * spent + cost
            levels.append(stock / spent)
        return reduce(arb.min, levels) ** self._at(power)

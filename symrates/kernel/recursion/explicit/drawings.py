"""A sum or an inf of what a descent lemma takes off, between closed forms."""

from __future__ import annotations

import sympy as sp

from symrates.growth.exponents import NEGATIVE, POSITIVE
from symrates.kernel.recursion import descent
from symrates.kernel.recursion.explicit.terms import TermBounds
from symrates.kernel.recursion.harmonic import harmonic_form
from symrates.kernel.recursion.kinds import (
    Drawing,
)
from symrates.kernel.recursion.steps import Steps
from symrates.kernel.recursion.telescoped import Telescoped
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node


class DrawingBounds(TermBounds):
    def has_rule_for(self, both: Telescoped) -> bool:
        """If not, each part is bounded on its own."""
        return self._is_all_taken(both) or (
            self._step.factor == 1
            and self._step.ceiling is None
            and (not both.worth.has(self._step.t) or self._is_all_kept(both))
        )

    def _is_all_taken(self, both: Telescoped) -> bool:
        return not self._signs(self._step.at(both.gain, both.drawing.end - 1)) & NEGATIVE

    def _is_all_kept(self, both: Telescoped) -> bool:
        steps = Steps(self._algebra, self._step.t, both.drawing.first, both.drawing.end)
        opening = self._signs(self._step.at(both.gain, steps.first))
        return not opening & POSITIVE and steps.holds_later(-both.gain)

    def telescoped(self, both: Telescoped, above: bool) -> sp.Expr:
        """The lemmas are in ../telescoped.py."""
        if not self.has_rule_for(both):
            raise Obstacle("no rule bounds the last term together with this sum")
        steps = self._steps(both.drawing.first, both.drawing.end)
        for formula in (both.kept, both.share, steps.first - self._step.first):
            self.need(steps, formula)
        if self._is_all_taken(both):
            parts = sp.Add.make_args(self.drained(both.drawing, above))
            return sp.Add(*(both.share * part for part in parts))
        steps.require_value(both.drawing.weight)
        if self._is_all_kept(both):
            return both.kept * self.term(steps.end, above)
        self.need(steps, both.cost, strictly=True)
        return node(sp.Max, [both.kept, both.worth]) * self.term(steps.end, above)

    def drained(self, drawing: Drawing, above: bool) -> sp.Expr:
        step = self._step
        assert step.drain is not None
        steps, power = self._steps(drawing.first, drawing.end), drawing.power / step.drain.power
        self.need(steps, step.drain.weight, strictly=True)
        self.need(steps, drawing.weight, strictly=True)
        self.need(steps, drawing.power, strictly=True)
        self.need(steps, step.drain.power, strictly=True)
        is_bent = drawing.is_sum and power != 1
        is_concave = is_bent and step.factor == 1 and not self._signs(power - 1) & POSITIVE
        if step.pull != 0 or (
            is_bent and not (is_concave and descent.is_weighted_alike(step, drawing))
        ):
            raise Obstacle("no rule bounds this descent lemma with explicit constants")
        start = self.term(drawing.first, above)
        if is_bent:  # by Jensen's inequality
            mean = self._least(steps, start, step.drain.weight, above)
            return self._total(steps, drawing.weight, above) * mean**power
        rule = self._sum if drawing.is_sum else self._least
        return rule(steps, start, step.drain.weight / drawing.weight ** (1 / power), above) ** power

    def _least(self, steps: Steps, start: sp.Expr, price: sp.Expr, above: bool) -> sp.Expr:
        q, b, n = self._step.factor, self._step.noise, steps.end - steps.first
        if not any(x.has(steps.t) for x in (q, b, price)):
            if q == 1:
                return start / (n * price) + b / price
            self.need(steps, q)
            if above and not self._signs(1 - q) & POSITIVE:
                return (start * self._growth(steps, q) / n + b) / price
            self.need(steps, 1 - q)
            # With a = 1 - q, a/(1 - q^n) lies between 1/n and a + 1/n.
            share = self._decay(q, n) * (1 - q + 1 / n) if above else q**n / n
            return start * share / price + b / price
        if not (above or steps.never_rises(b / price)):
            raise Obstacle("an early term may be the least")
        return self._linear(steps, start, q, b, above) / self._spent(steps, price, not above)

    def _spent(self, steps: Steps, price: sp.Expr, above: bool) -> sp.Expr:
        q = self._step.factor
        form, gain = harmonic_form(q, steps.t), sp.cancel((1 - q) / price)
        if form and not above and not gain.has(steps.t):
            # What e = 1 has spent is (1 - P)/gain, and with steps c/u, P <= (low/high)^c.
            c, shift = form
            self.need(steps, c - 1)
            self.need(steps, steps.first + shift - c)
            return (steps.end - steps.first) / (steps.end + shift) / gain
        return self._linear(steps, sp.S.Zero, q, price, above)

    def _sum(self, steps: Steps, start: sp.Expr, price: sp.Expr, above: bool) -> sp.Expr:
        step, worth = self._step, 1 / price
        if not (step.factor.has(steps.t) or worth.has(steps.t)):
            self.need(steps, 1 - step.factor)
        elif not descent.is_spent_at_once(steps, step.factor, worth):
            descent.require_hoarded(steps, step.factor, worth)
            last = step.at(worth, steps.end - 1)
            if step.ceiling is None or step.factor != 1:
                return last * self._linear(steps, start, step.factor, step.noise, above)
            added = self._total(steps, sp.factor_terms(worth * step.noise), above)
            return last * step.ceiling + added  # by Abel's summation
        opening = step.at(step.factor, steps.first)
        if not self._signs(opening) & POSITIVE:
            opening = sp.S.Zero
        elif above and not self._signs(1 - opening) & NEGATIVE:
            opening = sp.S.One
        else:
            self.need(steps, opening)
        first = start * opening * step.at(worth, steps.first)
        return first + self._total(steps, sp.factor_terms(worth * step.noise), above)

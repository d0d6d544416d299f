"""The worst case of a recursion between closed forms, with every constant counted."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE
from symrates.kernel import ranged
from symrates.kernel.recursion import descent
from symrates.kernel.recursion.kinds import Division, Drawing, Step, drawing_of, scheduled
from symrates.kernel.recursion.linear import harmonic_form, ratio_of, sum_over
from symrates.kernel.recursion.powers import power_form
from symrates.kernel.recursion.reading import has_rough_start, recursion_of
from symrates.kernel.recursion.steps import Steps, pieces_of
from symrates.kernel.recursion.use import require_monotone
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node
from symrates.problem.operators import Ranged
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra


Pairs = list[tuple[sp.Expr, sp.Expr]]


def estimate(
    algebra: Algebra, term: sp.Expr, above: bool
) -> tuple[sp.Expr, tuple[sp.Basic, ...], str]:
    term = scheduled(term, algebra.values, evaluate=True)
    if not term.has(AppliedUndef):
        if term.has(Ranged):
            return ranged.explicit_bound(algebra, term, above)
        return term, (), "the schedule"
    require_monotone(algebra)
    if has_rough_start(algebra.setting.problem):
        raise Obstacle("the start is known only up to a constant factor")
    step = recursion_of(algebra.setting.problem) if algebra.setting.problem.recursion else None
    if isinstance(step, Division) and term.func == step.sequence and above:
        return (
            _halved(algebra, step, term.args[0]),
            (node(sp.Ge, [term.args[0], sp.S.One]),),
            "induction on the depth",
        )
    if not isinstance(step, Step) or not step.has_start:
        raise Obstacle(
            "an inequality with constants needs a one-step recursion with a start, such as r(0) "
            "<= D"
        )
    step = step.with_schedules(algebra.values)
    if step.is_open or term.has(*(x.func for x in algebra.setting.problem.schedules)):
        raise Obstacle("no rule bounds every schedule with explicit constants")
    if step.is_equality and (not above or step.drain):
        raise Obstacle("no rule bounds the solution of this equation with explicit constants")
    bounds = _Bounds(algebra, step)
    if term.func == step.sequence:
        formula = bounds.term(term.args[0], above) ** (1 / step.degree)
        why = f"induction on {step.t}"
    else:
        formula, why = bounds.drained(drawing_of(step, term), above), "telescoping the recursion"
    return formula, tuple(dict.fromkeys(bounds.conditions)), f"{why}, for a whole number of steps"


def _halved(algebra: Algebra, division: Division, size: sp.Expr) -> sp.Expr:
    """However halves are rounded, n is at most 2^m < 2*n, and m levels lead down to 1."""
    n, a = division.n, sp.Add(*(count for _, count in division.parts))
    halves = {n / 2, sp.floor(n / 2), sp.ceiling(n / 2)}
    works = [x.as_coeff_exponent(n) for x in sp.Add.make_args(division.work)]
    if (
        any(
            part not in halves or count.has(n) or algebra.term(count).sign < 0
            for part, count in division.parts
        )
        or [index for index, _ in division.bases] != [1]
        or any(b.has(n) or algebra.term(k).sign < 0 for b, k in works)
        or algebra.term(a - 1).sign < 0
    ):
        raise Obstacle(
            "an inequality with constants needs parts that are halves, work that is a sum of "
            f"powers, and a base case such as {division.sequence}(1) <= 1"
        )
    p = sp.log(a, 2) if a.is_Integer else sp.log(a) / sp.log(2)
    parts = [division.bases[0][1] * a * size**p]
    for b, k in (work for work in works if algebra.term(work[0]).sign > 0):
        side = algebra.point.sign(algebra.point.exponent(k) - algebra.point.exponent(p))
        if side > 0:
            parts.append(b * (2 * size) ** k / (1 - a / 2**k))
        else:
            levels = 1 / (a / 2**k - 1) if side else sp.log(2 * size) / sp.log(2)
            parts.append(b * a * size**p * levels)
    return sp.Add(*parts)


class _Bounds:
    def __init__(self, algebra: Algebra, step: Step) -> None:
        self._algebra, self._step = algebra, step
        self.conditions: list[sp.Basic] = []

    def _signs(self, formula: sp.Expr) -> int:
        return self._algebra.signs(self._algebra.terms(formula))

    def _need(self, steps: Steps, formula: sp.Expr, *, strictly: bool = False) -> None:
        """It is not negative at any step: by proof, or else by a condition."""
        if formula.has(steps.t):
            steps.require_value(formula)
            steps.require_positive(formula, "a coefficient", strictly=strictly)
        elif self._signs(formula) & (NEGATIVE | NULL if strictly else NEGATIVE):
            parts = sp.Add.make_args(formula)
            minus = sp.Add(*(-x for x in parts if x.could_extract_minus_sign()))
            self.conditions.append(node(sp.Lt if strictly else sp.Le, [minus, formula + minus]))

    def _steps(self, first: sp.Expr, end: sp.Expr) -> Steps:
        steps, step = Steps(self._algebra, self._step.t, first, end), self._step
        if not steps.is_whole:
            raise Obstacle(f"with explicit constants, the index {plain(end)} must be whole")
        self._need(steps, step.divisor, strictly=True)
        self._need(steps, step.noise)
        self._need(steps, step.start)
        if step.drain:
            self._need(steps, step.drain.weight, strictly=True)
        if not ((end - first).is_Symbol and (end - first).is_positive):
            self._need(steps, end - first - 1)
        return steps

    def _total(self, steps: Steps, summand: sp.Expr, above: bool) -> sp.Expr:
        if not summand.has(steps.t):
            return (steps.end - steps.first) * summand
        formula, conditions, _ = ranged.explicit_bound(
            self._algebra, sum_over(steps, summand), above
        )
        self.conditions += conditions
        return formula

    # A term of the sequence.

    def term(self, index: sp.Expr, above: bool) -> sp.Expr:
        step = self._step
        if index == step.first:
            return step.start
        steps = self._steps(step.first, index)
        if step.pull == 0:
            return self._linear(steps, step.start, step.factor, step.noise, above)
        if not above or step.is_implicit or step.factor != 1:
            raise Obstacle("no rule bounds this polynomial recursion with explicit constants")
        return self._polynomial(steps)

    def _linear(
        self, steps: Steps, start: sp.Expr, q: sp.Expr, noise: sp.Expr, above: bool
    ) -> sp.Expr:
        if q == 1:
            return start + self._total(steps, noise, above)
        if not (q.has(steps.t) or noise.has(steps.t)):
            return self._constant(steps, start, q, noise, above)
        if not above:
            raise Obstacle(
                "no rule bounds a recursion with a schedule from below with explicit constants"
            )
        steps.require_value(q)
        pieces = [(k, shape) for k, shape in pieces_of(noise, steps.t) if k != 0]
        for k, _ in pieces:
            self._need(steps, k)
        if not q.has(steps.t):
            parts = [k * self._geometric(steps, q, shape) for k, shape in pieces]
            return self._constant(steps, start, q, sp.S.Zero, above) + sp.Add(*parts)
        if form := harmonic_form(q, steps.t):
            return self._harmonic(steps, start, *form, pieces)
        if slowing := power_form(1 - q, steps.t):
            return self._power(steps, start, *slowing, pieces)
        raise Obstacle(
            f"no rule bounds the product of the factors {plain(q)} with explicit constants"
        )

    def _constant(
        self, steps: Steps, start: sp.Expr, q: sp.Expr, b: sp.Expr, above: bool
    ) -> sp.Expr:
        """`q^n*start + b*(1 - q^n)/(1 - q)`"""
        n, a = steps.end - steps.first, 1 - q
        self._need(steps, q)
        if not self._signs(a) & POSITIVE:
            if not above:
                return q**n * start + n * b
            return (
                sp.exp(-a * n) * (start + n * b)
                if q.has(*n.free_symbols)
                else q**n * (start + n * b)
            )
        self._need(steps, a, strictly=True)
        if not above:
            # 1 - q^n >= 1 - exp(-a*n) >= min(a*n, 1)/2
            return q**n * start + (b * node(sp.Min, [n, 1 / a]) / 2 if b != 0 else 0)
        return self._decay(q, n) * start + b / a

    def _decay(self, q: sp.Expr, n: sp.Expr) -> sp.Expr:
        """At least q^n. A tuned factor is easier to choose in an exponential."""
        return sp.exp((q - 1) * n) if q.has(*self._algebra.setting.tuned) else q**n

    def _geometric(self, steps: Steps, q: sp.Expr, shape: sp.Expr) -> sp.Expr:
        """The sum of `shape(t)*q^(end - 1 - t)`."""
        ratio, n = ratio_of(shape, steps.t), steps.end - steps.first
        self._need(steps, q)
        self._need(steps, shape)
        if ratio is None:
            return self._total(steps, shape * q ** (steps.end - 1 - steps.t), True)
        opening, side = self._step.at(shape, steps.first), self._algebra.term(ratio - q).sign
        if not side:
            return opening * n * ratio ** (n - 1)
        return opening * (ratio if side > 0 else q) ** n / (side * (ratio - q))

    def _powers(self, steps: Steps, shift: sp.Expr, pieces: Pairs) -> Pairs:
        """b and p for each part `b*(t + shift)^-p` of the noise."""
        found = []
        for k, shape in pieces:
            form = (sp.S.One, shift, sp.S.Zero) if shape == 1 else power_form(shape, steps.t)
            if form is None or self._algebra.terms(form[1] - shift):
                raise Obstacle(
                    "with explicit constants, the added term must be a power of "
                    f"{plain(steps.t + shift)}"
                )
            self._need(steps, form[0])
            found.append((k * form[0], -form[2]))
        self._need(steps, steps.first + shift, strictly=True)
        return found

    def _harmonic(
        self, steps: Steps, start: sp.Expr, c: sp.Expr, shift: sp.Expr, pieces: Pairs
    ) -> sp.Expr:
        """With u = t + shift, `1 - c/u <= (u/(u + 1))^c`."""
        low, high = steps.first + shift, steps.end + shift
        self._need(steps, c, strictly=True)
        opening = self._signs(low - c)
        parts = [start * (low / high) ** c] if opening & POSITIVE else []
        for b, p in self._powers(steps, shift, pieces):
            k = p - 1
            if (side := self._algebra.term(c - k).sign) > 0 and self._algebra.term(k).sign >= 0:
                # Each step keeps K/u^k: by Bernoulli, or since its factor is negative.
                early = [(1 + 1 / low) ** k / low] if opening & NEGATIVE else []
                parts.append(b * node(sp.Max, [1 / (c - k), *early]) / high**k)
            elif side <= 0:
                # The sum of u^(c - p) is at most its first term plus its integral.
                integral = low ** (c - k) / (k - c) if side else sp.log(high / low)
                parts.append(b * (1 + 1 / low) ** c * (low ** (c - p) + integral) / high**c)
            else:
                raise Obstacle("no rule bounds a sequence that grows with explicit constants")
        return sp.Add(*parts)

    def _power(
        self,
        steps: Steps,
        start: sp.Expr,
        a: sp.Expr,
        shift: sp.Expr,
        power: sp.Expr,
        pieces: Pairs,
    ) -> sp.Expr:
        """The factor is `1 - a/u^theta`."""
        low, high, theta = steps.first + shift, steps.end + shift, -power
        self._need(steps, a, strictly=True)
        if not (side := self._algebra.term(1 - theta).sign):
            return self._harmonic(steps, start, a, shift, pieces)
        noises = self._powers(steps, shift, pieces)
        if side < 0:
            return start + sp.Add(*(self._total(steps, k * shape, True) for k, shape in pieces))
        self._need(steps, theta)
        self._need(steps, 1 - a / low**theta)
        parts = [start * sp.exp(-a * (high ** (1 - theta) - low ** (1 - theta)) / (1 - theta))]
        for b, p in noises:
            # Each step keeps K/(u + wait)^k: half of its pull meets the noise, and half the fall.
            k = p - theta
            self._need(steps, k)
            wait = (2 * k / a) ** (1 / (1 - theta))
            parts.append(2 * b / a * (1 + wait / low) ** k / high**k)
        return sp.Add(*parts)

    def _polynomial(self, steps: Steps) -> sp.Expr:
        """Each step adds at least a*c to r^-a. Noise adds at most its fixed point and one step."""
        step, a = self._step, self._step.power - 1
        self._need(steps, a, strictly=True)
        self._need(steps, step.pull, strictly=True)
        level = node(sp.Min, [step.start, (a * self._total(steps, step.pull, False)) ** (-1 / a)])
        if step.noise == 0:
            return level
        if step.noise.has(steps.t) or step.pull.has(steps.t):
            raise Obstacle("with noise and explicit constants, the rule takes a constant step")
        return level + (step.noise / step.pull) ** (1 / (1 + a)) + step.noise

    # A descent lemma.

    def drained(self, drawing: Drawing, above: bool) -> sp.Expr:
        step = self._step
        assert step.drain is not None
        steps, power = self._steps(drawing.first, drawing.end), drawing.power / step.drain.power
        self._need(steps, drawing.weight, strictly=True)
        self._need(steps, drawing.power, strictly=True)
        self._need(steps, step.drain.power, strictly=True)
        if step.pull != 0 or (drawing.is_sum and power != 1):
            raise Obstacle("no rule bounds this descent lemma with explicit constants")
        start, price = (
            self.term(drawing.first, above),
            step.drain.weight / drawing.weight ** (1 / power),
        )
        rule = self._sum if drawing.is_sum else self._least
        return rule(steps, start, price, above) ** power

    def _least(self, steps: Steps, start: sp.Expr, price: sp.Expr, above: bool) -> sp.Expr:
        q, b, n = self._step.factor, self._step.noise, steps.end - steps.first
        if not any(x.has(steps.t) for x in (q, b, price)):
            if q == 1:
                return start / (n * price) + b / price
            self._need(steps, q)
            self._need(steps, 1 - q)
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
            self._need(steps, c - 1)
            self._need(steps, steps.first + shift - c)
            return (steps.end - steps.first) / (steps.end + shift) / gain
        return self._linear(steps, sp.S.Zero, q, price, above)

    def _sum(self, steps: Steps, start: sp.Expr, price: sp.Expr, above: bool) -> sp.Expr:
        step, worth = self._step, 1 / price
        if not (step.factor.has(steps.t) or worth.has(steps.t)):
            self._need(steps, 1 - step.factor)
        elif not descent.is_spent_at_once(steps, step.factor, worth):
            descent.require_hoarded(steps, step.factor, worth)
            return step.at(worth, steps.end - 1) * self._linear(
                steps, start, step.factor, step.noise, above
            )
        opening = step.at(step.factor, steps.first)
        if not self._signs(opening) & POSITIVE:
            opening = sp.S.Zero
        elif above and not self._signs(1 - opening) & NEGATIVE:
            opening = sp.S.One
        else:
            self._need(steps, opening)
        first = start * opening * step.at(worth, steps.first)
        return first + self._total(steps, sp.factor_terms(worth * step.noise), above)

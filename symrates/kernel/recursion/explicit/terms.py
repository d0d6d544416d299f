"""A term of a one-step recursion between closed forms."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp

from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE
from symrates.kernel import ranged
from symrates.kernel.recursion.harmonic import harmonic_form, quadratic_form
from symrates.kernel.recursion.kinds import (
    Step,
)
from symrates.kernel.recursion.linear import ratio_of
from symrates.kernel.recursion.phases import phases
from symrates.kernel.recursion.polynomial import raised_each_step
from symrates.kernel.recursion.powers import power_form
from symrates.kernel.recursion.steps import Steps, pieces_of
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node
from symrates.problem.operators import Inf, Ranged, Sup
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra


Pairs = list[tuple[sp.Expr, sp.Expr]]


def _fading_difference(steps: Steps, formula: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """P and u for `P*(1 - u)`, if P is positive and u never rises, as in `gamma - L*gamma^2`."""
    minus, plus = sp.sift(
        sp.Add.make_args(sp.expand_mul(formula)),
        lambda x: x.could_extract_minus_sign(),
        binary=True,
    )
    if not minus or len(plus) != 1 or not steps.is_positive(plus[0]):
        return None
    ratios = [-part / plus[0] for part in minus]
    is_fading = all(steps.is_positive(x) and steps.never_rises(x) for x in ratios)
    return (plus[0], sp.Add(*ratios)) if is_fading and any(x.has(steps.t) for x in ratios) else None


class TermBounds:
    def __init__(self, algebra: Algebra, step: Step) -> None:
        self._algebra, self._step = algebra, step
        self.conditions: list[sp.Basic] = []

    def _signs(self, formula: sp.Expr) -> int:
        return self._algebra.signs(self._algebra.terms(formula))

    def need(self, steps: Steps, formula: sp.Expr, *, strictly: bool = False) -> None:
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
        self.need(steps, step.divisor, strictly=True)
        self.need(steps, step.noise)
        self.need(steps, step.start)
        if step.drain:
            self.need(steps, step.drain.weight)
        for spare in step.spares:
            for formula in (spare.weight, *spare.multiples):
                self.need(steps, formula)
        if not ((end - first).is_Symbol and (end - first).is_positive):
            self.need(steps, end - first - 1)
        return steps

    def _total(self, steps: Steps, summand: sp.Expr, above: bool) -> sp.Expr:
        if not summand.has(steps.t):
            return (steps.end - steps.first) * summand
        if not above and (parts := _fading_difference(steps, summand)):
            self.need(steps, share := 1 - self._step.at(parts[1], steps.first))
            return share * self._total(steps, parts[0], above)
        formula, conditions, _ = ranged.explicit_bound(self._algebra, steps.sum(summand), above)
        self.conditions += conditions
        return formula

    def term(self, index: sp.Expr, above: bool) -> sp.Expr:
        step = self._step
        if index == step.first:
            return step.start
        steps = self._steps(step.first, index)
        if step.pull == 0:
            bound = self._linear(steps, step.start, step.factor, step.noise, above)
            return bound if step.ceiling is None else node(sp.Min, [bound, step.ceiling])
        if (step.factor, step.noise) == (0, 0) and not (step.is_implicit or step.pull.has(step.t)):
            self.need(steps, -step.pull, strictly=True)
            self.need(steps, step.power, strictly=True)
            if self._algebra.term(step.power - 1) and (above or step.ceiling is None):
                return raised_each_step(steps, step)
        if (
            not above
            or step.factor != 1
            or (step.is_implicit and (step.noise != 0 or step.pull.has(step.t)))
        ):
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
        if stretches := phases(steps, q):
            for part, choice in stretches:
                start = self._linear(part, start, q.xreplace(choice), noise.xreplace(choice), above)
            return start
        steps.require_value(q)
        pieces = [(k, shape) for k, shape in pieces_of(noise, steps.t) if k != 0]
        for k, _ in pieces:
            self.need(steps, k)
        if not q.has(steps.t):
            parts = [k * self._geometric(steps, q, shape) for k, shape in pieces]
            ratios = (ratio_of(shape, steps.t) or 1 for _, shape in pieces)
            slower = (x for x in ratios if x != 1 and self._algebra.term(x - q).sign > 0)
            return self._constant(steps, start, next(slower, q), sp.S.Zero, above) + sp.Add(*parts)
        if steps.is_positive(q - 1, strictly=False):
            if form := harmonic_form(q, steps.t):
                return self._growing(steps, start, -form[0], form[1], noise)
            growth = sp.exp(self._total(steps, sp.factor_terms(q - 1), True))
            return growth * (start + self._total(steps, noise, True))
        if form := harmonic_form(q, steps.t):
            return self._harmonic(steps, start, *form, pieces)
        if slowing := power_form(1 - q, steps.t):
            return self._power(steps, start, *slowing, pieces)
        base, power = q.as_base_exp()
        if power.is_Integer and power > 1 and (form := harmonic_form(base, steps.t)):
            self.need(steps, base)
            return self._harmonic(steps, start, power * form[0], form[1], pieces, is_exact=False)
        if quadratic := quadratic_form(q, steps.t):
            # The factor is at most exp(d/u^2 - c/u), and the squares have a bounded sum.
            c, shift, d = quadratic
            self.need(steps, d)
            squares = sp.Add(*(sp.cancel(d / (steps.first + shift) ** k) for k in (1, 2)))
            return sp.exp(squares) * self._harmonic(steps, start, c, shift, pieces, is_exact=False)
        raise Obstacle(
            f"no rule bounds the product of the factors {plain(q)} with explicit constants"
        )

    def _constant(
        self, steps: Steps, start: sp.Expr, q: sp.Expr, b: sp.Expr, above: bool
    ) -> sp.Expr:
        """`q^n*start + b*(1 - q^n)/(1 - q)`"""
        n, a = steps.end - steps.first, 1 - q
        self.need(steps, q)
        if not self._signs(a) & POSITIVE:
            if not above:
                return q**n * start + n * b
            if not steps.moving(q) and self._signs(a) == NEGATIVE:
                return q**n * (start + b / -a)
            return self._growth(steps, q) * (start + n * b)
        self.need(steps, a, strictly=True)
        if not above:
            # 1 - q^n >= 1 - exp(-a*n) >= min(a*n, 1)/2
            return q**n * start + (b * node(sp.Min, [n, 1 / a]) / 2 if b != 0 else 0)
        is_kept = steps.moving(a) and not a.has(*self._algebra.setting.tuned, *n.free_symbols)
        return self._decay(q, n) * start + (b * node(sp.Min, [n, 1 / a]) if is_kept else b / a)

    def _growth(self, steps: Steps, q: sp.Expr) -> sp.Expr:
        """At least q^n, for q >= 1."""
        n = steps.end - steps.first
        return sp.exp((q - 1) * n) if q.has(*n.free_symbols) else q**n

    def _decay(self, q: sp.Expr, n: sp.Expr) -> sp.Expr:
        """At least q^n. A factor that is curved in a tuned symbol is easier to choose in an exp."""
        is_curved = any(q.diff(x, 2) != 0 for x in self._algebra.setting.tuned)
        return sp.exp((q - 1) * n) if is_curved and self._step.noise != 0 else q**n

    def _geometric(self, steps: Steps, q: sp.Expr, shape: sp.Expr) -> sp.Expr:
        """The sum of `shape(t)*q^(end - 1 - t)`."""
        ratio, n = ratio_of(shape, steps.t), steps.end - steps.first
        self.need(steps, q)
        self.need(steps, shape)
        if ratio is None:
            return self._total(steps, shape * q ** (steps.end - 1 - steps.t), True)
        opening, side = self._step.at(shape, steps.first), self._algebra.term(ratio - q).sign
        if not side:
            return opening * n * q ** (n - 1)
        return opening * (ratio if side > 0 else q) ** n / (side * (ratio - q))

    def _growing(
        self, steps: Steps, start: sp.Expr, c: sp.Expr, shift: sp.Expr, noise: sp.Expr
    ) -> sp.Expr:
        """The factors `1 + c/u` after u multiply to at most `(high/u)^c`."""
        low, high = steps.first + shift, steps.end + shift
        self.need(steps, low, strictly=True)
        added = self._total(steps, noise / (steps.t + shift) ** c, True) if noise != 0 else 0
        return high**c * (start * (1 + c / low) / low**c + added)

    def _powers(self, steps: Steps, shift: sp.Expr, pieces: Pairs) -> Pairs:
        """b and p for each part of the noise, such that it is at most `b*(t + shift)^-p`."""
        found = []
        for b, shape in pieces:
            p = sp.S.Zero
            for part in sp.Mul.make_args(shape) if shape != 1 else ():
                if (form := power_form(part, steps.t)) is None:
                    raise Obstacle(
                        "with explicit constants, the added term must be a product of powers such "
                        f"as of {plain(steps.t + shift)}"
                    )
                multiple, other, power = form
                self.need(steps, multiple)
                b, p = b * multiple, p - power
                if self._algebra.terms(other - shift):
                    # The ratio of the two bases moves monotonically towards 1.
                    self.need(steps, steps.first + other, strictly=True)
                    b *= sp.Max(1, ((steps.first + other) / (steps.first + shift)) ** power)
            found.append((b, p))
        self.need(steps, steps.first + shift, strictly=True)
        return found

    def _harmonic(
        self,
        steps: Steps,
        start: sp.Expr,
        c: sp.Expr,
        shift: sp.Expr,
        pieces: Pairs,
        *,
        is_exact: bool = True,
    ) -> sp.Expr:
        """With u = t + shift, the factor is at most `(u/(u + 1))^c`, as `1 - c/u` is.

        It `is_exact` if it is `1 - c/u` itself.
        """
        low, high = steps.first + shift, steps.end + shift
        self.need(steps, c, strictly=True)
        self.need(steps, low, strictly=True)
        opening = self._signs(low - c) if is_exact else POSITIVE
        parts = [start * (low / high) ** c] if opening & POSITIVE else []
        for b, p in self._powers(steps, shift, pieces):
            k = p - 1
            side = self._algebra.term(c - k).sign
            if is_exact and side > 0 and self._algebra.term(k).sign >= 0:
                # Each step keeps K/u^k: by Bernoulli, or since its factor is negative.
                early = [(1 + 1 / low) ** k / low] if opening & NEGATIVE else []
                level = node(sp.Max, [1 / (c - k), *early]) / high**k
                if shift.has(*self._algebra.setting.problem.keep):
                    level = node(sp.Min, [level, (steps.end - steps.first) / low**p])
                parts.append(b * level)
            else:
                # The sum of u^(c - p) is at most its first term plus its integral.
                end = high if side > 0 else low
                integral = side * end ** (c - k) / (c - k) if side else sp.log(high / low)
                parts.append(b * (1 + 1 / low) ** c * (low ** (c - p) + integral) / high**c)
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
        self.need(steps, a, strictly=True)
        if not (side := self._algebra.term(1 - theta).sign):
            return self._harmonic(steps, start, a, shift, pieces)
        noises = self._powers(steps, shift, pieces)
        if side < 0:
            return start + sp.Add(*(self._total(steps, k * shape, True) for k, shape in pieces))
        self.need(steps, theta)
        if not a.has(*self._algebra.setting.tuned) and self._signs(low**theta - a) & NEGATIVE:
            a = node(sp.Min, [a, low**theta])  # a factor below 0 counts as 0
        else:
            self.need(steps, 1 - a / low**theta)
        parts = [start * sp.exp(-a * (high ** (1 - theta) - low ** (1 - theta)) / (1 - theta))]
        for b, p in noises:
            # Each step keeps K/(u + wait)^k: half of its pull meets the noise, and half the fall.
            k = p - theta
            self.need(steps, k)
            wait = (2 * k / a) ** (1 / (1 - theta))
            parts.append(2 * b / a * (1 + wait / low) ** k / high**k)
        return sp.Add(*parts)

    def _polynomial(self, steps: Steps) -> sp.Expr:
        """Each step adds at least a*c to r^-a. Noise adds at most its fixed point and one step."""
        step, a = self._step, self._step.power - 1
        self.need(steps, a, strictly=True)
        self.need(steps, step.pull, strictly=True)
        # A pull on the next term adds less, by at most this factor.
        damping = (1 + step.pull * step.start**a) ** (1 + a) if step.is_implicit else 1
        if step.noise != 0 and (step.noise.has(steps.t) or step.pull.has(steps.t)):
            return self._last_half(steps, a)
        gain = a * self._total(steps, step.pull, False) / damping
        level = node(sp.Min, [step.start, gain ** (-1 / a)])
        if step.noise == 0 and a == 1 and not (step.is_implicit or self._algebra.setting.tuned):
            return step.start / (1 + gain * step.start)
        if step.noise == 0:
            return level
        level += (step.noise / step.pull) ** (1 / (1 + a)) + step.noise
        return node(sp.Min, [level, step.start + self._total(steps, step.noise, True)])

    def _last_half(self, steps: Steps, a: sp.Expr) -> sp.Expr:
        """The bound for constant steps, with the least pull and the most noise of those steps."""
        step, n = self._step, steps.end - steps.first
        if not all(map(steps.never_rises, (step.pull, step.noise))):
            raise Obstacle("with explicit constants, the pull and the added term may not rise")
        c, b = step.at(step.pull, steps.end - 1), step.at(step.noise, steps.first + (n - 1) / 2)
        return (a * c * n / 2) ** (-1 / a) + (b / c) ** (1 / (1 + a)) + b

    def along(self, whole: Ranged) -> sp.Expr:
        """From above, a sum or a sup of the terms themselves."""
        step, (body, index, low, high) = self._step, whole.args
        weight, rest = body.as_independent(index, as_Add=False)
        is_plain = rest == step.sequence(index) and (step.pull, step.degree) == (0, 1)
        if not (is_plain and (low - step.first).is_nonnegative and high is not sp.oo):
            raise Obstacle(f"no rule bounds {plain(whole)} with explicit constants")
        steps, q = self._steps(step.first, high), step.factor
        self.need(steps, weight)
        self.need(steps, q)
        if isinstance(whole, Inf) or steps.is_positive(q - 1, strictly=False):
            count = high + 1 - step.first if whole.is_discrete else 1
            return weight * count * self.term(high, True)
        self.need(steps, 1 - q, strictly=True)
        if q.has(steps.t) or (isinstance(whole, Sup) and step.noise.has(steps.t)):
            raise Obstacle(f"with explicit constants, {plain(whole)} needs a constant factor")
        added = self._total(steps, step.noise, True) if whole.is_discrete else step.noise
        return weight * (step.start * (1 if whole.is_discrete else 1 - q) + added) / (1 - q)

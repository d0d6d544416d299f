"""The worst term of a one-step recursion, linear or polynomial, with every step size given."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symrates.growth.terms import UNIT
from symrates.kernel.algebra import Algebra
from symrates.kernel.recursion import tracking
from symrates.kernel.recursion.germs import HARMONIC, Germ, Growth
from symrates.kernel.recursion.harmonic import harmonic_form
from symrates.kernel.recursion.kinds import Step
from symrates.kernel.recursion.phases import phases
from symrates.kernel.recursion.polynomial import raised_each_step
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node
from symrates.problem.operators import Index, Prod, Sum
from symrates.prose import (
    ALIKE,
    ASYMPTOTIC,
    AT_LEAST,
    AT_MOST,
    EQUAL,
    GE,
    LE,
    Display,
    Total,
    Words,
    chain,
    sentences,
    words,
)
from symrates.regions.space import NewAtoms


def total(*parts: sp.Expr) -> Total | sp.Expr:
    present = tuple(part for part in parts if part != 0)
    return Total(present) if len(present) > 1 else sp.Add(*present)


def _renamed(step: Step, t: Index) -> Step:
    moved = {key: step.at(getattr(step, key), t) for key in ("factor", "noise", "pull")}
    drain = step.drain and replace(step.drain, weight=step.at(step.drain.weight, t))
    return replace(step, t=t, drain=drain, **moved)


class Induction:
    """Over the steps `first <= t < end`."""

    def __init__(self, algebra: Algebra, step: Step, first: sp.Expr, end: sp.Expr) -> None:
        self.fresh = algebra.setting.problem.fresh_symbol
        if step.t.name in {x.name for x in end.free_symbols}:
            # The index is the scale too, so the steps before it need another letter.
            step = _renamed(step, Index(self.fresh("k", "m", "i").name, real=True))
        self.algebra, self.step, self.steps = algebra, step, Steps(algebra, step.t, first, end)
        self.t, self.count = step.t, end - first
        self.start = step.start if first == step.first and step.has_start else self.r(first)

    def r(self, index: sp.Expr) -> sp.Expr:
        return self.step.sequence(index) ** self.step.degree

    def sum(self, summand: sp.Expr) -> sp.Expr:
        if not summand.has(self.t):
            return self.count * summand
        return Sum(summand, self.t, self.steps.first, self.steps.end - 1)

    def other_index(self) -> Index:
        return Index(self.fresh("s", "j", "i", "l").name if self.t.name != "s" else "j", real=True)

    def term(self) -> Words:
        step = self.step
        text = []
        if step.drain:
            text.append(
                words("Drop the term in {}, which is taken off.", step.drain.sequence(self.t))
            )
        if step.pull != 0 and self.algebra.term(step.power - 1):
            text.append(self._polynomial())
        elif step.is_implicit:
            text.append(self.linear(step.factor / (1 + step.pull), step.noise / (1 + step.pull)))
        else:
            text.append(self.linear(step.factor - step.pull, step.noise))
        if step.ceiling is not None:
            text.append(words("Besides, {}.", chain(self.r(self.steps.end), LE, step.ceiling)))
        return sentences(text)

    # Linear steps.

    def linear(self, q: sp.Expr, b: sp.Expr) -> Words:
        t, r, end = self.t, self.r, self.steps.end
        if q == 1 or not (q.has(t) or self.algebra.term(1 - q)):
            return words(
                "Adding up the steps gives {} The sequence that meets each step with equality "
                "attains this.",
                Display(chain(r(end), LE, total(self.start, self.sum(b))), "."),
            )
        if not q.has(t) and self.algebra.term(q).sign <= 0:
            return words(
                "Since {}, the last step gives {}, with equality if the term before it is 0.",
                chain(q, LE, sp.S.Zero),
                chain(r(end), LE, self.step.at(b, end - 1)),
            )
        if not (q.has(t) or b.has(t)):
            return self._constant(q, b)
        with suppress(Obstacle, NewAtoms):
            if q.has(t) and (found := self._chung(q, b) or self._in_phases(q, b)):
                return found
        return self._unrolled(q, b)

    def _constant(self, q: sp.Expr, b: sp.Expr) -> Words:
        t, a = self.t, 1 - q
        power = sp.Pow(q, t - self.steps.first, evaluate=False)
        rest = b / a * (1 - power) if self.algebra.term(a).sign > 0 else b / -a * (power - 1)
        return words(
            "By induction on {}, {} for the two sides start alike, and the right side meets each "
            "step with equality. So it is the worst case.",
            t,
            Display(chain(self.r(t), LE, total(power * self.start, rest)), ","),
        )

    def _in_phases(self, q: sp.Expr, b: sp.Expr) -> Words:
        text = []
        for steps, choice in phases(self.steps, q):
            part = Induction(self.algebra, self.step, steps.first, steps.end)
            span = chain(steps.first, LE, self.t, LE, steps.end - 1)
            text += [
                words("Take the steps {}.", span),
                part.linear(*(x.xreplace(choice) for x in (q, b))),
            ]
        return sentences(text)

    def _chung(self, q: sp.Expr, b: sp.Expr) -> Words:
        """A multiple of one power that each late step keeps."""
        algebra, steps, t, r = self.algebra, self.steps, self.t, self.r
        germs, setting = steps.germs, algebra.setting
        if b == 0 or not steps.are_settled(steps.moving(q, b, self.step.start)):
            return ()
        a, noise = germs.lead(Germ.of(UNIT) + -germs.of(q)), germs.lead(germs.of(b))
        side = germs.compare(a.growth, HARMONIC)
        if a.coefficient.sign <= 0 or side < 0 or algebra.point.sign(a.growth.power) >= 0:
            return ()
        written = setting.notation.exponent

        def shape(growth: Growth) -> sp.Expr:
            return t ** written(growth.power) * sp.log(t) ** written(growth.logs)

        growth = noise.growth.times(a.growth.raised(-1))
        margin = setting.expression(a.coefficient) + (0 if side else written(growth.power))
        if algebra.term(margin).sign <= 0:
            return ()
        k, u = self.fresh("K", "M", "A"), sp.Function(self.fresh("U", "V", "Y").name)
        gap = node(sp.Add, [u(t + 1), -node(sp.Mul, [q, u(t)])])
        added = setting.expression(noise.coefficient) * shape(noise.growth)
        return words(
            "Let {}. As {} grows, {} while the step adds {}. So if {} is large, then from some "
            "index on {} implies {}, and a larger {} makes it true at that index. By induction it "
            "holds at every later one. With a small {}, the same induction keeps the sequence that "
            "meets each step with equality above {}.",
            chain(u(t), EQUAL, k * shape(growth)),
            t,
            Display(chain(gap, ASYMPTOTIC, margin * k * shape(noise.growth)), ","),
            chain(b, ASYMPTOTIC, added) if b != added else b,
            k,
            chain(r(t), LE, u(t)),
            chain(r(t + 1), LE, u(t + 1)),
            k,
            k,
            u(t),
        )

    def _unrolled(self, q: sp.Expr, b: sp.Expr) -> Words:
        t, s, first, end = self.t, self.other_index(), self.steps.first, self.steps.end
        p = sp.Function(self.fresh("P", "Q", "Pi").name)
        factor = node(sp.Max, [q, sp.S.Zero])
        with suppress(Obstacle, NewAtoms):
            factor = q if self.steps.is_positive(q, strictly=False) else factor
        product = Prod(factor, t, s, end - 1) if q.has(t) else sp.Pow(q, end - s, evaluate=False)
        noise = Sum(b * p(t + 1), t, first, end - 1) if b != 0 else sp.S.Zero
        text = words(
            "Let {}. By induction on the number of steps, {} and the worst sequence attains this.",
            chain(p(s), EQUAL, product),
            Display(chain(self.r(end), LE, total(self.start * p(first), noise)), ","),
        )
        if not q.has(t):
            return text
        with suppress(Obstacle, NewAtoms):
            if b != 0 and self.steps.moving(q) and tracking.tracks(self.steps, q, b):
                template = (
                    "The level {} changes by a smaller share at each step than the factor takes "
                    "off. So the last steps, over which {} is of order 1, carry the sum."
                )
                return sentences([text, words(template, sp.factor(b / (1 - q)), p(s))])
        if not (form := harmonic_form(q, t)) or self.steps.moving(form[0]):
            logs = words("The order of {} follows from the sum of the logs of its factors.", p(s))
            return sentences([text, logs])
        c, shift = form
        power = sp.Pow((s + shift) / (end + shift), c, evaluate=False)
        late = words(
            "Taking logs gives {} once the factors are positive.", chain(p(s), ALIKE, power)
        )
        if b == 0:
            return sentences([text, late])
        powers = node(sp.Mul, [(end + shift) ** -c, self.sum(b * (t + shift) ** c)])
        return sentences(
            [text, late, words("So the sum has the order of {}", Display(powers, "."))]
        )

    # Polynomial steps.

    def _with_a_root(self) -> Words:
        step, t, q, p = self.step, self.t, self.step.factor, self.step.power
        u, v = (sp.Function(self.fresh(*x).name) for x in (("u", "U", "y"), ("v", "V", "z")))
        steps = [(u, q, step.noise), (v, q ** (1 - p), -step.pull * (1 - p) / q**p)]
        return words(
            "Let {} and {}, where {} starts as {} does and {} at 0. Since {} is concave, induction "
            "gives {} The worst sequence is at least {}, and gains a fixed share of what {} gains "
            "at each step. So this is sharp.",
            *(chain(y(t + 1), EQUAL, total(k * y(t), b)) for y, k, b in steps),
            u(t),
            self.r(t),
            v(t),
            self.fresh("x", "y", "z") ** (1 - p),
            Display(chain(self.r(t) ** (1 - p), LE, total(u(t) ** (1 - p), v(t))), "."),
            u(t),
            v(t),
        )

    def _with_a_factor(self) -> Words:
        step, t, r = self.step, self.t, self.r
        a, c, q = step.power - 1, step.pull, step.factor
        gain = chain(r(t + 1) ** -a, GE, total((q * r(t)) ** -a, a * c / q**step.power))
        text = [
            words(
                "The worst step is concave, so the start and the added term may be followed apart. "
                "For the start, Bernoulli's inequality gives {} which is a linear step, and is "
                "sharp up to the constant in its last term.",
                Display(gain, ","),
            )
        ]
        if step.noise != 0:
            template = (
                "The added term gives what it would without the power, until the sequence reaches "
                "the order at which {} takes off as much as a step adds."
            )
            text.append(words(template, c * r(t) ** step.power))
        return sentences(text)

    def _polynomial(self) -> Words:
        step, t, r = self.step, self.t, self.r
        a, c = step.power - 1, step.pull
        if step.factor == 0:
            earlier = Steps(self.algebra, t, self.steps.first, t)
            worst = raised_each_step(earlier, replace(step, start=self.start))
            shown = Display(chain(r(t), LE, worst), ",")
            return words("By induction on {}, {} with equality for the worst sequence.", t, shown)
        if self.algebra.term(a).sign < 0 and self.steps.is_positive(-c):
            return self._with_a_root()
        if self.algebra.term(a).sign < 0:
            return words(
                "By concavity {}, so the sequence is 0 after finitely many steps.",
                chain(r(t + 1) ** -a, LE, node(sp.Max, [r(t) ** -a + a * c, sp.S.Zero])),
            )
        text = []
        if step.factor != 1 and not step.factor.has(t):
            return self._with_a_factor()
        if step.factor != 1:
            template = "The products of the factors {} are bounded. Divide by them to make it 1."
            text.append(words(template, step.factor))
        level = node(sp.Min, [self.start, sp.Pow(self.sum(c), -1 / a)])
        gain = node(sp.Add, [r(t + 1) ** -a, -(r(t) ** -a)])
        if step.is_implicit:
            template = "Bernoulli's inequality gives {} once a step takes off at most half"
            how = words(template, chain(gain, AT_LEAST, c))
        else:
            how = words("Bernoulli's inequality gives {}", chain(gain, GE, a * c))
        shown = Display(chain(r(self.steps.end), AT_MOST, level), ".")
        opening = "" if step.noise == 0 else "Without the added term, "
        text.append(words("{}{}, and adding up gives {}", opening, how, shown))
        if step.noise != 0:
            text.append(
                words(
                    "Where {}, the added term undoes at most half of what the step takes off, so "
                    "the same induction applies; and from below that level one step leads at most "
                    "{} above it. The added terms never give more than their sum.",
                    chain(r(t), GE, (2 * step.noise / c) ** (1 / step.power)),
                    step.noise,
                )
            )
        x = self.fresh("x", "y", "z")
        below = words(
            "Conversely, the sequence that starts at {} and falls by {} at each step obeys the "
            "recursion, and it keeps half of {} if {}.{}",
            chain(x, LE, self.start),
            c * x**step.power,
            x,
            chain(node(sp.Mul, [self.sum(c), x**a]), LE, sp.S.Half),
            " It need not fall at all where the added term is the larger." * (step.noise != 0),
        )
        return sentences([*text, below])

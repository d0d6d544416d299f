"""The induction behind each rule, as an author would print it. Nothing here is trusted."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.growth.terms import UNIT
from symrates.kernel.recursion import descent, is_averaged
from symrates.kernel.recursion.best import Control, control_of
from symrates.kernel.recursion.delay import growth_factor
from symrates.kernel.recursion.divide import Roots, tree_of
from symrates.kernel.recursion.germs import HARMONIC, Germ
from symrates.kernel.recursion.kinds import (
    Delay,
    Division,
    Drawing,
    History,
    Step,
    drawing_of,
    scheduled,
)
from symrates.kernel.recursion.linear import harmonic_form
from symrates.kernel.recursion.reading import recursion_of
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node
from symrates.problem.operators import Index, Integral, Prod, Ranged, Sum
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

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra


def estimate(algebra: Algebra, term: sp.Expr) -> Words:
    """Sentences that lead to the order of a term, or of a sum or an inf of terms."""
    term = scheduled(term, algebra.values, evaluate=True)
    if not term.has(AppliedUndef):
        return ()
    if is_averaged(algebra):
        return _averaged(algebra, term)
    recursion = recursion_of(algebra.setting.problem)
    if isinstance(recursion, Division):
        return _divided(algebra, recursion)
    if isinstance(recursion, Delay):
        return _delayed(algebra, recursion)
    if isinstance(recursion, History):
        return _accumulated(algebra, recursion, term.args[0])
    step = recursion.with_schedules(algebra.values)
    if isinstance(term, Ranged) and term.has(step.sequence):
        each = _Induction(algebra, step, step.first, term.high).term()
        return sentences([each, words("The same holds at each earlier index.")])
    if term.func == step.sequence:
        return _Induction(algebra, step, step.first, term.args[0]).term()
    drawing = drawing_of(step, term)
    return _Induction(algebra, step, drawing.first, drawing.end).drained(term, drawing)


def _renamed(step: Step, t: Index) -> Step:
    """Where the index is the scale too, the steps before it need another letter."""
    moved = {key: step.at(getattr(step, key), t) for key in ("factor", "noise", "pull")}
    drain = step.drain and replace(step.drain, weight=step.at(step.drain.weight, t))
    return replace(step, t=t, drain=drain, **moved)


class _Induction:
    def __init__(self, algebra: Algebra, step: Step, first: sp.Expr, end: sp.Expr) -> None:
        if step.t.name in {x.name for x in end.free_symbols}:
            step = _renamed(
                step, Index(algebra.setting.problem.fresh_symbol("k", "m", "i").name, real=True)
            )
        self.algebra, self.step, self.steps = algebra, step, Steps(algebra, step.t, first, end)
        self.t, self.count = step.t, end - first
        self.start = step.start if first == step.first and step.has_start else self.r(first)
        self.fresh = algebra.setting.problem.fresh_symbol

    def r(self, index: sp.Expr) -> sp.Expr:
        return self.step.sequence(index) ** self.step.degree

    def _sum(self, summand: sp.Expr) -> sp.Expr:
        if not summand.has(self.t):
            return self.count * summand
        return Sum(summand, self.t, self.steps.first, self.steps.end - 1)

    def _total(self, *parts: sp.Expr) -> Total | sp.Expr:
        present = tuple(part for part in parts if part != 0)
        return Total(present) if len(present) > 1 else sp.Add(*present)

    def term(self) -> Words:
        step = self.step
        if step.is_open:
            return self._unbeaten(control_of(self.steps, step, 1 - step.factor + step.pull))
        dropped = (
            words("Drop the term in {}, which is not negative.", step.drain.sequence(self.t))
            if step.drain
            else ()
        )
        if step.pull == 0:
            return sentences([dropped, self._linear(step.factor, step.noise)])
        if self.algebra.term(step.power - 1):
            return sentences([dropped, self._polynomial()])
        if step.is_implicit:
            return self._linear(step.factor / (1 + step.pull), step.noise / (1 + step.pull))
        return self._linear(step.factor - step.pull, step.noise)

    # Linear steps.

    def _linear(self, q: sp.Expr, b: sp.Expr) -> Words:
        t, r, end = self.t, self.r, self.steps.end
        sharp = "The sequence that meets each step with equality attains this."
        if q == 1:
            total = self._total(self.start, self._sum(b))
            return words(
                "Adding up the steps gives {} " + sharp, Display(chain(r(end), LE, total), ".")
            )
        if not q.has(t) and self.algebra.term(q).sign <= 0:
            last = self.step.at(b, end - 1)
            return words(
                "Since {}, the last step gives {}, with equality if the term before it is 0.",
                chain(q, LE, sp.S.Zero),
                chain(r(end), LE, last),
            )
        if not (q.has(t) or b.has(t)):
            return self._constant(q, b)
        with suppress(Obstacle, NewAtoms):
            if q.has(t) and (found := self._chung(q, b)):
                return found
        return self._unrolled(q, b)

    def _constant(self, q: sp.Expr, b: sp.Expr) -> Words:
        t, r, a = self.t, self.r, 1 - q
        if not self.algebra.term(a):
            return self._linear(sp.S.One, b)
        power = sp.Pow(q, t - self.steps.first, evaluate=False)
        rest = b / a * (1 - power) if self.algebra.term(a).sign > 0 else b / -a * (power - 1)
        bound = self._total(power * self.start, rest)
        return words(
            "By induction on {}, {} for the two sides start alike, and the right side meets each "
            "step with equality. So it is the worst case.",
            t,
            Display(chain(r(t), LE, bound), ","),
        )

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

        def shape(power: object, logs: object) -> sp.Expr:
            return t ** written(power) * sp.log(t) ** written(logs)

        power = noise.growth.power - a.growth.power
        margin = setting.expression(a.coefficient) + (0 if side else written(power))
        if algebra.term(margin).sign <= 0:
            return ()
        k, u = self.fresh("K", "M", "A"), sp.Function(self.fresh("U", "V", "Y").name)
        guess, size = k * shape(power, noise.growth.logs - a.growth.logs), shape(*noise.growth)
        gap = node(sp.Add, [u(t + 1), -node(sp.Mul, [q, u(t)])])
        return words(
            "Let {}. As {} grows, {} while the step adds {}. So if {} is large, then from some "
            "index "
            "on {} implies {}, and a larger {} makes it true at that index. By induction it holds "
            "at every later one. With a small {}, the same induction keeps the sequence that meets "
            "each step with equality above {}.",
            chain(u(t), EQUAL, guess),
            t,
            Display(chain(gap, ASYMPTOTIC, margin * k * size), ","),
            chain(b, ASYMPTOTIC, setting.expression(noise.coefficient) * size)
            if b != setting.expression(noise.coefficient) * size
            else b,
            k,
            chain(r(t), LE, u(t)),
            chain(r(t + 1), LE, u(t + 1)),
            k,
            k,
            u(t),
        )

    def _unrolled(self, q: sp.Expr, b: sp.Expr) -> Words:
        t, first, end = self.t, self.steps.first, self.steps.end
        s = Index(self.fresh("s", "j", "i", "l").name if t.name != "s" else "j", real=True)
        p = sp.Function(self.fresh("P", "Q", "Pi").name)
        is_plain = False
        with suppress(Obstacle, NewAtoms):
            is_plain = self.steps.is_positive(q, strictly=False)
        factor = q if is_plain else node(sp.Max, [q, sp.S.Zero])
        product = Prod(factor, t, s, end - 1) if q.has(t) else sp.Pow(q, end - s, evaluate=False)
        noise = Sum(b * p(t + 1), t, first, end - 1) if b != 0 else sp.S.Zero
        text = words(
            "Let {}. By induction on the number of steps, {} and the worst sequence attains this.",
            chain(p(s), EQUAL, product),
            Display(chain(self.r(end), LE, self._total(self.start * p(first), noise)), ","),
        )
        form = harmonic_form(q, t)
        if form and not self.steps.moving(form[0]):
            power = sp.Pow((s + form[1]) / (end + form[1]), form[0], evaluate=False)
            late = words(
                "Taking logs gives {} once the factors are positive.", chain(p(s), ALIKE, power)
            )
            return sentences([text, late])
        logs = words("The order of {} follows from the sum of the logs of its factors.", p(s))
        return sentences([text, logs if q.has(t) else ()])

    # Polynomial steps.

    def _polynomial(self) -> Words:
        step, t, r, end = self.step, self.t, self.r, self.steps.end
        a, c, b = step.power - 1, step.pull, step.noise
        if step.factor == 0:
            rest = (-c) ** (-1 / a)
            return words(
                "By induction on {}, {} with equality for the worst sequence.",
                t,
                Display(
                    chain(
                        r(t), LE, rest * (self.start / rest) ** step.power ** (t - self.steps.first)
                    ),
                    ",",
                ),
            )
        if self.algebra.term(a).sign < 0:
            return words(
                "By concavity {}, so the sequence is 0 after finitely many steps.",
                chain(r(t + 1) ** -a, LE, node(sp.Max, [r(t) ** -a + a * c, sp.S.Zero])),
            )
        level = node(sp.Min, [self.start, sp.Pow(self._sum(c), -1 / a)])
        gain = node(sp.Add, [r(t + 1) ** -a, -(r(t) ** -a)])
        if step.is_implicit:
            above = words(
                "Once a step takes off at most half, convexity gives {}, and adding up gives {}",
                chain(gain, AT_LEAST, c),
                Display(chain(r(end), AT_MOST, level), "."),
            )
        else:
            above = words(
                "{}Bernoulli's inequality gives {}, and adding up gives {}",
                "" if b == 0 else "Without the added term, ",
                chain(gain, GE, a * c),
                Display(chain(r(end), AT_MOST, level), "."),
            )
        floor = (2 * b / c) ** (1 / step.power)
        noise = words(
            "Where {}, the added term undoes at most half of what the step takes off, so the same "
            "induction applies; and from below that level one step leads at most {} above it. The "
            "added terms never give more than their sum.",
            chain(r(t), GE, floor),
            b,
        )
        x = self.fresh("x", "y", "z")
        below = words(
            "Conversely, a sequence that stays at or under a level {} need lose only {} at a step, "
            "so the worst one keeps a constant share of each of these levels.",
            x,
            c * x**step.power,
        )
        return sentences([above, noise if b != 0 else (), below])

    # Every schedule.

    def _noise(self, control: Control) -> sp.Expr:
        return sp.Add(*(s * control.schedule**m for s, m in control.noises))

    def _unbeaten(self, control: Control) -> Words:
        x, g, r, power = self.fresh("x", "y", "z"), control.schedule, self.r, self.step.power
        loss = control.gain * g * x**power - self._noise(control)
        limits = [
            (control.gain**m * x ** (power * m) / s) ** (1 / (m - 1))
            for s, m in control.noises
            if m != 1
        ]
        limits += [control.gain * cap * x**power for cap in control.caps if power != 1]
        if not control.noises and power == 1:
            factor = 1 - control.gain * control.caps[0]
            return words(
                "Whatever the schedule, the worst sequence keeps at least the share {} at each "
                "step.",
                factor,
            )
        text = [
            words(
                "Take any schedule and a level {}, and follow the worst sequence that starts at "
                "that level and never exceeds it. Whatever its size, a step lowers it by at most "
                "{}",
                chain(x, LE, self.start),
                Display(chain(loss, LE, node(sp.Min, limits)) if limits else loss, "."),
            )
        ]
        if limits:
            levels = [
                (s / control.gain**m / self.count ** (m - 1)) ** (1 / (1 + (power - 1) * m))
                for s, m in control.noises
                if m != 1
            ]
            levels += [
                (control.gain * cap * self.count) ** (1 / (1 - power))
                for cap in control.caps
                if power != 1
            ]
            total = node(sp.Mul, [self.count, node(sp.Min, limits)])
            text.append(
                words(
                    "By induction {}, which is at least {} if {} is at most a small multiple of "
                    "{}.",
                    chain(r(self.steps.end), GE, x - total),
                    x / 2,
                    x,
                    self._total(*levels),
                )
            )
        flat = ((s / control.gain) ** (1 / power) for s, m in control.noises if m == 1)
        return sentences(
            [*text, *(words("If {}, it loses nothing.", chain(x, LE, y)) for y in flat)]
        )

    # Descent lemmas.

    def drained(self, term: sp.Expr, drawing: Drawing) -> Words:
        step, t, r = self.step, self.t, self.r
        assert step.drain is not None
        drawing = replace(
            drawing, weight=drawing.weight.xreplace(dict.fromkeys(drawing.weight.atoms(Index), t))
        )
        e, c, q, b = (
            step.drain.sequence(t + step.drain.shift) ** step.drain.power,
            step.drain.weight,
            step.factor,
            step.noise,
        )
        x = self.fresh("x", "y", "z")
        if step.is_open:
            control = control_of(self.steps, step, c)
            if q != 1:
                contraction = control_of(self.steps, step, 1 - q)
                share = contraction.gain / control.gain
                lead = words(
                    "The constant {} takes off at most as much as the factor does at the level {}.",
                    chain(e, EQUAL, share * x),
                    x,
                )
                return sentences([lead, self._unbeaten(contraction)])
            return words(
                "Take any schedule. The constant {} keeps {} from going negative if, for every "
                "allowed step size, {} The largest left side gives the order of {} that follows.",
                chain(e, EQUAL, x),
                r(t),
                Display(
                    chain(
                        control.gain * control.schedule * x - self._noise(control),
                        LE,
                        self.start / self.count,
                    ),
                    ".",
                ),
                x,
            )
        moved = chain(
            c * e, LE, self._total(node(sp.Mul, [q, r(t)]) if q != 1 else r(t), -r(t + 1), b)
        )
        opening = words("The recursion says {}", Display(moved, "."))
        price = c / drawing.weight ** (step.drain.power / drawing.power)
        if not drawing.is_sum:
            return sentences(
                [opening, self._least(term ** (step.drain.power / drawing.power), price)]
            )
        worth, first = 1 / price, self.steps.first
        if self.count == 1:
            return sentences(
                [
                    opening,
                    words("Drop {}, which may be 0.", r(t + 1)),
                    _Induction(self.algebra, step, step.first, first).term()
                    if first != step.first
                    else (),
                ]
            )
        if descent.is_spent_at_once(self.steps, q, worth):
            kept = step.at(q * worth, first)
            kept = kept if self.algebra.term(kept).sign > 0 else sp.S.Zero
            total = self._total(kept * self.start, self._sum(sp.factor_terms(worth * b)))
            return sentences(
                [
                    opening,
                    words(
                        "Multiply by {} and add up. Each later term of {} gets a coefficient of "
                        "at most 0, "
                        "so {} with equality if those terms are 0.",
                        worth,
                        r(t),
                        Display(chain(term, LE, total), ","),
                    ),
                ]
            )
        last = step.at(worth, self.steps.end - 1)
        return sentences(
            [
                opening,
                words(
                    "A unit of {} is worth most at the last step, where it adds {} to the sum. So "
                    "the worst "
                    "case takes nothing off before then, and the sum is that multiple of the "
                    "worst {}.",
                    r(t),
                    last,
                    r(self.steps.end),
                ),
                self._linear(q, b),
            ]
        )

    def _least(self, least: sp.Expr, price: sp.Expr) -> Words:
        q, b, t = self.step.factor, self.step.noise, self.t
        if q == 1:
            weights, top, how = sp.S.One, self.start, words("Add up")
        else:
            s = Index("j" if t.name == "s" else "s", real=True)
            end = self.steps.end
            factor = node(sp.Max, [q.xreplace({t: s}), sp.S.Zero])
            is_plain = not q.has(t) and self.algebra.term(q).sign > 0
            weights = q ** (end - 1 - t) if is_plain else Prod(factor, s, t + 1, end - 1)
            top = self.start * (
                q**self.count if is_plain else Prod(factor, s, self.steps.first, end - 1)
            )
            how = words("Multiply by {} and add up", weights)
        ratio = node(
            sp.Mul,
            [top + self._sum(b * weights), sp.Pow(self._sum(price * weights), -1, evaluate=False)],
        )
        return words(
            "{}. The terms of {} telescope and the last is not negative, so {} A sequence that "
            "spends at the same level at every step attains this.",
            how,
            self.r(t),
            Display(chain(least, LE, ratio), "."),
        )


def _averaged(algebra: Algebra, total: sp.Expr) -> Words:
    (schedule,) = algebra.setting.problem.schedules
    if not total.has(schedule.func) or len(total.atoms(AppliedUndef)) > 1:
        return words("The worst case of this sum is all that the start and the added terms supply.")
    return words(
        "By Jensen's inequality, putting its mean in place of each {} does not raise the bound, "
        "and "
        "keeps the upper limits. So take the schedule constant, at the size that balances the "
        "falling term against the rising ones.",
        schedule,
    )


def _accumulated(algebra: Algebra, history: History, end: sp.Expr) -> Words:
    sums, t = history.sums, history.sums.t
    s = sp.Function(algebra.setting.problem.fresh_symbol("S", "Sigma").name)
    opening = words(
        "Let {} be the sum of {} over the indices before {}. Then {} and {}",
        s(t),
        history.weight * history.sequence(t),
        t,
        chain(history.sequence(t), LE, history.multiple * s(t) + history.free),
        Display(chain(s(t + 1), LE, node(sp.Mul, [sums.factor, s(t)]) + sums.noise), "."),
    )
    return sentences(
        [opening, _Induction(algebra, replace(sums, sequence=s), sums.first, end).term()]
    )


def _delayed(algebra: Algebra, delay: Delay) -> Words:
    t, r, q = delay.t, delay.sequence, growth_factor(algebra, delay)
    shares = Total(
        tuple(node(sp.Mul, [a, sp.Pow(q, -lag, evaluate=False)]) for lag, a in delay.weights)
    )
    text = words(
        "Since {}, induction shows that what enters at one step has grown by at most the power of "
        "{} to the steps since, and by that order for the worst sequence.",
        chain(shares, EQUAL, sp.S.One),
        q,
    )
    return sentences(
        [
            text,
            words(
                "So the order is that of the recursion {}.",
                chain(
                    r(t + 1), LE, Total((q * r(t), delay.noise)) if delay.noise != 0 else q * r(t)
                ),
            ),
        ]
    )


def _divided(algebra: Algebra, division: Division) -> Words:
    n, w, setting = division.n, division.sequence, algebra.setting
    tree = tree_of(Steps(algebra, n, sp.S.Zero, setting.problem.index), division)
    if isinstance(tree, Roots):
        scaled = w(n) / n ** setting.notation.exponent(tree.growth.power)
        return words(
            "As a function of {}, {} obeys a recursion with one part, a fixed share of the whole. "
            "Unroll it over its levels, whose number has the order {}: the work on them forms a "
            "geometric sum.",
            sp.log(n),
            scaled,
            sp.log(sp.log(n)),
        )
    p = setting.problem.fresh_symbol("p", "q", "s")
    u = Index(setting.problem.fresh_symbol("u", "x", "y").name, positive=True)
    pairs = [(setting.expression(a), setting.expression(b)) for a, b in tree.parts]
    shares = Total(tuple(a * sp.Pow(b, p, evaluate=False) for a, b in pairs))
    value = (
        words(", so {}", chain(p, EQUAL, setting.notation.exponent(tree.power)))
        if tree.power is not None
        else ()
    )
    integral = Integral(division.work.xreplace({n: u}) / u ** (p + 1), u, 2, n)
    guess = node(sp.Mul, [n**p, 1 + integral]) if division.work != 0 else n**p
    return words(
        "Let {} solve {}{}. Then the parts together reproduce {}, and the integral below gains the "
        "order of the work between a part and the whole. By induction on {}, as in the theorem of "
        "Akra and Bazzi, which allows for rounding, the worst case is {}",
        p,
        chain(shares, EQUAL, sp.S.One),
        value,
        n**p,
        n,
        Display(chain(w(n), ALIKE, guess), "."),
    )

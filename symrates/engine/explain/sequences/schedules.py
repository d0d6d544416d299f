"""Why no schedule does better."""

from __future__ import annotations

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.engine.explain.sequences.induction import Induction, total
from symrates.kernel.algebra import Algebra
from symrates.kernel.recursion.best import Control, control_of
from symrates.problem.nodes import node
from symrates.prose import EQUAL, GE, LE, Display, Words, chain, sentences, words


def last_term(induction: Induction) -> Words:
    step = induction.step
    return _unbeaten(induction, control_of(induction.steps, step, 1 - step.factor + step.pull))


def drained(induction: Induction) -> Words:
    step, t, x = induction.step, induction.t, induction.fresh("x", "y", "z")
    assert step.drain is not None
    e = step.drain.sequence(t + step.drain.shift) ** step.drain.power
    control = control_of(induction.steps, step, step.drain.weight)
    if step.factor != 1:
        contraction = control_of(induction.steps, step, 1 - step.factor)
        opening = words(
            "The constant {} takes off at most as much as the factor does at the level {}.",
            chain(e, EQUAL, contraction.gain / control.gain * x),
            x,
        )
        return sentences([opening, _unbeaten(induction, contraction)])
    return words(
        "Take any schedule. The constant {} keeps {} from going negative if, for all allowed "
        "step sizes, {} The largest such {} has the order that follows.",
        chain(e, EQUAL, x),
        induction.r(t),
        Display(chain(_each_step(induction, _loss(control, x)), LE, induction.start), "."),
        x,
    )


def averaged(algebra: Algebra, term: sp.Expr) -> Words:
    (schedule,) = algebra.setting.problem.schedules
    if not term.has(schedule.func) or len(term.atoms(AppliedUndef)) > 1:
        return words("The worst case of this sum is all that the start and the added terms supply.")
    return words(
        "By Jensen's inequality, putting its mean in place of each {} does not raise the bound, "
        "and keeps the upper limits. So take the schedule constant, at the size that balances the "
        "falling term against the rising ones.",
        schedule,
    )


def _each_step(induction: Induction, loss: sp.Expr) -> sp.Expr:
    return induction.sum(node(sp.Max, [loss, sp.S.Zero]))


def _loss(control: Control, level: sp.Expr) -> sp.Expr:
    size = control.schedule
    return control.gain * size * level - sp.Add(*(s * size**m for s, m in control.noises))


def _unbeaten(induction: Induction, control: Control) -> Words:
    x, power, count = induction.fresh("x", "y", "z"), induction.step.power, induction.count
    gain, caps = control.gain, control.caps if power != 1 else ()
    if not control.noises and power == 1:
        template = "Whatever the schedule, the worst sequence keeps the share {} at each step."
        return words(template, 1 - gain * control.caps[0])
    bent = [(s, m) for s, m in control.noises if m != 1]
    limits = [(gain**m * x ** (power * m) / s) ** (1 / (m - 1)) for s, m in bent]
    limits += [gain * cap * x**power for cap in caps]
    loss = _loss(control, x**power)
    text = [
        words(
            "Take any schedule and a level {}, and follow the worst sequence that starts at that "
            "level and never exceeds it. Whatever its size, a step lowers it by at most {}",
            chain(x, LE, induction.start),
            Display(chain(loss, LE, node(sp.Min, limits)) if limits else loss, "."),
        )
    ]
    if limits:
        levels = [
            (gain**m * induction.sum(s ** (1 / (1 - m))) ** (m - 1)) ** (-1 / (1 + (power - 1) * m))
            for s, m in bent
        ]
        levels += [(gain * cap * count) ** (1 / (1 - power)) for cap in caps]
        left = x - induction.sum(node(sp.Min, limits))
        text.append(
            words(
                "By induction {}, which is at least {} if {} is at most a small multiple of {}.",
                chain(induction.r(induction.steps.end), GE, left),
                x / 2,
                x,
                total(*levels),
            )
        )
    flat = ((s / gain) ** (1 / power) for s, m in control.noises if m == 1)
    return sentences([*text, *(words("If {}, it loses nothing.", chain(x, LE, y)) for y in flat)])

"""Step-size schedules to try. The rate comes from the kernel's lower bound for all schedules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symrates.engine.answers import Answer
from symrates.engine.context import Context
from symrates.engine.prover import Prover
from symrates.growth.exponents import NEGATIVE, POSITIVE
from symrates.growth.forms import largest
from symrates.kernel.algebra import Algebra
from symrates.kernel.branch import Statement
from symrates.kernel.ranged.sizes import bare
from symrates.kernel.recursion.averages import Averages
from symrates.kernel.recursion.best import Control, control_of, is_geometric
from symrates.kernel.recursion.kinds import Step, drawing_of
from symrates.kernel.recursion.linear import total
from symrates.kernel.recursion.reading import first_index, recursion_of
from symrates.kernel.recursion.rules import is_averaged
from symrates.kernel.recursion.steps import Steps
from symrates.kernel.recursion.use import uses
from symrates.obstacles import Obstacle
from symrates.problem.nodes import comparisons, node
from symrates.problem.plain import plain


class Proposal(NamedTuple):
    formula: sp.Expr
    #: The terms of its own rate, if it is not meant to reach the lower bound.
    reached: tuple[sp.Expr, ...] = ()


def with_schedules(context: Context, prover: Prover, answer: Answer) -> Iterator[Answer]:
    problem = context.problem
    schedule, *others = problem.schedules
    if others:
        raise Obstacle("the rules choose one schedule at a time")
    scalars = answer.theorem(context).tuning
    tuned = Statement(answer.regime, sp.false, tuple(scalars.items()))
    algebra = prover.kernel.branch(tuned).facts.algebra
    proposals = list(_proposals(algebra))
    has_own_rate = any(reached for _, reached in proposals)
    for formula, reached in proposals:
        # The user cannot know what an O(...) hides, and in an added term that does not matter.
        formula = formula.xreplace(dict.fromkeys(problem.hidden, sp.S.One))
        proposal = replace(answer, schedules=((schedule, formula.xreplace(scalars)),))
        if reached and answer.rate is not None and not problem.tune:
            forms = (algebra.term(member).form.varying for member in reached)
            yield replace(proposal, rate=largest(forms))
        elif not reached and not (has_own_rate and _is_start(algebra, answer)):
            yield proposal
    raise Obstacle(
        f"no schedule {plain(schedule)} in closed form was proved to meet require and to reach "
        "the order below which none can go"
    )


def _is_start(algebra: Algebra, answer: Answer) -> bool:
    """Any small steps reach that rate, so it is no half of an answer."""
    step = recursion_of(algebra.setting.problem)
    return isinstance(step, Step) and answer.rate == algebra.term(step.start).form.varying


def _proposals(algebra: Algebra) -> Iterator[Proposal]:
    problem = algebra.setting.problem
    if is_averaged(algebra):
        averages = Averages(algebra)
        return _least(averages.caps, averages.balances)
    step = recursion_of(problem) if problem.recursion else None
    used = sorted(uses(problem, problem.bound.value), key=str)
    if not used or not isinstance(step, Step):
        raise Obstacle(f"the bound does not depend on {plain(problem.schedules[0])}")
    is_term = used[0].func == step.sequence
    end = used[0].args[0] if is_term else drawing_of(step, used[0]).end
    steps = Steps(algebra, step.t, step.first, end)
    if step.drain and (step.factor, step.pull) == (1, 0):
        control = control_of(steps, step, step.drain.weight)
        return _least(control.caps, _level_sizes(steps, step, control))
    control = control_of(steps, step, 1 - step.factor + step.pull)
    is_linear = not algebra.point.sign(algebra.point.exponent(step.power) - 1)
    return (_falling if is_linear else _balanced)(steps, step, control)


def _least(caps: Sequence[sp.Expr], sizes: Sequence[sp.Expr]) -> Iterator[Proposal]:
    for limits in _with_room(caps):
        yield Proposal(node(sp.Min, list(dict.fromkeys([*limits, *sizes]))))


def _with_room(caps: Sequence[sp.Expr]) -> list[list[sp.Expr]]:
    """The limits as they stand; then halved, for a strict one or a weight that falls to 0."""
    return [list(caps), [cap / 2 for cap in caps]] if caps else [[]]


def _length(steps: Steps) -> sp.Expr:
    return steps.algebra.setting.expression(steps.count)


def _elapsed(steps: Steps) -> sp.Expr:
    problem = steps.algebra.setting.problem
    return problem.index - first_index(problem)


def _falling(steps: Steps, step: Step, control: Control) -> Iterator[Proposal]:
    """Steps m/(gain*t) make the start fade like t^-m, and the noise s*g^m like t^(1 - m)."""
    gain, t, algebra = control.gain, _elapsed(steps), steps.algebra
    if is_geometric(steps, control):
        yield from _least(control.caps, [1 / gain] if control.noises else [])
        return
    point = algebra.point
    # An added term that falls with t by itself needs the start to fade faster too.
    growths = [steps.germs.lead(steps.germs.of(s)).growth.power for s, _ in control.noises]
    written = algebra.setting.notation.exponent
    needs = [
        m - written(p) if point.peek(p) < 0 else m
        for (_, m), p in zip(control.noises, growths, strict=True)
    ]
    m = max(needs, key=lambda m: point.value(point.exponent(m)))

    def shift(caps: Sequence[sp.Expr]) -> sp.Expr:
        """No step may take off more than all."""
        is_safe = any(not algebra.signs(algebra.terms(gain * cap - 1)) & POSITIVE for cap in caps)
        is_enough = caps and (is_safe or steps.are_settled(steps.moving(gain, *caps)))
        return sp.Add(*(m / cap for cap in caps), 0 if is_enough else m * gain)

    # A start that is small beside the noise calls for small steps from the first on.
    n, opening = _length(steps), [(step.at(s, step.first), k) for s, k in control.noises]
    waits = [
        (s / step.start / gain) ** (1 / (k - 1)) if k != 1 else s * n / step.start
        for s, k in opening
    ]
    symbols = steps.moving(step.start, gain, *(s for s, _ in control.noises))
    is_kept = not steps.are_settled(symbols)
    for caps in _with_room(control.caps):
        yield Proposal(m / (gain * t + shift(caps) + sp.Add(*waits * is_kept)))
    if (rise := max(growths, key=point.value)) and point.peek(rise) > 0:
        # An added term that outgrows what such steps take off leaves a log, or no gain at all.
        for brake in (sp.log(t + 3), (t + 1) ** (written(rise) + 1)):
            yield Proposal(m / (gain * t + shift(control.caps) + m * gain) / brake)
    if is_kept and control.caps and len(waits) > 1:
        # A first step at a cap of 1/gain forgets the start, if nothing is added to the shift.
        yield Proposal(m / (gain * t + node(sp.Max, [shift(control.caps), *waits])))
    if steps.are_settled(symbols | steps.moving(*control.caps)):
        return
    if sp.expand_mul(1 - step.factor - gain * control.schedule) != 0:
        # No one step forgets the start, so it fades only as a power.
        late = shift(control.caps)
        left = step.start * (late / gain / n) ** m
        yield Proposal(m / (gain * t + late), (left, *_noise_levels(steps, control)))
    elif control.caps:
        yield _in_two_phases(steps, step, control, m)


def _noise_levels(steps: Steps, control: Control) -> list[sp.Expr]:
    n = _length(steps)
    return [s.xreplace({steps.t: n}) / control.gain**k / n ** (k - 1) for s, k in control.noises]


def _in_two_phases(steps: Steps, step: Step, control: Control, m: sp.Expr) -> Proposal:
    """Half of the steps at the cap shrink the start geometrically; the others fall as before."""
    algebra, gain, n = steps.algebra, control.gain, _length(steps)
    problem, half = algebra.setting.problem, sp.floor(n / 2)
    conditions = (c for formula in problem.require for c in comparisons(formula.value))
    has_room = not any(c.rel_op in ("<", ">") for c in conditions) and any(
        algebra.signs(algebra.terms(gain * cap - 1)) == NEGATIVE for cap in control.caps
    )
    shift = sp.Add(*(m / cap for cap in control.caps), 0 if has_room else m * gain)
    left = step.start * sp.factor(1 - m * gain / shift) ** half
    reached = [left, *_noise_levels(steps, control)]
    if step.drain and problem.bound.value.has(step.drain.sequence):
        price = control_of(steps, step, step.drain.weight).gain
        reached = [x / price for x in (left * shift / n, *(gain * x for x in reached))]
    return Proposal(m / (gain * sp.Max(_elapsed(steps) - half, 0) + shift), tuple(reached))


def _balanced(steps: Steps, step: Step, control: Control) -> Iterator[Proposal]:
    """The step at which the noise of n steps adds up to the level that they reach."""
    a, n, t = step.power - 1, _length(steps), steps.algebra.setting.problem.index

    def sizes(n: sp.Expr) -> list[sp.Expr]:
        return [
            (step.at(s, t) ** a * control.gain * n ** (1 + a)) ** (-1 / (1 + a * m))
            for s, m in control.noises
        ]

    if steps.are_settled(steps.moving(step.start, *step.coefficients, *control.caps)):
        yield from _least(control.caps, sizes(_elapsed(steps) + 1))
    yield from _least(control.caps, [*sizes(n), *_level_sizes(steps, step, control)])


def _level_sizes(steps: Steps, step: Step, control: Control) -> list[sp.Expr]:
    """The sizes at which the noise of all the steps adds up to the start.

    Where the noise changes with t, each step gets the size at which it gains most.
    """
    setting, sizes = steps.algebra.setting, []
    for s, m in control.noises:
        weight = s ** (1 / (1 - m)) if s.has(step.t) and m != 1 else sp.S.One
        whole = setting.expression(bare(total(steps, weight))) if weight != 1 else _length(steps)
        size = (step.start / s * weight / whole) ** (1 / m)
        sizes.append(step.at(size, _elapsed(steps) + step.first))
    return sizes

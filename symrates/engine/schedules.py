"""Step-size schedules to try. The rate comes from the kernel's lower bound for all schedules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symrates.engine.answers import Answer
from symrates.engine.context import Context
from symrates.engine.proposing.calculus import Calculus, Style
from symrates.engine.proposing.relaxation import Relaxation
from symrates.engine.prover import Prover
from symrates.kernel.algebra import Algebra
from symrates.kernel.branch import Statement
from symrates.kernel.recursion import is_averaged
from symrates.kernel.recursion.averages import Averages
from symrates.kernel.recursion.best import Control, control_of
from symrates.kernel.recursion.reading import Step, drawing_of, first_index, recursion_of
from symrates.kernel.recursion.steps import Steps
from symrates.kernel.recursion.use import uses
from symrates.obstacles import Obstacle
from symrates.problem.nodes import node, substituted
from symrates.problem.plain import plain


def with_schedules(context: Context, prover: Prover, answer: Answer) -> Iterator[Answer]:
    problem = context.problem
    if not problem.schedules:
        yield answer
        return
    schedule, *others = problem.schedules
    if others:
        raise Obstacle("the rules choose one schedule at a time")
    background = prover.kernel.branch(Statement(answer.regime, sp.false))
    scalars = answer.theorem(context).tuning
    formulas = [substituted(f, scalars) for f in _formulas(background.facts.algebra)]
    answers = [replace(answer, schedules=((schedule, formula),)) for formula in formulas]
    yield from answers
    # A schedule that misses the lower bound still has a rate of its own.
    for other in answers[:1] if answer.rate is not None and not answer.rescaling else ():
        values = tuple(other.theorem(context).tuning.items())
        branch = prover.kernel.branch(Statement(answer.regime, sp.false, values))
        with suppress(Obstacle):
            order = Relaxation(Calculus(context, background, Style()), branch, problem.bound.value)
            yield replace(other, rate=order.objective)
    raise Obstacle(
        f"no schedule {plain(schedule)} in closed form was proved to meet require and to reach "
        "the order below which none can go"
    )


def _formulas(algebra: Algebra) -> Iterator[sp.Expr]:
    problem = algebra.setting.problem
    if is_averaged(algebra):
        averages = Averages(algebra)
        return (_least(*caps, *averages.balances) for caps in _caps(averages.caps))
    step = recursion_of(problem) if problem.recursion else None
    used = sorted(uses(problem, problem.bound.value), key=str)
    if not used or not isinstance(step, Step):
        raise Obstacle(f"the bound does not depend on {plain(problem.schedules[0])}")
    is_term = used[0].func == step.sequence
    end = used[0].args[0] if is_term else drawing_of(step, used[0]).end
    steps = Steps(algebra, step.t, step.first, end)
    if step.drain and (step.factor, step.pull) == (1, 0):
        return _level(steps, control_of(steps, step, step.drain.weight), step.start)
    control = control_of(steps, step, 1 - step.factor + step.pull)
    is_linear = not algebra.point.sign(algebra.point.exponent(step.power) - 1)
    return (_falling if is_linear else _balanced)(steps, step, control)


def _least(*members: sp.Expr) -> sp.Expr:
    return node(sp.Min, list(dict.fromkeys(members)))


def _length(steps: Steps) -> sp.Expr:
    return steps.algebra.setting.expression(steps.count)


def _elapsed(steps: Steps) -> sp.Expr:
    problem = steps.algebra.setting.problem
    return problem.index - first_index(problem)


def _caps(caps: Sequence[sp.Expr]) -> Iterator[list[sp.Expr]]:
    """The limits as they stand; then with room, for a strict one or a weight that falls to 0."""
    yield list(caps)
    if caps:
        yield [cap / 2 for cap in caps]


def _falling(steps: Steps, step: Step, control: Control) -> Iterator[sp.Expr]:
    """Steps m/(gain*t) make the start fade like t^-m, and the noise s*g^m like t^(1 - m)."""
    gain, t = control.gain, _elapsed(steps)
    if not control.noises:
        yield from (_least(*caps) for caps in _caps(control.caps) if caps)
        return
    point = steps.algebra.point
    m = max((m for _, m in control.noises), key=lambda m: point.value(point.exponent(m)))
    # A start that is small beside the noise calls for small steps from the first on.
    waits = [
        (s / step.start / gain) ** (1 / (k - 1))
        for s, k in control.noises
        if k != 1 and step.start != 0
    ]
    is_kept = not steps.are_settled(steps.moving(step.start, gain, *waits))
    for caps in _caps(control.caps):
        largest = [caps or [1 / gain], [*caps, 1 / gain]][is_kept and caps != [1 / gain]]
        shift = sp.Add(*(m / cap for cap in largest), *waits * is_kept)
        yield m / (gain * t + shift)


def _balanced(steps: Steps, step: Step, control: Control) -> Iterator[sp.Expr]:
    """The step at which the noise of t steps adds up to the level that they reach."""
    a, t = step.power - 1, _elapsed(steps) + 1

    def sizes(n: sp.Expr) -> list[sp.Expr]:
        return [
            (s**a * control.gain * n ** (1 + a)) ** (-1 / (1 + a * m)) for s, m in control.noises
        ]

    if steps.are_settled(steps.moving(step.start, *step.coefficients, *control.caps)):
        yield from (_least(*caps, *sizes(t)) for caps in _caps(control.caps))
    n = _length(steps)
    small = [(step.start / s / n) ** (1 / m) for s, m in control.noises]
    yield from (_least(*caps, *sizes(n), *small) for caps in _caps(control.caps))


def _level(steps: Steps, control: Control, start: sp.Expr) -> Iterator[sp.Expr]:
    """One size for all steps, at which their noise adds up to the start."""
    sizes = [(start / s / _length(steps)) ** (1 / m) for s, m in control.noises]
    yield from (_least(*caps, *sizes) for caps in _caps(control.caps))

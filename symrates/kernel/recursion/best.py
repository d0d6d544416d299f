"""What no schedule can beat. These are lower bounds; a schedule that reaches one is checked apart.

The step size g = gamma(t) takes off at most `gain*g*r^(1 + a)`, or `gain*g*e` in a descent lemma,
and adds noise `s*g^m` with m >= 1. Hold the sequence at or under a level x. Then a step loses
something only if `s*g^m < gain*g*x^(1 + a)`, which bounds g and so the loss. Where those losses add
up to less than x/2, the worst sequence still has x/2 at the end.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.growth.exponents import ONE
from symrates.growth.terms import Term
from symrates.kernel.recursion.exact_start import require_a_short_first_step
from symrates.kernel.recursion.kinds import Step
from symrates.kernel.recursion.linear import ratio_of, total, unrolled
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle
from symrates.problem.model import Problem
from symrates.problem.nodes import conjuncts
from symrates.problem.operators import Inf
from symrates.problem.plain import plain

#: Any step size.
SIZE = sp.Symbol("step size", positive=True)


@dataclass(frozen=True)
class Control:
    """How a step depends on its size."""

    schedule: AppliedUndef
    gain: sp.Expr
    #: Each part `s*g^m` of the noise, as s and m. The s may depend on t.
    noises: tuple[tuple[sp.Expr, sp.Expr], ...]
    #: Sizes beyond which a step is not allowed, or takes off nothing.
    caps: tuple[sp.Expr, ...]


def control_of(steps: Steps, step: Step, taken: sp.Expr) -> Control:
    """`taken` is the coefficient of what a step takes off."""
    algebra, t = steps.algebra, step.t
    used = {term for c in step.coefficients for term in c.atoms(AppliedUndef)}
    if len(used) != 1 or step.start.has(AppliedUndef):
        raise Obstacle("the rule for the best schedule takes one step size in each step")
    (schedule,) = used
    taken, noise, divisor = (
        f.xreplace({schedule: SIZE}) for f in (taken, step.noise, step.divisor)
    )
    if any(f.has(t) for f in (taken, divisor)):
        raise Obstacle(
            f"the rule for the best schedule takes a step in which only {plain(schedule)} and the "
            f"added term depend on {t}"
        )
    # A common denominator of at least 1, as in a proximal step, only makes a loss smaller.
    below = sp.denom(sp.together(noise)).as_independent(SIZE, as_Add=False)[1]
    idle = below.xreplace({SIZE: sp.S.Zero})
    if not below.has(t) and idle.is_positive and _holds(steps, below - idle):
        taken, noise = (sp.cancel(f * below / idle) if below != 1 else f for f in (taken, noise))
    gain = taken.diff(SIZE).xreplace({SIZE: sp.S.Zero})
    if (
        gain.has(sp.zoo, sp.nan)
        or algebra.term(gain).sign <= 0
        or not _holds(steps, gain * SIZE - taken)
        or not _holds(steps, divisor, strictly=True)
    ):
        raise Obstacle(
            "the rule for the best schedule needs a step that takes off at most a multiple of "
            f"{plain(schedule)}"
        )
    noises = _powers(noise)
    for multiple, power in noises:
        if not _is_rising(steps, multiple, power, strictly=False):
            part = (multiple * SIZE**power).xreplace({SIZE: schedule})
            raise Obstacle(
                "the rule for the best schedule takes added terms that are positive multiples of "
                f"{plain(schedule)}^m with m >= 1, and {plain(part)} is not one"
            )
    caps = [c for c in caps_of(algebra.setting.problem, schedule) if algebra.term(c).sign > 0]
    # A step that takes off gain*g - k*g^m takes off nothing beyond the g at which the two meet.
    brakes = _powers(gain * SIZE - taken)
    if all(_is_rising(steps, *brake, strictly=True) for brake in brakes):
        caps += [(gain / multiple) ** (1 / (power - 1)) for multiple, power in brakes]
    return Control(schedule, gain, tuple(noises), tuple(dict.fromkeys(caps)))


def _holds(steps: Steps, formula: sp.Expr, *, strictly: bool = False) -> bool:
    """True proves that it is positive, or not negative, at every step size."""
    any_size = Steps(steps.algebra, steps.t, sp.S.Zero, sp.oo)
    formula = sp.expand(formula, power_base=False, power_exp=False, log=False)
    return any_size.holds_later(formula.xreplace({SIZE: steps.t}), strictly=strictly)


def _powers(formula: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
    """s and m for each power in it, `s*g^m`. In any other part, s holds the step size."""
    multiples: dict[sp.Expr, sp.Expr] = {}
    for part in _multiplied_out(formula):
        multiple, rest = part.as_independent(SIZE, as_Add=False)
        other, power = rest.as_coeff_exponent(SIZE)
        multiples[power] = multiples.get(power, 0) + multiple * other
    return [(s, m) for m, s in multiples.items() if sp.expand_mul(s) != 0]


def _multiplied_out(formula: sp.Expr) -> list[sp.Expr]:
    """Its terms, with the brackets kept that do not hold the step size."""
    multiple, rest = formula.as_independent(SIZE, as_Add=False)
    if rest.is_Add:
        return [multiple * x for part in rest.args for x in _multiplied_out(part)]
    rest = sp.expand(rest, power_base=False, power_exp=False, log=False)
    return [multiple * x for x in sp.Add.make_args(rest)]


def _is_rising(steps: Steps, multiple: sp.Expr, power: sp.Expr, *, strictly: bool) -> bool:
    """Whether s > 0, and m is fixed and above 1, or at least 1."""
    point = steps.algebra.point
    return (
        not (multiple.has(SIZE) or steps.moving(power))
        and steps.is_positive(multiple)
        and point.sign(point.exponent(power) - 1) >= strictly
    )


def caps_of(problem: Problem, schedule: AppliedUndef) -> list[sp.Expr]:
    """The conditions that are linear in each step size, solved for it."""
    term = schedule.func(problem.index)
    conditions = (c for formula in problem.require for c in conjuncts(formula.value))
    caps = (
        _cap(c, term) for c in conditions if c.is_Relational and c.rel_op in ("<", "<=", ">", ">=")
    )
    return [cap for cap in caps if cap is not None]


@cache
def _cap(condition: sp.Basic, term: AppliedUndef) -> sp.Expr | None:
    slack = (condition.gts - condition.lts).xreplace({term: SIZE})
    slope = -slack.diff(SIZE)
    if slack.has(AppliedUndef, *term.args) or slope.has(SIZE) or not slope.is_positive:
        return None
    return slack.xreplace({SIZE: sp.S.Zero}) / slope


def last_term(steps: Steps, start: Term, step: Step) -> Term:
    """No schedule brings the worst r(end) below this order."""
    algebra = steps.algebra
    if step.is_implicit or (step.pull != 0 and step.factor != 1) or steps.moving(step.power):
        raise Obstacle("no rule gives the best schedule for this kind of step")
    a = algebra.point.exponent(step.power) - 1
    if algebra.point.sign(a) < 0:
        raise Obstacle("no rule gives the best schedule for a power below 1")
    control = control_of(steps, step, 1 - step.factor + step.pull)
    if not start:
        raise Obstacle("from the start 0, smaller steps always do better")
    if not steps.count:
        return start
    shares = (control.gain * cap * step.start ** (step.power - 1) for cap in control.caps)
    require_a_short_first_step(algebra, step, shares)
    gain = algebra.term(control.gain)
    levels = [
        _resistance(steps, control.gain, s, m) ** (ONE / (1 + a * algebra.point.exponent(m)))
        for s, m in control.noises
    ]
    if algebra.point.sign(a):
        levels += [(gain * algebra.term(cap) * steps.count) ** (-ONE / a) for cap in control.caps]
    elif is_geometric(steps, control):
        factors = (1 - control.gain * cap for cap in control.caps)
        levels += [unrolled(steps, start, factor, sp.S.Zero) for factor in factors]
    if not any(levels):
        raise Obstacle(
            f"with no added term, only an upper limit on {plain(control.schedule)} keeps one step "
            f"from bringing {step.sequence} to 0: put one in require"
        )
    return algebra.extreme([start, algebra.summed(levels)], False)


def is_geometric(steps: Steps, control: Control) -> bool:
    """Whether the noise is absent, or geometric in t. Only then can a cap set a linear rate."""
    return all(ratio_of(s, steps.t) not in (None, 1) for s, _ in control.noises)


def _resistance(steps: Steps, gain: sp.Expr, s: sp.Expr, m: sp.Expr) -> Term:
    """The K such that, against `s*g^m`, the sum of `gain*g*y - s*g^m` is at most (y^m/K)^(1/(m-1)).

    At m = 1, no step gains anything while y is below K.
    """
    algebra, power = steps.algebra, steps.algebra.point.exponent(m)
    if not s.has(steps.t):
        least = algebra.term(s) / steps.count ** (power - 1)
    elif algebra.point.sign(power - 1):
        least = total(steps, s ** (1 / (1 - m))) ** (1 - power)
    else:
        steps.require_value(s)
        least = algebra.term(Inf(*steps.sum(s).args))
    return least / algebra.term(gain) ** power


def least_drained(steps: Steps, start: Term, step: Step) -> Term:
    """No schedule brings the worst least e below this order.

    A constant e = x can be kept up while the net spending, `gain*g*x - s*g^m` at each step, adds up
    to at most the start. With a contraction, an e that takes off no more than that only doubles
    the gain.
    """
    algebra = steps.algebra
    assert step.drain is not None
    control = control_of(steps, step, step.drain.weight)
    if step.factor != 1:
        contraction = control_of(steps, step, 1 - step.factor)
        if not control.noises:
            raise Obstacle("with a factor, the rule for the best schedule takes an added term")
        return last_term(steps, start, step) * algebra.term(contraction.gain / control.gain)
    if not start:
        raise Obstacle("no rule gives the best schedule from the start 0")
    levels = []
    for s, m in control.noises:
        share = _resistance(steps, control.gain, s, m) / start
        levels.append(start * share ** (ONE / algebra.point.exponent(m)))
    levels += [start / steps.count / algebra.term(control.gain * cap) for cap in control.caps]
    if not levels:
        raise Obstacle(f"nothing limits {plain(control.schedule)}: put an upper limit in require")
    return algebra.summed(levels)

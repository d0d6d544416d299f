"""`r(t + 1) <= r(t) - c(t)*r(t)^(1 + a) + b(t)`, with a > 0, c > 0 and b >= 0.

A sequence may fall by more than it must, so the worst step is the least rising function above the
right side. That function is concave, so the start and the noise add up. Then r(N) has the order of

    min(r(first) + sum of b,  (sum of c)^(-1/a) + (b/c)^(1/(1 + a)) + b).

From above: without noise, r^-a grows by a*c at each step; and above (2*b/c)^(1/(1 + a)) the noise
undoes at most half of the pull. From below: a sequence that stays under a level x loses at most
x^(1 + a) times the sum of c.
"""

from __future__ import annotations

import sympy as sp

from symrates.growth.exponents import ONE
from symrates.growth.terms import NOUGHT, UNIT, Term
from symrates.kernel.recursion.germs import HARMONIC, Growth
from symrates.kernel.recursion.kinds import Step
from symrates.kernel.recursion.linear import total, unrolled
from symrates.kernel.recursion.reading import has_rough_start
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle
from symrates.problem.plain import plain


def descended(steps: Steps, start: Term, step: Step) -> Term:
    algebra = steps.algebra
    if steps.moving(step.power):
        raise Obstacle(f"no rule is uniform in the power {plain(step.power)} of {step.sequence}")
    a = algebra.point.exponent(step.power) - 1
    if not steps.count:
        return start
    if not (side := algebra.point.sign(a)):
        if not step.is_implicit:
            return unrolled(steps, start, step.factor - step.pull, step.noise)
        steps.require_positive(1 + step.pull, "the coefficient of the next term")
        return unrolled(steps, start, step.factor / (1 + step.pull), step.noise / (1 + step.pull))
    if (step.factor, step.noise) == (0, 0) and not step.is_implicit:
        return _raised_each_step(steps, start, step)
    if (
        side < 0
        and not (step.is_implicit or step.pull.has(steps.t))
        and algebra.term(step.pull).sign < 0
    ):
        return _fed(steps, start, step)
    if step.is_equality or not (step.factor == 1 or (side > 0 and _is_idle(steps, step.factor))):
        r = step.sequence
        raise Obstacle(
            f"the rule for a power of {r} takes the inequality {r}(t + 1) <= {r}(t) - "
            f"c*{r}(t)^(1 + a) + b"
        )
    steps.require_value(step.pull)
    power = plain(step.sequence(steps.t) ** step.power)
    steps.require_positive(step.pull, f"the multiple of {power} that is taken off")
    if side < 0:
        return _extinguished(steps, start, step)
    reach = algebra.summed([start, total(steps, step.noise)])
    if not reach:
        return reach
    (c, is_slow), (b, _) = _at_the_end(steps, step.pull), _at_the_end(steps, step.noise)
    # With steps that fall like 1/t or faster, the last half of them no longer decides.
    symbols = steps.moving(step.pull, step.noise) | start.form.symbols
    if b and symbols and not is_slow:
        raise Obstacle(
            f"with a pull {plain(step.pull)} that falls so fast, no rule is uniform in "
            + ", ".join(sorted(map(str, symbols)))
        )
    if step.is_implicit:
        _require_gentle(steps, step, reach, c * reach**a, is_settled=steps.are_settled(symbols))
    levels = [total(steps, step.pull) ** (-ONE / a)]
    levels += [(b / c) ** (ONE / (1 + a)), b] if b else []
    return algebra.extreme([reach, algebra.summed(levels)], False)


def _is_idle(steps: Steps, factor: sp.Expr) -> bool:
    """Whether its products stay between two constants, so that r may be divided by them."""
    return (
        not steps.moving(factor, steps.first)
        and steps.is_positive(factor - 1, strictly=False)
        and all(map(steps.germs.is_summable, steps.germs.of(factor - 1).sizes))
    )


def _extinguished(steps: Steps, start: Term, step: Step) -> Term:
    """For a power 0 < p < 1, each step takes at least (1 - p)*c off r^(1 - p)."""
    if (
        step.is_implicit
        or step.noise != 0
        or step.pull.has(steps.t)
        or steps.algebra.term(step.power).sign <= 0
        or not (steps.are_many and steps.are_settled(steps.moving(step.pull) | start.form.symbols))
    ):
        raise Obstacle(
            f"the power {plain(step.power)} is below 1, so {step.sequence} may fall superlinearly; "
            "the rule for that takes the power of the earlier term, fixed constants and no noise"
        )
    return NOUGHT


def _fed(steps: Steps, start: Term, step: Step) -> Term:
    """`r(t + 1) <= q*r(t) + c*r(t)^p + b` for 0 < p < 1, with q at most 1 and away from 0.

    The step is concave, so the start and b add up. Without b, r^(1 - p) obeys a linear step that
    adds the order of c, from when r has reached c^(1/(1 - p)).
    """
    from symrates.kernel.ranged.sizes import is_bounded

    algebra, q, r = steps.algebra, step.factor, step.sequence
    if (
        any(c.has(steps.t) for c in (q, step.noise))
        or any(algebra.term(x).sign <= 0 for x in (q, step.power))
        or not is_bounded(algebra, UNIT / algebra.term(q))
        or algebra.term(q - 1).sign > 0
    ):
        raise Obstacle(
            f"where a root of {r} is added, the rule takes constant coefficients, and a factor of "
            "at most 1 that stays away from 0"
        )
    degree = ONE / (1 - algebra.point.exponent(step.power))
    c, seed = algebra.term(-step.pull), algebra.summed([start, algebra.term(step.noise)])
    linear = unrolled(steps, start, q, step.noise)
    if not seed:
        return NOUGHT
    climb = c**degree / seed
    if not (is_bounded(algebra, climb) or steps.are_settled(climb.form.symbols)):
        raise Obstacle(
            f"a small {r} needs many steps to climb: assume "
            f"{plain(algebra.setting.expression(climb))} <= 1"
        )
    return algebra.summed([linear, (c * unrolled(steps, NOUGHT, q, sp.S.One)) ** degree])


def _raised_each_step(steps: Steps, start: Term, step: Step) -> Term:
    """`r(t + 1) <= c*r(t)^m` raises the ratio of r to its fixed point to the power m."""
    algebra, c, m = steps.algebra, -step.pull, step.power
    if c.has(steps.t) or algebra.term(c).sign <= 0 or algebra.term(m).sign <= 0:
        raise Obstacle(
            f"the rule takes a positive constant multiple of a positive power of {step.sequence}"
        )
    is_exact = step.has_start and not has_rough_start(algebra.setting.problem)
    if not is_exact and algebra.term(m - 1).sign > 0:
        raise Obstacle(
            f"the exact start decides whether {step.sequence} falls or explodes: give one with <="
        )
    if not steps.is_whole:
        raise Obstacle(
            f"the index {plain(steps.end)} may not be whole, and each step changes the order"
        )
    rest = c ** (1 / (1 - m))
    return start and algebra.term(rest * (step.start / rest) ** m ** (steps.end - steps.first))


def _at_the_end(steps: Steps, formula: sp.Expr) -> tuple[Term, bool]:
    """Its order over the last half of the steps, and whether those steps carry its sum."""
    parts, is_slow = [], True
    for multiple, shape in steps.pieces(formula):
        if not steps.are_settled(steps.moving(shape)) or (shape != 1 and steps.moving(steps.first)):
            raise Obstacle(
                f"in a polynomial recursion, a symbol that is kept or tuned may only multiply a "
                f"function of {steps.t}, and {plain(shape)} holds one"
            )
        coefficient, growth, _ = steps.germs.lead(steps.germs.of(shape))
        parts.append(multiple * coefficient * steps.size(growth))
        is_slow &= steps.germs.compare(Growth(growth.power), HARMONIC) > 0
    return steps.algebra.summed(parts), is_slow


def _require_gentle(
    steps: Steps, step: Step, reach: Term, share: Term, *, is_settled: bool
) -> None:
    """A pull on r(t + 1) acts as one on r(t) once it takes off a bounded share of the term."""
    if step.noise != 0 or step.pull.has(steps.t):
        raise Obstacle(
            "with the power on the next term, the rule takes a constant pull and no noise"
        )
    if not is_settled and steps.algebra.sign([share, -UNIT]) > 0:
        raise Obstacle(
            "with the power on the next term, the first steps depend on the start in a way that no "
            f"rule follows: assume {plain(steps.algebra.setting.expression(share))} <= 1"
        )

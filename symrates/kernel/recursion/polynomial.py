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

from symrates.growth.exponents import ONE, Exponent
from symrates.growth.terms import NOUGHT, UNIT, Term
from symrates.kernel.ranged.sizes import is_bounded
from symrates.kernel.recursion.germs import FLAT, HARMONIC, Growth
from symrates.kernel.recursion.kinds import Step
from symrates.kernel.recursion.linear import ratio_of, total, unrolled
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
            if step.is_equality:
                steps.require_positive(step.factor - step.pull, "the factor", strictly=False)
            return unrolled(steps, start, step.factor - step.pull, step.noise)
        steps.require_positive(1 + step.pull, "the coefficient of the next term")
        return unrolled(steps, start, step.factor / (1 + step.pull), step.noise / (1 + step.pull))
    if (step.factor, step.noise) == (0, 0) and not step.is_implicit:
        return _superlinear(steps, start, step)
    if side < 0 and not step.is_implicit and steps.is_positive(-step.pull):
        return _fed(steps, start, step)
    is_steady = not any(c.has(steps.t) for c in (step.factor, step.pull, step.noise))
    if side > 0 and is_steady and not (step.factor == 1 or step.is_equality or step.is_implicit):
        return _logistic(steps, start, step, a)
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
        _require_gentle(steps, step, start, a, is_settled=steps.are_settled(symbols))
    levels = [total(steps, step.pull) ** (-ONE / a)]
    if b:  # a pull on the next term acts on the last added term too
        levels += [(b / c) ** (ONE / (1 + a)), *([] if step.is_implicit else [b])]
    return algebra.extreme([reach, algebra.summed(levels)], False)


def _logistic(steps: Steps, start: Term, step: Step, a: Exponent) -> Term:
    """With constant coefficients, and a factor q on r(t) that stays away from 0 and infinity.

    Without noise, r^-a obeys a linear step with the factor q^-a that adds the order of c. The noise
    gives what it would without the pull, up to the level at which the pull undoes what comes in.
    """
    algebra, r = steps.algebra, step.sequence
    q, c, b = map(algebra.term, (step.factor, step.pull, step.noise))
    if q.sign <= 0 or c.sign <= 0 or not all(is_bounded(algebra, x) for x in (q, UNIT / q)):
        raise Obstacle(
            f"beside a higher power of {r}, which must be taken off, the rule takes a factor that "
            "stays away from 0 and infinity"
        )
    levels = [(b / c) ** (ONE / (1 + a)), b] if b.sign > 0 else []
    if (gap := algebra.term(step.factor - 1)).sign >= 0:
        levels.append((algebra.summed([UNIT / steps.count, gap]) / c) ** (ONE / a))
        reach = unrolled(steps, start, step.factor, step.noise)
        return reach and algebra.extreme([reach, algebra.summed(levels)], False)
    memory, fed = (unrolled(steps, NOUGHT, step.factor, x) for x in (sp.S.One, step.noise))
    left = algebra.extreme([start, (c * memory) ** (-ONE / a)], False)
    fed = fed and algebra.extreme([fed, algebra.summed(levels)], False)
    return algebra.summed([unrolled(steps, left, step.factor, sp.S.Zero), fed])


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

    By Bihari's lemma, r^(1 - p) is at most that power of the sequence without c, plus a sequence
    with the factor q^(1 - p) and the added term c. That is sharp from when r has reached
    c^(1/(1 - p)). Since c is like a power of t, the tangent at q = 1 may stand for the factor.
    """
    algebra, q, r, p = steps.algebra, step.factor, step.sequence, step.power
    if q.has(steps.t):
        is_away = steps.are_settled(steps.moving(q, step.pull, step.noise, step.start)) and (
            not steps.germs.compare(steps.germs.lead(steps.germs.of(q)).growth, FLAT)
        )
    else:
        is_away = algebra.term(q).sign > 0 and is_bounded(algebra, UNIT / algebra.term(q))
    if algebra.term(p).sign <= 0 or not (
        is_away and all(steps.is_positive(x, strictly=False) for x in (q, 1 - q))
    ):
        raise Obstacle(
            f"where a root of {r} is added, the rule takes a positive power, and a factor of at "
            f"most 1 that stays away from 0 and changes with {steps.t} only if nothing is kept"
        )
    _, is_slow = _at_the_end(steps, -step.pull)
    degree = ONE / (1 - algebra.point.exponent(p))
    linear = unrolled(steps, start, q, step.noise)
    if not linear and not start:
        return NOUGHT
    if not (seed := algebra.summed([start, steps.at(step.noise, steps.first)])):
        raise Obstacle(f"{r} is 0 after the first step: start it later")
    # A piece such as B*t is 0 at the first step, and counts from the second.
    multiples = (multiple for multiple, _ in steps.pieces(-step.pull) if multiple.form.symbols)
    climb = algebra.extreme([steps.at(-step.pull, steps.first), *multiples], True) ** degree / seed
    if not (is_bounded(algebra, climb) or (is_slow and steps.are_settled(climb.form.symbols))):
        raise Obstacle(
            f"a small {r} needs many steps to climb: assume "
            f"{plain(algebra.setting.expression(climb))} <= 1"
        )
    factor = p + (1 - p) * q if q.has(steps.t) or step.pull.has(steps.t) else q
    return algebra.summed([linear, unrolled(steps, NOUGHT, factor, -step.pull) ** degree])


def _superlinear(steps: Steps, start: Term, step: Step) -> Term:
    algebra, c, m = steps.algebra, -step.pull, step.power
    if ratio_of(c, steps.t) is None or not steps.is_positive(c) or algebra.term(m).sign <= 0:
        raise Obstacle(
            "the rule takes a constant or geometric multiple of a positive power of "
            f"{step.sequence}"
        )
    is_exact = step.has_start and not has_rough_start(algebra.setting.problem)
    if not is_exact and algebra.term(m - 1).sign > 0:
        raise Obstacle(
            f"the exact start decides whether {step.sequence} falls or explodes: give one with <="
        )
    steps.require_whole()
    return start and algebra.term(raised_each_step(steps, step))


def raised_each_step(steps: Steps, step: Step) -> sp.Expr:
    """`r(t + 1) <= c*r(t)^m` raises to the power m the ratio of r to a geometric solution."""
    c, m = -step.pull, step.power
    rest = (c * ratio_of(c, steps.t) ** (1 / (m - 1))) ** (1 / (1 - m))
    ratio = step.start / step.at(rest, steps.first)
    return step.at(rest, steps.end) * ratio**m ** (steps.end - steps.first)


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
    steps: Steps, step: Step, start: Term, a: Exponent, *, is_settled: bool
) -> None:
    """A pull on r(t + 1) acts on the start as one on r(t), once it takes off a bounded share."""
    share = start and steps.at(step.pull, steps.first) * start**a
    if share and not is_settled and steps.algebra.sign([share, -UNIT]) > 0:
        raise Obstacle(
            "with the power on the next term, the first steps depend on the start in a way that no "
            f"rule follows: assume {plain(steps.algebra.setting.expression(share))} <= 1"
        )

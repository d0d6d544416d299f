"""The rules may start lower than an equation for the start allows. When is that no worse?

Only the first step can tell, since every later term may be lowered. It must leave the order of what
a lower start would have left, or else the later steps must bring that back.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import sympy as sp

from symrates.growth.exponents import POSITIVE
from symrates.growth.terms import UNIT
from symrates.kernel.ranged.sizes import is_below, is_bounded
from symrates.kernel.recursion.kinds import Step
from symrates.kernel.recursion.reading import has_exact_start
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra


def require_a_free_start(algebra: Algebra, step: Step, index: sp.Expr | None) -> None:
    """`index` is that of the term which is asked for, if just one is."""
    if step.is_implicit or step.is_equality or step.is_open or not _is_exact(algebra, step):
        return
    factor, pull = (step.at(c, step.first) for c in (step.factor, step.pull))
    if algebra.term(pull).sign > 0 and algebra.term(factor).sign > 0:
        taken = pull * step.start ** (step.power - 1) / factor
        is_free = _is_brought_back(algebra, step, index, taken) or (
            _leaves(algebra, step, 1 - taken, sp.S.One)
            # A step that takes more than the start may still leave a sequence, by its noise.
            and (algebra.term(1 - taken).sign > 0 or _keeps_its_noise(algebra, step, index))
        )
    else:
        is_free = _keeps_its_noise(algebra, step, index)
    if not is_free:
        raise _all_taken(step)


def require_a_short_first_step(algebra: Algebra, step: Step, shares: Iterable[sp.Expr]) -> None:
    """For all schedules at once, whose first step takes at most each of these shares."""

    def is_short(share: sp.Expr) -> bool:
        left = algebra.term(1 - share)
        # A linear step then rises with the term before it.
        return left.sign >= 0 and (
            step.pull == 0 or (bool(left) and is_bounded(algebra, UNIT / left))
        )

    if _is_exact(algebra, step) and not any(map(is_short, shares)):
        raise _all_taken(step)


def _is_exact(algebra: Algebra, step: Step) -> bool:
    return has_exact_start(algebra.setting.problem) and bool(algebra.term(step.start))


def _all_taken(step: Step) -> Obstacle:
    return Obstacle(
        f"the first step may take all of the start {plain(step.start)}: give the start with <="
    )


def _is_brought_back(algebra: Algebra, step: Step, index: sp.Expr | None, taken: sp.Expr) -> bool:
    """Whether the noise up to `index` is as large as the start."""
    steps = Steps(algebra, step.t, step.first, step.first + 1)
    if index is not None and not step.noise.has(step.t) and step.factor == 1:
        steps = Steps(algebra, step.t, step.first, index)
    if (added := algebra.term(step.at(step.noise, step.first)) * steps.count).sign <= 0:
        return False
    # It matters only where a share of at least 1/2 is taken, so that may be a factor too.
    lack = algebra.term(step.start) / added
    is_enough = any(is_below(algebra, lack * algebra.term(taken) ** k, UNIT) for k in range(4))
    return is_enough and _keeps_its_noise(algebra, step, index)


def _keeps_its_noise(algebra: Algebra, step: Step, index: sp.Expr | None) -> bool:
    """Whether the first step does not cancel what it adds, or a second one adds as much again."""
    factor, pull, noise = (step.at(c, step.first) for c in (step.factor, step.pull, step.noise))
    if algebra.term(noise).sign <= 0:
        return True
    if index is not None and algebra.signs(algebra.terms(index - step.first - 1)) == POSITIVE:
        again = algebra.term(step.at(step.noise, step.first + 1))
        if again.sign > 0 and is_below(algebra, algebra.term(noise), again):
            return True
    if algebra.term(pull).sign <= 0 <= algebra.term(factor).sign:
        return True
    return _leaves(
        algebra, step, factor * step.start - pull * step.start**step.power + noise, noise
    )


def _leaves(algebra: Algebra, step: Step, left: sp.Expr, whole: sp.Expr) -> bool:
    """Whether what is left is a fixed share of the whole, at least."""
    if (size := algebra.term(left)).sign > 0:
        return is_bounded(algebra, algebra.term(whole) / size)
    # Constants that leave less than nothing allow no sequence, so nothing is claimed of them.
    steps = Steps(algebra, step.t, step.first, step.first + 1)
    is_fixed = not steps.moving(left, step.at(step.noise, step.first))
    return size.sign < 0 and is_fixed and not left.is_number

"""What the conditions say about a box through which their edges run: a smaller box, and a bound.

For any multipliers m >= 0, f >= f + sum(m*g) at every point where each g <= 0. If the multipliers
cancel the slopes, the right side hardly varies, and its bound errs by the square of the box's width
rather than by the width.
"""

from __future__ import annotations

import math
from typing import Any

from flint import arb

from symrates.measure.argmin import forms
from symrates.measure.argmin import intervals as iv
from symrates.measure.argmin.forms import Form
from symrates.measure.argmin.intervals import INF, NOUGHT
from symrates.measure.argmin.survey import Box, Survey


def narrowed(survey: Survey, is_whole: list[bool]) -> Box:
    """The box without the parts where the slopes show that a condition fails."""
    ranges = [*survey.box.ranges]
    for limit in _limits(survey):
        for axis, slope in enumerate(limit.slopes):
            if not iv.sign(slope) or survey.offsets[axis] is NOUGHT:
                continue
            others = [NOUGHT if i == axis else s for i, s in enumerate(limit.slopes)]
            rest = iv.add(limit.centre, forms.change(others, survey.offsets))
            offsets = iv.divide((-INF, iv.negate(rest)[1]), slope)
            low, high = iv.multiply(iv.exp(offsets), (survey.centre[axis],) * 2)
            if is_whole[axis]:
                low, high = iv.ceil(low), iv.floor(high)
            ranges[axis] = iv.meet(ranges[axis], (low, high))
    return survey.box._replace(ranges=tuple(ranges))


def lagrangian_bound(survey: Survey) -> Any:
    bound, limits = survey.bound, _limits(survey)
    widths = [float(high - low) for low, high in survey.offsets]
    if bound is None or not limits or not max(widths) < math.inf:
        return -INF
    # A bound of one sign is measured by a log that rises with it.
    centre = bound.centre
    if bound.sign:
        centre = iv.signed(iv.log(iv.signed(centre, bound.sign)), bound.sign)
    slopes = [iv.signed(slope, bound.sign) for slope in bound.slopes]
    rows = [
        [float(iv.middle(slope)) * width for slope, width in zip(row, widths, strict=True)]
        for row in (slopes, *(limit.slopes for limit in limits))
    ]
    if not all(math.isfinite(entry) for row in rows for entry in row):
        return -INF
    for multiplier, limit in zip(_cancelling(rows[0], rows[1:]), limits, strict=True):
        if multiplier > 0:
            m = (arb(multiplier),) * 2
            centre = iv.add(centre, iv.multiply(m, limit.centre))
            slopes = [
                iv.add(s, iv.multiply(m, t)) for s, t in zip(slopes, limit.slopes, strict=True)
            ]
    total = iv.add(centre, forms.change(slopes, survey.offsets))
    if bound.sign:
        total = iv.signed(iv.exp(iv.signed(total, bound.sign)), bound.sign)
    return total[0]


def _limits(survey: Survey) -> list[Form]:
    """Forms that are not positive at any feasible point of the box."""
    limits = [*survey.walls]
    for position in survey.open_conditions(survey.program.condition):
        relation, switch = survey.program.steps[position].detail, survey.switches.get(position)
        if switch and relation != "!=":
            limits += [switch.gap, forms.negate(switch.gap)] if relation == "==" else [switch.gap]
    return limits


def _cancelling(target: list[float], rows: list[list[float]]) -> list[float]:
    """The m >= 0 that make target + sum(m*row) shortest."""
    import numpy as np
    from scipy.optimize import nnls

    try:
        multipliers = nnls(np.array(rows).T, -np.array(target))[0]
    except RuntimeError:  # out of iterations
        return [0.0] * len(rows)
    return np.where(np.isfinite(multipliers), multipliers, 0).tolist()

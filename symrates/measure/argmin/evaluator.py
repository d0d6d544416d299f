"""A task's values at points and its ranges on boxes, at a precision that suits its numbers."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import mpmath as mp
import sympy as sp
from flint import arb

from symrates.measure.argmin import intervals as iv
from symrates.measure.argmin.forms import Form
from symrates.measure.argmin.intervals import NOUGHT, ZERO, Interval
from symrates.measure.argmin.program import Program
from symrates.measure.argmin.survey import Box, Survey
from symrates.measure.argmin.task import Clock, Task
from symrates.precision import precision

LEAST_BITS, MOST_BITS = 256, 4096
#: This number and its reciprocal stand for infinity and 0, where the bound keeps falling.
FAR = arb((1, 2**100))
NEAR_ZERO = arb((1, -(2**100)))
#: With several symbols, one whose |log| passes this is on its way there.
ESCAPED = 5e5
#: A proof shows that no tuning is better by more than this, relatively.
TOLERANCE = 1e-9


class Point(NamedTuple):
    """A feasible tuning."""

    coordinates: tuple[Interval, ...]
    value: Interval
    #: Of points whose values cannot be told apart, the one with the least rank is preferred.
    rank: tuple[int, float]

    def logs(self) -> list[float]:
        return [float(low.log()) for low, _ in self.coordinates]

    def gains_on(self, other: Point) -> bool:
        """Whether it is better by a tenth of the tolerance."""
        value = other.value[1]
        return bool(self.value[1] < value - abs(value) * (TOLERANCE / 10) or not value.is_finite())

    def threshold(self) -> Any:
        """A lower bound that reaches this proves the point optimal."""
        low = self.value[0]
        return (low - abs(low) * TOLERANCE).upper() if low.is_finite() else low


class Evaluator:
    """Call its methods within `with evaluator.precision()`."""

    def __init__(self, task: Task) -> None:
        self.task, self.program = task, Program(task)
        self.bits = LEAST_BITS
        self._constants = self._constant_results()
        # Twice the bits of n keep the terms 1/n and 1/n^2 visible beside 1.
        sizes = [abs(end) for c in self._constants if isinstance(c, Form) for end in c.range]
        exponents = [abs(float(x.log())) / 0.69 for x in sizes if ZERO < x < iv.INF]
        if (bits := int(min(128 + 2 * max(exponents, default=0), MOST_BITS))) > LEAST_BITS:
            self.bits = bits
            self._constants = self._constant_results()
        #: Places that differ by less than this, relatively, are one point.
        self.resolution = arb((1, -(3 * self.bits // 4)))
        self._close = arb((1, -(2 * self.bits // 3)))

    def _constant_results(self) -> list[Any]:
        with self.precision():
            return Survey(self.program, (), Box((iv.POSITIVE,) * len(self.task.symbols))).results

    def precision(self) -> contextlib.AbstractContextManager[None]:
        return precision(self.bits)

    def survey(self, box: Box, centre: Sequence[Any] = (), slack: float = 0) -> Survey:
        return Survey(self.program, self._constants, box, centre, slack)

    def point(self, coordinates: Sequence[Interval], slack: float = 0) -> Point | None:
        """None unless it is feasible. `<=` and `=` may miss by the relative `slack`."""
        return self.point_of(self.survey(Box(tuple(coordinates)), slack=slack))

    def point_of(self, survey: Survey) -> Point | None:
        if not (survey.feasible and survey.bound):
            return None
        coordinates = survey.box.ranges
        unrest = sum(_unrest(survey, survey.bound, axis) for axis in range(survey.size))
        distance = sum(abs(float(low.log())) for low, _ in coordinates)
        # A value that the precision does not settle can only show where the bound is heading.
        if not is_narrow(survey.bound.range) and distance < ESCAPED:
            return None
        return Point(coordinates, survey.bound.range, (unrest, distance))

    def below(self, value: Any) -> Any:
        """The largest number that the precision tells from `value`, and that is less."""
        return (value - abs(value) * self._close).lower() if value.is_finite() else value

    def better(self, point: Point | None, other: Point | None) -> bool:
        if point is None or other is None:
            return point is not None

        def is_lower(a: Interval, b: Interval) -> bool:
            return bool(a[1] < self.below(b[0] if is_narrow(b) else b[1]))

        if is_lower(point.value, other.value):
            return True
        return (
            not is_lower(other.value, point.value)
            and point.rank < other.rank
            and (is_narrow(point.value) or not is_narrow(other.value))
        )


def is_narrow(value: Interval) -> bool:
    """Whether it is known to well within the tolerance."""
    width = value[1] - value[0]
    return bool(width <= 1e-12 * abs(value[1]) if iv.sign(value) else width < 1e-30)


def _unrest(survey: Survey, bound: Form, axis: int) -> int:
    """How unlike a local minimum a point is, along one axis."""
    (low, high), slope = survey.box.ranges[axis], bound.slopes[axis]
    if low >= FAR or high <= NEAR_ZERO:
        return 2
    if any(tie.slopes[axis] != NOUGHT for tie in survey.ties):
        return 0
    is_stationary = low < high and slope[0] < ZERO < slope[1]
    return 1 if slope == NOUGHT or is_stationary else 3


def values_of(
    formulas: Sequence[sp.Basic],
    values: Mapping[sp.Basic, Any],
    clock: Clock,
    bits: int = LEAST_BITS,
) -> list[Any]:
    """Numbers, right in spite of cancellation, or the truth of conditions. No value is nan."""
    program = Program(Task(sp.S.One, (), (), values, clock))
    positions = [program.compile(formula) for formula in formulas]
    with precision(bits):
        survey = Survey(program, (), Box(()))
        results = [survey.results[position] for position in positions]
        ranges = [result.range for result in results if isinstance(result, Form)]
        is_vague = any(high - low > 1e-30 * abs(high) for low, high in ranges)
        if bits < MOST_BITS and (is_vague or survey.ties or survey.switches):
            return values_of(formulas, values, clock, MOST_BITS)
        return [*map(_as_value, formulas, results)]


def _as_value(formula: sp.Basic, result: Any) -> Any:
    if not isinstance(formula, sp.Expr):
        return bool(result)
    return as_mpf(result.range) if result and result.total else mp.nan


def as_mpf(value: Interval) -> mp.mpf:
    """With all its digits, whatever mpmath's precision. What may be 0 is 0."""
    if not iv.sign(value):
        return mp.mpf(0)
    middle = iv.middle(value)
    if not middle.is_finite():
        return mp.inf * iv.sign(value)
    return mp.mp.make_mpf(mp.libmp.from_man_exp(*map(int, middle.man_exp())))

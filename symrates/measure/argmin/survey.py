"""One run of a program on a box: the form of each step, and the truth of each condition.

A *switch* is a step that behaves in one way or another by the sign of a *gap*: a comparison, a max,
a floor near a whole number, or a log or power whose argument may pass 0.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from flint import arb

from symrates.measure.argmin import forms, special
from symrates.measure.argmin import intervals as iv
from symrates.measure.argmin.forms import Form
from symrates.measure.argmin.intervals import NOUGHT, ONE, UNIT, ZERO, Interval
from symrates.measure.argmin.program import Program, enclosed

#: For some switches, the sign of the gap. For a floor, the range of its value; for an `or`, the
#: position of one of its parts.
Choices = Mapping[int, Any]

#: Sides of a condition that a polished point brings this close, relatively, are equal.
EQUAL = 1e-45

_NONE: Choices = {}
_RELATIONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne}
#: A floor with more values than this on a box is taken as its argument less a free fraction.
_FEW_VALUES = 4


class Box(NamedTuple):
    #: The range of each symbol. Ends at 0 and at infinity are open.
    ranges: tuple[Interval, ...]
    #: What holds on the whole box, though intervals alone may not show it.
    facts: Choices = _NONE
    #: The box stands only for those of its points at which these hold.
    assumed: Choices = _NONE


class Switch(NamedTuple):
    """One that is undecided on the box."""

    position: int
    gap: Form
    #: The two steps, or the step and the number, of which `gap` is the gap.
    sides: tuple[Any, ...]
    #: The choices that stand for a negative and for a positive gap.
    choices: tuple[Any, Any] = (-1, 1)


class Empty(Exception):
    """No point of the box meets what is assumed."""


def _offsets(span: Interval, centre: Any) -> Interval:
    """log(x / centre). At the centre it must be exactly 0, since a slope may be infinite."""
    low, high = iv.log(iv.divide(span, (centre, centre)))
    if span[0] == span[1]:
        return NOUGHT
    return ZERO if span[0] == centre else low, ZERO if span[1] == centre else high


class Survey:
    """`results[i]` is a Form, or None where step i has no value on all of the box.

    For a condition it is True, False, or None if undecided. With no `centre` the box is one point,
    known to the working precision, and a gap that cannot be told from 0 there is 0.
    """

    def __init__(
        self,
        program: Program,
        constants: Sequence[Any],
        box: Box,
        centre: Sequence[Any] = (),
        slack: float = 0,
    ) -> None:
        self.program, self.box, self.centre, self._slack = program, box, centre, slack
        self.size = len(box.ranges)
        self.offsets = [*map(_offsets, box.ranges, centre)]
        self.switches: dict[int, Switch] = {}
        #: Gaps that are assumed not to be positive.
        self.walls: list[Form] = []
        #: Gaps that were taken as 0.
        self.ties: list[Form] = []
        self.results: list[Any] = [*constants]
        if not constants:
            self.results = [None] * len(program.steps)
        for i, (operation, inputs, detail) in enumerate(program.steps):
            if program.varies[i] == bool(constants):
                result = self._run(i, operation, inputs, detail)
                if centre and i in program.positive and result and not result.sign:
                    result = forms.positive_part(result)
                self.results[i] = result

    @property
    def bound(self) -> Form | None:
        return self.results[self.program.bound]

    @property
    def feasible(self) -> bool | None:
        """True if every point is feasible, False if none is, and else None."""
        truth = self.results[self.program.condition]
        if self.bound is None or truth is False:
            return False
        return True if truth and self.bound.total and not self.walls else None

    def open_conditions(self, position: int) -> Iterator[int]:
        """The undecided comparisons and `or`s that must all hold for this condition to hold."""
        step = self.program.steps[position]
        if self.results[position] is not None:
            return
        if step.operation == "all":
            for part in step.inputs:
                yield from self.open_conditions(part)
        elif step.operation == "any" and position in self.box.assumed:
            yield from self.open_conditions(self.box.assumed[position])
        else:
            yield position

    def gap(self, first: int, second: Any) -> Form | None:
        a = self.results[first]
        b = self.results[second] if isinstance(second, int) else self._constant((second, second))
        return a and b and forms.gap(a, b, self.offsets)

    def _run(self, i: int, operation: str, inputs: Sequence[int], detail: Any) -> Any:
        parts = [self.results[j] for j in inputs]
        if operation in ("all", "any"):
            if i in self.box.assumed:
                return self.results[self.box.assumed[i]]
            decisive = operation == "any"
            return decisive if decisive in parts else None if None in parts else not decisive
        if None in parts:
            return False if operation == "compare" else None
        method: Callable[..., Any] = getattr(self, f"_{operation}")
        return method(i, *parts) if detail is None else method(i, detail, *parts)

    def _constant(self, value: Interval) -> Form:
        return forms.constant(value, self.size)

    def _is_tie(self, gap: Form) -> bool:
        """At a point: whether the gap is 0 there or within 1e-30 of there, or is 0 all around."""
        if self.centre or not gap.total:
            return False
        steepness = max([abs(end) for slope in gap.slopes for end in slope], default=ZERO)
        width = gap.range[1] - gap.range[0]
        if width < (1e-30 if steepness.is_zero() else 1e-30 * min(steepness, arb(1e20))):
            self.ties.append(gap)
            return True
        return False

    def _side(self, switch: Switch) -> int | None:
        """The sign of a switch's gap on all of the box. If there is none, the switch is noted."""
        side = iv.sign(switch.gap.range) or self.box.facts.get(switch.position)
        if side is None and (self._is_tie(switch.gap) or switch.gap.range == NOUGHT):
            return 0
        if side is None:
            self.switches[switch.position] = switch
        return side

    def _wall(self, gap: Form, strict: bool = False) -> None:
        if gap.range[0] > ZERO or (strict and gap.range[0] >= ZERO):
            raise Empty
        if not gap.range[1] < ZERO:
            self.walls.append(gap)

    def _in_domain(self, i: int, a: Form) -> Form:
        """The argument of a log or a power, with its sign if that is known."""
        if a.sign:
            return a
        side = self._side(Switch(i, a, (self.program.steps[i].inputs[0], ZERO)))
        return a if side is None else forms.with_sign(a, side) if side else self._constant(NOUGHT)

    def _symbol(self, i: int, axis: int) -> Form:
        value = self.box.ranges[axis]
        centre = (self.centre[axis],) * 2 if self.centre else value
        return Form(value, centre, [UNIT if j == axis else NOUGHT for j in range(self.size)], 1)

    def _number(self, i: int, number: Any) -> Form:
        return self._constant(enclosed(number))

    def _negate(self, i: int, a: Form) -> Form:
        return forms.negate(a)

    def _add(self, i: int, a: Form, b: Form) -> Form:
        return forms.add(a, b, self.offsets)

    def _multiply(self, i: int, a: Form, b: Form) -> Form:
        return forms.multiply(a, b, self.offsets)

    def _exp(self, i: int, a: Form) -> Form:
        return forms.exp(a)

    def _log(self, i: int, a: Form) -> Form | None:
        return forms.log(self._in_domain(i, a))

    def _log1p(self, i: int, a: Form, excess: Form) -> Form | None:
        """log(a), where a = 1 + excess."""
        is_small = excess.sign > 0 or (excess.sign < 0 and excess.range[0] > -0.5)
        return forms.log1p(excess) if is_small else self._log(i, a)

    def _expm1(self, i: int, exponent: int, a: Form) -> Form:
        """`a` itself, which is exp(exponent) - 1, without its cancellation near 0."""
        z = self.results[exponent]
        return forms.expm1(z) if z and z.sign and z.total else a

    def _power(self, i: int, a: Form, exponent: Form) -> Form | None:
        p = exponent.range
        if p == NOUGHT:
            return self._constant(UNIT)._replace(total=a.total)
        is_polynomial = p[0] == p[1] and p[0].is_integer() and p[0] > ZERO
        return forms.power(a if is_polynomial else self._in_domain(i, a), p)

    def _varying_power(self, i: int, a: Form, exponent: Form) -> Form | None:
        a, p = self._in_domain(i, a), exponent.range
        if a.sign > 0 and (logarithm := forms.log(a)):
            return forms.exp(forms.multiply(exponent, logarithm, self.offsets))
        if p[0] == p[1] or (not self.centre and a.range == NOUGHT):
            result = forms.power(a, p) if p != NOUGHT else self._constant(UNIT)
            return result and forms.parameter(result.range, self.size, result.sign, False)._replace(
                total=result.total and exponent.total
            )
        # A negative base has a power at whole exponents only, and there it may have either sign.
        size = iv.power((ZERO, max(-a.range[0], a.range[1])), p)
        has_whole = a.range[0] < ZERO and iv.ceil(p[0]) <= p[1]
        if a.range[1] < ZERO and not has_whole:
            return None
        return forms.parameter((-size[1], size[1]) if has_whole else size, self.size, total=False)

    def _inverse_gamma(self, i: int, z: Form) -> Form:
        return special.inverse_gamma(self._in_domain(i, z))

    def _geometric(self, i: int, q: Form, n: Form, power: Form) -> Form | None:
        """`power` is q^n."""
        if q.sign > 0 and n.range[0] >= ONE:
            return special.geometric(q, n)
        above, below = (
            forms.add(self._constant(UNIT), forms.negate(a), self.offsets) for a in (power, q)
        )
        inverse = forms.power(below, (-ONE, -ONE))
        return forms.multiply(above, inverse, self.offsets) if inverse else n

    def _power_sum(self, i: int, exponent: Form, a: Form) -> Form | None:
        return special.power_sum(exponent, a)

    def _computed(self, i: int, compute: Callable[..., Any], *parts: Form) -> Form | None:
        value = special.from_signed_log(*compute(*(special.as_signed_log(a.range) for a in parts)))
        return value and forms.parameter(value, self.size)

    def _larger(self, i: int, a: Form, b: Form) -> Form:
        gap = forms.gap(a, b, self.offsets)
        if side := self.box.assumed.get(i):
            self._wall(forms.negate(gap) if side > 0 else gap)
        else:
            side = self._side(Switch(i, gap, self.program.steps[i].inputs))
        if not side:
            return forms.larger(a, b)
        return (a if side > 0 else b)._replace(total=gap.total)

    def _floor(self, i: int, a: Form) -> Form:
        low, high = iv.floor(a.range[0]), iv.floor(a.range[1])
        if a.sign < 0:
            high = min(high, -ONE)
        low, high = iv.meet((low, high), self.box.facts.get(i, iv.EVERYTHING))

        def gap(whole: Any) -> Form:
            return forms.gap(a, self._constant((whole, whole)), self.offsets)

        if i in self.box.assumed:
            least, most = self.box.assumed[i]
            if least > low:
                self._wall(forms.negate(gap(least)))
            if most < high:
                self._wall(gap(most + 1), strict=True)
            low, high = iv.meet((low, high), (least, most))
        if low > high:
            raise Empty
        if low == high or (high - low == 1 and self._is_tie(gap(high))):
            return self._constant((high, high))._replace(total=a.total)
        if high - low <= _FEW_VALUES and (high - 1).is_exact():
            whole = iv.ceil(iv.middle((low, high)))
            sides = self.program.steps[i].inputs[0], whole
            self.switches[i] = Switch(i, gap(whole), sides, ((low, whole - 1), (whole, high)))
        elif low >= 2 or high <= -3:
            return forms.add(a, forms.parameter((-ONE, ZERO), self.size, -1), self.offsets)
        return forms.parameter((low, high), self.size, total=a.total)

    def _compare(self, i: int, relation: str, a: Form, b: Form) -> bool | None:
        gap, holds = forms.gap(a, b, self.offsets), _RELATIONS[relation]
        if max(map(abs, gap.range)) < (self._slack if holds(0, 0) else min(self._slack, EQUAL)):
            return (gap.total or None) if holds(0, 0) else False
        side = self._side(Switch(i, gap, self.program.steps[i].inputs))
        low, high = gap.range
        signs = [s for s, possible in ((-1, low < 0), (0, True), (1, high > 0)) if possible]
        outcomes = {holds(s, 0) for s in (signs if side is None else [side])}
        return False if outcomes == {False} else True if outcomes == {True} and gap.total else None

"""Enclosures of the worst case of a recursion, by running it over a few long stretches of steps.

The coefficients are evaluated on each stretch as a whole. Constant ones need a single stretch, so
logs are seen. Those that vary fix a power of the scale only.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from flint import fmpq

from symrates.tripwire import sizes
from symrates.tripwire.evaluation import Evaluation
from symrates.tripwire.ranges import enclosure, extent
from symrates.tripwire.reading import STEP
from symrates.tripwire.sizes import ONE, OPEN, UNIT, ZERO, Number, Size, Unsure
from symrates.tripwire.trees import Node, Run

_LONG_STRETCHES, _FEW_STEPS = 10, 24
_HALF_TO_ONE = Size(1, -UNIT, 0)


class _Stretch(NamedTuple):
    at: Evaluation
    steps: Number
    #: The sum of 1/t over its steps, if the coefficients vary.
    harmonic: Size | None = None


class _Steps(Run):
    """From `start` at the index `first` to the index `end`. Those are its first three arguments.

    The fourth is true if the start is given exactly, and not as an upper limit.
    """

    def enclose(self, node: Node, at: Evaluation) -> Number:
        return self.states(node, at, _varies(node))[-1]

    def states(self, node: Node, at: Evaluation, varies: bool) -> list[Number]:
        """The sequence after each stretch. The first stretch is a single step."""
        start, first, end = map(at, node.args[:3])
        states = [_not_negative(start)]
        for stretch in _stretches(at, first, end, varies):
            is_exact = len(states) == 1 and bool(self.args[3])
            advance = self.exact_step if is_exact else self.advance
            states.append(_not_negative(advance(node.args[4:], states[-1], stretch)))
        return states[1:]

    def exact_step(self, parts: Sequence[Node], r: Number, step: _Stretch) -> Number:
        raise NotImplementedError

    def advance(self, parts: Sequence[Node], r: Number, stretch: _Stretch) -> Number:
        raise NotImplementedError


class Linear(_Steps):
    """r(t + 1) <= q*r(t) + b. The further arguments are q, b, 1 - q and t*(1 - q).

    The last two are written so that nothing cancels in them.
    """

    def exact_step(self, parts: Sequence[Node], r: Number, step: _Stretch) -> Number:
        q, b = map(step.at.inner, parts[:2])
        return sizes.add([sizes.product([q, r]), b])

    def advance(self, parts: Sequence[Node], r: Number, stretch: _Stretch) -> Number:
        at, count, _ = stretch
        b, loss = _not_negative(at.inner(parts[1])), at.inner(parts[2])
        if sizes.is_zero(loss):
            return sizes.add(at.compared(self, [r, sizes.product([b, count])]))
        factor = self._factor(parts, stretch)
        # What is added counts for as many steps as the factor takes to forget it.
        memory: Number = Size(1, 0, sizes.size(count).high + max(0, factor.high))
        if sign := sizes.sign_of(loss):
            spans = at.compared((self, 1), [count, sizes.power(_absolute(loss), -ONE)])
            span = sizes.product([_least(*spans), _HALF_TO_ONE])
            memory = sizes.maximum(ONE, span) if sign > 0 else sizes.product([factor, span])
        terms = [sizes.product([factor, r]), sizes.product([memory, b])]
        return sizes.add(at.compared(self, terms))

    def _factor(self, parts: Sequence[Node], stretch: _Stretch) -> Size:
        """The product of the factors q."""
        at, count, harmonic = stretch
        q, loss = at.inner(parts[0]), at.inner(parts[2])
        if sizes.sign_of(q) != 1:
            # Before a negative factor the worst sequence is 0, and q <= exp(q - 1) anyway.
            return Size(1, -OPEN, _decay([loss, count]).high)
        is_near_one = sizes.size(loss).high < -25 * UNIT
        log = sizes.log_of_sum([ONE, sizes.negative(loss)] if is_near_one else [q])
        factor = _decay([sizes.negative(log), count])
        if harmonic is None:
            return factor
        # -log(q) lies between 1 - q and (1 - q)/q, and the sum of 1/t is known well.
        q = sizes.size(sizes.add([ONE, sizes.negative(loss)]) if is_near_one else q)
        other = _decay([at.inner(parts[3]), harmonic, Size(1, min(0, -q.high), max(0, -q.low))])
        return Size(1, max(factor.low, other.low), min(factor.high, other.high))


class LinearEquation(Linear):
    """r(t + 1) = q*r(t) + b, which is also a product. A negative factor would change its sign."""

    def _factor(self, parts: Sequence[Node], stretch: _Stretch) -> Size:
        if sizes.sign_of(stretch.at.inner(parts[0])) != 1:
            raise Unsure
        return super()._factor(parts, stretch)


class Polynomial(_Steps):
    """r(t + 1) <= r(t) - c*r(t)^(1 + a) + b. The further arguments are c, a and b."""

    def exact_step(self, parts: Sequence[Node], r: Number, step: _Stretch) -> Number:
        c, a, b = self._coefficients(parts, step.at)
        return sizes.add([r, sizes.product([-ONE, c, sizes.power(r, 1 + a)]), b])

    def advance(self, parts: Sequence[Node], r: Number, stretch: _Stretch) -> Number:
        at, count, _ = stretch
        c, a, b = self._coefficients(parts, at)
        descent = sizes.power(sizes.product([c, count]), -1 / a)
        level = sizes.power(sizes.product([b, sizes.power(c, -ONE)]), 1 / (1 + a))
        reached = sizes.add(at.compared(self, [descent, level, b]))
        unchecked = sizes.add(at.compared((self, 1), [r, sizes.product([count, b])]))
        if sizes.is_zero(unchecked):
            return ZERO
        # The lesser of the two is right up to a factor that depends on a alone.
        slack = int((10 * (a + 1 / a)).ceil()) * UNIT
        least = _least(*at.compared((self, 2), [reached, unchecked]))
        return sizes.product([least, Size(1, -slack, slack)])

    @staticmethod
    def _coefficients(parts: Sequence[Node], at: Evaluation) -> tuple[Number, fmpq, Number]:
        c, a, b = map(at.inner, parts)
        if sizes.sign_of(c) != 1 or isinstance(a, Size) or a <= 0:
            raise Unsure
        return c, a, _not_negative(b)


class Least(Run):
    """The least e(t), where each step also takes off c*e(t).

    Its arguments are two linear runs: what has come in, and what a constant e = 1 has taken. The
    least of their ratios, over all steps, is the worst case.
    """

    def enclose(self, node: Node, at: Evaluation) -> Number:
        varies = any(map(_varies, node.args))
        income, spent = (run.formula.states(run, at, varies) for run in node.args)
        if {*map(sizes.sign_of, income), *map(sizes.sign_of, spent)} != {1}:
            raise Unsure
        tops, bottoms = [*map(sizes.size, income)], [*map(sizes.size, spent)]
        low = -OPEN
        if not varies:
            low = tops[-1].low - bottoms[-1].high
        elif self.args[0].args[4] == 1:
            # With the factor 1 both rise, so the ends of a stretch bound the ratio within it.
            low = min(a.low - b.high for a, b in zip([tops[0], *tops], bottoms, strict=False))
        return Size(1, low, min(a.high - b.low for a, b in zip(tops, bottoms, strict=True)))


class Provided(Run):
    """The first argument, if the runs after it can be followed: they add nothing negative."""

    def enclose(self, node: Node, at: Evaluation) -> Number:
        value, *_ = map(at, node.args)
        return value


class Divided(Run):
    """W(n) <= sum of a*W(b*n) + f(n), by the formula of Akra and Bazzi.

    The arguments are n, the base case and f, and then a and b for each part.
    """

    def enclose(self, node: Node, at: Evaluation) -> Number:
        n, base = map(at, node.args[:2])
        p = _root([*map(at, node.args[3:])])

        def scaled(u: Number) -> Number:
            return sizes.exp(sizes.product([-ONE, p, sizes.log(u)]))

        def work(u: Number) -> Number:
            f = _not_negative(at.within(STEP.name, u).inner(node.args[2]))
            return sizes.product([f, scaled(u), sizes.power(u, -ONE)])

        total = [_not_negative(base)]
        if node.args[2].number != 0:
            total.append(enclosure("Integral", work, fmpq(3), n, 0))
        slack = Size(1, -50 * UNIT, 50 * UNIT)
        return sizes.product([sizes.add(total), sizes.power(scaled(n), -ONE), slack])


def _root(numbers: Sequence[Number]) -> Size:
    """The p at which the sum of a*b^p is 1, for the numbers a, b, a, b and so on."""
    if {*map(sizes.sign_of, numbers)} != {1}:
        raise Unsure
    logs = [sizes.size(x).low / UNIT for x in numbers if _is_ordinary(sizes.size(x))]
    if len(logs) < len(numbers) or max(logs[1::2]) > -1e-3:
        raise Unsure
    low, high = -1e5, 1e5
    for _ in range(60):
        p = (low + high) / 2
        shares = (min(a + p * b, 1) for a, b in zip(logs[::2], logs[1::2], strict=True))
        low, high = (p, high) if sum(map(math.exp, shares)) > 1 else (low, p)
    if abs(p) < 1e-6:
        return Size(0, -OPEN, -12 * UNIT)
    ends = (int(math.log(abs(p) + error) * UNIT) for error in (-1e-7, 1e-7))
    return Size(1 if p > 0 else -1, *ends)


def _is_ordinary(x: Size) -> bool:
    return abs(x.low) < 20 * UNIT and x.high - x.low < UNIT // 10**12


def _varies(run: Node) -> bool:
    return any(STEP.name in coefficient.names for coefficient in run.args[4:7])


def _stretches(at: Evaluation, first: Number, end: Number, varies: bool) -> list[_Stretch]:
    within = partial(at.within, STEP.name)
    second = sizes.add([_not_negative(first), ONE])
    rest = sizes.add([end, sizes.negative(second)])
    if sizes.sign_of(rest) != 1 or sizes.size(rest).low < 0:
        raise Unsure
    if not varies:
        return [_Stretch(within(first), ONE), _Stretch(at, rest)]
    if isinstance(first, fmpq) and isinstance(rest, fmpq) and rest < _FEW_STEPS and rest.q == 1:
        return [_Stretch(within(first + k), ONE) for k in range(int(rest) + 1)]
    low, high = sizes.size(second), sizes.size(sizes.add([end, -ONE]))
    # The first and the last are short, since the answer is often settled at one of the ends.
    early, late = low.high + 50 * UNIT, high.low - 3 * UNIT
    if late - early < 100 * UNIT or sizes.is_tower(high):
        raise Unsure
    middle = (early + (late - early) * k // _LONG_STRETCHES for k in range(_LONG_STRETCHES + 1))
    stretches = [_Stretch(within(first), ONE)]
    for piece in pairwise([low.low, *middle, high.high]):
        surely = max(piece[0], low.high), min(piece[1], high.low)
        lengths = fmpq(surely[1] - surely[0], UNIT) - 1, fmpq(piece[1] - piece[0], UNIT) + 1
        harmonic = Size(1, sizes.size(lengths[0]).low, sizes.size(lengths[1]).high)
        count = extent(surely, piece, is_counted=True)
        stretches.append(_Stretch(within(Size(1, *piece)), count, harmonic))
    stretches[-1].at.leads = at.leads
    return stretches


def _decay(factors: Sequence[Number]) -> Size:
    """exp(-x), for the product x."""
    return sizes.size(sizes.exp(sizes.negative(sizes.product(factors))))


def _least(a: Number, b: Number) -> Size:
    a, b = sizes.size(a), sizes.size(b)
    return Size(1, min(a.low, b.low), min(a.high, b.high))


def _absolute(x: Number) -> Size:
    return sizes.size(x)._replace(sign=1)


def _not_negative(x: Number) -> Number:
    if sizes.sign_of(x) not in (0, 1):
        raise Unsure
    return x

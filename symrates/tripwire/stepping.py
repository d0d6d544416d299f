"""The bound at a moderate size, with its recursion run step by step.

A run builds a sequence that obeys the recursion, so the worst case is at least as bad. Most runs
are also known to be the worst.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import sympy as sp
from flint import arb

from symrates.problem.nodes import parts_of
from symrates.problem.operators import Inf, Ranged
from symrates.tripwire.balls import Balls, Exhausted
from symrates.tripwire.quadrature import NO_VALUE, summit, whole
from symrates.tripwire.reading import STEP, Recursion, put, sequences, terms_in
from symrates.tripwire.sizes import Unsure
from symrates.tripwire.solving import Limit, root
from symrates.tripwire.spares import Spares

_TERM = sp.Symbol("#term", positive=True)
_GAIN = sp.Symbol("#gain", positive=True)
#: Without a start, the first step that has a value is sought up to this index.
_LATEST_START = 8
#: The log of the largest factor by which a term is lowered.
_DEEPEST = 100


class Outcome(NamedTuple):
    value: arb
    is_worst: bool = True


def outcome(at: Balls, bound: sp.Expr, recursion: Recursion | None) -> Outcome:
    if not (terms := sequences(bound)):
        return Outcome(at(bound))
    (named, *others) = {x.func for x in terms}
    if recursion is None or others:
        raise Unsure
    if named != recursion.sequence:
        descent = _Descent(at, recursion, named)
        value, is_worst = descent.outcome(bound)
        return Outcome(value, is_worst and descent.is_worst)
    is_alone = len(terms) == 1 and not _ranges(bound)
    run = _OneStep(at, recursion, is_alone) if recursion.is_one_step else _Memory(at, recursion)
    at.sequences[named] = lambda index: run.term(_whole(index))
    value = at(bound)
    if run.is_lowered and not is_alone:
        # A term that is lowered for the sake of a later one is not at its own worst.
        return Outcome(at(bound), is_worst=False)
    return Outcome(value, run.is_worst)


def _ranges(bound: sp.Expr) -> list[Ranged]:
    return [part for part in parts_of(bound) if isinstance(part, Ranged) and sequences(part)]


def _whole(index: arb) -> int:
    if (found := whole(index)) is None:
        raise Unsure
    return found


def _term(value: arb) -> arb:
    """Without its radius, which would grow with each step."""
    if not value >= 0:
        raise Unsure
    if value.rel_accuracy_bits() < 40:
        raise Exhausted
    return value.mid()


def _spares_in(at: Balls, recursion: Recursion) -> Spares:
    """With the sides of an equation in the order in which a gain raises the next term."""
    (slack, is_equation), step = recursion.rule, recursion.linear
    is_reversed = is_equation and step is not None and step.weight.is_negative
    spares = Spares(at, -slack if is_reversed else slack, recursion.sequence)
    spares.is_worst &= not is_equation or step is not None or spares.rest == slack
    return spares


class _Run:
    def __init__(self, at: Balls, recursion: Recursion, spares: Spares) -> None:
        self._at, self._recursion, self._spares = at, recursion, spares
        self._is_worst, self.is_lowered = not recursion.is_linked, False
        self._terms: dict[int, arb] = {}
        #: 1 for a start that is an upper limit, -1 for a lower one, and 0 if it is exact.
        self._sides: set[int] = set()
        for term, line in recursion.starts.items():
            limit = Limit(at, line.slack, term)
            self._terms[_whole(at(term.args[0]))] = _term(limit())
            self._sides.add(0 if line.is_equation else 1 if limit.is_upper else -1)
        self._cap = None if recursion.cap is None else at.function(recursion.cap, [STEP])

    @property
    def is_worst(self) -> bool:
        return self._is_worst and self._spares.is_worst

    def _capped(self, index: int, value: arb) -> arb:
        return value if self._cap is None else value.min(self._cap(arb(index)))

    def _start(self, has_value: Callable[[int], bool]) -> tuple[int, arb]:
        """For a rule of one step. With no start it is some constant, or else the cap."""
        if len(self._terms) > 1:
            raise Unsure
        for index, value in self._terms.items():
            return index, _term(self._capped(index, value))
        first = next(filter(has_value, range(_LATEST_START)), None)
        if first is None:
            raise Unsure
        return first, _term(arb(0.5) if self._cap is None else self._cap(arb(first)))


class _OneStep(_Run):
    """Each term follows from the one before it, which may lie anywhere below its own limit."""

    def __init__(self, at: Balls, recursion: Recursion, is_alone: bool) -> None:
        super().__init__(at, recursion, _spares_in(at, recursion))
        self._is_alone, sequence = is_alone, recursion.sequence
        slack = put(self._spares.rest, sequence(STEP), _TERM) + _GAIN
        self._limit = Limit(at, slack, sequence(STEP + 1), [STEP, _TERM, _GAIN])
        self._first, start = self._start(lambda t: self._step(t, arb(0.5)) > 0)
        self._last, self._terms = self._first, {self._first: start}

    def term(self, index: int) -> arb:
        while self._last < index:
            self._terms[self._last + 1] = _term(self._capped(self._last + 1, self._next()))
            self._last += 1
        return self._terms.get(index, NO_VALUE)

    def _step(self, t: int, term: arb) -> arb:
        return self._limit(arb(t), term, self._spares.gain(t))

    def _next(self) -> arb:
        t, top = self._last, self._terms[self._last]
        value = self._step(t, top)
        if self._recursion.rule.is_equation:
            return value
        if (-1 if self._limit.is_upper else 1) in self._sides:
            raise Unsure
        is_fixed = self._last == self._first and 0 in self._sides
        if is_fixed or not self._limit.is_upper or top == 0 or value > self._step(t, top * 0.99):
            return value

        def gain(log: float) -> arb:
            """If the bound names several terms, both this one and the next may count."""
            x = top * arb(log).exp()
            return self._step(t, x) * (1 if self._is_alone else x)

        self._terms[self._last] = lower = (top * arb(summit(gain, -_DEEPEST, 0)).exp()).mid()
        self.is_lowered = True
        # A start that is not given might as well come after this step.
        self._is_worst &= bool(self._sides)
        return self._step(t, lower)


class _Missing(Exception):
    """An earlier term is needed first."""


class _Memory(_Run):
    """Each term rises with several earlier ones. An index that is not whole is rounded down."""

    def __init__(self, at: Balls, recursion: Recursion) -> None:
        super().__init__(at, recursion, _spares_in(at, recursion))
        slack = self._spares.rest + _GAIN
        at.sequences[recursion.sequence] = self._earlier
        self._step = Limit(at, slack, recursion.sequence(STEP + 1), [STEP, _GAIN])
        self._bases = dict(self._terms)
        self._first = max(self._bases) + 1 if self._bases else _whole(at(recursion.first))
        # Python's own stack would be too short.
        self._pending: list[int] = []

    def term(self, index: int) -> arb:
        self._pending = [] if index in self._terms else [index]
        while self._pending:
            try:
                self._terms[self._pending[-1]] = self._next(self._pending[-1])
                self._pending.pop()
            except _Missing as missing:
                self._pending += missing.args
        return self._terms[index]

    def _earlier(self, index: arb) -> arb:
        if not 0 <= (k := _whole(index)) < self._pending[-1]:
            return NO_VALUE
        if k not in self._terms:
            raise _Missing(k)
        return self._terms[k]

    def _next(self, index: int) -> arb:
        t = index - 1
        value = self._step(arb(t), self._spares.gain(t)) if index >= self._first else NO_VALUE
        if value.is_finite() or index > _LATEST_START:
            return _term(self._capped(index, value))
        # A base case that is not given is like those that are. If they differ, it is the least.
        bases = [*self._bases.values()] or [arb(1)]
        self._is_worst &= min(bases) == max(bases) > 0
        return min(bases)


class _Descent(_Run):
    """Each step also takes off a term of the sequence that the bound names.

    The first sequence is a stock. It is spent at one level throughout, which is the worst for a
    least term; or else as soon as possible, or as late.
    """

    def __init__(self, at: Balls, recursion: Recursion, named: type) -> None:
        self._named, step = named, recursion.linear
        drawn = {x for x in sequences(recursion.rule.slack) if x.func == named}
        if step is None or recursion.rule.is_equation or len(drawn) != 1:
            raise Unsure
        taken = sp.Add(*(key * coefficient for key, coefficient in step.taken.items()))
        super().__init__(at, recursion, Spares(at, -taken, named))
        if -1 in self._sides or any(x.func == recursion.sequence for x in sequences(taken)):
            raise Unsure
        (term,), taken = drawn, -self._spares.rest
        self._shift = _whole(at(term.args[0] - STEP))
        self._prices = [
            at.function(put(key * coefficient, term, _TERM), [STEP, _TERM])
            for key, coefficient in terms_in(taken, sequences).items()
        ]
        self._bought = Limit(at, _TERM - taken, term, [STEP, _TERM])
        self._parts = [at.function(part, [STEP]) for part in (step.q, step.b, step.weight)]
        self._power = at(step.power)
        self._first, start = self._start(self._has_value)
        self._stock = start**self._power

    def _has_value(self, t: int) -> bool:
        values = [*(x(arb(t), arb(1)) for x in self._prices), *(x(arb(t)) for x in self._parts)]
        return all(value.is_finite() for value in (*values, self._spares.gain(t)))

    def outcome(self, bound: sp.Expr) -> Outcome:
        named: defaultdict[int, arb] = defaultdict(lambda: arb(1))
        self._with(bound, named.__getitem__)
        asked = set(named)
        if not asked or max(asked) < self._first:
            raise Unsure
        if max(asked) > self._at.allowance:
            raise Exhausted
        steps = [(t, *self._coefficients(t)) for t in range(self._first, max(asked) + 1)]
        is_falling = self._named in self._recursion.falling
        values = []
        if self._cap is None:
            level = self._level(steps, {t for t, _, _ in steps} if is_falling else asked)
            values.append(self._with(bound, lambda _: level))
            if len(sequences(bound)) == 1 and all(map(_is_least_term, _ranges(bound))):
                return Outcome(values[0], bool(self._sides) or all(q > 0 for _, q, _ in steps))
        for hoards in () if is_falling else (False, True):
            spent = defaultdict(arb, self._spent(steps, asked, hoards))
            values.append(self._with(bound, spent.__getitem__))
        return Outcome(max(values, default=NO_VALUE, key=arb.mid), is_worst=False)

    def _with(self, bound: sp.Expr, term: Callable[[int], arb]) -> arb:
        """The bound, where each step takes off the given term."""
        self._at.sequences[self._named] = lambda index: term(_whole(index) - self._shift)
        return self._at(bound)

    def _coefficients(self, t: int) -> tuple[arb, arb]:
        q, b, weight = [part(arb(t)) for part in self._parts]
        is_free = t > self._first or 0 not in self._sides
        if not (weight > 0 and b >= 0 and (is_free or q >= 0)):
            raise Unsure
        # Before a negative factor the stock is best emptied.
        return q.max(0), b + self._spares.gain(t)

    def _level(self, steps: list[tuple[int, arb, arb]], asked: set[int]) -> arb:
        def overdraft(level: arb) -> arb:
            """The log of the largest ratio of what has been spent to what has come in."""
            income, spent, worst = self._stock, arb(0), arb(0)
            for t, q, b in steps:
                income, spent = q * income + b, q * spent
                for price in (part(arb(t), level) for part in self._prices if t in asked):
                    if price >= 0:
                        spent += price
                    elif price < 0 and len(self._prices) > 1:
                        # Where a part is added, a term above the level may cost less.
                        income, self._is_worst = income - price, False
                    else:
                        raise Unsure
                worst = worst.max(spent / income) if t in asked else worst
            return worst.log()

        return arb(root(overdraft, 0.0, stride=8)).exp()

    def _spent(
        self, steps: list[tuple[int, arb, arb]], asked: set[int], hoards: bool
    ) -> Iterator[tuple[int, arb]]:
        stock, last = self._stock, steps[-1][0]
        for t, q, b in steps:
            stock = (q * stock + b).mid()
            kept = stock if t not in asked or (hoards and t < last) else arb(0)
            if self._cap is not None:
                kept = kept.min(self._cap(arb(t + 1)) ** self._power).mid()
            if t in asked and stock > kept:
                yield t, self._bought(arb(t), stock - kept)
            stock = kept


def _is_least_term(tree: Ranged) -> bool:
    """Whether it is an infimum whose body knows the index only through the term."""
    (term,) = sequences(tree)
    return isinstance(tree, Inf) and not put(tree.body, term, _TERM).has(tree.index)

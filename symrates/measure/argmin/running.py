"""Run a recursion step by step, in floats."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp

from symrates.errors import Undecided
from symrates.measure.argmin.logspace import Signed, from_real
from symrates.measure.argmin.quadrature import ZERO, Formula, nearly_whole, supremum
from symrates.measure.argmin.special import SignedLog, computed

if TYPE_CHECKING:
    from symrates.measure.argmin.lowering import Lowering
    from symrates.measure.argmin.recursion import Recursion

MOST_STEPS = 10**7
#: Steps are taken in blocks of at most this many.
_BLOCK = 2**15
#: A step is taken to rise with r if it is no larger at these shares of r.
_SHARES = np.array([0, 0.01, 0.2, 0.4, 0.6, 0.8, 0.95, 0.999])[:, None]
_SCALAR: dict[type, Callable[..., float]] = {
    sp.Add: operator.add,
    sp.Mul: operator.mul,
    sp.Pow: math.pow,
    sp.Min: min,
    sp.Max: max,
    sp.exp: math.exp,
    sp.log: math.log,
    sp.floor: math.floor,
    sp.ceiling: math.ceil,
}


def as_computed(recursion: Recursion, lowering: Lowering, steps: sp.Expr) -> sp.Expr:
    """The worst term after some steps, as a function of them, of the start and of the tuning."""
    if (lowering.number(steps) or 0) > MOST_STEPS:
        raise Undecided(
            f"this recursion has no closed form here, and optimize runs at most {MOST_STEPS:,} "
            "steps; derive may give its rate"
        )
    runner = _Runner(recursion, lowering)
    return computed(runner.term, [steps, lowering(recursion.start), *runner.symbols])


class _Runner:
    def __init__(self, recursion: Recursion, lowering: Lowering) -> None:
        self.recursion = recursion
        step = recursion.step.xreplace({recursion.spent: sp.S.Zero})
        self.step = Formula(lowering(step), lowering.values, lowering.clock)
        self.slope = None
        if not recursion.slope.has(recursion.now):
            self.slope = Formula(lowering(recursion.slope), lowering.values, lowering.clock)
        self.symbols = sorted(
            step.free_symbols - {recursion.t, recursion.now, *lowering.values}, key=str
        )
        #: The last run: its start and tuning, and the log of each term.
        self._arguments: tuple[SignedLog, ...] = ()
        self._logs = np.zeros(0)

    def term(self, steps: SignedLog, *arguments: SignedLog) -> SignedLog:
        with np.errstate(all="ignore"):
            count = nearly_whole(Signed(*steps))
            if not 0 <= count <= MOST_STEPS or arguments[0][0] < 0:
                return 1.0, math.nan
            if arguments != self._arguments or count > len(self._logs) - 1:
                # A sum asks for one term after another.
                ahead = 2 if arguments == self._arguments else 1
                self._logs = self._run(math.ceil(count) * ahead, *arguments)
                self._arguments = arguments
        # Between whole numbers of steps, the search is shown a line.
        before, share = math.floor(count), count % 1
        after = self._logs[before + 1] * share if share else 0
        return 1.0, float(self._logs[before] * (1 - share) + after)

    def _run(self, count: int, start: SignedLog, *tuning: SignedLog) -> Any:
        known = {x: Signed(*value) for x, value in zip(self.symbols, tuning, strict=True)}
        logs, done, size = np.full(count + 1, start[1]), 0, _BLOCK
        if count and self.recursion.starts_exactly:
            logs[1], done = self._after_the_start(known, start[1]), 1
        while done < count:
            times = int(self.recursion.first) + np.arange(done, min(done + size, count))
            block = self._linear(known, times, logs[done])
            if block is None:
                block = self._general(known, times, logs[done])
            logs[done + 1 : done + 1 + len(block)] = block
            done, size = done + len(block), min(4 * len(block), _BLOCK)
            is_fixed = (
                not self.step.tree.has(self.recursion.t)
                and abs(logs[done] - logs[done - 1]) < 1e-15
            )
            if is_fixed or not logs[done] < np.inf:
                logs[done:] = logs[done]
                break
        return logs

    def _after_the_start(self, known: dict, start: float) -> float:
        """A start that is given with `=` may not lie under its bound, as later terms may."""
        first = from_real(np.array([int(self.recursion.first)]))
        now = Signed(1.0, np.array([start]))
        after = self.step.at({**known, self.recursion.t: first, self.recursion.now: now})
        return after.log[0] if after.sign[0] > 0 or after.log[0] == -np.inf else np.nan

    def _linear(self, known: dict, times: Any, start: float) -> Any:
        """All steps at once, by the sum of each offset times the product of the later slopes."""
        if self.slope is None:
            return None
        known = {**known, self.recursion.t: from_real(times), self.recursion.now: ZERO}
        slope, offset = self.slope.at(known), self.step.at(known)
        if np.any(offset.sign < 0) or (self.recursion.is_equality and np.any(slope.sign < 0)):
            return None
        products = np.cumsum(np.maximum(np.where(slope.sign < 0, -np.inf, slope.log), -1000))
        return products + np.logaddexp.accumulate(np.append(start, offset.log - products))[1:]

    def _general(self, known: dict, times: Any, start: float) -> Any:
        """Steps up to the first at which a smaller term would have done worse."""
        t, now = self.recursion.t, self.recursion.now
        step = self._scalar(self.step.tree, {**known, t: from_real(times)})
        terms = [float(np.exp(start))]
        try:
            for k in range(len(times)):
                terms.append(step(terms[-1], k))
                if not 1e-300 < terms[-1] < 1e300:
                    break
        except (ArithmeticError, ValueError):
            pass
        before = from_real(np.array(terms[: len(times)]))
        times = from_real(times[: len(before.log)])
        # Once more in logs, which have no overflow.
        after = self.step.at(
            {**known, t: times, now: Signed(1.0, np.append(start, before.log[1:]))}
        )
        good = (after.sign > 0) & (np.abs(after.log) < 690) & (len(terms) > 1)
        if not self.recursion.is_equality:
            smaller = self.step.at({**known, t: times, now: from_real(_SHARES * before.real())})
            good &= ~np.any((smaller.sign > 0) & (smaller.log > after.log + 1e-12), axis=0)
        count = len(good) if good.all() else int(good.argmin())
        if count:
            return after.log[:count]
        first = Signed(after.sign[0], after.log[0])
        if not self.recursion.is_equality:
            known = {**known, t: Signed(times.sign[0], times.log[0])}
            first = supremum(lambda r: self.step.at({**known, now: r}), ZERO, Signed(1.0, start))
        return [first.log if first.sign > 0 or first.log == -np.inf else np.nan]

    def _scalar(self, tree: sp.Expr, known: dict) -> Callable[[float, int], float]:
        """The step as a function of the term and of the position in the block."""
        if tree == self.recursion.now:
            return lambda r, k: r
        if not tree.has(self.recursion.now):
            values = self.step.at(known, tree).real().tolist()
            return lambda r, k: values[k]
        if tree.func not in _SCALAR:
            raise Undecided(
                "optimize cannot run a recursion with a term under a sum or a factorial"
            )
        operation, parts = _SCALAR[tree.func], [self._scalar(part, known) for part in tree.args]
        if len(parts) == 1:
            return lambda r, k: operation(parts[0](r, k))
        return reduce(partial(_combined, operation), parts)


def _combined(
    operation: Callable, first: Callable, second: Callable
) -> Callable[[float, int], float]:
    return lambda r, k: operation(first(r, k), second(r, k))

"""One case on one path, with enclosures at huge sizes.

A suspicion at the largest scale must recur at two smaller ones, for a small and a huge constant C
in the tuning, and no term may be catching up with another on the way.
"""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import sympy as sp
from flint import fmpq

from symrates.problem.model import Problem
from symrates.tripwire import sizes
from symrates.tripwire.evaluation import Evaluation, diverges, holds, ratio, settled_side, shrinking
from symrates.tripwire.paths import POWERS, Growth, Path, values_at
from symrates.tripwire.sizes import ONE, OPEN, NoValue, Size, Unsure
from symrates.tripwire.trees import Node, tree_of

if TYPE_CHECKING:
    from symrates.results import Case

#: Values of log(n). At these, a power of log(n) outweighs any constant.
SCALES = (1 << 1000, 1 << 2000, 1 << 4000)
#: For rates such as 2^n, whose logs are out of reach at the scales above.
_MODEST_SCALES = (2000, 4000, 8000)
#: Values of the constant C that a tuning may need to be large.
_CONSTANTS = (1 << 20, 1 << 400)
#: A rival tuning differs from the reported one by such a factor, or its inverse. The constant
#: step can gain a growing factor only in an exponent.
_LOG_STEP, _CONSTANT_STEP = Growth(log_power=fmpq(1, 2)), Growth(fmpq(9, 8))
_SHARP_STEPS = _CONSTANT_STEP, Growth(fmpq(129, 128))
_GUESSES = [Growth(), Growth(fmpq(3)), Growth(fmpq(1, 3)), *POWERS]
#: The side of its right member on which the left one breaks an inequality.
_EXCEEDED = {"LessThan": 1, "StrictLessThan": 1, "GreaterThan": -1, "StrictGreaterThan": -1}

FALLS_SHORT = "the bound at {} does not reach the rate"
BEATS = "the bound with {} beats the rate"

#: Looks at one tuning along growing scales, and says what is wrong there.
Test = Callable[[Sequence[Evaluation]], str | None]


@dataclass
class Trial:
    """One case on one path."""

    problem: Problem
    case: Case
    formulas: Sequence[Node]
    region: Sequence[Node]
    path: Path
    scales: Sequence[int] = SCALES

    def __post_init__(self) -> None:
        self.maximising = self.problem.goal == "max"
        self._is_relaxed = self.case.up_to_constants or bool(self.problem.hidden)
        self._bound, *self._require = self.formulas
        self._rate = tree_of(sp.nan if self.case.rate is None else self.case.rate)
        self._starts: dict[tuple[int, int], Evaluation] = {}

    def faults(self, rng: random.Random) -> Iterator[str | None]:
        """The outcome of each test in turn."""
        names = [x.name for x in self.problem.tune]
        if self.case.outcome == "infeasible":
            orders = {x: rng.sample(_GUESSES, len(_GUESSES)) for x in names}
            for i in range(len(_GUESSES)):
                yield self._confirmed(self._feasible, {x: orders[x][i] for x in names})
            return
        if self.case.rate is None:
            yield self._confirmed(self._stays_bounded, {})
            return
        yield self._confirmed(self._falls_short, {})
        # Where logs were dropped from the input, a rival may gain a log without a fault.
        if self.case.optimal and not self.problem.up_to_logs:
            yield self._confirmed(partial(self._beats, is_own=True), {})
            is_fine = not self._bound.in_exponents.isdisjoint(names)
            for moves in _moves(names, (_LOG_STEP, _CONSTANT_STEP)[: 1 + is_fine], rng):
                yield self._confirmed(self._beats, moves)
        if self.scales is SCALES and self._rate_is_tower():
            yield from replace(self, scales=_MODEST_SCALES).faults(rng)

    def fault_at_the_tuning(self, test: Test) -> str | None:
        return None if self.case.rate is None else self._confirmed(test, {})

    def sharp_faults(self, rng: random.Random) -> Iterator[str | None]:
        """The same for a case whose rate and tuning carry their sharp constants."""
        yield self._confirmed(self._misses_constant, {})
        for moves in _moves([x.name for x in self.problem.tune], _SHARP_STEPS, rng):
            yield self._confirmed(self._beats_constant, moves)

    def encloses_bound(self) -> bool:
        """Whether the bound at the tuning is known to within a small power of the scale."""
        try:
            value = self._at(self.scales[-1], _CONSTANTS[0], {}, record=False)(self._bound)
        except ArithmeticError:
            return False
        _, low, high = sizes.size(ONE if sizes.is_zero(value) else value)
        return high - low < self.scales[-1] * sizes.UNIT // 3

    def allows(self, moves: Path) -> bool:
        """Whether a rival tuning surely meets `require` at large scales."""
        along = [self._at(log_n, _CONSTANTS[0], moves, record=False) for log_n in self.scales]
        return bool(self._allowed(along))

    def _rate_is_tower(self) -> bool:
        try:
            at = self._at(self.scales[-1], _CONSTANTS[0], {}, record=False)
            return sizes.is_tower(at(self._rate))
        except ArithmeticError:
            return False

    def _start(self, log_n: int, constant: int, record: bool) -> Evaluation:
        """The evaluation at the reported tuning. A tuning that has no value counts as 0."""
        at = Evaluation(values_at(self.path, log_n), record)
        if self.case.outcome == "infeasible":
            at.values |= {x.name: ONE for x in self.problem.tune}
        for x, tuning in self.case.tuning.items():
            try:
                factors = [at(tree_of(tuning.order))]
                if tuning.rescaling is not None:
                    log = sizes.product([at(tree_of(tuning.rescaling)), sizes.log(fmpq(constant))])
                    factors.append(sizes.exp(log))
                at.values[x.name] = sizes.product(factors)
            except NoValue:
                at.values[x.name] = sizes.ZERO
            except Unsure:
                pass
        return at

    def _at(self, log_n: int, constant: int, moves: Path, record: bool) -> Evaluation:
        if record:
            start = self._start(log_n, constant, record)
        elif (start := self._starts.get((log_n, constant))) is None:  # type: ignore[assignment]
            start = self._starts[log_n, constant] = self._start(log_n, constant, record)
        moved = {
            name: sizes.product([start.values[name], move.at(log_n)])
            for name, move in moves.items()
            if name in start.values
        }
        return start.changed(moved) if moved else start

    def _confirmed(self, test: Test, moves: Path) -> str | None:
        fault = _run(test, [self._at(self.scales[-1], _CONSTANTS[0], moves, record=False)])
        if fault is None:
            return None
        rescaled = any(tuning.rescaling is not None for tuning in self.case.tuning.values())
        runs = []
        for constant in _CONSTANTS[: 1 + rescaled]:
            along = [self._at(log_n, constant, moves, record=True) for log_n in self.scales]
            if not all(holds(part, along) for part in self.region) or _run(test, along) != fault:
                return None
            if any(itertools.starmap(shrinking, itertools.pairwise(along))):
                return None
            runs.append(along)
        # A still larger C may cure the fault, unless the scale undoes what C gains.
        if shrinking(runs[0][-1], runs[-1][-1]) - shrinking(runs[0][-1], runs[0][0]):
            return None
        return self.sentence(fault, moves)

    def sentence(self, fault: str, moves: Path) -> str:
        scale = self.problem.scale
        n = (scale if scale and scale.is_Symbol else self.problem.fresh_symbol("n", "N", "s")).name
        sign = "=" if self.case.outcome == "infeasible" else "times"
        how = ", ".join(f"{x} {sign} {move.text(n)}" for x, move in moves.items())
        where = ", ".join(f"{x} = {value.text(n)}" for x, value in self.path.items() if x != n)
        return f"{fault.format(how or 'the tuning')} as {n} grows" + f", at {where}" * bool(where)

    def _allowed(self, along: Sequence[Evaluation], relaxed: bool = False) -> bool | None:
        """Whether the tuning is positive and meets `require`."""
        parts = [holds(side, along, relaxed) for side in self._require]
        for x in self.problem.tune:
            signs = {
                sizes.sign_of(at.values[x.name]) if x.name in at.values else None for at in along
            }
            parts.append(True if signs == {1} else False if signs <= {0, -1} else None)
        return False if False in parts else None if None in parts else True

    def _undefined(self, along: Sequence[Evaluation]) -> int:
        """At how many of the scales the bound has no value."""
        count = 0
        for at in along:
            try:
                at(self._bound)
            except NoValue:
                count += 1
        return count

    def _ahead(self, along: Sequence[Evaluation], bound_above: bool) -> bool:
        """Whether the bound lies above the rate, or below it, by a growing factor."""
        bounds, rates = [at(self._bound) for at in along], [at(self._rate) for at in along]
        if {*map(sizes.sign_of, rates)} != {1}:
            return False
        signs = {*map(sizes.sign_of, bounds)}
        if signs != {1}:
            return signs <= {0, -1} and not bound_above
        pairs = zip(*((bounds, rates) if bound_above else (rates, bounds)), strict=True)
        return diverges([ratio(sizes.size(a), sizes.size(b)) for a, b in pairs])

    def _falls_short(self, along: Sequence[Evaluation]) -> str | None:
        if self._allowed(along, self._is_relaxed) is False:
            return "{} is not feasible"
        if self._undefined(along) == len(along):
            return "the bound has no value at {}"
        if not self.problem.up_to_logs and self._ahead(along, not self.maximising):
            return FALLS_SHORT
        return None

    def _beats(self, along: Sequence[Evaluation], is_own: bool = False) -> str | None:
        # A tuning at which a sum diverges is not feasible.
        if not self._ahead(along, self.maximising) or along[-1].may_diverge():
            return None
        # The case's own tuning is said to be feasible, so it is at fault either way.
        is_claimed = is_own and not self._is_relaxed
        allowed = self._allowed(along)
        return BEATS if allowed or (allowed is None and is_claimed) else None

    def _misses_constant(self, along: Sequence[Evaluation]) -> str | None:
        # A condition that binds is met only in the limit, so it must be missed by a fixed factor.
        limits = (x for side in self._require for x in side.conjuncts if x.kind in _EXCEEDED)
        if any(settled_side(x.args[0], x.args[1], along) == _EXCEEDED[x.kind] for x in limits):
            return "{} is not feasible"
        if settled_side(self._bound, self._rate, along):
            return "the bound at {} has another constant than the rate"
        return None

    def _beats_constant(self, along: Sequence[Evaluation]) -> str | None:
        if settled_side(self._bound, self._rate, along) == -1 and self._allowed(along):
            return BEATS
        return None

    def _stays_bounded(self, along: Sequence[Evaluation]) -> str | None:
        """An infimum of 0, or an infinite supremum, against all tunings at once."""
        is_vanishing = self.case.outcome == "vanishing"
        anything = {x.name: Size(1, -OPEN, OPEN) for x in self.problem.tune}
        for value in (at.changed(anything)(self._bound) for at in along):
            if sizes.sign_of(value) != 1:
                return None
            _, low, high = sizes.size(value)
            if sizes.is_tower(Size(1, low, 0) if is_vanishing else Size(1, 0, high)):
                return None
        return f"no tuning takes the bound to {'0' if is_vanishing else 'infinity'}"

    def _feasible(self, along: Sequence[Evaluation]) -> str | None:
        if any(formula.has_range for formula in self.formulas):
            return None  # it may diverge, which an enclosure does not show
        if self._allowed(along) and not self._undefined(along):
            return "{} is feasible"
        return None


def _run(test: Test, along: Sequence[Evaluation]) -> str | None:
    try:
        return test(along)
    except (NoValue, Unsure):
        return None


def _moves(names: Sequence[str], steps: Sequence[Growth], rng: random.Random) -> Iterator[Path]:
    """Each symbol alone up and down, and all of them at once in a few directions."""
    for step in steps:
        back = Growth(1 / step.factor, -step.power, -step.log_power)
        for name in names:
            yield {name: step}
            yield {name: back}
        for _ in range(2 * (len(names) > 1)):
            yield {name: rng.choice((step, back)) for name in names}

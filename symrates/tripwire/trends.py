"""One case on one path at moderate sizes, where its sums are added up and its recursion is run.

The sizes are doubled for as long as the bound drifts away from the rate. drifts.py says whether
it will go on doing so.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations, islice, product

import sympy as sp
from flint import arb, fmpq
from sympy.core.function import AppliedUndef

from symrates.precision import precision
from symrates.problem.counts import counts
from symrates.problem.model import Problem
from symrates.problem.nodes import exponents_in, parts_of, symbols_in
from symrates.problem.operators import Ranged
from symrates.tripwire import drifts
from symrates.tripwire.balls import BITS, Balls, Exhausted, log_of
from symrates.tripwire.drifts import LEAST_POWER, Sample
from symrates.tripwire.paths import NEAR_ONE, Growth, Path, distinct_paths
from symrates.tripwire.reading import Reading, sequences
from symrates.tripwire.sizes import Unsure
from symrates.tripwire.solving import root
from symrates.tripwire.stepping import outcome
from symrates.tripwire.trees import Node
from symrates.tripwire.trial import BEATS, FALLS_SHORT, SCALES, Trial

#: The sizes are 2 to these powers. Only what needs few evaluations gets to the later ones.
_DOUBLINGS = (*range(4, 15), 20, 28, 38, 50, 64)
#: After so many evaluations no further size is begun: for a faint drift, a clear one, and one that
#: is also steady. Right answers seldom have the last kind.
_CURSORY, _PATIENT, _THOROUGH = 4_000, 12_000, 60_000
#: A right rate may be off by exp(_ALWAYS), times the constant farthest from 1 to the power
#: _AMPLIFIED. A drift that exceeds this by exp(_SPARE) need not be followed any further.
_ALWAYS, _AMPLIFIED, _SPARE = 6, 3, 2
#: A constant whose log is larger may hide a term until sizes that are out of reach. So may an
#: exponent with a larger denominator, as in `prod(1 + t^(-51/50), ..)`.
_TAME, _FINEST = math.log(50), 6
#: Values of the constant C that a tuning may need to be large.
_CONSTANTS = 4, 16
_RIVALS = Growth(power=fmpq(1, 2)), Growth(power=fmpq(-1, 2))


def near_paths(problem: Problem, region: Sequence[Node], rng: random.Random) -> Iterator[Path]:
    """Paths with constants near 1. Equations that no such numbers meet are solved numerically."""
    count, parts = 3 if problem.keep else 1, [x for part in region for x in part.conjuncts]
    ones = {x.name: Growth() for x in problem.constants}

    def drawn(conditions: Sequence[Node]) -> Iterator[Path]:
        return distinct_paths(problem, conditions, SCALES[-1], rng, [ones] * 5, NEAR_ONE)

    if paths := [*islice(drawn(parts), count)]:
        return iter(paths)
    equations = [x.formula for x in parts if x.kind == "Equality"]
    near = drawn([x for x in parts if x.kind != "Equality"]) if equations else ()
    return islice(filter(None, (_solved(problem, path, equations) for path in near)), count)


def _solved(problem: Problem, path: Path, equations: Sequence[sp.Basic]) -> Path | None:
    """The path with one constant moved, so that the equations hold."""
    sides = equations[0].lhs - equations[0].rhs
    movable = [x for x in sorted(symbols_in(sides), key=str) if not path[x.name].power]
    for x, sign in product(movable, (1, -1)):
        with precision(BITS), suppress(Unsure):
            at = Balls(_values(problem, path, 1), _CURSORY)
            log = root(at.function(sign * sides, [x]), log_of(at(x)))
            at.values[x] = arb(log).exp()
            if abs(log) < _TAME and not any(map(at.fails, equations)):
                return {**path, x.name: Growth(fmpq(*math.exp(log).as_integer_ratio()))}
    return None


class Trend:
    def __init__(self, trial: Trial, reading: Reading) -> None:
        self._trial, self._reading = trial, reading
        self._problem, self._case = trial.problem, trial.case
        self._counts = [x for x in counts(trial.problem) if trial.path[x.name].is_count]

    def faults(self) -> Iterator[str | None]:
        """The outcome of each test in turn."""
        yield self._fault({}, (1, -1) if self._case.optimal else (1,))
        if self._case.optimal and not self._drops_sequence():
            for moves in ({x.name: step} for x in self._problem.tune for step in _RIVALS):
                if self._trial.allows(moves):
                    yield self._fault(moves, (-1,))

    def _drops_sequence(self) -> bool:
        """A term that is taken off and not named counts as 0, but a rival may add it instead."""
        (bound, *_), recursion = self._reading
        if recursion is None:
            return False
        kept = {recursion.sequence, *(x.func for x in sequences(bound))}
        return any(x.func not in kept for x in sequences(recursion.rule.slack))

    def _fault(self, moves: Path, sides: Sequence[int]) -> str | None:
        power = self._power(moves, sides, _CONSTANTS[0])
        if not power:
            return None
        # A larger C may cure the fault, unless it makes no difference.
        is_rescaled = any(tuning.rescaling is not None for tuning in self._case.tuning.values())
        if is_rescaled and abs(self._power(moves, sides, _CONSTANTS[1]) / power - 1) > 0.1:
            return None
        return self._trial.sentence(FALLS_SHORT if power > 0 else BEATS, moves)

    def _power(self, moves: Path, sides: Sequence[int], constant: int) -> float:
        """The power by which the bound is surely worse than the rate, or better. Otherwise 0."""
        samples: list[Sample] = []
        work, budget = 0, _CURSORY
        for doublings in _DOUBLINGS:
            with precision(BITS):
                at = Balls(_values(self._problem, self._trial.path, doublings), 4 * budget)
                try:
                    samples.append(self._sample(at, doublings, moves, constant))
                except Exhausted:
                    break
                except Unsure:
                    # The conditions may hold only from some size on.
                    if samples or doublings > 8:
                        return 0
            work += 4 * budget - at.allowance
            if len(samples) < 2:
                continue
            power = drifts.latest_power(samples)
            if abs(power) < LEAST_POWER / 2 or math.copysign(1, power) not in sides:
                return 0
            if math.isinf(self._largest_limit):
                return 0
            is_steady = drifts.is_steady(samples)
            budget = _CURSORY if abs(power) < LEAST_POWER else _THOROUGH if is_steady else _PATIENT
            if work > budget or self._lasting(samples, _SPARE):
                break
        return self._lasting(samples)

    def _lasting(self, samples: Sequence[Sample], spare: float = 0) -> float:
        power, limit = drifts.outlook(samples)
        return power if power and limit > self._largest_limit + spare else 0

    def _sample(self, at: Balls, doublings: int, moves: Path, constant: int) -> Sample:
        problem, case, (bound, *require) = self._problem, self._case, self._reading.formulas
        at.values |= {x: (at(x).mid() + 0.5).floor() for x in self._counts}
        for x in problem.tune:
            tuning, move = case.tuning[x], moves.get(x.name, Growth())
            factor = arb(constant) ** at(tuning.rescaling or sp.S.Zero)
            at.values[x] = at(tuning.order) * factor * _value(move, arb(2) ** doublings)
        conditions = [case.when, *(fact.value for fact in problem.assume)]
        if any(map(at.fails, conditions + [x for x in require if not sequences(x)])):
            raise Unsure
        rate, (value, is_worst) = at(case.rate), outcome(at, bound, self._reading.recursion)
        if not (value.is_finite() and rate.is_finite()) or value <= 0 or rate <= 0:
            raise Unsure
        if min(value.rel_accuracy_bits(), rate.rel_accuracy_bits()) < 2:
            raise Exhausted
        drift = log_of(value / rate) * (-1 if self._trial.maximising else 1)
        leads = {
            (switch, i, j): lead
            for switch, members in at.switches.items()
            for (i, a), (j, b) in combinations(enumerate(members), 2)
            if math.isfinite(lead := log_of(a / b))
        }
        return Sample(doublings * math.log(2), log_of(rate), drift, is_worst, leads)

    @cached_property
    def _largest_limit(self) -> float:
        """The log of the largest constant by which a right rate may differ from the bound."""
        path, case = self._trial.path, self._case
        stated = [formula.value for formula in self._problem.stated]
        formulas = (*stated, case.rate, *(tuning.order for tuning in case.tuning.values()))
        with precision(BITS):
            values = _values(self._problem, path, 1)
            at = Balls({x: v for x, v in values.items() if not path[x.name].power}, _CURSORY)

            def constants(trees: Sequence[sp.Basic]) -> list[arb]:
                plain = (
                    x for x in trees if isinstance(x, sp.Expr) and not x.has(AppliedUndef, Ranged)
                )
                return [x for x in map(at, plain) if x.is_finite() and x != 0]

            exponents = [float(x) for formula in stated for x in constants(exponents_in(formula))]
            numbers = []
            for part in (part for formula in formulas for part in parts_of(formula)):
                own = constants([part.base] if part.is_Pow else part.args)
                numbers += [math.prod(own, start=arb(1))] if part.is_Mul else own
            farthest = max((abs(log_of(abs(x))) for x in numbers), default=0)
        is_plain = all(abs(x) <= _FINEST and _is_simple(x) for x in exponents)
        return _ALWAYS + _AMPLIFIED * farthest if is_plain and farthest < _TAME else math.inf


def _is_simple(exponent: float) -> bool:
    return any(abs(k * exponent - round(k * exponent)) < 1e-9 for k in range(1, _FINEST + 1))


def _values(problem: Problem, path: Path, doublings: int) -> dict[sp.Basic, arb]:
    values = {name: _value(growth, arb(2) ** doublings) for name, growth in path.items()}
    return {problem.symbols.get(name, problem.large_constant): x for name, x in values.items()}


def _value(growth: Growth, n: arb) -> arb:
    return growth.factor * n ** arb(growth.power)

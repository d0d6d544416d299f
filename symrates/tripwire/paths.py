"""Ways to infinity: values of the parameters, with each kept symbol a function of the scale."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from flint import fmpq

from symrates.problem.counts import counts
from symrates.problem.model import Problem
from symrates.tripwire import sizes
from symrates.tripwire.evaluation import Evaluation, holds
from symrates.tripwire.sizes import ONE, UNIT, ZERO, Number, Size
from symrates.tripwire.trees import Node


class Growth(NamedTuple):
    """`factor * n^power * log(n)^log_power`, for the n that goes to infinity."""

    factor: fmpq = ONE
    power: fmpq = ZERO
    log_power: fmpq = ZERO

    @property
    def is_count(self) -> bool:
        return self.factor.q == 1 and self.power >= 0 and self.log_power >= 0

    def at(self, log_n: int) -> Number:
        if not self.power and not self.log_power:
            return self.factor
        log = int(self.power.p) * UNIT * log_n // int(self.power.q)
        log += int(float(self.log_power) * math.log(log_n) * UNIT)
        return sizes.product([self.factor, Size(1, log, log)])

    def text(self, n: str) -> str:
        powers = ((n, self.power), (f"log({n})", self.log_power))
        parts = [base if power == 1 else f"{base}^({power})" for base, power in powers if power]
        return "*".join([str(self.factor)] * (self.factor != 1 or not parts) + parts)


Path = Mapping[str, Growth]


class Pools(NamedTuple):
    """What a path may choose for a positive symbol, for one of any sign, and for a kept one."""

    positive: list[Growth]
    signed: list[Growth]
    kept: list[Growth]


_POSITIVE = [Growth(fmpq(k, 12)) for k in (1, 2, 3, 4, 6, 8, 9, 12, 15, 18, 24, 30, 36, 60, 120)]
_OTHERS = [Growth(fmpq(k, 4)) for k in (0, 0, -1, -2, -4, -12)]
POWERS = [Growth(power=fmpq(k * sign, 8)) for k in (1, 2, 4, 6, 12, 24) for sign in (1, -1)]
_LOGS = [Growth(log_power=fmpq(k)) for k in (1, -1)]
WIDE = Pools(_POSITIVE, _POSITIVE + _OTHERS, POWERS + _LOGS + _POSITIVE[4:11:2])
#: At moderate sizes, constants must be near 1 and powers well apart.
_ROUND = [Growth(fmpq(k, 4)) for k in (1, 2, 2, 3, 4, 4, 6, 8, 8, 12)]
_STEEP = [Growth(power=fmpq(k, 2)) for k in (1, 2, 2, -1, -2, -2)]
NEAR_ONE = Pools(_ROUND, _ROUND + _OTHERS[:5], [Growth(), *_STEEP])
_LARGE = Growth(fmpq(10**30))
_ATTEMPTS = 25


def values_at(path: Path, log_n: int) -> dict[str, Number]:
    return {name: growth.at(log_n) for name, growth in path.items()}


def distinct_paths(
    problem: Problem,
    conditions: Sequence[Node],
    log_n: int,
    rng: random.Random,
    starts: Sequence[Path],
    choices: Pools,
) -> Iterator[Path]:
    """At most one from each start."""
    seen: list[Path] = []
    for start in starts:
        path = draw(problem, conditions, log_n, rng, start, choices)
        if path is not None and path not in seen:
            seen.append(path)
            yield path


def draw(
    problem: Problem,
    conditions: Sequence[Node],
    log_n: int,
    rng: random.Random,
    start: Path,
    choices: Pools,
) -> Path | None:
    """A path on which the conditions hold: redraw a symbol of a failing one until none fails."""
    pools = {x.name: choices.kept for x in problem.keep}
    for x in (*problem.parameters, *problem.constants, *problem.hidden):
        pools[x.name] = choices.positive if x.is_positive else choices.signed
    whole = {x.name for x in counts(problem)} & pools.keys()
    pools |= {name: [g for g in pools[name] if g.is_count] for name in whole}
    path = {name: start.get(name) or rng.choice(pool) for name, pool in pools.items()}
    if problem.scale_symbol is not None:
        path[problem.scale_symbol.name] = Growth(power=ONE if problem.scale_grows else -ONE)
    # A complexity assumes `C*target <= start`, for every large enough C.
    unnamed = {name for part in conditions for name in part.names} - path.keys()
    if unnamed and (large := problem.large_constant.name) in unnamed:
        path[large] = _LARGE
    at = [Evaluation(values_at(path, log_n))]
    conjuncts = [part for condition in conditions for part in condition.conjuncts]
    for _ in range(_ATTEMPTS):
        failing = next((part for part in conjuncts if not holds(part, at)), None)
        if failing is None:
            return path if all(path[name].is_count for name in whole) else None
        while failing.kind in ("And", "Or"):
            failing = rng.choice([part for part in failing.args if not holds(part, at)])
        names = sorted(failing.names & pools.keys())
        if not names or not failing.formula.is_Relational:
            continue
        name = rng.choice(names)
        # Half of the inequalities are met with equality too: faults gather on boundaries.
        relation = failing.formula.rel_op
        wanted = relation == "==" or ("=" in relation and rng.random() < 0.5)
        root = _root(failing, name, at[0]) if wanted else None
        if root is not None and (root > 0 or pools[name] is choices.signed):
            path[name] = Growth(root)
        else:
            path[name] = rng.choice(pools[name])
        at = [at[0].changed({name: path[name].at(log_n)})]
    return None


def _root(relation: Node, name: str, at: Evaluation) -> fmpq | None:
    """The value of `name` at which the two sides agree, if they are linear in it."""
    try:
        one, two = (sizes.add(at.changed({name: fmpq(k)}).difference(relation)) for k in (1, 2))
    except ArithmeticError:
        return None
    if isinstance(one, Size) or isinstance(two, Size) or one == two:
        return None
    return 1 + one / (one - two)

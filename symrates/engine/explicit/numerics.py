"""The original formulas at ordinary sizes, in ball arithmetic. It shares no kernel code."""

from __future__ import annotations

import math
import operator
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce

import sympy as sp
from flint import arb, fmpq
from sympy.core.function import AppliedUndef

from symrates.problem.counts import counts
from symrates.problem.model import Problem
from symrates.problem.nodes import substituted
from symrates.problem.operators import Prod, Ranged, Sum
from symrates.problem.plain import plain
from symrates.results import Explicit
from symrates.tripwire.operators import applied

Values = Mapping[sp.Basic, sp.Expr]
_RELATIONS = {
    "<": (operator.lt, operator.ge),
    "<=": (operator.le, operator.gt),
    ">": (operator.gt, operator.le),
    ">=": (operator.ge, operator.lt),
    "==": (operator.eq, operator.ne),
    "!=": (operator.ne, operator.eq),
}
_NO_VALUE = arb("nan")
_LONGEST_SUM, _LARGEST_EXPONENT = 300, 12
_NEAR_ONE = [sp.Rational(x) for x in ("1", "1", "2", "1/2", "3", "4", "1/4", "10", "1/10")]
_FAR = [sp.Rational(x) for x in ("3/4", "3/2", "100", "1/100", "10000", "1/10000")]
_DIGITS = (0, 1, 2, 3, 4, 6, 9, 14, 25, 60)


class Evaluation:
    """A ball that is not finite stands for a value that is unknown, or does not exist."""

    def __init__(self, problem: Problem, values: Values) -> None:
        self._problem = problem
        self._values = {**{name: part.value for name, part in problem.define.items()}, **values}
        self._known: dict[sp.Basic, arb] = {}

    def at(self, values: Values) -> Evaluation:
        return Evaluation(self._problem, {**self._values, **values})

    def __call__(self, tree: sp.Basic) -> arb:
        if tree not in self._known:
            self._known[tree] = self._evaluate(tree)
        return self._known[tree]

    def _evaluate(self, tree: sp.Basic) -> arb:
        if tree.is_Rational:
            return arb(fmpq(tree.p, tree.q))
        if tree in self._values:
            return self(self._values[tree])
        if isinstance(tree, AppliedUndef | Ranged) and tree.has(AppliedUndef):
            from symrates.engine.explicit.running import worst_case

            return worst_case(self._problem, self._values, self, tree)
        if isinstance(tree, Sum | Prod):
            low, high = (
                self(end).unique_fmpz() if self(end).is_exact() else None
                for end in (tree.low, tree.high)
            )
            if low is None or high is None or not 0 <= high - low <= _LONGEST_SUM:
                return _NO_VALUE
            terms = (
                self.at({tree.index: sp.Integer(i)})(tree.body)
                for i in range(int(low), int(high) + 1)
            )
            return reduce(operator.add if isinstance(tree, Sum) else operator.mul, terms)
        return _NO_VALUE if isinstance(tree, Ranged) else applied(tree, [*map(self, tree.args)])

    def holds(self, condition: sp.Basic) -> bool | None:
        """None if that is not certain."""
        if condition is sp.true or condition is sp.false:
            return bool(condition)
        if not condition.is_Relational:
            decisive, parts = isinstance(condition, sp.Or), [*map(self.holds, condition.args)]
            return decisive if decisive in parts else None if None in parts else not decisive
        left, right = map(self, condition.args)
        if condition.rel_op not in _RELATIONS or not (left.is_finite() and right.is_finite()):
            return None
        true, false = _RELATIONS[condition.rel_op]
        if true(left, right) or false(left, right):
            return bool(true(left, right))
        left, right = (put_in(side, self._values) for side in condition.args)
        return bool(true(left, right)) if left.is_Rational and right.is_Rational else None


def put_in(tree: sp.Expr, values: Values) -> sp.Expr:
    """The formula at the values. It is worked out unless that may take a huge exact power."""
    exponents = [p.exp for p in tree.atoms(sp.Pow)] + [*tree.atoms(sp.factorial, sp.binomial)]
    inside = (values.get(x, x) for exponent in exponents for x in exponent.free_symbols)
    if all(v.is_Rational and max(abs(v.p), v.q) <= _LARGEST_EXPONENT for v in inside):
        return tree.xreplace(values)
    return substituted(tree, values)


def samples(
    problem: Problem,
    conditions: Sequence[sp.Basic],
    seeds: Sequence[Values],
    tries: int,
    also_whole: Iterable[sp.Symbol] = (),
) -> Iterator[dict[sp.Basic, sp.Expr]]:
    """Values of the symbols that are not tuned, at which `assume` and the conditions surely hold.

    `seeds` are values of the parameters. The simplest values come first. The scale is whole, and so
    is each symbol that counts terms.
    """
    rng, scale = random.Random(0), problem.scale_symbol
    facts = [*(formula.value for formula in problem.assume), *conditions]
    symbols = [*problem.keep, *problem.constants, *problem.parameters]
    symbols += sorted(
        {x for c in conditions for x in c.free_symbols} - {*symbols, *problem.define, scale},
        key=str,
    )
    seen, whole = [], {*counts(problem), *also_whole}
    for attempt in range(tries):
        pool = _NEAR_ONE + _FAR * (attempt > tries // 4)
        values = {x: rng.choice(pool) if attempt else sp.S.One for x in symbols}
        values |= {x: v * rng.choice((1, 0, -1)) for x, v in values.items() if not x.is_positive}
        values |= rng.choice(seeds) if seeds and attempt % 3 else {}
        values |= {x: sp.ceiling(values[x]) for x in whole if x in values}
        if scale is not None:
            size = sp.Integer(10) ** rng.choice(_DIGITS[: 3 + attempt // 2])
            values[scale] = size if problem.scale_grows else 1 / size
        at = Evaluation(problem, values)
        if values not in seen and all(at.holds(fact) for fact in facts):
            seen.append(values)
            yield values


def disagreement(problem: Problem, explicit: Explicit, points: Iterable[Values]) -> str | None:
    """How the inequality fails on the problem's own formulas at one of the points, if it does."""
    conditions, bound = [formula.value for formula in problem.require], problem.bound.value
    attained, unbeaten = explicit.sides(problem.goal)
    sign = 1 if problem.goal == "min" else -1
    for values in points:
        at = Evaluation(problem, {**values, **explicit.tuning})
        where = ", ".join(f"{x} = {plain(value)}" for x, value in values.items())
        if any(at.holds(condition) is False for condition in conditions):
            return f"its tuning breaks a condition at {where}"
        if at(bound) * sign > at(attained) * sign:
            return f"its tuning misses it at {where}"
        moves = [{x: explicit.tuning[x] * k} for x in problem.tune for k in _NEAR_ONE[2:]]
        for rival in map(at.at, [{}, *moves] if unbeaten is not None else []):
            if rival(bound) * sign < at(unbeaten) * sign and all(map(rival.holds, conditions)):
                return f"another tuning beats it at {where}"
    return None


def log_of(value: arb) -> float:
    """Minus infinity, unless the value is surely positive."""
    return float(value.log().mid()) if value.is_finite() and value > 0 else -math.inf

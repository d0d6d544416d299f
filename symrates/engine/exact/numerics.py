"""The problem's own formulas at given numbers, in ball arithmetic, and such numbers to try."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import mul
from typing import Any, TypeAlias

import sympy as sp
from flint import arb, fmpq, fmpz_poly

from symrates.kernel.exact.premises import BITS, Premises
from symrates.precision import precision
from symrates.regions.roots import RootOf
from symrates.regions.smt import Unknown, solution
from symrates.regions.space import SIGNS
from symrates.tripwire.operators import applied

Values: TypeAlias = Mapping[sp.Symbol, fmpq | arb]
_DRAWS, _NEARBY = 120, 30


class NoValue(ArithmeticError):
    """The formula has no real value there, or none that can be told."""


def evaluate(formula: sp.Basic, values: Values) -> arb:
    with precision(BITS):
        return _evaluate(formula, values)


def _evaluate(formula: sp.Basic, values: Values) -> arb:
    if formula.is_Symbol and formula in values:
        return arb(values[formula])
    if formula.is_Rational:
        return arb(fmpq(formula.p, formula.q))
    members = [_evaluate(member, values) for member in formula.args]
    if formula.is_Pow and formula.exp.is_Integer and abs(formula.exp) < 4:
        result = reduce(mul, [members[0]] * abs(int(formula.exp)), arb(1))
        result = result if formula.exp > 0 else 1 / result
    elif formula.is_Pow:
        is_zero = sign_of(members[0]) == 0 and members[1] > 0
        has_value = formula.exp.is_Integer or members[0] > 0
        result = arb(0) if is_zero else members[0] ** members[1] if has_value else arb.nan()
    else:
        result = applied(formula, members)
    if not result.is_finite():
        raise NoValue
    return result


def sign_of(ball: arb) -> int:
    """0 if it cannot be told from 0."""
    return 1 if ball > 0 else -1 if ball < 0 else 0


def compared(first: arb, second: arb) -> int:
    return 1 if first > second else -1 if first < second else 0


def holds(condition: sp.Basic, values: Values) -> bool:
    """Sides that agree to the working precision count as equal."""
    if isinstance(condition, sp.And | sp.Or):
        test = all if isinstance(condition, sp.And) else any
        return test(holds(member, values) for member in condition.args)
    if not condition.is_Relational:
        return condition is sp.true
    if condition.rel_op not in SIGNS:
        return True
    try:
        sign = compared(evaluate(condition.lhs, values), evaluate(condition.rhs, values))
    except NoValue:
        return False
    return bool(SIGNS[condition.rel_op] & 1 << sign + 1)


def samples(
    symbols: Sequence[sp.Symbol], conditions: Sequence[sp.Basic], premises: Premises, seed: int = 0
) -> Iterator[Values]:
    """Values that meet the conditions: first at random, then near one that z3 finds."""
    rng = random.Random(seed)

    def meets(values: Values) -> bool:
        return all(holds(condition, values) for condition in conditions)

    for draw in range(_DRAWS if symbols else 1):
        values: Values = {x: _drawn(x, rng, 1 + draw // 12) for x in symbols}
        if meets(values):
            yield values
    found = _solved(premises)
    if found is not None:
        centre = {x: found.get(x, fmpq(1)) for x in symbols}
        for draw in range(_NEARBY):
            spread = 1000 * 4 ** (draw // 6)
            values = {x: v * (1 + fmpq(rng.randint(-300, 300), spread)) for x, v in centre.items()}
            if meets(values):
                yield values
        if meets(centre):
            yield centre


def _drawn(symbol: sp.Symbol, rng: random.Random, width: int) -> fmpq:
    size = fmpq(rng.randint(101, 199), 100) * fmpq(2) ** rng.randint(-width - 1, width)
    return size if symbol.is_positive or rng.random() < 0.7 else -size


def _solved(premises: Premises) -> Values | None:
    names, text = premises.question()
    try:
        found = solution(names, text, 1, steps=200_000, afresh=True) if names else None
    except Unknown:
        return None
    if found is None:
        return None
    atoms = {f"q{index}": atom for index, atom in enumerate(premises.atoms)}
    return {
        atoms[name].source: _root(value) if isinstance(value, RootOf) else value
        for name, value in zip(names, found, strict=True)
        if name in atoms and atoms[name].kind == "symbol"
    }


def _root(root: RootOf) -> arb:
    with precision(BITS):
        roots: list[Any] = fmpz_poly(list(root.coefficients)).complex_roots()
    return [z.real for z, _ in roots if z.imag.is_zero()][root.position]

"""Changes of variable under which a problem may become one that elimination can solve."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symrates.problem.model import Problem
from symrates.problem.nodes import conjuncts, exponents_in, looks_negative, parts_of, power


def substitutions(problem: Problem) -> Iterator[tuple[sp.Symbol, sp.Expr]]:
    """A tuned symbol, and what to write for it.

    An equation such as `x + y = n` is solved for x. Where `1 - x` may vanish at the optimum, x is
    made to stand for that difference, and where log(x) or 2^x stands in an exponent, for that.
    """
    conditions = [c for formula in problem.require for c in conjuncts(formula.value)]
    for equation in (c for c in conditions if isinstance(c, sp.Eq) and c.has(sp.Add)):
        gap = equation.lhs - equation.rhs
        for x in problem.tune:
            powers = {
                t.as_independent(x, as_Add=False)[1] for t in sp.Add.make_args(gap) if t.has(x)
            }
            if len(powers) != 1:
                continue
            base, exponent = powers.pop().as_base_exp()
            if base == x and not exponent.has(x) and (line := _line(gap, x, exponent)):
                yield x, power(-line[1] / line[0], 1 / exponent)
    exponents = exponents_in(problem.bound.value)
    logs = {log.args[0] for exponent in exponents for log in exponent.atoms(sp.log)}
    yield from ((x, sp.exp(side * x)) for x in problem.tune for side in (1, -1) if x**side in logs)
    for inner in (part for exponent in exponents for part in parts_of(exponent)):
        base, count = inner.as_base_exp()
        if base.is_number and base > 1:
            yield from ((x, sp.log(x) / sp.log(base)) for x in problem.tune if count.has(x))
    formulas = [problem.bound.value, *conditions]
    sums = [s for f in formulas for s in sp.preorder_traversal(f) if s.is_Add]
    if any(map(looks_negative, sp.Add.make_args(problem.bound.value))):
        # In x^n + 1 - x only the condition x < 1 shows the difference.
        sums += [c.lhs - c.rhs for c in conditions if c.is_Relational]
    for total in dict.fromkeys(sums):
        for x in problem.tune:
            line = _line(total, x)
            if line and not any(part.has(*problem.tune) for part in line):
                zero = -line[1] / line[0]
                yield from ((x, zero + side * x) for side in (-1, 1) if not zero.is_nonpositive)


def _line(
    formula: sp.Expr, x: sp.Symbol, exponent: sp.Expr = sp.S.One
) -> tuple[sp.Expr, sp.Expr] | None:
    """(a, b) if the formula is a*x^exponent + b."""
    offset, moving = formula.as_independent(x, as_Add=True)
    slope = sp.Add(*(term / x**exponent for term in sp.Add.make_args(moving)))
    return (slope, offset) if slope != 0 and not slope.has(x) else None

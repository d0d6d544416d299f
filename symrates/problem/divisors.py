"""Just beyond its pole `x/(1 - L*x)` falls without limit, so its author means `1 - L*x > 0`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.problem.messages import shown
from symrates.problem.model import Problem, formulas_of
from symrates.problem.needed_signs import is_never_negative
from symrates.problem.nodes import conjuncts, looks_negative, node, parts_of, subtracts, symbols_in
from symrates.problem.operators import Ranged
from symrates.problem.plain import plain
from symrates.problem.points import facts_of, literally, rules_out


def with_positive_divisors(problem: Problem) -> Problem:
    """Require each tuned divisor to be positive whose pole would else be a false optimum.

    The same goes for the small side of a condition, which would then hold for no good reason.
    """
    required = [c for formula in problem.require for c in conjuncts(literally(formula.value))]
    limits = (c for c in required if hasattr(c, "lts") and (c.gts == 0 or is_never_negative(c.gts)))
    in_limits = {c: [*_divisors(problem, c.lts)] for c in limits}
    in_bound = _divisors(problem, problem.bound.value, problem.goal == "min")
    if not (divisors := dict.fromkeys(chain(in_bound, *in_limits.values()))):
        return problem
    ranges = [c for c in required if not (in_limits.get(c) or c.has(Ranged, AppliedUndef))]
    known = [*facts_of(problem), *ranges]

    def is_open(divisor: sp.Expr) -> bool:
        # With an `or`, the author may have named both sides of the pole.
        tuned = symbols_in(divisor) & {*problem.tune}
        has_both = -divisor in divisors or any(c.has(sp.Or) and c.has(*tuned) for c in ranges)
        if has_both or _positive(divisor) in ranges:
            return False
        sides = (node(side, [divisor, sp.S.Zero]) for side in (sp.Lt, sp.Gt))
        return not any(rules_out(problem, known, side) for side in sides)

    conditions = [*map(_positive, filter(is_open, divisors))]
    texts = (shown(plain(condition)) for condition in conditions)
    notes = (f"It is taken that {text}, so that no divisor is negative." for text in texts)
    require = (*problem.require, *formulas_of(*conditions))
    return replace(problem, require=require, notes=(*problem.notes, *notes))


def _divisors(problem: Problem, value: sp.Expr, wants_small: bool = True) -> Iterator[sp.Expr]:
    """Those whose sign alone decides the sign of a term that the tuning pays for."""
    if wants_small and _divides_by_signed(problem, value):
        yield value.base
    elif value.is_Add:
        # The pole of a term that the tuning gains from may cancel that of another.
        gains = (x for x in value.args if looks_negative(x) == wants_small)
        if not any(_divides_by_signed(problem, part) for x in gains for part in parts_of(x)):
            for term in value.args:
                yield from _divisors(problem, term, wants_small)
    elif isinstance(value, sp.exp | sp.Max | sp.Min) and 0 not in value.args:
        for member in value.args:  # in max(0, ...) the author has allowed for either sign
            yield from _divisors(problem, member, wants_small)
    elif value.is_Mul:
        unsure = [x for x in value.args if not (is_never_negative(x) or _is_plain(problem, x))]
        for factor in unsure if len(unsure) == 1 else () if unsure else value.args:
            yield from _divisors(problem, factor, wants_small != looks_negative(value))


def _divides_by_signed(problem: Problem, value: sp.Basic) -> bool:
    """Whether it is an odd negative power of a tuned difference or log."""
    if not (value.is_Pow and value.exp.is_Integer and value.exp.p % 2 and value.exp.p < 0):
        return False
    base = value.base
    is_signed = subtracts(base) or isinstance(base, sp.log)
    return is_signed and base.has(*problem.tune) and not base.has(Ranged, AppliedUndef)


def _is_plain(problem: Problem, factor: sp.Expr) -> bool:
    """Whether it is meant to be positive, as `log(n)` and `1 - beta` are."""
    is_fixed = not factor.has(*problem.tune, AppliedUndef)
    return is_fixed and all(x.is_positive for x in symbols_in(factor))


def _positive(divisor: sp.Expr) -> sp.Basic:
    if not isinstance(divisor, sp.log):
        return node(sp.Gt, [divisor, sp.S.Zero])
    above, below = sp.fraction(divisor.args[0])
    return node(sp.Lt, [below, above]) if above.is_number else node(sp.Gt, [above, below])

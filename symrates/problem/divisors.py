"""Just beyond its pole `x/(1 - L*x)` falls without limit, so its author means `1 - L*x > 0`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import chain
from math import prod
from typing import TypeAlias

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.problem.messages import shown
from symrates.problem.model import Formula, Problem, formulas_of
from symrates.problem.needed_signs import is_never_negative
from symrates.problem.nodes import conjuncts, looks_negative, node, parts_of, subtracts, symbols_in
from symrates.problem.operators import Index, Ranged, Sum
from symrates.problem.plain import plain
from symrates.problem.points import facts_of, has_point, literally, may_hold

#: A divisor, and the sign that it is meant to have.
_Divisor: TypeAlias = tuple[sp.Expr, int]
#: What counts as 0 beyond a pole, once multiplied by a high power of the scale.
_TINY = sp.Rational(1, 10**100)


def with_sides_of_poles(problem: Problem) -> Problem:
    """Keep the tuning from the side of each pole that would be a false optimum.

    The same goes for the small side of a condition, which would then hold for no good reason.
    """
    if not any(_poles(problem, f.value) for f in (problem.bound, *problem.require)):
        return problem
    sides = formulas_of(*_Search(problem).sides())
    require, notes = (*problem.require, *sides), (*problem.notes, *map(_note, sides))
    return replace(problem, require=require, notes=notes, sides_of_poles=sides)


def without_sides_of_poles(problem: Problem) -> Problem:
    if not (sides := problem.sides_of_poles):
        return problem
    require = tuple(formula for formula in problem.require if formula not in sides)
    notes = tuple(note for note in problem.notes if note not in map(_note, sides))
    return replace(problem, require=require, notes=notes, sides_of_poles=())


def _note(side: Formula) -> str:
    return f"It is taken that {shown(plain(side.written))}, so that no divisor changes sign."


class _Search:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._tuned = problem, problem.tune
        self._required = [c for f in problem.require for c in conjuncts(literally(f.value))]
        ranges = (c for c in self._required if _is_plain(c) and not _poles(problem, c))
        self._known = [*facts_of(problem), *ranges, *self._domains()]
        self._sign = cache(self._only_sign)

    def sides(self) -> list[sp.Basic]:
        """The conditions to add. None of them if they may contradict each other."""
        in_limits = {c: self._in_limit(c) for c in self._required}
        in_bound = self._harmful(self._problem.bound.value, self._problem.goal == "min")
        self._known += [c for c, found in in_limits.items() if _is_plain(c) and not found]
        divisors = dict.fromkeys(chain(in_bound, *in_limits.values()))
        sides = [_side(*divisor) for divisor in divisors if self._is_open(*divisor)]
        together = node(sp.And, [sp.true, *sides])
        return sides if sides and may_hold(self._problem, self._known, together) else []

    def _domains(self) -> Iterator[sp.Basic]:
        for part in parts_of(self._problem.bound.value):
            is_root = part.is_Pow and part.exp.is_Rational and not part.exp.is_Integer
            if (is_root or isinstance(part, sp.log)) and _is_plain(part):
                yield from [] if is_never_negative(part.args[0]) else [_has_sign(part.args[0], 1)]

    def _is_open(self, divisor: sp.Expr, sign: int) -> bool:
        tuned = symbols_in(divisor) & {*self._tuned}
        # With an `or`, the author may have named both sides of the pole.
        if any(c.has(sp.Or) and c.has(*tuned) for c in self._required):
            return False
        # At extreme sizes, rounding alone can make x - log(1 + x) negative.
        beyond = _has_sign(divisor, -sign)
        return has_point([beyond]) and may_hold(self._problem, self._known, beyond)

    def _in_limit(self, limit: sp.Basic) -> list[_Divisor]:
        if not (hasattr(limit, "lts") and _poles(self._problem, limit.lts)):
            return []
        sign = 1 if limit.gts == 0 else self._sign(limit.gts)
        is_positive = sign > 0 or (not sign and self._is_meant_positive(limit.gts))
        if not (is_positive and (found := self._harmful(limit.lts, wants_small=True))):
            return []
        # One that holds only on the far side, as 1/(1 - x) < 0 does, is meant there.
        at_zero = limit.lts.xreplace(dict.fromkeys(_poles(self._problem, limit.lts), sp.S.Zero))
        has_room = node(sp.Lt, [at_zero, limit.gts])
        return [] if _is_plain(has_room) and not has_point([has_room]) else found

    def _harmful(self, value: sp.Expr, wants_small: bool) -> list[_Divisor]:
        """A max or an exp stays positive, so there the far side must at least be near 0."""
        shields = [x for x in parts_of(value) if isinstance(x, sp.exp | sp.Max)]
        tiny = node(sp.Lt, [value * (self._problem.scale or 1) ** 50, _TINY])

        def is_harmful(divisor: sp.Expr, sign: int) -> bool:
            if not any(x.has(divisor) for x in shields):
                return True
            beyond = node(sp.And, [_has_sign(divisor, -sign), tiny])
            return wants_small and may_hold(self._problem, self._known, beyond)

        return [found for found in self._divisors(value, wants_small) if is_harmful(*found)]

    def _divisors(self, value: sp.Expr, wants_small: bool) -> Iterator[_Divisor]:
        """Those that alone decide the sign of a term that the tuning pays for, with their signs."""
        if not _poles(self._problem, value):
            return
        if value.is_Add:
            # The pole of a term that the tuning gains from may cancel that of another.
            gains = (x for x in value.args if looks_negative(x) == wants_small)
            if not any(_poles(self._problem, x) for x in gains):
                for term in value.args:
                    yield from self._divisors(term, wants_small)
        elif isinstance(value, sp.exp | sp.Max | sp.Min) and 0 not in value.args:
            for member in value.args:  # in max(0, ...) the author has allowed for either sign
                yield from self._divisors(member, wants_small)
        elif isinstance(value, Sum):
            yield from self._divisors(value.body, wants_small)
        elif value.is_Mul:
            yield from self._in_product(value, wants_small)
        elif wants_small and _is_pole(self._problem, value):
            yield value.base, 1

    def _in_product(self, product: sp.Expr, wants_small: bool) -> Iterator[_Divisor]:
        unsure = [x for x in product.args if not self._sign(x)]
        unsure = [x for x in unsure if not self._is_a_weight(x, product / x)]
        sign = prod(self._sign(x) or 1 for x in product.args)
        is_subtracted = sign < 0 and looks_negative(product)
        if len(unsure) > 1:
            return
        if sign > 0 or is_subtracted:
            for factor in unsure or product.args:
                yield from self._divisors(factor, wants_small != is_subtracted)
        elif wants_small:  # as in log(epsilon)/log(rho)
            divisors = (x.base for x in unsure if _is_pole(self._problem, x))
            yield from ((x, -1) for x in divisors if isinstance(x, sp.log))

    def _only_sign(self, value: sp.Expr) -> int:
        """1 or -1 if the conditions leave it no other sign, and else 0."""
        if is_never_negative(value):
            return 1
        signs = (1, -1) if _is_plain(value) else ()
        return sum(s for s in signs if may_hold(self._problem, self._known, _has_sign(value, s)))

    def _is_meant_positive(self, value: sp.Expr) -> bool:
        """As `log(K)` and `1 - beta` are, though nothing says so."""
        is_fixed = not value.has(*self._tuned, AppliedUndef, Index) and not looks_negative(value)
        return is_fixed and all(x.is_positive for x in symbols_in(value))

    def _is_a_weight(self, factor: sp.Expr, rest: sp.Expr) -> bool:
        """Not so in `(1 - q)/(1 - q^k)` or `log(delta)/log(q)`, where both signs turn at once."""
        divisors = [x.base for x in _poles(self._problem, rest)]
        powers = (x for divisor in divisors for x in parts_of(divisor) if x.has(*self._tuned))
        turning = (x for x in powers if not x.as_base_exp()[1].is_Rational)
        is_tied = any(symbols_in(factor) & symbols_in(x) for x in turning)
        if isinstance(factor, sp.log) and not sp.numer(factor.args[0]).is_number:
            is_tied = is_tied or any(isinstance(x, sp.log) for x in divisors)
        return self._is_meant_positive(factor) and not is_tied


def _poles(problem: Problem, tree: sp.Basic) -> list[sp.Pow]:
    return [part for part in parts_of(tree) if _is_pole(problem, part)]


def _is_pole(problem: Problem, value: sp.Basic) -> bool:
    """Whether it is an odd negative power of a tuned difference or log."""
    if not (value.is_Pow and value.exp.is_Integer and value.exp.p % 2 and value.exp.p < 0):
        return False
    base = value.base
    is_signed = subtracts(base) or isinstance(base, sp.log)
    return is_signed and base.has(*problem.tune) and _is_plain(base)


def _is_plain(tree: sp.Basic) -> bool:
    """Whether the search for values can work it out."""
    return not tree.has(Ranged, AppliedUndef, Index)


def _has_sign(value: sp.Expr, sign: int) -> sp.Basic:
    return node(sp.Gt if sign > 0 else sp.Lt, [value, sp.S.Zero])


def _side(divisor: sp.Expr, sign: int) -> sp.Basic:
    """As a person would write it: `x < 1` for a positive `log(1/x)`."""
    if not isinstance(divisor, sp.log):
        return _has_sign(divisor, sign)
    large, small = sp.fraction(divisor.args[0])[::sign]
    return node(sp.Lt, [small, large]) if large.is_number else node(sp.Gt, [large, small])

"""The symbols that count terms, as T does in `sum(.., t, 1, T - 1)`. They are whole numbers."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.errors import InputError
from symrates.problem.evaluate import value_of
from symrates.problem.model import Problem
from symrates.problem.nodes import parts_of, substituted, symbols_in
from symrates.problem.operators import Index, Ranged


def counts(problem: Problem) -> list[sp.Symbol]:
    """Those in a limit that is a whole combination of symbols. A tuned symbol stays real."""
    parts = (part for f in problem.stated for part in parts_of(f.value))
    found = (x for part in parts for limit in _limits(part) for x in _symbols(limit))
    others = {*problem.tune, problem.index} - {problem.scale_symbol, *problem.keep}
    free = (x for x in dict.fromkeys(found) if x not in others and not isinstance(x, Index))
    return [x for x in free if _may_be_whole(x, problem)]


def _may_be_whole(symbol: sp.Symbol, problem: Problem) -> bool:
    """Whether what is assumed of it alone allows that, as `1 < m < 2` does not."""
    facts = (f.value.args if isinstance(f.value, sp.And) else [f.value] for f in problem.assume)
    own = [fact for parts in facts for fact in parts if symbols_in(fact) == {symbol}]
    numbers = {x.p // x.q for fact in own for x in parts_of(fact) if x.is_Rational}
    for whole in {1, 10**6, *(k + step for k in numbers for step in (-1, 0, 1))}:
        with suppress(InputError):
            there = (substituted(fact, {symbol: sp.Integer(whole)}) for fact in own)
            if (whole > 0 or not symbol.is_positive) and sp.false not in map(value_of, there):
                return True
    return False


def _limits(part: sp.Basic) -> Iterator[sp.Basic]:
    if isinstance(part, Ranged) and part.is_discrete:
        yield from (part.low, part.high)
    elif isinstance(part, AppliedUndef):
        yield from part.args


def _symbols(limit: sp.Basic) -> list[sp.Symbol]:
    if isinstance(limit, sp.Min | sp.Max):
        return [x for member in limit.args for x in _symbols(member)]
    terms = [member.as_coeff_Mul() for member in sp.Add.make_args(limit)]
    is_whole = all(c.is_Integer and (x.is_Symbol or x == 1) for c, x in terms)
    return [x for _, x in terms if x.is_Symbol] if is_whole else []

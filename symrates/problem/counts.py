"""The symbols that count terms, as T does in `sum(.., t, 1, T - 1)`. They are whole numbers."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.problem.model import Problem
from symrates.problem.nodes import parts_of
from symrates.problem.operators import Index, Ranged


def counts(problem: Problem) -> list[sp.Symbol]:
    """Those in a limit that is a whole combination of symbols. A tuned symbol stays real."""
    parts = (part for f in problem.stated for part in parts_of(f.value))
    found = (x for part in parts for limit in _limits(part) for x in _symbols(limit))
    others = {*problem.tune, problem.index} - {problem.scale_symbol, *problem.keep}
    return [x for x in dict.fromkeys(found) if x not in others and not isinstance(x, Index)]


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

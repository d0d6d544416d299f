"""The remark on a claim's term of lower order, in whose place any other would pass."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symrates.engine.checking.rates import Hearing
from symrates.engine.checking.scope import in_terms_of, widened
from symrates.problem.nodes import looks_negative, node
from symrates.problem.operators import BigO, Polylog
from symrates.prose import Reason
from symrates.results import Judgement


def lower_terms(hearing: Hearing, key: str) -> Iterator[Judgement]:
    """With all its symbols kept, a claim is judged in every term, and needs no remark."""
    stated = hearing.claim.statements[key]
    problem, named = widened(hearing.problem, hearing.claim, stated.value)
    if key == "complexity" and problem.keep:
        return
    problem = in_terms_of(problem, key)
    # An O(...) beside other terms is judged as an error term.
    has_error = any(part.has(BigO) for part in stated.written.atoms(sp.Add))
    if problem.scale is None or has_error:
        return
    # A polylog has the value 1, and would be lost in a sum.
    has_polylog = stated.written.has(Polylog)
    for shown, others in _terms(stated.written if has_polylog else stated.value):
        term, rest = map(problem.evaluate, (shown, others)) if has_polylog else (shown, others)
        is_lower = hearing.is_dominated(term, rest, problem)
        if is_lower and not hearing.is_dominated(rest, term, problem):
            way = f"give --keep {','.join(map(str, named))}" if named else "write it as O(...)"
            text = "its term {} is of lower order and was not judged; to judge it, {}"
            yield hearing.finding("tight", Reason.of(text, shown, way))
            return


def _terms(rate: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Each member of a sum or a max that is no plain number, with the other members."""
    if isinstance(rate, sp.Add | sp.Max):
        for term in (x for x in rate.args if x.free_symbols and not looks_negative(x)):
            yield term, node(rate.func, [x for x in rate.args if x is not term])
    elif rate.is_Mul or (rate.is_Pow and rate.exp.is_positive):
        for member in rate.args if rate.is_Mul else [rate.base]:
            yield from _terms(member)

"""A term `o(...)` is read where the terms beside it are at least as large.

In `h^4 + 1/(nh) + o(h^4 + 1/(nh))` it cannot change the rate, so `O(...)` may stand for it.
"""

from __future__ import annotations

from symrates.errors import InputError
from symrates.problem.latex.layout import Row, texts
from symrates.problem.latex.text import SUM, Plain
from symrates.problem.latex.translate import Reader


def with_negligible_term(reader: Reader, row: Row) -> Plain | None:
    """None unless the row ends in such a term."""
    if len(row) < 4 or texts(row[-3:-1]) != ["+", "o"] or not row[-1].is_bracket():
        return None
    if row[-1].scripts or reader.scope.has_role("o"):
        return None
    rest = reader.expression(row[:-3], row[0].start)
    small = reader.expression(row[-1].inside or [], row[-1].start)
    if not _is_matched(small.text, rest.text, {*reader.scope.tuned, reader.scope.scale or ""}):
        return None
    reader.scope.note("The term o(...) is read as O(...): the terms beside it are as large.")
    return Plain(f"{rest.text} + O({small.text})", SUM)


def _is_matched(small: str, rest: str, varying: set[str]) -> bool:
    """Whether each term of `small` is a constant multiple of one that `rest` adds."""
    from sympy import Add

    from symrates.problem.evaluate import value_of
    from symrates.problem.syntax import parse

    try:
        terms, others = (Add.make_args(value_of(parse(text))) for text in (small, rest))
    except InputError:
        return False
    varying = varying | {symbol.name for term in terms for symbol in term.free_symbols}
    ratios = [[other / term for other in others] for term in terms]
    return all(
        any(r.is_positive and varying.isdisjoint(map(str, r.free_symbols)) for r in row)
        for row in ratios
    )

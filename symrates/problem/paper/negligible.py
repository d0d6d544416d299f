"""A term `o(...)` is read where the terms beside it are at least as large.

In `h^4 + 1/(nh) + o(h^4 + 1/(nh))` it cannot change the rate, so `O(...)` may stand for it.
"""

from __future__ import annotations

from symrates.errors import InputError
from symrates.problem.latex.layout import Row, texts
from symrates.problem.latex.text import SUM, Plain
from symrates.problem.latex.translate import Reader


def with_negligible_term(reader: Reader, row: Row) -> Plain | None:
    """None unless the row adds such terms."""
    places = [i for i in range(1, len(row) - 2) if _is_small_term(row, i)]
    if not places or reader.scope.has_role("o"):
        return None
    others = [node for j, node in enumerate(row) if not any(i <= j < i + 3 for i in places)]
    rest = reader.expression(others, row[0].start).text
    small = " + ".join(reader.expression(row[i + 2].inside or [], row[i].end).text for i in places)
    if not _is_matched(small, rest, {*reader.scope.tuned, reader.scope.scale or ""}):
        return None
    reader.scope.note("The term o(...) is read as O(...): the terms beside it are as large.")
    return Plain(f"{rest} + O({small})", SUM)


def _is_small_term(row: Row, i: int) -> bool:
    bracket, is_last = row[i + 2], texts(row[i + 3 : i + 4]) in ([], ["+"], ["-"])
    return (
        texts(row[i : i + 2]) == ["+", "o"]
        and bracket.is_bracket()
        and is_last
        and not bracket.scripts
    )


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

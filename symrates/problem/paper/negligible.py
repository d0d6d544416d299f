"""A term `o(...)` is read where the terms beside it are at least as large.

In `h^4 + 1/(nh) + o(h^4 + 1/(nh))` it cannot change the rate, so `O(...)` may stand for it.
"""

from __future__ import annotations

from dataclasses import replace

from symrates.errors import InputError
from symrates.problem.latex.layout import Node, Row, texts
from symrates.problem.latex.text import SUM, Plain
from symrates.problem.latex.translate import Reader

#: What an o(1) in an exponent is read as, in a claim.
SMALL_EXPONENT = "o_of_1"


def with_small_exponents(row: Row, is_exponent: bool = False) -> list[Node]:
    """The row with a symbol for each o(1) in an exponent."""
    made: list[Node] = []
    for node in row:
        is_one = node.text == "(" and texts(node.inside or []) == ["1"] and not node.scripts
        if is_exponent and is_one and texts(made[-1:]) == ["o"]:
            made[-1] = Node("{}", made[-1].start, node.end, plain=SMALL_EXPONENT)
            continue
        scripts = [
            x._replace(argument=with_small_exponents([x.argument], True)[0])
            if x.mark == "^" and x.argument
            else x
            for x in node.scripts
        ]
        inside = node.inside and with_small_exponents(node.inside, is_exponent)
        arguments = with_small_exponents(node.arguments, is_exponent)
        made.append(replace(node, inside=inside, arguments=arguments, scripts=scripts))
    return made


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

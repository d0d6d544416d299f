r"""Takes what varies out of a sum whose terms are not known.

`\sum_t \frac{\eta}{2} \|g_t\|^2` is only a name as it stands, and that name would hold eta. It is
read as eta/2 times the name `\sum_t \|g_t\|^2`.
"""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

from symrates.problem.latex import calls
from symrates.problem.latex.layout import Node, Row, rows_within, split
from symrates.problem.latex.quantities import quantity
from symrates.problem.latex.signs import BREAKS, ELEMENTARY, RANGED
from symrates.problem.latex.symbols import held, indices_of, letter_of
from symrates.problem.latex.text import SUM, Plain

if TYPE_CHECKING:
    from symrates.problem.latex.translate import Reader

#: The factors above the line and those below it.
Quotient = tuple[list[Row], list[Row]]


def factored(reader: Reader, operator: Node, body: Row) -> Plain | None:
    """A sum or a supremum as multiples of names. None if nothing that varies can be taken out."""
    indices = set(indices_of(operator))
    if operator.text in (r"\prod", r"\int") or not indices or not body:
        return None
    is_sum = operator.text == r"\sum"
    is_bracket = is_sum and len(body) == 1 and body[0].is_bracket() and not body[0].scripts
    terms, signs = split(body[0].inside or [], ("+", "-")) if is_bracket else ([list(body)], [])
    quotients = [_quotient(reader, term) for term in terms]
    outside = [
        x for pair in quotients for side in pair or () for x in side if not indices & held(x)
    ]
    # A supremum gives up only factors that are surely positive.
    signs_outside = {node.text for x in outside for row in rows_within(x) for node in row}
    if not is_sum and (signs_outside & {"-", r"\log", r"\lg"} or not indices & held(body)):
        return None
    if not all(quotients) or not any(reader.scope.varies(held(factor)) for factor in outside):
        return None
    parts = [_term(reader, operator, quotient, indices) for quotient in quotients if quotient]
    text = "".join(f" {sign.text} {part.text}" for sign, part in zip(signs, parts[1:], strict=True))
    return Plain(parts[0].text + text, SUM) if signs else parts[0]


def _term(reader: Reader, operator: Node, quotient: Quotient, indices: set[str]) -> Plain:
    ends = (factor[-1].end for side in quotient for factor in side)
    start, end = operator.start, max(ends, default=operator.end)
    above, below = ([n for x in side if indices & held(x) for n in x] for side in quotient)
    inside = above or [Node("1", start, end)]
    if below:
        halves = [Node("{", start, end, half, "}") for half in (inside, below)]
        inside = [Node(r"\frac", start, end, arguments=halves)]
    whole = [operator, *inside]
    value = Plain(quantity(whole, reader.source, reader.scope))
    if not (above or below) and operator.script("^"):  # a sum that only counts its terms
        value = reader.expression([operator, replace(inside[0], plain="1")], start)
    times, over = (
        [reader.expression(x, start) for x in side if not indices & held(x)] for side in quotient
    )
    return reduce(Plain.over, over, reduce(Plain.times, [*times, value]))


def _quotient(reader: Reader, row: Row) -> Quotient | None:
    """None unless the row is plainly a product."""
    above: list[Row] = []
    below: list[Row] = []
    i, divides = 0, False
    while i < len(row):
        node, end = row[i], i + 1
        if node.text in BREAKS or (divides and row[i - 1].text != "/"):
            return None
        if calls.is_operator(node):
            end = max(end, calls.operand_end(reader, row, i))
        elif node.text in ELEMENTARY and not node.script("_") and calls.bracket_after(row, i):
            end += 1
        elif node.text in ELEMENTARY or node.text in RANGED or calls.is_transposed(node):
            end = len(row)
        elif letter_of(node) and (bracket := calls.bracket_after(row, i)):
            end += calls.is_call(reader, node, bracket)
        while end < len(row) and all(x.text in tuple("0123456789.") for x in row[i : end + 1]):
            end += 1
        if calls.is_transposed(row[end - 1]):
            end = len(row)
        if node.text == r"\frac" and len(node.arguments) == 2 and not (node.scripts or divides):
            top, bottom = (_quotient(reader, x.row) or ([[x]], []) for x in node.arguments)
            above, below = above + top[0] + bottom[1], below + top[1] + bottom[0]
        elif node.text not in (r"\cdot", r"\times", "/"):
            (below if divides else above).append(row[i:end])
        i, divides = end, divides or node.text == "/"
    return ([x for x in above if [n.text for n in x] != ["1"]], below) if above else None

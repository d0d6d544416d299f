"""Whether single bars are an absolute value, or the size of a set, a vector or a matrix."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from symrates.problem.latex import calls
from symrates.problem.latex.layout import Node, Row, split
from symrates.problem.latex.quantities import identifier
from symrates.problem.latex.signs import ELEMENTARY, OPERATORS, SIGNS
from symrates.problem.latex.source import Refusal
from symrates.problem.latex.symbols import arithmetic_rows, name_of

if TYPE_CHECKING:
    from symrates.problem.latex.translate import Reader

_ARITHMETIC = {*OPERATORS, *ELEMENTARY, *"0123456789.([{|", r"\frac", r"\sqrt"}


def check_pairing(row: Row, i: int) -> None:
    """In `|2|x| - 1|`, bars that pair from left to right give nonsense."""
    inside = row[i].inside or []
    restarts = inside and inside[0].text in SIGNS and any(x.text == "|" for x in row[:i])
    restarts = restarts and row[i - 1].text not in OPERATORS
    if not inside or restarts or inside[-1].text in OPERATORS - {r"\cdot", "*"}:
        raise Refusal(r"it is unclear which bars pair up; write \lvert and \rvert", row[i].start)


def is_absolute_value(reader: Reader, bars: Node) -> bool:
    scope, inside = reader.scope, bars.inside or []
    if bars.text != "|" or bars.script("_"):
        return False
    if scope.has_role(identifier([replace(bars, scripts=[])])):
        return False
    if (symbols := _numbers_in(reader, inside)) is None:
        return False
    terms = split(inside, SIGNS)[0]
    has_number = any(term and all(node.text.isdigit() for node in term) for term in terms)
    is_known = len(terms) > 1 and all(scope.has_role(x) or x in reader.unbarred for x in symbols)
    return scope.varies(symbols) or has_number or is_known or inside[0].text in ELEMENTARY


def _numbers_in(reader: Reader, whole: Row) -> set[str] | None:
    """The symbols of a row; None if it holds anything but arithmetic on numbers."""
    symbols = set()
    for row in arithmetic_rows(whole):
        for i, node in enumerate(row):
            name, bracket = name_of(node), calls.bracket_after(row, i)
            if name is None:
                if node.text in _ARITHMETIC:
                    continue
                return None
            is_matrix = name.letter == "I" or {"bf", "vec", "cal"} & {*name.decorations}
            if str(name) == "i" and not (reader.scope.has_role("i") or "i" in reader.indices):
                return None  # the modulus of a complex number
            is_call = bracket and calls.is_call(reader, node, bracket)
            if (is_matrix or is_call) and not reader.scope.spelling(name):
                return None
            symbols.add(str(name))
    return symbols

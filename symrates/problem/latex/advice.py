"""What to tell the user about a part of a formula that is not read."""

from __future__ import annotations

import re
from itertools import pairwise

from symrates.problem.latex.calls import is_list, is_lone_name
from symrates.problem.latex.layout import BARS, Node, Row
from symrates.problem.latex.names import DECORATING
from symrates.problem.latex.quantities import is_standard, latex_of, unknown
from symrates.problem.latex.signs import RANGED, WORDS
from symrates.problem.latex.source import Source
from symrates.problem.latex.symbols import arithmetic_rows, held, letter_of
from symrates.problem.messages import shown

FOR_A_PRODUCT = r"for a product, write \cdot before the bracket"
_ADVICE = {
    r"| \| \mid": r"this bar has no partner; write \lvert ... \rvert or \lVert ... \rVert",
    r"\ll \gg": r"in a condition this may mean 'at most a constant times' or 'of smaller order'; "
    r"for the first, write \lesssim or \gtrsim",
    r"\sim \approx": r"in a condition this has several meanings; for 'of the same order', "
    r"write \asymp",
    r"\dots": r"dots are not read; write out the terms, or use \sum",
    r"\pm \mp": "this may be + or -; write the one that is meant",
    r"\{": "this bracket is never closed; if it opens cases, give one of them with --bound",
    r"( [ { \lceil \lfloor \langle": "this bracket is never closed",
    r") ] \} } \rceil \rfloor \rangle": "this bracket closes nothing",
    "_ ^ ' !": "a symbol is missing before this",
    "$": "dollar signs go around the whole formula only",
}


def why_not(node: Node, source: Source) -> str:
    text = node.text
    for atoms, advice in _ADVICE.items():
        if text in atoms.split():
            return advice
    if text in WORDS and node.arguments:
        return "this text is not a name, 'and' or 'or'; for a name, write one word"
    if text[1:] in DECORATING and node.arguments:
        return r"an accent or font goes on one symbol; for a word, write \mathrm{word}"
    if text in WORDS or text[1:] in DECORATING or text in (r"\binom", r"\eqref"):
        return "an argument is missing here"
    if node.closing:
        what = "cases are" if "cases" in text else "a matrix or a table is"
        return f"{what} not read; give one formula with --bound"
    if text.startswith((r"\begin", r"\end")):
        return "this environment is not closed, or not opened"
    if re.fullmatch(r"\\[a-zA-Z]+", text) and not is_standard(text):
        return unknown(text)
    typed = shown(source.quoted(node.start, node.core_end))
    return f"{typed} is not read here: a bound is made of numbers; write a symbol for this part"


def for_range(row: Row) -> str:
    r"""What to do about a `\sum` or a `\max` that is read as one name."""
    operator, terms = row[0], for_terms(row)
    if goal := {"sup": "max", "inf": "min"}.get(RANGED[operator.text]):
        return terms or f"to tune what it ranges over, add --goal {goal}"
    for inner in arithmetic_rows(row[1:]):
        for node, bracket in pairwise(inner):
            inside = bracket.inside or []
            if (
                letter_of(node)
                and bracket.is_bracket()
                and (is_list(inside) or is_lone_name(inside))
            ):
                return f"or give the function, with --define '${latex_of([node, bracket])}$=...'"
    has_limits = operator.script("^") or len(operator.script("_")) > 1
    return terms if has_limits or not terms else f"{terms}, and write the limits"


def for_terms(row: Row) -> str:
    """How to give a formula for terms such as `a_i`."""
    for inner in arithmetic_rows([node for node in row if node.text not in BARS]):
        for node in inner:
            index = held(node.script("_"), in_subscript=True)
            if (letter := letter_of(node)) and len(index) == 1:
                return f"or give the terms, with --define '{letter}({min(index)})=...'"
    return ""

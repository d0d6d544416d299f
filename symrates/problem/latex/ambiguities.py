"""Notations that the grammar would read as a product or a power, but that may mean more."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from symrates.problem.latex.layout import Node, Row, texts
from symrates.problem.latex.names import FUNCTIONS, LETTERS, Name, is_word
from symrates.problem.latex.signs import BREAKS, OPERATORS, SIGNS
from symrates.problem.latex.source import Refusal
from symrates.problem.latex.symbols import held, letter_of, name_of, powers_of
from symrates.problem.messages import shown

if TYPE_CHECKING:
    from symrates.problem.latex.translate import Reader

#: Unicode has the shapes of \varepsilon, \vartheta and \varphi as these characters.
_VARIANT_GLYPHS = frozenset("εϑϰϱςφ𝜀𝜗𝜑")
_LETTERS = re.compile("[a-zA-Z]*")


def check_word(reader: Reader, row: Row, i: int) -> None:
    """`bias` may be one name or four."""
    start, before = row[i].start, row[i - 1]
    if i and before.end == start and len(before.text) == 1 and before.text.isalpha():
        return
    run = _LETTERS.match(reader.source.text, start)[0]  # type: ignore[index]
    if is_word(run, reader.scope.defined) and "".join(texts(row[i : i + len(run)])) == run:
        is_command = run in LETTERS | FUNCTIONS | {"sqrt", "frac"}
        meant = f"\\{run}" if is_command else rf"\mathrm{{{run}}}"
        raise Refusal(
            f"'{shown(run)}' may be one word or the product {shown('*'.join(run))}; "
            f"write {shown(meant)} or {shown(' '.join(run))}",
            start,
        )


def check_shape(reader: Reader, node: Node, name: Name, typed: str) -> None:
    r"""Two symbols that look different, as `\epsilon` and `\varepsilon`, must not become one."""
    letter = node
    while letter.arguments and len(letter.arguments[0].row) == 1:
        letter = letter.arguments[0].row[0]
    is_variant = letter.text in _VARIANT_GLYPHS or letter.text.startswith(r"\var")
    is_upright = name.font == "upright" and len(name.letter) == 1 and name.letter != "e"
    shape = (is_variant, is_upright, letter.text in tuple("txyz"), {*name.marks} - {"star"})
    first_shape, first_typed = reader.shapes.setdefault(str(name), (shape, typed))
    if first_shape != shape:
        reader.doubt(
            f"{shown(first_typed)} and {shown(typed)} may be one symbol or two; use one shape, "
            "or another letter",
            node.start,
        )


def check_superscripts(reader: Reader, row: Row, i: int, name: Name) -> None:
    """`n^-1` is no label, `n^{(2)}` may be none, and `x^{(k+1)}` may be one."""
    node = row[i]
    is_number = reader.scope.has_role(str(replace(name, marks=())))
    is_followed = i + 1 < len(row) and row[i + 1].text not in BREAKS | OPERATORS
    for script in node.scripts:
        if script.mark != "^" or script.argument is None:
            continue
        if script.argument.text in SIGNS and is_followed:
            raise Refusal("this exponent needs braces, as in n^{-1}", script.start)
        if texts(script.argument.row) != ["("]:
            continue
        inner = script.argument.row[0].inside or []
        is_step = len(inner) == 3 and inner[1].text in SIGNS and inner[2].text.isdigit()
        if script not in powers_of(node) if is_number else is_step:
            reader.doubt(
                "this is ambiguous: it may mean a label (write a subscript) or a power (leave out "
                "the brackets)",
                script.start,
            )


def check_power_t(reader: Reader, row: Row, i: int) -> None:
    """`w^T x` is no power. `q^T D` is one if T is known to be a number."""
    node, above = row[i], row[i].script("^")
    if texts(above) != ["T"] or above[0].scripts:
        return
    name, scope = name_of(node), reader.scope
    is_vector = name and {"bf", "vec"} & {*name.decorations}
    is_number = name and (str(name) == "e" or scope.has_role(str(name)))
    is_number = is_number or any(x.text.isdigit() for x in node.inside or ())
    doubtful = False
    if i + 1 < len(row) and not is_number:
        after, letter = row[i + 1], letter_of(row[i + 1])
        if scope.has_role("T") or "T" in reader.beside_powers:
            doubtful = letter is not None and letter.letter in tuple("uvwxyz")
        else:
            doubtful = letter is not None or after.is_bracket() or after.text == r"\nabla"
    if is_vector or doubtful:
        reader.doubt(
            r"this is ambiguous: it may mean a transpose (write ^\top) or a power (write \cdot "
            "after it, or name T with --scale or --keep)",
            above[0].start,
        )


def check_imaginary(reader: Reader, row: Row, i: int) -> None:
    r"""The i of `\pi i` and of `e^{ix}` is no positive number."""
    node = row[i]
    if node.text != "i" or node.scripts or reader.scope.has_role("i") or "i" in reader.indices:
        return
    is_phase = len(row) > 1 and reader.source.text[: node.start].rstrip("- ").endswith("e^{")
    if is_phase or "pi" in held(row[max(i - 1, 0) : i + 2]):
        reader.doubt(
            "this may be the imaginary unit, and a bound is real; for a symbol, add --constant i",
            node.start,
        )


def check_fraction(reader: Reader, node: Node) -> None:
    r"""`\frac{dy}{dx}` is not y/x."""
    above, below = (argument.row for argument in node.arguments)
    if not (_starts_with_d(above) and _starts_with_d(below) and len(below) > 1):
        return
    is_pair = len(below) == 2 and all(map(letter_of, below)) and not below[0].scripts
    if below[0].text != "d" or (is_pair and SIGNS.isdisjoint(texts(above))):
        reader.doubt(
            r"this may be a derivative, which is not read; write a symbol for it, or \cdot after "
            "each d for a product",
            node.start,
        )


def _starts_with_d(row: Row) -> bool:
    return bool(row) and (row[0].text == r"\partial" or str(letter_of(row[0])) == "d")


def check_log(reader: Reader, node: Node) -> None:
    for script in node.scripts:
        if script.argument and texts(script.argument.row) in (["("], ["*"], [r"\star"], ["+"]):
            reader.doubt(
                r"this may be an iterated or a truncated log; write \log\log n, \log^2 n or "
                r"\max\{\log n, 0\}",
                script.start,
            )


def check_curly_bracket(reader: Reader, row: Row, i: int) -> None:
    r"""`\{x : ...\}` is a set, and a term `\{x\}` may be the fractional part."""
    node = row[i]
    inside = [x.text for x in node.inside or () if not x.closing]
    if {":", r"\mid", "|"}.intersection(inside):
        raise Refusal("this is a set, and a bound is a number", node.start)
    is_term = row[i - 1].text in SIGNS if i else len(row) > 1 and row[1].text in SIGNS
    is_simple = len(inside) == 1 or inside[1::2] == ["/"]
    if is_term and is_simple and not node.scripts:
        reader.doubt(
            r"this may be a fractional part (write x - \lfloor x \rfloor) or a bracket (write "
            "round ones)",
            node.start,
        )

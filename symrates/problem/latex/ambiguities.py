"""Notations that the grammar would read as a product or a power, but that may mean more."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from symrates.problem.latex.calls import bracket_after
from symrates.problem.latex.layout import Node, Row, texts
from symrates.problem.latex.names import FUNCTIONS, LETTERS, Name, is_word
from symrates.problem.latex.quantities import latex_of
from symrates.problem.latex.signs import BREAKS, OPAQUE, OPERATORS, SIGNS
from symrates.problem.latex.source import Refusal
from symrates.problem.latex.symbols import held, letter_of, name_of, powers_of
from symrates.problem.messages import shown

if TYPE_CHECKING:
    from symrates.problem.latex.translate import Reader

#: Unicode has the shapes of \varepsilon, \vartheta and \varphi as these characters.
_VARIANT_GLYPHS = frozenset("εϑϰϱςφ𝜀𝜗𝜑")
_VINOGRADOV = re.compile(r"\\(ll|gg)(?![a-zA-Z])|[≪≫]")
_LETTERS = re.compile("[a-zA-Z]*")
_SPACED_WORD = re.compile("l o g|p o l y|e x p|m i n|m a x|s i n|c o s|d i m|V a r")


def check_word(reader: Reader, row: Row, i: int) -> None:
    """`bias` may be one name or four."""
    start, before = row[i].start, row[i - 1]
    if i and before.end == start and len(before.text) == 1 and before.text.isalpha():
        return
    if len(row[i].text) == 1 and (spaced := _SPACED_WORD.match(reader.source.text, start)):
        word = spaced[0].replace(" ", "")
        reader.doubt(rf"this may be the word {word}; write \mathrm{{{word}}}, or use \cdot", start)
    run = _LETTERS.match(reader.source.text, start)[0]  # type: ignore[index]
    if is_word(run, reader.scope.defined) and "".join(texts(row[i : i + len(run)])) == run:
        is_command = run in LETTERS | FUNCTIONS | {"sqrt", "frac"} or f"\\{run}" in OPAQUE
        product = r"\,".join(run)
        meant = f"\\{run}" if is_command else rf"\mathrm{{{run}}}"
        raise Refusal(
            f"'{shown(run)}' may be one word or the product {shown('*'.join(run))}; "
            f"write {shown(meant)} or {shown(product)}",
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
        if script.argument.text == "-" and is_followed:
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


def check_raised_index(reader: Reader, node: Node, name: Name) -> None:
    r"""The t of `w_i^t` and the n of `\mathcal A^n` may count rounds, and be no powers."""
    above, below = node.script("^"), "".join(texts(node.script("_")))
    if len(above) != 1 or above[0].scripts or reader.scope.has_role(str(name)):
        return
    is_indexed = (
        len(name.letter) == 1 and below in tuple("aijknst") and above[0].text in tuple("ijtT")
    )
    # The beta of omega_i^beta is more often a power. A tuned one would decide the rate.
    raised = str(letter_of(above[0]))
    may_label = below in tuple("ijknt") and (raised in LETTERS or raised == "h")
    is_round = "cal" in name.decorations and above[0].text in tuple("ijkntT")
    if is_indexed or is_round or (may_label and raised in reader.scope.tuned):
        reader.doubt(
            "this is ambiguous: it may mean a label (write a subscript) or a power (put its base "
            "in brackets)",
            above[0].start,
        )
    elif may_label and not reader.scope.varies({below}):
        typed = shown(reader.source.quoted(node.start, node.end))
        reader.scope.note(f"{typed} is read as a power; for a label, write a subscript.")


def check_power_t(reader: Reader, row: Row, i: int) -> None:
    """`w^T x` is no power. `q^T D` is one if T is known to be a number."""
    node, above = row[i], row[i].script("^")
    if texts(above) != ["T"] or above[0].scripts:
        return
    name, scope = name_of(node), reader.scope
    is_vector = _is_bold(letter_of(node))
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
    r"""An i is a number where it counts something: in `i - 1`, in `2^{-i}`, or beside `a_i`."""
    node, name = row[i], name_of(row[i])
    if str(name) != "i" or node.scripts or reader.scope.has_role("i") or "i" in reader.indices:
        return
    before = reader.source.text[: node.start].rstrip("-{ ")
    is_alone = all(x is node or x.text == "-" for x in row)
    is_shifted = re.fullmatch(r"[-+]\d", "".join(texts(row[i + 1 : i + 3])))
    is_whole = is_alone and (before.endswith("^") or node.start == reader.start)
    counts = is_shifted or is_whole or "i" in reader.subscripts
    is_phase = (not is_alone and before.endswith("e^")) or "pi" in held(row[max(i - 1, 0) : i + 2])
    if is_phase or not counts or node.text == r"\mathrm":
        reader.doubt(
            "this may be the imaginary unit, and a bound is real; for a symbol, add --constant i "
            "or --keep i",
            node.start,
        )


def check_vector(reader: Reader, node: Node, name: Name) -> None:
    r"""Where two symbols are bold, as in `\mathbf A + \lambda \mathbf I`, they are no numbers."""
    if not _is_bold(name) or reader.scope.has_role(str(name)):
        return
    reader.vectors.add(str(name))
    if len(reader.vectors) > 1:
        reader.doubt(
            "this looks like a vector or a matrix, and a bound is a number; write its norm, or add "
            f"--constant {name} if it is a number",
            node.start,
        )


def _is_bold(name: Name | None) -> bool:
    return name is not None and not {"bf", "vec"}.isdisjoint(name.decorations)


def check_fraction(reader: Reader, node: Node) -> None:
    r"""`\frac{dy}{dx}` is not y/x."""
    above, below = (argument.row for argument in node.arguments)
    if not above or len(below) < 2 or _sign_of_change(above[0]) != _sign_of_change(below[0]):
        return
    sign = _sign_of_change(below[0])
    is_pair = len(below) == 2 and all(map(letter_of, below)) and not below[0].scripts
    is_certain = sign == r"\partial" or (sign == "d" and below[0].text != "d")
    is_scaled = sign != "d" and len(above) == 1 and above[0].scripts  # D^2/(D h)
    if is_certain or (sign and is_pair and SIGNS.isdisjoint(texts(above)) and not is_scaled):
        reader.doubt(
            r"this may be a derivative, which is not read; write a symbol for it, or \cdot between "
            "the letters for a product",
            node.start,
        )


def _sign_of_change(node: Node) -> str | None:
    sign = str(name_of(node) or node.text)
    return sign if sign in ("d", "D", "delta", r"\partial") else None


def check_log(reader: Reader, row: Row, i: int) -> None:
    r"""`\log^{(2)} n` may be no square, and `\log(3/h)^d` may be the log of a covering number."""
    node, bracket = row[i], bracket_after(row, i)
    if bracket and not node.script("^") and texts(bracket.script("^")) in map(list, "dkmnpN"):
        inside = latex_of(bracket.inside or [])
        if re.search(r"/|\\frac|\+", inside) and not inside.startswith(("1/", r"\frac{1}")):
            reader.doubt(
                r"this power may be inside the log or outside; write \log((...)^d) or \log^d(...)",
                bracket.core_end,
            )
    for script in node.scripts:
        mark = texts(script.argument.row) if script.argument else []
        if mark == ["+"]:
            raise Refusal(
                r"authors cut this log off at 0 or at 1; write \max\{\log n, 0\} or "
                r"\max\{\log n, 1\}",
                script.start,
            )
        # Beside Vinogradov's sign a base would not matter, and the index counts the logs.
        is_counted = script.mark == "_" and mark in map(list, "23456")
        if is_counted and _VINOGRADOV.search(reader.source.text):
            reader.doubt(r"this may be an iterated log; write \log\log n or \log n", script.start)
        if mark in (["("], ["["], ["*"], [r"\star"]):
            reader.doubt(r"this may be an iterated log; write \log\log n or \log^2 n", script.start)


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

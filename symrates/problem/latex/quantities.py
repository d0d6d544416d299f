r"""Quantities that are only names, such as `\|x_0 - x^*\|`: their identifiers and their LaTeX."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import count
from zlib import crc32

from symrates.problem.latex.layout import Node, Row, laid_out, rows_within, texts
from symrates.problem.latex.names import DECORATING, LETTERS, VARIANTS
from symrates.problem.latex.scope import Named, Scope
from symrates.problem.latex.signs import ELEMENTARY, OPAQUE, RANGED, RELATIONS, WORDS, commands
from symrates.problem.latex.source import Refusal, Source
from symrates.problem.latex.symbols import held, increment_at, letter_of, name_of, powers_of

_ENDS_IN_COMMAND = re.compile(r"\\[a-zA-Z]+$")
_LONGEST = 48
_GROUPS = {r"\|": "norm", "|": "abs", r"\langle": "inner", r"\lceil": "ceil", r"\lfloor": "floor"}
_SIGNS = {"+": "plus", "-": "minus", "/": "over", "*": "star", "<": "lt", ">": "gt", "=": "eq"}
_SIGNS |= {"'": "prime", "!": "factorial", r"\#": "count", r"\mid": "given", r"\cdot": ""}
_STRUCTURE = commands(
    """frac sqrt binom over choose substack underbrace overbrace overset underset dots lim limsup
    liminf arg argmin argmax eqref mod bmod pmod not prime dagger top bigcup bigcap iint setminus
    mid langle rangle infty cdot times star circ triangle sharp flat atop implies land lor pm mp
    bigotimes bigoplus neg imath jmath"""
)
_KNOWN = {*_STRUCTURE, *ELEMENTARY, *OPAQUE, *RANGED, *RELATIONS, *WORDS, *_GROUPS}
_KNOWN |= {f"\\{name}" for name in (*LETTERS, *VARIANTS, *DECORATING)}


def quantity(row: Row, source: Source, scope: Scope, advice: str = "") -> str:
    """The identifier of the quantity that the row writes, which `scope` then knows."""
    for inner in rows_within(row):
        for node in inner:
            if node.text[1:].isalpha() and node.text[0] == "\\" and not is_standard(node.text):
                raise Refusal(unknown(node.text), node.start)  # it may hide a tuned symbol
    latex, stem = latex_of(row), identifier(row)
    holds = names_held(row, scope) - {stem}
    if scope.scale and _runs_to(scope.scale, row):
        holds.add(scope.scale)
    for name in (f"{stem}_{i}" if i > 1 else stem for i in count(1)):
        named = Named(
            source.quoted(row[0].start, row[-1].end), frozenset(holds), latex, True, advice
        )
        if essence(scope.named.setdefault(name, named).latex) == essence(latex):
            break
    return name


def _runs_to(scale: str, row: Row) -> bool:
    r"""Whether a sum with no limits, as in `\sum_t \|g_t\|^2`, is likely to end at the scale."""
    indices = {scale.lower()} - {scale} | ({"t"} if scale == "n" else set())
    sums = (x for inner in rows_within(row) for x in inner if x.text in (r"\sum", r"\prod"))
    return any(not x.script("^") and "".join(texts(x.script("_"))) in indices for x in sums)


def names_held(row: Row, scope: Scope) -> set[str]:
    """The symbols of a row, and those quantities in it that have a role, such as a tuned `|S|`."""
    if not any("_" in name for name in (*scope.tuned, *scope.defined, scope.scale or "")):
        return held(row)
    found = set()
    for inner in rows_within(row):
        for i in range(len(inner)):
            for part in (inner[i : i + 1], inner[i : i + 2]):
                if part[-1].closing:
                    labels = [s for s in part[-1].scripts if s not in powers_of(part[-1])]
                    found.add(identifier([*part[:-1], replace(part[-1], scripts=labels)]))
            if step := increment_at(inner, i):
                found.add(str(step))
    return {name for name in found if scope.has_role(name)} | held(row)


def essence(latex: str) -> str:
    """A result of `latex_of`, with one way to set a star or a word."""
    latex = re.sub(r"\\(operatorname|text)\b", r"\\mathrm", latex.replace(r"\star", "*"))
    return latex.replace(" ", "")


def identifier(row: Row) -> str:
    name = "_".join(word for word in _words(row) if word)
    name = name if name[:1].isalpha() else f"q_{name}"
    if "_" not in name:
        name += "_value"
    if len(name) > _LONGEST:
        name = f"{name[: _LONGEST - 5].rpartition('_')[0] or 'q'}_{crc32(name.encode()) % 10_000}"
    return name


def _words(row: Row) -> Iterator[str]:
    for i, node in enumerate(row):
        scripts = node.scripts
        if name := name_of(node) or letter_of(node):
            yield str(name).replace("E_bb", "E").replace("P_bb", "P")
            scripts = powers_of(node) if name_of(node) else scripts
        elif node.inside is not None:
            before = row[i - 1] if i and node.is_bracket() else node
            is_mean = node.text == "[" and before.text != "E" and before.text.startswith(r"\math")
            is_applied = before is not node and (letter_of(before) or before.closing)
            yield "of" if is_applied and not is_mean else ""
            yield _GROUPS.get(node.text, "")
            yield from _words(node.inside)
        elif node.text in RANGED and texts(node.script("_"))[1:2] == ["="]:
            yield from (node.text[1:], *_words(node.script("_")[:1]))  # its limits would be long
            continue
        elif node.text in WORDS:
            yield from re.findall("[a-zA-Z0-9]+", node.words)
        else:
            word = _SIGNS.get(node.text, node.text.lstrip("\\"))
            yield word if word.isascii() and word.isalnum() else ""
            for argument in node.arguments:
                yield from _words(argument.row)
        for script in sorted(scripts, key=lambda script: script.mark != "_"):
            yield "pow" if script.mark == "^" else _SIGNS.get(script.mark, "")
            yield from _words(script.argument.row if script.argument else [])


def latex_of(row: Row) -> str:
    """Standard LaTeX, with no macros, sizes or needless braces."""
    text = ""
    for node in row:
        piece = _latex(node)
        if node.text in RELATIONS or (node.text in ("+", "-") and text):
            piece = f" {piece} "
        needs_space = piece[:1].isalpha() and _ENDS_IN_COMMAND.search(text)
        text += " " * bool(needs_space or text[-1:] == ",") + piece
    return " ".join(text.split())


def _latex(node: Node) -> str:
    if node.text in (r"\underbrace", r"\overbrace") and node.arguments:
        return latex_of(node.arguments[0].row)
    if node.inside is not None:
        text = f"{node.text}{' ' * node.text[-1].isalpha()}{latex_of(node.inside)}{node.closing}"
    elif node.text in WORDS and re.fullmatch(r"[\w .-]*", node.words):
        text = f"{node.text}{{{node.words.strip()}}}"
    elif node.text == r"\operatorname" and node.arguments:
        text = rf"\mathrm{{{latex_of(node.arguments[0].row)}}}"
    else:
        arguments = [f"{{{latex_of(argument.row)}}}" for argument in node.arguments]
        if node.text == r"\sqrt" and len(arguments) == 2:
            arguments[0] = arguments[0][1:-1]
        text = node.text + "".join(arguments)
    for script in sorted(node.scripts, key=lambda script: script.mark != "_"):
        inner = latex_of(script.argument.row) if script.argument else ""
        is_operator = inner in ELEMENTARY or inner in RANGED
        is_token = re.fullmatch(r"[\w*]?|\\[a-zA-Z]+", inner) and not is_operator
        text += script.mark + (inner if is_token else f"{{{inner}}}")
    return text


@cache
def _unicode(command: str) -> str:
    from pylatexenc.latex2text import LatexNodes2Text

    converter = LatexNodes2Text()
    spec = converter.latex_context.get_macro_spec(command[1:])
    is_sign = spec and isinstance(spec.simplify_repl, str) and "%" not in spec.simplify_repl
    return converter.latex_to_text(command).strip() if is_sign or "{" in command else ""


def is_standard(command: str) -> bool:
    r"""Whether it is a command of TeX or amssymb, such as `\otimes`, and so no macro."""
    return command in _KNOWN or (len(command) > 3 and len(_unicode(command)) == 1)


def unknown(command: str) -> str:
    from difflib import get_close_matches

    if close := get_close_matches(command, sorted(_KNOWN), 1, 0.85):
        return f"{command} is not known; did you mean {close[0]}?"
    return f"{command} is not known; write it out, or name the main file that defines it as --paper"


def as_text(latex: str) -> str:
    """How a terminal shows a quantity, as one factor: `‖x_0 - x^⋆‖`."""
    row = laid_out(latex)
    text = re.sub(r"\\[a-zA-Z]+(\{[\w .-]+\}|\{\\[a-zA-Z]+\})?( (?=\w))?|\\\W", _glyph, latex)
    is_applied = all(node.inside is not None for node in row[1:]) and row[0].text not in RANGED
    return text if is_applied and not powers_of(row[-1]) else f"({text})"


def _glyph(match: re.Match[str]) -> str:
    command = match[0].strip()
    if command.startswith((r"\frac", r"\sqrt", r"\binom")):
        return match[0]
    glyph = {r"\|": "‖", r"\langle": "⟨", r"\rangle": "⟩"}.get(command) or _unicode(command)
    return (glyph or command.lstrip("\\")) + " " * bool(match[2] and len(glyph) != 1)

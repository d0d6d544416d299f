r"""Which symbol a node is, and which symbols a row holds."""

from __future__ import annotations

import re
import string
from collections.abc import Collection, Iterator
from dataclasses import replace

from symrates.problem.latex.layout import Node, Row, Script, split, texts
from symrates.problem.latex.names import DECORATING, LETTERS, VARIANTS, Name, styled_letter
from symrates.problem.latex.signs import BREAKS, RANGED, RELATIONS, WORDS, commands

_LATIN = {letter: Name(letter) for letter in string.ascii_letters}
_STARS = ("*", r"\star")
#: Signs that label a symbol when they are the whole of a script.
_LABELS = {"*": "star", r"\star": "star", "+": "plus", "-": "minus", r"\infty": "infty"}
_LABELS |= {name: name[1:] for name in commands("dagger circ sharp flat perp")}
_OPERATOR_LABELS = {name: name[1:] for name in commands("min max inf sup log exp")}
_UNDER_A_POLICY = {*"ACJPQRVdqv", "mu", "nu", "rho"}


def letter_of(node: Node) -> Name | None:
    """The symbol without its scripts. Those inside an accent, as in `\\hat{x_1}`, are kept."""
    if node.text in _LATIN:
        return _LATIN[node.text]
    if "letter" not in node.memo:
        node.memo["letter"] = _letter_of(node)
    return node.memo["letter"]


def _letter_of(node: Node) -> Name | None:
    text = node.text
    if node.inside is not None:
        return None
    if len(text) == 1:
        if text.isascii():
            return None
        return Name(*styled) if (styled := styled_letter(text)) else None
    if text[1:] in LETTERS or text[1:] in VARIANTS:
        return Name(VARIANTS.get(text[1:], text[1:]))
    if not node.arguments or (text not in WORDS and text[1:] not in DECORATING):
        return None
    row = node.arguments[0].row
    inner = name_of(row[0]) if len(row) == 1 and not powers_of(row[0]) else None
    if text in WORDS:
        if inner is None:
            word = re.sub(r"\\[,;: ]|~", " ", node.words).strip().replace(r"\_", "_")
            if not re.fullmatch(r"[a-zA-Z_]\w*(-[a-zA-Z]{2,})*", word, re.ASCII):
                return None
            inner = Name(word.replace("-", "_"))
        bold = ("bf",) if text == r"\textbf" and len(inner.letter) == 1 else ()
        font = "italic" if text.endswith("it") else "upright"
        return replace(inner, font=font, decorations=inner.decorations + bold)
    if inner is None and len(row) > 1 and all(_is_latin(x) and not x.scripts for x in row):
        inner = Name("".join(texts(row))) if text.startswith(r"\math") else None
    return inner and replace(inner, decorations=(*inner.decorations, DECORATING[text[1:]]))


def name_of(node: Node, defined: Collection[str] = ()) -> Name | None:
    """The symbol with its subscripts and marks. None if a subscript is more than a label."""
    name = letter_of(node)
    if name is None or not node.scripts:
        return name
    if defined:
        return _with_labels(name, node, defined)
    if "name" not in node.memo:
        node.memo["name"] = _with_labels(name, node, ())
    return node.memo["name"]


def _with_labels(name: Name, node: Node, defined: Collection[str]) -> Name | None:
    for script in node.scripts:
        if script.mark == "_":
            if not script.argument or not (labels := _labels(script.argument.row)):
                return None
            name = replace(name, subscripts=name.subscripts + labels)
        elif mark := _mark(script, defined) or _policy(node, script):
            name = replace(name, marks=(*name.marks, mark))
    return name


def powers_of(node: Node, defined: Collection[str] = ()) -> list[Script]:
    """The scripts of a symbol that are not part of its name."""
    return [
        s for s in node.scripts if s.mark != "_" and not (_mark(s, defined) or _policy(node, s))
    ]


def _policy(node: Node, script: Script) -> str:
    r"""The label in `V^\pi` or `Q^{\hat\pi}`: nobody raises these letters to the power 3.14."""
    row = script.argument.row if script.mark == "^" and script.argument else []
    if len(row) != 1 or not (base := letter_of(node)) or base.letter not in _UNDER_A_POLICY:
        return ""
    name = name_of(row[0])
    return str(name) if name and name.letter == "pi" and not powers_of(row[0]) else ""


def _is_latin(node: Node) -> bool:
    return len(node.text) == 1 and node.text.isascii() and node.text.isalpha()


def _runs(row: Row) -> Iterator[str | Node]:
    """The nodes of a script, with adjacent letters and digits as one string."""

    def is_plain(node: Node) -> bool:
        return node.text.isascii() and node.text.isalnum() and not node.scripts

    run, end = "", 0
    for node in row:
        if run and (not is_plain(node) or node.start != end):
            yield run
            run = ""
        if is_plain(node):
            run, end = run + node.text, node.end
        else:
            yield node
    if run:
        yield run


def _labels(row: Row) -> tuple[str, ...]:
    if len(row) == 1 and row[0].text in _LABELS and not row[0].scripts:
        return (_LABELS[row[0].text],)
    labels: list[str] = []
    for part in _runs(row):
        if isinstance(part, str):
            labels.append(part)
        elif part.text in (",", r"\_"):
            continue
        elif part.text in _OPERATOR_LABELS or part.text == r"\infty":
            labels.append(part.text[1:])
        elif (
            part.text in WORDS and not part.scripts and re.fullmatch(r"[\w .,-]+", part.words, re.A)
        ):
            labels += re.findall(r"[a-zA-Z0-9]+", part.words)
        elif part.closing == "}" and not part.scripts and (inner := _labels(part.row)):
            labels += inner
        elif (name := name_of(part)) and not powers_of(part):
            labels.append(str(name))
        else:
            return ()
    return tuple(labels)


def _mark(script: Script, defined: Collection[str]) -> str:
    """What a superscript adds to a name; nothing if it is a power."""
    if script.mark == "'":
        return "prime"
    row = script.argument.row if script.mark == "^" and script.argument else []
    if row and all(node.text == r"\prime" for node in row):
        return "_".join(["prime"] * len(row))
    if row and all(node.text in _STARS and not node.scripts for node in row):
        return "_".join(["star"] * len(row))
    if len(row) != 1 or row[0].scripts:
        return ""
    node = row[0]
    if node.text == "0":  # nobody raises to the power 0
        return "0"
    if label := _LABELS.get(node.text) or _OPERATOR_LABELS.get(node.text):
        return label
    word = node.words.strip()
    if node.text in WORDS and len(word) > 1 and word.replace(r"\_", "_") not in defined:
        return "_".join(re.findall(r"[a-zA-Z0-9]+", word)) if word[0].isalpha() else ""
    if node.text == "(" and node.inside:
        is_index = len(node.inside) == 1 or "".join(texts(node.inside)).isdigit()
        return "_".join(_labels(node.inside)) if is_index else ""
    return ""


def is_label(run: str) -> bool:
    """Whether letters in a subscript spell a word, as in `x_{opt}`, and so name no symbols."""
    return len(run) > 2 and bool(re.search("[aeiou]", run)) and "ij" not in run


def increment_at(row: Row, i: int) -> Name | None:
    r"""The one symbol that `\Delta t` may be."""
    if row[i].text not in (r"\Delta", "Δ") or row[i].scripts or i + 1 == len(row):
        return None
    after = row[i + 1]
    is_step = after.text in tuple("txyz") and str(name_of(after)) == after.text
    return Name("Delta", subscripts=(after.text,)) if is_step else None


def arithmetic_rows(row: Row) -> Iterator[Row]:
    """The row and those below it, but for the parts of symbols."""
    yield row
    for node in row:
        exponents = (script.argument.row for script in powers_of(node) if script.argument)
        for part in exponents if letter_of(node) else node.parts():
            yield from arithmetic_rows(part)


def term_end(row: Row, start: int) -> int:
    """Where the term that goes on at `start` ends."""
    return next((i for i in range(start + 1, len(row)) if row[i].text in BREAKS), len(row))


def indices_of(node: Node) -> list[str]:
    r"""The symbols that a sum, a supremum or their kin range over: i in `\sum_{1 \le i \le n}`."""
    if node.text not in RANGED or node.text == r"\int":
        return []
    row = node.script("_")
    if texts(row)[:1] == [r"\substack"] and len(row) > 1:
        row = row[1].row
    found = []
    for clause in split(row, (",", ":", ";"))[0]:
        sides = split(clause, RELATIONS | {r"\mid", "|"})[0]
        names = [name_of(side[0]) if len(side) == 1 else None for side in sides]
        inner = names[1:-1] or names[:1] if names[0] or len(names) != 2 else names[1:]
        found += [str(name) for name in inner if name]
    return found


def held(row: Row, in_subscript: bool = False) -> set[str]:
    """The plain names of the symbols anywhere in a row, but for the indices of its sums."""
    found: set[str] = set()
    if in_subscript:
        for part in _runs(row):
            if isinstance(part, str):
                found |= {part} if is_label(part) else {part, *filter(str.isalpha, part)}
            elif part.text not in WORDS or len(part.words.strip()) > 1:
                found |= held([part])
        return {name for name in found if not name[0].isdigit()}
    bound: set[str] = set()
    for node in row:
        if node.text in BREAKS:
            bound = set()
        elif node.text in RANGED:
            bound.update(indices_of(node))
        if "held" not in node.memo:
            node.memo["held"] = _held_by(node)
        found |= node.memo["held"] - bound
    return found


def held_in_scripts(node: Node) -> set[str]:
    """The symbols that a symbol's name holds: n in `a_n`, k in `x^{(k)}`."""
    found: set[str] = set()
    for script in node.scripts:
        row = script.argument.row if script.argument else []
        if script.mark == "_":
            found |= held(row, in_subscript=node.text not in RANGED)
        elif _mark(script, ()) and texts(row) == ["("]:
            found |= held(row[0].inside or [], in_subscript=True)
    if node.arguments and letter_of(node):
        found = found.union(*map(held_in_scripts, node.arguments[0].row))
    return found


def _held_by(node: Node) -> set[str]:
    if not (node.scripts or node.arguments or node.inside):
        return {str(letter)} if (letter := letter_of(node)) else set()
    found = held_in_scripts(node)
    for script in powers_of(node):
        found |= held(script.argument.row) if script.argument else set()
    if letter := letter_of(node):
        return found | {str(name_of(node) or letter)}
    if node.text in WORDS:
        return found | _held_in_words(node)
    if node.text in (r"\underbrace", r"\overbrace"):
        found = set()
    if node.text != r"\eqref":
        for row in (node.inside or [], *(argument.row for argument in node.arguments)):
            found |= held(row)
    return found


def _held_in_words(node: Node) -> set[str]:
    """Text holds the symbols between its dollar signs."""
    if not node.arguments:
        return set()
    pieces = split(node.arguments[0].row, ("$",))[0]
    is_math = len(pieces) == 1 and node.text.startswith(r"\math") and " " not in node.words
    return set[str]().union(*map(held, pieces if is_math else pieces[1::2]))

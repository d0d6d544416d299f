"""Unicode mathematics, as pasted from a PDF, respelt in ASCII: `σ²≤λ₁` is `sigma^(2)<=lambda_1`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "sigma tau upsilon phi chi psi omega"
)
#: The letter for each spelt-out name.
LETTERS = dict(zip(_GREEK.split(), "αβγδεζηθικλμνξοπρστυφχψω", strict=True))
LETTERS |= {name.capitalize(): letter.upper() for name, letter in LETTERS.items()} | {"ell": "ℓ"}
_NAMES = {letter: name for name, letter in LETTERS.items()} | {"ς": "sigma", "∆": "Delta"}

_SIGNS = {
    sign: ascii_form
    for signs, ascii_form in {
        "−‐‑‒–—―˗": "-",
        "·⋅∙•×∗⨯✕⋆": "*",
        "÷∕⁄ᐟ": "/",
        "ˆ": "^",
        "≤⩽≦": "<=",
        "≥⩾≧": ">=",
        "≲⪅": "<~",
        "≳⪆": ">~",
        "≍∼": "~",
        "≪": "<<",
        "≫": ">>",
        "Õ": "softO",
        "∥": "‖",
        "≠": "!=",
        "⌈": " ceil(",
        "⌊": " floor(",
        "⌉⌋": ")",
    }.items()
    for sign in signs
}


def respelt(text: str) -> tuple[str, list[int]]:
    """The text in the grammar's alphabet, and for each position the position it came from."""
    if text.isascii():
        return text, list(range(len(text) + 1))
    result, origins = "", []
    for script, group in groupby(enumerate(text), key=lambda item: _script(item[1])):
        run = list(group)
        if script:
            inner = "".join(_ascii(character) for _, character in run)
            pieces = [(run[0][0], f"^({inner})" if script == "<super>" else f"_{inner} ")]
        else:
            pieces = [(i, _spaced(text, i)) for i, _ in run]
        for origin, piece in pieces:
            result += piece
            origins += [origin] * len(piece)
    return result, [*origins, len(text)]


def looks(text: str) -> Iterator[tuple[str, str, int]]:
    """Each name in a formula, its look, and its position. `𝒩` and `N`, or `ϵ` and `ε`, look unlike.

    A Greek letter that is spelt out could be any of its shapes, so it is left out.
    """
    spelt, origins = respelt(text)
    for name in re.finditer(r"(?<![\w.])[A-Za-z]\w*", spelt):
        position = origins[name.start()]
        first = text[position]
        if first.isascii() and re.split(r"[_\d]", name[0])[0] in LETTERS:
            continue
        described = unicodedata.name(first, "").replace("BLACK-LETTER", "FRAKTUR")
        traits = re.findall("SCRIPT|FRAKTUR|DOUBLE-STRUCK|BOLD|SANS|MONO|SYMBOL|FINAL", described)
        yield name[0], " ".join(traits), position


def unclear_spots(text: str) -> Iterator[tuple[str, int]]:
    """What `respelt` would make into something that the author may not mean, and where."""
    for script, group in groupby(enumerate(text), key=lambda item: _script(item[1])):
        positions, characters = zip(*group, strict=True)
        inner = "".join(map(_ascii, characters)) if script else ""
        if script == "<sub>" and not inner.isalnum():
            yield "a subscript holds only letters and digits: give this symbol a name", positions[0]
        if script == "<super>" and re.fullmatch(r"\(\w+\)", inner):
            yield (
                f"this may be a label (write _{inner[1:-1]}) or a power (write ^{inner})",
                positions[0],
            )
    opened = []
    for bracket in re.finditer("[()⌈⌉⌊⌋ϖ𝜛]", text):
        if bracket[0] in "ϖ𝜛":
            yield "this letter would be read as the number pi: write varpi", bracket.start()
        elif bracket[0] in "(⌈⌊":
            opened.append(bracket[0])
        elif opened and (pair := opened.pop() + bracket[0]) not in ("()", "⌈⌉", "⌊⌋"):
            yield (
                f"{pair[0]} is closed by {pair[1]}: write ceil(...) or floor(...)",
                bracket.start(),
            )


def _script(character: str) -> str:
    tag = "<super>" if character == "ᐟ" else unicodedata.decomposition(character).partition(" ")[0]
    return tag if tag in ("<super>", "<sub>") else ""


def _ascii(character: str) -> str:
    if unicodedata.category(character) == "Cf":  # zero-width marks
        return "*" if character == "\N{INVISIBLE TIMES}" else ""
    if character == "ℓ":  # which NFKC would fold to l
        return "ell"
    folded = unicodedata.normalize("NFKC", character)
    if character.isspace() or not folded.startswith(" "):
        spelt = "".join(_NAMES.get(c) or _SIGNS.get(c, c) for c in folded)
        return f"({spelt})" if "⁄" in folded and len(folded) > 1 else spelt
    return character  # a loose accent, which folds to a space and a combining mark


def _spaced(text: str, i: int) -> str:
    """A Greek letter is a whole name: `nλ` is two names with no operator, never `nlambda`."""
    spelt = _ascii(text[i])
    if text[i].isascii() or spelt not in LETTERS:
        return spelt
    before = " " if text[i - 1 : i].isalnum() else ""
    after = " " if text[i + 1 : i + 2].isalpha() and not _script(text[i + 1]) else ""
    return before + spelt + after

"""Users' text as LaTeX that prints it and does nothing else.

The result is ASCII and compiles under pdflatex with amssymb in either font encoding, so it can
go into someone else's document.
"""

from __future__ import annotations

import re
import unicodedata

from symrates.problem.latex.names import LETTERS, greek_name


def _pairs(table: str) -> dict[str, str]:
    return {entry[0]: entry[1:] for entry in table.split()}


_TEXT = {character: f"\\{character}" for character in "%&_#${}"} | _pairs(
    r"""\\textbackslash{} ~\textasciitilde{} ^\textasciicircum{} <\textless{} >\textgreater{}
    |\textbar{} [{[} ]{]} `{`} "{''} ‘{`} ’{'} “{``} ”{''} „{,,} ‚{,} «{``} »{''} –\textendash{}
    —\textemdash{} ‐- ‑- ‒\textendash{} …\dots{} §\S{} ¶\P{} †\dag{} ‡\ddag{} ©\copyright{}
    ®\textregistered{} £\pounds{} €EUR ¡\textexclamdown{} ¿\textquestiondown{} ⁄/ ß\ss{} æ\ae{}
    Æ\AE{} œ\oe{} Œ\OE{} ø\o{} Ø\O{} ł\l{} Ł\L{} ı\i{} đd ĐD ðd ÐD þth ÞTh"""
)
_MATH = _pairs(
    r"""≤\le ≥\ge ≠\ne ≈\approx ≲\lesssim ≳\gtrsim ≍\asymp ∼\sim ≪\ll ≫\gg ≡\equiv ∝\propto −-
    ±\pm ×\times ÷\div ·\cdot ⋅\cdot •\bullet °{}^\circ ′{}' ∞\infty →\to ←\leftarrow ↦\mapsto
    ↔\leftrightarrow ⇒\Rightarrow ⇔\Leftrightarrow ∈\in ∉\notin ⊂\subset ⊆\subseteq ∪\cup ∩\cap
    ∧\wedge ∨\vee ¬\neg ∀\forall ∃\exists ∅\emptyset ∂\partial ∇\nabla √\surd ∑\sum ∏\prod ∫\int
    ⊗\otimes ⊕\oplus ‖\| ⟨\langle ⟩\rangle ⌈\lceil ⌉\rceil ⌊\lfloor ⌋\rfloor ✓\checkmark ℓ\ell
    ℝ\mathbb{R} ℕ\mathbb{N} ℤ\mathbb{Z} ℚ\mathbb{Q} ℂ\mathbb{C} 𝔼\mathbb{E} ℙ\mathbb{P}
    ℋ\mathcal{H} ℒ\mathcal{L} ς\varsigma"""
)
#: The Greek letters that TeX leaves to their Latin look-alikes.
_LOOKALIKES = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0326\u0331",
        "`'^~=u.\"rHvdccb",
        strict=True,
    )
)
_LONG_WORD = 24


def escape(text: str) -> str:
    """LaTeX for one paragraph of text. A character that TeX cannot print shows as [U+4E2D]."""
    return " ".join(filter(None, map(_word, unicodedata.normalize("NFC", text).split())))


def _word(word: str) -> str:
    word = re.sub(r'^(\(?)"', r"\1“", word)
    pieces = [_character(character) for character in word]
    # A web address, or text in a script without spaces, must be free to break.
    is_long = sum(8 if "U+" in piece else 1 for piece in pieces) > _LONG_WORD
    joined = (r"\hspace{0pt plus 1pt}" if is_long else "").join(pieces)
    return re.sub(r"(?<!\\)([-,'])(?=\1(?!\}))", r"\1{}", joined)  # no ligatures


def _character(character: str) -> str:
    if character in _TEXT:
        return _TEXT[character]
    if character in _MATH:
        return rf"\ensuremath{{{_MATH[character]}}}"
    if unicodedata.category(character) in ("Cc", "Cf", "Mn"):
        return ""
    if character.isascii():
        return character
    if character in _LOOKALIKES:
        return _LOOKALIKES[character]
    if (name := greek_name(character)) in LETTERS:
        return rf"\ensuremath{{\{name}}}"
    parts = unicodedata.normalize("NFKD", character)
    if parts == character or " " in parts:
        return rf"{{[}}U+{ord(character):04X}{{]}}"
    if unicodedata.combining(parts[-1]) and parts[0].isascii() and parts[0].isalpha():
        return _accented(parts[0], parts[1:])
    if unicodedata.combining(parts[-1]) and not greek_name(parts[0]):
        return rf"{{[}}U+{ord(character):04X}{{]}}"
    spelt = "".join(map(_character, parts))
    for tag, command in (("<super>", "textsuperscript"), ("<sub>", "textsubscript")):
        if unicodedata.decomposition(character).startswith(tag):
            return rf"\{command}{{{spelt}}}"
    return spelt


def _accented(letter: str, marks: str) -> str:
    accents = [_ACCENTS[mark] for mark in marks if mark in _ACCENTS]
    if letter in "ij" and accents and accents[0] not in "dcb":
        letter = f"\\{letter}"
    for accent in accents[:1]:  # TeX does not stack accents
        letter = f"\\{accent}{{{letter}}}"
    return letter

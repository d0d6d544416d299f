r"""Names as typeset symbols: `C_eta` is `C_\eta`, `step_size` is `\mathrm{step\_size}`."""

from __future__ import annotations

import re
from collections.abc import Collection

from symrates.problem.latex.names import DECORATIONS, LETTERS, Name
from symrates.problem.own_latex import checked_latex as checked_latex
from symrates.render.latex.text import escape

_SHAPES = {"epsilon": r"\varepsilon", "eps": r"\varepsilon", "infty": r"\infty"}


def symbol_latex(name: str, others: Collection[str] = ()) -> str:
    """The usual way to typeset a name, kept distinct from the `others` of its problem."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        return rf"\text{{{escape(name)}}}"
    parts = Name.split(name)
    is_word = len(parts.letter) > 1 and parts.letter not in {*LETTERS, *_SHAPES}
    # h1 and h_1, or eps and epsilon, would look alike.
    twin = re.sub(r"^eps(?![a-z])", "epsilon", str(parts))
    if (
        "" in parts.subscripts
        or (twin != name and twin in others)
        or (is_word and any(len(part) > 1 and part.isalpha() for part in parts.subscripts))
    ):
        return _upright(name)
    tex = r"\mathit{e}" if name == "e" else _letters(parts.letter)
    for decoration in parts.decorations:
        tex = rf"\{DECORATIONS[decoration]}{{{tex}}}"
    if parts.subscripts:
        index = ",".join(map(_letters, parts.subscripts))
        tex += f"_{index}" if re.fullmatch(r"\w|\\[a-zA-Z]+", index) else f"_{{{index}}}"
    return tex + "".join("^*" if mark == "star" else "'" for mark in parts.marks)


def _letters(part: str) -> str:
    if part in _SHAPES or part in LETTERS:
        return _SHAPES.get(part, f"\\{part}")
    return part if len(part) == 1 or part.isdigit() else _upright(part)


def _upright(word: str) -> str:
    return r"\mathrm{" + word.replace("_", r"\_") + "}"
